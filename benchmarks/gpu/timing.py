"""Times one row beside its peers, and the card's copy bandwidth."""

import functools
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu.cudnn import WITH_CUDNN
from benchmarks.gpu.devices import Device
from benchmarks.gpu.modules import Module
from benchmarks.gpu.rows import Row
from benchmarks.gpu.runtime import read_program
from benchmarks.standings import WEFT, Call, Standings, Timing, admit, as_list, check_tensors
from benchmarks.workloads import Problem

PEERS = {"eager": "eager", "inductor": "torch.compile", "cudnn": "cuDNN"}
TURNS = 5
TURN_SECONDS = 0.05
MOST_CALLS = 50
COPY_BYTES = 1 << 30


def take_turns(device: Device, calls: dict[str, Call]) -> dict[str, Timing]:
    """In turns, so that a clock that sinks as the card warms up slows all engines alike."""
    counts = {}
    for name, call in calls.items():
        seconds = statistics.median(device.time(call, 3))
        counts[name] = min(max(int(TURN_SECONDS / seconds), 1), MOST_CALLS)
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(TURNS):
        for name, call in calls.items():
            times[name] += device.time(call, counts[name])
    return {name: Timing.of(samples) for name, samples in times.items()}


def bandwidth(device: Device, small: bool) -> float:
    """The bytes read and written in a second."""
    size = COPY_BYTES >> 10 if small else COPY_BYTES
    source, target = torch.ones(2, size, dtype=torch.uint8, device=device.torch_name)
    return 2 * size / take_turns(device, {"copy": lambda: target.copy_(source)})["copy"].median


@torch.no_grad()
def race(device: Device, bundle: Path, row: Row, small: bool, peers: Sequence[str]) -> Standings:
    """Raises WrongResult, before anything is timed, if Weft's result is not eager's."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = row.precision == "tf32"
    # Some installations turn this on, and affine_grid is a matrix product.
    torch.backends.cuda.matmul.allow_tf32 = False
    # Weft's intermediates cannot use what PyTorch has kept from the last row.
    torch.cuda.empty_cache()
    problem = row.problem(device.torch_name, small)
    expected = as_list(problem.eager()())

    def check(result: Any) -> None:
        check_tensors(as_list(result), expected, row.tolerance)

    ways: dict[str, Callable[[Problem], Call]]
    ways = {"eager": Problem.eager, "inductor": Problem.inductor}
    ways |= {"cudnn": WITH_CUDNN[row.workload]} if row.workload in WITH_CUDNN else {}
    entrants = {name: functools.partial(ways[name], problem) for name in peers if name in ways}

    with Module(device, read_program(bundle / "workloads" / f"{row.name}.so")) as module:

        def weft() -> Any:
            return module.bind(problem.inputs).run()

        check(weft().results())
        admitted, absent = admit(entrants, check)
        timings = take_turns(device, {WEFT: weft, **admitted})
    return Standings(timings, absent, *problem.work(expected))
