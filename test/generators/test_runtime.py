"""Captures of AOT pipelines, and the settings that choose what is written."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest
import tifffile
from captures import read_capture
from dumping import assert_same

CORNER_STAGES = {"grey", "gradient_x", "gradient_y", "response"}
CORNERS, LAYER = "corners_instrumented", "layer_instrumented"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drive(steps, status=0, lines=0, run=None, pool=4, **settings):
    """Runs capture_driver with HLDUMP_ settings, and expects so many lines of complaint."""
    env = {
        **os.environ,
        "HL_NUM_THREADS": str(pool),
        **{f"HLDUMP_{name.upper()}": value for name, value in settings.items()},
    }
    command = [os.environ["CAPTURE_DRIVER"], *steps.split()]
    result = subprocess.run(command, env=env, capture_output=True, timeout=120, **(run or {}))
    assert (result.returncode, result.stderr.count(b"\n")) == (status, lines), result.stderr
    return result


def captured(steps, tmp_path, **how):
    drive(steps, capture="run.tar", **how)
    return read_capture(tmp_path / "run.tar")


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def pattern(*shape):
    return (np.arange(np.prod(shape)) ** 2 % 199).reshape(shape)


def check_corners(frame, brightness, height=150):
    light = np.pad(pattern(height, 300) + brightness, 2, "edge")
    grey = np.sqrt(np.maximum(light - 16, 0) / 255)
    across = grey[:, 2:] - grey[:, :-2]
    gradient_x = (across[:-2] + 2 * across[1:-1] + across[2:]) / 8
    for stage, mins, expected in [("grey", [-2, -2], grey), ("gradient_x", [-1, -1], gradient_x)]:
        assert frame.stitch(stage)[0] == mins
        np.testing.assert_allclose(frame.stitch(stage)[1], expected, atol=1e-6)


def test_nothing_is_written_without_the_variable(tmp_path):
    drive("corners camera layer")
    drive("corners plain", capture="run.tar", filter="OFF")
    assert files(tmp_path) == []


@pytest.mark.parametrize("sync", ["off", "on"])
def test_every_call_is_a_frame_with_every_tile(tmp_path, sync):
    frames = captured("corners " * 10, tmp_path, sync=sync).frames
    assert list(frames) == [(CORNERS, number) for number in range(10)]
    for number in (0, 9):
        frame = frames[CORNERS, number]
        assert set(frame.records) == CORNER_STAGES and frame.end == {"result": 0}
        assert "linux" in frame.begin["target"] and "no_runtime" in frame.begin["target"]
        check_corners(frame, number)
        rows = len(frame.records["gradient_x"])
        assert rows > 450 if sync == "on" else rows < 40


def test_a_capture_larger_than_its_buffers(tmp_path):
    frames = captured("large large", tmp_path).frames
    for number in (0, 1):
        check_corners(frames[CORNERS, number], number, 2000)
    check_corners(read_capture(drive("large", capture="/dev/stdout").stdout).only_frame(), 0, 2000)
    status = (tmp_path / "run.tar").stat()
    assert status.st_blocks * 512 < status.st_size + 100_000, "no blocks stay reserved past the end"


def test_a_large_capture_stops_once_wherever_its_room_ends(tmp_path):
    for size in range(2_600_000, 10_000_000, 1_300_000):
        small = {"preexec_fn": lambda size=size: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}
        assert b"File too large" in drive("large", capture="run.tar", run=small, lines=1).stderr
        assert captured("large", tmp_path, limit=str(size), lines=1).marks["@limit.json"] == {"limit": size}


def test_the_output_is_the_uninstrumented_pipelines(tmp_path):
    drive("plain")
    assert_same(captured("corners", tmp_path).only_frame().stitch("response")[1], np.load("corners_response.npy"))


def test_layer_is_clipped_to_its_rows(tmp_path):
    frame = captured("layer", tmp_path).only_frame()
    pruned = pattern(5, 7) ** 2
    assert_same(frame.stitch("pruned")[1], pruned.astype(np.float32))
    np.testing.assert_allclose(frame.stitch("sums")[1], pattern(2, 3, 4, 7) @ pruned.T + pattern(5), rtol=1e-6)


def test_concurrent_calls_are_kept_apart(tmp_path):
    frames = captured("threads threads", tmp_path).frames
    assert set(frames) == {(CORNERS, n) for n in range(8)} | {("camera_instrumented", n) for n in range(2)}
    seen = set()
    for number in range(8):
        frame = frames[CORNERS, number]
        seen.add(brightness := round(frame.stitch("grey")[1].max() ** 2 * 255 + 16 - pattern(150, 300).max()))
        check_corners(frame, brightness)
    assert seen == set(range(8))


@pytest.mark.parametrize(
    ("wanted", "stages"),
    [
        ("grad*,-gradient_y", {"gradient_x"}),
        (" -gradient_? , -GREY ", {"response"}),
        ("'grey, response'", {"grey", "response"}),
    ],
)
def test_filter(tmp_path, wanted, stages):
    frame = captured("corners", tmp_path, filter=wanted).only_frame()
    assert set(frame.records) == stages == {name for name in CORNER_STAGES if not frame.stages[name].get("filtered")}


@pytest.mark.parametrize(
    ("wanted", "numbers"), [("3-5", [3, 4, 5]), (" 0 , 5 - ", [0, 5, 6]), ("2", [2]), ("1..2", [1, 2])]
)
def test_frames(tmp_path, wanted, numbers):
    assert [number for _, number in captured("layer " * 7, tmp_path, frames=wanted).frames] == numbers


@pytest.mark.parametrize(("text", "limit"), [("1m", 2**20), (" 1.5 MiB ", 3 * 2**19), ("900KB", 900 * 1024), ("9", 9)])
def test_limit_stops_the_capture_with_one_warning(tmp_path, text, limit):
    capture = captured("corners " * 4, tmp_path, limit=text, lines=1)
    assert capture.marks["@limit.json"] == {"limit": limit}
    assert (tmp_path / "run.tar").stat().st_size <= max(limit, 3072)
    assert [frame.end for frame in capture.frames.values()][-1:] in ([None], [])


def test_limit_covers_all_the_files_of_a_capture(tmp_path):
    drive("corners " * 4, capture="{n}.tar", limit="1M", lines=1)
    assert files(tmp_path) == ["0.tar", "1.tar"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("limit", "4 gigs"), ("limit", "-1"), ("limit", "1,5G"), ("frames", "5-3"), ("frames", "x"), ("sync", "maybe")],
)
def test_a_bad_capture_setting_is_reported_once_and_ignored(tmp_path, name, value):
    result = drive("layer layer", capture="{n}.tar", lines=1, **{name: value})
    assert f"HLDUMP_{name.upper()}={value}".encode() in result.stderr
    assert files(tmp_path) == ["0.tar", "1.tar"]


@pytest.mark.parametrize("name", ["format", "threads", "compress", "tiff", "npy"])
def test_a_bad_dump_setting_is_reported_once_and_ignored(tmp_path, name):
    assert f"HLDUMP_{name.upper()}=99x".encode() in drive("dump:a.npy dump:b.npy", lines=1, **{name: "99x"}).stderr
    assert files(tmp_path) == ["a.npy", "b.npy"]
    drive(f"HLDUMP_{name.upper()}=99x", status=1)


def test_settings_from_c_override_the_environment(tmp_path):
    drive("HLDUMP_CAPTURE=a.tar layer layer HLDUMP_CAPTURE=b.tar layer HLDUMP_CAPTURE= layer", capture="unused.tar")
    assert [len(read_capture(tmp_path / name).frames) for name in files(tmp_path)] == [2, 1]
    drive("HLDUMP_NOTHING=1", status=1)


def test_a_file_for_each_call_and_process(tmp_path):
    drive("layer layer", capture="runs/{n}.tar")
    assert [list(read_capture(tmp_path / f"runs/{n}.tar").frames) for n in (0, 1)] == [[(LAYER, 0)], [(LAYER, 1)]]
    drive("layer fork layer", capture="processes/{pid}.tar", pool=1)
    assert sorted(len(read_capture(path).frames) for path in (tmp_path / "processes").iterdir()) == [1, 2]


def test_pipes_and_sinks(tmp_path):
    check_corners(read_capture(drive("corners", capture="/dev/stdout").stdout).only_frame(), 0)
    assert list(read_capture(drive("sink camera end layer").stdout).frames) == [("camera_instrumented", 0)]
    assert files(tmp_path) == []


def test_write_through_loses_no_record_to_a_kill(tmp_path):
    frame = captured("die", tmp_path, sync="on", status=-signal.SIGKILL).only_frame()
    assert frame.end is None
    assert frame.stitch("gradient_y")[1].shape == (66, 302)


def test_a_buffered_capture_reads_back_after_a_kill(tmp_path):
    first, second = captured("layer die", tmp_path, status=-signal.SIGKILL).frames.values()
    assert first.end == {"result": 0} and second.end is None


def test_a_failure_that_aborts_leaves_an_unfinished_frame(tmp_path):
    frames = captured("corners fail", tmp_path, status=-signal.SIGABRT, lines=1).frames
    assert [frame.end for frame in frames.values()] == [{"result": 0}, None]


def test_a_capture_that_fails_warns_once_and_lets_the_pipeline_finish():
    assert b"No space left" in drive("corners corners plain", capture="/dev/full", lines=1).stderr
    assert b"Not a directory" in drive("layer layer", capture="/dev/null/{n}.tar", lines=1).stderr
    small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))}
    assert b"run.tar: capture stopped" in drive("corners corners", capture="run.tar", run=small, lines=1).stderr


def test_an_older_capture_outlasts_settings_that_leave_nothing_to_record(tmp_path):
    (tmp_path / "run.tar").write_bytes(b"older")
    assert b"older capture was kept" in drive("layer", capture="run.tar", filter="absent", lines=1).stderr
    assert b"older capture was kept" in drive("corners", capture="run.tar", limit="3k", lines=1).stderr
    assert files(tmp_path) == ["run.tar"] and (tmp_path / "run.tar").read_bytes() == b"older"
    frame = captured("fail", tmp_path, filter="absent", status=-signal.SIGABRT, lines=1).only_frame()
    assert "has type uint8 but" in frame.others["@error.json"]["message"]


def test_plain_dumps_go_into_the_capture(tmp_path):
    frames = captured("plain plain next dump:a/x.npy dump:b/x.npy dump:a/x.npy", tmp_path, filter="-*response").frames
    assert files(tmp_path) == ["run.tar"]
    first, second = frames["debug_to_file", 0], frames["debug_to_file", 1]
    assert first.begin["whole_allocations"] and first.end == second.end == {"result": 0}
    assert [(name, [mins for mins, _ in records]) for name, records in first.records.items()] == [
        ("corners_grey", [[-2, -2]] * 2)
    ]
    assert {name: len(records) for name, records in second.records.items()} == {"x": 2, "b/x.npy": 1}


def test_plain_dumps_are_filtered_and_redirected(tmp_path):
    drive("plain", filter="corners_response", dir="out/", format=" .TIFF ")
    assert files(tmp_path) == ["out/corners_response.tiff"]
    assert tifffile.imread("out/corners_response.tiff").shape == (150, 300)


def test_redirected_dumps_stay_below_the_directory_and_apart(tmp_path):
    drive(f"dump:a/x.mat dump:a/x.tmp dump:{tmp_path}/y.mat dump:../y.mat dump:/dev/null", dir="out", format="npy")
    assert files(tmp_path) == ["out/__/y.mat.npy", "out/a/x.npy", "out/a/x.tmp.npy", "out/y.npy"]


def test_a_plain_file_for_each_call(tmp_path):
    drive("dump:a{n}.npy dump:b{n}.npy " * 3, frames="1-")
    drive("dump:c.npy next dump:c.npy dump:c.npy next dump:c.npy", dir="{n}", frames="1")
    assert files(tmp_path) == ["1/c.npy", "2/c.npy", "a1.npy", "a2.npy", "b1.npy", "b2.npy"]
