"""softmax and the norms."""

import numpy as np

from cases.reductions import patterns, special_rows
from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import FLOATS


def every_norm(w, x):
    results = [w.softmax(x, axis=-1), w.log_softmax(x, axis=1), w.softmax(x, axis=0)]
    return [*results, w.layer_norm(x), w.instance_norm(x, eps=0.01)]


@cases(dtype=FLOATS, masked=[False, True])
def norm_dtypes(dice, dtype, masked):
    x = dice.array([3, 5, dice.pick([17, 33, 67])], dtype)
    return trace(every_norm, *[[dice.masked(x, pattern)] for pattern in patterns(masked)])


@cases(masked=[False, True])
def norm_dynamic(dice, masked):
    shapes = [dice.shape(3, n) for n in [*AWKWARD, 0, 64, 257]] + [[0, 2, 9], [2, 0, 9]]
    calls = [[dice.masked(dice.array(shape), dice.pick(patterns(masked)))] for shape in shapes]
    return trace(every_norm, *calls)


@cases(layout=["planar", "channels_last"], dtypes=[("f32", "f32"), ("f16", "f32"), ("f32", "f64")])
def norm_weights(dice, layout, dtypes):
    def function(w, x, row, plane, first, second):
        return [
            w.layer_norm(x, weight=row, eps=1e-3),
            w.layer_norm(x, weight=plane, bias=w.neg(plane), axis=2),
            w.layer_norm(x, axis=0),
            w.instance_norm(x, weight=first, bias=second),
            w.instance_norm(x, bias=second),
        ]

    x = dice.array([2, 11, 3, 19], dtypes[0])
    x = dice.masked(channels_last(x) if layout == "channels_last" else x, "planes")
    parameters = [dice.array(shape, dtypes[1]) for shape in ([19], [3, 19], [11], [11])]
    return trace(function, [x, *parameters], dynamic=dice.flip())


@cases(axis=[0, 1])
def norm_special_values(dice, axis):
    """And logits whose exponentials overflow and underflow."""

    def function(w, *tensors):
        ops = w.softmax, w.log_softmax
        return [op(x, axis=axis) for op in ops for x in tensors] + [w.layer_norm(tensors[0])]

    shifted = dice.array([2, 37]) + np.float32([[1e4], [-1e4]])
    x = np.moveaxis(np.concatenate([special_rows(dice, 37), shifted]), 1, axis).copy()
    return trace(function, [dice.masked(x, "most"), x])


@cases(masked=[False, True])
def norm_long(dice, masked):
    """Rows that fit in no cache."""

    def function(w, x):
        scale = w.constant(1e5)  # Or every probability would be within the slack of 0.
        return [w.mul(w.softmax(x, axis=1), scale), w.layer_norm(x)]

    return trace(function, [dice.masked(dice.array([2, 300_007]), "runs" if masked else None)])


@cases(dynamic=[False, True])
def norm_attention(dice, dynamic):
    """A causal mask from indices and a padding mask from lengths, between two products."""

    def function(w, q, k, v, lengths):
        n = w.size(q, 1) if dynamic else 19
        row, column = (w.iota(sizes=[n, n], axis=axis, dtype=np.int32) for axis in (0, 1))
        scores = w.matmul(q, w.transpose(k, permutation=[0, 2, 1]))
        scores = w.from_lengths(w.masked_tensor(scores, w.le(column, row)), lengths, axis=2)
        return w.matmul(w.softmax(scores, axis=-1), v)

    tensors = [dice.array([3, 19, 8]) for _ in "qkv"]
    return trace(function, [*tensors, np.int32([19, 0, 7])], dynamic=dynamic)
