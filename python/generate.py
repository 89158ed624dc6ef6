"""Writes the files of the Python package that follow from others.

The elementwise ops follow from Elementwise.def and the dialect's records. The package's exports and
the stub of Tensor's methods follow from the modules in weft/_ops, so they need a build.

    .venv/bin/python -m python.generate
"""

import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

from docs.generate_ops import elementwise_summaries

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "python/weft"
NOTICE = "# python/generate.py writes this file.\n"
# By the type of the C++ function's options. Ops with any other type are in pointwise.py.
KINDS = {"": "unary", "BinaryOptions": "binary", "AddOptions": "scaled"}


def elementwise() -> str:
    listing = (ROOT / "compiler/include/weft/ops/Elementwise.def").read_text()
    summaries, lines = elementwise_summaries(), {}
    entries = re.findall(r'^WEFT_\w+\((\w+), "(\w+)"(?:, (\w+))?\)', listing, re.MULTILINE)
    for function, op, options in entries:
        name = re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", function)
        if options in KINDS and name != "pow":  # PyTorch calls its second operand `exponent`.
            doc = " ".join(map(repr, textwrap.wrap(summaries[op], 88, drop_whitespace=False)))
            lines[name] = f"{name} = {KINDS[options]}({name!r}, {doc})\n"
    return (
        '"""The elementwise ops. Their operands are x and y."""\n\n'
        "from .signatures import binary, scaled, unary\n\n"
        f"{''.join(lines.values())}\n__all__ = {sorted(lines)}\n"
    )


def exports() -> str:
    from weft._ops.methods import MODULES, ops_of

    names = {module.__name__.split(".")[-1]: dict(ops_of(module)) for module in MODULES}
    imports = [f"from .{module} import {', '.join(own)}\n" for module, own in names.items()]
    everything = [name for own in names.values() for name in own]
    return (
        f'"""Every op."""\n\nfrom . import methods\n{"".join(imports)}\n'
        f"__all__ = {everything}\n\nmethods.attach()\n"
    )


def _declaration(name: str, method: object) -> str:
    if isinstance(method, property):
        return f"    @property\n    def {name}(self) -> Tensor: ...\n"
    assert callable(method)
    signature = inspect.signature(method)
    parameters = [
        p.replace(
            annotation=_Text("Any"), default=p.empty if p.default is p.empty else _Text("...")
        )
        for p in list(signature.parameters.values())[1:]
    ]
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    result = inspect.formatannotation(signature.return_annotation).replace("weft._tensor.", "")
    if name.startswith("__") and result == "Any":
        result = "Tensor"
    elif not re.fullmatch(r"Tensor|None|tuple\[Tensor, \.\.\.\]", result):
        result = "Any"
    text = signature.replace(parameters=[own, *parameters], return_annotation=_Text(result))
    ignore = "  # type: ignore[override]" if name in ("__eq__", "__ne__") else ""
    return f"    def {name}{text}: ...{ignore}\n"


class _Text(str):
    def __repr__(self) -> str:
        return str(self)


def methods_stub() -> str:
    from weft._ops.methods import all_methods

    body = "".join(_declaration(*pair) for pair in all_methods().items())
    return f"from typing import Any\n\nfrom ._tensor import Tensor\n\nclass Methods:\n{body}"


# Each may need the ones before it.
FILES: dict[Path, Callable[[], str]] = {
    PACKAGE / "_ops/elementwise.py": elementwise,
    PACKAGE / "_ops/__init__.py": exports,
    PACKAGE / "_methods.pyi": methods_stub,
}


def contents(path: Path) -> str:
    text = NOTICE + FILES[path]()
    for step in (["check", "--fix-only", "--select=I,RUF022"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", f"--stdin-filename={path}"]
        text = subprocess.check_output(command, input=text, text=True, cwd=ROOT)
    return text


if __name__ == "__main__":
    for file in FILES:
        file.write_text(contents(file))
