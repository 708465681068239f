"""Runs that fail, crash, fork or share a path lose nothing, and none that records nothing is silent."""

import gzip
import os
import signal
import subprocess
from pathlib import Path

import pytest
from captures import read_capture

DRIVER = os.environ["TROUBLED_DRIVER"]
MAIN, SECOND, THIRD = "run.tar", "run.hldump-2.tar", "run.hldump-3.tar"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def environment(pool=1, capture=MAIN, **settings):
    settings = {f"HLDUMP_{name.upper()}": value for name, value in {"capture": capture, **settings}.items()}
    return {**os.environ, "HL_NUM_THREADS": str(pool), **settings}


def drive(steps, status=0, run=None, **settings):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **(run or {})}
    result = subprocess.run([DRIVER, *steps.split()], env=environment(**settings), timeout=120, **options)
    assert result.returncode == status, result.stderr
    return result


def frames_in(source=Path(MAIN)):
    return list(read_capture(source).frames.values())


def tag_of(frame):
    (tag,) = set(frame.stitch("first")[1].tolist())
    return int(tag)


def tags():
    """The calls that each file holds."""
    return {path.name: [tag_of(frame) for frame in frames_in(path)] for path in Path().iterdir()}


def is_ended(name):
    return Path(name).read_bytes().endswith(bytes(1024))


@pytest.mark.parametrize("pool", [1, 4])
def test_a_failed_require_leaves_halides_message_and_reaches_the_handler(pool):
    result = drive("handler run:1 require:2 run:3", pool=pool)
    before, failed, after = frames_in()
    assert before.end == after.end == {"result": 0} and "@error.json" not in after.others
    assert (failed.end["result"], failed.end["finished"]) == (-27, "outside")
    assert "call 2 is out of bounds" in failed.end["message"] and "\n" not in failed.end["message"]
    assert f"handled: {failed.end['message']}".encode() in result.stderr


def test_an_extern_stages_own_message_comes_first():
    result = drive("handler complain:1")
    (frame,) = frames_in()
    own, halides = frame.end["message"].split("\n")
    assert own == 'the "outside" world is broken' and "troubled_stage returned non-zero value: 7" in halides
    assert frame.end["finished"] == "second" and result.stderr.count(b"handled: ") == 2


def test_calls_that_fail_at_once_each_keep_their_own_message():
    drive("handler failing:8")
    assert len(frames_in()) == 32
    for frame in frames_in():
        assert f"call {tag_of(frame)} is out" in frame.end["message"] and "\n" not in frame.end["message"]


def test_a_handler_may_jump_out_and_be_changed():
    result = drive("jump require:1 require:2 handler require:3")
    assert result.stderr.count(b"handled: ") >= 3
    assert [frame.end is None for frame in frames_in()] == [True, True, False]
    for frame in frames_in():
        assert f"call {tag_of(frame)} is out" in frame.others["@error.json"]["message"]


@pytest.mark.parametrize(
    ("step", "death", "stages", "message"),
    [
        ("require", signal.SIGABRT, {"first", "second", "outside"}, "call 2 is out of bounds"),
        ("complain", signal.SIGABRT, {"first", "second"}, "world is broken"),
        ("segfault", signal.SIGSEGV, {"first", "second"}, None),
    ],
)
def test_a_crash_keeps_the_finished_stages_and_not_the_older_capture(step, death, stages, message):
    drive("run:1")
    drive(f"{step}:2", status=-death)
    (frame,) = frames_in()
    assert frame.end is None and set(frame.records) == stages and tag_of(frame) == 2
    assert message in frame.others["@error.json"]["message"] if message else "@error.json" not in frame.others


def test_a_crash_before_any_record_replaces_the_older_capture():
    drive("run:1")
    drive("segfault:2", status=-signal.SIGSEGV, filter="output", arguments="off")
    (frame,) = frames_in()
    assert frame.end is None and not frame.records


