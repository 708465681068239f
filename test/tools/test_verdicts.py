"""What check and diff make of runs that go wrong, of inputs, and of records that overlap or lie apart."""

import json

import h5py
import numpy as np
import pytest
from definitions import extern_frame
from tooling import argument_members, ask, capture, changed, frame, nothing_found, ramp, refusal, run, stages, tiles

IMAGE = ramp(8, 8) + 1
BAD = changed(IMAGE, (1, 2), np.nan)
SOUND = {"f": IMAGE, "out": IMAGE}


def member(path, **fields):
    return [(path, json.dumps(fields).encode())]


def first(path, *options):
    found = ask("check", path, *options, status=1)["first"]
    return found["kind"], found["stage"], found["coord"]


def test_a_failed_call_is_a_finding_with_its_message():
    ending = member("p/1/@end.json", result=-27, message="Requirement Failed:\n(x < 4)\n", finished="f")
    capture("run.tar", extern_frame(SOUND), frame(SOUND | {"out": []}, 1, result=None), ending)
    found = ask("check", "run.tar", "--partial", status=1)["first"]
    assert [found[key] for key in ("kind", "frame", "stage", "result", "last_finished")] == [
        "failed",
        1,
        None,
        -27,
        "f",
    ]
    assert run("check", "run.tar", status=1).stdout.startswith(
        "Failed: p frame 1 returned the error -27, after f had finished: Requirement Failed: (x < 4)\n"
    )
    assert "Requirement Failed" in ask("diff", "run.tar", "run.tar", status=1)["gaps"][0]
    assert not ask("view", "run.tar")["clean"]
    run("check", "run.tar", "--frame", 0)


def test_a_call_that_failed_before_any_value():
    assert first(capture("run.tar", frame({"out": []}, result=-3))) == ("failed", None, None)


def test_a_nan_comes_before_the_failure_that_follows_it():
    findings = ask("check", capture("run.tar", frame({"f": BAD, "out": []}, result=-27)), status=1)["findings"]
    assert [found["kind"] for found in findings] == ["nan", "failed"]


def test_an_unfinished_call_needs_partial():
    capture("run.tar", extern_frame(SOUND, result=None), member("p/0/@error.json", message="out of luck"))
    found = ask("check", "run.tar", status=1)["first"]
    assert (found["kind"], found["message"]) == ("unfinished", "out of luck")
    accepted = ask("check", "run.tar", "--partial")
    assert accepted["gaps"] == ["p frame 0 is unfinished"] and "out of luck" in accepted["notes"][0]
    assert [ask("view", "run.tar", *options)["clean"] for options in ([], ["--partial"])] == [False, True]
    assert first(capture("bad.tar", frame({"f": BAD}, result=None)), "--partial") == ("nan", "f", [2, 1])


def test_another_threads_error_means_nothing():
    assert nothing_found(capture("run.tar", frame(SOUND), member("p/0/@error.json", message="theirs")))["notes"] == []


def test_what_was_left_out_is_counted_but_no_gap():
    capture("run.tar", extern_frame({"a": "inlined", "b": [], "f": BAD, "out": IMAGE}, notes={"b": {"filtered": True}}))
    assert "Covered 2 of 4 stages: 1 left out by HLDUMP_FILTER, 1 inlined" in run("check", "run.tar", status=1).stdout
    for command in (["check"], ["diff", "run.tar"]):
        result = ask(*command, "run.tar", "--stage", "out")
        assert (result["gaps"], result["coverage"]["examined"], result["coverage"]["unselected"]) == ([], 1, 1)


def test_an_unproven_stage_is_not_blamed():
    capture("run.tar", frame(SOUND | {"f": BAD}, notes={"f": {"unproven": True}}))
    assert "nothing reads" in nothing_found("run.tar")["notes"][0]
    assert "nothing reads" in ask("diff", capture("sound.tar", frame(SOUND)), "run.tar")["notes"][0]


