"""ONNX Runtime, as an oracle."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # By default it reports its use over the network.

import onnxruntime


def load(model):
    """Takes a path or a serialised model. Gives a function from its inputs to its outputs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [slot.name for slot in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))
