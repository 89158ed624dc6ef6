"""Products, convolutions, pools and samplers, and their gradients."""

import math
from collections.abc import Sequence
from typing import Any

from ... import _ops as ops
from ..._ops.building import Length, iota, per_axis, widened
from ..._ops.sampling import resize_options
from ..._size import is_number
from ..._tensor import Tensor
from ..._types import bool_
from .registry import Out, Unsupported, adjoint, filled, gradients, lowers

lowers("mm.default bmm.default mv dot")(lambda out, x, y: ops.matmul(x, y))


@lowers("addmm.default baddbmm.default")
def _addmm(out: Out, bias: Tensor, x: Tensor, y: Tensor, beta: Any = 1, alpha: Any = 1) -> Tensor:
    product = ops.matmul(x, y)
    product = product if is_number(alpha, 1) else product * alpha
    # With a beta of 0, not even a NaN in the bias counts.
    return product if beta == 0 else product + (bias if beta == 1 else bias * beta)


def _attend(
    q: Tensor, k: Tensor, v: Tensor, dropout: float, causal: bool, **options: Any
) -> Tensor:
    k, v = (_for_each_head(own, q.shape[1]) for own in (k, v))
    return ops.scaled_dot_product_attention(q, k, v, dropout_p=dropout, is_causal=causal, **options)


