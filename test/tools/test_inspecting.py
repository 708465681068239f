"""info, stats, print and check, and how the tool talks."""

import gzip
import os
import pty
import re
import subprocess
import tarfile
import time
from pathlib import Path

import numpy as np
import pytest
from definitions import extern_frame
from dumping import TYPES, dump, sample
from tooling import (
    ask,
    assert_reads,
    capture,
    changed,
    frame,
    nothing_found,
    npy_bytes,
    ramp,
    refusal,
    run,
    save,
    stages,
    tiles,
    write_tar,
)

IMAGE = ramp(8, 8)


def place(finding):
    return finding["stage"], finding["frame"], finding["coord"]


def test_info_lists_stages_and_what_was_not_captured():
    records = {"clamped": "inlined", "hidden": [], "unused": [], "grey": tiles(IMAGE, 4, (-2, -1)), "out": IMAGE}
    capture("run.tar", *(frame(records, n, notes={"hidden": {"filtered": True}}) for n in range(3)))
    assert run("info", "run.tar").stdout == (
        "run.tar: capture, 3 frames\n"
        "\n"
        "p frames 0 to 2, on x86-64-linux\n"
        "stage    type     region           records     size  computed\n"
        "clamped  float32  not captured: inlined\n"
        "hidden   float32  not captured: left out by HLDUMP_FILTER\n"
        "unused   float32  not captured: skipped by the pipeline\n"
        "grey     float32  8x8 at (-2, -1)        4   4.1 kB      once\n"
        "out      float32  8x8                    1  1.02 kB      once  output\n"
    )
    assert stages("run.tar", "--frame", 1)["grey"]["region"] == {"min": [-2, -1], "extent": [8, 8]}


def test_records_are_stitched_with_a_mask():
    capture("run.tar", frame({"out": [((-1, 5), ramp(1, 2)), ((1, 6), ramp(1, 2) + 5)]}))
    assert ask("print", "run.tar")["values"] == [[0, 1, None, None], [None, None, 5, 6]]
    assert run("print", "run.tar", "--at", "(2,6)").stdout == (
        "out: float32, 4x2 at (-1, 5); . was not computed\n\n"
        "y\\x  -1  0  1    2\n  5   0  1  .    .\n  6   .  .  5  [6]\n"
    )
    assert [ask("stats", "run.tar")["stages"][0][key] for key in ("count", "zeros", "mean")] == [4, 1, 3]


