"""check and diff on what the instrumented corner detector records."""

import io
import os
import subprocess
import tarfile

import numpy as np
import pytest
from tooling import ask, assert_reads, stages


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corners")
    for name, options in (("good.tar", []), ("bad.tar", ["--bug"])):
        subprocess.run(
            [os.environ["RUN_CORNERS"], *options], env=os.environ | {"HLDUMP_CAPTURE": name}, cwd=folder, check=True
        )
    return folder / "good.tar", folder / "bad.tar"


def stitched(path, stage):
    """The stage's mins and values, by tarfile and NumPy."""
    records = []
    with tarfile.open(path) as archive:
        for member in archive:
            if f"/{stage}/" in member.name:
                corner = np.array(member.name.split("@")[-1].removesuffix(".npy").split(",")[::-1], int)
                records.append((corner, np.load(io.BytesIO(archive.extractfile(member).read()))))
    low = np.min([corner for corner, _ in records], axis=0)
    whole = np.zeros(np.max([corner + part.shape for corner, part in records], axis=0) - low, np.float32)
    for corner, part in records:
        whole[tuple(map(slice, corner - low, corner - low + part.shape))] = part
    return low[::-1], whole


def test_tiles_and_sliding_windows_are_stitched(runs):
    for stage in ("grey", "gradient_x", "response"):
        assert_reads(f"{runs[1]}:{stage}", stitched(runs[1], stage)[1])


def test_the_planted_bug_is_found(runs):
    good, bad = runs
    mins, grey = stitched(bad, "grey")
    coord = (np.argwhere(np.isnan(grey))[0][::-1] + mins).tolist()
    assert ask("check", good)["first"] is None
    born, differing = ask("check", bad, status=1)["first"], ask("diff", good, bad, status=1)["first"]
    assert (born["stage"], born["coord"]) == ("amplitude", coord)
    assert born["source_text"].startswith("amplitude(x, y) = sqrt(")
    assert (differing["stage"], differing["coord"]) == ("grey", coord)
    assert ask("print", f"{bad}:amplitude", "--window", "{},{}".format(*coord))["values"] == [["NaN"]]


def test_a_generators_funcs_have_its_lines_or_none(runs):
    listed = stages(runs[0])
    assert listed["repeat_edge"]["variable"] == "padded"
    assert all("corners_generator.cpp:" in stage["source"] for stage in listed.values() if stage["source"])


def drive(*steps, **settings):
    environment = os.environ | {"HLDUMP_CAPTURE": "run.tar", **settings}
    subprocess.run([os.environ["CAPTURE_DRIVER"], *steps], env=environment, capture_output=True)
    return "run.tar"


def test_a_run_of_many_pipelines_and_threads_is_clean():
    result = ask("check", drive("layer", "threads", "plain"))
    assert result["gaps"] == [] and result["checked"]["inputs"] >= 4


def test_a_run_that_is_killed_is_unfinished():
    found = ask("check", drive("camera", "die"), status=1)["first"]
    assert (found["kind"], found["pipeline"]) == ("unfinished", "corners_instrumented")
    assert ask("check", "run.tar", "--partial")["checked"]["stages"] > 5


def test_a_run_that_aborts_keeps_halides_message():
    found = ask("check", drive("fail"), status=1)["first"]
    assert found["kind"] == "unfinished" and "has type uint8" in found["message"]


def test_the_calls_of_a_child_are_examined_too():
    pipelines = [frame["pipeline"] for frame in ask("info", drive("camera", "fork"))["frames"]]
    assert pipelines == ["camera_instrumented", "layer_instrumented (part 2)"]
