"""convert, and the tensor containers both ways, each against its own Python package."""

import gzip
import json
import os
import resource
import signal
import struct
import subprocess
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import scipy.io
import tifffile
from dumping import TYPES, assert_same, dump, sample
from tooling import ask, assert_reads, capture, changed, frame, ramp, read, refusal, run, save, stages, tiles

IMAGE = ramp(8, 8)
TENSORS = {name: sample(name, (2, 3, 5))[0] for name in TYPES if name != "bfloat16"} | {
    "layers/0/scalar": np.array(1.5, np.float32),
    "empty": np.zeros((0, 3), np.int8),
}


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[...]}) if isinstance(item, h5py.Dataset) else None)
    return found


def members(path):
    with np.load(path) as file:
        return dict(file)


@pytest.mark.parametrize("extension", ["npy", "tiff", "mat", "tmp", "h5", "safetensors", "raw", "raw.gz"])
def test_convert_writes_what_the_runtime_would(extension):
    os.mkdir("direct")
    values = sample("float64", (3, 5, 7))[0]
    run("convert", dump("in.tiff", values, mins=[1, -2, 3]), f"out.{extension}")
    assert (
        Path(f"out.{extension}").read_bytes()
        == Path(dump(f"direct/out.{extension}", values, mins=[1, -2, 3])).read_bytes()
    )


def test_a_capture_to_a_directory():
    capture("run.tar", frame({"in": "inlined", "f": tiles(IMAGE, 4, (-1, -1)), "out": tiles(IMAGE, 4)[:3]}))
    warnings = run("convert", "run.tar", "stages", "--format", "npy").stderr
    assert sorted(os.listdir("stages")) == ["f.npy", "out.npy"]
    assert_same(np.load("stages/f.npy"), IMAGE)
    assert_same(np.load("stages/out.npy"), changed(IMAGE, np.s_[4:, 4:], 0))
    assert "out: 16 values never computed" in warnings and "no room for the mins of f" in warnings
    assert "choose one with FILE:NAME" in refusal("convert", "run.tar", "one.npy")
    assert "--format" in refusal("convert", "run.tar", "stages")


@pytest.mark.parametrize("output", ["stages --format tiff", "run.h5", "run.safetensors", "run.npz"])
@pytest.mark.parametrize("count", [1, 3])
def test_converted_captures_read_back_as_the_same_frames(output, count):
    frames = [frame({"z z": tiles(IMAGE + n, 4, (-1, -1)), "a": IMAGE.astype(np.uint8)}, n) for n in range(count)]
    run("convert", capture("run.tar", *frames), *output.split())
    assert ask("diff", "run.tar", output.split()[0])["compared"] == 128 * count


def test_names_never_leave_the_output():
    names = ["../../escape", "/absolute", "..", ".", "a/b", "a%2Fb"]
    records = {name: IMAGE for name in names}
    os.makedirs("deep/down")
    for count in (1, 2):
        capture("run.tar", *(frame(records, n, "../..") for n in range(count)))
        run("convert", "run.tar", f"deep/down/{count}", "--format", "npy")
        assert len(list(Path(f"deep/down/{count}").rglob("*.npy"))) == count * len(names)
        run("convert", "run.tar", "run.npz")
        with zipfile.ZipFile("run.npz") as archive:
            assert not any(name.startswith("/") or ".." in name.split("/") for name in archive.namelist())
    assert len(list(Path().rglob("*.npy"))) == 3 * len(names)