@pytest.mark.parametrize("style", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_long_and_escaped_names(style):
    name = "a/b c%" + "x" * 100
    capture("run.tar", frame({name: tiles(IMAGE, 4)}), style=style)
    assert list(stages("run.tar")) == [name]
    assert_reads("run.tar", IMAGE)


def test_the_true_type_and_unknown_members():
    members = frame({"out": tiles(IMAGE, 4)}, notes={"out": {"type": "bfloat16", "new_key": 1}})
    capture("run.tar", members, [("p/0/@future.json", b"?"), ("p/0/@future/a.npy", b"?"), ("README", b"?")])
    assert stages("run.tar")["out"]["type"] == "bfloat16"
    assert_reads("run.tar", IMAGE)


def test_unlike_records_under_one_name_stay_apart():
    capture("run.tar", frame({"f": [((0, 0), IMAGE), ((0,), np.uint8([1])), ((1,), np.uint8([2]))]}))
    assert_reads("run.tar:f", IMAGE)
    assert_reads("run.tar:f (uint8, rank 1)", np.uint8([1, 2]))


def test_a_tar_of_records_alone():
    write_tar("run.tar", [(f"p/0/f/{n}@{4 * n},0.npy", npy_bytes(IMAGE[:, 4 * n : 4 * n + 4])) for n in range(2)])
    assert_reads("run.tar", IMAGE)
    assert "not a capture" in refusal("info", write_tar("other.tar", [("a.txt", b"text")]))


@pytest.mark.parametrize("into_member", [0, 100, 600])
def test_a_cut_capture_gives_what_it_has(into_member):
    capture("whole.tar", frame({"out": tiles(IMAGE, 4)}))
    with tarfile.open("whole.tar") as archive:
        size = archive.getmember("p/0/out/2@0,4.npy").offset + into_member
    Path("cut.tar").write_bytes(Path("whole.tar").read_bytes()[:size])
    assert_reads("cut.tar", IMAGE[:4])
    warnings = run("stats", "cut.tar").stderr
    assert "cut short" in warnings and "p frame 0 is unfinished" in warnings
    assert not ask("diff", "whole.tar", "cut.tar", status=1)["equal"]
    run("diff", "whole.tar", "cut.tar", "--partial")


def test_a_capture_through_gzip_and_a_pipe():
    capture("run.tar", frame({"out": tiles(IMAGE, 4)}))
    assert ask("stats", "-", input=gzip.compress(Path("run.tar").read_bytes()))["stages"][0]["count"] == 64


def test_selection():
    records = {name: IMAGE for name in ("blur$3", "pair.0", "pair.1", "out")}
    capture("run.tar", frame(records), frame(records | {"out": IMAGE + 1}, 1), frame({"out": IMAGE + 2}, 0, "q"))
    assert list(stages("run.tar:blur")) == ["blur$3"]
    assert list(stages("run.tar", "--stage", "pair", "--stage", "o*")) == ["pair.0", "pair.1", "out"]
    assert_reads("run.tar:out", IMAGE + 1, "--frame", 1)
    assert_reads("run.tar", IMAGE + 2, "--pipeline", "q")
    assert "no stage 'blr'; it has blur$3, pair.0" in refusal("stats", "run.tar:blr")
    assert "no frame 2; it has 2 frames, from 0 to 1" in refusal("stats", "run.tar", "--frame", 2)
    assert "choose one with --frame" in refusal("print", "run.tar:out")


@pytest.mark.parametrize("type_name", TYPES)
def test_stats_agree_with_numpy(type_name):
    stored, values = sample(type_name, (3, 41, 53))
    found = ask("stats", dump("f.safetensors", stored, type_name=type_name))["stages"][0]
    finite = values[np.isfinite(values)]
    reals = finite.astype(np.float64)
    assert (found["min"], found["max"]) == (finite.min().item(), finite.max().item())
    assert (found["mean"], found["deviation"]) == pytest.approx((reals.mean(), reals.std()), rel=1e-11)
    counts = [np.count_nonzero(test) for test in (values == 0, np.isnan(values), np.isinf(values))]
    assert [found["zeros"], found["nan"], found["inf"]] == counts
    assert found["histogram"] == np.histogram(reals, 16)[0].tolist()


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "float32"])
def test_stats_of_long_runs_at_the_ends_of_a_type(dtype):
    limits = np.finfo(dtype) if dtype == "float32" else np.iinfo(dtype)
    values = np.repeat(np.array([limits.min, limits.max, 0, limits.max, limits.min], dtype), [1, 8191, 8192, 1, 9000])
    found = ask("stats", save("f.npy", values), "--bins", 3)["stages"][0]
    reals = values.astype(np.float64)
    assert (found["mean"], found["deviation"]) == pytest.approx((reals.mean(), reals.std()), rel=1e-11)
    assert (found["zeros"], found["histogram"]) == (np.sum(values == 0), np.histogram(reals, 3)[0].tolist())


@pytest.mark.parametrize(
    "least, step",
    [(np.uint64(2**64 - 100), 1), (np.int64(-(2**63)), 1), (np.int64(1_700_000_000 * 10**9), 1), (0.0, 5e-324)],
)
def test_stats_of_values_that_barely_differ(least, step):
    distances = ramp(8, 8, dtype=np.uint8) % 37
    records = tiles(least + distances * step, 4)[::3]
    kept = np.append(distances[:4, :4], distances[4:, 4:])
    found = ask("stats", capture("run.tar", frame({"out": records})), "--bins", 5)["stages"][0]
    assert found["deviation"] == pytest.approx(kept.std() * step, abs=5e-324, rel=1e-12)
    assert found["histogram"] == np.histogram(kept, 5)[0].tolist()


def test_stats_over_several_threads_with_a_large_mean():
    values = np.random.default_rng(0).normal(1e9, 1e-2, (1100, 2001))
    found = ask("stats", save("f.npy", np.asfortranarray(values)), "--bins", 50)["stages"][0]
    assert found["deviation"] == pytest.approx(values.std(), rel=1e-6)
    assert sum(found["histogram"]) == values.size
    # A value within rounding of an edge may fall on either side.
    assert found["histogram"] == pytest.approx(np.histogram(values, 50)[0], abs=40)


@pytest.mark.parametrize(
    "values, expected",
    [
        ([1.5e308, -1.5e308], {"mean": 0, "deviation": 1.5e308, "histogram": [1] + [0] * 14 + [1]}),
        ([3e-200, 1e-200], {"deviation": pytest.approx(1e-200, abs=0)}),
        ([np.nan, np.inf], {"min": None, "mean": None, "nan": 1, "inf": 1}),
        ([-np.inf, 1, np.nan, 2, np.inf] * 9, {"mean": 1.5, "histogram": [9] + [0] * 14 + [9]}),
        ([7.0] * 3, {"deviation": 0, "histogram": [3] + [0] * 15}),
        ([-0.0, 0.0, 1], {"zeros": 2}),
        ([], {"count": 0, "max": None}),
    ],
)
def test_stats_at_the_edges(values, expected):
    found = ask("stats", save("f.npy", np.array(values, np.float64)))["stages"][0]
    assert {key: found[key] for key in expected} == expected


