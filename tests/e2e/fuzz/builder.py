"""What the steps of a random graph draw on: shapes, dtypes, arrays and operands."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

from cases.masks import WITH_IDENTITY
from harness.catalog import AWKWARD, PATTERNS
from harness.memory import channels_last
from harness.trace import Tracer
from oracle.dtypes import DTYPES, FLOATS, convert
from oracle.masks import get_mask

NAMES = {dtype: name for name, dtype in DTYPES.items()}


@dataclass(frozen=True)
class Theme:
    """What holds for a whole graph. Faults need several rare things at once, which this gives."""

    # "small", "empty", "long" for an axis that takes several tiles, or "image" for a layer's input.
    sizes: str
    # "plain", "coarse" for many ties and zeros, or "special" for NaN, infinities and the like.
    values: str
    dynamic: bool
    masked: bool
    # Every float is an f64, so that slopes can be measured.
    doubles: bool

    @staticmethod
    def draw(dice, **fixed):
        drawn = {
            "sizes": dice.pick(["small"] * 12 + ["empty"] * 2 + ["long"] * 3 + ["image"] * 3),
            "values": dice.pick(["plain", "plain", "coarse", "special"]),
            "dynamic": dice.between(0, 2) == 0,
            "masked": dice.between(0, 4) < 2,
            "doubles": False,
        }
        return Theme(**drawn | fixed)


def _special_values(dtype):
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.array([limits.min, limits.min + 1, limits.max, 0, 1, -(limits.min < 0)], dtype)
    limits = ml_dtypes.finfo(dtype)
    ends = [limits.max, limits.smallest_subnormal, limits.tiny, np.inf, 0.0, 1.0]
    return convert(np.array([np.nan, *ends, *np.negative(ends)], np.float64), dtype)


class Builder:
    def __init__(self, dice, theme):
        self.dice, self.theme = dice, theme
        self.w = Tracer(static=not theme.dynamic)
        # The results of the steps so far.
        self.tensors = []
        self.covered = {}
        # Once a mask follows from an inexact value, the oracle cannot tell that two are the same.
        self.knows_masks = True

    def shape(self, x):
        return list(self.w.values[x].shape)

    def exact(self, *tensors):
        """After a sum, whose last bits are open, nothing can be asked of an op that jumps."""
        return not any(self.w.slack[x] for x in tensors)

    def one_in(self, count):
        return self.dice.between(1, count) == 1

    def axes(self, x, count):
        """As many as there are, in any order, and some counted from the end."""
        rank = len(x.shape)
        return [
            axis - rank * self.one_in(4) for axis in self.dice.sample(range(rank), min(rank, count))
        ]

    def axis(self, x):
        return self.axes(x, 1)[0]

    def length(self):
        """Of a new axis."""
        extra = {"empty": [0] * 5, "long": [48, 64, 100, 130], "image": [16, 24, 32, 48, 64]}
        return self.dice.pick(AWKWARD + extra.get(self.theme.sizes, []))

    def first_shape(self):
        dice, kind = self.dice, self.theme.sizes
        if kind == "image":
            sides = [dice.pick([1, 7, 12, 16, 23, 30, 45]) for _ in "hw"]
            return [dice.pick([1, 1, 2]), dice.pick([1, 3, 8, 16, 20, 32]), *sides]
        shape = dice.shape(dice.pick([1, 2, 2, 3, 3, 4, 4, 4, 4, 5, 6]))
        shape = dice.sample(shape, len(shape)) if self.one_in(4) else shape
        axis = dice.between(0, len(shape) - 1)
        if kind == "empty":
            shape[axis] = 0
        if kind == "long":
            others = np.prod(shape) // shape[axis]
            length = dice.pick([64, 127, 256, 513, 1024, 2049, 4100, 20_000, 70_000])
            shape[axis] = max(int(min(length, 70_000 // others)), 1)
        return shape

    def dtype(self, names=("f32",) * 14 + (*FLOATS, *FLOATS, *DTYPES)):
        name = self.dice.pick(names)
        if self.theme.doubles:
            return "c128" if name == "c64" else "f64" if name in FLOATS else name
        return name

    def array(self, shape, dtype="f32"):
        name = self.dtype([dtype]) if isinstance(dtype, str) else NAMES[dtype]
        array = np.asarray(self.dice.array(shape, name))
        if array.dtype == np.bool_ or self.theme.values == "plain":
            return array
        if self.theme.values == "coarse":
            return convert(
                self.dice.choices(shape, [-2, -1, -0.5, 0, 0, 0.5, 1, 1, 3]), array.dtype
            )
        special = self.dice.choices(shape, _special_values(array.dtype))
        return np.where(
            self.dice.mask(shape, self.dice.pick(["few", "few", "half"])), special, array
        )

    def mask(self, shape):
        return self.dice.mask(shape, self.dice.pick(PATTERNS + PATTERNS[:5] * 2))

    def argument(self, array, static=False):
        if array.ndim > 2 and self.dice.flip():
            array = channels_last(array)
        elif array.ndim > 1 and self.one_in(6):
            order = self.dice.sample(range(array.ndim), array.ndim)
            array = array.transpose(order).copy().transpose(np.argsort(order))
        is_open = self.theme.dynamic and not static
        return self.w.argument(array, ["?" * (is_open and self.dice.flip()) for _ in array.shape])

    def source(self, array):
        """A plain argument, or a constant."""
        return self.w.constant(array) if self.one_in(3) else self.argument(array)

    def masked_source(self, array):
        if self.dice.flip():
            given = x = self.argument(self.dice.masked(array, self.mask(array.shape)))
        else:
            x = self.hide(given := self.argument(array))
        self.covered[given.name] = ~get_mask(self.w.values[x])
        return x

    def operand(self, array):
        """For a place that takes a masked tensor."""
        return (self.masked_source if self.theme.masked and self.dice.flip() else self.source)(
            array
        )

    def partner(self, x, dtype=None):
        """A tensor that broadcasts with x: an earlier one, or a new one."""
        earlier = [y for y in self.tensors if self.shape(y) == self.shape(x)]
        earlier = [y for y in earlier if dtype is None or y.dtype == dtype]
        if earlier and self.dice.flip():
            return self.dice.pick(earlier)
        shape = [self.dice.pick([n, n, 1]) for n in self.shape(x)][self.dice.between(0, 3) :]
        if dtype is None:
            dtype = self.dice.pick([x.dtype, x.dtype, "f32", self.dtype()])
        return self.operand(self.array(shape, dtype))

    def sizes(self, values):
        """As numbers, or now and then as operands."""
        if not values or not self.one_in(6):
            return values
        return self.w.items(self.argument(np.array(values, np.int64), static=True))

    def hide(self, x):
        """Masks x without looking at its values."""
        shape, kind = self.shape(x), self.dice.between(0, 2)
        if kind == 0 and shape:
            axis = self.axis(x)
            sizes = np.delete(shape, axis)[: self.dice.between(0, 2)].tolist()
            lengths = self.dice.choices(sizes, range(shape[axis] + 1)).astype(np.int32)
            return self.w.from_lengths(x, self.source(lengths), axis=axis)
        if kind == 1 and shape:
            i, j = (
                self.w.iota(sizes=self.sizes(shape), axis=self.axis(x), dtype=np.int32)
                for _ in "ij"
            )
            return self.w.masked_tensor(x, self.w.le(i, self.w.add(j, j)))
        small = [self.dice.pick([n, n, 1]) for n in shape][self.dice.between(0, 1) :]
        return self.w.masked_tensor(x, self.source(self.mask(small)))

    def plain(self, x):
        return self.w.get_data(x) if x.masked else x

    def how_masks_combine(self, name, *operands):
        given = [get_mask(self.w.values[x]) for x in operands if x.masked]
        if not given:
            return None
        agree = self.knows_masks and all(np.all(mask == given[0]) for mask in given)
        rules = ["intersection", *["union"] * (name in WITH_IDENTITY), *[None] * 3 * agree]
        return self.dice.pick(rules)