def test_a_capture_to_hdf5():
    values = sample("float32", (600, 700))[0]
    records = {"z": tiles(values, 400, (-1, 2)), "half": IMAGE, "a": IMAGE > 9}
    capture("run.tar", frame(records, notes={"half": {"type": "bfloat16"}}))
    run("convert", "run.tar", "run.h5", "--compress", 1)
    with h5py.File("run.h5") as file:
        assert list(file["/"]) == ["z", "half", "a"]
        assert_same(file["z"][...], values)
        assert (file["z"].compression, file["z"].shuffle, file["z"].fletcher32) == ("gzip", True, True)
        assert file["z"].attrs["halide_min"].tolist() == [-1, 2]
        assert (file["half"].id.get_type().get_size(), file["half"].astype("f4")[...].tolist()) == (2, IMAGE.tolist())
    assert "SUPERBLOCK_VERSION 2" in subprocess.check_output(["h5dump", "-B", "-H", "run.h5"], text=True)
    assert [stage["type"] for stage in stages("run.h5").values()] == ["float32", "bfloat16", "bool"]


@pytest.mark.parametrize("source", ["npz", "compressed.npz", "safetensors", "h5"])
@pytest.mark.parametrize(
    "target, load", [("npz", members), ("safetensors", safetensors.numpy.load_file), ("h5", datasets)]
)
def test_containers_both_ways(source, target, load):
    path = f"in.{source}"
    if source == "h5":
        with h5py.File(path, "w") as file:
            file.update(TENSORS)
    elif source == "safetensors":
        safetensors.numpy.save_file(TENSORS, path, {"format": "pt"})
    else:
        (np.savez if source == "npz" else np.savez_compressed)(path, **TENSORS)
    run("convert", path, f"out.{target}")
    written = load(f"out.{target}")
    assert written.keys() == TENSORS.keys()
    for name, values in TENSORS.items():
        assert_same(written[name], values.astype(np.uint8) if (name, target) == ("bool", "h5") else values)


def test_bfloat16_reaches_safetensors_exactly():
    bits, values = sample("bfloat16", (3, 5))
    np.savez("in.npz", w=values, b=values[0])
    run("convert", "in.npz", "out.safetensors", "--to-type", "bfloat16")
    tensor = dict(safetensors.deserialize(Path("out.safetensors").read_bytes()))["w"]
    assert (tensor["dtype"], tensor["shape"], bytes(tensor["data"])) == ("BF16", [3, 5], bits.tobytes())


def test_users_hdf5():
    values = sample("int32", (30, 40))[0]
    with h5py.File("f.h5", "w", userblock_size=512) as file:
        file["plain"] = values
        file["group/big_endian"] = values.astype(">i4")
        file.create_dataset(
            "group/deep/packed", data=values, chunks=(7, 9), compression="gzip", shuffle=True, fletcher32=True
        )
        file.create_dataset("unwritten", (3, 2), "f4", fillvalue=7)
        file.create_dataset("lzf", data=values, compression="lzf")
        file["group/loop"], file["dangling"], file["label"] = file["group"], h5py.SoftLink("/nowhere"), "text"
    for name in ("/plain", "/group/big_endian", "group/deep/packed"):
        assert_reads(f"f.h5:{name}", values)
    assert_reads("f.h5:unwritten", np.full((3, 2), 7, np.float32))
    assert list(stages("f.h5:/group")) == list(stages("f.h5:group")) == ["group/big_endian", "group/deep/packed"]
    assert "filter 32000 (lzf)" in refusal("stats", "f.h5:lzf")
    assert "lzf was not read" in run("check", "f.h5", status=1).stdout
    assert "lzf was not read" in run("stats", "f.h5").stderr
    assert "it holds strings" in refusal("stats", "f.h5:label")


def test_damaged_hdf5_metadata_gets_one_line(monkeypatch):
    # libhdf5 1.10 leaks the header that it rejects.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    np.savez("in.npz", a=IMAGE, b=IMAGE)
    run("convert", "in.npz", "f.h5")
    Path("f.h5").write_bytes(Path("f.h5").read_bytes().replace(b"halide_type", b"halide_typo"))
    assert refusal("info", "f.h5").splitlines() == [
        "hldump: f.h5: a cannot be read: HDF5: incorrect metadata checksum after all read attempts"
    ]


