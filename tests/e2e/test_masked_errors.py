"""Constraints of masked ops and reductions that are checked when the graph is called."""

import re

import numpy as np
import pytest

import weft
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_call_matches
from harness.trace import trace
from oracle.masks import get_mask, join


def ones(*shape):
    return np.ones(shape, np.float32)


def ints(*values):
    return np.array(values, np.int32)


def assert_refuses(model, inputs, op, *shapes):
    with pytest.raises(weft.Error, match=rf"case\.mlir:\d+.*\b{op}\b") as caught:
        model(*inputs)
    for shape in shapes:
        assert re.search(r"(, |x)".join(map(str, shape)), str(caught.value))


def corner(w, x):
    return w.slice(x, axes=[0, 1], starts=[0, 0], stops=[1, 2])


# The op that must be named, and a graph whose two masks must be the same.
COMBINATIONS = {
    "plain": ("add", lambda w, x, y: w.add(x, y)),
    "comparison": ("lt", lambda w, x, y: w.lt(x, y)),
    "third_operand": ("clamp", lambda w, x, y: w.clamp(x, w.neg(x), y)),
    "equal": ("equal", lambda w, x, y: w.equal(x, y)),
    "second_of_two": (
        "mul",
        lambda w, x, y: w.mul(w.add(x, y, masks="union"), w.add(x, y, masks="intersection")),
    ),
    "only_a_slice_is_read": ("sub", lambda w, x, y: corner(w, w.sub(x, y))),
    "only_the_mask_is_read": ("div", lambda w, x, y: w.get_mask(w.div(x, y))),
    "only_the_data_is_read": ("add", lambda w, x, y: w.get_data(w.add(x, y))),
    "before_a_reduction": ("mul", lambda w, x, y: w.sum(w.mul(x, y), axes=[1])),
    "before_a_softmax": ("add", lambda w, x, y: w.softmax(w.add(x, y), axis=0)),
    "before_a_product": ("add", lambda w, x, y: w.matmul(w.add(x, y), w.constant(ones(37, 3)))),
    "made_in_the_graph": (
        "maximum",
        lambda w, x, y: w.maximum(x, w.masked_tensor(w.get_data(x), w.get_mask(y))),
    ),
}


@pytest.mark.parametrize("name", COMBINATIONS)
def test_masks_that_differ_in_one_place(name):
    op, function = COMBINATIONS[name]
    dice = Dice(name)
    x = dice.masked(dice.array([5, 37]), "runs")
    case = trace(function, [x, x], dynamic=dice.flip())
    model = jit.load(case.graph, fuse=dice.between(0, 3) > 0)
    for at in np.ndindex(x.shape):
        other = get_mask(x)
        other[at] ^= True
        assert_refuses(model, [x, join(x.data, other)], op, x.shape)
        assert_refuses(model, [join(x.data, other), x], op, x.shape)
    assert_call_matches(jit.outputs(model, [x, x]), case.calls[0], "the next call")


@pytest.mark.parametrize("threads", [1, 5])
def test_masks_that_differ_in_any_task(threads):
    x = join(ones(700, 501), False)
    model = jit.load(trace(lambda w, x, y: w.add(x, y), [x, x]).graph, threads=threads)
    for at in (0, 0), (350, 250), (699, 500):
        other = get_mask(x)
        other[at] = True
        assert_refuses(model, [x, join(x.data, other)], "add", x.shape)
    assert not get_mask(model(x, x)).any()


def test_masks_are_compared_once_broadcast():
    x, row = join(ones(3, 9), np.arange(9) < 4), join(ones(9), np.arange(9) < 4)
    model = jit.load(trace(lambda w, x, y: w.add(x, y), [x, row], dynamic=True).graph)
    assert get_mask(model(x, row)).sum() == 12
    assert_refuses(model, [join(x.data, np.tri(3, 9, 3)), row], "add", [3, 9])
    assert_refuses(model, [x, join(ones(1), True)], "add", [3, 9])


