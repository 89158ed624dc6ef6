"""Views, and ops in place.

A graph has neither. So a view is a value that is made again whenever its base changes, and a change
to a view is scattered into its base.
"""

import functools
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from .._native import Buffer, Graph, Options, Program
from .._tensor import Tensor, is_tensor_like, share
from .._trace import current, mistake
from .._types import DType, category
from .building import Arguments, Result, apply, iota, op, tensor_of


def link(view: Tensor, base: Tensor, replay: Callable[[Tensor], Tensor]) -> None:
    view._base = base, replay
    if view._trace is base._trace:
        if base._views is None:
            base._views = WeakValueDictionary()
        base._views[id(view)] = view


def view_op(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """An op whose results are views of its first argument."""
    plain: Callable[..., Any] = op(function)

    @functools.wraps(function)
    def call(input: Any, *args: Any, **kwargs: Any) -> Any:
        base = tensor_of(share(input) if is_tensor_like(input) else input)

        def replay(x: Tensor, part: int | None = None) -> Any:
            made = plain(x, *args, **kwargs)
            if isinstance(made, tuple):
                return made if part is None else made[part]
            return apply("to", x, x.dtype) if made is x else made

        made = replay(base)
        if isinstance(made, Tensor):
            link(made, base, replay)
        else:
            for number, view in enumerate(made):
                link(view, base, functools.partial(replay, part=number))
        return made

    return call  # type: ignore[return-value]


@op
def _places(x: Tensor) -> Tensor:
    return apply("reshape", iota([x.numel()]), x.shape).to(x.device)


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
    if isinstance(x._data, Buffer):
        _overwrite(x._data, new._buffer())
        x._mask = new._mask
    else:
        x._data = new._data
    for view in list((x._views or {}).values()):
        assert view._base
        _store(view, view._base[1](x))


def assign(x: Tensor, new: Tensor) -> None:
    """`new` has the dtype and the shape of `x`."""
    if x._trace is not current.get():
        raise mistake("under weft.jit, only arguments and what is made of them can change in place")
    if x._base is None:
        _store(x, new)
        return
    base, replay = x._base
    count, room = x.numel(), base.numel()
    if isinstance(count, int) and isinstance(room, int) and count > room:
        raise mistake("cannot change an expanded tensor in place: clone it first")
    assign(base, _scattered(base, replay(_places(base)), new))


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
    def call(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        assign(self, fitted(function(self, *args, **kwargs), self, name))
        return self

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"In place: {function.__doc__}"
    return call
