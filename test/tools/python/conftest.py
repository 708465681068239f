"""Installs this build's package outside the checkout, for the tests and their children to import."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def pytest_configure(config):
    prefix = tempfile.TemporaryDirectory(prefix="hldump prefix ")
    config.add_cleanup(prefix.cleanup)
    install = [os.environ["CMAKE"], "--install", os.environ["BUILD"], "--component", "python", "--prefix", prefix.name]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    (packages,) = Path(prefix.name).glob("lib/python*/site-packages")
    sys.path.insert(0, str(packages))
    os.environ["PYTHONPATH"] = str(packages)
    os.environ["HLDUMP"] = f"{prefix.name}/bin/hldump"
