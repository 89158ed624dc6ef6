"""Writes graphs as text in Weft's dialect, for the benchmarks and the tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

ELEMENT_TYPES: dict[np.dtype[Any], str] = {
    np.dtype(np.bool_): "i1",
    **{np.dtype(f"int{bits}"): f"i{bits}" for bits in (8, 16, 32, 64)},
    **{np.dtype(f"uint{bits}"): f"ui{bits}" for bits in (8, 16, 32, 64)},
    np.dtype(np.float16): "f16",
    np.dtype(ml_dtypes.bfloat16): "bf16",
    np.dtype(np.float32): "f32",
    np.dtype(np.float64): "f64",
    np.dtype(np.complex64): "complex<f32>",
    np.dtype(np.complex128): "complex<f64>",
}


@dataclass(frozen=True, eq=False)
class Scalar:
    """An `index` or `f64` value, which can stand in a list of sizes or scales."""

    name: str
    type: str


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    masked: bool = False

    @property
    def type(self) -> str:
        sizes = "".join("?x" if size is None else f"{size}x" for size in self.shape)
        return f"{'!weft.masked' if self.masked else 'tensor'}<{sizes}{ELEMENT_TYPES[self.dtype]}>"


def memory_order(array: NDArray[Any]) -> list[int]:
    """The axes of a dense array as they lie in memory, outermost first."""
    if array.flags.c_contiguous:
        return list(range(array.ndim))
    return sorted(range(array.ndim), key=lambda axis: -array.strides[axis])


def _spell(value: object) -> str:
    if isinstance(value, Scalar | Tensor):
        return value.name
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spell, value))}]"
    if isinstance(value, float):
        # MLIR's float literals need a point, and only their bits can spell NaN and infinity.
        if np.isfinite(value):
            return np.format_float_scientific(value, trim="0")
        return f"0x{int(np.float64(value).view(np.uint64)):016X}"
    return str(value)


def _layout(order: Sequence[int]) -> list[str]:
    if list(order) == sorted(order):
        return []
    return [f"weft.layout = #weft.layout<{_spell(list(order))}>"]


def _dense(array: NDArray[Any]) -> str:
    if array.size == 0:
        return "dense<>"
    if array.dtype == np.bool_:  # In hex, MLIR wants bools packed into bits.
        return f"dense<{str(array.tolist()).lower()}>"
    return f'dense<"0x{array.tobytes().hex().upper()}">'


class GraphText:
    """One function, written op by op. It checks nothing: that is the compiler's job."""

    def __init__(self) -> None:
        self.arguments: list[str] = []
        self.body: list[str] = []

    def _define(self, text: str) -> str:
        name = f"%{len(self.body)}"
        self.body.append(f"{name} = {text}")
        return name

    def argument(self, like: NDArray[Any], sizes: Sequence[str] = ()) -> Tensor:
        """An argument with the dtype, shape and layout of `like`, and masked if that is.

        `sizes` has an entry for each axis: "" keeps its size, "?" leaves it open, and a name leaves
        it open and equal to the others of that name.
        """
        sizes = sizes or [""] * like.ndim
        shape = tuple(None if name else size for name, size in zip(sizes, like.shape, strict=True))
        masked = isinstance(like, np.ma.MaskedArray)
        tensor = Tensor(f"%arg{len(self.arguments)}", like.dtype, shape, masked)
        attributes = _layout(memory_order(like))
        if any(name.strip("?") for name in sizes):
            names = _spell([f'"{name.strip("?")}"' for name in sizes])
            attributes.append(f"weft.sizes = {names}")
        suffix = f" {{{', '.join(attributes)}}}" if attributes else ""
        self.arguments.append(f"{tensor.name}: {tensor.type}{suffix}")
        return tensor

    def constant(self, array: NDArray[Any]) -> Tensor:
        spelled = Tensor("", array.dtype, array.shape).type
        name = self._define(f"weft.constant {_dense(array)} : {spelled}")
        return Tensor(name, array.dtype, array.shape)

    def number(self, value: float, dtype: DTypeLike) -> Tensor:
        return self.constant(np.array(value, dtype))

    def size(self, tensor: Tensor, axis: int) -> Scalar:
        return Scalar(self._define(f"weft.size {tensor.name}, {axis} : {tensor.type}"), "index")

    def item(self, tensor: Tensor, *position: int) -> Scalar:
        result = "f64" if tensor.dtype.kind == "f" else "index"
        text = f"weft.item {tensor.name}{_spell(position)} : {tensor.type} -> {result}"
        return Scalar(self._define(text), result)

    def arith(self, name: str, left: Scalar, right: Scalar | int) -> Scalar:
        if isinstance(right, int):
            right = Scalar(self._define(f"arith.constant {right} : index"), "index")
        return Scalar(self._define(f"arith.{name} {left.name}, {right.name} : index"), "index")

    def op(
        self,
        name: str,
        *operands: Tensor,
        dtype: DTypeLike | None = None,
        shape: Sequence[int | None] | None = None,
        masked: bool | None = None,
        **attributes: object,
    ) -> Tensor:
        """Attributes come in the order of the op's syntax; None and False leave one out.

        Unless told otherwise, the result has the first operand's dtype and rank and open sizes, and
        is masked if an operand is.
        """
        words = [f"weft.{name}", ", ".join(operand.name for operand in operands)]
        if "equation" in attributes:
            words.insert(1, f'"{attributes.pop("equation")}"')
        types = [operand.type for operand in operands]
        for key, value in attributes.items():
            if value is True:
                words.append(key)
            elif value is not None and value is not False:
                lead = {"permutation": "", "to": "to "}.get(key, f"{key} = ")
                words.append(lead + _spell(value))
            entries = value if isinstance(value, list | tuple) else [value]
            types += [entry.type for entry in entries if isinstance(entry, Scalar | Tensor)]
        element = operands[0].dtype if dtype is None else np.dtype(dtype)
        sizes = (None,) * len(operands[0].shape) if shape is None else tuple(shape)
        masked = any(operand.masked for operand in operands) if masked is None else masked
        result = Tensor("", element, sizes, masked).type
        text = f"{' '.join(words)} : ({', '.join(types)}) -> {result}"
        return Tensor(self._define(text), element, sizes, masked)

    def text(self, *results: Tensor) -> str:
        types = ", ".join(result.type for result in results)
        last = f"return {', '.join(result.name for result in results)} : {types}"
        body = "".join(f"  {line}\n" for line in [*self.body, last])
        return f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{\n{body}}}\n"
