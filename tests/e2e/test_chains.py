"""Which kernels share their tasks, so that what lies between them never goes to memory."""

import numpy as np
import pytest

import cases
from cases.chained import attention_inputs
from harness import jit
from harness.catalog import Dice
from harness.explanation import stored_bytes, total
from harness.trace import trace


def explain(name):
    case = cases.make(name)
    return jit.load(case.graph).explain(*case.calls[0].inputs)


@pytest.mark.parametrize(
    "name",
    [
        *cases.names(prefix="chained_pair"),
        *cases.names(prefix="chained_instance_norm"),
        *cases.names(prefix="chained_layer_norm"),
    ],
)
def test_one_kernel_and_nothing_stored(name):
    explanation = explain(name)
    assert total(explanation, "kernels") == 1, explanation
    assert total(explanation, "stored intermediates") == 0, explanation


@pytest.mark.parametrize("causal", [False, True])
def test_attention_stores_no_scores(causal, host):
    arenas = []
    for length in 300, 1200:
        inputs = attention_inputs(Dice("scores"), 1, length, length)
        graph = trace(lambda w, *qkv: w.attention(*qkv, causal=causal), inputs, dynamic=True).graph
        arena, scratch = host.memory(graph, inputs)
        arenas.append(arena)
        assert scratch < 1 << 20
    assert arenas[1] <= 4.1 * arenas[0]


def test_a_sum_of_many_tensors_is_not_loaded_again_and_again():
    def function(w, *terms):
        partial = terms[0]
        for term in terms[1:]:
            partial = w.add(partial, term)
        return [w.neg(partial), w.abs(partial)]

    for count, stored in (2, 0), (6, 4 * 100):
        inputs = [np.ones(100, np.float32) for _ in range(count)]
        assert stored_bytes(jit.load(trace(function, inputs).graph).explain(*inputs)) == stored


@pytest.mark.parametrize("name", cases.names(6, "threads", "chained"))
def test_threads_change_no_bit(name):
    case = cases.make(name)
    jit.assert_same_bits(case, *[jit.load(case.graph, threads=count) for count in (1, 2, 7)])
