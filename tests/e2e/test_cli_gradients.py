"""The options of `weft` that put a model's gradients in its place."""

import subprocess

import numpy as np
import pytest

from command_line import PAD_CONV, SUM_AND_DIFFERENCE, CommandLine, copy_graph

LOSS = """\
!t = tensor<3xf32>
func.func @loss(%x: !t {weft.name = "x"}, %n: tensor<3xi32> {weft.name = "n"},
                %w: !t {weft.name = "w"})
    -> (tensor<f32> {weft.name = "loss"}, tensor<3xi1> {weft.name = "above"}) {
  %square = weft.mul %x, %x : (!t, !t) -> !t
  %weighted = weft.mul %square, %w : (!t, !t) -> !t
  %terms = weft.mul %weighted, %n : (!t, tensor<3xi32>) -> !t
  %loss = weft.sum %terms : (!t) -> tensor<f32>
  %above = weft.gt %x, %w : (!t, !t) -> tensor<3xi1>
  return %loss, %above : tensor<f32>, tensor<3xi1>
}
"""
MASKED_LOGS = """\
!m = !weft.masked<3xf32>
func.func @logs(%x: !m {weft.name = "x"}) -> (!weft.masked<f32> {weft.name = "y"}) {
  %logs = weft.log %x : (!m) -> !m
  %y = weft.sum %logs : (!m) -> !weft.masked<f32>
  return %y : !weft.masked<f32>
}
"""
X, N, W = np.float32([1, 2, 3]), np.int32([1, 10, 100]), np.float32([4, 0.5, -1])
INPUTS = ["-i", "x.npy", "-i", "n.npy", "-i", "w.npy"]


@pytest.fixture
def weft(weft_cli, tmp_path):
    weft = CommandLine(weft_cli, tmp_path)
    files = {"loss.mlir": LOSS, "pair.mlir": SUM_AND_DIFFERENCE, "blur.mlir": PAD_CONV}
    for name, contents in (files | {"x.npy": X, "n.npy": N, "w.npy": W}).items():
        weft.write(name, contents)
    return weft


DX, DW = "x.grad: f32[3]\n[8, 20, -600]\n", "w.grad: f32[3]\n[1, 40, 900]\n"
VALUES = "loss: f32[]\n-876\nabove: bool[3]\n[false, true, true]\n"


@pytest.mark.parametrize(
    ("options", "printed"),
    [
        ("--grad", DX + DW),
        ("--grad --wrt w", DW),
        ("--wrt w --wrt x --grad", DW + DX),
        ("--value-and-grad --wrt x", VALUES + DX),
    ],
)
def test_the_options_choose_the_outputs(weft, options, printed):
    assert weft.succeeds("run", *options.split(), "loss.mlir", *INPUTS) == printed


def test_vjp_takes_a_gradient_for_each_output(weft):
    a, b, ds, dd = np.random.default_rng(0).standard_normal((4, 2, 5), np.float32)
    for name, array in {"a": a, "b": b, "ds": ds, "dd": dd}.items():
        weft.write(f"{name}.npy", array)
    files = "-i difference.grad=dd.npy -i a.npy -i b.npy -i ds.npy -o b.grad=db.npy -o da.npy"
    weft.succeeds("run", "pair.mlir", "--vjp", *files.split())
    np.testing.assert_array_equal(weft.load("da.npy"), ds + dd, strict=True)
    np.testing.assert_array_equal(weft.load("db.npy"), ds - dd, strict=True)

    weft.write("dd.npy", dd[:, :4])
    assert "dd.npy" in weft.fails("run", "pair.mlir", "--vjp", *files.split())


def test_a_masked_input_has_a_masked_gradient(weft):
    weft.write("logs.mlir", MASKED_LOGS)
    weft.write("x.npy", np.float32([2, np.nan, 4]))
    weft.write("valid.npy", np.array([True, False, True]))
    printed = weft.succeeds("run", "logs.mlir", "--grad", "-i", "x.npy", "-i", "valid.npy")
    assert printed == "x.grad: masked f32[3]\n[0.5000, --, 0.2500]\n"


def test_a_name_may_hold_any_text(weft):
    name = "[w, x=%s é]"
    weft.write("odd.mlir", LOSS.replace('"w"', f'"{name}"'))
    printed = weft.succeeds("run", "odd.mlir", "--grad", "--wrt", name, *INPUTS)
    assert printed == DW.replace("w", name)


def test_a_printed_gradient_can_be_differentiated_again(weft):
    options = ["--weft-differentiate=kind=grad inputs=x", "loss.mlir", "-o", "slope.mlir"]
    subprocess.run([weft.binary.with_name("weft-opt"), *options], cwd=weft.folder, check=True)
    files = [*INPUTS, "-i", "x.grad.grad=x.npy", "-o", "product.npy"]
    weft.succeeds("run", "slope.mlir", "--vjp", "--wrt", "x", *files)
    np.testing.assert_array_equal(weft.load("product.npy"), 2 * W * N * X)


def test_every_command_takes_the_options(weft):
    assert weft.succeeds("verify", "blur.mlir", "--vjp").startswith("x.grad: ok")
    assert "x.grad" in weft.succeeds("explain", "blur.mlir", "--vjp")
    assert "w.grad" not in weft.succeeds("explain", "loss.mlir", "--grad", "--wrt", "x", *INPUTS)
    assert "w.grad" in weft.succeeds("compile", "loss.mlir", "--grad", "--emit", "mlir")
    assert "'loss.grad'), got 3" in weft.fails("bench", "loss.mlir", "--vjp", *INPUTS)
    assert "median of 2" in weft.succeeds("bench", "loss.mlir", "--vjp", "--runs", "2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--wrt x", "--wrt requires --grad, --value-and-grad or --vjp"),
        ("--grad --vjp", "excludes"),
        ("--grad --value-and-grad", "excludes"),
        ("--vjp --value-and-grad", "excludes"),
        ("--grad=x", "grad"),
        ("--grad --wrt", "--wrt"),
    ],
)
def test_bad_usage_exits_with_2(weft, options, message):
    assert message in weft.fails("run", "loss.mlir", *options.split(), status=2)


@pytest.mark.parametrize(
    ("model", "options", "parts"),
    [
        ("loss.mlir", "--grad --wrt y", ["'y'", "no input"]),
        ("loss.mlir", "--grad --wrt n", ["'n'", "float or complex", "i32"]),
        ("loss.mlir", "--grad --wrt x --wrt x", ["'x"]),
        ("blur.mlir", "--grad", ["one element", "1x3x9x11"]),
        ("integers.mlir", "--vjp", ["no float or complex input"]),
    ],
)
def test_a_gradient_that_does_not_exist(weft, model, options, parts):
    weft.write("integers.mlir", copy_graph("3xi32"))
    message = weft.fails("explain", model, *options.split())
    assert message.startswith(model)
    for part in parts:
        assert part in message
