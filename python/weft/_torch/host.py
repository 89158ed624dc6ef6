"""The Python function that calls a graph's segments, and PyTorch for all else."""

import operator
from collections.abc import Callable, Collection
from typing import Any

import sympy
import torch
from torch import fx

from .descriptions import Description, Expression
from .nodes import Symbolic, descriptions_of, is_formula, result_of
from .partition import base_of, partition
from .rewrites import SAVED
from .segment import Segment
from .settings import Settings
from .symbols import evaluator, symbols_in


def _with_strides(x: torch.Tensor, strides: tuple[int, ...]) -> torch.Tensor:
    if all(size == 1 or a == b for size, a, b in zip(x.shape, x.stride(), strides, strict=True)):
        return x
    return torch.empty_strided(x.shape, strides, dtype=x.dtype, device=x.device).copy_(x)


def _formulas_in(node: fx.Node) -> list[tuple[Expression, str, int]]:
    """Each with the method and the axis that give its value."""
    result = result_of(node)
    if isinstance(result, Symbolic):
        return [(result.formula, "", 0)]
    if not isinstance(result, Description):
        value = node.meta.get("val")
        sizes: Any = value.shape if isinstance(value, torch.Tensor) else ()
        return [(n.node.expr, "size", i) for i, n in enumerate(sizes) if not isinstance(n, int)]
    sides = {"size": result.shape, "stride": result.strides}
    return [(own, method, i) for method, side in sides.items() for i, own in enumerate(side)]


class _Host:
    def __init__(self, module: fx.GraphModule, settings: Settings, is_backward: bool) -> None:
        self.graph, self.settings = fx.Graph(), settings
        self.plan = partition(module.graph, settings)
        self.made: dict[fx.Node, fx.Node] = {}
        # Saved tensors lie as Weft chose, and PyTorch's own ops may count on eager's strides.
        self.free: set[fx.Node] = set()
        self.symbols: dict[sympy.Symbol, fx.Node] = {}
        self.bindings: dict[Expression, tuple[fx.Node, str, int]] = {}
        for node in module.graph.find_nodes(op="placeholder"):
            self.define(node, self.graph.placeholder(node.name))
            if is_backward and isinstance(own := result_of(node), Description) and own.is_dense:
                self.free.add(node)

    def define(self, node: fx.Node, made: fx.Node, binds: bool = True) -> None:
        self.made[node] = made
        for formula, method, axis in _formulas_in(node) if binds else ():
            if not isinstance(formula, int):
                self.bindings.setdefault(formula, (made, method, axis))

    def call(self, function: Callable[..., Any], *args: Any) -> fx.Node:
        def step(*values: Any) -> Any:
            return function(*values)

        return self.graph.call_function(step, args)

    def bound(self, formula: Expression) -> fx.Node:
        made, method, axis = self.bindings[formula]
        return self.graph.call_method(method, (made, axis)) if method else made

    def symbol(self, symbol: sympy.Symbol) -> fx.Node:
        if symbol in self.symbols:
            return self.symbols[symbol]
        if symbol in self.bindings:
            return self.symbols.setdefault(symbol, self.bound(symbol))
        for formula in self.bindings:
            offset, term = (
                formula.as_coeff_Add() if formula.is_Add or formula.is_Mul else (0, formula)
            )
            factor, rest = term.as_coeff_Mul() if term.is_Mul else (1, term)
            if rest == symbol:
                shifted = self.graph.call_function(operator.sub, (self.bound(formula), int(offset)))
                solved = self.graph.call_function(operator.floordiv, (shifted, int(factor)))
                return self.symbols.setdefault(symbol, solved)
        raise RuntimeError(f"no input of the graph gives the size {symbol}")

    def evaluate(self, result: Any) -> fx.Node:
        symbols = symbols_in(result if isinstance(result, tuple) else [result])
        return self.call(evaluator(result, symbols), *map(self.symbol, symbols))

    def for_torch(self, node: fx.Node) -> Any:
        """Views, constants and sizes are made where they are first needed."""
        if node in self.free:
            self.free.remove(node)
            strides = self.evaluate(result_of(node).strides)
            self.made[node] = self.call(_with_strides, self.made[node], strides)
        if node not in self.made:
            result = result_of(node)
            if not is_formula(node):
                self.made[node] = self.graph.node_copy(node, self.for_torch)
            elif isinstance(result, Symbolic):
                self.made[node] = self.evaluate(result.formula)
            else:
                return result
        return self.made[node]

    def add_segment(self, segment: Segment) -> None:
        inputs = [self.made[x] if x in self.free else self.for_torch(x) for x in segment.inputs]
        results = self.call(segment, inputs, [self.symbol(own) for own in segment.symbols])
        for number, node in enumerate(segment.outputs):
            made = self.graph.call_function(operator.getitem, (results, number))
            self.define(node, made, binds=False)


def host_program(
    module: fx.GraphModule,
    settings: Settings,
    is_backward: bool = False,
    frozen: Collection[fx.Node] = (),
) -> Callable[..., Any]:
    host, output = _Host(module, settings, is_backward), module.graph.output_node()
    plan = host.plan

    # What PyTorch reads needs eager's strides. Weft chooses those of anything else that it stores.
    readers = [step for step in plan.steps if isinstance(step, fx.Node)]
    exact = {base_of(x) for node in readers for x in node.all_input_nodes}
    stored = {base_of(x) for x in output.all_input_nodes}
    exact |= {
        base_of(x) for x in output.all_input_nodes if not x.meta.get(SAVED) or base_of(x) != x
    }
    inputs: dict[int, list[fx.Node]] = {}
    for number, step in enumerate(plan.steps):
        if isinstance(step, list):
            own = set(step)
            read = dict.fromkeys(x for node in step for x in plan.sources(node) if x not in own)
            inputs[number] = list(read)
            stored |= {base_of(x) for x in read}
            exact |= {base_of(x) for x in read if base_of(x) != x}
    stored |= exact

    for number, step in enumerate(plan.steps):
        if isinstance(step, fx.Node):
            host.define(step, host.graph.node_copy(step, host.for_torch))
        elif outputs := {x: x in exact for x in step if x in stored and descriptions_of(x)}:
            host.add_segment(Segment(step, plan.inlined, inputs[number], outputs, frozen, settings))
    host.graph.output(fx.map_arg(output.args[0], host.for_torch))
    return fx.GraphModule(module, host.graph).forward
