"""Times `hldump view` against `hldump stats` on a ten-stage, 12-megapixel capture in the page cache."""

import argparse
import io
import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

WIDTH, HEIGHT, STAGES = 4000, 3000, 10
TARGET_RATIO = 10


def write_capture(path: Path, tile: tuple[int, int], *, nan: bool = False, nudged: bool = False) -> None:
    """Stages of float32 noise. `nan` plants one from the fourth stage on; `nudged` moves every value by one ULP."""
    noise = np.random.default_rng(0).random((HEIGHT, WIDTH), np.float32)
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:

        def add(name: str, content: bytes) -> None:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

        stages = [{"name": f"s{n}", "type": "float32", "rank": 2, "output": n == STAGES - 1} for n in range(STAGES)]
        add("@capture.json", b'{"format": "hldump capture", "version": 1}')
        add("p/0/@begin.json", json.dumps({"stages": stages}).encode())
        corners = [(x, y) for y in range(0, HEIGHT, tile[1]) for x in range(0, WIDTH, tile[0])]
        for stage in range(STAGES):
            values = np.nextafter(noise + stage, 99) if nudged else noise + stage
            if nan and stage >= 3:
                values[1234, 2345] = np.nan
            for n, (x, y) in enumerate(corners):
                record = io.BytesIO()
                np.save(record, values[y : y + tile[1], x : x + tile[0]])
                add(f"p/0/s{stage}/{n}@{x},{y}.npy", record.getvalue())
        add("p/0/@end.json", b'{"result": 0}')


def timed(*command: object) -> tuple[float, Any]:
    start = time.perf_counter()
    output = subprocess.check_output([*map(str, command), "--json"])
    return time.perf_counter() - start, json.loads(output)


def race(label: str, tool: Path, runs: list[Path], headline: str, repeats: int) -> None:
    """Alternates the two, so that a busy spell slows both. With two runs, stats reads each."""
    views, stats = [], []
    for _ in range(repeats):
        seconds, report = timed(tool, "view", *runs, "-o", runs[0].with_name("report.html"))
        if not report["headline"].startswith(headline) or report["bytes"] > 50e6:
            sys.exit(f"the report is wrong: {report}")
        views.append(seconds)
        stats.append(sum(timed(tool, "stats", run)[0] for run in runs))
    view, stat = statistics.median(views), statistics.median(stats)
    verdict = "" if view / stat < TARGET_RATIO else f"  over the target of {TARGET_RATIO}"
    print(
        f"{label:<44}{view:>8.2f} s{stat:>8.2f} s{view / stat:>8.1f}{report['bytes'] / 1e6:>7.1f} MB{verdict}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hldump", type=Path, help="the tool, such as build/bin/hldump")
    parser.add_argument("--dir", type=Path, help="where to put 1 GB of files for a while")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    tool = options.hldump.resolve()

    title = f"Ten 4000x3000 float32 stages, medians of {options.repeats}"
    print(f"{title:<44}{'view':>10}{'stats':>10}{'ratio':>8}{'page':>10}")
    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        a, b = Path(folder, "a.tar"), Path(folder, "b.tar")
        for layout, tile in (("one record a stage", (WIDTH, HEIGHT)), ("128x64 tiles", (128, 64))):
            write_capture(a, tile, nan=True)
            race(f"{layout}, with a NaN", tool, [a], "First NaN: s3 at (2345, 1234)", options.repeats)
            write_capture(b, tile, nudged=True)
            race(f"{layout}, two runs, all different", tool, [a, b], "First difference: s0", options.repeats)


if __name__ == "__main__":
    main()
