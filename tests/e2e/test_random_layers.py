"""Random stacks of layers that take several tiles. WEFT_TEST_SEEDS=2000 runs more of them."""

import os

import numpy as np
import pytest

from cases.conv import arrange, weights_of
from harness import jit
from harness.catalog import Dice
from harness.trace import trace

DEFAULT_SEEDS = 16


def window(dice, sides):
    """Its sizes, and attributes under which it fits any image."""
    kernel, dilations = [dice.pick(sides) for _ in "hw"], [dice.pick([1, 1, 1, 2, 4])] * 2
    reach = (np.subtract(kernel, 1) * dilations).tolist()
    low = [dice.between(0, own + 1) for own in reach]
    high = [max(own - side, 0) + dice.between(0, 1) for own, side in zip(reach, low, strict=True)]
    strides = [dice.pick([1, 1, 2, 3])] * 2
    return kernel, {"low": low, "high": high, "strides": strides, "dilations": dilations}


def conv(dice, channels, groups=1):
    kernel, how = window(dice, dice.pick([[1], [3], [1, 2, 3, 5]]))
    outputs = channels if groups > 1 else dice.pick([2, 9, 16, 24, 50, 96])
    weights, bias = (
        weights_of(dice, "planar", channels // groups, outputs, kernel),
        dice.array([outputs]),
    )
    return outputs, lambda w, x: w.conv(
        x, w.constant(weights), w.constant(bias), **how, groups=groups
    )


def depthwise(dice, channels):
    return conv(dice, channels, channels)


def pool(dice, channels):
    kernel, how = window(dice, [1, 2, 3, 5])
    if dice.flip():
        return channels, lambda w, x: w.avg_pool(x, window=kernel, **how)
    # A window may hold nothing but padding.
    return channels, lambda w, x: w.maximum(w.max_pool(x, window=kernel, **how), w.constant(-9))


def statistics(dice, channels):
    axes = dice.pick([[1], [2, 3], [0, 2, 3], [1, 2, 3], [3]])
    return channels, dice.pick(
        [
            lambda w, x: w.instance_norm(x, eps=0.5),
            lambda w, x: w.softmax(x, axis=1),
            lambda w, x: w.sub(x, w.mean(x, axes=axes, keepdim=True)),
            lambda w, x: w.add(w.abs(x), w.var(x, axes=axes, keepdim=True, correction=0)),
        ]
    )


def activation(dice, channels):
    return channels, dice.pick([lambda w, x: w.abs(x), lambda w, x: w.add(x, w.tanh(x))])


def random_stack(seed):
    dice = Dice(f"layers {seed}")
    first = channels = dice.pick([3, 8, 20, 32])
    layers = []
    for _ in range(dice.between(2, 4)):
        kinds = [depthwise, depthwise, statistics, statistics, pool, activation, conv]
        channels, layer = (dice.pick(kinds) if layers or dice.flip() else conv)(dice, channels)
        layers.append(layer)
    kept = dice.between(0, 2 * len(layers))

    def function(w, x):
        values = [x := layer(w, x) for layer in layers]
        return [x, *values[kept : min(kept + 1, len(values) - 1)]]

    layout = dice.pick(["planar", "channels_last"])
    sides = [1, 6, 23, 45, 70]
    shapes = [[dice.between(1, 2), first, dice.pick(sides), dice.pick(sides)] for _ in range(2)]
    # Of a single row or column, the layout could not be told.
    shapes[0][2:] = dice.pick(sides[1:]), dice.pick(sides[2:])
    return trace(
        function, *[[arrange(layout, dice.array(s))] for s in shapes[: dice.pick([1, 1, 2])]]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_TEST_SEEDS", DEFAULT_SEEDS))))
def test_random_stack(seed):
    jit.check(random_stack(seed))
