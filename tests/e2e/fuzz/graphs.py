"""Makes a random graph from a seed."""

import math

import numpy as np

from benchmarks.graph_text import Tensor
from fuzz.builder import Builder, Theme
from fuzz.case import Case
from fuzz.steps import STEPS
from harness.catalog import Dice

# The interpreter's time grows with this.
MAX_ELEMENTS = {"small": 20_000, "empty": 20_000, "long": 90_000, "image": 90_000}


def _weighted_steps(g):
    """Half of the graphs draw on a few kinds of step alone, so that those meet each other."""
    steps = [step for step in STEPS if g.theme.masked or not step.makes_masks]
    weights = [
        step.weight * (4 if step.is_layer and g.theme.sizes == "image" else 1) for step in steps
    ]
    every = [step for step, weight in zip(steps, weights, strict=True) for _ in range(weight)]
    return every if g.dice.flip() else every + g.dice.sample(every, 4) * len(every)


def _grow(g):
    steps, length = _weighted_steps(g), g.dice.pick([2, 3, 3, 4, 4, 5, 6, 7, 9])
    while len(g.tensors) < length:
        x = g.dice.pick([g.tensors[-1]] * 2 * length + g.tensors)
        step = g.dice.pick(steps)
        y = step.function(g, x) if len(x.shape) >= step.least_rank else None
        if y is not None and math.prod(g.shape(y)) <= MAX_ELEMENTS[g.theme.sizes]:
            g.tensors.append(y)


@np.errstate(all="ignore")
def random_case(seed, **theme):
    dice = Dice(f"graph {seed}")
    g = Builder(dice, Theme.draw(dice, **theme))
    dtype = g.dtype(["f32"] * 6 + ["f16", "bf16", "f64"]) if g.theme.sizes == "image" else g.dtype()
    first = g.array(g.first_shape(), dtype)
    g.tensors.append((g.masked_source if g.theme.masked else g.argument)(first))
    _grow(g)
    others = dice.sample(g.tensors[:-1], min(dice.pick([0, 0, 0, 1, 1, 2]), len(g.tensors) - 1))
    tensors = {x: value for x, value in g.w.values.items() if isinstance(x, Tensor)}
    return Case(
        parameters=dict(line.split(": ", 1) for line in g.w.graph.arguments),
        ops=dict(line.split(" = ", 1) for line in g.w.graph.body),
        results=tuple(x.name for x in [g.tensors[-1], *others]),
        types={x.name: x.type for x in tensors},
        values={x.name: value for x, value in tensors.items()},
        covered=g.covered,
    ).pruned()
