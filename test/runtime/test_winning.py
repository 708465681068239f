"""Halide's own halide_debug_to_file loses to hldump's, however the program is put together."""

import os
import re
import shutil

import pytest
from building import HOST_TARGET, RAMP_MAIN, ROOT, generate_ramp, includes, run, winner_in, writer_of

CC, CXX = os.environ["CC"], os.environ["CXX"]
SOURCES = [ROOT / "runtime/hldump.cpp", ROOT / "runtime/strong_shim.cpp"]
OURS = "hldump.o strong_shim.o"
LINKERS = ["bfd", "gold", "lld"]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    run(CXX, "-std=c++17", "-O2", "-fPIC", *includes(), "-c", *SOURCES, cwd=folder)
    for name, flags in [("main", []), ("main_two", ["-DSECOND_PIPELINE"]), ("main_alone", ["-DWITHOUT_HLDUMP"])]:
        run(CC, *includes(), *flags, "-c", RAMP_MAIN, "-o", folder / f"{name}.o")

    generate_ramp(folder / "embedded.o")
    generate_ramp(folder / "second.o", function="second_ramp", file="second.tiff")
    generate_ramp(folder / "bare.o", f"{HOST_TARGET}-no_runtime")
    run(os.environ["RAMP_GENERATOR"], "-r", "halide", "-e", "object", "-o", folder, f"target={HOST_TARGET}")
    # The C back end of a newer Halide cannot compile debug_to_file by itself.
    attached = str(int(os.environ["HALIDE_MAJOR"]) >= 18).lower()
    source = generate_ramp(folder / "c_backend.halide_generated.cpp", emit="c_source", attached=attached)
    run(CXX, "-std=c++17", "-c", source, "-o", folder / "c_backend.o")
    for name in ["embedded", "second", "bare", "halide"]:
        run("ar", "rc", f"{name}.a", f"{name}.o", cwd=folder)
    run("ar", "rc", "hldump.a", *OURS.split(), cwd=folder)
    return folder


@pytest.fixture(params=LINKERS)
def link(request, parts, tmp_path):
    """Links a line whose files are parts, or earlier outputs."""
    shutil.copytree(parts, tmp_path, dirs_exist_ok=True, copy_function=os.link)

    def link(line, output="program"):
        run(CXX, f"-fuse-ld={request.param}", *line.split(), "-lpthread", "-ldl", "-o", output, cwd=tmp_path)
        return tmp_path / output

    return link


PIPELINES = ["embedded.o", "embedded.a", "bare.o halide.o", "bare.a halide.a", "c_backend.o halide.a"]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_wins_in_any_order(link, tmp_path, pipeline):
    for ours in [OURS, "-Wl,-u,hldump_shim hldump.a"]:
        for line in [f"main.o {ours} {pipeline}", f"main.o {pipeline} {ours} -Wl,--gc-sections"]:
            assert winner_in(tmp_path, link(line)) == "hldump", line


def test_serves_two_pipelines_that_each_embed_a_runtime(link, tmp_path):
    assert winner_in(tmp_path, link(f"main_two.o embedded.a second.a {OURS}")) == "hldump"
    assert writer_of(tmp_path / "second.tiff") == "hldump"


def test_in_the_program_it_serves_a_pipeline_in_a_shared_library(link, tmp_path):
    link("-shared embedded.o", "libramp.so")
    assert winner_in(tmp_path, link(f"main.o ./libramp.so {OURS}")) == "hldump"


def test_in_a_shared_library_it_is_not_displaced_by_the_programs_halide_runtime(link, tmp_path):
    link(f"-shared embedded.o {OURS}", "libramp.so")
    assert winner_in(tmp_path, link("main_alone.o halide.o ./libramp.so")) == "hldump"


def test_the_bare_object_is_weak_and_says_when_it_lost(link, tmp_path):
    assert winner_in(tmp_path, link("main.o hldump.o embedded.o")) == "hldump"
    assert winner_in(tmp_path, link("main.o embedded.o hldump.o")) == "Halide"


OWN_HOOKS = """
#include <stdio.h>
#include <string.h>
#include "hldump.h"
static int64_t append(void *stream, const void *data, size_t size) { return fwrite(data, 1, size, stream); }
int hldump_platform_open(hldump_file *file, const char *path, uint64_t size) {
    file->sink.context = fopen("hooked.tiff", "wb");
    file->sink.write = append;
    return 0;
}
int hldump_platform_close(hldump_file *file) { return fclose(file->sink.context); }
const char *hldump_platform_getenv(const char *name) { return strcmp(name, "HLDUMP_TIFF") ? NULL : "pages"; }
"""


def test_a_program_replaces_hooks(link, tmp_path):
    run(CC, *includes(), "-xc", "-c", "-", "-o", tmp_path / "hooks.o", input=OWN_HOOKS)
    run(link(f"main.o embedded.a {OURS} hooks.o"), cwd=tmp_path)
    assert writer_of(tmp_path / "hooked.tiff") == "hldump"
    assert len(re.findall("TIFF Directory", run("tiffinfo", tmp_path / "hooked.tiff"))) == 3
    assert not (tmp_path / "stage.tiff").exists()


@pytest.mark.parametrize(("compiler", "linkers"), [("g++", ["bfd", "gold"]), ("clang++", ["lld"])])
def test_wins_under_link_time_optimisation(parts, tmp_path, compiler, linkers):
    flags = ["-std=c++17", "-Os", "-flto", "-ffunction-sections", "-fdata-sections"]
    run(compiler, *flags, *includes(), "-c", *SOURCES, parts / "c_backend.halide_generated.cpp", cwd=tmp_path)
    for linker in linkers:
        for pipeline in [[parts / "embedded.o"], ["c_backend.halide_generated.o", parts / "halide.o"]]:
            line = [f"-fuse-ld={linker}", "-Wl,--gc-sections", parts / "main.o", *pipeline, *OURS.split()]
            run(compiler, *flags, *line, "-lpthread", "-ldl", "-o", "program", cwd=tmp_path)
            assert winner_in(tmp_path, "./program") == "hldump"
