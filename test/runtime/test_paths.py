"""What users do with paths, on real files."""

import io
import os
import resource
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from dumping import assert_same, command, dump, try_dump

ARRAY = np.arange(35, dtype=np.uint8).reshape(5, 7)
LARGE = np.ones((1024, 1024), np.uint8)


def assert_failure(result, path, cause):
    assert result.returncode == 13
    assert result.stderr.count(b"\n") == 1
    assert os.fsencode(path) in result.stderr and cause.encode() in result.stderr


@pytest.fixture
def unprivileged(monkeypatch):
    """A folder, and how to run in it as a user whom permissions bind."""
    with tempfile.TemporaryDirectory() as top:
        os.chmod(top, 0o755)
        monkeypatch.setenv("WRITE_BUFFER", shutil.copy(os.environ["WRITE_BUFFER"], top))
        folder = Path(top, "folder")
        folder.mkdir()
        folder.chmod(0o777)
        yield folder, {"user": 65534, "group": 65534} if os.getuid() == 0 else {}
        folder.chmod(0o777)


def test_symlinks_are_written_through(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "first.npy").symlink_to("real/second")
    (tmp_path / "real/second").symlink_to("../target")
    for _dangling_then_not in range(2):
        dump(tmp_path / "first.npy", ARRAY)
        assert (tmp_path / "first.npy").is_symlink() and (tmp_path / "real/second").is_symlink()
        assert_same(np.load(tmp_path / "target"), ARRAY)


def test_symlink_loop(tmp_path):
    (tmp_path / "x.npy").symlink_to("x.npy")
    assert_failure(try_dump(tmp_path / "x.npy", ARRAY), "x.npy", "symbolic links")


def test_fifo_is_streamed_to(tmp_path):
    os.mkfifo(tmp_path / "x.npy")
    with open(tmp_path / "copy", "wb") as copy, subprocess.Popen(["cat", tmp_path / "x.npy"], stdout=copy):
        dump(tmp_path / "x.npy", LARGE, order=[1, 0])
    assert_same(np.load(tmp_path / "copy"), LARGE)
    assert (tmp_path / "x.npy").is_fifo()


def test_devices_are_streamed_to(tmp_path):
    dump("/dev/null", ARRAY)
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)
    (tmp_path / "out.npy").symlink_to("/dev/stdout")
    assert_same(np.load(io.BytesIO(try_dump(tmp_path / "out.npy", ARRAY).stdout)), ARRAY)


def test_standard_output_redirected_to_a_file_keeps_what_it_had(tmp_path):
    with open(tmp_path / "log", "wb", buffering=0) as log:
        log.write(b"before")
        dump("/dev/stdout", ARRAY, run={"stdout": log})
        log.write(b"after")
    assert (tmp_path / "log").read_bytes() == b"before" + dump(tmp_path / "x.tmp", ARRAY).read_bytes() + b"after"


def test_standard_output_that_does_not_block(tmp_path):
    with open(tmp_path / "copy", "wb") as copy, subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=copy) as cat:
        os.set_blocking(cat.stdin.fileno(), False)
        dump("/dev/stdout", LARGE, run={"stdout": cat.stdin})
    assert (tmp_path / "copy").stat().st_size == 20 + LARGE.size


def test_full_device():
    assert_failure(try_dump("/dev/full", ARRAY), "/dev/full", "No space left")


@pytest.mark.parametrize("bytes_read", [0, 100])
def test_closed_pipe_is_an_error_and_not_a_signal(bytes_read):
    with subprocess.Popen(["head", "-c", str(bytes_read)], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as head:
        assert_failure(try_dump("/dev/stdout", LARGE, run={"stdout": head.stdin}), "/dev/stdout", "Broken pipe")


@pytest.mark.parametrize("replacing", [False, True])
def test_file_size_limit_at_the_last_byte(tmp_path, replacing):
    def limited_to(size):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

    path = tmp_path / "x.tmp"
    if replacing:
        path.write_bytes(b"old")
    assert_failure(try_dump(path, ARRAY, run=limited_to(54)), path, "File too large")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"] * replacing
    assert dump(path, ARRAY, run=limited_to(55)).stat().st_size == 55


def test_permissions_follow_the_umask_or_the_old_file(tmp_path):
    path = dump(tmp_path / "x.npy", ARRAY, run={"umask": 0o027})
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    path.chmod(0o606)
    owner = 1234 if os.getuid() == 0 else os.getuid()
    os.chown(path, owner, -1)
    dump(path, ARRAY, run={"umask": 0o027})
    assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_uid) == (0o606, owner)


def set_acl(path, entries, *options):
    subprocess.run(["setfacl", *options, "--set", entries, path], check=True)


def acl_of(path):
    return subprocess.check_output(["getfacl", "-cnpE", path], text=True).split()


