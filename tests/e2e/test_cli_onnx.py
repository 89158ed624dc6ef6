"""The commands of `weft` on ONNX models."""

import numpy as np
import pytest
from onnx import helper

from command_line import SUM_AND_DIFFERENCE, CommandLine, sample
from harness.library import compile_library, onnx_model

X = sample(np.float32, (2, 3))


@pytest.fixture
def weft(weft_cli, tmp_path):
    """In sum.onnx, the value of `axes` decides the graph."""
    weft = CommandLine(weft_cli, tmp_path)
    x = {"x": ("f4", ["rows", 3])}
    weft.write("neg.onnx", onnx_model([helper.make_node("Neg", "x", "y")], x, {"y": x["x"]}))
    total = helper.make_node("ReduceSum", ["x", "axes"], "y", "/total", keepdims=0)
    weft.write("sum.onnx", onnx_model([total], {"axes": ("i8", [1]), **x}, {"y": ("f4", [None])}))
    weft.write("x.npy", X)
    for axis in range(2):
        weft.write(f"{axis}.npy", np.array([axis]))
    return weft


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("neg.onnx -i x.npy", -X),
        ("sum.onnx -i 0.npy -i x.npy", X.sum(0)),
        ("sum.onnx -i x.npy -i axes=1.npy", X.sum(1)),
        ("sum.onnx -i x.npy --value axes=1.npy --size rows=2", X.sum(1)),
        ("sum.onnx --vjp -i 1.npy -i x.npy -i dy.npy", np.array([[5] * 3, [7] * 3], np.float32)),
        ("sum.onnx --vjp -i y.grad=dy.npy -i 1.npy -i x.npy", np.array([[5] * 3, [7] * 3], "f4")),
    ],
)
def test_run_specialises_to_the_inputs(weft, arguments, expected):
    weft.write("dy.npy", np.array([5, 7], np.float32))
    weft.succeeds("run", *arguments.split(), "-o", "y.npy")
    np.testing.assert_array_equal(weft.load("y.npy"), expected, strict=True)


def test_an_input_that_decides_may_be_a_pipe(weft):
    axes = (weft.folder / "1.npy").read_bytes()
    weft.succeeds("run", "sum.onnx", "-i", "/dev/stdin", "-i", "x.npy", "-o", "y.npy", input=axes)
    np.testing.assert_array_equal(weft.load("y.npy"), X.sum(1))


@pytest.mark.parametrize("given", ["-i 1.npy -i x.npy", "--value axes=1.npy --size rows=5"])
def test_the_other_commands(weft, given):
    assert weft.succeeds("verify", "sum.onnx", *given.split()).startswith("y: ok")
    assert "median of 2" in weft.succeeds("bench", "sum.onnx", *given.split(), "--runs", "2")
    assert "/total" in weft.succeeds("explain", "sum.onnx", *given.split())


def test_compile_fixes_what_the_flags_name(weft):
    flags = "--value", "axes=0.npy", "--size", "rows=2", "--target", "host"
    compile_library(weft, "sum.onnx", *flags, "-o", "libsum.so")
    header = (weft.folder / "libsum.h").read_text()
    assert '"x": f32[2, 3]' in header and '"axes"' not in header
    weft.succeeds("run", "libsum.so", "-i", "x.npy", "-o", "y.npy")
    np.testing.assert_array_equal(weft.load("y.npy"), X.sum(0))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compile sum.onnx -o libsum.so", "; pass --value axes=FILE"),
        ("run sum.onnx -i x.npy", "expected 2 input files ('axes', 'x'), got 1"),
        ("run sum.onnx -i x.npy -i x.npy", "'axes'"),
        ("run neg.onnx -i x.npy --size rows=4", "x.npy: input 'x': expected shape [4, 3]"),
        ("explain neg.onnx --size columns=4", "columns"),
        ("explain neg.onnx --value z=0.npy", "'z'"),
        ("explain sum.onnx --value axes=0.npy --value axes=1.npy", "one --value for 'axes'"),
        ("explain sum.onnx --value axes=absent.npy", "absent.npy: cannot read"),
        ("explain pair.mlir --size N=4", "--size and --value are for .onnx files"),
        ("bench neg.onnx", "give the inputs with -i, or fix the sizes with --size"),
    ],
)
def test_bad_input(weft, arguments, message):
    weft.write("pair.mlir", SUM_AND_DIFFERENCE)
    assert message in weft.fails(*arguments.split())
