"""pad, the convolutions and the pools."""

import numpy as np

from cases.conv import LAYOUTS, arrange, format_of, weights_of
from cases.pad import MODES, amounts
from gradients.problem import Problem, doubles, problems


@problems(3, mode=[*MODES, "masked"], kind=["narrow", "wide", "crop"], masked=[False, True])
def pad(dice, mode, kind, masked):
    low, high = amounts(dice, [4, 19], kind)

    def function(w, x, value):
        operands = [x, value] if mode == "constant" else [x]
        return w.pad(*operands, low=[0, *low], high=[0, *high], mode=mode)

    shapes = [[2, 4, 19]] + [[1, 1, 2]] * (kind != "crop")
    calls = [doubles(dice, shape, [], masked=masked) for shape in shapes]
    return Problem(function, calls, is_dense=True)


@problems(1, mode=MODES)
def pad_operands(dice, mode):
    def function(w, x, low, high):
        return w.pad(x, low=w.items(low), high=w.items(high), mode=mode)

    calls = [
        [dice.array(shape, "f64"), *map(np.int64, amounts(dice, shape, kind))]
        for shape in ([3, 18], [1, 2], [5, 4])
        for kind in ("crop", "wide", "narrow", "crop")
    ]
    return Problem(function, calls)


def _geometry(dice, rank, layout, groups):
    steps = {
        key: [dice.pick([1, 1, 2, 3]) for _ in range(rank)] for key in ("strides", "dilations")
    }
    return {**steps, "groups": groups, "format": format_of(layout)}


def _conv_calls(dice, rank, layout, channels, groups, masked=False):
    """An image, a filter and a bias."""
    kernel = [dice.between(1, 3) for _ in range(rank)]
    weights = weights_of(dice, layout, channels[0] // groups, channels[1], kernel, "f64")
    shapes = [2, channels[0], *[7, 8, 19][-rank:]], [1, channels[0], *[7] * rank]
    images = [arrange(layout, dice.array(shape, "f64")) for shape in shapes]
    bias = dice.array([channels[1]], "f64")
    return [[dice.masked(x, "planes" if masked else None), weights, bias] for x in images]


def _padding(dice, rank):
    explicit = {side: [dice.between(0, 3) for _ in range(rank)] for side in ("low", "high")}
    return dice.pick([{}, {"padding": "same"}, {"padding": "same"}, explicit, explicit])


# Input channels, output channels and groups.
CHANNELS = {"few": (3, 2, 1), "many": (9, 17, 1), "grouped": (4, 6, 2), "depthwise": (9, 9, 9)}


@problems(3, rank=[1, 2, 3], layout=LAYOUTS, channels=CHANNELS)
def conv(dice, rank, layout, channels):
    *counts, groups = CHANNELS[channels]
    how = {**_padding(dice, rank), **_geometry(dice, rank, layout, groups)}
    calls = _conv_calls(dice, rank, layout, counts, groups)
    return Problem(lambda w, *operands: w.conv(*operands, **how), calls)


@problems(1, layout=LAYOUTS, groups=[1, 2], rescale=[False, True])
def conv_masked(dice, layout, groups, rescale):
    how = {**_padding(dice, 2), **_geometry(dice, 2, layout, groups), "rescale": rescale}
    calls = _conv_calls(dice, 2, layout, (4, 6), groups, masked=True)
    return Problem(lambda w, *operands: w.conv(*operands, **how), calls, is_dense=True)


@problems(1, mode=MODES, layout=["planar", "nhwc"], masked=[False, True])
def pad_conv(dice, mode, layout, masked):
    how = _geometry(dice, 2, layout, 1)
    low, high = ([dice.pick([-1, 1, 1, 2, 9]), dice.between(1, 2)] for _ in range(2))
    low, high = ([0, *n, 0] if layout == "nhwc" else [0, 0, *n] for n in (low, high))

    def function(w, x, weights, bias):
        y = w.conv(w.pad(x, low=low, high=high, mode=mode), weights, bias, **how)
        return w.tanh(y)

    how["dilations"] = [1, how["dilations"][1]]
    return Problem(function, _conv_calls(dice, 2, layout, (3, 5), 1, masked), is_dense=True)


@problems(1, rank=[1, 2, 3], layout=["planar", "nhwc"], groups=[1, 2])
def conv_adjoints(dice, rank, layout, groups):
    how = {
        "low": [dice.between(-1, 2) for _ in range(rank)],
        **_geometry(dice, rank, layout, groups),
    }
    x, weights, _ = _conv_calls(dice, rank, layout, (4, 6), groups)[0]
    dy = arrange(layout, dice.array([2, 6, *[3, 4, 9][-rank:]], "f64"))
    kernel = weights.shape[:-2] if layout == "nhwc" else weights.shape[2:]

    def function(w, x, weights, dy):
        return [
            w.conv_transpose(dy, weights, sizes=[6, 11, 20][-rank:], **how),
            w.conv_filter_grad(x, dy, sizes=list(kernel), **how),
        ]

    return Problem(function, [[x, weights, dy]])


def _window(dice, rank, layout, as_in_pytorch):
    window = [dice.between(2, 3) for _ in range(rank)]
    low, high = ([dice.between(0, 1) for _ in window] for _ in range(2))
    return {
        "window": window,
        "strides": [dice.between(1, 3) for _ in window],
        "low": low,
        "high": low if as_in_pytorch else high,
        "dilations": [1 if as_in_pytorch else dice.between(1, 2) for _ in window],
        "ceil_mode": dice.flip(),
        "format": format_of(layout),
    }


def _pool_images(dice, rank, layout, masked):
    shapes = [2, 3, *[5, 6, 21][-rank:]], [1, 1, *[5] * rank]
    images = [arrange(layout, dice.array(shape, "f64")) for shape in shapes]
    return [dice.masked(x, "half" if masked else None) for x in images]


@problems(2, rank=[1, 2, 3], layout=LAYOUTS, masked=[False, True])
def pools(dice, rank, layout, masked):
    largest, mean = (_window(dice, rank, layout, not masked and dice.flip()) for _ in range(2))
    mean["exclude_padding"] = dice.flip()
    calls = [[x, x] for x in _pool_images(dice, rank, layout, masked)]
    return Problem(lambda w, x, y: [w.max_pool(x, **largest), w.avg_pool(y, **mean)], calls)


@problems(1, layout=LAYOUTS)
def pool_ties(dice, layout):
    how = _window(dice, 2, layout, as_in_pytorch=True)
    x = arrange(layout, dice.choices([2, 9, 7, 35], [-np.inf, -1.0, 0.0, -0.0, 2.0]))
    return Problem(lambda w, x: w.max_pool(x, **how), [[x]], is_smooth=False)


@problems(1, rank=[1, 2], layout=["planar", "nhwc"], masked=[False, True])
def pool_adjoints(dice, rank, layout, masked):
    how, excludes = _window(dice, rank, layout, as_in_pytorch=False), dice.flip()

    def function(w, x, values):
        dy = w.max_pool_take(x, values, **how)
        shares = w.avgpool_grad(x, w.tanh(dy), **how, exclude_padding=excludes)
        return [w.maxpool_grad(x, dy, **how), shares]

    images = (_pool_images(dice, rank, layout, masked) for _ in range(2))
    return Problem(function, [list(pair) for pair in zip(*images, strict=True)])
