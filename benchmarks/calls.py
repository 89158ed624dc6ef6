"""The cost of one cached call on tiny tensors."""

import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import weft
from benchmarks.standings import markdown_table

CALLS, TRIES = 5000, 15


def _microseconds(function: Callable[..., Any], *arguments: Any) -> str:
    function(*arguments)
    times = timeit.repeat(lambda: function(*arguments), number=CALLS, repeat=TRIES)
    return f"{1e6 * np.median(times) / CALLS:.2f}"


def main() -> int:
    def formula(x: Any, y: Any) -> Any:
        return x * y + 1

    array = np.ones(4, np.float32)
    tensor = torch.ones(4)
    cases: dict[str, tuple[Callable[..., Any], Any]] = {
        "weft.jit, NumPy arrays": (weft.jit(formula), array),
        "weft.jit, weft.Tensors": (weft.jit(formula), weft.tensor(array)),
        "weft.jit, PyTorch tensors": (weft.jit(formula), tensor),
        "torch.compile, Weft": (torch.compile(formula, backend="weft"), tensor),
        "torch.compile, Inductor": (torch.compile(formula), tensor),
        "PyTorch eager": (formula, tensor),
    }
    rows = [[name, _microseconds(function, x, x)] for name, (function, x) in cases.items()]
    print(*markdown_table(["x * y + 1 on four floats", "microseconds"], rows), sep="\n")
    return 0
