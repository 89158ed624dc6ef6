"""The options of one call of the backend, and what it says about ops that Weft lacks."""

import os
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import fx

from .._native import Error

_OPTIONS = "strict", "freeze", "tf32", "precise"
_LIBRARIES = tuple(
    os.path.dirname(path) + os.sep for path in (torch.__file__, os.path.dirname(__file__))
)


def users_line(node: fx.Node) -> tuple[str, int]:
    """The innermost one outside PyTorch, if there is any."""
    frames = re.findall(r'^ *File "(.*)", line (\d+)', node.meta.get("stack_trace") or "", re.M)
    own = [frame for frame in frames if not frame[0].startswith(_LIBRARIES)]
    file, line = (own or frames or [("<model>", 0)])[-1]
    return file, int(line)


@dataclass
class Settings:
    strict: bool = False
    freeze: bool = False
    tf32: bool = False
    precise: bool = False
    _reported: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Settings":
        for name, value in options.items():
            if name not in _OPTIONS:
                raise Error(f"expected the options {', '.join(_OPTIONS)}, got {name!r}")
            if value not in (True, False):
                raise Error(f"expected True or False for the option {name!r}, got {value!r}")
        return cls(**options)

    def report_fallback(self, node: fx.Node, reason: str) -> None:
        target: Any = node.target
        name = str(getattr(target, "overloadpacket", None) or getattr(target, "__name__", target))
        lack = f"Weft cannot compile {name}" + (f" ({reason})" if reason else "")
        file, line = users_line(node)
        if self.strict:
            raise Error(f"{file}:{line}: {lack}, and the option strict is set")
        if name not in self._reported:
            self._reported.add(name)
            warnings.warn_explicit(f"{lack}, so it runs in PyTorch", UserWarning, file, line)
