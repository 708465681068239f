"""What hldump_add_runtime builds: the right machine, and no symbols that it would lack."""

import os
import re
import subprocess

import pytest
from building import RAMP_MAIN, ROOT, generate_ramp, includes, run, winner_in
from symbols import MEMORY, SYSTEM, plain_name

STDIO = (
    "_access _errno _getpid _mkdir _stat __acrt_iob_func CopyFileA MoveFileExA "
    "fclose fopen fputs fwrite getenv remove setvbuf strerror"
)

# The object's format, and what it may ask of a C library beyond the memory functions.
TARGETS = {
    "x86-64-linux": ("elf64-x86-64", SYSTEM),
    "arm-64-linux": ("elf64-littleaarch64", SYSTEM),
    "arm-32-linux": ("elf32-littlearm", SYSTEM),
    "x86-64-mingw": ("coff-x86-64", STDIO),
    "arm-64-android": ("elf64-littleaarch64", ""),
    "arm-32-android": ("elf32-littlearm", ""),
    "arm-64-osx": ("mach-o arm64", "bzero"),
    "x86-64-osx": ("mach-o 64-bit x86-64", "__bzero"),
    "x86-64-windows": ("coff-x86-64", ""),
    "riscv-64-linux": ("elf64-littleriscv", SYSTEM),
    "riscv-32-noos": ("elf32-littleriscv", ""),
    "hexagon-32-qurt": ("elf32-hexagon", ""),
    "wasm-32-wasmrt": ("wasm", ""),
    "cortex-m": ("elf32-littlearm", ""),
}

# What every compiler's own library or linker supplies. Atomics are not among them.
COMPILERS = re.compile(
    r"__aeabi_(mem\w+|u?[il]div(mod)?|l(lsl|lsr|asr)|fadd|unwind_cpp_pr\d)|__(hexagon_)?u?(div|mod)[sd]i3|__hexagon_memcpy\w+|__multi3"
    r"|_+chkstk(_ms)?|_fltused|__stack_pointer|__indirect_function_table|_GLOBAL_OFFSET_TABLE_|__aarch64_(swp|cas|ldadd)4_\w+"
)


def names(path, *options):
    """Without the weak ones, unless they are defined."""
    lines = [line.split() for line in run("llvm-nm", "-P", *options, path).splitlines()]
    return {name[1:] if "osx" in path.name else name.removeprefix("__imp_") for name, kind, *_ in lines if kind != "w"}


@pytest.mark.parametrize("target", TARGETS)
def test_format_and_symbols(runtimes, target):
    object_format, library = TARGETS[target]
    assert f"file format {object_format}\n" in run("llvm-objdump", "-h", runtimes / f"{target}.o")
    assert (runtimes / f"{target}.bc").read_bytes()[:4] in (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
    for path in [runtimes / f"{target}.o", runtimes / f"{target}.bc"]:
        assert {"halide_debug_to_file", "hldump_write", "hldump_platform_open"} <= names(path, "--defined-only")
        needed = {plain_name(name) for name in names(path, "-u") if not COMPILERS.fullmatch(name)}
        assert needed <= set(f"{MEMORY} {library}".split())
    assert names(runtimes / f"{target}_shim.o", "-u") - {"__aeabi_unwind_cpp_pr0"} == {"hldump_debug_to_file"}


def test_the_cmake_library_links_and_wins(runtimes, tmp_path):
    assert winner_in(tmp_path, runtimes / "program") == "hldump"


def test_the_bitcode_links_and_runs(runtimes, tmp_path):
    pipeline = generate_ramp(tmp_path / "ramp.o")
    run("clang", *includes(), RAMP_MAIN, runtimes / "x86-64-linux.bc", pipeline, "-o", tmp_path / "program")
    assert winner_in(tmp_path, "./program") == "hldump"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "either TARGET or TRIPLE"),
        ("TARGET arm64", "expected one like arm-64-android"),
        ("TARGET mips-32-linux", "no LLVM triple is known for mips-32-linux"),
        ("TARGET host", "needs find_package(Halide)"),
        ("TARGET arm-64-linux PLATFORM win32", "expected posix, stdio or none"),
        ("TARGET arm-64-linux SYSROOT /", "unknown arguments: SYSROOT"),
    ],
)
def test_bad_arguments(tmp_path, arguments, message):
    script = tmp_path / "script.cmake"
    script.write_text(f'include("{ROOT}/cmake/AddRuntime.cmake")\nhldump_add_runtime(x {arguments})')
    result = subprocess.run([os.environ["CMAKE"], "-P", script], capture_output=True, text=True)
    assert result.returncode != 0 and message in " ".join(result.stderr.split())
