"""Dumps NumPy arrays through the runtime. An array's axes are Halide's dimensions, reversed."""

import os
import subprocess

import numpy as np

# bfloat16 arrays are uint16 here, with the type named separately.
TYPES = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64".split()


def sample(type_name, shape, seed=0):
    """Returns an array to dump, and the values that it stands for."""
    rng = np.random.default_rng(seed)
    if type_name == "bfloat16":
        bits = np.asarray(rng.normal(size=shape), np.float32).view(np.uint32) & np.uint32(0xFFFF0000)
        return np.asarray(bits >> 16, np.uint16), np.asarray(bits).view(np.float32)
    if type_name.startswith("float"):
        array = np.asarray(rng.normal(size=shape), type_name)
        array.reshape(-1)[1:4] = [np.nan, -np.inf, 6e-8][: max(array.size - 1, 0)]
    elif type_name == "bool":
        array = np.asarray(rng.random(shape) < 0.5)
    else:
        limits = np.iinfo(type_name)
        array = np.asarray(rng.integers(limits.min, limits.max, shape, type_name, endpoint=True))
    return array, array


def command(path, array, type_name=None, mins=None, order=None, flags=(), program="WRITE_BUFFER"):
    """Returns the arguments and input that dump `array`, stored with its axes in `order`."""
    type_name = type_name or array.dtype.name
    code = 4 if type_name == "bfloat16" else {"i": 0, "u": 1, "b": 1, "f": 2}[array.dtype.kind]
    bits = 1 if type_name == "bool" else 8 * array.itemsize
    order = list(range(array.ndim)) if order is None else list(order)
    stored = array.transpose(order).copy()
    strides = [stored.strides[order.index(axis)] // array.itemsize for axis in range(array.ndim)]
    dims = zip(mins or [0] * array.ndim, array.shape[::-1], strides[::-1], strict=True)
    arguments = [os.environ[program], path, str(code), str(bits), *flags, *(",".join(map(str, dim)) for dim in dims)]
    return arguments, stored.tobytes() or bytes(4096)


def try_dump(path, array, env=None, run=None, **how):
    arguments, memory = command(path, array, **how)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **(run or {})}
    return subprocess.run(arguments, input=memory, env={**os.environ, **(env or {})}, timeout=120, **options)


def dump(path, array, **how):
    """Must succeed in silence."""
    result = try_dump(path, array, **how)
    assert (result.returncode, result.stderr) == (0, b"")
    return path


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
