"""The cases on the emulated GPU, against the oracle and against the reference interpreter."""

import os

import numpy as np
import pytest

import cases
from harness import gpu
from harness.catalog import FAMILIES, Dice
from harness.compare import assert_matches
from harness.memory import LAYOUTS
from harness.trace import trace

EVERYTHING = os.environ.get("WEFT_TEST_ALL") == "1"
UNDECLARED = [layout for layout in LAYOUTS if layout != "declared"]


def some(names, count, salt):
    return list(names) if EVERYTHING else sorted(Dice(salt).sample(names, count))


def _of_each_family():
    for title, family in FAMILIES.items():
        yield from some(family, 4 if title in ("tiled_conv", "tiled_rows") else 1, f"gpu {title}")


@pytest.mark.parametrize("name", list(_of_each_family()))
def test_case(name):
    gpu.check(cases.make(name), verify=True)


def _with_layouts():
    names = some(cases.names(one_in=12, salt="gpu"), 2 * len(UNDECLARED), "gpu layouts")
    return [(name, UNDECLARED[number % len(UNDECLARED)]) for number, name in enumerate(names)]


@pytest.mark.parametrize(("name", "layout"), _with_layouts())
def test_undeclared_layout(name, layout):
    gpu.check(cases.make(name), layout)


@pytest.mark.parametrize("name", some(cases.names(prefix=("fused", "chain")), 6, "gpu unfused"))
def test_unfused(name):
    gpu.check(cases.make(name), fuse=False)


IN_F32 = [name for name in cases.names(prefix=("tiled_conv", "tiled_matmul")) if "-f32" in name]


@pytest.mark.parametrize("name", some(IN_F32, 5, "tf32"))
def test_tf32(name):
    gpu.check(cases.make(name), verify=True, tf32=True)


def test_tf32_rounds_its_operands_to_nearest_and_sums_in_f32():
    dice = Dice("tf32")
    x, y = dice.uniform([70, 40], 1, 2), dice.uniform([40, 72], 1, 2)
    rounded = [((a.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32) for a in (x, y)]
    case = trace(lambda w, x, y: w.matmul(x, y), rounded)
    (result,) = gpu.Model(case.graph, tf32=True)(x, y)
    assert_matches(result, *case.calls[0].expected, slack=1e-6)


def test_tf32_rounds_ties_away_and_keeps_each_value_finite_or_not():
    given = [0x3F800FFF, 0xBF801000, 0x7F7FEFFF, 0x7F7FF000, 0xFF7FFFFF, 0xFF800000, 0x7FFFFFFF]
    rounded = [0x3F800000, 0xBF802000, 0x7F7FE000, 0x7F7FE000, 0xFF7FE000, 0xFF800000, 0x7FFFE000]
    x, y = np.zeros([70, 40], np.float32), np.ones([40, 72], np.float32)
    x[:7, 0] = np.uint32(given).view(np.float32)
    case = trace(lambda w, x, y: w.matmul(x, y), [np.zeros_like(x), y])
    (result,) = gpu.Model(case.graph, tf32=True)(x, y)
    assert_matches(result[:7, 5], np.uint32(rounded).view(np.float32))


def test_the_largest_value_at_a_key_that_is_not_seen_adds_nothing_with_tf32():
    dice = Dice("unseen")
    query, key, value = (dice.array([40, 32]) for _ in range(3))
    case = trace(lambda w, *qkv: w.attention(*qkv, causal=True), [query, key, value])
    model = gpu.Model(case.graph, tf32=True)
    (expected,) = model(query, key, value)
    value[-1] = np.finfo(np.float32).max
    (result,) = model(query, key, value)
    assert_matches(result[:-1], expected[:-1])


def test_the_work_is_done_by_gpu_kernels_that_ptxas_gets(monkeypatch):
    assembled = []
    monkeypatch.setattr(gpu, "assemble", lambda ptx, sm: assembled.append((".entry" in ptx, sm)))
    case = cases.make("tiled_matmul-f32-ragged")
    (call,) = case.calls
    before = gpu.count("bytes_stored")
    gpu.check(case)
    assert gpu.count("bytes_stored") - before >= 2 * call.expected[0].nbytes
    assert assembled == [(True, "sm_80"), (True, "sm_90")]
