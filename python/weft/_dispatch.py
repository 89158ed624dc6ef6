"""From a call's arguments to the compiled graph that takes them."""

import os
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _tree
from ._native import Options, Program
from ._tensor import Tensor, share
from ._trace import mistake, owner
from ._tracing import Dynamic, Traced, declared_shapes, input_names, trace_call

Key = TypeVar("Key")
Item = TypeVar("Item")

# The graphs that one function keeps. Their code stays in the cache.
CAPACITY = 128


def remember(known: dict[Key, Item], key: Key, item: Item) -> None:
    """Forgets the oldest beyond CAPACITY."""
    known[key] = item
    for old in list(known)[:-CAPACITY]:
        known.pop(old, None)


class Compiled:
    def __init__(self, traced: Traced, options: dict[str, Any]) -> None:
        self.traced = traced
        settings = Options(device=traced.gpu or "cpu", **options)
        self.run = Program(traced.graph, settings).run if traced.masked else lambda _: []
        self.gives_one_plain_tensor = traced.form is None and traced.masked == (False,)

    def call(self, inputs: Sequence[Tensor], given: Sequence[Any]) -> Any:
        """`given` are the inputs as the caller has them."""
        results = iter(self.traced.tensors(self.run(tuple(inputs))))
        returned = _tree.unflatten(self.traced.form, results)
        for number in self.traced.changed:
            _check_can_change(inputs[number], inputs)
        for number, new in zip(self.traced.changed, results, strict=True):
            if isinstance(given[number], np.ma.MaskedArray):
                given[number][...] = new.numpy()
            elif new.is_masked and not isinstance(given[number], Tensor):
                raise mistake("only a weft.Tensor or a numpy.ma array can take a mask in place")
            else:
                inputs[number]._assign(new)
        return returned


def _check_can_change(tensor: Tensor, inputs: Sequence[Tensor]) -> None:
    if tensor.numel() and sum(x.data_ptr() == tensor.data_ptr() for x in inputs) > 1:
        raise mistake("an argument that is changed in place was also given as another argument")


def concrete(given: object) -> Tensor:
    tensor = share(given)
    if tensor._trace:
        owner(tensor._trace)
    return tensor


class Dispatcher:
    """The graphs of one function. Any number of threads may use it."""

    def __init__(
        self,
        function: Callable[..., Any],
        options: dict[str, Any],
        dynamic: Dynamic,
        origin: str | None = None,
    ) -> None:
        self.function, self.options, self.dynamic, self.origin = function, options, dynamic, origin
        self._known: dict[Hashable, Compiled] = {}
        # One for each process, since a fork may leave the parent's taken.
        self._locks: dict[int, Any] = {}

    def find(self, form: _tree.Form, inputs: Sequence[Tensor]) -> Compiled:
        """`form` is that of (args, kwargs)."""
        shapes: list[Any] = [x.shape for x in inputs]
        if self.dynamic:
            shapes = declared_shapes(input_names(self.function, form), inputs, self.dynamic)
        key = form, *shapes, *[(x.dtype, x.device, x.is_masked) for x in inputs]
        try:
            compiled = self._known.get(key)
        except TypeError as error:
            raise TypeError(f"an argument that is no tensor must be hashable: {error}") from None
        if compiled:
            return compiled
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            compiled = self._known.get(key) or Compiled(
                trace_call(self.function, form, inputs, self.dynamic, origin=self.origin),
                self.options,
            )
            remember(self._known, key, compiled)
        return compiled
