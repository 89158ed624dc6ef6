"""Which file holds what."""

import subprocess
import sys
from collections.abc import Callable

from generate import functions, package, reference
from generate.records import ROOT

# The build comes between the two steps.
STEPS: dict[str, dict[str, Callable[[], str]]] = {
    "records": {
        "docs/ops.md": reference.reference,
        "compiler/include/weft/ops/Elementwise.def": functions.cpp,
        "python/weft/_ops/elementwise.py": functions.python,
    },
    "package": {
        "python/weft/_ops/__init__.py": package.exports,
        "python/weft/_methods.pyi": package.methods_stub,
    },
}
FILES = STEPS["records"] | STEPS["package"]


def contents(path: str) -> str:
    text = FILES[path]()
    if not path.startswith("python/"):
        return text
    text = "# `./dev generate` writes this file.\n" + text
    for step in (["check", "--fix-only", "--select=I,RUF022"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", f"--stdin-filename={path}"]
        text = subprocess.check_output(command, input=text, text=True, cwd=ROOT)
    return text
