"""docs/ops.md follows the dialect, and what it shows can be run."""

import re
import subprocess
from pathlib import Path

import pytest

from docs.generate_ops import DOCS, reference
from oracle import OPS

PAGE = (DOCS / "ops.md").read_text()
ENTRIES = dict(re.findall(r"^### ([a-z_]+)\n(.*?)(?=^##)", PAGE, re.DOTALL | re.MULTILINE))


def test_the_page_is_current():
    assert reference() == PAGE, "run docs/generate_ops.py"


def test_the_oracle_has_every_op():
    assert set(ENTRIES) == {*OPS, "constant", "size", "item"}


@pytest.mark.parametrize("op", [op for op, entry in ENTRIES.items() if "- (C" in entry])
def test_each_constraint_has_a_test(op):
    invalid = Path(__file__).parents[1] / "lit/invalid"
    tests = "".join(path.read_text() for path in invalid.glob("*.mlir"))
    tested = set(re.findall(rf"@{op}_c(\d+)", tests))
    assert set(re.findall(r"- \(C(\d+)\)", ENTRIES[op])) <= tested


@pytest.mark.parametrize("example", re.findall(r"%\w+ = weft\..*(?:\n +:.*)?", PAGE))
def test_each_example_verifies(example, weft_cli):
    operands = re.findall(r"%\w+", example)[1:]
    types = re.findall(r"tensor<.*?>|index", example.rsplit(" : ", 1)[1])
    arguments = ", ".join(map(": ".join, zip(operands, types, strict=False)))
    graph = f"func.func @main({arguments}) {{\n{example}\nreturn\n}}"
    subprocess.run([weft_cli.with_name("weft-opt")], input=graph, text=True, check=True)
