"""Makes a random graph over plain maps and conv from a seed."""

import math

import numpy as np

from cases import pad, resize, sampling
from cases.conv import weights_of
from cases.elementwise import BINARY, takes
from harness.catalog import Dice
from harness.memory import channels_last
from harness.trace import Tracer
from oracle.dtypes import DTYPES, FLOATS, is_float

NAMES = {dtype: name for name, dtype in DTYPES.items()}
_USUAL = ["f32"] * 12 + FLOATS * 2 + list(DTYPES)
MAX_ELEMENTS = 20_000


class Builder:
    """Each step extends one tensor, or returns None where its op does not apply.

    A step that jumps (a comparison, a cast to an integer, a division, a choice of pixel) gets only
    operands that are exact. After a sum, whose last bits are open, nothing could be asked of it.
    """

    def __init__(self, seed):
        self.dice = Dice(f"graph {seed}")
        self.dynamic = self.dice.flip()
        self.w = Tracer(static=not self.dynamic)
        self.inputs, self.tensors = [], []

    def shape(self, x):
        return list(self.w.values[x].shape)

    def exact(self, *tensors):
        return not any(self.w.slack[x] for x in tensors)

    def argument(self, array, static=False):
        if array.ndim > 2 and self.dice.flip():
            array = channels_last(array)
        sizes = ["?" * (self.dynamic and not static and self.dice.flip()) for _ in array.shape]
        self.inputs.append(array)
        return self.w.argument(array, sizes)

    def source(self, array):
        return self.dice.pick([self.argument, self.argument, self.w.constant])(array)

    # A subclass may mask the first tensor, and the operands that can have a mask.
    first, operand = argument, source

    def how_masks_combine(self, name, *operands):
        return {}

    def sizes(self, values):
        """As numbers, or now and then as operands."""
        if self.dice.between(0, 3):
            return values
        return self.w.items(self.argument(np.array(values, np.int64), static=True))

    def partner(self, x, dtype=None):
        """A tensor that broadcasts with x: an earlier one, or a new one."""
        earlier = [y for y in self.tensors if self.shape(y) == self.shape(x)]
        if dtype is None and earlier and self.dice.flip():
            return self.dice.pick(earlier)
        shape = [self.dice.pick([n, n, 1]) for n in self.shape(x)][self.dice.between(0, 3) :]
        return self.operand(
            self.dice.array(shape, dtype or self.dice.pick([NAMES[x.dtype], "f32"]))
        )

    def binary(self, x, names=BINARY[:4] * 2 + BINARY):
        name = self.dice.pick(names)
        x, y = self.dice.sample([x, self.partner(x)], 2)
        jumps = name == "div" or name in BINARY[6:]
        kinds = {x.dtype.kind, y.dtype.kind}
        no_common_dtype = "i" in kinds and np.uint64 in (x.dtype, y.dtype)
        if takes(name, x, y) and not no_common_dtype and (self.exact(x, y) or not jumps):
            return self.w.op(name, x, y, **self.how_masks_combine(name, x, y))

    def unary(self, x, names=("neg", "abs")):
        name = self.dice.pick(names)
        return self.w.op(name, x) if takes(name, x) else None

    def clamp(self, x):
        if takes("clamp", x):
            ends = [self.partner(x, NAMES[x.dtype]) for _ in range(2)]
            return self.w.clamp(x, *ends, **self.how_masks_combine("clamp", x, *ends))

    def where(self, x):
        return self.w.where(self.partner(x, "bool"), x, self.partner(x, NAMES[x.dtype]))

    def to(self, x):
        dtype = DTYPES[self.dice.pick(_USUAL if self.exact(x) else FLOATS)]
        formats = [None, "contiguous", *["channels_last"] * (len(x.shape) > 2)]
        return self.w.to(x, dtype=dtype, memory_format=self.dice.pick(formats))

    def transpose(self, x):
        return self.w.transpose(x, permutation=self.dice.sample(range(len(x.shape)), len(x.shape)))

    def reshape(self, x):
        left, sizes = math.prod(self.shape(x)), []
        for _ in range(self.dice.pick([1, 2, 3, 3, 3, 4])):
            sizes.append(self.dice.pick([n for n in range(1, 10) if left % n == 0]))
            left //= sizes[-1]
        return self.w.reshape(x, to=[*self.sizes(sizes), -1])

    def slice(self, x):
        axis = self.dice.between(0, len(x.shape) - 1)
        n, step = self.shape(x)[axis], self.dice.pick([1, 1, 2, 3, -1, -2])
        ends = [self.dice.between(0, n // 3), self.dice.between(2 * n // 3 + 1, n + 1)]
        start, stop = self.sizes(ends if step > 0 else [ends[1], ends[0] - n - 1])
        return self.w.slice(x, axes=[axis], starts=[start], stops=[stop], steps=[step])

    def concat(self, x):
        axis, shape = self.dice.between(0, len(x.shape) - 1), self.shape(x)
        shape[axis] = self.dice.between(0, 9)
        other = self.operand(self.dice.array(shape, NAMES[x.dtype]))
        return self.w.concat(*self.dice.sample([x, other, x], self.dice.between(2, 3)), axis=axis)

    def pad(self, x):
        shape = self.shape(x)
        if 0 in shape:
            return None
        amounts = pad.amounts(self.dice, shape, self.dice.pick(["narrow"] * 3 + ["wide", "crop"]))
        axes = self.dice.sample(range(len(shape)), min(len(shape), 2))
        low, high = ([n * (axis in axes) for axis, n in enumerate(side)] for side in amounts)
        mode = self.dice.pick(pad.MODES)
        value = [self.operand(self.dice.array([]))] if mode == "constant" else []
        return self.w.pad(x, *value, low=self.sizes(low), high=high, mode=mode)

    def resize(self, x):
        x = self.w.get_data(x) if x.masked else x
        axes = self.dice.sample(range(len(x.shape)), min(len(x.shape), self.dice.between(1, 2)))
        method = self.dice.pick(resize.METHODS[1:] + ["bilinear"] * 4 * is_float(x.dtype))
        attributes = resize.how(method, self.dice.pick(resize.COORDINATES), len(axes))
        if self.dice.flip() and 0 not in self.shape(x):
            target = {"sizes": self.sizes([self.dice.between(1, 20) for _ in axes])}
        else:
            target = {"scales": [self.dice.pick(resize.SCALES[1:-1]) for _ in axes]}
        return self.w.resize(x, axes=axes, **target, **attributes)

    def grid_sample(self, x):
        n, rank = self.shape(x)[0], len(x.shape) - 2
        if rank not in (2, 3) or 0 in self.shape(x) or x.dtype.kind == "c":
            return None
        sizes, mode = self.dice.shape(rank), self.dice.pick(sampling.MODES)
        if mode != "nearest" and self.dice.flip():
            theta = self.source(self.dice.uniform([n, rank, rank + 1], -1, 1))
            grid = self.w.affine_grid(theta, sizes=self.sizes(sizes))
        else:
            grid = self.operand(self.dice.array([n, *sizes, rank], self.dice.pick(FLOATS)))
            grid = self.w.mul(grid, self.w.constant(0.75)) if self.dice.flip() else grid
        attributes = self.dice.pick(sampling.GRIDS.values())
        padding = self.dice.pick(sampling.PADDINGS + ["masked"] * 2 * x.masked)
        return self.w.grid_sample(x, grid, mode=mode, padding=padding, **attributes)

    def conv(self, x):
        rank, layout = len(x.shape) - 2, self.dice.pick(["nchw", "nchw", "nhwc"])
        if not 1 <= rank <= 3 or 0 in self.shape(x) or not is_float(x.dtype):
            return None
        channels, dtype = self.shape(x)[1 if layout == "nchw" else -1], NAMES[x.dtype]
        groups = self.dice.pick([1, 1, channels])
        outputs = groups * self.dice.pick([1, 2] if groups > 1 else [1, 3, 8, 17])
        kernel = [self.dice.between(1, 3) for _ in range(rank)]
        operands = [weights_of(self.dice, layout, channels // groups, outputs, kernel, dtype)]
        operands += [self.dice.array([outputs], dtype)] * self.dice.flip()
        steps = {
            key: [self.dice.pick([1, 1, 2]) for _ in kernel] for key in ("strides", "dilations")
        }
        attributes = {"padding": "same", **steps, "groups": groups, "format": layout}
        attributes["rescale"] = x.masked and self.dice.flip()
        return self.w.conv(x, *map(self.source, operands), **attributes)

    def steps(self):
        steps = [self.unary, self.clamp, self.where, self.transpose, self.reshape, self.slice]
        steps += [self.concat, self.resize, self.to, *[self.pad, self.grid_sample] * 2]
        return steps + [self.binary, self.conv] * 3

    def build(self):
        steps = self.steps()
        shape = self.dice.shape(self.dice.pick([2, 3, 4, 4, 4, 5]))
        self.tensors.append(self.first(self.dice.array(shape, self.dice.pick(_USUAL))))
        length = self.dice.between(3, 9)
        while len(self.tensors) < length:
            x = self.dice.pick([self.tensors[-1]] * 2 * length + self.tensors)
            y = self.dice.pick(steps)(x)
            if y is not None and math.prod(self.shape(y)) <= MAX_ELEMENTS:
                self.tensors.append(y)
        results = [self.tensors[-1], *self.dice.sample(self.tensors[1:-1], self.dice.flip())]
        return self.w.graph.text(*results), self.inputs


def random_graph(seed):
    """The graph's text, and inputs for it."""
    return Builder(seed).build()
