"""Programs from hldump_add_replay, on captures of the camera example."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from dumping import assert_same
from tooling import ask, changed, read, replay, run, save, stages, write_tar


def capture_camera(path, *arguments, **settings):
    environment = {**os.environ, "HLDUMP_CAPTURE": str(path), "HLDUMP_ARGUMENTS": "on", **settings}
    subprocess.run([os.environ["CAMERA_FRAMES"], *arguments], env=environment, check=True)
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return capture_camera(tmp_path_factory.mktemp("replay") / "original.tar")


def members(path):
    with tarfile.open(path) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def raw_of(frame):
    y, x = np.mgrid[2:66, 6:166]
    return ((x * 37 + y * y * 5 + frame * 411) % 4096).astype(np.uint16)


def test_a_frame_runs_again_with_the_same_arguments(original):
    replay(original, "--frame", 3, "--capture", "again.tar", HLDUMP_ARGUMENTS="on", HLDUMP_FRAMES="3")
    result = ask("diff", original, "again.tar")
    assert {stage["frame"] for stage in result["stages"]} == {3} and len(result["stages"]) == 5
    again = members("again.tar")
    assert list(again)[:2] == ["@capture.json", "@replay.json"]
    raw = next(json.loads(content) for name, content in again.items() if name.endswith("@arguments/raw.json"))
    assert (raw["min"], raw["extent"], raw["stride"]) == ([6, 2], [160, 64], [1, 200])
    run("diff", original, "again.tar", "--frame", "2,3", status=1)


def test_a_build_without_capture_writes_its_output(original):
    replay(original, "--frame", 4, "--output", "rgb.tiff", program="REPLAY_PLAIN")
    assert_same(tifffile.imread("rgb.tiff"), read(f"{original}:rgb", "--frame", 4))
    assert stages("rgb.tiff")["rgb"]["region"] == {"min": [8, 4, 0], "extent": [144, 56, 3]}
    assert "hldump::instrument" in replay(
        original, "--frame", 4, "--capture", "a.tar", program="REPLAY_PLAIN", status=2, HLDUMP_FILTER="none"
    )


def test_a_scalar_is_replaced(original):
    replay(original, "--frame", 1, "--set", "black_level=301", HLDUMP_CAPTURE="changed.tar")
    assert ask("diff", original, "changed.tar", status=1)["first"]["stage"] == "denoised"
    run("diff", capture_camera("expected.tar", "300"), "changed.tar")
    replay(original, "--frame", 1, "--set", f"black_level={save('level.npy', np.uint16(301))}", "--capture", "file.tar")
    run("diff", "expected.tar", "file.tar")


def test_a_buffer_is_replaced(original):
    raw_of(2).tofile("same.raw")
    replay(original, "--frame", 2, "--set", "raw=same.raw", "--capture", "same.tar")
    run("diff", original, "same.tar")
    save("dead.npy", changed(raw_of(2), (20, 30), 0))
    replay(original, "--frame", 2, "--set", "raw=dead.npy", "--capture", "dead.tar")
    first = ask("diff", original, "dead.tar", status=1)["first"]
    assert first["stage"] == "denoised" and np.abs(np.subtract(first["coord"], [36, 22])).max() <= 2


@pytest.mark.parametrize(
    "options, message",
    [
        ("", "holds 5 frames; choose one with --frame"),
        ("--frame 9", "no frame 9"),
        ("--frame 0 --set gain=1", "no argument 'gain'; it has raw, black_level"),
        ("--frame 0 --set black_level=65536", "argument black_level: it is uint16, which cannot hold 65536"),
        ("--frame 0 --set black_level=1.5", "argument black_level: it is uint16, which cannot hold 1.5"),
        (
            "--frame 0 --set raw=floats.npy",
            "argument raw: the pipeline takes uint16 of rank 2, but floats.npy is float",
        ),
        ("--frame 0 --set black_level=1,5", "argument black_level: '1,5' is neither a number nor a file"),
        ("--frame 0 --set raw=absent.npy", "argument raw: absent.npy: No such file"),
        ("--frame 0 --set rgb=floats.npy", "argument rgb: it is an output"),
        ("--frame 0 --output raw=a.npy", "no output 'raw'"),
        ("--bogus", "--bogus is not an option"),
    ],
)
def test_mistakes_are_named(original, options, message):
    save("floats.npy", np.zeros((64, 160)))
    assert message in replay(original, *options.split(), status=2)


def test_a_capture_that_does_not_suit_the_pipeline(original):
    content = members(original)
    write_tar("lacking.tar", [item for item in content.items() if "@arguments/red_gain" not in item[0]])
    assert "argument red_gain: the capture lacks it" in replay("lacking.tar", "--frame", 0, status=2)
    replay("lacking.tar", "--frame", 0, "--set", "red_gain=500", "--capture", "again.tar")
    run("diff", original, "again.tar")

    retyped = [
        (name, data.replace(b"uint16", b"int32") if "red_gain.json" in name else data) for name, data in content.items()
    ]
    message = replay(write_tar("retyped.tar", retyped), "--frame", 0, status=2)
    assert "argument red_gain: the pipeline takes the scalar as uint16" in message and "int32" in message
    renamed = write_tar("renamed.tar", [(name.replace("red_gain", "gain"), data) for name, data in content.items()])
    assert "does not take the captured argument gain" in replay(renamed, "--frame", 0, "--set", "red_gain=1")
    assert "HLDUMP_ARGUMENTS=on" in replay(capture_camera("bare.tar", HLDUMP_ARGUMENTS="off"), status=2)


def test_a_failing_pipeline(original):
    save("empty.npy", np.zeros((0, 0), np.uint16))
    assert "returned the error" in replay(
        original, "--frame", 0, "--set", "raw=empty.npy", "--output", "a.npy", status=1
    )
    assert not Path("a.npy").exists()


def test_the_input_is_never_replaced(original):
    before = original.read_bytes()
    assert "would replace" in replay(original, "--frame", 0, status=2, HLDUMP_CAPTURE=str(original))
    assert original.read_bytes() == before
