"""The programs and files of every release, in tests/compat, still work."""

import json
import os
import platform
import shutil
import subprocess

import numpy as np
import pytest

from command_line import DTYPES, CommandLine
from harness.paths import ROOT

BUILD = ROOT / "build"
RELEASES = sorted(path for path in (ROOT / "tests/compat").glob("[0-9]*") if path.is_dir())
GRAPHS = [graph for release in RELEASES for graph in sorted(release.glob("mlir/*.mlir"))]
CC = ["clang-22", "-std=c11", f"-I{ROOT}/runtime/include"]

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="stored for x86-64")


@pytest.fixture
def weft(weft_cli, tmp_path):
    return CommandLine(weft_cli, tmp_path)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def array_of(stored):
    """A complex number is stored as two values."""
    dtype, values = np.dtype(DTYPES[stored["dtype"]]), stored["values"]
    if dtype.kind == "c":
        values = np.array(values, np.float64).view(np.complex128)
    return np.array(values, dtype).reshape(stored["shape"])


def assert_gives_stored_results(weft, model, record):
    stored = json.loads(record.read_text())
    arguments = []
    for name, value in stored["inputs"].items():
        arguments += ["-i", f"{name}={weft.write(f'in.{name}.npy', array_of(value))}"]
    for name in stored["outputs"]:
        arguments += ["-o", f"{name}=out.{name}.npy"]
    weft.succeeds("run", model, *arguments)

    for name, value in stored["outputs"].items():
        actual, expected = weft.load(f"out.{name}.npy"), array_of(value)
        if value["dtype"] == "bf16":
            actual = actual.view(expected.dtype)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(actual, expected, name)
        else:
            actual, expected = actual.astype(complex), expected.astype(complex)
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, err_msg=name)


def test_there_is_a_release():
    assert RELEASES and all(any(release.glob("mlir/*.mlir")) for release in RELEASES)


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_stored_graph_gives_its_results(weft, graph):
    assert_gives_stored_results(weft, graph, graph.with_suffix(".json"))


@on_x86_64
@each_release
def test_the_command_runs_a_stored_library(weft, release):
    folder = release / "library"
    assert_gives_stored_results(weft, folder / "libmodel.so", folder / "model.json")


@each_release
def test_a_stored_cache_is_no_obstacle_and_stays_whole(weft, release, monkeypatch):
    cache = weft.folder / "cache"
    cache.mkdir(0o700)
    stored = {path.name: path.read_bytes() for path in (release / "cache").iterdir()}
    for name, contents in stored.items():
        (cache / name).touch(0o600)
        (cache / name).write_bytes(contents)
    monkeypatch.setenv("WEFT_CACHE_DIR", str(cache))
    model = release / "library/model.mlir"
    assert_gives_stored_results(weft, model, model.with_suffix(".json"))
    entries = [name for name in stored if name.endswith(".weft")]
    assert entries and all((cache / name).read_bytes() == stored[name] for name in entries)


def call_from_c(release, library, folder):
    """The program includes the stored header, which lies beside it."""
    links = [library, f"-Wl,-rpath,{library.parent}", "-lm", "-pthread"]
    run(*CC, release / "library/main.c", *links, "-o", folder / "main")
    run(folder / "main")


@on_x86_64
@each_release
@pytest.mark.parametrize("name", ["libmodel.so", "libmodel.a"])
def test_a_stored_library_links_and_runs(release, name, tmp_path):
    call_from_c(release, release / "library" / name, tmp_path)


@each_release
@pytest.mark.parametrize("name", ["libmodel.so", "libmodel.a"])
def test_a_stored_header_serves_a_new_library(weft, release, name, tmp_path):
    run(weft.binary, "compile", release / "library/model.mlir", "-o", tmp_path / name)
    call_from_c(release, tmp_path / name, tmp_path)


@each_release
def test_the_cpp_program(release, tmp_path):
    links = [f"-L{BUILD}/lib", "-lweft", f"-Wl,-rpath,{BUILD}/lib"]
    compiler = ["clang++-22", "-std=c++20", f"-I{ROOT}/compiler/include"]
    run(*compiler, *release.glob("cpp/*.cpp"), *links, "-o", tmp_path / "main")
    run(tmp_path / "main", cwd=release / "cpp")


@each_release
def test_the_c_program(weft, release, tmp_path):
    weft.succeeds("compile", release / "c/negate.mlir", "--emit", "asm", "-o", "negate.s")
    links = ["negate.s", BUILD / "runtime/libweft_runtime.a"]
    run(*CC, *release.glob("c/*.c"), *links, "-o", "main", cwd=tmp_path)
    run(tmp_path / "main", BUILD / "lib/libweft_cuda_emulator.so")


@each_release
def test_the_command_lines(release, tmp_path):
    folder = shutil.copytree(release / "cli", tmp_path / "cli")
    path = f"{BUILD}/bin:{os.environ['PATH']}"
    run("bash", "commands.sh", cwd=folder, env=os.environ | {"PATH": path})


@each_release
def test_the_cmake_project(release, tmp_path):
    options = ["-GNinja", "-DCMAKE_C_COMPILER=clang-22", f"-DWeft_DIR={BUILD}"]
    run("cmake", "-S", release / "cmake", "-B", tmp_path, *options)
    run("cmake", "--build", tmp_path)
    run(tmp_path / "user")
