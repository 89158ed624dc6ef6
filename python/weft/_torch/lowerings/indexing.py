"""Ops that take or place elements by their indices."""

from collections.abc import Sequence
from typing import Any

from ... import _ops as ops
from ..._ops.building import Length, apply, iota, scalar
from ..._ops.subscripts import Picked
from ..._size import is_number
from ..._tensor import Tensor
from ..._types import bool_, uint8
from .registry import Out, Unsupported, filled, lowers

lowers("index_select")(lambda out, *args: ops.index_select(*args))
lowers("index_add")(lambda out, *args, **kwargs: ops.index_add(*args, **kwargs))


@lowers("embedding")
def _embedding(out: Out, weight: Tensor, indices: Tensor, *_: Any) -> Tensor:
    return apply("reshape", ops.index_select(weight, 0, indices.ravel()), out.shape)


@lowers("gather")
def _gather(out: Out, x: Tensor, dim: int, index: Tensor, sparse_grad: bool = False) -> Tensor:
    is_empty = is_number(index.numel(), 0)
    return filled(out.shape, 0, out.dtype) if is_empty else ops.gather(x, dim, index)


@lowers("scatter scatter_reduce")
def _scatter(
    out: Out, x: Tensor, dim: int, index: Tensor, src: Any, reduce: Any = None, **options: Any
) -> Tensor:
    if is_number(index.numel(), 0):
        return x
    if reduce is None:
        return ops.scatter(x, dim, index, src)
    reduce = {"add": "sum", "multiply": "prod"}.get(reduce, reduce)
    return ops.scatter_reduce(x, dim, index, src, reduce, **options)


lowers("scatter_add")(lambda out, x, dim, index, src: _scatter(out, x, dim, index, src, "sum"))


def _is_mask(index: Tensor | None) -> bool:
    return index is not None and index.dtype in (bool_, uint8)


def _picked(x: Tensor, indices: Sequence[Tensor | None]) -> Picked:
    if any(map(_is_mask, indices)):
        raise Unsupported("with a bool index")
    return Picked.of(x, indices)


@lowers("index.Tensor _unsafe_index")
def _index(out: Out, x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    return _picked(x, indices).take()


@lowers("index_put _unsafe_index_put")
def _index_put(
    out: Out, x: Tensor, indices: Sequence[Any], values: Tensor, accumulate: bool = False
) -> Tensor:
    *skipped, last = indices
    if _is_mask(last) and all(own is None for own in skipped) and is_number(values.numel(), 1):
        ones = [1] * (x.ndim - len(skipped) - last.ndim)
        mask, value = apply("reshape", last != 0, [*last.shape, *ones]), values.reshape([])
        return ops.where(mask, x + value if accumulate else scalar(value, x.dtype), x)
    return _picked(x, indices).put(values.to(x.dtype), accumulate)


@lowers("put")
def _put(out: Out, x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return Picked.of(x.ravel(), [index.ravel()]).put(source.ravel(), accumulate).reshape(x.shape)


def _diagonal_of(
    x: Tensor, count: Length, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> tuple[Picked, list[int]]:
    """Of `x` with the two axes moved to the end, by the order that comes second."""
    last = [dim1 % x.ndim, dim2 % x.ndim]
    order = [axis for axis in range(x.ndim) if axis not in last] + last
    indices = [iota([count]) + max(shift, 0) for shift in (-offset, offset)]
    return Picked.of(x.permute(order), [*[None] * (x.ndim - 2), *indices]), order


@lowers("diagonal.default")
def _diagonal(out: Out, x: Tensor, *where: int) -> Tensor:
    return _diagonal_of(x, out.shape[-1], *where)[0].take()


@lowers("diagonal_scatter")
def _diagonal_scatter(out: Out, x: Tensor, new: Tensor, *where: int) -> Tensor:
    picked, order = _diagonal_of(x, new.shape[-1], *where)
    return picked.put(new.to(x.dtype)).permute([order.index(axis) for axis in range(x.ndim)])
