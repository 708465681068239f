"""check and diff on what the instrumented corner detector records."""

import io
import os
import subprocess
import tarfile

import numpy as np
import pytest
from tooling import ask, assert_reads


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
    for result in (ask("check", bad, status=1), ask("diff", good, bad, status=1)):
        assert (result["first"]["stage"], result["first"]["coord"]) == ("grey", coord)
