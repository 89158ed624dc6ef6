"""The table of lowerings, and what they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ..._ops.building import Length, apply, build, scalar
from ..._tensor import Tensor
from ..._types import DType

Function = TypeVar("Function", bound=Callable[..., Any])


class Unsupported(Exception):
    """PyTorch must run the node. The text, if any, says in which case."""


@dataclass(frozen=True)
class Out:
    """The result that PyTorch expects. Whatever a lowering gives is converted to its dtype."""

    dtype: DType
    device: str
    _sizes: Callable[[], list[Length]]

    @property
    def shape(self) -> list[Length]:
        return self._sizes()


@dataclass(frozen=True)
class Lowering:
    # Takes an Out, or a list of them, and then the op's own arguments.
    function: Callable[..., Any]
    # If not, it gets None for each tensor.
    reads_tensors: bool


# By the name of an op, such as "aten.add", or of one overload, such as "aten.view.default".
LOWERINGS: dict[str, Lowering] = {}


def lowers(names: str, reads_tensors: bool = True) -> Callable[[Function], Function]:
    """`names` are separated by spaces, and are ATen's unless they start with another library."""

    def register(function: Function) -> Function:
        for name in names.split():
            full = name if name.startswith(("prims.", "weft.")) else f"aten.{name}"
            LOWERINGS[full] = Lowering(function, reads_tensors)
        return function

    return register


def lowering_of(target: Any) -> Lowering | None:
    if not hasattr(target, "overloadpacket") or target._schema.is_mutable:
        return None
    return LOWERINGS.get(str(target)) or LOWERINGS.get(str(target.overloadpacket))


def filled(shape: Sequence[Length], value: Any, dtype: DType) -> Tensor:
    return apply("broadcast_to", scalar(value, dtype), shape)


def gradients(
    forward: Callable[..., Tensor], inputs: Sequence[Tensor], dy: Tensor
) -> tuple[Tensor, ...]:
    """By Weft's own rules. Whatever of `forward` they do not need is dropped."""
    # Values of their own, since one input may be another, or be computed from it.
    variables = [apply("reshape", x, x.shape) for x in inputs]
    y = forward(*variables)
    return tuple(build("vjp", [y], variables, [apply("broadcast_to", dy.to(y.dtype), y.shape)]))


def adjoint(linear: Callable[[Tensor], Tensor], shape: Sequence[Length], dy: Tensor) -> Tensor:
    """The gradient of a linear function, which needs only the shape of its input."""
    x = filled(shape, 0, dy.dtype)
    gradient: Tensor = build("vjp", [linear(x)], [x], [dy])[0]
    return gradient
