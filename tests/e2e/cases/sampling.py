import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle import affine_grid
from oracle.dtypes import DTYPES, FLOATS, REALS, convert

RANKS = [2, 3]
MODES = ["bilinear", "nearest", "bicubic"]
PADDINGS = ["zeros", "border", "reflection", "wrap"]
GRIDS = {
    "normalized": {},
    "aligned": {"align_corners": True},
    "pixels": {"grid_kind": "pixels"},
    "flow": {"grid_kind": "flow"},
}
# Beside NaN and the infinities: values that overflow when scaled, and when made an i32 or an i64.
HUGE = [np.inf, 3e38, 1e30, 2.0**63, 2.0**32, 2.0**31, 2.0**30, 2.0**24 + 2, 65536.25]
SPECIAL = [np.nan, *HUGE, *(-x for x in HUGE), 0.0, -0.0, 1.0, -1.0, 0.25, 1e-45]


def sampler(**attributes):
    return lambda w, x, grid: w.grid_sample(x, grid, **attributes)


def scattered(dice, rank, n=2, c=3, width=None, outputs=None, reach=1.4, dtypes=("f32", "f32")):
    """An image, and points in and around it. A tenth of them lie several images away."""
    shape = [n, *dice.shape(rank, outputs), rank]
    grid = dice.uniform(shape, -reach, reach, "f64") * dice.choices(shape, [1] * 9 + [5])
    image = dice.array([n, c, *dice.shape(rank, width)], dtypes[0])
    return [image, convert(grid, DTYPES[dtypes[1]])]


@cases(rank=RANKS, mode=MODES, padding=PADDINGS, grid=GRIDS)
def sample_static(dice, rank, mode, padding, grid):
    in_pixels = "grid_kind" in GRIDS[grid]
    attributes = {"align_corners": in_pixels and dice.flip()} | GRIDS[grid]
    inputs = scattered(dice, rank, c=dice.pick([1, 2, 3, 5]), reach=6 if in_pixels else 1.4)
    return trace(sampler(mode=mode, padding=padding, **attributes), inputs)


@cases(rank=RANKS, mode=MODES, padding=PADDINGS)
def sample_dynamic(dice, rank, mode, padding):
    calls = [
        scattered(dice, rank, dice.between(1, 2), dice.between(1, 5), width, outputs)
        for width, outputs in zip(dice.sample(AWKWARD, len(AWKWARD)), AWKWARD, strict=True)
    ]
    calls += [scattered(dice, rank, **{empty: 0}) for empty in ("n", "c", "outputs")]
    function = sampler(mode=mode, padding=padding, align_corners=dice.flip())
    return trace(function, *calls, dynamic=dice.flip())


@cases(empty=["n", "c", "outputs"])
def sample_empty(dice, empty):
    return trace(sampler(), scattered(dice, 2, **{empty: 0}))


@cases(rank=RANKS, mode=MODES, padding=PADDINGS, grid=GRIDS)
def sample_special_coordinates(dice, rank, mode, padding, grid):
    """Each special value along each axis, beside ordinary ones and beside each other."""
    real = dice.pick([np.float32] * 3 + [np.float64])
    values = np.array(SPECIAL + ([1e308, -1e308] if real is np.float64 else []), real)
    points = dice.uniform([rank + 1, len(values), rank], -1, 1).astype(real)
    for axis in range(rank):
        points[axis, :, axis] = values
    points[rank] = dice.choices(points.shape[1:], values)
    points = points.reshape(*[1] * (rank - 1), *points.shape)
    sizes = [(1, 1, 1), (2, 2, 2), (3, 4, 5), (2, 7, 20)]
    calls = [[dice.array([1, 2, *size[-rank:]]), points] for size in sizes]
    return trace(sampler(mode=mode, padding=padding, **GRIDS[grid]), *calls)


@cases(padding=PADDINGS, grid=GRIDS)
def sample_nearest_ties(dice, padding, grid):
    steps = np.arange(-48, 49, dtype=np.float32) / (2 if "grid_kind" in GRIDS[grid] else 8)
    points = dice.choices([1, 7, 41, 2], steps)
    calls = [[dice.array([1, 1, h, w]), points] for h, w in [(4, 8), (5, 9), (3, 2)]]
    return trace(sampler(mode="nearest", padding=padding, **GRIDS[grid]), *calls)