def test_print_windows():
    dump("f.tiff", ramp(3, 40, 50), mins=[-5, 10, 0])
    assert ask("print", "f.tiff", "--window", "-2:0,48:,1")["values"] == ramp(3, 40, 50)[1:2, 38:, 3:5].tolist()
    assert ask("print", "f.tiff")["window"] == {"min": [-5, 10, 0], "extent": [8, 16, 3]}
    assert "covers 50x40x3 at (-5, 10, 0)" in refusal("print", "f.tiff", "--at", "0,0")
    assert "neither a coordinate" in refusal("print", "f.tiff", "--window", "a:b")
    assert run("print", save("g.npy", np.uint64(2**64 - 1))).stdout.splitlines()[-1] == str(2**64 - 1)


def test_check_names_the_first_stage_in_pipeline_order():
    def at(values):
        return tiles(values, 4, (-1, -1))

    # The earlier of these in Halide's order is in the later record.
    bad = changed(changed(IMAGE, (3, 0), np.inf), (2, 5), np.nan)
    clean = {"z": at(IMAGE), "m": at(IMAGE), "a": at(IMAGE)}
    members = frame(clean | {"m": at(bad), "a": at(IMAGE * np.nan)}, 1)
    capture("run.tar", frame(clean), [members[0], *members[-2:0:-1], members[-1]])
    result = ask("check", "run.tar", status=1)
    assert place(result["first"]) == ("m", 1, [4, 1])
    assert [(found["stage"], found["nan"], found["inf"]) for found in result["findings"]] == [("m", 1, 1), ("a", 64, 0)]
    assert run("check", "run.tar", status=1).stdout.startswith("First NaN: m at (4, 1), in p frame 1\n")
    nothing_found("run.tar", "--frame", 0)


def test_check_finds_records_that_disagree():
    other = changed(IMAGE[2:, 2:], (1, 3), IMAGE[3, 5] + 0.5)
    capture("run.tar", frame({"f": [((0, 0), IMAGE[:6, :6]), ((2, 2), other), ((0, 7), IMAGE[7:])], "out": IMAGE}))
    first = ask("check", "run.tar", status=1)["first"]
    assert place(first) == ("f", 0, [5, 3])
    assert first["disagreement"] == {"coord": [5, 3], "records": [0, 1], "values": [29, 29.5]}
    assert ask("check", "run.tar", "--atol", 0.49, status=1)["first"] == first
    nothing_found("run.tar", "--atol", 0.5)


def test_check_sees_a_nan_that_a_later_record_hides():
    capture("run.tar", frame({"out": [((0, 0), changed(IMAGE, (1, 2), np.nan)), ((0, 0), IMAGE)]}))
    assert place(ask("check", "run.tar", "--atol", 1e30, status=1)["first"]) == ("out", 0, [2, 1])


def test_unwritten_values_of_an_undef_stage_are_noted_but_not_blamed():
    capture("run.tar", frame({"f": IMAGE * np.nan, "out": IMAGE}, notes={"f": {"undef": True}}))
    assert "uses undef" in nothing_found("run.tar")["notes"][0]


@pytest.mark.parametrize("pipeline", ["debug_to_file", "p"])
def test_only_a_finding_in_a_plain_dump_comes_with_a_warning_of_whole_allocations(pipeline):
    members_of = frame if pipeline == "debug_to_file" else extern_frame
    capture("good.tar", members_of({"f": IMAGE}, pipeline=pipeline))
    capture("bad.tar", members_of({"f": changed(IMAGE, (1, 2), np.nan)}, pipeline=pipeline))
    for command in (["check"], ["diff", "good.tar"]):
        assert "whole allocations" not in run(*command, "good.tar").stdout
        assert ("whole allocations" in run(*command, "bad.tar", status=1).stdout) == (pipeline == "debug_to_file")


