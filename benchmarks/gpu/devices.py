"""Where the tensors are. `Card` is all of the bundle's code that only a real GPU can run."""

import abc
import contextlib
import ctypes
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

from benchmarks.gpu.runtime import Runtime
from benchmarks.standings import Call

_NON_BLOCKING_STREAM = 1
_GLOBAL_CAPTURE = 0


class Device(abc.ABC):
    # What PyTorch calls the device of the tensors that stand for the GPU's.
    torch_name: str

    def __init__(self, bundle: Path, driver: str) -> None:
        self.runtime = Runtime(bundle / "libweft_runtime.so", driver)
        self._driver = ctypes.CDLL(driver)
        self._allocations: list[int] = []

    def _cu(self, name: str, *arguments: object) -> None:
        code = getattr(self._driver, name)(*arguments)
        if code != 0:
            raise RuntimeError(f"{name} gave CUDA error {code}")

    def _created(self, name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self._cu(name, ctypes.byref(handle), *arguments)
        return handle

    def _allocate(self, size: int, pinned: bool = False) -> int:
        self._allocations.append(self.runtime.allocate(size, pinned))
        return self._allocations[-1]

    def describe(self) -> str:
        name, version = ctypes.create_string_buffer(256), ctypes.c_int()
        self._cu("cuDeviceGetName", name, len(name), 0)
        self._cu("cuDriverGetVersion", ctypes.byref(version))
        major, minor = divmod(version.value // 10, 100)
        return f"{name.value.decode()}, a driver for CUDA {major}.{minor}"

    def pinned(self, size: int) -> torch.Tensor:
        """Bytes that last until `release`."""
        memory = (ctypes.c_uint8 * size).from_address(self._allocate(size, pinned=True))
        return torch.frombuffer(memory, dtype=torch.uint8)

    def release(self) -> None:
        while self._allocations:
            self.runtime.free(self._allocations.pop())

    def wait(self) -> None:
        self.runtime.wait(self.stream)

    @contextlib.contextmanager
    def captured(self, call: Call) -> Iterator[Callable[[], None]]:
        """Captures the call from the side stream, as torch.cuda.graph would, to launch it later."""
        stream, graph = ctypes.c_void_p(self.stream), ctypes.c_void_p()
        self._cu("cuStreamBeginCapture_v2", stream, _GLOBAL_CAPTURE)
        try:
            call()
        finally:
            self._cu("cuStreamEndCapture", stream, ctypes.byref(graph))
        executable = self._created("cuGraphInstantiateWithFlags", graph, ctypes.c_uint64(0))
        yield lambda: self._cu("cuGraphLaunch", executable, stream)
        self.wait()
        self._cu("cuGraphExecDestroy", executable)
        self._cu("cuGraphDestroy", graph)

    @property
    @abc.abstractmethod
    def stream(self) -> int:
        """The current one."""

    @abc.abstractmethod
    def side_stream(self) -> contextlib.AbstractContextManager[object]:
        """Makes current a stream that does not synchronise with the default one."""

    @abc.abstractmethod
    def delay(self) -> None:
        """Holds the stream up, so that work on a wrong stream would overtake it."""

    @abc.abstractmethod
    def address(self, tensor: torch.Tensor) -> int:
        """Where the GPU finds the tensor, with its present values."""

    @abc.abstractmethod
    def collect(self, tensor: torch.Tensor) -> None:
        """Lets PyTorch see what the GPU has written to the tensor."""

    @abc.abstractmethod
    def time(self, call: Call, count: int) -> list[float]:
        """The seconds that each of `count` calls in a row takes."""


class Card(Device):
    torch_name = "cuda:0"

    def __init__(self, bundle: Path) -> None:
        super().__init__(bundle, "libcuda.so.1")
        torch.cuda.synchronize()  # Starts PyTorch's CUDA, or says what it lacks.

    @property
    def stream(self) -> int:
        return torch.cuda.current_stream().cuda_stream

    def side_stream(self) -> contextlib.AbstractContextManager[object]:
        torch.cuda.synchronize()
        return torch.cuda.stream(torch.cuda.Stream())  # type: ignore[no-untyped-call]

    def delay(self) -> None:
        torch.cuda._sleep(2_000_000)  # type: ignore[no-untyped-call]

    def address(self, tensor: torch.Tensor) -> int:
        return tensor.data_ptr()

    def collect(self, tensor: torch.Tensor) -> None:
        pass

    def time(self, call: Call, count: int) -> list[float]:
        event = torch.cuda.Event
        events = [event(enable_timing=True) for _ in range(count + 1)]  # type: ignore[no-untyped-call]
        # The first call is not timed. While it runs, the host gets ahead of the GPU.
        for mark in events:
            call()
            mark.record()
        torch.cuda.synchronize()
        return [start.elapsed_time(end) / 1e3 for start, end in itertools.pairwise(events)]


class StandIn(Device):
    """PyTorch cannot use the stand-in driver, so CPU tensors get a twin in its memory."""

    torch_name = "cpu"

    def __init__(self, bundle: Path, driver: Path) -> None:
        super().__init__(bundle, str(driver))
        self._cu("cuCtxSetCurrent", self._created("cuDevicePrimaryCtxRetain", 0))
        self._side = self._created("cuStreamCreate", _NON_BLOCKING_STREAM).value or 0
        self._stream = 0
        # By a storage's address. Holding the storage keeps that address from being used again.
        self._twins: dict[int, tuple[int, torch.UntypedStorage]] = {}

    @property
    def stream(self) -> int:
        return self._stream

    @contextlib.contextmanager
    def side_stream(self) -> Iterator[None]:
        self.wait()
        self._stream = self._side
        try:
            yield
        finally:
            self._stream = 0

    def delay(self) -> None:
        """The stand-in holds all work back until someone waits for it."""

    def address(self, tensor: torch.Tensor) -> int:
        storage = tensor.untyped_storage()
        host, size = storage.data_ptr(), storage.nbytes()
        if host not in self._twins:
            self._twins[host] = self._allocate(size), storage
        twin, _ = self._twins[host]
        self.runtime.copy(twin, host, size, self.stream, to_host=False)
        return twin + int(tensor.storage_offset()) * tensor.element_size()

    def collect(self, tensor: torch.Tensor) -> None:
        twin, storage = self._twins[tensor.untyped_storage().data_ptr()]
        self.runtime.copy(storage.data_ptr(), twin, storage.nbytes(), self.stream, to_host=True)

    def release(self) -> None:
        super().release()
        self._twins.clear()

    def time(self, call: Call, count: int) -> list[float]:
        marks = [time.perf_counter()]
        for _ in range(count):
            call()
            self.wait()
            marks.append(time.perf_counter())
        return [end - start for start, end in itertools.pairwise(marks)]
