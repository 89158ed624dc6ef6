"""That the interpreter fails masked results that are slightly wrong, and bad data of its own."""

import subprocess

import numpy as np
import pytest

from harness import jit
from harness.catalog import Dice
from harness.trace import trace
from oracle.masks import get_data, get_mask, is_masked, join


@pytest.fixture
def check(weft_cli, tmp_path):
    """Verifies saved outputs, so the compiled graph does not run."""

    def files(flag, arrays):
        parts = [p for x in arrays for p in ([x.data, get_mask(x)] if is_masked(x) else [x])]
        for number, part in enumerate(parts):
            path = tmp_path / f"{flag.strip('-')}{number}.npy"
            np.save(path, part)
            yield from (flag, path)

    def run(graph, inputs, outputs):
        (tmp_path / "case.mlir").write_text(graph)
        command = [weft_cli, "verify", tmp_path / "case.mlir"]
        command += [*files("-i", inputs), *files("--check", outputs)]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    return run


def clean(x):
    return join(get_data(x), get_mask(x))


def every_formula(w, x):
    names = ["sum", "prod", "mean", "amax", "median", "argmin", "var", "std", "logsumexp", "norm"]
    image = w.reshape(x, to=[1, 1, 9, 16])
    grid = w.constant(Dice("grid").uniform([1, 9, 9, 2], 0, 9))
    return [
        *(w.op(name, x, axes=[1]) for name in names),
        w.matrix_norm(x, ord=1),
        *(w.op(name, x, axis=1) for name in ("cumsum", "softmax", "log_softmax", "layer_norm")),
        w.matmul(x, w.transpose(x, permutation=[1, 0])),
        w.conv(image, w.constant(np.ones([1, 1, 2, 2], np.float32)), rescale=True),
        w.grid_sample(image, grid, padding="masked", grid_kind="pixels"),
        *every_adjoint(w, image, grid),
    ]


def every_adjoint(w, x, grid):
    plain, rows = w.get_data(x), w.constant(np.int64([0, 2, 2, 1, 0, 5, 5, 5, 3]))
    pool = {"window": [3, 3], "strides": [1, 1], "low": [1, 1], "high": [1, 1]}
    dy = w.resize(plain, axes=[3], sizes=[9])
    unmasked = [
        w.conv_transpose(plain, dy, sizes=[9, 9], low=[4, 4]),
        w.conv_filter_grad(plain, dy, sizes=[2, 3], low=[0, 0]),
        w.grid_sample_grad(dy, grid, sizes=[5, 5], grid_kind="pixels"),
        w.op("resize_grad", dy, **{"from": [4]}, axes=[3], sizes=[9], mode="bilinear"),
    ]
    return [
        *(w.op(name, x, **pool) for name in ("max_pool", "max_pool_indices", "avg_pool")),
        *(w.op(name, x, x, **pool) for name in ("max_pool_take", "maxpool_grad", "avgpool_grad")),
        w.sum_to(x, sizes=[16]),
        w.index_select(x, rows, axis=2),
        w.index_sum(x, rows, axis=2, sizes=[6]),
        top := w.gather(x, places := w.topk_indices(x, axis=3, k=[2]), axis=3),
        *(w.scatter(x, places, top, axis=3, reduce=r) for r in (None, "sum", "prod", "amin")),
        w.grid_sample(x, grid, grid_kind="pixels", derivative=[1, 0]),
        *map(w.from_nans, unmasked),
    ]


def _largest(x):
    return np.unravel_index(np.argmax(np.abs(get_data(x)) + get_mask(x)), x.shape)


def nudged(x):
    x.data[_largest(x)] += 1 if x.dtype.kind == "i" else x.data[_largest(x)] * 1e-4


def wrongly_masked(x):
    x.mask[_largest(x)] = True


@pytest.mark.parametrize("spoil", [None, nudged, wrongly_masked])
def test_one_wrong_element_fails_each_output(spoil, check):
    dice = Dice("verify")
    case = trace(every_formula, [dice.masked(dice.array([9, 16]), "most")])
    (call,) = case.calls
    outputs = list(map(clean, call.expected))
    for output in outputs if spoil else []:
        spoil(output)
    done = check(case.graph, call.inputs, outputs)
    assert done.returncode == bool(spoil), done.stdout + done.stderr
    assert done.stdout.count("FAILED") == len(outputs) * bool(spoil), done.stdout