def test_hdf5_that_declares_more_than_it_can_hold():
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("vast", (2**20, 2**20), "f4", chunks=(64, 64))
    assert "never written" in refusal("stats", "f.h5")


@pytest.mark.parametrize("extension", ["h5", "npz", "raw.gz"])
def test_a_flipped_bit_is_reported(extension):
    run("convert", save("in.npy", sample("uint8", (200, 300))[0]), path := f"f.{extension}", "--compress", 1)
    content = bytearray(Path(path).read_bytes())
    content[len(content) // 2] ^= 4
    Path(path).write_bytes(content)
    cause = {"h5": "checksum", "npz": "CRC", "raw.gz": "incorrect data check"}[extension]
    assert cause in refusal("check", path, "--type", "uint8")


@pytest.mark.parametrize("extension", ["tiff", "mat", "h5", "npz"])
def test_compress(extension):
    values = ramp(300, 400, dtype=np.int32) // 50
    run("convert", save("in.npy", values), path := f"f.{extension}", "--compress", 6)
    load = {"tiff": lambda path: {"f": tifffile.imread(path)}, "h5": datasets, "npz": members}
    assert_same(load[extension](path)["f"] if extension in load else scipy.io.loadmat(path)["f"].T, values)
    assert os.path.getsize(path) < values.nbytes / 10
    run("convert", "in.npy", "g.tiff", env=os.environ | {"HLDUMP_COMPRESS": "1"})
    assert os.path.getsize("g.tiff") < values.nbytes / 10
    assert "npy has no compression" in refusal("convert", "in.npy", "f.npy", "--compress", 6)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex(dtype):
    values = (ramp(3, 5) * (1 - 2j) + 0.5j).astype(dtype)
    pairs = np.stack([values.real, values.imag], -1)
    save("pairs.npy", pairs)
    loaders = {"npy": np.load, "mat": lambda path: scipy.io.loadmat(path)["c"].T}
    loaders |= {"h5": lambda path: datasets(path)["c"], "npz": lambda path: members(path)["c"]}
    for extension, load in loaders.items():
        run("convert", "pairs.npy", path := f"c.{extension}", "--complex")
        assert_same(load(path), values)
        assert ask("diff", path, "pairs.npy")["compared"] == 30
        assert_reads(path, values)
    np.savez("two.npz", a=values, b=values)
    run("convert", "two.npz", "two.h5")
    assert_same(datasets("two.h5")["b"], values)
    assert "extent of 2 in dimension 0" in refusal("convert", save("f.npy", IMAGE), "c.npy", "--complex")
    assert "no complex types" in refusal("convert", "pairs.npy", "c.tiff", "--complex")


@pytest.mark.parametrize(
    "name, encode", [("w.raw", bytes), ("w.raw.gz", gzip.compress), ("gzip.raw", gzip.compress), ("w.bin", bytes)]
)
def test_raw(name, encode):
    Path(name).write_bytes(encode(ramp(4, 6).tobytes()))
    assert_reads(name, ramp(4, 6), "--type", "float32", "--shape", "6,-1")
    assert_reads(name, ramp(2, 3, 4), "--type", "float32", "--shape", "-1,3,2")
    assert_reads(name, ramp(24), "--type", "float32")
    assert "96 bytes do not divide by the 20" in refusal("info", name, "--type", "float32", "--shape", "5,-1")
    assert "holds 96 bytes, but float64 of shape 6,4 takes 192" in refusal(
        "info", name, "--type", "float64", "--shape", "6,4"
    )
    assert "more than one -1" in refusal("info", name, "--type", "uint8", "--shape", "-1,-1")
    assert "--type and --shape" in refusal("info", name)


def test_raw_encodings_and_lookalikes():
    bits, values = sample("bfloat16", (9,))
    bits.tofile("w.raw")
    assert_reads("w.raw", values, "--type", "bfloat16")
    assert_reads("w.raw", bits.view(np.int16) / np.float32(2**12), "--type", "fixed16:3")
    for content in (b"\x1f\x8b\x08\0" + b"\xff" * 20, b"\x93NUMPY" * 3, struct.pack("<6i", 1, 1, 1, 1, 0, 0)):
        Path("w.raw").write_bytes(content)
        assert_reads("w.raw", np.frombuffer(content, np.uint8), "--type", "uint8")
    Path("w.raw.gz").write_bytes(gzip.compress(bytes(range(200)))[:-9])
    assert "cut short" in refusal("info", "w.raw.gz", "--type", "uint8")


@pytest.mark.parametrize(
    "values, to_type, expected, warning",
    [
        ([0.5, 1.5, 2.5, -0.5, -2.5, 0.49999999999999994], "int8", np.int8([1, 2, 3, -1, -3, 0]), ""),
        ([-1.0, 255.5, np.inf, 7], "uint8", np.uint8([0, 255, 255, 7]), "3 values saturated"),
        ([np.nan, 1e30, -1e30], "int64", np.int64([0, 2**63 - 1, -(2**63)]), "1 value went from NaN to 0"),
        ([2**62 + 1, -1], "uint64", np.uint64([2**62 + 1, 0]), "1 value saturated"),
        ([2**60 + 2**36 + 1], "float32", np.float32([2**60 + 2**37]), ""),
        ([65519.0, 65520.0], "float16", np.float16([65504, np.inf]), "1 value overflowed"),
        ([1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-40], "bfloat16", np.float32([1, 1 + 2**-6, 1 + 2**-7]), ""),
        ([0.0, -0.25, 2], "bool", np.bool_([0, 1, 1]), ""),
        ([1, 2**-14, -(2**-14), 4, -4], "fixed16:2", np.int16([8192, 1, -1, 32767, -32768]), "1 value saturated"),
    ],
)
def test_casts(values, to_type, expected, warning):
    result = run("convert", save("in.npy", np.array(values)), "out.npy", "--to-type", to_type)
    assert_same(np.load("out.npy"), expected)
    assert warning in result.stderr if warning else result.stderr == ""


def test_float16_rounds_as_numpy_does():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    exact = np.sort(halves[np.isfinite(halves)]).astype(np.float64)
    middles = (exact[1:] + exact[:-1]) / 2
    values = np.concatenate([exact, middles, np.nextafter(middles, np.inf), np.nextafter(middles, -np.inf)])
    assert read(save("in.npy", values), "--to-type", "float16").tobytes() == values.astype(np.float16).tobytes()
    assert read(save("in.npy", exact.astype(np.float16)), "--to-type", "float64").tobytes() == exact.tobytes()


@pytest.mark.parametrize("type_name", TYPES)
def test_json_loses_nothing(type_name):
    stored, values = sample(type_name, (2, 3, 5))
    if type_name.startswith("float"):
        limits = np.finfo(type_name)
        stored[1, 1] = [-0.0, np.inf, limits.max, limits.smallest_subnormal, 7.038531e-26]
    run("convert", dump("f.safetensors", stored, type_name=type_name, mins=[-1, 0, 4]), "f.json")
    document = json.loads(Path("f.json").read_text(), parse_constant=pytest.fail)
    assert [document[key] for key in ("type", "shape", "halide_min")] == [type_name, [2, 3, 5], [-1, 0, 4]]
    assert_same(np.array(document["values"], object).astype(values.dtype), values)
    os.mkdir("back")
    run("convert", "f.json", "back/f.safetensors")
    assert Path("back/f.safetensors").read_bytes() == Path("f.safetensors").read_bytes()


@pytest.mark.parametrize("values", [np.float32(2.5), np.zeros((2, 0, 3), np.uint8), np.complex64([1 + 2j])], ids=repr)
def test_json_of_odd_shapes(values):
    run("convert", save("in.npy", values), "f.json")
    assert_reads("f.json", np.asarray(values))


@pytest.mark.parametrize(
    "text, expected",
    [
        ("[[1, 2, 3], [4, 5, 9007199254740993]]", np.int64([[1, 2, 3], [4, 5, 2**53 + 1]])),
        ("\ufeff [1, 2.5,\r\n NaN, -Infinity]", np.float64([1, 2.5, np.nan, -np.inf])),
        ("[18446744073709551615, 0]", np.uint64([2**64 - 1, 0])),
        ("[true, false]", np.bool_([1, 0])),
        ('{"type": "uint8", "values": [1, 2.0]}', np.uint8([1, 2])),
    ],
)
def test_json_that_people_write(text, expected):
    Path("f.json").write_text(text)
    assert_reads("f.json", expected)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("[[1, 2], [3]]", "values[1] should be a list of 2"),
        ("[[1, null]]", "values[0][1]: null is not a number"),
        ("[1,\n2,]", "line 2"),
        ('{"type": "uint8", "values": [[1], [256]]}', "values[1][0] is 256, which uint8 cannot hold"),
        ('{"type": "int32", "values": [1.5]}', "cannot hold"),
        ("[-1, 18446744073709551615]", "cannot hold"),
        ('{"shape": [4000000000], "values": [1]}', "should be a list of 4000000000"),
        ('{"origin": [1], "values": [1]}', '"origin" is not one of'),
        ("[" * 100000, "nested"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_json(text, cause):
    Path("f.json").write_text(text)
    assert cause in refusal("stats", "f.json")


@pytest.mark.parametrize("output", ["old.npy", "old.json", "old.npz", "old.h5", "old.safetensors"])
def test_a_failed_write_keeps_the_old_file(output):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    np.savez("in.npz", a=ramp(100, 100), b=IMAGE)
    Path(output).write_text("old")
    assert "File too large" in refusal("convert", "in.npz:a", output, preexec_fn=limit_file_size)
    assert (Path(output).read_text(), sorted(os.listdir())) == ("old", ["in.npz", output])


def test_converting_a_file_onto_itself():
    run("convert", save("f.npy", IMAGE), "f.npy", "--to-type", "uint8")
    assert_same(np.load("f.npy"), IMAGE.astype(np.uint8))


def test_what_cannot_be_written():
    assert "does not write exr" in refusal("convert", save("f.npy", IMAGE), "f.exr")
    assert "cannot hold an empty array" in refusal("convert", save("f.npy", IMAGE[:0]), "f.tiff")
    assert "Not a directory" in refusal("convert", "f.npy", "f.npy/g.npy")
    assert "standard output" in refusal("convert", "f.npy", "-", "--format", "npy")
    assert os.listdir() == ["f.npy"]


@pytest.mark.parametrize("extension", ["h5", "npz", "safetensors"])
def test_a_container_keeps_the_old_mode_and_gets_its_folder(extension):
    capture("run.tar", frame({"f": ramp(3, 4), "out": ramp(3, 4) + 1}))
    path = f"new/folder/run.{extension}"
    run("convert", "run.tar", path)
    os.chmod(path, 0o600)
    run("convert", "run.tar", path, "--stage", "out")
    assert os.stat(path).st_mode & 0o777 == 0o600
    assert list(stages(path)) == ["out"] and os.listdir("new/folder") == [f"run.{extension}"]


@pytest.mark.parametrize("extension", ["h5", "npz"])
def test_an_interrupted_conversion_leaves_nothing(extension):
    noise = np.random.default_rng(0).integers(0, 4, (4000, 4000), np.uint8)
    # A stage with a hole, whose warning says that the conversion is under way.
    capture("run.tar", frame({"f": [((0,), np.uint8([1])), ((2,), np.uint8([1]))], "out": noise}))
    os.mkdir("out")
    command = [os.environ["HLDUMP"], "convert", "run.tar", f"out/run.{extension}", "--compress", "9"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"TMPDIR": "out"}) as process:
        assert b"never computed" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
    assert (process.returncode, os.listdir("out")) == (-signal.SIGINT, [])
