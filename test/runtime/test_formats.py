"""Every format, read back by readers that share no code with hldump."""

import gzip
import json
import logging
import os
import struct
import subprocess

import h5py
import numpy as np
import pytest
import safetensors
import scipy.io
import tifffile
from dumping import TYPES, assert_same, command, dump, sample, try_dump

SHAPES = [(), (7,), (5, 7), (3, 5, 7), (4, 1, 2), (2, 3, 5, 7), (2, 1, 3, 2, 2), (2, 1, 1, 2) * 4]
COMPRESS = {"HLDUMP_COMPRESS": "on"}


@pytest.fixture(autouse=True)
def no_reader_complains(caplog):
    yield
    assert [record.message for record in caplog.get_records("call") if record.levelno >= logging.WARNING] == []


def widened(values):
    return values.astype(np.float32) if values.dtype == np.float16 else values


def as_numbers(values):
    return values.astype(np.uint8) if values.dtype == bool else values


def check_npy(path, values, _type_name, _mins):
    assert_same(np.load(path), values)
    assert (os.path.getsize(path) - values.nbytes) % 64 == 0


def check_tiff(path, values, type_name, mins):
    with tifffile.TiffFile(path) as tiff:
        assert not tiff.is_bigtiff
        assert_same(tiff.asarray(), as_numbers(widened(values)))
        described = json.loads(tiff.pages[0].description)
    assert described == {"shape": list(values.shape), "halide_min": mins, "halide_type": type_name}


def check_mat(path, values, type_name, mins):
    mat = scipy.io.loadmat(path, mat_dtype=True)
    assert_same(mat["x"], widened(values).T.reshape(values.shape[::-1] + (1,) * (2 - values.ndim)))
    assert mat["__header__"].endswith(f"halide_type={type_name}, halide_rank={values.ndim}".encode())
    if any(mins):
        assert_same(mat["x_min"], np.array([mins], np.int32))
    else:
        assert "x_min" not in mat


def check_tmp(path, values, _type_name, _mins):
    *extents, code = np.fromfile(path, np.int32, 5)
    stored = "f4 f8 u1 i1 u2 i2 u4 i4 u8 i8".split()[code]
    shape = values.shape[::-1] + (1, 1, 1)
    assert extents == [*shape[:3], np.prod(shape[3:])]
    assert_same(np.fromfile(path, stored, offset=20), as_numbers(widened(values)).ravel())


def check_hdf5(path, values, type_name, mins):
    with h5py.File(path) as file:
        assert list(file) == ["x"]
        data = file["x"].astype(np.float32) if type_name == "bfloat16" else file["x"]
        assert_same(np.asarray(data[()]), as_numbers(values))
        assert file["x"].attrs["halide_min"].tolist() == mins
        assert file["x"].attrs["halide_type"] == type_name.encode()


def stored_bytes(values, type_name):
    return (values.view(np.uint32) >> 16).astype(np.uint16).tobytes() if type_name == "bfloat16" else values.tobytes()


def check_raw(path, values, type_name, _mins):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        assert file.read() == stored_bytes(values, type_name)


def check_safetensors(path, values, type_name, mins):
    ((name, tensor),) = safetensors.deserialize(path.read_bytes())
    dtype = "BOOL" if type_name == "bool" else type_name.replace("loat", "").replace("uint", "u").replace("int", "i")
    assert (name, tensor["dtype"], tuple(tensor["shape"])) == ("x", dtype.upper(), values.shape)
    assert tensor["data"] == stored_bytes(values, type_name)
    with safetensors.safe_open(path, "numpy") as file:
        assert json.loads(file.metadata()["halide_min"]) == mins


CHECKS = {
    "npy": check_npy,
    "tiff": check_tiff,
    "mat": check_mat,
    "tmp": check_tmp,
    "h5": check_hdf5,
    "raw": check_raw,
    "raw.gz": check_raw,
    "safetensors": check_safetensors,
}
VARIANTS = [(extension, "off") for extension in CHECKS] + [("tiff", "1"), ("mat", "6"), ("h5", "1")]


@pytest.mark.parametrize(("extension", "level"), VARIANTS)
def test_every_type_and_rank(tmp_path, extension, level):
    rng = np.random.default_rng(1)
    cases = [(name, SHAPES[3]) for name in TYPES] + [(TYPES[5 + i], shape) for i, shape in enumerate(SHAPES)]
    for type_name, shape in cases:
        array, values = sample(type_name, shape)
        mins = rng.choice([0, 0, -2, 2**31 - 8, -(2**31)], len(shape)).tolist()
        how = {"type_name": type_name, "mins": mins, "order": rng.permutation(len(shape))}
        path = dump(tmp_path / f"x.{extension}", array, env={"HLDUMP_COMPRESS": level}, **how)
        CHECKS[extension](path, values, type_name, mins)


@pytest.mark.parametrize(("extension", "level"), [variant for variant in VARIANTS if variant[0] != "tiff"])
def test_empty_buffer(tmp_path, extension, level):
    array = np.zeros((3, 0, 2), np.int16)
    path = dump(tmp_path / f"x.{extension}", array, env={"HLDUMP_COMPRESS": level})
    CHECKS[extension](path, array, "int16", [0, 0, 0])


