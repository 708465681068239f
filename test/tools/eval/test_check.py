"""What check prints for captures whose algorithms and values are written here, with no Halide."""

import json

import numpy as np
import pytest
from definitions import (
    Expr,
    X,
    Y,
    algorithm_members,
    algorithm_text,
    constant,
    definition,
    directive,
    extern,
    func,
    image,
    param,
    read,
    schedule,
    var,
)
from tooling import argument_members, ask, capture, changed, frame, ramp, run

IN = ramp(4, 6) + 1
PIXEL = image("in", X, Y)
NAN, INF = np.float32(np.nan), np.float32(np.inf)


def written(funcs, stages, notes=None, **arguments):
    arguments = {name: np.asarray(value) for name, value in ({"in": IN} | arguments).items()}
    return capture("run.tar", frame(stages, notes=notes), argument_members(arguments), algorithm_members(funcs))


def findings(path, *options):
    return [
        (found["kind"], found["stage"], found["coord"]) for found in ask("check", path, *options, status=1)["findings"]
    ]


def test_a_sound_run_counts_what_was_verified():
    funcs = [func("half", PIXEL * 0.5, inlined=True), func("out", read("half", X, Y) + 1)]
    path = written(funcs, {"half": "inlined", "out": IN / 2 + 1})
    assert run("check", path).stdout == (
        "Clean: in 1 stage and 1 inlined, 24 of 24 stored values verified against their definitions, and 0 undecided.\n"
    )
    assert ask("check", path)["checked"] == {"stages": 1, "values": 24, "inputs": 1, "verified": 24, "undecided": 0}


def test_a_finding_has_its_update_source_and_operands():
    r = var("r")
    update = definition(read("f", X, Y) + (image("in", r, Y) - 2).apply("sqrt"), rdom={"r": (0, 6)}, source="a.cpp:9")
    funcs = [func("f", PIXEL, update, source="a.cpp:8"), func("out", read("f", X, Y).cast("uint8"))]
    sums = np.vstack([np.zeros((1, 6)), IN[1:] + np.sqrt(IN[1:] - 2).sum(axis=1, keepdims=True)])
    path = written(funcs, {"f": "inlined", "out": sums.astype(np.uint8)})
    result = ask("check", path, status=1)
    found = result["first"]
    assert [found[key] for key in ("kind", "stage", "update", "coord", "source")] == ["nan", "f", 0, [0, 0], "a.cpp:9"]
    assert found["iteration"] == [{"name": "r", "value": "0"}]
    assert found["operands"] == [{"name": "in(r, y) - 2.0f", "value": "-1"}]
    assert (found["reached"]["count"], result["checked"]["verified"]) == (6, 18)
    text = run("check", path, status=1).stdout
    assert text.startswith("First NaN: f.update(0) at (0, 0), in p frame 0\n    source   a.cpp:9\n")
    assert "18 of 24 stored values verified against their definitions, 6 wrong or made from a fault, and 0 un" in text


def test_why_says_where_a_fault_leaves_its_working_undefined():
    funcs = [func("byte", (PIXEL * 100).cast("uint8")), func("out", read("byte", X, Y, type_name="uint8"))]
    path = written(funcs, {"byte": "inlined", "out": (IN * 100).astype(int).astype(np.uint8)})
    result = ask("why", path)
    assert (result["path"][0]["value"], result["path"][0]["result"]) == (300 % 256, 255)
    assert result["notes"][0].startswith("the run stored 44 in out(2, 0), where the working gives 255: what is made")
    assert "an overflow is undefined" in run("why", "run.tar:byte", "--at", "2,0").stdout
    assert "undefined" not in run("why", path, "--at", "1,0").stdout


def test_why_shows_the_update_that_check_blames():
    own = read("f", X, Y)
    racing = definition(own + image("in", var("r"), Y), rdom={"r": (0, 6)})
    loops = schedule(
        directive("allow_race_conditions", definition=1), directive("parallel", ["rvar", "r"], definition=1)
    )
    right = (IN + IN.sum(axis=1, keepdims=True)) * 2
    path = written([func("f", PIXEL, racing, definition(own * 2), schedule=loops)], {"f": changed(right, (1, 2), 4)})
    result = ask("why", path)
    assert result["path"][0]["update"] == ask("check", path, status=1)["first"]["update"] == 0
    assert result["path"][0]["value"] == 4 and result["origin"]["text"].endswith(f"gives {right[1, 2]:.0f}")


