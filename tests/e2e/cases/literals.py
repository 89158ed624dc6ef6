"""Worked examples, with their results written out and not taken from the oracle."""

import numpy as np

from harness.catalog import cases
from harness.trace import trace
from oracle.dtypes import convert
from oracle.masks import get_data, get_mask, is_masked, join

NAN, INF = np.nan, np.inf
ROW = [10, 20, 30, 40]


def f32(values):
    return np.array(values, np.float32)


def holes(values, dtype=np.float32):
    """None stands for a masked element, under which lies NaN."""
    entries = np.array(values, object)
    valid = np.not_equal(entries, None)
    return join(convert(np.where(valid, entries, NAN).astype(np.float64), np.dtype(dtype)), valid)


def literal(function, inputs, expected):
    """All of these are exact in binary, so the result must be exact too."""
    case = trace(function, inputs)
    (call,) = case.calls
    (by_oracle,) = call.expected
    written = (holes if is_masked(by_oracle) else np.array)(expected, by_oracle.dtype)
    call.expected = [written.reshape(by_oracle.shape)]
    call.slack = [0]
    for part in get_data, get_mask:
        np.testing.assert_array_equal(part(by_oracle), part(*call.expected), "the oracle is wrong")
    return case


# The attributes, the x coordinates, and what they give on ROW.
SAMPLES = {
    "nan_means_minus_one": ({"align_corners": True}, [NAN], [10]),
    "nan_nearest": ({"mode": "nearest", "align_corners": True}, [NAN], [10]),
    "nan_bicubic": ({"mode": "bicubic", "align_corners": True}, [NAN], [10]),
    "reflection_repeats": ({"padding": "reflection"}, [-3.5, 0.5], [35, 35]),
    "huge_zeros": ({}, [3e38, -3e38], [0, 0]),
    "huge_border": ({"padding": "border"}, [3e38, -3e38], [40, 10]),
    "ties_to_even": ({"mode": "nearest"}, [-0.5, 0, 0.5, -1, 1], [10, 30, 30, 10, 0]),
    "bicubic_pads_taps": (
        {"mode": "bicubic", "padding": "border"},
        [-1, -1.125],
        [9.0625, 9.6484375],
    ),
    "infinite_zeros": ({}, [INF, -INF], [0, 0]),
    "infinite_border": ({"padding": "border"}, [INF, -INF], [40, 10]),
    "infinite_reflection": ({"padding": "reflection"}, [INF, -INF, NAN], [10, 10, 10]),
    "infinite_wrap": ({"padding": "wrap"}, [INF, -INF, NAN], [25, 25, 25]),
    "pixels": ({"grid_kind": "pixels", "align_corners": True}, [0, 1.5, 3.5], [10, 25, 20]),
    "flow": ({"grid_kind": "flow"}, [0, 0.5, -2, 1], [10, 25, 10, 0]),
    "wrap_each_tap": ({"padding": "wrap", "grid_kind": "pixels"}, [3.25, -1, 9], [32.5, 40, 20]),
    "fill": ({"grid_kind": "pixels", "fill": 100.0}, [3, 3.5, 7], [40, 70, 100]),
    "fill_of_weight_zero": ({"grid_kind": "pixels", "fill": NAN}, [3, 3.5], [40, NAN]),
}


@cases(rule=SAMPLES, rank=[2, 3])
def literal_sample(dice, rule, rank):
    attributes, xs, expected = SAMPLES[rule]
    grid = np.zeros([1] * rank + [len(xs), rank], np.float32)
    grid[..., 0] = xs
    image = f32(ROW).reshape([1] * (rank + 1) + [4])
    return literal(lambda w, x, g: w.grid_sample(x, g, **attributes), [image, grid], expected)


PAD_CONVS = {"reflect": [212, 321, 232], "symmetric": [211, 321, 332], "wrap": [213, 321, 132]}