def test_empty_tiff_warns_and_keeps_the_old_file(tmp_path):
    (tmp_path / "x.tiff").write_bytes(b"old")
    result = try_dump(tmp_path / "x.tiff", np.zeros((0, 2), np.uint8))
    assert result.returncode == 0 and b"empty buffer" in result.stderr
    assert (tmp_path / "x.tiff").read_bytes() == b"old"


@pytest.mark.parametrize("level", ["off", "on"])
@pytest.mark.parametrize("planes", [3, 4])
def test_tiff_layouts(tmp_path, planes, level):
    array, _ = sample("uint16", (planes, 5, 70))
    for layout, pages, expected in [
        ("planar", 1, array),
        ("pages", planes, array),
        ("interleaved", 1, array.transpose(1, 2, 0)),
    ]:
        path = dump(tmp_path / "x.tif", array, env={"HLDUMP_TIFF": layout, "HLDUMP_COMPRESS": level})
        with tifffile.TiffFile(path) as tiff:
            assert len(tiff.pages) == pages
            assert tiff.pages[0].extrasamples == ((0,) if planes == 4 and pages == 1 else ())
            assert_same(tiff.asarray(), expected)


def test_tiff_can_be_memory_mapped(tmp_path):
    array, _ = sample("float64", (2, 5, 3, 7))
    assert_same(np.array(tifffile.memmap(dump(tmp_path / "x.tiff", array))), array)


def test_tiff_with_more_compressed_pages_than_sizes_are_remembered(tmp_path):
    array, _ = sample("uint8", (4200, 2, 3))
    assert_same(tifffile.imread(dump(tmp_path / "x.tiff", array, env=COMPRESS)), array)


def test_npy_rows_are_halides_rows(tmp_path):
    path = dump(tmp_path / "axes.npy", np.array([[0, 1, 2], [10, 11, 12]], np.int32))
    assert np.load(path).tolist() == [[0, 1, 2], [10, 11, 12]]
    assert path.read_bytes()[10:].startswith(b"{'descr': '<i4', 'fortran_order': False, 'shape': (2, 3),  }")


def test_npy_in_halides_convention(tmp_path):
    path = dump(tmp_path / "x.npy", np.ones((2, 3), bool), env={"HLDUMP_NPY": "halide"})
    dictionary = b"{'descr': '|u1', 'fortran_order': False, 'shape': (3,2)}\n"
    assert path.read_bytes()[10:] == dictionary.ljust(118) + b"\1" * 6


def test_mat_length_covers_the_padding(tmp_path):
    content = dump(tmp_path / "odd.mat", np.ones((3, 3), np.uint8)).read_bytes()
    assert struct.unpack_from("<I", content, 132) == (len(content) - 136,)


@pytest.mark.parametrize("type_name", [name for name in TYPES if "float16" not in name])
def test_tmp_is_byte_for_byte_halides(tmp_path, type_name):
    for shape in [(), (5,), (3, 5, 7), (2, 3, 5, 7)]:
        array, _ = sample(type_name, shape)
        how = {"order": range(len(shape))[::-1], "mins": [-1] * len(shape)}
        halides = dump(tmp_path / "halide.tmp", array, program="WRITE_BUFFER_HALIDE", **how)
        assert dump(tmp_path / "ours.tmp", array, **how).read_bytes() == halides.read_bytes()


@pytest.mark.parametrize("stem", ["blur", "1-blur.x", "f$1", "_a"])
def test_mat_variable_keeps_the_name_that_halide_gave_it_where_that_was_legal(tmp_path, stem):
    array = np.ones((2, 4), np.uint8)
    ((halides, _, _),) = scipy.io.whosmat(dump(tmp_path / f"{stem}.mat", array, program="WRITE_BUFFER_HALIDE"))
    ((ours, _, _),) = scipy.io.whosmat(dump(tmp_path / f"{stem}.mat", array))
    assert ours.isidentifier() and ours[0].isalpha()
    assert ours == halides or not (halides.isidentifier() and halides[0].isalpha())


def test_mat_variable_is_never_a_keyword(tmp_path):
    # What iskeyword() gives in Octave 7.3. MATLAB's are among them.
    keywords = """__FILE__ __LINE__ break case catch classdef continue do else elseif end end_try_catch
        end_unwind_protect endarguments endclassdef endenumeration endevents endfor endfunction endif endmethods
        endparfor endproperties endspmd endswitch endwhile for function global if otherwise parfor persistent return
        spmd switch try until unwind_protect unwind_protect_cleanup while""".split()
    for stem in [*keywords, "end-try-catch"]:
        ((name, _, _),) = scipy.io.whosmat(dump(tmp_path / f"{stem}.mat", np.ones(2, np.uint8)))
        assert name not in keywords and stem.replace("-", "_") in name


