"""The op reference, from docs/ops.md.in, the records and the errors in docs/ulp.json."""

import json
import string

from generate.records import ROOT, Record, description, place, public_ops, read_records

DOCS = ROOT / "docs"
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


def _entry(op: Record) -> str:
    return "\n\n".join(filter(None, [f"### {op['opName']}", f"{op['summary']}.", description(op)]))


def _fits_in_a_row(op: Record) -> bool:
    return "\n\n" not in description(op)


def _row(op: Record, records: Record, errors: Record) -> str:
    name, rule = op["opName"], records[op["typeRule"]["def"]]
    arguments = ", ".join(word for _, word in op["arguments"]["args"] if word != "masks")
    notes = " ".join(description(op).split()) if _fits_in_a_row(op) else f"See [below](#{name})."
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
    records = read_records("ElementwiseOps.td")
    ops = public_ops(records)
    errors = json.loads((DOCS / "ulp.json").read_text())
    rows: dict[str, list[str]] = {"UnaryOps.td": [], "BinaryOps.td": []}
    for op in ops:
        rows[place(op)[0]].append(_row(op, records, errors))
    return {
        "elementwise": description(records["Weft_ElementwiseRules"]),
        "identities": ", ".join(f"`{op['opName']}`" for op in ops if op["inUnion"] != "Refuses"),
        "unary": "\n".join(rows["UnaryOps.td"]),
        "binary": "\n".join(rows["BinaryOps.td"]),
        "longer": "\n\n".join(_entry(op) for op in ops if not _fits_in_a_row(op)),
        "stride": str(max(entry.get("stride", 1) for entry in errors.values())),
    }


def reference() -> str:
    records = read_records("Ops.td")
    sections: dict[str, list[Record]] = {title: [] for title in SECTIONS.values()}
    for op in public_ops(records):
        sections[SECTIONS[place(op)[0]]].append(op)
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
        dialect=description(records["Weft_Dialect"]),
        masked=description(records["Weft_MaskedType"]),
        layout=description(records["Weft_LayoutAttr"]),
        ops="\n\n".join(entries),
    )