def test_data_under_an_outputs_mask_must_be_zero(check):
    x = join(np.float32([1, 2]), [True, False])
    graph = trace(lambda w, x: w.abs(x), [x]).graph
    assert check(graph, [x], [clean(x)]).returncode == 0
    assert check(graph, [x], [x]).returncode == 1


def test_a_mask_from_an_inexact_value_may_go_either_way(check):
    """Only where the value is within its tolerance of the threshold."""

    def function(w, x):
        sums = w.sum(x, axes=[1])
        return w.masked_tensor(sums, w.gt(sums, w.constant(1.0)))

    x = np.float32([[0.3, 0.3, 0.4], [0.3, 0.3, 0.401]])
    graph, sums = trace(function, [x]).graph, np.float32([1, 1.001])
    jit.assert_verifies(jit.load(graph), [x])
    for valid, status in ([True, True], 0), ([False, True], 0), ([True, False], 1):
        assert check(graph, [x], [clean(join(sums, valid))]).returncode == status


def test_either_of_two_inexact_values_may_win_a_pool(check):
    """Only where they are within their tolerances of each other."""

    def function(w, x, dy):
        return w.maxpool_grad(w.sum(x, axes=[3]), dy, window=[3])

    inputs = [
        np.float32([[[[0.3, 0.3, 0.4], [0.4, 0.3, 0.3], [0.3, 0.3, 0.399]]]]),
        np.float32([[[1]]]),
    ]
    graph = trace(function, inputs).graph
    for dx, status in zip(np.eye(3, dtype=np.float32), [0, 0, 1], strict=True):
        assert check(graph, inputs, [dx[None, None]]).returncode == status


X, VALUES = join(np.ones([2, 3], np.float32), True), np.ones(1, np.float32)
# A graph, good inputs, and a bad one to stand first.
BAD_DATA = {
    "add": (lambda w, x, y: w.sum(w.add(x, y)), [X, X], join(X.data, np.eye(2, 3))),
    "equal": (lambda w, x, y: w.equal(x, y), [X, X], join(X.data, np.eye(2, 3))),
    "from_lengths": (
        lambda w, n, x: w.from_lengths(x, n, axis=1),
        [np.int32([1, 2]), X],
        np.int32([1, 4]),
    ),
    "index_select": (
        lambda w, indices, x: w.index_select(x, indices, axis=1),
        [np.int32([1, 2, 0]), X],
        np.int32([1, 3, 0]),
    ),
    "gather": (
        lambda w, indices, x: w.gather(x, indices, axis=1),
        [np.int32([[1, 2, 0]] * 2), X],
        np.int32([[1, 3, 0]] * 2),
    ),
    "scatter": (
        lambda w, indices, x: w.scatter(x, indices, x, axis=0),
        [np.int32([[0, 1, 0]] * 2), X],
        np.int32([[0, 2, 0]] * 2),
    ),
    "index_sum": (
        lambda w, indices, x: w.index_sum(x, indices, axis=1, sizes=[3]),
        [np.int32([1, 2, 0]), X],
        np.int32([1, -1, 0]),
    ),
    "from_coo": (
        lambda w, *xs: w.from_coo(*xs, sizes=[2, 3]),
        [np.int64([[1], [2]]), VALUES],
        np.int64([[1], [2**62]]),
    ),
    "from_csr": (
        lambda w, *xs: w.from_csr(*xs, sizes=[2, 3]),
        [np.int64([0, 0, 1]), np.int64([2]), VALUES],
        np.int64([0, 2**40, 1]),
    ),
}


@pytest.mark.parametrize("op", BAD_DATA)
def test_the_interpreter_refuses_bad_data(op, check):
    function, good, bad = BAD_DATA[op]
    case = trace(function, good)
    done = check(case.graph, [bad, *good[1:]], case.calls[0].expected)
    assert done.returncode == 1
    assert f"{op}: " in done.stderr and "[2, 3]" in done.stderr
