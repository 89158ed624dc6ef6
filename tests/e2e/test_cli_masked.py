"""Masked tensors on the command line: pairs of files, pictures of masks, and printing."""

import numpy as np
import pytest
from PIL import Image

from command_line import MASKED_SUM, CommandLine, copy_graph, sample

VALID = np.array([[True, False, True], [False, False, True]])
X = sample(np.float32, (2, 3)) + 1
A = "-i x.npy -i valid.npy -i two.npy"
SUM = f"sum.mlir {A} -i x.npy -i valid.npy"
FLAGS = np.random.default_rng(0).random((5, 7, 4)) < 0.5
PLANE = FLAGS[..., 0]


@pytest.fixture
def weft(weft_cli, tmp_path):
    weft = CommandLine(weft_cli, tmp_path)
    weft.write("sum.mlir", MASKED_SUM)
    weft.write("x.npy", np.where(VALID, X, np.nan))
    weft.write("valid.npy", VALID)
    weft.write("two.npy", np.float32(2))
    return weft


def copying(weft, tensor, data, mask):
    """The mask is an array, or a Pillow image."""
    if isinstance(mask, Image.Image):
        mask.save(weft.folder / "mask", "PNG")
    else:
        weft.write("mask", mask)
    graph = weft.write("copy.mlir", copy_graph(tensor, masked=True))
    return ["run", graph, "-i", weft.write("data.npy", data), "-i", "mask"]


@pytest.mark.parametrize(
    "arguments",
    [
        f"{SUM} -o s.npy -o m.npy -o scaled.npy",
        f"sum.mlir -i b.mask=valid.npy -i b=x.npy {A} -o sum.mask=m.npy -o sum=s.npy",
    ],
)
def test_data_and_mask_are_a_pair_of_files(weft, arguments):
    assert weft.succeeds("run", *arguments.split()) == ""
    np.testing.assert_array_equal(weft.load("s.npy"), 2 * X * VALID, strict=True)
    np.testing.assert_array_equal(weft.load("m.npy"), VALID, strict=True)


def test_data_saved_without_its_mask_gets_a_warning(weft):
    result = weft.call("run", *SUM.split(), "-o", "sum=s.npy", text=True)
    assert (result.returncode, result.stderr) == (
        0,
        "weft: warning: s.npy: 3 of 6 values are masked, and were written as 0; "
        "-o sum.mask=FILE saves the mask\n",
    )
    np.testing.assert_array_equal(weft.load("s.npy"), 2 * X * VALID)
    weft.write("valid.npy", np.array(True))
    weft.succeeds("run", *SUM.split(), "-o", "sum=s.npy")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"sum.mlir {A} -i x.npy", "'b.mask'), got 4; the masked input 'a' is two files"),
        (f"{SUM} -o s.npy -o t.npy", "'scaled'), got 2; the masked output 'sum' is two files"),
        (f"sum.mlir {A} -i x.npy -i x.npy", "x.npy: input 'b.mask': expected a bool mask"),
        (
            f"sum.mlir {A} -i x.npy -i turned.npy",
            "turned.npy: input 'b.mask': expected a shape that broadcasts to its data's [2, 3], "
            "got [3, 2]",
        ),
        (f"{SUM} -o sum=s.jpg -o sum.mask=m.jpg", "m.jpg: 'sum.mask': expected .png or .npy"),
    ],
)
def test_files_that_do_not_fit(weft, arguments, message):
    weft.write("turned.npy", VALID.T)
    weft.write("x.npy", X / 100)
    assert message in weft.fails("run", *arguments.split())


@pytest.mark.parametrize("command", ["run -o x.npy -o m.npy -o t.npy", "run", "bench", "verify"])
def test_masks_that_differ_touch_no_file(weft, command):
    other = weft.write("other.npy", ~VALID)
    message = weft.fails(*f"{command} sum.mlir {A} -i x.npy -i {other}".split())
    assert all(part in message for part in ["sum.mlir:5:", "add", "b.mask=other.npy"]), message


def test_results_print_beside_plain_ones(weft):
    assert weft.succeeds("run", *SUM.split()) == (
        "sum: masked f32[2, 3]\n[[2.0000, --, 31.0000],\n [--, --, 74.5000]]\n"
        "scaled: f32[2, 3]\n[[2, 0, 31],\n [0, 0, 74.5]]\n"
    )


@pytest.mark.parametrize(
    ("tensor", "data", "mask", "text"),
    [
        ("4xf32", np.float32([4, 5, 6, 7]), [0, 1, 0, 0], "[--, 5.0000, --, --]"),
        ("f32", np.float32(1), 0, "--"),
        ("2xi8", np.int8([-3, 4]), [1, 0], "[-3, --]"),
        ("2xi1", np.array([False, True]), [1, 0], "[false, --]"),
        ("1xcomplex<f32>", np.complex64([1 - 2j]), 1, "[1.0000-2.0000j]"),
        (
            "5xf64",
            np.array([-0.0, 2e-5, -1e300, np.nan, np.inf]),
            1,
            "[-0.0000, 2.0000e-05, -1.0000e+300, nan, inf]",
        ),
        ("?xf32", np.float32([]), [], "[]"),
        ("?xi64", np.arange(1001), np.arange(1001) % 2, "[--, 1, --, ..., --, 999, --]"),
    ],
)
def test_printing(weft, tensor, data, mask, text):
    printed = weft.succeeds(*copying(weft, tensor, data, np.array(mask, bool)))
    assert printed.splitlines()[1:] == [text]


