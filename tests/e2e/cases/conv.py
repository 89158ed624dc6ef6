import math

import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import FLOATS, convert

LAYOUTS = ["planar", "channels_last", "nhwc"]


def arrange(layout, x):
    """An (N, C, spatial...) array as the layout has it."""
    if layout == "nhwc":
        return np.moveaxis(x, 1, -1).copy()
    return channels_last(x) if layout == "channels_last" else x


def weights_of(dice, layout, c_in, c_out, kernel, dtype="f32"):
    """Scaled so that results stay near 1."""
    weights = dice.array([c_out, c_in, *kernel], dtype)
    scaled = weights.astype(np.float64) / math.sqrt(max(c_in, 1) * math.prod(kernel))
    weights = convert(scaled, weights.dtype)
    return np.moveaxis(weights, (0, 1), (-1, -2)).copy() if layout == "nhwc" else weights


def format_of(layout):
    return "nhwc" if layout == "nhwc" else None


def conv_case(dice, layout, shapes, c_out, kernel, dtype="f32", constant=True, **attributes):
    """One call for each (N, C, spatial...) shape. Half of the cases have a bias."""
    c_in = shapes[0][1] // attributes.get("groups", 1)
    parameters = [weights_of(dice, layout, c_in, c_out, kernel, dtype)]
    parameters += [dice.array([c_out], dtype)] * dice.flip()

    def function(w, x, *arguments):
        operands = arguments or map(w.constant, parameters)
        return w.conv(x, *operands, **attributes, format=format_of(layout))

    arguments = [] if constant else parameters
    images = [arrange(layout, dice.array(shape, dtype)) for shape in shapes]
    return trace(function, *[[image, *arguments] for image in images])


CHANNELS = [(1, 1), (3, 2), (19, 3), (2, 5), (3, 8), (5, 15), (8, 16), (7, 17), (33, 24), (4, 67)]


@cases(layout=LAYOUTS, channels=CHANNELS)
def conv_channels(dice, layout, channels):
    shape = [dice.between(1, 2), channels[0], dice.between(1, 9), dice.pick(AWKWARD)]
    return conv_case(dice, layout, [shape], channels[1], [3, 3], low=[1, 1], high=[1, 1])


@cases(rank=[1, 2, 3], layout=LAYOUTS, seed=range(8))
def conv_geometry(dice, rank, layout, seed):
    kernel = [dice.pick([1, 2, 3, 3, 5]) for _ in range(rank)]
    strides = [dice.pick([1, 1, 2, 3]) for _ in range(rank)]
    dilations = [dice.pick([1, 1, 2, 3]) for _ in range(rank)]
    explicit = {side: [dice.between(0, 4) for _ in range(rank)] for side in ("low", "high")}
    padding = dice.pick([{}, {"padding": "same"}, explicit])
    groups = dice.pick([1, 1, 2, 3])
    channels = groups * dice.pick([1, 2, 3, 9])

    def shape():
        spans = [(k - 1) * d for k, d in zip(kernel, dilations, strict=True)]
        sizes = [span + n for span, n in zip(spans, dice.shape(rank), strict=True)]
        return [dice.between(1, 3), channels, *sizes]

    return conv_case(
        dice,
        layout,
        [shape() for _ in range(dice.pick([1, 1, 4]))],
        groups * dice.pick([1, 3, 4, 8, 11, 20]),
        kernel,
        constant=dice.pick([True, True, False]),
        **padding,
        strides=strides,
        dilations=dilations,
        groups=groups,
    )


@cases(layout=LAYOUTS, inputs=[2, 6, 70, 600], kernel=[1, 3])
def conv_bf16_pairs(dice, layout, inputs, kernel):
    groups, constant = dice.pick([1, 2]), dice.flip()
    shapes = [[2, groups * inputs, *dice.shape(2)] for _ in range(dice.pick([1, 3]))]
    attributes = {"padding": "same", "strides": [1, dice.between(1, 2)], "groups": groups}
    outputs = groups * dice.pick([32, 45])
    return conv_case(dice, layout, shapes, outputs, [kernel] * 2, "bf16", constant, **attributes)


