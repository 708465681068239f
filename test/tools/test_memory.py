"""Inputs several times larger than the memory that the tool may allocate."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import tifffile
from dumping import dump
from tooling import ask, capture, frame, nothing_found, refusal, run, save, tiles

LIMIT = 32 << 20
# The runtime's untouched static pools count against the limit, as does each thread's stack.
STATIC = int(subprocess.check_output(["size", os.environ["HLDUMP"]]).splitlines()[1].split()[2])
STACK = 512 << 10


def limited():
    resource.setrlimit(resource.RLIMIT_DATA, (STATIC + LIMIT, STATIC + LIMIT))
    resource.setrlimit(resource.RLIMIT_STACK, (STACK, STACK))


@pytest.fixture
def no_temporary_files(monkeypatch):
    """Or else the tool would put there what the heap cannot hold."""
    monkeypatch.setenv("TMPDIR", "absent")


@pytest.mark.usefixtures("no_temporary_files")
@pytest.mark.parametrize("extension", ["npy", "tiff", "mat", "tmp", "h5", "safetensors"])
def test_uncompressed_files_are_used_in_place(extension):
    values = np.zeros((2, 3000, 1000))
    values[-1, -1, -1] = np.inf
    assert values.nbytes > LIMIT
    path = dump(f"f.{extension}", values)
    assert ask("check", path, status=1, preexec_fn=limited)["first"]["coord"] == [999, 2999, 1]
    assert ask("diff", path, path, preexec_fn=limited)["compared"] == values.size
    Path(path).unlink()


@pytest.mark.usefixtures("no_temporary_files")
def test_a_capture_is_taken_a_stage_at_a_time():
    records = tiles(np.ones((1000, 1000), np.float32), 100)
    capture("run.tar", frame({f"stage{n}": records for n in range(20)}))
    assert len(ask("stats", "run.tar", preexec_fn=limited)["stages"]) == 20
    assert ask("diff", "run.tar", "run.tar", preexec_fn=limited)["compared"] * 4 > 2 * LIMIT
    assert nothing_found("run.tar", preexec_fn=limited)["checked"]["stages"] == 20
    for arguments in (["convert", "run.h5"], ["convert", "run.npz"], ["convert", "run.safetensors"]):
        run(arguments[0], "run.tar", *arguments[1:], preexec_fn=limited)


def test_many_frames_take_little_room_each():
    stages = {f"stage{n}": np.ones((2, 2)) for n in range(10)}
    capture("run.tar", *(frame(stages, number) for number in range(500)))
    for arguments in (["stats"], ["diff", "run.tar"], ["convert", "run.safetensors"]):
        result = ask(arguments[0], "run.tar", *arguments[1:], preexec_fn=limited)
        assert len(result.get("stages") or result["written"]) == 5000


def write_large(name, values):
    if name == "stitched.tar":
        capture(name, frame({"out": tiles(values, 1100)}))
    elif name == "big_endian.npy":
        np.save(name, values.astype(">f8"))
    elif name == "stored.npz":
        np.savez(name, values)
    elif name == "one_strip.tiff":
        tifffile.imwrite(name, values, compression="zlib", rowsperstrip=len(values))
    elif name == "compressed.mat":
        scipy.io.savemat(name, {"out": values.T}, do_compression=True)
    else:
        run("convert", save("plain.npy", values), name, "--compress", 1)
        Path("plain.npy").unlink()


@pytest.mark.parametrize(
    "name", ["stitched.tar", "big_endian.npy", "stored.npz", "one_strip.tiff", "compressed.mat", "chunked.h5"]
)
def test_decoded_and_stitched_arrays_leave_the_heap(name):
    values = np.zeros((2000, 2200))
    values[1, 2], values[-1, -1] = 3, np.inf
    assert values.nbytes > LIMIT
    write_large(name, values)
    Path("spill").mkdir()
    options = {"preexec_fn": limited, "env": os.environ | {"TMPDIR": "spill"}}
    found = ask("stats", name, **options)["stages"][0]
    assert (found["zeros"], found["max"], found["inf"]) == (values.size - 2, 3, 1)
    assert ask("diff", name, save("plain.npy", values), **options)["compared"] == values.size
    assert not os.listdir("spill")
    for path in (name, "plain.npy"):
        Path(path).unlink()


def corners(path, side, stages=1):
    """A capture whose stages each take 9 * side * side bytes to stitch."""
    records = [((0, 0), np.ones((side // 15, side))), ((side - 1, side - 1), np.ones((1, 1)))]
    return capture(path, frame({f"stage{n}": records for n in range(stages)}))


def test_the_heap_has_a_budget_for_all_that_is_alive():
    options = {"env": os.environ | {"TMPDIR": "absent"}}
    assert len(ask("stats", corners("run.tar", 3000, stages=3), **options)["stages"]) == 3
    cause = refusal("diff", "run.tar", "run.tar", **options)
    assert "no room for 72,000,000 bytes" in cause and "in absent" in cause and "set TMPDIR" in cause
    assert ask("diff", "run.tar", "run.tar")["compared"] == 3 * (200 * 3000 + 1)


@pytest.mark.parametrize("piped", [False, True])
def test_a_temporary_file_that_cannot_grow_is_trouble(piped):
    path = Path(corners("run.tar", 4096))
    cause = refusal(
        "stats",
        "-" if piped else path,
        input=path.read_bytes(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert "cannot write a temporary file" in cause and "set TMPDIR" in cause


def test_far_apart_records_take_no_more_room_than_they_have():
    records = [((x, x // 2), np.ones((2, 2))) for x in (0, 20_000_000, -(2**31))]
    capture("run.tar", frame({"f": records, "out": [((0,), np.ones(2)), ((20_000_000,), np.ones(2))]}))
    options = {"env": os.environ | {"TMPDIR": "absent"}}
    commands = (
        "info",
        "stats",
        "diff run.tar",
        "view",
        "view run.tar",
        "print -s f",
        "convert out/ --format npy",
    )
    for command, *rest in map(str.split, commands):
        run(command, "run.tar", *rest, **options)
    nothing_found("run.tar", **options)
