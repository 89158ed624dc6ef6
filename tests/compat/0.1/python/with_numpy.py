"""Weft 0.1 with NumPy alone. Every later version must run this file as it is."""

import base64
import ctypes
import dataclasses
import pickle
import tempfile
from pathlib import Path

import numpy as np

import weft

A = np.arange(6, dtype=np.float32).reshape(2, 3)


def fails(function, kind=weft.Error):
    try:
        function()
    except kind:
        return True
    return False


def tensors():
    x = weft.tensor(A)
    assert (x.shape, x.dtype, x.device, x.stride(0)) == ((2, 3), weft.float32, "cpu", 3)
    assert weft.tensor([1]).dtype == weft.int64 and x.to(weft.bfloat16).dtype == weft.bfloat16
    assert x.to("cpu", weft.float32) is x and isinstance(A + x, weft.Tensor)
    for share in weft.as_tensor, weft.from_numpy, weft.from_dlpack:
        assert np.shares_memory(np.from_dlpack(share(A)), A)
    assert (x @ x.T + 1).tolist() == [[6, 15], [15, 51]] and x.sum().item() == 15
    assert x.max(1).indices.tolist() == [2, 2] and x[1, [0, -1]].tolist() == [3, 5]
    assert weft.cat([weft.zeros(1), weft.arange(2.0)]).tolist() == [0, 0, 1]

    row = x[0]
    row += 10
    x[x > 11] = -1
    assert x.numpy().tolist() == [[10, 11, -1], [3, 4, 5]] and row.tolist() == [10, 11, -1]

    assert fails(lambda: x @ x, RuntimeError) and fails(lambda: x + "1", TypeError)
    assert fails(lambda: x[2], IndexError) and isinstance(weft.__version__, str)
    saved = (
        "gASVvwAAAAAAAACMDHdlZnQuX3RlbnNvcpSMCF9yZXN0b3JllJOUjBZudW1weS5fY29yZS5tdWx0aWFycmF5lIwM"
        "X3JlY29uc3RydWN0lJOUjAVudW1weZSMB25kYXJyYXmUk5RLAIWUQwFilIeUUpQoSwFLAoWUaAaMBWR0eXBllJOU"
        "jAJpOJSJiIeUUpQoSwOMATyUTk5OSv////9K/////0sAdJRiiUMQAQAAAAAAAAACAAAAAAAAAJR0lGKMA2NwdZSG"
        "lFKULg=="
    )
    assert pickle.loads(base64.b64decode(saved)).tolist() == [1, 2]


def masked_tensors():
    x = weft.masked_tensor(A, [True, False, True])
    assert x.is_masked and x.mean(0).tolist() == [1.5, None, 3.5]
    assert x.to_tensor(9).tolist() == [[0, 9, 2], [3, 9, 5]]
    assert x.get_mask().tolist() == (~x.numpy().mask).tolist()
    other = weft.from_nans([np.nan, 1, 1])
    assert weft.add(x[0], other, masks="union").tolist() == [0, 1, 3]
    assert fails(lambda: x[0] + other) and fails(lambda: np.asarray(x))
    assert weft.sum(np.ma.masked_greater(A, 2)).item() == 3


@dataclasses.dataclass
class Result:
    y: weft.Tensor
    rows: weft.Tensor


def jit():
    traces = []

    @weft.jit(
        dynamic={"x": ("n", None)}, threads=1, target="host", fuse=True, tf32=False, precise=True
    )
    def f(x, weights, *, scale):
        traces.append(isinstance(x.shape[0], weft.Size))
        return Result(weft.relu(weft.linear(x, weights["w"])) * scale, x.shape[0] + 1)

    for x, scale in (A, np.float32(2)), (A[:1], np.float32(3)):
        result = f(x, {"w": A}, scale=scale)
        assert result.y.tolist() == (x @ A.T * scale).tolist() and int(result.rows) == len(x) + 1
    assert traces == [True] and isinstance(f, weft.Function)
    assert f.explain(A, {"w": A}, scale=2) and "<svg" in f.draw(A, {"w": A}, scale=2)

    @weft.jit
    def layers(image, theta):
        moved = weft.grid_sample(image, weft.affine_grid(theta, image.shape))
        padded = weft.pad(moved, (1, 0, 0, 0), mode="reflect")
        return weft.max_pool2d(weft.conv2d(padded, weft.ones(1, 1, 1, 2)), (2, 1))

    same = np.float32([[[1, 0, 0], [0, 1, 0]]])
    assert np.allclose(layers(A[None, None], same), [7, 7, 9], atol=1e-4)
    weft.jit(lambda x: x.mul_(2))(changed := A.copy())
    assert changed.tolist() == (2 * A).tolist()


def gradients():
    def loss(weights, x):
        return (weights["w"] * x).square().sum(), x.shape

    both = weft.jit(weft.value_and_grad(loss, argnums=(0, 1), has_aux=True))
    (value, shape), (dw, dx) = both({"w": A}, np.ones_like(A))
    assert (value.item(), shape) == (55, (2, 3))
    assert dw["w"].tolist() == (2 * A).tolist() and dx.tolist() == (2 * A * A).tolist()
    assert weft.grad(weft.grad(lambda x: x**3))(2.0).item() == 12


def files(folder):
    f = weft.jit(lambda x: x * 2 + 1)
    f.export(folder / "libtwice.so", A)
    assert ctypes.CDLL(str(folder / "libtwice.so")).twice_run
    assert "twice_run(" in (folder / "libtwice.h").read_text()
    f.export(folder / "f.a", A, name="other", header=folder / "other.h")
    assert "other_run(" in (folder / "other.h").read_text()

    f.export(folder / "f.mlir", A)
    model = weft.load(folder / "f.mlir", device="cpu", threads=1, fuse=False, cache=False)
    assert isinstance(model, weft.Model) and np.array_equal(model(A), 2 * A + 1)
    assert model.explain() and "<svg" in model.draw(A)
    (comparison,) = model.verify(A)
    assert isinstance(comparison, weft.Comparison) and comparison.passed
    assert fails(lambda: model(A.T)) and fails(lambda: weft.load(folder / "none.mlir"))


tensors()
masked_tensors()
jit()
gradients()
with tempfile.TemporaryDirectory() as name:
    files(Path(name))
