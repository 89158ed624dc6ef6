"""What the cases of the indexing ops do not show: threads, each GPU schedule, and fusion."""

import numpy as np
import pytest
import torch

import cases
import weft
from harness import gpu, jit
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.explanation import total
from harness.trace import trace
from oracle import OPS


@pytest.mark.parametrize("name", ["index_scatter_many_tasks-0", "index_topk_fused-64"])
def test_threads_change_no_bit(name):
    case = cases.make(name)
    jit.assert_same_bits(case, *[jit.load(case.graph, threads=count) for count in (1, 3)])


@pytest.mark.parametrize("name", ["index_scatter-f32-some", "index_topk-f32-half"])
def test_on_a_gpu(name):
    gpu.check(cases.make(name), verify=True)


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_a_bad_index_on_a_gpu_fails_the_call(op):
    x, good = np.ones([2, 7], np.float32), np.zeros([2, 7], np.int64)
    case = trace(lambda w, x, i: w.op(op, x, i, *[x] * (op == "scatter"), axis=1), [x, good])
    model = jit.load(case.graph, device="cuda-emulated")
    for bad in -1, 7, 2**40:
        with pytest.raises(weft.Error, match=f"{op}.*must be from 0 to before 7"):
            model(x, good + bad * np.eye(2, 7, dtype=np.int64))
    assert_matches(model(x, good), *case.calls[0].expected)


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_maps_and_the_check_of_the_indices_fuse(op):
    def function(w, x, indices):
        values = [w.abs(x)] * (op == "scatter")
        return w.op(op, w.neg(x), w.abs(indices), *values, axis=1)

    inputs = [np.ones([40, 50], np.float32), np.zeros([40, 50], np.int32)]
    assert total(jit.load(trace(function, inputs).graph).explain(*inputs), "kernels") == 1


def test_the_oracle_agrees_with_pytorch():
    dice = Dice("indexing")
    x, values, indices = dice.array([5, 9]), dice.array([4, 20]), dice.choices([4, 20], 9)
    tx, tv, ti = map(torch.from_numpy, (x, values, indices))
    assert_matches(OPS["gather"](x, indices, 1), tx.gather(1, ti).numpy())
    assert_matches(OPS["scatter"](x, indices, values, 1), tx.scatter(1, ti, tv).numpy())
    for reduce in "sum", "prod", "amax", "amin":
        expected = tx.scatter_reduce(1, ti, tv, reduce).numpy()
        assert_matches(OPS["scatter"](x, indices, values, 1, reduce), expected)
    tied = np.float32(dice.choices([3, 40], [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, 2]))
    for smallest in False, True:
        expected = torch.from_numpy(tied).argsort(dim=1, descending=not smallest, stable=True)
        assert_matches(OPS["topk_indices"](tied, 1, [40], smallest), expected.numpy())
