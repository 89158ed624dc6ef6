"""Masked tensors as arguments and results in Python."""

import re
import sys
import tracemalloc

import numpy as np
import pytest
import torch

import weft
from command_line import DTYPES, MASKED_SUM, copy_graph, sample
from harness.jit import load

X = sample(np.float32, (2, 3)) + 1
VALID = np.array([[True, False, True], [False, False, True]])
TWO = np.float32(2)


@pytest.fixture(scope="module")
def copy():
    return load(copy_graph("?x?xf32", masked=True))


@pytest.fixture(scope="module")
def add():
    return load(MASKED_SUM)


def assert_masked(result, data, valid):
    valid = np.broadcast_to(valid, data.shape)
    assert type(result) is np.ma.MaskedArray
    np.testing.assert_array_equal(~result.mask, valid, strict=True)
    expected = np.where(valid, data, np.zeros_like(data))
    np.testing.assert_array_equal(result.data, expected, strict=True)


@pytest.mark.parametrize("name", ["i1", "ui8", "i64", "bf16", "complex<f64>"])
def test_dtypes(name):
    model, x = load(copy_graph(f"2x3x{name}", masked=True)), X.astype(DTYPES[name])
    assert_masked(model(np.ma.MaskedArray(x, ~VALID)), x, VALID)


FORMS = {
    "MaskedArray": (np.ma.MaskedArray(X, ~VALID), X, VALID),
    "NaNs under the mask": (np.ma.masked_invalid(np.where(VALID, X, np.nan)), X, VALID),
    "no mask": (np.ma.MaskedArray(X), X, True),
    "transposed": (np.ma.MaskedArray(X, ~VALID).T, X.T, VALID.T),
    "big-endian": (np.ma.MaskedArray(X.astype(">f4"), ~VALID), X, VALID),
    "empty": (np.ma.MaskedArray(X, ~VALID)[:0], X[:0], VALID[:0]),
    "tuple": ((X, VALID), X, VALID),
    "tensors": ((torch.from_numpy(X), torch.from_numpy(VALID)), X, VALID),
    "bytes other than 1": ((X, (VALID * np.uint8(6)).view(bool)), X, VALID),
    "other layouts": ((X[::-1], np.asfortranarray(VALID)), X[::-1], VALID),
    "one row": ((X, VALID[0]), X, VALID[0]),
    "one column": ((X, VALID[:, :1]), X, VALID[:, :1]),
    "one flag": ((X, np.False_), X, False),
    "one row for none": ((X[:0], VALID[:1]), X[:0], VALID[:1]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_masked_input(copy, form):
    argument, data, valid = FORMS[form]
    assert_masked(copy(argument), data, valid)
    assert [(c.name, c.passed) for c in copy.verify(argument)] == [("y", True), ("y.mask", True)]


def test_rank_0():
    model = load(copy_graph("f32", masked=True))
    for valid in True, False:
        assert_masked(model(np.ma.MaskedArray(TWO, not valid)), np.array(TWO), valid)


def test_masked_and_plain_parameters_mix(add):
    a = np.ma.MaskedArray(X, ~VALID)
    total, scaled = add(a, TWO, (3 * X, VALID))
    assert_masked(total, 4 * X, VALID)
    assert type(scaled) is np.ndarray
    np.testing.assert_array_equal(scaled, 2 * X * VALID)
    np.testing.assert_array_equal(a.mask, ~VALID)
    np.testing.assert_array_equal(add(total, TWO, a)[0], 5 * a)


def test_explain_takes_sizes_from_a_masked_input(copy):
    assert copy.explain() != copy.explain((X, VALID[0]))
    assert copy.explain((X, VALID)) == copy.explain(np.ma.MaskedArray(X, ~VALID))


def test_a_mask_that_broadcasts_is_not_copied(copy):
    x, valid = np.ones((1000, 1000), np.float32), np.arange(1000) % 3 > 0
    copy((x, valid))
    tracemalloc.start()  # It sees what NumPy allocates, and not Weft's results.
    result = copy((x, valid))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size / 10
    assert_masked(result, x, valid)


def test_calls_keep_no_reference_to_their_arguments(add):
    a, mask = np.ma.MaskedArray(X, ~VALID), VALID.copy()
    before = sys.getrefcount(a), sys.getrefcount(mask)
    add(a, TWO, (X, mask))
    with pytest.raises(weft.Error):
        add(a, TWO, (None, mask))
    assert (sys.getrefcount(a), sys.getrefcount(mask)) == before


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        (X, "'b': expected a numpy.ma.MaskedArray or a tuple (data, mask), got ndarray"),
        ([X, VALID], "'b': expected a numpy.ma.MaskedArray or a tuple (data, mask), got list"),
        ((X,), "'b': expected a tuple (data, mask), got one of 1"),
        ((VALID, X), "'b': expected dtype f32, got bool"),
        ((np.ma.MaskedArray(X), VALID), "'b': expected a plain array, got a masked one"),
        (np.ma.zeros((2, 3), "f4,f4"), "'b': expected a dtype that Weft has"),
        (np.ma.MaskedArray(X.T), "'b': expected shape [2, 3], got [3, 2]"),
        ((X, None), "'b.mask': expected a NumPy array or a tensor, got NoneType"),
        (
            (X, X[0]),
            "'b.mask': expected a bool mask for data of shape [2, 3], got f32 of shape [3]",
        ),
        (
            (X, VALID.T),
            "'b.mask': expected a shape that broadcasts to its data's [2, 3], got [3, 2]",
        ),
        ((X, VALID[None]), "'b.mask': expected a shape that broadcasts to its data's [2, 3], got"),
    ],
)
def test_a_wrong_argument_is_named(add, argument, message):
    for call in add, add.verify, add.explain:
        with pytest.raises(weft.Error, match=re.escape(f"input {message}")):
            call((X, VALID), TWO, argument)


@pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")
def test_a_mask_is_never_dropped(add):
    for scale in (
        np.ma.MaskedArray(TWO),
        torch.masked.masked_tensor(torch.ones(1), torch.ones(1) > 0),
    ):
        with pytest.raises(weft.Error, match=r"input 'scale': expected a plain \w+, got a masked"):
            add((X, VALID), scale, (X, VALID))


def test_data_and_mask_are_not_two_arguments(copy):
    with pytest.raises(weft.Error, match="expected 1 input, got 2; a masked input is one argument"):
        copy(X, VALID)


def test_a_failure_as_the_graph_runs_is_an_error(add):
    for call in add, add.verify:
        with pytest.raises(weft.Error, match=r"add.*mask"):
            call((X, VALID), TWO, (X, ~VALID))
    assert_masked(add((X, VALID), TWO, (X, VALID))[0], 2 * X, VALID)


def test_a_numpy_masked_array_on_the_left():
    """numpy.ma takes any attributes named _data and _mask for its own."""
    left, right = np.ma.array([1.0, 2.0], mask=[False, True]), weft.tensor(np.float64([1, 5]))
    assert (left == right).tolist() == [True, None]
    left += right
    assert left.tolist() == [2.0, None]
