import itertools

import numpy as np
import torch
import torch.nn.functional as F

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
    """Steps 2 to 7 of the op's description, in g's dtype."""
    real = g.dtype.type
    g = np.where(np.isnan(g) | (np.isinf(g) & (padding in ("reflection", "wrap"))), real(-1), g)
    x = g
    if grid_kind == "normalized":
        if padding == "reflection":
            g = g - 4 * np.rint(g / 4)
            g = np.select([g > 1, g < -1], [2 - g, -2 - g], g)
        x = (g + 1) * real((n - 1) / 2) if align_corners else (g + 1) * real(n / 2) - real(0.5)
        x = np.where(np.isinf(g), g, x)
    x = np.clip(x, -(2**30), 2**30)
    if grid_kind != "normalized" and padding == "reflection":
        x = x - real(2 * n) * np.rint(x / real(2 * n))
        x = np.where(x < -0.5, -1 - x, x)
        x = np.where(x > n - 0.5, real(2 * n - 1) - x, x)
    if padding in ("border", "reflection") and mode != "bicubic":
        x = np.clip(x, 0, n - 1)
    return x.astype(np.float64)


def _keys(distance, a=-0.75):
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (distance - 1) * (distance - 2) ** 2
    return np.where(distance <= 1, near, far)


def _taps(x, n, mode, padding, about_centres):
    if mode == "nearest":
        taps = [(np.rint(x), np.ones_like(x))]
    elif mode == "bilinear":
        taps = [(i, 1 - np.abs(x - i)) for i in (np.floor(x), np.floor(x) + 1)]
    else:
        taps = [(i, _keys(np.abs(x - i))) for i in (np.floor(x) + k for k in (-1, 0, 1, 2))]
    for position, weight in taps:
        i = position.astype(np.int64)
        if padding == "wrap":
            i %= n
        elif mode == "bicubic" and padding == "border":
            i = np.clip(i, 0, n - 1)
        elif mode == "bicubic" and padding == "reflection":
            back = np.arange(n)[::-1]
            period = np.concatenate([np.arange(n), back[1:-1] if about_centres else back])
            i = period[i % len(period)]
        yield i, weight


@np.errstate(all="ignore")
def sample_by_formula(x, grid, mode, padding, grid_kind, fill, align_corners, as_mask=False):
    """The op's description, step by step. The result is in double.

    `as_mask` makes a weight positive if its tap's mask counts, and 0 otherwise.
    """
    real = np.float64 if np.float64 in (x.dtype, grid.dtype) else np.float32
    about_centres = align_corners and grid_kind == "normalized"
    batch, *output_index = np.indices(grid.shape[:-1])
    taps = []
    for axis, n in enumerate(x.shape[2:]):
        g = grid[..., -1 - axis].astype(real)
        if grid_kind == "flow":
            g = g + output_index[axis].astype(real)
        coordinate = _coordinate(g, n, mode, padding, grid_kind, align_corners)
        if as_mask:
            fraction = (coordinate - np.floor(coordinate)).astype(real)
            coordinate = np.where(fraction == 1, np.ceil(coordinate), coordinate)
        taps.append(_taps(coordinate, n, mode, padding, about_centres))
    image = np.moveaxis(x.astype(np.float64), 1, -1)
    total = np.zeros((*grid.shape[:-1], x.shape[1]))
    for tap in itertools.product(*taps):
        indices = [i for i, _ in tap]
        weight = np.prod([abs(weight) if as_mask else weight for _, weight in tap], 0)[..., None]
        clipped = [np.clip(i, 0, n - 1) for i, n in zip(indices, x.shape[2:], strict=True)]
        inside = np.equal(indices, clipped).all(0)[..., None]
        filled = np.where(weight != 0, weight * (fill or 0), 0)
        term = np.where(inside, weight * image[(batch, *clipped)], filled)
        total = term if mode == "nearest" else total + term
    return np.moveaxis(total, -1, 1)


def grid_sample(
    x,
    grid,
    mode="bilinear",
    padding="zeros",
    grid_kind="normalized",
    fill=None,
    align_corners=False,
):
    if is_masked(x) or is_masked(grid) or padding == "masked":
        plain = "zeros" if padding == "masked" else padding
        data = grid_sample(get_data(x), get_data(grid), mode, plain, grid_kind, fill, align_corners)
        holes = (~get_mask(x)).astype(data.dtype)
        how = mode, plain, grid_kind, float(padding == "masked"), align_corners
        touched = sample_by_formula(holes, get_data(grid), *how, as_mask=True)
        return join(data, (touched == 0) & get_mask(grid).all(-1)[:, None])
    torch_has_it = (
        grid_kind == "normalized"
        and padding != "wrap"
        and fill is None
        and (x.ndim, mode) != (5, "bicubic")
        and x.size * grid.size > 0
        and np.all(np.abs(grid.astype(np.float64)) < 100)
        and np.all(np.isfinite(x))  # Its bicubic multiplies some dropped taps by 0.
    )
    if torch_has_it:
        y = F.grid_sample(as_double(x), as_double(grid), mode, padding, align_corners).numpy()
    else:
        y = sample_by_formula(x, grid, mode, padding, grid_kind, fill, align_corners)
    return convert(y, x.dtype if is_float(x.dtype) else DTYPES["f32"])
