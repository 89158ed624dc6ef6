"""Into masked tensors and out of them, and masks through elementwise ops and views."""

import numpy as np

from cases.elementwise import takes
from harness.catalog import AWKWARD, PATTERNS, cases
from harness.trace import trace
from oracle.dtypes import DTYPES, convert

INTEGERS = [name for name, dtype in DTYPES.items() if dtype.kind in "iu"]
WITH_IDENTITY = ["add", "sub", "mul", "maximum", "minimum", "fmax", "fmin", "logaddexp"]
WITH_IDENTITY += ["logaddexp2", "bitwise_and", "bitwise_or", "bitwise_xor"]


def csr(dice, rows, columns, entries, dtype="i64"):
    """Row starts and columns, with empty rows and repeated places."""
    inner = np.sort(dice.choices([rows - 1], range(entries + 1)))
    parts = [0, *inner, entries], dice.choices([entries], range(columns))
    return [np.array(part, DTYPES[dtype]) for part in parts]


def coo(dice, sizes, entries, dtype="i64"):
    return np.array([dice.choices([entries], range(n)) for n in sizes], DTYPES[dtype])


@cases(dtype=DTYPES)
def mask_in_and_out(dice, dtype):
    def function(w, x, plain, valid, fill, indices, row_starts, columns, entries):
        return [
            x,
            w.masked_tensor(x, valid),
            w.from_nans(plain),
            w.get_data(x),
            w.get_mask(x),
            w.to_tensor(x, fill),
            w.to(x, dtype=DTYPES[dice.pick(DTYPES)]),
            w.from_coo(indices, entries, sizes=[4, 9]),
            w.from_csr(row_starts, columns, entries, sizes=[4, 9]),
            w.iota(sizes=[2, 300], axis=-1, dtype=x.dtype),
        ]

    x = dice.masked(dice.array([3, 37], dtype))
    index = dice.pick(INTEGERS)
    sparse = [coo(dice, [4, 9], 30, index), *csr(dice, 4, 9, 30, index), dice.array([30], dtype)]
    fill = np.float32([[-300.7], [3e9], [np.nan]])
    return trace(function, [x, x.data, dice.mask([37]), fill, *sparse])


@cases(rank=[1, 3])
def mask_dynamic(dice, rank):
    """A size of the mask or the fill that is 1 at run time broadcasts."""

    def function(w, x, valid, fill):
        plain = w.get_data(x)
        results = [w.masked_tensor(plain, valid), w.to_tensor(w.from_nans(x), fill)]
        index = w.iota(sizes=[w.size(x, axis) for axis in range(rank)], axis=0, dtype=np.float32)
        return [*results, w.get_mask(plain), w.to_tensor(plain, fill), w.add(x, index)]

    calls = []
    for shape in (dice.shape(rank, n) for n in [0, *AWKWARD]):
        small = [[dice.pick([n, n, 1]) for n in shape] for _ in range(2)]
        x = dice.masked(dice.array(shape) * dice.choices(shape, np.float32([1, 1, np.nan])))
        calls.append([x, dice.mask(small[0]), dice.array(small[1])])
    return trace(function, *calls)


# The axis, and how many axes the lengths have.
@cases(form=[(1, 1), (0, 1), (-1, 1), (2, 2), (1, 2), (0, 0)], dynamic=[False, True])
def mask_from_lengths(dice, form, dynamic):
    axis, rank = form
    dtype = DTYPES[dice.pick([name for name in INTEGERS if name != "i64" or not dynamic])]

    def function(w, x, lengths):
        x = w.from_lengths(x, lengths, axis=axis)
        return [x, w.mean(x, axes=[axis]), w.argmax(x, axes=[2])]

    calls, shape = [], [5, 9, 35]
    for _ in range(4):
        shape = dice.sample(shape, 3) if dynamic else shape
        others = np.delete(shape, axis)[:rank].tolist()
        sizes = [dice.pick([n, n, 1]) for n in others] if dynamic else others
        lengths = dice.choices(sizes, [0, shape[axis], *range(shape[axis])]).astype(dtype)
        calls.append([dice.masked(dice.array(shape), "most"), lengths])
    return trace(function, *calls, dynamic=dynamic)


@cases(dense=[(), (3,), (2, 17)])
def mask_from_sparse(dice, dense):
    """Any number of entries, none included, with sizes chosen by the caller."""

    def function(w, indices, row_starts, columns, values, sizes):
        sizes = [*w.items(sizes), *dense]
        by_rows = w.from_csr(row_starts, columns, w.neg(values), sizes=sizes)
        return [w.from_coo(indices, values, sizes=sizes), by_rows, w.amax(by_rows, axes=[1])]

    calls = []
    for rows, columns, entries in (1, 1, 3), (7, 33, 0), (5, 17, 40), (60, 300, 2000):
        parts = [coo(dice, [rows, columns], entries), *csr(dice, rows, columns, entries)]
        calls.append([*parts, dice.array([entries, *dense]), np.array([rows, columns])])
    return trace(function, *calls)


