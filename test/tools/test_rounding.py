"""What diff --rounding must not pass, on captures that are written here with no Halide."""

import numpy as np
import pytest
from definitions import Expr, X, Y, algorithm_members, constant, func, image, read
from tooling import argument_members, ask, capture, changed, frame, ramp, run

LIGHT = ramp(4, 6) / 7 + 1
THIRD = LIGHT / np.float32(3)
NUDGED = changed(THIRD, (1, 2), np.nextafter(THIRD[1, 2], np.float32(9)))
NOISE = Expr("extern", "float32", [X], "noise")


def write(path, third, last, value=None, has_algorithm=True):
    funcs = [func("third", image("light", X, Y) / 3), func("last", value or read("third", X, Y) * 2, output=True)]
    begin, *rest = frame({"third": third, "last": last})
    return capture(path, [begin, *algorithm_members(funcs) * has_algorithm, *argument_members({"light": LIGHT}), *rest])


def test_one_step_is_rounding_and_a_thousand_are_not():
    a = write("a.tar", THIRD, THIRD * 2)
    assert ask("diff", a, write("b.tar", NUDGED, NUDGED * 2), "--rounding")["cause"]["coord"] == [2, 1]
    wrong = changed(NUDGED * 2, (3, 4), THIRD[3, 4] * 2.0002)
    cause = ask("diff", a, write("c.tar", NUDGED, wrong), "--rounding", status=1)["cause"]
    assert (cause["kind"], cause["stage"], cause["coord"], cause["side"]) == ("mismatch", "last", [4, 3], "b")


def test_a_constant_that_moves_by_one_step_is_a_change():
    factor = np.nextafter(np.float32(2), np.float32(3))
    b = write("b.tar", THIRD, THIRD * factor, read("third", X, Y) * float(factor))
    assert ask("diff", write("a.tar", THIRD, THIRD * 2), b, "--rounding", status=1)["cause"]["kind"] == "definition"


def test_a_threshold_may_tip_only_where_it_is_nearly_a_tie():
    limit = float(THIRD[1, 2])
    value = (image("light", X, Y) / 3).apply("lt", limit, type_name="bool").cast("float32") * 255
    dark = (limit > THIRD) * np.float32(255)
    a = write("a.tar", THIRD, dark, value)
    for tipped in (0, 255):
        assert ask("check", write("b.tar", THIRD, changed(dark, (1, 2), tipped), value))["checked"]["undecided"] == 0
    assert ask("diff", a, "b.tar", "--rounding")["cause"]["kind"] == "rounding"
    between = write("c.tar", THIRD, changed(dark, (1, 2), 100), value)
    assert ask("diff", a, between, "--rounding", status=1)["undecided"][0]["count"] == 1
    far = write("d.tar", THIRD, changed(dark, (1, 3), 255), value)
    assert ask("diff", a, far, "--rounding", status=1)["cause"]["kind"] == "mismatch"


def test_a_change_in_an_arm_that_only_rounding_opens_is_no_rounding():
    def gate(level):
        is_over = (read("third", X, Y) - float(THIRD[1, 2])).apply("gt", 0, type_name="bool")
        return is_over.apply("select", constant(level, "float32"), constant(0, "float32"), type_name="float32")

    flat = np.minimum(THIRD, THIRD[1, 2])
    light = np.minimum(LIGHT, LIGHT[1, 2])
    nudged = changed(flat, (1, 2), NUDGED[1, 2])

    def with_level(path, third, level):
        funcs = [func("third", image("light", X, Y) / 3), func("last", gate(level), output=True)]
        stages = {"third": third, "last": (third > flat) * np.float32(level)}
        return capture(path, frame(stages), algorithm_members(funcs), argument_members({"light": light}))

    a = with_level("a.tar", flat, 1)
    assert ask("diff", a, with_level("b.tar", nudged, 1), "--rounding")["cause"]["kind"] == "rounding"
    cause = ask("diff", a, with_level("c.tar", nudged, 200), "--rounding", status=1)["cause"]
    assert (cause["kind"], cause["stage"]) == ("definition", "last")


def test_undecided_values_stand_in_the_way_only_where_they_differ():
    value = read("third", X, Y) + NOISE
    a = write("a.tar", THIRD, LIGHT, value)
    assert ask("diff", a, write("b.tar", NUDGED, LIGHT, value), "--rounding")["undecided"] == []
    c = write("c.tar", NUDGED, changed(LIGHT, (0, 0), 5), value)
    result = ask("diff", a, c, "--rounding", status=1)
    assert result["cause"] is None and {(entry["stage"], entry["count"]) for entry in result["undecided"]} == {
        ("last", 1)
    }
    assert "last calls noise" in run("diff", a, c, "--rounding", status=1).stdout


def test_the_first_undecided_value_is_given_and_why_starts_there():
    # Only the last two rows are undecided, and rounding shows before them in both stages.
    value = Y.apply("lt", 2, type_name="bool").apply("select", read("third", X, Y) * 2, NOISE, type_name="float32")
    a = write("a.tar", THIRD, THIRD * 2, value)
    b = write("b.tar", NUDGED, changed(NUDGED * 2, ([2, 3], [4, 1]), 5), value)
    result = ask("diff", a, b, "--rounding", status=1)
    assert result["first_undecided"] == {"stage": "last", "coord": [4, 2], "frame": 0, "pipeline": "p"}
    assert result["why"] == "hldump why a.tar:last b.tar --at 4,2"
    assert "First undecided: last at (4, 2), in p frame 0\n" in run("diff", a, b, "--rounding", status=1).stdout
    assert ask("why", a, b)["path"][0]["coord"] == [4, 2]


def test_a_recomputed_row_has_the_values_that_convert_gives():
    # Rounding may move each index by one, so each bound spans two entries of the table.
    light = (ramp(4, 6) + 1) * 3
    index = (image("light", X, Y) / 3).cast("int32")
    looked_up = (ramp(4, 6) + 1) * 100

    def with_offset(path, offset, is_stored):
        funcs = [
            func("entry", (index * 100).cast("float32") + offset),
            func("last", read("entry", X, Y), output=True),
        ]
        stages = {"entry": looked_up + offset if is_stored else "inlined", "last": looked_up + offset}
        return capture(path, frame(stages), argument_members({"light": light}), algorithm_members(funcs))

    a, b = with_offset("a.tar", 1, True), with_offset("b.tar", 1001, False)
    run("convert", "b.tar:entry", "b.npy")
    row = ask("diff", a, b, status=1)["stages"][0]
    assert row["recomputed"] == "b" and row["first"]["b"] == np.load("b.npy")[0, 0] == 1101
    assert row["max_abs"] == np.abs(np.load("b.npy") - looked_up - 1).max() == 1000


def test_a_change_that_cannot_be_evaluated_is_named_if_its_stage_differs():
    a, b = write("a.tar", THIRD, LIGHT, NOISE * 2), write("b.tar", THIRD, LIGHT * 1.5, NOISE * 3)
    assert ask("diff", a, b, "--rounding", status=1)["cause"]["kind"] == "definition"


@pytest.mark.parametrize("has_algorithm", [False, True])
def test_rounding_needs_both_algorithms(has_algorithm):
    a = write("a.tar", THIRD, THIRD * 2, has_algorithm=has_algorithm)
    result = ask("diff", a, write("b.tar", NUDGED, NUDGED * 2, has_algorithm=False), "--rounding", status=1)
    assert result["cause"] is None and "has no algorithm" in result["undecided"][0]["reason"]
    assert result["first_undecided"]["coord"] == [2, 1] and result["why"] is None
