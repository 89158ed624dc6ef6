import math

import numpy as np

from cases.conv import weights_of
from fuzz.builder import NAMES
from fuzz.steps.register import step
from oracle import OPS
from oracle.dtypes import is_float

# The interpreter's time grows with this.
MAX_PRODUCTS = 2_500_000


class Window:
    """A window that fits the tensor, which it takes for a batch of images."""

    def __init__(self, g, x):
        dice, shape = g.dice, g.shape(x)
        self.format = "nhwc" if g.one_in(4) else "nchw"
        self.batch, self.channels, *self.sides = self.as_nchw(shape)
        sizes = dice.pick([[1], [3], [3], [1, 2, 3], [1, 2, 3, 4, 5, 7]])
        self.kernel = [dice.pick(sizes) for _ in self.sides]
        self.strides, self.dilations = (
            [dice.pick(choices) for _ in self.sides] if g.one_in(odds) else [1] * len(self.sides)
            for choices, odds in (([1, 2, 2, 2, 3], 2), ([1, 2, 2, 3], 4))
        )
        reach = (np.subtract(self.kernel, 1) * self.dilations).tolist()
        self.low = [dice.pick([0, own // 2, own // 2, own + 1]) for own in reach]
        self.high = [
            max(own + 1 - side - low, dice.pick([0, low, low, 1]))
            for own, side, low in zip(reach, self.sides, self.low, strict=True)
        ]
        room = np.add(self.sides, self.low) + self.high - reach - 1
        self.points = (room // self.strides + 1).tolist()

    def as_nchw(self, shape):
        return shape if self.format == "nchw" else [shape[0], shape[-1], *shape[1:-1]]

    def shape(self, channels, sides):
        if self.format == "nchw":
            return [self.batch, channels, *sides]
        return [self.batch, *sides, channels]

    def is_cheap(self, terms):
        places = max(math.prod(self.points), math.prod(self.sides))
        return self.batch * places * math.prod(self.kernel) * terms <= MAX_PRODUCTS

    def steps(self):
        return {"strides": self.strides, "dilations": self.dilations}


def _is_image(x):
    return 3 <= len(x.shape) <= 5 and is_float(x.dtype)


def _groups_and_outputs(g, channels):
    divisors = [n for n in (2, 3, 4) if channels % n == 0]
    groups = g.dice.pick([1, 1, 1, *divisors[:1], *[channels] * 2 * (0 < channels < 70)])
    return groups, groups * (g.dice.pick([1, 1, 2]) if groups > 4 else g.length())


def _filter(g, window, inputs, outputs, dtype):
    weights = weights_of(g.dice, window.format, inputs, outputs, window.kernel, NAMES[dtype])
    return g.source(g.array(weights.shape, dtype) if g.one_in(4) else weights)


@step(7, is_layer=True)
def conv(g, x):
    if not _is_image(x):
        return None
    window = Window(g, x)
    groups, outputs = _groups_and_outputs(g, window.channels)
    if not window.is_cheap(window.channels // groups * outputs):
        return None
    operands = [_filter(g, window, window.channels // groups, outputs, x.dtype)]
    operands += [g.source(g.array([outputs], x.dtype))] if g.dice.flip() else []
    how = {"low": g.sizes(window.low), "high": window.high}
    if 0 not in window.sides and g.one_in(3):
        fits = np.all(np.subtract(window.kernel, 1) * window.dilations < window.sides)
        how = {"padding": "valid" if fits and g.dice.flip() else "same"}
    how |= window.steps() | {"groups": groups, "format": window.format}
    return g.w.conv(x, *operands, **how, rescale=x.masked and g.dice.flip())


@step(3, is_layer=True)
def conv_adjoint(g, x):
    if not _is_image(x):
        return None
    window = Window(g, x)
    groups, others = _groups_and_outputs(g, window.channels)
    if not window.is_cheap(window.channels // groups * others * math.prod(window.strides)):
        return None
    how = {"low": window.low, **window.steps(), "groups": groups, "format": window.format}
    if g.dice.flip():
        dy = g.source(g.array(window.shape(others, window.points), x.dtype))
        return g.w.conv_filter_grad(g.plain(x), dy, sizes=g.sizes(window.kernel), **how)
    weights = _filter(g, window, others // groups, window.channels, x.dtype)
    sizes = [
        max(n + g.dice.between(-2, 2), 1)
        for n in np.multiply(window.sides, window.strides).tolist()
    ]
    return g.w.conv_transpose(g.plain(x), weights, sizes=g.sizes(sizes), **how)


@step(7, is_layer=True)
def pool(g, x):
    if not _is_image(x):
        return None
    window = Window(g, x)
    if 0 in window.sides or not window.is_cheap(4 * window.channels):
        return None
    # The oracle cannot tell which of two inexact values is the larger.
    choosing = ["max_pool_indices", "max_pool_take", "maxpool_grad"] * g.exact(x)
    name = g.dice.pick(["max_pool", "max_pool", "avg_pool", "avg_pool", "avgpool_grad", *choosing])
    how = {"window": window.kernel, "low": window.low, "high": window.high, **window.steps()}
    how |= {"ceil_mode": g.one_in(4), "format": window.format}
    how |= {"exclude_padding": g.dice.flip()} if name.startswith("avg") else {}
    shape = OPS["avg_pool"](g.w.values[x], **how).shape if name.endswith("grad") else g.shape(x)
    others = [g.operand(g.array(shape))] if name.endswith(("grad", "take")) else []
    return g.w.op(name, x, *others, **how)
