import itertools

import numpy as np
import torch
import torch.nn.functional as F
from numpy.polynomial import Polynomial

from oracle.dtypes import DTYPES, as_double, convert, is_float
from oracle.masks import get_data, get_mask, is_masked, join


def affine_grid(theta, sizes, align_corners=False):
    if len(theta) == 0 or 0 in sizes:
        return np.zeros((len(theta), *sizes, len(sizes)), theta.dtype)
    # With a size of 1, PyTorch warns of a change made long ago, so ask for its op directly.
    generate = torch.affine_grid_generator
    grid = generate(as_double(theta), [len(theta), 1, *sizes], align_corners)
    return convert(grid.numpy(), theta.dtype)


def _coordinate(g, n, mode, padding, grid_kind, align_corners):
    """Steps 2 to 7 of the op's description, in g's dtype, and their derivative by g."""
    real = g.dtype.type
    is_lost = np.isnan(g) | (np.isinf(g) & (padding in ("reflection", "wrap")))
    x = g = np.where(is_lost, real(-1), g)
    slope = 1.0 * ~is_lost
    if grid_kind == "normalized":
        if padding == "reflection":
            g = g - 4 * np.rint(g / 4)
            slope = np.where(abs(g) > 1, -slope, slope)
            g = np.select([g > 1, g < -1], [2 - g, -2 - g], g)
        x = (g + 1) * real((n - 1) / 2) if align_corners else (g + 1) * real(n / 2) - real(0.5)
        x, slope = np.where(np.isinf(g), g, x), slope * (n - align_corners) / 2
    x, slope = np.clip(x, -(2**30), 2**30), slope * (abs(x) < 2**30)
    if grid_kind != "normalized" and padding == "reflection":
        x = x - real(2 * n) * np.rint(x / real(2 * n))
        slope = np.where((x < -0.5) | (x > n - 0.5), -slope, slope)
        x = np.where(x < -0.5, -1 - x, x)
        x = np.where(x > n - 0.5, real(2 * n - 1) - x, x)
    if padding in ("border", "reflection") and mode != "bicubic":
        x, slope = np.clip(x, 0, n - 1), slope * ((x > 0) & (x < n - 1))
    return x.astype(np.float64), slope


def _keys(t, a=-0.75):
    def near(distance):
        return ((a + 2) * distance - (a + 3)) * distance**2 + 1

    def far(distance):
        return a * (distance - 1) * (distance - 2) ** 2

    return {-1: far(1 + t), 0: near(t), 1: near(1 - t), 2: far(2 - t)}


# For each tap's step from the first pixel, its weight at the distance `t` from that pixel.
_WEIGHTS = {
    "nearest": lambda t: {0: t**0},
    "bilinear": lambda t: {0: 1 - t, 1: t},
    "bicubic": _keys,
}


def _taps(x, slope, order, n, mode, padding, about_centres):
    first = np.rint(x) if mode == "nearest" else np.floor(x)
    weights = _WEIGHTS[mode](x - first)
    if order:
        polynomials = _WEIGHTS[mode](Polynomial([0, 1])).items()
        weights = {step: p.deriv(order)(x - first) * slope**order for step, p in polynomials}
    for step, weight in weights.items():
        i = first.astype(np.int64) + step
        if padding == "wrap":
            i %= n
        elif mode == "bicubic" and padding == "border":
            i = np.clip(i, 0, n - 1)
        elif mode == "bicubic" and padding == "reflection":
            back = np.arange(n)[::-1]
            period = np.concatenate([np.arange(n), back[1:-1] if about_centres else back])
            i = period[i % len(period)]
        yield i, weight


