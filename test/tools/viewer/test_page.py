"""The report's page, in headless Chromium."""

import numpy as np
import pytest
from captures import read_capture
from page_driver import MARKER, MINUS_INF, NAN, NOT_COMPUTED, PLUS_INF, where_is
from tooling import ask, capture, changed, frame, ramp, save, tiles

RANDOM = np.random.default_rng(1)


def test_the_planted_bug_is_found_and_marked(view, demo):
    first = ask("check", demo[1], status=1)["first"]
    report = view(demo[1], "--stage", "amplitude", "--stage", "gr*")
    assert report.text("#stage-name") == first["stage"]
    assert report.readout()[:2] == (tuple(first["coord"]), "nan")
    ring = where_is(report.pixels(), MARKER).mean(axis=0)
    assert np.abs(np.subtract(report.hover(*ring.round())[0], first["coord"])).max() <= 1

    mins, values = read_capture(demo[1]).only_frame().stitch("gradient_x")
    report.press("j", "n", "n", "n")
    assert report.text("#stage-name") == "gradient_x"
    for right, down in RANDOM.integers(-40, 40, (6, 2)).tolist():
        (x, y), text, *_ = report.hover_centre(right, down)
        np.testing.assert_equal(np.float32(text), values[y - mins[1], x - mins[0]])


def test_stages_are_listed_in_order(view):
    stages = {"zeta": tiles(ramp(8, 6), 4, (-1, 2)), "skipped": "inlined", "alpha": ramp(3, 4, dtype="u2")}
    report = view(capture("run.tar", frame(stages)))
    listed = " ".join(report.text("#stages").split())
    assert listed == "zeta float32 6x8 at (-1, 2) 0 to 47 skippedinlined alpha uint16 4x3 0 to 11"
    assert report.text("#headline").startswith("Inconclusive") and report.text("#stage-name") == "alpha"
    assert "are undecided" in report.text("#notes-summary")
    assert "mean 5.5 deviation 3.45205" in " ".join(report.text("#statistics").split())
    report.page.wait_for_selector("#stages[aria-busy=false]")
    assert len(np.unique(report.pixels(".stage canvas")[..., 0])) >= 48


def test_the_hovered_value_is_the_dumps_in_every_type(view):
    dtypes = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
    arrays = {name: np.frombuffer(RANDOM.bytes(63 * int(name[1])), name).reshape(7, 9) for name in dtypes}
    arrays["bool"] = arrays["u1"] > 127
    arrays["bf16"] = (arrays["u2"].astype("u4") << 16).view("f4")
    records = {name: tiles(values, 4, (-20, 30)) for name, values in arrays.items()}
    report = view(capture("run.tar", frame(records, notes={"bf16": {"type": "bfloat16"}})))
    report.press(*"k" * len(arrays))
    for name, values in arrays.items():
        assert report.text("#stage-name") == name
        for right, down in RANDOM.integers(-200, 200, (3, 2)).tolist():
            (x, y), text, *_ = report.hover_centre(right, down)
            shown = values.dtype.type(text) if values.dtype.kind == "f" else int(text)
            np.testing.assert_equal(shown, values[y - 30, x + 20])
        report.press("j")


def test_the_pixel_under_the_pointer_is_the_one_named_after_pan_and_zoom(view):
    values = RANDOM.integers(0, 256, (300, 400), "u1")
    report = view(capture("run.tar", frame({"f": tiles(values, 128, (-7, 9))})))
    anchor = report.hover_centre(50, -30)[0]
    report.page.mouse.wheel(0, -960)
    report.settle()
    assert float(report.text("#zoom")[:-1]) > 16
    report.hover_centre()
    assert report.hover_centre(50, -30)[0] == anchor
    report.page.mouse.down()
    report.hover_centre(-100, 80)
    report.page.mouse.up()
    report.hover_centre()
    assert report.hover_centre(-100, 80)[0] == anchor

    report.hover(1, 1)
    pixels = report.pixels()
    places = [
        (x, y)
        for x, y in RANDOM.integers(60, 400, (20, 2)).tolist()
        if np.ptp(pixels[y - 1 : y + 2, x - 1 : x + 2, 0]) == 0
    ]
    assert len(places) > 8
    for across, down in places:
        (x, y), text, *_ = report.hover(across, down)
        assert int(text) == values[y - 9, x + 7] == pixels[down, across, 0]


