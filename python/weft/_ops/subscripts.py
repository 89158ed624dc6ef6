"""x[key] and x[key] = value, with PyTorch's rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._size import Size
from .._tensor import Tensor, as_tensor, is_tensor_like, share
from .._trace import mistake
from .._types import bool_, category, int64
from .aliasing import assign, refreshed, view_op
from .building import apply, iota, op, scalar


@dataclass
class Picked:
    """A tensor with some axes moved to the front and made one, and indices along that."""

    rows: Tensor
    places: Tensor
    # How the axes were moved, and their sizes then.
    order: list[int]
    shape: tuple[Any, ...]
    # The shape of the indices, and where their axes go in the result.
    index_shape: tuple[Any, ...]
    position: int

    @classmethod
    def of(cls, x: Tensor, indices: Sequence[Tensor | None]) -> "Picked":
        axes = [axis for axis, index in enumerate(indices) if index is not None]
        order = axes + [axis for axis in range(x.ndim) if axis not in axes]
        moved = apply("permute", x, order)
        shape = moved.shape
        places = None
        for axis, size in zip(axes, shape, strict=False):
            index = indices[axis]
            if index is None or category(index.dtype) != 1:
                raise mistake(
                    "expected integer indices: the size of a result cannot depend on data"
                )
            is_signed, index = index.dtype.kind == "i", index.to(int64)
            if is_signed:
                index = apply("where", index < 0, index + size, index)
            if len(axes) > 1:
                # An index beyond its own axis must fail, and not spill into the next.
                checked = apply("index_select", iota([size]), 0, apply("ravel", index))
                index = apply("reshape", checked, index.shape)
            places = index if places is None else places * size + index
        assert places is not None
        rows = apply("reshape", moved, [math.prod(shape[: len(axes)]), *shape[len(axes) :]])
        position = axes[0] if axes[-1] - axes[0] < len(axes) else 0
        return cls(rows, apply("ravel", places).to(x.device), order, shape, places.shape, position)

    def _result_order(self) -> list[int]:
        count, rank = len(self.index_shape), len(self.index_shape) + self.rows.ndim - 1
        before = count + self.position
        return [*range(count, before), *range(count), *range(before, rank)]

    def take(self) -> Tensor:
        taken = apply("index_select", self.rows, 0, self.places)
        shaped = apply("reshape", taken, [*self.index_shape, *self.rows.shape[1:]])
        return apply("permute", shaped, self._result_order())

    def put(self, values: Tensor, accumulate: bool = False) -> Tensor:
        rest, order = self.rows.shape[1:], self._result_order()
        shape = [*self.index_shape, *rest]
        values = _broadcast(values, [shape[axis] for axis in order])
        values = apply("permute", values, np.argsort(order).tolist())
        values = apply("reshape", values, [*self.places.shape, *rest])
        places = apply("reshape", self.places, [*self.places.shape, *[1] * len(rest)])
        places = apply("broadcast_to", places, values.shape)
        rows = apply("scatter", self.rows, 0, places, values, "sum" if accumulate else None)
        return apply("permute", apply("reshape", rows, self.shape), np.argsort(self.order).tolist())


def _broadcast(values: Tensor, shape: Sequence[Any]) -> Tensor:
    while values.ndim > len(shape):
        values = apply("reshape", values, values.shape[1:])
    return apply("broadcast_to", values, shape)


def replace_slice(x: Tensor, dim: int, span: slice, values: Tensor) -> Tensor:
    """`values` has the shape of the slice, whose step is positive."""
    size, count, step = x.shape[dim], values.shape[dim], span.step or 1
    start = apply("slice", iota([size]), 0, stop=span.start or 0).shape[0]

    def placed(part: Tensor, axis: int) -> Tensor:
        if step > 1:
            shape = list(part.shape)
            shape[axis] = count * step
            gaps = [step - 1 if own == axis + 1 else 0 for own in range(part.ndim + 1)]
            part = apply("pad", part.unsqueeze(axis + 1), [0] * len(gaps), gaps)
            part = apply("reshape", part, shape)
        low, high = [0] * part.ndim, [0] * part.ndim
        low[axis], high[axis] = start, size - start - count * step
        return apply("pad", part, low, high)

    dim %= x.ndim
    inside = placed(apply("broadcast_to", scalar(True, bool_), [count]), 0)
    inside = apply("reshape", inside, [size, *[1] * (x.ndim - dim - 1)])
    return apply("where", inside, placed(values, dim), x)


def _items(key: Any, rank: int) -> list[Any]:
    """Without Ellipsis, and with tensors for lists."""
    items = []
    for item in key if isinstance(key, tuple) else [key]:
        if isinstance(item, list):
            item = as_tensor(item, None if item else int64)
        if isinstance(item, np.integer):
            item = int(item)
        if is_tensor_like(item):
            item = share(item)
        elif isinstance(item, bool) or not isinstance(item, int | Size | slice | type(...) | None):
            raise TypeError(f"expected integers, slices, None, ... or tensors, got {item!r}")
        items.append(item)
    dots = [number for number, item in enumerate(items) if item is ...]
    used = sum(item is not None for item in items) - len(dots)
    if used > rank or len(dots) > 1:
        raise IndexError(f"too many indices for a tensor of rank {rank}")
    if dots:
        items[dots[0] : dots[0] + 1] = [slice(None)] * (rank - used)
    return items


def _basic(x: Tensor, items: list[Any]) -> tuple[Tensor, list[Tensor | None]]:
    """Applies all but the tensors. Gives those too, or None, for each axis of the result."""
    indices: list[Tensor | None] = []
    for item in items:
        axis = len(indices)
        if isinstance(item, int | Size):
            size = x.shape[axis]
            if isinstance(item, int) and isinstance(size, int) and not -size <= item < size:
                raise IndexError(f"index {item} is out of range for an axis of size {size}")
            x = apply("select", x, axis, item)
            continue
        if item is None:
            x = apply("reshape", x, [*x.shape[:axis], 1, *x.shape[axis:]])
        elif isinstance(item, slice):
            step = 1 if item.step is None else item.step
            x = apply("slice", x, axis, start=item.start, stop=item.stop, step=step)
        indices.append(item if isinstance(item, Tensor) else None)
    return x, indices


def _get(x: Tensor, items: list[Any]) -> Tensor:
    x, indices = _basic(x, items)
    return Picked.of(x, indices).take() if any(i is not None for i in indices) else x


_get_view, _get_copy = view_op(_get), op(_get)


def getitem(self: Tensor, key: Any) -> Tensor:
    """A view, unless the key holds tensors or lists of integers."""
    items = _items(key, self.ndim)
    return (_get_copy if any(isinstance(item, Tensor) for item in items) else _get_view)(
        self, items
    )


def _is_forward(item: Any) -> bool:
    return isinstance(item, int) or (isinstance(item, slice) and (item.step or 1) > 0)


def _replace_box(x: Tensor, items: list[Any], values: Tensor, dim: int = 0) -> Tensor:
    if dim == len(items):
        return apply("reshape", values, x.shape)
    item = items[dim]
    span = item if isinstance(item, slice) else slice(item, item + 1 or None)
    part = apply("slice", x, dim, start=span.start, stop=span.stop, step=span.step or 1)
    new = _replace_box(part, items, values, dim + 1)
    is_whole = span.start is None and span.stop is None and span.step is None
    return new if is_whole else replace_slice(x, dim, span, new)


@op
def _replaced(x: Tensor, items: list[Any], value: Any) -> Tensor:
    values = scalar(value, x.dtype)
    if len(items) == 1 and isinstance(items[0], Tensor) and items[0].dtype == bool_:
        mask = items[0]
        mask = apply("broadcast_to", mask, x.shape[: mask.ndim])
        values = _broadcast(values, x.shape[mask.ndim :])
        mask = apply("reshape", mask, [*mask.shape, *[1] * (x.ndim - mask.ndim)])
        return apply("where", mask, values, x)
    values = _broadcast(values, _get(x, items).shape).to(x.device)
    if all(map(_is_forward, items)):
        return _replace_box(x, items, values)
    places = _get(apply("reshape", iota([x.numel()]), x.shape), items)
    flat = Picked.of(apply("ravel", x), [places]).put(values)
    return apply("reshape", flat, x.shape)


def setitem(self: Tensor, key: Any, value: Any) -> None:
    """A bool tensor as the whole key chooses the elements, or rows, that get the value."""
    if isinstance(value, list | tuple):
        value = as_tensor(value, self.dtype)
    assign(self, _replaced(refreshed(self), _items(key, self.ndim), value))
