"""The register of problems: forward graphs, with the inputs to differentiate them at."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass

from harness.catalog import Dice

# In a gated graph every output is masked, so that each rule gets a masked gradient.
VARIANTS = ["static", "dynamic", "gated"]

_FAMILIES = {}


@dataclass
class Problem:
    function: Callable
    # Inputs in double. A static graph takes only the first list.
    calls: list
    # False at a kink, where finite differences say nothing and PyTorch alone is asked.
    is_smooth: bool = True
    # Whether a gradient that arrives is never 0, so that its values tell what its mask must be.
    is_dense: bool = False
    # Whether the narrower floats come close to double. Not so where they round a coordinate.
    takes_halves: bool = True


def problems(count=1, **parameters):
    """Registers `function(dice, **choice)`. A quick run takes `count` of the choices."""

    def register(function):
        choices = {}
        for *values, variant in itertools.product(*parameters.values(), VARIANTS):
            name = "-".join([function.__name__, *map(str, values), variant])
            choices[name] = dict(zip(parameters, values, strict=True))
        _FAMILIES[function.__name__] = function, choices, count
        return function

    return register


def make(name):
    function, choices, _ = _FAMILIES[name.split("-")[0]]
    return function(Dice(name), **choices[name])


def names(everything=None):
    if everything is None:
        everything = os.environ.get("WEFT_TEST_ALL") == "1"
    return [
        name
        for title, (_, choices, count) in _FAMILIES.items()
        for name in (choices if everything else Dice(title).sample(choices, count))
    ]


def doubles(dice, *shapes, masked=False, dtype="f64"):
    """If `masked`, the first has NaN and infinities under a mask."""
    first, *others = (dice.array(shape, dtype) for shape in shapes)
    return [dice.masked(first, "most" if masked is True else masked or None), *others]
