"""Files from hldump's runtime, Halide, NumPy, SciPy, matio's peers and Pillow, and damaged ones."""

import gzip
import os
import struct
import subprocess
import zlib
from pathlib import Path

import halide as hl
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from dumping import TYPES, assert_same, dump, sample
from PIL import Image
from tooling import ask, assert_reads, npy_bytes, ramp, read, refusal, run, save, stages


@pytest.mark.parametrize("extension", ["tiff", "mat", "h5", "safetensors"])
@pytest.mark.parametrize("type_name", TYPES)
def test_our_files_keep_type_and_mins(extension, type_name):
    stored, values = sample(type_name, (3, 5, 7))
    path = dump(f"f.{extension}", stored, type_name=type_name, mins=[-1, 2, 2**31 - 3])
    assert [(stage["type"], stage["region"]) for stage in stages(path).values()] == [
        (type_name, {"min": [-1, 2, 2**31 - 3], "extent": [7, 5, 3]})
    ]
    assert_reads(path, values)


@pytest.mark.parametrize("extension", ["tiff", "mat", "npy", "h5", "safetensors"])
@pytest.mark.parametrize("shape", [(), (4,), (1, 4), (4, 1), (1, 1, 3), (2, 3, 1, 2, 3)])
def test_our_files_keep_their_rank(extension, shape):
    assert_reads(dump(f"f.{extension}", ramp(*shape)), ramp(*shape))


@pytest.mark.parametrize(
    "name, setting",
    [("f.tiff", "TIFF=interleaved"), ("f.tiff", "TIFF=pages"), ("f.npy", "NPY=halide")]
    + [(f"f.{extension}", "COMPRESS=1") for extension in ("tiff", "mat", "h5")],
)
def test_our_files_under_each_setting(name, setting):
    values = sample("int16", (3, 50, 70))[0]
    assert_reads(dump(name, values, mins=[4, 5, 6], env=dict([f"HLDUMP_{setting}".split("=")])), values)


@pytest.mark.parametrize("extension", ["tiff", "mat", "tmp", "npy", "dump"])
@pytest.mark.parametrize("type_name, shape", [("uint8", (3, 3)), ("float64", (2, 5, 7)), ("int16", (2, 6, 5, 7))])
def test_what_the_linked_halide_writes(extension, type_name, shape):
    values = sample(type_name, shape)[0]
    assert_reads(dump(f"f.{extension}", values, program="WRITE_BUFFER_HALIDE"), values)


def test_what_halides_pipelines_write():
    """With padded rows, which make the MAT file's declared size wrong."""
    x, y, z = hl.Var(), hl.Var(), hl.Var()
    total = hl.cast(hl.UInt(16), 0)
    for name in ("pad.mat", "axes.npy", "depth.tiff", "plain.png"):
        func = hl.Func()
        func[x, y, z] = hl.cast(hl.UInt(16), x + 7 * y + 35 * z)
        func.compute_root().align_storage(x, 10).debug_to_file(name)
        total += func[x, y, z]
    output = hl.Func()
    output[x, y, z] = total
    output.realize([7, 5, 6])
    assert b"(7,5,6)" in Path("axes.npy").read_bytes()
    for name in ("pad.mat", "axes.npy", "depth.tiff", "plain.png"):
        assert_reads(name, ramp(6, 5, 7, dtype=np.uint16))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("descr, order", [("<f4", "F"), (">i8", "C"), (">f2", "F"), ("|b1", "C"), (">c8", "F")])
def test_npy_of_any_order_and_version(version, descr, order):
    values = np.asarray((ramp(2, 3, 4) - 5) * (1 + 2j if "c" in descr else 1), descr, order=order)
    with open("f.npy", "wb") as file:
        np.lib.format.write_array(file, values, version)
    assert_reads("f.npy", values)


def test_npy_axes_are_reversed():
    save("f.npy", np.asfortranarray([[0, 1, 2], [10, 11, 12]]))
    assert ask("print", "f.npy", "--window", "2,1")["values"] == [[12]]


@pytest.mark.parametrize("compressed", [False, True])
def test_mat_with_several_variables(compressed):
    numeric = {
        "image": ramp(4, 3, 2, dtype=np.float64),
        "image_min": np.array([[7, 8, 9]], np.int32),
        "big": np.array([[2**63 + 1, 1]], np.uint64),
        "mask": ramp(2, 3) > 2,
        "wave": (ramp(2, 3) * (1 - 2j)).astype(np.complex64),
        "nothing": np.zeros((0, 3)),
    }
    others = {"label": "text", "options": {"a": 1}, "sparse": scipy.sparse.eye(3).tocsc()}
    scipy.io.savemat("f.mat", others | numeric, do_compression=compressed)
    assert list(stages("f.mat")) == [*others, *numeric]
    for name, values in numeric.items():
        assert_reads(f"f.mat:{name}", values.T)
    assert "save a full numeric array" in refusal("stats", "f.mat:label")
    assert "image, image_min, big" in refusal("print", "f.mat")


@pytest.mark.parametrize("compressed", [False, True])
def test_big_endian_mat_that_stores_doubles_as_shorts(compressed):
    """MATLAB picks the narrowest storage that holds the values."""
    body = struct.pack(">IIII IIii HH4s II4h", 6, 8, 6, 0, 5, 8, 2, 2, 1, 1, b"v", 3, 8, 1, -2, 300, 4)
    element = struct.pack(">II", 14, len(body)) + body
    if compressed:
        element = struct.pack(">II", 15, len(zlib.compress(element))) + zlib.compress(element)
    Path("f.mat").write_bytes(b"MATLAB 5.0 MAT-file".ljust(124) + b"\1\0MI" + element)
    assert scipy.io.loadmat("f.mat")["v"].T.tolist() == [[1, -2], [300, 4]]
    assert_reads("f.mat", np.array([[1.0, -2], [300, 4]]))