def test_frames_name_their_algorithm():
    named = [frame(SOUND, n) + member(f"p/{n}/@algorithm.json", id=name) for n, name in enumerate("AAB")]
    capture("run.tar", member("@algorithms/A.json", version=1, funcs=[]), *named)
    assert [entry["algorithm"] for entry in ask("info", "run.tar")["frames"]] == ["A", "A", None]
    assert ask("check", "run.tar", status=1)["gaps"][0] == "p frame 2 lacks its algorithm, B"


def test_the_later_parts_of_a_run_are_examined():
    for path, last in (("good", IMAGE), ("bad", BAD)):
        capture(f"{path}.tar", frame(SOUND))
        capture(f"{path}.hldump-3.tar", frame({"out": last}))
    assert nothing_found("good.tar")["checked"]["stages"] == 3
    assert ask("check", "bad.tar", status=1)["first"]["pipeline"] == "p (part 3)"
    assert ask("diff", "good.tar", "bad.tar", status=1)["first"]["coord"] == [2, 1]


WIDE = ramp(8, 24)
NAN, INF = np.float32(np.nan), np.float32(np.inf)


@pytest.mark.parametrize(
    "given, out, blamed",
    [
        (BAD, BAD, ("nan", "in", [2, 1])),
        (changed(IMAGE, (1, 2), INF), BAD, ("inf", "in", [2, 1])),
        (changed(WIDE, (1, 18), NAN), changed(IMAGE, (1, 6), NAN), ("nan", "in", [18, 1])),
        (changed(changed(WIDE, (0, 23), NAN), (1, 2), NAN), BAD, ("nan", "in", [2, 1])),
        (BAD, IMAGE.astype(np.uint8), ("nan", "in", [2, 1])),
        (NAN, IMAGE * NAN, ("nan", "in", [])),
        (INF, IMAGE * INF, ("inf", "in", [])),
        (changed(WIDE, (1, 23), NAN), BAD, ("nan", "out", [2, 1])),
        (BAD, changed(IMAGE, (3, 3), INF), ("inf", "out", [3, 3])),
        (INF, BAD, ("nan", "out", [2, 1])),
        (changed(WIDE, (1, 23), NAN), IMAGE, None),
        (changed(WIDE, (1, 23), NAN), IMAGE.astype(np.uint8), None),
        (INF, IMAGE, None),
    ],
    ids="nan inf shrunk read_and_unread cast scalar_nan scalar_inf unread_and_own other_kind limit_and_own "
    "unread unread_and_cast limit".split(),
)
def test_an_input_is_blamed_only_where_it_is_guilty(given, out, blamed):
    capture("run.tar", frame({"out": out}), argument_members({"in": np.asarray(given)}))
    if blamed:
        assert first("run.tar") == blamed
    else:
        assert "the input in of p frame 0 has" in nothing_found("run.tar")["notes"][0]


@pytest.mark.parametrize("result, kind", [(-3, "failed"), (None, "unfinished"), (0, "nan")])
def test_an_input_without_any_stage_is_blamed_only_if_the_call_succeeded(result, kind):
    assert first(capture("run.tar", frame({"out": []}, result=result), argument_members({"in": BAD})))[0] == kind


def test_a_filtered_input_is_no_gap_but_may_be_the_cause():
    fields = json.loads(argument_members({"in": BAD})[0][1])
    capture("run.tar", extern_frame({"out": BAD}), member("p/0/@arguments/in.json", filtered=True, **fields))
    result = ask("check", "run.tar", status=1)
    assert (result["gaps"], result["coverage"]["filtered"]) == ([], 0) and "may be the cause" in result["notes"][-1]


def test_a_blamed_input_can_be_looked_at():
    table = argument_members({"curve": changed(ramp(9), 4, NAN)}, kind="embedded", mins=[-2])
    capture("run.tar", frame({"out": BAD}), table)
    result = ask("check", "run.tar", status=1)
    assert [(found["stage"], found["input"]) for found in result["findings"]] == [("curve", "embedded"), ("out", None)]
    assert result["checked"] == {"stages": 1, "values": 64, "inputs": 1, "verified": 0, "undecided": 64}
    assert ask("print", "run.tar:curve", "--window", "1:3")["values"] == [3, "NaN"]
    assert ask("view", "run.tar")["headline"] == "First NaN: the embedded buffer curve at (2), in p frame 0"


