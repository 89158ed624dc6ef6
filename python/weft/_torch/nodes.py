"""The kinds of node in an ATen graph."""

import operator
from dataclasses import dataclass
from typing import Any

import torch
from torch import fx

from .descriptions import SYMBOLIC, Description, Expression, describe, expression
from .lowerings import lowering_of

aten = torch.ops.aten


@dataclass(frozen=True)
class Symbolic:
    """A number that is known only at a call."""

    formula: Expression
    is_integer: bool


def _result(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_result, value))
    if isinstance(value, SYMBOLIC):
        return Symbolic(expression(value), isinstance(value, torch.SymInt))
    return describe(value) if isinstance(value, torch.Tensor) else value


def result_of(node: fx.Node) -> Any:
    """A Description, a Symbolic or a tuple of them. None for a tensor that Weft cannot hold.

    It is read once, since PyTorch goes on simplifying its formulas.
    """
    if "weft_result" not in node.meta or node.meta["weft_result"][0] is not node:
        node.meta["weft_result"] = node, _result(node.meta.get("val"))
    return node.meta["weft_result"][1]


def descriptions_of(node: fx.Node) -> list[Description]:
    result = result_of(node)
    parts = result if isinstance(result, tuple) else [result]
    return [part for part in parts if isinstance(part, Description)]


def is_formula(node: fx.Node) -> bool:
    """Whether it is arithmetic on sizes, which needs no tensor's elements."""
    target: Any = node.target
    reads_sizes = getattr(target, "overloadpacket", None) in (
        aten.sym_size,
        aten.sym_stride,
        aten.sym_numel,
        aten.sym_storage_offset,
    )
    return (
        node.op == "call_function"
        and isinstance(result_of(node), Symbolic | int | float)
        and (reads_sizes or all(isinstance(result_of(x), Symbolic) for x in node.all_input_nodes))
    )


def is_view(node: fx.Node) -> bool:
    if node.target is operator.getitem:
        return is_view(node.all_input_nodes[0])
    return node.target is aten._unsafe_view.default or bool(getattr(node.target, "is_view", False))


def tensors_read_by(node: fx.Node) -> list[fx.Node]:
    """The operands whose elements Weft needs for the node."""
    lowering = lowering_of(node.target)
    if lowering and not lowering.reads_tensors:
        return []
    return [x for x in node.all_input_nodes if not isinstance(result_of(x), Symbolic | int | float)]
