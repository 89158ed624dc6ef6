"""Runs a problem's function on PyTorch's own ops, for its autograd.

A result is None where PyTorch has no such op, or no such form of it.
"""

import functools

import numpy as np
import torch
import torch.nn.functional as F

from gradients.checks import varied
from gradients.graphs import as_list
from harness import jit
from harness.compare import assert_matches
from harness.trace import SLACK
from oracle.masks import get_data, is_masked, join


def _grid_sample(x, grid, mode="bilinear", padding="zeros", align_corners=False, **beyond):
    if beyond or padding in ("wrap", "masked") or (x.ndim, mode) == (5, "bicubic"):
        return None
    return F.grid_sample(x, grid, mode, padding, align_corners)


def _affine_grid(theta, sizes, align_corners=False):
    return torch.affine_grid_generator(theta, [len(theta), 1, *sizes], align_corners)


def _resize(x, axes, sizes=None, scales=None, mode="nearest", coordinates="half_pixel", **rest):
    if axes != list(range(2, x.ndim)):
        return None
    if mode == "bicubic" and x.ndim == 4 and coordinates == "half_pixel":
        smooth = {"cubic_a": -0.5, "exclude_outside": True, "antialias": True}
        if rest in ({}, smooth):
            return F.interpolate(x, sizes, scales, mode, antialias=rest == smooth)
    if mode == "bilinear" and coordinates in ("half_pixel", "align_corners") and not rest:
        name = ("linear", "bilinear", "trilinear")[len(axes) - 1]
        return F.interpolate(x, sizes, scales, name, coordinates == "align_corners")
    if (mode, coordinates, rest.get("rounding")) == ("nearest", "asymmetric", "floor"):
        return F.interpolate(x, sizes, scales)
    return None


def _zero_pad(x, low, high):
    return F.pad(x, [n for pair in zip(low[::-1], high[::-1], strict=True) for n in pair])


def _pad(x, value=0, *, low, high, mode="constant"):
    if mode == "constant":
        return _zero_pad(x - value, low, high) + value
    mode = {"reflect": "reflect", "replicate": "replicate", "wrap": "circular"}.get(mode)
    for axis, amounts in enumerate(zip(low, high, strict=True)):
        if not mode or max(amounts) >= x.shape[axis] + sum(min(n, 0) for n in amounts):
            return None
        rows = x.movedim(axis, -1)
        padded = F.pad(rows.reshape(1, -1, x.shape[axis]), amounts, mode)
        x = padded.reshape(*rows.shape[:-1], -1).movedim(-1, axis)
    return x


def _in_either_format(function):
    def call(x, *others, format="nchw", **attributes):
        if format == "nchw":
            return function(x, *others, **attributes)
        others = [p.movedim((-1, -2), (0, 1)) if p.ndim > 1 else p for p in others]
        y = function(x.movedim(-1, 1), *others, **attributes)
        return None if y is None else y.movedim(1, -1)

    return call