@pytest.mark.parametrize(
    ("settings", "with_values"),
    [
        ({}, {"input", "tag", "trouble", "limit"}),
        ({"filter": "first"}, {"tag", "trouble", "limit"}),
        ({"filter": "first,in*"}, {"input", "tag", "trouble", "limit"}),
        ({"filter": "-input,-t*"}, {"limit"}),
        ({"filter": "first,-tag", "arguments": "on"}, {"input", "tag", "trouble", "limit"}),
    ],
)
def test_inputs_follow_the_filter(settings, with_values):
    drive("run:5", **settings)
    others = frames_in()[0].others
    for name in ("input", "tag", "trouble", "limit"):
        is_filtered = others[f"@arguments/{name}.json"].get("filtered", False)
        assert (f"@arguments/{name}.npy" in others) == (name in with_values) == (not is_filtered)
    assert others["@arguments/limit.npy"] == 8


def test_arguments_can_be_turned_off():
    drive("run:5", arguments="off")
    assert set(frames_in()[0].others) == {"@algorithm.json"}


def test_the_frames_of_a_file_share_its_algorithm():
    drive("run:1 run:2 end run:3")
    for path in map(Path, (MAIN, SECOND)):
        (name,) = {f"@algorithms/{frame.others['@algorithm.json']['id']}.json" for frame in frames_in(path)}
        assert name in read_capture(path).marks and path.read_bytes().count(name.encode()) == 1


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("run:1 fork:2 run:3", {MAIN: [1, 3], SECOND: [2]}),
        ("run:1 spawn:2 run:3", {MAIN: [1, 3], SECOND: [2]}),
        ("fork:1 run:2", {MAIN: [1], SECOND: [2]}),
        ("spawn:1 run:2", {MAIN: [1], SECOND: [2]}),
        ("fork:1 fork:2 fork:3", {MAIN: [1], SECOND: [2], THIRD: [3]}),
        ("run:1 spawn:2 spawn:3", {MAIN: [1], SECOND: [2], THIRD: [3]}),
        ("run:1 end spawn:2", {MAIN: [1], SECOND: [2]}),
        ("run:1 end fork:2", {MAIN: [1], SECOND: [2]}),
        ("run:1 exec run:2", {MAIN: [1], SECOND: [2]}),
        ("HLDUMP_CAPTURE=run.tar run:1 exec HLDUMP_CAPTURE=run.tar run:2", {MAIN: [1], SECOND: [2]}),
        ("run:1 end run:2 run:3 end run:4", {MAIN: [1], SECOND: [2, 3], THIRD: [4]}),
        ("run:1 late:2", {MAIN: [1], SECOND: [2]}),
    ],
)
def test_every_call_of_a_run_lands_in_some_file_and_the_next_run_replaces_them(steps, expected):
    for _ in range(2):
        result = drive(steps)
        assert tags() == expected and all(is_ended(name) for name in expected if "exec" not in steps)
        assert [line.split()[-1] for line in result.stderr.decode().splitlines()] == list(expected)[1:]
        assert result.stdout == b""
    assert drive("run:9").stderr == b"" and tags() == {MAIN: [9]}


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ("run:1 wait run:3", {MAIN: [1, 3], SECOND: [2]}),
        ("run:1 end wait", {MAIN: [1], SECOND: [2]}),
        ("wait run:1", {MAIN: [2], SECOND: [1]}),
    ],
)
def test_a_second_process_with_the_same_path(first, expected):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([DRIVER, *first.split()], env=environment(), **pipes) as process:
        assert process.stdout.readline() == b"waiting\n"
        drive("run:2")
    assert process.returncode == 0 and tags() == expected


def test_processes_that_race_for_a_path():
    drive("run:9")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [
        subprocess.Popen([DRIVER, "wait", f"run:{tag}", "wait"], env=environment(), **pipes) for tag in range(8)
    ]
    for _ in range(2):
        assert all(process.stdout.readline() == b"waiting\n" for process in processes)
        for process in processes:
            os.write(process.stdin.fileno(), b"\n")
    for process in processes:
        process.communicate()
    assert sorted(tags().values()) == [[tag] for tag in range(8)]


@pytest.mark.parametrize("script", ['"$0" run:1; "$0" run:2; true', '"$0" run:1; exec "$0" run:2'])
def test_a_shell_that_runs_the_program_again_replaces_the_capture(script):
    subprocess.run(["sh", "-c", script, DRIVER], env=environment(), check=True)
    assert tags() == {MAIN: [2]}


def test_naming_the_path_again_replaces_the_programs_own_capture():
    assert drive("HLDUMP_CAPTURE=a.tar run:1 end HLDUMP_CAPTURE=a.tar run:2").stderr == b""
    assert tags() == {"a.tar": [2]}


