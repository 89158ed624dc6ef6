import ml_dtypes
import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle import elementwise
from oracle.dtypes import DTYPES, FLOATS, REALS, convert

BINARY = ["add", "sub", "mul", "div", "maximum", "minimum", "eq", "ne", "lt", "le", "gt", "ge"]


def takes(name, *tensors):
    if name == "where":
        return True
    if name == "sub" and any(tensor.dtype.kind == "b" for tensor in tensors):
        return False
    stand_ins = [np.zeros([1] * len(tensor.shape), tensor.dtype) for tensor in tensors]
    return elementwise.result_dtype(name, elementwise.common_dtype(*stand_ins)) is not None


def op_names(dtype, exact):
    """The unary and binary ops that take a dtype, and are or are not exact in it."""
    return [
        name
        for name in elementwise.UNARY + elementwise.BINARY
        if elementwise.result_dtype(name, DTYPES[dtype]) is not None
        and elementwise.is_exact(name, DTYPES[dtype]) == exact
    ]


def each_op(names):
    return lambda w, x, y: [
        w.op(name, *[x, y][: 1 + (name in elementwise.BINARY)]) for name in names
    ]


def all_pairs(values):
    return [grid.ravel().copy() for grid in np.meshgrid(values, values)]


def every_op(w, x, y):
    results = [w.op(name, x, y) for name in BINARY if takes(name, x, y)]
    results += [w.op(name, x) for name in ("neg", "abs") if takes(name, x)]
    results.append(w.where(w.ne(x, x), y, x))
    if takes("clamp", x):
        results.append(w.clamp(x, w.constant(1, x.dtype), y))
    return results


