"""The reductions, cumsum, softmax, the norms and the matrix products."""

import numpy as np

from cases.matmul import EINSUMS, einsums
from gradients.problem import Problem, doubles, problems

AXES = {"last": [-1], "outer": [0, 1], "apart": [2, 0], "all": None}
# Each is a name and attributes. Those in one group share a graph.
GROUPS = {
    "sums": [("sum", {}), ("mean", {}), ("prod", {})],
    "choices": [("amin", {}), ("amax", {}), ("median", {})],
    "spreads": [("var", {}), ("std", {"correction": 0.0}), ("logsumexp", {})],
    "norms": [("norm", {}), ("norm", {"ord": 1.0}), ("norm", {"ord": 3.0}), ("norm", {"ord": 0.0})],
    "odd_norms": [("norm", {"ord": ord}) for ord in (np.inf, -np.inf, -1.5)],
}


def _reduce_each(group, axes, keepdim):
    """Each op has an input of its own, so that a failure names it."""

    def function(w, *inputs):
        pairs = zip(GROUPS[group], inputs, strict=True)
        return [w.op(name, x, axes=axes, keepdim=keepdim, **more) for (name, more), x in pairs]

    return function


def _reduction(dice, group, axes, masked, dtype="f64"):
    def draw(shape):
        # Near 1 in magnitude, so that a long product stays in range.
        x = dice.array(shape, dtype)
        x = x / abs(x) * np.exp(dice.uniform(shape, -0.3, 0.3, "f64"))
        return dice.masked(x, "planes" if masked else None)

    calls = [[draw(shape) for _ in GROUPS[group]] for shape in ([3, 4, 19], [2, 1, 3])]
    return Problem(_reduce_each(group, AXES[axes], dice.flip()), calls, takes_halves=axes != "all")


def _register_reductions(group):
    def family(dice, axes, masked):
        return _reduction(dice, group, axes, masked)

    family.__name__ = f"reduce_{group}"
    problems(1, axes=AXES, masked=[False, True])(family)


for _group in GROUPS:
    _register_reductions(_group)


@problems(1, masked=[False, True])
def reduce_complex(dice, masked):
    def function(w, x, y):
        spreads = [w.var(x, axes=[1]), w.norm(x, axes=[0], ord=3.0), w.norm(x, axes=[1])]
        return [w.mean(x), w.prod(x, axes=[0]), w.cumsum(x, axis=1), w.matmul(x, y), *spreads]

    calls = [doubles(dice, [3, 9], [9, 2], masked=masked, dtype="c128")]
    return Problem(function, calls, takes_halves=False)


@problems(1, group=GROUPS)
def reduce_ties_and_zeros(dice, group):
    """Rows with no zero, one, two, and nothing else."""
    x = dice.choices([5, 19], [-2.0, -1.0, 1.0, 2.0])
    x[1, 3] = x[2, 0] = x[2, 18] = x[3] = 0
    function = _reduce_each(group, [1], keepdim=False)
    inputs = [x[[0, 4]] if more.get("ord", 0) < 0 else x for _, more in GROUPS[group]]
    return Problem(function, [inputs], is_smooth=False)


@problems(1, masked=[False, True])
def product_with_zeros(dice, masked):
    """A product is smooth at 0, so its second derivative must hold there too."""
    x = dice.array([4, 5], "f64")
    x[1, 0] = x[2, :2] = x[3, :3] = 0
    x = dice.masked(x, np.arange(5) < 4 if masked else None)
    return Problem(lambda w, x: w.prod(x, axes=[1]), [[x]])


@problems(1, axes=["default", "swapped"], masked=[False, True])
def matrix_norms(dice, axes, masked):
    how = {"axes": [2, 0] if axes == "swapped" else None, "keepdim": dice.flip()}
    orders = [None, dice.pick([1.0, -1.0]), dice.pick([np.inf, -np.inf])]

    def function(w, x):
        return [w.matrix_norm(x, **how, **({"ord": n} if n else {})) for n in orders]

    shapes = [3, 4, 19], [1, 2, 1]
    calls = [doubles(dice, shape, masked=masked and "planes") for shape in shapes]
    return Problem(function, calls, takes_halves=False)


