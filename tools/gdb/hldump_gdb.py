"""The gdb command `hldump EXPR FILE`. Load it with `source hldump_gdb.py`.

It only reads the program's memory, so it works on core files and needs nothing linked in. It writes
npy and safetensors itself, and passes the other formats through `hldump convert`.
"""

import itertools
import json
import math
import os
import re
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import gdb

SCRIPT_FOLDER = Path(__file__).resolve().parent
DEVICE_DIRTY = 2
MAX_RANK = 16
# The most that is read from the program at once.
PIECE_SIZE = 1 << 24

# By Halide's type code and bits: the names that safetensors and npy give the type.
TYPES = {
    (1, 1): ("BOOL", "|b1"),
    (4, 16): ("BF16", "<f4"),
    **{(0, bits): (f"I{bits}", f"<i{bits // 8}") for bits in (8, 16, 32, 64)},
    **{(1, bits): (f"U{bits}", f"<u{bits // 8}") for bits in (8, 16, 32, 64)},
    **{(2, bits): (f"F{bits}", f"<f{bits // 8}") for bits in (16, 32, 64)},
}
UNSIGNED: dict[int, Literal["B", "H", "I", "Q"]] = {1: "B", 2: "H", 4: "I", 8: "Q"}

# The members that lead from Halide's buffer classes and smart pointers to a halide_buffer_t.
INNER_MEMBERS = {
    "Halide::Runtime::Buffer<": "buf",
    "Halide::Buffer<": "contents",
    "Halide::Internal::IntrusivePtr<": "ptr",
    "Halide::Internal::BufferContents": "buf",
}


@dataclass
class Buffer:
    host: int
    element_size: int
    dtype: str
    npy_type: str
    mins: list[int]
    extents: list[int]
    strides: list[int]


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def address_of_buffer(value: Any) -> int:
    """A void pointer or a number is taken as a halide_buffer_t's address, for code without debug information."""
    if value.is_optimized_out:
        raise gdb.GdbError("it is optimised out here; try another frame, or give a halide_buffer_t's address")
    kind = value.type.strip_typedefs()
    name = kind.unqualified().tag or ""
    if kind.code == gdb.TYPE_CODE_INT:
        return int(value)
    if kind.code == gdb.TYPE_CODE_PTR:
        target = kind.target().strip_typedefs()
        if int(value) == 0 or target.code == gdb.TYPE_CODE_VOID or target.unqualified().tag == "halide_buffer_t":
            return int(value)
        if target.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_PTR):
            return address_of_buffer(value.dereference())
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        return address_of_buffer(value.referenced_value())
    if name == "halide_buffer_t":
        if value.address is None:
            raise gdb.GdbError("it is not in the program's memory; try another frame")
        return int(value.address)
    for prefix, member in INNER_MEMBERS.items():
        if name.startswith(prefix):
            return address_of_buffer(value[member])
    raise gdb.GdbError(f"its type is {value.type}, not a halide_buffer_t, a Halide buffer or a pointer to one")


