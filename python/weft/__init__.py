"""Weft compiles tensor graphs into fused, vectorised, threaded kernels.

Its ops have PyTorch's names and arguments. Each runs by itself, and under `jit` they fuse.
"""

from typing import TYPE_CHECKING

from . import _types
from ._grad import grad as grad
from ._grad import value_and_grad as value_and_grad
from ._jit import Function as Function
from ._jit import jit as jit
from ._load import load as load
from ._native import Comparison as Comparison
from ._native import Error as Error
from ._native import Model as Model
from ._ops import *  # noqa: F403
from ._size import Size as Size
from ._tensor import Tensor as Tensor
from ._tensor import as_tensor as as_tensor
from ._types import channels_last as channels_last
from ._types import complex64 as complex64
from ._types import complex128 as complex128
from ._types import contiguous_format as contiguous_format
from ._types import float16 as float16
from ._types import float32 as float32
from ._types import float64 as float64
from ._types import int8 as int8
from ._types import int16 as int16
from ._types import int32 as int32
from ._types import int64 as int64
from ._types import preserve_format as preserve_format
from ._types import uint8 as uint8
from ._types import uint16 as uint16
from ._types import uint32 as uint32
from ._types import uint64 as uint64

bool = _types.bool_

if TYPE_CHECKING:
    bfloat16: _types.DType
else:

    def __getattr__(name: str) -> object:
        if name == "bfloat16":
            return _types.bfloat16()
        raise AttributeError(f"module 'weft' has no attribute {name!r}")
