"""Finds each function's worst error, and records it in docs/ulp.json for the op reference.

    .venv/bin/python tests/e2e/sweep_ulp.py [--stride 1] [FUNCTION ...]

Each function runs on this machine's target, and on the portable one, which has no FMA on x86.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import ulp

RECORD = Path(__file__).parents[2] / "docs/ulp.json"
CHUNK = 1 << 16

Operands = tuple[NDArray[Any], NDArray[Any]]


def operands(name: str, dtype: str, stride: int) -> Iterator[Operands]:
    if dtype == "f32" and name in ulp.UNARY:
        for start in range(0, 2**32, CHUNK * stride):
            bits = np.arange(start, min(start + CHUNK * stride, 2**32), stride)
            x = bits.astype(np.uint32).view(np.float32)
            yield x, x
    elif name in ulp.SPECIAL:
        yield ulp.samples(dtype, 1 << 15, seed=0)
    else:
        yield from (ulp.samples(dtype, CHUNK, seed) for seed in range(32))


def worst(name: str, dtype: str, stride: int) -> tuple[float, list[float]]:
    models = [ulp.load([name], dtype, target) for target in ("host", "generic")]
    found: tuple[float, list[float]] = (0, [])
    for x, y in operands(name, dtype, stride):
        errors = ulp.errors(name, dtype, np.stack([model(x, y) for model in models]), x, y).max(0)
        at = errors.argmax()
        found = max(found, (float(errors[at]), [float(x[at]), float(y[at])]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help="all by default")
    parser.add_argument("--stride", type=int, default=127, help="between the f32 that are tried")
    arguments = parser.parse_args()
    if unknown := set(arguments.functions) - set(ulp.FUNCTIONS):
        parser.error(f"unknown function {min(unknown)}: expected one of {', '.join(ulp.FUNCTIONS)}")
    if arguments.stride < 1:
        parser.error(f"--stride must be 1 or more, got {arguments.stride}")
    record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    for name in arguments.functions or ulp.FUNCTIONS:
        record[name] = {"stride": arguments.stride} if name in ulp.UNARY else {}
        for dtype in ulp.TYPES:
            error, place = worst(name, dtype, arguments.stride)
            print(f"{name} {dtype}: {error:.2f} ulp at {place[: 1 + (name in ulp.BINARY)]}")
            record[name][dtype] = float(np.ceil(error * 10) / 10)
        rows = [f"  {json.dumps(key)}: {json.dumps(record[key])}" for key in sorted(record)]
        RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
