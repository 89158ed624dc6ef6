"""Weft against torch.masked itself, and against plain PyTorch's own dtypes.

The data is finite and each slice has valid elements, since elsewhere torch.masked gives NaN, an
error or an arbitrary value.
"""

import pytest
import torch

from cases.masks import coo, csr
from cases.reductions import values
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.trace import SLACK, trace
from oracle.dtypes import from_torch, to_torch
from oracle.masks import get_mask, join
from oracle.reductions import REDUCTIONS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ON_INTEGERS = ["sum", "prod", "amin", "amax", "argmin", "argmax", "cumsum"]
ON_FLOATS = [*ON_INTEGERS, "mean", "median", "var", "std", "logsumexp", "norm"]
ON_FLOATS += ["softmax", "log_softmax"]


def run(function, *inputs):
    return jit.outputs(jit.load(trace(function, inputs).graph), inputs)


def along(w, name, x, axis):
    return w.op(name, x, **({"axes": [axis]} if name in REDUCTIONS else {"axis": axis}))


def as_torch(x):
    return torch.masked.masked_tensor(to_torch(x.data), to_torch(get_mask(x)))


def from_masked(tensor):
    return join(from_torch(tensor.get_data().to_dense()), tensor.get_mask().to_dense().numpy())


def assert_close(actual, expected, label):
    assert_matches(actual, expected, SLACK.get(expected.dtype, 0), label)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", ["f32", "f64", "i16"])
def test_functions(dtype, axis):
    dice = Dice(f"torch {dtype}")
    x = join(values(dice, [19, 37], dtype), dice.mask([19, 37]))
    names = ON_INTEGERS if dtype == "i16" else ON_FLOATS
    outputs = run(lambda w, x: [along(w, name, x, axis) for name in names], x)
    for name, actual in zip(names, outputs, strict=True):
        function, order = getattr(torch.masked, name), [2.0] * (name == "norm")
        # Unlike plain PyTorch, torch.masked gives these the input's dtype unless it is told.
        widens = name.startswith("arg") or (name, dtype) == ("cumsum", "i16")
        options = {"dtype": torch.int64} if widens else {}
        expected = function(to_torch(x.data), *order, axis, mask=to_torch(get_mask(x)), **options)
        valid = True if name in REDUCTIONS else get_mask(x)
        assert_close(actual, join(from_torch(expected), valid), name)


def test_methods_mask_the_same_slices():
    dice = Dice("methods")
    x = join(values(dice, [9, 37]), dice.mask([9, 37], "planes"))
    flags = join(dice.mask(x.shape, "most"), get_mask(x))
    names = ["sum", "mean", "amin", "amax", "argmin", "argmax", "prod", "var", "std"]
    outputs = run(
        lambda w, x, flags: [*(along(w, name, x, 1) for name in names), w.all(flags, axes=[1])],
        x,
        flags,
    )
    expected = [*(getattr(as_torch(x), name)(1) for name in names), as_torch(flags).all(1)]
    assert not get_mask(outputs[0]).all()
    for name, actual, wanted in zip([*names, "all"], outputs, expected, strict=True):
        assert_close(actual, from_masked(wanted).astype(actual.dtype), name)


def test_in_and_out():
    dice = Dice("in and out")
    x, y = (join(dice.array([5, 19]), dice.mask([5, 19])) for _ in "xy")
    flags = dice.mask(x.shape)

    def function(w, x, y, flags):
        return [w.to_tensor(x, w.constant(7.0)), w.get_mask(x), w.where(flags, x, y)]

    filled, mask, chosen = run(function, x, y, flags)
    assert_matches(filled, as_torch(x).to_tensor(7).numpy())
    assert_matches(mask, as_torch(x).get_mask().numpy())
    assert_matches(chosen, from_masked(torch.where(to_torch(flags), as_torch(x), as_torch(y))))


def test_sparse_tensors():
    dice, sizes = Dice("sparse"), [5, 19]
    arrays = [coo(dice, sizes, 40), *csr(dice, *sizes, 40), dice.array([40])]

    def function(w, indices, row_starts, columns, entries):
        by_rows = w.from_csr(row_starts, columns, entries, sizes=sizes)
        return [w.from_coo(indices, entries, sizes=sizes), by_rows]

    indices, row_starts, columns, entries = map(to_torch, arrays)
    makers = [
        lambda entries: torch.sparse_coo_tensor(indices, entries, sizes),
        lambda entries: torch.sparse_csr_tensor(row_starts, columns, entries, sizes),
    ]
    for actual, make in zip(run(function, *arrays), makers, strict=True):
        data, counts = (make(part).to_dense().numpy() for part in (entries, torch.ones(40)))
        assert_close(actual, join(data, counts > 0), "sparse")


@pytest.mark.parametrize("dtype", ["bool", "u8", "bf16", "c64"])
def test_plain_pytorch_in_its_own_dtypes(dtype):
    """The oracle computes in double, so it has rules of its own for the dtypes."""
    x = values(Dice(dtype), [5, 19], dtype)
    functions = {"norm": lambda x, axis: torch.linalg.vector_norm(x, dim=axis)}
    functions["median"] = lambda x, axis: torch.median(x, axis).values
    expected = {}
    for name in ON_FLOATS if dtype == "bf16" else ["sum", "prod", "cumsum"]:
        expected[name] = from_torch(functions.get(name, getattr(torch, name))(to_torch(x), 1))
    outputs = run(lambda w, x: [along(w, name, x, 1) for name in expected], x)
    for (name, wanted), actual in zip(expected.items(), outputs, strict=True):
        assert_close(actual, wanted, name)
