"""`hldump run`, the plugin and hldump_instrument, on programs that do not mention hldump."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import building
import numpy as np
import pytest
from captures import read_capture
from tooling import ask, nothing_found, refusal, run

HERE = Path(__file__).parent
HALIDE = int(os.environ["HALIDE_MAJOR"])
JIT = os.environ["JIT_PROGRAM"]
PYTHONS_HALIDE = 21


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def line_of(text, file):
    (number,) = [n for n, line in enumerate((HERE / file).read_text().splitlines(), 1) if text in line]
    return f"{file}:{number}"


def sources_in(capture):
    """Every file:line that the capture's algorithms give."""
    found = set()

    def note(fields):
        found.update([fields["source"]] if "source" in fields else [])
        return fields

    with tarfile.open(capture) as archive:
        for member in archive:
            if member.name.startswith("@algorithms/"):
                json.load(archive.extractfile(member), object_hook=note)
    return {os.path.basename(source) for source in found}


def assert_holds_ratios(frame, width, height):
    (output,) = [name for name, notes in frame.stages.items() if notes.get("output")]
    edged = np.pad(np.arange(1, width + 1, dtype=np.float32), 1, mode="edge")
    expected = edged[1:-1] / (edged[:-2] + edged[1:-1] + edged[2:])
    np.testing.assert_allclose(frame.stitch(output)[1], np.tile(expected, (height, 1)), rtol=1e-6)


def test_a_jit_program_is_captured_with_its_lines():
    result = run("run", "--", JIT, "realize", *["callable"] * (HALIDE >= 15))
    frames = read_capture(Path("run.tar")).frames.values()
    assert result.stdout == "0.25\n" * len(frames) and len(frames) == 1 + (HALIDE >= 15)
    assert f"captured {len(frames)} call" in result.stderr and "hldump check run.tar" in result.stderr
    for frame in frames:
        assert_holds_ratios(frame, 16, 8)
    texts = ["repeat_edge", "= 0.0F", "+= edged", "ratio(x, y) ="]
    # Debian's Halide 14 calls the last two where no hook can see them.
    hooked = ("vectorize", "reorder", "bound", "set_min")[: 4 if HALIDE > 14 else 2]
    directives = {line_of(text, "jit_program.cpp") for text in hooked}
    assert sources_in("run.tar") == {line_of(text, "ratios.h") for text in texts} | directives
    assert ask("check", "run.tar")["checked"]["verified"] > 0
    assert os.listdir() == ["run.tar"]


def test_without_debug_information_only_the_lines_are_missing():
    building.run("strip", "-o", "stripped", JIT)
    run("run", "--", "./stripped", "realize")
    assert sources_in("run.tar") == set()
    assert ask("check", "run.tar")["checked"]["verified"] > 0


def test_a_python_script_is_captured_or_left_alone():
    command = ["run", "--", sys.executable, HERE / "script.py"]
    result = run(*command, status=0 if HALIDE == PYTHONS_HALIDE else 2)
    assert result.stdout == building.run(*command[2:])
    if HALIDE != PYTHONS_HALIDE:
        assert f"built for Halide {HALIDE}" in result.stderr and f"is Halide {PYTHONS_HALIDE}" in result.stderr
        return
    assert "captured 2 calls" in result.stderr
    texts = ["repeat_edge", "= 0.0", "+= edged", "ratio[x, y] ="]
    assert sources_in("run.tar") == {line_of(text, "script.py") for text in texts}
    checked = ask("check", "run.tar")["checked"]
    assert checked["verified"] > 0 and checked["undecided"] == 0


def test_no_child_loses_its_capture():
    result = run("run", "--", "sh", "-c", '"$0" realize fork && "$0" realize', JIT)
    assert result.stdout == "0.25\n" * 4 and "captured 4 calls" in result.stderr
    assert sum(len(read_capture(path).frames) for path in Path().iterdir()) == 4
    assert len(ask("info", "run.tar")["frames"]) == 4
    run("run", "--", JIT, "realize")
    assert os.listdir() == ["run.tar"]


def test_flags_choose_what_is_recorded():
    run("run", "-o", "a folder/chosen.tar", "--filter", "ratio*", "--", JIT, "realize")
    (frame,) = read_capture(Path("a folder/chosen.tar")).frames.values()
    assert set(frame.records) == {"ratio"}
    assert "never came" in run("run", "--frames", "5", "--", JIT, "realize", status=2).stderr
    run("run", "--limit", "4K", "--", JIT, "realize")
    assert "limit" in run("check", "run.tar", status=1).stdout
    assert "--limit: expected a size" in refusal("run", "--limit", "lots", "--", "touch", "ran")
    assert not Path("ran").exists()


