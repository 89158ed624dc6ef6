"""The tensor, and its ways to and from NumPy and PyTorch. Its ops are in _ops."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _native, _printing, _types
from ._methods import Methods
from ._native import Buffer, Error, Value
from ._size import Size
from ._trace import Trace, mistake, owner
from ._types import DType

if TYPE_CHECKING:
    from weakref import WeakValueDictionary

    import torch


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


class Tensor(Methods):
    """Elements of one dtype on one device, and perhaps a mask in which true means valid.

    Make one with `weft.tensor`, `weft.as_tensor` or `weft.masked_tensor`. Inside `weft.jit` it
    stands for a value of the graph, and holds no elements.
    """

    _trace: Trace | None = None
    # Of a traced tensor.
    _device = "cpu"
    # Of a view: the tensor that it is of, and how to make the view from that.
    _base: tuple[Tensor, Callable[[Tensor], Tensor]] | None = None
    _views: WeakValueDictionary[int, Tensor] | None = None

    # So that `array + tensor` comes here, and keeps the mask.
    __array_priority__ = 1000

    def __init__(self, data: Buffer | Value, mask: Buffer | None = None) -> None:
        self._data = data
        self._mask = mask

    @property
    def shape(self) -> tuple[Any, ...]:
        """Integers, and a `Size` for each axis that is dynamic."""
        shape = self._data.shape
        if -1 not in shape:
            return shape
        trace = owner(self._trace)
        return tuple(
            Size(trace.build("size", self._data, axis), trace) if size == -1 else size
            for axis, size in enumerate(shape)
        )

    @property
    def dtype(self) -> DType:
        """A NumPy dtype, such as `weft.float32`."""
        return self._data.dtype

    @property
    def device(self) -> str:
        """Either "cpu" or a GPU with its ordinal, such as "cuda:0"."""
        return self._data.device if isinstance(self._data, Buffer) else self._device

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._data.shape)

    @property
    def is_masked(self) -> bool:
        """Whether it has a mask."""
        return self._data.is_masked if isinstance(self._data, Value) else self._mask is not None

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    def size(self, dim: int | None = None) -> Any:
        """The shape, or one size of it."""
        return self.shape if dim is None else self.shape[dim]

    def numel(self) -> Any:
        """The number of elements."""
        return math.prod(self.shape)

    def stride(self) -> tuple[int, ...]:
        """The distance between neighbours along each axis, in elements."""
        return self._buffer().strides

    def data_ptr(self) -> int:
        """The address of the first element."""
        return self._buffer().address

    def is_contiguous(self, memory_format: object = _types.contiguous_format) -> bool:
        """Whether the elements lie in that order, with no gaps."""
        order = list(range(self.ndim))
        if _types.as_memory_format(memory_format) == _types.channels_last:
            if self.ndim < 3:
                return False
            order.append(order.pop(1))
        shape, strides = self.shape, self.stride()
        return 0 in shape or all(
            shape[axis] == 1 or strides[axis] == math.prod(shape[a] for a in order[place + 1 :])
            for place, axis in enumerate(order)
        )

    def numpy(self) -> Any:
        """A NumPy array that shares the elements: a `numpy.ma.MaskedArray` if they are masked."""
        data = self._buffer().numpy()
        return data if self._mask is None else np.ma.MaskedArray(data, ~self._mask.numpy())

    def torch(self) -> torch.Tensor:
        """A PyTorch tensor that shares the elements, or if masked, a `torch.masked` copy."""
        import torch.utils.dlpack

        data = torch.utils.dlpack.from_dlpack(Tensor(self._buffer()))
        if self._mask is None:
            return data
        masked: torch.Tensor = torch.masked.masked_tensor(data, Tensor(self._mask).torch())
        return masked

    def tolist(self) -> Any:
        """Nested lists of Python's numbers, with None for each that is masked."""
        array = self._on_cpu().numpy()
        return (array.astype(np.float32) if self.dtype.name == "bfloat16" else array).tolist()

    def item(self) -> Any:
        """The only element, or None if it is masked."""
        if math.prod(self._buffer().shape) != 1:
            raise mistake(f"expected one element, got the shape {list(self.shape)}")
        number = self.tolist()
        for _ in range(self.ndim):
            (number,) = number
        return number

    def __bool__(self) -> bool:
        return bool(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.unbind())

    def __hash__(self) -> int:
        return id(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        return np.array(self._plain().numpy(), dtype=dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> object:
        buffer = self._plain()
        # PyTorch ends the process when it is given a negative stride.
        if min(buffer.strides, default=0) < 0 and options.get("copy") is not False:
            buffer = self.clone()._plain()
        return buffer.dlpack().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        device: tuple[int, int] = self._plain().dlpack().__dlpack_device__()
        return device

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._on_cpu().numpy(), self.device)

    def __str__(self) -> str:
        return repr(self) if self._trace else self._elements("")

    def __repr__(self) -> str:
        name = "masked_tensor(" if self.is_masked else "tensor("
        if self._trace:
            sizes = ", ".join("?" if size == -1 else str(size) for size in self._data.shape)
            return f"{name}traced, shape=[{sizes}], dtype={self.dtype})"
        notes = "" if self.dtype == _types.default_dtype(self.dtype) else f", dtype={self.dtype}"
        if self.device != "cpu":
            notes += f", device={self.device!r}"
        return f"{name}{self._elements(name)}{notes})"

    def _elements(self, prefix: str) -> str:
        own = self._on_cpu()
        return _printing.elements(own._buffer().numpy(), own._mask and own._mask.numpy(), prefix)

    def _buffer(self) -> Buffer:
        if isinstance(self._data, Buffer):
            return self._data
        raise mistake(
            "a traced tensor has no elements yet, so Python cannot read them or branch on them: "
            "use weft.where, or return the tensor"
        )

    def _plain(self) -> Buffer:
        if self._mask is not None:
            raise mistake("the mask would be lost: call numpy(), torch() or to_tensor(fill)")
        return self._buffer()

    def _number(self) -> Any:
        number = self.item()
        if number is None:
            raise mistake("a masked element is no number")
        return number

    def _on_cpu(self) -> Tensor:
        return self if self._buffer().device == "cpu" else self._copied_to("cpu")

    def _copied_to(self, device: str) -> Tensor:
        return Tensor(self._buffer().copy_to(device), self._mask and self._mask.copy_to(device))


_native.set_tensor_type(Tensor)

TensorLike: TypeAlias = Tensor | npt.NDArray[Any] | np.generic | SupportsDLPack


def _restore(array: npt.NDArray[Any], device: str) -> Tensor:
    return share(array)._copied_to(device)


def traced(value: Value, trace: Trace, device: str) -> Tensor:
    tensor = Tensor(value)
    tensor._trace, tensor._device = trace, device
    return tensor


def value_of(tensor: Tensor, trace: Trace) -> Value:
    """A tensor that has elements becomes a constant."""
    if isinstance(tensor._data, Value):
        owner(tensor._trace)
        return tensor._data
    value = trace.constant(tensor._data)
    if tensor._mask is not None:
        value = trace.build("masked_tensor", value, trace.constant(tensor._mask))
    return value


def is_tensor_like(given: object) -> bool:
    return isinstance(given, np.generic) or hasattr(type(given), "__dlpack__")


def share(given: Any) -> Tensor:
    """A tensor over an array's own memory. What lies under a mask may show in its `numpy()`."""
    if isinstance(given, Tensor):
        return given
    try:
        if isinstance(given, np.ma.MaskedArray):
            data = Buffer.borrow(np.asarray(given))
            return Tensor(data, Buffer.borrow(np.array(~np.ma.getmaskarray(given))))
        torch = sys.modules.get("torch")
        if torch and isinstance(given, torch.masked.MaskedTensor):
            return Tensor(Buffer.borrow(given.get_data()), Buffer.borrow(given.get_mask()))
        return Tensor(Buffer.borrow(given))
    except Error as error:
        raise mistake(str(error)) from None


def as_tensor(data: Any, dtype: object = None, device: object = None) -> Tensor:
    """A tensor that shares the memory of a NumPy array, or of anything with `__dlpack__`.

    It is a copy if the dtype or the device changes, or if `data` is numbers, lists of them, a
    `numpy.ma.MaskedArray` or a `torch.masked.MaskedTensor`.
    """
    if not is_tensor_like(data):
        array = np.array(data)
        if _types.find_dtype(array.dtype) is None:
            raise mistake(f"expected numbers or an array, got {type(data).__name__}")
        wanted = _types.default_dtype(array.dtype) if dtype is None else _types.as_dtype(dtype)
        data = np.array(data, wanted)
    tensor = share(data)
    if tensor.is_masked and tensor is not data:
        tensor = tensor.clone()
    return tensor.to(device, dtype)
