"""What takes the place of some functions in Dynamo's graph, before AOTAutograd takes them apart."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import fx
from torch.nn.attention import SDPBackend, sdpa_kernel

from .._ops.building import per_axis
from . import custom_ops

_MODES = "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic"


def interpolate(
    dtype: torch.dtype,
    input: torch.Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Any:
    """PyTorch would write it as gathers, which cannot fuse into a convolution."""
    numbers = per_axis(scale_factor if size is None else size, input.dim() - 2)
    kinds = (int, float) if size is None else (int, torch.SymInt)
    if not (dtype.is_floating_point and mode in _MODES and all(type(n) in kinds for n in numbers)):
        options = mode, align_corners, recompute_scale_factor, antialias
        return F.interpolate(input, size, scale_factor, *options)
    scales = [float(n) for n in numbers] if size is None else []
    if scales:
        pairs = zip(input.shape[2:], scales, strict=True)
        numbers = [n * int(s) if s.is_integer() else torch.sym_int(n * s) for n, s in pairs]
    scales = [] if recompute_scale_factor else scales
    return custom_ops.resize(input.to(dtype), numbers, scales, mode, bool(align_corners), antialias)


def _planes(x: torch.Tensor) -> list[int]:
    return list(range(2, x.dim()))


def _widened(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


class _InstanceNorm(torch.autograd.Function):
    """`weight` and `bias` are (C, 1, ...), or None."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weight: Any, bias: Any, eps: float) -> torch.Tensor:
        variance, mean = torch.var_mean(_widened(x), _planes(x), correction=0, keepdim=True)
        rstd = torch.rsqrt(variance + eps)
        ctx.save_for_backward(x, weight, mean, rstd)
        y = (x - mean) * (rstd if weight is None else rstd * weight)
        return (y if bias is None else y + bias).to(x.dtype).contiguous()

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[Any, ...]:
        x, weight, mean, rstd = ctx.saved_tensors
        dy, normal, count = _widened(dy), (x - mean) * rstd, x.shape[2:].numel()
        total, moment = (part.sum(_planes(x), keepdim=True) for part in (dy, dy * normal))
        slope = rstd if weight is None else rstd * weight
        gradients = (dy - total / count - normal * (moment / count)) * slope, moment, total
        needs = ctx.needs_input_grad
        return *[own if needs[n] else None for n, own in enumerate(gradients)], None


def instance_norm(
    dtype: torch.dtype,
    input: torch.Tensor,
    running_mean: Any = None,
    running_var: Any = None,
    weight: Any = None,
    bias: Any = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Any:
    """PyTorch would merge the batch with the channels, which a channels-last image cannot do."""
    if running_mean is not None or running_var is not None or dtype != input.dtype:
        options = use_input_stats, momentum, eps
        return F.instance_norm(input, running_mean, running_var, weight, bias, *options)
    shape = [-1, *[1] * (input.dim() - 2)]
    affine = [None if own is None else own.reshape(shape) for own in (weight, bias)]
    return _InstanceNorm.apply(input, *affine, eps)


def attention(dtype: torch.dtype, query: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    """On a GPU, PyTorch would choose one of its own fused kernels."""
    if not query.is_cuda:
        return F.scaled_dot_product_attention(query, *args, **kwargs)
    with sdpa_kernel(SDPBackend.MATH):
        return F.scaled_dot_product_attention(query, *args, **kwargs)


# Each also takes, first, the dtype of the result, which autocast may have chosen.
_SUBSTITUTES: dict[Any, Callable[..., Any]] = {
    F.interpolate: interpolate,
    F.instance_norm: instance_norm,
    F.scaled_dot_product_attention: attention,
}


def substitute(module: fx.GraphModule) -> None:
    for original, own in _SUBSTITUTES.items():
        for node in module.graph.find_nodes(op="call_function", target=original):
            with module.graph.inserting_before(node):
                arguments = node.meta["example_value"].dtype, *node.args
                new = module.graph.call_function(own, arguments, node.kwargs)
            new.meta = node.meta
            node.replace_all_uses_with(new)
            module.graph.erase_node(node)
    module.recompile()
