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
from dumping import dump
from PIL import Image
from tooling import capture, frame, npy_bytes, ramp, tiles

SMALL = ramp(3, 4, 5, dtype=np.uint16)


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


@pytest.mark.parametrize("parser", "npy tmp tiff mat safetensors json netpbm raw tar detect gzip npz h5".split())
def test_parser(parser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_seeds(parser)
    runs = os.environ.get("FUZZ_RUNS", "3000")
    limits = [f"-runs={runs}", "-timeout=20", "-malloc_limit_mb=512", "-max_len=12000"]
    # libhdf5 leaks what it rejects.
    leaks = {"ASAN_OPTIONS": "detect_leaks=0"} if parser == "h5" else {}
    result = subprocess.run(
        [os.environ["FUZZER"], "-seed=1", *limits, "."],
        env={**os.environ, "FUZZ_PARSER": parser, **leaks},
        capture_output=True,
        errors="replace",
    )
    assert result.returncode == 0, f"the input is in {tmp_path}\n{result.stderr[-6000:]}"
    seeded, reached = (
        int(re.search(rf"{event} +cov: \d+ ft: (\d+)", result.stderr)[1]) for event in ("INITED", "DONE")
    )
    assert reached > seeded
