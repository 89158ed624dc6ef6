"""The kinds of elementwise op, by their arguments. Each function here makes an op of its kind."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

from .._tensor import Tensor, TensorLike
from .building import Operand, apply, op, operand

Function = TypeVar("Function", bound=Callable[..., Any])

# Where the result of two masked operands is valid. With "same", masks that differ are an error.
Masks: TypeAlias = Literal["same", "intersection", "union"]


class Binary(Protocol):
    def __call__(self, input: Operand, other: Operand, *, masks: Masks = "same") -> Tensor: ...


class Scaled(Protocol):
    def __call__(
        self, input: Operand, other: Operand, *, alpha: float = 1, masks: Masks = "same"
    ) -> Tensor: ...


def named(function: Function, name: str, doc: str | None = None) -> Function:
    """An op, from a function that stands for several."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc or function.__doc__
    return op(function)  # type: ignore[return-value]


def unary(name: str, doc: str) -> Callable[[TensorLike], Tensor]:
    def function(input: TensorLike) -> Tensor:
        return apply(name, operand(input))

    return named(function, name, doc)


def binary(name: str, doc: str) -> Binary:
    def function(input: Operand, other: Operand, *, masks: Masks = "same") -> Tensor:
        return apply(name, operand(input), operand(other), masks=masks)

    return named(function, name, doc)


def scaled(name: str, doc: str) -> Scaled:
    def function(
        input: Operand, other: Operand, *, alpha: float = 1, masks: Masks = "same"
    ) -> Tensor:
        return apply(name, operand(input), operand(other), alpha=alpha, masks=masks)

    return named(function, name, doc)
