"""The ways to run a graph. Each raises an error unless the results are the interpreter's."""

import contextlib
import functools
import platform
import re
import tempfile
from pathlib import Path

import numpy as np

import weft
from command_line import CommandLine
from harness import jit
from harness.assembly import Toolchain
from harness.compare import assert_matches
from harness.memory import place
from harness.paths import WEFT
from oracle.masks import get_mask, is_masked
from oracle.reductions import OVER_SLICES

_REDUCTIONS = {*OVER_SLICES, "sum_to", "conv_filter_grad", "avg_pool"}


def parts_of(arrays):
    return [part for x in arrays for part in ([x.data, get_mask(x)] if is_masked(x) else [x])]


def write_files(folder, graph, inputs):
    """Gives a command line in the folder, and the arguments that name the graph and its inputs."""
    tool = CommandLine(WEFT, folder)
    parts = parts_of(inputs)
    files = [tool.write(f"input{number}.npy", part) for number, part in enumerate(parts)]
    return tool, [tool.write("graph.mlir", graph), *(f"--input={file}" for file in files)]


def _call(tool, *arguments):
    done = tool.call(*arguments)
    assert done.returncode == 0, (done.stderr + done.stdout).decode()


def _verified(graph, inputs, dice, **options):
    model = jit.load(graph, cache=False, threads=dice.pick([1, 1, 1, 3]), **options)
    # These two need no second variant, so they cost least.
    layouts = ["declared"] * 24 + ["misaligned"] * 10 + ["column_major", "channels_last", "cropped"]
    layout, at_end = dice.pick([*layouts, "every_third", "reversed"]), dice.flip()
    jit.assert_verifies(model, [place(x, layout, at_end) for x in inputs])
    return model


def _assert_same_bits(actual, expected, label):
    for pair in zip(actual, expected, strict=True):
        assert_matches(*pair, label=label)


def _fusion_may_reorder_terms(graph):
    ops = set(re.findall(r"= weft\.(\w+)", graph))
    # A convolution puts its loops with dynamic steps outermost, and those depend on the layouts.
    has_dynamic_conv = "?" in graph and ops & {"conv", "conv_transpose"}
    return ops & _REDUCTIONS or has_dynamic_conv or " antialias" in graph


def unfused(graph, inputs, dice):
    apart = _verified(graph, inputs, dice, fuse=False)
    if not _fusion_may_reorder_terms(graph):
        models = apart, jit.load(graph, cache=False)
        _assert_same_bits(
            *(jit.outputs(model, inputs) for model in models), "unfused against fused"
        )


def emulated_gpu(graph, inputs, dice):
    options = {"fuse": dice.between(0, 5) > 0, "tf32": dice.between(0, 3) == 0}
    _verified(graph, inputs, dice, device="cuda-emulated", **options)


def library(graph, inputs, dice):
    with tempfile.TemporaryDirectory() as folder:
        tool, (model, *given) = write_files(Path(folder), graph, inputs)
        _call(tool, "compile", model, "-o", "libgraph.so", "--target=host")
        results = graph.split("return ")[-1]
        count = results.count("%") + results.count("!weft.masked")
        outputs = [f"output{number}.npy" for number in range(count)]
        _call(tool, "run", "./libgraph.so", *given, *(f"--output={file}" for file in outputs))
        _call(tool, "verify", model, "--no-cache", *given, *(f"--check={file}" for file in outputs))


@functools.cache
def _toolchain(target):
    folder = tempfile.TemporaryDirectory()
    return Toolchain(WEFT, target, Path(folder.name)), folder


def _from_assembly(graph, inputs, dice, target):
    """Every buffer lies against a guard page: the outputs, the arena and the scratch too."""
    with tempfile.TemporaryDirectory() as folder:
        first, *others = _toolchain(target)[0].outputs(graph, inputs, Path(folder))
        for outputs in others:
            _assert_same_bits(outputs, first, "with the buffers placed otherwise")
        tool, arguments = write_files(Path(folder), graph, inputs)
        files = [tool.write(f"output{number}.npy", y) for number, y in enumerate(first)]
        _call(tool, "verify", "--no-cache", *arguments, *(f"--check={file}" for file in files))


def _runs_here(target):
    identity = "func.func @f(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"
    try:
        with contextlib.redirect_stdout(None):
            return bool(jit.load(identity, target=target, cache=False))
    except weft.Error:
        return False


@functools.cache
def available():
    """By name, each engine that this machine can run, with its share of the graphs."""
    engines = {
        "fused": (_verified, 46),
        "unfused": (unfused, 5),
        "precise": (functools.partial(_verified, precise=True), 2),
        "gpu": (emulated_gpu, 12),
        "library": (library, 1),
    }
    for name, target in {"guarded": "host", "aarch64": "aarch64-linux-gnu"}.items():
        _toolchain(target)
        engines[name] = functools.partial(_from_assembly, target=target), 1
    levels = {"x86-64": 8, "x86-64-v2": 2, "x86-64-v3": 15, "x86-64-v4": 3}
    for target, share in levels.items():
        if platform.machine() == "x86_64" and _runs_here(target):
            engines[target] = functools.partial(_verified, target=target), share
    return engines


def assert_covered_data_is_ignored(case, dice):
    model = jit.load(case.text, cache=False, fuse=dice.between(0, 3) > 0)
    expected = jit.outputs(model, case.refilled(np.zeros))
    for _ in range(3):
        spoiled = jit.outputs(model, case.refilled(dice.junk))
        _assert_same_bits(spoiled, expected, "with other data under the masks")
    jit.assert_verifies(model, case.refilled(dice.junk))
