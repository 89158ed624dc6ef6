"""Ops of Weft's that ATen lacks, or takes apart before a backend sees them.

Their bodies run only where Weft cannot take the dtype or the device.
"""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch._prims_common import suggest_memory_format

aten = torch.ops.aten


def _empty(like: torch.Tensor, spatial: Sequence[int]) -> torch.Tensor:
    shape, layout = [*like.shape[:2], *spatial], suggest_memory_format(like)
    return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=layout)


def _upsample(x: torch.Tensor, how: tuple[Any, ...], suffix: str = "") -> tuple[Any, list[Any]]:
    """ATen's op, and its last arguments."""
    scales, mode, align_corners, antialias = how
    name = f"upsample_{mode.replace('-', '_')}{x.dim() - 2}d{'_aa' if antialias else ''}"
    op = getattr(aten, f"{'_' if antialias or '-' in mode else ''}{name}{suffix}").default
    return op, [*([] if mode.startswith("nearest") else [align_corners]), *scales]


@torch.library.custom_op("weft::resize", mutates_args=())
def resize(
    x: torch.Tensor,
    size: Sequence[int],
    scales: Sequence[float],
    mode: str,
    align_corners: bool,
    antialias: bool,
) -> torch.Tensor:
    """F.interpolate. `scales`, if there are any, place the samples."""
    op, last = _upsample(x, (scales, mode, align_corners, antialias))
    return _empty(x, size).copy_(op(x, size, *last))


@torch.library.custom_op("weft::resize_backward", mutates_args=())
def resize_backward(
    dy: torch.Tensor,
    input_size: Sequence[int],
    scales: Sequence[float],
    mode: str,
    align_corners: bool,
    antialias: bool,
) -> torch.Tensor:
    op, last = _upsample(dy, (scales, mode, align_corners, antialias), "_backward")
    return _empty(dy, input_size).copy_(op(dy, dy.shape[2:], [*dy.shape[:2], *input_size], *last))


def _keep_sizes(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.arguments = inputs[0].shape[2:], *inputs[2:]


resize.register_fake(lambda x, size, *_: _empty(x, size))
resize_backward.register_fake(lambda dy, size, *_: _empty(dy, size))
resize.register_autograd(
    lambda ctx, dy: (resize_backward(dy, *ctx.arguments), *[None] * 5), setup_context=_keep_sizes
)


@torch.library.custom_op("weft::maxpool_grad", mutates_args=())
def maxpool_grad(
    dy: torch.Tensor,
    x: torch.Tensor,
    count: int,
    window: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    ceil_mode: bool,
) -> torch.Tensor:
    """The gradient of a max pool over `count` axes, with no indices."""
    geometry = window, stride or window, padding, dilation, ceil_mode
    _, indices = getattr(F, f"max_pool{count}d_with_indices")(x, *geometry)
    backward = getattr(aten, f"max_pool{count}d_with_indices_backward")
    gradient: torch.Tensor = backward(dy, x, *geometry, indices)
    return gradient


maxpool_grad.register_fake(lambda dy, x, *_: _empty(x, x.shape[2:]))
