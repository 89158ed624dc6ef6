import itertools

import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import DTYPES

FAR = 2**63 - 1
RESHAPES = {
    "flatten": ([2, 3, 17], [-1]),
    "split": ([6, 35], [2, 3, 5, 7]),
    "regroup": ([6, 35], [14, 15]),
    "units": ([1, 9, 1], [9, 1, 1, 1]),
    "to_scalar": ([1, 1], []),
    "from_scalar": ([], [1, -1]),
    "empty": ([3, 0, 2], [0, 7]),
    "rank_12": ([64, 64], [2] * 12),
}


@cases(kind=RESHAPES, dynamic=[False, True])
def reshape_sizes(dice, kind, dynamic):
    before, after = RESHAPES[kind]
    return trace(lambda w, x: w.reshape(x, to=after), [dice.array(before)], dynamic=dynamic)


@cases(layout=["row_major", "channels_last"])
def reshape_by_own_sizes(dice, layout):
    def regroup(w, x):
        n, c, h = (w.size(x, axis) for axis in (0, 1, -2))
        return [w.reshape(x, to=[n, -1]), w.reshape(x, to=[w.arith("muli", n, c), -1, h])]

    arrange = channels_last if layout == "channels_last" else np.asarray
    shapes = [[2, 3, 4, 5]] + [dice.shape(4, width) for width in AWKWARD]
    return trace(regroup, *[[arrange(dice.array(shape))] for shape in shapes])


@cases(factor=[2, 3], dynamic=[False, True])
def reshape_pixel_shuffle(dice, factor, dynamic):
    def shuffle(w, x):
        x = w.reshape(x, to=[2, factor, factor, 5, 17])
        x = w.transpose(x, permutation=[0, 3, 1, 4, 2])
        return w.reshape(x, to=[2, 5 * factor, 17 * factor])

    return trace(shuffle, [dice.array([2 * factor**2, 5, 17])], dynamic=dynamic)


@cases(permutation=[*itertools.permutations(range(3)), (1, 0), (0, 3, 1, 2), (0, -2, -1, 1)])
def transpose_axes(dice, permutation):
    def permute(w, x):
        y = w.transpose(x, permutation=list(permutation))
        return [y, w.to(y, memory_format="contiguous")]

    return trace(permute, [dice.array(dice.sample(AWKWARD[:12], len(permutation)))])


@cases(dtype=DTYPES)
def transpose_dtypes(dice, dtype):
    calls = [[dice.array([dice.pick(AWKWARD), width], dtype)] for width in [0, *AWKWARD]]
    return trace(
        lambda w, x: w.to(w.transpose(x, permutation=[1, 0]), memory_format="contiguous"), *calls
    )


@cases(step=[1, 2, 3, 4, 9, -1, -2, -5, 2**40, -(2**40)])
def slice_steps(dice, step):
    def cut(w, x):
        ends = [(-FAR, FAR), (1, -2), (-20, 30), (5, 5)]
        ends = [pair if step > 0 else pair[::-1] for pair in ends]
        return [w.slice(x, axes=[-1], starts=[a], stops=[b], steps=[step]) for a, b in ends]

    return trace(cut, [dice.array([3, 67], dice.pick(DTYPES))])


@cases(steps=[(1, 1), (2, -1), (-3, 2)])
def slice_operands(dice, steps):
    def bounds():
        return np.array([dice.pick([-FAR - 1, FAR, *range(-n, n)]) for n in (7, 40)])

    calls = [[dice.array(dice.shape(2, width)), bounds(), bounds()] for width in [0, *AWKWARD] * 8]
    return trace(
        lambda w, x, starts, stops: w.slice(
            x, axes=[0, 1], starts=w.items(starts), stops=w.items(stops), steps=list(steps)
        ),
        *calls,
    )


@cases(name=["addi", "subi", "muli", "floordivsi", "ceildivsi", "minsi", "maxsi"])
def slice_by_size_arithmetic(dice, name):
    def cut(w, x, operand):
        start = w.arith(name, w.items(operand)[0], 3)
        return w.slice(x, axes=[0], starts=[start], stops=[w.size(x, 0)])

    return trace(cut, *[[dice.array([40 + k]), np.array([k], np.int32)] for k in range(-7, 8)])


@cases(axis=[0, 1, -1], count=[1, 2, 5, 20], dynamic=[False, True])
def concat_axes(dice, axis, count, dynamic):
    def parts():
        shapes = [dice.shape(3)] * count
        lengths = [dice.pick([0, *AWKWARD[:12]]) for _ in shapes]
        return [
            dice.array([*shape[: axis % 3], n, *shape[axis % 3 + 1 :]])
            for shape, n in zip(shapes, lengths, strict=True)
        ]

    calls = [parts() for _ in range(6 if dynamic else 1)]
    return trace(lambda w, *xs: w.concat(*xs, axis=axis), *calls)


@cases(dtype=DTYPES)
def concat_dtypes(dice, dtype):
    parts = [dice.array([3, n], dtype) for n in (9, 1, 35)]
    return trace(lambda w, *xs: w.concat(*xs, axis=1), parts)


@cases(channels=[(1, 1), (3, 1), (8, 16), (5, 19)])
def concat_channels_last(dice, channels):
    parts = [channels_last(dice.array([2, c, 3, 17])) for c in channels]
    return trace(lambda w, *xs: w.concat(*xs, axis=1), parts)


@cases(consumer=["pad", "resize", "transpose", "reversed"])
def concat_inside_a_map(dice, consumer):
    def function(w, x, y):
        z = w.concat(w.neg(x), y, x, axis=1)
        if consumer == "pad":
            return w.pad(z, low=[1, 4], high=[0, 3], mode="reflect")
        if consumer == "resize":
            return w.resize(z, axes=[1], scales=[1.5], mode="bilinear")
        if consumer == "transpose":
            return w.to(w.transpose(z, permutation=[1, 0]), memory_format="contiguous")
        return w.slice(z, axes=[1], starts=[-1], stops=[0], steps=[-1])

    widths = [(9, 17), (0, 5), (16, 0), (1, 1)]
    return trace(function, *[[dice.array([3, a]), dice.array([3, b])] for a, b in widths])


@cases(dtype=DTYPES)
def constant_dtypes(dice, dtype):
    """Constants as results and as operands, beside an argument that is returned twice."""
    table, scalar = dice.array([3, 19], dtype), dice.array([], dtype)

    def function(w, x):
        constants = [w.constant(array) for array in (table, scalar, table[:0])]
        flipped = w.slice(constants[0], axes=[1], starts=[-1], stops=[-FAR], steps=[-1])
        return [*constants, w.concat(x, flipped, axis=0), x, x]

    return trace(function, [dice.array([2, 19], dtype)])
