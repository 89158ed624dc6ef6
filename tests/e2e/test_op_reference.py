"""docs/ops.md follows the dialect, and what it shows can be run."""

import re
import subprocess
from pathlib import Path

import pytest

from generate.files import FILES, contents
from generate.reference import DOCS
from oracle import OPS

PAGE = (DOCS / "ops.md").read_text()
ENTRIES = dict(re.findall(r"^### ([a-z_]+)\n(.*?)(?=^##)", PAGE, re.DOTALL | re.MULTILINE))
ROWS = re.findall(r"^\| `(\w+)\([a-z, ]+\)` \|", PAGE.split("## Elementwise ops")[1], re.MULTILINE)
# A constraint on values can be broken only as the graph runs.
HERE = Path(__file__).parent
REFUSALS = [*HERE.parent.glob("lit/invalid/*.mlir"), HERE / "test_masked_errors.py"]


def constraints(text):
    return set(re.findall(r"- \(C(\d+)\)", text))


def constraints_tested_for(*ops):
    tests = "".join(path.read_text() for path in REFUSALS)
    return set(re.findall(rf"\b(?:{'|'.join(ops)})_c(\d+)", tests))


@pytest.mark.parametrize("path", FILES)
def test_what_follows_from_the_records_is_current(path):
    assert contents(path) == (DOCS.parent / path).read_text(), "run ./dev generate"


def test_the_oracle_has_every_op():
    assert {*ENTRIES, *ROWS} == {*OPS, "constant", "size", "item", "within"}


@pytest.mark.parametrize("op", [op for op, entry in ENTRIES.items() if constraints(entry)])
def test_each_constraint_has_a_test(op):
    assert constraints(ENTRIES[op]) <= constraints_tested_for(op)


def test_each_elementwise_constraint_has_a_test():
    rules = PAGE.split("## Elementwise ops")[1].split("###")[0]
    assert set() < constraints(rules) <= constraints_tested_for(*ROWS)


@pytest.mark.parametrize("example", re.findall(r"%\w+ = weft\..*(?:\n +:.*)?", PAGE))
def test_each_example_verifies(example, weft_cli):
    operands = re.findall(r"%\w+", example)[1:]
    types = re.findall(r"(?:tensor|!weft\.masked)<.*?>|index", example.rsplit(" : ", 1)[1])
    arguments = ", ".join(map(": ".join, zip(operands, types, strict=False)))
    graph = f"func.func @main({arguments}) {{\n{example}\nreturn\n}}"
    subprocess.run([weft_cli.with_name("weft-opt")], input=graph, text=True, check=True)
