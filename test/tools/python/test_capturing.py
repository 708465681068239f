"""hldump.instrument and hldump.capture, on Halide's own Python objects."""

import inspect
import math
import os
import subprocess
import sys
from pathlib import Path

import halide as hl
import hldump
import numpy as np
import pytest
from captures import read_capture
from dumping import assert_same
from reports import assert_is_the_tools
from tooling import changed, run

x, y = hl.Var("x"), hl.Var("y")
IMAGE = np.random.default_rng(3).uniform(5, 9, (12, 16)).astype(np.float32)


class Gradient:
    """An input with a boundary condition, inlined and unnamed Funcs, an update, and tiles."""

    def __init__(self):
        self.input, self.scale = hl.ImageParam(hl.Float(32), 2, "image"), hl.Param(hl.Int(32), "scale")
        edge = hl.BoundaryConditions.repeat_edge(self.input)
        gain, amplitude, total, self.out = hl.Func("gain"), hl.Func("amplitude"), hl.Func(), hl.Func("out")
        gain[x, y] = hl.sqrt(edge[x, y] - 4)
        self.gain_line = inspect.currentframe().f_lineno - 1
        amplitude[x, y] = gain[x + 1, y] - gain[x, y]
        r = hl.RDom([(-1, 3)])
        total[x, y] = hl.f32(0)
        total[x, y] += amplitude[x, y + r.x]
        self.out[x, y] = hl.require(self.scale > 0, total[x, y] * self.scale)
        xi, yi = hl.Var(), hl.Var()
        self.out.tile(x, y, xi, yi, 8, 4)
        amplitude.compute_at(self.out, x)
        hldump.instrument(self.out)

    def __call__(self, image=IMAGE, scale=2):
        self.scale.set(scale)
        self.input.set(hl.Buffer(image))
        return np.array(self.out.realize([16, 12]))


@pytest.fixture(scope="module")
def gradient():
    return Gradient()


def ramp_func(name, step=3):
    func = hl.Func(name)
    func[x] = x * step
    return func


def test_values_are_numpys(gradient):
    with hldump.capture("new folder/run.tar"):
        result = gradient()
    opened = hldump.open("new folder/run.tar")
    gain = np.sqrt(np.pad(IMAGE, [(1, 1), (0, 1)], "edge") - 4)
    assert_same(opened["out"].values, result)
    assert_same(opened["image"].values, IMAGE)
    assert opened["amplitude"].mins == (0, -1) and not opened["amplitude"].recomputed
    np.testing.assert_allclose(opened["amplitude"], np.diff(gain), atol=1e-6)
    assert opened["gain"].mins == (0, -1) and opened["gain"].recomputed and "recomputed" in repr(opened["gain"])
    np.testing.assert_allclose(opened["gain"], gain, rtol=1e-6)
    np.testing.assert_allclose(opened["total"], result / 2, atol=1e-6)
    assert_same(opened["total.pure"].values, np.zeros_like(result))
    assert {"image", "scale", opened["gain"].name, opened["total"].name} < set(opened)
    report = hldump.check("new folder/run.tar")
    assert report and report.checked.verified == report.checked.values > 0


def test_a_nan_is_traced_to_its_line(gradient):
    image = IMAGE.copy()
    image[5, 7] = 3
    with hldump.capture("bad.tar"):
        gradient(image)
    report = hldump.check("bad.tar")
    assert (report.first.kind, report.first.stage, report.first.coord) == ("nan", "gain", (7, 5))
    assert report.first.source == f"{__file__}:{gradient.gain_line}"
    assert_is_the_tools(report, "check", "bad.tar")

    traced = hldump.why("bad.tar", "out", (7, 5))
    assert (traced.path[0].stage, traced.path[0].coord) == ("out", (7, 5)) and math.isnan(traced.path[0].value)
    assert (traced.origin.kind, traced.path[-1].stage, traced.path[-1].reads[0].value) == ("nan", "gain", 3)
    assert_is_the_tools(traced, "why", "bad.tar", "--stage", "out", "--at", "7,5")
    assert hldump.why("bad.tar").origin == traced.origin


def test_a_difference_is_traced_to_its_cause(gradient):
    for path, image in [("a.tar", IMAGE), ("b.tar", changed(IMAGE, (5, 7), 20))]:
        with hldump.capture(path):
            gradient(image)
    report = hldump.diff("a.tar", "b.tar", rounding=True)
    assert (report.cause.kind, report.cause.stage, report.cause.coord) == ("input", "image", (7, 5))
    assert_is_the_tools(report, "diff", "a.tar", "b.tar", "--rounding")
    traced = hldump.why("a.tar", other="b.tar")
    assert (traced.path[-1].value, traced.path[-1].value_b) == (IMAGE[5, 7], 20)
    assert_is_the_tools(traced, "why", "a.tar", "b.tar")


def test_a_changed_definition_is_shown():
    for path, step in [("a.tar", 3), ("b.tar", 4)]:
        with hldump.capture(path):
            func = ramp_func("ramp", step)
            hldump.instrument(func)
            func.realize([4])
    report = hldump.diff("a.tar", "b.tar")
    assert report.cause.kind == "definition" and [part.text for part in report.cause.change.b.parts] == ["4"]
    assert_is_the_tools(report, "diff", "a.tar", "b.tar")


