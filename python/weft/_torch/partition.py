"""Which nodes Weft computes, and in which segment."""

import operator
from dataclasses import dataclass, field

import torch
from torch import fx

from .._native import Error
from .lowerings import Unsupported
from .nodes import is_formula, is_view, tensors_read_by
from .settings import Settings
from .translation import Translation

aten = torch.ops.aten

# These compute nothing, so they are no fallbacks.
_BOOKKEEPING = {
    aten._assert_async,
    aten._assert_scalar,
    aten._local_scalar_dense,
    aten.sym_constrain_range,
    aten.sym_constrain_range_for_size,
}


@dataclass
class Partition:
    """A view is in no step. PyTorch makes it for its own ops and for the outputs, which then alias
    as they do in eager. Weft makes it again in each segment that reads it.
    """

    # In order: the nodes of a segment, or one node that PyTorch runs.
    steps: list[list[fx.Node] | fx.Node] = field(default_factory=list)
    # The views that Weft can make.
    inlined: set[fx.Node] = field(default_factory=set)

    def sources(self, node: fx.Node) -> list[fx.Node]:
        """What a segment reads for a node of its own, looking through the inlined views."""
        return [self.behind(x) for x in tensors_read_by(node)]

    def behind(self, node: fx.Node) -> fx.Node:
        while node in self.inlined:
            node = node.all_input_nodes[0]
        return node


def base_of(node: fx.Node) -> fx.Node:
    while is_view(node):
        node = node.all_input_nodes[0]
    return node


def _obstacle(trial: Translation, node: fx.Node) -> str | None:
    """Why Weft cannot compute the node, which may be no words at all. None if it can."""
    try:
        trial.add(node)
    except (Unsupported, Error, TypeError) as error:
        return str(error).removeprefix(f"{trial.trace.origin}: ")
    return None


def partition(graph: fx.Graph, settings: Settings) -> Partition:
    result, trial = Partition(), Translation(inlined=())
    pending: dict[fx.Node, None] = {}
    computed: set[fx.Node] = set()

    def end_segment() -> None:
        if pending:
            result.steps.append(list(pending))
            pending.clear()

    with trial.trace.active():
        for node in graph.nodes:
            is_dropped = node.target is aten._assert_tensor_metadata.default
            if node.op != "call_function" or is_dropped or is_formula(node):
                continue
            operands = node.all_input_nodes
            is_part = node.target is operator.getitem
            obstacle = "" if is_part and operands[0] not in computed else _obstacle(trial, node)
            if obstacle is None:
                computed.add(node)
                if is_view(node):
                    result.inlined.add(node)
                elif is_part and operands[0] not in pending:
                    steps = [step for step in result.steps if isinstance(step, list)]
                    next(step for step in steps if operands[0] in step).append(node)
                else:
                    if any(is_view(x) and base_of(x) in pending for x in result.sources(node)):
                        end_segment()
                    pending[node] = None
            elif not is_view(node):
                if not is_part and getattr(node.target, "overloadpacket", None) not in _BOOKKEEPING:
                    settings.report_fallback(node, obstacle)
                mutates = getattr(getattr(node.target, "_schema", None), "is_mutable", False)
                if mutates or any(base_of(x) in pending for x in operands):
                    end_segment()
                result.steps.append(node)
    end_segment()
    return result
