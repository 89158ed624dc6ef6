"""gather, scatter, topk_indices and from_size."""

import numpy as np

from harness.catalog import cases
from harness.trace import trace
from oracle.dtypes import DTYPES, convert, is_float

REDUCES = [None, "sum", "prod", "amax", "amin"]


def indices_for(dice, shape, axis, count, dtype="i32", is_short=False):
    """With repeats. `is_short` leaves out the end of the other axes."""
    sizes = [max(size - 1, 0) if is_short else size for size in shape]
    sizes[axis] = count if shape[axis] else 0
    return dice.choices(sizes, max(shape[axis], 1)).astype(DTYPES[dtype])


def _shapes(dice, dynamic):
    first = [dice.pick([2, 3, 5]), dice.pick([3, 9]), dice.pick([17, 33, 67])]
    return [first, [1, 1, 1], [2, 0, 3], [0, 2, 5], [2, 3, 0]] if dynamic else [first]


@cases(dtype=["f32", "bf16", "u8", "i64", "c128", "bool"], pattern=[None, "half"])
def index_gather(dice, dtype, pattern):
    dynamic = dice.flip()
    how = [(dice.pick(["u8", "i32", "u64"]), dice.flip()) for _ in range(3)]

    def function(w, x, *indices):
        taken = [w.gather(x, own, axis=a) for own, a in zip(indices, [0, -2, 2], strict=True)]
        return [*taken, w.from_size(w.arith("subi", w.size(x, 1), 2**40))]

    calls = [
        [
            dice.masked(dice.array(shape, dtype), pattern),
            *[indices_for(dice, shape, axis, 19, *how[axis]) for axis in range(3)],
        ]
        for shape in _shapes(dice, dynamic)
    ]
    return trace(function, *calls, dynamic=dynamic)


@cases(dtype=["f32", "f16", "f64", "i8", "u64", "c64", "bool"], masked=["none", "some"])
def index_scatter(dice, dtype, masked):
    dynamic, axis, is_short = dice.flip(), dice.between(-3, 2), dice.flip()
    patterns = dice.pick([["half"] * 2, ["few", None], [None, "half"]])
    patterns = patterns if masked == "some" else [None] * 2

    def function(w, x, indices, values):
        reduces = REDUCES[:3] if dtype == "c64" else REDUCES
        return [w.scatter(x, indices, values, axis=axis, reduce=reduce) for reduce in reduces]

    calls = []
    for shape in _shapes(dice, dynamic):
        indices = indices_for(dice, shape, axis, dice.pick([7, 20]), "u16", is_short)
        x, values = (dice.array(own, dtype) for own in (shape, indices.shape))
        if is_float(x.dtype):
            x.flat[::23] = values.flat[::29] = np.nan
        calls.append([dice.masked(x, patterns[0]), indices, dice.masked(values, patterns[1])])
    return trace(function, *calls, dynamic=dynamic)


@cases(shape=[(0, 3), (3, 0), (3, 2)])
def index_empty(dice, shape):
    """Static sizes, and no indices."""

    def function(w, x, indices):
        taken = w.gather(x, indices, axis=1)
        sent = w.scatter(x, indices, taken, axis=1, reduce="prod")
        return [taken, sent, w.topk_indices(x, axis=1, k=[0])]

    return trace(function, [dice.masked(dice.array(shape)), indices_for(dice, shape, 1, 0)])


@cases(axis=[0, 1])
def index_scatter_many_tasks(dice, axis):
    def function(w, x, indices, values):
        return [w.scatter(x, indices, values, axis=axis, reduce=r) for r in REDUCES[:3]]

    x = dice.array([70, 300] if axis == 0 else [300, 70])
    indices = indices_for(dice, x.shape, axis, 150)
    return trace(function, [x, indices, dice.array(indices.shape)])


@cases(dtype=["f32", "f16", "f64", "i8", "u32", "i64", "u64", "bool"], pattern=[None, "half"])
def index_topk(dice, dtype, pattern):
    """Rows of 150 are sorted by their bytes, and shorter ones by counting."""
    dynamic, axis = dice.flip(), dice.between(-3, 2)

    def function(w, x):
        whole = w.size(x, axis)
        top = w.topk_indices(x, axis=axis, k=[w.arith("minsi", whole, 3)], smallest=smallest)
        ordered = w.topk_indices(x, axis=axis, k=[whole], smallest=not smallest)
        return [top, w.gather(x, top, axis=axis), ordered]

    smallest, calls = dice.flip(), []
    for others, length in zip(_shapes(dice, dynamic), [150, 1, 17, 49, 0], strict=False):
        shape = [min(size, 5) for size in others]
        shape[axis] = length
        x = dice.array(shape, dtype)
        special = dice.choices(shape, [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0])
        x = np.where(dice.mask(shape), convert(special, x.dtype), x)
        calls.append([dice.masked(x, pattern)])
    return trace(function, *calls, dynamic=dynamic)


@cases(axis=[0, 1])
def index_topk_long_rows(dice, axis):
    """Rows that are random, rising, falling, periodic, all equal, and mostly equal."""

    def function(w, x, k):
        return w.topk_indices(x, axis=axis, k=w.items(k))

    ramp = np.arange(2051)
    rows = [dice.array(ramp.shape), ramp, -ramp, ramp % 80, ramp * 0, ramp % 700 == 699]
    x = np.moveaxis(np.float32(rows), 1, axis).copy()
    return trace(function, *[[x, np.int64([k])] for k in (0, 1, 5, 40, 128, 129, 2051)])


@cases(length=[1, 8, 64])
def index_topk_fused(dice, length):
    """Many rows, with maps before and after, and a mask that is broadcast."""

    def function(w, x, valid):
        scores = w.masked_tensor(w.abs(w.transpose(x, permutation=[1, 0])), valid)
        top = w.topk_indices(scores, axis=1, k=[min(length, 2)])
        return w.neg(w.transpose(top, permutation=[1, 0]))

    return trace(function, [dice.array([length, 700]), dice.mask([length])])
