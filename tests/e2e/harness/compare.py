"""Compares results with what is expected."""

import numpy as np

from oracle.dtypes import is_float
from oracle.masks import get_data, get_mask, is_masked


def _parts(array):
    """Floats as doubles, and complex numbers as pairs of them."""
    if array.dtype.kind == "c":
        return np.stack([array.real, array.imag], -1).astype(np.float64)
    return array.astype(np.float64) if is_float(array.dtype) else array


@np.errstate(all="ignore")
def tolerance(expected, slack):
    """The largest error allowed in any element."""
    want = _parts(expected)
    if want.dtype.kind == "f":
        return float(slack * np.abs(want[np.isfinite(want)]).max(initial=1))
    # After an inexact op, an integer may fall on the other side of a rounding.
    return int(slack > 0 and want.dtype != np.bool_)


@np.errstate(all="ignore")
def _agreement(actual, expected, slack):
    got, want = _parts(actual), _parts(expected)
    if want.dtype == np.bool_:
        return got.view(np.uint8) == want  # A bool that Weft writes is 0 or 1.
    if want.dtype.kind != "f":
        return np.maximum(got, want) - np.minimum(got, want) == (got != want) * tolerance(
            expected, slack
        )
    both_nan = np.isnan(got) & np.isnan(want)
    if slack == 0:
        return both_nan | ((got == want) & (np.signbit(got) == np.signbit(want)))
    return both_nan | (got == want) | (np.abs(got - want) <= tolerance(expected, slack))


def assert_matches(actual, expected, slack=0, label="result"):
    """With no slack, all bits must be equal, but for those that tell one NaN from another."""
    assert is_masked(actual) == is_masked(expected), label
    if is_masked(expected):
        assert_matches(get_mask(actual), get_mask(expected), label=f"{label}'s mask")
        hidden = np.asarray(actual)[~get_mask(actual)]
        assert_matches(hidden, np.zeros_like(hidden), label=f"what {label}'s mask covers")
        expected = get_data(expected)
    actual = np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
    wrong = np.argwhere(~_agreement(actual, expected, slack))
    if len(wrong):
        places = [tuple(index[: expected.ndim].tolist()) for index in wrong[:5]]
        lines = [f"  at {at}: expected {expected[at]!r}, got {actual[at]!r}" for at in places]
        title = f"{label} {expected.dtype}{expected.shape} has {len(wrong)} wrong values"
        raise AssertionError("\n".join([title, *lines]))


def assert_call_matches(outputs, call, label):
    triples = zip(outputs, call.expected, call.slack, strict=True)
    shapes = [array.shape for array in call.inputs]
    for number, (actual, expected, slack) in enumerate(triples):
        assert_matches(actual, expected, slack, f"{label}, inputs {shapes}, output {number}")