def _stencil(
    shape, dtype, grid, mode, padding, grid_kind, align_corners, derivative, as_mask=False
):
    """Each tap's index into a channels-last image, its weight, and whether it is inside."""
    real = np.float64 if np.float64 in (dtype, grid.dtype) else np.float32
    about_centres = align_corners and grid_kind == "normalized"
    batch, *output_index = np.indices(grid.shape[:-1])
    taps = []
    for axis, n in enumerate(shape[2:]):
        g = grid[..., -1 - axis].astype(real)
        if grid_kind == "flow":
            g = g + output_index[axis].astype(real)
        x, slope = _coordinate(g, n, mode, padding, grid_kind, align_corners)
        order = derivative[-1 - axis] if derivative else 0
        if as_mask and not order:
            x = np.where((x - np.floor(x)).astype(real) == 1, np.ceil(x), x)
        own = _taps(x, slope, order, n, mode, padding, about_centres)
        taps.append([(i, abs(w) + order) for i, w in own] if as_mask else own)
    for tap in itertools.product(*taps):
        indices, weights = zip(*tap, strict=True)
        clipped = [np.clip(i, 0, n - 1) for i, n in zip(indices, shape[2:], strict=True)]
        inside = np.equal(indices, clipped).all(0)
        yield (batch, *clipped), np.prod(weights, 0)[..., None], inside[..., None]


@np.errstate(all="ignore")
def sample_by_formula(
    x, grid, mode, padding, grid_kind, fill, align_corners, derivative=None, as_mask=False
):
    """The op's description, step by step. The result is in double.

    `as_mask` makes a weight positive if its tap's mask counts, and 0 otherwise.
    """
    how = mode, padding, grid_kind, align_corners, derivative, as_mask
    image = np.moveaxis(x.astype(np.float64), 1, -1)
    total = np.zeros((*grid.shape[:-1], x.shape[1]))
    for index, weight, inside in _stencil(x.shape, x.dtype, grid, *how):
        filled = np.where(weight != 0, weight * (fill or 0), 0)
        term = np.where(inside, weight * image[index], filled)
        total = term if mode == "nearest" else total + term
    return np.moveaxis(total, -1, 1)


def _torch_has_it(x, grid, mode, padding, grid_kind, derivative):
    return (
        grid_kind == "normalized"
        and padding != "wrap"
        and derivative is None
        and (x.ndim, mode) != (5, "bicubic")
        and x.size * grid.size > 0
        and np.all(np.abs(grid.astype(np.float64)) < 100)
        and np.all(np.isfinite(x))  # Its bicubic multiplies some dropped taps by 0.
    )


def grid_sample(
    x,
    grid,
    mode="bilinear",
    padding="zeros",
    grid_kind="normalized",
    fill=None,
    align_corners=False,
    derivative=None,
):
    rest = align_corners, derivative
    if is_masked(x) or is_masked(grid) or padding == "masked":
        how = get_data(grid), mode, "zeros" if padding == "masked" else padding, grid_kind
        data = grid_sample(get_data(x), *how, fill, *rest)
        holes = (~get_mask(x)).astype(data.dtype)
        touched = sample_by_formula(holes, *how, float(padding == "masked"), *rest, as_mask=True)
        return join(data, (touched == 0) & get_mask(grid).all(-1)[:, None])
    if fill is None and _torch_has_it(x, grid, mode, padding, grid_kind, derivative):
        y = F.grid_sample(as_double(x), as_double(grid), mode, padding, align_corners).numpy()
    else:
        y = sample_by_formula(x, grid, mode, padding, grid_kind, fill, *rest)
    return convert(y, x.dtype if is_float(x.dtype) else DTYPES["f32"])


@np.errstate(all="ignore")
def grid_sample_grad(
    dy,
    grid,
    sizes,
    mode="bilinear",
    padding="zeros",
    grid_kind="normalized",
    align_corners=False,
    derivative=None,
):
    dx = np.zeros((*dy.shape[:2], *sizes))
    padding = "zeros" if padding == "masked" else padding
    if _torch_has_it(dy, grid, mode, padding, grid_kind, derivative):
        x = as_double(dx).requires_grad_()
        y = F.grid_sample(x, as_double(grid), mode, padding, align_corners)
        return convert(torch.autograd.grad(y, x, as_double(dy))[0].numpy(), dy.dtype)
    values = np.moveaxis(dy.astype(np.float64), 1, -1)
    how = mode, padding, grid_kind, align_corners, derivative
    for index, weight, inside in _stencil(dx.shape, dy.dtype, grid, *how):
        np.add.at(np.moveaxis(dx, 1, -1), index, np.where(inside, weight * values, 0))
    return convert(dx, dy.dtype)
