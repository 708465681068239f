"""Funcs that a capture does not hold, against NumPy, and the lines where they were written."""

import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from tooling import ask, assert_reads, read, refusal, run, stages, write_tar

SCRIPT = Path(__file__).parents[1] / "support" / "unstored_funcs.py"


def capture_of(folder, *gains, **settings):
    shutil.copy(SCRIPT, folder)
    run("run", "-o", "run.tar", "--", sys.executable, SCRIPT.name, *gains, cwd=folder, env=os.environ | settings)
    return folder / "run.tar"


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    """The second frame takes the logarithm of negative numbers."""
    return capture_of(tmp_path_factory.mktemp("unstored"), 1, -1)


@pytest.fixture(scope="module")
def expected(frames):
    """What NumPy makes of each Func, over the region that the output needs."""
    image = np.load(frames.with_name("image.npy"))
    edged = np.pad(image, ((1, 211), (1, 1)), "edge").astype(np.int32)
    across = edged[:, :-2] + edged[:, 2:]
    boxed = across[:-2] + across[1:-1] + across[2:]
    counts = np.bincount(image.ravel(), minlength=256).astype(np.int32)
    totals = counts.cumsum(dtype=np.int32)
    return {
        "edged": edged.astype(np.uint8),
        "levels[0]": across,
        "levels[1]": boxed,
        "parts.0": boxed // 16,
        "counts.pure": counts * 0,
        "counts.update(0)": counts,
        "counts.update(1)": totals,
        "counts_in_*": totals,
        "in_vector": totals[edged[1:-1, 1:-1]] + boxed // 16,
    }


def members_of(path):
    with tarfile.open(path) as archive:
        return [(member.name, archive.extractfile(member).read()) for member in archive]


def with_algorithm(path, edit):
    def edited(name, content):
        if not name.startswith("@algorithms/"):
            return content
        algorithm = json.loads(content)
        edit(algorithm)
        return json.dumps(algorithm).encode()

    return write_tar("edited.tar", [(name, edited(name, content)) for name, content in members_of(path)])


def line_with(text):
    ((number, line),) = [pair for pair in enumerate(SCRIPT.read_text().splitlines(), 1) if text in pair[1]]
    return f"{SCRIPT.name}:{number}", line


def test_every_kind_of_unstored_func_has_numpys_values(frames, expected):
    for name, values in expected.items():
        assert_reads(f"{frames}:{name}", values, "--frame", 0)
    logarithms = read(f"{frames}:parts.1", "--frame", 0)
    np.testing.assert_allclose(logarithms, np.log(expected["edged"][1:-1, 1:-1] + 1.0), rtol=1e-6)


def test_so_has_a_func_inside_a_gpu_kernel(tmp_path, expected):
    pocl = {"HL_OCL_PLATFORM_NAME": "Portable", "POCL_CACHE_DIR": str(tmp_path / "pocl")}
    path = capture_of(tmp_path, 1, HL_JIT_TARGET="host-opencl", **pocl)
    assert "recomputed (inside a device kernel)" in run("print", f"{path}:in_vector").stdout
    assert_reads(f"{path}:in_vector", expected["in_vector"])


def test_each_frame_is_recomputed_from_its_own_arguments(frames, expected):
    rows = ask("stats", frames, "--stage", "parts.1")["stages"]
    assert [row["nan"] for row in rows] == [0, np.count_nonzero(expected["edged"][1:-1, 1:-1] > 1)]


def test_a_window_has_halides_coordinates(frames, expected):
    shown = ask("print", f"{frames}:levels[0]", "--window", "3:6,-1:1", "--frame", 0)
    assert shown["region"] == {"min": [0, -1], "extent": [64, 260]}
    assert shown["values"] == expected["levels[0]"][0:2, 3:6].tolist()


def test_what_was_recomputed_says_so(frames):
    for command, *rest in (["print"], ["stats"], ["convert", "a.npy"], ["convert", "a.png"], ["info"]):
        for name, words in (("in_vector", "recomputed (inside a vectorized loop)"), ("counts", None)):
            arguments = (command, f"{frames}:{name}", *rest, "--frame", 0)
            text = run(*arguments).stdout
            assert words in text if words else "recomputed" not in text
            assert f'"recomputed": {json.dumps(bool(words))}' in json.dumps(ask(*arguments))


def test_only_stored_stages_are_taken_unasked(frames):
    assert not any(row["recomputed"] for row in ask("stats", frames)["stages"])
    assert "--stage '*'" in run("stats", frames).stdout
    everything = {row["stage"] for row in ask("stats", frames, "--stage", "*")["stages"]}
    assert everything == set(stages(frames)) - {"noise"}
    assert ask("print", f"{frames}:counts*", "--frame", 0)["stage"] == "counts"


def test_a_func_with_no_useful_region_is_shown_around_a_coordinate(frames):
    assert "no region" in refusal("print", f"{frames}:noise", "--frame", 0)
    assert ask("print", f"{frames}:noise", "--at", 1000, "--frame", 0)["values"] == [
        x * 7 % 256 for x in range(997, 1004)
    ]


def test_updates_are_chosen_by_pattern_and_counted_from_zero(frames):
    rows = ask("stats", frames, "--stage", "counts.update(*)", "--frame", 0)["stages"]
    assert [row["stage"] for row in rows] == ["counts.update(0)", "counts.update(1)"]
    assert "counts has 2 updates" in refusal("print", f"{frames}:counts.update(2)")


