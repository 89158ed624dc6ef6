"""The onnx.backend interface, and the `onnx` package's own node cases through it."""

import functools
import os
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

import onnx_cases
import weft
import weft.onnx_backend as backend

SHARDS = 8
MUST_PASS = {"AffineGrid", "Conv", "GridSample", "MaxPool", "Pad", "Resize"}
# Their expected values hold the rounding errors of one order of operations.
LOOSER = {
    "test_attention_4d_causal_fp16_expanded": {"rtol": 2e-3},
    "test_dft_inverse": {"atol": 1e-6},
    "test_dft_inverse_opset19": {"atol": 1e-6},
}


@functools.cache
def cases():
    """Every case of one op, and a sample of those that spell an op out in others."""
    step = 1 if os.environ.get("WEFT_TEST_ALL") == "1" else 6
    everything = sorted(onnx_cases.load(), key=lambda case: case.name)
    expanded = [case for case in everything if "_expanded" in case.name]
    return [case for case in everything if "_expanded" not in case.name] + expanded[::step]


def ops_in(graph):
    for node in graph.node:
        yield node.op_type
        for attribute in node.attribute:
            yield from ops_in(attribute.g)


def names_the_cause(case, message):
    dtypes = "|".join(onnx.TensorProto.DataType.keys())
    ops = "|".join(ops_in(case.model.graph))
    return re.search(
        rf"the dtype ({dtypes}), which Weft lacks"
        r"|must be a tensor, got the type (sequence|optional)"
        rf"|unsupported ops?:\n  ([\w.]+\.)?({ops})\b"
        r"|BitCast .*only integers|Dropout .*random numbers|AveragePool.*disagree",
        message,
    )


@pytest.mark.parametrize("shard", range(SHARDS))
def test_node_cases_pass_or_are_refused_by_name(shard):
    passed, failures = 0, []
    for case in cases()[shard::SHARDS]:
        try:
            onnx_cases.check(case, onnx_cases.prepare_weft(case), **LOOSER.get(case.name, {}))
            passed += case.name not in LOOSER
        except weft.Error as error:
            if set(ops_in(case.model.graph)) <= MUST_PASS or not names_the_cause(case, str(error)):
                failures.append(f"{case.name}: {error}")
        except AssertionError as error:
            failures.append(f"{case.name}: {error}")
    assert not failures, "\n".join(failures)
    assert passed >= 1200 / SHARDS


MODEL = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 18]>
    g (float[n] a, float[1] w, float[n] b) => (float[n] total, float[n] scaled) <float[1] w = {3}> {
        total = Add(a, b)
        scaled = Mul(a, w)
    }""")
A, B = np.float32([1, 2]), np.float32([10, 20])


@pytest.mark.parametrize("inputs", [[A, B], (A, B), {"b": B, "a": A}])
def test_inputs_and_outputs_go_by_position_or_name(inputs):
    outputs = backend.run_model(MODEL, inputs)
    assert outputs[0].tolist() == outputs["total"].tolist() == [11, 22]
    assert outputs.scaled.tolist() == [3, 6]


def test_run_node():
    node = onnx.helper.make_node("Pad", ["x", "pads", "", "axes"], ["y"], mode="reflect")
    inputs = [np.arange(6.0).reshape(2, 3), np.int64([1, 2]), np.int64([-1])]
    expected = ReferenceEvaluator(node).run(
        None, dict(zip(["x", "pads", "axes"], inputs, strict=True))
    )
    np.testing.assert_array_equal(backend.run_node(node, inputs)[0], expected[0], strict=True)
    old = onnx.helper.make_node("Squeeze", ["x"], ["y"], axes=[0])
    assert backend.run_node(old, [np.ones((1, 1))], opset_version=11)[0].shape == (1,)


def test_what_the_backend_refuses():
    assert backend.supports_device("CPU")
    assert backend.is_compatible(MODEL)
    assert not backend.is_compatible(MODEL, "CUDA")
    assert not backend.is_compatible(onnx.ModelProto())
    with pytest.raises(weft.Error, match=r"expected the inputs \['a', 'b'\], got \['a'\]"):
        backend.run_model(MODEL, {"a": A})


def test_weft_itself_needs_no_onnx():
    code = "import sys; sys.modules['onnx'] = None; import weft"
    subprocess.run([sys.executable, "-c", code], check=True)
