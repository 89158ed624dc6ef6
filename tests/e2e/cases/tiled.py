"""Sizes that take a GPU's schedules over several blocks, with ragged edges.

A conv's tile there has up to 256 pixels by 128 channels, a row goes to a thread, a warp, a block or
many blocks by its length, and vectors are 16 bytes.
"""

import numpy as np

from cases import adjoints
from cases.conv import LAYOUTS, arrange, conv_case, format_of, weights_of
from cases.fused import pad_image
from cases.matmul import operands, product
from cases.reductions import KINDS, reduce
from harness.catalog import cases
from harness.trace import trace
from oracle.dtypes import FLOATS

# The input's (N, C, H, W), the output channels, the kernel's side, and the attributes.
CONVS = {
    "pointwise": ([1, 130, 17, 19], 136, 1, {}),
    "deep": ([1, 64, 15, 19], 130, 3, {}),
    "batch": ([3, 16, 11, 23], 40, 3, {}),
    "stem": ([1, 3, 21, 37], 32, 9, {}),
    "head": ([1, 8, 21, 37], 3, 9, {}),
    "strided": ([2, 24, 29, 35], 72, 3, {"strides": [2, 2]}),
    "dilated": ([1, 40, 19, 21], 24, 3, {"dilations": [2, 3]}),
    "grouped": ([1, 48, 17, 19], 66, 3, {"groups": 2}),
    "depthwise": ([2, 40, 17, 35], 40, 3, {"groups": 40}),
}


@cases(dtype=FLOATS, kind=CONVS, layout=LAYOUTS[:2])
def tiled_conv(dice, dtype, kind, layout):
    shape, c_out, side, how = CONVS[kind]
    constant = dice.pick([True, True, False])
    return conv_case(
        dice, layout, [shape], c_out, [side] * 2, dtype, constant, padding="same", **how
    )


@cases(dtype=FLOATS[:3], layout=LAYOUTS[:2])
def tiled_conv_dynamic(dice, dtype, layout):
    """Only the call tells whether the channels and the rows fill whole vectors."""
    calls = []
    for c_in, c_out, width in (16, 24, 24), (12, 20, 20), (9, 33, 19), (40, 8, 7):
        x = arrange(layout, dice.array([1, c_in, 13, width], dtype))
        calls.append([x, weights_of(dice, layout, c_in, c_out, [3, 3], dtype)])
    return trace(lambda w, *xs: w.conv(*xs, padding="same"), *calls)


@cases(dtype=FLOATS[:3], resized=[False, True], layout=LAYOUTS[::2])
def tiled_conv_padded(dice, dtype, resized, layout):
    weights, mode = weights_of(dice, layout, 24, 40, [3, 3], dtype), dice.pick(["reflect", "wrap"])

    def function(w, x):
        if resized:
            axes = [1, 2] if layout == "nhwc" else [2, 3]
            x = w.resize(x, axes=axes, scales=[2.0, 2.0], mode="bilinear")
        x = pad_image(w, layout, x, 1, mode)
        return w.abs(w.conv(x, w.constant(weights), format=format_of(layout)))

    shape = [2, 24, *([7, 11] if resized else [13, 21])]
    return trace(function, [arrange(layout, dice.array(shape, dtype))])


@cases(dtype=FLOATS[:3], layout=LAYOUTS[:2])
def tiled_conv_gradients(dice, dtype, layout):
    how = {"low": [1, 1], "strides": [1, dice.between(1, 2)]}
    return adjoints.conv_case(dice, layout, [[2, 24, 17, 23]], 72, [3, 3], dtype, **how)


PRODUCTS = {
    "aligned": ([264, 64], [64, 136]),
    "ragged": ([261, 130], [130, 67]),
    "batches": ([3, 70, 24], [3, 24, 40]),
    "deep": ([33, 1032], [1032, 16]),
}


@cases(dtype=FLOATS, shapes=PRODUCTS)
def tiled_matmul(dice, dtype, shapes):
    sides = "both" if shapes == "batches" else "neither"
    return trace(product, operands(dice, PRODUCTS[shapes], sides, dtype, "planes"))


