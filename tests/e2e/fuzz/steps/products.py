import math

import numpy as np

from fuzz.steps.register import step
from fuzz.steps.windows import MAX_PRODUCTS
from oracle.dtypes import is_float


def _takes(g, x, length):
    return x.dtype != np.bool_ and math.prod(g.shape(x)) * length <= MAX_PRODUCTS // 4


@step(4, is_layer=True)
def matmul(g, x):
    shape, n = g.shape(x), g.length()
    if not _takes(g, x, n):
        return None
    batch = [g.dice.pick([size, size, 1]) for size in shape[:-2]] if g.one_in(3) else []
    if len(shape) > 1 and g.one_in(3):
        return g.w.matmul(g.operand(g.array([*batch, n, shape[-2]], x.dtype)), x)
    other = [shape[-1]] if g.one_in(6) else [*batch, shape[-1], n]
    return g.w.matmul(x, g.operand(g.array(other, x.dtype)))


@step()
def einsum(g, x):
    shape, n = g.shape(x), g.dice.pick([1, 3, 8])
    if not _takes(g, x, n):
        return None
    letters = "abcdefghijkl"[: len(shape)]
    shared = g.dice.sample(range(len(shape)), min(len(shape), g.dice.between(1, 2)))
    kept = "".join(g.dice.sample(letters + "z", g.dice.between(0, len(shape))))
    y = g.operand(g.array([n, *[shape[axis] for axis in shared]], x.dtype))
    second = "".join(letters[axis] for axis in shared)
    return g.w.einsum(x, y, equation=f"{letters},z{second}->{kept}")


@step(2, least_rank=2)
def attention(g, x):
    keys, width = g.length(), g.length()
    *batch, rows, depth = g.shape(x)
    if (
        not is_float(x.dtype)
        or not _takes(g, x, keys * max(width // max(depth, 1), 1))
        or not depth
    ):
        return None
    batch = batch if g.dice.flip() else []
    key, value = (g.source(g.array([*batch, keys, n], x.dtype)) for n in (depth, width))
    mask = g.dice.pick([None, g.mask([rows, keys]), g.mask([keys]), g.array([rows, keys], x.dtype)])
    how = {"mask": None if mask is None else g.source(mask), "causal": g.dice.flip()}
    return g.w.attention(g.plain(x), key, value, **how)
