import math

import numpy as np

from cases.conv import LAYOUTS, arrange, format_of
from harness.catalog import AWKWARD, cases
from harness.trace import trace
from oracle.dtypes import DTYPES, convert
from oracle.pools import Pool

FORWARD = ["max_pool", "max_pool_indices", "avg_pool"]
BACKWARD = ["maxpool_grad", "avgpool_grad"]
EVERY_OP = [*FORWARD, *BACKWARD, "max_pool_take"]


def tied(dice, shape, dtype="f32"):
    """So few values that most windows hold their largest twice. All are below a padding of 0."""
    return convert(dice.choices(shape, [-4.0, -3.0, -2.5, -1.0]), DTYPES[dtype])


def pool_case(dice, layout, images, ops, masks=(None, None), dtype="f32", dynamic=False, **how):
    """One call for each (N, C, spatial...) image. `masks` has its pattern, and that of the rest."""
    excludes = dice.flip()

    def function(w, x, dy, values):
        others = {"max_pool_take": [values], **{op: [dy] for op in BACKWARD}}
        attributes = {**how, "format": format_of(layout)}
        return [
            w.op(op, x, *others.get(op, []), **attributes, exclude_padding="avg" in op and excludes)
            for op in ops
        ]

    def inputs(x):
        pooled = [*x.shape[:2], *Pool(x, **how).places.shape[:-1]]
        arrays = x, dice.array(pooled, dtype), dice.array(x.shape, dtype)
        patterns = masks[0], masks[1], masks[1]
        return [dice.masked(arrange(layout, a), p) for a, p in zip(arrays, patterns, strict=True)]

    return trace(function, *map(inputs, images), dynamic=dynamic)


