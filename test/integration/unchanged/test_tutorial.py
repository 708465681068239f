"""Follows the tutorial: makes its edits, runs its commands, and compares their output."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


def edited(script, diff):
    before, after = ("".join(re.findall(f"^[{sign}](.*\n)", diff, re.MULTILINE)) for sign in "-+")
    assert script.count(before) == 1, diff
    return script.replace(before, after)


@pytest.mark.parametrize("page", ["tutorial.md", "../README.md"])
def test_the_commands_print_what_the_page_shows(tmp_path, page):
    text = (DOCS / page).read_text()
    script = Path(shutil.copy(DOCS / "tutorial/enhance.py", tmp_path))
    programs = [Path(os.environ["HLDUMP"]).parent, Path(sys.executable).parent, os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(map(str, programs))}
    commands = 0
    for kind, block in re.findall(r"^```(console|diff)\n(.*?)^```", text, re.M | re.S):
        if kind == "diff":
            script.write_text(edited(script.read_text(), block))
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?![$] ).*\n)*)", block, re.MULTILINE):
            options = {"cwd": tmp_path, "env": environment, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            output = subprocess.run(command, shell=True, text=True, timeout=120, **options).stdout
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(expected, output, flags), f"$ {command}\n{output}"
            commands += 1
    assert commands == text.count("\n$ ") > 0
