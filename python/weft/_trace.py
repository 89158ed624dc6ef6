"""The graph that this thread is building, and the user's line that each op comes from."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

import numpy as np

from . import _native
from ._native import Buffer, Error, Value

_PACKAGE = os.path.dirname(__file__) + os.sep


def users_line() -> str:
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


class Trace:
    """With an `origin`, that text stands for the user's line."""

    def __init__(self, origin: str | None = None, shows_folders: bool = True) -> None:
        self.graph = _native.Graph()
        self.origin, self.shows_folders = origin, shows_folders
        # One of the GPUs that the graph uses, if any. It chooses the driver.
        self.gpu = ""
        self._constants: dict[object, Value] = {}

    @contextmanager
    def active(self) -> Iterator[None]:
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)

    def where(self) -> str:
        if self.origin is not None:
            return self.origin
        return users_line() if self.shows_folders else os.path.basename(users_line())

    def build(self, op: str, *arguments: object, **options: object) -> Any:
        return _native.build(op, self.where(), *arguments, **options)

    def place(self, device: str) -> str:
        """The graph's name for a device, which leaves the driver out."""
        if device != "cpu":
            if self.gpu and self.gpu.split(":")[0] != device.split(":")[0]:
                raise mistake(f"one graph cannot use both {self.gpu} and {device}")
            self.gpu = self.gpu or device
        return device.replace("-emulated", "")

    def constant(self, buffer: Buffer) -> Value:
        """One value for equal elements, since an array may have changed between two uses."""
        on_cpu = buffer if buffer.device == "cpu" else buffer.copy_to("cpu")
        digest = hashlib.sha256(np.ravel(on_cpu.numpy()).view(np.uint8).data).digest()
        key = digest, buffer.dtype, buffer.shape, buffer.strides, buffer.device
        if key not in self._constants:
            value = self.graph.constant(on_cpu)
            if buffer.device != "cpu":
                value = self.build("to_device", value, self.place(buffer.device), None)
            self._constants[key] = value
        return self._constants[key]


current: ContextVar[Trace | None] = ContextVar("weft_trace", default=None)


def mistake(message: str) -> Error:
    """An error that starts with the user's line."""
    trace = current.get()
    where = trace.where() if trace else users_line()
    return Error(message if message.startswith(where) else f"{where}: {message}")


def owner(trace: Trace | None) -> Trace:
    """The trace of a value that is about to be used, which must still be going on."""
    if trace is None or trace is not current.get():
        raise mistake("this value was traced by another call of weft.jit: return it from there")
    return trace