def describe(address: int) -> Buffer:
    if address == 0:
        raise gdb.GdbError("it is a null pointer")
    if "little endian" not in gdb.execute("show endian", to_string=True):
        raise gdb.GdbError("only little-endian programs are supported")
    pointer = "Q" if gdb.lookup_type("void").pointer().sizeof == 8 else "I"
    layout = struct.Struct(f"<Q2{pointer}QBBHi{pointer}")
    device, _, host, flags, code, bits, lanes, rank, dimensions = layout.unpack(read(address, layout.size))
    if (code, bits) not in TYPES or lanes > 1 or not 0 <= rank <= MAX_RANK:
        raise gdb.GdbError(f"it is not a buffer of numbers: type code {code}, {bits} bits, {lanes} lanes, rank {rank}")
    shape = list(struct.iter_unpack("<iiiI", read(dimensions, 16 * rank))) if rank else []
    mins, extents, strides = ([dimension[i] for dimension in shape] for i in range(3))
    if min(extents, default=0) < 0:
        raise gdb.GdbError(f"it has a negative extent: {extents}")
    if flags & DEVICE_DIRTY or (device and not host):
        raise gdb.GdbError("its values are on the device; copy it to the host first")
    if not host and math.prod(extents):
        raise gdb.GdbError("it has no memory, as in a bounds query")
    return Buffer(host, (bits + 7) // 8, *TYPES[code, bits], mins, extents, strides)


def gather(start: int, size: int, loops: list[tuple[int, int]]) -> Iterator[bytes]:
    """Yields the elements in order. `loops` holds an extent and a stride for each dimension, innermost first."""
    below = sum(min(0, (extent - 1) * stride) for extent, stride in loops)
    span = sum((extent - 1) * abs(stride) for extent, stride in loops) + 1
    if max(span, math.prod(extent for extent, _ in loops)) * size > PIECE_SIZE:
        *inner, (extent, stride) = loops
        half = extent // 2
        if half:
            yield from gather(start, size, [*inner, (half, stride)])
            yield from gather(start + half * stride * size, size, [*inner, (extent - half, stride)])
        else:
            yield from gather(start, size, inner)
        return
    memory = memoryview(read(start + below * size, span * size)).cast(UNSIGNED[size])
    (extent, stride), *outer = loops or [(1, 1)]
    for index in itertools.product(*(range(count) for count, _ in reversed(outer))):
        first = sum(i * step for i, (_, step) in zip(index[::-1], outer, strict=True)) - below
        yield memory[first::stride][:extent].tobytes() if stride else memory[first : first + 1].tobytes() * extent


def elements(buffer: Buffer) -> Iterator[bytes]:
    loops: list[tuple[int, int]] = []
    for extent, stride in zip(buffer.extents, buffer.strides, strict=True):
        if loops and stride == math.prod(loops[-1]):
            loops[-1] = (loops[-1][0] * extent, loops[-1][1])
        elif extent != 1:
            loops.append((extent, stride))
    return gather(buffer.host, buffer.element_size, loops) if math.prod(buffer.extents) else iter(())


def npy_pieces(buffer: Buffer) -> Iterator[bytes]:
    # As in hldump's other npy files, a second space makes Halide's loader refuse a shape that it would reverse.
    ending = ",  }" if len(buffer.extents) >= 2 else ", }"
    header = f"{{'descr': '{buffer.npy_type}', 'fortran_order': False, 'shape': {tuple(buffer.extents[::-1])}{ending}"
    header += " " * (-(len(header) + 11) % 64) + "\n"
    yield b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode()
    for piece in elements(buffer):
        if buffer.dtype == "BF16":
            widened = bytearray(2 * len(piece))
            widened[2::4], widened[3::4] = piece[0::2], piece[1::2]
            piece = bytes(widened)
        yield piece


def safetensors_pieces(buffer: Buffer, name: str) -> Iterator[bytes]:
    size = math.prod(buffer.extents) * buffer.element_size
    tensor = {"dtype": buffer.dtype, "shape": buffer.extents[::-1], "data_offsets": [0, size]}
    key = "data" if name == "__metadata__" else name
    header = json.dumps({"__metadata__": {"halide_min": str(buffer.mins)}, key: tensor})
    header += " " * (-len(header) % 8)
    yield struct.pack("<Q", len(header)) + header.encode()
    yield from elements(buffer)


def find_tool() -> str:
    """On the PATH, else where an installation or a checkout has it."""
    folders = [os.environ.get("PATH", ""), SCRIPT_FOLDER / "../../bin", SCRIPT_FOLDER / "../../build/bin"]
    tool = shutil.which("hldump", path=os.pathsep.join(map(str, folders)))
    if tool is None:
        raise gdb.GdbError("that format needs the hldump tool on the PATH; .npy and .safetensors do not")
    return tool


def save(buffer: Buffer, path: Path) -> None:
    """Replaces the file only once its successor is whole."""
    extension = path.suffix.lower()
    destination = path.resolve()
    if not destination.parent.is_dir() or (destination.exists() and not destination.is_file()):
        raise gdb.GdbError(f"{path} is not a place for a regular file")
    tool = None if extension in (".npy", ".safetensors") else find_tool()
    with tempfile.TemporaryDirectory(prefix=".hldump", dir=destination.parent) as folder:
        draft = Path(folder, f"{path.stem}.safetensors")
        with draft.open("wb") as file:
            file.writelines(npy_pieces(buffer) if extension == ".npy" else safetensors_pieces(buffer, path.stem))
        if tool is None:
            draft.replace(destination)
            return
        result = subprocess.run([tool, "convert", draft, path.absolute()], capture_output=True, text=True)
    if result.returncode != 0:
        raise gdb.GdbError(result.stderr.strip().removeprefix("hldump: "))
    gdb.write(result.stderr, gdb.STDERR)


class HldumpCommand(gdb.Command):  # type: ignore[misc]
    """Save a Halide buffer to a file.
    Usage: hldump EXPR FILE

    EXPR is a halide_buffer_t, a Halide::Runtime::Buffer or a Halide::Buffer, a pointer or
    reference to one, or the address of a halide_buffer_t. FILE's extension picks the format:
    npy, safetensors or, with the hldump tool, tiff, mat, h5, png and the rest.
    Put FILE in quotes if it has spaces."""

    def __init__(self) -> None:
        super().__init__("hldump", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, _from_terminal: bool) -> None:
        self.dont_repeat()
        parts = re.fullmatch(r"""(.+?)\s+(?:"([^"]+)"|'([^']+)'|([^\s"']+))""", argument.strip())
        if parts is None:
            raise gdb.GdbError("usage: hldump EXPR FILE")
        expression, path = parts[1], Path(parts[2] or parts[3] or parts[4]).expanduser()
        try:
            buffer = describe(address_of_buffer(gdb.parse_and_eval(expression)))
            save(buffer, path)
        except (gdb.error, gdb.GdbError, OSError) as error:
            raise gdb.GdbError(f"hldump: cannot save {expression}: {error}") from None
        shape = "x".join(map(str, buffer.extents)) or "scalar"
        place = f" at ({', '.join(map(str, buffer.mins))})" if any(buffer.mins) else ""
        gdb.write(f"Saved {expression} ({buffer.dtype.lower()} {shape}{place}) to {path}\n")


HldumpCommand()