def extremes(name):
    dtype = DTYPES[name]
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [low, low + 1, -1, 0, 1, 2, 7, high // 2 + 1, high - 1, high]
        return np.array([n for n in values if n >= low], dtype)
    if dtype.kind == "c":
        parts = np.array([0, -0.0, 1, -3, np.inf, -np.inf, np.nan], np.finfo(dtype).dtype)
        return np.stack(all_pairs(parts), -1).view(dtype).ravel()
    info = ml_dtypes.finfo(dtype)
    values = [0, info.smallest_subnormal, info.tiny, info.eps, 0.1, 1, 3, info.max, np.inf]
    values = np.array([float(value) for value in values])
    return convert([*values, *-values, np.nan], dtype)


@cases(dtype=DTYPES)
def elementwise_dtypes(dice, dtype):
    calls = [[dice.array([width], dtype) for _ in "xy"] for width in [0, *AWKWARD]]
    return trace(every_op, *calls)


@cases(dtype=REALS)
def elementwise_extremes(dice, dtype):
    return trace(every_op, [extremes(dtype)[:, None].copy(), extremes(dtype)])


@cases(dtype=DTYPES)
def elementwise_exact_ops(dice, dtype):
    """On extremes, halves, small whole numbers, and quotients of every size."""
    small = np.array([-65, -7, -2.5, -2, -1.5, -0.5, 0.5, 1.5, 2.5, 5, 8, 15, 16, 31, 32, 63, 64])
    inputs = all_pairs(np.concatenate([extremes(dtype), convert(small, DTYPES[dtype])]))
    for number, pairs in enumerate(inputs):
        bits = dice.array([500 * pairs.itemsize], "u8")
        anything = bits > 127 if dtype == "bool" else bits.view(pairs.dtype)
        inputs[number] = np.concatenate([pairs, anything, dice.array([99], dtype)])
    return trace(each_op([name for name in op_names(dtype, True) if name not in BINARY]), inputs)


@cases(dtype=[*FLOATS, "bool", "i8", "u64", "c64", "c128"])
def elementwise_functions(dice, dtype):
    """test_elementwise.py and test_ulp.py look closer, but not on every target."""
    inputs = [dice.array([67], dtype) for _ in "xy"]
    if DTYPES[dtype].kind in "iu":
        inputs = [array % 7 for array in inputs]
    return trace(each_op(op_names(dtype, False)), inputs)


@cases(dtype=["f32", "f64"])
def elementwise_long_paths(dice, dtype):
    """Vectors in which no lane, one lane or every lane takes a function's rare path."""
    x, y = dice.uniform([3, 80], 0.1, 0.9, dtype), dice.uniform([3, 80], 0.1, 0.9, dtype)
    is_rare = np.stack([np.zeros(80, bool), np.arange(80) % 17 == 0, np.ones(80, bool)])

    def function(w, huge, large, steep, y):
        results = [w.sin(huge), w.cos(huge), w.fmod(huge, y), w.erfinv(steep), w.pow(y, large)]
        results += [w.op(name, w.sub(y, large)) for name in ("lgamma", "digamma", "polygamma")]
        return [*results, w.i0(large), w.i1(large)]

    rare = [x * 1e30, np.where(y > 0.5, 4, 9), 1 - x / 1000]
    return trace(function, [*[np.where(is_rare, r, x).astype(x.dtype) for r in rare], y])


@cases(dtype=["bool", "i8", "u8", "i64", *FLOATS, "c64"])
def elementwise_options(dice, dtype):
    whole = DTYPES[dtype].kind in "biu"

    def function(w, x, y):
        alphas = [0, 1, -3, 2**40] if whole else [1, -0.3, 1e5]
        results = [w.add(x, y, alpha=alpha) for alpha in alphas]
        results += [w.sub(x, y, alpha=alpha) for alpha in alphas if dtype != "bool"]
        results += [w.add(x, w.constant(0, x.dtype), alpha=-1)]
        results += [w.nan_to_num(x, nan=0.1, posinf=-2.0), w.nan_to_num(x, neginf=1e10)]
        if dtype in FLOATS:
            results += [w.round(x, decimals=count) for count in (0, 1, 3, -1, -2)]
        return results

    inputs = all_pairs(extremes(dtype))
    if not whole:
        inputs = [np.concatenate([x, dice.uniform([99], -300, 300, dtype)]) for x in inputs]
    return trace(function, inputs)


@cases(dtype=["i8", "u16", "i32", "u32", "i64", "f32"])
def elementwise_constant_divisors(dice, dtype):
    def function(w, x):
        numbers = [0, 1, 7, 16] + [-1, -3] * (x.dtype.kind != "u")
        names = ["trunc_divide", "floor_divide", "remainder"]
        return [w.op(name, x, w.constant(n, x.dtype)) for name in names for n in numbers]

    return trace(function, [np.concatenate([extremes(dtype), dice.array([99], dtype)])])


@cases(dtype=[*FLOATS, "i32", "u8"], number=[0.0, -0.0, 1.0, 3.0, 0.25])
def elementwise_with_constant(dice, dtype, number):
    """What a compiler is tempted to simplify: x + 0, x * 0, x - x, x / 3 as a product."""

    def function(w, x):
        constant = w.constant(convert(number, x.dtype))
        names = ["add", "sub", "mul", "div"]
        results = [w.op(name, x, constant) for name in names]
        return [*results, w.sub(constant, x), w.sub(x, x), w.div(x, x)]

    return trace(function, [np.concatenate([extremes(dtype), dice.array([200], dtype)])])


@cases(left=DTYPES, rank=[0, 1])
def elementwise_promotion(dice, left, rank):
    def has_common_dtype(right):
        kinds = {DTYPES[left].kind, DTYPES[right].kind}
        return rank == 0 or "u64" not in (left, right) or "i" not in kinds

    others = [dice.array([19] * rank, name) for name in DTYPES if has_common_dtype(name)]
    return trace(lambda w, x, *ys: [w.add(x, y) for y in ys], [dice.array([19], left), *others])


BROADCASTS = [
    ([], []),
    ([17], []),
    ([5, 1], [33]),
    ([1, 9], [4, 1]),
    ([2, 3, 5, 7], [3, 1, 1]),
    ([2, 1, 5, 1], [3, 1, 16]),
    ([0, 3], [1, 3]),
    ([4, 1], [0]),
]


@cases(number=range(len(BROADCASTS)), dynamic=[False, True])
def elementwise_broadcast(dice, number, dynamic):
    left, right = BROADCASTS[number]
    return trace(
        lambda w, x, y, c: [w.sub(x, y), w.where(c, x, y), w.clamp(y, x, w.constant(0.5))],
        [dice.array(left), dice.array(right), dice.array(right, "bool")],
        dynamic=dynamic,
    )


@cases(dtype=["f32", "u8"])
def elementwise_broadcast_found_at_run_time(dice, dtype):
    shapes = [[3, 19], [1, 19], [3, 1], [1, 1]]
    calls = [[dice.array(a, dtype), dice.array(b, dtype)] for a in shapes for b in shapes]
    calls.append([dice.array([1, 0], dtype), dice.array([3, 1], dtype)])
    return trace(lambda w, x, y: w.mul(w.sub(x, y), x), *calls)


@cases(channels=[3, 8, 21])
def elementwise_mixed_layouts(dice, channels):
    shape = [2, channels, 5, 19]
    return trace(
        lambda w, x, y, scale: w.add(w.mul(x, scale), y),
        [channels_last(dice.array(shape)), dice.array(shape), dice.array([channels, 1, 1])],
    )


@cases(dtype=FLOATS)
def elementwise_rounds_each_op(dice, dtype):
    """No FMA is formed, and no f16 is kept as f32 between two ops."""
    inputs = [dice.array([3, 1001], dtype) for _ in range(3)]
    return trace(lambda w, x, y, z: w.div(w.add(w.mul(x, y), z), y), inputs)


@cases(shape=[(300_007,), (3, 100_003), (70_001, 3)])
def elementwise_many_tasks(dice, shape):
    return trace(lambda w, x, y: w.add(x, y), [dice.array(shape), dice.array(shape[-1:])])
