"""The backend's GPU code, on the stand-in driver.

PyTorch can make no CUDA tensor without a card. So the graph is traced with fake ones, and Weft's
buffers take the place of real ones. PyTorch's allocator and streams have no part in this.
"""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

import weft
from weft import _native
from weft._torch import segment
from weft._torch.host import host_program
from weft._torch.settings import Settings

GPU = "cuda-emulated:0"


def on_gpu(array):
    return _native.Buffer.borrow(array).copy_to(GPU)


@pytest.fixture
def streams(monkeypatch):
    def allocate(shape, strides, dtype, device):
        array = torch.empty_strided(shape, strides, dtype=dtype).numpy()
        return array if device == "cpu" else on_gpu(array)

    asked = []
    monkeypatch.setattr(segment, "allocate", allocate)
    monkeypatch.setattr(segment, "current_stream", lambda gpu: asked.append(gpu) or 0)
    monkeypatch.setattr(segment, "compile_options", lambda *_: _native.Options(device=GPU))
    return asked


def test_a_graph_of_cuda_tensors(streams):
    aten = torch.ops.aten

    def function(x, w, scale):
        padded = aten.reflection_pad2d(x, [1] * 4)
        y = aten.convolution(padded, w, None, [1, 1], [0, 0], [1, 1], False, [0, 0], 1)
        y = F.relu(y * scale) + torch.arange(y.shape[-1], device=x.device)
        return y, aten._to_copy(y.sum((2, 3)), device="cpu")

    x, w, scale = torch.randn(2, 3, 6, 7), torch.randn(4, 3, 3, 3), torch.tensor(0.5)
    with FakeTensorMode():
        fakes = [torch.empty(own.shape, device="cuda") for own in (x, w)]
        graph = make_fx(function)(*fakes, torch.empty(()))
    program = host_program(graph, Settings(strict=True))
    y, sums = program(on_gpu(x.numpy()), on_gpu(w.numpy()), scale)
    assert y.device == GPU and streams == ["cuda:0"]
    for actual, expected in zip(
        (y.copy_to("cpu").numpy(), sums), function(x, w, scale), strict=True
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    with pytest.raises(weft.Error, match=f"expected an array on {GPU}, got one on cpu"):
        program(x, w, scale)
