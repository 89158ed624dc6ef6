"""Prepares a problem for each engine that Weft races. Each is imported only if asked for."""

import contextlib
import functools
import io
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.graph_text import memory_order
from benchmarks.standings import Call
from benchmarks.workloads import Problem

IREE_COMPILE_SECONDS = 120


class _InMemoryOrder(torch.nn.Module):
    """Takes each input with its axes as they lie in memory.

    ONNX has no strides. Left to NumPy, repacking a channels-last input would cost the peers more
    than a Transpose in their own graph does.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.function = problem.function
        self.orders = [memory_order(x.numpy()) for x in problem.inputs]

    def forward(self, *inputs: torch.Tensor) -> Any:
        pairs = zip(inputs, self.orders, strict=True)
        return self.function(*[x.permute(np.argsort(order).tolist()) for x, order in pairs])


@dataclass
class Entry:
    """What a peer is given: a problem, its threads, and a folder for its files."""

    problem: Problem
    threads: int
    folder: Path

    @functools.cached_property
    def arrays(self) -> list[Any]:
        """The inputs as the ONNX model takes them. They share the problem's memory."""
        return [x.numpy().transpose(memory_order(x.numpy())) for x in self.problem.inputs]

    @property
    def onnx(self) -> Path:
        if self.problem.onnx:
            return self.problem.onnx(False)
        if isinstance(self._exported, Exception):
            raise self._exported
        return self._exported

    @functools.cached_property
    def _exported(self) -> Path | Exception:
        """A failure is kept too, since it takes seconds and three peers ask."""
        path = self.folder / "model.onnx"
        model = _InMemoryOrder(self.problem).eval()
        inputs = tuple(map(torch.from_numpy, self.arrays))
        with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
            warnings.simplefilter("ignore")
            try:
                torch.onnx.export(
                    model, inputs, path, opset_version=20, external_data=False, verbose=False
                )
            except torch.onnx.OnnxExporterError as error:
                # Its own message is a request for a bug report. The first cause names the op.
                cause: BaseException = error
                while cause.__cause__:
                    cause = cause.__cause__
                return RuntimeError(f"cannot export to ONNX: {cause}")
        return path


def eager(entry: Entry) -> Call:
    return entry.problem.eager()


def masked(entry: Entry) -> Call:
    function = entry.problem.on_masked_tensors
    assert function
    # Each op warns that the API is a prototype.
    warnings.filterwarnings("ignore", "The PyTorch API of MaskedTensors")
    *data, mask = entry.problem.inputs
    # Ahead of the call, since this copies the data and the mask.
    tensors = [torch.masked.masked_tensor(x, mask) for x in data]
    return lambda: function(*tensors).to_tensor(0)


def inductor(entry: Entry) -> Call:
    return entry.problem.inductor()


def onnxruntime(entry: Entry) -> Call:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # By default it reports its use over the network.
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = entry.threads
    options.log_severity_level = 3
    session = ort.InferenceSession(entry.onnx, options, providers=["CPUExecutionProvider"])
    feed = {slot.name: x for slot, x in zip(session.get_inputs(), entry.arrays, strict=True)}
    return lambda: session.run(None, feed)


def openvino(entry: Entry) -> Call:
    # By default it reports its use over the network. Without this module it takes a silent stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino as ov

    settings = {
        "INFERENCE_NUM_THREADS": entry.threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        # Pinning would tie the calling thread, which all engines share, to one core.
        "ENABLE_CPU_PINNING": False,
    }
    request = ov.Core().compile_model(entry.onnx, "CPU", settings).create_infer_request()
    return lambda: request.infer(entry.arrays, share_inputs=True, share_outputs=True).to_tuple()


def _iree_tool(module: str, *arguments: str | Path) -> None:
    command = [sys.executable, "-m", f"iree.compiler.tools.{module}", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=IREE_COMPILE_SECONDS)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)


@functools.cache
def _iree_config(threads: int) -> Any:
    import iree.runtime as rt

    rt.flags.parse_flags(f"--task_topology_group_count={threads}")
    return rt.Config("local-task")


def iree(entry: Entry) -> Call:
    import iree.runtime as rt

    source, binary = entry.folder / "iree.mlir", entry.folder / "iree.vmfb"
    _iree_tool("import_onnx", entry.onnx, "-o", source)
    _iree_tool(
        "scripts.iree_compile",
        source,
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=host",
        "--iree-opt-level=O3",
        "-o",
        binary,
    )
    config = _iree_config(entry.threads)
    module = rt.VmModule.copy_buffer(config.vm_instance, binary.read_bytes())
    function = rt.load_vm_module(module, config)["main_graph"]

    def call() -> Any:
        results = function(*entry.arrays)
        return [x.to_host() for x in (results if isinstance(results, tuple) else [results])]

    return call


@dataclass(frozen=True)
class Peer:
    title: str
    package: str
    prepare: Callable[[Entry], Call]
    applies_to: Callable[[Problem], bool] = lambda problem: True


def _is_inference(problem: Problem) -> bool:
    return problem.step is None


PEERS = {
    "eager": Peer("eager", "torch", eager),
    "inductor": Peer("Inductor", "torch", inductor),
    "onnxruntime": Peer("ONNX Runtime", "onnxruntime", onnxruntime, _is_inference),
    "openvino": Peer("OpenVINO", "openvino", openvino, _is_inference),
    "iree": Peer("IREE", "iree-base-compiler", iree, _is_inference),
    "masked": Peer("torch.masked", "torch", masked, lambda p: p.on_masked_tensors is not None),
}
