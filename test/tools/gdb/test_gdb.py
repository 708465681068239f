"""Runs the hldump command in gdb, on a stopped process and on its core file."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import tifffile
from dumping import assert_same
from PIL import Image

SCRIPT = Path(__file__).parents[3] / "tools/gdb/hldump_gdb.py"
UP_TO_STOP = "python while 'stop' not in (gdb.selected_frame().name() or ''): gdb.selected_frame().older().select()"


def pattern(dtype, *spans):
    axes = np.meshgrid(*spans[::-1], indexing="ij")[::-1]
    return sum(axis * 10**d for d, axis in enumerate(axes)).astype(dtype)


DENSE = pattern(np.float32, range(5), range(4))
EXPECTED = {
    "dense": DENSE,
    "&dense": DENSE,
    "dense.buf": DENSE,
    "(void *) &dense.buf": DENSE,
    "$pointer": DENSE,
    "cropped": pattern(np.int16, range(-1, 3), range(2, 5)),
    "interleaved": pattern(np.uint8, range(6), range(5), range(3)),
    "untyped": pattern(np.int64, range(3), range(2), range(2)),
    "scalar": np.array(7.0),
    "truth": pattern(bool, range(3), range(2)),
    "empty": np.zeros((3, 0), np.float32),
    "flipped": DENSE[::-1, ::-1],
    "broadcast": DENSE[:, [0, 0, 0]],
    "bfloat": np.array([1, -2], np.float32),
    "large": np.arange(2200 * 2000, dtype=np.uint32).reshape(2000, 2200)[:, 1:-1],
}
REFUSED = {
    "unallocated": "no memory",
    "on_device": "on the device",
    "dangling": "Cannot access memory",
    "(halide_buffer_t *) 0": "null pointer",
    "one_and_minus_two": "not a halide_buffer_t",
    "(void *) large.buf.host": "not a buffer of numbers",
    "nobody": "No symbol",
}


def gdb(folder, commands, *arguments, script=SCRIPT, path=None):
    options = [word for command in (f"source {script}", *commands) for word in ("-ex", command)]
    path = f"{Path(os.environ['HLDUMP']).parent}:{os.environ['PATH']}" if path is None else path
    result = subprocess.run(
        [
            shutil.which("gdb"),
            "-nx",
            "-batch",
            "-iex",
            "set debuginfod enabled off",
            *options,
            os.environ["GDB_BUFFERS"],
            *arguments,
        ],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    )
    assert "Python Exception" not in result.stdout and "Traceback" not in result.stdout, result.stdout
    return result.stdout


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    gdb(folder, ["run", "generate-core-file core"])
    return folder / "core"


@pytest.fixture(scope="module", params=["process", "core"])
def session(request, tmp_path_factory, core):
    folder = tmp_path_factory.mktemp("saved")
    (folder / "kept.npy").write_text("kept")
    commands = [UP_TO_STOP]
    commands += ["set $pointer = pointer", "hldump pointer pointer.npy", "hldump reference 'a reference.NPY'", "up"]
    commands += [f"hldump {expression} {n}.npy" for n, expression in enumerate(EXPECTED)]
    commands += [f"hldump cropped cropped.{extension}" for extension in ("safetensors", "tiff", "xyz")]
    commands += ["hldump interleaved picture.png", "hldump dense", "hldump dense nowhere/x.npy"]
    commands += [f"hldump {expression} kept.npy" for expression in REFUSED]
    return folder, gdb(folder, ["run", *commands]) if request.param == "process" else gdb(folder, commands, core)


def test_every_layout_reaches_numpy(session):
    folder, output = session
    for n, expected in enumerate(EXPECTED.values()):
        assert (folder / f"{n}.npy").exists(), output
        assert_same(np.load(folder / f"{n}.npy"), expected)
    assert_same(np.load(folder / "pointer.npy"), DENSE)
    assert_same(np.load(folder / "a reference.NPY"), DENSE)


def test_other_formats_keep_the_mins(session):
    folder, output = session
    assert "Saved cropped (i16 4x3 at (-1, 2)) to cropped.tiff" in output
    assert_same(safetensors.numpy.load_file(folder / "cropped.safetensors")["cropped"], EXPECTED["cropped"])
    with tifffile.TiffFile(folder / "cropped.tiff") as tiff:
        assert_same(tiff.asarray(), EXPECTED["cropped"])
        assert json.loads(tiff.pages[0].description)["halide_min"] == [-1, 2]
    with Image.open(folder / "picture.png") as picture:
        assert_same(np.asarray(picture), EXPECTED["interleaved"].transpose(1, 2, 0))


def test_a_refusal_gives_its_cause_and_loses_nothing(session):
    folder, output = session
    for expression, cause in REFUSED.items():
        assert any(f"cannot save {expression}: " in line and cause in line for line in output.splitlines()), output
    for message in ("usage: hldump EXPR FILE", "does not write xyz", "nowhere/x.npy is not a place"):
        assert message in output
    assert (folder / "kept.npy").read_text() == "kept"
    assert not list(folder.glob(".*"))


def test_npy_needs_no_tool(tmp_path, core):
    script = tmp_path / "share/hldump" / SCRIPT.name
    script.parent.mkdir(parents=True)
    shutil.copy(SCRIPT, script)
    commands = [UP_TO_STOP, "up", "hldump dense x.npy", "hldump dense x.tiff"]
    assert "needs the hldump tool" in gdb(tmp_path, commands, core, script=script, path=str(tmp_path))
    assert_same(np.load(tmp_path / "x.npy"), DENSE)
