"""Checks programs against their stored results. Each check returns, or raises."""

import functools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from benchmarks.gpu import runtime
from benchmarks.gpu.devices import Device
from benchmarks.gpu.modules import Binding, Module
from benchmarks.standings import WrongResult

# Every output starts as this byte, and lies between two margins that must keep it.
FILL = 0xA5
MARGIN = 256


@dataclass(frozen=True)
class StoredCall:
    """A masked tensor is its data and then its mask."""

    inputs: list[torch.Tensor]
    expected: list[torch.Tensor]
    # The largest error allowed in each result. 0 asks for the same bits, but for those of a NaN.
    tolerances: list[float]


def _numbers(tensor: torch.Tensor) -> torch.Tensor:
    """As doubles or as int64, which keeps every value apart."""
    if tensor.is_complex():
        return torch.view_as_real(tensor).double()
    if tensor.is_floating_point():
        return tensor.double()
    return (tensor.view(torch.uint8) if tensor.dtype == torch.bool else tensor).long()


def compare(actual: torch.Tensor, expected: torch.Tensor, tolerance: float, label: str) -> None:
    kinds = [f"{x.dtype}{list(x.shape)}" for x in (expected, actual)]
    if kinds[0] != kinds[1]:
        raise WrongResult(f"{label}: expected {kinds[0]}, got {kinds[1]}")
    got, want = _numbers(actual), _numbers(expected)
    right = (got == want) & (got.signbit() == want.signbit()) | (got.isnan() & want.isnan())
    if tolerance:
        right |= (got - want).double().abs() <= tolerance
    if not right.all():
        at = tuple((~right).nonzero()[0].tolist())
        raise WrongResult(
            f"{label}, {kinds[0]}, has {int((~right).sum())} wrong values. At {list(at)}: "
            f"expected {want[at].item()}, got {got[at].item()}, tolerance {tolerance:.3g}"
        )


