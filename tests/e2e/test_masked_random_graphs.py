"""Over random graphs, what a mask covers changes no bit. WEFT_TEST_SEEDS=5000 runs more of them."""

import os
import re

import numpy as np
import pytest

from harness import jit
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.memory import LAYOUTS, place
from harness.random_graph import NAMES
from harness.random_masked_graph import random_masked_graph
from oracle import OPS
from oracle.dtypes import convert
from oracle.elementwise import ELEMENTWISE

DEFAULT_SEEDS = 100


def fills(dice):
    yield lambda shape, dtype: dice.array(shape, NAMES[dtype])
    yield dice.junk
    for value in np.nan, np.inf, -np.inf:
        yield lambda shape, dtype, value=value: convert(value, dtype)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_TEST_SEEDS", DEFAULT_SEEDS))))
def test_covered_data_changes_no_bit(seed, monkeypatch):
    graph, refilled = random_masked_graph(seed)
    dice = Dice(f"fills {seed}")
    layout = dice.pick(["declared"] * 20 + list(LAYOUTS))
    if dice.between(0, 7) == 0:
        monkeypatch.setenv("WEFT_SCHEDULE_FOR", "x86-64-v4")
    model = jit.load(graph, fuse=dice.between(0, 3) > 0)

    def inputs(fill):
        return [place(array, layout, at_end=seed % 2) for array in refilled(fill)]

    expected = jit.outputs(model, inputs(lambda shape, dtype: np.zeros(shape, dtype)))
    for fill in fills(dice):
        for pair in zip(jit.outputs(model, inputs(fill)), expected, strict=True):
            assert_matches(*pair, label="with other data under the masks")
    jit.assert_verifies(model, inputs(dice.junk))


def test_the_default_seeds_reach_every_op():
    """Every elementwise op has the same mask rule, so a sample of those will do."""
    text = "".join(random_masked_graph(seed)[0] for seed in range(DEFAULT_SEEDS))
    assert set(re.findall(r"= weft\.(\w+)", text)) >= set(OPS) - set(ELEMENTWISE)
