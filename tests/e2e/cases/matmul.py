import numpy as np

from harness.catalog import AWKWARD, PATTERNS, cases
from harness.trace import trace
from oracle.dtypes import DTYPES

# Which operands are masked.
SIDES = ["neither", "left", "right", "both"]


def operands(dice, shapes, sides, dtype="f32", pattern=None):
    masked = sides in ("left", "both"), sides in ("right", "both")
    return [
        dice.masked(dice.array(shape, dtype), (pattern or dice.pick(PATTERNS)) if flag else None)
        for shape, flag in zip(shapes, masked, strict=True)
    ]


def product(w, x, y):
    return w.matmul(x, y)


SHAPES = {
    "dot": ([37], [37]),
    "row": ([19], [2, 19, 33]),
    "column": ([3, 9, 35], [35]),
    "matrices": ([13, 17], [17, 67]),
    "batches": ([2, 1, 5, 9], [3, 9, 17]),
    "shared": ([3, 7, 8], [8, 3]),
    "outer": ([9, 1], [1, 17]),
    "deep": ([5, 2100], [2100, 19]),
    "no_terms": ([3, 0], [0, 9]),
}


@cases(shapes=SHAPES, sides=["neither", "both"])
def matmul_shapes(dice, shapes, sides):
    kinds = PATTERNS if sides == "both" else [None]
    return trace(product, *[operands(dice, SHAPES[shapes], sides, pattern=p) for p in kinds])


@cases(sides=SIDES)
def matmul_dynamic(dice, sides):
    """A batch size that is 1 at run time broadcasts."""
    calls = []
    for m, k, n in zip(*[dice.sample([0, *AWKWARD], 16) for _ in "mkn"], strict=True):
        left, right = dice.pick([(2, 2), (1, 3), (3, 1), (1, 1)])
        calls.append(operands(dice, ([left, m, k], [right, k, n]), sides))
    return trace(product, *calls)


@cases(dtype=[name for name in DTYPES if name not in ("bool", "f32")])
def matmul_dtypes(dice, dtype):
    def function(w, x, y):
        return [w.matmul(x, y), w.matmul(w.get_data(x), w.get_data(y))]

    return trace(function, operands(dice, ([5, 11], [11, 19]), "both", dtype, "planes"))


@cases(sides=SIDES)
def matmul_special_values(dice, sides):
    """A valid NaN or infinity reaches only the results that have it in a valid term."""
    x, y = operands(dice, ([19, 13], [13, 35]), sides, pattern="half")
    for data in map(np.asarray, (x, y)):
        data.flat[dice.sample(range(data.size), 6)] = [np.nan, np.inf, -np.inf] * 2
    return trace(product, [x, y])


@cases(dynamic=[False, True])
def matmul_among_maps(dice, dynamic):
    def function(w, x, y, bias, rows):
        flipped = w.transpose(y, permutation=[1, 0])
        layer = w.maximum(w.add(w.matmul(w.abs(x), flipped), bias), w.constant(0.0))
        by_constant = w.matmul(layer, w.constant(weights))
        return [by_constant, w.matmul(w.masked_tensor(w.get_data(x), rows), flipped)]

    weights = dice.array([21, 5])
    x, y = operands(dice, ([2, 9, 17], [21, 17]), "left", pattern="planes")
    return trace(function, [x, y, dice.array([21]), dice.mask([9, 1])], dynamic=dynamic)


# Each equation with the shapes of its operands. A dynamic graph also takes the later lists.
EINSUMS = {
    "products": {
        "bhid,bhjd->bhij": [[(2, 3, 9, 8), (2, 1, 17, 8)], [(1, 2, 3, 0), (2, 2, 1, 0)]],
        "abk, kcd -> dbca": [[(2, 3, 19), (19, 5, 2)], [(2, 2, 1), (7, 1, 3)]],
        "ij,kl,jk": [[(5, 7), (3, 9), (7, 3)], [(2, 3), (1, 0), (3, 1)]],
        "i,j": [[(3,), (17,)], [(1,), (2,)]],
    },
    "diagonals": {
        "ii": [[(9, 9)], [(0, 0)]],
        "iji->ji": [[(5, 17, 5)], [(1, 2, 1)]],
        "iii,ij,->j": [[(3, 3, 3), (3, 9), ()], [(2, 2, 2), (1, 3), ()]],
        "bA": [[(3, 5)], [(1, 2)]],
    },
    "ellipses": {
        "...ij,...jk": [[(2, 1, 5, 9), (3, 9, 4)], [(1, 3, 2, 2), (1, 2, 1)]],
        "i...j,jk->k": [[(3, 2, 4, 5), (5, 9)], [(1, 1, 2, 3), (3, 1)]],
        "a...,...b->b...": [[(3, 4), (2, 1, 5)], [(2, 1), (1, 3, 1)]],
        "...i,...i": [[(2, 1, 2, 1, 2, 1, 2, 2, 3), (3, 1, 1, 1, 1, 2, 1, 3)]] * 2,
    },
}


def einsums(dice, equations, dtype, masked, count):
    """The function of all the equations' operands, and `count` lists of them."""

    def function(w, *tensors):
        rest = iter(tensors)
        return [
            w.einsum(*[next(rest) for _ in calls[0]], equation=equation)
            for equation, calls in equations.items()
        ]

    def draw(number):
        return [
            dice.masked(dice.array(shape, dtype), "most" if masked and place != 1 else None)
            for calls in equations.values()
            for place, shape in enumerate(calls[number])
        ]

    return function, list(map(draw, range(count)))


@cases(group=EINSUMS, variant=["static", "masked", "dynamic"])
def matmul_einsum(dice, group, variant):
    masked = variant == "masked" or (variant, group) == ("dynamic", "diagonals")
    function, calls = einsums(dice, EINSUMS[group], "f32", masked, 1 + (variant == "dynamic"))
    return trace(function, *calls)


@cases()
def matmul_einsum_dtypes(dice):
    """The mask of the last takes whole rows."""

    def function(w, rows, *tensors):
        tensors = [*tensors[:-1], w.masked_tensor(tensors[-1], rows)]
        return [w.einsum(x, x, x, equation="aij,bjk,ckk->kia") for x in tensors]

    tensors = [dice.array([2, 5, 5], dtype) for dtype in ("i8", "u64", "bf16", "c128", "f64")]
    return trace(function, [dice.mask([2, 5, 1]), *tensors])


@cases(view=["plain", "heads", "heads_first", "transposed"], columns=[20, 80])
def matmul_shared_weights(dice, view, columns):
    """Short matrices share their tiles, and a view that strides can express is read in place."""
    weights = dice.array([24, columns])
    shapes = {
        "plain": lambda b, n: [b, n, 24],
        "heads": lambda b, n: [b, n, 3, 8],
        "heads_first": lambda b, n: [b, 3, n, 8],
        "transposed": lambda b, n: [n, b, 24],
    }

    def function(w, x):
        if view in ("heads_first", "transposed"):
            x = w.transpose(x, permutation=[0, 2, 1, 3] if view == "heads_first" else [1, 0, 2])
        x = w.reshape(x, to=[w.size(x, 0), w.size(x, 1), 24])
        return w.matmul(x, w.constant(weights))

    sizes = [(1, 1), (9, 5), (2, 67), (0, 3)]
    return trace(function, *[[dice.array(shapes[view](b, n))] for b, n in sizes])