def picture(flags, level=255, dtype=np.uint8):
    return Image.fromarray(flags * dtype(level))


MASKS = {
    "one bit": ((5, 7), Image.fromarray(PLANE), PLANE),
    "0 and 1": ((5, 7), picture(PLANE, 1), PLANE),
    "16 bits": ((5, 7), picture(PLANE, 256, np.uint16), PLANE),
    "grey in RGBA": ((5, 7), picture(PLANE, 200).convert("RGBA"), PLANE),
    "palette": ((5, 7), picture(PLANE).convert("P"), PLANE),
    "for each of RGBA": ((5, 7, 4), picture(PLANE), PLANE[..., None]),
    "for many channels": ((1, 9, 5, 7), picture(PLANE), PLANE),
    "channels of its own": ((4, 5, 7), picture(FLAGS), FLAGS.transpose(2, 0, 1)),
}


@pytest.mark.parametrize("case", MASKS)
def test_a_mask_from_a_picture(weft, case):
    shape, image, expected = MASKS[case]
    arguments = copying(weft, "?x" * len(shape) + "f32", np.ones(shape, np.float32), image)
    weft.succeeds(*arguments, "-o", "y.mask=m.npy")
    np.testing.assert_array_equal(weft.load("m.npy"), np.broadcast_to(expected, shape), strict=True)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (picture(PLANE + np.uint8(1), 100), "black for false and one other level for true, got"),
        (picture(FLAGS[..., :3]), "a picture of bools is grey and opaque"),
        (picture(FLAGS[..., :2]), "a picture of bools is grey and opaque"),
        (picture(PLANE.T), "expected bool[5, 7], got a picture of height 7 and width 5"),
    ],
)
def test_a_picture_that_is_no_mask(weft, image, message):
    error = weft.fails(*copying(weft, "?x?xf32", np.ones((5, 7), np.float32), image))
    assert error.startswith("mask: 'x.mask': ") and message in error, error


def test_a_mask_as_a_picture_is_white_where_valid(weft):
    arguments = copying(weft, "?x?xui8", np.full((5, 7), 9, np.uint8), PLANE)
    weft.succeeds(*arguments, "-o", "y.png", "-o", "m.png")
    np.testing.assert_array_equal(Image.open(weft.folder / "y.png"), 9 * PLANE)
    np.testing.assert_array_equal(Image.open(weft.folder / "m.png"), 255 * PLANE)


def test_verify_checks_a_saved_mask(weft):
    weft.succeeds("run", *SUM.split(), *["-o", "s.npy", "-o", "m.png", "-o", "t.npy"])
    checks = ["verify", *SUM.split(), "--check", "s.npy", "--check", "scaled=t.npy", "--check"]
    assert weft.succeeds(*checks, "m.png").count(": ok") == 3
    result = weft.call(*checks, weft.write("wrong.npy", VALID | VALID[0]), text=True)
    assert result.returncode == 1
    assert "sum.mask: FAILED" in result.stdout


def adding(second, masks):
    a, b = "!weft.masked<9x20xf32>", f"!weft.masked<{second}xf32>"
    return f"""\
func.func @main(%a: {a}, %b: {b}) -> {a} {{
  %sum = weft.add %a, %b masks = {masks} : ({a}, {b}) -> {a}
  return %sum : {a}
}}
"""


@pytest.mark.parametrize(
    ("second", "masks", "start"),
    [
        ("9x20", "union", ("output0: ok", "compile: ")),
        ("9x20", "same", "masks: one for each shape, since"),
        ("20", "same", "masks: all true, since"),
    ],
)
def test_random_masks_agree_where_they_must(weft, second, masks, start):
    graph = weft.write("add.mlir", adding(second, masks))
    assert weft.succeeds("verify", graph).startswith(start)
    assert weft.succeeds("bench", graph, "--runs", "1").startswith(start)


def test_random_lengths_that_do_not_fit_are_refused(weft):
    graph = """\
func.func @main(%x: tensor<30x2xf32>, %n: tensor<30xi64>) -> !weft.masked<30x2xf32> {
  %m = weft.from_lengths %x, %n axis = 1
      : (tensor<30x2xf32>, tensor<30xi64>) -> !weft.masked<30x2xf32>
  return %m : !weft.masked<30x2xf32>
}
"""
    message = weft.fails("verify", weft.write("lengths.mlir", graph))
    assert "from_lengths" in message
    assert message.endswith("; the inputs were random, so give your own with -i")


def test_explain_with_and_without_files(weft):
    assert "add" in weft.succeeds("explain", "sum.mlir")
    weft.write("valid.npy", VALID[0])
    assert "add" in weft.succeeds("explain", *SUM.split())
