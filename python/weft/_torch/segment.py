"""A part of an ATen graph that Weft compiles and runs as one."""

import logging
import math
import operator
import os
import weakref
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from torch import fx

from .._native import Options, Program, lend_threads
from .._tensor import share, traced, value_of
from .descriptions import Description
from .nodes import Symbolic, descriptions_of, result_of
from .settings import Settings
from .symbols import evaluator, symbols_in
from .translation import Translation

log = logging.getLogger("weft")

# Kernels run on PyTorch's own OpenMP threads, so no two pools spin against each other. OpenMP does
# not survive a fork, and Weft's pool does.
lend_threads(os.fsencode(os.path.join(os.path.dirname(torch.__file__), "lib", "libtorch_cpu.so")))
os.register_at_fork(after_in_child=lambda: lend_threads(None))

_version = operator.attrgetter("_version")


def allocate(shape: Sequence[int], strides: Sequence[int], dtype: torch.dtype, device: str) -> Any:
    return torch.empty_strided(shape, strides, dtype=dtype, device=device)


def current_stream(gpu: str) -> int:
    return int(torch.cuda.current_stream(gpu).cuda_stream)


def compile_options(gpu: str, settings: Settings) -> Options:
    return Options(device=gpu or "cpu", tf32=settings.tf32, precise=settings.precise)


def _dense_strides(own: Description, order: list[int]) -> list[Any]:
    inner = {axis: order[place + 1 :] for place, axis in enumerate(order)}
    return [math.prod(own.shape[a] for a in inner[axis]) for axis in range(len(order))]


class _Compiled:
    """A segment for one set of frozen weights."""

    def __init__(self, segment: "Segment", tensors: Sequence[torch.Tensor]) -> None:
        translation = Translation(segment.inlined)
        trace = translation.trace
        with trace.active():
            for node, x in zip(segment.inputs, tensors, strict=True):
                if node in segment.frozen and not x.is_inference():
                    constant = value_of(share(x.detach().cpu()), trace)
                    translation.values[node] = traced(constant, trace, result_of(node).device)
                else:
                    translation.declare(node, like=x)
            for node in segment.nodes:
                translation.add(node)
            for node, is_exact in segment.outputs.items():
                own, value = result_of(node), value_of(translation.values[node], trace)
                order = own.order if is_exact else []
                trace.graph.output(node.name, value, trace.place(own.device), order)
        options = compile_options(trace.gpu, segment.settings)
        if log.isEnabledFor(logging.INFO):
            log.info("%s", trace.graph.describe(options, [], False))
        self.program, self.gpu = Program(trace.graph, options), trace.gpu

        self.outputs: list[Description] = [result_of(node) for node in segment.outputs]
        layouts = [
            (
                own.shape,
                own.strides if is_exact else _dense_strides(own, self.program.order(number)),
            )
            for number, (own, is_exact) in enumerate(
                zip(self.outputs, segment.outputs.values(), strict=True)
            )
        ]
        self.number_dtypes = [dtype for _, dtype in translation.numbers]
        numbers = [formula for formula, _ in translation.numbers]
        self.evaluate = evaluator([layouts, numbers], segment.symbols)

    def run(self, inputs: list[Any], symbols: Sequence[Any]) -> list[Any]:
        layouts, numbers = self.evaluate(*symbols)
        outputs = [
            allocate(shape, strides, own.torch_dtype, own.device)
            for (shape, strides), own in zip(layouts, self.outputs, strict=True)
        ]
        if numbers:
            pairs = zip(numbers, self.number_dtypes, strict=True)
            inputs = inputs + [np.array([number], dtype) for number, dtype in pairs]
        stream = current_stream(self.gpu) if self.gpu else 0
        self.program.run_into(inputs, outputs, torch.get_num_threads(), stream)
        return outputs


class Segment:
    """It is compiled at its first call, which shows the inputs' real layouts and the weights."""

    def __init__(
        self,
        nodes: list[fx.Node],
        inlined: set[fx.Node],
        inputs: list[fx.Node],
        outputs: dict[fx.Node, bool],
        frozen: Collection[fx.Node],
        settings: Settings,
    ) -> None:
        """`outputs` says of each whether it needs eager's strides."""
        self.nodes, self.inlined, self.outputs, self.settings = nodes, inlined, outputs, settings
        self.frozen = {node for node in inputs if node in frozen}
        self.inputs = sorted(inputs, key=lambda node: node in self.frozen)
        self.symbols = symbols_in(self._formulas())
        self._first_frozen = len(inputs) - len(self.frozen)
        # By the weights' identities, since all instances of a module's class share one graph.
        self._compiled: dict[tuple[int, ...], tuple[_Compiled, Any, Any]] = {}

    def _formulas(self) -> list[Any]:
        formulas: list[Any] = []
        work = list(self.nodes)
        for node in work:
            for own in descriptions_of(node):
                formulas += [*own.shape, *(own.strides if node in self.outputs else ())]
            for operand in node.all_input_nodes:
                if isinstance(number := result_of(operand), Symbolic):
                    formulas.append(number.formula)
                elif operand in self.inlined:
                    work.append(operand)
        return formulas

    def __call__(self, tensors: list[torch.Tensor], symbols: Sequence[Any]) -> list[Any]:
        weights = tensors[self._first_frozen :]
        key = tuple(map(id, weights))
        inputs = tensors[: self._first_frozen]
        try:
            versions = list(map(_version, weights))
        except RuntimeError:  # Tensors from inference mode count no changes, so they stay inputs.
            versions = [None if x.is_inference() else x._version for x in weights]
            inputs += [x for x in weights if x.is_inference()]
        known = self._compiled.get(key)
        if known is None or known[1] != versions:
            watchers = [weakref.ref(x, lambda _: self._compiled.pop(key, None)) for x in weights]
            known = self._compiled[key] = _Compiled(self, tensors), versions, watchers
        return known[0].run(inputs, symbols)
