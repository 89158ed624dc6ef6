"""Weft 0.1 with PyTorch and ONNX. Every later version must run this file as it is."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

import weft
import weft.onnx_backend as backend


def pytorch():
    x = torch.ones(2, 3)
    weft.as_tensor(x).add_(1)
    assert weft.sum(x, dim=1, dtype=torch.float64).torch().tolist() == [6, 6]
    assert torch.from_dlpack(weft.as_tensor(x)).data_ptr() == x.data_ptr()

    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh())
    fast = torch.compile(model, backend="weft", options={"strict": True})
    slopes = [torch.autograd.grad(f(x).sum(), list(model.parameters())) for f in (fast, model)]
    torch.testing.assert_close(*slopes)

    options = {"freeze": True, "precise": True, "tf32": False}
    frozen = torch.compile(model, backend="weft", options=options)
    with torch.no_grad():
        torch.testing.assert_close(frozen(x), model(x))


def onnx_models(folder):
    helper, a = onnx.helper, np.float32([[-1, 2]])
    x, y = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, ["batch", 2]) for n in "xy")
    node = helper.make_node("Relu", ["x"], ["y"])
    graph = helper.make_graph([node], "graph", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    assert backend.supports_device("CPU") and backend.is_compatible(model)
    assert backend.prepare(model, threads=1).run({"x": a})["y"].tolist() == [[0, 2]]
    assert backend.run_model(model, [a])[0].tolist() == [[0, 2]]
    assert backend.run_node(node, [a], opset_version=17)[0].tolist() == [[0, 2]]

    onnx.save(model, folder / "relu.onnx")
    assert weft.load(folder / "relu.onnx", sizes={"batch": 1})(a).tolist() == [[0, 2]]


pytorch()
with tempfile.TemporaryDirectory() as name:
    onnx_models(Path(name))