@cases(rank=RANKS, mode=MODES, padding=PADDINGS)
def sample_smooth(dice, rank, mode, padding):
    """Grids whose neighbours read neighbouring pixels, on images with a real interior."""
    sizes = [dice.between(20, 45), dice.between(70, 130)] if rank == 2 else [7, 9, 50]
    image = dice.array([1, dice.pick([1, 3, 6]), *sizes])
    image = dice.pick([np.asarray, np.asarray, channels_last])(image)
    calls = []
    for zoom, shear in [(1, 0), (1, 0.02), (0.3, 0.1), (-0.9, 0.05), (1.7, 0), (3, 0.5), (0, 0.8)]:
        theta = zoom * np.eye(rank, rank + 1) + shear * dice.array([1, rank, rank + 1])
        # Multiples of 2^-12 keep coordinates exact, so that all agree on which pixel is nearest.
        grid = np.rint(affine_grid(theta, sizes) * 4096) / 4096
        calls.append([image, grid.astype(np.float32)])
    function = sampler(mode=mode, padding=padding, align_corners=dice.flip())
    return trace(function, *calls, dynamic=dice.pick([False, False, True]))


@cases(mode=MODES, channels=[2, 3, 4, 7, 8, 9, 16, 17, 33, 64])
def sample_channels_last(dice, mode, channels):
    image, grid = scattered(dice, dice.pick([2, 2, 3]), c=channels, width=dice.between(2, 19))
    return trace(sampler(mode=mode, padding=dice.pick(PADDINGS)), [channels_last(image), grid])


@cases(channels=[8, 17, 70])
def sample_many_planes(dice, channels):
    return trace(sampler(), scattered(dice, 2, c=channels))


@cases(image=REALS, grid=["f32", "other"])
def sample_dtypes(dice, image, grid):
    grid = grid if grid in FLOATS else dice.pick(["f16", "bf16", "f64"])
    x, points = scattered(dice, dice.pick([2, 2, 3]), dtypes=(image, grid))
    function = sampler(mode=dice.pick(MODES), padding=dice.pick(PADDINGS))
    return trace(function, [dice.pick([np.asarray, channels_last])(x), points])


@cases(rank=RANKS, mode=MODES, fill=[2.5, np.nan])
def sample_fill(dice, rank, mode, fill):
    inputs = [dice.array([2, 2, *[6] * rank]), scattered(dice, rank, outputs=33)[1]]
    return trace(sampler(mode=mode, fill=float(fill)), inputs)


@cases(rank=RANKS, mode=MODES, padding=PADDINGS)
def sample_nan_pixels(dice, rank, mode, padding):
    """A NaN shows where a tap reads it, and not where it was loaded in a dropped tap's place."""
    grid = scattered(dice, rank, n=1, outputs=67)[1]
    calls = []
    for place in 0, 1, -2, -1:
        image = dice.array([1, 2, *[7] * rank])
        image[(..., *[place] * rank)] = np.nan
        calls.append([image, grid])
    return trace(sampler(mode=mode, padding=padding), *calls)


@cases(rank=RANKS, align_corners=[False, True], dtype=FLOATS)
def affine_grid_static(dice, rank, align_corners, dtype):
    sizes = dice.shape(rank)
    theta = dice.array([dice.between(1, 3), rank, rank + 1], dtype)
    return trace(lambda w, t: w.affine_grid(t, sizes=sizes, align_corners=align_corners), [theta])


@cases(rank=RANKS, align_corners=[False, True])
def affine_grid_sizes_as_operands(dice, rank, align_corners):
    calls = [
        [dice.array([dice.between(0, 3), rank, rank + 1]), np.array(dice.shape(rank, width))]
        for width in [0, *AWKWARD]
    ]
    return trace(
        lambda w, t, sizes: w.affine_grid(t, sizes=w.items(sizes), align_corners=align_corners),
        *calls,
    )


@cases(mode=MODES, dynamic=[False, True])
def sample_many_channels(dice, mode, dynamic):
    """With channels in the lanes, the coordinates are computed for a batch of points at a time."""
    padding = dice.pick(["zeros", "border", "reflection"])
    widths = [1, 7, 16, 37] if dynamic else [dice.pick([9, 16, 37])]
    images = [channels_last(dice.array([2, 19, 6, 11])) for _ in widths]
    grids = [dice.uniform([2, 3, width, 2], -1.3, 1.3) for width in widths]
    calls = map(list, zip(images, grids, strict=True))
    return trace(lambda w, x, grid: w.grid_sample(x, grid, mode=mode, padding=padding), *calls)
