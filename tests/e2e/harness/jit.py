"""Runs cases in this process, through the Python API."""

import tempfile
from pathlib import Path

import weft
from harness.compare import assert_call_matches, assert_matches
from harness.memory import place


def load(graph, **options):
    print(graph[:4000])  # pytest shows it if the test fails.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.mlir"
        path.write_text(graph)
        return weft.load(path, **options)


def outputs(model, inputs):
    results = model(*inputs)
    return results if isinstance(results, tuple) else (results,)


def assert_verifies(model, inputs):
    comparisons = model.verify(*inputs)
    assert comparisons
    for c in comparisons:
        assert c.passed, (
            f"the interpreter differs in {c.mismatches} values of {c.name}: at {c.worst_index}, "
            f"expected {c.expected}, got {c.actual}, tolerance {c.tolerance}"
        )


def assert_same_bits(case, first, *others):
    for call in case.calls:
        expected = outputs(first, call.inputs)
        for model in others:
            for pair in zip(outputs(model, call.inputs), expected, strict=True):
                assert_matches(*pair)


def check(case, layout="declared", verify=False, **options):
    """Compares each call with the oracle, its inputs against a guard page at either end."""
    model = load(case.graph, **options)
    for number, call in enumerate(case.calls):
        for at_end in False, True:
            inputs = [place(array, layout, at_end) for array in call.inputs]
            assert_call_matches(outputs(model, inputs), call, f"call {number}")
        if verify:
            assert_verifies(model, inputs)