@problems(2, axis=[-1, 0], masked=[False, True])
def softmaxes(dice, axis, masked):
    def function(w, x, y, z):
        return [w.softmax(x, axis=axis), w.log_softmax(y, axis=axis), w.cumsum(z, axis=axis)]

    pattern = "planes" if masked else None
    shapes = [4, 3, 19], [1, 2, 1]
    calls = [[dice.masked(x, pattern) for x in doubles(dice, *[shape] * 3)] for shape in shapes]
    return Problem(function, calls)


@problems(1, axis=[-1, 1], masked=[False, True], parameters=["both", "bias", "none"])
def layer_norm(dice, axis, masked, parameters):
    def function(w, x, weight, bias):
        given = {"both": {"weight": weight, "bias": bias}, "bias": {"bias": bias}, "none": {}}
        return w.layer_norm(x, **given[parameters], axis=axis, eps=0.01)

    shapes = [4, 3, 19], [1, 2, 1]
    calls = [doubles(dice, s, s[axis:], s[axis:], masked=masked and "planes") for s in shapes]
    return Problem(function, calls)


@problems(1, masked=[False, True])
def instance_norm(dice, masked):
    def function(w, x, weight, bias):
        return w.instance_norm(x, weight=weight, bias=bias, eps=0.01)

    shapes = [2, 3, 4, 19], [1, 1, 1, 3]
    calls = [doubles(dice, s, s[1:2], s[1:2], masked=masked and "planes") for s in shapes]
    return Problem(function, calls)


@problems(1, masked=[False, True])
def channel_norms(dice, masked):
    def function(w, x, weight, bias, mean, variance, row):
        return [
            w.group_norm(x, groups=2, weight=weight, bias=bias, eps=0.01),
            w.rms_norm(x, weight=row, eps=0.01),
            w.batch_norm(x, mean=mean, variance=variance, weight=weight, bias=bias),
        ]

    def draw(shape):
        *first, row = doubles(dice, shape, *[shape[1:2]] * 3, shape[2:], masked=masked and "planes")
        return [*first, dice.uniform(shape[1:2], 0.5, 2, "f64"), row]

    return Problem(function, [draw([2, 6, 19]), draw([1, 2, 3])])


# In the later calls of a dynamic graph, other batch axes broadcast.
PRODUCTS = {
    "dot": [([19], [19]), ([1], [1])],
    "row": [([9], [2, 9, 17])],
    "column": [([2, 5, 19], [19])],
    "matrices": [([7, 9], [9, 19]), ([1, 3], [3, 1]), ([2, 0], [0, 3])],
    "shared": [([3, 5, 9], [9, 17]), ([1, 1, 2], [2, 3])],
    "batches": [([2, 1, 5, 9], [3, 9, 17]), ([1, 3, 2, 4], [1, 4, 2]), ([2, 2, 1, 3], [2, 3, 1])],
}


@problems(2, shapes=PRODUCTS, sides=["neither", "left", "both"])
def matmul(dice, shapes, sides):
    patterns = {"neither": [None, None], "left": ["half", None], "both": ["half", "half"]}[sides]
    calls = [list(map(dice.masked, doubles(dice, *pair), patterns)) for pair in PRODUCTS[shapes]]
    return Problem(lambda w, x, y: w.matmul(x, y), calls, is_dense=True)


@problems(2, group=EINSUMS, number=range(4), masked=[False, True])
def einsum_equations(dice, group, number, masked):
    equation = dict([list(EINSUMS[group].items())[number]])
    return Problem(*einsums(dice, equation, "f64", masked, count=2))


@problems(1, mask=["none", "bool", "float"])
def attentions(dice, mask):
    def function(w, q, k, v, added, seen):
        how = {"none": {"scale": 0.7}, "bool": {"mask": seen, "causal": True}}
        return w.attention(q, k, v, **how.get(mask, {"mask": added}))

    def draw(heads, queries, keys, depth):
        shapes = [2, heads, queries, depth], [heads, keys, depth], [2, 1, keys, 3], [queries, keys]
        return [*doubles(dice, *shapes), dice.mask([2, 1, queries, keys], "planes")]

    return Problem(function, [draw(2, 5, 19, 4), draw(1, 3, 2, 1)])
