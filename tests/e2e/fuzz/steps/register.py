"""The list of steps.

A step takes a Builder and one of its tensors, and gives a new tensor, or None where its op does not
apply.
"""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    function: Callable
    weight: int
    least_rank: int
    makes_masks: bool
    is_layer: bool


STEPS = []


def step(weight=1, least_rank=1, makes_masks=False, is_layer=False):
    def register(function):
        STEPS.append(Step(function, weight, least_rank, makes_masks, is_layer))
        return function

    return register
