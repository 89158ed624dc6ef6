"""Convolutions that are large enough for Winograd's algorithm."""

import numpy as np

from cases.conv import LAYOUTS, arrange, conv_case, format_of, weights_of
from harness.catalog import cases
from harness.trace import trace

# The input's shape, the output channels and the kernel.
SHAPES = {
    "odd": ([2, 35, 23, 29], 37, [3, 3]),
    "deep": ([1, 150, 19, 20], 70, [3, 3]),
    "narrow": ([1, 48, 150, 3], 48, [3, 3]),
    "five": ([1, 24, 25, 31], 32, [5, 5]),
    "seven": ([1, 17, 26, 35], 32, [7, 7]),
    "stem": ([1, 3, 50, 77], 32, [9, 9]),
    "head": ([1, 32, 45, 250], 3, [9, 9]),
    "row": ([1, 96, 21, 37], 64, [1, 5]),
    "even": ([1, 40, 22, 27], 48, [4, 2]),
    "signal": ([2, 96, 301], 64, [3]),
    "volume": ([1, 24, 5, 13, 18], 32, [3, 3, 3]),
}


@cases(kind=SHAPES, layout=LAYOUTS[:2])
def winograd_shapes(dice, kind, layout):
    shape, c_out, kernel = SHAPES[kind]
    return conv_case(dice, layout, [shape], c_out, kernel, padding="same")


OPTIONS = {
    "f16": {"dtype": "f16"},
    "bf16": {"dtype": "bf16"},
    "groups": {"groups": 2},
    "argument": {"constant": False},
    "dilated": {"padding": "same", "dilations": [2, 2]},
    "dilated_strided": {"padding": "same", "strides": [2, 1], "dilations": [4, 1]},
    "padded": {"low": [0, 3], "high": [4, 1]},
}


@cases(option=OPTIONS)
def winograd_options(dice, option):
    return conv_case(dice, dice.pick(LAYOUTS), [[2, 64, 27, 30]], 64, [3, 3], **OPTIONS[option])


@cases(layout=LAYOUTS[:2], kind=["odd", "seven", "head"])
def winograd_dynamic(dice, layout, kind):
    _, c_out, kernel = SHAPES[kind]
    sizes = [(1, 1, 1), (2, 5, 3), (0, 4, 4), (1, 9, 70), (1, 67, 8)]
    shapes = [[n, 32, h, w] for n, h, w in sizes]
    return conv_case(dice, layout, shapes, c_out, kernel, padding="same")


@cases(mode=["nearest", "bilinear"], pad=["constant", "reflect", "replicate"])
def winograd_upsampled(dice, mode, pad):
    weights = weights_of(dice, "planar", 40, 36, [3, 3])

    def function(w, x):
        large = w.resize(x, axes=[2, 3], scales=[2.0, 2.0], mode=mode)
        padded = w.pad(large, low=[0, 0, 1, 1], high=[0, 0, 1, 1], mode=pad)
        return w.maximum(w.conv(padded, w.constant(weights)), w.constant(0))

    return trace(function, [arrange(dice.pick(LAYOUTS[:2]), dice.array([1, 40, 13, 19]))])


@cases(layout=LAYOUTS, kind=["odd", "head"])
def winograd_not_finite(dice, layout, kind):
    """A NaN or an infinity reaches the results whose windows hold it, and no others."""
    shape, c_out, kernel = SHAPES[kind]
    weights = weights_of(dice, layout, shape[1], c_out, kernel)
    x = dice.array(shape)
    x[0, 1, 0, 0], x[0, 2, 11, 17], x[-1, -1, -1, -1] = np.inf, np.nan, -np.inf
    pads = [size // 2 for size in kernel]
    attributes = {"low": pads, "high": pads, "format": format_of(layout)}
    return trace(lambda w, x: w.conv(x, w.constant(weights), **attributes), [arrange(layout, x)])
