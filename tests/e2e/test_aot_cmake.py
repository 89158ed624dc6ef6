"""weft_add_model, and the example that uses it."""

import sys
from pathlib import Path

import pytest
import skimage.data

from command_line import copy_graph
from harness.library import STRICT, needed, run
from harness.paths import ROOT

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES C)
find_package(Weft 0.1 REQUIRED)
weft_add_model(first "a model.mlir" OPTIONS --target generic)
weft_add_model(second-one "a model.mlir" STATIC OPTIONS --target generic)
add_executable(user user.c)
target_link_libraries(user PRIVATE first second-one)
"""
PROGRAM = r"""#include "first.h"
#include "second-one.h"
#include <stdio.h>
int main(void) {
  first_handle *first;
  second_one_handle *second;
  printf("%zu %zu", sizeof(first_inputs), sizeof(second_one_inputs));
  return first_load(&first, FIRST_SIGNATURE, NULL) ||
         second_one_load(&second, SECOND_ONE_SIGNATURE, NULL);
}
"""


def configure(source, build, *options):
    flags = "-DCMAKE_C_FLAGS=" + " ".join(STRICT)
    run("cmake", "-GNinja", "-S", source, "-B", build, flags, *options)


def test_the_installed_package_compiles_a_model_again_when_it_changes(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved here")
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "user.c").write_text(PROGRAM)
    build = tmp_path / "build"
    configure(tmp_path, build, f"-DCMAKE_PREFIX_PATH={prefix}")
    for tensor, sizes in [("4xf32", b"16 16"), ("4x2xf32", b"24 24")]:
        (tmp_path / "a model.mlir").write_text(copy_graph(tensor))
        assert run("cmake", "--build", build).count(b"Compiling the model") == 2
        assert run(build / "user") == sizes
    assert b"no work to do" in run("cmake", "--build", build)
    assert {name for name in needed(build / "user") if "libfirst" in name} == {"libfirst.so"}


@pytest.fixture(scope="module")
def classify(tmp_path_factory):
    folder, example = tmp_path_factory.mktemp("classify"), ROOT / "examples/classify"
    run(sys.executable, example / "export.py", folder)
    configure(example, folder, f"-DWeft_DIR={ROOT / 'build'}", f"-DMODEL={folder}/resnet18.onnx")
    run("cmake", "--build", folder)
    return folder


def test_the_example_classifies_photos(classify):
    def likeliest(photo):
        path = Path(skimage.data.data_dir) / photo
        lines = run(classify / "classify", path, classify / "labels.txt").decode().splitlines()
        assert len(lines) == 5
        return lines[0].split("%  ")[1]

    assert likeliest("coffee.png") == "espresso"
    assert likeliest("chelsea.png") in {"tabby", "tiger cat", "Egyptian cat"}
    libraries = run("ldd", classify / "classify")
    assert b"libresnet.so" in libraries
    assert not any(name in libraries for name in [b"LLVM", b"libweft.", b"stdc++"])
    assert b"absent.png" in run(classify / "classify", "absent.png", "labels.txt", status=1)
