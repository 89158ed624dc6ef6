"""The manual's examples run and print what it shows, and its links lead somewhere.

A page's fenced blocks are taken in order, in one folder:

- One whose first line is a comment with a file's name is saved as that file, for a command to use.
- `sh` and `python` blocks are run. A `text` block is what the block before it prints.
- A fragment of C or C++ goes into one of the page's `programs`, in place of @A PIECE OF IT@.
- Any other block fails the test, unless the page's `not_run` names it.

test_docs_python.py has the Python guides, and test_op_reference.py has ops.md.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from PIL import Image

import weft
from command_line import PAD_CONV, CommandLine, copy_graph
from harness.paths import ROOT
from onnx_text import model_of

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+)\n")
SLOT = re.compile(r"@(.+)@")


@dataclass(eq=False)
class Block:
    language: str
    code: str
    prints: str | None = None


@dataclass
class Page:
    # Writes the files that the page takes for granted, and gives such Python names.
    given: Callable[[CommandLine], dict | None] = lambda folder: None
    # Each source, by the command that builds it from standard input and runs it.
    programs: dict[str, str] = field(default_factory=dict)
    # A piece of each block that is not run, and why.
    not_run: dict[str, str] = field(default_factory=dict)
    # A piece of each command that shows a failure.
    fails: tuple[str, ...] = ()


def onnx_bytes(text):
    return model_of(text).SerializeToString()


def photo(height, width):
    file = io.BytesIO()
    pixels = np.arange(height * width * 3).reshape(height, width, 3).astype(np.uint8)
    Image.fromarray(pixels).save(file, "png")
    return file.getvalue()


MODEL = onnx_bytes("m (float[batch, 3] image) => (float[batch, 3] scores) { scores = Neg(image) }")
REDUCE = onnx_bytes(
    "m (float[batch, 3] x, int64[1] axes) => (float[?, ?] y) { y = ReduceSum(x, axes) }"
)
LOSS = """\
!v = tensor<3xf32>
func.func @loss(%x: !v {weft.name = "x"}, %w: !v {weft.name = "w"}) -> tensor<f32> {
  %power = weft.pow %w, %x : (!v, !v) -> !v
  %loss = weft.sum %power : (!v) -> tensor<f32>
  return %loss : tensor<f32>
}
"""
LAYER = """\
!v = tensor<3xf32>
func.func @layer(%x: !v {weft.name = "x"}, %w: !v {weft.name = "w"}) -> (!v {weft.name = "y"}) {
  %y = weft.mul %x, %w : (!v, !v) -> !v
  return %y : !v
}
"""


def given_in_readme(folder):
    folder.write("model.onnx", MODEL)
    folder.write("out/demo/right.png", photo(12, 20))


def given_in_cli(folder):
    for name in "left", "right":
        folder.write(f"out/demo/{name}.png", photo(500, 741))
    folder.write("out/demo/disparity.npy", np.ones((500, 741), np.float32))
    product = "m (float[4, 8] a, float[8, 4] b) => (float[4, 4] y) { y = MatMul(a, b) }"
    folder.write("network.onnx", onnx_bytes(product))
    encoder = "m (float[batch, length] x) => (float[batch, length] y) { y = Neg(x) }"
    folder.write("encoder.onnx", onnx_bytes(encoder))
    folder.write("reduce.onnx", REDUCE)
    folder.write("axes.npy", np.int64([1]))
    folder.write("graph.mlir", copy_graph("4xf32", masked=True))
    folder.write("data.npy", np.float32([4, 5, 6, 7]))
    folder.write("valid.npy", np.array([False, True, False, False]))
    folder.write("cutout.mlir", copy_graph("?x?x3xui8", masked=True))
    folder.write("photo.png", photo(5, 6))
    Image.fromarray(np.eye(5, 6, dtype=bool)).save(folder.folder / "valid.png")
    folder.write("loss.mlir", LOSS)
    folder.write("layer.mlir", LAYER)
    for name in "x", "w", "dy", "direction":
        folder.write(f"{name}.npy", np.float32([1, 2, 3]))
    folder.write("y.npy", np.ones(3, ml_dtypes.bfloat16))
    return {"np": np, "ml_dtypes": ml_dtypes, "x": np.ones(3)}


def given_in_onnx(folder):
    image = np.ones((1, 3), np.float32)
    folder.write("model.onnx", MODEL)
    folder.write("image.npy", image)
    folder.write("reduce.onnx", REDUCE)
    convs = " ".join(f"y{i + 1} = com.microsoft.FusedConv(y{i})" for i in range(12))
    detector = model_of(f"m (float[3] y0) => (int64[1, ?] z) {{ {convs} [nz] z = NonZero(y12) }}")
    detector.opset_import.add(domain="com.microsoft", version=1)
    folder.write("detector.onnx", detector.SerializeToString())
    return {"weft": weft, "image": image}


def given_in_gpu(folder):
    folder.write("warp.mlir", PAD_CONV)


def given_in_runtime(folder):
    graph = folder.folder / folder.write("masked.mlir", copy_graph("2xf32", masked=True))
    x = np.float32([1, np.nan])
    return {"np": np, "model": weft.load(graph), "x": x, "valid": x == x}


CPP = """clang++-22 -std=c++20 -I"$WEFT/compiler/include" -x c++ - \
  -L"$WEFT/build/lib" -Wl,-rpath,"$WEFT/build/lib" -lweft -o fragments && ./fragments"""

AOT_C = """\
#include "libmodel.h"
#include <stdlib.h>
int main(void) {
  float x[3] = {1, 2, 3}, y[2] = {0};
  model_inputs in = {{x, {1, 3}}};
  model_outputs out = {{y}};
  model_handle *handle;
  if (model_load(&handle, MODEL_SIGNATURE, NULL))
    return 1;
  @options.arena =@
  return y[0] != 14;
}
"""
AOT_CPP = """\
#include "weft/Graph.h"
#include "weft/Library.h"
#include <fstream>
weft::Status write(const weft::Graph &graph) {
  @weft::compileLibrary(@
  return {};
}
int main() { return !write(*weft::Graph::load("model.onnx")); }
"""
CPP_FRAGMENTS = """\
#include "weft/Weft.h"
#include <atomic>
#include <cassert>
#include <iostream>
using namespace weft;
@Result<Array> doubled@
void check(const Graph &graph, const CompileOptions &options = {}) {
  if (auto listing = explain(graph, options); !listing)
    std::cout << listing.error().message << '\\n';
}
int main() {
  {
    Graph graph;
#line 14 "app.cpp"
@vstack({a, b})@
  }
  {
    Graph graph;
    @maskedInput("depth"@
    check(graph);
  }
  {
    Graph graph;
    Tensor x = graph.input("x", DType::F32, {1, 3, "H", "W"});
    @ceilDiv(width, 16)@
    graph.output("aligned", aligned);
    graph.output("zoomed", zoomed);
    check(graph);
  }
  {
    int64_t h = 4, w = 5;
    Graph graph;
    Tensor image = graph.input("image", DType::F32, {1, 1, h, w});
    Tensor target = graph.input("target", DType::F32, {1, 1, h, w});
    Tensor theta = graph.input("theta", DType::F32, {1, 2, 3});
    @grad(loss, {theta})@
    @std::atomic<bool> cancelled@
    assert(executable);
  }
  {
    Graph graph;
    @graph.input("frame"@
    check(graph, {.device = "cuda-emulated"});
  }
  float one = 1;
  Result<Array> two = doubled({&one, DType::F32, {1}});
  assert(two ? *static_cast<float *>(two->data()) == 2 : two.error().kind == Error::Kind::Device);
}
"""
ONNX_CPP = """\
#include "weft/Onnx.h"
#include <cassert>
int main() {
  {
    @weft::Graph::load(@
    assert(graph);
  }
  float values[3] = {};
  int64_t first = 0, second = 1;
  weft::ArrayView x = {values, weft::DType::F32, {1, 3}}, y = x;
  weft::ArrayView otherAxes = {&first, weft::DType::I64, {1}};
  weft::Array axes = *weft::Array::copyOf({&second, weft::DType::I64, {1}}, {});
  @weft::OnnxModel::load(@
  assert(needs->values.size() == 1 && graph && !serves);
}
"""
# Built once for the CPU, and once for the stand-in driver under the name of the real one.
RUNTIME_C = """\
#include "weft/cuda.h"
#include <stdlib.h>
extern const weft_program weft_program_main;
static void check(weft_status status) { assert(status == WEFT_OK); }
@static void on_openmp@
int main(void) {
  float x[] = {1, 2, 3}, y[3] = {0};
  weft_tensor input = {.data = x, .dtype = WEFT_F32, .rank = 1, .sizes = {3}, .strides = {1}};
  weft_tensor output = input;
  weft_module *module;
  void *stream = NULL;
#ifdef GPU
  @weft_cuda_open(NULL@
#else
  output.data = y;
  check(weft_module_create(&weft_program_main, &module));
  check(weft_module_run(module, &input, 1, &output, 1, &options));
  y[2] = 0;
  @weft_module_arena_bytes(@
#endif
  return y[2] != -3;
}
"""
RUNTIME = """cat > fragments.c
runtime=$WEFT/build/runtime/libweft_runtime.a
build() { clang-22 -I"$WEFT/runtime/include" fragments.c "$@" "$runtime"; }
build negate.s && ./a.out
weft compile negate.mlir --target sm_80 --device cuda-emulated -o gpu.s
ln -s "$WEFT/build/lib/libweft_cuda_emulator.so" libcuda.so.1
build -DGPU gpu.s && LD_LIBRARY_PATH=. ./a.out"""

# A piece of each block of adding-an-op.md that stands in a file.
QUOTED = {
    "def Weft_SigmoidOp": "dialects/weft/UnaryOps.td",
    '{"sigmoid",': "compiler/reference/FunctionFormulas.cpp",
}

PAGES = {
    "README.md": Page(given_in_readme, not_run={"./dev demo": "builds Weft, and runs these tests"}),
    "docs/adding-an-op.md": Page(
        not_run=dict.fromkeys(QUOTED, "is quoted from the source, as a test below checks")
    ),
    "docs/architecture.md": Page(),
    "docs/aot.md": Page(
        programs={
            "clang-22 -x c - -L. -lmodel -o arena && LD_LIBRARY_PATH=. ./arena": AOT_C,
            f"rm libmodel.*; {CPP} && weft run libmodel.so -i x.npy -o y.npy": AOT_CPP,
        }
    ),
    "docs/cli.md": Page(given_in_cli),
    "docs/cpp.md": Page(
        programs={CPP: CPP_FRAGMENTS},
        not_run={"cmake --install": "writes to the home folder; test_install.py does the same"},
    ),
    "docs/gpu.md": Page(
        given_in_gpu,
        not_run={
            "--device cuda -i": "needs a GPU",
            "./dev gpu-bundle": "needs a GPU; test_gpu_bundle.py uses the stand-in driver",
        },
    ),
    "docs/install.md": Page(not_run={"apt-get": "needs root; test_wheel.py installs with pip"}),
    "docs/limits.md": Page(),
    "docs/onnx.md": Page(
        given_in_onnx,
        programs={CPP: ONNX_CPP},
        not_run={"onnx_cases.py": "takes minutes; test_onnx_backend.py runs the cases"},
        fails=("detector.onnx",),
    ),
    "docs/rationale.md": Page(),
    "docs/runtime.md": Page(given_in_runtime, programs={RUNTIME: RUNTIME_C}),
    "docs/testing.md": Page(),
}


def blocks_of(path):
    blocks = []
    for language, code in FENCE.findall(path.read_text()):
        if language == "text" and blocks and blocks[-1].prints is None:
            blocks[-1].prints = code
        else:
            blocks.append(Block(language, code))
    return blocks


def take(blocks, piece):
    found = [block for block in blocks if piece in block.code]
    assert len(found) == 1, f"{len(found)} blocks hold {piece!r}"
    blocks.remove(found[0])
    return found[0]


def shell(commands, status=0, stdin=""):
    """Stops at the first line that fails, even within `a && b`. Gives all that it prints."""
    lines = re.split(r"(?<!\\)\n", commands.strip())
    script = "".join(f"{{ {line}\n}} || exit\n" for line in lines)
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=240,
    )
    assert done.returncode == status, f"{commands}\n{done.stdout}"
    return done.stdout


@pytest.fixture
def folder(weft_cli, tmp_path, monkeypatch):
    """The working folder and the environment of a reader who has followed the README."""
    (tmp_path / "out/demo").mkdir(parents=True)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/cc").write_text('#!/bin/sh\nexec clang-22 "$@"\n')
    (tmp_path / "bin/cc").chmod(0o755)
    first = [tmp_path / "bin", weft_cli.parent, Path(sys.executable).parent]
    monkeypatch.setenv("PATH", ":".join(map(str, [*first, os.environ["PATH"]])))
    monkeypatch.setenv("WEFT", str(ROOT))
    monkeypatch.setenv("WEFT_CACHE_DIR", str(tmp_path / "cache"))  # `weft tune` changes it.
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    monkeypatch.chdir(tmp_path)
    return CommandLine(weft_cli, tmp_path)


@pytest.mark.parametrize("name", PAGES)
def test_examples(name, folder):
    page, blocks = PAGES[name], blocks_of(ROOT / name)
    for piece in page.not_run:
        take(blocks, piece)
    sources = "".join(page.programs.values())
    fragments = [block for block in blocks if not FILE_NAME.match(block.code)]
    fragments = {piece: take(fragments, piece) for piece in SLOT.findall(sources)}
    blocks = [block for block in blocks if block not in fragments.values()]
    commands = "".join(block.code for block in blocks if block.language in ("sh", "python"))
    commands = FILE_NAME.sub("", commands).replace("cmake -S .", "CMakeLists.txt")

    names = page.given(folder) or {}
    for block in blocks:
        printed = ""
        if file := FILE_NAME.match(block.code):
            assert file[1] in commands, f"no example uses {file[1]}"
            folder.write(file[1], block.code)
        elif block.language == "sh":
            printed = shell(block.code, int(any(piece in block.code for piece in page.fails)))
        elif block.language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(block.code, names)
            printed = output.getvalue()
        else:
            pytest.fail(f"this block is neither run nor named in not_run:\n{block.code}")
        assert block.prints in (None, printed), f"{block.code}\nprints\n{printed}"

    for command, source in page.programs.items():
        shown = "".join(fragments[piece].prints or "" for piece in SLOT.findall(source))
        assert shell(command, stdin=SLOT.sub(lambda slot: fragments[slot[1]].code, source)) == shown


@pytest.mark.parametrize("piece", QUOTED)
def test_quoted_source(piece):
    block = take(blocks_of(ROOT / "docs/adding-an-op.md"), piece)
    assert block.code.strip() in (ROOT / QUOTED[piece]).read_text()


def prose_of(path):
    return FENCE.sub("", path.read_text())


def anchors_of(path):
    """As GitHub makes them."""
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE):
        text = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        anchors.append(re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-"))
    return {f"{a}-{n}" if (n := anchors[:i].count(a)) else a for i, a in enumerate(anchors)}


MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if "://" not in link and not (
            target.exists() and (not anchor or anchor in anchors_of(target))
        ):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text().split("## Documentation")[1]
    assert [page.name for page in MANUAL[1:] if f"(docs/{page.name})" not in table] == []
