"""Running a Python function on traced tensors, to get its graph."""

import enum
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _tree
from ._native import Buffer, Error, Graph
from ._size import Size
from ._tensor import Tensor, holding, is_tensor_like, share, traced, value_of
from ._trace import Trace, mistake

# For an input's name: a name for each dynamic size, and None for each static one.
Dynamic: TypeAlias = Mapping[str, Sequence[str | None]]

# What a function may return beside tensors and containers. Every call gives the same object, so it
# must not change, or hold a traced tensor.
_PLAIN = int, float, complex, str, bytes, type(None), type(...), type, range, enum.Enum, np.dtype


@dataclass(frozen=True)
class Traced:
    graph: Graph
    gpu: str
    # Of what the function returned. Its leaves are the first outputs.
    form: _tree.Form
    # For each output, whether it is masked.
    masked: tuple[bool, ...]
    # The inputs that were changed in place. Their new values are the last outputs.
    changed: tuple[int, ...]

    def tensors(self, buffers: list[Buffer]) -> list[Tensor]:
        parts = iter(buffers)
        return [holding(next(parts), next(parts) if masked else None) for masked in self.masked]


def _distinct(names: list[str]) -> list[str]:
    taken: set[str] = set()
    for number, name in enumerate(names):
        while name in taken or f"{name}.mask" in taken or not name:
            name += "_"
        taken |= {name, f"{name}.mask"}
        names[number] = name
    return names


def input_names(function: Callable[..., Any], form: _tree.Form) -> list[str]:
    """`form` is that of (args, kwargs)."""
    assert form
    (_, _, positional), keywords = form[2]
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        parameters = []
    labels = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    labels += [f"input{number}" for number in range(len(labels), len(positional))]
    pairs = [*zip(positional, labels, strict=False), (keywords, "")]
    return _distinct([name for own, label in pairs for name in _tree.leaf_names(own, label)])


def declared_shapes(
    names: Sequence[str], inputs: Sequence[Tensor], dynamic: Dynamic
) -> list[tuple[int | str, ...]]:
    if unknown := [name for name in dynamic if name not in names]:
        raise mistake(f"`dynamic` names '{unknown[0]}', but the inputs are {', '.join(names)}")
    shapes = []
    for name, tensor in zip(names, inputs, strict=True):
        sizes = dynamic.get(name, [None] * tensor.ndim)
        if len(sizes) != tensor.ndim:
            raise mistake(
                f"`dynamic` gives '{name}' {len(sizes)} axes, but it has the shape {tensor.shape}"
            )
        shapes.append(tuple(own or size for own, size in zip(sizes, tensor.shape, strict=True)))
    return shapes


def _is_result(given: object) -> bool:
    return is_tensor_like(given) or isinstance(given, Size)


def trace_call(
    function: Callable[..., Any],
    form: _tree.Form,
    inputs: Sequence[Tensor],
    dynamic: Dynamic,
    *,
    origin: str | None = None,
    portable: bool = False,
) -> Traced:
    """A `portable` graph is row-major, names no folder, and names devices only if it uses a GPU."""
    trace = Trace(origin, shows_folders=not portable)
    names = input_names(function, form)
    shapes = declared_shapes(names, inputs, dynamic)

    def place(device: str) -> str:
        return "default" if portable and device == "cpu" and not trace.gpu else trace.place(device)

    for tensor in inputs:
        trace.place(tensor.device)
    with trace.active():
        arguments = []
        for name, shape, x in zip(names, shapes, inputs, strict=True):
            like = None if portable else x._buffer()
            try:
                value = trace.graph.input(name, x.dtype, shape, x.is_masked, place(x.device), like)
            except Error as error:
                raise mistake(str(error)) from None
            arguments.append(traced(value, trace, x.device))
        before = [x._elements for x in arguments]
        args, kwargs = _tree.unflatten(form, iter(arguments))

        leaves: list[Any] = []
        result = _tree.flatten(function(*args, **kwargs), _is_result, leaves)
        for kind in _tree.constant_types(result):
            if not issubclass(kind, _PLAIN):
                raise TypeError(
                    "a function under weft.jit must return tensors, numbers and strings, or "
                    f"tuples, lists, dicts and dataclasses of them, got {kind.__name__}"
                )
        outputs = [
            traced(trace.graph.from_size(x._value), trace, "cpu")
            if isinstance(x, Size)
            else share(x)
            for x in leaves
        ]
        changed = tuple(i for i, x in enumerate(arguments) if x._elements is not before[i])
        labels = [*_tree.leaf_names(result, "output"), *(f"{names[i]}.new" for i in changed)]
        outputs += [arguments[i] for i in changed]
        for label, x in zip(_distinct(labels), outputs, strict=True):
            order = range(x.ndim if portable else 0)
            trace.graph.output(label, value_of(x, trace), place(x.device), list(order))
    return Traced(trace.graph, trace.gpu, result, tuple(x.is_masked for x in outputs), changed)
