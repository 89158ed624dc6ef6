"""gather and scatter."""

import numpy as np

from cases.indexing import REDUCES, indices_for
from gradients.problem import Problem, doubles, problems


def _calls(dice, axis, masked=False):
    """An input, indices and values. The indices are shorter than the input in the first."""
    for shape, count in ([4, 9], 11), ([1, 1], 2), ([2, 3], 0):
        indices = indices_for(dice, shape, axis, count, is_short=count > 2)
        pair = doubles(dice, shape, indices.shape)
        x, values = (dice.masked(own, "most" if masked else None) for own in pair)
        yield [x, indices, values]


@problems(2, masked=[False, True], axis=[0, -1])
def gathering(dice, masked, axis):
    def function(w, x, indices):
        top = w.topk_indices(x, axis=axis, k=[w.arith("minsi", w.size(x, axis), 2)])
        return [w.gather(x, own, axis=axis) for own in (indices, top)]

    return Problem(function, [call[:2] for call in _calls(dice, axis, masked)], is_dense=True)


@problems(3, masked=[False, True], axis=[0, -1])
def scattering(dice, masked, axis):
    def function(w, x, indices, values):
        return [w.scatter(x, indices, values, axis=axis, reduce=r) for r in REDUCES[1:]]

    return Problem(function, list(_calls(dice, axis, masked)), takes_halves=False)


@problems(2, masked=[False, True], axis=[0, -1])
def overwriting(dice, masked, axis):
    def function(w, x, indices, values):
        return w.scatter(x, indices, values, axis=axis)

    return Problem(function, list(_calls(dice, axis, masked)))


@problems(1)
def scattering_zeros_and_ties(dice):
    def function(w, x, indices, values):
        return [w.scatter(x, indices, values, axis=1, reduce=r) for r in REDUCES[2:]]

    x, indices, values = next(_calls(dice, 1))
    return Problem(function, [[np.round(x), indices, np.round(values)]], is_smooth=False)
