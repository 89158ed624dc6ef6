"""Offsets and counts beyond 32 bits. Pages that are only read take no memory."""

import math
import mmap
import os

import numpy as np
import pytest

import weft
from benchmarks.graph_text import GraphText
from cases.single_ops import GRAPHS
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_call_matches, assert_matches
from harness.trace import trace

MAP_NORESERVE = 0x4000


def untouched(count, dtype):
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
    return np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize, flags), dtype)


@pytest.mark.parametrize("axis", range(4))
@pytest.mark.parametrize("name", GRAPHS)
def test_one_axis_spans_more_than_32_bits(name, axis):
    function, shapes = GRAPHS[name]
    dice = Dice(name)
    case = trace(function, [dice.array(shape) for shape in shapes])
    x, *others = case.calls[0].inputs
    strides = list(x.strides)
    strides[axis] = x.itemsize * (2**32 // (x.shape[axis] - 1) + 1)
    spread = np.ndarray(x.shape, x.dtype, untouched(2**32 + 2 * x.size, x.dtype), 0, strides)
    spread[...] = x
    assert_call_matches(jit.outputs(jit.load(case.graph), [spread, *others]), case.calls[0], name)


@pytest.mark.parametrize("sizes", [(), ("", "", "?", "?")], ids=["static", "dynamic"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("side", [30_000, 70_000])
def test_the_far_corner_of_a_large_image(side, dtype, sizes):
    shape = [1, 1, side, side]
    image = untouched(math.prod(shape), dtype).reshape(shape)
    corner = image[..., -3:, -20:]
    corner[...] = np.arange(1, 61).reshape(3, 20)
    rows, columns = np.indices([3, 20], np.float32)
    grid = np.stack([columns + side - 20, rows + side - 3], -1)[None]

    graph = GraphText()
    x, points = graph.argument(image, sizes), graph.argument(grid)
    sampled = graph.op("grid_sample", x, points, grid_kind="pixels", dtype=np.float32)
    sliced = graph.op("slice", x, axes=[2, 3], starts=[-3, -20], stops=[side, side])
    cropped = graph.op("pad", x, low=[0, 0, 3 - side, 20 - side], high=[0] * 4)
    for result in jit.load(graph.text(sampled, sliced, cropped))(image, grid):
        assert_matches(result, corner.astype(result.dtype))


SIDE = 46_400
COUNT = SIDE * SIDE
assert COUNT > 2**31


def _pooled(x):
    return weft.max_pool2d(x[None, None], 3, stride=4)[0, 0]


def _convolved(x):
    return weft.conv2d(x[None, None].float(), weft.ones(2, 1, 2, 2), stride=8, padding=1)[0, 1]


# Each takes a square of zeros, which has a 7 two rows and columns before its end. It gives a
# tensor, the place there to which the 7 leads, and the value. All else in that tensor is 0.
WHOLE = {
    "map": (lambda x: x * 3, (-2, -2), 21),
    "sum": (lambda x: x.sum(), (), 7),
    "argmax": (lambda x: x.argmax(), (), COUNT - SIDE - 2),
    "count": (lambda x: (x == 0).sum(), (), COUNT - 1),
    "columns": (lambda x: x.amax(0), (-2,), 7),
    "flat": (lambda x: x.reshape(-1)[::2], (COUNT // 2 - SIDE // 2 - 1,), 7),
    "transpose": (lambda x: x.T[:-1].contiguous(), (-1, -2), 7),
    "pad": (lambda x: weft.pad(x[None], (1, 1, 1, 1), "replicate")[0], (-3, -3), 7),
    "concat": (lambda x: weft.cat([x[:-9], x[-5:]]), (-2, -2), 7),
    "pool": (_pooled, (-1, -1), 7),
    "conv": (lambda x: _convolved(x[6:, 6:]), (-1, -1), 7),
    "masked": (lambda x: weft.masked_tensor(x, x > 0).amin(1).to_tensor(0), (-2,), 7),
}


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", WHOLE)
def test_every_element_of_more_than_2_to_the_31(name, dynamic):
    if os.environ.get("WEFT_TEST_ALL") != "1" and (
        dynamic or name not in ("map", "argmax", "count")
    ):
        pytest.skip("reads 2 GiB: set WEFT_TEST_ALL=1")
    function, place, value = WHOLE[name]
    x = untouched(COUNT, np.uint8).reshape(SIDE, SIDE)
    x[-2, -2] = 7
    y = weft.jit(function, dynamic={"x": ("rows", "columns")} if dynamic else None)(x).numpy()
    assert (y[place], np.count_nonzero(y)) == (value, 1)