@cases(dtype=FLOATS[:3])
def tiled_matmul_dynamic(dice, dtype):
    sizes = (264, 16, 40), (70, 20, 132), (33, 41, 19)
    return trace(product, *[operands(dice, ([m, k], [k, n]), None, dtype) for m, k, n in sizes])


def along(axis):
    def function(w, x):
        # Unscaled, every probability of a long row would be within the slack of 0.
        softmax = w.mul(w.softmax(x, axis=axis), w.constant(1000, x.dtype))
        return [*reduce(w, x, KINDS, axes=[axis]), softmax, w.cumsum(x, axis=axis)]

    return function


# The shape, and the axis.
SLICES = {
    "4": ([1030, 4], 1),
    "100": ([37, 100], 1),
    "1024": ([9, 1024], 1),
    "4096": ([3, 4096], 1),
    "20000": ([2, 20_000], 1),
    "300000": ([1, 300_000], 1),
    "outer": ([70, 260], 0),
    "tall": ([5003, 6], 0),
    "middle": ([3, 100, 67], 1),
}


@cases(slices=SLICES, masked=[False, True])
def tiled_rows(dice, slices, masked):
    shape, axis = SLICES[slices]
    return trace(along(axis), [dice.masked(dice.array(shape), "runs" if masked else None)])


@cases(axis=[0, 1], dtype=["f32", "f16"])
def tiled_rows_dynamic(dice, axis, dtype):
    shapes = [(300, 4), (5, 100), (3, 1022), (3, 1024), (2, 4100), (1, 20_001)]
    arrays = [dice.array(shape if axis else shape[::-1], dtype) for shape in shapes]
    return trace(along(axis), *[[dice.masked(x, "most")] for x in arrays])


@cases(dtype=["f32", "f16", "u8", "f64"])
def tiled_maps_dynamic(dice, dtype):
    """Rows that are whole vectors, half vectors and neither."""

    def function(w, x, row):
        y = w.pad(w.add(x, row), low=[1, 4], high=[0, 4], mode="reflect")
        return [w.maximum(x, row), y, w.slice(x, axes=[1], starts=[1], stops=[999])]

    widths = 64, 40, 36, 34, 33, 7
    return trace(function, *[[dice.array(s, dtype) for s in ([67, n], [n])] for n in widths])


CROWD = 6000
# For each place that points meet in. Each must be right beside the others.
MAGNITUDES = np.float32([1e-30, 1e30, 1, 1e-10, 1e15, 1, 1, 1])


def crowd(dice, channels):
    """A place for each point, most of them in the first two, and values of that place's magnitude.

    The last three places get a NaN, an infinity, and both infinities.
    """
    places = np.append(dice.choices([CROWD], [0, 1] * 8 + [*range(8)]), [5, 6, 7, 7])
    values = dice.array([channels, len(places)]) * MAGNITUDES[places]
    values[0, -4:] = np.nan, np.inf, np.inf, -np.inf
    return places, values


@cases(mode=["bilinear", "nearest", "bicubic"], channels=[1, 5])
def tiled_crowd_sample(dice, mode, channels):
    """Each place has five columns of the image to itself."""
    places, dy = crowd(dice, channels)
    grid = dice.uniform([len(places), 2], 1.1, 1.9)
    grid[:, 0] += 5 * places

    def function(w, dy, grid, magnitudes):
        dx = w.grid_sample_grad(dy, grid, sizes=[4, 40], mode=mode, grid_kind="pixels")
        return w.div(dx, magnitudes)

    inputs = [dy.reshape(1, channels, 4, -1), grid.reshape(1, 4, -1, 2), MAGNITUDES.repeat(5)]
    return trace(function, inputs, dynamic=dice.flip())


@cases(axis=[0, 1], masked=[False, True])
def tiled_crowd_index_sum(dice, axis, masked):
    places, values = crowd(dice, 3)
    x = dice.masked(np.moveaxis(values, 1, axis).copy(), "most" if masked else None)

    def function(w, x, places, magnitudes):
        return w.div(w.index_sum(x, places, axis=axis, sizes=[9]), magnitudes)

    magnitudes = np.expand_dims(np.append(MAGNITUDES, np.float32(1)), 1 - axis)
    return trace(function, [x, places, magnitudes])
