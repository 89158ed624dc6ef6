"""Ops that take or place elements by their indices. An index beyond its axis is an error."""

from typing import Literal

from .._size import is_number
from .._tensor import Tensor, TensorLike
from .._trace import mistake
from .building import Fill, apply, axis_of, op, scalar, tensor_of


@op
def index_select(input: TensorLike, dim: int, index: TensorLike) -> Tensor:
    """The slices at some indices along an axis."""
    x = tensor_of(input)
    taken = apply("index_select", apply("atleast1d", x), dim, apply("atleast1d", index))
    return taken if x.ndim else apply("reshape", taken, [])


@op
def index_add(
    input: TensorLike, dim: int, index: TensorLike, source: TensorLike, *, alpha: float = 1
) -> Tensor:
    """The input, to which each slice of `source` is added at its index."""
    x, slices = apply("atleast1d", input), apply("atleast1d", source)
    if slices.dtype != x.dtype:
        raise mistake(f"index_add: expected a source of dtype {x.dtype}, got {slices.dtype}")
    size = x.shape[axis_of(dim, x.ndim)]
    sums = apply("index_sum", slices, dim, apply("atleast1d", index), size)
    if sums.ndim != x.ndim or any(
        is_number(got, 1) and not is_number(own, 1)
        for got, own in zip(sums.shape, x.shape, strict=True)
    ):
        raise mistake(
            f"index_add: expected a source of shape {x.shape} but for dim, got {slices.shape}"
        )
    sums = sums.to_tensor(0)
    # Dynamic sizes that broadcast both ways are equal.
    x, sums = apply("broadcast_to", x, sums.shape), apply("broadcast_to", sums, x.shape)
    return apply("reshape", apply("add", x, sums.to(x.dtype), alpha=alpha), tensor_of(input).shape)


@op
def gather(input: TensorLike, dim: int, index: TensorLike) -> Tensor:
    """The elements at some indices along an axis. The result has the shape of `index`."""
    taken = apply("gather", apply("atleast1d", input), dim, apply("atleast1d", index))
    return taken if tensor_of(index).ndim else apply("reshape", taken, [])


def _scatter(input: object, dim: int, index: object, src: Fill, reduce: str | None) -> Tensor:
    x, places = apply("atleast1d", input), apply("atleast1d", index)
    if isinstance(src, Tensor) and src.ndim:
        values = apply("atleast1d", src)
        for axis, size in enumerate(places.shape[: values.ndim]):
            values = apply("narrow", values, axis, 0, size)
    else:
        values = apply("broadcast_to", scalar(src, x.dtype), places.shape)
    result = apply("scatter", x, dim, places, values, reduce)
    return result if tensor_of(input).ndim else apply("reshape", result, [])


@op
def scatter(input: TensorLike, dim: int, index: TensorLike, src: Fill) -> Tensor:
    """The input, with each of `src` sent to its index. Of several at one place, the last stays."""
    return _scatter(input, dim, index, src, None)


@op
def scatter_add(input: TensorLike, dim: int, index: TensorLike, src: TensorLike) -> Tensor:
    """The input, with each of `src` added at its index."""
    return _scatter(input, dim, index, src, "sum")


@op
def scatter_reduce(
    input: TensorLike,
    dim: int,
    index: TensorLike,
    src: TensorLike,
    reduce: Literal["sum", "prod", "amax", "amin"],
    *,
    include_self: bool = True,
) -> Tensor:
    """The input, with each element reduced with those of `src` that are sent to it."""
    if reduce not in ("sum", "prod", "amax", "amin"):
        raise mistake(f"scatter_reduce: expected sum, prod, amax or amin, got {reduce!r}")
    if not include_self:
        # Any one of the values is as good a start for amax or amin as their identity.
        input = _scatter(input, dim, index, {"sum": 0, "prod": 1}.get(reduce, src), None)
    return _scatter(input, dim, index, src, reduce)
