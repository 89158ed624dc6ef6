"""Runs one problem on Weft and its peers, in turns."""

import ctypes
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import weft
from benchmarks.peers import PEERS, Call, Entry, eager

WEFT = "weft"
TURNS = 7
TURN_SECONDS = 0.1
# Longer than the 200 ms for which OpenMP's workers may spin after a call.
PAUSE_SECONDS = 0.25
# Of the largest result. One ulp of a coordinate near 2,000 moves a sample of noise by about 1e-4.
TOLERANCE = 1e-3


class WrongResult(Exception):
    pass


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    median: float
    lower_quartile: float
    upper_quartile: float
    calls: int

    @property
    def spread(self) -> float:
        return (self.upper_quartile - self.lower_quartile) / self.median


@dataclass(frozen=True)
class Race:
    timings: dict[str, Timing]
    # Why each peer without a timing could not run.
    absent: dict[str, str]
    compile_seconds: float
    # None where the system does not tell.
    peak_bytes: int | None
    moved_bytes: int
    flops: int

    @property
    def fastest_peer(self) -> str | None:
        peers = [name for name in self.timings if name != WEFT]
        return min(peers, key=lambda name: self.timings[name].median, default=None)

    @property
    def ratio(self) -> float | None:
        peer = self.fastest_peer
        return self.timings[peer].median / self.timings[WEFT].median if peer else None


def as_arrays(result: Any) -> list[NDArray[Any]]:
    return [np.asarray(x) for x in (result if isinstance(result, tuple | list) else [result])]


def check(result: Any, expected: Any) -> None:
    results, wanted = as_arrays(result), as_arrays(expected)
    if len(results) != len(wanted):
        raise WrongResult(f"expected {len(wanted)} results, got {len(results)}")
    for pair in zip(results, wanted, strict=True):
        _check_array(*pair)


def _check_array(actual: NDArray[Any], expected: NDArray[Any]) -> None:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise WrongResult(
            f"expected {expected.dtype}{expected.shape}, got {actual.dtype}{actual.shape}"
        )
    # Where a slice has too few valid elements, a mask written by hand gives NaN or an infinity.
    defined = np.isfinite(expected)
    error = np.abs(actual - expected).max(where=defined, initial=0)
    allowed = TOLERANCE * np.abs(expected).max(where=defined, initial=0)
    if expected.dtype.kind != "f":
        allowed = 0
    if not error <= allowed:
        raise WrongResult(f"differs from eager by {error:.3g}, where {allowed:.3g} is allowed")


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
    timings = {}
    for name, samples in times.items():
        median, lower, upper = np.percentile(samples, [50, 25, 75]).tolist()
        timings[name] = Timing(median, lower, upper, len(samples))
    return timings


def _reason(error: Exception) -> str:
    text = re.sub(r"\s+", " ", str(error)).strip()
    return f"{type(error).__name__}: {text[:400]}"


def race(entry: Entry, graph: Path, peers: Sequence[str]) -> Race:
    """Raises WrongResult, before anything is timed, if Weft's result is not eager's."""
    arrays = [x.numpy() for x in entry.problem.inputs]
    expected = as_arrays(eager(entry)())

    start = time.perf_counter()
    model = weft.load(graph, threads=entry.threads)
    compile_seconds = time.perf_counter() - start
    calls: dict[str, Call] = {WEFT: lambda: model(*arrays)}
    peak_bytes = _peak_bytes(calls[WEFT])
    check(calls[WEFT](), expected)

    absent = {}
    for name in peers:
        if not PEERS[name].applies_to(entry.problem):
            continue
        try:
            call = PEERS[name].prepare(entry)
            check(call(), expected)
            calls[name] = call
        except Exception as error:  # Each peer has its own ways to fail, and none ends the race.
            absent[name] = _reason(error)

    moved_bytes = sum(array.nbytes for array in [*arrays, *expected]) - entry.problem.unread_bytes
    flops = entry.problem.flops_per_output * expected[0].size
    return Race(take_turns(calls), absent, compile_seconds, peak_bytes, moved_bytes, flops)
