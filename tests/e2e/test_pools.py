"""Worked examples of the pools and adjoints, and that threads change no bit of them."""

import numpy as np
import pytest

import cases
from harness import jit
from harness.compare import assert_matches
from harness.memory import channels_last
from harness.trace import trace

INF, NAN = np.inf, np.nan


def both_ways(**how):
    return lambda w, x, dy: [
        w.max_pool(x, **how),
        w.max_pool_indices(x, **how),
        w.maxpool_grad(x, dy, **how),
    ]


# A graph, the planes that it takes, and those that it gives.
EXAMPLES = {
    "overlapping_windows_sum": (
        both_ways(window=[2, 2], strides=[1, 1]),
        [[[1, 2, 3], [2, 4, 2], [5, 6, 7]], [[1, 2], [4, 5]]],
        [[[4, 4], [6, 7]], [[4, 4], [7, 8]], [[0, 0, 0], [0, 3, 0], [0, 4, 5]]],
    ),
    "ties_go_to_the_first": (
        both_ways(window=[2], strides=[1]),
        [[5, 5, 5], [1, 10]],
        [[5, 5], [0, 1], [1, 10, 0]],
    ),
    "minus_infinity_can_win": (both_ways(window=[2]), [[-INF, -INF], [1]], [[-INF], [0], [1, 0]]),
    "the_first_nan_wins": (
        both_ways(window=[4]),
        [[INF, NAN, 3, NAN], [1]],
        [[NAN], [1], [0, 1, 0, 0]],
    ),
    "no_window_starts_after_the_input": (
        both_ways(window=[2], strides=[2], low=[1], high=[1], ceil_mode=True),
        [[1, 2, 3, 4, 5], [1, 10, 100]],
        [[1, 3, 5], [0, 2, 4], [1, 0, 10, 0, 100]],
    ),
    "padding_never_wins": (
        both_ways(window=[2], low=[3], high=[1]),
        [[-3, -5], [1, 10, 100]],
        [[-INF, -3, -5], [-1, 0, 1], [10, 100]],
    ),
    "a_zero_pad_is_not_padding": (
        lambda w, x: w.max_pool(w.pad(x, low=[0, 0, 1], high=[0, 0, 1]), window=[2], strides=[2]),
        [[-3, -5]],
        [[0, 0]],
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    function, inputs, expected = EXAMPLES[name]
    inputs = [np.float32([[plane]]) for plane in inputs]
    case = trace(function, inputs)
    model = jit.load(case.graph)
    jit.assert_verifies(model, inputs)
    for results in jit.outputs(model, inputs), case.calls[0].expected:
        for result, plane in zip(results, expected, strict=True):
            assert_matches(result, np.array([[plane]], result.dtype))


def test_an_infinite_weight_spoils_one_channel_of_a_transposed_conv():
    weights = np.ones([4, 2, 3], np.float32)
    weights[2, 1, 0] = INF
    inputs = [np.ones([2, 4, 9], np.float32), weights]
    case = trace(lambda w, *xs: w.conv_transpose(*xs, sizes=[11], low=[0], groups=2), inputs)
    model = jit.load(case.graph)
    jit.assert_verifies(model, inputs)
    assert_matches(model(*inputs)[:, :3], case.calls[0].expected[0][:, :3])


MANY_TASKS = [
    "pool_many_tiles-stem-planar",
    "pool_many_tiles-looped-channels_last",
    "adjoint_conv_many_tiles-square",
    "adjoint_conv_many_tiles-head",
    "adjoint_sample_many_tiles-3x19x40x37",
    "adjoint_resize-half_pixel",
]


@pytest.mark.parametrize("name", MANY_TASKS)
def test_threads_change_no_bit(name):
    case = cases.make(name)
    jit.assert_same_bits(case, *[jit.load(case.graph, threads=count) for count in (1, 2, 5)])


@pytest.mark.parametrize("op", ["max_pool", "avg_pool"])
@pytest.mark.parametrize("side", [2, 3])
def test_a_channels_last_input_gives_a_channels_last_result(op, side):
    x = channels_last(np.ones([2, 5, 12, 12], np.float32))
    y = jit.load(trace(lambda w, x: w.op(op, x, window=[side, side]), [x]).graph)(x)
    assert np.moveaxis(y, 1, -1).flags.c_contiguous
