"""The benchmark's Python writers. Each input line describes a buffer in shared memory; the answer is the seconds."""

import mmap
import sys
import time
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import tifffile


def widened(array: Any) -> Any:
    return array.astype(np.float32) if array.dtype == np.float16 else array


def h5py_gzip(path: str, array: Any) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=array, compression="gzip", compression_opts=1, shuffle=True, fletcher32=True)


def numpy_save(path: str, array: Any) -> None:
    # Left alone, NumPy would flag a transposed array as fortran_order and not reorder it.
    np.save(path, np.ascontiguousarray(widened(array)))


WRITERS: dict[str, Callable[[str, Any], object]] = {
    "numpy_save": numpy_save,
    "tifffile_imwrite": lambda path, array: tifffile.imwrite(path, widened(array), photometric="minisblack"),
    "tifffile_zlib": lambda path, array: tifffile.imwrite(
        path, array, compression="zlib", compressionargs={"level": 1}
    ),
    "h5py_gzip": h5py_gzip,
}


def main() -> None:
    arena = mmap.mmap(int(sys.argv[1]), 0, flags=mmap.MAP_SHARED | mmap.MAP_POPULATE)
    for line in sys.stdin:
        writer, path, type_code, offset, *dims = line.rstrip("\n").split("\t")
        dtype = np.dtype(type_code)
        shape = [int(extent) for extent in dims[::2]]
        strides = [int(stride) * dtype.itemsize for stride in dims[1::2]]
        array = np.ndarray(shape, dtype, arena, int(offset), strides)
        start = time.perf_counter()
        WRITERS[writer](path, array)
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
