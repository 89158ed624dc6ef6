"""Random graphs, in which values are used many times and masks meet."""

from gradients.problem import Problem, doubles, problems

SHAPE = [2, 3, 5, 9]


def _padded(w, x, mode):
    return w.pad(x, low=[0, 0, 1, 2], high=[0, 0, 1, 0], mode=mode)


def _shifted(w, x, mode):
    return w.pad(x, low=[0, 0, 1, -2], high=[0, 0, -1, 2], mode=mode)


def _has_mask(x):
    """PyTorch's stand-ins have none."""
    return getattr(x, "masked", False)


def _combined(op, masks):
    return lambda w, x, y, *_: w.op(
        op, x, y, masks=masks if _has_mask(x) and _has_mask(y) else None
    )


# Each takes two earlier values, the filter, a bool tensor and a pad mode, and keeps the shape.
STEPS = [
    _combined("add", "union"),
    _combined("mul", "intersection"),
    lambda w, x, y, weights, flags, mode: w.where(flags, w.tanh(x), y),
    lambda w, x, y, weights, flags, mode: w.masked_tensor(x, flags),
    lambda w, x, y, weights, flags, mode: w.to_tensor(x, w.get_data(y)),
    lambda w, x, y, weights, flags, mode: w.conv(_padded(w, x, mode), weights),
    lambda w, x, y, weights, flags, mode: w.avg_pool(
        _padded(w, x, mode),
        window=[3, 3],
        strides=[1, 1],
        low=[0, 0],
        high=[0, 0],
        dilations=[1, 1],
    ),
    lambda w, x, y, weights, flags, mode: _shifted(w, x, mode),
    lambda w, x, y, weights, flags, mode: w.softmax(x, axis=1),
    lambda w, x, y, weights, flags, mode: w.layer_norm(x, eps=0.1),
    lambda w, x, y, weights, flags, mode: w.cumsum(w.tanh(x), axis=2),
    lambda w, x, y, weights, flags, mode: w.mul(
        x, w.get_data(w.mean(y, axes=[1, 3], keepdim=True))
    ),
]


@problems(1, seed=range(12))
def chain(dice, seed):
    modes = ["constant", "reflect", "wrap", "masked"]
    plan = [(dice.pick(STEPS), dice.between(0, k + 1), dice.pick(modes)) for k in range(5)]

    def function(w, x, y, weights, flags):
        values = [x, y]
        for step, other, mode in plan:
            values.append(step(w, values[-1], values[other], weights, flags, mode))
        return [values[-1], w.mul(values[3], w.get_data(x))]

    x, y, weights = doubles(dice, SHAPE, SHAPE, [3, 3, 3, 3], masked=dice.flip())
    inputs = [x, y, weights / 5, dice.mask(SHAPE[2:])]
    return Problem(function, [inputs], takes_halves=False)
