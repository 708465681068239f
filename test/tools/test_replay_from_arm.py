"""Captures on arm-64 under QEMU, replays a frame on the host, and compares the two."""

import os
import subprocess
from pathlib import Path

from tooling import ask, replay

ROOT = Path(__file__).parents[2]


def test_a_frame_from_arm_replays_on_the_host(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate = "-g camera -f camera_instrumented -o . target=arm-64-linux dumps=false instrumented=true".split()
    subprocess.run([os.environ["EXAMPLE_GENERATORS"], *generate], check=True)
    folders = [".", ROOT / "runtime/include", *os.environ["HALIDE_INCLUDES"].split(":")]
    includes = [f"-I{folder}" for folder in folders]
    sources = [ROOT / "test/tools/camera_frames.cpp", ROOT / "runtime/hldump.cpp", "camera_instrumented.a"]
    subprocess.run(["aarch64-linux-gnu-g++", "-std=c++17", *includes, *sources, "-o", "frames"], check=True)
    settings = {"HLDUMP_CAPTURE": "arm.tar", "HLDUMP_ARGUMENTS": "on"}
    subprocess.run(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "frames"], env=os.environ | settings, check=True)
    assert [frame["target"][:12] for frame in ask("info", "arm.tar")["frames"]] == ["arm-64-linux"] * 5

    replay("arm.tar", "--frame", 3, "--capture", "host.tar")
    result = ask("diff", "arm.tar", "host.tar")
    compared = {(stage["frame"], stage["stage"]): stage["compared"] for stage in result["stages"]}
    assert len(compared) == 5 and compared[3, "rgb"] == 144 * 54 * 3

    replay("arm.tar", "--frame", 3, "--set", "red_gain=510", "--capture", "host.tar")
    first = ask("diff", "arm.tar", "host.tar", status=1)["first"]
    assert (first["frame"], first["stage"]) == (3, "corrected")