def test_special_values_have_their_colours(view):
    values = ramp(40, 40)
    values[5, [10, 20, 30]] = np.nan, np.inf, -np.inf
    report = view(capture("run.tar", frame({"f": tiles(values, 20)[:3]})))
    cases = {
        (10, 5): ("nan", NAN),
        (20, 5): ("inf", PLUS_INF),
        (30, 5): ("-inf", MINUS_INF),
        (30, 30): ("not computed", NOT_COMPUTED),
    }
    for coord, expected in cases.items():
        report.go_to(*coord)
        assert (report.readout()[1], report.centre_colour()) == expected


def test_range_and_gamma(view):
    report = view(save("x.npy", ramp(101, 101) % 101))
    report.go_to(25, 50)
    histogram = report.pixels("#histogram")
    assert report.centre_colour() == (64,) * 3
    report.type_into("#high", "40")
    assert report.centre_colour() == (159,) * 3
    assert (report.pixels("#histogram") != histogram).any()
    report.page.fill("#gamma", "2")
    assert report.centre_colour() == (202,) * 3
    report.type_into("#low", "99")
    assert report.page.get_attribute("#low", "aria-invalid") == "true" and report.centre_colour() == (202,) * 3
    report.press("r")
    assert report.centre_colour() == (64,) * 3
    report.press("s")
    assert 0 < float(report.page.input_value("#low")) < 25 < float(report.page.input_value("#high")) < 50


def test_channel_slice_and_frame_by_keyboard(view):
    values = RANDOM.integers(0, 256, (2, 2, 3, 50, 60), "u1")
    report = view(capture("run.tar", *(frame({"f": [((0, 0, 0, 5), values[n])]}, n) for n in range(2))))
    report.go_to(30, 20)
    assert report.centre_colour() == tuple(values[0, 0, :, 20, 30])
    assert report.readout()[:2] == ((30, 20, None, 5), ", ".join(map(str, values[0, 0, :, 20, 30])))
    report.press("c", "c", ".", "]", "ArrowRight", "ArrowUp")
    assert report.readout()[:2] == ((31, 19, 1, 6), str(values[1, 1, 1, 19, 31]))
    report.page.select_option("#frame", index=0)
    report.page.select_option("#slice-2", "2")
    report.page.fill("#slice-3", "5")
    assert report.readout()[:2] == ((31, 19, 2, 5), str(values[0, 0, 2, 19, 31]))


@pytest.mark.parametrize("shape", [(), (300,), (9, 8, 3), (2, 2, 5, 3, 4)])
def test_any_rank_opens_on_its_nan(view, shape):
    values = ramp(*shape)
    values[tuple(n - 1 for n in shape)] = np.nan
    report = view(save("x.npy", values))
    coord, text, *_ = report.readout()
    assert all(at in (None, n - 1) for at, n in zip(coord, shape[::-1], strict=True)) and text.endswith("nan")
    report.press("n")
    assert len(where_is(report.pixels(), NAN)) >= 100


def test_outlines_follow_the_records(view):
    report = view(capture("run.tar", frame({"f": tiles(np.zeros((48, 64), "u1"), 16, (100, 0))})))

    def green_columns():
        pixels = report.pixels()
        return np.flatnonzero((pixels[..., 1] - pixels[..., 0] > 100).sum(axis=0) > 200)

    assert len(green_columns()) == 0
    report.press("o")
    assert [report.hover(column + 2, 250)[0][0] for column in green_columns().tolist()] == [100, 116, 132, 148, 164]


