"""torch.compile(model, backend="weft").

Dynamo's graph gets `substitutes` for a few functions, and AOTAutograd turns it into forward and
backward graphs of ATen ops. `host` cuts each into segments, which Weft compiles, and the ops
between them, which PyTorch runs.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from functorch.compile import make_boxed_func
from torch import fx
from torch._dynamo.backends.common import aot_autograd
from torch._guards import TracingContext

from . import rewrites, substitutes
from .decompositions import decompositions
from .host import host_program
from .settings import Settings


def _weights(graph: fx.Graph) -> set[fx.Node]:
    """The parameters and buffers that the graph does not change."""
    metadata: Any = TracingContext.get().fw_metadata
    inputs = list(graph.find_nodes(op="placeholder"))[len(metadata.tokens) :]
    if len(inputs) != len(metadata.input_info):  # Tensor subclasses have been taken apart.
        return set()
    numbers = set(metadata.static_input_indices) - set(metadata.mutated_inp_runtime_indices)
    return {inputs[number] for number in numbers}


def backend(
    module: fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: dict[str, Any] | None = None,
    mode: str | None = None,
    name: str | None = None,
) -> Callable[..., Any]:
    """The entry point. `mode` and `name` are Inductor's, and change nothing."""
    settings = Settings.of(options or {})
    as_in_eager = rewrites.example_outputs(module.graph)
    substitutes.substitute(module)

    def program(aten: fx.GraphModule, **how: Any) -> Any:
        with torch._subclasses.fake_tensor.unset_fake_temporarily():
            return make_boxed_func(host_program(aten, settings, **how))

    def forward(aten: fx.GraphModule, _: Sequence[Any]) -> Any:
        rewrites.restore_strides(aten.graph, as_in_eager)
        return program(aten)

    def backward(aten: fx.GraphModule, _: Sequence[Any]) -> Any:
        return program(aten, is_backward=True)

    def inference(aten: fx.GraphModule, _: Sequence[Any]) -> Any:
        rewrites.forget_pool_indices(aten.graph)
        rewrites.restore_strides(aten.graph, as_in_eager)
        return program(aten, frozen=_weights(aten.graph) if settings.freeze else set())

    return aot_autograd(
        fw_compiler=forward,
        bw_compiler=backward,
        inference_compiler=inference,
        partition_fn=rewrites.partition,
        decompositions=decompositions(),
    )(module, example_inputs)
