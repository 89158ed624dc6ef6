"""Each elementwise op in each dtype, element by element. The exact ones are in cases/."""

import re
import warnings

import ml_dtypes
import numpy as np
import pytest
import torch

import weft
from benchmarks.graph_text import GraphText
from cases.elementwise import all_pairs, each_op, extremes, op_names
from harness import jit
from harness.assembly import emit_assembly
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.trace import trace
from oracle.dtypes import DTYPES, FLOATS, REALS, convert, from_torch, to_torch
from oracle.elementwise import BINARY, ELEMENTWISE, UNARY, in_torch, result_dtype

COMPLEX = ["c64", "c128"]


def graph_of(names, x, y):
    graph = GraphText()
    operands = [graph.argument(x), graph.argument(y)]
    results = []
    for name in names:
        dtype = result_dtype(name, x.dtype) or x.dtype
        own = operands[: 1 + (name in BINARY)]
        results.append(graph.op(name, *own, dtype=dtype, shape=x.shape))
    return graph.text(*results)


@np.errstate(all="ignore")
def far_from(got, want, units, floor=0):
    """Where the distance is more than `units` of the dtype's epsilon, or the kind differs."""
    info = ml_dtypes.finfo(want.dtype)
    got, want = got.astype(np.clongdouble), want.astype(np.clongdouble)
    size = np.maximum(np.abs(want), max(float(info.tiny), floor))
    is_close = np.isfinite(want) & (np.abs(got - want) <= units * float(info.eps) * size)
    return ~(is_close | (got == want) | (np.isnan(got) & np.isnan(want)))


def check_functions(names, x, y, judge):
    case = trace(each_op(names), [x, y])
    model = jit.load(case.graph)
    faults = {}
    for name, got, want in zip(names, model(x, y), case.calls[0].expected, strict=True):
        if len(wrong := np.flatnonzero(judge(name, got, want))):
            faults[name] = [(x[i], y[i], got[i], want[i]) for i in wrong[:3]]
    assert not faults, "each has x, y, Weft's result and PyTorch's"
    return model


@pytest.mark.parametrize("dtype", DTYPES)
def test_what_pytorch_refuses_is_refused(dtype):
    x = np.ones(2, DTYPES[dtype])
    refused = [name for name in UNARY + BINARY if result_dtype(name, x.dtype) is None]
    assert refused
    for name in refused:
        with pytest.raises(weft.Error, match=f"{name}.* does not take dtype"):
            jit.load(graph_of([name], x, x))


@pytest.mark.parametrize("dtype", REALS)
def test_functions_at_special_values(dtype):
    ordinary = np.array([-40.5, -8, -2.5, -2, -0.5, 0.25, 0.5, 2, 4, 9, 11.25, 100])
    x, y = all_pairs(np.concatenate([extremes(dtype), convert(ordinary, DTYPES[dtype])]))

    def judge(name, got, want):
        # PyTorch's own f64 errs too, and its sinc rounds pi x.
        units = {2: 1, 4: 4, 8: 64}[want.itemsize]
        floor = 1 if name in ("sinc", "logaddexp", "logaddexp2") else 0
        is_zero = (got == 0) & (want == 0) & (floor == 0)
        wrong = far_from(got, want, units, floor) | is_zero & (np.signbit(got) != np.signbit(want))
        return wrong & ~((name == "sinc") & (np.abs(x.astype(np.float64)) > 1e307))

    names = op_names(dtype, exact=False)
    jit.assert_verifies(check_functions(names, x, y, judge), [x, y])


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_functions(dtype):
    """Against PyTorch on both sides of each branch cut, and against the interpreter far out."""
    dice, part = Dice(dtype), np.finfo(DTYPES[dtype])

    def plane(sizes):
        parts = np.array([*sizes, *np.negative(sizes)], part.dtype)
        return np.stack(all_pairs(parts), -1).view(DTYPES[dtype]).ravel()

    x = plane([0.0, 1e-4, 0.3, 0.8, 1, 1.25, 2, 7, 25])
    y = dice.array(x.shape, dtype)

    def judge(name, got, want):
        # What is not finite is open. PyTorch rounds z and its multiples on the way.
        floor = 1 if name in ("sinc", "logaddexp") else 0
        return far_from(got, want, 8 if dtype == "c64" else 256, floor) & np.isfinite(want)

    model = check_functions(op_names(dtype, exact=False), x, y, judge)
    jit.assert_verifies(model, [x, y])
    large = float(part.max)
    far = plane(
        [0.0, part.smallest_subnormal, part.tiny, 1e-10, 1, 80, 1e10, large**0.6, large / 5]
    )
    jit.assert_verifies(model, [far, y])


@pytest.mark.parametrize("dtype", ["f16", "f32", "f64", "c64"])
def test_a_constant_exponent_changes_no_bit(dtype):
    exponents = convert(np.array([0, 1, 2, 3, 4, 0.5, -0.5, -1, -2, 1.7]), DTYPES[dtype])
    x = np.concatenate([extremes(dtype), Dice(dtype).array([200], dtype)])

    def function(w, x, ys):
        return [w.pow(x, ys), *[w.pow(x, w.constant(y)) for y in exponents]]

    inputs = [x, exponents[:, None].copy()]
    varying, *constant = jit.load(trace(function, inputs).graph)(*inputs)
    assert_matches(np.stack(constant), varying)


