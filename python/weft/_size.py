"""Sizes that are known only when a graph runs."""

from __future__ import annotations

from typing import Any, NoReturn

from ._native import SizeValue
from ._trace import Trace, mistake, owner


class Size:
    """A dynamic size in the shape of a traced tensor.

    It takes +, -, *, // and %, and goes wherever an op takes a size or a number. Python cannot
    compare it or branch on it.
    """

    def __init__(self, value: SizeValue, trace: Trace) -> None:
        self._value = value
        self._trace = trace

    def __add__(self, other: int | Size) -> Size:
        return self._with("size_add", self, other)

    def __sub__(self, other: int | Size) -> Size:
        return self._with("size_sub", self, other)

    def __rsub__(self, other: int) -> Size:
        return self._with("size_sub", other, self)

    def __mul__(self, other: int | Size) -> Size:
        return self._with("size_mul", self, other)

    def __floordiv__(self, other: int | Size) -> Size:
        return self._with("size_floordiv", self, other)

    def __rfloordiv__(self, other: int) -> Size:
        return self._with("size_floordiv", other, self)

    def __mod__(self, other: int | Size) -> Size:
        return self - self // other * other

    def __rmod__(self, other: int) -> Size:
        return other - other // self * self

    def __neg__(self) -> Size:
        return 0 - self

    __radd__ = __add__
    __rmul__ = __mul__

    def _with(self, op: str, *operands: object) -> Size:
        if not all(isinstance(x, int | Size) for x in operands):
            return NotImplemented  # type: ignore[no-any-return]
        values = [x._value if isinstance(x, Size) else x for x in operands]
        return Size(owner(self._trace).build(op, *values), self._trace)

    def _unknown(self, *_: Any) -> NoReturn:
        raise mistake("this size is dynamic, so Python cannot know it: leave it out of `dynamic`")

    __index__ = __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _unknown
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return "?"


def is_number(size: object, number: int) -> bool:
    """Whether it is known to be."""
    return isinstance(size, int) and size == number