def _for_each_head(x: Tensor, heads: Length) -> Tensor:
    """Several heads of queries may share one of keys and values."""
    n, own, *rest = x.shape
    if isinstance(heads, int) and is_number(own, heads):
        return x
    return x.unsqueeze(2).expand(n, own, heads // own, *rest).reshape(n, heads, *rest)


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    outs: list[Out],
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> list[Tensor]:
    y = _attend(q, k, v, dropout_p, is_causal, attn_mask=attn_mask, scale=scale)
    scores = widened(q) @ widened(_for_each_head(k, q.shape[1])).mT
    scores = scores * _scale(q, scale)
    if attn_mask is not None:
        if attn_mask.dtype == bool_:
            raise Unsupported("with a bool mask")
        scores = scores + attn_mask
    if is_causal:
        plane = scores.shape[-2:]
        scores = ops.where(iota(plane, 1) <= iota(plane, 0), scores, -math.inf)
    return [y, ops.nan_to_num(scores.logsumexp(-1), math.nan, math.inf, 0)]


def _scale(q: Tensor, given: float | None) -> Any:
    return filled([], q.shape[-1], widened(q).dtype).rsqrt() if given is None else given


@lowers("_scaled_dot_product_flash_attention_for_cpu_backward")
def _attention_backward(outs: list[Out], dy: Tensor, *args: Any, **options: Any) -> Any:
    return gradients(lambda q, k, v: _attend(q, k, v, *args[5:], **options), args[:3], dy)


@lowers("convolution")
def _convolution(out: Any, x: Tensor, weight: Tensor, bias: Any, *geometry: Any) -> Any:
    stride, padding, dilation, transposed, output_padding, groups = geometry
    if transposed:
        transpose = getattr(ops, f"conv_transpose{x.ndim - 2}d")
        return transpose(x, weight, bias, stride, padding, output_padding, groups, dilation)
    return getattr(ops, f"conv{x.ndim - 2}d")(x, weight, bias, stride, padding, dilation, groups)


@lowers("convolution_backward")
def _convolution_backward(
    outs: list[Out], dy: Tensor, x: Tensor, weight: Tensor, *rest: Any
) -> Any:
    geometry = rest[1:-1]
    return (
        adjoint(lambda own: _convolution(None, own, weight, None, *geometry), x.shape, dy),
        adjoint(lambda own: _convolution(None, x, own, None, *geometry), weight.shape, dy),
        dy.sum([0, *range(2, dy.ndim)]),
    )


def _adaptive_mean(x: Tensor, sizes: Sequence[Length]) -> Tensor:
    pairs = list(zip(x.shape[-len(sizes) :], sizes, strict=True))
    if all(isinstance(n, int) and isinstance(m, int) and m and n % m == 0 for n, m in pairs):
        pooled: Tensor = getattr(ops, f"avg_pool{len(sizes)}d")(x, [n // m for n, m in pairs])
        return pooled
    x = widened(x)
    for axis, (n, m) in enumerate(pairs, x.ndim - len(sizes)):
        # Window i runs from floor(i n / m) to before ceil((i + 1) n / m).
        windows = [m, (n + m - 1) // m + 1]
        places, end = (
            iota(windows) * n // m + iota(windows, 1),
            (iota(windows) * n + n + m - 1) // m,
        )
        taps = ops.index_select(x, axis, ops.minimum(places, n - 1).ravel())
        taps = taps.reshape(*x.shape[:axis], *windows, *x.shape[axis + 1 :])
        inside = (places < end).reshape(*windows, *[1] * (x.ndim - axis - 1))
        x = ops.masked_tensor(taps, inside).mean(axis + 1).get_data()
    return x


def _register_pools(count: int) -> None:
    max_pool, avg_pool = (getattr(ops, f"{kind}_pool{count}d") for kind in ("max", "avg"))

    def average(x: Tensor, *args: Any) -> Any:
        if len(args) > 5 and args[5] is not None:
            raise Unsupported("with divisor_override")
        return avg_pool(x, *args[:5])

    lowers(f"max_pool{count}d_with_indices")(lambda _, *args: max_pool(*args, return_indices=True))
    lowers(f"avg_pool{count}d")(lambda _, *args: average(*args))
    lowers(f"avg_pool{count}d_backward")(
        lambda out, dy, _, *args: adjoint(lambda x: average(x, *args), out.shape, dy)
    )
    lowers(f"_adaptive_avg_pool{count}d")(
        lambda _, x, size: _adaptive_mean(x, per_axis(size, count))
    )
    lowers(f"_adaptive_avg_pool{count}d_backward")(
        lambda out, dy, _: adjoint(lambda x: _adaptive_mean(x, dy.shape[-count:]), out.shape, dy)
    )

    @lowers(f"max_pool{count}d_with_indices_backward")
    def by_indices(out: Out, dy: Tensor, x: Tensor, *args: Any) -> Tensor:
        zeros = filled([*x.shape[:-count], math.prod(x.shape[-count:])], 0, dy.dtype)
        return ops.scatter_add(zeros, -1, args[-1].flatten(-count), dy.flatten(-count)).reshape(
            x.shape
        )


_register_pools(2)
_register_pools(3)


@lowers("weft.maxpool_grad")
def _maxpool_grad(out: Out, dy: Tensor, x: Tensor, count: int, *geometry: Any) -> Tensor:
    window, stride, padding, dilation, ceil_mode = geometry
    if x.ndim == count + 1:
        return _maxpool_grad(out, dy.unsqueeze(0), x.unsqueeze(0), count, *geometry).select(0, 0)
    return ops.maxpool_grad(x, dy, window, stride, padding, padding, dilation, ceil_mode)


@lowers("grid_sampler_2d grid_sampler_3d cudnn_grid_sampler")
def _grid_sampler(
    out: Any, x: Tensor, grid: Tensor, mode: int = 0, padding: int = 0, align_corners: bool = True
) -> Tensor:
    modes, paddings = ("bilinear", "nearest", "bicubic"), ("zeros", "border", "reflection")
    return ops.grid_sample(x, grid, modes[mode], paddings[padding], align_corners)


@lowers("grid_sampler_2d_backward grid_sampler_3d_backward")
def _grid_sampler_backward(outs: list[Out], dy: Tensor, x: Tensor, grid: Tensor, *how: Any) -> Any:
    return gradients(lambda *both: _grid_sampler(None, *both, *how[:3]), [x, grid], dy)


lowers("cudnn_grid_sampler_backward")(
    lambda outs, x, grid, dy: _grid_sampler_backward(outs, dy, x, grid)
)
lowers("affine_grid_generator")(lambda out, *args: ops.affine_grid(*args))


@lowers("weft.resize")
def _resize(out: Any, x: Tensor, size: Sequence[Length], *how: Any) -> Tensor:
    scales, mode, align_corners, antialias = how
    is_nearest = mode.startswith("nearest")
    options = resize_options(mode, None if is_nearest else align_corners, antialias)
    if not scales or align_corners:
        return ops.resize(x, list(range(2, x.ndim)), sizes=size, **options)
    if mode.endswith("linear") and not antialias:
        # PyTorch copies an axis whose size stays, whatever the scale.
        stay = [
            isinstance(m, int) and is_number(n, m) for n, m in zip(x.shape[2:], size, strict=True)
        ]
        scales = [1.0 if stays else scale for stays, scale in zip(stay, scales, strict=True)]
    return ops.resize(x, list(range(2, x.ndim)), sizes=size, scales=scales, **options)


@lowers("weft.resize_backward")
def _resize_backward(out: Out, dy: Tensor, _: Any, *how: Any) -> Tensor:
    return adjoint(lambda x: _resize(None, x, dy.shape[2:], *how), out.shape, dy)
