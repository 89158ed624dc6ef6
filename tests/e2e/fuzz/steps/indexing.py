import math

from cases import indexing
from fuzz.steps.register import step
from oracle.dtypes import DTYPES, is_float


def _index_dtype(g, limit):
    return g.dice.pick(["i32", "i64", "u32", *["u8"] * (limit < 256)])


def _has_room(g, x, axis, count):
    return math.prod(g.shape(x)) // max(g.shape(x)[axis], 1) * count <= 100_000


@step(2)
def whole_slices(g, x):
    axis, count = g.axis(x), g.length()
    length = g.shape(x)[axis]
    is_sum = g.dice.flip() and is_float(x.dtype)
    taken, limit = (length, count) if is_sum else (count, length)
    if (taken and not limit) or not _has_room(g, x, axis, count):
        return None
    indices = g.source(
        g.dice.choices([taken], max(limit, 1)).astype(DTYPES[_index_dtype(g, limit)])
    )
    if is_sum:
        return g.w.index_sum(x, indices, axis=axis, sizes=g.sizes([limit]))
    return g.w.index_select(x, indices, axis=axis)


@step()
def topk(g, x):
    if x.dtype.kind == "c" or not g.exact(x) or not g.knows_masks:
        return None
    axis = g.axis(x)
    k = g.dice.between(0, min(g.shape(x)[axis], g.dice.pick([3, 20, 200])))
    top = g.w.topk_indices(x, axis=axis, k=g.sizes([k]), smallest=g.dice.flip())
    return g.w.gather(x, top, axis=axis) if g.dice.flip() else top


@step(3)
def elements(g, x):
    shape, axis, count = g.shape(x), g.axis(x), g.length()
    if not _has_room(g, x, axis, count):
        return None
    how = _index_dtype(g, shape[axis]), g.one_in(5)
    places = indexing.indices_for(g.dice, shape, axis, count, *how)
    indices = g.source(places)
    if g.one_in(4):
        last = g.w.from_size(g.w.arith("subi", g.w.size(x, axis), 1))
        return g.w.gather(x, g.w.sub(last, indices), axis=axis)
    if g.one_in(3):
        return g.w.gather(x, indices, axis=axis)
    reduce = g.dice.pick(indexing.REDUCES[: 3 if x.dtype.kind == "c" else 5])
    return g.w.scatter(
        x, indices, g.operand(g.array(places.shape, x.dtype)), axis=axis, reduce=reduce
    )