def test_call_numbers_go_on_after_an_end_and_make_way_in_a_child():
    for _ in range(2):
        drive("run:1 end run:2 fork:3 late:4", capture="{n}.tar")
        assert tags() == {"0.tar": [1], "1.tar": [2], "0.hldump-2.tar": [3], "2.tar": [4]}


def test_many_threads_have_a_file_for_each_call():
    assert drive("together:32", capture="{n}.tar").stderr == b""
    assert set(tags()) == {f"{n}.tar" for n in range(128)}
    assert sorted(tags().values()) == [[tag] for tag in range(128)]


def test_calls_beyond_the_open_files_join_another_calls_file():
    lines = drive("together:260", capture="{n}.tar").stderr.decode().splitlines()
    found = tags()
    assert sorted(tag for some in found.values() for tag in some) == list(range(4 * 260))
    assert {line.split()[-1] for line in lines} == {name for name, some in found.items() if len(some) > 1} != set()


@pytest.mark.parametrize("capture", ["off", MAIN])
def test_a_child_forked_while_another_thread_dumps(capture):
    drive("busy", capture=capture)
    if capture == MAIN:
        dumps = [frames_in(path)[0].records for path in Path().iterdir()]
        assert len(dumps) >= 20 and all(len(records) == 1 for records in dumps)
    else:
        dumps = [gzip.decompress(path.read_bytes()) for path in Path().iterdir()]
        assert len(dumps) >= 20 and set(dumps) == {b"\7" * 90000}


@pytest.mark.parametrize("closed", [(1, 2), (0, 1, 2), (2,)])
def test_no_file_takes_the_place_of_a_closed_standard_stream(closed):
    for _ in range(2):
        drive("run:1 log run:2", run={"preexec_fn": lambda: [os.close(number) for number in closed]})
        assert tags() == {MAIN: [1, 2]} and b"a line" not in Path(MAIN).read_bytes()


@pytest.mark.parametrize(
    ("steps", "settings", "advice"),
    [
        ("", {}, "hldump::instrument"),
        ("HLDUMP_CAPTURE=other.tar", {"capture": ""}, "hldump::instrument"),
        ("run:1", {"frames": "1"}, "HLDUMP_FRAMES"),
        ("run:1 run:2", {"filter": "frist"}, "HLDUMP_FILTER"),
        ("dump:a.npy", {"filter": "b"}, "HLDUMP_FILTER"),
    ],
)
def test_a_run_that_records_nothing_says_why(steps, settings, advice):
    for _ in range(2):
        result = drive(steps, **settings)
        (line,) = result.stderr.decode().splitlines()
        assert advice in line and result.stdout == b""


def test_a_run_that_was_meant_to_record_nothing_or_left_it_to_a_child_is_quiet():
    assert drive("", capture="off").stderr == drive("run:1", filter="off").stderr == drive("spawn:1").stderr == b""


@pytest.mark.parametrize(
    ("steps", "capture"),
    [("run:1", "/dev/stdout"), ("run:1", "/dev/fd/1"), ("HLDUMP_CAPTURE=/dev/stdout run:1", ""), ("sink run:1", "")],
)
def test_a_warning_stays_out_of_a_capture_on_standard_output(steps, capture):
    result = drive(steps, capture=capture, frames="x", sync="maybe")
    assert result.stderr.count(b"hldump: ignoring") == 2 and b"hldump: " not in result.stdout
    assert [tag_of(frame) for frame in frames_in(result.stdout)] == [1]


def test_a_warning_stays_out_when_standard_error_goes_there_too():
    result = drive("run:1", capture="/dev/stdout", sync="maybe", run={"stderr": subprocess.STDOUT})
    assert b"hldump: " not in result.stdout and [tag_of(frame) for frame in frames_in(result.stdout)] == [1]


@pytest.mark.parametrize("capture", ["/dev/stdout", "/dev/full"])
@pytest.mark.parametrize("streams", [["stdout"], ["stdout", "stderr"]])
def test_a_warning_into_a_closed_pipe_does_not_kill_the_host(capture, streams):
    reader, writer = os.pipe()
    os.close(reader)
    result = drive("run:1 run:2", capture=capture, run=dict.fromkeys(streams, writer))
    os.close(writer)
    if (capture, streams) == ("/dev/stdout", ["stdout"]):
        assert b"Broken pipe" in result.stderr
