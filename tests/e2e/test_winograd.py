"""Which convolutions take Winograd's algorithm, and what that does to their results."""

import numpy as np
import pytest
import torch

import cases
import weft
from harness import jit
from harness.catalog import Dice
from harness.trace import trace

USED = "by Winograd's algorithm"


@pytest.mark.parametrize("name", cases.names(prefix="winograd"))
def test_cases_take_the_algorithm(name):
    assert USED in jit.load(cases.make(name).graph).explain()


def conv_of(x, weights, **attributes):
    return trace(lambda w, x: w.conv(x, w.constant(weights), **attributes), [x])


def operands(seed, channels=48):
    dice = Dice(seed)
    return dice.array([1, channels, 26, 30]), dice.array([channels, channels, 3, 3])


def test_precise_sums_of_whole_numbers_are_exact():
    x, weights = (np.round(4 * array) for array in operands("whole"))
    case = conv_of(x, weights)
    precise = jit.load(case.graph, precise=True)
    assert USED not in precise.explain()
    np.testing.assert_array_equal(precise(x), case.calls[0].expected[0])
    assert (jit.load(case.graph)(x) != precise(x)).any()


@pytest.mark.parametrize(("kernel", "bound"), [(3, 2e-5), (5, 2e-5), (9, 2e-5)])
def test_the_error_is_as_documented(kernel, bound):
    dice = Dice("error")
    x, weights = dice.array([1, 64, 40, 40]), dice.array([64, 64, kernel, kernel])
    exact = torch.conv2d(*[torch.from_numpy(array).double() for array in (x, weights)]).numpy()
    model = jit.load(conv_of(x, weights).graph)
    assert USED in model.explain()
    assert np.abs(model(x) - exact).max() < bound * exact.std()


def test_verify_allows_for_a_spike_in_a_neighbour():
    x, weights = operands("spike", 32)
    x[0, :, 9, 14] = 1e6
    model = jit.load(conv_of(x, weights).graph)
    assert USED in model.explain()
    jit.assert_verifies(model, [x])


def test_a_transform_that_overflows_is_done_directly():
    x, weights = operands("huge")
    case = conv_of(np.sign(x) * np.float32(2e38), weights * np.float32(1e-6))
    assert np.isfinite(case.calls[0].expected[0]).all()
    jit.check(case)


def test_threads_change_no_bit():
    case = cases.make("winograd_shapes-odd-channels_last")
    jit.assert_same_bits(case, *[jit.load(case.graph, threads=count) for count in (1, 2, 5)])


def test_a_masked_conv_counts_its_taps_exactly():
    x, weights = operands("masked")
    valid = np.broadcast_to(Dice("holes").mask([1, 1, 26, 30], "few"), x.shape)
    jit.check(conv_of(Dice("junk").masked(x, valid), weights))


def test_the_input_gradient_takes_it():
    dy, weights = operands("gradient")
    model = weft.jit(lambda dy: weft.conv_transpose2d(dy, weights, padding=1))
    expected = torch.conv_transpose2d(torch.from_numpy(dy), torch.from_numpy(weights), padding=1)
    assert USED in model.explain(dy)
    np.testing.assert_allclose(model(dy), expected, atol=2e-5 * float(expected.std()))


@pytest.mark.parametrize(
    "attributes", [{"strides": [2, 2]}, {"dilations": [11, 11]}, {"groups": 48}]
)
def test_other_convs_stay_direct(attributes):
    x, weights = operands("direct")
    weights = weights[:, : 48 // attributes.get("groups", 1)]
    assert USED not in jit.load(conv_of(x, weights, **attributes).graph).explain()
