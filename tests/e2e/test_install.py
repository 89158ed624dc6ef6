"""Installs Weft, moves the prefix, and uses it as another project would."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.paths import ROOT


def run(*command, succeeds=True):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    output = result.stdout + result.stderr
    assert (result.returncode == 0) == succeeds, output
    return output


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def configure(source, build, prefix, *options, succeeds=True):
    search = f"-DCMAKE_PREFIX_PATH={prefix}"
    return run("cmake", "-GNinja", "-S", source, "-B", build, search, *options, succeeds=succeeds)


def loaded_libweft(program):
    return Path(re.search(r"libweft\.so\S* => (.*) \(0x", run("ldd", program))[1]).resolve()


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_host_app_builds_without_llvm_and_checks_itself(prefix, tmp_path, compiler):
    options = f"-DCMAKE_CXX_COMPILER={compiler}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
    configure(ROOT / "examples/host_app", tmp_path, prefix, *options)
    commands = run("cmake", "--build", tmp_path, "--verbose")
    assert not re.search("llvm|mlir", commands.replace(str(tmp_path), ""), re.IGNORECASE)

    assert loaded_libweft(tmp_path / "host_app").is_relative_to(prefix)
    lines = run(tmp_path / "host_app").splitlines()
    assert [line.split(":")[0] for line in lines] == ["640x480", "101x37"]


def test_tools_run_from_the_moved_prefix(prefix, tmp_path):
    model = tmp_path / "negate.mlir"
    model.write_text(
        """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
          %y = weft.neg %x : (tensor<4xf32>) -> tensor<4xf32>
          return %y : tensor<4xf32>
        }"""
    )
    assert loaded_libweft(prefix / "bin/weft").is_relative_to(prefix)
    assert "neg" in run(prefix / "bin/weft", "explain", model)
    assert "weft.neg" in run(prefix / "bin/weft-opt", model)


def test_package_names_no_folder_of_the_source_tree(prefix):
    files = list(prefix.glob("lib*/**/cmake/Weft/*.cmake"))
    assert {"WeftConfig.cmake", "WeftConfigVersion.cmake"} <= {file.name for file in files}
    assert [file.name for file in files if str(ROOT) in file.read_text()] == []


def c_project(folder, version):
    (folder / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.25)
        project(User LANGUAGES C)
        find_package(Weft {version} REQUIRED)
        add_executable(user user.c)
        target_link_libraries(user PRIVATE Weft::runtime)"""
    )
    (folder / "user.c").write_text(
        """#include "weft/runtime.h"
        int main(void) {
          weft_program program = {.abi_version = WEFT_ABI_VERSION + 1};
          weft_module *module;
          return weft_module_create(&program, &module) != WEFT_BAD_PROGRAM;
        }"""
    )
    return folder


def test_c_program_needs_only_the_runtime(prefix, tmp_path):
    configure(c_project(tmp_path, "0.1"), tmp_path / "build", prefix)
    run("cmake", "--build", tmp_path / "build")
    run(tmp_path / "build/user")
    assert not re.search(r"LLVM|MLIR|libweft|stdc\+\+", run("ldd", tmp_path / "build/user"))


def test_another_version_is_refused(prefix, tmp_path):
    output = configure(c_project(tmp_path, "99.0"), tmp_path / "build", prefix, succeeds=False)
    assert 'requested version "99.0"' in " ".join(output.split())
