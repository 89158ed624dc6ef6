"""Views, and ops in place.

A graph has neither. So a view is a value that is made again whenever its base changes, and a change
to a view is scattered into its base.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from .. import _tree
from .._native import Buffer, Graph, Options, Program
from .._tensor import Tensor, is_tensor_like, share
from .._trace import current, mistake
from .._types import DType, category
from .building import Arguments, Result, apply, iota, op, tensor_of

# Beyond this many, a view's steps become one gather.
_MOST_STEPS = 8


@dataclass
class View:
    """How a view is made. Its base is no view, so a chain of them keeps only the ends alive."""

    base: Tensor
    steps: list[Callable[[Tensor], Tensor]]
    # Whether it may show one element of the base several times.
    repeats: bool = False

    def of(self, x: Tensor) -> Tensor:
        for step in self.steps:
            x = step(x)
        return x

    def places(self) -> Tensor:
        """For each element, its row-major position in the base."""
        return self.of(_places(self.base))


def _link(view: Tensor, parent: Tensor, step: Callable[[Tensor], Tensor]) -> None:
    last = parent._view or View(parent, [])
    own = view._view = View(last.base, [*last.steps, step], last.repeats)
    if len(own.steps) > _MOST_STEPS:
        own.steps = [functools.partial(_gathered, places=own.places())]
    if view._trace is own.base._trace:
        vars(own.base).setdefault("_views", WeakValueDictionary())[id(view)] = view


def view_op(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """An op whose results are views of its first argument."""
    plain: Callable[..., Any] = op(function)

    @functools.wraps(function)
    def call(input: Any, *args: Any, **kwargs: Any) -> Any:
        parent = tensor_of(share(input) if is_tensor_like(input) else input)
        args, kwargs = _tree.copied((args, kwargs), is_tensor_like)

        def step(x: Tensor, part: int | None = None) -> Any:
            made = plain(x, *args, **kwargs)
            if isinstance(made, tuple):
                return made if part is None else made[part]
            return apply("to", x, x.dtype) if made is x else made

        made = step(parent)
        if isinstance(made, Tensor):
            _link(made, parent, step)
        else:
            for number, view in enumerate(made):
                _link(view, parent, functools.partial(step, part=number))
        return made

    return call  # type: ignore[return-value]


def pair(copy: Tensor, original: Tensor) -> None:
    """For a traced copy that would be the original itself, if that had the right layout."""
    base = original._view.base if original._view else original
    copy._twins = base._twins = base._twins or WeakValueDictionary({id(base): base})
    copy._twins[id(copy)] = copy


@op
def _places(x: Tensor) -> Tensor:
    return apply("reshape", iota([x.numel()]), x.shape).to(x.device)


@op
def _gathered(base: Tensor, places: Tensor) -> Tensor:
    taken = apply("index_select", apply("ravel", base), 0, apply("ravel", places))
    return apply("reshape", taken, places.shape)


@op
def _scattered(base: Tensor, places: Tensor, new: Tensor) -> Tensor:
    flat = [apply("ravel", x) for x in (base, places, new)]
    return apply("reshape", apply("scatter", flat[0], 0, *flat[1:], None), base.shape)


@functools.lru_cache(maxsize=64)
def _copier(dtype: DType, rank: int, device: str) -> Program:
    graph = Graph()
    x = graph.input("new", dtype, [f"n{axis}" for axis in range(rank)], False, "default", None)
    graph.output("tensor", x, "default", [])
    return Program(graph, Options(device=device))


def _overwrite(target: Buffer, source: Buffer) -> None:
    if not target.writable:
        raise mistake("cannot change a read-only array in place")
    if target.device == "cpu":
        target.numpy()[...] = source.numpy()
    else:
        copier = _copier(target.dtype, len(target.shape), target.device)
        copier.run_into([source], [target], 0, 0)
        copier.wait()


def _store(x: Tensor, new: Tensor) -> None:
    if not isinstance(x._elements, Buffer):
        x._elements = new._elements
        return
    _overwrite(x._elements, new._buffer())
    x._validity = new._validity
    if x._loan:
        x._loan.count_change()


def _is_expanded(x: Tensor) -> bool:
    if x._trace or 0 in x.shape:
        return False
    return any(size > 1 and not stride for size, stride in zip(x.shape, x.stride(), strict=True))


def assign(x: Tensor, new: Tensor) -> None:
    """`new` has the dtype and the shape of `x`."""
    view = x._view
    base = view.base if view else x
    if base._trace is not current.get():
        raise mistake("under weft.jit, only arguments and what is made of them can change in place")
    if (view and view.repeats) or _is_expanded(base):
        raise mistake("cannot change an expanded tensor in place: clone it first")
    if base._trace and base._twins and len(base._twins) > 1:
        raise mistake(
            "under weft.jit it is not known whether contiguous() copies, so neither its input nor "
            "its result can change in place: use clone(memory_format=...)"
        )
    _store(base, _scattered(base, view.places(), new) if view else new)
    # Unlike values(), this is one step, so another thread may be taking a view.
    for reference in base._views.valuerefs() if base._views else ():
        if (own := reference()) is not None and own._view:
            _store(own, own._view.of(base))


def refreshed(x: Tensor) -> Tensor:
    """For a change that is worked out from `x`, whose base NumPy or PyTorch may have written."""
    if x._view and not x._trace and not current.get():
        _store(x, x._view.of(x._view.base))
    return x


def fitted(result: Tensor, x: Tensor, name: str) -> Tensor:
    """What `x` becomes when the op that gave `result` is done in place."""
    if category(result.dtype) > category(x.dtype):
        raise mistake(f"{name}: the result must fit the dtype {x.dtype}, got {result.dtype}")
    if result.ndim != x.ndim or any(
        isinstance(got, int) and isinstance(own, int) and got != own
        for got, own in zip(result.shape, x.shape, strict=True)
    ):
        raise mistake(f"{name}: the result must have the shape {x.shape}, got {result.shape}")
    if result.device != x.device:
        raise mistake(f"{name}: the result must be on {x.device}, got {result.device}")
    result = result.to(x.dtype)
    return apply("broadcast_to", result, x.shape) if x._trace else result


def in_place(function: Callable[..., Tensor], name: str) -> Callable[..., Tensor]:
    @functools.wraps(function)
    def call(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        assign(self, fitted(function(refreshed(self), *args, **kwargs), self, name))
        return self

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"In place: {function.__doc__}"
    return call
