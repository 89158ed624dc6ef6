"""Models and paths as people have them. test_files_npy.py and test_files_images.py have data."""

import numpy as np
import pytest

import weft
from command_line import SUM_AND_DIFFERENCE, CommandLine, sample
from harness import library

A = sample(np.float32, (2, 3))
TEXT = "// Größe\n" + SUM_AND_DIFFERENCE
SAVED = {
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "BOM": TEXT.encode("utf-8-sig"),
    "BOM and CRLF": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "Latin-1": TEXT.encode("latin-1"),
    "tabs, and no last newline": TEXT.replace("  ", "\t").rstrip().encode(),
}


@pytest.fixture
def tool(weft_cli, tmp_path):
    (tmp_path / "mes modèles").mkdir()
    return CommandLine(weft_cli, tmp_path)


@pytest.mark.parametrize("how", SAVED)
def test_a_graph_as_an_editor_saves_it(how, tool):
    model, a = tool.write("mes modèles/É 1.MLIR", SAVED[how]), tool.write("mes modèles/à b.NPY", A)
    tool.succeeds("run", model, "-i", a, "-i", a, "-o", "sum=mes modèles/Σ x.NPY")
    np.testing.assert_array_equal(tool.load("mes modèles/Σ x.NPY"), 2 * A)
    np.testing.assert_array_equal(weft.load(tool.folder / model)(A, A)[0], 2 * A)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf16_is_named(encoding, tool):
    model = tool.write("g.mlir", TEXT.encode(encoding))
    assert tool.fails("explain", model) == "g.mlir: expected text in UTF-8, got UTF-16"


def test_a_mistake_after_crlf_has_the_right_line(tool):
    model = tool.write("g.mlir", SAVED["BOM and CRLF"].replace(b"weft.sub", b"weft.sup"))
    assert tool.fails("explain", model).startswith("g.mlir:6:")


def test_an_onnx_model_to_a_library_and_a_picture(tool):
    model = tool.write("mes modèles/RÉSEAU 2.ONNX", library.net())
    library.compile_library(tool, model, "-o", "mes modèles/lib é.so", "--target=host")
    inputs = "-i", tool.write("i.npy", library.IMAGE), "-i", tool.write("g.npy", library.GAIN)
    tool.succeeds("run", "mes modèles/lib é.so", *inputs, "-o", "f.npy", "-o", "m.npy")
    library.assert_is_net(np.append(tool.load("f.npy"), tool.load("m.npy")))
    tool.succeeds("explain", model, "-o", "mes modèles/É.SVG")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_is_named(save, tool):
    save(tool.folder / "both.npz", a=A, b=A)
    message = tool.fails("run", tool.write("g.mlir", TEXT), "-i", "both.npz", "-i", "both.npz")
    assert "both.npz" in message and "such as .npz: unzip it, and give each .npy" in message
