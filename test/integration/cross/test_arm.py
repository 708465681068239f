"""ARM Linux programs, run under qemu-user."""

import re
import subprocess

import numpy as np
import pytest
from building import ROOT, includes, run

MACHINES = {"arm-64-linux": ("aarch64-linux-gnu", "qemu-aarch64"), "arm-32-linux": ("arm-linux-gnueabihf", "qemu-arm")}


def objects(runtimes, target):
    return [runtimes / f"{target}.o", runtimes / f"{target}_shim.o"]


def build_tool(source, target, runtime, output):
    run(f"{MACHINES[target][0]}-g++", "-std=c++17", "-static", *includes(), ROOT / source, *runtime, "-o", output)
    return output


@pytest.mark.parametrize("target", MACHINES)
def test_the_camera_gives_the_hosts_bytes(target, runtimes, build_camera, camera_dumps, hosts_dumps):
    triple, qemu = MACHINES[target]
    program = build_camera(target, [f"{triple}-gcc"], *objects(runtimes, target))
    assert camera_dumps(qemu, "-L", f"/usr/{triple}", program) == hosts_dumps


@pytest.mark.parametrize("target", MACHINES)
def test_the_neon_kernels_agree_with_the_naive_walk(target, runtimes, tmp_path):
    program = build_tool("test/integration/cross/layouts.cpp", target, objects(runtimes, target), tmp_path / "layouts")
    log = tmp_path / "instructions"
    assert int(run(MACHINES[target][1], "-d", "in_asm", "-D", log, program)) == 6 * (8 * 2 * 3 + 2 * 6 * 4)
    assert len(re.findall(r"\b(zip[12]|vzip)\b", log.read_text())) > 50


def test_a_file_past_2_gib_on_32_bits(runtimes, tmp_path):
    target = "arm-32-linux"
    program = build_tool("test/support/write_buffer.cpp", target, objects(runtimes, target), tmp_path / "write_buffer")
    # Two interleaved channels, which are written at offsets. One row stands for them all.
    row = np.arange(2 * 4096, dtype=np.uint64).reshape(4096, 2)
    rows = 33000
    path = tmp_path / "large.npy"
    try:
        dimensions = ["0,4096,2", f"0,{rows},0", "0,2,1"]
        subprocess.run(["qemu-arm", program, path, "1", "64", *dimensions], input=row.tobytes(), check=True)
        assert path.stat().st_size > 2**31
        values = np.load(path, mmap_mode="r")
        assert values.shape == (2, rows, 4096)
        assert all((values[:, y : y + 1000] == row.T[:, None]).all() for y in range(0, rows, 1000))
    finally:
        path.unlink(missing_ok=True)
