"""Where no gradient arrives, and what must not leak from there."""

import numpy as np
import pytest

from gradients.graphs import gradient_model
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_matches
from oracle.masks import get_data, get_mask, join

NAN, INF = np.nan, np.inf
T, F = True, False


def grad(function, *inputs):
    """Of the sum of the result."""
    model = gradient_model(lambda w, *xs: w.sum(function(w, *xs)), inputs, "kind=grad")
    return jit.outputs(model, inputs)


def test_a_clamped_coordinate_has_no_gradient():
    grid = np.float32([[[[-1, 0], [0, 0], [1, 0]]]])
    _, slopes = grad(
        lambda w, x, grid: w.grid_sample(x, grid, padding="border", align_corners=True),
        np.float32([[[[1, 2, 4]]]]),
        grid,
    )
    np.testing.assert_array_equal(slopes[0, 0], [[0, 0], [2, 0], [0, 0]])


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection", "wrap"])
def test_coordinates_that_are_not_finite_give_finite_gradients(mode, padding):
    grid = np.full((1, 1, 20, 2), 0.3, np.float32)
    grid[..., 0] = [NAN, INF, -INF, 3e38, -3e38] * 4
    for_image, for_grid = grad(
        lambda w, x, grid: w.grid_sample(x, grid, mode=mode, padding=padding),
        Dice("not finite").array([1, 2, 4, 4]),
        grid,
    )
    assert np.isfinite(for_image).all() and np.isfinite(for_grid).all()
    assert not for_grid[~np.isfinite(grid)].any()


def test_the_branch_not_taken_sends_nothing_back():
    def function(w, x):
        return w.where(w.gt(x, w.constant(0.0)), w.log(x), w.mul(x, w.constant(3.0)))

    assert_matches(*grad(function, np.float32([0, 4])), np.float32([3, 0.25]))


def test_softmax_of_a_row_with_nothing_valid():
    valid = np.array([[T, F, T], [F, F, F]])
    x, weights = np.float32([[0, NAN, 0], [NAN, INF, 1]]), np.float32([1, 10, 5])

    def function(w, x, weights):
        return w.mul(w.to_tensor(w.softmax(x, axis=1), w.constant(0.0)), weights)

    for_x, for_weights = grad(function, join(x, valid), weights)
    assert_matches(for_x, join(np.float32([[-1, 0, 1], [0, 0, 0]]), valid))
    assert_matches(for_weights, np.float32([0.5, 0, 0.5]), 1e-7)


def test_no_gradient_differs_from_a_gradient_of_zero():
    def function(w, x, weights):
        first = w.slice(w.mul(x, weights), axes=[0], starts=[0], stops=[3])
        return w.concat(first, w.slice(x, axes=[0], starts=[4], stops=[5]), axis=0)

    x = join(np.float32([1, NAN, 3, 4, 5]), [T, F, T, T, T])
    for_x, for_weights = grad(function, x, np.float32([0, 10, 100, INF, 2]))
    assert_matches(for_x, join(np.float32([0, 0, 100, 0, 1]), [T, F, T, F, T]))
    assert_matches(for_weights, np.float32([1, 0, 3, 0, 0]))


def test_an_input_that_takes_no_part():
    x = np.float32([1, 2])
    _, plain, masked = grad(lambda w, x, *_: x, x, x, join(x, True))
    assert_matches(plain, np.zeros_like(x))
    assert_matches(masked, join(x, False))


def test_a_masked_loss_gives_no_gradient():
    x = np.float32([1, NAN])
    masked, plain = grad(lambda w, x, y: w.mul(x, y), join(x, False), x)
    assert_matches(masked, join(x, False))
    assert_matches(plain, np.zeros_like(x))


def test_a_gradient_crosses_floats_and_stops_at_integers():
    def function(w, x):
        whole = w.to(w.to(x, dtype=np.int32), dtype=np.float64)
        return w.mul(w.to(w.to(x, dtype=np.float16), dtype=np.float64), whole)

    assert_matches(*grad(function, np.float32([2.5, -7.25])), np.float32([2, -7]))


def test_the_grid_gets_a_gradient_from_an_integer_image():
    grid = np.float32([[[[0.5, 0], [1.25, 0]]]])
    (slopes,) = grad(
        lambda w, x, grid: w.grid_sample(x, grid, padding="border", grid_kind="pixels"),
        np.uint8([[[[200, 10, 40]]]]),
        grid,
    )
    np.testing.assert_array_equal(slopes[0, 0], [[-190, 0], [30, 0]])


