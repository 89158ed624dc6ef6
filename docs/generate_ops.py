"""Writes ops.md from ops.md.in, the dialect's TableGen records and the errors in ulp.json."""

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
    "PoolOps.td": "Pools",
    "MatmulOps.td": "Matrix products",
    "ReductionOps.td": "Reductions",
    "NormOps.td": "Softmax and norms",
    "MaskOps.td": "Masks in and out",
    "ViewOps.td": "Views and padding",
    "ValueOps.td": "Constants, conversion and sizes",
    "IndexingOps.td": "Indexing",
    "AdjointOps.td": "Adjoints",
}
# How a type rule changes the common dtype.
DTYPE_CHANGES = {
    "AsFloat": "b, i → `f32`",
    "AsNumber": "b → `i64`",
    "Real": "c → f",
    "Bool": "all → b",
}

Record = dict[str, Any]


def _records(source: str) -> Record:
    include = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
    command = ["llvm-tblgen-22", "--dump-json", "-I", include, "-I", ".", f"dialects/weft/{source}"]
    records: Record = json.loads(subprocess.check_output(command, cwd=DOCS.parent))
    return records


def _description(record: Record) -> str:
    return textwrap.dedent(record["description"]).strip()


def _place(record: Record) -> tuple[str, int]:
    path, line = record["!locs"][0].rsplit(":", 1)
    return Path(path).name, int(line)


def _public_ops(records: Record) -> list[Record]:
    ops = sorted((records[name] for name in records["!instanceof"]["Weft_Op"]), key=_place)
    return [op for op in ops if all(trait["def"] != "Weft_Internal" for trait in op["traits"])]


def _entry(op: Record) -> str:
    return "\n\n".join(filter(None, [f"### {op['opName']}", f"{op['summary']}.", _description(op)]))


def _fits_in_a_row(op: Record) -> bool:
    return "\n\n" not in _description(op)


def _row(op: Record, records: Record, errors: Record) -> str:
    name, rule = op["opName"], records[op["typeRule"]["def"]]
    arguments = ", ".join(word for _, word in op["arguments"]["args"] if word != "masks")
    notes = " ".join(_description(op).split()) if _fits_in_a_row(op) else f"See [below](#{name})."
    changes = [
        DTYPE_CHANGES[key] for key in (rule["computes"], rule["gives"]) if key in DTYPE_CHANGES
    ]
    cells = [
        f"`{name}({arguments})`",
        f"{op['summary']}. {notes}" if notes else op["summary"],
        " ".join(kind[0].lower() for kind in rule["takes"]),
        "; ".join(changes),
        "{f32} / {f64}".format(**errors[name]) if name in errors else "",
    ]
    return f"| {' | '.join(cells)} |"


def _elementwise() -> dict[str, str]:
    records = _records("ElementwiseOps.td")
    ops = _public_ops(records)
    errors = json.loads((DOCS / "ulp.json").read_text())
    rows: dict[str, list[str]] = {"UnaryOps.td": [], "BinaryOps.td": []}
    for op in ops:
        rows[_place(op)[0]].append(_row(op, records, errors))
    return {
        "elementwise": _description(records["Weft_ElementwiseRules"]),
        "identities": ", ".join(f"`{op['opName']}`" for op in ops if op["inUnion"] != "Refuses"),
        "unary": "\n".join(rows["UnaryOps.td"]),
        "binary": "\n".join(rows["BinaryOps.td"]),
        "longer": "\n\n".join(_entry(op) for op in ops if not _fits_in_a_row(op)),
        "stride": str(max(entry.get("stride", 1) for entry in errors.values())),
    }


def elementwise_summaries() -> dict[str, str]:
    """For Python's docstrings."""
    return {
        op["opName"]: " ".join([f"{op['summary']}.", *_description(op).split("\n\n")[0].split()])
        for op in _public_ops(_records("ElementwiseOps.td"))
    }


def reference() -> str:
    records = _records("Ops.td")
    sections: dict[str, list[Record]] = {title: [] for title in SECTIONS.values()}
    for op in _public_ops(records):
        sections[SECTIONS[_place(op)[0]]].append(op)
    index = [
        f"| {title} | {', '.join('[{0}](#{0})'.format(op['opName']) for op in ops)} |"
        for title, ops in sections.items()
    ]
    entries = [
        text for title, ops in sections.items() for text in [f"## {title}", *map(_entry, ops)]
    ]
    return string.Template((DOCS / "ops.md.in").read_text()).substitute(
        _elementwise(),
        index="\n".join(index),
        dialect=_description(records["Weft_Dialect"]),
        masked=_description(records["Weft_MaskedType"]),
        layout=_description(records["Weft_LayoutAttr"]),
        ops="\n\n".join(entries),
    )


if __name__ == "__main__":
    (DOCS / "ops.md").write_text(reference())
