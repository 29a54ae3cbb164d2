"""Installs the build into a scratch prefix, and uses it from there as another project would."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

RISES = "rises: 0 0 3 0 0 4\n"


def run(*line, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(list(map(str, line)), env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(pytestconfig, tmp_path_factory):
    """Moved after it is installed, so that a path which is written into the package can't go unnoticed."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", pytestconfig.rootpath / "build" / "release", "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved prefix")


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libweftnn.so")).parent


@pytest.fixture
def example(pytestconfig, tmp_path, language):
    return shutil.copytree(pytestconfig.rootpath / "examples" / language, tmp_path / "example")


def needed_libraries(binary):
    return set(re.findall(r"NEEDED +(\S+?)\.so", run("objdump", "-p", binary)))


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_the_example_builds_with_find_package(prefix, example):
    build = example / "build"
    for static in (False, True):
        run("cmake", "-S", example, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSTATIC={static}")
        run("cmake", "--build", build)
        assert run(build / "edges") == RISES
        assert ("libweftnn" in needed_libraries(build / "edges")) != static


@pytest.mark.parametrize(
    ("language", "compiler"), [("c", "cc -std=c11"), ("c", "cc -std=c99 -static"), ("cpp", "c++ -std=c++20")]
)
def test_the_example_builds_with_pkg_config(libraries, example, language, compiler):
    query = ["--cflags", "--libs", "--static"] if "-static" in compiler else ["--cflags", "--libs"]
    flags = shlex.split(run("pkg-config", *query, "weftnn", PKG_CONFIG_PATH=libraries / "pkgconfig"))
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run(*compiler.split(), *warnings, example / f"edges.{language}", "-o", example / "edges", *flags)
    assert run(example / "edges", LD_LIBRARY_PATH=libraries) == RISES


def test_the_library_exports_what_its_header_declares_and_nothing_else(prefix, libraries):
    declared = re.findall(r"^\w.* (weftnn_\w+)\(", (prefix / "include/weftnn/core.h").read_text(), re.MULTILINE)
    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", libraries / "libweftnn.so").split()
    assert {symbol.partition("@")[0] for symbol in symbols} == {*declared, "WEFTNN_0"}  # the symbols' version


def test_the_library_needs_only_the_runtime(libraries):
    needed = {name for name in needed_libraries(libraries / "libweftnn.so") if not name.startswith("ld-")}
    assert needed <= {"libc", "libm", "libpthread", "libgcc_s", "libstdc++"}


def test_the_command_is_installed(prefix):
    assert "run" in run(prefix / "bin" / "weftnn", "--help")
