"""The cases that go into the GPU bundle."""

import numpy as np

import cases
from harness.catalog import FAMILIES, Dice
from harness.trace import Call, Case, trace

# With those below, these hold every public op. The small bundle has no others.
EVERY_OP = [
    "adjoint_conv_channels-7x17",
    "adjoint_indices-f32-half",
    "adjoint_resize_axes-4x1",
    "adjoint_sum_to-f32-few",
    "chain_affine_grid_sample_grad-bilinear",
    "chain_warp_pad_conv-planar-3",
    "elementwise_exact_ops-f32",
    "elementwise_exact_ops-i8",
    "elementwise_extremes-f32",
    "elementwise_functions-f32",
    "index_gather-f32-half",
    "index_scatter-f32-none",
    "index_topk-f32-None",
    "mask_equal-f32",
    "mask_in_and_out-bf16",
    "mask_views-f32",
    "matmul_einsum-diagonals-masked",
    "norm_attention-True",
    "norm_channels-f32xNone",
    "norm_dtypes-f16-False",
    "norm_scaled_attention-f16xFalse",
    "pool_geometry-2-planar-0",
    "reduce_special_values-1-True",
    "reduce_options-f32-False",
    "resize_images-bilinear-0.5-1",
]
# Their schedules need more data than a drawn case may have.
LONG_ROWS = [f"tiled_rows-{s}" for s in ("4096-True", "20000-True", "300000-False", "tall-True")]
# Of the inputs and results of a case that is drawn from its family.
MOST_BYTES = 300_000

TO_DEVICE = """
func.func @main(%x: tensor<?x33xf32> {weft.device = "cpu"}, %y: tensor<?x33xf16>)
    -> (tensor<?x33xf16>, tensor<?x33xf32>, tensor<?x33xf16>) {
  %0 = weft.to %x device = "cuda" BLOCKING : (tensor<?x33xf32>) -> tensor<?x33xf16>
  %1 = weft.add %0, %y : (tensor<?x33xf16>, tensor<?x33xf16>) -> tensor<?x33xf16>
  %2 = weft.to %1 device = "cpu" BLOCKING : (tensor<?x33xf16>) -> tensor<?x33xf32>
  %3 = weft.to %y device = "cpu" BLOCKING : (tensor<?x33xf16>) -> tensor<?x33xf16>
  return %1, %2, %3 : tensor<?x33xf16>, tensor<?x33xf32>, tensor<?x33xf16>
}"""

WITHIN = """
func.func @main(%x: tensor<40xf32>, %count: tensor<1xi64>) -> tensor<?xf32> {
  %low = arith.constant 1 : index
  %high = arith.constant 40 : index
  %given = weft.item %count[0] : tensor<1xi64> -> index
  %n = weft.within %given, %low, %high "the count" : (index, index, index) -> index
  %y = weft.slice %x axes = [0] starts = [0] stops = [%n] : (tensor<40xf32>, index) -> tensor<?xf32>
  return %y : tensor<?xf32>
}"""


def _to_device(dice, blocking):
    calls = []
    for rows in 7, 300:
        x, y = dice.array([rows, 33]), dice.array([rows, 33], "f16")
        total = x.astype(np.float16) + y
        calls.append(Call([x, y], [total, total.astype(np.float32), y], [0] * 3))
    return Case(TO_DEVICE.replace("BLOCKING", blocking), calls)


def _many_kernels(w, x, y):
    for _ in range(12):
        x = w.add(w.neg(x), y)
        x, y = y, x
    return y


def _square(w, x):
    return w.sum(w.mul(w.reshape(x, to=[-1, 1]), x), axes=[1])


def _own_cases():
    """What only a GPU has, and the graphs that benchmarks/gpu/checks.py asks for by name."""
    dice = Dice("bundle")
    x, mask = dice.array([40]), dice.mask([5, 67])
    pairs = [[dice.array([n, 35]) for _ in "xy"] for n in (9, 9, 70)]
    masked = [dice.masked(dice.array(mask.shape), mask) for _ in "xy"]
    yield "to_device", _to_device(dice, ""), []
    yield "to_device_non_blocking", _to_device(dice, "non_blocking"), []
    yield "within", Case(WITHIN, [Call([x, np.int64([n])], [x[:n]], [0]) for n in (1, 37)]), []
    yield "many_kernels", trace(_many_kernels, *pairs), ["--no-fuse"]
    yield "square", trace(_square, [x], dynamic=True), ["--no-fuse"]
    yield "two_masks", trace(lambda w, x, y: w.add(x, y), masked), []


def _is_slight(case):
    return sum(x.nbytes for call in case.calls for x in call.inputs + call.expected) <= MOST_BYTES


def _drawn():
    """From each family, its first slight case in a seeded order. Of the tiled ones, several."""
    for title, family in FAMILIES.items():
        wanted = -(-len(family) // 3) if title.startswith("tiled") else 1
        for name in Dice(f"bundle {title}").sample(family, len(family)):
            if name not in EVERY_OP + LONG_ROWS and _is_slight(case := cases.make(name)):
                yield name, case
                if (wanted := wanted - 1) == 0:
                    break


def bundle_cases(small):
    """Gives each case's name, the case, and the options of `weft compile` for it."""
    yield from _own_cases()
    for name in EVERY_OP if small else EVERY_OP + LONG_ROWS:
        yield name, cases.make(name), []
    if small:
        return
    for name, case in _drawn():
        yield name, case, []
        if name.startswith(("tiled_conv", "tiled_matmul")) and "-f32" in name:
            yield f"{name}-tf32", case, ["--tf32"]
