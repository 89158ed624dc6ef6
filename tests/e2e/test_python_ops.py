"""The Python ops take PyTorch's arguments, and give its results."""

import re
import types

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import weft
from weft._ops import elementwise

torch.manual_seed(0)
INPUTS = {
    "x": torch.rand(3, 4) + 0.1,
    "y": torch.randn(3, 4),
    "v": torch.randn(4),
    "s": torch.tensor(1.5),
    "i": torch.tensor([[2, 0, 1, 1], [0, 2, 2, 0]]),
    "img": torch.randn(2, 4, 6, 7),
    "w": torch.randn(4, 2, 3, 3),
    "grid": torch.rand(2, 3, 5, 2) * 2.4 - 1.2,
    "theta": torch.randn(2, 2, 3),
}
TORCH = types.SimpleNamespace(**vars(torch.linalg) | vars(torch.special) | vars(torch))
FUNCTIONAL = types.SimpleNamespace(**vars(F))

# `W` is torch or weft, and `F` is torch.nn.functional or weft.
GROUPS = {
    "operators": """
        x + y; 2 - x; x * v; 1 / x; x // 0.3; y % 0.7; x ** 2; 2 ** y; -x; +x; abs(y); x @ v; x.T
        img.mT; i & 1; 4 | i; i ^ i[0]; ~i; i << 2; 8 >> i; x < y; x >= 0.5; i == 2; i != 2; i / 2
        i * 0.5
    """,
    "elementwise": """
        W.add(x, y, alpha=2); x.sub(other=y, alpha=-1); W.div(i, -2, rounding_mode="floor")
        x.pow(y); W.round(y, decimals=1); W.logit(x, eps=0.2); W.nan_to_num(y.log(), 7.0)
        W.polygamma(1, x); y.clamp(min=0); W.clip(y, -x, x); W.where(y > 0, x, 3); y.where(y > 0, x)
        y.isinf(); y.masked_fill(x > 0.5, -1); W.logical_xor(i, i[0]); i.logical_not()
        y.log().isfinite(); F.relu(y); F.gelu(y); F.gelu(y, approximate="tanh"); F.silu(y)
        F.leaky_relu(y, 0.2); i.float(); y.long(); y.bool(); x.to(W.float64); i.to(x); x.half()
    """,
    "views": """
        x.reshape(2, -1); W.reshape(x, (12,)); x.view(4, 3); x.view_as(y.t()); img.flatten(1, 2)
        x.ravel(); x[None].squeeze(); x[:, None].squeeze(1); x.unsqueeze(-1); W.atleast_1d(s)
        img.permute(0, 2, 3, 1); W.transpose(img, 1, -1); img.movedim(1, -1); v.expand(2, -1)
        v.expand_as(x); x.narrow(1, -3, 2); x.select(1, -1); x.unbind(1); x.split(3, 1)
        W.split(x, [1, 2]); x.chunk(3, -1); x.hsplit(2); W.vsplit(x, [1]); img.dsplit(3)
        x.flip(0, 1); W.broadcast_to(v, (2, 4)); W.reshape(x, shape=(12,)); x.view(size=(12,))
        W.permute(x, dims=(1, 0)); W.flip(x, dims=[0]); v.expand(size=(2, 4))
    """,
    "joins": """
        W.cat([x, y], dim=1); W.stack((x, y), -1); W.hstack([v, v]); W.vstack([v, x])
        W.kron(x, y[:2]); W.column_stack([v, x.t()]); W.broadcast_tensors(x, v)
        W.meshgrid(v, x[:, 0], indexing="xy"); F.pad(img, (1, 2, 0, 1), "reflect")
        F.pad(img, (2, 1, 1, 0), mode="circular"); F.pad(x, (1, -1), value=3); W.zeros(2, 3)
        W.ones((2,), dtype=W.int32); W.full((2,), 7); W.full_like(i, 2); W.arange(5)
        W.arange(5, 0, -2); W.arange(0, 1, 0.3); W.tensor([1, 2.5]); W.tensor([[1]])
        W.zeros_like(x); W.zeros(size=(2,)); W.ones(size=(2,))
    """,
    "subscripts": """
        x[1]; x[-1, 2]; x[:, 1:]; x[..., ::2]; x[None, 1:, None]; x[i]; x[[0, -1]]; x[i, i]
        x[:, i[0]]; img[:, i, :, i]; img[:, i, i]; img[1, ..., i[1]]; W.gather(x, 0, i)
        x.index_select(1, i[0]); x.scatter(0, i[:1], y); x.scatter(0, i, 5); x.scatter_add(0, i, y)
        x.index_add(1, i[0], y, alpha=2); x.scatter_reduce(0, i, y, "amin", include_self=False)
        x.scatter_reduce(0, i, y, "prod"); img[0, 0, :, [0, 1, 2]]; img[0, :, [0, 1, 2]]
    """,
    "reductions": """
        x.sum(); W.sum(x, dim=1, keepdim=True); i.sum(0, dtype=W.float32); x.prod(0)
        img.mean((2, 3)); s.sum(0); y.amax(0); y.amin(); y.argmax(); y.argmin(1); y.max(); y.max(1)
        W.min(y, 0, True); W.max(x, y); y.median(); y.median(1); (y > 0).all(0); (y > 0).any()
        y.logsumexp(1); y.var(); y.var(1, False)
    """,
    "more reductions": """
        y.std(0, correction=2); y.norm(); y.norm(1, 1); W.vector_norm(y, 3, 0); W.matrix_norm(y, 1)
        y.sum_to_size(1, 4); y.cumsum(1); y.softmax(0); F.log_softmax(y, dim=-1); s.softmax(0)
        y.topk(2); y.sort(0, descending=True); y.argsort()
    """,
    "products": """
        W.matmul(img, img.mT); x.mm(y.t()); W.bmm(theta, theta.mT); v.dot(v)
        W.einsum("ij,kj", x, y); F.linear(x, y, v[:3])
        F.scaled_dot_product_attention(img, img, img, is_causal=True, scale=0.3)
    """,
    "windows": """
        F.conv2d(img, w, v, 2, (1, 0), 1, 2); F.conv1d(x[:2], w[:, :, 0], padding="same")
        F.conv_transpose2d(img, w, None, 2, 1, 1); F.max_pool2d(img, 3, 2, 1, return_indices=True)
        F.max_pool1d(x, 3, ceil_mode=True); F.avg_pool2d(img, 3, padding=1, count_include_pad=False)
    """,
    "sampling": """
        F.grid_sample(img, grid, "bicubic", "border", True)
        F.affine_grid(theta, (2, 1, 3, 4), False); F.interpolate(img, scale_factor=1.5)
        F.interpolate(img, (4, 9), mode="bilinear", align_corners=True)
        F.interpolate(img, 3, mode="bicubic", antialias=True)
        F.interpolate(img, 5, mode="nearest-exact")
    """,
    "norms": """
        F.layer_norm(x, (4,), v, v); F.rms_norm(x, (4,)); F.group_norm(img, 2, v)
        F.instance_norm(img, weight=v); F.batch_norm(img, v, x[0], v, v)
        F.batch_norm(img, None, None, training=True)
    """,
}


