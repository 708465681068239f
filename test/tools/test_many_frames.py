"""With many frames or pipelines, the text is a summary that hides no trouble, and the JSON has everything."""

import json

import numpy as np
import pytest
from tooling import ask, capture, changed, frame, ramp, run


def video():
    """It brightens, and each frame has a size of its own. Frames 31 and 40 have a NaN, and the last fails."""
    arrays = [ramp(2, 3 + n) + 10 * n for n in range(50)]
    for n in (31, 40):
        arrays[n] = changed(arrays[n], (0, 1), np.nan)
    steady = np.full((2, 2), 2**63 + 1, np.uint64)
    frames = [frame({"f": values, "out": steady}, n, result=-(n == 49)) for n, values in enumerate(arrays)]
    capture("run.tar", *frames)
    return np.concatenate([values.ravel() for values in arrays]).astype(float)


def test_stats_sums_up_the_frames():
    values = video()
    _, title, row, remark, steady, _ = run("stats", "run.tar").stdout.splitlines()
    assert (title, remark) == ("p, all 50 frames", "  NaN or Inf in 2 frames, first in frame 31")
    *numbers, trend = row.replace(",", "").split()[2:]
    summary = [function(values) for function in (np.nanmin, np.nanmax, np.nanmean, np.nanstd)]
    assert list(map(float, numbers)) == pytest.approx([values.size, *summary, 1, 2, 0], rel=1e-5)
    assert (trend[0], trend[-1], len(trend)) == ("▁", "█", 16) and sorted(trend) == list(trend)
    assert steady.split()[3:5] == [str(2**63 + 1)] * 2 and steady.endswith("steady")
    assert len(ask("stats", "run.tar")["stages"]) == 100


def test_info_and_convert_stop_listing():
    video()
    text = run("info", "run.tar").stdout
    assert "And 46 more frames" in text and text.endswith("unfinished: p frame 49\n")
    assert len(ask("info", "run.tar")["frames"]) == 50
    assert run("convert", "run.tar", "run.h5").stdout.endswith("And 60 more, which --json lists.\n")
    assert len(ask("convert", "run.tar", "run.safetensors")["written"]) == 100


def test_many_pipelines_and_many_warnings():
    values = [changed(ramp(2, 2), (0, 0), np.inf if n == 70 else 0) for n in range(100)]
    capture("run.tar", *(frame({"out": values[n]}, pipeline=f"p${n}", result=None) for n in range(100)))
    assert run("stats", "run.tar").stdout.endswith("NaN or Inf in 1 of those, first in p$70 frame 0.\n")
    assert len(ask("stats", "run.tar")["warnings"]) == 100
    for command, status in ((["info"], 0), (["stats"], 0), (["check"], 1), (["diff", "run.tar"], 1)):
        result = run(*command, "run.tar", status=status)
        assert (result.stdout + result.stderr).count("\n") < 80


def test_check_finds_each_of_many_far_apart_records():
    """out = f + 1, where only the records know f."""
    nodes = [["var", "int32", [], "x"], ["var", "int32", [], "y"], ["read", "int32", [0, 1], "f", 0]]
    nodes += [["const", "int32", [], "1"], ["add", "int32", [2, 3]]]
    head = {"args": ["x", "y"], "types": ["int32"]}
    funcs = [
        {"name": "f", **head, "extern": {"name": "scatter", "funcs": [], "inputs": []}},
        {"name": "out", **head, "definitions": [{"stores": [{"at": [0, 1], "values": [4]}], "nodes": nodes}]},
    ]
    places = np.random.default_rng(0).integers(-(10**6), 10**6, (200, 2))
    records = [(mins, ramp(2, 3, dtype=np.int32) + 10 * n) for n, mins in enumerate(places)]
    members = frame({"f": records, "out": [(mins, values + 1) for mins, values in records]})
    members.insert(1, ("p/0/@algorithm.json", b'{"id": "A"}'))
    capture("run.tar", [("@algorithms/A.json", json.dumps({"version": 1, "funcs": funcs}).encode())], members)
    assert ask("check", "run.tar")["checked"]["verified"] == 200 * 6
