"""Reductions and cumsum. A pattern of None stands for a plain tensor."""

import numpy as np

from harness.catalog import AWKWARD, PATTERNS, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import DTYPES, convert
from oracle.reductions import REDUCTIONS

ORDERED = ["amin", "amax", "argmin", "argmax", "median"]
# One for each way in which values are combined.
KINDS = ["sum", "amax", "argmin", "var"]
NAN, INF = np.nan, np.inf


def takes(name, x):
    return x.dtype.kind != "c" or name not in [*ORDERED, "logsumexp"]


def reduce(w, x, names=REDUCTIONS, **where):
    """`all` and `any` get a comparison, so that they give both answers."""
    limits = {"all": -1.3, "any": 1.3} if x.dtype == np.float32 else {}
    return [
        w.op(name, w.gt(x, w.constant(limits[name])) if name in limits else x, **where)
        for name in names
        if takes(name, x)
    ]


def values(dice, shape, dtype="f32"):
    """Of either sign, and near 1 in magnitude or small and odd, so that a product lasts."""
    kind = DTYPES[dtype].kind
    if kind == "b":
        return dice.array(shape, dtype)
    if kind in "iu":
        odd = list(range(-99 if kind == "i" else 1, 100, 2))
        return dice.choices(shape, [0, *odd]).astype(DTYPES[dtype])
    normal = dice.array(shape, "c128" if kind == "c" else "f64")
    return convert(normal / np.abs(normal) * np.exp(dice.array(shape, "f64") / 5), DTYPES[dtype])


def patterns(masked):
    return PATTERNS if masked else [None]


AXES = {
    "inner": [-1],
    "middle": [1],
    "outer": [0],
    "last_two": [2, 1],
    "first_two": [0, 1],
    "apart": [0, -1],
    "all": None,
    "none": [],
}


@cases(axes=AXES, masked=[False, True])
def reduce_axes(dice, axes, masked):
    shape = [dice.pick([3, 5]), dice.pick([2, 7, 9]), dice.pick([17, 33, 67])]
    calls = [[dice.masked(values(dice, shape), pattern)] for pattern in patterns(masked)]
    keepdim = dice.flip()
    return trace(lambda w, x: reduce(w, x, axes=AXES[axes], keepdim=keepdim), *calls)


@cases(axes=["inner", "outer", "apart", "all"], masked=[False, True])
def reduce_dynamic(dice, axes, masked):
    """Every length around the vector widths, in the first axis and in the last."""
    lengths = [*AWKWARD, 32, 63, 64, 65, 129, 257]
    shapes = [[dice.pick(AWKWARD[:6]), dice.between(1, 3), n] for n in lengths]
    shapes += [shape[::-1] for shape in shapes]
    calls = [[dice.masked(values(dice, shape), dice.pick(patterns(masked)))] for shape in shapes]
    names = [*KINDS, *dice.sample([name for name in REDUCTIONS if name not in KINDS], 4)]
    return trace(lambda w, x: reduce(w, x, names, axes=AXES[axes]), *calls)


@cases(length=[1, 2, 3, 4, 7, 8, 9, 16, 17])
def reduce_short(dice, length):
    """A static axis that is no longer than a vector or two, beside a long one."""

    def function(w, x, y):
        names = dice.sample(KINDS, 4)
        return [*reduce(w, x, names[:2], axes=[1]), *reduce(w, y, names[2:], axes=[0])]

    return trace(function, [dice.masked(values(dice, s)) for s in ([37, length], [length, 37])])


@cases(dtype=[name for name in DTYPES if name != "f32"])
def reduce_dtypes(dice, dtype):
    """Each op once on a masked tensor and once on a plain one, along different axes."""
    x, axis = values(dice, [19, 21], dtype), dice.between(0, 1)

    def function(w, masked, plain):
        results = [*reduce(w, masked, axes=[axis]), *reduce(w, plain, axes=[1 - axis])]
        return [*results, w.cumsum(masked, axis=axis), w.cumsum(plain, axis=1 - axis)]

    return trace(function, [dice.masked(x, "planes"), x])


@cases(dtype=["i8", "u32", "i64", "u64"])
def reduce_whole_range(dice, dtype):
    """Sums wrap around, and a dtype's own ends are no sign of a masked element."""
    x = dice.array([6, 35], dtype) | 1
    x[0], x[1] = np.iinfo(x.dtype).min, np.iinfo(x.dtype).max
    names = ["sum", "prod", *ORDERED]
    return trace(lambda w, x: reduce(w, x, names, axes=[1]), [dice.masked(x)])


@cases(axes=[(1,), (2, 3), (0, 2, 3)])
def reduce_channels_last(dice, axes):
    x = dice.masked(channels_last(values(dice, [2, dice.pick([3, 19]), 5, 9])), "most")
    return trace(lambda w, x: reduce(w, x, [*KINDS, "median"], axes=list(axes)), [x])


@cases(shape=[(2, 300_007), (300_007, 2), (1100, 301)], masked=[False, True])
def reduce_long(dice, shape, masked):
    """Slices so long, and so few, that each is split over the threads."""
    axes = [shape.index(max(shape))] if min(shape) == 2 else None
    x = dice.masked(dice.uniform(shape, -1, 3), "runs" if masked else None)
    names = [*KINDS, "mean", "logsumexp", "median"]
    return trace(lambda w, x: reduce(w, x, names, axes=axes), [x], dynamic=dice.flip())