def evaluate(expressions, W, F, inputs):
    return [eval(text, {"W": W, "F": F, **inputs}) for text in expressions]


def assert_same(actual, expected, text=""):
    if isinstance(expected, tuple):
        for own, wanted in zip(actual, expected, strict=True):
            assert_same(own, wanted, text)
    else:
        options = {"rtol": 1e-4, "atol": 1e-5, "equal_nan": True}
        torch.testing.assert_close(actual.torch(), expected, **options, msg=f"{text}: {{}}".format)


def compare(expressions):
    actual = weft.jit(lambda inputs: evaluate(expressions, weft, weft, inputs))(INPUTS)
    expected = evaluate(expressions, TORCH, FUNCTIONAL, INPUTS)
    for own, wanted, text in zip(actual, expected, expressions, strict=True):
        assert_same(own, wanted, text)


@pytest.mark.parametrize("group", GROUPS)
def test_under_jit(group):
    compare([text.strip() for text in re.split("[;\n]", GROUPS[group].strip())])


@pytest.mark.parametrize("group", GROUPS)
def test_at_the_prompt(group):
    expressions = [text.strip() for text in re.split("[;\n]", GROUPS[group].strip())][::5]
    inputs = {name: weft.as_tensor(x) for name, x in INPUTS.items()}
    expected = evaluate(expressions, TORCH, FUNCTIONAL, INPUTS)
    for own, *wanted in zip(
        evaluate(expressions, weft, weft, inputs), expected, expressions, strict=True
    ):
        assert_same(own, *wanted)


def test_every_elementwise_op_and_alias_as_a_function_and_in_place():
    expressions = []
    for name in elementwise.__all__:
        first, second = ("i", "i[0]") if name.startswith("bitwise") else ("x", "y")
        is_binary = "other" in getattr(weft, name).__wrapped__.__annotations__
        expressions.append(f"W.{name}({first}, {second * is_binary})")
        if hasattr(torch.Tensor, f"{name}_"):
            expressions.append(f"{first}.clone().{name}_({second * is_binary})")
    compare(expressions)


def test_the_fused_ops():
    x, kernel = (
        np.float32([1, 2, 3]).reshape(1, 1, 3, 1),
        np.float32([1, 10, 100]).reshape(1, 3, 1, 1),
    )
    pads, strides = np.array([[0, 0], [0, 0], [1, 1], [0, 0]]), [1, 1, 1, 1]
    y = weft.fused_pad_conv2d(x, pads, kernel, "SYMMETRIC", strides, "VALID")
    assert y.ravel().tolist() == [211, 321, 332]
    y = weft.fused_resize_and_pad_conv2d(x, (1, 5), pads, kernel, "REFLECT", strides, "VALID", True)
    assert y.ravel().tolist() == [161.5, 216, 271.5, 327, 282.5]
    x, dy = np.float32([[[[1, 2, 3], [2, 4, 2], [5, 6, 7]]]]), np.float32([[[[1, 2], [4, 5]]]])
    dx = weft.maxpool_grad(x, dy, (2, 2), strides=1)
    assert dx.tolist() == [[[[0, 0, 0], [0, 3, 0], [0, 4, 5]]]]


def test_only_what_is_meant_is_public():
    assert {name for name in dir(weft) if name[0] != "_"} - {"onnx_backend"} == set(weft.__all__)
    assert re.fullmatch(r"\d+\.\d+\.\d+", weft.__version__)
    own = {name for name in dir(weft.Tensor) if name[0] != "_" and not hasattr(torch.Tensor, name)}
    assert own == {"get_data", "get_mask", "is_masked", "to_tensor", "torch"}


def test_everything_public_has_a_docstring():
    names = [(weft, name) for name in dir(weft)] + [
        (weft.Tensor, name) for name in dir(weft.Tensor)
    ]
    public = {name: getattr(owner, name) for owner, name in names if not name.startswith("_")}
    assert not [name for name, own in public.items() if callable(own) and not own.__doc__]
