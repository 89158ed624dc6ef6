"""ONNX's layers beside ONNX Runtime: old opsets, random attributes, constants and dynamic sizes."""

import os

import numpy as np
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator

import weft
from harness import jit, onnx_runtime
from onnx_layers import FAMILIES, Node, draw, save

SEEDS = 24 if os.environ.get("WEFT_TEST_ALL") == "1" else 4
# These may need a graph for each size: for SAME with a stride, and for an aspect ratio.
SPECIALISED = ["max_pool_indices", "resize_some_axes"]


def reference(path):
    evaluator = ReferenceEvaluator(str(path))
    names = evaluator.input_names
    return lambda *inputs: evaluator.run(None, dict(zip(names, inputs, strict=True)))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("name", FAMILIES)
def test_as_onnx_runtime(name, seed, tmp_path):
    nodes, constants = draw(name, seed)
    path = save(tmp_path / "layer.onnx", nodes, constants)
    print(helper.printable_node(nodes[0].proto))
    model = weft.load(path)
    # ONNX Runtime gets Col2Im wrong in three dimensions.
    oracle = (reference if name == "col2im" else onnx_runtime.load)(path)
    if name not in SPECIALISED:
        model.explain()  # With no arrays, this fails unless one graph serves every call.
    for node in nodes:
        inputs = [x for i, x in enumerate(node.inputs) if x is not None and i not in constants]
        for result, wanted in zip(jit.outputs(model, inputs), oracle(*inputs), strict=True):
            tolerance = 2e-4 if wanted.dtype.kind == "f" else 0
            np.testing.assert_allclose(result, wanted, tolerance, tolerance, strict=True)


def ones(*shape):
    return np.ones(shape, np.float32)


def run(folder, node):
    constants = [i for i, x in enumerate(node.inputs) if i > 0 and x is not None]
    path = save(folder / "layer.onnx", [node], constants)
    return weft.load(path)(node.inputs[0])


ROW = np.float32([[[1, 2, 3, 4, 5]]])
KNOWN = {
    "SAME counts the dilation": (
        Node("Conv", 11, ROW, np.float32([[[1, 10]]]), dilations=[3], auto_pad="SAME_LOWER"),
        [[[20, 30, 41, 52, 3]]],
    ),
    "SAME never crops": (
        Node("MaxPool", 12, ROW, kernel_shape=[1], strides=[5], auto_pad="SAME_UPPER"),
        [[[1]]],
    ),
    "an even LRN looks further ahead": (
        Node("LRN", 13, ROW[0], size=2, alpha=2.0, beta=1.0, bias=0.0),
        [[1 / 5, 2 / 13, 3 / 25, 4 / 41, 5 / 25]],
    ),
    "GroupNormalization 18 has a weight for each group": (
        Node("GroupNormalization", 18, ROW[0, :, :4], ROW[0, 0, :2], ones(2), num_groups=2),
        [[0, 2, -1, 3]],
    ),
    "GridSample along one axis": (
        Node("GridSample", 20, ROW, np.float32([[[-1], [0.25], [1.25]]]), align_corners=1),
        [[[1, 3.5, 2.5]]],
    ),
    "Resize keeps a NaN in its own channel": (
        Node("Resize", 13, np.float32([[1], [np.nan]]), None, np.float32([1, 2]), mode="linear"),
        [[1, 1], [np.nan, np.nan]],
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_where_onnx_runtime_is_no_oracle(name, tmp_path):
    node, expected = KNOWN[name]
    np.testing.assert_allclose(run(tmp_path, node), np.float32(expected), atol=1e-4, strict=True)


X, W = ones(1, 2, 4, 4), ones(2, 2, 3, 3)
REFUSED = {
    "strides must be from 1": Node("Conv", 11, X, W, strides=[0, 1]),
    "pads must have 4 entries, got 2": Node("Conv", 11, X, W, pads=[1, 1]),
    "pads or auto_pad": Node("Conv", 11, X, W, pads=[1] * 4, auto_pad="VALID"),
    "kernel_shape differs": Node("ConvTranspose", 11, X, W, kernel_shape=[2, 2]),
    "kernel_shape is missing": Node("MaxPool", 12, X),
    "must have rank 3 or more, got 2": Node("GlobalAveragePool", 12, ones(2, 3)),
    "must be float, got i64": Node("Softplus", 12, [1, 2]),
    "blocksize must be from 1": Node("DepthToSpace", 13, X, blocksize=0),
    "scales or sizes, got neither": Node("Resize", 13, X),
    "scales must have 4 entries, got 2": Node("Resize", 13, X, None, ones(2)),
    "axis 3 is named twice": Node("Resize", 18, X, None, ones(2), axes=[3, -1]),
    "sampling_ratio of 0": Node("RoiAlign", 16, X, ones(1, 4), [0]),
    "needs random numbers": Node("Dropout", 13, X, np.float32(0.5), True),
    "up to 256 steps, got 300": Node("RNN", 14, ones(300, 1, 1), ones(1, 1, 1), ones(1, 1, 1)),
    "no activation 'Cube'": Node("RNN", 14, *ones(3, 1, 1, 1), activations=["Cube"]),
    "heads do not divide": Node("Attention", 23, ones(1, 3, 4, 4), X, X),
    "axis 0 of input 1": Node("NegativeLogLikelihoodLoss", 13, ones(3, 2), [0, 1]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_node_and_the_cause(message, tmp_path):
    with pytest.raises(weft.Error, match=f"'layer'.*{message}"):
        run(tmp_path, REFUSED[message])
