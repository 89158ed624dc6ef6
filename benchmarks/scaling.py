"""How the time and the memory that it takes to compile a graph grow with its size."""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.graph_text import GraphText, Tensor
from benchmarks.standings import markdown_table

ROWS, SQUARE = np.empty([8, 64], np.float32), np.empty([64, 64], np.float32)
SHAPE = ROWS.shape
PROGRAM = """
import sys, weft
weft.load(sys.argv[1], cache=False)
print(open("/proc/self/status").read())
"""


def _layers(graph: GraphText, count: int) -> list[Tensor]:
    x, weights = graph.argument(ROWS), graph.argument(SQUARE)
    for _ in range(count // 4):
        y = graph.op("tanh", graph.op("matmul", x, weights, shape=SHAPE), shape=SHAPE)
        x = graph.op("layer_norm", graph.op("add", x, y, shape=SHAPE), shape=SHAPE)
    return [x]


def _tangle(graph: GraphText, count: int) -> list[Tensor]:
    dice, values = random.Random(0), [graph.argument(ROWS)]
    for _ in range(count // 2):
        x = graph.op(dice.choice(["abs", "neg", "exp", "tanh", "floor"]), values[-1], shape=SHAPE)
        name = dice.choice(["add", "mul", "sub"])
        values.append(graph.op(name, x, dice.choice(values[-3:]), shape=SHAPE))
    return values[-1:]


def _join(graph: GraphText, count: int) -> list[Tensor]:
    x = graph.argument(ROWS)
    parts = [
        graph.op("mul", x, graph.number(n, np.float32), shape=SHAPE) for n in range(count // 2)
    ]
    return [graph.op("concat", *parts, axis=0)]


def _parameters(graph: GraphText, count: int) -> list[Tensor]:
    return [graph.op("neg", graph.argument(ROWS), shape=SHAPE) for _ in range(count // 2)]


KINDS: dict[str, Callable[[GraphText, int], list[Tensor]]] = {
    "layers": _layers,
    "tangle": _tangle,
    "join": _join,
    "parameters": _parameters,
}


def _cost(path: Path) -> str:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", PROGRAM, path], capture_output=True, check=False)
    seconds = time.perf_counter() - start
    peak = re.search(rb"VmHWM:\s*(\d+)", done.stdout)
    return f"{seconds:.1f} s, {int(peak[1]) >> 10} MiB" if peak else "failed"


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev bench scaling", description=__doc__)
    parser.add_argument("--ops", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args(arguments)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.mlir"
        for kind in options.kinds:
            rows.append([kind])
            for count in options.ops:
                graph = GraphText()
                path.write_text(graph.text(*KINDS[kind](graph, count)))
                rows[-1].append(_cost(path))
    print(*markdown_table(["graph", *(f"{count:,} ops" for count in options.ops)], rows), sep="\n")
    return any("failed" in row for row in rows)
