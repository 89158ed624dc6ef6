"""Weft as a backend in the sense of `onnx.backend`. Importing this module needs `onnx`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from . import Error, _native

__all__ = [
    "Backend",
    "BackendRep",
    "is_compatible",
    "prepare",
    "run_model",
    "run_node",
    "supports_device",
]


class BackendRep(base.BackendRep):
    """A prepared model."""

    def __init__(self, model: _native.Model, graph: onnx.GraphProto) -> None:
        initialized = {tensor.name for tensor in graph.initializer}
        initialized |= {sparse.values.name for sparse in graph.sparse_initializer}
        self._model = model
        self._inputs = [value.name for value in graph.input if value.name not in initialized]
        self._outputs = base.namedtupledict("Outputs", [value.name for value in graph.output])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list of arrays, a dict of them by name, or one array.

        The outputs can be indexed by position or by name.
        """
        if isinstance(inputs, Mapping):
            if set(inputs) != set(self._inputs):
                raise Error(f"expected the inputs {self._inputs}, got {list(inputs)}")
            inputs = [inputs[name] for name in self._inputs]
        results = self._model(*(inputs if isinstance(inputs, list | tuple) else [inputs]))
        return self._outputs(*(results if isinstance(results, tuple) else [results]))


class Backend(base.Backend):
    """Runs models on the CPU. What it cannot run raises weft.Error."""

    @classmethod
    def prepare(
        cls, model: onnx.ModelProto, device: str = "CPU", *, threads: int = 0, **kwargs: Any
    ) -> BackendRep:
        """Compiles `model`, whose external data must have been loaded."""
        if not cls.supports_device(device):
            raise Error(f'the device must be "CPU", got {device!r}')
        data = model.SerializeToString()
        compiled = _native.load(b"<model>", data, {}, _native.Options(threads=threads))
        return BackendRep(compiled, model.graph)

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            cls.prepare(model, device, **kwargs)
        except Error:
            return False
        return True

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """`inputs` has an array for each input that `node` names. `opset_version` may be given."""
        names = [name for name in node.input if name]
        if len(names) != len(inputs):
            raise Error(f"expected {len(names)} inputs, got {len(inputs)}")
        arrays = {name: np.asarray(array) for name, array in zip(names, inputs, strict=True)}
        helper = onnx.helper
        graph = helper.make_graph(
            [node],
            "node",
            [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
                )
                for name, x in arrays.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        opset = helper.make_opsetid("", kwargs.pop("opset_version", onnx.defs.onnx_opset_version()))
        return cls.run_model(
            helper.make_model(graph, opset_imports=[opset]), arrays, device, **kwargs
        )

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
