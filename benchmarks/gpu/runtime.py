"""Weft's C runtime through ctypes. The structures are those of weft/abi.h and weft/runtime.h."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import torch

MAX_RANK = 12
HOST = -1
CPU, CUDA = 0, 1
BAD_INPUT, OUT_OF_MEMORY, DEVICE_ERROR = 1, 2, 4
# In the order of weft_dtype.
DTYPES = [
    torch.bool,
    *(torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.uint8, torch.uint16, torch.uint32, torch.uint64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
    *(torch.complex64, torch.complex128),
]


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *_fields(c_int32, "dtype rank device_kind device_index"),
        *_fields(c_int64 * MAX_RANK, "sizes strides"),
    )


class Parameter(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        *_fields(c_int32, "dtype rank device_kind packing"),
        ("sizes", c_int64 * MAX_RANK),
        ("order", c_int32 * MAX_RANK),
        *_fields(c_int32, "role device_index"),
    )


class Program(ctypes.Structure):
    _fields_ = (
        *_fields(c_int32, "abi_version input_count output_count reserved"),
        ("name", c_char_p),
        *_fields(POINTER(Parameter), "inputs outputs"),
        ("constant_bytes", c_int64),
        *_fields(c_void_p, "prepare plan run"),
        *_fields(c_int32, "gpu_count gpu_kernel_count gpu_capability gpu_driver_version"),
        *_fields(c_void_p, "gpus gpu_kernels ptx"),
    )


class RunOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("threads", c_int32),
        *_fields(c_void_p, "parallel parallel_context stream arena"),
        ("arena_bytes", c_size_t),
    )


class Failure(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def read_program(path: Path) -> Program:
    """A copy of the library's descriptor. The library stays loaded."""
    return Program.from_buffer_copy(Program.in_dll(ctypes.CDLL(str(path)), "weft_program_main"))


class Runtime:
    """The runtime, with one CUDA driver open and all work on its device 0."""

    def __init__(self, library: Path, driver: str) -> None:
        self._library = ctypes.CDLL(str(library))
        self._library.weft_last_error.restype = c_char_p
        self._driver = c_void_p()
        self._call("weft_cuda_open", driver.encode(), ctypes.byref(self._driver))

    def _call(self, name: str, *arguments: Any) -> None:
        status = getattr(self._library, name)(*arguments)
        if status != 0:
            raise Failure(status, self._library.weft_last_error().decode(errors="replace"))

    def _created(self, name: str, *arguments: Any) -> int:
        handle = c_void_p()
        self._call(name, self._driver, *arguments, ctypes.byref(handle))
        return handle.value or 0

    def create(self, program: Program) -> int:
        return self._created("weft_cuda_module_create", ctypes.byref(program))

    def destroy(self, module: int) -> None:
        self._library.weft_module_destroy(c_void_p(module))

    def plan(self, module: int, inputs: Any, outputs: Any) -> None:
        self._call("weft_module_plan", c_void_p(module), inputs, len(inputs), outputs, len(outputs))

    def run(self, module: int, inputs: Any, outputs: Any, stream: int) -> None:
        options = RunOptions(struct_size=ctypes.sizeof(RunOptions), stream=stream)
        tensors = inputs, len(inputs), outputs, len(outputs)
        self._call("weft_module_run", c_void_p(module), *tensors, ctypes.byref(options))

    def allocate(self, size: int, pinned: bool = False) -> int:
        name = "weft_cuda_allocate_pinned" if pinned else "weft_cuda_allocate"
        return self._created(name, 0, c_size_t(size))

    def free(self, address: int) -> None:
        self._library.weft_cuda_free(self._driver, c_void_p(address))

    def copy(self, target: int, source: int, size: int, stream: int, to_host: bool) -> None:
        """A copy to the host is over on return."""
        to_device, from_device = (HOST, 0) if to_host else (0, HOST)
        sides = c_void_p(target), to_device, c_void_p(source), from_device
        self._call(
            "weft_cuda_copy", self._driver, *sides, c_size_t(size), c_void_p(stream), int(to_host)
        )

    def wait(self, stream: int) -> None:
        self._call("weft_cuda_wait", self._driver, 0, c_void_p(stream))


def describe(tensors: Sequence[torch.Tensor], addresses: Sequence[int], parameters: Any) -> Any:
    """Each tensor is said to be on the device of its parameter."""
    described = (Tensor * len(tensors))()
    for number, (slot, x) in enumerate(zip(described, tensors, strict=True)):
        slot.data, slot.dtype, slot.rank = addresses[number], DTYPES.index(x.dtype), x.ndim
        slot.device_kind = parameters[number].device_kind
        slot.sizes[: x.ndim], slot.strides[: x.ndim] = x.shape, x.stride()
    return described
