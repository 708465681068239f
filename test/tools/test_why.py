"""why, and the cause that diff gives, on the pipelines of support/why_pipelines.py."""

import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from tooling import ask, capture, frame, ramp, refusal, run

SCRIPT = Path(__file__).parents[1] / "support" / "why_pipelines.py"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("why")
    for variant in ("changed", "tuned", "plain"):
        run("run", "-o", f"{variant}.tar", "--", sys.executable, SCRIPT, variant, cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def captures(folder, in_scratch_directory):
    for path in folder.iterdir():
        os.symlink(path, path.name)


def places(steps):
    return [(step["stage"], step["coord"]) for step in steps]


def line_of(text):
    (number,) = (n for n, line in enumerate(SCRIPT.read_text().splitlines(), 1) if text in line)
    return f"{SCRIPT}:{number}"


def follow(report):
    """Runs the command that a report ends with."""
    return ask(*shlex.split(report["why"])[1:])


def cause_in(pipeline, *options):
    return ask("diff", "plain.tar", "changed.tar", "--pipeline", pipeline, *options, status=1)


@pytest.mark.parametrize("variant", ["plain", "tuned"])
def test_a_value_is_traced_through_a_tuple_to_a_pixel(variant):
    pixels = np.load("pixels.npy").astype(int)
    across = pixels[:, :-1] + pixels[:, 1:]
    result = ask("why", f"{variant}.tar:stencil", "--at", "5,6")
    top, down, *_, last = result["path"]
    assert top["value"] == across[6, 5] + 2 * across[7, 5]
    assert [(read["stage"], read["used"]) for read in top["reads"]] == [("down.0", True), ("down.1", False)]
    assert [(read["coord"], read["value"]) for read in down["reads"]] == [([5, y], across[y, 5]) for y in (6, 7)]
    assert down["reads"][0]["provenance"] == ("stored" if variant == "plain" else "recomputed")
    assert last["stage"] == "pixels" and last["value"] == pixels[last["coord"][1], last["coord"][0]]
    assert result["origin"]["kind"] == "input"
    for step, following in zip(result["path"], result["path"][1:], strict=False):
        assert places(read for read in step["reads"] if read["followed"]) == places([following])


def test_the_tree_has_the_depth_that_was_asked_for():
    def depths(depth):
        return [step["depth"] for step in ask("why", "plain.tar:stencil", "--at", "5,6", "--depth", depth)["tree"]]

    assert [depths(depth) for depth in (0, 1, 2, 9)] == [[], [0], [0, 1], [0, 1, 2, 2]]
    text = run("why", "plain.tar:stencil", "--at", "5,6").stdout
    assert "not used" in text and "plain.tar:STAGE" in text and "stencil(x, y) = select(x < 30, down(x, y)[0]" in text


def test_a_swallowed_nan_is_followed_to_its_operation():
    checked = ask("check", "plain.tar", "--pipeline", "swallowed", status=1)
    for result in (follow(checked), ask("why", "plain.tar"), ask("why", "plain.tar:gain")):
        assert places(result["path"]) == [("swallowed", [3]), ("gain", [3])]
        assert result["origin"]["kind"] == "nan" and result["origin"]["expression"].startswith("log(")
        assert result["path"][1]["value"] == "NaN" and result["path"][1]["source"] == line_of("hl.log(")
    text = run("check", "plain.tar", "--pipeline", "swallowed", status=1).stdout
    assert text.endswith(f"Next: {checked['why']}\n")


def test_a_sum_gives_its_largest_terms_and_where_it_went_wrong():
    with np.errstate(invalid="ignore"):
        roots = np.sqrt(np.load("terms.npy"))
    sound = ask("why", "plain.tar:total", "--at", "0")["path"][0]["reduction"]
    assert sound["count"] == 30 and sound["first_wrong"] is None
    assert [term["value"] for term in sound["largest"]] == sorted(roots[:30], reverse=True)[:5]
    path = ask("why", "plain.tar:summed", "--at", "1")["path"]
    assert places(path) == [("summed", [1]), ("total", [1]), ("root", [31])]
    assert path[1]["update"] == 0 and path[1]["reduction"]["first_wrong"]["iteration"] == [11]


def test_any_line_can_be_gone_on_from():
    running = ask("why", "plain.tar:total", "--at", "1")["path"][0]["reads"][0]
    assert (running["state"], running["iteration"]) == ("total.update(0)", [10])
    step = ask("why", "plain.tar:total.update(0)", "--at", "1", "--iteration", "10")["path"][0]
    assert step["value"] == running["value"] == np.sqrt(np.load("terms.npy")[20:31]).cumsum()[-1]
    assert ask("why", "plain.tar:updated.update(1)", "--at", "3")["path"][0]["value"] == (3 + 6) * 2


def test_an_unnamed_func_answers_to_its_variable():
    step = ask("why", "tuned.tar:extra", "--at", "2")["path"][0]
    assert step["value"] == 2 * 2 + 3 * 3 and step["label"].startswith("extra, why_pipelines.py:")


def test_an_overflow_is_found_in_its_iteration():
    result = ask("why", "plain.tar:overflowed")
    assert result["origin"]["kind"] == "overflow"
    assert result["path"][0]["reduction"]["first_wrong"]["iteration"] == [2**31 // 255**2]


def test_a_wrap_is_followed_only_if_asked():
    assert ask("why", "plain.tar:wrapped", "--at", "1")["origin"]["kind"] == "input"
    result = follow(ask("check", "plain.tar", "--pipeline", "wrapped", "--wraps", status=1))
    assert result["origin"]["kind"] == "wrap" and places(result["path"]) == [("wrapped", [1]), ("mean", [1])]


def test_a_scatter_lists_the_iterations_that_wrote_there():
    reduction = ask("why", "plain.tar:bins", "--at", "33")["path"][0]["reduction"]
    expected = np.argwhere(np.load("shades.npy") == 33)[:, ::-1].tolist()
    assert reduction["scatter"] and reduction["count"] == len(expected)
    assert [write["iteration"] for write in reduction["writes"]] == expected


@pytest.mark.parametrize("files", [("plain.tar:counted", "changed.tar"), ("changed.tar", "plain.tar:counted")])
def test_a_difference_is_followed_through_a_scan_and_a_histogram(files):
    result = ask("why", *files, "--at", "60")
    assert places(result["path"])[-2:] == [("bins", [33]), ("shades", [30, 100])]
    assert {result["path"][-1]["value"], result["path"][-1]["value_b"]} == {33, 77}
    assert "more steps of counted.update(0)" in run("why", *files, "--at", "60").stdout


def test_bad_questions_are_refused():
    assert "has 2 dimensions" in refusal("why", "plain.tar:stencil", "--at", "5")
    assert "no value at (32, 0)" in refusal("why", "plain.tar:stencil", "--at", "32,0")
    assert "from down.0, down.1" in refusal("why", "plain.tar:down", "--at", "1,1")
    assert "no stage 'nothing'" in refusal("why", "plain.tar:nothing", "--at", "1")
    assert "--frame and --pipeline" in refusal("why", "plain.tar", "--at", "1")
    assert "no iteration (30)" in refusal("why", "plain.tar:total.update(0)", "--at", "0", "--iteration", "30")
    assert "no algorithm" in refusal("why", capture("bare.tar", frame({"f": ramp(2, 2)})), "--at", "0,0")
    assert ask("why", "plain.tar", "--pipeline", "stencil")["path"] == []


def test_another_schedule_differs_only_by_rounding():
    exact, accepted = (
        ask("diff", "plain.tar", "tuned.tar", status=1),
        ask("diff", "plain.tar", "tuned.tar", "--rounding"),
    )
    assert accepted["equal"] and accepted["first"] == exact["first"] and accepted["cause"] == exact["cause"]
    assert (exact["cause"]["kind"], exact["cause"]["stage"]) == ("rounding", "smooth")
    (amplifier,) = exact["cause"]["amplifiers"]
    assert amplifier["stage"] == "shifted" and amplifier["through"].startswith("uint16(")
    assert follow(exact)["origin"]["kind"] == "rounding"


def test_a_late_inlined_change_outranks_early_rounding():
    result = cause_in("shifted", "--rounding")
    cause = result["cause"]
    assert result["first"]["stage"] == "smooth"
    assert (cause["kind"], cause["stage"], cause["update"]) == ("definition", "late", None)
    assert cause["source"] == line_of("late[x, y] = ")
    assert [[part["text"] for part in side["parts"]] for side in cause["change"].values()] == [["x"], ["x + 1"]]
    assert follow(result)["origin"]["change"] == cause["change"]


def test_the_update_that_differs_is_named():
    assert cause_in("updated")["cause"]["update"] == 1
    text = run("diff", "plain.tar", "changed.tar", "--pipeline", "updated", status=1).stdout
    assert "    B  updated(x) = updated(x) * 3\n" + " " * 33 + "^\n" in text


@pytest.mark.parametrize("files", [("plain.tar", "changed.tar"), ("changed.tar", "plain.tar")])
def test_an_update_that_one_side_lacks_is_named(files):
    result = ask("diff", *files, "--pipeline", "inserted", status=1)
    cause = result["cause"]
    assert (cause["update"], cause["coord"], cause["source"]) == (1, [5], line_of("hl.min(out[x], 9)"))
    assert [bool(side["expression"]) for side in cause["change"].values()] == [f == "changed.tar" for f in files]
    assert follow(result)["origin"]["change"] == cause["change"]


def test_an_extra_update_disturbs_no_other():
    result = cause_in("padded")
    cause = result["cause"]
    assert (cause["update"], cause["source"]) == (2, line_of("5 if CHANGED else 6"))
    assert [[part["text"] for part in side["parts"]] for side in cause["change"].values()] == [["6"], ["5"]]
    assert follow(result)["origin"]["change"] == cause["change"]


def capture_unnamed(path, code):
    preamble = "import halide as hl\nx = hl.Var()\ndef func(value):\n f = hl.Func(); f[x] = value; return f\n"
    run("run", "-o", path, "--", sys.executable, "-c", preamble + code)


def test_unnamed_outputs_that_swap_places_differ():
    capture_unnamed("a.tar", "hl.Pipeline([func(x + 1), func(x * x)]).realize([4])")
    capture_unnamed("b.tar", "hl.Pipeline([func(x + 1), func(x * x)][::-1]).realize([4])")
    capture_unnamed("c.tar", "hl.Pipeline([func(x * x), func(x + 1)][::-1]).realize([4])")
    assert ask("diff", "a.tar", "b.tar", status=1)["cause"]["kind"] == "definition"
    assert ask("diff", "a.tar", "c.tar")["first"] is None


def test_an_extra_unnamed_pipeline_disturbs_no_other():
    both = "func(x * 3 + 1).realize([4]); func(x * x).realize([4])"
    capture_unnamed("a.tar", both)
    capture_unnamed("b.tar", "func(x - 9).realize([4]); " + both)
    result = ask("diff", "a.tar", "b.tar", "--partial")
    assert result["cause"] is None and [stage["compared"] for stage in result["stages"]] == [4, 4]
    assert len(ask("diff", "a.tar", "b.tar", status=1)["gaps"]) == 1


def test_an_extra_unnamed_func_disturbs_no_other():
    result = ask("diff", "plain.tar", "tuned.tar", "--pipeline", "renumbered")
    assert result["cause"] is None and len(result["stages"]) == 6
    assert sum(stage["stage"] != stage["stage_b"] for stage in result["stages"]) == 4
    changed = cause_in("renumbered")
    assert changed["cause"]["stage"] == changed["stages"][2]["stage"] == changed["first"]["stage"]


def test_an_inlined_func_is_compared_with_a_stored_one():
    for variant, differing in (("tuned", 0), ("changed", 2)):
        result = ask("diff", "plain.tar", f"{variant}.tar", "--pipeline", "stencil", status=int(differing != 0))
        across = result["stages"][0]
        assert (across["stage"], across["recomputed"], across["compared"]) == ("across", "b", 32 * 17)
        assert across["differing"] == differing
    assert result["first"]["stage"] == "down.0"


def test_inputs_and_parameters_are_named_with_both_values():
    pixel = int(np.load("pixels.npy")[7, 9])
    for pipeline, expected in (("stencil", ["pixels", [9, 7], pixel, pixel ^ 1]), ("scaled", ["factor", [], 2, 2.5])):
        cause = cause_in(pipeline, "--rounding")["cause"]
        assert cause["kind"] == "input" and [cause[key] for key in ("stage", "coord", "a", "b")] == expected


def test_a_change_that_reaches_no_stored_value_is_not_blamed():
    cause = cause_in("harmless")["cause"]
    assert (cause["kind"], cause["stage"]) == ("definition", "harmless")


@pytest.mark.parametrize(
    ("pipeline", "kind", "stages"),
    [
        ("gated", "input", {"is_on", "boost"}),
        ("blended", "definition", {"layer"}),
        ("moved", "definition", {"third"}),
        ("narrowed", "definition", {"wide"}),
        ("estimated", "definition", {"estimated"}),
        ("extended", "definition", {"extended"}),
        ("long_sum", "definition", {"long_sum"}),
    ],
)
def test_a_change_that_others_could_hide_is_named(pipeline, kind, stages):
    cause = cause_in(pipeline, "--rounding")["cause"]
    assert cause["kind"] == kind and cause["stage"] in stages


def test_why_and_diff_tell_a_small_gain_from_what_rfactor_does():
    found = cause_in("gained")
    assert found["cause"]["kind"] == follow(found)["origin"]["kind"] == "definition"
    found = ask("diff", "plain.tar", "tuned.tar", "--pipeline", "gained", status=1)
    assert found["cause"]["kind"] == follow(found)["origin"]["kind"] == "rounding"


def test_a_changed_type_is_shown_beside_its_reader():
    change = follow(cause_in("narrowed"))["origin"]["change"]
    assert [side["where"] for side in change.values()] == [["wide is uint16"], ["wide is uint8"]]


def test_a_race_is_a_mismatch_of_its_side():
    result = cause_in("raced", "--rounding")
    cause = result["cause"]
    assert (cause["kind"], cause["side"], cause["stage"], cause["update"]) == ("mismatch", "b", "raced", 0)
    assert ["allow_race_conditions" in schedule for schedule in cause["schedules"].values()] == [False, True]
    assert cause["a"] == np.bincount(np.load("slots.npy"))[cause["coord"][0]]
    assert follow(result)["origin"]["kind"] == ask("why", "changed.tar:raced")["origin"]["kind"] == "mismatch"


def test_a_real_cause_in_any_frame_fails_rounding():
    assert ask("diff", "tuned.tar", "changed.tar", "--rounding", status=1)["cause"]["kind"] != "rounding"