def special_rows(dice, length, dtype="f32"):
    """Rows of ties, with a few NaNs or infinities among them, and rows of those alone."""
    extras = [[], [NAN], [NAN, NAN], [INF], [INF, INF], [-INF], [INF, -INF], [NAN, INF], [0.0]]
    rows = dice.choices([3 * len(extras), length], [-1.0, 0.5, 2.0])
    for row, extra in zip(rows, 3 * extras, strict=True):
        row[dice.sample(range(length), len(extra))] = extra
    alike = [[value] * length for value in (NAN, INF, -INF, 0.0, 1.5)]
    return convert([*rows, *alike], DTYPES[dtype])


@cases(axis=[0, 1], masked=[False, True])
def reduce_special_values(dice, axis, masked):
    def function(w, x):
        norms = [w.norm(x, axes=[axis], ord=order) for order in (0, INF, -INF, -1)]
        return [*reduce(w, x, axes=[axis]), *norms, w.cumsum(x, axis=axis)]

    x = np.moveaxis(special_rows(dice, 37), 1, axis).copy()
    kinds = ["half", "most", "few"] if masked else [None]
    return trace(function, *[[dice.masked(x, pattern)] for pattern in kinds])


@cases(masked=[False, True], dynamic=[False, True])
def reduce_empty(dice, masked, dynamic):
    """Slices with no element, no slices, and a tensor of rank 0."""

    def function(w, x, scalar):
        names = [name for name in REDUCTIONS if masked or name not in ORDERED]
        results = [*reduce(w, x, names, axes=[1]), *reduce(w, x, [*KINDS, "median"], axes=[0])]
        results += [w.norm(x, ord=-1), w.norm(x, ord=INF), w.matrix_norm(x, ord=1)]
        return [*results, w.cumsum(x, axis=1), *reduce(w, scalar, [*KINDS, "median"])]

    arrays = [values(dice, [3, 0]), values(dice, [])]
    calls = [[dice.masked(x, p) for x in arrays] for p in (["all", "none"] if masked else [None])]
    return trace(function, *calls, dynamic=dynamic)


@cases(dtype=["f32", "c128"], masked=[False, True])
def reduce_options(dice, dtype, masked):
    def function(w, x):
        results = [w.norm(x, axes=[2], ord=order) for order in (0, 1, 3, 0.5, -2, INF, -INF)]
        results += [w.var(x, axes=[1], correction=c) for c in (0, 2, 1.5, -1)]
        results += [w.std(x, axes=[0], correction=3), w.matrix_norm(x, keepdim=True)]
        orders = {1: None, -1: [2, 0], INF: [0, 1], -INF: None}
        return results + [w.matrix_norm(x, axes=axes, ord=order) for order, axes in orders.items()]

    x = values(dice, [3, 5, 19], dtype)
    return trace(function, *[[dice.masked(x, pattern)] for pattern in patterns(masked)])


@cases(mask=[(37,), (5, 1), (3, 1, 37), (3, 1, 1), ()])
def reduce_broadcast_mask(dice, mask):
    """A count must be that of the elements, not of the small mask's."""

    def function(w, x, valid):
        x = w.masked_tensor(x, valid)
        along = [y for axes in ([2], [1], None) for y in reduce(w, x, ["mean"], axes=axes)]
        return [*along, *reduce(w, x, ["var", "argmax", "median"], axes=[0, 2])]

    x = values(dice, [3, 5, 37])
    return trace(function, *[[x, dice.mask(mask, pattern)] for pattern in ("half", "all", "none")])


@cases(dynamic=[False, True])
def reduce_among_maps(dice, dynamic):
    """Maps before a reduction and after it, and reductions of reductions."""

    def function(w, x, y):
        product = w.mul(w.transpose(x, permutation=[0, 2, 1]), y)
        centred = w.sub(x, w.mean(x, axes=[2], keepdim=True), masks="intersection")
        padded = w.pad(x, low=[0, 1, 3], high=[0, 0, 9], mode="reflect")
        return [
            w.neg(w.sum(product, axes=[1])),
            centred,
            w.amax(w.sum(w.abs(centred), axes=[2]), axes=[0]),
            w.sum(padded, axes=[2]),
            w.argmax(w.slice(x, axes=[2], starts=[-2], stops=[1], steps=[-3]), axes=[2]),
            w.sum(w.reshape(x, to=[-1, 5]), axes=[0]),
            w.mean(w.concat(x, x, axis=2), axes=[1, 2]),
        ]

    x = dice.masked(values(dice, [3, 5, 41]), "planes")
    return trace(function, [x, values(dice, [41, 1])], dynamic=dynamic)


@cases(masked=[False, True])
def reduce_running(dice, masked):
    def function(w, x):
        return [w.cumsum(x, axis=axis) for axis in range(-1, 2)]

    shapes = [dice.shape(3, n) for n in AWKWARD] + [[2, 0, 3], [2, 700, 33]]
    calls = [[dice.masked(dice.array(shape), dice.pick(patterns(masked)))] for shape in shapes]
    return trace(function, *calls)
