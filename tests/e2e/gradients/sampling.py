"""grid_sample, affine_grid and resize, and the ops that are their gradients."""

import numpy as np

from cases.resize import KERNELS
from gradients.problem import Problem, doubles, problems
from harness.memory import channels_last

MODES = ["bilinear", "nearest", "bicubic"]
PADDINGS = ["zeros", "border", "reflection", "wrap"]
GRIDS = {
    "centres": {},
    "corners": {"align_corners": True},
    "pixels": {"grid_kind": "pixels"},
    "flow": {"grid_kind": "flow"},
}
COORDINATES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners"]


def image_and_grid(dice, rank, kind, image=(2, 3, 3, 5, 7), points=(2, 3, 19)):
    """Many of the points lie outside, some by more than a period."""
    grid = dice.array([image[0], *points[-rank:], rank], "f64")
    grid = grid * 4 + 2 if kind == "pixels" else grid * (2 if kind == "flow" else 1.1)
    return [dice.array([*image[:2], *image[-rank:]], "f64"), grid]


def _calls(dice, rank, kind):
    sizes = [((2, 3, 3, 5, 7), (2, 3, 19)), ((1, 1, 2, 1, 4), (1, 2, 1))]
    calls = [image_and_grid(dice, rank, kind, *pair) for pair in sizes]
    if dice.flip():
        calls[0][0] = channels_last(calls[0][0])
    return calls


def _sampler(**how):
    return lambda w, x, grid: w.grid_sample(x, grid, **how)


@problems(4, mode=MODES, padding=PADDINGS, grid=GRIDS)
def sample(dice, mode, padding, grid):
    function = _sampler(mode=mode, padding=padding, **GRIDS[grid])
    return Problem(function, _calls(dice, 2, grid), takes_halves=mode != "nearest")


@problems(1, mode=MODES, padding=PADDINGS)
def sample_volume(dice, mode, padding):
    grid = dice.pick(GRIDS)
    function = _sampler(mode=mode, padding=padding, **GRIDS[grid])
    return Problem(function, _calls(dice, 3, grid), takes_halves=mode != "nearest")


@problems(1, mode=MODES)
def sample_fill(dice, mode):
    return Problem(_sampler(mode=mode, fill=2.5), _calls(dice, 2, "centres"), takes_halves=False)


@problems(1, mode=MODES, padding=["zeros", "border", "masked"])
def sample_masked(dice, mode, padding):
    calls = [[dice.masked(x, "most") for x in call] for call in _calls(dice, 2, "corners")]
    function = _sampler(mode=mode, padding=padding, align_corners=True)
    return Problem(function, calls, takes_halves=False)


@problems(1, padding=PADDINGS[:3], grid=["centres", "corners"])
def sample_whole_pixels(dice, padding, grid):
    """On pixels and on the edges, where the two slopes differ."""
    size = 4 if grid == "centres" else 5
    x, points = dice.array([1, 2, size, size], "f64"), np.arange(-6, 7) / 4
    function = _sampler(padding=padding, **GRIDS[grid])
    return Problem(function, [[x, dice.choices([1, 5, 19, 2], points)]], is_smooth=False)


@problems(1, mode=MODES, padding=PADDINGS)
def sample_adjoint(dice, mode, padding):
    kind = dice.pick(GRIDS)
    x, grid = image_and_grid(dice, 2, kind)

    def function(w, dy, grid):
        how = {"mode": mode, "padding": padding, **GRIDS[kind]}
        return w.grid_sample_grad(dy, grid, sizes=list(x.shape[2:]), **how)

    return Problem(function, [[dice.array([2, 3, 3, 19], "f64"), grid]], takes_halves=False)


@problems(1, rank=[2, 3], align_corners=[False, True])
def affine(dice, rank, align_corners):
    def function(w, theta, x):
        sizes = [w.size(x, axis) for axis in range(2, rank + 2)]
        grid = w.affine_grid(theta, sizes=sizes, align_corners=align_corners)
        return [grid, w.grid_sample(x, grid, mode="bilinear", align_corners=align_corners)]

    shapes = [2, 2, *[3, 4, 18][-rank:]], [1, 1, *[2, 1, 3][-rank:]]
    calls = [doubles(dice, [shape[0], rank, rank + 1], shape) for shape in shapes]
    return Problem(function, calls, takes_halves=False)


@problems(2, mode=MODES[:2], coordinates=[*COORDINATES, "asymmetric"], rank=[1, 2, 3])
def resize(dice, mode, coordinates, rank):
    """The ratios are exact in `f32`, or `nearest` might take other pixels there."""
    how = {"axes": list(range(2, rank + 2))}
    way = {"mode": mode, "coordinates": coordinates}
    if mode == "nearest":
        roundings = ["round_prefer_floor", "round_prefer_ceil", "ceil"]
        way["rounding"] = "floor" if coordinates == "asymmetric" else dice.pick(roundings)

    def function(w, x):
        return [
            w.resize(x, **how, sizes=[1, 16, 8][-rank:], **way),
            w.resize(x, **how, scales=[1.0, 4.0, 2.0][-rank:], **way),
        ]

    shapes = [2, 3, *[3, 5, 19][-rank:]], [1, 2, *[1, 3, 1][-rank:]]
    return Problem(function, [doubles(dice, shape) for shape in shapes])


@problems(1, mode=MODES[:2])
def resize_other_forms(dice, mode):
    def function(w, x, sizes):
        crop = {"coordinates": "tf_crop_and_resize", "roi": [-0.25, 0.125, 0.75, 1.375]}
        return [
            w.resize(x, axes=[1, 2], sizes=[9, 17], mode=mode, **crop, fill=3.0),
            w.resize(x, axes=[-1, 0], sizes=w.items(sizes), mode=mode),
        ]

    calls = [[dice.array([3, 6, 11, 5], "f64"), np.int64(sizes)] for sizes in ([8, 2], [1, 16])]
    return Problem(function, calls)


@problems(1, mode=MODES[:2])
def resize_adjoint(dice, mode):
    how = {"from": [5, 19], "axes": [1, 2], "sizes": [8, 16], "mode": mode}
    return Problem(lambda w, dy: w.resize_grad(dy, **how), [doubles(dice, [2, 8, 16])])


@problems(2, kernel=KERNELS)
def resize_kernels(dice, kernel):
    def function(w, x):
        return w.resize(x, axes=[2, 3], sizes=[8, 4], **KERNELS[kernel])

    return Problem(function, [doubles(dice, shape) for shape in ([2, 3, 5, 19], [1, 2, 9, 1])])
