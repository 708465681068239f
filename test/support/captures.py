"""Reads captures with nothing but tarfile and NumPy."""

import io
import json
import re
import tarfile
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np


def base_name(name):
    """Halide adds $1, $2 and so on to a name that it has seen before."""
    return re.sub(r"\$\d+", "", name)


def mins_in(file_name):
    return [int(number) for number in file_name.removesuffix(".npy").split("@")[1].split(",") if number]


def window(mins, shape, origin):
    return tuple(slice(m - o, m - o + n) for m, n, o in zip(mins[::-1], shape, origin[::-1], strict=True))


@dataclass
class Frame:
    begin: dict = None
    end: dict = None
    records: dict = field(default_factory=lambda: defaultdict(list))
    others: dict = field(default_factory=dict)

    @property
    def stages(self):
        return {base_name(stage["name"]): stage for stage in self.begin["stages"]}

    def stitch(self, stage):
        """Returns the mins and the values. Records must agree where they overlap, and leave no gap."""
        records = self.records[stage]
        low = np.min([mins for mins, _ in records], axis=0).astype(int)
        high = np.max([np.add(mins, values.shape[::-1]) for mins, values in records], axis=0).astype(int)
        whole = np.zeros((high - low)[::-1], records[0][1].dtype)
        seen = np.zeros(whole.shape, bool)
        for mins, values in records:
            where = (*window(mins, values.shape, low), ...)
            np.testing.assert_array_equal(whole[where][seen[where]], values[seen[where]], err_msg=stage)
            whole[where], seen[where] = values, True
        assert seen.all(), f"{stage} has gaps"
        return low.tolist(), whole


@dataclass
class Capture:
    frames: dict = field(default_factory=lambda: defaultdict(Frame))
    marks: dict = field(default_factory=dict)

    def only_frame(self):
        (frame,) = self.frames.values()
        return frame


def read_capture(source):
    """`source` is a path, or the bytes."""
    capture = Capture()
    with tarfile.open(fileobj=io.BytesIO(source if isinstance(source, bytes) else source.read_bytes())) as tar:
        for member in tar:
            content = tar.extractfile(member).read()
            value = json.loads(content) if member.name.endswith(".json") else np.load(io.BytesIO(content))
            if member.name.startswith("@"):
                capture.marks[member.name] = value
                continue
            pipeline, number, rest = member.name.split("/", 2)
            frame = capture.frames[base_name(unquote(pipeline)), int(number)]
            assert frame.end is None and (frame.begin is None) == (rest == "@begin.json")
            if rest in ("@begin.json", "@end.json"):
                setattr(frame, rest[1:-5], value)
            elif record := re.fullmatch(r"([^@/]+)/(\d+)@[-\d,]*\.npy", rest):
                records = frame.records[base_name(unquote(record[1]))]
                assert int(record[2]) == len(records)
                records.append((mins_in(rest), value))
            else:
                frame.others[base_name(rest)] = value
    assert capture.marks["@capture.json"] == {"format": "hldump capture", "version": 1}
    return capture