class Trial:
    """A program and its stored calls."""

    def __init__(self, device: Device, bundle: Path, name: str) -> None:
        self.device = device
        self.program = runtime.read_program(bundle / "cases" / f"{name}.so")
        stored = torch.load(bundle / "cases" / f"{name}.pt", weights_only=True)
        self.calls = [StoredCall(**call) for call in stored]

    def _guarded(
        self, pinned: bool, dtype: torch.dtype, sizes: list[int], strides: list[int], on_gpu: bool
    ) -> torch.Tensor:
        size = math.prod(sizes) * dtype.itemsize + 2 * MARGIN
        if pinned and not on_gpu:
            memory = self.device.pinned(size)
        else:
            where = self.device.torch_name if on_gpu else "cpu"
            memory = torch.empty(size, dtype=torch.uint8, device=where)
        return memory.fill_(FILL).view(dtype).as_strided(sizes, strides, MARGIN // dtype.itemsize)

    def place(self, call: StoredCall, pinned: bool = False) -> list[torch.Tensor]:
        """The inputs, on the devices and in the layouts that the program declares."""
        placed = []
        for number, x in enumerate(call.inputs):
            parameter = self.program.inputs[number]
            order = parameter.order[: x.ndim]
            x = x.permute(order).contiguous().permute([order.index(i) for i in range(x.ndim)])
            if parameter.device_kind == runtime.CUDA:
                x = x.to(self.device.torch_name, copy=True)
            elif pinned:
                x = self._guarded(True, x.dtype, list(x.shape), list(x.stride()), False).copy_(x)
            placed.append(x)
        return placed

    def bind(self, module: Module, call: StoredCall, pinned: bool = False) -> Binding:
        inputs = self.place(call, pinned)
        # A kernel on another stream would be done before its outputs are filled.
        self.device.delay()
        return module.bind(inputs, functools.partial(self._guarded, pinned))

    def confirm(self, binding: Binding, call: StoredCall, label: str) -> list[torch.Tensor]:
        """Compares the results with the stored ones, and gives them."""
        results = []
        for number, y in enumerate(binding.results()):
            where = f"{label}, output {number}"
            memory = y.as_strided([y.numel() + 2 * MARGIN // y.itemsize], [1], 0).view(torch.uint8)
            memory = memory.to("cpu", copy=True)
            if (memory[:MARGIN] != FILL).any() or (memory[-MARGIN:] != FILL).any():
                raise WrongResult(f"{where}: the bytes beside it were written")
            y = memory.view(y.dtype).as_strided(y.shape, y.stride(), y.storage_offset())
            compare(y, call.expected[number], call.tolerances[number], where)
            results.append(y)
        return results

    def run(
        self, module: Module, call: StoredCall, label: str, pinned: bool = False
    ) -> list[torch.Tensor]:
        return self.confirm(self.bind(module, call, pinned).run(), call, label)


def _same_bits(again: Sequence[torch.Tensor], first: Sequence[torch.Tensor], label: str) -> None:
    for number, (actual, expected) in enumerate(zip(again, first, strict=True)):
        compare(actual, expected, 0, f"{label}, output {number} against the first run")


def check_case(trial: Trial) -> None:
    """On the default stream, and again on a side stream with any host tensors pinned."""
    with Module(trial.device, trial.program) as module:
        for number, call in enumerate(trial.calls):
            first = trial.run(module, call, f"call {number}")
            with trial.device.side_stream():
                label = f"call {number} on a side stream"
                _same_bits(trial.run(module, call, label, pinned=True), first, label)


def _replay(trial: Trial) -> None:
    """The runtime replays a graph of many kernels, and must follow new tensors and new sizes."""
    with Module(trial.device, trial.program) as module, trial.device.side_stream():
        for number, call in enumerate(2 * trial.calls):
            bindings = [trial.bind(module, call) for _ in range(3)]
            for binding in bindings[:1] * 3 + bindings[1:]:
                binding.run()
            first, *others = (trial.confirm(b, call, f"call {number}") for b in bindings)
            for results in others:
                _same_bits(results, first, f"call {number}")


def _capture(trial: Trial) -> None:
    """A call that its caller has captured reads its inputs anew at each launch."""
    first, second, *_ = trial.calls
    with Module(trial.device, trial.program) as module, trial.device.side_stream():
        binding = trial.bind(module, first)
        with trial.device.captured(binding.run) as launch:
            for call in first, second:
                for x, values in zip(binding.inputs, call.inputs, strict=True):
                    trial.device.address(x.copy_(values))
                launch()
                trial.confirm(binding, call, "a captured call")


def _expect_refusal(action: Callable[[], object], status: int, cause: str) -> None:
    try:
        action()
    except runtime.Failure as failure:
        if failure.status != status or not re.search(cause, str(failure)):
            raise WrongResult(
                f"expected status {status} and '{cause}', got {failure.status} and '{failure}'"
            ) from None
    else:
        raise WrongResult(f"expected an error about '{cause}', got none")


def _refusal(
    provoke: Callable[[Trial, Module], object], status: int, cause: str
) -> Callable[[Trial], None]:
    """The error names its cause, and the same module works afterwards."""

    def check(trial: Trial) -> None:
        with Module(trial.device, trial.program) as module:
            _expect_refusal(lambda: provoke(trial, module), status, cause)
            trial.run(module, trial.calls[0], "after the error")

    return check


def _pass_host_pointer(trial: Trial, module: Module) -> None:
    binding = trial.bind(module, trial.calls[0])
    binding.input_slots[0].data = trial.calls[0].inputs[0].data_ptr()
    binding.run().results()


def _exhaust_memory(trial: Trial, module: Module) -> None:
    """The graph stores n by n floats, which is 4 TiB here."""
    module.bind([torch.zeros(1 << 20, device=trial.device.torch_name)]).run().results()


def _pass_masks_that_differ(trial: Trial, module: Module) -> None:
    *others, mask = trial.place(trial.calls[0])
    module.bind([*others, ~mask]).run().results()


def _demand(field: str, value: int) -> Callable[[Trial, Module], None]:
    """Makes this machine too old, by a program that asks for more than any has."""

    def provoke(trial: Trial, module: Module) -> None:
        program = runtime.Program.from_buffer_copy(trial.program)
        setattr(program, field, value)
        with Module(trial.device, program):
            pass

    return provoke


# The case that each is given, and the check.
BEHAVIOURS: dict[str, tuple[str, Callable[[Trial], None]]] = {
    "graph_replay": ("many_kernels", _replay),
    "graph_capture": ("many_kernels", _capture),
    "refuses_host_pointer": (
        "square",
        _refusal(_pass_host_pointer, runtime.BAD_INPUT, "got host memory"),
    ),
    "refuses_too_much_memory": (
        "square",
        _refusal(_exhaust_memory, runtime.OUT_OF_MEMORY, "memory"),
    ),
    "refuses_masks_that_differ": (
        "two_masks",
        _refusal(_pass_masks_that_differ, runtime.BAD_INPUT, "masks"),
    ),
    "refuses_old_driver": (
        "square",
        _refusal(_demand("gpu_driver_version", 99_000), runtime.DEVICE_ERROR, "driver is too old"),
    ),
    "refuses_old_card": (
        "square",
        _refusal(_demand("gpu_capability", 990), runtime.DEVICE_ERROR, "compute capability 99"),
    ),
}


def check(device: Device, bundle: Path, name: str) -> None:
    case, function = BEHAVIOURS.get(name, (name, check_case))
    function(Trial(device, bundle, case))