def test_a_long_expression_keeps_its_end_and_the_arm_that_was_taken():
    long = sum((PIXEL for _ in range(40)), PIXEL)
    value = constant(1).apply("mux", long, (PIXEL - 2).apply("sqrt"), long, type_name="float32")
    with np.errstate(invalid="ignore"):
        path = written([func("out", value)], {"out": np.sqrt(IN - 2)})
        assert ask("why", path)["path"][0]["working"] == "mux(1, ..., sqrt(1 - 2.0f), ...)"
        path = written([func("out", (long - 50).apply("sqrt"))], {"out": np.sqrt(IN * 41 - 50)})
    name = ask("check", path, status=1)["first"]["operands"][0]["name"]
    assert name.startswith("in(x, y) + ") and "..." in name and name.endswith(" - 50.0f")


def test_only_the_stage_that_departs_from_its_definition_is_blamed():
    wrong = changed(IN * 2, (1, 2), 18.5)
    path = written([func("f", PIXEL * 2), func("out", read("f", X, Y) + 1)], {"f": wrong, "out": wrong + 1})
    assert findings(path) == [("mismatch", "f", [2, 1])]
    found = ask("check", path, status=1)["first"]
    assert (found["update"], found["reached"]["stored"], found["reached"]["expected"]) == (None, 18.5, "18")
    run("check", path, "--stage", "out")
    run("check", path, "--atol", 0.5)


def test_garbage_is_blamed_only_if_a_consumer_took_it_in():
    funcs = [func("f", PIXEL * 2), func("out", read("f", X, Y) + 1)]
    garbage, sound = changed(IN * 2, (1, 2), 99), IN * 2 + 1

    def ending_in(out):
        return written(funcs, {"f": garbage, "out": out}, notes={"f": {"unproven": True}})

    assert "is not blamed" in ask("check", ending_in(sound))["notes"][0]
    assert findings(ending_in(changed(sound, (3, 3), 0))) == [("mismatch", "out", [3, 3])]
    assert findings(ending_in(garbage + 1))[0] == ("mismatch", "f", [2, 1])


def test_the_rounding_noise_of_a_flat_picture_is_verified():
    given, third = changed(np.full((4, 6), 0.7, np.float32), (slice(None), 0), 5), np.float32(1 / 3)
    funcs = [func("out", PIXEL * float(third) - image("in", X * 0 + 5, Y) * float(third))]
    fused = (given.astype(float) * third - given[0, 5] * third).astype(np.float32)
    assert fused.all()
    assert ask("check", written(funcs, {"out": fused}, **{"in": given}))["checked"]["verified"] == 24


def test_all_lists_each_operation():
    value = (PIXEL - 2).apply("sqrt") + (constant(23, "float32") - PIXEL).apply("sqrt")
    with np.errstate(invalid="ignore"):
        path = written([func("out", value)], {"out": np.sqrt(IN - 2) + np.sqrt(23 - IN)})
    assert findings(path) == [("nan", "out", [0, 0])]
    assert findings(path, "--all") == [("nan", "out", [0, 0]), ("nan", "out", [5, 3])]


