"""The runtime, built where no Halide is, reaches a project outside the checkout by every route."""

import os
import shutil
import subprocess

import pytest
import tifffile
from building import RAMP_MAIN, ROOT, configure_and_build, generate_ramp, halide_include, run, winner_in

CC, CMAKE = os.environ["CC"], os.environ["CMAKE"]
HALIDE_INCLUDE = halide_include()
COMPRESS = {"HLDUMP_COMPRESS": "on"}


def hidden(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in packages]


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    return generate_ramp(tmp_path_factory.mktemp("pipeline") / "ramp.o")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    options = ["-DCMAKE_INSTALL_LIBDIR=lib", *hidden("Halide", "Python3", "PkgConfig", "GTest")]
    return configure_and_build(ROOT, tmp_path_factory.mktemp("build"), *options)


@pytest.fixture(scope="module")
def prefix(build, tmp_path_factory):
    """Installed in one place and then moved, so that no absolute path can survive."""
    folder = tmp_path_factory.mktemp("installed")
    run(CMAKE, "--install", build, "--prefix", folder / "before")
    return (folder / "before").rename(folder / "after")


def build_consumer(folder, pipeline, *options):
    source = shutil.copytree(ROOT / "test/integration/package/consumer", folder / "source")
    given = [f"-DPIPELINE={pipeline}", f"-DRAMP_MAIN={RAMP_MAIN}", f"-DHALIDE_INCLUDE={HALIDE_INCLUDE}"]
    return configure_and_build(source, folder / "build", *given, *options) / "program"


def is_compressed(folder):
    with tifffile.TiffFile(folder / "stage.tiff") as tiff:
        return tiff.pages[0].compression == tifffile.COMPRESSION.ADOBE_DEFLATE


def test_find_package_needs_nothing_else(prefix, pipeline, tmp_path):
    program = build_consumer(tmp_path, pipeline, f"-DCMAKE_PREFIX_PATH={prefix}", *hidden("ZLIB", "Halide"))
    assert winner_in(tmp_path, program) == "hldump"
    assert "libz" not in run("readelf", "-d", program)


def test_find_package_with_compression(prefix, pipeline, tmp_path):
    program = build_consumer(tmp_path, pipeline, f"-DCMAKE_PREFIX_PATH={prefix}", "-DALSO_LINK=hldump::compress")
    assert winner_in(tmp_path, program, env=COMPRESS) == "hldump" and is_compressed(tmp_path)


@pytest.mark.parametrize(("component", "message"), [("reader", "without reader"), ("compress", "needs ZLIB")])
def test_a_component_that_cannot_be_had_is_named(prefix, pipeline, tmp_path, component, message):
    with pytest.raises(AssertionError, match=message.replace(" ", r"\s+")):
        build_consumer(
            tmp_path, pipeline, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCOMPONENTS={component}", *hidden("ZLIB")
        )


def test_archive(build, pipeline, tmp_path):
    run(os.environ["CPACK"], "-G", "TGZ", "-B", tmp_path, cwd=build)
    (archive,) = tmp_path.glob("hldump-*.tar.gz")
    run("tar", "xf", archive, cwd=tmp_path)
    program = build_consumer(tmp_path, pipeline, f"-DCMAKE_PREFIX_PATH={str(archive).removesuffix('.tar.gz')}")
    assert winner_in(tmp_path, program) == "hldump"


def test_debian_package(build, pipeline, tmp_path):
    run(os.environ["CPACK"], "-G", "DEB", "-B", tmp_path, cwd=build)
    (package,) = tmp_path.glob("hldump_*.deb")
    assert "zlib1g" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert (
        winner_in(tmp_path, build_consumer(tmp_path, pipeline, f"-DCMAKE_PREFIX_PATH={tmp_path}/root/usr")) == "hldump"
    )


def test_fetch_content_builds_only_the_runtime(pipeline, tmp_path):
    # A repository of the files as they are now, committed or not.
    repository = tmp_path / "repository"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    run("git", "init", "-b", "main", cwd=repository)
    run("git", "add", ".", cwd=repository)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "-m", "test", cwd=repository)

    absent = hidden("Halide", "GTest", "TIFF", "PNG", "Python3", "PkgConfig", "ZLIB")
    program = build_consumer(tmp_path, pipeline, f"-DREPOSITORY=file://{repository}", *absent)
    assert winner_in(tmp_path, program) == "hldump"
    built = {path.name for path in (tmp_path / "build/_deps/hldump-build").rglob("*.o")}
    assert built == {"hldump.cpp.o", "strong_shim.cpp.o"}
    run(CMAKE, "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


@pytest.mark.parametrize(("name", "env"), [("hldump", {}), ("hldump-compress", COMPRESS)])
def test_pkg_config(prefix, pipeline, tmp_path, name, env):
    flags = run("pkg-config", "--cflags", "--libs", name, env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).split()
    run(CC, f"-I{HALIDE_INCLUDE}", RAMP_MAIN, pipeline, *flags, "-lpthread", "-ldl", "-o", tmp_path / "program")
    assert winner_in(tmp_path, "./program", env=env) == "hldump"
    assert is_compressed(tmp_path) == bool(env)


def test_preloading_upgrades_a_library_that_is_already_built(prefix, pipeline, tmp_path):
    run(CC, "-shared", pipeline, "-lpthread", "-ldl", "-o", "libramp.so", cwd=tmp_path)
    run(CC, f"-I{HALIDE_INCLUDE}", "-DWITHOUT_HLDUMP", RAMP_MAIN, "./libramp.so", "-o", "program", cwd=tmp_path)
    assert winner_in(tmp_path, "./program") == "Halide"
    preload = {"LD_PRELOAD": prefix / "lib/libhldump_preload.so"}
    assert winner_in(tmp_path, "./program", env=preload) == "hldump"
    assert winner_in(tmp_path, "./program", env=preload | COMPRESS) == "hldump" and is_compressed(tmp_path)


BOTH_SIGNATURES = """
#include "HalideRuntime.h"
int main(void) {
    float value = 1.5f;
    halide_buffer_t buffer = {0, 0, (uint8_t *)&value, 0, {halide_type_float, 32, 1}, 0, 0, 0};
    void (*volatile entry)(void) = (void (*)(void))halide_debug_to_file;
    return ((int (*)(void *, const char *, int32_t, halide_buffer_t *))entry)(0, "old.tiff", 0, &buffer) ||
           ((int (*)(void *, const char *, halide_buffer_t *))entry)(0, "new.tiff", &buffer);
}
"""


def test_what_is_installed_serves_the_signature_of_any_halide(prefix, tmp_path):
    objects = [prefix / "lib/hldump/hldump.o", prefix / "lib/hldump/strong_shim.o"]
    run(CC, f"-I{HALIDE_INCLUDE}", *objects, "-xc", "-", "-o", tmp_path / "program", input=BOTH_SIGNATURES)
    run("./program", cwd=tmp_path)
    assert [tifffile.imread(tmp_path / name).item() for name in ["old.tiff", "new.tiff"]] == [1.5, 1.5]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_header_is_c99(prefix, compiler):
    source = "#include <hldump.h>\nhldump_options options = HLDUMP_OPTIONS_INIT;\n"
    flags = ["-std=c99", "-pedantic-errors", "-Wall", "-Wextra", "-Wstrict-prototypes", "-Werror", "-fsyntax-only"]
    subprocess.run([compiler, *flags, f"-I{prefix}/include", "-xc", "-"], input=source, text=True, check=True)
