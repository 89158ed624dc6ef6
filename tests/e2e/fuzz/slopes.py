"""Checks the rules for gradients, which the interpreter takes on trust, by finite differences."""

import numpy as np

from gradients import checks
from gradients.graphs import differentiate
from harness import jit
from oracle.masks import get_data, get_mask

STEP = 2.0**-22
TOLERANCE = 1e-4


def _dot(a, b):
    terms = (np.conj(get_data(a)) * get_data(b)).real
    return np.array([terms.sum(), np.abs(terms).sum()])


@np.errstate(all="ignore")
def assert_slopes(case, dice):
    """Along a random direction in each input, where the slopes on its two sides agree."""
    inputs, model = case.inputs, jit.load(case.text, cache=False)

    def outputs(arguments):
        return list(filter(checks.is_inexact, jit.outputs(model, arguments)))

    middle = outputs(inputs)
    cotangents = checks.cotangents_for(dice, middle)
    gradients = jit.outputs(jit.load(differentiate(case.text), cache=False), inputs + cotangents)
    for number, gradient in zip(checks.varied(inputs), gradients, strict=True):
        x = np.asarray(inputs[number])
        direction = dice.array(x.shape, "c128" if x.dtype.kind == "c" else "f64")
        slopes, scale = [], 1e-3
        for step in STEP, -STEP, 4 * STEP:
            slope, moved = 0, outputs(checks.replaced(inputs, number, x + step * direction))
            for cotangent, after, before in zip(cotangents, moved, middle, strict=True):
                total, size = _dot(cotangent, (get_data(after) - get_data(before)) / step)
                slope += total if np.array_equal(get_mask(after), get_mask(before)) else np.nan
                # A change under the last bit of a large result is lost.
                scale += size + 1e-3 * _dot(cotangent, before)[1]
            slopes.append(slope)
        claimed = _dot(gradient, direction)[0]
        if np.isfinite([claimed, scale]).all() and np.ptp(slopes) < TOLERANCE * scale / 10:
            message = f"the gradient of input {number} gives {claimed} for a slope of {slopes[0]}"
            assert abs(claimed - slopes[0]) <= TOLERANCE * scale, message