@pytest.mark.parametrize("dtype", FLOATS)
def test_logit_clamps_to_eps(dtype):
    x = convert(np.array([-1, 0, 0.01, 0.125, 0.3, 0.5, 0.9, 1, 7, np.nan]), DTYPES[dtype])
    case = trace(lambda w, x: [w.logit(x, eps=eps) for eps in (0.0, 0.125, 0.75)], [x])
    jit.check(case, verify=True)


@pytest.mark.parametrize("dtype", ["bf16", "f32", "f64"])
def test_polygamma_of_each_order(dtype):
    ordinary = np.array([-1000.25, -40.5, -8, -2.75, -1.5, -0.75, -0.5, -0.25, 0.5, 2, 7.5, 9, 300])
    x = np.concatenate([extremes(dtype), convert(ordinary, DTYPES[dtype])])
    case = trace(lambda w, x: [w.polygamma(x, order=order) for order in range(1, 9)], [x])
    model = jit.load(case.graph)
    for order, (got, want) in enumerate(zip(model(x), case.calls[0].expected, strict=True), 1):
        assert not x[far_from(got, want, 64 if dtype == "f64" else 1)].tolist(), order
    jit.assert_verifies(model, [x])


def in_torch_masked(name, operands):
    """The data and mask that torch.masked gives, or None where it lacks the op for the dtype."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pairs = [(to_torch(x.data), to_torch(~x.mask)) for x in operands]
        try:
            result = in_torch(name)(*[torch.masked.masked_tensor(*pair) for pair in pairs])
        except (TypeError, ValueError):
            return None
        return from_torch(result.get_data()), from_torch(result.get_mask())


@pytest.mark.parametrize("dtype", ["bool", "i32", "f32", "f64"])
def test_masked_operands_as_in_torch_masked(dtype):
    dice = Dice(dtype)
    is_valid = dice.array([3, 37], "bool")

    def operand():
        if dtype in FLOATS:
            data = np.where(is_valid, dice.array(is_valid.shape, dtype), np.nan)
        else:  # torch.masked raises an error for a divisor of 0, even a masked one.
            data = dice.choices(is_valid.shape, [False, True] if dtype == "bool" else [1, 2, 3, 7])
        return np.ma.MaskedArray(data.astype(DTYPES[dtype]), ~is_valid)

    x, y = operand(), operand()
    names = op_names(dtype, exact=True) + op_names(dtype, exact=False)
    compared = []
    for name, got in zip(names, jit.load(graph_of(names, x, y))(x, y), strict=True):
        operands = [x, y][: 1 + (name in BINARY)]
        found = in_torch_masked(name, operands)
        data, mask = found or (ELEMENTWISE[name](*[v.data for v in operands]), is_valid)
        compared += [name] * bool(found)
        assert_matches(~np.ma.getmaskarray(got), mask, label=f"the mask of {name}")
        slack = 16 * np.finfo(data.dtype).eps if data.dtype.kind == "f" else 0
        assert_matches(got.data, np.where(mask, data, data.dtype.type(0)), slack, name)
    assert len(compared) > 0.9 * len(names), set(names) - set(compared)


VECTORS = {
    "x86-64": r"%xmm",
    "x86-64-v3": r"%ymm",
    "x86-64-v4": r"%zmm",
    "aarch64-linux-gnu": r"\bq\d+|\bv\d+\.",
}
SCALAR_ARITHMETIC = (
    r"\bv?(add|sub|mul|div|sqrt|round|fn?m(add|sub)\d+)s[sd]\b|\bf\w+\s+[sd]\d+, [sd]"
)


def kernels(weft_cli, names, dtype, target, folder):
    """The assembly of each function that a task runs. Four real ops share another's."""
    x = np.zeros(256, DTYPES[dtype])
    text = emit_assembly(weft_cli, graph_of(names, x, x), target, folder).read_text()
    bodies = re.findall(r"^run\.kernel\d+:(.*?)^\.Lfunc_end", text, re.DOTALL | re.MULTILINE)
    assert len(bodies) == len(names) - (0 if dtype == "c128" else 4)
    return bodies


@pytest.mark.parametrize("target", VECTORS)
def test_every_op_is_vectorised_in_f32(target, weft_cli, tmp_path):
    names = op_names("f32", exact=True) + op_names("f32", exact=False)
    for body in kernels(weft_cli, names, "f32", target, tmp_path):
        assert re.search(VECTORS[target], body), body
        assert not re.search(rf"\b(callq?|blr?)\s|{SCALAR_ARITHMETIC}", body), body


@pytest.mark.parametrize("dtype", ["f16", "f64", "c128"])
def test_the_portable_target_calls_nothing(dtype, weft_cli, tmp_path):
    names = op_names(dtype, exact=True) + op_names(dtype, exact=False)
    bodies = kernels(weft_cli, names, dtype, "x86-64", tmp_path)
    assert not [body for body in bodies if "call" in body]


@pytest.mark.parametrize("exponent", [2, 3, 0.5, -1])
def test_a_small_constant_power_takes_no_logarithm(exponent, weft_cli, tmp_path):
    case = trace(lambda w, x: w.pow(x, w.constant(exponent)), [np.ones(256, np.float32)])
    assert "vfmadd" not in emit_assembly(weft_cli, case.graph, "x86-64-v3", tmp_path).read_text()
