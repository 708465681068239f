"""What type checkers see of the installed package."""

import subprocess
import sys

import hldump
from tooling import run

PROGRAM = """
import hldump

with hldump.capture("run.tar", frames=range(3)):
    pass
mins: tuple[int, ...] = hldump.open("run.tar")["f"].mins
report = hldump.check("run.tar", rtol=1e-3)
print(report.first.stage)
hldump.diff("a", "b", tolerance=1)
"""


def test_a_users_program_is_checked(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    result = subprocess.run([sys.executable, "-m", "mypy", "--strict", "program.py"], capture_output=True, text=True)
    errors = [line for line in result.stdout.splitlines() if ": error:" in line]
    assert [line.split(":")[:2] for line in errors] == [["program.py", "8"], ["program.py", "9"]], result.stdout


def test_the_version_is_the_tools():
    assert run("--version").stdout == f"hldump {hldump.__version__}\n"
