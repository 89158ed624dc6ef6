"""bf16 matrix products, by dot products where those are fast. The convs are in cases/conv.py."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from harness import jit
from harness.catalog import Dice
from harness.trace import trace

USED = "by bf16 dot products"


def product_of(x, y):
    return trace(lambda w, x, y: w.matmul(x, y), [x, y])


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("depth", [2, 33, 64, 1030])
def test_matrix_products(depth, transposed):
    dice = Dice(str(depth))
    x, y = dice.array([3, 19, depth], "bf16"), dice.array([3, depth, 50], "bf16")
    if transposed:
        x, y = (own.swapaxes(1, 2).copy().swapaxes(1, 2) for own in (x, y))
    jit.check(product_of(x, y), verify=True)


def test_subnormal_numbers_count_if_precise():
    x, y = np.full([8, 4], 2.0**-130, bfloat16), np.full([4, 32], 2.0**100, bfloat16)
    graph = product_of(x, y).graph
    assert (jit.load(graph, precise=True)(x, y) == 2.0**-28).all()
    model = jit.load(graph)
    assert (model(x, y) == (0 if USED in model.explain() else 2.0**-28)).all()
    jit.assert_verifies(model, [x, y])
