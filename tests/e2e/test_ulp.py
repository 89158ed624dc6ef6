"""The functions keep their promised error. sweep_ulp.py does the same with far more samples."""

import json

import numpy as np
import pytest

from harness import ulp
from sweep_ulp import RECORD

TARGETS = ["host", "generic"]


@pytest.mark.parametrize("dtype", ulp.TYPES)
def test_errors_are_within_the_promise(dtype):
    models = [ulp.load(ulp.FUNCTIONS, dtype, target) for target in TARGETS]
    edges = ulp.edges(dtype)
    pairs = [grid.ravel() for grid in np.meshgrid(edges, edges)]
    x, y = map(np.concatenate, zip(ulp.samples(dtype, 40_000, seed=1), pairs, strict=True))
    few = np.r_[0:40_000:100, -len(edges) : 0]
    too_far = {}
    for name, *results in zip(ulp.FUNCTIONS, *[model(x, y) for model in models], strict=True):
        at = few if name in ulp.SPECIAL and dtype == "f64" else slice(None)
        errors = ulp.errors(name, dtype, np.stack(results)[:, at], x[at], y[at]).max(0)
        if errors.max() > ulp.promised(name, dtype):
            too_far[name] = errors.max(), x[at][errors.argmax()], y[at][errors.argmax()]
    assert not too_far


def test_the_record_has_every_function_within_the_promise():
    record = json.loads(RECORD.read_text())
    assert set(record) == set(ulp.FUNCTIONS)
    for name, entry in record.items():
        assert all(entry[dtype] <= ulp.promised(name, dtype) for dtype in ulp.TYPES), name


@pytest.mark.parametrize("dtype", ulp.TYPES)
def test_the_measure_sees_each_kind_of_error(dtype):
    x = np.array([0, 0, 1000, -np.inf, np.nan], ulp.TYPES[dtype])
    info = np.finfo(x.dtype)
    got = np.array([1, 1 + 3 * info.eps, info.max, -0.0, 1], x.dtype)
    assert ulp.errors("exp", dtype, got, x, x).tolist() == [0, 3, 1, np.inf, np.inf]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("dtype", ulp.TYPES)
def test_whole_results_are_exact(dtype, target):
    model = ulp.load(["pow", "exp2", "log2", "log10"], dtype, target)
    info = np.finfo(ulp.TYPES[dtype])

    def run(x, y=0):
        return model(*[np.array(v, info.dtype) for v in np.broadcast_arrays(x, y)])

    powers = [(x, y, x**y) for x in range(-40, 41) for y in range(40)]
    x, y, wanted = np.array([row for row in powers if abs(row[2]) < 2**info.nmant]).T
    np.testing.assert_array_equal(run(x, y)[0], wanted)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    np.testing.assert_array_equal(run(exponents)[1], np.ldexp(1.0, exponents))
    np.testing.assert_array_equal(run(np.ldexp(1.0, exponents))[2], exponents)
    np.testing.assert_array_equal(run(10 ** np.arange(11))[3], np.arange(11))