@cases(layout=LAYOUTS, channels=[3, 8, 17, 40], multiplier=[1, 2])
def conv_depthwise(dice, layout, channels, multiplier):
    shapes = [[2, channels, 7, dice.pick(AWKWARD)] for _ in range(dice.pick([1, 3]))]
    kernel, strides = [dice.pick([3, 5])] * 2, [dice.between(1, 2)] * 2
    attributes = {"padding": "same", "strides": strides, "groups": channels}
    return conv_case(dice, layout, shapes, channels * multiplier, kernel, **attributes)


@cases(layout=LAYOUTS, channels=[(5, 2), (3, 20)], stride=[1, 2])
def conv_dynamic(dice, layout, channels, stride):
    shapes = [[2, channels[0], 3, 4], [0, channels[0], 3, 4]]
    shapes += [[dice.between(1, 2), channels[0], *dice.shape(2, width)] for width in AWKWARD]
    return conv_case(
        dice, layout, shapes, channels[1], [3, 3], padding="same", strides=[stride] * 2
    )


@cases(layout=LAYOUTS, groups=[1, 2])
def conv_every_size_dynamic(dice, layout, groups):
    calls = []
    for c_in, c_out in [*CHANNELS[1:], (1, 1), (0, 3), (3, 0)]:
        kernel = [dice.between(1, 3), dice.between(1, 4)]
        x = dice.array([dice.between(1, 2), c_in * groups, dice.between(3, 6), dice.between(4, 20)])
        weights = weights_of(dice, layout, c_in, c_out * groups, kernel)
        calls.append([arrange(layout, x), weights, dice.array([c_out * groups])])
    attributes = {"groups": groups, "format": format_of(layout)}
    return trace(lambda w, *operands: w.conv(*operands, **attributes), *calls, dynamic=True)


@cases(layout=LAYOUTS)
def conv_pads_as_operands(dice, layout):
    weights = weights_of(dice, layout, 3, 9, [3, 3])

    def function(w, x, pads):
        top, left, bottom, right = w.items(pads)
        attributes = {"low": [top, left], "high": [bottom, right], "format": format_of(layout)}
        return w.conv(x, w.constant(weights), **attributes)

    x = arrange(layout, dice.array([1, 3, 4, 13]))
    return trace(function, *[[x, dice.choices([4], range(7))] for _ in range(8)])


LARGE = {
    "wide": ([1, 4, 5, 1100], 18, [3, 3]),
    "tall": ([1, 6, 500, 9], 16, [3, 3]),
    "square": ([2, 16, 70, 75], 32, [3, 3]),
    "deep": ([1, 600, 7, 9], 40, [3, 3]),
    "pointwise": ([2, 96, 23, 29], 130, [1, 1]),
    "stem": ([1, 3, 60, 70], 32, [9, 9]),
    "head": ([1, 32, 45, 110], 3, [9, 9]),
    "signal": ([1, 2, 20_011], 4, [31]),
    "volume": ([1, 4, 17, 18, 35], 9, [3, 3, 3]),
}


@cases(kind=LARGE, layout=LAYOUTS[:2])
def conv_many_tiles(dice, kind, layout):
    shape, c_out, kernel = LARGE[kind]
    return conv_case(dice, layout, [shape], c_out, kernel, padding="same")


@cases(dtype=[name for name in FLOATS if name != "f32"], layout=LAYOUTS, c_out=[2, 20, "depthwise"])
def conv_dtypes(dice, dtype, layout, c_out):
    groups, c_out = (12, 12) if c_out == "depthwise" else (1, c_out)
    attributes = {"constant": dice.flip(), "padding": "same", "groups": groups}
    return conv_case(dice, layout, [[1, 12, 6, 19]], c_out, [3, 3], dtype, **attributes)


