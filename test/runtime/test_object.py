"""The runtime compiled by hand, as docs/integrating.md says to."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from symbols import MEMORY, SYSTEM, plain_name

ROOT = Path(__file__).parents[2]

# The last are what hardened compilers add.
LINKER = "_GLOBAL_OFFSET_TABLE_ __stack_chk_fail __stack_chk_guard"

CALLER = """
#include <stdint.h>
#include <stdio.h>
#include "hldump.h"
int halide_debug_to_file(void *, const char *, int32_t type_code, void *buffer);
int main(void) {
    uint8_t value = 7;
    struct { uint64_t device; void *interface, *host; uint64_t flags; uint8_t code, bits; uint16_t lanes;
             int32_t rank; void *dim, *padding; } buffer = {0, 0, &value, 0, 1, 8, 1, 0, 0, 0};
    char text[200];
    hldump_status status = hldump_write("x.raw.gz", (struct halide_buffer_t *)&buffer, NULL);
    printf("%d %d %s", hldump_is_active(), halide_debug_to_file(NULL, "x.tmp", 2, &buffer),
           hldump_status_text(&status, text, sizeof text));
}
"""


def run(*arguments, **options):
    return subprocess.run(arguments, check=True, capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    path = tmp_path_factory.mktemp("object") / "hldump.o"
    flags = ["-std=c++17", "-O2", "-Iruntime/include", "-DHLDUMP_HALIDE_MAJOR=21"]
    run(os.environ["CXX"], *flags, "-c", "runtime/hldump.cpp", "-o", path, cwd=ROOT)
    return path


def symbols(path, kinds):
    return {line.split()[0] for line in run("nm", "-P", path).stdout.splitlines() if line.split()[1] in kinds}


def test_needs_only_a_short_list_of_symbols(runtime):
    needed = {plain_name(name) for name in symbols(runtime, "U") if not name.startswith("__aarch64_")}
    assert "write" in needed
    assert needed <= set(f"{MEMORY} {LINKER} {SYSTEM}".split())
    assert symbols(runtime, "w") == {"halide_print", "halide_do_par_for", "halide_set_error_handler"}


def test_defines_only_weak_functions_that_the_headers_declare(runtime):
    headers = "".join(path.read_text() for path in (ROOT / "runtime/include").glob("*.h"))
    declared = set(re.findall(r"^\w.*?\b(hldump_\w+)\(", headers, re.MULTILINE))
    assert symbols(runtime, "W") == declared | {"halide_debug_to_file"}
    assert symbols(runtime, "TDBRVCu") == set()


def test_has_no_static_constructors(runtime):
    assert not re.search(r"\.(init_array|ctors|gcc_except_table)", run("objdump", "-h", runtime).stdout)


def test_links_into_a_c_program_and_survives_the_old_signature(runtime, tmp_path):
    (tmp_path / "main.c").write_text(CALLER)
    run(os.environ["CC"], "-std=c99", f"-I{ROOT}/runtime/include", "main.c", runtime, "-o", "main", cwd=tmp_path)
    result = run("./main", cwd=tmp_path)
    assert result.stdout == "1 -13 x.raw.gz: compression was asked for, but hldump::compress is not linked"
    assert "x.tmp" in result.stderr and "Halide 17 or older" in result.stderr
