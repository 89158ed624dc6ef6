"""PyTorch's formulas for dynamic sizes: in Python on each call, and as Weft's sizes."""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import sympy
import torch
from torch.utils._sympy.printers import PythonPrinter

from .._ops.building import Length, build
from .descriptions import Expression

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Mul": operator.mul,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "Max": functools.partial(build, "size_max"),
    "Min": functools.partial(build, "size_min"),
}


def symbols_in(expressions: Iterable[Expression]) -> list[sympy.Symbol]:
    return sorted({s for own in expressions for s in getattr(own, "free_symbols", ())}, key=str)


def evaluator(result: Any, symbols: Sequence[sympy.Symbol]) -> Callable[..., Any]:
    """A function of the symbols' values. `result` is an expression, or nested lists of them."""

    def text(own: Any) -> str:
        if isinstance(own, list | tuple):
            return f"({''.join(f'{text(item)},' for item in own)})"
        return str(PythonPrinter().doprint(sympy.sympify(own)))

    function: Callable[..., Any] = eval(
        f"lambda {', '.join(map(str, symbols))}: {text(result)}", {"math": math, "torch": torch}
    )
    return function


def as_size(formula: Expression, known: dict[Expression, Length]) -> Length | None:
    """None if it takes more than Weft's arithmetic on the known sizes."""
    if isinstance(formula, int | sympy.Integer):
        return int(formula)
    if formula not in known:
        combine = _ARITHMETIC.get(type(formula).__name__)
        operands: list[Any] = [as_size(part, known) for part in formula.args]
        if formula.is_Pow and isinstance(operands[1], int) and operands[1] > 0:
            combine, operands = operator.mul, [operands[0]] * operands[1]
        if combine is None or any(own is None for own in operands):
            return None
        known[formula] = functools.reduce(combine, operands)
    return known[formula]
