import os

import pytest
from building import ROOT, configure_and_build, generate_ramp, halide_include, includes, run


@pytest.fixture(scope="session")
def runtimes(tmp_path_factory):
    """The folder of what hldump_add_runtime built."""
    folder = tmp_path_factory.mktemp("runtimes")
    options = [f"-DPIPELINE={generate_ramp(folder / 'ramp.o')}", f"-DHALIDE_INCLUDE={halide_include()}"]
    return configure_and_build(ROOT / "test/integration/cross/runtimes", folder, *options)


@pytest.fixture(scope="session")
def build_camera(tmp_path_factory):
    def build(target, compiler, *ours):
        folder = tmp_path_factory.mktemp("camera")
        run(os.environ["EXAMPLE_GENERATORS"], "-g", "camera", "-e", "static_library", "-o", folder, f"target={target}")
        (pipeline,) = folder.iterdir()
        main = ROOT / "test/integration/cross/camera_main.c"
        run(*compiler, *includes(), main, *ours, pipeline, "-lm", "-o", folder / "camera.exe")
        return folder / "camera.exe"

    return build


@pytest.fixture(scope="session")
def camera_dumps(tmp_path_factory):
    """Runs a camera program, and returns the bytes of each file that it leaves."""

    def dumps(*command, env=None):
        folder = tmp_path_factory.mktemp("dumps")
        run(*command, cwd=folder, env=env)
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    return dumps


@pytest.fixture(scope="session")
def hosts_dumps(build_camera, camera_dumps):
    dumps = camera_dumps(build_camera("host", [os.environ["CC"]], *os.environ["RUNTIME_OBJECTS"].split(":")))
    assert len(dumps) == 5 and b"written by hldump" in dumps["camera_corrected.mat"]
    return dumps
