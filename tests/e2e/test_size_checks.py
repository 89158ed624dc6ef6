"""Constraints on sizes that are known only when the graph is called."""

import numpy as np
import pytest

import weft
from harness import jit
from harness.compare import assert_call_matches
from harness.trace import trace


def ones(*shape):
    return np.ones(shape, np.float32)


def ints(*values):
    return np.array(values, np.int64)


def sample(w, x, grid):
    return w.grid_sample(x, grid)


def conv(w, x, weights, bias):
    return w.conv(x, weights, bias, groups=2)


def pad(mode):
    return lambda w, x, by: w.pad(x, low=w.items(by)[:1], high=w.items(by)[1:], mode=mode)


def resize(given):
    return lambda w, x, to: w.resize(x, axes=[0], **{given: w.items(to)})


IMAGE, GRID = ones(1, 2, 3, 4), ones(1, 2, 2, 2)
CONV = [ones(1, 4, 5), ones(6, 2, 3), ones(6)]
HUGE = 2**63 - 1
# For each constraint: a graph, good inputs, which of them to replace, and its bad values.
CONSTRAINTS = {
    "grid_sample_c2": (sample, [IMAGE, GRID], 1, [ones(1, 2, 2, 3), ones(1, 2, 2, 0)]),
    "grid_sample_c3": (sample, [IMAGE, GRID], 1, [ones(2, 2, 2, 2), ones(0, 2, 2, 2)]),
    "grid_sample_c5": (sample, [IMAGE, GRID], 0, [ones(1, 2, 0, 4), ones(1, 2, 3, 0)]),
    "affine_grid_c1": (
        lambda w, theta, sizes: w.affine_grid(theta, sizes=w.items(sizes)),
        [ones(1, 2, 3), ints(2, 3)],
        1,
        [ints(-1, 3), ints(2, -HUGE - 1)],
    ),
    "affine_grid_c2": (
        lambda w, theta: w.affine_grid(theta, sizes=[2, 3]),
        [ones(1, 2, 3)],
        0,
        [ones(1, 3, 3), ones(1, 2, 2)],
    ),
    "resize_c3_sizes": (resize("sizes"), [ones(3), ints(5)], 1, [ints(-1), ints(2**29 + 1)]),
    "resize_c3_scales": (
        resize("scales"),
        [ones(3), np.array([2.0])],
        1,
        [np.array([scale]) for scale in (0.0, -1.0, np.nan, np.inf, 1e9, 1e300)],
    ),
    "resize_c4": (resize("sizes"), [ones(3), ints(5)], 0, [ones(0)]),
    "conv_c4": (
        lambda w, x, weights, by: w.conv(x, weights, low=w.items(by)[:1], high=w.items(by)[1:]),
        [ones(1, 2, 9), ones(1, 2, 3), ints(1, 1)],
        2,
        [ints(-1, 1), ints(1, -1), ints(HUGE, HUGE)],
    ),
    "conv_c5_inputs": (conv, CONV, 0, [ones(1, 2, 5), ones(1, 5, 5)]),
    "conv_c5_outputs": (conv, CONV, 1, [ones(5, 2, 3)]),
    "conv_c6": (conv, CONV, 2, [ones(1), ones(7)]),
    "conv_c7": (conv, CONV, 1, [ones(6, 2, 0), ones(6, 2, 6)]),
    "pad_c2": (
        pad("constant"),
        [ones(3), ints(1, 1)],
        1,
        [ints(-2, -2), ints(2**40 + 1, -(2**40)), ints(HUGE, HUGE), ints(-HUGE - 1, -HUGE - 1)],
    ),
    "pad_c3": (pad("reflect"), [ones(3), ints(1, 1)], 0, [ones(0)]),
    "pad_c3_after_crop": (pad("wrap"), [ones(3), ints(1, 1)], 1, [ints(-3, 2), ints(9, -4)]),
    "reshape_c1": (
        lambda w, x, to: w.reshape(x, to=w.items(to)),
        [ones(6), ints(2, 3)],
        1,
        [ints(-2, -3), ints(-1, 3)],
    ),
    "reshape_c2": (
        lambda w, x, to: w.reshape(x, to=w.items(to)),
        [ones(6), ints(2, 3)],
        1,
        [ints(2, 2), ints(0, 6), ints(2**62 + 1, 2**62 + 6), ints(2**62 + 3, 2**62 + 2)],
    ),
    "reshape_c3": (
        lambda w, x, to: w.reshape(x, to=[*w.items(to), -1]),
        [ones(6), ints(2)],
        1,
        [ints(0), ints(4)],
    ),
    "concat_c3": (
        lambda w, x, y: w.concat(x, y, axis=0),
        [ones(2, 3), ones(1, 3)],
        1,
        [ones(1, 1), ones(0, 4)],
    ),
    "add_c1": (lambda w, x, y: w.add(x, y), [ones(3), ones(3)], 1, [ones(2), ones(0)]),
}


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_a_broken_constraint_names_its_op_and_place(name):
    function, good, position, bad_values = CONSTRAINTS[name]
    case = trace(function, good, dynamic=True)
    model = jit.load(case.graph)
    op = name.split("_c")[0]
    for bad in bad_values:
        with pytest.raises(weft.Error, match=rf"case\.mlir:\d+.*{op}"):
            model(*good[:position], bad, *good[position + 1 :])
    assert_call_matches(jit.outputs(model, good), case.calls[0], "the next call")


def test_a_declared_size_is_checked():
    model = jit.load("""
        func.func @main(%x: tensor<?xf32>) -> tensor<5xf32> {
          %y = weft.pad %x low = [1] high = [1] : (tensor<?xf32>) -> tensor<5xf32>
          return %y : tensor<5xf32>
        }""")
    assert model(ones(3)).tolist() == [0, 1, 1, 1, 0]
    with pytest.raises(weft.Error, match=r"pad.*5.*6|pad.*6.*5"):
        model(ones(4))


def test_sizes_with_one_name_must_be_equal():
    model = jit.load("""
        func.func @main(%x: tensor<?xf32> {weft.sizes = ["length"]},
                        %y: tensor<?xf32> {weft.sizes = ["length"]}) -> tensor<?xf32> {
          %z = weft.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
          return %z : tensor<?xf32>
        }""")
    assert model(ones(2), ones(2)).tolist() == [2, 2]
    with pytest.raises(weft.Error, match="length"):
        model(ones(2), ones(1))


@pytest.mark.parametrize("name", ["floordivsi", "ceildivsi"])
def test_a_divisor_must_be_positive(name):
    def function(w, x, divisor):
        stop = w.arith(name, w.size(x, 0), w.items(divisor)[0])
        return w.slice(x, axes=[0], starts=[0], stops=[stop])

    model = jit.load(trace(function, [ones(6), ints(2)], dynamic=True).graph)
    assert model(ones(6), ints(2)).shape == (3,)
    for divisor in 0, -1:
        with pytest.raises(weft.Error, match="divisor"):
            model(ones(6), ints(divisor))


@pytest.mark.parametrize("side", [2**24, 2**31, 2**32, 2**40])
def test_a_result_too_large_to_hold_is_an_error(side):
    def function(w, x, by):
        return w.pad(x, low=[0, 0], high=w.items(by))

    model = jit.load(trace(function, [ones(1, 1), ints(1, 1)]).graph)
    with pytest.raises(weft.Error):
        model(ones(1, 1), ints(side - 1, side - 1))
