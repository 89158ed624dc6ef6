"""ONNX models for tests, from ONNX's text syntax."""

import onnx


def model_of(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}, "my": 1]> {text}')


def saved(model, folder):
    """Takes text, a ModelProto or bytes."""
    model = model_of(model) if isinstance(model, str) else model
    path = folder / "model.onnx"
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return path
