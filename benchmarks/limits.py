"""Measures the machine's two limits: memory bandwidth and float32 arithmetic."""

import ctypes
import os
import platform
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# Each of the copy's two buffers: several times the size of a last-level cache.
COPY_BYTES = 256 << 20
FMA_STEPS = 50_000_000
TRIES = 5


@dataclass(frozen=True)
class Limits:
    bytes_per_second: float
    flops_per_second: float

    def seconds(self, moved_bytes: int, flops: int) -> float:
        return max(moved_bytes / self.bytes_per_second, flops / self.flops_per_second)


def _best_rate(work: Callable[[int], float], threads: int) -> float:
    """`work` runs on each thread, without the GIL, and returns how much it did."""
    rates = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(TRIES):
            start = time.perf_counter()
            amount = sum(pool.map(work, range(threads)))
            rates.append(amount / (time.perf_counter() - start))
    return max(rates)


def _bandwidth(threads: int) -> float:
    source, target = np.ones((2, threads, COPY_BYTES // threads), np.uint8)

    def copy(thread: int) -> float:
        np.copyto(target[thread], source[thread])
        return 2.0 * int(source[thread].nbytes)

    return _best_rate(copy, threads)


def _arithmetic(threads: int, folder: Path) -> float:
    library = folder / "limits.so"
    native = "-march=native" if platform.machine() == "x86_64" else "-mcpu=native"
    flags = ["-O2", native, "-ffp-contract=fast", "-shared", "-fPIC"]
    source = Path(__file__).with_suffix(".c")
    subprocess.run([os.environ.get("CC", "clang-22"), *flags, source, "-o", library], check=True)
    multiply_add = ctypes.CDLL(str(library)).multiply_add
    multiply_add.restype = ctypes.c_double
    steps = ctypes.c_long(FMA_STEPS)
    return _best_rate(lambda _: multiply_add(steps, ctypes.byref(ctypes.c_float(0.5))), threads)


def measure_limits(threads: int, folder: Path) -> Limits:
    return Limits(_bandwidth(threads), _arithmetic(threads, folder))
