"""What masked graphs and reductions load and store, and how exact long sums are."""

import itertools
import mmap

import numpy as np
import pytest

import cases
from cases import filled
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_call_matches
from harness.explanation import stored_bytes, total
from harness.memory import LAYOUTS, forbid
from harness.trace import trace
from oracle.masks import from_lengths, get_data, get_mask, join

ROWS, PAGE = 12, mmap.PAGESIZE // 4


def assert_loads_no_empty_page(case, valid):
    """Each page of the first input that holds nothing valid faults if it is read."""
    (call,) = case.calls
    x = LAYOUTS["row_major"](call.inputs[0], at_end=False)
    empty = np.flatnonzero(~valid.reshape(-1, PAGE).any(1))
    assert len(empty) > 0
    for page in empty:
        forbid(x.reshape(-1, PAGE)[page])
    assert_call_matches(jit.outputs(jit.load(case.graph), [x, *call.inputs[1:]]), call, "skipping")


SKIPPERS = {
    "map": lambda w, x: w.mul(w.exp(x), x),
    "to_tensor": lambda w, x: w.to_tensor(x, w.constant(2.0)),
    "inner": lambda w, x: [w.sum(w.abs(x), axes=[1]), w.argmax(x, axes=[1])],
    "outer": lambda w, x: [w.mean(x, axes=[0]), w.amin(x, axes=[0])],
    "all": lambda w, x: w.sum(x),
    "var": lambda w, x: w.var(x, axes=[1]),
    "softmax": lambda w, x: w.softmax(x, axis=1),
    "layer_norm": lambda w, x: w.layer_norm(x),
}
# How each makes a masked tensor of data, a mask and lengths.
SOURCES = {
    "mask": lambda w, x, valid, lengths: w.masked_tensor(x, valid),
    "lengths": lambda w, x, valid, lengths: w.from_lengths(x, lengths, axis=1),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("name", SKIPPERS)
def test_data_under_an_empty_vector_is_not_loaded(name, source):
    dice = Dice(name + source)
    lengths = np.int32([0, 1, PAGE, 4 * PAGE, 2 * PAGE + 77, 3 * PAGE - 1] * (ROWS // 6))
    valid = np.arange(4 * PAGE) < lengths[:, None]
    if source == "mask":
        valid = np.roll(valid, PAGE, 1) & dice.mask(valid.shape, "most")
    inputs = [dice.array(valid.shape), valid, lengths]
    case = trace(
        lambda w, *xs: SKIPPERS[name](w, SOURCES[source](w, *xs)), inputs, dynamic=dice.flip()
    )

    assert_loads_no_empty_page(case, valid)


# What log_softmax writes under the mask differs between rows, so its last pass skips nothing.
BY_HAND = [name for name in filled.IDENTITIES if name != "log_softmax"]


@pytest.mark.parametrize(
    ("name", "spelling"), list(zip(BY_HAND, itertools.cycle(filled.SPELLINGS)))
)
def test_data_under_a_hand_written_mask_is_not_loaded(name, spelling):
    lengths = np.int32([0, 1, PAGE, 4 * PAGE, 2 * PAGE + 77, 3 * PAGE - 1])
    valid = np.arange(4 * PAGE) < lengths[:, None]
    inputs = [Dice(name).uniform(valid.shape, 0.99, 1.01), valid]
    case = trace(lambda w, x, valid: filled.by_hand(w, name, spelling, x, valid, 1), inputs)
    assert_loads_no_empty_page(case, valid)


TILED = {
    "matmul": lambda w, x: w.matmul(x, w.constant(Dice("matmul").array([64, 24]))),
    "conv": lambda w, x: w.conv(x, w.constant(Dice("conv").array([8, 2, 3, 3])), padding="same"),
}


@pytest.mark.parametrize("name", TILED)
def test_data_under_an_empty_tile_is_not_loaded(name):
    """A tile with a valid result is loaded whole, so only pages far from one are made to fault."""
    x, lengths = Dice(name).array([2, 2, 1024, 64]), np.int32([0, 21])
    case = trace(lambda w, x, n: TILED[name](w, w.from_lengths(x, n, axis=2)), [x, lengths])
    assert_loads_no_empty_page(case, get_mask(from_lengths(x, np.int32([0, 768]), axis=2)))


def by_index(w, x):
    row, column = (w.iota(sizes=list(x.shape), axis=axis, dtype=np.int64) for axis in (0, 1))
    return w.masked_tensor(x, w.le(column, row))


COMPUTED_MASKS = {
    "lengths": lambda w, x, n: w.from_lengths(x, n, axis=1),
    "comparison": lambda w, x, n: w.masked_tensor(x, w.gt(x, w.constant(0.5))),
    "nans": lambda w, x, n: w.from_nans(x),
    "iota": lambda w, x, n: by_index(w, x),
}


@pytest.mark.parametrize("name", COMPUTED_MASKS)
def test_a_computed_mask_is_never_stored(name):
    """However many kernels read it. A value for each row or column may be."""

    def function(w, x, lengths):
        x = COMPUTED_MASKS[name](w, x, lengths)
        results = [
            w.add(w.neg(x), x),
            w.softmax(x, axis=1),
            w.mean(x, axes=[1]),
            w.sum(x, axes=[0]),
        ]
        return [w.get_data(y) for y in results]

    inputs = [Dice(name).array([300, 400]), np.arange(300, dtype=np.int32)]
    explanation = jit.load(trace(function, inputs).graph).explain(*inputs)
    assert stored_bytes(explanation) < inputs[0].size // 8, explanation


ONE_PASS = {
    "var": lambda w, x: w.var(w.abs(x), axes=[2]),
    "std": lambda w, x: w.std(x, axes=[1, 2]),
    "softmax": lambda w, x: w.softmax(w.mul(x, w.constant(0.125)), axis=2),
    "log_softmax": lambda w, x: w.neg(w.log_softmax(x, axis=2)),
    "layer_norm": lambda w, x: w.layer_norm(x, weight=w.constant(np.ones(400, np.float32))),
    "instance_norm": lambda w, x: w.instance_norm(x),
    "rms_norm": lambda w, x: w.rms_norm(x),
}


@pytest.mark.parametrize("pattern", [None, "half"])
@pytest.mark.parametrize("name", ONE_PASS)
def test_statistics_store_no_intermediate(name, pattern):
    dice = Dice(name)
    x = dice.masked(dice.array([30, 10, 400]), pattern)
    explanation = jit.load(trace(ONE_PASS[name], [x], dynamic=dice.flip()).graph).explain(x)
    assert total(explanation, "stored intermediates") == 0, explanation


@pytest.mark.parametrize("name", cases.names(2, "threads", ("reduce_long", "norm_long")))
def test_threads_change_no_bit(name):
    case = cases.make(name)
    jit.assert_same_bits(case, *[jit.load(case.graph, threads=count) for count in (1, 2, 5)])


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_sum_stays_exact(axis, masked):
    """Added one by one in f32, a million tenths are off by 1 %, and in f16 they stop at 256."""
    tenths = np.full([1 << 20, 2] if axis == 0 else [2, 1 << 20], 0.1, np.float32)
    inputs = [join(x, True) if masked else x for x in (tenths, tenths.astype(np.float16))]

    def function(w, x, halves):
        return [
            w.sum(x, axes=[axis]),
            w.mean(x),
            w.cumsum(x, axis=axis),
            w.mean(halves, axes=[axis]),
        ]

    case = trace(function, inputs)
    outputs = jit.outputs(jit.load(case.graph), inputs)
    for actual, expected in zip(outputs, case.calls[0].expected, strict=True):
        assert get_mask(actual).all()
        np.testing.assert_allclose(get_data(actual), get_data(expected), rtol=4e-6)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("length", [50, 3000, 300_007])
def test_variance_survives_a_large_mean(length, axis):
    """The squares are 1e10, so in f32 their mean holds nothing of a variance of 1."""
    dice = Dice("large mean")
    x = dice.masked(np.moveaxis(dice.array([3, length]) + np.float32(1e5), 1, axis).copy(), "most")
    case = trace(lambda w, x: [w.var(x, axes=[axis]), w.std(w.get_data(x), axes=[axis])], [x])
    outputs = jit.outputs(jit.load(case.graph), [x])
    for actual, expected in zip(outputs, case.calls[0].expected, strict=True):
        np.testing.assert_allclose(get_data(actual), get_data(expected), rtol=1e-4)


@pytest.mark.parametrize("pattern", [None, "half"])
@pytest.mark.parametrize(
    "row", [np.float32([0.1, 1.2345e26, 1.1e30, 3e33]), np.array([0.1, 1e300])]
)
def test_equal_values_have_no_variance(row, pattern):
    """However large they are, though the square of one ulp of their mean overflows."""
    x = Dice("equal").masked(np.repeat(row[:, None], 1000, 1), pattern)
    case = trace(lambda w, x: [w.var(x, axes=[1]), w.std(x, axes=[1]), w.layer_norm(x)], [x])
    for output in jit.outputs(jit.load(case.graph), [x]):
        assert get_mask(output).any() and not get_data(output).any()


def test_log_softmax_keeps_the_digits_of_a_result_near_0():
    x = np.float32([[0, -20, -np.inf], [5, -35, -45]])
    (actual,) = jit.outputs(jit.load(trace(lambda w, x: w.log_softmax(x, axis=1), [x]).graph), [x])
    np.testing.assert_allclose(actual[:, 0], [-2.0611536e-9, -4.2485471e-18], rtol=1e-6)
