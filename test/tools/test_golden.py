"""hldump_add_golden_test, in a project of its own."""

import os
import subprocess
from pathlib import Path

from test_rounding import NOISE, NUDGED, THIRD, write

FUNCTIONS = Path(__file__).parents[2] / "cmake/HldumpFunctions.cmake"
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(user NONE)
enable_testing()
foreach (name hldump::cli camera)
    add_executable(${name} IMPORTED)
endforeach ()
set_target_properties(hldump::cli PROPERTIES IMPORTED_LOCATION "$ENV{HLDUMP}")
set_target_properties(camera PROPERTIES IMPORTED_LOCATION "$ENV{CAMERA_FRAMES}")
include("${FUNCTIONS}")
set(golden GOLDEN "golden runs/camera.tar")
hldump_add_golden_test(same ${golden} COMMAND camera 60)
hldump_add_golden_test(darker ${golden} COMMAND camera 61)
hldump_add_golden_test(tolerant ${golden} ATOL 1 STAGES denoised curve COMMAND camera 61)
hldump_add_golden_test(cut ${golden} COMMAND sh -c "$ENV{CAMERA_FRAMES} 60 && truncate -s -1024 $HLDUMP_CAPTURE")
hldump_add_golden_test(rounded GOLDEN a.tar ROUNDING COMMAND sh -c "cp ../b.tar $HLDUMP_CAPTURE")
hldump_add_golden_test(strict GOLDEN a.tar COMMAND sh -c "cp ../b.tar $HLDUMP_CAPTURE")
hldump_add_golden_test(lenient GOLDEN a.tar ACCEPT inf undecided:la* COMMAND sh -c "cp ../b.tar $HLDUMP_CAPTURE")
hldump_add_golden_test(silent ${golden} COMMAND true)
hldump_add_golden_test(crashing ${golden} COMMAND sh -c "$ENV{CAMERA_FRAMES} 99 && false")
"""


def ctest(name, passes, update=""):
    command = [os.environ["CTEST"], "--test-dir", "build", "-V", "--no-tests=error", "-R", name]
    result = subprocess.run(command, env=os.environ | {"HLDUMP_UPDATE_GOLDEN": update}, capture_output=True, text=True)
    assert (result.returncode == 0) == passes, result.stdout
    return result.stdout


def configure():
    Path("CMakeLists.txt").write_text(PROJECT)
    subprocess.run([os.environ["CMAKE"], "-G", "Ninja", "-B", "build", f"-DFUNCTIONS={FUNCTIONS}"], check=True)


def test_rounding_is_accepted_only_if_asked():
    configure()
    write("a.tar", THIRD, THIRD * 2)
    write("b.tar", NUDGED, NUDGED * 2)
    assert "Equal but for rounding" in ctest("rounded", passes=True)
    ctest("strict", passes=False)
    write("b.tar", NUDGED, NUDGED * 3)
    assert "Cause (mismatch)" in ctest("rounded", passes=False)


def test_a_run_must_be_clean_as_well_as_equal():
    configure()
    write("b.tar", THIRD, THIRD, NOISE)
    assert "cannot be the golden" in ctest("strict", passes=False, update="1") and not Path("a.tar").exists()
    ctest("lenient", passes=True, update="1")
    assert "Inconclusive" in ctest("strict", passes=False)
    assert "--accept inf matches nothing" in ctest("lenient", passes=True)
    for path in ("a.tar", "b.tar"):
        write(path, THIRD * 3, THIRD, NOISE)
    assert "First mismatch: third" in ctest("lenient", passes=False)


def test_golden_tests():
    configure()
    golden = Path("golden runs/camera.tar")

    assert "HLDUMP_UPDATE_GOLDEN=1" in ctest("same", passes=False) and not golden.exists()
    ctest("same", passes=True, update="1")
    assert "Equal" in ctest("same", passes=True)
    assert "First difference: denoised at" in ctest("darker", passes=False)

    first = golden.read_bytes()
    ctest("tolerant", passes=True, update="1")
    assert "captured nothing" in ctest("silent", passes=False, update="1")
    assert "command failed" in ctest("crashing", passes=False, update="1")
    assert "stops early" in ctest("cut", passes=False)
    assert "cannot be the golden" in ctest("cut", passes=False, update="1")
    assert golden.read_bytes() == first

    ctest("darker", passes=True, update="1")
    ctest("darker", passes=True)
    ctest("same", passes=False)
