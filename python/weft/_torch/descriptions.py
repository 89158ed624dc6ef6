"""What is known of a node's value, apart from PyTorch's fake tensors."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy
import torch

from .._types import DType, find_dtype

# A number, or a formula over PyTorch's symbols.
Expression: TypeAlias = Any
SYMBOLIC = torch.SymInt, torch.SymFloat, torch.SymBool


def expression(number: Any) -> Expression:
    if not isinstance(number, SYMBOLIC):
        return number
    formula = number.node.expr
    return int(formula) if isinstance(formula, sympy.Integer) else formula


def _typical(size: Expression) -> int:
    return int(size if isinstance(size, int) else size.subs(dict.fromkeys(size.free_symbols, 4096)))


@dataclass(frozen=True)
class Description:
    """Of a tensor that Weft can hold."""

    torch_dtype: torch.dtype
    dtype: DType
    device: str
    shape: tuple[Expression, ...]
    strides: tuple[Expression, ...]

    @property
    def order(self) -> list[int]:
        """The axes as they lie in memory, outermost first."""
        return sorted(range(len(self.shape)), key=lambda axis: -_typical(self.strides[axis]))

    @property
    def is_dense(self) -> bool:
        span = 1
        for axis in reversed(self.order):
            if self.shape[axis] != 1 and _typical(self.strides[axis]) != span:
                return False
            span *= max(_typical(self.shape[axis]), 1)
        return True


def describe(value: Any) -> Description | None:
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided or value.is_nested:
        return None
    dtype, device = find_dtype(value.dtype), value.device
    if dtype is None or device.type not in ("cpu", "cuda"):
        return None
    name = "cpu" if device.type == "cpu" else f"cuda:{device.index or 0}"
    shape, strides = (tuple(map(expression, own)) for own in (value.shape, value.stride()))
    return Description(value.dtype, dtype, name, shape, strides)
