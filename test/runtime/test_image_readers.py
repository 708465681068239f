"""Holds the table of TIFF readers in docs/dumping.md to what OpenCV, Pillow and ImageJ do."""

import re
import subprocess
from pathlib import Path

import cv2
import numpy as np
import PIL
import pytest
from dumping import TYPES, dump, sample
from PIL import Image, ImageSequence

TESTS = Path(__file__).parents[1]
LAYOUTS = ["planar", "interleaved", "pages"]
PLANES = {"3": [3], "4": [4], "3, 4": [3, 4], "Other": [1, 5]}
HEIGHT, WIDTH = 6, 9


def as_planes(pages):
    return np.concatenate([np.atleast_3d(page).transpose(2, 0, 1) for page in pages])


def read_with_opencv(path):
    is_read, pages = cv2.imreadmulti(str(path), flags=cv2.IMREAD_UNCHANGED)
    in_rgb_order = [page[..., [2, 1, 0, 3][: page.shape[2]]] if page.ndim == 3 else page for page in pages]
    return as_planes(in_rgb_order) if is_read else None


def read_with_pillow(path):
    try:
        with Image.open(path) as image:
            return as_planes([np.array(page) for page in ImageSequence.Iterator(image)])
    except (OSError, ValueError):
        return None


def read_with_imagej(path):
    shown = path.with_name(path.name + ".imagej")
    if not shown.exists():
        return None
    numbers = np.fromfile(shown, ">f8")
    return numbers[3:].reshape(numbers[:3].astype(int))


READERS = {"OpenCV": read_with_opencv, "Pillow": read_with_pillow, "ImageJ": read_with_imagej}


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """Maps (type, planes, layout) to a file and its values."""
    folder, files = tmp_path_factory.mktemp("tiffs"), {}
    for type_name in TYPES:
        for planes in [1, 3, 4, 5]:
            array, values = sample(type_name, (planes, HEIGHT, WIDTH))
            for layout in LAYOUTS:
                path = folder / f"{type_name}-{planes}-{layout}.tiff"
                dump(path, array, type_name=type_name, env={"HLDUMP_TIFF": layout})
                files[type_name, planes, layout] = path, values
    return files


@pytest.fixture(scope="module")
def versions(dumps):
    java = ["java", "-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/ij.jar"]
    paths = [path for path, _ in dumps.values()]
    imagej = subprocess.check_output([*java, TESTS / "support/ReadWithImageJ.java", *paths], text=True).split()[-1]
    return {"OpenCV": cv2.__version__, "Pillow": PIL.__version__, "ImageJ": imagej}


def outcome(reader, path, values):
    shown = READERS[reader](path)
    if shown is None:
        return "refused"
    is_right = shown.shape == values.shape and np.array_equal(shown, values, equal_nan=True)
    return "right" if is_right else "wrong"


def table():
    """Returns the readers' headings, and for each type and number of planes, the readers' cells."""
    section = (TESTS.parent / "docs/dumping.md").read_text().split("### Which readers")[1].split("\n## ")[0]
    headings, _, *rows = ([cell.strip() for cell in row.split("|")] for row in re.findall(r"^\|(.*)\|$", section, re.M))
    cells = {}
    for planes, types, *verdicts in rows:
        for type_name in types.split(", "):
            for count in PLANES[planes]:
                cells[type_name, count] = dict(zip(READERS, verdicts, strict=True))
    return dict(heading.split() for heading in headings[2:]), cells


@pytest.mark.parametrize("reader", READERS)
def test_table_of_readers(reader, dumps, versions):
    documented_versions, cells = table()
    assert set(cells) == {(type_name, planes) for type_name, planes, _ in dumps}
    for (type_name, planes), row in cells.items():
        outcomes = {layout: outcome(reader, *dumps[type_name, planes, layout]) for layout in LAYOUTS}
        working = [layout for layout in LAYOUTS if outcomes[layout] == "right"]
        promised = ["planar"] if row[reader] == "right" else re.findall(r"`(\w+)`", row[reader])
        assert set(promised) <= set(working), (type_name, planes, outcomes)

        # Another version may have mended a fault.
        if versions[reader].startswith(documented_versions[reader]) and "planar" not in promised:
            fault = {"wrong": "**wrong**"}.get(outcomes["planar"], outcomes["planar"])
            assert (row[reader].split(";")[0], promised) == (fault, working), (type_name, planes, outcomes)
