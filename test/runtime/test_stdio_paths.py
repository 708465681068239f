"""The few promises about paths that the stdio platform keeps."""

import os
import resource
import signal
import stat

import numpy as np
from dumping import assert_same, dump, try_dump

ARRAY = np.arange(35, dtype=np.uint8).reshape(5, 7)


def with_room_for_40_bytes():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))


def test_a_new_file_that_fails_is_removed(tmp_path):
    result = try_dump(tmp_path / "x.npy", ARRAY, run={"preexec_fn": with_room_for_40_bytes})
    assert result.returncode == 13 and b"x.npy: cannot write: File too large" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_link_to_a_device_survives_a_failure(tmp_path):
    (tmp_path / "x.npy").symlink_to("/dev/full")
    assert b"No space left" in try_dump(tmp_path / "x.npy", ARRAY).stderr
    assert stat.S_ISCHR(os.stat(tmp_path / "x.npy").st_mode)


def test_a_file_is_written_in_place_through_a_link(tmp_path):
    (tmp_path / "target").write_bytes(bytes(1000))
    (tmp_path / "x.npy").symlink_to("target")
    before = (tmp_path / "target").stat()
    dump(tmp_path / "x.npy", ARRAY)
    assert_same(np.load(tmp_path / "target"), ARRAY)
    assert (tmp_path / "target").stat().st_ino == before.st_ino and (tmp_path / "target").stat().st_size == 128 + 35


def test_a_missing_directory_is_an_error(tmp_path):
    result = try_dump(tmp_path / "missing/x.npy", ARRAY)
    assert result.returncode == 13 and b"No such file" in result.stderr
