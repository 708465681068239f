"""Times `hldump serve`'s first picture against `hldump check` on a 2 GB capture in the page cache."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from definitions import X, Y, algorithm_members, func, image, read
from page_driver import Report, launch_browser
from serving import Server
from tooling import argument_members, npy_bytes, ramp, save, write_tar

WIDTH, HEIGHT, STAGES = 4000, 3000, 42
FAULTY, FAULT = "s10", (2345, 1234)
TARGET_RATIO, TARGET_HEAP = 0.1, 512e6


def members(tile: tuple[int, int]) -> Iterator[tuple[str, bytes]]:
    """A chain of blurs, each an inlined sum and a stored half of it. One stored value is wrong."""
    funcs: list[Any] = []
    listed: list[dict[str, object]] = []
    for n in range(STAGES):
        left, right = (read(f"s{n - 1}", x, Y) if n else image("in", x, Y) for x in (X, X + 1))
        is_last = n == STAGES - 1
        funcs += [func(f"t{n}", left + right, inlined=True), func(f"s{n}", read(f"t{n}", X, Y) * 0.5, output=is_last)]
        listed += [{"name": f"t{n}", "not_captured": "inlined"}, {"name": f"s{n}", "output": is_last}]
    values: Any = np.random.default_rng(0).random((HEIGHT, WIDTH + STAGES), np.float32)
    yield "@capture.json", b'{"format": "hldump capture", "version": 1}'
    yield "p/0/@begin.json", json.dumps({"stages": [own | {"type": "float32", "rank": 2} for own in listed]}).encode()
    yield from algorithm_members(funcs) + argument_members({"in": values})
    for n in range(STAGES):
        values = (values[:, :-1] + values[:, 1:]) * np.float32(0.5)
        if f"s{n}" == FAULTY:
            values[FAULT[::-1]] += 1
        corners = [(x, y) for y in range(0, HEIGHT, tile[1]) for x in range(0, values.shape[1], tile[0])]
        for record, (x, y) in enumerate(corners):
            yield f"p/0/s{n}/{record}@{x},{y}.npy", npy_bytes(values[y : y + tile[1], x : x + tile[0]])
    yield "p/0/@end.json", b'{"result": 0}'


def time_check(tool: Path, capture: Path) -> float:
    start = time.perf_counter()
    first = json.loads(subprocess.run([tool, "check", capture, "--json"], stdout=subprocess.PIPE).stdout)["first"]
    if (first["stage"], tuple(first["coord"])) != (FAULTY, FAULT):
        sys.exit(f"check is wrong: {first}")
    return time.perf_counter() - start


def time_sending(tool: Path, capture: Path) -> float:
    """The server's share of the first picture: what the page asks for, with no browser."""
    start = time.perf_counter()
    with Server(tool, capture, "--no-open") as server:
        server.get("/")
        server.ask("/frame", frame=0)
        server.ask("/stage", frame=0, stage=f"s{STAGES - 1}")
        return time.perf_counter() - start


def watch_heap(process: "subprocess.Popen[bytes]", samples: list[int]) -> None:
    """Anonymous memory: the capture and the temporary files are mapped, and the system may drop their pages."""
    while process.returncode is None:
        try:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        except OSError:
            return
        samples.append(int(found[1]) * 1024 if found else 0)
        time.sleep(0.01)


def browse(page: Page, tool: Path, capture: Path) -> tuple[float, float, float, int]:
    """The seconds from the command's start to the first picture, the finding and the verdict, and the peak heap."""
    samples: list[int] = []
    start = time.perf_counter()
    with Server(tool, capture, "--no-open") as server:
        threading.Thread(target=watch_heap, args=(server.process, samples), daemon=True).start()
        page.goto(server.address, wait_until="commit")
        # The first drawing of the picture sets this.
        page.wait_for_function("() => document.getElementById('zoom')?.value.endsWith('×')")
        picture = time.perf_counter() - start
        page.wait_for_function("() => document.getElementById('headline').className === 'bad'")
        finding = time.perf_counter() - start
        page.wait_for_function("() => document.getElementById('progress').textContent === ''")
        verdict = time.perf_counter() - start
        report = Report(page).await_verdict()
        if (report.text("#stage-name"), report.readout()[0]) != (FAULTY, FAULT):
            sys.exit(f"the page opens on the wrong place: {report.text('#stage-name')} {report.readout()}")
        report.press("n", "w", *"j" * 8, "f", "w")
        page.goto("about:blank")
    return picture, finding, verdict, max(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hldump", type=Path, help="the tool, such as build/bin/hldump")
    parser.add_argument("--dir", type=Path, help="where to put 2 GB for a while")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    tool = options.hldump.resolve()

    print(f"{STAGES} stored and {STAGES} inlined {WIDTH}x{HEIGHT} float32 Funcs, medians of {options.repeats}")
    columns = ("check", "sent", "ratio", "drawn", "ratio", "finding", "verdict", "heap")
    print(" " * 20 + "".join(f"{column:>10}" for column in columns))
    with tempfile.TemporaryDirectory(dir=options.dir) as folder, sync_playwright() as playwright:
        page = launch_browser(playwright).new_page(viewport={"width": 1440, "height": 860})
        page.set_default_timeout(600_000)
        # A browser's first page loads its fonts and the like, which a user's has long done.
        with Server(tool, save(Path(folder, "small.npy"), ramp(9, 9)), "--no-open") as server:
            Report(page, server.address)
            page.goto("about:blank")
        for layout, tile in (("one record a stage", (2 * WIDTH, HEIGHT)), ("256x128 tiles", (256, 128))):
            capture = write_tar(Path(folder, "run.tar"), members(tile))
            runs = [
                (time_check(tool, capture), time_sending(tool, capture), *browse(page, tool, capture))
                for _ in range(options.repeats)
            ]
            check, sent, drawn, finding, verdict = (statistics.median(run[n] for run in runs) for n in range(5))
            heap = max(run[5] for run in runs)
            missed = "" if drawn / check < TARGET_RATIO and heap < TARGET_HEAP else "  misses its target"
            print(
                f"{layout:<20}{check:>8.2f} s{sent:>8.2f} s{sent / check:>10.3f}{drawn:>8.2f} s{drawn / check:>10.3f}"
                f"{finding:>8.2f} s{verdict:>8.2f} s{heap / 1e6:>7.0f} MB{missed}",
                flush=True,
            )


if __name__ == "__main__":
    main()