def test_two_runs_switch_at_the_same_position(view):
    a = np.full((60, 80), 100, "u1")
    b = changed(changed(a, (30, 41), 200), (30, 50), 101)
    runs = (
        capture("a.tar", frame({"same": a, "f": a})),
        capture("b.tar", frame({"same": a, "f": tiles(b, 32), "extra": a})),
    )
    report = view(*runs, "--atol", "1")
    assert report.text("#stage-name") == "f" and report.readout() == ((41, 30), "100", "200", "100")
    assert "only in B" in report.text("#stages")
    report.press("n")
    colours = []
    for key in "abxe":
        report.press(key)
        colours.append(report.centre_colour())
    assert colours == [(100,) * 3, (200,) * 3, (100,) * 3, (255, 225, 190)]
    report.go_to(50, 30)
    assert report.centre_colour() == (46, 81, 151)
    report.go_to(10, 10)
    assert report.centre_colour() == (22,) * 3


def test_runs_of_different_regions_types_and_axes(view):
    values = ramp(20, 30, dtype="i8") + 2**60
    runs = (
        capture("a.tar", frame({"f": values})),
        capture("b.tar", frame({"f": [((5, 0), values[:, 5:] + 1)]}), frame({"f": values}, 1)),
    )
    report = view(*runs)
    assert report.readout() == ((5, 0), str(2**60 + 5), str(2**60 + 6), "1")
    assert "frame 1 is missing from A" in report.page.text_content("#notes")
    report.press("ArrowLeft")
    assert report.readout()[2:] == ("not computed", "not compared")
    report.press("]")
    assert report.readout() == ((4, 0), None, str(2**60 + 4), None)

    files = save("a.npy", ramp(2, 900)), save("b.npy", changed(ramp(2, 900), (1, 7), 0).T.astype("f8").copy())
    assert "hardly overlap" in view(*files).text("#stages")
    assert view(*files, "--permute", "1,0").readout() == ((7, 1), "907", "0", "-907")


def test_the_range_covers_both_runs(view):
    report = view(save("a.npy", ramp(10, 10, dtype="u1")), save("b.npy", ramp(10, 10, dtype="u2") * 10))
    report.press("b")
    assert report.page.input_value("#high") == "990"


def test_disagreeing_records_are_a_finding(view):
    report = view(capture("run.tar", frame({"f": [((0, 0), ramp(4, 4)), ((2, 3), np.full((1, 2), 14, "f4"))]})))
    assert report.readout()[0] == (3, 3) and "record 0 has 15, and record 1 has 14" in report.text("#findings")


def test_names_stay_text(view):
    name = '</script><b id="made">\'&amp; <!-- é \\u0041'
    report = view(capture("<i id=made>.tar", frame({name: np.full((2, 2), np.nan)}, pipeline=name)))
    assert report.text("#stage-name") == name and name in report.text("#headline")
    assert report.text("#paths") == "<i id=made>.tar" and report.page.query_selector("#made") is None


def test_light_and_dark_and_the_tab_order(view):
    report = view(capture("run.tar", frame({"first": ramp(4, 4), "last": ramp(4, 4)})))
    for scheme, is_light in (("dark", False), ("light", True)):
        report.page.emulate_media(color_scheme=scheme)
        ground, text = report.page.evaluate(
            "['backgroundColor', 'color'].map((name) => +getComputedStyle(document.body)[name].match(/\\d+/)[0])"
        )
        assert (ground > text) == is_light and abs(ground - text) > 180
    reached = []
    for _ in range(20):
        report.page.keyboard.press("Tab")
        reached.append(report.page.evaluate("document.activeElement.id || document.activeElement.className"))
    assert {"stage", "zoom-in", "outlines", "go-to", "picture", "low", "gamma", "reset"} <= set(reached)
