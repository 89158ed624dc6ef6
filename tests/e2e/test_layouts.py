"""Arguments are read in place, whatever their strides, and results lie as the graph says."""

import numpy as np
import pytest

import cases
from cases.single_ops import GRAPHS, IMAGE
from harness import jit
from harness.catalog import Dice
from harness.compare import assert_call_matches, assert_matches
from harness.memory import LAYOUTS, channels_last
from harness.trace import trace

UNDECLARED = [layout for layout in LAYOUTS if layout != "declared"]


def _pairs():
    """Each family of cases gets one layout, or more if it is large."""
    for number, name in enumerate(cases.names(one_in=12, salt="layouts")):
        yield name, UNDECLARED[number % len(UNDECLARED)]


@pytest.mark.parametrize(("name", "layout"), list(_pairs()))
def test_undeclared_layout(name, layout):
    jit.check(cases.make(name), layout)


@pytest.mark.parametrize("layout", UNDECLARED)
@pytest.mark.parametrize("name", GRAPHS)
def test_each_op_in_each_layout(name, layout):
    function, shapes = GRAPHS[name]
    dice = Dice(name + layout)
    inputs = [dice.array(shape) for shape in shapes]
    jit.check(trace(function, inputs, dynamic=dice.flip()), layout)


@pytest.mark.parametrize("axis", range(4))
@pytest.mark.parametrize("name", GRAPHS)
def test_broadcast_argument(name, axis):
    function, shapes = GRAPHS[name]
    dice = Dice(name)
    slim = [LAYOUTS["declared"](dice.array(shape).take([0], axis), True) for shape in shapes]
    inputs = list(map(np.broadcast_to, slim, shapes))
    case = trace(function, [array.copy() for array in inputs])
    assert_call_matches(jit.outputs(jit.load(case.graph), inputs), case.calls[0], name)


def test_any_byte_but_zero_is_true():
    def function(w, x, y):
        return [w.eq(x, y), w.mul(x, y), w.to(x, dtype=np.int32), w.where(x, y, w.add(x, y))]

    dice = Dice("bytes")
    raw = [dice.choices([99], [0, 0, 1, 2, 128, 255]).astype(np.uint8) for _ in "xy"]
    case = trace(function, [array != 0 for array in raw])
    outputs = jit.outputs(jit.load(case.graph), [array.view(np.bool_) for array in raw])
    assert_call_matches(outputs, case.calls[0], "bytes")


@pytest.mark.parametrize("given", [np.asarray, channels_last])
@pytest.mark.parametrize("memory_format", ["preserve", "contiguous", "channels_last"])
@pytest.mark.parametrize("shape", [[2, 3, 5], IMAGE, [2, 3, 4, 5, 6]])
def test_memory_format_sets_the_strides(shape, memory_format, given):
    x = given(Dice("formats").array(shape))
    case = trace(lambda w, x: w.neg(w.to(x, memory_format=memory_format)), [x])
    arrange = {"preserve": given, "contiguous": np.asarray, "channels_last": channels_last}
    y = jit.load(case.graph)(x)
    assert y.strides == arrange[memory_format](x.copy()).strides
    assert_matches(y, -x)


def test_a_result_can_declare_its_layout():
    x = Dice("declared").array([3, 5, 17])
    y = jit.load("""
        func.func @main(%x: tensor<3x5x17xf32>)
            -> (tensor<3x5x17xf32> {weft.layout = #weft.layout<[2, 0, 1]>}) {
          return %x : tensor<3x5x17xf32>
        }""")(x)
    assert y.transpose(2, 0, 1).flags.c_contiguous
    assert_matches(y, x)
