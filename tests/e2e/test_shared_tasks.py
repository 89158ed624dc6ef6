"""Which kernels share their tasks, so that what lies between them never goes to memory."""

import re
import subprocess

import numpy as np
import pytest

import cases
from cases.conv import conv_case
from cases.joined import attention_inputs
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
        *cases.names(prefix="joined_pair"),
        *cases.names(prefix="joined_instance_norm"),
        *cases.names(prefix="joined_layer_norm"),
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


@pytest.mark.parametrize("name", cases.names(6, "threads", "joined"))
def test_threads_change_no_bit(name):
    case = cases.make(name)
    jit.assert_same_bits(case, *[jit.load(case.graph, threads=count) for count in (1, 2, 7)])


def test_a_variance_from_one_pass_is_as_documented():
    means = np.float32([0, 1, 2.5, 2.6, 3, 100]).reshape(-1, 1, 1)
    x = Dice("variance").array([20, 6, 64, 70]) + means
    graph = trace(lambda w, x: w.var(x, axes=[2, 3]), [x]).graph
    exact = x.astype(np.float64).var((2, 3), ddof=1)
    np.testing.assert_allclose(jit.load(graph)(x), exact, rtol=2e-6)


@pytest.mark.parametrize("masked", [False, True])
def test_a_slice_that_turns_out_small_takes_two_passes(masked):
    """Its size is dynamic, or it has few valid elements."""
    side = 64 if masked else 3
    x = Dice("variance").array([2000, side, side]) + np.float32(2.4)
    valid = np.zeros(x.shape, bool)
    valid[:, :3, :3] = True

    def function(w, x, valid):
        return w.var(w.masked_tensor(x, valid) if masked else x, axes=[1, 2])

    graph = trace(function, [x, valid], dynamic=not masked).graph
    result = jit.outputs(jit.load(graph), [x, valid])[0]
    exact = x[:, :3, :3].astype(np.float64).var((1, 2), ddof=1)
    np.testing.assert_allclose(result, exact, rtol=4e-7)


@pytest.mark.parametrize("kernel", [1, 3])
def test_more_cores_get_more_tasks_and_the_same_bits(kernel, monkeypatch, weft_cli, tmp_path):
    case = conv_case(Dice("cores"), "channels_last", [[1, 256, 28, 28]], 512, [kernel] * 2)
    (tmp_path / "conv.mlir").write_text(case.graph)
    command = [weft_cli.with_name("weft-opt"), "--weft-fusion-stage", "--weft-schedule-stage"]
    models, tasks = [], []
    for cores in 4, 64:
        monkeypatch.setenv("WEFT_SCHEDULE_FOR", f"host@{cores}")
        models.append(jit.load(case.graph))
        text = subprocess.check_output([*command, tmp_path / "conv.mlir"], text=True)
        tasks.append(int(re.findall(r"nest\.launch %c(\d+)", text)[-1]))
    assert tasks[1] >= 2 * tasks[0]
    jit.assert_same_bits(case, *models)


def test_a_wide_product_with_few_rows_keeps_its_own_tasks():
    weights = Dice("classes").array([64, 5000])

    def function(w, x):
        return w.softmax(w.matmul(x, w.constant(weights)), axis=1)

    calls = [[np.ones([rows, 64], np.float32)] for rows in (2, 3)]
    assert total(jit.load(trace(function, *calls).graph).explain(*calls[0]), "kernels") == 2
