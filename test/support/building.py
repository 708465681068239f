"""Builds and runs programs as a user would, and tells whose dump they left."""

import os
import subprocess
from pathlib import Path

import numpy as np
import tifffile

ROOT = Path(__file__).parents[2]
HOST_TARGET = os.environ["HOST_TARGET"]
RAMP_MAIN = ROOT / "test/support/ramp_main.c"
RAMP = np.fromfunction(lambda c, y, x: 7 + (x - 1) + 100 * y + 10000 * c, (3, 8, 40)).astype(np.uint16)


def run(*arguments, env=None, **options):
    """Returns the standard output of a command that must succeed."""
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    result = subprocess.run(arguments, env=environment, capture_output=True, text=True, timeout=1500, **options)
    assert result.returncode == 0, f"{' '.join(map(str, arguments))}\n{result.stdout}{result.stderr}"
    assert "could not instrument all of" not in result.stderr, result.stderr
    return result.stdout


def halide_include():
    folders = os.environ["HALIDE_INCLUDES"].split(":")
    return next(folder for folder in folders if Path(folder, "HalideRuntime.h").exists())


def includes():
    return [f"-I{ROOT}/runtime/include", f"-I{halide_include()}"]


def generate_ramp(path, target=HOST_TARGET, function="ramp", emit="object", **parameters):
    """`path` has the extension that the generator gives such an output."""
    name = path.name.split(".")[0]
    options = ["-g", "ramp", "-f", function, "-n", name, "-e", emit, "-o", path.parent]
    run(
        os.environ["RAMP_GENERATOR"],
        *options,
        f"target={target}",
        *(f"{key}={value}" for key, value in parameters.items()),
    )
    return path


def configure_and_build(source, build, *options):
    run(os.environ["CMAKE"], "-G", "Ninja", "-S", source, "-B", build, *options)
    run(os.environ["CMAKE"], "--build", build)
    return build


def writer_of(path):
    """Returns "hldump" or "Halide" for a TIFF of the ramp, whose values must be right."""
    with tifffile.TiffFile(path) as tiff:
        np.testing.assert_array_equal(tiff.asarray(), RAMP, strict=True)
        return "hldump" if '"halide_min": [-1, 0, 0]' in tiff.pages[0].description else "Halide"


def winner_in(folder, *command, env=None):
    """Runs a program that dumps the ramp. Whatever it says of hldump_is_active must be true."""
    (folder / "stage.tiff").unlink(missing_ok=True)
    said = run(*command, cwd=folder, env=env).splitlines()
    writer = writer_of(folder / "stage.tiff")
    assert ("not active" if writer == "hldump" else "active") not in said
    return writer
