"""Fuzzes each parser from seeds that other writers made. FUZZ_RUNS=1000000 gives each a longer run."""

import gzip
import os
import re
import subprocess
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors.numpy
import scipy.io
import tifffile
from definitions import FOUR, TRUE, X, Y, algorithm_text, definition, directive, func, image, param, read, schedule, var
from dumping import dump
from PIL import Image
from tooling import capture, frame, npy_bytes, ramp, tiles

SMALL = ramp(3, 4, 5, dtype=np.uint16)


def algorithms():
    r, pixel, byte = var("r"), image("in", X, Y), image("bytes", X + 1, Y, type_name="uint8")
    gain = func("gain", (pixel.apply("log") * param("p")).apply("pow", 0.5), inlined=True)
    yield [gain, func("out", read("gain", X - 1, Y) + read("gain", X, Y / 2) - read("gain", X + 1, Y) / 3)]
    mixed = byte.apply("lerp", byte * 3, byte).apply("shift_left", 2).apply("saturating_cast", type_name="int16")
    yield [func("out", byte.apply("lt", 9, type_name="bool").apply("select", mixed, mixed / 7, type_name="int16"))]
    scan = definition(read("f", r - 1, Y) * 0.5 + image("in", r, Y), at=(r, Y), rdom={"r": (0, 4)})
    yield [func("f", pixel, scan, inlined=True), func("out", read("f", (pixel * 3).cast("int32").apply("mod", 4), Y))]
    place = image("in", r, Y).apply("abs").apply("min", 3).cast("int32")
    count = definition(read("bins", place, Y, type_name="int32") + 1, at=(place, Y), rdom={"r": (-1, 5)})
    loops = schedule(
        directive("in", ["func", "f"], ["func", "g"]),
        directive("compute_with", ["stage", "g", 1], ["var", "x"], definition=0),
        directive("specialize", TRUE, definition=1),
        directive("split", *[["rvar", "r"]] * 3, FOUR, ["TailStrategy", "GuardWithIf"], definition=1, within=2),
        directive("parallel", ["rvar", "r"], definition=1, within=2),
    )
    yield [func("bins", X * 65536, count, schedule=loops)]


def write_seeds(parser):
    if parser in ("npy", "tmp", "tiff", "mat", "safetensors"):
        dump(f"ours.{parser}", SMALL.astype(np.float16), mins=[1, -2, 3])
        dump(f"halide.{parser}", SMALL, program="WRITE_BUFFER_HALIDE")
    if parser == "npy":
        np.save("fortran.npy", np.asfortranarray(SMALL.astype(">c8")))
    elif parser == "tiff":
        tifffile.imwrite(
            "tiles.tiff",
            SMALL,
            photometric="rgb",
            planarconfig="separate",
            tile=(16, 16),
            bigtiff=True,
            compression="zlib",
            predictor=True,
        )
        tifffile.imwrite("imagej.tiff", SMALL, imagej=True, byteorder=">", truncate=True)
        tifffile.imwrite("bits.tiff", SMALL[0] > 5)
        Image.fromarray(SMALL[0].astype(np.uint8)).convert("P").save("palette.tiff", compression="packbits")
        subprocess.run("tiffcp -c lzw:3 -r 2 ours.tiff lzw.tiff".split(), check=True)
    elif parser == "mat":
        for compressed in (False, True):
            scipy.io.savemat(f"{compressed}.mat", {"a": SMALL, "b": [1j], "c": "text"}, do_compression=compressed)
    elif parser == "safetensors":
        safetensors.numpy.save_file({"a": SMALL, "b": SMALL > 1}, "two.safetensors", {"halide_min:a": "[1, 2, 3]"})
    elif parser == "json":
        Path("a").write_text(
            '{"type": "float32", "shape": [1, 2], "halide_min": [0, 4], "complex": true, "values": [[1.5, "NaN"]]}'
        )
        Path("b").write_text("[[1, -2], [Infinity, 18446744073709551615]]")
    elif parser == "netpbm":
        for mode, name in (("1", "a.pbm"), ("I;16", "a.pgm"), ("RGB", "a.ppm"), ("F", "a.pfm")):
            Image.fromarray(SMALL[0].astype(np.uint8)).convert(mode).save(name)
        Path("plain.pgm").write_text("P2 # note\n2 2\n9\n1 2\n3 4\n")
    elif parser == "algorithm":
        for n, funcs in enumerate(algorithms()):
            Path(f"{n}.json").write_text(algorithm_text(funcs))
    elif parser == "raw":
        Path("a").write_text("fixed16:3\n2,-1\nblur$1_in_f2%20\u00e9")
    elif parser == "npz":
        np.savez("stored.npz", a=SMALL, b=SMALL > 1)
        np.savez_compressed("deflated.npz", a=SMALL)
        with zipfile.ZipFile("lzma.npz", "w", zipfile.ZIP_LZMA) as archive:
            archive.writestr("a.npy", npy_bytes(SMALL))
    elif parser == "h5":
        with h5py.File("a.h5", "w", libver="latest") as file:
            file["plain"], file["link"] = SMALL, h5py.SoftLink("/plain")
            file["plain"].attrs["halide_min"] = [1, 2, 3]
            file.create_dataset("group/packed", data=SMALL, chunks=(2, 2, 2), compression="gzip", shuffle=True)
    elif parser == "detect":
        for other in ("npy", "tmp", "mat", "safetensors", "json"):
            write_seeds(other)
        for name in ("a.png", "a.jpg"):
            Image.fromarray(SMALL[0].astype(np.uint8)).save(name)
    elif parser == "gzip":
        write_seeds("tar")
        write_seeds("npy")
        for path in Path().iterdir():
            path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    elif parser == "tar":
        argument = b'{"kind": "input", "type": "uint16", "min": [0], "extent": [5], "stride": [1]}'
        extra = [("p/0/@arguments/in.json", argument), ("p/0/@arguments/in.npy", npy_bytes(SMALL[0, 0]))]
        capture("a", frame({"f": tiles(SMALL[0], 4), "g": "inlined"}), extra)
        capture("b", frame({"f" * 110: ramp(2)}, notes={"f" * 110: {"type": "bfloat16"}}), [("@limit.json", b"{}")])


@pytest.mark.parametrize(
    "parser", "npy tmp tiff mat safetensors json netpbm raw tar detect gzip npz h5 algorithm".split()
)
def test_parser(parser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_seeds(parser)
    # An algorithm is evaluated too, which takes far longer than to parse it.
    runs = os.environ.get("FUZZ_RUNS", "500" if parser == "algorithm" else "3000")
    # Naming each new function that an input reaches runs the symbolizer, which is slow.
    limits = [f"-runs={runs}", "-timeout=20", "-malloc_limit_mb=512", "-max_len=12000", "-print_funcs=0"]
    # libhdf5 leaks what it rejects.
    leaks = {"ASAN_OPTIONS": "detect_leaks=0"} if parser == "h5" else {}
    result = subprocess.run(
        [os.environ["ALGORITHM_FUZZER" if parser == "algorithm" else "FUZZER"], "-seed=1", *limits, "."],
        env={**os.environ, "FUZZ_PARSER": parser, **leaks},
        capture_output=True,
        errors="replace",
    )
    assert result.returncode == 0, f"the input is in {tmp_path}\n{result.stderr[-6000:]}"
    seeded, reached = (
        int(re.search(rf"{event} +cov: \d+ ft: (\d+)", result.stderr)[1]) for event in ("INITED", "DONE")
    )
    assert reached > seeded