def geometry(dice, rank):
    """Half of them pad as PyTorch can. In the rest, a window may lie wholly in the padding."""

    def each(choices):
        return [dice.pick(choices) for _ in range(rank)]

    window = each([1, 2, 2, 3] if rank == 3 else [1, 2, 3, 3, 5])
    low, high = each(range(5)), each(range(5))
    if dice.flip():
        low = high = [dice.between(0, k // 2) for k in window]
    strides, dilations = dice.pick([None, *[each([1, 2, 2, 3])] * 3]), each([1, 1, 1, 2, 3])
    steps = {"strides": strides, "low": low, "high": high, "dilations": dilations}
    return {"window": window, **steps, "ceil_mode": dice.flip()}


def shape_for(dice, how, channels, width=None):
    """Down to the smallest that holds a window."""
    reach = np.subtract(how["window"], 1) * how["dilations"] + 1
    least = np.maximum(reach - how["low"] - how["high"], 1)
    return [dice.between(1, 2), channels, *(least - 1 + dice.shape(len(least), width))]


@cases(rank=[1, 2, 3], layout=LAYOUTS, seed=range(2))
def pool_geometry(dice, rank, layout, seed):
    how = geometry(dice, rank)
    shape = shape_for(dice, how, dice.pick([1, 3, 8, 19]))
    images = [dice.array(shape), tied(dice, shape)]
    return pool_case(dice, layout, images, EVERY_OP, **how)


@cases(rank=[1, 2, 3], layout=LAYOUTS[:2])
def pool_dynamic(dice, rank, layout):
    how = geometry(dice, rank)
    shapes = [shape_for(dice, how, 3, 9)]
    shapes += [shape_for(dice, how, dice.pick([1, 3, 8, 19]), width) for width in AWKWARD]
    shapes += [[0, *shapes[0][1:]], [2, 0, *shapes[0][2:]]]
    ops = ["maxpool_grad", *dice.sample([op for op in EVERY_OP if op != "maxpool_grad"], 2)]
    images = [tied(dice, shape) for shape in shapes]
    return pool_case(dice, layout, images, ops, dynamic=True, **how)


@cases(shape=[(0, 3, 5, 9), (2, 0, 5, 9)])
def pool_empty(dice, shape):
    return pool_case(dice, "planar", [dice.array(shape)], EVERY_OP, window=[2, 3], low=[1, 1])


# More than 32 taps, or more than 32 elements from one window to the next.
WIDE = {
    "long": ([150], {"window": [33], "strides": [2], "low": [5], "high": [40]}),
    "square": ([15, 41], {"window": [6, 7], "strides": [1, 2], "low": [3, 3], "high": [3, 3]}),
    "cube": ([6, 9, 21], {"window": [3, 4, 3], "strides": [2, 1, 3], "dilations": [1, 2, 2]}),
    "sparse": ([23, 67], {"window": [2, 3], "strides": [5, 7], "low": [6, 1], "ceil_mode": True}),
    "whole": ([7, 9], {"window": [7, 9]}),
}


@cases(kind=WIDE, layout=LAYOUTS[:2])
def pool_wide(dice, kind, layout):
    sizes, how = WIDE[kind]
    shape = [2, dice.pick([3, 9]), *sizes]
    images = [dice.array(shape), tied(dice, shape)]
    ops = [*BACKWARD, *dice.sample([*FORWARD, "max_pool_take"], 2)]
    masks = dice.pick([(None, None), (None, None), ("half", "most")])
    return pool_case(dice, layout, images, ops, masks, dynamic=dice.flip(), **how)


# Each has over 16,000 windows.
LARGE = {
    "signal": ([1, 2, 20_011], {"window": [4], "strides": [2], "low": [3], "dilations": [3]}),
    "stem": (
        [1, 3, 150, 151],
        {"window": [3, 3], "strides": [2, 2], "low": [1, 1], "high": [1, 1]},
    ),
    "deep": ([1, 70, 33, 31], {"window": [2, 2], "ceil_mode": True}),
    "volume": ([1, 2, 21, 22, 43], {"window": [2, 3, 2], "strides": [1, 1, 2], "high": [1, 0, 1]}),
    "looped": ([1, 2, 130, 131], {"window": [5, 7], "strides": [1, 2], "low": [2, 5]}),
}


@cases(kind=LARGE, layout=LAYOUTS[:2])
def pool_many_tiles(dice, kind, layout):
    shape, how = LARGE[kind]
    image = np.round(dice.array(shape) * 3) + np.float32(0.5)
    ops = ["maxpool_grad", dice.pick(["max_pool_indices", "avgpool_grad"])]
    return pool_case(dice, layout, [image], ops, dynamic=dice.flip(), **how)


@cases(layout=LAYOUTS[:2], window=[(2, 2), (3, 3), (3, 11)])
def pool_every_lane(dice, layout, window):
    """Ties, NaN and -inf, alone and together, at each place of a row and of a pixel."""
    shape = [1, 17, 5, 37]
    images = [np.full(shape, value, np.float32) for value in (5, -np.inf, np.nan)]
    for period in 2, 7, 23:
        marks = np.indices(shape).sum(0) % period == 0
        for rest, mark in (tied(dice, shape), np.nan), (-np.inf, -1), (-np.inf, np.nan):
            images.append(np.where(marks, mark, rest).astype(np.float32))
    images.append(dice.choices(shape, np.float32([-np.inf, np.inf, np.nan, 1])))
    padding = {"low": [1, 1], "high": [1, 1]} if window[0] == 3 else {}
    ops = ["max_pool", "max_pool_indices", "maxpool_grad"]
    return pool_case(dice, layout, images, ops, window=list(window), strides=[2, 2], **padding)


@cases(window=[3, 33])
def pool_nan_gradient_stays_local(dice, window):
    """A window's NaN reaches its winner, and not the elements that it merely covers."""
    how = {"window": [window], "strides": [2], "low": [1]}
    x = dice.array([2, 3, 99])
    dy = dice.array([2, 3, len(Pool(x, **how).places)])
    dy[0, 0, 0], dy[0, 1, 7], dy[1, 2, -1] = np.nan, np.inf, -np.inf
    return trace(lambda w, x, dy: [w.op(op, x, dy, **how) for op in BACKWARD], [x, dy])


@cases(dtype=["bool", "i8", "u8", "i32", "i64", "u64", "f16", "bf16", "f64"])
def pool_dtypes(dice, dtype):
    """The dtype's lowest value beats the padding too."""
    shape, is_float = [2, 3, 6, 19], dtype[0] == "f" or dtype == "bf16"
    lowest = convert(np.full(shape, 0 if dtype == "bool" else -np.inf), DTYPES[dtype])
    ops = ["max_pool", "max_pool_indices", "maxpool_grad", *["avg_pool"] * is_float]
    how = {
        "window": [2, 3],
        "strides": [1, 2],
        "low": [2, 1],
        "dtype": dtype if is_float else "f32",
    }
    return pool_case(dice, dice.pick(LAYOUTS), [dice.array(shape, dtype), lowest], ops, **how)


@cases(dtype=["f16", "bf16"])
def pool_accumulates_in_f32(dice, dtype):
    """A sum of ones in the dtype itself would stop at 2,048 or 256."""
    count = 2100 if dtype == "f16" else 300
    how = {"window": [count], "strides": [1], "low": [count - 1], "high": [count - 1]}
    ones = [dice.uniform([1, 1, n], 1, 1, dtype) for n in (1, count)]
    return trace(
        lambda w, x, dy: [w.maxpool_grad(x, dy, **how), w.avg_pool(dy, window=[count])], ones
    )


@cases(masks=[("half", None), (None, "half"), ("few", "most")], layout=LAYOUTS)
def pool_masked(dice, masks, layout):
    how = geometry(dice, dice.between(1, 3))
    shape = shape_for(dice, how, dice.pick([2, 9]), dice.pick([17, 33]))
    images = [dice.array(shape), tied(dice, shape), np.full(shape, -np.inf, np.float32)]
    return pool_case(dice, layout, images, EVERY_OP, masks, dynamic=dice.between(0, 3) == 0, **how)


@cases(mask=[(2, 1, 9, 35), (3, 1, 1), (35,)])
def pool_broadcast_mask(dice, mask):
    how = {"window": [3, 2], "strides": [2, 2], "low": [1, 0], "ceil_mode": True}

    def function(w, x, valid):
        x = w.masked_tensor(x, valid)
        y = w.avg_pool(x, **how)
        return [y, w.max_pool_indices(x, **how), *[w.op(op, x, y, **how) for op in BACKWARD]]

    valid = (np.arange(math.prod(mask)) % 5 > 0).reshape(mask) & dice.mask(mask, "most")
    return trace(function, [dice.masked(dice.array([2, 3, 9, 35]), valid).data, valid])


@cases(layout=LAYOUTS, window=[2, 3])
def fused_relu_pool_grad_cast(dice, layout, window):
    how = {"window": [window] * 2, "strides": [2, 2], "low": [window - 2] * 2}

    def function(w, x, dy):
        zero = w.constant(0.0)
        dy = w.to(dy, dtype=np.float32)
        dx = w.maxpool_grad(w.maximum(x, zero), dy, **how, format=format_of(layout))
        return w.to(w.where(w.gt(x, zero), dx, zero), dtype=np.float16)

    arrays = dice.array([2, 9, 12, 38]), dice.array([2, 9, 6, 19], "bf16")
    return trace(function, [arrange(layout, x) for x in arrays], dynamic=dice.flip())


@cases(layout=LAYOUTS[:2])
def chain_conv_pool_and_back(dice, layout):
    """The pool's input is inexact, so the interpreter must allow for either of two close values."""
    how = {"window": [3, 3], "strides": [2, 2]}

    def function(w, x, weights):
        y = w.maximum(w.conv(x, weights, padding="same"), w.constant(0.0))
        dy = w.maxpool_grad(y, w.max_pool(y, **how), **how)
        dx = w.conv_transpose(dy, weights, sizes=[9, 21], low=[1, 1])
        return [dx, w.conv_filter_grad(x, dy, sizes=[3, 3], low=[1, 1])]

    return trace(function, [arrange(layout, dice.array([2, 3, 9, 21])), dice.array([9, 3, 3, 3])])


# The image, and the attributes.
STAGED = {
    "seven": (
        [2, 5, 70, 150],
        {"window": [7, 7], "strides": [2, 2], "low": [3, 3], "high": [3, 3]},
    ),
    "deep": (
        [1, 150, 23, 29],
        {"window": [3, 3], "strides": [1, 1], "low": [1, 1], "high": [1, 1]},
    ),
    "long": (
        [2, 3, 61, 90],
        {"window": [19, 33], "strides": [4, 1], "low": [5, 0], "high": [2, 9]},
    ),
    "apart": ([1, 9, 80, 95], {"window": [3, 2], "strides": [5, 7], "dilations": [1, 3]}),
    "volume": ([1, 4, 30, 31, 33], {"window": [3, 5, 3], "strides": [2, 1, 2]}),
}


@cases(kind=STAGED, layout=LAYOUTS[:2])
def pool_staged(dice, kind, layout):
    shape, how = STAGED[kind]
    x = dice.array(shape)
    x.flat[x.size // 2] = np.nan
    return pool_case(dice, layout, [x], ["max_pool", "avg_pool"], dynamic=dice.flip(), **how)
