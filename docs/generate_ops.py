"""Writes ops.md from ops.md.in and the dialect's TableGen records."""

import json
import string
import subprocess
import textwrap
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parent
# Each section holds the ops of one file in dialects/weft/.
SECTIONS = {
    "SamplingOps.td": "Sampling",
    "ConvOps.td": "Convolution",
    "ViewOps.td": "Views and padding",
    "ElementwiseOps.td": "Elementwise ops",
    "ValueOps.td": "Constants, conversion and sizes",
}

Record = dict[str, Any]


def _records() -> Record:
    include = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
    command = ["llvm-tblgen-22", "--dump-json", "-I", include, "-I", ".", "dialects/weft/Ops.td"]
    records: Record = json.loads(subprocess.check_output(command, cwd=DOCS.parent))
    return records


def _description(record: Record) -> str:
    return textwrap.dedent(record["description"]).strip()


def _place(record: Record) -> tuple[str, int]:
    path, line = record["!locs"][0].rsplit(":", 1)
    return Path(path).name, int(line)


def _entry(op: Record) -> str:
    arguments = ", ".join(name for _, name in op["arguments"]["args"])
    is_elementwise = "Weft_ElementwiseOp" in op["!superclasses"]
    title = f"### {op['opName']}"
    summary = f"`{op['opName']}({arguments})`: {op['summary']}" if is_elementwise else op["summary"]
    return "\n\n".join(filter(None, [title, f"{summary}.", _description(op)]))


def reference() -> str:
    records = _records()
    sections: dict[str, list[Record]] = {title: [] for title in SECTIONS.values()}
    for op in sorted((records[name] for name in records["!instanceof"]["Weft_Op"]), key=_place):
        if all(trait["def"] != "Weft_Internal" for trait in op["traits"]):
            sections[SECTIONS[_place(op)[0]]].append(op)
    index = [
        f"| {title} | {', '.join('[{0}](#{0})'.format(op['opName']) for op in ops)} |"
        for title, ops in sections.items()
    ]
    entries = [
        text for title, ops in sections.items() for text in [f"## {title}", *map(_entry, ops)]
    ]
    return string.Template((DOCS / "ops.md.in").read_text()).substitute(
        index="\n".join(index),
        dialect=_description(records["Weft_Dialect"]),
        layout=_description(records["Weft_LayoutAttr"]),
        ops="\n\n".join(entries),
    )


if __name__ == "__main__":
    (DOCS / "ops.md").write_text(reference())
