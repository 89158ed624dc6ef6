"""Reductions, scans, sorts and norms."""

import math
from collections.abc import Sequence
from typing import Any

from ... import _ops as ops
from ..._ops.building import Length, apply, widened
from ..._size import is_number
from ..._tensor import Tensor
from ..._types import category
from .registry import Out, filled, lowers


def _register(name: str) -> None:
    lowers(name)(lambda out, *args, **kwargs: getattr(ops, name)(*args, **kwargs))


for _name in "amax amin argmax argmin cumsum logsumexp max mean min prod sum topk".split():  # noqa: SIM905
    _register(_name)


def _register_logical(name: str) -> None:
    @lowers(name)
    def lowering(out: Out, x: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
        # Here an empty list means no axis.
        return x != 0 if dim in ([], ()) else getattr(ops, name)(x, dim, keepdim)


_register_logical("all")
_register_logical("any")


def _register_spread(name: str) -> None:
    @lowers(f"{name}.correction")
    def spread(out: Any, x: Tensor, dim: Any = None, **options: Any) -> Any:
        return getattr(ops, name)(x, dim, **options)

    @lowers(f"{name}_mean.correction")
    def with_mean(outs: list[Out], x: Tensor, dim: Any = None, **options: Any) -> Any:
        return spread(outs, x, dim, **options), ops.mean(x, dim, options.get("keepdim", False))


_register_spread("var")
_register_spread("std")

lowers("linalg_vector_norm")(lambda out, *args, **kwargs: ops.vector_norm(*args, **kwargs))
lowers("_softmax")(lambda out, x, dim, _: ops.softmax(x, dim, out.dtype))
lowers("_log_softmax")(lambda out, x, dim, _: ops.log_softmax(x, dim, out.dtype))
lowers("sort")(lambda outs, *args, stable=None, **kwargs: ops.sort(*args, **kwargs))


@lowers("median.default")
def _median(out: Out, x: Tensor) -> Any:
    return filled([], math.nan, out.dtype) if is_number(x.numel(), 0) else ops.median(x)


@lowers("median.dim")
def _median_along(outs: list[Out], x: Tensor, dim: int, keepdim: bool = False) -> list[Tensor]:
    """Of equal elements, PyTorch takes the one that a stable sort puts in the middle."""
    x = ops.atleast_1d(x)
    middle = ops.narrow(ops.argsort(x, dim), dim, (x.shape[dim] - 1) // 2, 1)
    if category(x.dtype) == 2:
        nans = ops.isnan(x)
        middle = ops.where(nans.any(dim, True), nans.argmax(dim, True), middle)
    return [apply("reshape", part, outs[0].shape) for part in (ops.gather(x, dim, middle), middle)]


def _statistics(outs: list[Out], x: Tensor, axes: Sequence[int], eps: float) -> list[Tensor]:
    """The mean and the reciprocal standard deviation, which only a backward graph reads."""
    wide = widened(x)
    parts = wide.mean(axes), (wide.var(axes, correction=0) + eps).rsqrt()
    return [apply("reshape", part, outs[1].shape) for part in parts]


@lowers("native_layer_norm")
def _layer_norm(
    outs: list[Out], x: Tensor, shape: Sequence[Length], weight: Any, bias: Any, eps: float
) -> list[Tensor]:
    y = ops.layer_norm(x, x.shape[-len(shape) :], weight, bias, eps)
    return [y, *_statistics(outs, x, list(range(-len(shape), 0)), eps)]


@lowers("native_group_norm")
def _group_norm(outs: list[Out], x: Tensor, weight: Any, bias: Any, *sizes: Any) -> list[Tensor]:
    *_, groups, eps = sizes
    grouped = apply("reshape", x, [x.shape[0], groups, x.shape[1] // groups, *x.shape[2:]])
    y = ops.group_norm(x, groups, weight, bias, eps)
    return [y, *_statistics(outs, grouped, list(range(2, grouped.ndim)), eps)]


@lowers("_native_batch_norm_legit_no_training")
def _batch_norm(
    outs: list[Out], x: Tensor, weight: Any, bias: Any, mean: Tensor, variance: Tensor, *last: float
) -> list[Tensor]:
    y = ops.batch_norm(x, mean, variance, weight, bias, eps=last[1])
    # On the CPU, these two are empty.
    saved = mean, (widened(variance) + last[1]).rsqrt()
    return [y, *(ops.narrow(part, 0, 0, outs[1].shape[0]) for part in saved)]