def test_a_filter_that_leaves_the_input_out_is_inconclusive():
    run("run", "--filter", "ratio*", "--", JIT, "realize")
    result = ask("check", "run.tar", status=1)
    assert (result["verdict"], result["checked"]["verified"]) == ("inconclusive", 0) and "filter" in result["gaps"][0]


@pytest.mark.parametrize("command", [[JIT, "realize"], [os.environ["AOT_PROGRAM"]]], ids=["jit", "aot"])
def test_no_algorithm_keeps_it_out_of_the_capture(command):
    run("run", "-o", "with.tar", "--", *command)
    run("run", "--no-algorithm", "--", *command)
    assert b'"definitions"' in Path("with.tar").read_bytes() and b'"definitions"' not in Path("run.tar").read_bytes()
    assert sorted(os.listdir()) == ["run.tar", "with.tar"]
    nothing_found("run.tar")
    run("diff", "with.tar", "run.tar")


def test_input_output_and_status_pass_through():
    result = run("run", "--", "sh", "-c", "cat; echo aside >&2; exit 7", input=b"--json\n", status=7)
    assert result.stdout == "--json\n" and result.stderr.startswith("aside\n")


def test_a_crash_passes_through_and_keeps_the_capture():
    assert "captured 1 call" in run("run", "--", JIT, "abort", status=-signal.SIGABRT).stderr
    assert len(read_capture(Path("run.tar")).frames) == 1


def test_a_signal_reaches_the_program():
    script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
    with subprocess.Popen([os.environ["HLDUMP"], "run", "--", "sh", "-c", script], stdout=subprocess.PIPE) as tool:
        tool.stdout.readline()
        tool.terminate()
        assert tool.wait(60) == 9


def test_a_run_that_captures_nothing_says_why_and_keeps_the_older_file():
    Path("run.tar").write_text("older")
    assert "the older capture is still there" in refusal("run", "--", "true")
    only_defines = "import halide as hl; hl.Func()[hl.Var()] = 1"
    assert "nothing was recorded" not in refusal("run", "--", sys.executable, "-c", only_defines)
    assert "cannot run ./missing" in refusal("run", "--", "./missing")
    assert os.listdir() == ["run.tar"] and Path("run.tar").read_text() == "older"


def test_a_pipeline_that_is_instrumented_in_its_source_is_captured_once():
    command = [os.environ["JIT_SCENARIOS"], "--gtest_filter=Costs.CopiesAndRegisters*"]

    def records():
        (frame,) = read_capture(Path("behaviour/named.tar")).frames.values()
        return {stage: len(found) for stage, found in frame.records.items()}

    building.run(*command)
    alone = records()
    shutil.rmtree("behaviour")
    run("run", "--", *command, status=2)  # it chooses its own files
    assert records() == alone != {}


def test_hldump_instrument_reaches_the_libraries_that_it_names():
    run("run", "--", os.environ["AOT_PROGRAM"])
    frames = read_capture(Path("run.tar")).frames
    assert {pipeline for pipeline, _ in frames} == {"ratios_autoscheduled", "ratios_multi_target"}
    for frame in frames.values():
        assert_holds_ratios(frame, 256, 256)
    assert line_of("+= edged", "ratios.h") in sources_in("run.tar")
    assert ask("check", "run.tar")["checked"]["undecided"] == 0


def test_hldump_instrument_can_leave_the_algorithm_out():
    library = Path(os.environ["SECRET_LIBRARY"]).read_bytes()
    assert b"hldump_record_region" in library and b'"definitions"' not in library


def generated_calls(generator, name, *options):
    building.run(generator, "-g", name, "-o", ".", "-e", "stmt", *options, f"target={building.HOST_TARGET}")
    return Path(f"{name}.stmt").read_text().count("hldump_record_region")


def test_the_plugin_instruments_once():
    plugin, ramp = ["-p", os.environ["PLUGIN"]], os.environ["RAMP_GENERATOR"]
    assert generated_calls(os.environ["RATIOS_GENERATOR"], "ratios") == 0
    assert generated_calls(os.environ["RATIOS_GENERATOR"], "ratios", *plugin) > 0
    by_source = generated_calls(ramp, "ramp", "instrumented=true")
    assert generated_calls(ramp, "ramp", *plugin) == generated_calls(ramp, "ramp", "instrumented=true", *plugin)
    assert generated_calls(ramp, "ramp", *plugin) == by_source > 0


@pytest.mark.parametrize("setting, is_kept", [("on", True), ("Off", False), ("of", False)])
def test_the_plugin_has_a_switch_for_the_algorithm(monkeypatch, setting, is_kept):
    monkeypatch.setenv("HLDUMP_ALGORITHM", setting)
    assert generated_calls(os.environ["RATIOS_GENERATOR"], "ratios", "-p", os.environ["PLUGIN"]) > 0
    assert ("hldump_record_algorithm" in Path("ratios.stmt").read_text()) == is_kept
