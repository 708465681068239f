"""Corners of each format, as other programs write them: the right values, or the true cause."""

import gzip
import io
import json
import os
import resource
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors
import scipy.io
import tifffile
from dumping import sample
from PIL import Image
from tooling import ask, assert_reads, changed, npy_bytes, ramp, read, refusal, run, save, stages

GREY = sample("uint8", (9, 13))[0]


def write(path, data):
    Path(path).write_bytes(data)
    return path


def warnings(path):
    return " ".join(ask("stats", path)["warnings"])


def magick(source, *arguments):
    subprocess.run(["convert", source, *arguments], check=True)
    return arguments[-1]


def planar(values):
    return values if values.ndim == 2 else np.moveaxis(values, 2, 0)


# Netpbm


@pytest.mark.parametrize("options", [[], ["-compress", "none"]], ids=["binary", "text"])
@pytest.mark.parametrize("type_name", ["uint8", "uint16"])
@pytest.mark.parametrize("name, shape", [("f.pgm", (9, 13)), ("f.ppm", (9, 13, 3))])
def test_pgm_and_ppm(name, shape, type_name, options):
    values = sample(type_name, shape)[0]
    tifffile.imwrite("f.tiff", values)
    assert_reads(magick("f.tiff", *options, name), planar(values))


@pytest.mark.parametrize("endian", ["LSB", "MSB"])
@pytest.mark.parametrize("shape", [(9, 13), (9, 13, 3)])
def test_pfm_rows_go_bottom_up(shape, endian):
    values = sample("uint8", shape)[0]
    Image.fromarray(values).save("f.png")
    np.testing.assert_allclose(read(magick("f.png", "-endian", endian, "f.pfm")), planar(values) / 255, atol=1e-6)


def test_a_pfm_in_a_directory_is_examined():
    os.mkdir("d")
    save("d/a.npy", GREY)
    Image.fromarray(changed(ramp(4, 6), (1, 5), np.nan)).save("d/b.pfm")
    first = ask("check", "d", status=1)["first"]
    assert (first["stage"], first["coord"]) == ("b", [5, 1])


@pytest.mark.parametrize(
    "header", [b"P5 2 2 255 ", b"P5\n# 3 3\n2#x\n 2\n255#y\n", b"P5\r\n2 2\r\n255\r\n", b"P5\r2 2\r255\r"]
)
def test_samples_that_look_like_blanks(header):
    assert_reads(write("f.pgm", header + b"\n #\r"), np.uint8([[10, 32], [35, 13]]))


def test_a_lower_limit_does_not_scale():
    assert_reads(write("f.pgm", b"P5 2 1 1023\n\3\xff\0\1"), np.uint16([[1023, 1]]))
    assert "1023 as white" in warnings("f.pgm")


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"P5\r\n2 1\r\n255\r\n\r\n\1", "binary mode"),
        (b"P5 2 2 255\n123", "needs 4 bytes"),
        (b"P2 2 1 9\n1 10\n", "'10'"),
        (b"P2 2 2 9\n1 2 3\n", "before a sample"),
        (b"Pf 1 1 0\n1234", "scale"),
        (b"P7\nWIDTH 1\n", "PAM"),
    ],
)
def test_netpbm_refusals(content, cause):
    assert cause in refusal("stats", write("f.pnm", content))


@pytest.mark.parametrize("picture", [b"P5 1 1 255\n\1", b"P2 1 1 255\n1\n"])
def test_a_second_netpbm_picture_is_a_gap(picture):
    assert "unread" in ask("check", write("f.pgm", picture * 2), status=1)["gaps"][0]


# PNG and JPEG


def test_one_bit_pictures_agree_in_every_format():
    values = GREY > 100
    for name in ("f.png", "f.tiff", "f.pbm"):
        Image.fromarray(values).save(name)
    magick("f.png", "-compress", "none", "text.pbm")
    magick("f.png", "-compress", "group4", "fax.tiff")
    subprocess.run("tiffcp -c none fax.tiff white_is_0.tiff".split(), check=True)
    with tifffile.TiffFile("white_is_0.tiff") as file:
        assert file.pages[0].photometric == 0
    tifffile.imwrite("array.tiff", values, metadata=None)
    for name in ("f.png", "f.tiff", "f.pbm", "text.pbm", "white_is_0.tiff", "array.tiff"):
        assert_reads(name, values)
    run("diff", "f.png", "f.tiff")


@pytest.mark.parametrize("bits", [2, 4])
def test_shallow_pictures_are_not_scaled(bits):
    values = GREY >> (8 - bits)
    write("f.pgm", b"P5 13 9 %d\n" % (2**bits - 1) + values.tobytes())
    for name in ("f.png", "f.tiff"):
        assert_reads(magick("f.pgm", "-depth", str(bits), name), values)


