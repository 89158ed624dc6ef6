"""Random graphs against the reference interpreter. WEFT_TEST_SEEDS=5000 runs more of them."""

import os
import re

import pytest

from cases.elementwise import BINARY
from harness import jit
from harness.compare import assert_matches
from harness.memory import LAYOUTS
from harness.random_graph import random_graph

DEFAULT_SEEDS = 150


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_TEST_SEEDS", DEFAULT_SEEDS))))
def test_random_graph(seed):
    graph, inputs = random_graph(seed)
    inputs = [LAYOUTS["declared"](array, at_end=seed % 2) for array in inputs]
    fused = jit.load(graph)
    jit.assert_verifies(fused, inputs)
    unfused = jit.outputs(jit.load(graph, fuse=False), inputs)
    for actual, expected in zip(jit.outputs(fused, inputs), unfused, strict=True):
        assert_matches(actual, expected, label="fused against unfused")


def test_the_default_seeds_reach_every_map_and_conv():
    text = "".join(random_graph(seed)[0] for seed in range(DEFAULT_SEEDS))
    ops = {*BINARY, "neg", "abs", "clamp", "where", "to", "transpose", "reshape", "slice", "concat"}
    ops |= {"pad", "resize", "affine_grid", "grid_sample", "conv", "constant", "item"}
    assert set(re.findall(r"= weft\.(\w+)", text)) == ops
