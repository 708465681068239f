"""Times the hldump tool against NumPy one-liners, on files in the page cache.

NumPy's times include numpy.load but not Python's start; the tool's are of the whole process.
"""

import argparse
import io
import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

HEAP_LIMIT = 256_000_000
TARGET_RATIO = 3


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Tool:
    def __init__(self, program: Path) -> None:
        # prlimit caps the heap and all other private memory, so a run that ends well stayed under it.
        self.command = ["prlimit", f"--data={HEAP_LIMIT}", str(program)]

    def run(self, *arguments: object) -> Any:
        return json.loads(subprocess.check_output([*self.command, *map(str, arguments), "--json"]))


def numpy_stats(path: Path) -> tuple[float, float, float, bool]:
    a = np.load(path)
    return a.min(), a.max(), a.mean(), np.isnan(a).any()


def numpy_diff(a: Path, b: Path) -> bool:
    return np.allclose(np.load(a), np.load(b))


def race(label: str, ours: Callable[[], object], theirs: Callable[[], object], repeats: int) -> None:
    """Alternates the two, so that a busy spell slows both."""
    times = [(seconds(ours), seconds(theirs)) for _ in range(repeats)]
    mine, peer = (statistics.median(side) for side in zip(*times, strict=True))
    verdict = "" if peer / mine >= TARGET_RATIO else f"  below the target of {TARGET_RATIO}"
    print(f"{label:<38}{mine:>8.3f} s{peer:>8.3f} s{peer / mine:>8.1f}{verdict}", flush=True)


def bench_files(tool: Tool, folder: Path, size: int, dtype: str, repeats: int) -> None:
    a, same, close = (folder / f"{name}.npy" for name in ("a", "same", "close"))
    shape = (size // np.dtype(dtype).itemsize // 4000, 4000)
    rng = np.random.default_rng(0)
    is_float = np.dtype(dtype).kind == "f"
    values = rng.random(shape, np.float32).astype(dtype) if is_float else rng.integers(0, 250, shape, dtype)
    np.save(a, values)
    np.save(same, values)

    found = tool.run("stats", a)["stages"][0]
    if (found["min"], found["max"]) != (values.min(), values.max()) or not tool.run("diff", a, same)["equal"]:
        sys.exit("the tool's answer is wrong")
    race(f"stats, {dtype}", partial(tool.run, "stats", a), partial(numpy_stats, a), repeats)
    race(f"diff, {dtype}, identical", partial(tool.run, "diff", a, same), partial(numpy_diff, a, same), repeats)
    if is_float:
        np.save(close, np.nextafter(values, 2))
        within = partial(tool.run, "diff", a, close, "--rtol=1e-5", "--atol=1e-8")
        race(f"diff, {dtype}, all 1 ULP apart", within, partial(numpy_diff, a, close), repeats)


def write_small_records(path: Path, count: int) -> None:
    """One stage of rows of 32 floats, as a sliding window leaves them unmerged."""
    record = io.BytesIO()
    np.save(record, np.ones((1, 32), np.float32))
    content = record.getvalue()
    with path.open("wb") as file:
        for n in range(count):
            member = tarfile.TarInfo(f"p/0/f/{n}@{n % 125 * 32},{n // 125}.npy")
            member.size = len(content)
            file.write(member.tobuf(tarfile.USTAR_FORMAT) + content.ljust(tarfile.BLOCKSIZE, b"\0"))
        file.write(bytes(2 * tarfile.BLOCKSIZE))


def bench_records(tool: Tool, folder: Path, count: int, repeats: int) -> None:
    path = folder / "records.tar"
    write_small_records(path, count)
    if tool.run("info", path)["frames"][0]["stages"][0]["records"] != count:
        sys.exit("the tool's answer is wrong")
    print(f"\n{f'A capture of {count:,} records':<38}{'hldump':>10}{'tar -t':>10}")
    listing = partial(subprocess.run, ["tar", "-tf", str(path)], stdout=subprocess.DEVNULL, check=True)
    # The capture has no algorithm, so this times the reading of its records.
    for command, *options in (["info"], ["check", "--accept=undecided"]):
        ours = statistics.median(seconds(partial(tool.run, command, path, *options)) for _ in range(repeats))
        peer = f"{statistics.median(seconds(listing) for _ in range(repeats)):>8.3f} s" if command == "info" else ""
        print(f"{command:<38}{ours:>8.3f} s{peer}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hldump", type=Path, help="the tool, such as build/bin/hldump")
    parser.add_argument("--dir", type=Path, help="where to put up to 1.5 GB of files for a while")
    parser.add_argument("--megabytes", type=int, default=480, help="the size of each file")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    tool = Tool(options.hldump.resolve())

    print(f"Medians of {options.repeats}; the tool's heap is capped at {HEAP_LIMIT // 10**6} MB.\n")
    print(f"{f'{options.megabytes} MB npy files':<38}{'hldump':>10}{'NumPy':>10}{'ratio':>8}")
    for dtype in ("uint8", "uint16", "float32", "float64"):
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            bench_files(tool, Path(folder), options.megabytes * 10**6, dtype, options.repeats)
    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        bench_records(tool, Path(folder), options.records, options.repeats)


if __name__ == "__main__":
    main()
