"""Corners of the semantics in captures that are written here: those of other versions, and of other GPUs."""

import json

import numpy as np
import pytest
from definitions import Expr, X, Y, algorithm_members, definition, func, image, param
from tooling import argument_members, ask, capture, changed, frame, ramp

IN = ramp(4, 6) + 1
PIXEL = image("in", X, Y)


def written(funcs, out, path="run.tar", keys=None, **arguments):
    arguments = {name: np.asarray(value) for name, value in (arguments or {"in": IN}).items()}
    text = json.dumps({"version": 1, "funcs": funcs} | (keys or {}))
    return capture(path, frame({"out": out}), argument_members(arguments), algorithm_members(text))


def outcome(path):
    """The kinds of the findings, and how many values are verified."""
    try:
        result = ask("check", path)
    except AssertionError:
        result = ask("check", path, status=1)
    return [found["kind"] for found in result["findings"]], result["checked"]["verified"]


def test_a_saturating_cast_to_half_is_that_of_the_captures_halide():
    funcs = [func("out", (PIXEL * 4352).apply("saturating_cast", type_name="float16"))]
    limited = np.minimum(IN * 4352, 65504).astype(np.float16)
    assert outcome(written(funcs, limited, keys={"halide": 17})) == ([], 24)
    assert outcome(written(funcs, changed(limited, (3, 5), 6e4), keys={"halide": 17})) == (["mismatch"], 23)
    assert outcome(written(funcs, limited, keys={"halide": 18})) == (["inf"], 15)


def test_it_is_undecided_past_the_limit_where_the_version_is_not_known():
    funcs = [func("out", (PIXEL * 4096).apply("saturating_cast", type_name="bfloat16").cast("float32"))]
    assert outcome(written(funcs, IN * 4096)) == outcome(written(funcs, np.minimum(IN * 4096, 65536))) == ([], 15)
    assert outcome(written(funcs, changed(IN * 4096, (0, 0), 5))) == (["mismatch"], 14)


@pytest.mark.parametrize("operation", ["and", "or"])
def test_undef_beside_a_logical_operator_skips_the_store(operation):
    def is_below(value, limit):
        return value.apply("lt", limit, type_name="bool")

    sometimes = is_below(X, 2).apply("select", Expr("undef", "bool"), is_below(Y, 1))
    funcs = [func("out", PIXEL, definition(is_below(Y, 2).apply(operation, sometimes).cast("float32")))]
    y, x = np.indices(IN.shape)
    unskipped = (y < (1 if operation == "and" else 2)).astype(np.float32)
    assert outcome(written(funcs, np.where(x < 2, IN, unskipped))) == ([], 24)
    assert outcome(written(funcs, unskipped))[0] == ["mismatch"]


@pytest.mark.parametrize(
    "node",
    [
        Expr("eq", "bool", [X]),
        Expr("eq", "float32"),
        Expr("add", "uint128", [X]),
        Expr("cast", "uint", [X]),
        Expr("select", "float32", [PIXEL] * 3),
    ],
)
def test_a_node_that_no_halide_writes_is_still_refused(node):
    assert "cannot be used" in ask("check", written([func("out", node.cast("float32"))], IN), status=2)["error"]


ANGLES = IN / 8


@pytest.mark.parametrize(
    "api, operation, allowed, too_much",
    [
        ("vulkan", "sin", 2**-11.1, 2**-10.9),
        ("webgpu", "cos", 2**-11.1, 2**-10.9),
        ("d3d12compute", "sin", 0.00079, 0.00082),
        ("from_the_future", "sin", 0.00079, 0.00082),
        ("vulkan", "log", 2**-21.5, 2**-18),
        ("vulkan", "atan", 2**-14.1, 2**-10),
        ("cuda", "sin", 2**-22, 2**-18),
    ],
)
def test_each_api_has_its_own_bounds(api, operation, allowed, too_much):
    funcs = [func("out", PIXEL.apply(operation))]
    funcs[0]["definitions"][0]["gpus"] = [api]
    exact = {"atan": np.arctan}.get(operation, getattr(np, operation, None))(ANGLES.astype(float))
    assert outcome(written(funcs, np.float32(exact + allowed), **{"in": ANGLES})) == ([], 24)
    assert outcome(written(funcs, np.float32(exact + too_much), **{"in": ANGLES}))[0] == ["mismatch"]


def test_vulkans_sqrt_is_the_reciprocal_of_an_estimate():
    funcs, given = [func("out", PIXEL.apply("sqrt"))], np.full((4, 6), 1.0000002, np.float32)
    stored = np.full((4, 6), 1 - 7 * 2**-24, np.float32)  # 4.5 ULP below
    assert outcome(written(funcs, stored, **{"in": given}))[0] == ["mismatch"]
    funcs[0]["definitions"][0]["gpus"] = ["vulkan"]
    assert outcome(written(funcs, stored, **{"in": given})) == ([], 24)


GAIN, OFFSET, TWO, THREE = param("gain"), param("offset"), np.float32(2), np.float32(3)


@pytest.mark.parametrize(
    "value, out, arguments, kind",
    [
        (PIXEL + OFFSET, IN + 3, {"offset": THREE}, "definition"),
        (PIXEL + OFFSET, IN + 2, {"offset": TWO}, "definition"),
        (PIXEL + param("p1"), IN + 3, {"p1": THREE}, "definition"),
        ((PIXEL + 1) * OFFSET, IN * 3 + 3, {"offset": THREE}, "definition"),
        (PIXEL * OFFSET + 1, IN * 3 + 1, {"offset": THREE}, "definition"),
        (PIXEL * GAIN, IN * 3, {"gain": THREE}, "input"),
        (PIXEL * param("renamed"), IN * 3, {"renamed": THREE}, "input"),
        (PIXEL * param("p1"), IN * 3, {"p1": THREE}, "input"),
    ],
)
def test_a_parameter_is_blamed_only_if_both_runs_have_it(value, out, arguments, kind):
    written([func("out", PIXEL * GAIN, output=True)], IN * 2, "a.tar", **{"in": IN, "gain": TWO})
    written([func("out", value, output=True)], out, "b.tar", **{"in": IN}, **arguments)
    assert ask("diff", "a.tar", "b.tar", status=1)["cause"]["kind"] == kind


def test_so_is_an_input():
    written([func("out", PIXEL * image("mask", X, Y), output=True)], IN * IN, "a.tar", **{"in": IN, "mask": IN})
    written([func("out", PIXEL + image("noise", X, Y), output=True)], IN + 1, "b.tar", **{"in": IN, "noise": IN / IN})
    assert ask("diff", "a.tar", "b.tar", status=1)["cause"]["kind"] == "definition"
