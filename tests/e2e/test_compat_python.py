"""What each release promised in Python still works. Its files in tests/compat are never edited.

Run as a script, this prints the api.txt of a new release.
"""

import functools
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import weft
import weft.onnx_backend

COMPAT = Path(__file__).parents[1] / "compat"
# Python's own bookkeeping, and what the classes need but users do not call.
UNPROMISED = {
    "__annotations__", "__array_ufunc__", "__class_getitem__", "__dict__", "__doc__", "__init__",
    "__init_subclass__", "__module__", "__new__", "__orig_bases__", "__parameters__", "__slots__",
    "__torch_function__", "__weakref__",
}  # fmt: skip


def find(path):
    return functools.reduce(getattr, path.split(".")[1:], weft)


def parameters(path):
    """Without a method's first. None for what is not a function written in Python."""
    function = find(path)
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return None
    is_unbound = inspect.isclass(find(path.rpartition(".")[0])) and inspect.isfunction(function)
    listed = list(inspect.signature(function).parameters.values())[is_unbound:]
    return [p.replace(annotation=p.empty) for p in listed]


def public_paths():
    yield "weft.__version__"
    for module in weft, weft.onnx_backend:
        for name in sorted(module.__all__):
            yield (path := f"{module.__name__}.{name}")
            classes = find(path).__mro__ if inspect.isclass(find(path)) else ()
            members = {m for c in classes if c.__module__.startswith("weft") for m in vars(c)}
            for member in sorted(members - UNPROMISED):
                if member.endswith("__") or not member.startswith("_"):
                    yield f"{path}.{member}"


def listing():
    for path in public_paths():
        listed = None if path.endswith("__") else parameters(path)
        yield path if listed is None else f"{path}{inspect.Signature(listed)}"


def takes_the_same_calls(old, new):
    def by_position(listed):
        return [
            p.name if p.kind < p.VAR_POSITIONAL else "*" for p in listed if p.kind < p.KEYWORD_ONLY
        ]

    def key(p):
        return p.kind if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) else p.name

    if by_position(new)[: len(by_position(old))] != by_position(old):
        return False
    rest = {key(p): p for p in new}
    for was in old:
        now = rest.pop(key(was), None)
        if now is None or now.kind not in (was.kind, now.POSITIONAL_OR_KEYWORD):
            return False
        if was.default is not was.empty and repr(now.default) != repr(was.default):
            return False
    return all(p.default is not p.empty or key(p) != p.name for p in rest.values())


def parse(text):
    return list(inspect.signature(eval(f"lambda {text}: None")).parameters.values())


def is_honoured(line):
    path, is_function, text = line.partition("(")
    try:
        now = parameters(path)
    except AttributeError:
        return False
    return not is_function or (now is not None and takes_the_same_calls(parse(text[:-1]), now))


def name_of(path):
    return str(path.relative_to(COMPAT))


@pytest.mark.parametrize("program", sorted(COMPAT.glob("*/python/*.py")), ids=name_of)
def test_program(program, tmp_path):
    command = [sys.executable, program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("api", sorted(COMPAT.glob("*/python/api.txt")), ids=name_of)
def test_names_and_signatures(api):
    lines = api.read_text().splitlines()
    assert lines and not [line for line in lines if not is_honoured(line)]


def test_only_additions_pass():
    old = parse("x, y=1, *, z=2")
    for text in "x=0, y=1, z=2", "x, y=1, w=0, *, z=2, v=0", "x, y=1, *more, z=2, **options":
        assert takes_the_same_calls(old, parse(text))
    for text in [
        "x, y=1", "a, y=1, *, z=2", "x, y=2, *, z=2", "x, y, *, z=2", "x, *, y=1, z=2",
        "x, w=0, y=1, *, z=2", "x, y=1, *, z=2, w", "x, /, y=1, *, z=2",
    ]:  # fmt: skip
        assert not takes_the_same_calls(old, parse(text))
    assert not takes_the_same_calls(parse("x, *sizes"), parse("x, y=0, *sizes"))
    assert not is_honoured("weft.Tensor.gone") and not is_honoured("weft.float32(x)")


if __name__ == "__main__":
    print(*listing(), sep="\n")
