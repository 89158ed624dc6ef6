"""softmax, the norms and attention."""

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


def channel_norms(w, x, weight, bias, row):
    return [
        w.group_norm(x, groups=3, weight=weight, bias=bias),
        w.group_norm(x, groups=1, eps=0.01),
        w.rms_norm(x, weight=row),
        w.rms_norm(x, axis=1, eps=0.5),
        w.batch_norm(x, mean=bias, variance=w.abs(weight)),
        w.batch_norm(x, mean=weight, variance=w.abs(bias), weight=bias, bias=weight, eps=0.1),
    ]


@cases(choice=[("f32", None), ("f16", "planes"), ("f64", "half")])
def norm_channels(dice, choice):
    dtype, pattern = choice
    x = dice.pick([np.asarray, channels_last])(dice.array([2, 12, 3, 19], dtype))
    vectors = [dice.array([n]) for n in (12, 12, 19)]
    return trace(channel_norms, [dice.masked(x, pattern), *vectors])


@cases()
def norm_channels_dynamic(dice):
    """The mask leaves the channels alone."""

    def function(w, x, valid, *vectors):
        return (
            channel_norms(w, x, *vectors)[::2]
            + channel_norms(w, w.masked_tensor(x, valid), *vectors)[:1]
        )

    shapes = [2, 6, 33], [1, 3, 1], [0, 9, 5], [3, 0, 4], [2, 3, 0], [1, 48, 67]
    calls = [
        [dice.array([n, c, m]), dice.mask([n, 1, m], "most"), *[dice.array([k]) for k in (c, c, m)]]
        for n, c, m in shapes
    ]
    return trace(function, *calls)


@cases(dynamic=[False, True])
def norm_folded(dice, dynamic):
    """A constant batch_norm after each op that takes it into its filter."""

    def constant(w, *shape):
        return w.constant(dice.array(shape))

    def normalize(w, y):
        mean, variance, weight, bias = (constant(w, 6) for _ in range(4))
        parameters = {"weight": weight, "bias": bias} if dice.flip() else {}
        return w.batch_norm(y, mean=mean, variance=w.exp(variance), **parameters)

    def function(w, x, rows):
        shared = w.conv(x, constant(w, 6, 4, 1, 1))
        grown = w.conv_transpose(
            x, constant(w, 4, 3, 2, 2), sizes=[10, 18], low=[0, 0], strides=[2, 2], groups=2
        )
        linear = [
            w.conv(x, constant(w, 6, 2, 3, 3), constant(w, 6), padding="same", groups=2),
            w.add(constant(w, 6, 1, 1), w.conv(x, constant(w, 6, 4, 1, 3))),
            w.add(grown, constant(w, 6, 1, 1)),
            w.matmul(rows, constant(w, 9, 6)),
            shared,
        ]
        return [shared, *[normalize(w, y) for y in linear]]

    return trace(function, [dice.array([2, 4, 5, 9]), dice.array([7, 9])], dynamic=dynamic)


@cases(choice=[("f32", False), ("f16", False), ("f32", True)])
def norm_scaled_attention(dice, choice):
    dtype, dynamic = choice

    def function(w, q, k, v, seen, added):
        hows = [{}, {"mask": seen, "causal": True}, {"mask": added, "scale": 0.5}]
        return [w.attention(q, k, v, **how) for how in hows[: 2 if dynamic else 3]]

    def draw(heads, queries, keys, depth, width):
        shapes = [2, heads, queries, depth], [2, 1, keys, depth], [heads, keys, width]
        added = np.where(dice.mask([queries, keys], "planes"), dice.array([queries, keys]), -np.inf)
        return [*[dice.array(shape, dtype) for shape in shapes], dice.mask([2, 1, 1, keys]), added]

    more = [(1, 1, 1, 1, 1), (2, 5, 0, 3, 4), (2, 0, 5, 3, 4), (2, 9, 4, 0, 2)] * dynamic
    return trace(function, *[draw(*sizes) for sizes in [(3, 19, 35, 8, 17), *more]])


@cases()
def norm_attention_unseen_junk(dice):
    """What a query does not see may hold anything, and one that sees nothing gives zeros."""
    q, k, v = (dice.array([2, 19, 8]) for _ in "qkv")
    seen = np.arange(19) < np.array([11, 0])[:, None, None]
    k[0, 11:], v[0, 11:], k[1], v[1], v[0, 7, 3] = np.nan, np.inf, np.inf, np.nan, np.inf
    return trace(lambda w, *xs: w.attention(*xs[:3], mask=xs[3], causal=True), [q, k, v, seen])


@cases(layout=["planar", "channels_last"], masked=[False, True])
def norm_large_planes(dice, layout, masked):
    """One pass gives the variance of some planes, and not that of their neighbours."""
    means = np.float32([0, 2.5, 2.8, 1e4, 1e19, 0, 5]).reshape(-1, 1, 1)
    scales = np.float32([1, 1, 1, 1, 1e16, 1e-3, 0]).reshape(-1, 1, 1)
    x = dice.array([2, 7, 67, 70]) * scales + means
    x = dice.masked(channels_last(x) if layout != "planar" else x, "most" if masked else None)
    return trace(lambda w, x: w.instance_norm(x, eps=1e-9), [x])
