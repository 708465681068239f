"""Times `hldump why` for one pixel against `hldump stats`, on captures of stencil stages in the page cache.

The times are of the whole process.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from definitions import X, Y, algorithm_members, func, image, read
from tool_bench import seconds
from tooling import argument_members, capture, frame, tiles

TARGET_SHARE = 0.1
WEIGHT = 0.1875


def write_stencils(path: Path, count: int, width: int, height: int, tile: int | None) -> None:
    """Five-point stencils, of which every other one is inlined. NumPy adds in another order, as a compiler may."""
    given = plane = np.random.default_rng(0).random((height + 2 * count, width + 2 * count), np.float32)
    funcs, stages, at = [], dict[str, object](), partial(image, "in")
    for margin in reversed(range(count)):
        name, is_inlined = f"blur{count - margin}" if margin else "out", margin % 2 == 1
        total = at(X - 1, Y) + at(X + 1, Y) + at(X, Y - 1) + at(X, Y + 1) + at(X, Y)
        funcs.append(func(name, total * WEIGHT, inlined=is_inlined))
        at = partial(read, name)
        plane = (plane[1:-1, 1:-1] + plane[2:, 1:-1] + plane[:-2, 1:-1] + plane[1:-1, 2:] + plane[1:-1, :-2]) * WEIGHT
        stages[name] = "inlined" if is_inlined else tiles(plane, tile or max(plane.shape), (-margin, -margin))
    capture(path, frame(stages), argument_members({"in": given}, mins=[-count, -count]), algorithm_members(funcs))


def ask(*command: object) -> Any:
    return json.loads(subprocess.check_output([*map(str, command), "--json"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hldump", type=Path, help="the tool, such as build/bin/hldump")
    parser.add_argument("--dir", type=Path, help="where to put 240 MB of files for a while")
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()

    print(f"\n{'8 stencils at 12 megapixels, 4 stored':<38}{'why':>10}{'stats':>10}{'share':>8}{'start-up':>10}")
    for label, tile in (("one record each", None), ("in tiles of 256x256", 256)):
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            path = Path(folder) / "stencils.tar"
            write_stencils(path, 8, 4000, 3000, tile)
            why = partial(ask, options.hldump, "why", f"{path}:out", "--at", "2000,1500")
            if why()["origin"]["kind"] != "input" or len(why()["path"]) != 9:
                sys.exit("the tool's answer is wrong")
            start = partial(subprocess.check_output, [options.hldump, "--version"])
            works = (why, partial(ask, options.hldump, "stats", path), start)
            times = [[seconds(work) for work in works] for _ in range(options.repeats)]
        ours, stats, start_up = (statistics.median(column) for column in zip(*times, strict=True))
        verdict = "" if ours / stats < TARGET_SHARE else f"  above the target of {TARGET_SHARE}"
        print(f"{label:<38}{ours:>8.3f} s{stats:>8.3f} s{ours / stats:>8.3f}{start_up:>8.3f} s{verdict}", flush=True)


if __name__ == "__main__":
    main()
