"""TIFF as tifffile, ImageMagick, libtiff's tiffcp and ImageJ's conventions lay it out."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from dumping import dump, sample
from tooling import assert_reads, ramp, refusal, run, stages


def planes(interleaved):
    return np.moveaxis(interleaved, -1, -3)


@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("layout", [{}, {"rowsperstrip": 7}, {"tile": (16, 32)}], ids=str)
@pytest.mark.parametrize(
    "type_name, options",
    [
        ("float32", {"byteorder": ">"}),
        ("float16", {"bigtiff": True}),
        ("int16", {"byteorder": ">", "bigtiff": True, "compression": "zlib", "predictor": True}),
        ("uint8", {"compression": "zlib", "metadata": None}),
    ],
    ids=str,
)
def test_tifffile_layouts(planar, layout, type_name, options):
    values = sample(type_name, (2, 37, 45, 3))[0]
    stored = values if planar == "contig" else planes(values)
    tifffile.imwrite("f.tiff", stored, photometric="rgb", planarconfig=planar, **layout, **options)
    assert_reads("f.tiff", planes(values))


@pytest.mark.parametrize(
    "type_name, options",
    [
        ("uint8", "-c lzw"),
        ("uint8", "-c lzw:2 -p separate -r 9"),
        ("uint16", "-c lzw:2 -B -t -w 32 -l 48"),
        ("int32", "-c zip:2 -B -8"),
        ("float32", "-c lzw:3"),
        ("float64", "-c zip:3 -t -w 16 -l 16"),
        ("uint16", "-c packbits -r 5"),
    ],
)
def test_libtiff_compressions(type_name, options):
    # Noise fills LZW's table several times over; flat rows make long strings and runs.
    values = sample(type_name, (150, 130, 3))[0]
    values[40:90] = 7
    tifffile.imwrite("plain.tiff", values, photometric="rgb", metadata=None, rowsperstrip=150)
    subprocess.run(["tiffcp", *options.split(), "plain.tiff", "f.tiff"], check=True)
    assert_reads("f.tiff", planes(values))


@pytest.mark.parametrize(
    "options",
    ["", "-compress lzw -interlace plane", "-compress rle -define tiff:endian=msb", "-type palette"]
    + ["-compress zip -define tiff:tile-geometry=16x16"],
)
def test_imagemagick(options):
    values = sample("uint8", (21, 35, 3))[0] // 200 * 150
    command = ["convert", "-size", "35x21", "-depth", "8", "rgb:-", *options.split(), "f.tiff"]
    subprocess.run(command, input=values.tobytes(), check=True)
    assert_reads("f.tiff", planes(values))


@pytest.mark.parametrize(
    "shape, options",
    [
        ((1, 5), {}),
        ((2, 1, 5, 6, 7), {}),
        ((5, 6, 7), {"truncate": True}),
        ((2, 5, 6, 7), {"metadata": {"gain": float("nan")}}),
        ((6, 7), {"metadata": None, "description": '{"shape": "round"}'}),
        ((2, 5, 2, 6, 7), {"imagej": True, "byteorder": ">"}),
        ((5, 6, 7), {"imagej": True, "truncate": True}),
        ((5, 20, 20), {"volumetric": True, "metadata": None}),
        ((5, 20, 20), {"volumetric": True, "tile": (2, 16, 16), "compression": "zlib"}),
    ],
    ids=str,
)
def test_stacks(shape, options):
    tifffile.imwrite("f.tiff", ramp(*shape), photometric="minisblack", **options)
    assert_reads("f.tiff", ramp(*shape))


@pytest.mark.parametrize(
    "edit, expected",
    [("-rotate 90", lambda values: np.rot90(values, -1)), ("-crop 3x2+1+1 +repage", lambda values: values[1:3, 1:4])],
    ids=["turned", "cropped"],
)
def test_a_description_that_an_editor_left_behind_is_ignored(edit, expected):
    values = ramp(4, 6, dtype=np.uint8)
    subprocess.run(["convert", dump("ours.tiff", values, mins=[5, 7]), *edit.split(), "f.tiff"], check=True)
    assert_reads("f.tiff", expected(values))
    assert stages("f.tiff")["f"]["region"]["min"] == [0, 0]
    assert "ignoring its description" in run("info", "f.tiff").stderr


@pytest.mark.parametrize("width", [3, 6])
@pytest.mark.parametrize("before, after", [("contig", "separate"), ("separate", "contig")])
def test_samples_that_an_editor_laid_out_anew(before, after, width):
    values = ramp(4, width, 3, dtype=np.uint8)
    stored = values if before == "contig" else planes(values)
    tifffile.imwrite("old.tiff", stored, photometric="rgb", planarconfig=before, metadata={"halide_min": [5, 7, 0]})
    subprocess.run(["tiffcp", "-p", after, "old.tiff", "f.tiff"], check=True)
    assert_reads("f.tiff", planes(values))
    assert stages("f.tiff")["f"]["region"]["min"] == [5, 7, 0]


def test_bits():
    values = sample("bool", (9, 13))[0]
    tifffile.imwrite("f.tiff", values)
    assert_reads("f.tiff", values)


def test_an_imagej_lookup_table_leaves_the_values_alone():
    values = ramp(5, 6, dtype=np.uint8)
    tifffile.imwrite("f.tiff", values, imagej=True, colormap=sample("uint16", (3, 256))[0])
    assert_reads("f.tiff", values)


def test_unlike_pages_are_separate_arrays_and_thumbnails_are_skipped():
    with tifffile.TiffWriter("f.tiff") as file:
        file.write(ramp(2, 5, 6), photometric="minisblack")
        file.write(ramp(2, 2), subfiletype=1)
        file.write(ramp(7, 8, dtype=np.uint8))
    assert list(stages("f.tiff")) == ["page0", "page2"]
    assert_reads("f.tiff:page2", ramp(7, 8, dtype=np.uint8))


def test_an_orientation_gets_a_warning():
    tifffile.imwrite("f.tiff", ramp(5, 6), extratags=[(274, "H", 1, 3)])
    assert "Orientation" in run("stats", "f.tiff").stderr


@pytest.mark.parametrize(
    "tag, value, cause",
    [
        ("Compression", 7, "(JPEG) is not read; save it uncompressed"),
        ("ImageWidth", 2**31, "cannot hold"),
        ("BitsPerSample", 24, "24 bits"),
        ("StripOffsets", 2**30, "a strip or tile needs"),
        ("StripByteCounts", 100, "cannot hold"),
        ("RowsPerStrip", 1, "needs 5 strips"),
    ],
)
def test_refusals(tag, value, cause):
    tifffile.imwrite("f.tiff", ramp(5, 6), metadata=None)
    with tifffile.TiffFile("f.tiff", mode="r+") as file:
        file.pages[0].tags[tag].overwrite(value)
    assert cause in refusal("stats", "f.tiff")


def test_a_loop_of_directories():
    tifffile.imwrite("f.tiff", ramp(5, 6))
    content = bytearray(Path("f.tiff").read_bytes())
    struct.pack_into("<I", content, 10 + 12 * content[8], 8)
    Path("f.tiff").write_bytes(content)
    assert "loops" in refusal("info", "f.tiff")