def test_only_calls_inside_the_block_are_recorded_and_options_end_with_it(gradient):
    with hldump.capture("run.tar", frames=[0, 2], filter=["out"], limit="1M"):
        for _ in range(4):
            gradient()
    gradient()
    assert [each.number for each in hldump.open("run.tar").frames] == [0, 2]
    assert hldump.check("run.tar").coverage.filtered > 0
    os.chmod("run.tar", 0o600)
    with hldump.capture("run.tar"):
        gradient()
        gradient()
    assert len(hldump.open("run.tar").frames) == 2 and hldump.check("run.tar").coverage.filtered == 0
    assert os.listdir() == ["run.tar"] and os.stat("run.tar").st_mode & 0o777 == 0o600


def test_an_older_capture_cannot_pass_for_a_new_one(gradient, tmp_path):
    (tmp_path / "run.tar").write_text("older")
    with pytest.raises(hldump.Error, match="nothing was captured.*still there.*hldump.instrument"):
        with hldump.capture("run.tar"):
            ramp_func("plain").realize([4])
    assert os.listdir() == ["run.tar"] and (tmp_path / "run.tar").read_text() == "older"


@pytest.mark.parametrize("fault", ["requirement", "output too small"])
def test_a_failed_call_is_in_the_capture(gradient, fault):
    with pytest.raises(hl.HalideError), hldump.capture("run.tar"):
        gradient()
        if fault == "requirement":
            gradient(scale=0)
        else:
            gradient.out.realize(hl.Buffer(hl.Float(32), [2, 2]))
    report = hldump.check("run.tar")
    assert (report.first.kind, report.first.frame) == ("failed", 1)
    assert_is_the_tools(report, "check", "run.tar")


def test_a_pipeline_instrumented_twice_is_recorded_once():
    shared, a, b = ramp_func("shared"), hl.Func("a"), hl.Func("b")
    a[x], b[x] = shared[x] + 1, shared[x] + 2
    shared.compute_root()
    pipeline = hl.Pipeline([a, b])
    for _ in range(2):
        hldump.instrument(pipeline, stages=["shared", "b"], algorithm=False)
    outputs = [np.zeros(5, np.int32) for _ in range(2)]
    with hldump.capture("run.tar"):
        pipeline.compile_to_callable([])(*outputs)
    opened = hldump.open("run.tar")
    assert len(opened.frames) == 1 and list(opened) == ["shared", "b"]
    assert_same(opened["b"].values, outputs[1])
    assert hldump.check("run.tar").checked.verified == 0


def test_stages_that_halide_does_not_compute_are_no_gap():
    wanted = hl.Param(hl.Bool(), "wanted")
    optional, source, cached, out = ramp_func("optional"), ramp_func("source"), hl.Func("cached"), hl.Func("out")
    cached[x] = source[x] * 3
    out[x] = hl.select(wanted, optional[x], 7) + cached[x]
    optional.compute_root()
    source.compute_at(cached, hl.Var.outermost())
    cached.compute_root().memoize()
    hldump.instrument(out)
    with hldump.capture("run.tar"):
        for is_wanted, size in ((True, 5), (False, 5), (True, 0)):
            wanted.set(is_wanted)
            out.realize([size])
    assert [len(frame.records) for frame in read_capture(Path("run.tar")).frames.values()] == [4, 2, 0]
    report = hldump.check("run.tar")
    assert report and report.checked.verified == report.checked.values, report.text


def test_bad_arguments(gradient, tmp_path):
    with pytest.raises(TypeError, match="not Var"):
        hldump.instrument(x)
    with pytest.raises(hldump.Error, match="Func empty has no definition"):
        hldump.instrument(hl.Func("empty"))
    with pytest.raises(hldump.Error, match="Pipeline is undefined"):
        hldump.instrument(hl.Pipeline())
    (tmp_path / "file").touch()
    for path, options, message in [
        ("run.tar", {"limit": "lots"}, "expected a size"),
        ("run.tar", {"frames": []}, "selects nothing"),
        ("run-{n}.tar", {}, "one ordinary file"),
        (".", {}, "one ordinary file"),
        ("file/run.tar", {}, "cannot write"),
    ]:
        with pytest.raises(hldump.Error, match=message), hldump.capture(path, **options):
            pytest.fail("the block ran")
    with hldump.capture("run.tar"):
        with pytest.raises(hldump.Error, match="one at a time"), hldump.capture("inner.tar"):
            pytest.fail("the block ran")
        gradient()
    assert sorted(os.listdir()) == ["file", "run.tar"] and hldump.check("run.tar")


PROGRAM = """import halide as hl
x, f = hl.Var(), hl.Func("f")
f[x] = hl.log(hl.f32(x - 2))
"""


def test_lines_are_noted_when_halide_is_imported_second(tmp_path):
    capturing = "with hldump.capture('run.tar'):\n    hldump.instrument(f)\n    f.realize([4])\n"
    (tmp_path / "program.py").write_text(f"import hldump\n{PROGRAM}{capturing}")
    result = subprocess.run([sys.executable, "program.py"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert hldump.check("run.tar").first.source == f"{tmp_path}/program.py:4"


@pytest.mark.parametrize("addition", ["", "import hldump\nhldump.instrument(f)\n"])
def test_the_installed_command_runs_a_program(tmp_path, addition):
    (tmp_path / "program.py").write_text(f"{PROGRAM}{addition}f.realize([4])\n")
    assert "captured 1 call of 1 pipeline" in run("run", "-o", "run.tar", "--", sys.executable, "program.py").stderr
    assert hldump.check("run.tar").first.source == f"{tmp_path}/program.py:3"