@cases(dtypes=[("f32", "f32"), ("i16", "i16"), ("u8", "f16"), ("c64", "f32")])
def mask_options(dice, dtypes):
    def function(w, x, y, plain):
        results = [w.op(name, x, y, masks="union") for name in WITH_IDENTITY if takes(name, x, y)]
        results += [w.op(name, y, x, alpha=3, masks="union") for name in ("add", "sub")]
        results += [w.op(name, x, y, masks="intersection") for name in ("sub", "ne")]
        return [*results, w.sub(plain, y, masks="union"), w.add(x, plain, masks="intersection")]

    x, y = dice.array([3, 37], dtypes[0]), dice.array([37], dtypes[1])
    x[:, :9], y[:9] = convert(-0.0, x.dtype), convert(dice.choices([9], [0.0, -0.0]), y.dtype)
    pairs = [("half", pattern) for pattern in PATTERNS] + [("none", "half"), ("all", "half")]
    calls = [[dice.masked(x, first), dice.masked(y, second), x] for first, second in pairs]
    return trace(function, *calls, dynamic=dtypes[0] == "u8")


@cases(dynamic=[False, True])
def mask_same(dice, dynamic):
    """Masks that are equal, though the compiler cannot know it, and ones that it can."""

    def function(w, x, y, row, plain):
        chain = w.mul(w.add(w.neg(x), x), w.sub(plain, w.abs(x)))
        flipped = [w.transpose(t, permutation=[1, 0]) for t in (x, y)]
        return [chain, w.lt(x, y), w.clamp(x, row, y), w.add(*flipped), w.equal(x, y)]

    calls = []
    for pattern in PATTERNS:
        valid = dice.mask([37], pattern)
        masked = [dice.masked(dice.array(shape), valid) for shape in ([3, 37], [3, 37], [37])]
        calls.append([*masked, dice.array([3, 1])])
    return trace(function, *calls, dynamic=dynamic)


@cases(dynamic=[False, True])
def mask_where(dice, dynamic):
    def function(w, condition, x, y):
        plain = [w.get_data(t) for t in (condition, x, y)]
        mixes = [(condition, x, y), (condition, *plain[1:]), (plain[0], x, plain[2])]
        return [w.where(*mix) for mix in [*mixes, (*plain[:2], y), (plain[0], x, w.neg(x))]]

    arrays = [dice.array([3, 37], "bool"), dice.array([37]), dice.array([3, 1], "i16")]
    calls = [[dice.masked(array, pattern) for array in arrays] for pattern in PATTERNS]
    return trace(function, *calls, dynamic=dynamic)


@cases(dtype=["f32", "u8", "c64"])
def mask_equal(dice, dtype):
    def function(w, x, y):
        return [w.equal(x, y), w.equal(w.get_data(x), y), w.equal(w.get_data(x), w.get_data(y))]

    x, valid = dice.array([3, 37], dtype), dice.mask([3, 37])
    valid[-1, -1], changed = True, x.copy()
    changed[-1, -1] = x[0, 0] + 1
    pairs = [(x, x), (x, changed), (dice.junk(x.shape, x.dtype),) * 2]
    calls = [[dice.masked(array, valid) for array in pair] for pair in pairs]
    for shapes in ([3, 37], [1, 37]), ([3, 36], [3, 37]), ([0, 2], [0, 2]), ([0, 2], [0, 3]):
        calls.append([dice.masked(np.ones(shape, x.dtype)) for shape in shapes])
    return trace(function, *calls)


@cases(dtype=["f32", "i16", "bool", "c128"])
def mask_views(dice, dtype):
    """Of a full mask, and of one that is broadcast."""

    def views(w, x, plain):
        return [
            w.reshape(x, to=[7, -1]),
            w.transpose(x, permutation=[2, 0, 1]),
            w.slice(x, axes=[1, 2], starts=[1, -2], stops=[3, 0], steps=[1, -2]),
            w.concat(x, plain, x, axis=2),
            w.concat(plain, x, axis=0),
            w.broadcast_to(w.slice(x, axes=[1], starts=[1], stops=[2]), sizes=[2, -1, 4, 35]),
        ]

    def function(w, x, plain, valid):
        spread = w.broadcast_to(valid, sizes=[3, -1, 19])
        return [*views(w, x, plain), *views(w, w.masked_tensor(plain, valid), plain), spread]

    plain = dice.array([2, 3, 35], dtype)
    x = dice.masked(dice.array([2, 3, 35], dtype))
    return trace(function, [x, plain, dice.mask([3, 1])], dynamic=dtype == "i16")


@cases(constant=["all", "none", "half"])
def mask_constant(dice, constant):
    """What the compiler may fold."""

    def function(w, x, y):
        x = w.masked_tensor(x, w.constant(valid))
        results = [w.neg(x), w.mean(x, axes=[1]), w.argmax(x), w.softmax(x, axis=1)]
        results += [w.sub(x, y, masks=masks) for masks in ("union", "intersection")]
        results += [w.matmul(x, w.transpose(y, permutation=[1, 0])), w.cumsum(x, axis=0)]
        padded = w.pad(x, low=[1, 2], high=[0, 1])
        return [*results, w.get_mask(x), w.to_tensor(x, w.constant(7.0)), padded, w.var(x, axes=[])]

    valid = dice.mask([3, 19], constant)
    return trace(
        function, [dice.masked(dice.array([3, 19]), valid).data, dice.masked(dice.array([3, 19]))]
    )