@cases(mode=PAD_CONVS)
def literal_pad_conv(dice, mode):
    def function(w, x):
        x = w.pad(x, low=[0, 0, 1], high=[0, 0, 1], mode=mode)
        return w.conv(x, w.constant([[[1, 10, 100]]]))

    return literal(function, [f32([[[1, 2, 3]]])], PAD_CONVS[mode])


def pad_row(low, high, mode):
    return lambda w, x: w.pad(x, low=[low], high=[high], mode=mode)


def same_conv(w, x):
    return w.conv(x, w.constant([[[1, 1, 1]]]), padding="same", strides=[2])


def to(dtype):
    return lambda w, x: w.to(x, dtype=dtype)


def resize_row(**attributes):
    return lambda w, x: w.resize(x, axes=[0], **attributes)


ONE_TWO_THREE = f32([1, 2, 3])
I32 = np.iinfo(np.int32)
# The function, its input, and its result.
EXAMPLES = {
    "pad_constant": (pad_row(2, 2, "constant"), ONE_TWO_THREE, [0, 0, 1, 2, 3, 0, 0]),
    "pad_reflect": (pad_row(2, 2, "reflect"), ONE_TWO_THREE, [3, 2, 1, 2, 3, 2, 1]),
    "pad_symmetric": (pad_row(2, 2, "symmetric"), ONE_TWO_THREE, [2, 1, 1, 2, 3, 3, 2]),
    "pad_replicate": (pad_row(2, 2, "replicate"), ONE_TWO_THREE, [1, 1, 1, 2, 3, 3, 3]),
    "pad_wrap": (pad_row(2, 2, "wrap"), ONE_TWO_THREE, [2, 3, 1, 2, 3, 1, 2]),
    "wide_pad_keeps_folding": (pad_row(4, 0, "reflect"), ONE_TWO_THREE, [1, 2, 3, 2, 1, 2, 3]),
    "wrap_crops_first": (pad_row(-1, 2, "wrap"), ONE_TWO_THREE, [2, 3, 2, 3]),
    "reflect_crops_last": (pad_row(-1, 2, "reflect"), ONE_TWO_THREE, [2, 3, 2, 1]),
    "same_puts_odd_last": (same_conv, f32([[[1, 2, 3, 4]]]), [6, 7]),
    "same_comes_after_pad": (
        lambda w, x: same_conv(w, w.pad(x, low=[0, 0, 1], high=[0, 0, 1], mode="reflect")),
        f32([[[1, 2, 3, 4]]]),
        [5, 9, 7],
    ),
    "cast_saturates": (
        to(np.int32),
        f32([NAN, INF, -INF, 3e9, -1.9]),
        [0, I32.max, I32.min, I32.max, -1],
    ),
    "cast_rounds_once": (to(np.float16), np.array([1 + 2**-11 + 2**-30]), [1.0009765625]),
    "cast_keeps_low_bits": (to(np.int8), np.array([128, 257, -129]), [-128, 1, 127]),
    "cast_to_bool": (to(np.bool_), f32([0, -0.0, NAN, 1e-45]), [False, False, True, True]),
    "cast_drops_imaginary": (to(np.float32), np.array([1.5 + 2j]), [1.5]),
    "integer_division_by_zero": (
        lambda w, x: w.div(x, w.constant(0, np.int32)),
        np.array([1, 0, -1], np.int32),
        [INF, NAN, -INF],
    ),
    "most_negative_over_minus_one": (
        lambda w, x: w.div(x, w.constant(-1, np.int32)),
        np.array([I32.min], np.int32),
        [2.0**31],
    ),
    "resize_rounds_to_even": (
        resize_row(scales=[2.0], mode="bilinear", coordinates="asymmetric"),
        np.array([0, 1, 2, 255], np.uint8),
        [0, 0, 1, 2, 2, 128, 255, 255],
    ),
    "resize_half_pixel": (resize_row(sizes=[4], mode="bilinear"), f32([0, 4]), [0, 1, 3, 4]),
    "resize_uses_a_scale_that_keeps_the_size": (
        resize_row(scales=[1.28], mode="bilinear"),
        f32([0, 64]),
        [0, 43],
    ),
    "resize_prefers_floor": (resize_row(sizes=[2]), f32(ROW), [10, 30]),
    "complex_division_does_not_overflow": (
        lambda w, x: w.div(x, x),
        np.array([2.0**100 * (1 + 1j), 2.0**-100 * (1 + 1j)], np.complex64),
        [1, 1],
    ),
    "complex_abs_does_not_overflow": (
        lambda w, x: w.abs(x),
        np.array([2.0**100 * (3 + 4j), 2.0**-100 * (3 + 4j), 0], np.complex64),
        [5 * 2.0**100, 5 * 2.0**-100, 0],
    ),
}


