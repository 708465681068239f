"""--accept lets pass what it names and nothing else, on captures that are written here with no Halide."""

import numpy as np
import pytest
from definitions import X, Y, constant, extern, extern_frame, func, read
from test_check import IN, INF, NAN, PIXEL, findings, written
from tooling import ask, capture, changed, ramp, refusal, run, save

PADDED = changed(IN, (..., 0), -INF)


def padding(edge):
    return func("padded", X.apply("lt", 1, type_name="bool").apply("select", edge, PIXEL, type_name="float32"))


# A constant Inf is no finding until it is stored, so the inlined Func computes its own.
STORED = padding(constant("-inf", "float32")), PADDED
INLINED = padding(X.cast("float32").apply("log")), "inlined"


def accepted(path, *kinds, status=0):
    result = ask("check", path, *(f"--accept={kind}" for kind in kinds), status=status)
    return [(found["kind"], found["stage"]) for found in result["accepted"]]


def pooling(padded, pooled=IN[:, 1:]):
    scaled = func("scaled", read("padded", X, Y) * 2)
    pool = func("out", read("scaled", X, Y).apply("max", read("scaled", X + 1, Y)))
    return written([padded[0], scaled, pool], {"padded": padded[1], "scaled": PADDED * 2, "out": pooled * 2})


@pytest.mark.parametrize("padded", [STORED, INLINED], ids=["stored", "inlined"])
def test_what_lies_downstream_of_an_accepted_inf_is_verified(padded):
    path = pooling(padded)
    assert "    if meant --accept inf:padded\n" in run("check", path, status=1).stdout
    result = ask("check", path, "--accept", "inf:padded")
    assert (result["verdict"], result["findings"], result["warnings"]) == ("clean", [], [])
    assert result["stages"][-1]["verified"] == 20 and accepted(path, "inf:pad*") == [("inf", "padded")]
    text = run("check", path, "--accept", "inf").stdout
    assert text.startswith("Clean but for what is accepted: ") and "\naccepted: inf in padded at (0, 0)" in text
    assert ask("view", path, "--accept", "inf")["clean"] and not ask("view", path)["clean"]


@pytest.mark.parametrize("padded", [STORED, INLINED], ids=["stored", "inlined"])
def test_check_and_why_start_from_the_first_finding_that_counts(padded):
    path = pooling(padded, changed(IN[:, 1:], (2, 0), 5))
    assert findings(path, "--accept", "inf:padded") == [("mismatch", "out", [0, 2])]
    offered = ask("check", path, "--accept", "inf:padded", status=1)["why"].split()[1:]
    for command in (offered, ["why", path, "--accept", "inf:padded"]):
        result = ask(*command)
        assert (result["path"][0]["stage"], result["origin"]["kind"]) == ("out", "mismatch")


@pytest.mark.parametrize("padded", [STORED, INLINED], ids=["stored", "inlined"])
@pytest.mark.parametrize("out", [func("out", read("padded", X, Y) - read("padded", X, Y * 0)), extern("out", "padded")])
def test_an_accepted_inf_that_makes_a_nan_is_a_finding(padded, out):
    with np.errstate(invalid="ignore"):
        path = written([padded[0], out], {"padded": padded[1], "out": PADDED - PADDED[0]})
    assert findings(path, "--accept", "inf") == [("nan", "out", [0, 0])]


def test_an_accepted_nan_leaves_nothing_undecided():
    given = changed(IN, (1, 2), NAN)
    funcs = [func("f", PIXEL * 2), func("out", read("f", X, Y) + 1)]
    path = written(funcs, {"f": given * 2, "out": given * 2 + 1}, **{"in": given})
    assert "if meant --accept nan:in" in run("check", path, status=1).stdout
    assert accepted(path, "nan:in") == [("nan", "in")]
    assert findings(path, "--accept", "nan:f")[0] == ("nan", "in", [2, 1])
    path = written(funcs, {"f": given * 2, "out": changed(given * 2 + 1, (3, 3), NAN)}, **{"in": given})
    assert findings(path, "--accept", "nan:in") == [("nan", "out", [3, 3])]


def test_an_accepted_mismatch_hides_no_other():
    funcs = [func("f", PIXEL * 2), func("out", read("f", X, Y) + 1)]
    assert accepted(written(funcs, {"f": IN, "out": IN + 1}), "mismatch:f") == [("mismatch", "f")]
    assert findings(written(funcs, {"f": IN, "out": IN}), "--accept", "mismatch:f") == [("mismatch", "out", [0, 0])]


@pytest.mark.parametrize("size", [4, 300])
def test_an_accepted_inf_hides_nothing_else_in_its_array(size):
    values = changed(ramp(size, size), (slice(0, -1),), INF)
    assert accepted(save("f.npy", values), "inf") == [("inf", "f")]
    save("f.npy", changed(values, (-1, 1), NAN))
    assert findings("f.npy", "--accept", "inf") == [("nan", "f", [1, size - 1])]
    assert accepted("f.npy", "inf", "nan") == [("inf", "f"), ("nan", "f")]
    records = [((0, 0), values), ((0, 0), changed(values, (-1, 1), -5))]
    assert findings(capture("run.tar", extern_frame({"f": records})), "--accept", "inf")[0][0] == "disagreement"


def test_undecided_values_are_accepted_stage_by_stage():
    funcs = [func(name, PIXEL.apply("cube_root")) for name in ("a", "b$1")]
    path = written(funcs, {"a": IN, "b$1": IN})
    result = ask("check", path, "--accept", "undecided:a", status=1)
    assert len(result["gaps"]) == 1 and "--accept 'undecided:b$1'" in result["gaps"][0]
    options = ["--accept", "undecided:a", "--accept", "undecided:b"]
    assert ask("check", path, *options)["checked"]["undecided"] == 48
    assert "\naccepted: 24 of 24 values of a (100%) are undecided" in run("check", path, *options).stdout


@pytest.mark.parametrize("kind, result", [("failed", -3), ("unfinished", None)])
def test_how_a_call_ended_can_be_accepted(kind, result):
    path = capture("run.tar", extern_frame({"out": IN}, result=result))
    assert accepted(path, kind) == [(kind, None)]
    assert accepted(path, f"{kind}:out", status=1) == []


def test_what_matches_nothing_gets_a_warning_and_a_bad_kind_is_refused():
    path = save("f.npy", changed(IN, (1, 2), INF))
    options = [f"--accept={kind}" for kind in ("inf", "inf:f", "inf:g", "nan", "undecided")]
    warnings = [f"--accept {kind} matches nothing" for kind in ("inf:g", "nan", "undecided")]
    assert ask("check", path, *options)["warnings"] == ask("view", path, *options)["warnings"] == warnings
    assert "'infs' is not one of nan, inf," in refusal("check", path, "--accept", "infs:f")
    assert "names no Func" in refusal("check", path, "--accept", "inf:")
    assert "for one run" in refusal("view", path, path, "--accept", "inf")
