import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import DTYPES

MODES = ["constant", "reflect", "symmetric", "replicate", "wrap"]


def amounts(dice, shape, kind):
    """A low and a high amount for each axis. A crop leaves at least one element."""
    pairs = []
    for n in shape:
        narrow, wide = dice.between(0, min(n - 1, 4)), dice.between(n, 3 * n + 2)
        crop = -dice.between(0, n - 1)
        options = {
            "narrow": [narrow, dice.between(0, min(n - 1, 9))],
            "wide": [wide, dice.pick([narrow, wide + 1])],
            "crop": [crop, dice.pick([narrow, wide, -dice.between(0, n - 1 + crop)])],
        }
        pairs.append(dice.sample(options[kind], 2))
    return [[pair[side] for pair in pairs] for side in (0, 1)]


@cases(mode=MODES, kind=["narrow", "wide", "crop"], rank=[1, 2, 4])
def pad_static(dice, mode, kind, rank):
    shape = dice.shape(rank)
    low, high = amounts(dice, shape, kind)
    return trace(lambda w, x: w.pad(x, low=low, high=high, mode=mode), [dice.array(shape)])


@cases(mode=MODES)
def pad_dynamic(dice, mode):
    calls = [[dice.array(dice.shape(2, width))] for width in AWKWARD]
    return trace(lambda w, x: w.pad(x, low=[2, 3], high=[0, 9], mode=mode), *calls)


@cases(mode=MODES, rank=[1, 3])
def pad_operands(dice, mode, rank):
    calls = []
    for kind in "narrow", "wide", "crop":
        for shape in (dice.shape(rank, width) for width in AWKWARD):
            calls.append([dice.array(shape), *map(np.array, amounts(dice, shape, kind))])
    return trace(
        lambda w, x, low, high: w.pad(x, low=w.items(low), high=w.items(high), mode=mode), *calls
    )


@cases(mode=MODES[:4])
def pad_crops_past_the_axis(dice, mode):
    """What is left lies wholly in the other side's padding."""
    return trace(lambda w, x: w.pad(x, low=[-4, 20], high=[6, -7], mode=mode), [dice.array([3, 5])])


@cases(mode=MODES, channels=[3, 16, 21])
def pad_channels_last(dice, mode, channels):
    x = channels_last(dice.array([2, channels, 9, 35]))
    low, high = [0, dice.pick([0, 0, 2]), 2, 3], [0, 0, 1, 4]
    return trace(lambda w, x: w.pad(x, low=low, high=high, mode=mode), [x])


@cases(dtype=DTYPES)
def pad_dtypes(dice, dtype):
    mode = dice.pick(MODES[1:])
    return trace(
        lambda w, x, value: [
            w.pad(x, value, low=[1, 5], high=[2, 9]),
            w.pad(x, low=[1, 5], high=[2, 9], mode=mode),
        ],
        [dice.array([3, 37], dtype), np.array(dice.pick([-300.7, 3e9, np.nan]), np.float32)],
    )


@cases(dynamic=[False, True])
def pad_empty(dice, dynamic):
    return trace(
        lambda w, empty, x: [
            w.pad(empty, w.constant(1.5), low=[1, 2], high=[0, 9]),
            w.pad(empty, low=[1, 0], high=[1, 0], mode="reflect"),
            w.pad(x, low=[0, -2], high=[0, -3], mode="replicate"),
        ],
        [dice.array([3, 0]), dice.array([2, 5])],
        dynamic=dynamic,
    )


@cases(first=MODES, second=["constant", "reflect"])
def pad_twice(dice, first, second):
    """Two pads are not one pad of their sum."""

    def twice(w, x):
        x = w.pad(x, low=[1, 2], high=[-1, 3], mode=first)
        return w.pad(x, low=[2, -1], high=[2, 4], mode=second)

    return trace(twice, [dice.array([4, 19])])
