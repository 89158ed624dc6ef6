"""Each function of the C++ API gives what PyTorch's function of that name does.

tests/unit/api/PrintGraphs.cpp builds the graphs, and names each output by its PyTorch expression.
"""

import re
import subprocess
from typing import NamedTuple

import numpy as np
import pytest
import torch
from torch.masked import masked_tensor
from torch.masked.maskedtensor import binary, unary

from generate.records import public_ops, read_records
from harness.jit import load, outputs
from harness.paths import ROOT

FAMILIES = ["views", "joins", "splits"]
KINDS = ["masked-static", "masked-dynamic", "plain-static"]
MOVING = [f"{family}-{kind}" for family in FAMILIES for kind in KINDS]
LISTED = ["functions-masked-static", "in_place-masked-static"]
PLAIN = [f"{family}-plain-static" for family in ["options", "reductions", "others", "gradients"]]
PLAIN += [
    f"{family}-plain-{kind}" for family in ["pools", "adjoints"] for kind in ["static", "dynamic"]
]
# What has another name or other arguments in PyTorch. Its polygamma is rough in float32.
SPECIAL = {"i1": torch.special.i1, "polygamma": lambda x: torch.polygamma(1, x.double()).float()}
DTYPES = {"f16": torch.float16, "f32": torch.float32, "i32": torch.int32}
# What torch.masked refuses. Plain PyTorch on data and mask still checks these.
BEYOND_TORCH_MASKED = re.compile(
    r"permute|\[plain|kron|\.split\(\w, \[|'pow_?', x, y|'i1|'polygamma"
)

pytestmark = pytest.mark.filterwarnings("ignore:.*MaskedTensor")


class Sheet(NamedTuple):
    text: str
    data: dict
    masks: dict
    expressions: list


def _sheet(section):
    random = torch.Generator().manual_seed(0)
    data, masks = {}, {}
    for name, dtype, kind, sizes in re.findall(r"^input (\w+) (\w+) (\w+)(.*)", section, re.M):
        shape = [int(size) for size in sizes.split()]
        if dtype == "i32":
            data[name] = torch.randint(1, 9, shape, generator=random, dtype=torch.int32)
        else:
            data[name] = (1.5 * torch.randn(shape, generator=random)).to(DTYPES[dtype])
        if kind == "masked":
            masks[name] = (torch.arange(data[name].numel()) % 3 != len(masks) % 3).reshape(shape)
    text = section[section.index("\nmodule {") :]
    return Sheet(text, data, masks, re.findall(r"^output (.*)", section, re.M))


@pytest.fixture(scope="module")
def sheets():
    printed = subprocess.check_output([ROOT / "build/tests/unit/api/weft_print_graphs"], text=True)
    sections = re.split(r"^graph ", printed, flags=re.M)[1:]
    return {section.split()[0]: _sheet(section) for section in sections}


def snake_case(name):
    return re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name)


def call(name, x, *others):
    name = snake_case(name)
    if special := SPECIAL.get(name.removesuffix("_")):
        return special(x)
    if not name.endswith("_"):
        return getattr(torch, name)(x, *others)
    if hasattr(torch.Tensor, name):
        return getattr(x.clone(), name)(*others)
    return getattr(torch, name[:-1])(x, *others).to(x.dtype)


def part(parts, index, count):
    assert len(parts) == count
    return parts[index]


def pull(function, x, dy):
    return torch.func.vjp(function, x)[1](dy)[0]


def evaluate(expression, tensors):
    return eval(
        expression,
        {
            "torch": torch,
            "F": torch.nn.functional,
            "call": call,
            "part": part,
            "pull": pull,
            **tensors,
        },
    )


def results(sheet):
    arguments = [
        (data.numpy(), sheet.masks[name].numpy()) if name in sheet.masks else data.numpy()
        for name, data in sheet.data.items()
    ]
    return zip(sheet.expressions, outputs(load(sheet.text), arguments), strict=True)


def assert_same(actual, data, mask, label):
    assert isinstance(actual, np.ma.MaskedArray) == (mask is not None), label
    if mask is not None:
        np.testing.assert_array_equal(~np.ma.getmaskarray(actual), mask, label, strict=True)
        data = torch.where(mask, data, torch.zeros_like(data))
    values = torch.from_numpy(np.array(np.ma.getdata(actual)))
    torch.testing.assert_close(values, data, equal_nan=True, msg=lambda text: f"{label}: {text}")


def assert_as_torch_masked(actual, expression, sheet):
    if BEYOND_TORCH_MASKED.search(expression):
        return
    masked = {name: masked_tensor(sheet.data[name], mask) for name, mask in sheet.masks.items()}
    expected = evaluate(expression, sheet.data | masked)
    assert_same(actual, expected.get_data(), expected.get_mask(), f"masked {expression}")


def test_every_graph_is_compared(sheets):
    assert set(sheets) == {*MOVING, *LISTED, *PLAIN}


@pytest.mark.parametrize("name", MOVING)
def test_views_move_data_and_mask_alike(sheets, name):
    sheet = sheets[name]
    valid = {name: torch.ones_like(data, dtype=torch.bool) for name, data in sheet.data.items()}
    for expression, actual in results(sheet):
        mask = evaluate(expression, valid | sheet.masks) if sheet.masks else None
        assert_same(actual, evaluate(expression, sheet.data), mask, expression)
        if sheet.masks:
            assert_as_torch_masked(actual, expression, sheet)


@pytest.mark.parametrize("name", LISTED)
def test_elementwise_functions_and_their_aliases(sheets, name):
    sheet = sheets[name]
    # These tell fmax from maximum, and le from lt.
    sheet.data["x"][1] = torch.nan
    sheet.data["y"][2] = sheet.data["x"][2]
    for expression, actual in results(sheet):
        mask = sheet.masks["i" if "bitwise" in expression else "x"]
        assert_same(actual, evaluate(expression, sheet.data), mask, expression)
        assert_as_torch_masked(actual, expression, sheet)


@pytest.mark.parametrize("name", PLAIN)
def test_arguments_mean_what_they_do_in_pytorch(sheets, name):
    for expression, actual in results(sheets[name]):
        assert_same(actual, evaluate(expression, sheets[name].data), None, expression)


def test_every_elementwise_name_of_torch_masked_has_a_function(sheets):
    expressions = "".join(text for name in LISTED for text in sheets[name].expressions)
    functions = set(map(snake_case, re.findall(r"call\('(\w+)'", expressions)))
    names = {*unary.UNARY_NAMES, *unary.INPLACE_UNARY_NAMES}
    names |= {*binary.BINARY_NAMES, *binary.INPLACE_BINARY_NAMES}
    assert names - functions == set()


def test_every_op_of_the_dialect_has_a_function(sheets):
    sources = ["Ops.td", "ElementwiseOps.td"]
    ops = {op["opName"] for source in sources for op in public_ops(read_records(source))}
    built = set(re.findall(r"= weft\.(\w+)", "".join(sheet.text for sheet in sheets.values())))
    assert ops == built
