"""The GPU's schedules at seeded sizes, and their edges. WEFT_TEST_SEEDS=500 draws more sizes.

The data are small whole numbers, so that a sum is exact in any order, and one wrong term shows.
"""

import functools
import math
import os

import numpy as np
import pytest

from harness import gpu, jit
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.explanation import total
from harness.memory import channels_last, place
from harness.trace import trace
from oracle.dtypes import DTYPES

SEEDS = range(int(os.environ.get("WEFT_TEST_SEEDS", 12)))


def whole(dice, shape, dtype="f32"):
    return dice.choices(shape, [-2, -1, 0, 1, 2]).astype(DTYPES[dtype])


def assert_exact(case, **options):
    model = gpu.Model(case.graph, **options)
    for call in case.calls:
        results = model(*[place(array, "declared", at_end=True) for array in call.inputs])
        for result, expected in zip(results, call.expected, strict=True):
            np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_conv(seed):
    dice = Dice(f"gpu conv {seed}")
    rank, groups = dice.pick([1, 2, 2, 2, 3]), dice.pick([1, 1, 1, 2, 3])
    dtype = dice.pick(["f16", "bf16", "f32", "f32", "f64"])
    inputs, outputs = (dice.pick([1, 3, 4, 8, 12, 16, 24, 40, 70]) for _ in range(2))
    kernel, strides, dilations = (
        [dice.pick(choices) for _ in range(rank)]
        for choices in ([1, 2, 3, 3, 4, 7][: 9 - 2 * rank], [1, 1, 2, 3], [1, 1, 1, 2, 5])
    )
    counts = [dice.between(1, [300, 24, 7][rank - 1]) for _ in range(rank)]
    axes = zip(counts, kernel, strides, dilations, strict=True)
    sizes = [(n - 1) * s + (k - 1) * d + dice.between(1, s) for n, k, s, d in axes]
    x = whole(dice, [dice.between(1, 3), groups * inputs, *sizes], dtype)
    weights = whole(dice, [groups * outputs, inputs, *kernel], dtype)
    how = {"strides": strides, "dilations": dilations, "groups": groups}

    def function(w, x):
        return w.conv(x, w.constant(weights), **how)

    x = channels_last(x) if dice.flip() else x
    # Dynamic images get the largest tiles.
    calls = [[x], [np.repeat(x, 2, -1)]] if dice.flip() else [[x]]
    assert_exact(trace(function, *calls, dynamic=dice.between(0, 3) == 0), tf32=dice.flip())


@pytest.mark.parametrize("seed", SEEDS)
def test_rows(seed):
    dice = Dice(f"gpu rows {seed}")
    shape = [
        dice.pick([1, 2, 3, 8, 12, 33, 64, 130, 1000, 4100]) for _ in range(dice.between(1, 4))
    ]
    while math.prod(shape) > 200_000:
        shape[dice.between(0, len(shape) - 1)] //= 2
        shape = [max(size, 1) for size in shape]
    axes = sorted(dice.sample(range(len(shape)), dice.between(1, len(shape))))
    x = whole(dice, shape, dice.pick(["f32", "f32", "f64", "i32", "i8"]))

    def function(w, x):
        shifted = w.sub(x, w.amax(x, axes=axes, keepdim=True))
        return [shifted, w.sum(shifted, axes=axes), w.cumsum(x, axis=axes[0])]

    assert_exact(trace(function, [channels_last(x) if dice.flip() else x], dynamic=dice.flip()))


HUGE_PADS = """
!t = tensor<8xf32>
func.func @pads(%x: !t, %amounts: tensor<2xi64>) -> (!t, !t) {{
  %low = weft.item %amounts[0] : tensor<2xi64> -> index
  %high = weft.item %amounts[1] : tensor<2xi64> -> index
  %zeros = weft.pad %x low = [{0}] high = [{1}] : (!t{2}) -> !t
  %edge = weft.pad %x low = [{0}] high = [{1}] mode = replicate : (!t{2}) -> !t
  return %zeros, %edge : !t, !t
}}
"""


@pytest.mark.parametrize("amounts", [(2**32, -(2**32), ""), ("%low", "%high", ", index, index")])
def test_indices_beyond_32_bits(amounts):
    """Cut to 32 bits, these amounts would be 0."""
    x = np.arange(1, 9, dtype=np.float32)
    zeros, edge = gpu.Model(HUGE_PADS.format(*amounts))(x, np.int64([2**32, -(2**32)]))
    assert_matches(zeros, np.zeros_like(x))
    assert_matches(edge, np.ones_like(x))


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("depths", [[4096], [2500], [0, 3, 2500]])
def test_long_sums_are_cut_into_parts(depths, is_transposed):
    dice = Dice("parts")
    calls = [[whole(dice, s, "f16") for s in ([2, 9, k], [1, k, 20])] for k in depths]
    for call in calls if is_transposed else []:
        call[0] = channels_last(call[0])
    case = trace(lambda w, x, y: w.matmul(x, y), *calls[::-1])
    assert total(jit.load(case.graph, device="cuda-emulated").explain(), "kernels") == 3
    assert_exact(case)


def test_dynamic_channels_leave_room_for_two_stages():
    dice = Dice("stages")
    calls = [
        [whole(dice, s, "f16") for s in ([1, c, 9, n], [32, c, 3, 3])] for c, n in [(8, 9), (72, 7)]
    ]
    assert_exact(trace(lambda w, x, weights: w.conv(x, weights), *calls, dynamic=True))


def test_a_kernel_with_over_4_kb_of_arguments():
    """Each input brings its own sizes, any of which may broadcast."""
    inputs = [whole(Dice(f"input {n}"), [2, 1, 3, 2]) for n in range(48)]
    assert_exact(trace(lambda w, *xs: functools.reduce(w.add, xs), inputs, dynamic=True))


SKIPPERS = {
    "map": lambda w, x: w.get_data(w.exp(x)),
    "mean": lambda w, x: w.mean(w.exp(x), axes=[1]),
    "matmul": lambda w, x: w.matmul(x, w.constant(np.ones([64, 8], np.float32))),
}


@pytest.mark.parametrize("name", SKIPPERS)
def test_masked_data_is_not_loaded(name):
    x = Dice(name).array([4096, 64] if name == "matmul" else [64, 4096])
    valid = np.ones([4096, 1] if name == "matmul" else x.shape, bool)
    case = trace(lambda w, x, valid: SKIPPERS[name](w, w.masked_tensor(x, valid)), [x, valid])
    model = gpu.Model(case.graph)

    def bytes_loaded(share):
        valid.flat[int(valid.size * share) :] = False
        before = gpu.count("bytes_loaded")
        model(x, valid)
        return (gpu.count("bytes_loaded") - before) / 2

    assert bytes_loaded(1) - bytes_loaded(1 / 8) >= 0.8 * x.nbytes