@pytest.mark.parametrize("known", [False, True])
def test_a_constant_mask_is_compared_too(known):
    def function(w, x):
        return w.add(x, w.masked_tensor(w.get_data(x), w.constant(known, np.bool_)))

    model = jit.load(trace(function, [join(ones(19), known)]).graph)
    assert np.all(get_mask(model(join(ones(19), known))) == known)
    assert_refuses(model, [join(ones(19), np.arange(19) < 18)], "add", [19])


def test_masks_are_compared_though_one_reader_is_empty():
    def function(w, x, y, column):
        both = w.add(x, y)
        return [w.get_data(w.mul(both, column)), w.get_data(both)]

    x = join(ones(4), True)
    model = jit.load(trace(function, [x, x, ones(1, 1)], [x, x, ones(0, 1)]).graph)
    for rows in 0, 1:
        assert_refuses(model, [x, join(ones(4), np.arange(4) < 1), ones(rows, 1)], "add", [4])


def test_masks_on_which_no_result_depends_may_differ():
    def function(w, x, y):
        w.add(x, y)
        return w.neg(x)

    x, y = join(ones(9), True), join(ones(9), False)
    case = trace(function, [x, x])
    model = jit.load(case.graph)
    assert_call_matches(jit.outputs(model, [x, y]), case.calls[0], "unused")
    jit.assert_verifies(model, [x, y])


def lengths(w, x, n):
    return w.from_lengths(x, n, axis=1)


def coo(w, indices, values):
    return w.from_coo(indices, values, sizes=[3, 4])


def csr(w, row_starts, columns, values):
    return w.from_csr(row_starts, columns, values, sizes=[3, 4])


LOW, HIGH = -(2**31), 2**31 - 1
COO = [ints([0, 2], [3, 1]), ones(2)]
CSR = [ints(0, 1, 1, 3), ints(3, 0, 1), ones(3)]
# For each constraint on data: a graph, good inputs, which to replace, its bad values, and a shape
# that the message must show.
DATA = {
    "from_lengths_c3": (
        lengths,
        [ones(2, 7), ints(0, 7)],
        1,
        [ints(-1, 7), ints(0, 8), ints(LOW, 0), ints(3, HIGH)],
        [2, 7],
    ),
    "from_lengths_c3_unread": (
        lambda w, x, n: corner(w, w.sum(lengths(w, x, n), axes=[1], keepdim=True)),
        [ones(2, 7), ints(0, 7)],
        1,
        [ints(0, 8)],
        [2, 7],
    ),
    "from_lengths_c3_empty_axis": (
        lambda w, x, n: w.sum(lengths(w, x, n), axes=[1]),
        [ones(2, 0), ints(0, 0)],
        1,
        [ints(0, 5)],
        [2, 0],
    ),
    "from_lengths_c3_wide": (
        lengths,
        [ones(2, 7), np.uint64([0, 7])],
        1,
        [np.uint64([2**32 + 1, 7]), np.uint64([0, 2**64 - 1])],
        [2, 7],
    ),
    "from_coo_c3": (
        coo,
        COO,
        0,
        [ints([0, i], [3, j]) for i, j in [(3, 0), (0, 4), (-1, 1), (1, -1), (HIGH, 0), (2, LOW)]],
        [3, 4],
    ),
    "from_coo_c3_empty_result": (
        lambda w, sizes, *entries: w.sum(w.from_coo(*entries, sizes=w.items(sizes))),
        [np.int64([3, 4]), *COO],
        0,
        [np.int64([0, 4])],
        [0, 4],
    ),
    "from_coo_c3_wide": (
        coo,
        [np.uint64(COO[0]), COO[1]],
        0,
        [np.uint64([[0, i], [3, 1]]) for i in (2**32, 2**62, 2**64 - 1)],
        [3, 4],
    ),
    "from_csr_c3_row_starts": (
        csr,
        CSR,
        0,
        [
            ints(*starts)
            for starts in [(1, 1, 1, 3), (0, 2, 1, 3), (0, 1, 1, 2), (0, 1, 1, 4), (-1, 1, 1, 3)]
        ]
        + [ints(0, HIGH, 1, 3), ints(0, LOW, 1, 3), ints(0, 1, 1, HIGH)],
        [3, 4],
    ),
    "from_csr_c3_columns": (
        csr,
        CSR,
        1,
        [ints(4, 0, 1), ints(3, -1, 1), ints(3, 0, HIGH), ints(LOW, 0, 1)],
        [3, 4],
    ),
    "index_select_c2": (
        lambda w, x, indices: w.index_select(x, indices, axis=1),
        [ones(2, 7), ints(6, 0)],
        1,
        [ints(7, 0), ints(0, -1), ints(HIGH, 0), ints(0, LOW)],
        [2, 7],
    ),
    "gather_c3": (
        lambda w, x, indices: w.gather(x, indices, axis=1),
        [ones(2, 7), ints([6], [0])],
        1,
        [ints([0], [i]) for i in (7, -1, HIGH, LOW)],
        [2, 7],
    ),
    "gather_c3_unread": (
        lambda w, x, indices: corner(w, w.gather(x, indices, axis=1)),
        [ones(2, 7), ints([6], [0])],
        1,
        [ints([0], [7])],
        [2, 7],
    ),
    "scatter_c3": (
        lambda w, x, indices, values: w.scatter(x, indices, values, axis=0, reduce="sum"),
        [ones(7, 2), np.uint64([[6, 0]]), ones(1, 2)],
        1,
        [np.uint64([[0, i]]) for i in (7, 2**32, 2**64 - 1)],
        [7, 2],
    ),
    "index_sum_c2": (
        lambda w, x, indices: w.index_sum(x, indices, axis=1, sizes=[7]),
        [ones(3, 2), np.uint64([6, 0])],
        1,
        [np.uint64([0, i]) for i in (7, 2**32, 2**64 - 1)],
        [3, 7],
    ),
    "index_sum_c2_empty_result": (
        lambda w, sizes, x, indices: w.index_sum(x, indices, axis=1, sizes=w.items(sizes)),
        [np.int64([7]), ones(3, 2), ints(6, 0)],
        0,
        [np.int64([0])],
        [3, 0],
    ),
}