@cases(rule=EXAMPLES)
def literal_example(dice, rule):
    function, x, expected = EXAMPLES[rule]
    return literal(function, [x], expected)


def row_of_arange(w, x, valid):
    return w.slice(w.masked_tensor(x, valid), axes=[0], starts=[1], stops=[2])


def sample_holes(padding):
    return lambda w, x, grid: w.grid_sample(x, grid, padding=padding, grid_kind="pixels")


def at_pixels(*xs):
    return f32([[[[x, 0] for x in xs]]])


_ = None
# A function, its inputs and its result.
MASKED = {
    "row": (
        row_of_arange,
        [f32(range(12)).reshape(3, 4), np.array([False, True, False, False])],
        [_, 5, _, _],
    ),
    "dot": (lambda w, x, y: w.matmul(x, y), [holes([1, _, 3]), f32([1, 10, 100])], 301),
    "valid_nan_meets_a_hole": (
        lambda w, x, y: w.matmul(x, y),
        [holes([1, _, 3]), f32([1, NAN, 100])],
        301,
    ),
    "softmax_of_nothing": (
        lambda w, x: w.softmax(x, axis=1),
        [holes([[_, _, _], [4, _, 4]])],
        [[_, _, _], [0.5, _, 0.5]],
    ),
    "softmax_of_nothing_filled": (
        lambda w, x: w.to_tensor(w.softmax(x, axis=0), w.constant(0.0)),
        [holes([_, _, _])],
        [0, 0, 0],
    ),
    "union": (
        lambda w, x, y: w.sub(x, y, masks="union"),
        [holes([5, 5, _, _]), holes([2, _, 2, _])],
        [3, 5, -2, _],
    ),
    "too_few": (lambda w, x: w.var(x, axes=[1]), [holes([[1, _, 3], [_, 2, _]])], [2, _]),
    "argmax_counts_holes": (lambda w, x: w.argmax(x), [holes([_, -INF, _, -INF])], 1),
    "lower_median": (lambda w, x: w.median(x), [holes([9, _, 1, 4, 2])], 2),
    "cumsum": (lambda w, x: w.cumsum(x, axis=0), [holes([_, 1, _, 2])], [_, 1, _, 3]),
    "partial_conv": (
        lambda w, x, k, b: w.conv(x, k, b, padding="same", rescale=True),
        [holes([[[2, 4, _, _, _]]]), f32([[[1, 10, 100]]]), f32([0.5])],
        [630.5, 63.5, 12.5, _, _],
    ),
    "taps_of_weight_zero": (
        sample_holes("zeros"),
        [holes([[[[10, _, 30, 40]]]]), at_pixels(0, 0.5, 2, 2.5, 3.5)],
        [10, _, 30, 35, 20],
    ),
    "a_fraction_that_rounds_to_one": (
        sample_holes("masked"),
        [holes([[[[10, _, 30, 40]]]]), at_pixels(-1e-10, -1e-3, 3, 3.5, INF)],
        [10, _, 40, _, _],
    ),
}


@cases(rule=MASKED)
def literal_masked(dice, rule):
    return literal(*MASKED[rule])
