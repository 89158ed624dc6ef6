"""Nested tuples, lists and dicts, as their leaves and a hashable form."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

# None for a leaf; (type, keys or None, children) for a container; (type, text, value) for the rest.
Form: TypeAlias = tuple[Any, Any, Any] | None

_CONTAINERS = (tuple, list, dict, slice)


def flatten(tree: Any, is_leaf: Callable[[Any], bool], leaves: list[Any]) -> Form:
    """Adds to `leaves`."""
    if is_leaf(tree):
        leaves.append(tree)
        return None
    if not isinstance(tree, _CONTAINERS):
        # 0.0 equals -0.0, and no NaN equals itself.
        if isinstance(tree, float | complex):
            return type(tree), repr(tree), None
        return type(tree), None, tree
    keys = tuple(tree) if isinstance(tree, dict) else None
    if isinstance(tree, slice):
        return slice, None, tuple(flatten(x, is_leaf, leaves) for x in _ends(tree))
    children = tree.values() if isinstance(tree, dict) else tree
    return type(tree), keys, tuple([flatten(child, is_leaf, leaves) for child in children])


def _ends(span: slice) -> tuple[Any, Any, Any]:
    return span.start, span.stop, span.step


def unflatten(form: Form, leaves: Iterator[Any]) -> Any:
    if form is None:
        return next(leaves)
    kind, keys, contents = form
    if not issubclass(kind, _CONTAINERS):
        if keys is None:
            return contents
        return float(keys) if issubclass(kind, float) else complex(keys)
    children = [unflatten(child, leaves) for child in contents]
    if keys is not None:
        return dict(zip(keys, children, strict=True))
    return kind(*children) if kind is slice or hasattr(kind, "_fields") else kind(children)


def leaf_names(form: Form, name: str) -> Iterator[str]:
    """The path to each leaf, as in "params.layers.0"."""
    if form is None:
        yield name
    elif issubclass(form[0], _CONTAINERS):
        kind, keys, children = form
        labels: Sequence[Any] = keys or getattr(kind, "_fields", range(len(children)))
        for label, child in zip(labels, children, strict=True):
            yield from leaf_names(child, f"{name}.{label}" if name else str(label))


def map_leaves(function: Callable[[Any], Any], tree: Any, is_leaf: Callable[[Any], bool]) -> Any:
    leaves: list[Any] = []
    form = flatten(tree, is_leaf, leaves)
    return unflatten(form, map(function, leaves)) if leaves else tree