def sized(op):
    return lambda w, x, sizes: w.op(op, x, sizes=w.items(sizes))


def norm(op, key):
    return lambda w, x, parameter: w.op(op, x, **{key: parameter})


# The same for constraints on sizes.
SIZES = {
    "masked_tensor_c2": (
        lambda w, x, mask: w.masked_tensor(x, mask),
        [ones(1, 7), ones(1, 7) > 0],
        1,
        [ones(1, 6) > 0, ones(2, 7) > 0, ones(1, 0) > 0],
        [1, 7],
    ),
    "to_tensor_c1": (
        lambda w, x, fill: w.to_tensor(x, fill),
        [join(ones(1, 7), True), ones(1, 1)],
        1,
        [ones(1, 6), ones(2, 7)],
        [1, 7],
    ),
    "from_lengths_c2": (lengths, [ones(2, 7), ints(1, 1)], 1, [ints(1, 1, 1), ints()], [2, 7]),
    "from_coo_c2": (coo, [np.int64(COO[0]), COO[1]], 1, [ones(1), ones(3)], []),
    "from_csr_c2_row_starts": (csr, CSR, 0, [ints(0, 1, 3), ints(0, 1, 1, 3, 3), ints()], []),
    "from_csr_c2_columns": (csr, CSR, 1, [ints(3, 0), ints(3, 0, 1, 1)], []),
    "broadcast_to_c1": (sized("broadcast_to"), [ones(1), np.int64([3])], 1, [np.int64([-2])], []),
    "broadcast_to_c2": (sized("broadcast_to"), [ones(1), np.int64([3])], 0, [ones(2), ones(0)], []),
    "iota_c1": (
        lambda w, sizes: w.iota(sizes=w.items(sizes), axis=0, dtype=np.int32),
        [np.int64([3])],
        0,
        [np.int64([-1])],
        [],
    ),
    "amax_c3": (lambda w, x: w.amax(x, axes=[1]), [ones(2, 3)], 0, [ones(2, 0)], []),
    "argmin_c3": (lambda w, x: w.argmin(x), [ones(2, 3)], 0, [ones(2, 0), ones(0, 3)], []),
    "median_c3": (lambda w, x: w.median(x, axes=[0]), [ones(2, 3)], 0, [ones(0, 3)], []),
    "layer_norm_c3": (norm("layer_norm", "weight"), [ones(2, 3), ones(3)], 1, [ones(1)], []),
    "instance_norm_c3": (norm("instance_norm", "bias"), [ones(1, 2, 3), ones(2)], 1, [ones(3)], []),
    "max_pool_c4": (
        lambda w, x: w.max_pool(x, window=[3], low=[1]),
        [ones(1, 2, 2)],
        0,
        [ones(1, 2, 1), ones(1, 2, 0)],
        [],
    ),
    "maxpool_grad_c5": (
        lambda w, x, dy: w.maxpool_grad(x, dy, window=[2]),
        [ones(1, 2, 7), ones(1, 2, 3)],
        1,
        [ones(1, 2, 4), ones(1, 2, 1), ones(2, 2, 3), ones(1, 0, 3)],
        [1, 2, 3],
    ),
    "gather_c2": (
        lambda w, x, indices: w.gather(x, indices, axis=1),
        [ones(2, 7), ints([6], [0])],
        0,
        [ones(1, 7), ones(2, 0)],
        [],
    ),
    "scatter_c4": (
        lambda w, x, indices, values: w.scatter(x, indices, values, axis=0),
        [ones(7), ints(6, 0), ones(2)],
        2,
        [ones(1), ones(3)],
        [2],
    ),
    "topk_indices_c2": (
        lambda w, x, k: w.topk_indices(x, axis=0, k=w.items(k)),
        [ones(7), np.int64([7])],
        1,
        [np.int64([8]), np.int64([-1])],
        [],
    ),
    "sum_to_c1": (sized("sum_to"), [ones(2, 3), np.int64([3])], 1, [np.int64([2])], [2, 3]),
    "conv_filter_grad_c4": (
        lambda w, x, dy: w.conv_filter_grad(x, dy, sizes=[2], low=[0], groups=2),
        [ones(1, 2, 7), ones(1, 4, 6)],
        1,
        [ones(2, 4, 6), ones(1, 3, 6)],
        [],
    ),
    "grid_sample_grad_c1": (
        lambda w, dy, grid: w.grid_sample_grad(dy, grid, sizes=[4, 4]),
        [ones(1, 2, 3, 5), ones(1, 3, 5, 2)],
        0,
        [ones(1, 2, 3, 4), ones(1, 2, 1, 5)],
        [1, 2, 3, 5],
    ),
    "matmul_c2": (
        lambda w, x, y: w.matmul(x, y),
        [ones(2, 3), ones(3, 4)],
        1,
        [ones(1, 4), ones(4, 4)],
        [2, 3],
    ),
    "matmul_c3": (
        lambda w, x, y: w.matmul(x, y),
        [ones(2, 1, 3), ones(2, 3, 4)],
        1,
        [ones(3, 3, 4)],
        [],
    ),
}


@pytest.mark.parametrize("name", [*DATA, *SIZES])
def test_a_broken_constraint_names_its_op_and_shapes(name):
    function, good, position, bad_values, shape = (DATA | SIZES)[name]
    case = trace(function, good, dynamic=name in SIZES)
    model = jit.load(case.graph)
    op = re.split(r"_c\d", name)[0]
    for bad in bad_values:
        assert_refuses(model, [*good[:position], bad, *good[position + 1 :]], op, shape)
    assert_call_matches(jit.outputs(model, good), case.calls[0], "the next call")
