"""Runs each command on a long input and on one ten times as long, to show that nothing is quadratic.

Times are of the processor, in the whole process. The commands print JSON, which takes more room than text.
"""

import argparse
import io
import json
import resource
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

HEAP_LIMIT = 300_000_000
TARGET_RATIO = 12
SIDE = 16

Members = Iterator[tuple[str, bytes]]


@cache
def picture(value: float) -> bytes:
    stream = io.BytesIO()
    np.save(stream, np.full((SIDE, SIDE), value, np.float32))
    return stream.getvalue()


def algorithm(stages: int) -> bytes:
    """s0(x, y) = 0, and each later stage adds 1 to the one before."""

    def func(n: int) -> dict[str, object]:
        nodes: list[object] = [["var", "int32", [], "x"], ["var", "int32", [], "y"]]
        nodes.append(["const", "float32", [], str(min(n, 1))])
        if n > 0:
            nodes += [["read", "float32", [0, 1], f"s{n - 1}", 0], ["add", "float32", [3, 2]]]
        definition = {"stores": [{"at": [0, 1], "values": [len(nodes) - 1]}], "nodes": nodes}
        return {"name": f"s{n}", "args": ["x", "y"], "types": ["float32"], "definitions": [definition]}

    return json.dumps({"version": 1, "funcs": [func(n) for n in range(stages)]}).encode()


def frames(folders: Iterable[str], stages: int, *, places: Iterable[int] = (0,), error: float = 0) -> Members:
    """Each stage has a record at each of the places in x. `error` is added to all but the first stage."""
    listed = [{"name": f"s{n}", "type": "float32", "rank": 2, "output": n == stages - 1} for n in range(stages)]
    begin = json.dumps({"stages": listed}).encode()
    yield "@capture.json", b'{"version": 1}'
    yield "@algorithms/A.json", algorithm(stages)
    for folder in folders:
        yield f"{folder}/@begin.json", begin
        yield f"{folder}/@algorithm.json", b'{"id": "A"}'
        for n in range(stages):
            for record, x in enumerate(places):
                yield f"{folder}/s{n}/{record}@{x},0.npy", picture(n + error if n > 0 else 0)
        yield f"{folder}/@end.json", b'{"result": 0}'


def write_tar(path: Path, members: Members) -> None:
    with path.open("wb") as file:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            file.write(member.tobuf(tarfile.USTAR_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE))
        file.write(bytes(2 * tarfile.BLOCKSIZE))


# The smaller size, how many records each unit has, and the capture.
SHAPES: dict[str, tuple[int, int, Callable[[int, float], Members]]] = {
    "frames": (500, 10, lambda n, error: frames((f"p/{i}" for i in range(n)), 10, error=error)),
    "pipelines": (500, 2, lambda n, error: frames((f"p${i}/0" for i in range(n)), 2, error=error)),
    "stages": (1000, 1, lambda n, error: frames(["p/0"], n, error=error)),
    "records": (5000, 2, lambda n, error: frames(["p/0"], 2, places=range(0, n * SIDE, SIDE), error=error)),
    "islands": (500, 2, lambda n, error: frames(["p/0"], 2, places=range(0, n * 400_000, 400_000), error=error)),
}

COMMANDS = ["info a.tar", "stats a.tar", "check a.tar", "check wrong.tar", "diff a.tar a.tar", "diff a.tar wrong.tar"]
# What `convert` wrote is read back, which covers the arrays of a container and the files of a folder.
CONVERSIONS = [
    command
    for output in ("out/a.h5", "out/a.safetensors", "out/a.npz")
    for command in (f"convert a.tar {output}", f"stats {output}")
] + ["convert a.tar files/ --format npy", "stats files", "diff files a.tar"]

MORE_COMMANDS = {"frames": CONVERSIONS, "stages": [*CONVERSIONS, "stats out --stage a.npz/*"]}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tool: Path, command: str, folder: Path, values: int) -> float:
    """prlimit caps the heap and all other private memory, so a run that ends well stayed under it."""
    arguments = ["prlimit", f"--data={HEAP_LIMIT}", str(tool), *command.split(), "--json"]
    before = children_seconds()
    process = subprocess.run(arguments, cwd=folder, capture_output=True)
    seconds = children_seconds() - before
    if process.returncode != int("wrong" in command):
        sys.exit(f"{command} ended with status {process.returncode}: {process.stderr.decode()[-1000:]}")
    result = json.loads(process.stdout)
    if command.startswith("stats"):
        seen = sum(stage["count"] for stage in result["stages"])
    else:
        seen = result.get("compared", result.get("checked", {}).get("values", values))
    if seen != values:
        sys.exit(f"{command} saw {seen} values, and not {values}")
    return seconds


def bench_shape(tool: Path, shape: str, folder: Path, repeats: int) -> None:
    small, records, members = SHAPES[shape]
    print(f"\n{shape:<38}{small:>10,}{10 * small:>10,}{'ratio':>8}")
    sizes = {size: folder / str(size) for size in (small, 10 * small)}
    for size, place in sizes.items():
        (place / "out").mkdir(parents=True)
        write_tar(place / "a.tar", members(size, 0))
        write_tar(place / "wrong.tar", members(size, 0.5))
    for command in COMMANDS + MORE_COMMANDS.get(shape, []):
        short, long = (
            min(measure(tool, command, place, size * records * SIDE**2) for _ in range(repeats))
            for size, place in sizes.items()
        )
        verdict = "" if long <= TARGET_RATIO * short else f"  above the target of {TARGET_RATIO}"
        print(f"{command:<38}{short:>8.3f} s{long:>8.3f} s{long / short:>8.1f}{verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hldump", type=Path, help="the tool, such as build/bin/hldump")
    parser.add_argument("--dir", type=Path, help="where to put up to 1 GB of files for a while")
    parser.add_argument("--only", choices=SHAPES, action="append")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"Processor time, the least of {options.repeats}; the heap is capped at {HEAP_LIMIT // 10**6} MB.")
    for shape in options.only or SHAPES:
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            bench_shape(options.hldump.resolve(), shape, Path(folder), options.repeats)


if __name__ == "__main__":
    main()
