"""Calls a compiled program on PyTorch's tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from benchmarks.gpu.devices import Device
from benchmarks.gpu.runtime import CUDA, DTYPES, Program, Tensor, describe

# Takes an output's dtype, sizes and strides, and whether it is on the GPU.
Allocator = Callable[[torch.dtype, list[int], list[int], bool], torch.Tensor]


class Module:
    """A program with its constants on the device, for the length of a `with` block."""

    def __init__(self, device: Device, program: Program) -> None:
        self.device, self.program = device, program
        self.handle = device.runtime.create(program)

    def __enter__(self) -> "Module":
        return self

    def __exit__(self, *error: object) -> None:
        self.device.runtime.destroy(self.handle)

    def _address(self, tensor: torch.Tensor, device_kind: int) -> int:
        return self.device.address(tensor) if device_kind == CUDA else tensor.data_ptr()

    def _empty(
        self, dtype: torch.dtype, sizes: list[int], strides: list[int], on_gpu: bool
    ) -> torch.Tensor:
        where = self.device.torch_name if on_gpu else "cpu"
        return torch.empty_strided(sizes, strides, dtype=dtype, device=where)

    def bind(self, inputs: Sequence[torch.Tensor], allocate: Allocator | None = None) -> "Binding":
        """Plans a call, and finds memory for its outputs."""
        parameters = self.program.inputs
        addresses = [self._address(x, parameters[i].device_kind) for i, x in enumerate(inputs)]
        described = describe(inputs, addresses, parameters)
        slots = (Tensor * self.program.output_count)()
        self.device.runtime.plan(self.handle, described, slots)
        outputs = []
        for slot in slots:
            layout = slot.sizes[: slot.rank], slot.strides[: slot.rank]
            y = (allocate or self._empty)(DTYPES[slot.dtype], *layout, slot.device_kind == CUDA)
            slot.data = self._address(y, slot.device_kind)
            outputs.append(y)
        return Binding(self, inputs, outputs, described, slots)


@dataclass(frozen=True)
class Binding:
    """One call's tensors, each also as a weft_tensor."""

    module: Module
    inputs: Sequence[torch.Tensor]
    outputs: Sequence[torch.Tensor]
    input_slots: Any
    output_slots: Any

    def run(self) -> "Binding":
        """On the current stream, without waiting for it."""
        device = self.module.device
        device.runtime.run(self.module.handle, self.input_slots, self.output_slots, device.stream)
        return self

    def results(self) -> Sequence[torch.Tensor]:
        self.module.device.wait()
        for y, slot in zip(self.outputs, self.output_slots, strict=True):
            if slot.device_kind == CUDA:
                self.module.device.collect(y)
        return self.outputs
