"""Runs one problem on Weft and its peers, in turns."""

import ctypes
import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import weft
from benchmarks.peers import PEERS, Entry, eager
from benchmarks.standings import WEFT, Call, Standings, Timing, admit, as_list, check_tensors

TURNS = 7
TURN_SECONDS = 0.1
# Longer than the 200 ms for which OpenMP's workers may spin after a call.
PAUSE_SECONDS = 0.25
GRAPH, DYNAMIC = "weft, graph", "weft, dynamic graph"


@dataclass(frozen=True)
class Race(Standings):
    """Weft's own timing is that of torch.compile."""

    # Its first call, tracing included.
    first_call_seconds: float
    # None where the system does not tell.
    peak_bytes: int | None
    # Of weft.load and of its model, if the workload is a graph too.
    compile_seconds: float | None
    graph: Timing | None
    # Of that graph with dynamic sizes, if it ran beside the static one.
    dynamic: Timing | None

    @property
    def dynamic_cost(self) -> float | None:
        return self.dynamic.median / self.graph.median - 1 if self.dynamic and self.graph else None


def as_arrays(result: Any) -> list[NDArray[Any]]:
    return [np.asarray(x) for x in as_list(result)]


def check(result: Any, expected: Any) -> None:
    results, wanted = ([torch.tensor(x) for x in as_arrays(given)] for given in (result, expected))
    check_tensors(results, wanted)


def _resident_bytes(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split(f"{field}:")[1].split()[0])


def _peak_bytes(call: Call) -> int | None:
    """How far one call raises the resident memory."""
    ctypes.CDLL(None).malloc_trim(0)  # Or the call would reuse free pages that are resident.
    try:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    except OSError:
        return None
    before = _resident_bytes("VmRSS")
    result = call()
    peak = _resident_bytes("VmHWM") - before
    del result
    return peak


def _timed(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def turn(call: Call, seconds: float = TURN_SECONDS) -> list[float]:
    # The first call wakes the threads and refills the caches, which only a short call notices.
    first = _timed(call)
    if first > 10 * seconds:
        return [first]
    end = time.perf_counter() + seconds
    times = [_timed(call)]
    while time.perf_counter() < end:
        times.append(_timed(call))
    return times


def take_turns(calls: dict[str, Call]) -> dict[str, Timing]:
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(TURNS):
        for name, call in calls.items():
            if len(calls) > 1:
                time.sleep(PAUSE_SECONDS)
            times[name] += turn(call)
    return {name: Timing.of(samples) for name, samples in times.items()}


def race(
    entry: Entry,
    graph: Path | None,
    peers: Sequence[str],
    beside: Path | None = None,
    dynamic: bool = False,
) -> Race:
    """Raises WrongResult, before anything is timed, if a result of Weft's is not eager's.

    `beside` is `graph` with dynamic sizes, and `dynamic` is for torch.compile.
    """
    arrays = [x.numpy() for x in entry.problem.inputs]
    expected = as_arrays(eager(entry)())

    torch.compiler.reset()
    calls: dict[str, Call] = {WEFT: entry.problem.weft(dynamic)}
    first_call_seconds = _timed(calls[WEFT])
    load = functools.partial(weft.load, threads=entry.threads, cache=False)
    compile_seconds = None
    if graph:
        start = time.perf_counter()
        calls[GRAPH] = functools.partial(load(graph), *arrays)
        compile_seconds = time.perf_counter() - start
    if beside:
        calls[DYNAMIC] = functools.partial(load(beside), *arrays)
    peak_bytes = _peak_bytes(calls[WEFT])
    for call in calls.values():
        check(call(), expected)

    entrants = {
        name: functools.partial(PEERS[name].prepare, entry)
        for name in peers
        if PEERS[name].applies_to(entry.problem)
    }
    admitted, absent = admit(entrants, lambda result: check(result, expected))
    work = entry.problem.work(expected)
    timings = take_turns(calls | admitted)
    others = timings.pop(GRAPH, None), timings.pop(DYNAMIC, None)
    return Race(timings, absent, *work, first_call_seconds, peak_bytes, compile_seconds, *others)
