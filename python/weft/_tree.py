"""Nested tuples, lists, dicts and dataclasses, as their leaves and a hashable form."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

# None for a leaf; (type, keys or None, children) for a container; (type, text, value) for the rest.
# A key is a string or a form, so that 1 and True differ.
Form: TypeAlias = tuple[Any, Any, Any] | None

_BUILT_IN = (tuple, list, dict, slice)


def is_container(kind: type) -> bool:
    return issubclass(kind, _BUILT_IN) or hasattr(kind, "__dataclass_fields__")


def flatten(tree: Any, is_leaf: Callable[[Any], bool], leaves: list[Any]) -> Form:
    """Adds to `leaves`."""
    if is_leaf(tree):
        leaves.append(tree)
        return None
    kind, keys = type(tree), None
    if isinstance(tree, tuple | list):
        children: Any = tree
    elif kind is slice:
        children = tree.start, tree.stop, tree.step
    elif is_container(kind):
        items = tree if isinstance(tree, dict) else _attributes(tree)
        keys = tuple([k if type(k) is str else flatten(k, lambda _: False, []) for k in items])
        children = items.values()
    elif isinstance(tree, float | complex):
        # 0.0 equals -0.0, and no NaN equals itself.
        return kind, repr(float(tree) if isinstance(tree, float) else complex(tree)), None
    else:
        return kind, None, tree
    return kind, keys, tuple([flatten(child, is_leaf, leaves) for child in children])


def _attributes(record: Any) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(record) if hasattr(record, field.name)]
    return {name: getattr(record, name) for name in names} | getattr(record, "__dict__", {})


def _keys(keys: Sequence[Any]) -> list[Any]:
    return [key if type(key) is str else unflatten(key, iter(())) for key in keys]


def unflatten(form: Form, leaves: Iterator[Any]) -> Any:
    if form is None:
        return next(leaves)
    kind, keys, contents = form
    if not is_container(kind):
        if keys is None:
            return contents
        return float(keys) if issubclass(kind, float) else complex(keys)
    children = [unflatten(child, leaves) for child in contents]
    if keys is None:
        return kind(*children) if kind is slice or hasattr(kind, "_fields") else kind(children)
    # Its constructor may take anything, and has done its work already.
    made = kind.__new__(kind)
    put = kind.__setitem__ if issubclass(kind, dict) else object.__setattr__
    for key, child in zip(_keys(keys), children, strict=True):
        put(made, key, child)
    return made


def leaf_names(form: Form, name: str) -> Iterator[str]:
    """The path to each leaf, as in "params.layers.0"."""
    if form is None:
        yield name
    elif is_container(form[0]):
        kind, keys, children = form
        labels = _keys(keys) if keys else getattr(kind, "_fields", range(len(children)))
        for label, child in zip(labels, children, strict=True):
            yield from leaf_names(child, f"{name}.{label}" if name else str(label))


def constant_types(form: Form) -> Iterator[type]:
    """Of all that is neither a leaf nor a container, with the keys."""
    if isinstance(form, tuple):
        kind, keys, children = form
        if not is_container(kind):
            yield kind
            return
        for child in *(keys or ()), *children:
            yield from constant_types(child)


def map_leaves(function: Callable[[Any], Any], tree: Any, is_leaf: Callable[[Any], bool]) -> Any:
    leaves: list[Any] = []
    form = flatten(tree, is_leaf, leaves)
    return unflatten(form, map(function, leaves)) if leaves else tree


def copied(tree: Any, is_leaf: Callable[[Any], bool]) -> Any:
    """The same leaves in new containers."""
    leaves: list[Any] = []
    return unflatten(flatten(tree, is_leaf, leaves), iter(leaves))
