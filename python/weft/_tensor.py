"""The tensor, and its ways to and from NumPy and PyTorch. Its ops are in _ops."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias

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

    from ._ops.aliasing import View


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


class _Loan:
    """Memory that a PyTorch tensor has too."""

    def __init__(self, lender: torch.Tensor, buffer: Buffer) -> None:
        self.lender, self._buffer, self._address = lender, buffer, lender.data_ptr()

    def buffer(self) -> Buffer:
        if self.lender.data_ptr() != self._address:
            raise mistake("PyTorch has resized or moved the memory that this tensor shared")
        return self._buffer

    def count_change(self) -> None:
        """So that autograd notices."""
        sys.modules["torch"].autograd.graph.increment_version(self.lender)

    def pin(self) -> None:
        """For those who cannot check. PyTorch does not resize what it has once given to NumPy."""
        if self.lender.is_cpu:
            torch = sys.modules["torch"]
            self.lender.new_empty(0, dtype=torch.uint8).set_(self.lender.untyped_storage()).numpy()


class _Lent:
    """The `_elements` of a tensor that has a loan in its place, which is checked at each use."""

    def __get__(self, tensor: Any, owner: type) -> Any:
        return self if tensor is None else tensor._loan.buffer()


class Tensor(Methods):
    """Elements of one dtype on one device, and perhaps a mask in which true means valid.

    Make one with `weft.tensor`, `weft.as_tensor` or `weft.masked_tensor`. Inside `weft.jit` it
    stands for a value of the graph, and holds no elements.
    """

    # Not `_data` and `_mask`, which numpy.ma takes for its own on any object.
    _elements: Buffer | Value = _Lent()  # type: ignore[assignment]
    _validity: Buffer | None = None
    _loan: _Loan | None = None
    _trace: Trace | None = None
    # Of a traced tensor.
    _device = "cpu"
    # A view has the first, and its base the second.
    _view: View | None = None
    _views: WeakValueDictionary[int, Tensor] | None = None
    # Traced tensors that outside `jit` might be this one.
    _twins: WeakValueDictionary[int, Tensor] | None = None

    def __init__(self, *args: NoReturn, **kwargs: NoReturn) -> None:
        raise TypeError("make a weft.Tensor with weft.tensor or weft.as_tensor")

    @property
    def shape(self) -> tuple[Any, ...]:
        """Integers, and a `Size` for each axis that is dynamic."""
        shape = self._elements.shape
        if -1 not in shape:
            return shape
        trace = owner(self._trace)
        return tuple(
            Size(trace.build("size", self._elements, axis), trace) if size == -1 else size
            for axis, size in enumerate(shape)
        )

    @property
    def dtype(self) -> DType:
        """A NumPy dtype, such as `weft.float32`."""
        return self._elements.dtype

    @property
    def device(self) -> str:
        """Either "cpu" or a GPU with its ordinal, such as "cuda:0"."""
        return self._elements.device if isinstance(self._elements, Buffer) else self._device

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._elements.shape)

    @property
    def is_masked(self) -> bool:
        """Whether it has a mask."""
        return (
            self._elements.is_masked
            if isinstance(self._elements, Value)
            else self._validity is not None
        )

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    def size(self, dim: int | None = None) -> Any:
        """The shape, or one size of it."""
        return self.shape if dim is None else self.shape[dim]

    def numel(self) -> Any:
        """The number of elements."""
        return math.prod(self.shape)

    def stride(self, dim: int | None = None) -> Any:
        """The distance between neighbours along each axis, or along one, in elements."""
        strides = self._buffer().strides
        return strides if dim is None else strides[dim]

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
        if self._loan:
            self._loan.pin()
        return self._array()

    def torch(self) -> torch.Tensor:
        """A PyTorch tensor that shares the elements, or if masked, a `torch.masked` copy."""
        import torch.utils.dlpack

        buffer = self._buffer()
        if self._loan is None:
            with torch.inference_mode(False):
                data = torch.utils.dlpack.from_dlpack(holding(buffer))
            if data.data_ptr() == buffer.address:
                self._loan = _Loan(data, buffer)
        # All that this gives count their changes together.
        data = self._loan.lender.detach() if self._loan else data
        if self._validity is None:
            return data
        masked: torch.Tensor = torch.masked.masked_tensor(data, holding(self._validity).torch())
        return masked

    def tolist(self) -> Any:
        """Nested lists of Python's numbers, with None for each that is masked."""
        array = self._on_cpu()._array()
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
        self._plain()
        return np.array(self.numpy(), dtype=dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> object:
        buffer = self._plain()
        if self._loan:
            self._loan.pin()
        # PyTorch ends the process when it is given a negative stride.
        if min(buffer.strides, default=0) < 0 and options.get("copy") is not False:
            buffer = self.clone()._plain()
        return buffer.dlpack().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        device: tuple[int, int] = self._plain().dlpack().__dlpack_device__()
        return device

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._on_cpu()._array(), self.device)

    def __str__(self) -> str:
        return repr(self) if self._trace else self._spelled("")

    def __repr__(self) -> str:
        name = "masked_tensor(" if self.is_masked else "tensor("
        if self._trace:
            sizes = ", ".join("?" if size == -1 else str(size) for size in self._elements.shape)
            return f"{name}traced, shape=[{sizes}], dtype={self.dtype})"
        notes = "" if self.dtype == _types.default_dtype(self.dtype) else f", dtype={self.dtype}"
        if self.device != "cpu":
            notes += f", device={self.device!r}"
        return f"{name}{self._spelled(name)}{notes})"

    def _spelled(self, prefix: str) -> str:
        own = self._on_cpu()
        return _printing.elements(
            own._buffer().numpy(), own._validity and own._validity.numpy(), prefix
        )

    def _array(self) -> Any:
        data = self._buffer().numpy()
        return data if self._validity is None else np.ma.MaskedArray(data, ~self._validity.numpy())

    def _buffer(self) -> Buffer:
        if isinstance(self._elements, Buffer):
            return self._elements
        raise mistake(
            "a traced tensor has no elements yet, so Python cannot read them or branch on them: "
            "use weft.where, or return the tensor"
        )

    def _plain(self) -> Buffer:
        if self._validity is not None:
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
        return holding(
            self._buffer().copy_to(device), self._validity and self._validity.copy_to(device)
        )