def test_values_that_need_a_missing_input_are_not_made_up(frames):
    write_tar("less.tar", [member for member in members_of(frames) if "/@arguments/gain." not in member[0]])
    shown = ask("print", "less.tar:parts.1", "--window", "0:2,0", "--frame", 0)
    assert shown["values"] == [[None, None]] and "gain" in shown["warnings"][0]
    assert "gain" in refusal("convert", "less.tar:parts.1", "zeros.npy", "--frame", 0)


def test_a_filtered_stage_is_recomputed_and_a_named_copy_is_recorded(tmp_path, frames, expected):
    copy = next(name for name in stages(frames) if name.startswith("counts_in_"))
    assert "recomputed (only copies its producer)" in run("info", frames).stdout
    assert "name it in HLDUMP_FILTER" in run("info", frames).stdout
    path = capture_of(tmp_path, 1, HLDUMP_FILTER=copy, HLDUMP_ARGUMENTS="on")
    assert [name for name, stage in stages(path).items() if not stage["recomputed"]] == [copy]
    assert_reads(f"{path}:counts", expected["counts.update(1)"])
    assert_reads(f"{path}:out", read(f"{frames}:out", "--frame", 0))


def test_info_gives_what_each_stage_costs(frames):
    listed = stages(frames)
    with tarfile.open(frames) as archive:
        sizes = [member.size for member in archive if "/1/wide/" in member.name]
    assert listed["wide"]["bytes"] == sum(512 + -(-size // 512) * 512 for size in sizes)
    assert listed["wide"]["times_computed"] == pytest.approx(3 * 256 / 258)
    assert listed["out"]["times_computed"] == 1
    words = [line for line in run("info", frames, "--frame", 0).stdout.splitlines() if "times the room" in line]
    assert len(words) == 1 and "computed 3.0 times" in words[0] and "HLDUMP_FILTER=-wide" in words[0]


def test_a_damaged_algorithm_leaves_the_stored_stages_readable(frames):
    path = with_algorithm(frames, lambda algorithm: algorithm.update(lines=7))
    assert "algorithm" in ask("info", path, status=2)["error"]
    assert "algorithm" in refusal("stats", f"{path}:parts")
    run("stats", f"{path}:out")


def test_each_definition_has_its_line(frames):
    counts = stages(frames)["counts"]
    for entry, text in zip([counts, *counts["updates"]], ("counts[x] =", "] += 1", "counts[step.x] +="), strict=True):
        place, line = line_with(text)
        assert entry["source"].endswith(place) and entry["source_text"] == line
        assert any(place in row and line in row for row in run("info", frames).stdout.splitlines())


def test_a_finding_quotes_its_line(frames):
    place, line = line_with("parts[x, y] =")
    first = ask("check", frames, status=1)["first"]
    assert first["source"].endswith(place) and first["source_text"] == line
    assert line in run("check", frames, status=1).stdout


def test_unnamed_funcs_are_told_apart(frames):
    listed = stages(frames)
    variables = {name: stage["variable"] for name, stage in listed.items() if stage["variable"]}
    assert sorted(variables.values()) == ["edged", "levels[0]", "levels[1]"]
    # It shares its line with levels[1], whose name it must not take.
    (inner,) = [stage for name, stage in listed.items() if name.startswith("sum")]
    assert inner["source"].endswith(line_with("hl.sum")[0])
    assert inner["neighbours"] == "made from image; used by parts"
    assert inner["updates"][0]["definition"] in run("info", frames).stdout


def test_a_line_is_found_in_a_checkout_elsewhere_and_after_an_edit(frames):
    def move(algorithm):
        algorithm.update(json.loads(json.dumps(algorithm).replace(str(frames.parent), "/gone/checkout")))

    path = with_algorithm(frames, move)
    assert stages(path)["out"]["source_text"] is None
    Path(SCRIPT.name).write_bytes(b"\n\n" + SCRIPT.read_bytes().replace(b"\n", b"\r\n").replace(b"* 7", b"* 8"))
    assert stages(path)["out"]["source_text"] == line_with("out[x, y] =")[1]
    assert stages(path)["noise"]["source_text"] is None


@pytest.mark.parametrize("name", ["private.txt", "pipe"])
@pytest.mark.parametrize("line_hash", [None, "", "0123456789ABCDEF"])
def test_a_capture_cannot_have_any_other_text_shown(frames, name, line_hash):
    Path("private.txt").write_text("not for the capture's author\n")
    os.mkfifo("pipe")
    place = f"{Path(name).resolve()}:1"

    def aim(algorithm):
        algorithm["lines"] = {} if line_hash is None else {place: line_hash}
        for func in algorithm["funcs"]:
            func["definitions"][0]["source"] = place

    path = with_algorithm(frames, aim)
    for text in (json.dumps(ask("info", path)), run("check", path, status=1).stdout):
        assert place in text and "author" not in text


def test_one_hint_says_how_to_get_lines(frames):
    def strip(algorithm):
        for func in algorithm["funcs"]:
            for definition in func["definitions"]:
                definition.pop("source", None)

    path = with_algorithm(frames, strip)
    assert run("info", path).stdout.count("-g1") == run("check", path, "--all", status=1).stdout.count("-g1") == 1
    assert "-g1" not in run("info", frames).stdout