def test_wraps_are_always_shown_and_count_on_request():
    given = (IN * 6).astype(np.uint8)
    pixel = image("in", X, Y, type_name="uint8")
    funcs = [func("out", (pixel + pixel) / 2, source="a.cpp:3")]
    path = written(funcs, {"out": (given + given) // 2}, **{"in": given})
    result = ask("check", path)
    assert (result["verdict"], result["findings"], [found["stage"] for found in result["wraps"]]) == (
        "clean",
        [],
        ["out"],
    )
    verdict, blank, *shown = run("check", path).stdout.splitlines()
    assert verdict.startswith("Clean: ") and shown == [
        "wrap: out at (3, 3), in p frame 0: out holds 4, and would hold 132 had nothing wrapped",
        "    in       in(x, y) + in(x, y), where in(x, y) = 132; a.cpp:3",
        "    if meant --accept wrap:out",
    ]
    assert shown[0] in run("view", path).stdout
    assert findings(path, "--wraps") == [("wrap", "out", [3, 3])]
    for options in ([], ["--wraps"]):
        result = ask("check", path, "--accept", "wrap:out", *options)
        assert (result["wraps"], len(result["accepted"]), result["warnings"]) == ([], 1, [])
    assert ask("check", written(funcs, {"out": given // 2}, **{"in": given // 2}))["wraps"] == []


def test_a_float_computed_twice_may_differ_by_its_bound():
    # The large terms cancel, so the two orders differ by thousands of ULP.
    big = np.float32(5000)
    funcs = [func("out", PIXEL / 7 + param("big") - param("big"))]

    def twice(earlier):
        return written(funcs, {"out": [((0, 0), earlier), ((0, 0), IN / 7)]}, big=big)

    assert ask("check", twice(IN / 7 + big - big))["checked"]["verified"] == 24
    assert findings(twice(changed(IN / 7, (1, 2), 1.3))) == [("mismatch", "out", [2, 1])]


def test_an_input_is_cleared_though_another_stage_cannot_be_followed():
    noise = func("noise", Expr("extern", "float32", [X], "noise"))
    out = func("out", image("in", X * 2, Y).cast("uint8"))
    stages = {"noise": IN[:1, :1], "out": IN[:, ::2].astype(np.uint8)}
    result = ask("check", written([noise, out], stages, **{"in": changed(IN, (1, 1), NAN)}), status=1)
    assert result["findings"] == []
    assert "is not blamed" in result["notes"][0] and result["checked"]["undecided"] == 1
    assert findings(written([noise, out], stages, **{"in": changed(IN, (1, 4), NAN)})) == [("nan", "in", [4, 1])]


def test_an_input_of_an_extern_stage_is_blamed_by_where_its_nan_lies():
    bad = changed(IN, (1, 2), NAN)
    assert findings(written([extern("out", inputs=["in"])], {"out": bad}, **{"in": bad}))[0] == ("nan", "in", [2, 1])


def test_an_infinite_limit_is_not_blamed_for_a_mismatch():
    path = written([func("out", PIXEL.apply("min", param("limit")))], {"out": changed(IN, (1, 2), 0)}, limit=INF)
    assert findings(path) == [("mismatch", "out", [2, 1])]


def test_a_nan_that_nothing_wrote_is_not_laid_on_an_update():
    r = var("r")
    update = definition(image("in", r, Y), at=(r, Y), rdom={"r": (0, 2)})
    path = written([func("out", Expr("undef", "float32"), update)], {"out": changed(IN, (1, 4), NAN)})
    assert run("check", path, status=1).stdout.startswith(
        "First NaN: out at (4, 1), in p frame 0: its definition gives undef\n"
    )


def test_an_operation_from_a_later_halide_is_undecided():
    result = ask("check", written([func("out", PIXEL.apply("cube_root"))], {"out": np.cbrt(IN)}), status=1)
    assert result["undecided"] == {"out calls cube_root, which only the pipeline can compute": 24}


def edited(old, new):
    text = algorithm_text([func("out", PIXEL * 2)])
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize(
    "text, message",
    [
        ("[" * 100_000, "cannot be used"),
        (edited('"version": 2', '"version": 3'), "a newer hldump"),
        (edited("float32", "float8_e5m2"), "no type float8_e5m2"),
        (edited('"mul", "float32", [2, 3]', '"mul", "float32", [2, 4]'), "position is out of range"),
        (edited('"mul", "float32", [2, 3]', '"mul", "float32", [2, 1]'), "operands of mul"),
        (edited("float32", "float64"), "recorded as float32"),
        (algorithm_text([func("out", read("out", X, Y))]), "not pure"),
        (json.dumps({"version": 1, "funcs": [{}] * 20_001}), "more than 20000 Funcs"),
    ],
    ids="nested version type cycle operands other_type recursion many_funcs".split(),
)
def test_a_damaged_algorithm_is_trouble_but_hides_no_nan(text, message):
    result = ask("check", written(text, {"out": changed(IN * 2, (1, 2), NAN)}), status=2)
    assert message in result["error"] and result["first"]["coord"] == [2, 1]


def test_work_past_the_limit_is_a_gap():
    update = definition(read("out", X, Y) + 1, rdom={"r": (0, 2**30), "s": (0, 2**30)})
    result = ask("check", written([func("out", PIXEL, update)], {"out": IN}), status=1)
    assert result["first"] is None and "the limit is 1e+12" in result["gaps"][0]


@pytest.mark.parametrize("links", [60, 5000])
def test_a_long_chain_is_neither_exponential_nor_too_deep(links):
    funcs = [func("f0", PIXEL)]
    for n in range(links):
        funcs.append(func(f"f{n + 1}", read(f"f{n}", X, Y).apply("max", read(f"f{n}", (X + 1).apply("min", 5), Y))))
    stages = {entry["name"]: "inlined" for entry in funcs} | {f"f{links}": IN[:, -1:].repeat(6, axis=1)}
    assert ask("check", written(funcs, stages))["checked"]["verified"] == 24


def test_fma_rounds_once():
    third = np.float32(1 / 3)
    value = PIXEL.apply("fma", float(third), PIXEL / -4)
    once = (IN.astype(np.float64) * third - IN / 4).astype(np.float32)
    path = written([func("out", value, output=True)], {"out": once})
    assert ask("check", path)["checked"]["verified"] == IN.size
    assert ask("check", written([func("out", value, output=True)], {"out": once * 1.001}), status=1)["first"]
    residue = PIXEL.apply("fma", float(third), PIXEL * float(-third))
    path = written([func("out", residue, output=True)], {"out": IN * 0})
    lost = IN[1, 2].astype(np.float64) * third - IN[1, 2] * third
    assert lost != 0 and ask("why", path, "--at", "2,1")["path"][0]["result"] == pytest.approx(lost)


def test_why_takes_the_tolerances_of_check():
    funcs = [func("out", PIXEL / 3, output=True)]
    path = written(funcs, {"out": changed(changed(IN / 3, (0, 1), IN[0, 1] / 2.999), (2, 3), 99)})
    assert ask("why", path, "--at", "1,0")["origin"]["kind"] == "mismatch"
    assert ask("why", path, "--at", "1,0", "--rtol", "0.001")["origin"]["kind"] == "input"
    assert ask("why", path, "--rtol", "0.001")["path"][0]["coord"] == [3, 2]
    assert ask("check", path, "--rtol", "0.001", status=1)["why"].endswith("--at 3,2 --rtol 0.001")


def test_why_passes_over_an_inf_that_is_only_a_limit():
    path = written([func("out", PIXEL.apply("min", param("limit")), output=True)], {"out": IN}, limit=INF)
    assert ask("check", path)["clean"]
    assert ask("why", path, "--at", "1,2")["path"][-1]["stage"] == "in"
    scaled = func("out", (PIXEL * param("limit")).cast("uint8"), output=True)
    path = written([scaled], {"out": IN.astype(np.uint8)}, limit=INF)
    assert findings(path) == [("inf", "limit", [])]
    assert ask("why", path, "--at", "1,2")["path"][-1]["stage"] == "limit"


def test_why_says_that_a_value_is_undecided():
    is_dark = (PIXEL / 3).apply("lt", float(IN[1, 2] / np.float32(3)), type_name="bool")
    dark = changed((IN < IN[1, 2]) * np.float32(255), (1, 2), 100)
    path = written([func("out", is_dark.cast("float32") * 255, output=True)], {"out": dark})
    assert ask("check", path, status=1)["checked"]["undecided"] == 1
    assert (
        "stored 100 in out(2, 1), where the working gives 0; that is undecided"
        in ask("why", path, "--at", "2,1")["notes"][0]
    )
    assert not any("undecided" in note for note in ask("why", path, "--at", "3,1")["notes"])
