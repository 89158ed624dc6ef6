"""The Python package's exports, and the stub of Tensor's methods. They need a build."""

import inspect
import re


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
