"""The Python guides' examples run, and the ops that they list exist."""

import re
from pathlib import Path

import pytest

import weft
from weft._ops import elementwise

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {name: (DOCS / name).read_text() for name in ("python.md", "pytorch.md")}
EXAMPLES = [
    code for page in PAGES.values() for code in re.findall(r"```python\n(.*?)```", page, re.S)
]


@pytest.mark.parametrize(
    "code", [code for code in EXAMPLES if "assert" in code], ids=lambda code: len(code)
)
def test_example(code):
    exec(code, {})


def test_each_op_in_the_table_exists():
    table = PAGES["python.md"].split("| kind | ops |")[1].split("\n\n")[0]
    names = set(re.findall(r"`([a-z]\w+)`", table))
    assert len(names) >= 100 and not names & set(elementwise.__all__)
    assert all(hasattr(weft, name) or hasattr(weft, f"{name}2d") for name in names)