@cases(dtype=["f16", "bf16"])
def conv_accumulates_in_f32(dice, dtype):
    """A sum of ones in the dtype itself would stop at 2,048 or 256."""
    ones = dice.uniform([1, 4096, 3], 1, 1, dtype)
    return trace(lambda w, x, weights: w.conv(x, weights), [ones, ones])


@cases(empty=["batch", "inputs", "outputs", "width"], layout=["planar", "nhwc"])
def conv_empty(dice, empty, layout):
    sizes = {"batch": 2, "inputs": 3, "outputs": 9, "width": 5} | {empty: 0}
    shape = [sizes["batch"], sizes["inputs"], 4, sizes["width"]]
    return conv_case(dice, layout, [shape], sizes["outputs"], [3, 3], low=[1, 2], high=[1, 2])


@cases(layout=LAYOUTS, c_out=[2, 6, 22], groups=[1, 2])
def conv_nan_stays_local(dice, layout, c_out, groups):
    """NaN and infinity reach only the outputs whose windows and groups hold them."""
    x = dice.array([2, 2, 9, 35])
    x[0, 0, 0, 0], x[0, 1, 4, 16], x[0, 1, -1, -1], x[1, 0, 5, 8] = np.nan, np.inf, np.nan, -np.inf
    weights = weights_of(dice, layout, 2 // groups, c_out, [3, 3])
    attributes = {"padding": "same", "groups": groups, "format": format_of(layout)}
    return trace(lambda w, x: w.conv(x, w.constant(weights), **attributes), [arrange(layout, x)])


@cases(layout=LAYOUTS, side=[1, 3], c_out=[24, 72, 200, 328])
def conv_dynamic_tiles(dice, layout, side, c_out):
    """Each call cuts its own tiles and blocks of channels. With one tap, nothing is staged."""
    shapes = [[n, 40, h, w] for n, h, w in [(1, 7, 7), (1, 1, 1), (2, 37, 5), (1, 9, 45)]]
    how = {"strides": [dice.between(1, 2)] * 2, "groups": dice.pick([1, 1, 2])}
    return conv_case(dice, layout, shapes, c_out, [side] * 2, padding="same", **how)


@cases(layout=LAYOUTS[1:], side=[1, 3], size=[1, 2, 7])
def conv_large_filter(dice, layout, side, size):
    """Several chunks of channels, whose weights are prefetched, and a short register tile."""
    return conv_case(dice, layout, [[1, 300, size, size]], 136, [side] * 2, padding="same")


# The input's spatial sizes, the kernel, and the attributes.
MOSTLY_PADDING = {
    "dilated": ([9, 11], [3, 3], {"padding": "same", "dilations": [6, 8]}),
    "strided": ([13, 20], [5, 5], {"padding": "same", "strides": [2, 2], "dilations": [4, 6]}),
    "small": ([3, 2], [7, 7], {"padding": "same"}),
    "one_side": ([5, 30], [3, 2], {"low": [9, 0], "high": [0, 25], "strides": [3, 1]}),
    "signal": ([8], [9], {"padding": "same", "dilations": [3]}),
    "volume": ([2, 3, 9], [3, 3, 3], {"padding": "same"}),
}


@cases(kind=MOSTLY_PADDING, weights=["finite", "infinite", "argument"])
def conv_mostly_padding(dice, kind, weights):
    """Taps in the padding are skipped, unless an infinite weight makes a NaN of them."""
    sizes, kernel, how = MOSTLY_PADDING[kind]
    layout = dice.pick(LAYOUTS)
    values = weights_of(dice, layout, 3, 32, kernel)
    values.flat[0] = np.inf if weights != "finite" else values.flat[0]

    def function(w, x, *given):
        return w.conv(x, *(given or [w.constant(values)]), **how, format=format_of(layout))

    x = arrange(layout, dice.array([2, 3, *sizes]))
    return trace(function, [x, *[values] * (weights == "argument")])