@pytest.mark.parametrize("users", [0, 1, 130, 400])
@pytest.mark.parametrize("is_capture", [False, True])
def test_acl_is_the_old_files_and_not_the_folders(tmp_path, users, is_capture):
    path = tmp_path / "x.npy"
    path.write_bytes(b"old")
    set_acl(path, "u::rw,g::r,o::-" + "".join(f",u:{2000 + user}:rw" for user in range(users)))
    set_acl(tmp_path, "u::rwx,g::rwx,o::r,u:1234:rw", "--default")
    before, inode = acl_of(path), path.stat().st_ino
    dump(path, ARRAY, env={"HLDUMP_CAPTURE": str(path)} if is_capture else {})
    assert acl_of(path) == before and path.stat().st_ino != inode
    assert "user:1234:rw-" in acl_of(dump(tmp_path / "new.npy", ARRAY))


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file a group that its writer is not in")
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("user::rw- group::rw- other::r--", "user::rw- group::r-- other::r--"),
        ("user::rw- group::--- other::r--", "user::rw- group::--- other::---"),
        ("user::rw- group::r-- other::r--", "user::rw- group::r-- other::r--"),
        (
            "user::rw- user:7:rw- group::rw- group:8:r-- mask::rw- other::rw-",
            "user::rw- user:7:rw- group::r-- group:8:r-- mask::rw- other::r--",
        ),
    ],
)
def test_rights_of_a_group_that_cannot_be_kept_go_to_no_other(unprivileged, old, new):
    folder, as_user = unprivileged
    path = folder / "x.npy"
    path.write_bytes(b"old")
    os.chown(path, as_user["user"], 1234)
    set_acl(path, old.replace(" ", ","))
    result = try_dump(path, ARRAY, run=as_user)
    assert (result.returncode, path.stat().st_gid, acl_of(path)) == (0, as_user["group"], new.split())
    assert (b"fewer users" in result.stderr) == (old != new)


def test_read_only_file_is_refused(unprivileged):
    folder, as_user = unprivileged
    (folder / "x.npy").write_bytes(b"old")
    (folder / "x.npy").chmod(0o444)
    for run in ({}, as_user):
        assert_failure(try_dump(folder / "x.npy", ARRAY, run=run), "x.npy", "Permission denied")
    (folder / "x.npy").chmod(0o644 if as_user else 0o464)
    assert_failure(try_dump(folder / "x.npy", ARRAY, run=as_user), "x.npy", "Permission denied")
    assert (folder / "x.npy").read_bytes() == b"old"


def test_writable_file_in_a_read_only_directory_is_written_in_place(unprivileged):
    folder, as_user = unprivileged
    (folder / "x.npy").write_bytes(bytes(1000))
    (folder / "x.npy").chmod(0o666)
    folder.chmod(0o555)
    result = try_dump(folder / "x.npy", ARRAY, run=as_user)
    assert result.returncode == 0 and b"in place" in result.stderr
    assert (folder / "x.npy").read_bytes()[128:] == ARRAY.tobytes()
    assert_failure(try_dump(folder / "new.npy", ARRAY, run=as_user), "new.npy", "Permission denied")
    assert_failure(try_dump(folder / "a/b/new.npy", ARRAY, run=as_user), "new.npy", "Permission denied")


@pytest.mark.parametrize("name", ["größe 画像.npy", os.fsdecode(b"\xff.npy"), "n" * 251 + ".npy", "a/b//c/./x.npy"])
def test_unusual_names_and_missing_directories(tmp_path, name):
    for _new_then_replaced in range(2):
        assert_same(np.load(dump(tmp_path / name, ARRAY)), ARRAY)


def test_longest_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = ("d" * 203 + "/") * 20 + "n" * 11 + ".npy"
    assert len(path) == 4095
    for _new_then_replaced in range(2):
        assert_same(np.load(dump(path, ARRAY)), ARRAY)
    assert_failure(try_dump("e" + path, ARRAY), "n.npy", "too long")


def test_paths_that_cannot_be_files(tmp_path):
    (tmp_path / "file").touch()
    assert_failure(try_dump(tmp_path, ARRAY), tmp_path, "Is a directory")
    assert_failure(try_dump(f"{tmp_path}/new/", ARRAY), "new/", "Is a directory")
    assert_failure(try_dump(tmp_path / "file/x.npy", ARRAY), "x.npy", "Not a directory")
    assert_failure(try_dump(tmp_path / ("n" * 256), ARRAY), "n" * 256, "too long")
    assert os.listdir(tmp_path) == ["file"]


def test_killed_while_replacing(tmp_path):
    path = dump(tmp_path / "x.raw.gz", ARRAY)
    old = path.read_bytes()
    arguments, _ = command(path, np.zeros((), np.uint8))
    with subprocess.Popen([*arguments, "0,1000000,0", "0,1000000,0"], stdin=subprocess.PIPE) as writer:
        writer.stdin.write(b"x")
        writer.stdin.close()
        while writer.poll() is None and "wchar: 0\n" in Path(f"/proc/{writer.pid}/io").read_text():
            time.sleep(0.01)
        writer.kill()
    assert writer.returncode == -signal.SIGKILL
    assert os.listdir(tmp_path) == [path.name] and path.read_bytes() == old
