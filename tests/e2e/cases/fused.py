"""Graphs of several ops. Those named `fused` must become one kernel that stores nothing else."""

import numpy as np

from cases import pad, resize, sampling
from cases.conv import LAYOUTS, arrange, format_of, weights_of
from harness.catalog import cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import DTYPES


def images(dice, layout, channels, dtype="f32"):
    """One call on several tiles, or more calls, so that the sizes are dynamic."""
    sizes = [(1, 37, 45)] if dice.flip() else [(2, 9, 33), (1, 1, 2), (1, 40, 17)]
    return [[arrange(layout, dice.array([n, channels, h, w], dtype))] for n, h, w in sizes]


def pad_image(w, layout, x, amount, mode, *value):
    amounts = [0, amount, amount, 0] if layout == "nhwc" else [0, 0, amount, amount]
    return w.pad(x, *value, low=amounts, high=amounts, mode=mode)


@cases(mode=pad.MODES, layout=LAYOUTS, channels=[(3, 20), (10, 3)])
def fused_pad_conv(dice, mode, layout, channels):
    k, stride = dice.pick([3, 5]), dice.pick([1, 1, 2])
    weights = weights_of(dice, layout, *channels, [k, k])
    attributes = {"padding": dice.pick([None, "same"]), "strides": [stride] * 2}

    def function(w, x):
        value = [w.constant(0.5)] if mode == "constant" else []
        x = pad_image(w, layout, x, k // 2, mode, *value)
        return w.conv(x, w.constant(weights), **attributes, format=format_of(layout))

    return trace(function, *images(dice, layout, channels[0]))


@cases(mode=pad.MODES)
def fused_pad_operands_conv(dice, mode):
    """Pads chosen by the caller, which may crop."""
    weights = weights_of(dice, "planar", 4, 9, [3, 3])

    def function(w, x, pads):
        top, left, bottom, right = w.items(pads)
        x = w.pad(x, low=[0, 0, top, left], high=[0, 0, bottom, right], mode=mode)
        return w.conv(x, w.constant(weights))

    x = dice.pick([np.asarray, channels_last])(dice.array([1, 4, 7, 11]))
    return trace(function, *[[x, dice.choices([4], range(-2, 15))] for _ in range(8)])


@cases(
    method=["bilinear", "floor"],
    coordinates=["half_pixel", "asymmetric", "align_corners"],
    layout=LAYOUTS,
)
def fused_resize_pad_conv(dice, method, coordinates, layout):
    c_in, c_out = dice.pick([(3, 16), (16, 8), (9, 2)])
    weights = weights_of(dice, layout, c_in, c_out, [3, 3])
    target = dice.pick([{"scales": [2.0, 2.0]}, {"scales": [1.5, 0.75]}, {"sizes": [21, 50]}])
    mode = dice.pick(["reflect", "symmetric"])

    def function(w, x):
        axes = [1, 2] if layout == "nhwc" else [2, 3]
        x = w.resize(x, axes=axes, **target, **resize.how(method, coordinates))
        x = pad_image(w, layout, x, 1, mode)
        return w.conv(x, w.constant(weights), format=format_of(layout))

    return trace(function, *images(dice, layout, c_in))


@cases(layout=LAYOUTS[:2], c_out=[3, 19], result=["f32", "f16", "u8"])
def fused_casts_around_conv(dice, layout, c_out, result):
    """The zeros of conv's own padding come after the shift, not before it."""
    weights = weights_of(dice, layout, 3, c_out, [3, 3])
    mean, gain = dice.uniform([3, 1, 1], 0.3, 0.6), dice.uniform([c_out, 1, 1], 20, 40)

    def function(w, x):
        x = w.sub(w.div(w.to(x, dtype=np.float32), w.constant(255)), w.constant(mean))
        x = w.conv(x, w.constant(weights), padding="same")
        x = w.clamp(w.mul(x, w.constant(gain)), w.constant(0), w.constant(25))
        return w.to(x, dtype=DTYPES[result])

    return trace(function, *images(dice, layout, 3, "u8"))


@cases(layout=LAYOUTS, groups=[1, 12], dtype=["f32", "bf16"])
def fused_residual_conv(dice, layout, groups, dtype):
    weights = weights_of(dice, layout, 12 // groups, 12, [3, 3], dtype)
    bias = dice.array([12], dtype)

    def function(w, x):
        y = pad_image(w, layout, x, 1, "replicate")
        attributes = {"groups": groups, "format": format_of(layout)}
        y = w.conv(y, w.constant(weights), w.constant(bias), **attributes)
        return w.maximum(w.add(y, x), w.constant(0))

    return trace(function, [arrange(layout, dice.array([2, 12, 13, 21], dtype))])


@cases(rank=[2, 3], mode=["bilinear", "bicubic"], padding=sampling.PADDINGS)
def fused_affine_grid_sample(dice, rank, mode, padding):
    align_corners = dice.flip()

    def function(w, x, theta):
        sizes = [w.size(x, axis) for axis in range(2, 2 + rank)]
        grid = w.affine_grid(theta, sizes=sizes, align_corners=align_corners)
        return w.grid_sample(x, grid, mode=mode, padding=padding, align_corners=align_corners)

    def inputs():
        n = dice.between(1, 3)
        theta = np.eye(rank, rank + 1, dtype=np.float32) + dice.array([n, rank, rank + 1]) / 8
        return [dice.array([n, 3, *[dice.between(2, 9)] * (rank - 1), dice.between(20, 50)]), theta]

    return trace(function, *[inputs() for _ in range(dice.pick([1, 3]))])


@cases(layout=LAYOUTS[:2], mode=sampling.MODES)
def fused_casts_around_sample(dice, layout, mode):
    def function(w, x, flow):
        flow = w.mul(w.to(flow, dtype=np.float32), w.constant(4))
        y = w.grid_sample(w.to(x, dtype=np.float32), flow, mode=mode, grid_kind="flow")
        return w.to(w.div(y, w.constant(255)), dtype=np.float16)

    x = arrange(layout, dice.array([1, 3, 19, 43], "u8"))
    return trace(function, [x, dice.array([1, 19, 43, 2], "f16")])


@cases(dynamic=[False, True], channels=[1, 3, 4])
def fused_to_image(dice, dynamic, channels):
    def function(w, x):
        x = w.transpose(x, permutation=[0, 3, 1, 2])
        x = w.to(x, dtype=np.float32, memory_format="contiguous")
        return w.div(w.sub(w.div(x, w.constant(255)), w.constant(0.45)), w.constant(0.225))

    shapes = [(2, 31, 37), (1, 2, 3), (3, 5, 16)][: 3 if dynamic else 1]
    return trace(function, *[[dice.array([*shape, channels], "u8")] for shape in shapes])


@cases(layout=LAYOUTS[:2], c_out=[3, 16])
def chain_warp_pad_conv(dice, layout, c_out):
    """A stereo warp: the flow is built from a disparity with holes."""
    weights = weights_of(dice, layout, 3, c_out, [3, 3])

    def function(w, x, disparity):
        x = w.div(w.to(x, dtype=np.float32), w.constant(255))
        known = w.lt(disparity, w.constant(np.inf))
        across = w.where(known, w.neg(disparity), w.constant(0))
        flow = w.concat(across, w.sub(across, across), axis=-1)
        x = w.grid_sample(x, flow, padding="border", grid_kind="flow")
        return w.conv(pad_image(w, layout, x, 1, "reflect"), w.constant(weights))

    disparity = dice.uniform([1, 33, 70, 1], 0, 9)
    disparity[:, ::5, ::3] = np.inf
    return trace(function, [arrange(layout, dice.array([1, 3, 33, 70], "u8")), disparity])


@cases(layout=LAYOUTS[:2], seed=range(3))
def chain_of_convs(dice, layout, seed):
    """Stored intermediates of several sizes, a skip that outlives them, and one as a result."""
    filters = [
        weights_of(dice, layout, *pair, [3, 3]) for pair in [(3, 9), (9, 17), (17, 4), (13, 2)]
    ]

    def function(w, x):
        first, down, middle, last = map(w.constant, filters)
        skip = w.maximum(w.conv(x, first, padding="same"), w.constant(0))
        small = w.conv(skip, down, padding="same", strides=[2, 2])
        y = w.conv(w.abs(small), middle, padding="same")
        y = w.resize(y, axes=[2, 3], sizes=[w.size(x, 2), w.size(x, 3)], mode="bilinear")
        return [w.conv(w.concat(y, skip, axis=1), last, padding="same"), small]

    return trace(function, *images(dice, layout, 3))


AFTER_CONV = {
    "transpose": lambda w, y: w.to(
        w.transpose(y, permutation=[0, 3, 2, 1]), memory_format="contiguous"
    ),
    "contiguous": lambda w, y: w.to(y, memory_format="contiguous"),
    "channels_last": lambda w, y: w.to(y, memory_format="channels_last"),
    "flatten": lambda w, y: w.reshape(y, to=[w.size(y, 0), -1]),
    "slice": lambda w, y: w.slice(y, axes=[1, 3], starts=[1, 0], stops=[9, 99], steps=[1, 2]),
    "pad": lambda w, y: pad_image(w, "planar", y, 2, "wrap"),
    "square": lambda w, y: w.mul(y, y),
    "broadcast": lambda w, y: w.add(y, w.constant(np.arange(2, dtype="f4").reshape(2, 1, 1, 1, 1))),
    "two_results": lambda w, y: [w.neg(y), w.abs(y)],
    "complex": lambda w, y: w.to(y, dtype=np.complex64),
}


@cases(consumer=AFTER_CONV, layout=LAYOUTS[:2])
def chain_after_conv(dice, consumer, layout):
    weights = weights_of(dice, layout, 4, dice.pick([3, 18]), [3, 3])
    return trace(
        lambda w, x: AFTER_CONV[consumer](w, w.conv(x, w.constant(weights), padding="same")),
        *images(dice, layout, 4),
    )


@cases(constant=[False, True])
def chain_computed_filter(dice, constant):
    weights = weights_of(dice, "nhwc", 5, 11, [3, 3], "f16")

    def function(w, x, argument):
        y = w.to(w.constant(weights) if constant else argument, dtype=np.float32)
        y = w.mul(w.transpose(y, permutation=[3, 2, 0, 1]), w.constant(2))
        return w.add(w.conv(x, y), w.conv(w.abs(x), y))

    return trace(function, [dice.array([1, 5, 8, 21]), weights])


@cases(depth=[2, 6])
def chain_of_samplers(dice, depth):
    """Inlined into each other, these would take 4 ** depth reads."""

    def function(w, x, flow):
        for _ in range(depth):
            x = w.grid_sample(x, flow, padding="border", grid_kind="flow")
            x = w.resize(x, axes=[2, 3], sizes=[12, 23], mode="bilinear")
        return x

    return trace(function, [dice.array([1, 2, 9, 17]), dice.array([1, 11, 19, 2])])


@cases(channels=[1, 9], width=[1, 33])
def fused_conv_squeeze_to(dice, channels, width):
    """Axes of size 1 come and go between the convolution and its store."""
    weights = weights_of(dice, "planar", 3, channels, [3, 1])
    long = [size for size in (channels, 35, width) if size != 1]

    def function(w, x):
        y = w.reshape(w.conv(x, w.constant(weights)), to=[*long, 1])
        return w.neg(w.transpose(y, permutation=list(range(len(long), -1, -1))))

    return trace(function, [dice.array([1, 3, 37, width])])


@cases(layout=["planar", "channels_last"])
def fused_conv_of_joined_filters(dice, layout):
    """The filters are joined and packed before the first call."""
    filters = [weights_of(dice, layout, 3, channels, [3, 3]) for channels in (5, 12)]

    def function(w, x):
        return w.conv(x, w.concat(*map(w.constant, filters), axis=0), padding="same")

    return trace(function, *images(dice, layout, 3))
