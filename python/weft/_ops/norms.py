"""Ops that normalise each slice by statistics of its valid elements. They keep the mask."""

from collections.abc import Sequence

import numpy as np

from .._tensor import Tensor, TensorLike
from .._trace import mistake
from .building import Length, apply, op, per_axis, tensor_of


@op
def layer_norm(
    input: TensorLike,
    normalized_shape: Length | Sequence[Length],
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises over the last axes, whose sizes are `normalized_shape`."""
    shape = per_axis(normalized_shape, 1)
    return apply("layer_norm", input, shape, weight=weight, bias=bias, eps=eps)


@op
def rms_norm(
    input: TensorLike,
    normalized_shape: Length | Sequence[Length],
    weight: TensorLike | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divides by the root mean square over the last axes. `eps` is the arithmetic's by default."""
    if eps is None:
        eps = float(np.finfo(f"f{max(tensor_of(input).dtype.itemsize, 4)}").eps)
    return apply("rms_norm", input, per_axis(normalized_shape, 1), weight=weight, eps=eps)


@op
def group_norm(
    input: TensorLike,
    num_groups: int,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each group of channels of each image in (N, C, spatial...)."""
    return apply("group_norm", input, num_groups, weight=weight, bias=bias, eps=eps)


def _track(x: Tensor, axes: list[int], running: tuple[object, object], momentum: float) -> None:
    for kept, statistic in zip(running, ("mean", "var"), strict=True):
        if kept is not None:
            seen = apply(statistic, x, axes, keepdim=True).mean(0).ravel().get_data()
            tensor_of(kept).mul_(1 - momentum).add_(seen, alpha=momentum)


def _by_running(input: object, mean: object, variance: object, **options: object) -> Tensor:
    if mean is None or variance is None:
        raise mistake("expected running_mean and running_var, or the input's own statistics")
    return apply("batch_norm", input, mean, variance, **options)


@op
def instance_norm(
    input: TensorLike,
    running_mean: TensorLike | None = None,
    running_var: TensorLike | None = None,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each channel of each image in (N, C, spatial...)."""
    if not use_input_stats:
        return _by_running(input, running_mean, running_var, weight=weight, bias=bias, eps=eps)
    x = tensor_of(input)
    _track(x, list(range(2, x.ndim)), (running_mean, running_var), momentum)
    return apply("instance_norm", x, weight=weight, bias=bias, eps=eps)


@op
def batch_norm(
    input: TensorLike,
    running_mean: TensorLike | None,
    running_var: TensorLike | None,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalises each channel of (N, C, spatial...). Training updates the running tensors."""
    if not training:
        return _by_running(input, running_mean, running_var, weight=weight, bias=bias, eps=eps)
    x = tensor_of(input)
    axes = [0, *range(2, x.ndim)]
    _track(x, axes, (running_mean, running_var), momentum)
    mean, variance = x.mean(axes).get_data(), x.var(axes, correction=0).get_data()
    return apply("batch_norm", x, mean, variance, weight=weight, bias=bias, eps=eps)
