"""Ops that bring several tensors to one shape, or into one tensor."""

from collections.abc import Sequence
from typing import Any, Literal

from .._tensor import Tensor, TensorLike
from .building import apply, build, op, spread


@op
def cat(tensors: Sequence[TensorLike], dim: int = 0) -> Tensor:
    """Joins along an axis. Beside a masked tensor, every element of a plain one is valid."""
    return apply("cat", tensors, dim)


@op
def stack(tensors: Sequence[TensorLike], dim: int = 0) -> Tensor:
    """Joins along a new axis."""
    return apply("stack", tensors, dim)


@op
def hstack(tensors: Sequence[TensorLike]) -> Tensor:
    """Joins along axis 1, or vectors and scalars end to end."""
    return apply("hstack", tensors)


@op
def vstack(tensors: Sequence[TensorLike]) -> Tensor:
    """Joins along axis 0, with vectors and scalars as rows."""
    return apply("vstack", tensors)


@op
def column_stack(tensors: Sequence[TensorLike]) -> Tensor:
    """Joins along axis 1, with vectors and scalars as columns."""
    return apply("column_stack", tensors)


@op
def broadcast_tensors(*tensors: TensorLike) -> tuple[Tensor, ...]:
    """Copies of one shape. Each keeps its own dtype and mask."""
    return tuple(build("broadcast_tensors", tensors))


@op
def meshgrid(*tensors: Any, indexing: Literal["ij", "xy"] | None = None) -> tuple[Tensor, ...]:
    """Repeats vectors over the grid that they span."""
    return tuple(build("meshgrid", spread(tensors), indexing or "ij"))


@op
def kron(input: TensorLike, other: TensorLike) -> Tensor:
    """The Kronecker product. An element is valid where both its factors are."""
    return apply("kron", input, other)


concat = concatenate = cat
row_stack = vstack