@pytest.mark.parametrize("name", ["f.png", "f.jpg"])
def test_an_exif_orientation_gets_a_warning(name):
    exif = Image.Exif()
    for orientation in (1, 6):
        exif[274] = orientation
        Image.fromarray(GREY).save(name, exif=exif)
        assert ("Orientation tag, 6" in warnings(name)) == (orientation == 6)


def test_a_transparent_colour_gets_a_warning():
    Image.fromarray(GREY).save("f.png", transparency=7)
    assert "tRNS" in warnings("f.png")


def test_stray_bytes_between_jpeg_segments():
    Image.fromarray(GREY).save("f.jpg")
    content = Path("f.jpg").read_bytes()
    write("stray.jpg", content.replace(b"\xff\xdb", b"abc\xff\xdb", 1))
    assert_reads("stray.jpg", np.asarray(Image.open("f.jpg")))
    assert "3 stray bytes" in warnings("stray.jpg")


# TIFF


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("fill", [None, -9])
def test_a_tile_that_was_never_written(compression, fill):
    tile = ramp(16, 16, dtype=np.int16)
    options = {"extratags": [(42113, "s", 0, str(fill))] if fill else [], "compression": compression}
    tifffile.imwrite("f.tiff", iter([tile, None, tile, tile]), shape=(30, 30), dtype="i2", tile=(16, 16), **options)
    expected = tifffile.imread("f.tiff")
    assert expected[0, 29] == (fill or 0)
    assert_reads("f.tiff", expected)
    assert "never written" in warnings("f.tiff")


