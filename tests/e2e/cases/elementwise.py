import ml_dtypes
import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import DTYPES, FLOATS, REALS, convert

BINARY = ["add", "sub", "mul", "div", "maximum", "minimum", "eq", "ne", "lt", "le", "gt", "ge"]
_NOT_FOR = {
    "b": ["sub", "neg", "abs"],
    "c": ["maximum", "minimum", "lt", "le", "gt", "ge", "clamp"],
}


def takes(name, *tensors):
    return not any(name in _NOT_FOR.get(tensor.dtype.kind, []) for tensor in tensors)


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