# Each takes images (2, 3, 6, 19), a filter (3, 3, 3, 3) and a grid, and keeps the images apart.
BRANCHES = {
    "conv_relu_pool": lambda w, x, weights, _: w.max_pool(
        w.maximum(w.conv(x, weights, padding="same"), w.constant(0.0)), window=[2, 2]
    ),
    "reflect_conv": lambda w, x, weights, _: w.conv(
        w.pad(x, low=[0, 0, 1, 1], high=[0, 0, 1, 1], mode="reflect"), weights
    ),
    "matmul_softmax": lambda w, x, weights, _: w.softmax(
        w.matmul(w.transpose(x, permutation=[0, 2, 3, 1]), w.sum(weights, axes=[2, 3])), axis=-1
    ),
    "norms_pool": lambda w, x, weights, _: w.avg_pool(
        w.layer_norm(w.instance_norm(x, weight=w.sum(weights, axes=[1, 2, 3]))), window=[2, 3]
    ),
    "samplers": lambda w, x, _, grid: w.grid_sample(
        w.resize(x, axes=[2, 3], scales=[2.0, 0.5], mode="bilinear"), grid, mode="bicubic"
    ),
}


@pytest.mark.parametrize("branch", BRANCHES)
def test_junk_in_the_branch_not_taken_reaches_no_gradient(branch):
    """Every operand is a square root, whose slope at 0 turns even a gradient of 0 into NaN."""

    def function(w, taken, *operands):
        y = BRANCHES[branch](w, *map(w.sqrt, operands))
        return w.sum(w.where(taken, w.square(y), w.constant(0.0)))

    dice = Dice(branch)
    clean = [dice.uniform(shape, 0.1, 1) for shape in ([2, 3, 6, 19], [3, 3, 3, 3], [2, 3, 9, 2])]
    junk = [dice.choices(x.shape, np.float32([NAN, INF, -1, 0])) for x in clean]
    first = np.array([T, F]).reshape(2, 1, 1, 1)
    model = gradient_model(function, [first, *clean], "kind=grad")

    expected = model(first, *clean)
    assert expected[0][0].any() and not expected[0][1].any()
    x, grid = (np.where(first, clean[k], junk[k]) for k in (0, 2))
    for actual, wanted in zip(model(first, x, clean[1], grid), expected, strict=True):
        assert_matches(actual, wanted, 1e-5)
    for actual in model(np.zeros_like(first), *junk):
        np.testing.assert_array_equal(actual, 0)


@pytest.mark.parametrize("op", ["softmax", "log_softmax", "layer_norm", "cumsum"])
def test_which_elements_of_a_slice_a_gradient_reaches(op):
    x = join(Dice(op).array([2, 4]), [T, F, T, T])
    cotangent = join(np.ones((2, 4), np.float32), [[F, F, T, F], [F, T, F, F]])
    gradient = gradient_model(lambda w, x: w.op(op, x, axis=1), [x])(x, cotangent)
    assert get_mask(gradient).tolist() == [[T, F, T, op != "cumsum"], [F] * 4]


def test_a_loser_of_a_maximum_gets_a_gradient_of_zero():
    x = join(np.float32([[[1, 5, NAN, 2, 7, 8]]]), [T, T, F, T, T, T])
    cotangent = join(np.float32([[[3, 4, NAN]]]), [T, T, F])
    gradient = gradient_model(lambda w, x: w.max_pool(x, window=[2]), [x])(x, cotangent)
    assert get_data(gradient).tolist() == [[[0, 3, 0, 4, 0, 0]]]
    assert get_mask(gradient).tolist() == [[[T, T, F, T, F, F]]]


@pytest.mark.parametrize("branch", ["conv_relu_pool", "reflect_conv", "norms_pool", "samplers"])
def test_no_gradient_comes_of_an_empty_batch(branch):
    inputs = [np.ones(shape, np.float32) for shape in ([0, 3, 6, 19], [3, 3, 3, 3], [0, 3, 9, 2])]
    for gradient, x in zip(grad(BRANCHES[branch], *inputs), inputs, strict=True):
        np.testing.assert_array_equal(gradient, np.zeros_like(x), strict=True)
