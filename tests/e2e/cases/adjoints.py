"""The ops that gradients are made of, and the sampler's derivatives."""

import numpy as np

from cases import resize, sampling
from cases.conv import LAYOUTS, arrange, format_of, weights_of
from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle import OPS
from oracle.dtypes import DTYPES, convert


def conv_case(dice, layout, shapes, c_out, kernel, dtype="f32", dynamic=False, slack=0, **how):
    """Both gradients of a conv, for each (N, C, spatial...) shape of its input.

    `dy` has up to `slack` more or fewer elements along an axis than that conv would give.
    """
    rank, first = len(kernel), 1 if layout == "nhwc" else 2
    weights = weights_of(dice, layout, shapes[0][1] // how.get("groups", 1), c_out, kernel, dtype)
    reach = np.subtract(kernel, 1) * how.get("dilations", 1) + 1

    def function(w, x, dy, weights):
        sizes = shapes[0][2:]
        if dynamic or len(shapes) > 1:
            sizes = [w.size(x, first + axis) for axis in range(rank)]
        return [
            w.conv_transpose(dy, weights, sizes=sizes, **how, format=format_of(layout)),
            w.conv_filter_grad(x, dy, sizes=kernel, **how, format=format_of(layout)),
        ]

    def inputs(shape):
        points = (shape[2:] + 2 * np.array(how["low"]) - reach) // how.get("strides", 1) + 1
        points = np.maximum(points + dice.choices([rank], range(-slack, slack + 1)), 1)
        arrays = dice.array(shape, dtype), dice.array([shape[0], c_out, *points], dtype)
        return [*[arrange(layout, array) for array in arrays], weights]

    return trace(function, *map(inputs, shapes), dynamic=dynamic)


@cases(rank=[1, 2, 3], layout=LAYOUTS)
def adjoint_conv_geometry(dice, rank, layout):
    def each(choices):
        return [dice.pick(choices) for _ in range(rank)]

    groups = dice.pick([1, 1, 2, 3])
    channels = groups * dice.pick([1, 2, 3, 9])
    shapes = [
        [dice.between(1, 3), channels, *np.add(dice.shape(rank), 3).tolist()]
        for _ in range(dice.pick([1, 1, 4]))
    ]
    return conv_case(
        dice,
        layout,
        shapes,
        groups * dice.pick([1, 2, 3, 8, 11, 20]),
        each([1, 2, 3, 3, 5]),
        slack=2,
        low=each(range(-2, 6)),
        strides=each([1, 1, 2, 3] if rank > 1 else [2, 3, 4, 5]),
        dilations=each([1, 1, 2, 3]),
        groups=groups,
    )


@cases(strides=[(1, 4), (5, 1), (4, 5), (2, 2)])
def adjoint_conv_strides(dice, strides):
    how = {"low": [1, 2], "strides": list(strides), "dilations": [1, dice.pick([1, 2])]}
    return conv_case(dice, dice.pick(LAYOUTS), [[2, 3, 13, 43]], 5, [3, 4], **how)


@cases(channels=[(1, 1), (19, 2), (2, 3), (7, 17), (33, 24), (4, 67)])
def adjoint_conv_channels(dice, channels):
    shape = [2, channels[0], dice.between(1, 9), dice.pick(AWKWARD)]
    return conv_case(dice, dice.pick(LAYOUTS), [shape], channels[1], [3, 3], low=[1, 1])


@cases(layout=LAYOUTS[:2], multiplier=[1, 3])
def adjoint_conv_depthwise(dice, layout, multiplier):
    how = {"low": [1, 1], "strides": [dice.between(1, 2)] * 2, "groups": 17}
    return conv_case(dice, layout, [[2, 17, 7, 19]], 17 * multiplier, [3, 3], **how)


@cases(layout=["planar", "nhwc"])
def adjoint_conv_every_size_dynamic(dice, layout):
    def function(w, x, dy, weights, numbers):
        *sizes, top, left, kh, kw = w.items(numbers)
        how = {"low": [top, left], "strides": [1, 2], "groups": 2, "format": format_of(layout)}
        dx = w.conv_transpose(dy, weights, sizes=sizes, **how)
        return [dx, w.conv_filter_grad(x, dy, sizes=[kh, kw], **how)]

    calls = []
    for c_in, c_out, n, width, points in [
        *[(i, o, 2, dice.pick(AWKWARD), dice.pick(AWKWARD)) for i, o in [(3, 2), (1, 9), (9, 20)]],
        *[np.where(np.arange(5) == empty, 0, [3, 4, 2, 9, 4]) for empty in range(5)],
    ]:
        kernel = [dice.between(1, 3), dice.between(1, 4)]
        arrays = dice.array([n, 2 * c_in, 4, width]), dice.array([n, 2 * c_out, 3, points])
        numbers = np.int64([4, width, dice.between(-1, 3), dice.between(-1, 3), *kernel])
        weights = weights_of(dice, layout, c_in, 2 * c_out, kernel)
        calls.append([*[arrange(layout, x) for x in arrays], weights, numbers])
    return trace(function, *calls, dynamic=True)


@cases(empty=range(4))
def adjoint_conv_empty(dice, empty):
    n, c_in, c_out, width = np.where(np.arange(4) == empty, 0, [2, 3, 9, 5]).tolist()
    how = {"low": [1, 2], "strides": [1, 2]}
    return conv_case(dice, "planar", [[n, c_in, 4, width]], c_out, [3, 3], **how)


LARGE = {
    "square": ([2, 6, 70, 75], 17, [3, 3], [2, 1]),
    "deep": ([1, 150, 7, 9], 70, [3, 3], [1, 1]),
    "signal": ([1, 2, 20_011], 4, [31], [3]),
    "head": ([1, 8, 45, 110], 2, [5, 5], [1, 1]),
}


@cases(kind=LARGE)
def adjoint_conv_many_tiles(dice, kind):
    shape, c_out, kernel, strides = LARGE[kind]
    how = {"low": [k // 2 for k in kernel], "strides": strides, "dynamic": dice.flip()}
    return conv_case(dice, dice.pick(LAYOUTS), [shape], c_out, kernel, **how)


@cases(dtype=["f16", "bf16", "f64"])
def adjoint_conv_dtypes(dice, dtype):
    how = {"low": [1, 1], "strides": [2, 1]}
    return conv_case(dice, dice.pick(LAYOUTS), [[2, 5, 9, 19]], 11, [3, 3], dtype, **how)


@cases(c_out=[2, 9])
def adjoint_conv_nan_stays_local(dice, c_out):
    x, dy = dice.array([2, 3, 9, 35]), dice.array([2, c_out, 4, 17])
    x[0, 0, 0, 0], x[1, 2, -1, -1], dy[1, 1, 2, 16] = np.nan, np.inf, np.nan
    how = {"low": [0, 0], "strides": [2, 2]}

    def function(w, x, dy, weights):
        dx = w.conv_transpose(dy, weights, sizes=[9, 35], **how)
        return [dx, w.conv_filter_grad(x, dy, sizes=[3, 3], **how)]

    return trace(function, [x, dy, dice.array([c_out, 3, 3, 3])])


def sample_case(dice, calls, orders, dynamic=False, **how):
    """The image's gradient, and for each of `orders` that derivative and its gradient."""

    def function(w, x, grid, dy):
        sizes = [w.size(x, axis) for axis in range(2, len(x.shape))]
        sizes = sizes if None in x.shape else list(x.shape[2:])
        results = [w.grid_sample(x, grid, **how, derivative=order) for order in orders]
        each = [None, *orders[:1]]
        return results + [
            w.grid_sample_grad(dy, grid, sizes=sizes, **how, derivative=d) for d in each
        ]

    arranged = dice.pick([np.asarray, channels_last])

    def inputs(x, grid):
        dy = convert(dice.array([*x.shape[:2], *grid.shape[1:-1]]), x.dtype)
        return [arranged(x), grid, arranged(dy)]

    return trace(function, *[inputs(*call) for call in calls], dynamic=dynamic)


def some_order(dice, rank, most):
    order = [dice.between(0, 1) for _ in range(rank)]
    order[dice.between(0, rank - 1)] = dice.between(1, most)
    return order


@cases(mode=sampling.MODES, padding=sampling.PADDINGS)
def adjoint_sample(dice, mode, padding):
    rank, kind = dice.pick([2, 2, 3]), dice.pick(sampling.GRIDS.values())
    reach, channels = 6 if "grid_kind" in kind else 1.4, dice.pick([1, 2, 3, 5, 9, 17])
    call = sampling.scattered(dice, rank, c=channels, reach=reach)
    orders = [some_order(dice, rank, 1), some_order(dice, rank, 4 if mode == "bicubic" else 2)]
    return sample_case(dice, [call], orders, mode=mode, padding=padding, **kind)


@cases(rank=sampling.RANKS)
def adjoint_sample_dynamic(dice, rank):
    calls = [sampling.scattered(dice, rank, c=c, outputs=dice.pick(AWKWARD)) for c in AWKWARD[2:]]
    calls += [sampling.scattered(dice, rank, **{empty: 0}) for empty in ("n", "c", "outputs")]
    return sample_case(dice, calls, [some_order(dice, rank, 1)], dynamic=True)


@cases(empty=["n", "c", "outputs"])
def adjoint_sample_empty(dice, empty):
    return sample_case(dice, [sampling.scattered(dice, 2, **{empty: 0})], [])


@cases(padding=sampling.PADDINGS)
def adjoint_sample_special_coordinates(dice, padding):
    """NaN, huge numbers, the edges and whole pixels, in each pairing."""
    values = np.float32([*sampling.SPECIAL, -0.75, 0.5, 0.75, 2, 3, -0.5, 3.5])
    grid = np.stack(np.meshgrid(values, values), -1)[None]
    how = {"mode": dice.pick(["bilinear", "bicubic"]), **dice.pick(sampling.GRIDS.values())}
    call = dice.array([1, 2, 5, 4]), grid
    return sample_case(dice, [call], [[1, 0], [0, 1]], padding=padding, **how)


@cases(mode=sampling.MODES)
def adjoint_sample_nan_stays_local(dice, mode):
    """Neither a dropped tap nor another channel gets it."""
    grid = sampling.scattered(dice, 2, n=1, outputs=67)[1]
    dy = dice.array([1, 3, *grid.shape[1:-1]])
    dy[:, 1][np.abs(grid).max(-1) > 1.2] = np.nan
    return trace(lambda w, *xs: w.grid_sample_grad(*xs, sizes=[19, 23], mode=mode), [dy, grid])


@cases(dtypes=[("f16", "f16"), ("bf16", "f32"), ("f32", "f64"), ("f64", "f32")])
def adjoint_sample_dtypes(dice, dtypes):
    call = sampling.scattered(dice, 2, c=5, dtypes=dtypes)
    return sample_case(dice, [call], [[1, 0]], mode=dice.pick(sampling.MODES[::2]))


@cases(shape=[(1, 3, 90, 131), (3, 19, 40, 37)])
def adjoint_sample_many_tiles(dice, shape):
    grid = dice.uniform([shape[0], shape[2] + 3, shape[3] - 2, 2], -1.1, 1.1)
    return sample_case(dice, [(dice.array(shape), grid)], [], dynamic=dice.flip())


@cases(mode=sampling.MODES[::2])
def adjoint_sample_masked_derivative(dice, mode):
    """At a whole pixel, the next one's mask counts along the derivative's axis alone."""

    def function(w, x, grid):
        how = {"mode": mode, "grid_kind": "pixels"}
        return [
            w.grid_sample(x, grid, **how, padding="masked", derivative=[1, 0]),
            w.grid_sample(x, grid, **how, fill=2.5, derivative=[0, 1]),
        ]

    grid = dice.choices([1, 9, 35, 2], np.float32([*range(-1, 10), 2.5, 4.25]))
    return trace(
        function, [dice.masked(dice.array([1, 3, 7, 9]), "most"), dice.masked(grid, "most")]
    )


@cases(mode=sampling.MODES)
def chain_affine_grid_sample_grad(dice, mode):
    """The grid is inexact, as the interpreter must allow."""

    def function(w, dy, theta):
        grid = w.affine_grid(w.tanh(theta), sizes=[9, 21])
        dx = w.grid_sample_grad(dy, grid, sizes=[7, 8], mode=mode)
        return [dx, w.grid_sample(dx, grid, mode=mode, derivative=[0, 1])]

    return trace(function, [dice.array([2, 3, 9, 21]), dice.array([2, 2, 3])])


def resize_grad(w, dy, before, axes, **how):
    how.pop("fill", None)
    return w.op("resize_grad", dy, **{"from": before}, axes=axes, **how)


@cases(coordinates=resize.COORDINATES)
def adjoint_resize(dice, coordinates):
    shape = [2, dice.pick([1, 3, 9, 19]), dice.between(4, 9), dice.pick(AWKWARD[3:])]
    hows = [
        {"sizes": [dice.between(1, 9), dice.pick(AWKWARD)], **resize.how("bilinear", coordinates)},
        {"scales": dice.sample(resize.SCALES, 2), **resize.how("bilinear", coordinates)},
        {
            "scales": dice.sample(resize.SCALES, 2),
            **resize.how(dice.pick(resize.METHODS[1:]), coordinates),
        },
    ]
    arranged = dice.pick([np.asarray, channels_last])
    return trace(
        lambda w, *dys: [
            resize_grad(w, dy, shape[2:], [2, 3], **how) for dy, how in zip(dys, hows, strict=True)
        ],
        [
            arranged(dice.array(OPS["resize"](dice.array(shape), [2, 3], **how).shape))
            for how in hows
        ],
    )


@cases(axes=[(0,), (-1,), (4, 1), (2, 3, 4), (0, 1, 2, 3, 4)])
def adjoint_resize_axes(dice, axes):
    dy = dice.array(dice.shape(5), dice.pick(["f32", "f16", "f64"]))
    sizes, how = [dice.between(1, 7) for _ in axes], {"sizes": [dy.shape[axis] for axis in axes]}
    return trace(lambda w, dy: resize_grad(w, dy, sizes, list(axes), **how, mode="bilinear"), [dy])


@cases(given=["sizes", "scales"])
def adjoint_resize_operands(dice, given):
    def function(w, dy, sizes, to):
        return resize_grad(w, dy, w.items(sizes), [2, 3], **{given: w.items(to)}, mode="bilinear")

    calls = []
    for width in [*AWKWARD, 0]:
        sizes, scales = (
            np.array([dice.between(1, 7), width]),
            np.array(dice.sample(resize.SCALES, 2)),
        )
        to = np.floor(sizes * scales).astype(np.int64)
        dy = dice.array([2, dice.pick([1, 3, 9]), *to])
        calls.append([dy, sizes, to if given == "sizes" else scales])
    return trace(function, *calls)


@cases(dtype=["f32", "bf16", "c64"], pattern=[None, "few"])
def adjoint_sum_to(dice, dtype, pattern):
    targets = [], [35], [3, 1], [2, 1, 35], [2, 3, 35], [1, 1, 1]
    x = dice.masked(dice.array([2, 3, 35], dtype), pattern)
    return trace(lambda w, x: [w.sum_to(x, sizes=sizes) for sizes in targets], [x])


@cases(pattern=[None, "few"])
def adjoint_sum_to_operands(dice, pattern):
    """Only the call knows which sizes are 1."""
    calls = [
        [dice.masked(dice.array([2, rows, width]), pattern), np.int64(sizes)]
        for rows, width in [(3, 35), (1, 9), (0, 4), (5, 1)]
        for sizes in [(rows, width), (1, width), (rows, 1), (1, 1)]
    ]
    return trace(lambda w, x, sizes: w.sum_to(x, sizes=w.items(sizes)), *calls)


@cases(dtype=["f32", "f16", "i8", "c64", "bool"], pattern=[None, "half"])
def adjoint_indices(dice, dtype, pattern):
    """With indices that repeat, and slices that none names."""
    axes, dynamic = dice.sample([0, 1, -1], 2), dice.flip()
    index_type = DTYPES[dice.pick(["u8", "i32", "u64"])]

    def function(w, x, indices):
        taken = [w.index_select(x, indices, axis=axis) for axis in axes]
        sums = [
            w.index_sum(y, indices, axis=a, sizes=[6]) for y, a in zip(taken, axes, strict=True)
        ]
        return taken + sums

    calls = [
        [
            dice.masked(dice.array([5, 5, 19], dtype), pattern),
            dice.choices([n], 5).astype(index_type),
        ]
        for n in ([35, 1, 0] if dynamic else [dice.pick([9, 35])])
    ]
    return trace(function, *calls, dynamic=dynamic)
