"""Every gradient that is not elementwise, against finite differences and PyTorch."""

import re

import pytest

from gradients import chains, checks, indexing, problem, sampling, slices, views, windows  # noqa: F401
from gradients.graphs import as_list, differentiate, write
from gradients.pytorch import assert_agrees_with_autograd
from harness import jit
from harness.catalog import Dice
from oracle import OPS
from oracle.elementwise import ELEMENTWISE

NO_FLOAT_RESULT = {"all", "any", "argmax", "argmin", "equal", "get_mask", "max_pool_indices"}
NO_FLOAT_RESULT |= {"from_size"}


def gated(function):
    def with_masked_outputs(w, *inputs):
        return [w.masked_tensor(y, w.constant(True, bool)) for y in as_list(function(w, *inputs))]

    return with_masked_outputs


class Compiled:
    """A problem's graph and its vjp, in double."""

    def __init__(self, name):
        self.dice, self.problem = Dice(name), problem.make(name)
        is_gated = name.endswith("gated")
        self.function = gated(self.problem.function) if is_gated else self.problem.function
        self.dynamic = name.endswith("dynamic") or (is_gated and self.dice.between(0, 3) == 0)
        first, *_ = calls = self.problem.calls
        shapes = [x.shape for x in first]
        self.calls = [c for c in calls if self.dynamic or [x.shape for x in c] == shapes]
        graph = write(self.function, first, self.dynamic)
        self.vjp_graph = differentiate(graph)
        self.model, self.vjp = jit.load(graph), jit.load(self.vjp_graph)

    def cotangents(self, inputs):
        return checks.cotangents_for(self.dice, jit.outputs(self.model, inputs))

    def first_order(self):
        for inputs in self.calls:
            cotangents = self.cotangents(inputs)
            asked = assert_agrees_with_autograd(self.problem.function, self.vjp, inputs, cotangents)
            assert asked or self.problem.is_smooth
            if self.problem.is_smooth:
                given = self.dice, self.model, self.vjp, inputs
                checks.assert_finite_differences(*given, cotangents, "first order")

    def second_order(self):
        if not self.problem.is_smooth:
            return
        second = jit.load(differentiate(self.vjp_graph))
        for inputs in self.calls:
            inputs = inputs + self.cotangents(inputs)
            cotangents = checks.cotangents_for(self.dice, jit.outputs(self.vjp, inputs))
            given = self.dice, self.vjp, second, inputs
            checks.assert_finite_differences(*given, cotangents, "second order")

    def narrower(self):
        real = self.dice.pick(["f32"] * 4 + ["f16", "bf16"] * self.problem.takes_halves)
        first = checks.in_dtype(self.calls[0], real)
        narrow = jit.load(differentiate(write(self.function, first, self.dynamic)))
        for inputs in self.calls:
            cotangents = self.cotangents(inputs)
            checks.assert_close_to_double(narrow, self.vjp, inputs + cotangents, real)
            if real == "f32":
                arguments = (checks.in_dtype(arrays, real) for arrays in (inputs, cotangents))
                assert_agrees_with_autograd(self.problem.function, narrow, *arguments)

    def masks(self):
        given = self.dice, self.model, self.vjp, self.calls[0]
        if self.problem.is_dense:
            checks.assert_masked_where_none_arrives(*given)
        if self.problem.is_smooth:
            checks.assert_unused_junk_stays_out(*given)


@pytest.mark.parametrize("name", problem.names())
def test_gradient(name):
    compiled = Compiled(name)
    compiled.first_order()
    compiled.second_order()
    compiled.narrower()
    compiled.masks()


def test_every_op_with_a_float_result_has_a_problem_in_the_quick_run():
    tested = set()
    for case in map(problem.make, problem.names(everything=False)):
        if case.is_smooth:
            tested.update(re.findall(r"= weft\.(\w+)", write(case.function, case.calls[0])))
    assert set(OPS) - set(ELEMENTWISE) - tested == NO_FLOAT_RESULT | {"iota"}
