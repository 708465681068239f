"""What rfactor or an autoscheduler rewrote is checked, and shown, as it was written."""

import io
import json
import re
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from tooling import ask, npy_bytes, read, run, stages, write_tar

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


@pytest.fixture(scope="module")
def autoscheduled(folder):
    for name in ("automatic", "plain"):
        script = SCRIPT.with_name("autoscheduled_pipeline.py")
        run("run", "-o", f"auto_{name}.tar", "--", sys.executable, script, name, cwd=folder)
    return folder / "auto_automatic.tar"


def test_funcs_that_an_autoscheduler_inlined_away_are_printed_and_blamed(autoscheduled, folder):
    assert ask("check", autoscheduled, "--frame", 0)["clean"]
    first = ask("check", autoscheduled, status=1)["first"]
    assert (first["kind"], first["stage"], first["coord"]) == ("nan", "root", [30, 20])
    assert first["source_text"] == "root[x, y] = hl.sqrt(shifted[x, y])"
    expected = np.arange(48 * 64, dtype=np.float32).reshape(48, 64)
    np.testing.assert_array_equal(read(f"{autoscheduled}:shifted", "--frame", 0)[1:-1, 2:-2], expected)
    assert ask("diff", folder / "auto_plain.tar", autoscheduled, "--frame", 0, "--rounding")["equal"]


def test_text_has_the_users_own_names_and_json_has_halides(autoscheduled):
    why = ["why", f"{autoscheduled}:out", "--at", "3,3", "--frame", 0, "--depth", 9]
    texts = [run(*words).stdout for words in (["info", autoscheduled], why)]
    assert not any(re.search(r"_im\b|lambda_|\$x", text) for text in texts) and "r.x = " in texts[1]
    assert "image_im" in run("info", f"{autoscheduled}:image_im").stdout
    assert {"image_im", "lambda_0"} < set(stages(autoscheduled))
    assert "r$x" in {rvar["name"] for step in ask(*why)["path"] for rvar in step["rvars"]}
