"""Files that are cut, joined or damaged, or that hold more than the tool reads, are never clean or equal."""

import gzip
import os
import random
import re
import subprocess
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors.numpy
import scipy.io
import tifffile
from definitions import extern_frame
from dumping import dump
from PIL import Image
from tooling import ask, capture, changed, frame, nothing_found, npy_bytes, ramp, run, save, tiles

IMAGE = ramp(8, 8)
BAD = changed(IMAGE, (5, 6), np.nan)
# A run under a sanitizer is slow to start.
CASES = int(os.environ.get("DAMAGE_CASES", 12))


def content(path):
    return Path(path).read_bytes()


def write(path, data):
    Path(path).write_bytes(data)
    return path


def members_of(path):
    with tarfile.open(path) as archive:
        return archive.getmembers()


def two_frames(path, values):
    return capture(
        path, extern_frame({"f": IMAGE, "out": IMAGE}), extern_frame({"f": tiles(values, 4), "out": IMAGE}, 1)
    )


def test_joined_captures():
    sound = content(two_frames("sound.tar", IMAGE))
    bad = content(two_frames("bad.tar", BAD))
    unclosed = sound[: members_of("sound.tar")[-1].offset + 1024]
    for head, tail in ((sound, bad), (unclosed, bad), (gzip.compress(sound), bad)):
        result = ask("check", write("joined.tar", head + tail), "--partial", status=1)
        assert f"offset {len(head):,}" in result["gaps"][0] and result["checked"]["stages"] == 4
        run("diff", "sound.tar", "joined.tar", "--partial", status=1)
        assert ask("view", "joined.tar")["gaps"] == result["gaps"]


def test_a_cut_between_frames_needs_partial():
    two_frames("bad.tar", BAD)
    size = next(entry.offset for entry in members_of("bad.tar") if entry.name == "p/1/@begin.json")
    assert f"offset {size:,}" in ask("check", write("cut.tar", content("bad.tar")[:size]), status=1)["gaps"][0]
    run("check", "cut.tar", "--partial")
    run("diff", "cut.tar", "cut.tar", status=1)


def test_what_follows_a_damaged_header_is_still_examined():
    data = bytearray(content(two_frames("bad.tar", BAD)))
    offset = members_of("bad.tar")[4].offset
    data[offset + 3] ^= 1
    result = ask("check", write("damaged.tar", data), "--partial", status=2)
    assert f"offset {offset:,} is damaged" in result["error"] and result["first"]["coord"] == [6, 5]


@pytest.mark.parametrize(
    "old, new, status", [(b"(8, 8)", b"(4, 8)", 2), (b"(8, 8)", b"(9, 8)", 2), (b"<f4", b">f4", 2), (b"<f4", b"<i4", 1)]
)
def test_a_record_that_is_not_what_it_says(old, new, status):
    write("edited.tar", content(capture("run.tar", frame({"f": BAD, "out": IMAGE}))).replace(old, new, 1))
    result = ask("check", "edited.tar", "--partial", status=status)
    assert ("p/0/f/0@0,0.npy" if status == 2 else "f of p frame 0") in result["gaps"][0]
    if status == 2:
        for command in ("info", "stats", "view"):
            assert "p/0/f/0@0,0.npy" in run(command, "edited.tar", status=2).stderr
    nothing_found("edited.tar", "--stage", "out")


@pytest.mark.parametrize("name", [None, "p/0/f/2@0,4.npx", "p/x/f/2@0,4.npy", "p/0/g/0@0,4.npy", "q/0/f/2@0,4.npy"])
def test_a_record_that_is_lost_or_misnamed(name):
    members = extern_frame({"f": tiles(changed(IMAGE, (5, 1), np.nan), 4), "out": IMAGE})
    members[5:6] = [(name, members[5][1])] if name else []
    result = subprocess.run([os.environ["HLDUMP"], "check", capture("run.tar", members)], capture_output=True)
    assert result.returncode in (1, 2) and b"gap: " in result.stdout


def hide(kind, values):
    """Writes a plain array called a beside one that the tool passes over, and returns the path."""
    path = f"f.{kind.split('_')[0]}"
    if kind.startswith("h5"):
        with h5py.File(path, "w") as file:
            file["a"] = IMAGE
            if kind == "h5_lzf":
                file.create_dataset("b", data=values, compression="lzf")
            else:
                file["b"] = h5py.ExternalLink("other.h5", "/b")
    elif kind == "safetensors":
        safetensors.numpy.save_file({"a": IMAGE, "b": values.view(np.uint8)}, path)
        header, payload = content(path)[8:].split(b"}}", 1)
        header = header.replace(b'"U8"', b'"F8_E8M0"') + b"}}" + payload[: -2 * IMAGE.nbytes]
        write(path, len(header).to_bytes(8, "little") + header + payload[-2 * IMAGE.nbytes :])
    elif kind == "mat":
        scipy.io.savemat(path, {"a": IMAGE, "b": {"field": values}})
    elif kind == "npz":
        np.savez(path, a=IMAGE, b=np.rec.fromarrays([values]))
    elif kind == "npy":
        write(path, npy_bytes(IMAGE) + npy_bytes(values))
    elif kind in ("png", "mpo"):
        pictures = [Image.fromarray(IMAGE.astype(np.uint8) + n) for n in range(2)]
        pictures[0].save(path, save_all=True, append_images=pictures[1:])
    elif kind.startswith("tiff"):
        with tifffile.TiffWriter(path) as file:
            file.write(IMAGE, subifds=int(kind == "tiff_sub"))
            file.write(values, subfiletype=1)
    else:
        os.mkdir(path := "folder")
        save("folder/a.npy", IMAGE)
        write(f"folder/b.{kind}", b"v/1\1" + values.tobytes())
    return path


