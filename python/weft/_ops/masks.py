"""Into masked tensors, and out of them. In a mask, true means valid."""

from collections.abc import Sequence
from typing import Any

from .._tensor import Tensor, TensorLike, as_tensor
from .building import Fill, Length, apply, fill, op


@op
def _masked(name: str, *arguments: Any) -> Tensor:
    return apply(name, *arguments)


def masked_tensor(data: Any, mask: Any = None) -> Tensor:
    """A copy of `data` under a bool mask that broadcasts to it, in which true means valid.

    `data` may be masked already, also as a `numpy.ma.MaskedArray` or a `torch.masked.MaskedTensor`.
    """
    return _masked("masked_tensor", as_tensor(data), as_tensor(True if mask is None else mask))


def from_nans(data: Any) -> Tensor:
    """Masks each NaN."""
    return _masked("from_nans", as_tensor(data))


def from_lengths(data: Any, lengths: Any, dim: int = 1) -> Tensor:
    """Masks each row along `dim` from its own length on."""
    return _masked("from_lengths", as_tensor(data), as_tensor(lengths), dim)


def from_coo(indices: Any, values: Any, size: Sequence[Length]) -> Tensor:
    """Takes the arguments of torch.sparse_coo_tensor, and masks each place that has no entry."""
    return _masked("from_coo", as_tensor(indices), as_tensor(values), size)


def from_csr(crow_indices: Any, col_indices: Any, values: Any, size: Sequence[Length]) -> Tensor:
    """Takes the arguments of torch.sparse_csr_tensor, and masks each place that has no entry."""
    return _masked("from_csr", *map(as_tensor, (crow_indices, col_indices, values)), size)


@op
def get_data(input: TensorLike) -> Tensor:
    """A plain tensor, with 0 where the input is masked."""
    return apply("get_data", input)


@op
def get_mask(input: TensorLike) -> Tensor:
    """Whether each element is valid. All of a plain tensor's are."""
    return apply("get_mask", input)


@op
def to_tensor(input: TensorLike, value: Fill) -> Tensor:
    """A plain tensor, with `value` where the input is masked."""
    return apply("to_tensor", input, fill(value, input))
