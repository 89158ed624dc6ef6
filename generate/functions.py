"""The elementwise functions of C++ and Python."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from generate.records import Record, description, public_ops, read_records

# By the struct of the C++ function's options. Ops with any other are in pointwise.py.
PYTHON_KINDS = {"": "unary", "BinaryOptions": "binary", "AddOptions": "scaled"}


class Function(NamedTuple):
    name: str
    options: str
    op: Record


def _functions() -> Iterator[Function]:
    for op in public_ops(read_records("ElementwiseOps.td")):
        for entry in op["functions"]:
            name, _, options = entry.partition(":")
            yield Function(name, options or op["optionStruct"], op)


def _macro(function: Function) -> str:
    name, options, op = function
    is_binary = any(word == "y" for _, word in op["arguments"]["args"])
    macro = "WEFT_BINARY" if is_binary else "WEFT_UNARY_WITH" if options else "WEFT_UNARY"
    camel = re.sub("_(.)", lambda match: match[1].upper(), name)
    arguments = [camel, f'"{op["opName"]}"', *filter(None, [options])]
    return f"{macro}({', '.join(arguments)})\n"


def cpp() -> str:
    return (
        "// `./dev generate` writes this file from the ops' records.\n//\n"
        "// Every elementwise function: its name, the dialect's op, and the type of its options."
        " Whoever\n"
        "// includes this file defines the three macros, and the file undefines them.\n\n"
        f"{''.join(sorted(map(_macro, _functions())))}\n"
        "#undef WEFT_UNARY\n#undef WEFT_UNARY_WITH\n#undef WEFT_BINARY\n"
    )


def python() -> str:
    lines = {}
    for name, options, op in _functions():
        if (
            options in PYTHON_KINDS and name != "pow"
        ):  # PyTorch calls its second operand `exponent`.
            summary = " ".join([f"{op['summary']}.", *description(op).split("\n\n")[0].split()])
            doc = " ".join(map(repr, textwrap.wrap(summary, 88, drop_whitespace=False)))
            lines[name] = f"{name} = {PYTHON_KINDS[options]}({name!r}, {doc})\n"
    return (
        '"""The elementwise ops. Their operands are x and y."""\n\n'
        "from .signatures import binary, scaled, unary\n\n"
        f"{''.join(sorted(lines.values()))}\n__all__ = {sorted(lines)}\n"
    )
