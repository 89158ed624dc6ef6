"""Weft compiles tensor graphs into fused, vectorised, threaded kernels.

Its ops have PyTorch's names and arguments. Each runs by itself, and under `jit` they fuse.
"""

import typing as _typing

from . import _ops, _types
from ._grad import grad, value_and_grad
from ._jit import Function, jit
from ._load import load
from ._native import Comparison, Error, Model
from ._ops import *  # noqa: F403
from ._size import Size
from ._tensor import Tensor, as_tensor
from ._types import bool_ as bool
from ._types import (
    channels_last,
    complex64,
    complex128,
    contiguous_format,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    preserve_format,
    uint8,
    uint16,
    uint32,
    uint64,
)

__all__ = [
    "Comparison", "Error", "Function", "Model", "Size", "Tensor", "as_tensor", "bfloat16", "bool",
    "channels_last", "complex64", "complex128", "contiguous_format", "float16", "float32",
    "float64", "grad", "int8", "int16", "int32", "int64", "jit", "load", "preserve_format", "uint8",
    "uint16", "uint32", "uint64", "value_and_grad",
]  # fmt: skip
__all__ += _ops.__all__

# Each of these two needs an import that takes long.
if _typing.TYPE_CHECKING:
    bfloat16: _types.DType
    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "bfloat16":
            return _types.bfloat16()
        if name == "__version__":
            from importlib import metadata

            return metadata.version("weft")
        raise AttributeError(f"module 'weft' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), "bfloat16", "__version__"]
