"""Masks through pad, conv and grid_sample."""

import numpy as np

from cases import conv, pad, sampling
from harness.catalog import PATTERNS, cases
from harness.memory import channels_last
from harness.trace import trace


@cases(kind=["narrow", "wide", "crop"])
def holes_pad(dice, kind):
    shape = dice.shape(3)
    amounts = dict(zip(["low", "high"], pad.amounts(dice, shape, kind), strict=True))

    def function(w, x, value, valid):
        plain = w.get_data(x)
        small = w.masked_tensor(plain, valid)
        results = [w.pad(x, **amounts, mode=mode) for mode in [*pad.MODES, "masked"]]
        results += [w.pad(small, **amounts, mode=mode) for mode in ("constant", "wrap", "masked")]
        results += [w.pad(plain, **amounts, mode="masked"), w.pad(plain, value, **amounts)]
        return [*results, w.pad(x, value, **amounts)]

    calls = [
        [dice.masked(dice.array(shape)), dice.masked(dice.array([]), p), dice.mask([shape[1], 1])]
        for p in ("all", "none")
    ]
    return trace(function, *calls, dynamic=kind == "narrow")


@cases(rank=[1, 2, 3], layout=conv.LAYOUTS)
def holes_conv(dice, rank, layout):
    groups, dtype = dice.pick([1, 2, 4]), dice.pick(["f32", "f32", "f16", "f64"])
    shape = [2, 4, *[7, 9, 35][-rank:]]
    outputs, kernel = groups * dice.pick([1, 3, 9]), [dice.between(2, 3) for _ in range(rank)]
    weights = conv.weights_of(dice, layout, 4 // groups, outputs, kernel, dtype)
    steps = {key: [dice.between(1, 2) for _ in kernel] for key in ("strides", "dilations")}
    padding = dice.pick([{"padding": "same"}, {"low": [4] * rank, "high": [1] * rank}])
    how = {**padding, **steps, "groups": groups, "format": conv.format_of(layout)}

    def function(w, x, bias):
        return [w.conv(x, w.constant(weights), bias, **how, rescale=r) for r in (False, True)]

    image, bias = conv.arrange(layout, dice.array(shape, dtype)), dice.array([outputs], dtype)
    calls = [[dice.masked(image, pattern), bias] for pattern in PATTERNS]
    return trace(function, *calls, dynamic=dice.flip())


@cases(mask=[(2, 1, 40, 70), (3, 1, 1), (70,)])
def holes_conv_broadcast_mask(dice, mask):
    """With tiles that hold nothing valid, and a pad before the conv."""

    def function(w, x, valid, weights):
        x = w.masked_tensor(x, valid)
        padded = w.pad(x, low=[0, 0, 1, 1], high=[0, 0, 1, 1], mode="reflect")
        return [w.conv(x, weights, padding="same", rescale=True), w.neg(w.conv(padded, weights))]

    valid = dice.mask(mask, "runs" if 70 in mask else "half")
    if len(mask) == 4:
        valid[0], valid[1, :, 5:35] = False, False
    x = dice.masked(dice.array([2, 3, 40, 70]), valid).data
    return trace(function, [x, valid, conv.weights_of(dice, "planar", 3, 9, [3, 3])])


@cases(mode=sampling.MODES, padding=[*sampling.PADDINGS, "masked"])
def holes_sample(dice, mode, padding):
    rank = dice.pick([2, 2, 3])
    kind = dice.pick(sampling.GRIDS.values())
    reach = 6 if "grid_kind" in kind else 1.2
    dtypes = dice.pick(["f32", "f32", "u8", "f64"]), "f32"
    image, grid = sampling.scattered(dice, rank, width=9, outputs=35, reach=reach, dtypes=dtypes)
    image = channels_last(image) if dice.flip() else image
    how = {"mode": mode, "padding": padding, **kind}

    def function(w, image, grid):
        pairs = (
            (image, grid),
            (w.get_data(image), grid if padding != "masked" else w.get_data(grid)),
        )
        return [w.grid_sample(*pair, **how) for pair in pairs]

    calls = [[dice.masked(image, p), dice.masked(grid, "most")] for p in ("most", "all", "runs")]
    return trace(function, *calls, dynamic=dice.between(0, 3) == 0)


@cases(mode=sampling.MODES)
def holes_sample_whole_pixels(dice, mode):
    """A masked tap of weight 0 neither masks the result nor shows in it."""

    def function(w, x, valid, grid):
        how = {"mode": mode, "grid_kind": "pixels"}
        small = w.masked_tensor(w.get_data(x), valid)
        results = [w.grid_sample(x, grid, padding=p, **how) for p in ("masked", "border")]
        return [*results, w.grid_sample(small, grid, **how, fill=2.5)]

    x = dice.masked(dice.array([1, 3, 7, 9]), dice.mask([1, 3, 7, 9]) | dice.mask([7, 9]))
    grid = dice.choices([1, 9, 35, 2], np.float32([*range(-1, 10), 2.5, 4.25]))
    return trace(function, [x, dice.mask([7, 9], "most"), grid])
