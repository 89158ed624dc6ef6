"""Ops that move the elements of one tensor. They move data and mask alike."""

from collections.abc import Sequence
from typing import Any

from .._size import Size, is_number
from .._tensor import Tensor, TensorLike, is_tensor_like, share
from .._trace import mistake
from .aliasing import view_op
from .building import (
    Dims,
    Fill,
    Length,
    apply,
    axis_of,
    build,
    fill,
    op,
    per_axis,
    spread,
    tensor_of,
)


@view_op
def reshape(input: TensorLike, *sizes: Any, shape: Sequence[Length] | None = None) -> Tensor:
    """The same elements, in row-major order, under another shape. One size may be -1."""
    return apply("reshape", input, spread(sizes, shape))


def view(input: TensorLike, *sizes: Any, size: Sequence[Length] | None = None) -> Tensor:
    """As `reshape`."""
    return reshape(input, spread(sizes, size))


def reshape_as(input: TensorLike, other: Any) -> Tensor:
    """`reshape` to the shape of `other`."""
    return reshape(input, tuple(other.shape))


@view_op
def flatten(input: TensorLike, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Makes one axis of those from `start_dim` to `end_dim`, both included."""
    return apply("flatten", input, start_dim, end_dim)


@view_op
def ravel(input: TensorLike) -> Tensor:
    """All elements along one axis."""
    return apply("ravel", input)


@view_op
def squeeze(input: TensorLike, dim: Dims = None) -> Tensor:
    """Drops the axes of size 1 among `dim`, or among all. A dynamic axis stays."""
    shape = tensor_of(input).shape
    axes = range(len(shape)) if dim is None else [axis_of(d, len(shape)) for d in per_axis(dim, 1)]
    kept = [n for axis, n in enumerate(shape) if axis not in axes or not is_number(n, 1)]
    return apply("reshape", input, kept)


@view_op
def unsqueeze(input: TensorLike, dim: int) -> Tensor:
    """Adds an axis of size 1."""
    shape = list(tensor_of(input).shape)
    shape.insert(axis_of(dim, len(shape) + 1), 1)
    return apply("reshape", input, shape)


def atleast_1d(*tensors: Any) -> Any:
    """Gives an axis to each tensor of rank 0. Several tensors give a tuple."""
    made = tuple(reshape(x, tuple(x.shape) or 1) for x in spread(tensors))
    return made[0] if len(tensors) == 1 and spread(tensors) is tensors else made


@view_op
def permute(input: TensorLike, *axes: Any, dims: Sequence[int] | None = None) -> Tensor:
    """Axis i of the result is axis dims[i] of the input."""
    return apply("permute", input, spread(axes, dims))


@view_op
def transpose(input: TensorLike, dim0: int, dim1: int) -> Tensor:
    """Swaps two axes."""
    x = tensor_of(input)
    is_same = axis_of(dim0, x.ndim) == axis_of(dim1, x.ndim)
    return x if is_same else apply("transpose", x, dim0, dim1)


@view_op
def t(input: TensorLike) -> Tensor:
    """Transposes a matrix, and leaves a tensor of lower rank as it is."""
    return apply("t", input)


@view_op
def movedim(input: TensorLike, source: int, destination: int) -> Tensor:
    """Moves one axis, and keeps the order of the others."""
    rank = tensor_of(input).ndim
    order = [axis for axis in range(rank) if axis != axis_of(source, rank)]
    order.insert(axis_of(destination, rank), source)
    return apply("permute", input, order[:rank])


@view_op
def _expand(input: TensorLike, size: Sequence[Length]) -> Tensor:
    return apply("broadcast_to", input, size)


def expand(input: TensorLike, *sizes: Any, size: Sequence[Length] | None = None) -> Tensor:
    """Repeats the axes of size 1, and adds axes in front. -1 keeps a size."""
    x = tensor_of(share(input) if is_tensor_like(input) else input)
    wanted = spread(sizes, size)
    made = _expand(x, wanted)
    assert made._view
    # A dynamic size may turn out to be 1.
    made._view.repeats |= any(
        (isinstance(old, Size) or old == 1) and (isinstance(new, Size) or new > 1)
        for old, new in zip((1,) * (made.ndim - x.ndim) + x.shape, wanted, strict=True)
    )
    return made


def broadcast_to(input: TensorLike, size: Sequence[Length]) -> Tensor:
    """As `expand`."""
    return expand(input, size)


def expand_as(input: TensorLike, other: Any) -> Tensor:
    """`expand` to the shape of `other`."""
    return expand(input, tuple(other.shape))


@view_op
def narrow(input: TensorLike, dim: int, start: Length, length: Length) -> Tensor:
    """A range that lies inside the axis. A negative `start` counts from the end."""
    return apply("narrow", input, dim, start, length)


@view_op
def select(input: TensorLike, dim: int, index: Length) -> Tensor:
    """One slice, without that axis."""
    return apply("select", input, dim, index)


@view_op
def unbind(input: TensorLike, dim: int = 0) -> tuple[Tensor, ...]:
    """Every slice along an axis."""
    x = tensor_of(input)
    if x.ndim == 0:
        raise mistake("a tensor of rank 0 has no slices")
    return tuple(apply("select", x, dim, i) for i in range(x.shape[axis_of(dim, x.ndim)]))


@view_op
def split(
    input: TensorLike, split_size_or_sections: int | Sequence[Length], dim: int = 0
) -> tuple[Tensor, ...]:
    """Parts of one size, of which the last may be shorter, or of the sizes in a list."""
    return tuple(build("split", input, split_size_or_sections, dim))


@view_op
def chunk(input: TensorLike, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Parts of size ceil(size / chunks), so there may be fewer than `chunks`."""
    return tuple(build("chunk", input, chunks, dim))


@view_op
def hsplit(input: TensorLike, indices_or_sections: int | Sequence[Length]) -> tuple[Tensor, ...]:
    """That many equal parts along axis 1, or a vector's only one; or the parts between indices."""
    return tuple(build("hsplit", input, indices_or_sections))


@view_op
def vsplit(input: TensorLike, indices_or_sections: int | Sequence[Length]) -> tuple[Tensor, ...]:
    """As `hsplit`, along axis 0."""
    return tuple(build("vsplit", input, indices_or_sections))


@view_op
def dsplit(input: TensorLike, indices_or_sections: int | Sequence[Length]) -> tuple[Tensor, ...]:
    """As `hsplit`, along axis 2."""
    return tuple(build("dsplit", input, indices_or_sections))


@op
def flip(input: TensorLike, *axes: Any, dims: Sequence[int] | None = None) -> Tensor:
    """Reverses some axes."""
    x = tensor_of(input).clone()
    chosen = [axis_of(dim, x.ndim) for dim in spread(axes, dims)]
    if len(set(chosen)) < len(chosen):
        raise mistake(f"flip: expected distinct dims, got {chosen}")
    for dim in chosen if x.ndim else ():
        x = apply("slice", x, dim, step=-1)
    return x


@op
def pad(
    input: TensorLike, pad: Sequence[Length], mode: str = "constant", value: Fill | None = None
) -> Tensor:
    """Extends or crops the last axes. `pad` is (before, after) for the last, then the one before.

    The mode is constant, reflect, symmetric, replicate, circular or masked.
    """
    rank = tensor_of(input).ndim
    if len(pad) % 2 or len(pad) > 2 * rank:
        raise mistake(f"pad: expected two amounts for each of up to {rank} axes, got {len(pad)}")
    amounts = [*pad, *[0] * (2 * rank - len(pad))]
    low, high = amounts[::2][::-1], amounts[1::2][::-1]
    mode = "wrap" if mode == "circular" else mode
    return apply("pad", input, low, high, mode=mode, value=fill(value, input))


view_as = reshape_as
