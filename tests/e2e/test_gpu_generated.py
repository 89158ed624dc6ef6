"""Random graphs and gradients on the emulated GPU. WEFT_TEST_SEEDS=500 runs more graphs."""

import os

import numpy as np
import pytest

from fuzz.graphs import random_case
from gradients import chains, checks, indexing, problem, sampling, slices, views, windows  # noqa: F401
from gradients.graphs import differentiate, write
from harness import gpu, jit
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.memory import place

SEEDS = range(int(os.environ.get("WEFT_TEST_SEEDS", 12)))


def placed(arrays):
    return [place(array, "declared", at_end=True) for array in arrays]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    case = random_case(seed, sizes="small")
    graph, inputs = case.text, case.inputs
    model = gpu.Model(graph, fuse=seed % 4 != 3)
    model(*placed(inputs))
    jit.assert_verifies(model, placed(inputs))


@pytest.mark.parametrize("seed", SEEDS)
def test_covered_data_changes_no_bit(seed):
    case = random_case(seed, sizes="small", masked=True)
    graph, refilled = case.text, case.refilled
    model = gpu.Model(graph)
    clean, spoiled = placed(refilled(np.zeros)), placed(refilled(Dice(f"junk {seed}").junk))
    for pair in zip(model(*spoiled), model(*clean), strict=True):
        assert_matches(*pair, label="with other data under the masks")
    jit.assert_verifies(model, spoiled)


def _problems():
    names = [name for name in problem.names() if not name.endswith("gated")]
    return names if os.environ.get("WEFT_TEST_ALL") == "1" else Dice("gpu").sample(names, 24)


@pytest.mark.parametrize("name", _problems())
def test_gradient(name):
    """In f32, against the CPU's in double, which test_gradients.py checks."""
    case, dynamic = problem.make(name), name.endswith("dynamic")
    first = case.calls[0]
    graph = write(case.function, first, dynamic)
    forward, vjp = jit.load(graph), jit.load(differentiate(graph))
    on_gpu = gpu.Model(differentiate(write(case.function, checks.in_dtype(first, "f32"), dynamic)))
    for inputs in case.calls if dynamic else [first]:
        cotangents = checks.cotangents_for(Dice(name), jit.outputs(forward, inputs))
        checks.assert_close_to_double(on_gpu, vjp, inputs + cotangents, "f32")
