"""Runs clang-tidy on every C++ source, and fails if the build leaves one unchecked."""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Sources that the host's build does not compile, with the flags to check them under.
OUTSIDE_THE_BUILD = {
    "generators/examples/firmware/board.cpp": ["--target=thumbv7em-none-eabi", "-ffreestanding"],
    "generators/examples/firmware/firmware.cpp": ["-Ibuild/generators/examples/firmware"],
    "generators/examples/firmware/memory.cpp": ["-ffreestanding"],
    "runtime/platform/none.cpp": ["-DHLDUMP_PLATFORM_NONE"],
    "runtime/platform/stdio.cpp": ["-DHLDUMP_PLATFORM_STDIO"],
}


def sources_in(unit: Path) -> set[Path]:
    """The unit and the .cpp files that it includes, as unity builds and the runtime do."""
    included = re.findall(r'^#include "(.+\.cpp)"', unit.read_text(), re.MULTILINE)
    paths = [(unit.parent / name).resolve() for name in included]
    return {unit}.union(*(sources_in(path) for path in paths if path.exists()))


def tidy(arguments: list[str]) -> bool:
    result = subprocess.run(["clang-tidy", "--quiet", *arguments], capture_output=True, text=True, cwd=ROOT)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path) -> bool:
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", "*.cpp"], text=True, cwd=ROOT)
    unchecked = {ROOT / name for name in listed.splitlines()}
    entries = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"]).resolve()
        if unit.exists() and sources_in(unit) & unchecked:
            unchecked -= sources_in(unit)
            entries.append(entry)
    unchecked -= {ROOT / name for name in OUTSIDE_THE_BUILD}
    for path in sorted(unchecked):
        print(f"{path} is not in the build; list it in {Path(__file__).name}")

    # One command for each source, where the build has several.
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(entries))
        jobs = [["-p", database, entry["file"]] for entry in entries]
        common = ["-std=c++17", "-Wall", "-Wextra", "-Iruntime/include"]
        jobs += [[name, "--", *common, *flags] for name, flags in OUTSIDE_THE_BUILD.items()]
        return all(list(pool.map(tidy, jobs))) and not unchecked


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
