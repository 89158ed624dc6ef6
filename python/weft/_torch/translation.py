"""ATen nodes as ops of one Weft graph."""

import operator
from collections.abc import Container
from typing import Any

import numpy as np
from torch import fx

from .._ops.building import Length, apply, build
from .._size import Size
from .._tensor import Tensor, traced, value_of
from .._trace import Trace
from .._types import DType, float64, int64
from .descriptions import Description, Expression
from .lowerings import Out, Unsupported, lowering_of
from .nodes import Symbolic, result_of
from .settings import users_line
from .symbols import as_size


class Translation:
    """Its methods need `trace` to be active."""

    def __init__(self, inlined: Container[fx.Node]) -> None:
        """`inlined` are the views that are translated where they are read."""
        self.trace = Trace(origin="")
        self.values: dict[fx.Node, Any] = {}
        # The graph's inputs after its tensors: one number each, which Python works out.
        self.numbers: list[tuple[Expression, DType]] = []
        self._inlined = inlined
        self._sizes: dict[Expression, Length] = {}

    def declare(self, node: fx.Node, like: object = None) -> None:
        """Makes the node an input, with the layout of `like`."""
        own = result_of(node)
        if not isinstance(own, Description):
            raise Unsupported("for this dtype, device or layout")
        shape = [size if isinstance(size, int) else str(size) for size in own.shape]
        device = self.trace.place(own.device)
        value = self.trace.graph.input(node.name, own.dtype, shape, False, device, like)
        self.values[node] = self._settled(traced(value, self.trace, own.device), own)

    def value(self, node: fx.Node) -> Any:
        result = result_of(node)
        if isinstance(result, Symbolic):
            if result.is_integer:
                return self.size(result.formula)
            return apply("reshape", self._number(result.formula, float64), [])
        if isinstance(result, int | float):
            return result
        if node not in self.values:
            if node in self._inlined:
                self.add(node)
            else:
                self.declare(node)
        return self.values[node]

    def size(self, formula: Expression) -> Length:
        size = as_size(formula, self._sizes)
        if size is None:
            size = self._sizes[formula] = build("size_at", self._number(formula, int64), [0])
        return size

    def add(self, node: fx.Node) -> None:
        """Raises Unsupported, or the builder's error."""
        if node.target is operator.getitem:
            self.values[node] = self.value(node.all_input_nodes[0])[node.args[1]]
            return
        lowering, result = lowering_of(node.target), result_of(node)
        if lowering is None:
            raise Unsupported
        if result is None:
            raise Unsupported("for this dtype, device or layout")

        def operand(own: fx.Node) -> Any:
            is_needed = lowering.reads_tensors or not isinstance(result_of(own), Description)
            return self.value(own) if is_needed else None

        args, kwargs = fx.map_arg((node.args, node.kwargs), operand)
        self.trace.origin = "{}:{}".format(*users_line(node))
        if isinstance(result, tuple):
            parts = lowering.function([own and self._out(own) for own in result], *args, **kwargs)
            self.values[node] = tuple(map(self._settled, parts, result))
        else:
            made = lowering.function(self._out(result), *args, **kwargs)
            self.values[node] = self._settled(made, result)

    def _out(self, own: Description) -> Out:
        return Out(own.dtype, own.device, lambda: [self.size(size) for size in own.shape])

    def _number(self, formula: Expression, dtype: DType) -> Tensor:
        name = f"number {len(self.numbers)}"
        value = self.trace.graph.input(name, np.dtype(dtype), [1], False, "cpu", None)
        self.numbers.append((formula, dtype))
        return traced(value, self.trace, "cpu")

    def _settled(self, made: Tensor | None, own: Description | None) -> Tensor | None:
        """With PyTorch's dtype and device. Its sizes are the ones to use for their formulas."""
        if made is None or own is None:
            return None
        if made.ndim != len(own.shape):
            raise Unsupported("for this shape")
        for size, formula in zip(made.shape, own.shape, strict=True):
            if not isinstance(formula, int):
                self._sizes.setdefault(formula, size)
            elif not isinstance(size, Size) and size != formula:
                raise Unsupported("for this shape")
        if made.dtype != own.dtype:
            made = made.to(own.dtype)
        self.trace.place(own.device)
        return traced(value_of(made, self.trace), self.trace, own.device)
