"""Changes to AOTAutograd's graphs."""

import operator
from typing import Any

import torch
from torch import fx
from torch._functorch._aot_autograd.schemas import OutputType
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._guards import TracingContext
from torch.utils.checkpoint import CheckpointPolicy

from . import custom_ops  # noqa: F401
from .descriptions import describe

aten = torch.ops.aten

# The key in a node's `meta` that says that only the backward graph gets this output.
SAVED = "weft_saved"

# These fuse into whatever reads them, and their results are larger than their inputs.
_RECOMPUTED = {
    torch.ops.weft.resize,
    aten.affine_grid_generator,
    aten.constant_pad_nd,
    *(
        getattr(aten, f"{kind}_pad{n}d")
        for kind in ("reflection", "replication")
        for n in (1, 2, 3)
    ),
}


def _geometry(node: fx.Node, first: int, count: int) -> list[Any]:
    """A pool's window, stride, padding, dilation and ceil_mode."""
    given = list(node.args[first : first + 5])
    window, stride, *rest = given + [None, [], [0], [1], False][len(given) :]
    lists = [
        own if isinstance(own, list) else [own] for own in (window, stride or window, *rest[:2])
    ]
    return [*(own * count if len(own) == 1 else list(own) for own in lists), rest[2]]


def _source(node: Any) -> Any:
    while node.target in (aten.detach.default, aten.alias.default):
        node = node.args[0]
    return node


def forget_pool_indices(graph: fx.Graph) -> None:
    """Finding a pool's maxima again is faster than storing where they were."""
    for count in (2, 3):
        forward = getattr(aten, f"max_pool{count}d_with_indices").default
        backward = getattr(aten, f"max_pool{count}d_with_indices_backward").default
        for node in graph.find_nodes(op="call_function", target=backward):
            if node.kwargs:
                continue
            dy, x, indices = node.args[0], node.args[1], _source(node.args[-1])
            pool = indices.args[0] if indices.target is operator.getitem else None
            if not pool or pool.target is not forward or pool.kwargs:
                continue
            geometry = _geometry(node, 2, count)
            if _source(pool.args[0]) is _source(x) and _geometry(pool, 1, count) == geometry:
                with graph.inserting_before(node):
                    op = torch.ops.weft.maxpool_grad.default
                    new = graph.call_function(op, (dy, x, count, *geometry))
                new.meta = node.meta
                node.replace_all_uses_with(new)
                graph.erase_node(node)
    graph.eliminate_dead_code()


def partition(
    joint: fx.GraphModule, inputs: Any, *, num_fwd_outputs: int, **options: Any
) -> tuple[fx.GraphModule, fx.GraphModule]:
    """Chooses what the forward graph saves for the backward one."""
    forget_pool_indices(joint.graph)
    for node in joint.graph.nodes:
        is_forward = node.meta.get("partitioner_tag") != "is_backward"
        if is_forward and getattr(node.target, "overloadpacket", None) in _RECOMPUTED:
            node.meta.setdefault("recompute", CheckpointPolicy.MUST_RECOMPUTE)
            node.meta.setdefault("ac_graph_id", 0)
    forward, backward = min_cut_rematerialization_partition(
        joint, inputs, num_fwd_outputs=num_fwd_outputs, **options
    )
    outputs: Any = forward.graph.output_node().args[0]
    for node in set(outputs[num_fwd_outputs:]) - set(outputs[:num_fwd_outputs]):
        node.meta[SAVED] = True
    return forward, backward


def example_outputs(graph: fx.Graph) -> list[Any]:
    """Of Dynamo's graph. They have the strides that eager gives."""
    outputs: Any = graph.output_node().args[0]
    return [x.meta.get("example_value") if isinstance(x, fx.Node) else None for x in outputs]


def restore_strides(graph: fx.Graph, examples: list[Any]) -> None:
    """Gives the outputs eager's strides, where a decomposition has changed them."""
    metadata: Any = TracingContext.get().fw_metadata
    if len(metadata.output_info) != len(examples) or any(
        type(x).__name__ != "FakeTensor" for x in examples if isinstance(x, torch.Tensor)
    ):
        return
    output: Any = graph.output_node()
    nodes, first = (
        list(output.args[0]),
        len(metadata.tokens) + metadata.num_mutated_inp_runtime_indices,
    )
    for number, (info, example) in enumerate(
        zip(metadata.output_info, examples, strict=True), first
    ):
        node = nodes[number]
        is_new = info.output_type in (OutputType.non_alias, OutputType.unsafe_view_alias)
        if not (is_new and isinstance(node, fx.Node) and nodes.count(node) == 1):
            continue
        own, wanted = describe(node.meta.get("val")), describe(example)
        if own and wanted and own.shape == wanted.shape and own.strides != wanted.strides:
            if not wanted.is_dense:
                continue
            with graph.inserting_before(output):
                nodes[number] = graph.call_function(aten.clone.default, (node,))
            nodes[number].meta = node.meta | {"val": example}
    output.args = (nodes,)
