"""convert X out.png, read back with Pillow."""

from pathlib import Path

import numpy as np
import pytest
from dumping import assert_same
from page_driver import MINUS_INF, NAN, NOT_COMPUTED, PLUS_INF
from PIL import Image
from tooling import ask, capture, frame, ramp, refusal, run, save, tiles


def draw(source, *options):
    run("convert", save("x.npy", source) if isinstance(source, np.ndarray) else source, "x.png", *options)
    with Image.open("x.png") as image:
        return np.asarray(image)


@pytest.mark.parametrize("dtype", ["u2", "u8", "i4", "f2", "f4", "f8"])
def test_the_automatic_range_spans_the_values(dtype):
    assert_same(draw(ramp(16, 16, dtype=dtype) * 2 + 100), ramp(16, 16, dtype="u1"))


def test_a_given_range_clamps():
    assert draw(np.array([[-5, 0, 0.2, 1, 9]]), "--range", "0,1").tolist() == [[0, 0, 51, 255, 255]]


def test_odd_ranges():
    assert draw(np.array([[0, 1, 3]], "u1")).tolist() == [[0, 85, 255]]
    assert draw(np.array([[False, True]])).tolist() == [[0, 255]]
    assert draw(np.array(7.0)).tolist() == [[255]]
    assert draw(np.zeros(2)).tolist() == [[0, 0]]
    assert draw(np.array([0, 5e-324])).tolist() == [[0, 255]]
    assert draw(np.array([[[-1.7e308]], [[0]], [[1.7e308]]])).tolist() == [[[0, 128, 255]]]


def test_signed_data_diverges_from_black():
    values = np.array([[-2, 0, 2, 4]], "i2")
    assert draw(values).tolist() == [[[35, 75, 128], [0, 0, 0], [128, 65, 25], [255, 130, 50]]]
    assert draw(values, "--range", "-2,2")[0, 0].tolist() == [70, 150, 255]
    (written,) = ask("convert", "x.npy", "x.png")["written"]
    assert (written["map"], written["range"]) == ("diverging", [-4, 4])


@pytest.mark.parametrize("channels", [3, 4])
def test_an_8_bit_picture_keeps_its_colours_in_either_layout(channels):
    picture = np.random.default_rng(0).integers(10, 200, (6, 7, channels), "u1")
    assert_same(draw(picture), picture[..., :3])
    assert_same(draw(picture.transpose(2, 0, 1).copy()), picture[..., :3])


def test_special_values_have_their_own_colours():
    values = ramp(8, 8)
    values[0, :3] = np.nan, np.inf, -np.inf
    pixels = draw(capture("run.tar", frame({"f": tiles(values, 4, (-3, 5))[:3]})))
    assert [tuple(pixel) for pixel in pixels[0, :4]] == [NAN, PLUS_INF, MINUS_INF, (0, 0, 0)]
    assert (pixels[4:, 4:] == NOT_COMPUTED).all() and (pixels[7, 3] == 255).all()
    assert tuple(draw(np.array([[[np.inf]], [[np.nan]], [[1]]]))[0, 0]) == NAN


def test_slices_go_by_halide_coordinate():
    values = ramp(2, 3, 5, 6, dtype="u1")
    path = capture("run.tar", frame({"f": [((0, 0, 1, -4), values)]}))
    assert_same(draw(path, "--slice", "2,-3", "--range=0,255"), values[1, 1])
    assert_same(draw(path, "--slice", ":,-3"), values[1].transpose(1, 2, 0))
    assert "drew the first 1 of 2 in dimension 3" in run("convert", path, "x.png").stderr
    assert "runs from 1 to 3" in refusal("convert", path, "x.png", "--slice", "0")
    assert "are 2 dimensions" in refusal("convert", path, "x.png", "--slice", "1,-4,0")


def test_a_directory_gets_a_picture_of_each_stage():
    path = capture("run.tar", frame({"a": ramp(2, 3), "../b": ramp(4, 5)}))
    run("convert", path, "out", "--format", "png")
    assert sorted(file.name for file in Path("out").iterdir()) == ["%2E.%2Fb.png", "a.png"]
    assert "--stage" in refusal("convert", path, "x.png")


def test_refusals_leave_the_old_file():
    Path("x.png").write_text("kept")
    save("x.npy", ramp(2, 2))
    for bad in ("1,1", "2,1", "0", "0,", "0,inf", "a,b"):
        assert "two finite numbers" in refusal("convert", "x.npy", "x.png", "--range", bad)
    assert "whole numbers" in refusal("convert", "x.npy", "x.png", "--slice", "x")
    assert "are for png" in refusal("convert", "x.npy", "y.npy", "--range", "0,1")
    assert "not for png" in refusal("convert", "x.npy", "x.png", "--to-type", "uint16")
    assert "empty" in refusal("convert", save("e.npy", ramp(0, 2)), "x.png")
    assert Path("x.png").read_text() == "kept"
