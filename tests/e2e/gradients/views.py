"""The ops that move elements, and those that put masks on and take them off."""

import numpy as np

from gradients.problem import Problem, doubles, problems

END = 2**40


@problems(1, masked=[False, True])
def views(dice, masked):
    """In the second call, an axis that could broadcast does not, and one that need not does."""

    def function(w, x, y, z):
        whole = [2, w.size(x, 0), w.size(x, 1), w.size(x, 2)]
        return [
            w.reshape(w.transpose(x, permutation=[2, 0, -2]), to=[-1, w.size(x, 1)]),
            w.broadcast_to(y, sizes=whole),
            w.concat(z, x, z, axis=-1),
            w.sum_to(x, sizes=[w.size(y, 0), w.size(y, 1)]),
        ]

    shapes = ([3, 4, 19], [4, 1], [3, 4, 2]), ([1, 2, 3], [1, 3], [1, 2, 5])
    pattern = "half" if masked else None
    calls = [[dice.masked(x, pattern) for x in doubles(dice, *three)] for three in shapes]
    return Problem(function, calls, is_dense=True)


@problems(1, masked=[False, True], steps=[1, -1, 3, -2])
def slices(dice, masked, steps):
    bounds = [(1, -1), (-7, END), (-END, 3), (5, 2), (30, 40)]
    bounds = [pair if steps > 0 else pair[::-1] for pair in bounds]

    def function(w, x, given):
        results = [
            w.slice(x, axes=[-1], starts=[start], stops=[stop], steps=[steps])
            for start, stop in bounds
        ]
        both = w.slice(x, axes=[0, 1], starts=[-1, 2], stops=[0, END], steps=[-1, abs(steps)])
        start, stop = w.items(given)
        return [*results, both, w.slice(x, axes=[1], starts=[start], stops=[stop], steps=[steps])]

    calls = [
        [*doubles(dice, shape, masked=masked), np.int64(given if steps > 0 else given[::-1])]
        for shape, given in (([3, 19], [2, -3]), ([1, 1], [0, 9]), ([2, 4], [-9, 2]))
    ]
    return Problem(function, calls, is_dense=True)


@problems(1, masked=[False, True], axis=[0, -1])
def indexing(dice, masked, axis):
    def function(w, x, y, indices):
        sums = w.index_sum(y, indices, axis=axis, sizes=[w.size(x, axis)])
        return [w.index_select(x, indices, axis=axis), sums]

    calls = []
    for size, count, other in (7, 19, 9), (1, 2, 1), (3, 0, 2):
        shapes = [[n, other] if axis == 0 else [other, n] for n in (size, count)]
        tensors = [dice.masked(x, "half" if masked else None) for x in doubles(dice, *shapes)]
        calls.append([*tensors, dice.choices([count], np.arange(size, dtype=np.int32))])
    return Problem(function, calls, is_dense=True)


@problems(1, masked=[False, True])
def broadcasting(dice, masked):
    """Which operand has the size of 1 is known only as the graph runs."""

    def function(w, x, y):
        return w.mul(w.tanh(w.add(x, y)), y)

    shapes = ([3, 1, 19], [4, 19]), ([2, 3, 1], [1, 5]), ([1, 3, 5], [3, 1]), ([2, 3, 4], [3, 4])
    return Problem(function, [doubles(dice, *pair, masked=masked) for pair in shapes])


@problems(1, masked=[False, True])
def conversions(dice, masked):
    def function(w, x):
        return [w.to(x, memory_format="channels_last"), w.to(x, copy=True)]

    return Problem(function, [doubles(dice, [2, 3, 4, 9], masked=masked)], is_dense=True)


@problems(1, masked=[False, True])
def mask_ends(dice, masked):
    def function(w, x, y, fill, valid, lengths):
        rows = w.from_lengths(x, lengths, axis=1)
        holes = w.masked_tensor(y, valid)
        return [rows, w.from_nans(holes), w.get_data(w.tanh(rows)), w.to_tensor(holes, fill)]

    calls = [
        [
            *doubles(dice, [3, 19], masked=masked),
            *doubles(dice, [3, 19], fill, masked=masked),
            dice.mask(valid),
            np.int32([19, 0, 7]),
        ]
        for fill, valid in (([3, 1], [19]), ([1, 19], [1]))
    ]
    return Problem(function, calls, is_dense=True)


@problems(1)
def sparse(dice):
    """With entries at one place, and rows that have none."""

    def function(w, places, first, row_starts, columns, second):
        return [
            w.from_coo(places, first, sizes=[3, 4, 2]),
            w.from_csr(row_starts, columns, second, sizes=[5, 4]),
        ]

    first, second = doubles(dice, [5, 2], [6])
    places = np.int64([[2, 0, 2, 1, 0], [3, 1, 3, 0, 0]])
    rows = np.int32([0, 0, 3, 3, 6, 6]), np.int32([2, 0, 2, 3, 1, 0])
    return Problem(function, [[places, first, *rows, second]])