def test_a_dng_with_its_picture_in_a_sub_directory():
    values = sample("uint16", (12, 14))[0]
    with tifffile.TiffWriter("f.dng") as file:
        file.write(GREY, subfiletype=1, subifds=1, metadata=None, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
        file.write(values, photometric="cfa", metadata=None, extratags=[(50714, "H", 1, 64)])
    assert_reads("f.dng", values)
    assert "BlackLevel" in warnings("f.dng")
    run("check", "f.dng:f")


def old_style_lzw(data):
    """Codes have their lowest bit first, and widen only once the table needs it."""
    table, packed, count, phrase = {}, 256, 9, b""

    def put():
        nonlocal packed, count
        packed |= table.get(phrase, phrase[0]) << count
        count += max(9, (257 + len(table)).bit_length())

    for letter in (data[i : i + 1] for i in range(len(data))):
        if phrase and phrase + letter not in table:
            put()
            table[phrase + letter], phrase = 258 + len(table), b""
        phrase += letter
    put()
    return packed.to_bytes(count // 8 + 1, "little")


def test_old_style_lzw():
    values = sample("uint8", (60, 60))[0] // 4
    tifffile.imwrite("f.tiff", iter([old_style_lzw(values.tobytes())]), shape=(60, 60), dtype="u1", compression="zlib")
    with tifffile.TiffFile("f.tiff", mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(5)
    assert np.array_equal(Image.open("f.tiff"), values)
    assert_reads("f.tiff", values)


def test_a_page_that_is_not_read_is_a_gap():
    with tifffile.TiffWriter("f.tiff") as file:
        file.write(GREY, compression="lzma")
        file.write(GREY + 1)
    assert "LZMA" in ask("check", "f.tiff", status=1)["gaps"][0]
    assert_reads("f.tiff:page1", GREY + 1)


@pytest.mark.parametrize(
    "options, status, name",
    [
        ({"photometric": "cielab"}, 2, "CIELab"),
        ({"photometric": "icclab"}, 0, "PhotometricInterpretation"),
        ({"extratags": [(346, "H", 1, 1)]}, 2, "Indexed"),
        ({"extratags": [(50975, "H", 1, 2)]}, 2, "RowInterleaveFactor"),
        ({"extratags": [(33629, "I", 2, (0, 0))]}, 2, "STK"),
        ({"extratags": [(50712, "H", 2, (0, 9))]}, 0, "LinearizationTable"),
        ({"photometric": "minisblack", "extrasamples": (1, 0)}, 0, "premultiplied"),
    ],
    ids=str,
)
def test_a_tag_that_is_not_followed_is_named(options, status, name):
    tifffile.imwrite("f.tiff", ramp(4, 5, 3, dtype=np.uint8), **options)
    assert name in run("stats", "f.tiff", status=status).stderr


def test_the_older_tag_for_signed_samples():
    tifffile.imwrite("f.tiff", GREY, extratags=[(32996, "H", 1, 1)])
    assert_reads("f.tiff", GREY.view(np.int8))


# HDF5


def write_typed(stored, bits):
    with h5py.File("f.h5", "w") as file:
        dataset = h5py.h5d.create(file.id, b"a", stored, h5py.h5s.create_simple(bits.shape[:1]))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, bits, mtype=stored)
    return "f.h5"


def test_an_hdf5_float_with_a_layout_of_its_own():
    stored = h5py.h5t.IEEE_F32LE.copy()
    stored.set_fields(15, 9, 6, 0, 9)
    stored.set_size(2)
    stored.set_ebias(31)
    bits = np.arange(63 << 9, dtype=np.uint16)
    exponent, fraction = (bits >> 9).astype(int), bits & 511
    expected = np.ldexp(np.where(exponent, 512 + fraction, fraction).astype(float), np.maximum(exponent, 1) - 40)
    assert_reads(write_typed(stored, bits), expected.astype(np.float32))


def test_hdf5_integers_of_three_bytes():
    stored = h5py.h5t.STD_I32LE.copy()
    stored.set_size(3)
    assert_reads(write_typed(stored, np.uint8([[1, 0, 1], [254, 255, 255]])), np.int32([65537, -2]))


def test_hdf5_types_that_are_not_read_are_named():
    with h5py.File("f.h5", "w") as file:
        file.update(a=GREY, b="text", c=np.zeros(2, "i4,f4"), d=np.void(b"abc"))
    gaps = ask("check", "f.h5", status=1)["gaps"]
    assert [word in gap for word, gap in zip(["strings", "compound", "opaque"], gaps, strict=True)] == [True] * 3


def test_soft_links_that_lead_nowhere_hide_nothing():
    with h5py.File("f.h5", "w") as file:
        file["real/a"], file["#refs#"] = GREY, GREY
        for name, target in {"alias": "/real", "far": "/no/such", "loop": "/loop", "real/up": "/"}.items():
            file[name] = h5py.SoftLink(target)
    assert [name for name, stage in stages("f.h5").items() if stage["records"]] == ["#refs#", "alias/a", "real/a"]
    run("check", "f.h5")


def test_a_dataset_that_cannot_be_opened_leaves_the_others(monkeypatch):
    # libhdf5 leaks what it rejects.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    with h5py.File("f.h5", "w", libver="latest") as file:
        file.update(a=GREY, b=GREY, c=GREY + 1)
        offset = h5py.h5o.get_info(file["b"].id).addr
    content = bytearray(Path("f.h5").read_bytes())
    content[offset + 20] ^= 1
    result = ask("check", write("f.h5", content), status=2)
    assert result["checked"]["stages"] == 2 and result["gaps"][0].startswith("b cannot be read")


def test_a_dataset_that_is_mostly_unwritten():
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("a", (16400, 8192), "f8", chunks=(64, 64), fillvalue=2)[-1, 3] = 7
    assert ask("print", "f.h5:a", "--window", "2:4,16399")["values"] == [[2, 7]]


def test_many_small_chunks():
    values = ramp(150, 90)
    with h5py.File("f.h5", "w") as file:
        file.create_dataset("a", data=values, chunks=(4, 2)).attrs["scale_factor"] = 0.5
    assert_reads("f.h5", values)
    assert "scale_factor" in warnings("f.h5")


@pytest.mark.parametrize("swmr", [False, True])
def test_a_file_that_h5py_is_writing(swmr):
    with h5py.File("f.h5", "w", libver=("v110", "v110") if swmr else None) as file:
        file["a"] = GREY
        if swmr:
            file.swmr_mode = True
        assert "open for writing" in refusal("stats", "f.h5")
    assert_reads("f.h5", GREY)


# NumPy, MAT and JSON


@pytest.mark.parametrize("padding", ["", " "])
def test_an_unaligned_npy_header_is_not_halides(padding):
    header = "{'descr': '<f4', 'fortran_order': False, 'shape': (3,4)}\n" + padding
    write("f.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + ramp(12).tobytes())
    assert_reads("f.npy", ramp(3, 4))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_npz_members_packed_in_other_ways(method):
    arrays = {"noise": sample("uint8", (200, 300))[0], "flat": np.zeros(500_000), "tiny": ramp(2)}
    for name, values in arrays.items():
        with zipfile.ZipFile("f.npz", "w", method) as archive:
            archive.writestr(f"{name}.npy", npy_bytes(values))
        assert_reads("f.npz", np.load("f.npz")[name])
    content = bytearray(Path("f.npz").read_bytes())
    content[80] ^= 1
    assert "damaged" in refusal("stats", write("f.npz", content))


def test_mat_dimensions_that_are_unsigned():
    scipy.io.savemat("f.mat", {"v": ramp(3, 4)})
    content = Path("f.mat").read_bytes()
    assert content.count(struct.pack("<4I", 5, 8, 3, 4)) == 1
    write("f.mat", content.replace(struct.pack("<4I", 5, 8, 3, 4), struct.pack("<4I", 6, 8, 3, 4)))
    assert_reads("f.mat", ramp(3, 4).T)


def test_a_second_complex_variable_of_one_name_is_not_taken_for_the_first():
    stream = io.BytesIO()
    for value in (1j, np.nan * 1j):
        scipy.io.savemat(stream, {"v": [value]})
    assert "earlier variable" in ask("check", write("f.mat", stream.getvalue()), status=1)["gaps"][0]


@pytest.mark.parametrize(
    "content, cause", [(b'{"values": [NaN], "values": [1]}', "2 times"), (b"[1]\0[NaN]", "zero byte")]
)
def test_json_hides_nothing(content, cause):
    assert cause in refusal("check", write("f.json", content))


def test_json_whose_numbers_are_all_floats():
    assert_reads(write("f.json", b'{"shape": [2.0], "type": "int8", "values": [1.0, -2.0]}'), np.int8([1, -2]))
    assert "not 2.5" in refusal("stats", write("f.json", b'{"shape": [2.5], "values": [1, 2]}'))


# float8


def float8_values(exponent_bits):
    """The value of each byte, as the OCP specification defines it."""
    fraction_bits, bits = 7 - exponent_bits, np.arange(128)
    exponent, fraction = bits >> fraction_bits, bits % 2**fraction_bits / 2**fraction_bits
    values = ((exponent > 0) + fraction) * 2.0 ** (np.maximum(exponent, 1) + 1 - 2 ** (exponent_bits - 1))
    values[127 if exponent_bits == 4 else 125 :] = np.nan
    values[124] = 384 if exponent_bits == 4 else np.inf
    return np.concatenate([values, -values])


def write_float8(path, dtype, data):
    header = json.dumps({"w": {"dtype": dtype, "shape": [len(data)], "data_offsets": [0, len(data)]}}).encode()
    return write(path, struct.pack("<Q", len(header)) + header + bytes(data))


@pytest.mark.parametrize("dtype, name", [("F8_E4M3", "float8_e4m3fn"), ("F8_E5M2", "float8_e5m2")])
def test_float8(dtype, name):
    expected = float8_values(int(dtype[4]))
    np.testing.assert_array_equal(read(write_float8("f.safetensors", dtype, range(256))), expected)
    assert ask("check", "f.safetensors", status=1)["first"]["coord"] == [np.flatnonzero(~np.isfinite(expected))[0]]
    run("diff", "f.safetensors", save("wide.npy", expected))

    # Each finite value, and then each midpoint, which rounds to the even neighbour.
    finite = expected[:124]
    save("wide.npy", np.concatenate([finite, (finite[:-1] + finite[1:]) / 2]))
    run("convert", "wide.npy", "narrow.safetensors", "--to-type", name)
    ((_, tensor),) = safetensors.deserialize(Path("narrow.safetensors").read_bytes())
    assert (tensor["dtype"], list(tensor["data"])) == (dtype, [*range(124), *(n + n % 2 for n in range(123))])

    a, b = write_float8("a.safetensors", dtype, [1, 60]), write_float8("b.safetensors", dtype, [129, 61])
    for other in (b, save("b.npy", expected[[129, 61]])):
        assert ask("diff", a, other, "--ulp", 1, status=1)["stages"][0]["max_ulp"] == 2
        run("diff", a, other, "--ulp", 2)


# Any format


def test_an_error_too_large_for_a_double():
    a, b = save("a.npy", [1.7e308]), save("b.npy", [-1.7e308])
    assert ask("diff", a, b, "--rtol", 1.5, status=1)["stages"][0]["max_rel"] == 2
    run("diff", a, b, "--rtol", 2.5)


def test_only_the_start_of_an_unknown_gzip_is_expanded():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "content is no capture" in refusal("stats", write("f.gz", gzip.compress(bytes(8 << 20))), preexec_fn=limit)
    values = ramp(300, 400)
    for content in (npy_bytes(values), struct.pack("<5i", 400, 300, 1, 1, 0) + values.tobytes()):
        assert_reads(write("f.gz", gzip.compress(content[:3]) + zlib.compress(content[3:], 1, 31)), values)


@pytest.mark.parametrize("size", [200, 400_100], ids=["pages lost", "within the last page"])
def test_a_file_that_is_cut_while_it_is_read(size):
    save("a.npy", np.zeros(50_000))
    os.mkfifo("pipe")
    command = [os.environ["HLDUMP"], "diff", "a.npy", "pipe", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        # By the time that the tool opens its second input, it has mapped the first.
        with open("pipe", "wb") as pipe:
            os.truncate("a.npy", size)
            pipe.write(npy_bytes(np.zeros(50_000)))
        assert json.load(process.stdout) == {"error": "a.npy was cut short while it was being read"}
    assert process.returncode == 2