@pytest.mark.parametrize("name", ["f", "f$1"])
def test_an_instrumented_record_is_preferred_to_a_plain_dump(name):
    plain, instrumented = changed(IMAGE, (0, 0), np.nan), changed(IMAGE, (1, 2), np.nan)
    capture("good.tar", frame({"f": IMAGE}, pipeline="debug_to_file"), frame({name: IMAGE}))
    capture("bad.tar", frame({"f": plain}, pipeline="debug_to_file"), frame({name: instrumented}))
    assert place(ask("check", "bad.tar", status=1)["first"]) == (name, 0, [2, 1])
    assert ask("diff", "good.tar", "bad.tar", status=1)["first"]["coord"] == [2, 1]
    assert_reads("bad.tar:f", instrumented)
    assert place(ask("check", "bad.tar:f", "--pipeline", "debug_to_file", status=1)["first"]) == ("f", 0, [0, 0])


def test_check_of_nothing_is_not_clean():
    assert "holds no values" in refusal("check", capture("run.tar", frame({"out": []})))


@pytest.mark.parametrize("command", ["info", "stats", "print", "check", "diff", "convert"])
def test_names_never_reach_the_terminal_as_control_codes(command):
    capture("a.tar", frame({"é\x1b[2J\x9b\n\u202e": IMAGE * np.nan}, pipeline="\x07", result=None))
    capture("b.tar", frame({"é\x1b[2J\x9b\n\u202e": IMAGE}))
    arguments = {"diff": ["b.tar"], "convert": ["out.h5"]}.get(command, [])
    for extra in ([], ["--json"], ["--stage", "absent"]):
        result = subprocess.run([os.environ["HLDUMP"], command, "a.tar", *arguments, *extra], capture_output=True)
        text = (result.stdout + result.stderr).decode()
        assert all(line.isprintable() for line in text.split("\n"))
        assert "é\\x1b[2J\\xc2\\x9b\\x0a" in text or "\\u00e9\\u001b[2J" in text


@pytest.mark.parametrize("command", ["info", "stats", "print", "check", "diff", "convert"])
def test_help_shows_examples_and_trouble_is_json_too(command):
    assert f"Examples:\n  hldump {command} " in run(command, "--help").stdout
    operands = ["absent.npy", "other.npy"][: 2 if command in ("diff", "convert") else 1]
    assert ask(command, *operands, status=2) == {"error": "absent.npy: No such file or directory"}
    assert "--bogus" in ask(command, *operands, "--bogus", status=2)["error"]


def on_a_terminal(*arguments, feed=None, **environment):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    command = [os.environ["HLDUMP"], *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=environment) as process:
        if feed:
            feed(process.stdin)
    output = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return output


def test_colour_only_on_a_terminal():
    save("f.npy", IMAGE * np.nan)
    assert b"\x1b[1;31mFirst NaN" in on_a_terminal("check", "f.npy")
    assert b"First NaN" in (plain := on_a_terminal("check", "f.npy", NO_COLOR="1")) and b"31m" not in plain
    assert "\x1b" not in run("check", "f.npy", status=1).stdout


@pytest.mark.parametrize("command", [["stats"], ["check"], ["diff", "other.tar"]], ids=lambda words: words[0])
def test_every_column_lines_up_with_its_heading(command):
    small, large = ramp(2, 2).astype(np.float32), ramp(300, 300).astype(np.float32)
    capture("other.tar", frame({"f": small + 1, "a_much_longer_name": large * 3}))
    small[0, 0] = large[100:] = np.nan
    capture("run.tar", frame({"f": small, "a_much_longer_name": large}))
    text = run(command[0], "run.tar", *command[1:], status=int(command[0] != "stats")).stdout
    heading, *rows = (
        [cell.span() for cell in re.finditer(r"\S+( \S+)*", line)]
        for line in text.splitlines()
        if line.split()[:1] in (["stage"], ["f"], ["a_much_longer_name"])
    )
    assert len(rows) == 2 and len(heading) >= 5, text
    for row in rows:
        # A histogram, which comes last, may have gaps.
        assert len(row) >= len(heading), text
        assert all(a[0] == b[0] or a[1] == b[1] for a, b in zip(heading, row, strict=False)), text


def test_progress_on_long_work():
    content = Path(capture("run.tar", frame({"out": ramp(300, 300)}))).read_bytes()

    def slowly(pipe):
        # More than a pipe holds, so the tool has started by the time this returns.
        pipe.write(content[:-512])
        time.sleep(0.4)
        pipe.write(content[-512:])

    assert b"\rindexing 0%" in on_a_terminal("info", "-", feed=slowly)


def test_a_full_output_is_trouble():
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [os.environ["HLDUMP"], "stats", save("f.npy", IMAGE)], stdout=full, stderr=subprocess.PIPE
        )
    assert (result.returncode, b"No space left" in result.stderr) == (2, True)
