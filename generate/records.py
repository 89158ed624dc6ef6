"""The dialect's TableGen records."""

import json
import subprocess
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]

Record = dict[str, Any]


def read_records(source: str) -> Record:
    include = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
    command = ["llvm-tblgen-22", "--dump-json", "-I", include, "-I", ".", f"dialects/weft/{source}"]
    records: Record = json.loads(subprocess.check_output(command, cwd=ROOT))
    return records


def description(record: Record) -> str:
    return textwrap.dedent(record["description"]).strip()


def place(record: Record) -> tuple[str, int]:
    path, line = record["!locs"][0].rsplit(":", 1)
    return Path(path).name, int(line)


def public_ops(records: Record) -> list[Record]:
    ops = sorted((records[name] for name in records["!instanceof"]["Weft_Op"]), key=place)
    return [op for op in ops if all(trait["def"] != "Weft_Internal" for trait in op["traits"])]
