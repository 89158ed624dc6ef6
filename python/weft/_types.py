"""Dtypes, devices and memory formats. Each may also be given as PyTorch spells it."""

import builtins
import re
from typing import Any, Literal, TypeAlias

import numpy as np

from ._native import Error

DType: TypeAlias = np.dtype[Any]
MemoryFormat: TypeAlias = Literal["preserve", "contiguous", "channels_last"]
Number: TypeAlias = builtins.bool | int | float | complex

bool_: DType = np.dtype(np.bool_)
int8: DType = np.dtype(np.int8)
int16: DType = np.dtype(np.int16)
int32: DType = np.dtype(np.int32)
int64: DType = np.dtype(np.int64)
uint8: DType = np.dtype(np.uint8)
uint16: DType = np.dtype(np.uint16)
uint32: DType = np.dtype(np.uint32)
uint64: DType = np.dtype(np.uint64)
float16: DType = np.dtype(np.float16)
float32: DType = np.dtype(np.float32)
float64: DType = np.dtype(np.float64)
complex64: DType = np.dtype(np.complex64)
complex128: DType = np.dtype(np.complex128)

preserve_format: MemoryFormat = "preserve"
contiguous_format: MemoryFormat = "contiguous"
channels_last: MemoryFormat = "channels_last"

_NAMES = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)")
_DEVICE = re.compile(r"cpu(?::0)?|(cuda|cuda-emulated)(?::(\d{1,9}))?")


def bfloat16() -> DType:
    """A function, because importing ml_dtypes takes longer than all the rest of Weft."""
    import ml_dtypes

    dtype: DType = np.dtype(ml_dtypes.bfloat16)
    return dtype


def category(dtype: DType) -> int:
    """0 for bool, 1 for integers, 2 for floats and 3 for complex numbers."""
    return {"b": 0, "i": 1, "u": 1, "c": 3}.get(dtype.kind, 2)


def default_dtype(dtype: DType) -> DType:
    """What Python's numbers of that category become, as in PyTorch."""
    return (bool_, int64, float32, complex64)[category(as_dtype(dtype))]


def find_dtype(given: object) -> DType | None:
    if isinstance(given, type | np.dtype):
        given = np.dtype(given).name
    name = str(given).removeprefix("torch.")
    if name == "bfloat16":
        return bfloat16()
    return np.dtype(name) if _NAMES.fullmatch(name) else None


def as_dtype(given: object) -> DType:
    dtype = find_dtype(given)
    if dtype is None:
        raise Error(f"expected a dtype that Weft has, got {given!r}")
    return dtype


def optional_dtype(given: object) -> DType | None:
    return None if given is None else as_dtype(given)


def as_device(given: object) -> str:
    """The full name: "cpu", "cuda:N" or "cuda-emulated:N"."""
    match = _DEVICE.fullmatch(f"cuda:{given}" if isinstance(given, int) else str(given))
    if not match:
        raise Error(f"expected the device cpu, cuda[:N] or cuda-emulated[:N], got {given!r}")
    return f"{match[1]}:{int(match[2] or 0)}" if match[1] else "cpu"


def as_memory_format(given: object) -> str:
    name = str(given).removeprefix("torch.").removesuffix("_format").removesuffix("_3d")
    if name not in (preserve_format, contiguous_format, channels_last):
        raise Error(f"expected preserve, contiguous or channels_last, got {given!r}")
    return name
