"""Writes forward graphs, and differentiates them with weft-opt."""

import subprocess

import numpy as np

from harness import jit
from harness.paths import WEFT_OPT
from harness.trace import Tracer


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def write(function, inputs, dynamic=False):
    """`dynamic` opens every size but those of `i64` arguments, which `items` needs static."""
    w = Tracer(static=not dynamic)
    arguments = [w.argument(x, ["?"] * x.ndim * (dynamic and x.dtype != np.int64)) for x in inputs]
    with np.errstate(all="ignore"):
        return w.graph.text(*as_list(function(w, *arguments)))


def try_to_differentiate(graph, options):
    command = [WEFT_OPT, f"--weft-differentiate={options}"]
    return subprocess.run(command, input=graph, text=True, capture_output=True, check=False)


def differentiate(graph, options="kind=vjp"):
    result = try_to_differentiate(graph, options)
    assert result.returncode == 0, f"{result.stderr[:2000]}\n{graph[:4000]}"
    return result.stdout


def gradient_model(function, inputs, options="kind=vjp", dynamic=False, **load_options):
    return jit.load(differentiate(write(function, inputs, dynamic), options), **load_options)
