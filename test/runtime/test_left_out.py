"""A part that is left out at compile time gives an error, and the rest still works."""

import os

import numpy as np
import pytest
from building import ROOT, includes, run
from dumping import assert_same, dump, try_dump

ARRAY = np.arange(6, dtype=np.uint8).reshape(2, 3)
LEFT_OUT = {"TIFF": "tiff", "MAT": "mat", "TMP": "tmp", "HDF5": "h5", "RAW": "raw", "SAFETENSORS": "safetensors"}


@pytest.fixture(scope="module", autouse=True)
def writer_of_npy_alone(tmp_path_factory):
    program = tmp_path_factory.mktemp("left_out") / "write_buffer"
    switches = [f"-DHLDUMP_NO_{name}" for name in [*LEFT_OUT, "CAPTURE", "COMPRESSION"]]
    sources = [ROOT / "runtime/hldump.cpp", ROOT / "test/support/write_buffer.cpp"]
    run(os.environ["CXX"], "-std=c++17", "-Wall", "-Wextra", "-Werror", *switches, *includes(), *sources, "-o", program)
    os.environ["WRITE_BUFFER"] = str(program)


@pytest.mark.parametrize("extension", LEFT_OUT.values())
def test_a_format_that_is_left_out_is_refused(tmp_path, extension):
    result = try_dump(tmp_path / f"x.{extension}", ARRAY)
    assert result.returncode == 13 and b"left out when hldump was compiled" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_format_that_remains_works(tmp_path):
    assert_same(np.load(dump(tmp_path / "x.npy", ARRAY)), ARRAY)
