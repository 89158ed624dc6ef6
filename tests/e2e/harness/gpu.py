"""Runs cases through the stand-in CUDA driver, and assembles the PTX that it was given."""

import ctypes
import functools
import re
import subprocess
import tempfile
from pathlib import Path

from harness import jit
from harness.compare import assert_call_matches, assert_matches
from harness.memory import place
from harness.paths import BUILD

ARCHITECTURES = ["sm_80", "sm_90"]


@functools.cache
def _driver():
    driver = ctypes.CDLL(str(BUILD / "lib/libweft_cuda_emulator.so"))
    driver.weft_emulator_count.restype = ctypes.c_int64
    driver.weft_emulator_last_image.restype = ctypes.c_char_p
    return driver


def count(name):
    """One of the stand-in's totals, over this process."""
    total = _driver().weft_emulator_count(name.encode())
    assert total >= 0, name
    return total


def assemble(ptx, architecture, *flags):
    """Gives the bytes that each function spills."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "case.ptx"
        source.write_text(ptx)
        command = [BUILD / "bin/ptxas", "-v", "-arch", architecture, *flags, source]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, f"ptxas refuses it for {architecture}: {done.stderr[:3000]}"
    pattern = r"properties for (\S+)\n.* (\d+) bytes spill stores, (\d+) bytes spill loads"
    spills = {name: int(a) + int(b) for name, a, b in re.findall(pattern, done.stderr)}
    assert set(re.findall(r"\.entry (\S+?)\(", ptx)) <= set(spills), done.stderr
    return spills


def emit_ptx(graph, *options):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "case.mlir"
        source.write_text(graph)
        command = [BUILD / "bin/weft", "compile", source, "--emit", "ptx", *options]
        done = subprocess.run(command, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Model:
    """A graph on the emulated GPU. Each call runs twice, and ptxas gets each variant's code."""

    def __init__(self, graph, **options):
        self._loads = count("cuModuleLoadDataEx")
        self._model = jit.load(graph, device="cuda-emulated", **options)
        self._assemble_new_code()

    def _assemble_new_code(self):
        loads, self._loads = self._loads, count("cuModuleLoadDataEx")
        if loads != self._loads:
            for architecture in ARCHITECTURES:
                assemble(_driver().weft_emulator_last_image().decode(), architecture)

    def __call__(self, *inputs):
        self._loads = count("cuModuleLoadDataEx")
        first, second = (jit.outputs(self._model, inputs) for _ in range(2))
        self._assemble_new_code()
        for pair in zip(second, first, strict=True):
            assert_matches(*pair, label="with the threads in another order")
        return first

    def verify(self, *inputs):
        return self._model.verify(*inputs)


def check(case, layout="declared", verify=False, tf32=False, **options):
    model = Model(case.graph, tf32=tf32, **options)
    for number, call in enumerate(case.calls):
        inputs = [place(array, layout, at_end=number % 2) for array in call.inputs]
        assert_call_matches(model(*inputs), call.on_gpu(tf32), f"call {number}")
        if verify:
            jit.assert_verifies(model, inputs)