def twice(earlier, later):
    return frame({"out": [((0, 0), earlier), ((0, 0), later)]})


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_computed_twice_may_round_differently(dtype):
    values = changed(IMAGE, (0, 0), 0).astype(dtype)
    cancelled = changed(np.nextafter(values, dtype(99)), (0, 0), 8 * np.finfo(dtype).eps)
    nothing_found(capture("run.tar", twice(cancelled, values)))
    run("diff", "run.tar", capture("once.tar", frame({"out": values})))
    wrong = changed(values, (3, 3), values[3, 3] * (1 + 100 * np.finfo(dtype).eps))
    assert first(capture("wrong.tar", twice(wrong, values))) == ("disagreement", "out", [3, 3])


def test_integers_computed_twice_may_not():
    values = IMAGE.astype(np.int64) << 55
    assert first(capture("run.tar", twice(changed(values, (1, 2), values[1, 2] + 1), values)))[0] == "disagreement"


def test_diff_sees_what_a_later_record_overwrote():
    capture("hidden.tar", twice(BAD, IMAGE))
    for sound in (frame({"out": IMAGE}), frame({"out": tiles(IMAGE, 3)}), twice(IMAGE, IMAGE)):
        capture("sound.tar", sound)
        for paths, values in ((["hidden.tar", "sound.tar"], ["NaN", 11]), (["sound.tar", "hidden.tar"], [11, "NaN"])):
            found = ask("diff", *paths, "--partial", status=1)["first"]
            assert [found["coord"], found["a"], found["b"]] == [[2, 1], *values]


def test_plain_dumps_of_several_calls_are_compared_call_by_call():
    def calls(path, *values):
        return capture(path, frame({"f": [((0, 0), array) for array in values]}, pipeline="debug_to_file"))

    run("diff", calls("a.tar", IMAGE + 1, IMAGE), "a.tar")
    run("diff", "a.tar", calls("b.tar", IMAGE + 2, IMAGE), status=1)


def test_records_that_lie_far_apart():
    far = 20_000_000

    def apart(path, before, there, size=8):
        records = tiles(IMAGE, size) + tiles(there, size, (far, 100))
        return capture(path, frame({"f": before, "g": records, "out": IMAGE}))

    assert first(apart("early.tar", BAD, IMAGE)) == ("nan", "f", [2, 1])
    assert first(apart("late.tar", IMAGE, BAD)) == ("nan", "g", [far + 2, 101])
    run("diff", apart("a.tar", IMAGE, IMAGE * 2), apart("b.tar", IMAGE, IMAGE * 2, size=3))
    result = ask("diff", "a.tar", apart("c.tar", IMAGE, changed(IMAGE * 2, (1, 2), 20), size=3), status=1)
    assert (result["first"]["coord"], result["stages"][1]["compared"]) == ([far + 2, 101], 128)
    assert result["stages"][1]["psnr"] == pytest.approx(10 * np.log10(128**2 / (4 / 128)))
    assert ask("stats", "a.tar:g")["stages"][0]["mean"] == np.mean([IMAGE, IMAGE * 2])
    assert ask("print", "a.tar:g", "--window", f"{far - 1}:{far + 2},100")["values"] == [[None, 2, 4]]
    for runs in (["late.tar"], ["a.tar", "c.tar"]):
        assert ask("view", *runs)["reduced"] == []

    run("convert", "a.tar", "a.h5")
    assert list(stages("a.h5")) == ["f", "g@0,0", f"g@{far},100", "out"]
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(file[f"g@{far},100"], IMAGE * 2)
    assert "too far apart for one array" in refusal("convert", "a.tar:g", "g.npy")
