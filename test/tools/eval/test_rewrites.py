"""A reduction that rfactor rewrote is also checked as it was written."""

import io
import json
import re
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from tooling import ask, npy_bytes, run, write_tar

SCRIPT = Path(__file__).parents[2] / "support" / "rewritten_pipelines.py"
SUMS = [kind + split for kind in ("integers", "floats", "alternating", "whole") for split in ("_outer", "_inner")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rewrites")
    for name in ("factored", "plain"):
        run("run", "-o", f"{name}.tar", "--", sys.executable, SCRIPT, name, cwd=folder)
    return folder


def members_of(folder, pipeline):
    with tarfile.open(folder / "factored.tar") as tar:
        return [(m.name, tar.extractfile(m).read()) for m in tar if re.match(f"@|{pipeline}/", m.name)]


def test_a_wrong_rewrite_is_found_by_every_command(folder):
    path = write_tar("run.tar", members_of(folder, "saturating"))
    (found,) = ask("check", path, status=1)["findings"]
    assert (found["kind"], found["stage"], found["update"]) == ("mismatch", "saturating", 0)
    assert "rfactor" in found["likely_causes"][0] and "RDom(0, 4)" in found["expression"]
    assert (found["reached"]["stored"], found["reached"]["expected"]) == (5, "255")
    assert ask("why", path)["origin"]["kind"] == "mismatch"
    assert ask("diff", folder / "plain.tar", path, status=1)["cause"]["stage"] == "saturating"
    assert ask("check", folder / "plain.tar")["clean"]


@pytest.mark.parametrize("pipeline", [*SUMS, "twice", "least", "product", "histogram"])
def test_a_right_rewrite_is_clean(folder, pipeline):
    result = ask("check", write_tar("run.tar", members_of(folder, pipeline)))
    assert result["clean"] and not any("rfactor" in note for note in result["notes"])


def test_a_wrong_intermediate_is_not_laid_on_the_rewrite(folder):
    def spoiled(name, content):
        if not name.endswith(".npy") or "/integers_outer" not in name:
            return content
        values = np.load(io.BytesIO(content))
        (values[0] if values.ndim == 2 else values)[...] += 1
        return npy_bytes(values)

    members = [(name, spoiled(name, content)) for name, content in members_of(folder, "integers_outer")]
    findings = ask("check", write_tar("run.tar", members), "--all", status=1)["findings"]
    assert [(found["kind"], found["stage"]) for found in findings] == [("mismatch", "integers_outer_intm")]


def test_a_capture_without_the_written_form_says_so(folder):
    def stripped(name, content):
        if not name.startswith("@algorithms/"):
            return content
        algorithm = json.loads(content)
        for func in algorithm["funcs"]:
            for definition in func["definitions"]:
                definition.pop("written", None)
        return json.dumps(algorithm).encode()

    members = [(name, stripped(name, content)) for name, content in members_of(folder, "saturating")]
    notes = ask("check", write_tar("run.tar", members))["notes"]
    assert "the capture has saturating only as rfactor rewrote it, not as it was written" in notes
