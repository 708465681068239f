"""Windows programs, built with MinGW and run under Wine."""

import shutil
import subprocess

import numpy as np
import pytest
from building import RAMP, RAMP_MAIN, ROOT, generate_ramp, includes, run, winner_in

GCC = "x86_64-w64-mingw32-gcc"
# Halide's objects are made for Microsoft's linker, and call the stack probe by its name.
GNU_LINK = [GCC, "-Wl,--allow-multiple-definition", "-Wl,--defsym=__chkstk=___chkstk_ms"]


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("wine")
    env = {
        "WINEPREFIX": prefix,
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        "DISPLAY": "",
    }
    # Wine's services outlive a program, and would keep its pipes open.
    for command in [["wineserver", "--persistent=120"], ["wine", "wineboot", "--init"]]:
        settings = [f"{name}={value}" for name, value in env.items()]
        subprocess.run(["env", *settings, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    yield env
    run("wineserver", "--kill", env=env)
    run("wineserver", "--wait", env=env)
    shutil.rmtree(prefix)


@pytest.fixture(scope="module", params=["gcc", "clang"])
def ours(request, runtimes, tmp_path_factory):
    if request.param == "clang":
        return [runtimes / "x86-64-mingw_shim.o", runtimes / "x86-64-mingw.o"]
    path = tmp_path_factory.mktemp("mingw") / "hldump.o"
    run(GCC, "-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-c", ROOT / "runtime/hldump.cpp", "-o", path)
    return [path]


def test_the_camera_gives_the_hosts_bytes(wine, ours, build_camera, camera_dumps, hosts_dumps):
    assert camera_dumps("wine", build_camera("x86-64-windows-sse41", GNU_LINK, *ours), env=wine) == hosts_dumps


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    return generate_ramp(tmp_path_factory.mktemp("ramp") / "ramp.obj", "x86-64-windows")


def test_the_first_object_wins_and_a_loss_is_told(wine, ours, pipeline, tmp_path):
    for line, winner in [([*ours, pipeline], "hldump"), ([pipeline, *ours], "Halide")]:
        run(*GNU_LINK, *includes(), RAMP_MAIN, *line, "-o", tmp_path / "program.exe")
        assert winner_in(tmp_path, "wine", "program.exe", env=wine) == winner


def test_an_attached_pipeline_needs_no_order(wine, ours, tmp_path):
    pipeline = generate_ramp(tmp_path / "ramp.obj", "x86-64-windows", attached="true")
    run(*GNU_LINK, "-DWITHOUT_HLDUMP", *includes(), RAMP_MAIN, pipeline, *ours, "-o", tmp_path / "program.exe")
    assert winner_in(tmp_path, "wine", "program.exe", env=wine) == "hldump"


def test_missing_folders_are_made(wine, ours, pipeline, tmp_path):
    output = r'-DDUMP_OUTPUT="new\\folder/doubled.npy"'
    run(*GNU_LINK, output, *includes(), RAMP_MAIN, *ours, pipeline, "-o", tmp_path / "program.exe")
    run("wine", "program.exe", cwd=tmp_path, env=wine)
    np.testing.assert_array_equal(np.load(tmp_path / "new/folder/doubled.npy"), RAMP * 2)


def test_only_a_whole_dump_replaces_an_older_one(wine, ours, pipeline, tmp_path):
    dump = tmp_path / "doubled.npy"
    dump.write_text("older")
    dying = ROOT / "test/integration/cross/dies_in_a_dump.c"
    run(*GNU_LINK, *includes(), dying, *ours, pipeline, "-o", tmp_path / "dying.exe")
    run("sh", "-c", "wine dying.exe; test $? = 3", cwd=tmp_path, env=wine)
    assert dump.read_text() == "older"
    run(
        *GNU_LINK, f'-DDUMP_OUTPUT="{dump.name}"', *includes(), RAMP_MAIN, *ours, pipeline, "-o", tmp_path / "sound.exe"
    )
    run("wine", "sound.exe", cwd=tmp_path, env=wine)
    np.testing.assert_array_equal(np.load(dump), RAMP * 2)


OWN_FILES = """
#include <stdio.h>
#include "hldump.h"
int _fltused; // Microsoft's C library has it
#define HOOK extern "C" inline __attribute__((used))
static int64_t append(void *stream, const void *data, size_t size) { return fwrite(data, 1, size, (FILE *)stream); }
HOOK int hldump_platform_open(hldump_file *file, const char *path, uint64_t) {
    file->sink = {fopen(path, "wb"), append};
    return 0;
}
HOOK int hldump_platform_close(hldump_file *file) { return fclose((FILE *)file->sink.context); }
"""


def test_the_object_for_microsofts_abi_links_with_lld_and_takes_hooks(wine, runtimes, pipeline, tmp_path):
    run(GCC, *includes(), "-xc++", "-c", "-", "-o", tmp_path / "hooks.o", input=OWN_FILES)
    run("llvm-lib", pipeline, "/out:ramp.lib", cwd=tmp_path)
    libgcc = run(GCC, "-print-libgcc-file-name").strip().removesuffix("libgcc.a")
    linker = [
        "--target=x86_64-w64-mingw32",
        "-fuse-ld=lld",
        f"-L{libgcc}",
        "-Wl,-Xlink=-alternatename:__chkstk=___chkstk_ms",
    ]
    line = ["hooks.o", runtimes / "x86-64-windows.o", "ramp.lib"]
    run("clang", *linker, *includes(), RAMP_MAIN, *line, "-o", "program.exe", cwd=tmp_path)
    assert winner_in(tmp_path, "wine", "program.exe", env=wine) == "hldump"
