"""Changing a dtype, a device or a memory format."""

from typing import Any

from .. import _types
from .._tensor import Tensor, TensorLike, is_tensor_like, share
from .._types import DType
from .aliasing import pair
from .building import apply, op, tracing


@op
def _convert(x: Tensor, device: str, dtype: DType, **options: Any) -> Tensor:
    if device == x.device:
        return apply("to", x, dtype, **options)
    moved = apply("to_device", x, tracing().place(device), dtype, **options)
    moved._device = device
    return moved


def _target(x: Tensor, args: tuple[Any, ...], given: dict[str, Any]) -> tuple[str, DType]:
    """Takes the positional arguments of whichever form into `given`."""
    names = ["device", "dtype", "non_blocking", "copy"]
    if args and is_tensor_like(args[0]):
        names[:2] = ["other"]
    elif args and _types.find_dtype(args[0]) is not None:
        del names[0]
    if len(args) > len(names) or any(name in given for name in names[: len(args)]):
        raise TypeError("expected to(dtype), to(device, dtype) or to(other)")
    given.update(zip(names, args, strict=False))
    if "other" in given:
        other = given.pop("other")
        like = other if hasattr(other, "device") else share(other)
        return _types.as_device(like.device), _types.as_dtype(like.dtype)
    device, dtype = given.pop("device", None), given.pop("dtype", None)
    return (
        x.device if device is None else _types.as_device(device),
        x.dtype if dtype is None else _types.as_dtype(dtype),
    )


def to(input: TensorLike, *args: Any, **kwargs: Any) -> Tensor:
    """to(dtype), to(device, dtype) or to(other), each with non_blocking, copy and memory_format.

    With nothing to change and no `copy`, it gives the tensor itself.
    """
    x = share(input)
    device, dtype = _target(x, args, kwargs)
    copy, non_blocking = kwargs.pop("copy", False), kwargs.pop("non_blocking", False)
    layout = _types.as_memory_format(kwargs.pop("memory_format", None) or _types.preserve_format)
    if kwargs:
        raise TypeError(f"to() got an unexpected keyword argument {next(iter(kwargs))!r}")
    keeps_layout = layout == _types.preserve_format or (not x._trace and x.is_contiguous(layout))
    is_same = device == x.device and dtype == x.dtype and not copy
    if is_same and keeps_layout:
        return x
    made = _convert(x, device, dtype, copy=copy, non_blocking=non_blocking, memory_format=layout)
    if is_same and x._trace:
        pair(made, x)
    return made


def clone(input: TensorLike, *, memory_format: object = _types.preserve_format) -> Tensor:
    """A copy."""
    return to(input, copy=True, memory_format=memory_format)


def contiguous(input: TensorLike, memory_format: object = _types.contiguous_format) -> Tensor:
    """The tensor itself if its elements lie in that order with no gaps, and else a copy."""
    return to(input, memory_format=memory_format)
