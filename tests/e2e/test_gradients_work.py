"""What a gradient computes and stores, and that its bits never change."""

import re

import numpy as np
import pytest

from cases.conv import arrange, format_of, weights_of
from gradients.checks import cotangents_for
from gradients.graphs import differentiate, gradient_model, write
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.explanation import stored_bytes, total


def warp(w, x, theta):
    """The grid shrinks, so that many points add to each pixel."""
    grid = w.affine_grid(theta, sizes=[150, 170])
    return w.grid_sample(w.resize(x, axes=[2, 3], sizes=[61, 77], mode="bilinear"), grid)


def network(w, x, weights, bias):
    padded = w.pad(x, low=[0, 0, 1, 1], high=[0, 0, 1, 1], mode="reflect")
    return w.max_pool(w.conv(padded, weights, bias), window=[3, 3], strides=[2, 2])


def rows(w, x, weight, matrix):
    scores = w.matmul(w.layer_norm(w.from_nans(x), weight=weight), matrix)
    return w.var(w.softmax(scores, axis=-1))


LARGE = {
    "warp": (warp, [[2, 3, 200, 230], [2, 2, 3]]),
    "network": (network, [[3, 8, 90, 110], [16, 8, 3, 3], [16]]),
    "rows": (rows, [[3000, 67], [67], [67, 45]]),
}


@pytest.mark.parametrize("name", LARGE)
def test_threads_and_runs_change_no_bit(name):
    dice, (function, shapes) = Dice(name), LARGE[name]
    inputs = [dice.array(shape) * np.float32(0.4) for shape in shapes]
    graph = write(function, inputs)
    inputs += cotangents_for(dice, jit.outputs(jit.load(graph), inputs), "all")
    models = [jit.load(differentiate(graph), threads=count) for count in (1, 2, 5)]
    expected = models[0](*inputs)
    assert all(np.isfinite(gradient).all() and gradient.any() for gradient in expected)
    for model in models * 3:
        for pair in zip(model(*inputs), expected, strict=True):
            assert_matches(*pair)


ASKED = {
    "conv": ([[2, 4, 9, 19], [5, 4, 3, 3]], ["conv_transpose", "conv_filter_grad"]),
    "grid_sample": ([[2, 3, 9, 19], [2, 5, 17, 2]], ["grid_sample_grad", "grid_sample"]),
}


@pytest.mark.parametrize("op", ASKED)
def test_a_gradient_that_nobody_asked_for_is_not_computed(op):
    """Nor is the forward result, which neither needs."""
    shapes, makers = ASKED[op]
    inputs = [np.zeros(shape, np.float32) for shape in shapes]
    graph, kernels = write(lambda w, x, y: w.op(op, x, y), inputs), 0
    for number, maker in enumerate(makers):
        alone = differentiate(graph, f"kind=vjp inputs=input{number}")
        assert set(re.findall(r"= weft\.(\w+)", alone)) & {op, *makers} == {maker}
        kernels += total(jit.load(alone).explain(), "kernels")
    assert kernels == total(jit.load(differentiate(graph)).explain(), "kernels")


@pytest.mark.parametrize(("layout", "dynamic"), [("planar", False), ("nhwc", True)])
@pytest.mark.parametrize("asked", ["input0", "input1"])
def test_pad_fused_into_conv_stores_no_padded_tensor(asked, layout, dynamic):
    dice = Dice("padded")
    x, dy = (arrange(layout, np.zeros([2, 8, 200, 240], np.float32)) for _ in range(2))
    inputs = [x, weights_of(dice, layout, 8, 8, [3, 3])]
    amounts = [0, 1, 1, 0] if layout == "nhwc" else [0, 0, 1, 1]

    def function(w, x, weights):
        padded = w.pad(x, low=amounts, high=amounts, mode="reflect")
        return w.conv(padded, weights, format=format_of(layout))

    model = gradient_model(function, inputs, f"kind=vjp inputs={asked}", dynamic)
    explanation = model.explain(*inputs, dy)
    assert stored_bytes(explanation) < x.nbytes / 8, explanation
