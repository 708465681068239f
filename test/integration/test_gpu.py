"""Stages that a GPU schedule leaves on the device."""

import io
import os
import shutil
import subprocess
import tarfile

import numpy as np
import pytest
from building import RAMP, run, writer_of


def has_cuda_device():
    return shutil.which("nvidia-smi") and subprocess.getoutput("nvidia-smi -L").startswith("GPU")


@pytest.fixture(params=["OPENCL", "CUDA"])
def run_ramp(request, tmp_path):
    if request.param == "CUDA" and not has_cuda_device():
        pytest.skip("there is no NVIDIA GPU")
    # Drivers keep memory until the process ends.
    pocl = {"HL_OCL_PLATFORM_NAME": "Portable", "POCL_CACHE_DIR": tmp_path / "pocl", "ASAN_OPTIONS": "detect_leaks=0"}
    return lambda **env: run(os.environ[f"RAMP_{request.param}"], cwd=tmp_path, env=pocl | env)


def test_dumps_hold_the_devices_values(run_ramp, tmp_path):
    assert run_ramp() == "on the device\nactive\n"
    assert writer_of(tmp_path / "stage.tiff") == "hldump"
    np.testing.assert_array_equal(np.load(tmp_path / "doubled.npy"), RAMP * 2, strict=True)


def test_a_capture_holds_them_too(run_ramp, tmp_path):
    run_ramp(HLDUMP_CAPTURE="run.tar")
    with tarfile.open(tmp_path / "run.tar") as capture:
        for name, expected in [("ramp/0/stage/0@-1,0,0.npy", RAMP), ("ramp/0/doubled/0@0,0,0.npy", RAMP * 2)]:
            values = np.load(io.BytesIO(capture.extractfile(name).read()))
            np.testing.assert_array_equal(values, expected, strict=True)
