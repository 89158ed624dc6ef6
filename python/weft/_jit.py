"""weft.jit, and the functions that it gives."""

from __future__ import annotations

import functools
import os
import types
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypedDict, TypeVar, Unpack, overload

from . import _export, _tree
from ._dispatch import Compiled, Dispatcher, inputs_of, remember
from ._native import Options, signature
from ._tensor import Tensor, holding, is_tensor_like, share
from ._trace import current, mistake
from ._tracing import Dynamic, Traced, trace_call

Result = TypeVar("Result")

_tracing = current.get


class Function(Generic[Result]):
    """A function from `weft.jit`. Any number of threads may call it at once."""

    def __init__(
        self, function: Callable[..., Result], dynamic: Dynamic, options: dict[str, Any]
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._dispatcher = Dispatcher(function, options, dynamic)
        # For calls whose arguments are all positional and not nested, by their exact shapes.
        self._quick: dict[bytes | None, Compiled] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Result:
        if _tracing():
            args, kwargs = _tree.map_leaves(share, (args, kwargs), is_tensor_like)
            return self._function(*args, **kwargs)
        key = None if kwargs else signature(args)
        compiled = self._quick.get(key)
        result: Any
        if compiled is None:
            form, inputs, given = inputs_of(args, kwargs)
            compiled = self._dispatcher.find(form, inputs)
            if key is not None and not compiled.traced.changed:
                remember(self._quick, key, compiled)
            result = compiled.call(inputs, given)
        elif compiled.gives_one_plain_tensor:
            result = holding(compiled.run(args)[0])
        else:
            tensors = compiled.traced.tensors(compiled.run(args))
            result = _tree.unflatten(compiled.traced.form, iter(tensors))
        return result  # type: ignore[no-any-return]

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Result]:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        name: str = getattr(self._function, "__qualname__", "")
        if getattr(self._function, "__globals__", {}).get(name) is self:
            return name
        return Function, (self._function, self._dispatcher.dynamic, self._dispatcher.options)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """Says which ops share a kernel for these arguments, and what is stored and why."""
        return self._describe(args, kwargs, as_picture=False)

    def draw(self, *args: Any, **kwargs: Any) -> str:
        """As `explain`, but gives a picture in SVG."""
        return self._describe(args, kwargs, as_picture=True)

    def export(
        self,
        path: str | os.PathLike[str],
        *args: Any,
        target: str = "",
        name: str | None = None,
        header: str | os.PathLike[str] | None = None,
    ) -> None:
        """Writes the graph for these arguments as a library with a C header, or as dialect text.

        Only the tensors' dtypes and shapes matter. The library takes and gives row-major ones.

        Args:
            path: Its suffix says what to write: .so, .so.1, .a, .o or .mlir.
            target: As for `weft compile`. By default, all CPUs of this machine's architecture.
            name: What the C names start with. By default NAME, for libNAME.so.
            header: By default, `path` with the suffix .h.
        """
        traced, _ = self._trace(args, {}, portable=True)
        options: dict[str, Any] = self._dispatcher.options | {
            "target": target,
            "device": traced.gpu,
        }
        _export.write(traced.graph, Options(**options), path, name, header)

    def _trace(self, args: Any, kwargs: Any, portable: bool) -> tuple[Traced, list[Tensor]]:
        form, inputs, _ = inputs_of(args, kwargs)
        dynamic = self._dispatcher.dynamic
        return trace_call(self._function, form, inputs, dynamic, portable=portable), inputs

    def _describe(self, args: Any, kwargs: Any, as_picture: bool) -> str:
        traced, inputs = self._trace(args, kwargs, portable=False)
        parts = [part for x in inputs for part in (x._buffer(), x._validity) if part]
        options = Options(device=traced.gpu or "cpu", **self._dispatcher.options)
        return traced.graph.describe(options, parts if self._dispatcher.dynamic else [], as_picture)


class _Options(TypedDict, total=False):
    threads: int
    target: str
    fuse: bool
    tf32: bool
    precise: bool


@overload
def jit(
    function: Callable[..., Result], *, dynamic: Dynamic | None = None, **options: Unpack[_Options]
) -> Function[Result]: ...
@overload
def jit(
    function: None = None, *, dynamic: Dynamic | None = None, **options: Unpack[_Options]
) -> Callable[[Callable[..., Result]], Function[Result]]: ...
def jit(
    function: Callable[..., Any] | None = None,
    *,
    dynamic: Dynamic | None = None,
    **options: Unpack[_Options],
) -> Any:
    """Compiles a function of Weft's ops as one graph. It also works as a decorator.

    The function is run once for each new kind of call, on tensors that hold no elements. Arrays and
    tensors among the arguments, also in tuples, lists, dicts and dataclasses, are the graph's
    inputs. Any other argument, and whatever else the function reads, is a constant of that graph.

    Args:
        dynamic: For an argument's name, a name for each size that may change between calls, and
            None for the others: {"x": ("batch", None)}. Sizes with one name must be equal.
        options: `threads`, `target`, `fuse`, `tf32` and `precise`, as for `weft.load`.
    """
    if unknown := options.keys() - _Options.__optional_keys__:
        raise TypeError(f"jit() got an unexpected keyword argument {min(unknown)!r}")
    if function is None:
        return functools.partial(jit, dynamic=dynamic, **options)
    if not callable(function):
        raise TypeError(f"expected a function, got {type(function).__name__}")
    if dynamic and not isinstance(dynamic, Mapping):
        raise mistake(f'expected `dynamic` such as {{"x": ("batch", None)}}, got {dynamic!r}')
    sizes = {name: tuple(own) for name, own in (dynamic or {}).items()}
    return Function(function, sizes, dict(options))
