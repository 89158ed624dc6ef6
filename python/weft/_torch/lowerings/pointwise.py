"""Elementwise ops."""

import math
from collections.abc import Callable
from typing import Any

import torch

from ... import _ops as ops
from ..._ops import elementwise, pointwise
from ..._ops.building import scalar, widened
from ..._ops.methods import ops_of
from ..._size import Size
from ..._tensor import Tensor
from .registry import Out, lowers

# Any other has one name and one signature in ATen and in Weft, or is not in ATen.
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


for _name, _function in (*ops_of(elementwise), *ops_of(pointwise)):
    if hasattr(torch.ops.aten, _name):
        _register(_name, _function)
for _names, _function in _OTHERS.items():
    _register(_names, _function)


@lowers("copysign")
def _copysign(out: Out, x: Tensor, other: Any) -> Tensor:
    other = math.copysign(1, other) if isinstance(other, int | float) else other
    size = ops.abs(x.to(out.dtype))
    return ops.where(ops.signbit(scalar(other, out.dtype)), -size, size)
