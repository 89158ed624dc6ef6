"""Offsets beyond 32 bits. Only the pages that hold the few elements in use are ever touched."""

import math
import mmap

import numpy as np
import pytest

from benchmarks.graph_text import GraphText
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_call_matches, assert_matches
from harness.trace import trace
from test_layouts import GRAPHS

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