@pytest.mark.parametrize("kind", "h5_lzf h5_link safetensors mat npz npy png mpo tiff tiff_sub exr".split())
def test_a_hidden_part_is_a_gap(kind):
    path = hide(kind, BAD)
    result = ask("check", path, "--partial", status=1)
    assert (len(result["gaps"]), result["checked"]["values"]) == (1, 64)
    assert len(ask("diff", path, path, "--partial", status=1)["gaps"]) == 2
    assert result["gaps"][0] in run("stats", path).stderr


def test_naming_an_array_leaves_the_hidden_part_out():
    for kind in ("h5_lzf", "exr"):
        run("check", f"{hide(kind, BAD)}:a")
    run("check", f"{hide('tiff', BAD)}:f")


@pytest.mark.parametrize("program", ["WRITE_BUFFER", "WRITE_BUFFER_HALIDE"])
@pytest.mark.parametrize("extension", ["tiff", "mat", "npy", "tmp"])
def test_a_whole_dump_has_no_gap_and_two_joined_have(extension, program):
    for shape in ((3, 5), (3, 5, 7), (2, 3, 5, 7)):
        path = dump(f"f.{extension}", ramp(*shape, dtype=np.uint8), program=program)
        run("check", path)
        assert status_of("check", write(path, content(path) * 2)) in (1, 2)


def test_a_tiff_page_that_points_at_another_pages_pixels():
    tifffile.imwrite("f.tiff", np.stack([IMAGE, BAD]), photometric="minisblack")
    with tifffile.TiffFile("f.tiff", mode="r+") as file:
        file.pages[1].tags["StripOffsets"].overwrite(file.pages[0].dataoffsets)
    assert "overlap" in ask("check", "f.tiff", status=1)["gaps"][0]


def status_of(*arguments):
    # libhdf5 leaks what it rejects.
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1"}
    return subprocess.run([os.environ["HLDUMP"], *arguments], capture_output=True, env=environment).returncode


def write_several(kind, path, values):
    """Writes three arrays, and returns the offsets of the bytes that say where and what they are."""
    arrays = {"a": IMAGE + 100, "b": values, "c": IMAGE + 200}
    if kind.startswith("tar"):
        two_frames(path, values)
        headers = [at for entry in members_of(path) for at in range(entry.offset, entry.offset + 160)]
        headers += [found.start() + n for found in re.finditer(b'\x93NUMPY|{"', content(path)) for n in range(70)]
        return headers if kind == "tar" else range(len(content(write(path, gzip.compress(content(path), mtime=0)))))
    if kind == "npz":
        np.savez(path, **arrays)
    elif kind == "safetensors":
        safetensors.numpy.save_file(arrays, path)
    elif kind == "mat":
        scipy.io.savemat(path, arrays)
    elif kind == "tiff":
        tifffile.imwrite(path, np.stack(list(arrays.values())), photometric="minisblack")
    else:
        with h5py.File(path, "w", libver="latest") as file:
            file.update(arrays)
    data = content(path)
    payload = {
        data.index(array.tobytes("F" if kind == "mat" else "C")) + n for array in arrays.values() for n in range(256)
    }
    return [at for at in range(len(data)) if at not in payload and any(data[at : at + 4])]


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "npz", "safetensors", "mat", "tiff", "h5"])
def test_no_cut_join_or_damage_hides_a_nan(kind):
    generator = random.Random(kind)
    write_several(kind, sound_path := f"sound.{kind}", IMAGE)
    headers = write_several(kind, bad_path := f"bad.{kind}", BAD)
    sound, bad = content(sound_path), content(bad_path)
    assert (status_of("check", sound_path), status_of("check", bad_path)) == (0, 1)

    cases = {"sound + bad": sound + bad, "bad + sound": bad + sound}
    for _ in range(CASES):
        # Half of a tar's cuts fall between its blocks, where they are hardest to see.
        size = generator.randrange(len(bad.rstrip(b"\0")))
        size -= size % generator.choice([1, 512]) if kind == "tar" and size > 512 else 0
        at, bit = generator.choice(headers), 1 << generator.randrange(8)
        # A MAT file that is cut between two variables is a whole, smaller one.
        cases[f"cut at {size}"] = bad[: size | (kind == "mat")]
        cases[f"sound cut at {size} + bad"] = sound[: size | (kind == "mat")] + bad
        cases[f"bit {bit} at {at}"] = bad[:at] + bytes([bad[at] ^ bit]) + bad[at + 1 :]
    for name, data in cases.items():
        path = write(f"case.{kind}", data)
        assert status_of("check", path) in (1, 2), name
        assert status_of("diff", sound_path, path) in (1, 2), name
