"""Elementwise ops."""

from collections.abc import Callable
from typing import Any

from ... import _ops as ops
from ..._ops.building import scalar
from ..._size import Size
from ..._tensor import Tensor
from .registry import Out, lowers, widened

# These have one name and one signature in ATen and in Weft.
_SAME = """
    abs acos acosh add angle asin asinh atan atan2 atanh bitwise_and bitwise_left_shift bitwise_not
    bitwise_or bitwise_right_shift bitwise_xor ceil clamp conj_physical cos cosh deg2rad digamma div
    eq erf erfc erfinv exp exp2 expm1 floor floor_divide fmax fmin fmod frac ge gelu gt i0 isinf
    isnan le leaky_relu lgamma log log10 log1p log2 logaddexp logaddexp2 logical_and logical_not
    logical_or logical_xor logit lt masked_fill maximum minimum mul nan_to_num ne neg nextafter
    polygamma pow rad2deg reciprocal remainder round rsqrt sgn sigmoid sign signbit silu sin sinc
    sinh sqrt sub tan tanh trunc where
"""
_OTHERS: dict[str, Callable[..., Tensor]] = {
    "_conj _conj_physical": ops.conj_physical,
    "_neg_view": ops.neg,
    "__lshift__": ops.bitwise_left_shift,
    "__rshift__": ops.bitwise_right_shift,
    "special_i1": ops.i1,
    "clamp_min": ops.maximum,
    "clamp_max": ops.minimum,
    "relu": lambda x: ops.maximum(x, 0),
    "rsub": lambda x, other, alpha=1: ops.sub(other, x, alpha=alpha),
}


def _register(names: str, function: Callable[..., Tensor]) -> None:
    @lowers(names)
    def lowering(out: Out, *args: Any, **kwargs: Any) -> Tensor:
        if any(isinstance(x, Size) for x in args):
            # As any other number, a size is not rounded to a narrow float.
            args = tuple(widened(x) if isinstance(x, Tensor) else x for x in args)
        if function in (ops.add, ops.sub) and len(args) == 3:
            args, kwargs = args[:2], {"alpha": args[-1]}
        if isinstance(alpha := kwargs.get("alpha"), Tensor | Size | complex):
            return function(args[0], ops.mul(args[-1], alpha))
        return function(*args, **kwargs)


for _name in _SAME.split():
    _register(_name, getattr(ops, _name))
for _names, _function in _OTHERS.items():
    _register(_names, _function)


@lowers("copysign")
def _copysign(out: Out, x: Tensor, other: Any) -> Tensor:
    size = ops.abs(x.to(out.dtype))
    return ops.where(ops.signbit(scalar(other, out.dtype)), -size, size)