@pytest.mark.parametrize(("rows", "warns"), [(2047, False), (2048, True)])
def test_mat_variable_past_2_gib_is_written_with_a_warning(tmp_path, rows, warns):
    (tmp_path / "x.mat").symlink_to("/dev/stdout")
    arguments, row = command(tmp_path / "x.mat", np.zeros(2**20, np.uint8))
    with subprocess.Popen(["wc", "-c"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as counter:
        writer = subprocess.run([*arguments, f"0,{rows},0"], input=row, stdout=counter.stdin, stderr=subprocess.PIPE)
        assert (writer.returncode, int(counter.communicate()[0])) == (0, 192 + rows * len(row))
    assert writer.stderr.endswith(b"2 GiB; use .h5\n") if warns else writer.stderr == b""


@pytest.mark.parametrize("level", ["off", "on"])
@pytest.mark.parametrize("type_name", ["complex64", "complex128"])
def test_complex(tmp_path, type_name, level):
    values = (np.arange(15).reshape(3, 5) * (1 - 2j)).astype(type_name)
    parts = np.stack([values.real, values.imag], axis=-1)
    how = {"flags": ["--complex"], "env": {"HLDUMP_COMPRESS": level}}
    assert_same(np.load(dump(tmp_path / "x.npy", parts, **how)), values)
    assert_same(scipy.io.loadmat(dump(tmp_path / "x.mat", parts, **how))["x"], values.T)
    with h5py.File(dump(tmp_path / "x.h5", parts, **how)) as file:
        assert_same(file["x"][()], values)


@pytest.mark.parametrize(
    ("type_name", "shape", "chunks"),
    [("float32", (3, 701, 500), 6), ("uint16", (1_500_001,), 3), ("float64", (70, 131_073), 140)],
)
def test_hdf5_chunks_and_edges(tmp_path, type_name, shape, chunks):
    array = (np.arange(np.prod(shape)) % 1001).astype(type_name).reshape(shape)
    with h5py.File(dump(tmp_path / "x.h5", array, env=COMPRESS)) as file:
        data = file["x"]
        assert (data.compression, data.shuffle, data.fletcher32) == ("gzip", True, True)
        assert data.id.get_num_chunks() == chunks
        assert_same(data[()], array)
        assert_same(data[-1], array[-1])


def test_hdf5_reports_a_flipped_bit(tmp_path):
    path = dump(tmp_path / "x.h5", sample("uint8", (64, 64))[0], env=COMPRESS)
    content = bytearray(path.read_bytes())
    content[-100] ^= 4
    path.write_bytes(content)
    with h5py.File(path) as file, pytest.raises(OSError, match="filter"):
        file["x"][()]


def hdf5_message_versions(content, address):
    assert content[address : address + 6] == b"OHDR\2\1"
    at, end = address + 8, address + 8 + struct.unpack_from("<H", content, address + 6)[0]
    while at < end:
        kind, size, _flags, first_byte = struct.unpack_from("<BHBB", content, at)
        yield kind, first_byte >> 4 if kind == 3 else first_byte
        at += 4 + size


@pytest.mark.parametrize("level", ["off", "on"])
def test_hdf5_uses_only_what_version_1_8_reads(tmp_path, level):
    newest_in_1_8 = {1: 2, 2: 0, 3: 3, 5: 3, 6: 1, 8: 3, 10: 0, 11: 2, 12: 3}
    path = dump(tmp_path / "x.h5", np.array([[1.5, -2.0]], np.float32), env={"HLDUMP_COMPRESS": level})
    content = path.read_bytes()
    assert content[8] == 2
    messages = [
        m for at in (content.index(b"OHDR"), content.rindex(b"OHDR")) for m in hdf5_message_versions(content, at)
    ]
    assert len(messages) >= 9 and all(version <= newest_in_1_8[kind] for kind, version in messages)
    printed = subprocess.run(["h5dump", "-B", path], capture_output=True, text=True, check=True)
    assert "SUPERBLOCK_VERSION 2" in printed.stdout and "1.5, -2" in printed.stdout and printed.stderr == ""


@pytest.mark.parametrize("stem", ['größe "1"\\', "x" * 200])
def test_names_survive_in_hdf5_and_safetensors(tmp_path, stem):
    array = np.ones(2, np.uint8)
    with h5py.File(dump(tmp_path / f"{stem}.hdf5", array)) as file:
        assert list(file) == [stem]
    assert safetensors.deserialize(dump(tmp_path / f"{stem}.safetensors", array).read_bytes())[0][0] == stem


@pytest.mark.parametrize(("name", "magic"), [("f.TIFF", b"II*"), ("f.Mat", b"MATLAB"), ("f.RAW.GZ", b"\x1f\x8b")])
def test_extension_in_any_case(tmp_path, name, magic):
    assert dump(tmp_path / name, np.ones(2, np.uint8)).read_bytes().startswith(magic)


def test_unknown_extension_gets_tmp_and_a_warning_if_it_promises_more(tmp_path):
    array = np.ones(2, np.uint8)
    expected = dump(tmp_path / "x.tmp", array).read_bytes()
    assert dump(tmp_path / "x.dump", array).read_bytes() == expected
    result = try_dump(tmp_path / "x.png", array)
    assert result.returncode == 0 and result.stderr.count(b"\n") == 1 and b"x.png: warning" in result.stderr
    assert (tmp_path / "x.png").read_bytes() == expected