@_in_either_format
def _conv(
    x, weights, bias=None, *, strides=1, dilations=1, groups=1, low=None, high=None, padding=""
):
    if padding == "same":
        sizes, spans = np.array(x.shape[2:]), (np.array(weights.shape[2:]) - 1) * dilations + 1
        total = np.maximum((-(-sizes // strides) - 1) * strides + spans - sizes, 0)
        low, high = (total // 2).tolist(), (total - total // 2).tolist()
    x = _zero_pad(x, low, high) if low else x
    return getattr(F, f"conv{x.ndim - 2}d")(x, weights, bias, strides, 0, dilations, groups)


@_in_either_format
def _conv_transpose(x, weights, sizes, low, strides, dilations, groups):
    function = getattr(F, f"conv_transpose{x.ndim - 2}d")
    y = function(x, weights, None, strides, 0, 0, groups, dilations)
    high = np.array(sizes) + low - y.shape[2:]
    return _zero_pad(y, [-n for n in low], high.tolist())


def _pool(kind, x, window, strides, low, high, dilations, ceil_mode=False, exclude_padding=False):
    if low != high or any(2 * pad > size for pad, size in zip(low, window, strict=True)):
        return None
    function = getattr(F, f"{kind}_pool{len(window)}d")
    if kind == "max":
        return function(x, window, strides, low, dilations, ceil_mode)
    if max(dilations) > 1 or any(n < size for n, size in zip(x.shape[2:], window, strict=True)):
        return None
    return function(x, window, strides, low, ceil_mode, not exclude_padding)


def _layer_norm(x, weight=None, bias=None, axis=-1, eps=1e-5):
    return F.layer_norm(x, x.shape[axis:], weight, bias, eps)


def _instance_norm(x, **parameters):
    return F.instance_norm(x, **parameters) if x[0, 0].numel() > 1 else None


def _attention(q, k, v, mask=None, causal=False, scale=None):
    mask = mask.tril() if causal else mask
    return F.scaled_dot_product_attention(q, k, v, mask, scale=scale)


def _reduction(function, x, axes=None, keepdim=False, **options):
    """The axes become one, since some of PyTorch's reductions take no more."""
    axes = sorted(axis % x.ndim for axis in (range(x.ndim) if axes is None else axes))
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    y = function(x.permute(kept + axes).reshape(*[x.shape[a] for a in kept], -1), dim=-1, **options)
    return y.reshape([1 if a in axes else n for a, n in enumerate(x.shape)]) if keepdim else y


def _median(rows, dim):
    """Only the form with no `dim` shares the gradient among ties."""
    medians = [row.median() for row in rows.reshape(-1, rows.shape[dim])]
    return torch.stack(medians).reshape(rows.shape[:dim])


def _slice(x, axes, starts, stops, steps=None):
    for axis, *bounds in zip(axes, starts, stops, steps or [1] * len(axes), strict=True):
        indices = range(x.shape[axis])[slice(*bounds)]
        x = x.index_select(axis, torch.tensor(indices, dtype=torch.int64))
    return x


def _index_sum(x, indices, axis, sizes):
    shape = list(x.shape)
    shape[axis] = sizes[0]
    return x.new_zeros(shape).index_add(axis, indices.long(), x)


def _scatter(x, indices, values, axis, reduce=None):
    # PyTorch gives a gradient even to the values that are overwritten.
    return x.scatter_reduce(axis, indices.long(), values, reduce) if reduce else None


_REDUCTIONS = {
    **{n: getattr(torch, n) for n in ("sum", "mean", "prod", "amin", "amax", "logsumexp")},
    **{"var": torch.var, "std": torch.std, "median": _median, "norm": torch.linalg.vector_norm},
}
_OPS = {
    **{name: functools.partial(_reduction, function) for name, function in _REDUCTIONS.items()},
    **{name: getattr(torch, name) for name in ("add", "mul", "maximum", "tanh", "matmul")},
    **{op.__name__[1:]: op for op in (_grid_sample, _affine_grid, _resize, _pad, _slice)},
    **{op.__name__[1:]: op for op in (_layer_norm, _instance_norm, _index_sum, _attention)},
    "group_norm": lambda x, groups, **rest: F.group_norm(x, groups, **rest),
    "rms_norm": lambda x, **rest: F.rms_norm(x, x.shape[-1:], **rest),
    "einsum": lambda *operands, equation: torch.einsum(equation, *operands),
    "conv": _conv,
    "conv_transpose": _conv_transpose,
    "max_pool": _in_either_format(functools.partial(_pool, "max")),
    "avg_pool": _in_either_format(functools.partial(_pool, "avg")),
    "softmax": lambda x, axis: x.softmax(axis),
    "log_softmax": lambda x, axis: x.log_softmax(axis),
    "cumsum": lambda x, axis: x.cumsum(axis),
    "matrix_norm": lambda x, axes=(-2, -1), keepdim=False, ord="fro": torch.linalg.matrix_norm(
        x, ord, axes, keepdim
    ),
    "reshape": lambda x, to: x.reshape(to),
    "transpose": lambda x, permutation: x.permute(permutation),
    "broadcast_to": lambda x, sizes: x.expand(sizes),
    "concat": lambda *tensors, axis: torch.cat(tensors, axis),
    "sum_to": lambda x, sizes: x.sum_to_size(sizes),
    "gather": lambda x, indices, axis: x.gather(axis, indices.long()),
    "scatter": _scatter,
    "index_select": lambda x, indices, axis: x.index_select(axis, indices.long()),
}


class _Twin:
    """Stands in for a `Tracer`."""

    def size(self, tensor, axis):
        return tensor.shape[axis]

    def items(self, tensor):
        return tensor.tolist()

    def constant(self, value):
        return torch.tensor(value)

    def op(self, name, *operands, **attributes):
        if name not in _OPS or any(x is None for x in operands):
            return None
        given = {key: v for key, v in attributes.items() if v is not None and v is not False}
        return _OPS[name](*operands, **given)

    def __getattr__(self, name):
        return functools.partial(self.op, name)


def assert_agrees_with_autograd(function, vjp, inputs, cotangents):
    """For the outputs that PyTorch has. Gives how many those are."""
    if any(map(is_masked, inputs)):
        return 0
    tensors = [torch.from_numpy(x.copy()) for x in inputs]
    leaves = [tensors[number].requires_grad_() for number in varied(inputs)]
    results, used, totals = as_list(function(_Twin(), *tensors)), [], []
    for y, cotangent in zip(results, cotangents, strict=True):
        data = get_data(cotangent) if y is not None else np.zeros(cotangent.shape, cotangent.dtype)
        used.append(join(data, y is not None) if is_masked(cotangent) else data)
        if y is not None:
            totals.append((y * torch.from_numpy(data).conj()).real.sum())
    if not totals:
        return 0
    expected = torch.autograd.grad(sum(totals), leaves, materialize_grads=True)
    for number, (actual, want) in enumerate(
        zip(jit.outputs(vjp, inputs + used), expected, strict=True)
    ):
        slack = 4 * SLACK[actual.real.dtype]
        label = f"gradient {number}, by PyTorch, for {[x.shape for x in inputs]}"
        assert_matches(actual, want.resolve_conj().numpy(), slack, label)
    return len(totals)
