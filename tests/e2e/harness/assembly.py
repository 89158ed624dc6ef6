"""Runs cases from the assembly that `weft compile` writes, linked with the runtime and driver.c."""

import io
import math
import platform
import struct
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.graph_text import memory_order
from harness.compare import assert_call_matches
from harness.paths import ROOT
from oracle.dtypes import DTYPES
from oracle.masks import get_mask, is_masked, join

RUNTIME = ROOT / "runtime"
PLACEMENTS = ["on threads", "after a guard page", "before a guard page"]
MAX_RANK = 12
# A weft_tensor. DTYPES is in the order of weft_dtype.
_TENSOR = struct.Struct(f"<Q4i{MAX_RANK}q{MAX_RANK}q")


def _run(command, **options):
    done = subprocess.run(command, capture_output=True, timeout=120, **options)
    assert done.returncode == 0, f"{command[0]} gave {done.returncode}: {done.stderr.decode()}"
    return done.stdout


def emit_assembly(weft_cli, graph, target, folder):
    source, assembly = folder / "case.mlir", folder / "case.s"
    source.write_text(graph)
    _run([weft_cli, "compile", source, "--emit", "asm", "--target", target, "-o", assembly])
    return assembly


def _encode(array, order):
    if is_masked(array):
        return _encode(array.data, order) + _encode(get_mask(array), order)
    dense = array.transpose(order).copy()
    strides = [math.prod(dense.shape[order.index(axis) + 1 :]) for axis in range(array.ndim)]
    unused = [0] * (MAX_RANK - array.ndim)
    dtype = list(DTYPES.values()).index(array.dtype)
    fields = [0, dtype, array.ndim, 0, 0, *array.shape, *unused, *strides, *unused]
    return _TENSOR.pack(*fields) + dense.tobytes()


def _decode(stream):
    _, code, rank, _, _, *axes = _TENSOR.unpack(stream.read(_TENSOR.size))
    dtype, shape = list(DTYPES.values())[code], axes[:rank]
    if 0 in shape:
        return np.zeros(shape, dtype)
    strides = [stride * dtype.itemsize for stride in axes[MAX_RANK:][:rank]]
    return np.ndarray(shape, dtype, stream.read(math.prod(shape) * dtype.itemsize), 0, strides)


def _decode_like(stream, expected):
    data = _decode(stream)
    return join(data, _decode(stream)) if is_masked(expected) else data


class Toolchain:
    """Builds and runs programs for "host" or "aarch64-linux-gnu"."""

    def __init__(self, weft_cli, target, folder):
        self._weft_cli, self._target, self._folder = weft_cli, target, folder
        foreign = target != "host" and not target.startswith(platform.machine())
        self._clang = ["clang-22", *[f"--target={target}"] * foreign]
        self._launcher = ["qemu-aarch64"] * foreign
        sources = [Path(__file__).with_name("driver.c"), *RUNTIME.glob("*.c")]
        _run([*self._clang, "-O1", "-c", "-I", RUNTIME / "include", *sources], cwd=folder)
        self._objects = list(folder.glob("*.o"))

    def _execute(self, graph, calls, *arguments, folder=None):
        print(graph[:4000])
        assembly = emit_assembly(self._weft_cli, graph, self._target, folder or self._folder)
        program = assembly.with_suffix("")
        flags = ["-static", "-fuse-ld=lld", "-pthread", "-lm"]
        _run([*self._clang, assembly, *self._objects, *flags, "-o", program])
        orders = [memory_order(array) for array in calls[0]]
        encoded = b"".join(part for inputs in calls for part in map(_encode, inputs, orders))
        return _run([*self._launcher, program, *arguments], input=encoded)

    def memory(self, graph, inputs):
        """The bytes of arena, and of each worker's scratch, that one call needs."""
        return tuple(map(int, self._execute(graph, [inputs], "memory").split()))

    def outputs(self, graph, inputs, folder):
        """A list for each of PLACEMENTS, in which a masked output is its data and then its mask."""
        written = self._execute(graph, [inputs], folder=folder)
        stream, arrays = io.BytesIO(written), []
        while stream.tell() < len(written):
            arrays.append(_decode(stream))
        count = len(arrays) // len(PLACEMENTS)
        return [arrays[start : start + count] for start in range(0, len(arrays), count)]

    def check(self, case):
        stream = io.BytesIO(self._execute(case.graph, [call.inputs for call in case.calls]))
        for number, call in enumerate(case.calls):
            for placement in PLACEMENTS:
                outputs = [_decode_like(stream, expected) for expected in call.expected]
                assert_call_matches(outputs, call, f"call {number} {placement}")
