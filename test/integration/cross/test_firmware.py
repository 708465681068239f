"""The example firmware, on an emulated Cortex-M4."""

import os
import re
import subprocess

import numpy as np
import pytest
import scipy.io
import tifffile
from building import ROOT, run

Y, X = np.mgrid[0:24, -1:33]
DECIDEGREES = ((2400 - 3 * ((X.clip(0, 31) - 20) ** 2 + (Y - 9) ** 2)) // 4 - 100).astype(np.int16)
SMOOTHED = (DECIDEGREES[:, :-2] + 2 * DECIDEGREES[:, 1:-1] + DECIDEGREES[:, 2:]).astype(np.float32) / 4
PALETTE = (3 * np.arange(256) - 255 * np.arange(3)[:, None]).clip(0, 255).astype(np.uint8)
COLOURED = PALETTE[:, (SMOOTHED.astype(int) // 2).clip(0, 255)]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firmware")
    options = [f"OUT={folder}", f"GENERATOR={os.environ['THERMAL_GENERATOR']}"]
    (folder / "log").write_text(run("make", "--silent", "-C", ROOT / "generators/examples/firmware", "run", *options))
    return folder


@pytest.mark.parametrize(("name", "expected"), [("picture", COLOURED[:, :, ::-1]), ("coloured", COLOURED)])
def test_libtiff_reads_what_came_down_the_line_or_through_the_hooks(out, name, expected):
    copy = out / f"{name}.by_libtiff.tiff"
    result = subprocess.run(["tiffcp", "-p", "contig", out / f"{name}.tiff", copy], capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")
    with tifffile.TiffFile(copy, is_shaped=False) as tiff:
        np.testing.assert_array_equal(tiff.pages[0].asarray(), expected.transpose(1, 2, 0), strict=True)


def test_the_other_formats(out):
    np.testing.assert_array_equal(scipy.io.loadmat(out / "decidegrees.mat")["decidegrees"], DECIDEGREES.T, strict=True)
    np.testing.assert_array_equal(np.load(out / "smoothed.npy"), SMOOTHED, strict=True)
    assert (out / "palette.tmp").read_bytes() == np.array([256, 3, 1, 1, 2], "<i4").tobytes() + PALETTE.tobytes()


def test_settings_made_from_c(out):
    np.testing.assert_array_equal(tifffile.imread(out / "smoothed.tiff"), SMOOTHED, strict=True)
    assert not (out / "decidegrees.tiff").exists()


def test_code_and_stack_fit(out):
    figures = [line for line in (out / "log").read_text().splitlines() if line.startswith("hldump")]
    print("", *figures, sep="\n")
    code, data, stack = map(int, re.findall(r"(\d+) bytes", " ".join(figures)))
    assert code <= 24 * 1024 and data <= 2 * 1024
    assert 1024 < stack <= 4 * 1024


def test_a_format_that_was_left_out_is_not_in_the_firmware(out):
    assert b"MATLAB" in (out / "hldump.o").read_bytes() and b"data_offsets" not in (out / "hldump.o").read_bytes()
