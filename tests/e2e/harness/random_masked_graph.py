"""Makes a random graph over masked tensors from a seed."""

import math

import numpy as np

from cases import indexing, masks, pad, reductions
from cases.elementwise import takes
from harness.catalog import PATTERNS
from harness.random_graph import NAMES, Builder
from oracle.dtypes import is_float
from oracle.elementwise import BINARY, UNARY
from oracle.masks import get_mask, is_masked
from oracle.reductions import REDUCTIONS


class _MaskedBuilder(Builder):
    def __init__(self, seed):
        super().__init__(f"masked {seed}")
        # For the arguments that nothing reads but through a mask: where it is false.
        self.covered = {}
        # Once a mask follows from an inexact value, the oracle cannot tell that two are the same.
        self.knows_masks = True

    def mask(self, shape):
        return self.dice.mask(shape, self.dice.pick(PATTERNS + PATTERNS[:5] * 2))

    def hide(self, x):
        """Masks x without looking at its values."""
        shape, kind = self.shape(x), self.dice.between(0, 2)
        axis = self.dice.between(0, len(shape) - 1) if shape else None
        if kind == 0 and shape:
            sizes = np.delete(shape, axis)[: self.dice.between(0, 2)].tolist()
            lengths = self.dice.choices(sizes, range(shape[axis] + 1)).astype(np.int32)
            return self.w.from_lengths(x, self.source(lengths), axis=axis)
        if kind == 1 and shape:
            axes = axis, self.dice.between(0, len(shape) - 1)
            i, j = (self.w.iota(sizes=self.sizes(shape), axis=a, dtype=np.int32) for a in axes)
            return self.w.masked_tensor(x, self.w.le(i, self.w.add(j, j)))
        small = [self.dice.pick([n, n, 1]) for n in shape][self.dice.between(0, 1) :]
        return self.w.masked_tensor(x, self.source(self.mask(small)))

    def masked_source(self, array):
        number = len(self.inputs)
        if self.dice.flip():
            x = self.argument(self.dice.masked(array, self.mask(array.shape)))
        else:
            x = self.hide(self.argument(array))
        self.covered[number] = ~get_mask(self.w.values[x])
        return x

    first = masked_source

    def operand(self, array):
        return self.dice.pick([self.masked_source, self.source])(array)

    def how_masks_combine(self, name, *operands):
        given = [get_mask(self.w.values[x]) for x in operands if x.masked]
        agree = self.knows_masks and all(np.all(mask == given[0]) for mask in given)
        options = ["intersection", *["union"] * (name in masks.WITH_IDENTITY), *[None] * 3 * agree]
        return {"masks": self.dice.pick(options)}

    def by_value(self, x):
        self.knows_masks &= self.exact(x)
        if self.dice.flip() or not takes("gt", x):
            return self.w.from_nans(x)
        return self.w.masked_tensor(x, self.w.get_data(self.w.gt(x, self.w.constant(-0.3))))

    def sparse(self, x):
        """Adds a few entries to x."""
        shape = self.shape(x)
        if len(shape) < 2 or 0 in shape:
            return None
        values = self.source(self.dice.array([9, *shape[2:]], NAMES[x.dtype]))
        if self.dice.flip():
            op, places = "from_coo", [masks.coo(self.dice, shape[:2], 9)]
        else:
            op, places = "from_csr", masks.csr(self.dice, *shape[:2], 9)
        places = [self.argument(array, static=True) for array in places]
        return self.w.add(x, self.w.op(op, *places, values, sizes=shape), masks="union")

    def unmask(self, x):
        name = self.dice.pick(["get_data", "get_mask", "to_tensor"])
        return self.w.op(name, x, *[self.source(self.dice.array([]))] * (name == "to_tensor"))

    def equal(self, x):
        return self.w.where(self.w.equal(x, self.w.get_data(x)), x, self.partner(x, NAMES[x.dtype]))

    def broadcast_to(self, x):
        sizes = [self.dice.pick([-1, 3 if n == 1 else n]) for n in self.shape(x)]
        return self.w.broadcast_to(x, sizes=[2] * (len(sizes) < 4) + sizes)

    def masked_pad(self, x):
        if 0 not in self.shape(x):
            low, high = pad.amounts(self.dice, self.shape(x), self.dice.pick(["narrow", "crop"]))
            return self.w.pad(x, low=low, high=high, mode="masked")

    def reduce(self, x):
        name, rank = self.dice.pick(REDUCTIONS), len(x.shape)
        if not reductions.takes(name, x) or (0 in self.shape(x) and not x.masked):
            return None
        axes = self.dice.sample(range(rank), min(rank, self.dice.pick([0, 1, 1, 1, 1, 2, 2, 5])))
        options = {
            "var": {"correction": self.dice.pick([None, 0])},
            "norm": {"ord": self.dice.pick([None, 0, 1, 3, -1, np.inf])},
        }
        keepdim = len(axes) == rank or self.dice.flip()
        y = self.w.op(name, x, axes=axes, keepdim=keepdim, **options.get(name, {}))
        # Statistics often go back into the tensor that they came from.
        if keepdim and self.dice.flip() and takes("mul", x, y) and y.dtype == x.dtype:
            return self.w.mul(x, y, **self.how_masks_combine("mul", x, y))
        return y

    def matrix_norm(self, x):
        if len(x.shape) > 1:
            axes, order = self.dice.sample(range(len(x.shape)), 2), [None, 1, -1, np.inf, -np.inf]
            return self.w.matrix_norm(x, axes=axes, keepdim=True, ord=self.dice.pick(order))

    def along_an_axis(self, x):
        name = self.dice.pick(["cumsum", *["softmax", "log_softmax"] * is_float(x.dtype)])
        return self.w.op(name, x, axis=self.dice.between(-len(x.shape), len(x.shape) - 1))

    def normalize(self, x):
        if not is_float(x.dtype):
            return None
        shape, axis = self.shape(x), self.dice.between(0, len(x.shape) - 1)
        by_channel = len(shape) > 1 and self.dice.flip()
        parameters = {
            key: self.source(self.dice.array(shape[1:2] if by_channel else shape[axis:]))
            for key in ("weight", "bias")
            if self.dice.flip()
        }
        if not by_channel:
            return self.w.op(self.dice.pick(["layer_norm", "rms_norm"]), x, **parameters, axis=axis)
        kind = self.dice.between(0, 3 if len(shape) > 2 else 1)
        if kind == 0:
            mean, variance = (self.source(self.dice.uniform(shape[1:2], 0.5, 2)) for _ in "mv")
            return self.w.batch_norm(x, mean=mean, variance=variance, **parameters)
        if kind == 1:
            return self.w.group_norm(x, groups=math.gcd(shape[1], 6), **parameters)
        return self.w.instance_norm(x, **parameters)

    def matmul(self, x):
        if x.dtype == np.bool_:
            return None
        shape, n = self.shape(x), self.dice.pick([1, 3, 8, 19])
        if len(shape) > 1 and self.dice.flip():
            return self.w.matmul(self.operand(self.dice.array([n, shape[-2]], NAMES[x.dtype])), x)
        return self.w.matmul(x, self.operand(self.dice.array([shape[-1], n], NAMES[x.dtype])))

    def einsum(self, x):
        if x.dtype == np.bool_:
            return None
        shape, axis = self.shape(x), self.dice.between(0, len(x.shape) - 1)
        letters = "abcdefghijkl"[: len(shape)]
        kept = "".join(self.dice.sample(letters + "z", self.dice.between(1, len(shape))))
        y = self.operand(self.dice.array([3, shape[axis]], NAMES[x.dtype]))
        return self.w.einsum(x, y, equation=f"{letters},z{letters[axis]}->{kept}")

    def attention(self, x):
        if len(x.shape) < 2 or not is_float(x.dtype):
            return None
        *_, rows, depth = self.shape(x)
        key, value = (self.source(self.dice.array([9, n], NAMES[x.dtype])) for n in (depth, 5))
        how = {"mask": self.source(self.mask([rows, 9])), "causal": self.dice.flip()}
        return self.w.attention(self.w.get_data(x), key, value, **how)

    def is_image(self, x):
        return 3 <= len(x.shape) <= 5 and 0 not in self.shape(x) and is_float(x.dtype)

    def pool(self, x):
        if not self.is_image(x):
            return None
        window = [self.dice.between(1, 3) for _ in x.shape[2:]]
        how = {
            "window": window,
            "strides": [self.dice.between(1, 2) for _ in window],
            "low": [n // 2 for n in window],
            "high": [(n - 1) // 2 for n in window],
        }
        # The oracle cannot tell which of two inexact values is the larger.
        choosing = ["max_pool_indices", "max_pool_take", "maxpool_grad"] * self.exact(x)
        name = self.dice.pick(["max_pool", "avg_pool", "avgpool_grad", *choosing * 2])
        shape = self.shape(x)
        if name.endswith("grad"):
            shape[2:] = [-(-n // step) for n, step in zip(shape[2:], how["strides"], strict=True)]
        others = [self.operand(self.dice.array(shape))] if name[-4:] in ("grad", "take") else []
        return self.w.op(name, x, *others, **how)

    def index(self, x):
        shape, axis = self.shape(x), self.dice.between(0, len(x.shape) - 1)
        if 0 in shape or not is_float(x.dtype):
            return None
        kind = self.dice.between(0, 2)
        if kind == 0:
            return self.w.sum_to(x, sizes=[self.dice.pick([n, 1]) for n in shape])
        count, limit = (5, shape[axis]) if kind == 1 else (shape[axis], 4)
        indices = self.source(self.dice.choices([count], range(limit)).astype(np.int32))
        if kind == 1:
            return self.w.index_select(x, indices, axis=axis)
        return self.w.index_sum(x, indices, axis=axis, sizes=[limit])

    def index_elements(self, x):
        shape, axis = self.shape(x), self.dice.between(0, len(x.shape) - 1)
        kind, is_real = self.dice.between(0, 2), x.dtype.kind != "c"
        if kind == 0 and is_real and self.exact(x) and self.knows_masks:
            k = self.dice.between(min(shape[axis], 1), shape[axis])
            top = self.w.topk_indices(x, axis=axis, k=self.sizes([k]), smallest=self.dice.flip())
            return self.w.gather(x, top, axis=axis)
        places = indexing.indices_for(self.dice, shape, axis, 5)
        indices = self.source(places)
        if kind == 1:
            last = self.w.from_size(self.w.arith("subi", self.w.size(x, axis), 1))
            return self.w.gather(x, self.w.sub(last, indices), axis=axis)
        values = self.operand(self.dice.array(places.shape, NAMES[x.dtype]))
        reduce = self.dice.pick(indexing.REDUCES[: 5 if is_real else 3])
        return self.w.scatter(x, indices, values, axis=axis, reduce=reduce)

    def adjoint(self, x):
        """The gradient ops that take no mask, with x as their `dy`."""
        if not self.is_image(x):
            return None
        dy, (n, c, *points) = self.w.get_data(x), self.shape(x)
        sizes, ones = [self.dice.between(1, 6) for _ in points], [1] * len(points)
        kind = self.dice.between(0, 3 if len(points) > 1 else 2)
        if kind == 0:
            weights = self.source(self.dice.array([c, 3, *[2] * len(points)], NAMES[x.dtype]))
            return self.w.conv_transpose(dy, weights, sizes=sizes, low=ones)
        if kind == 1:
            image = self.source(self.dice.array([n, 3, *sizes], NAMES[x.dtype]))
            return self.w.conv_filter_grad(image, dy, sizes=[2] * len(points), low=ones)
        if kind == 2:
            return self.w.resize_grad(
                dy, **{"from": sizes[:1]}, axes=[2], sizes=points[:1], mode="bilinear"
            )
        grid = self.source(self.dice.uniform([n, *points, len(points)], -1.2, 1.2))
        return self.w.grid_sample_grad(dy, grid, sizes=sizes)

    def steps(self):
        steps = [self.hide, self.by_value, self.sparse, self.unmask, self.equal, self.broadcast_to]
        steps += [
            self.masked_pad,
            self.matrix_norm,
            self.einsum,
            self.attention,
            *[self.reduce] * 9,
        ]
        steps += [self.pool] * 7 + [self.index] * 2 + [self.index_elements] * 4 + [self.adjoint] * 4
        steps += [lambda x: self.unary(x, UNARY), lambda x: self.binary(x, BINARY)] * 4
        return super().steps() + steps + [self.along_an_axis, self.normalize, self.matmul] * 3


def random_masked_graph(seed):
    """The graph's text, and a function that gives its inputs with new data under their masks."""
    builder = _MaskedBuilder(seed)
    text, inputs = builder.build()

    def refilled(fill):
        copies = [array.copy("K") for array in inputs]
        for number, covered in builder.covered.items():
            data = copies[number].data if is_masked(copies[number]) else copies[number]
            np.copyto(data, fill(data.shape, data.dtype), where=covered)
        return copies

    return text, refilled