_native.set_tensor_type(Tensor)
_new = object.__new__

TensorLike: TypeAlias = Tensor | npt.NDArray[Any] | np.generic | SupportsDLPack


def holding(data: Buffer | Value, mask: Buffer | None = None) -> Tensor:
    tensor = _new(Tensor)
    tensor._elements, tensor._validity = data, mask
    return tensor


def _restore(array: npt.NDArray[Any], device: str) -> Tensor:
    """Pickles hold this function's module and name."""
    return share(array)._copied_to(device)


def traced(value: Value, trace: Trace, device: str) -> Tensor:
    tensor = holding(value)
    tensor._trace, tensor._device = trace, device
    return tensor


def value_of(tensor: Tensor, trace: Trace) -> Value:
    """A tensor that has elements becomes a constant."""
    if isinstance(tensor._elements, Value):
        owner(tensor._trace)
        return tensor._elements
    value = trace.constant(tensor._elements)
    if tensor._validity is not None:
        value = trace.build("masked_tensor", value, trace.constant(tensor._validity))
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
            return holding(data, Buffer.borrow(np.array(~np.ma.getmaskarray(given))))
        torch = sys.modules.get("torch")
        if torch and isinstance(given, torch.masked.MaskedTensor):
            return holding(Buffer.borrow(given.get_data()), Buffer.borrow(given.get_mask()))
        if torch and isinstance(given, torch.Tensor) and not given.requires_grad:
            return _lent(given.detach())
        return holding(Buffer.borrow(given))
    except Error as error:
        raise mistake(str(error)) from None


def _lent(lender: torch.Tensor) -> Tensor:
    """`lender` is ours alone, so it keeps its storage if the user's tensor is given another."""
    tensor = holding(buffer := Buffer.borrow(lender))
    if buffer.writable:  # Or else it is a copy.
        del tensor._elements
        tensor._loan = _Loan(lender, buffer)
    return tensor


def checked(numbers: Any, dtype: DType) -> npt.NDArray[Any]:
    """A number or lists of them in that dtype, which must have room for each. Floats may round."""
    given, kind = np.asarray(numbers), _types.category(dtype)
    if given.dtype == object and all(isinstance(x, int) for x in given.flat):  # Beyond 64 bits.
        given = given.astype(np.float64)
    if _types.find_dtype(given.dtype) is None:
        raise TypeError(f"expected a number, got {type(numbers).__name__}")
    if kind == 0 or given.dtype in (np.bool_, dtype):
        return np.array(given, dtype)
    fits = np.full(given.shape, True)
    if given.dtype.kind == "c" and kind < 3:
        numbers, fits = given.real, given.imag == 0
    with np.errstate(all="ignore"):
        if kind == 1:
            exact = np.array(numbers, object)
            fits &= (exact > np.iinfo(dtype).min - 1) & (exact < np.iinfo(dtype).max + 1)
        else:
            numbers = (given if kind == 3 else given.real).astype(dtype)
            fits &= np.isfinite(numbers) | ~np.isfinite(given)
    if not fits.all():
        raise mistake(f"the number {given[~fits][0]} does not fit in {dtype}")
    return np.array(numbers, dtype)


def _map_items(function: Callable[[Any], Any], data: Any) -> Any:
    if isinstance(data, list | tuple):
        return [_map_items(function, item) for item in data]
    return function(data)


def _from_numbers(data: Any, dtype: object) -> npt.NDArray[Any]:
    kinds: set[type] = set()
    _map_items(lambda item: kinds.add(type(item)), data)
    if any(issubclass(kind, np.ma.MaskedArray) for kind in kinds):
        values = _from_numbers(_map_items(lambda item: np.ma.filled(item, 0), data), dtype)
        return np.ma.MaskedArray(values, _map_items(np.ma.getmaskarray, data))
    is_whole = int in kinds and kinds <= {bool, int}
    found = _types.int64 if is_whole else _types.find_dtype(np.asarray(data).dtype)
    if found is None:
        raise mistake(f"expected numbers or an array, got {type(data).__name__}")
    if not kinds or kinds & {bool, int, float, complex, range}:
        found = _types.default_dtype(found)
    return checked(data, found if dtype is None else _types.as_dtype(dtype))


def as_tensor(data: Any, dtype: object = None, device: object = None) -> Tensor:
    """A tensor that shares the memory of a NumPy array, or of anything with `__dlpack__`.

    It is a copy if the dtype or the device changes, or if `data` is numbers, lists of them, a
    `numpy.ma.MaskedArray` or a `torch.masked.MaskedTensor`.
    """
    if not is_tensor_like(data):
        data = _from_numbers(data, dtype)
    tensor = share(data)
    if tensor.is_masked and tensor is not data:
        tensor = tensor.clone()
    return tensor.to(device, dtype)
