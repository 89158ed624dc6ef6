"""Where PyTorch lacks a feature the tests trust a formula. This checks each against other code."""

from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from onnx import helper
from onnx.reference import ReferenceEvaluator

from cases import pools, resize, sampling
from cases.convert import edge_values
from harness.catalog import Dice
from harness.compare import assert_matches
from oracle.dtypes import DTYPES, FLOATS, as_double, convert
from oracle.pools import Pool
from oracle.resize import resize_by_formula
from oracle.sampling import sample_by_formula


def by_onnx(op, inputs, **attributes):
    names = ["" if array is None else f"x{i}" for i, array in enumerate(inputs)]
    node = helper.make_node(op, names, ["y"], **attributes)
    return ReferenceEvaluator(node).run(None, dict(zip(names, inputs, strict=True)))[0]


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("padding", sampling.PADDINGS[:3])
@pytest.mark.parametrize("mode", sampling.MODES)
@pytest.mark.parametrize("rank", sampling.RANKS)
def test_sampling_formula(rank, mode, padding, align_corners):
    dice = Dice(f"{rank}{mode}{padding}")
    x = dice.array([1, 2, *[3, 4, 5][-rank:]], "f64")
    grid = dice.uniform([1, *[1] * (rank - 1), 30, rank], -1.2, 1.2, "f64")
    if (rank, mode) == (3, "bicubic"):
        if padding == "border":  # Beyond the image, ONNX's code clamps the point and not its taps.
            grid = grid.clip(-1, 1)
        how = {"mode": "cubic", "padding_mode": padding, "align_corners": align_corners}
        expected = by_onnx("GridSample", [x, grid], **how)
    else:
        expected = F.grid_sample(*map(as_double, (x, grid)), mode, padding, align_corners).numpy()
    actual = sample_by_formula(x, grid, mode, padding, "normalized", None, align_corners)
    assert_matches(actual, expected, slack=1e-5)


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("padding", sampling.PADDINGS[:3])
@pytest.mark.parametrize("mode", sampling.MODES)
def test_sampling_derivatives(mode, padding, align_corners):
    """The first by PyTorch's autograd, and each next by differences of the one before."""
    dice = Dice(f"{mode}{padding}")
    x, grid = dice.array([1, 1, 4, 5], "f64"), dice.uniform([1, 1, 60, 2], -3, 3, "f64")

    def derivative(grid, orders):
        return sample_by_formula(x, grid, mode, padding, "normalized", None, align_corners, orders)

    points = as_double(grid).requires_grad_()
    y = F.grid_sample(as_double(x), points, mode, padding, align_corners)
    expected = torch.autograd.grad(y.sum(), points)[0].numpy()
    for axis, unit in enumerate(np.eye(2, dtype=int)):
        assert_matches(derivative(grid, [*unit])[:, 0], expected[..., axis], slack=1e-12)
        for orders in [1, 0], [1, 1], [2, 0], [0, 3]:
            ahead, behind = (derivative(grid + h * unit, orders) for h in (1e-6, -1e-6))
            assert_matches(derivative(grid, [*(orders + unit)]), (ahead - behind) / 2e-6, 1e-6)


@pytest.mark.parametrize("name", [*pools.FORWARD, *pools.BACKWARD])
def test_pool_formula(name):
    dice, compared = Dice(name), 0
    for _ in range(100):
        how = pools.geometry(dice, dice.between(1, 3))
        x = pools.tied(dice, pools.shape_for(dice, how, 2), "f64")
        pool = Pool(x, **how, exclude_padding=dice.flip())
        dy = [dice.array(pool.max_pool().shape, "f64")] * (name in pools.BACKWARD)
        if (expected := pool.by_torch(name, *dy)) is not None:
            assert_matches(
                getattr(pool, name)(*dy), expected, slack=1e-12 * (x.dtype == expected.dtype)
            )
            compared += 1
    assert compared >= 10


@pytest.mark.parametrize("coordinates", resize.COORDINATES)
@pytest.mark.parametrize("method", resize.METHODS)
def test_resize_formula(method, coordinates):
    # Ratios that are exact in binary, so that ties are ties in both.
    x, sizes = Dice("resize").array([5, 9], "f64"), [2, 4]
    if coordinates in ("align_corners", "tf_crop_and_resize"):
        sizes = [9, 5]
    how = {"mode": "nearest", "rounding": "floor", "roi": None, "fill": None}
    how |= resize.how(method, coordinates)
    expected = by_onnx(
        "Resize",
        [x, how["roi"] and np.array(how["roi"]), None, np.array(sizes)],
        mode="linear" if method == "bilinear" else "nearest",
        nearest_mode=how["rounding"],
        coordinate_transformation_mode=coordinates,
        extrapolation_value=how["fill"] or 0.0,
    )
    assert_matches(resize_by_formula(x, [0, 1], sizes, None, **how), expected, slack=1e-6)


@pytest.mark.parametrize("coordinates", resize.COORDINATES)
@pytest.mark.parametrize("kernel", resize.KERNELS)
def test_resize_kernels(kernel, coordinates):
    x, scales = Dice("kernels").array([11, 7], "f64"), [0.4, 1.6]
    how = {"rounding": None, "roi": None, "fill": None} | resize.how(kernel, coordinates)
    expected = by_onnx(
        "Resize",
        [x, how["roi"] and np.array(how["roi"]), np.array(scales)],
        mode=how["mode"].removeprefix("bi"),
        coordinate_transformation_mode=coordinates,
        extrapolation_value=how["fill"] or 0.0,
        cubic_coeff_a=how.get("cubic_a", -0.75),
        exclude_outside=int("exclude_outside" in how),
        antialias=int("antialias" in how),
    )
    assert_matches(resize_by_formula(x, [0, 1], [4, 11], scales, **how), expected, slack=1e-5)


def rounded(value, dtype):
    """To nearest even, in rational arithmetic."""
    info, exact = ml_dtypes.finfo(dtype), Fraction(value)
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    result = round(exact / unit) * unit
    return float(result) if abs(result) <= float(info.max) else np.copysign(np.inf, value)


@pytest.mark.parametrize("target", FLOATS)
@pytest.mark.parametrize("source", ["i64", "u64", "f32", "f64"])
def test_conversion_rounds_once(source, target):
    values = edge_values(source)
    values = values[np.isfinite(values)]
    expected = [rounded(value, DTYPES[target]) for value in values.tolist()]
    assert convert(values, DTYPES[target]).astype(np.float64).tolist() == expected


@pytest.mark.parametrize(
    ("actual", "expected", "slack"),
    [
        (0.0, -0.0, 0),
        (1.0, 1 + 2**-52, 0),
        (np.nan, 1.0, 0.1),
        (1.0, np.inf, 0.1),
        (1.0, 1.2, 0.1),
        (2**62, 2**62 + 1, 0),
        (5, 7, 0.1),
        (1j, 1 + 1j, 0),
        (True, False, 0),
        (1, 1.0, 0),
    ],
)
def test_a_wrong_value_fails_the_comparison(actual, expected, slack):
    with pytest.raises(AssertionError):
        assert_matches(np.array([actual]), np.array([expected]), slack)
