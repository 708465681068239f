"""This build, installed: the generator side, the tool, its libraries and the CMake functions."""

import os
import shutil

import pytest
from building import ROOT, configure_and_build, run, winner_in


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run(os.environ["CMAKE"], "--install", os.environ["BUILD"], "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def consumer(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumer")
    source = shutil.copytree(ROOT / "test/integration/package/full_consumer", folder / "source")
    halide = [f"-D{name}={os.environ[name]}" for name in ["Halide_DIR", "HalideHelpers_DIR"]]
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSUPPORT={ROOT}/test/support", *halide]
    return configure_and_build(source, folder / "build", *options)


def test_no_installed_build_file_points_into_the_checkout(prefix):
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert len(files) > 5 and [path for path in files if f"{ROOT}/" in path.read_text()] == []


def test_the_libraries_and_the_tool_read_a_dump(prefix, consumer, tmp_path):
    assert winner_in(tmp_path, consumer / "program") == "hldump"
    assert "[  PASSED  ] 1 test" in run(consumer / "reading", cwd=tmp_path)
    assert "uint16" in run(prefix / "bin/hldump", "info", "stage.tiff", cwd=tmp_path)


def test_a_golden_capture_is_made_checked_and_replayed(prefix, consumer, tmp_path):
    ctest = [os.environ["CTEST"], "--test-dir", consumer, "--no-tests=error", "--output-on-failure"]
    with pytest.raises(AssertionError, match=r"does\s+not\s+exist"):
        run(*ctest)
    run(*ctest, env={"HLDUMP_UPDATE_GOLDEN": 1, "HLDUMP_ARGUMENTS": "on"})
    run(*ctest, env={"HLDUMP_ARGUMENTS": "on"})
    golden = consumer.parent / "source/ramp.tar"
    run(consumer / "replay", golden, "--capture", "again.tar", cwd=tmp_path)
    run(prefix / "bin/hldump", "diff", golden, tmp_path / "again.tar")


def test_a_library_is_captured_with_no_edit_to_its_generator(prefix, consumer, tmp_path):
    run(prefix / "bin/hldump", "run", "--", consumer / "unedited_program", cwd=tmp_path)
    assert "doubled" in run(prefix / "bin/hldump", "info", "run.tar", cwd=tmp_path)
