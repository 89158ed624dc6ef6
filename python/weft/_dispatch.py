"""From a call's arguments to the compiled graph that takes them."""

import os
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _tree
from ._native import Options, Program
from ._tensor import Tensor, is_tensor_like, share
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
        if self.traced.changed:
            _check_apart(inputs, self.traced.changed)
        for number in self.traced.changed:
            inputs[number]._refreshed()
        results = iter(self.traced.tensors(self.run(tuple(inputs))))
        returned = _tree.unflatten(self.traced.form, results)
        for number, new in zip(self.traced.changed, results, strict=True):
            if isinstance(given[number], np.ma.MaskedArray):
                given[number][...] = new.numpy()
            elif new.is_masked and not isinstance(given[number], Tensor):
                raise mistake("only a weft.Tensor or a numpy.ma array can take a mask in place")
            else:
                inputs[number]._assign(new)
        return returned


def _extent(x: Tensor) -> tuple[int, int]:
    """The addresses that its elements lie between."""
    own = x._buffer()
    if 0 in own.shape:
        return 0, 0
    width = own.dtype.itemsize
    spans = [(n - 1) * stride * width for n, stride in zip(own.shape, own.strides, strict=True)]
    low, high = sum(min(span, 0) for span in spans), sum(max(span, 0) for span in spans)
    return own.address + low, own.address + high + width


def _overlap(x: Tensor, y: Tensor) -> bool:
    """For tensors whose bases' extents do. It says yes where it cannot tell."""
    first, second = _base(x), _base(y)
    if x._view and y._view and first is second:
        return bool(np.isin(*(view.places().cpu().numpy() for view in (x._view, y._view))).any())
    if first.device != "cpu" or second.device != "cpu":
        return first.device == second.device
    arrays: Any = first._buffer().numpy(), second._buffer().numpy()
    return bool(np.may_share_memory(arrays[0], arrays[1], max_work=100_000))  # type: ignore[arg-type]


def _base(x: Tensor) -> Tensor:
    return x._view.base if x._view else x


def _check_apart(inputs: Sequence[Tensor], changed: Sequence[int]) -> None:
    """The graph was traced as if no two inputs shared an element."""
    extents = [_extent(_base(x)) for x in inputs]
    for number in changed:
        low, high = extents[number]
        for other, (start, end) in enumerate(extents):
            is_near = start < high and low < end and other != number
            if is_near and _overlap(inputs[number], inputs[other]):
                raise mistake("an argument that is changed in place overlaps another: clone one")


def inputs_of(args: Any, kwargs: Any) -> tuple[_tree.Form, list[Tensor], list[Any]]:
    """The form of a call, its tensors, and those as the caller has them."""
    given: list[Any] = []
    form = _tree.flatten((args, kwargs), is_tensor_like, given)
    inputs = [share(x) for x in given]
    for x in inputs:
        if x._trace:
            owner(x._trace)
    return form, inputs, given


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