def test_damaged_compressed_mat():
    scipy.io.savemat("f.mat", {"v": np.random.default_rng(0).random((40, 40))}, do_compression=True)
    content = bytearray(Path("f.mat").read_bytes())
    content[-200] ^= 1
    Path("f.mat").write_bytes(content)
    assert "damaged" in refusal("stats", "f.mat")


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "1"])
@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_pictures(mode, extension):
    picture = Image.fromarray(sample("uint8", (9, 13, 4))[0]).convert("RGB" if mode == "P" else mode).convert(mode)
    (picture if extension == "png" else picture.convert(Image.getmodebase(mode).replace("P", "RGB"))).save(
        f"f.{extension}"
    )
    with Image.open(f"f.{extension}") as saved:
        expected = np.asarray(saved.convert("RGB" if saved.mode == "P" else saved.mode))
    assert_reads(f"f.{extension}", expected if expected.ndim == 2 else np.moveaxis(expected, 2, 0))


def test_interlaced_16_bit_png():
    values = sample("uint16", (9, 13, 3))[0]
    command = "convert -size 13x9 -depth 16 -endian LSB rgb:- -interlace PNG f.png".split()
    subprocess.run(command, input=values.tobytes(), check=True)
    assert_reads("f.png", np.moveaxis(values, 2, 0))


def test_content_decides_the_format():
    Path("really_npy.tiff").write_bytes(npy_bytes(ramp(2, 3)))
    assert_reads("really_npy.tiff", ramp(2, 3))
    Path("f.npy.gz").write_bytes(gzip.compress(npy_bytes(ramp(2, 3))))
    assert_reads("f.npy.gz", ramp(2, 3))
    # A width of 91 starts the file with "[".
    os.rename(dump("f.tmp", ramp(2, 91)), "f.json")
    assert_reads("f.json", ramp(2, 91))


@pytest.mark.parametrize("extension", ["npy", "mat", "h5"])
def test_standard_input(extension):
    content = Path(dump(f"f.{extension}", ramp(20, 30), env={"HLDUMP_COMPRESS": "1"})).read_bytes()
    os.mkdir("-")
    assert ask("stats", "-", input=content)["stages"][0]["max"] == 599


def test_a_path_with_a_colon():
    np.savez("12:30.npz", a=ramp(2), b=ramp(3))
    assert list(stages("12:30.npz")) == ["a", "b"]
    assert_same(read("12:30.npz:b"), ramp(3))


def test_directory():
    os.makedirs("d/deep")
    for name in ("f10.tiff", "f9.npy", "deep/g.mat", "twin.npy", "twin.tmp"):
        dump(f"d/{name}", ramp(2, 3))
    Path("d/notes.txt").write_text("[not a dump")
    assert list(stages("d")) == ["deep/g", "f9", "f10", "twin.npy", "twin.tmp"]
    assert "notes.txt" in run("info", "d").stderr
    assert_reads("d:f10", ramp(2, 3))
    os.truncate("d/f9.npy", 130)
    result = ask("check", "d", status=2)
    assert "f9.npy was not read: cut short" in result["error"] and result["checked"]["stages"] == 4


def npy_with(dictionary, payload=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(dictionary)) + dictionary.encode() + payload


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("f.npy", b"\x93NUMPY\2\0\xff\xff\xff\xff{}", "npy header needs 4,294,967,295 bytes"),
        ("f.npy", npy_with(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {(2**32, 2**32)}}}"), "overflows"),
        ("f.npy", npy_with("{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}"), "negative extent"),
        ("f.npy", npy_bytes(ramp(10))[:-1], "payload needs 40 bytes"),
        ("f.npy", npy_bytes(np.array(["text"])), "astype"),
        ("f.npy", npy_bytes(np.zeros(2, "i4,f4")), "structured"),
        ("f.npy", npy_bytes(np.zeros((1,) * 17)), "rank 17"),
        ("f.npy", b"", "empty"),
        ("f.tmp", struct.pack("<5i", 2**31 - 1, 2**20, 1, 1, 0), "payload needs"),
        ("f.tmp", struct.pack("<5i", 1, 1, 1, 1, 77), "type codes"),
        ("f.mat", b"# Created by Octave 7.3.0\n# name: x\n", "save -v7"),
        ("f.exr", b"v/1\1" + bytes(100), "--type and --shape"),
        ("f.tiff", b"II*\0\x08\0\0\0\xff\xff", "TIFF directory needs"),
        ("f.safetensors", struct.pack("<Q", 2**31) + b"{}", "header needs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(name, content, cause):
    Path(name).write_bytes(content)
    message = refusal("stats", name)
    assert message.startswith(f"hldump: {name}: ") and cause in message and message.count("\n") == 1


@pytest.mark.parametrize("extension", ["npy", "tiff", "mat", "tmp", "h5", "safetensors", "npz", "png", "jpg"])
def test_a_cut_file_is_never_read(extension):
    values, path = sample("uint8", (40, 48))[0], f"f.{extension}"
    if extension in ("png", "jpg"):
        Image.fromarray(values).save(path)
    elif extension == "npz":
        np.savez(path, values)
    else:
        dump(path, values)
    for size in (os.path.getsize(path) - 9, 150, 5):
        os.truncate(path, size)
        assert path in refusal("stats", path)


def test_a_picture_that_declares_more_than_it_can_hold():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 2**30, 2**20, 16, 6, 0, 0, 0))
    Path("f.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(99))))
    assert "cannot hold" in refusal("stats", "f.png")
