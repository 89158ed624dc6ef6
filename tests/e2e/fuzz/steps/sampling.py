import math

import numpy as np

from cases import resize as resizes
from cases import sampling
from fuzz.steps.register import step
from oracle.dtypes import FLOATS, convert, is_float


def _is_image(g, x, ranks):
    return len(x.shape) - 2 in ranks and 0 not in g.shape(x)[2:] and x.dtype.kind != "c"


def _resize_attributes(g, methods, axes):
    return resizes.how(g.dice.pick(methods), g.dice.pick(resizes.COORDINATES), len(axes))


@step(3, is_layer=True)
def resize(g, x):
    axes = g.axes(x, 2) if g.one_in(3) else range(len(x.shape))
    axes = list(axes[-g.dice.between(1, 2) :])
    smooth = ["bilinear"] * 4 + list(resizes.KERNELS) if is_float(x.dtype) else []
    attributes = _resize_attributes(g, resizes.METHODS[1:] + smooth, axes)
    if g.dice.flip() and 0 not in g.shape(x):
        target = {"sizes": g.sizes([g.length() for _ in axes])}
    else:
        target = {"scales": [g.dice.pick([*resizes.SCALES[1:-1], 2.0]) for _ in axes]}
    # The oracle holds a matrix of weights for each axis.
    if max(g.shape(x)[axis] for axis in axes) > 1100 or math.prod(g.shape(x)) > 30_000:
        return None
    return g.w.resize(g.plain(x), axes=axes, **target, **attributes)


@step()
def resize_grad(g, dy):
    axes = g.axes(dy, g.dice.between(1, 2))
    sizes = [g.shape(dy)[axis] for axis in axes]
    if not is_float(dy.dtype) or max(sizes) > 1100 or 0 in sizes:
        return None
    attributes = _resize_attributes(g, resizes.METHODS + list(resizes.KERNELS), axes)
    attributes.pop("fill", None)
    before = {"from": g.sizes([g.dice.between(1, 20) for _ in axes])}
    return g.w.resize_grad(g.plain(dy), **before, axes=axes, sizes=sizes, **attributes)


def _points(g, shape):
    dtype = g.dtype(["f32"] * 4 + FLOATS)
    points = g.array(shape, dtype)
    if g.theme.values == "special" and g.dice.flip():
        far = convert(g.dice.choices(shape, sampling.SPECIAL), points.dtype)
        return np.where(g.dice.mask(shape, "few"), far, points)
    return points


def _sample_attributes(g, paddings):
    how = {"mode": g.dice.pick(sampling.MODES), "padding": g.dice.pick(paddings)}
    return how | g.dice.pick(sampling.GRIDS.values())


@step(5, is_layer=True)
def grid_sample(g, x):
    if not _is_image(g, x, (2, 3)):
        return None
    n, channels, *sides = g.shape(x)
    rank = len(sides)
    sizes = [g.length() for _ in sides] if g.theme.sizes == "image" else g.dice.shape(rank)
    if n * channels * math.prod(sizes) * 4**rank > 1_000_000:
        return None
    how = _sample_attributes(g, sampling.PADDINGS + ["masked"] * 2 * g.theme.masked)
    if how["padding"] == "zeros" and g.one_in(4):
        how["fill"] = -2.5
    if how["mode"] != "nearest" and g.one_in(3):
        theta = g.source(g.dice.uniform([n, rank, rank + 1], -1, 1, g.dtype(["f32"])))
        grid = g.w.affine_grid(theta, sizes=g.sizes(sizes), align_corners=g.dice.flip())
        g.knows_masks &= not x.masked and how["padding"] != "masked"
    else:
        grid = g.operand(_points(g, [n, *sizes, rank]))
        grid = g.w.mul(grid, g.w.constant(0.75)) if g.dice.flip() else grid
    return g.w.grid_sample(x, grid, **how)


@step(2)
def grid_sample_grad(g, dy):
    if not _is_image(g, dy, (2, 3)) or not is_float(dy.dtype) or math.prod(g.shape(dy)) > 8000:
        return None
    n, _, *points = g.shape(dy)
    grid = g.source(_points(g, [n, *points, len(points)]))
    sizes = g.sizes(g.dice.shape(len(points)))
    return g.w.grid_sample_grad(
        g.plain(dy), grid, sizes=sizes, **_sample_attributes(g, sampling.PADDINGS)
    )
