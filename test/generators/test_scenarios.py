"""Stitches the captures of the JIT scenarios, and compares each stage with its Func realized alone."""

import os
import subprocess

import numpy as np
import pytest
from captures import mins_in, read_capture
from dumping import assert_same


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenarios")
    result = subprocess.run([os.environ["JIT_SCENARIOS"], "--gtest_brief=1"], cwd=path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return path


def compare_with_references(capture, references):
    frames = read_capture(capture).frames
    assert frames
    for frame in frames.values():
        assert frame.end == {"result": 0} and len(frame.records) >= 1
        for reference in references.iterdir():
            stage = reference.name.split("@")[0]
            # An autoscheduler may inline by rewriting the pipeline.
            reason = frame.stages.get(stage, {"not_captured": "inlined"}).get("not_captured")
            if reason:
                assert reason == "inlined" or capture.stem == "obstacles", (stage, reason)
                assert stage not in frame.records
                continue
            mins, values = frame.stitch(stage)
            assert mins == mins_in(reference.name), stage
            np.testing.assert_array_equal(values, np.load(reference), strict=True, err_msg=stage)


def test_every_stored_stage_is_whole_and_right(folder):
    captures = sorted(folder.glob("*.tar"))
    assert len(captures) >= 40
    failures = {}
    for capture in captures:
        try:
            compare_with_references(capture, capture.with_suffix(""))
        except (AssertionError, ValueError) as error:
            failures[capture.stem] = " ".join(str(error).split())[:200]
    assert not failures, "\n".join(f"{name}: {text}" for name, text in failures.items())


@pytest.mark.parametrize("seed", [2, 3, 4, 5, 6, 25])
def test_a_random_schedule_compiled_ahead_of_time(folder, seed):
    library, capture = (folder / f"aot/random_{seed}{suffix}" for suffix in (".so", ".tar"))
    subprocess.run([os.environ["CC"], "-shared", library.with_suffix(".o"), "-o", library], check=True)
    subprocess.run([os.environ["CAPTURE_DRIVER"], f"HLDUMP_CAPTURE={capture}", f"load:{library}"], check=True)
    compare_with_references(capture, folder / f"random_{seed % 2}")


def test_an_overhang_is_clipped(folder):
    mins, values = read_capture(folder / "round_up.tar").only_frame().stitch("b")
    assert (mins, values.shape) == ([0, -1], (12, 11))


def test_stages_are_described_in_order(folder):
    stages = read_capture(folder / "obstacles.tar").only_frame().stages
    assert [(name, stage.get("not_captured"), stage.get("output")) for name, stage in stages.items()] == [
        ("a", None, None),
        ("b", "inlined", None),
        ("s", "inside a vectorized loop", None),
        ("out", None, True),
    ]
    stages = read_capture(folder / "every_type.tar").only_frame().stages
    assert (stages["of_bfloat16"]["type"], stages["deep"]["rank"]) == ("bfloat16", 5)


def test_an_extern_stage_is_not_marked_as_using_undef(folder):
    stages = read_capture(folder / "extern.tar").only_frame().stages
    assert "undef" not in stages["negated"] and "not_captured" not in stages["negated"]


def test_a_wrapper_made_by_the_schedule_is_captured(folder):
    frame = read_capture(folder / "wrapper.tar").only_frame()
    (name,) = [name for name in frame.records if name.startswith("b_in_s")]
    assert_same(frame.stitch(name)[1], np.load(folder / "wrapper/b@0,-1.npy"))


def test_a_skipped_stage_has_no_record(folder):
    skipped, computed = read_capture(folder / "behaviour/skipped.tar").frames.values()
    assert set(skipped.records) == {"window", "out"} and "not_captured" not in skipped.stages["optional"]
    assert computed.stitch("optional")[1].tolist() == [0, 1, 2, 3, 4]


def test_the_row_that_fails_its_consumer_is_recorded(folder):
    mins, values = read_capture(folder / "behaviour/warm_up.tar").only_frame().stitch("checked")
    assert mins == [0, 0] and values[:, 0].tolist() == [0, 10, 20, 30]


def test_clipping_follows_rounding_specializations_and_where_clauses(folder):
    stitched = [frame.stitch("b")[1].tolist() for frame in read_capture(folder / "behaviour/tight.tar").frames.values()]
    assert stitched == [list(range(10)), list(range(10)), list(range(-1, 10))]


def test_clipping_follows_inputs_and_inlined_coordinates(folder):
    frames = read_capture(folder / "behaviour/loaded.tar").frames.values()
    assert [frame.stitch("b")[1].tolist() for frame in frames] == [list(range(n, n + 10)) for n in (3, 6, 7, 2)]


def test_a_failed_call_keeps_its_records_and_its_result(folder):
    frames = read_capture(folder / "behaviour/failure.tar").frames
    assert [number for _, number in frames] == [0, 1], "a bounds query is not a frame"
    assert [frame.end["result"] for frame in frames.values()] == [0, -27]
    _, failed = frames.values()
    assert failed.stitch("early")[1].tolist() == [[-1, -2, -3], [-11, -12, -13]]
    assert "out" not in failed.records
    assert [name for name, stage in failed.stages.items() if stage.get("undef")] == ["partial"]


def test_arguments(folder):
    others = next(iter(read_capture(folder / "behaviour/failure.tar").frames.values())).others
    described = {"kind": "input", "type": "uint16", "min": [-1, 0], "extent": [4, 3], "stride": [1, 8]}
    assert others["@arguments/input.json"] == {"name": "input", **described}
    assert others["@arguments/input.npy"][1].tolist() == [10, 11, 12, 13]
    assert_same(others["@arguments/gain.npy"], np.array(2, np.float32))
    assert others["@arguments/out.json"]["extent"] == [3, 2] and "@arguments/out.npy" not in others


def test_several_outputs_and_awkward_names(folder, tmp_path):
    frame = read_capture(folder / "behaviour/names.tar").only_frame()
    assert set(frame.records) == set(frame.stages) == {'a/b %@"é', "n" * 150, "second"}
    assert frame.stitch('a/b %@"é')[1].tolist() == list(range(-2, 7))
    unpacked = subprocess.run(["tar", "xf", folder / "behaviour/names.tar"], cwd=tmp_path, capture_output=True)
    assert (unpacked.returncode, unpacked.stderr) == (0, b"")
    assert len(list(tmp_path.glob("*/0/*/0@*.npy"))) == 3
