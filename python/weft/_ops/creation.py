"""New tensors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _types
from .._size import Size
from .._tensor import Tensor, TensorLike, as_tensor, checked, is_tensor_like, share
from .._trace import current, mistake
from .._types import Number
from .building import Length, apply, build, iota, op, operand, per_axis, scalar, spread, tensor_of


def tensor(data: Any, dtype: object = None, device: object = None) -> Tensor:
    """A copy of an array, a tensor, a number, or nested lists of numbers.

    A `numpy.ma.MaskedArray` or a `torch.masked.MaskedTensor` gives a masked tensor.
    """
    if type(data) is np.ndarray:
        return as_tensor(data.copy(), dtype, device)
    made = as_tensor(data, dtype, device)
    return made.clone() if is_tensor_like(data) else made


def from_numpy(ndarray: np.ndarray[Any, Any]) -> Tensor:
    """As `as_tensor`."""
    return as_tensor(ndarray)


def from_dlpack(ext_tensor: TensorLike) -> Tensor:
    """A tensor that shares the memory of anything with `__dlpack__`."""
    return share(ext_tensor)


def _dtype_for(numbers: Sequence[Any], dtype: object) -> _types.DType:
    if dtype is not None:
        return _types.as_dtype(dtype)
    return _types.default_dtype(np.result_type(*[0 if type(x) is Size else x for x in numbers]))


def full(
    size: Sequence[Length],
    fill_value: Number | Size,
    *,
    dtype: object = None,
    device: object = None,
) -> Tensor:
    """A tensor that has one number everywhere."""
    own, shape = _dtype_for([fill_value], dtype), per_axis(size, 1)
    if any(not isinstance(length, Size) and length < 0 for length in shape):
        raise mistake(f"expected sizes of 0 or more, got {shape}")
    if not current.get():
        return as_tensor(np.full(shape, checked(fill_value, own)), device=device)
    number = fill_value.item() if isinstance(fill_value, np.generic) else fill_value
    return apply("broadcast_to", scalar(number, own), shape).to(device)


def zeros(
    *sizes: Any, size: Sequence[Length] | None = None, dtype: object = None, device: object = None
) -> Tensor:
    """Zeros, in float32 by default."""
    return full(spread(sizes, size), 0.0, dtype=dtype, device=device)


def ones(
    *sizes: Any, size: Sequence[Length] | None = None, dtype: object = None, device: object = None
) -> Tensor:
    """Ones, in float32 by default."""
    return full(spread(sizes, size), 1.0, dtype=dtype, device=device)


def full_like(
    input: TensorLike, fill_value: Number | Size, *, dtype: object = None, device: object = None
) -> Tensor:
    """As `full`, with the input's shape, and by default its dtype and device. It has no mask."""
    x = tensor_of(share(input))
    own = x.dtype if dtype is None else dtype
    return full(x.shape, fill_value, dtype=own, device=x.device if device is None else device)


def zeros_like(input: TensorLike, *, dtype: object = None, device: object = None) -> Tensor:
    """`full_like` with 0."""
    return full_like(input, 0, dtype=dtype, device=device)


def ones_like(input: TensorLike, *, dtype: object = None, device: object = None) -> Tensor:
    """`full_like` with 1."""
    return full_like(input, 1, dtype=dtype, device=device)


@op
def arange(
    start: Any, end: Any = None, step: Any = 1, *, dtype: object = None, device: object = None
) -> Tensor:
    """The numbers from `start`, or 0, to before `end`. Only the ends may be dynamic sizes."""
    start, end = (0, start) if end is None else (start, end)
    if step == 0:
        raise mistake("arange: the step may not be 0")
    is_whole = all(isinstance(x, int | Size) for x in (start, end, step))
    if is_whole:
        span = end - start if step > 0 else start - end
        count = build("size_max", (span + abs(step) - 1) // abs(step), 0)
    else:
        count = max(math.ceil((end - start) / step), 0)
    steps = iota([count]).to(_types.int64 if is_whole else _types.float64)
    numbers: Tensor = steps * step + operand(start)
    return numbers.to(device, _dtype_for([start, end, step], dtype))
