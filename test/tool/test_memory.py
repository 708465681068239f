"""Inputs several times larger than the memory that the tool may allocate."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from dumping import dump
from tooling import ask, capture, frame, run, tiles

LIMIT = 32 << 20
# The runtime's untouched static pools count against the limit, as does each thread's stack.
STATIC = int(subprocess.check_output(["size", os.environ["HLDUMP"]]).splitlines()[1].split()[2])
STACK = 512 << 10


def limited():
    resource.setrlimit(resource.RLIMIT_DATA, (STATIC + LIMIT, STATIC + LIMIT))
    resource.setrlimit(resource.RLIMIT_STACK, (STACK, STACK))


@pytest.mark.parametrize("extension", ["npy", "tiff", "mat", "tmp", "h5", "safetensors"])
def test_uncompressed_files_are_used_in_place(extension):
    values = np.zeros((2, 3000, 1000))
    values[-1, -1, -1] = np.inf
    assert values.nbytes > LIMIT
    path = dump(f"f.{extension}", values)
    assert ask("check", path, status=1, preexec_fn=limited)["first"]["coord"] == [999, 2999, 1]
    assert ask("diff", path, path, preexec_fn=limited)["compared"] == values.size
    Path(path).unlink()


def test_a_capture_is_taken_a_stage_at_a_time():
    records = tiles(np.ones((1000, 1000), np.float32), 100)
    capture("run.tar", frame({f"stage{n}": records for n in range(20)}))
    assert len(ask("stats", "run.tar", preexec_fn=limited)["stages"]) == 20
    assert ask("diff", "run.tar", "run.tar", preexec_fn=limited)["compared"] * 4 > 2 * LIMIT
    for arguments in (["check"], ["convert", "run.h5"], ["convert", "run.npz"], ["convert", "run.safetensors"]):
        run(arguments[0], "run.tar", *arguments[1:], preexec_fn=limited)


def test_a_stage_past_the_limit_is_refused():
    capture("run.tar", frame({"out": tiles(np.ones((2100, 2100)), 1100)}))
    assert "out of memory" in run("stats", "run.tar", status=2, preexec_fn=limited).stderr
