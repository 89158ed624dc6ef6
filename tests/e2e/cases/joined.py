"""Kernels that share their tasks: a conv and the norm or depthwise conv after it, and attention."""

import numpy as np

from cases.conv import LAYOUTS, arrange, format_of, weights_of
from harness.catalog import cases
from harness.trace import trace

# The channels in and between, the first kernel's side, and the depthwise kernel and attributes.
PAIRS = {
    "mobile": (16, 96, 1, [3, 3], {"low": [1, 1], "high": [1, 1]}),
    "strided": (24, 144, 1, [3, 3], {"padding": "same", "strides": [2, 2]}),
    "ragged": (5, 37, 1, [5, 5], {"low": [2, 0], "high": [1, 3]}),
    "stem": (1, 32, 3, [3, 3], {"dilations": [2, 1], "padding": "same"}),
    "unpadded": (8, 40, 1, [1, 7], {}),
    "all_padding": (8, 32, 1, [3, 3], {"low": [70, 0], "high": [0, 9]}),
}


def pair_case(dice, layout, kind, sizes):
    c_in, channels, side, kernel, how = PAIRS[kind]
    first = weights_of(dice, layout, c_in, channels, [side] * 2)
    second = weights_of(dice, layout, 1, channels, kernel)
    bias, form = dice.array([channels]), format_of(layout)

    def function(w, x):
        x = w.conv(x, w.constant(first), w.constant(bias), padding="same", format=form)
        x = w.maximum(x, w.constant(0))
        attributes = {
            key: how.get(key) for key in ("low", "high", "padding", "strides", "dilations")
        }
        return w.abs(w.conv(x, w.constant(second), **attributes, groups=channels, format=form))

    return trace(function, *[[arrange(layout, dice.array([n, c_in, *hw]))] for n, *hw in sizes])


@cases(kind=PAIRS)
def joined_pair(dice, kind):
    return pair_case(dice, dice.pick(LAYOUTS), kind, [(2, 37, 41)])


@cases(kind=["mobile", "strided"])
def joined_pair_dynamic(dice, kind):
    sizes = (1, 1, 1), (0, 3, 3), (2, 7, 9), (1, 5, 300), (1, 90, 6)
    return pair_case(dice, dice.pick(LAYOUTS), kind, sizes)


# The output channels, the kernel's side and the stride.
CONVS = {"direct": (24, 3, 2), "winograd": (40, 3, 1), "few": (3, 3, 1), "wide": (300, 1, 1)}


@cases(kind=CONVS, dynamic=[False, True])
def joined_instance_norm(dice, kind, dynamic):
    c_out, side, stride = CONVS[kind]
    weights = weights_of(dice, "planar", 12, c_out, [side] * 2)
    # Beside such a mean, one pass cannot give the variance.
    bias = dice.choices([c_out], [0, 0.5, 30]).astype(np.float32)

    def function(w, x):
        y = w.conv(x, w.constant(weights), w.constant(bias), padding="same", strides=[stride] * 2)
        return w.instance_norm(y)

    sizes = [(2, 47 * stride, 91 * stride)] + [(1, 5, 7), (0, 3, 3), (3, 4, 70)] * dynamic
    layout = dice.pick(LAYOUTS[:2])
    return trace(function, *[[arrange(layout, dice.array([n, 12, *hw]))] for n, *hw in sizes])


@cases(axes=[(1,), (2, 3), (0, 2, 3), (0, 1, 2, 3)], masked=[False, True])
def joined_statistics(dice, axes, masked):
    weights = weights_of(dice, "planar", 9, 21, [1, 1])

    def function(w, x):
        y = w.conv(x, w.constant(weights))
        return [w.amax(y, axes=list(axes)), w.var(y, axes=list(axes))]

    x = dice.array([2, 9, 33, 35])
    valid = np.broadcast_to(dice.mask([2, 1, 33, 35], "planes"), x.shape)
    return trace(function, [dice.masked(x, valid if masked else None)])


@cases(dynamic=[False, True])
def joined_layer_norm(dice, dynamic):
    first, second = dice.array([24, 50]), dice.array([50, 7])

    def function(w, x):
        return w.matmul(w.layer_norm(w.matmul(x, w.constant(first))), w.constant(second))

    sizes = [(3, 211)] + [(1, 2), (0, 5)] * dynamic
    return trace(function, *[[dice.array([*size, 24])] for size in sizes])


def attention_inputs(dice, heads, queries, keys, dtype="f32"):
    shapes = [2, heads, queries, 12], [2, heads, keys, 12], [2, 1, keys, 20]
    return [dice.array(shape, dtype) for shape in shapes]


@cases(mask=["none", "causal", "keys", "added"], dynamic=[False, True])
def joined_attention(dice, mask, dynamic):
    def function(w, q, k, v, seen, added):
        given = {"keys": seen, "added": added}.get(mask)
        return w.attention(q, k, v, mask=given, causal=mask == "causal")

    def inputs(heads, queries, keys):
        q, k, v = attention_inputs(dice, heads, queries, keys)
        seen = dice.mask([2, 1, 1, keys])
        added = np.where(dice.mask([queries, keys], "planes"), dice.array([queries, keys]), -np.inf)
        if mask != "none" and keys > 5:
            # They must reach the queries that see them, and no others.
            v[0, 0, 3, 0], v[1, 0, 4, 1], v[1, 0, 5, 1] = np.nan, np.inf, -np.inf
        return [q, k, v, seen, added.astype(np.float32)]

    sizes = [(3, 131, 277)] + [(1, 2, 3), (2, 0, 4), (2, 50, 0), (1, 7, 600)] * dynamic
    return trace(function, *[inputs(*size) for size in sizes])


@cases(dtype=["f16", "bf16", "f64"])
def joined_attention_dtypes(dice, dtype):
    return trace(lambda w, *qkv: w.attention(*qkv), attention_inputs(dice, 2, 101, 70, dtype))
