"""Graphs at the edges of what the compiler takes. None may crash it, or cost out of proportion."""

import threading

import numpy as np
import pytest

import weft
from gradients.graphs import differentiate, gradient_model
from harness import jit
from harness.catalog import Dice
from harness.trace import trace
from oracle.dtypes import DTYPES


def test_a_deep_kernel_compiles_on_a_thread_with_little_stack():
    def round_trips(w, x):
        for _ in range(125):
            x = w.to(w.to(x, dtype=DTYPES["bf16"]), dtype=DTYPES["i64"])
        return x

    case = trace(round_trips, [np.arange(-500, 500, 10)])
    models = []
    usual = threading.stack_size(256 << 10)
    try:
        thread = threading.Thread(target=lambda: models.append(jit.load(case.graph)))
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    np.testing.assert_array_equal(models[0](*case.calls[0].inputs), case.calls[0].expected[0])


def test_brackets_in_names_and_comments_do_not_nest():
    name = '\\"' + "[" * 100
    model = jit.load(f"""// {"(" * 100}
        func.func @f(%x: tensor<2xi8> {{weft.name = "{name}"}}) -> tensor<2xi8> {{
          return %x : tensor<2xi8>
        }}""")
    assert model(np.int8([1, 2])).tolist() == [1, 2]


@pytest.mark.parametrize("attribute", ["llvm.target_triple = 3", "weft.constant_bytes = -1"])
def test_module_attributes_are_refused(attribute):
    with pytest.raises(weft.Error, match=f"has no attribute '{attribute.split()[0]}'"):
        jit.load(f"""module attributes {{{attribute}}} {{
          func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {{ return %x : tensor<2xi8> }}
        }}""")


def test_a_mistake_that_only_folding_reveals_is_the_users():
    with pytest.raises(weft.Error, match=r"^\S+:4:\d+: 'weft.reshape' op cannot reshape \[6\]"):
        jit.load("""func.func @f(%x: tensor<6xf32>, %size: tensor<i64>) -> tensor<2x4xf32> {
          %n = weft.item %size[] : tensor<i64> -> index
          %a = weft.reshape %x to [%n] : (tensor<6xf32>, index) -> tensor<?xf32>
          %b = weft.reshape %a to [2, 4] : (tensor<?xf32>) -> tensor<2x4xf32>
          return %b : tensor<2x4xf32>
        }""")


def test_a_slice_to_the_most_negative_number_reverses():
    model = jit.load("""func.func @f(%x: tensor<3xi8>) -> tensor<3xi8> {
      %y = weft.slice %x axes = [0] starts = [-1] stops = [-9223372036854775808] steps = [-1]
          : (tensor<3xi8>) -> tensor<3xi8>
      return %y : tensor<3xi8>
    }""")
    assert model(np.int8([1, 2, 3])).tolist() == [3, 2, 1]


def test_a_size_that_is_squared_again_and_again():
    squares = "\n".join(f"%n{i + 1} = arith.muli %n{i}, %n{i} : index" for i in range(40))
    model = jit.load(f"""func.func @f(%x: tensor<?xi8>) -> tensor<?x?xi8> {{
      %n0 = weft.size %x, 0 : tensor<?xi8>
      {squares}
      %r = weft.reshape %x to [1, %n40] : (tensor<?xi8>, index) -> tensor<?x?xi8>
      %y = weft.pad %r low = [1, 0] high = [1, 0] : (tensor<?x?xi8>) -> tensor<?x?xi8>
      return %y : tensor<?x?xi8>
    }}""")
    assert model(np.int8([7])).tolist() == [[0], [7], [0]]


def test_a_huge_kernel_needs_less_scratch_than_its_image(host):
    inputs = [np.ones([1, 32, 66, 192], np.float32), np.ones([1, 32, 64, 64], np.float32)]
    case = trace(lambda w, x, weights: w.conv(x, weights, strides=[2, 2]), inputs)
    _, scratch = host.memory(case.graph, inputs)
    assert scratch < inputs[0].nbytes
    jit.check(case)


def test_explain_names_ops_that_share_a_named_location():
    model = jit.load("""func.func @f(%x: tensor<8xf32>) -> tensor<8xf32> {
      %a = weft.neg %x : (tensor<8xf32>) -> tensor<8xf32> loc("layer1")
      %y = weft.abs %a : (tensor<8xf32>) -> tensor<8xf32> loc("layer1")
      return %y : tensor<8xf32>
    }""")
    assert "kernel 1: neg, abs\n" in model.explain()


def test_views_save_no_bytes():
    case = trace(lambda w, x: w.neg(w.transpose(x, permutation=[1, 0])), [np.ones([3, 5])])
    assert "saved by fusion: 0 bytes" in jit.load(case.graph).explain()


@pytest.mark.parametrize("full", [0, 1])
def test_an_empty_input_of_a_concat_whose_axis_is_squeezed_away(full):
    model = jit.load("""func.func @f(%a: tensor<?x9xi8>, %b: tensor<?x9xi8>) -> tensor<9xi8> {
      %c = weft.concat %a, %b axis = 0 : (tensor<?x9xi8>, tensor<?x9xi8>) -> tensor<1x9xi8>
      %y = weft.reshape %c to [9] : (tensor<1x9xi8>) -> tensor<9xi8>
      return %y : tensor<9xi8>
    }""")
    parts = [np.full([3, 9], -1, np.int8)[1:1]] * 2
    parts[full] = np.arange(9, dtype=np.int8)[None]
    assert model(*parts).tolist() == list(range(9))


def test_a_chain_of_diamonds_over_many_masks():
    """There are 2^40 paths from the result to the first mask."""

    def diamonds(w, x, *others):
        for left, right in zip(others[::2], others[1::2], strict=True):
            x = w.minimum(w.add(x, left), w.mul(x, right))
        return x

    dice = Dice("diamonds")
    valid = np.array([True, False, True, True])
    jit.check(trace(diamonds, [dice.masked(dice.array([4]), valid) for _ in range(81)]))


def _negative_axes_before_a_conv(w, x, first, second):
    """Three rules for convs each follow an axis through the transposes."""
    x = w.resize(w.conv(x, first), axes=[2, 3], scales=[2.0, 2.0])
    x = w.pad(x, low=[0, 0, 1, 1], high=[0, 0, 1, 1])
    return w.conv(w.transpose(x, permutation=[-4, -3, -1, -2]), second)


def test_negative_axes_before_a_conv():
    dice = Dice("negative")
    x, *weights = map(dice.array, [[1, 8, 3, 9], [16, 8, 1, 1], [16, 16, 3, 3]])
    jit.check(
        trace(lambda w, x: _negative_axes_before_a_conv(w, x, *map(w.constant, weights)), [x])
    )


def test_the_gradient_of_a_complex_resize():
    x, dy = np.zeros(3, np.complex64), np.complex64([1j, 2, np.inf, 4j, 5, 6 - 1j])
    vjp = gradient_model(lambda w, x: w.resize(x, axes=[0], scales=[2.0]), [x])
    assert vjp(x, dy).tolist() == [2 + 1j, np.inf + 4j, 11 - 1j]


def test_precise_takes_two_passes_over_a_variance():
    case = trace(lambda w, x: w.var(x, axes=[1]), [np.ones([1, 1 << 20], np.float32)])
    quick, precise = (jit.load(case.graph, precise=own).explain() for own in (False, True))
    assert quick != precise


@pytest.mark.parametrize("dynamic", [False, True])
def test_masks_that_differ_are_no_error_for_an_empty_result(dynamic):
    def function(w, x, y, valid):
        return w.sub(w.masked_tensor(x, w.constant([False], bool)), w.masked_tensor(y, valid))

    inputs = [np.ones([0, 8], np.float32), np.ones([1], np.float32), np.ones([1], bool)]
    model = jit.load(trace(function, inputs, dynamic=dynamic).graph)
    assert model(*inputs).shape == (0, 8)
    if dynamic:
        with pytest.raises(weft.Error, match="masks differ"):
            model(np.ones([1, 8], np.float32), *inputs[1:])


def test_empty_tensors_of_two_dtypes_at_one_address():
    def function(w, x, indices):
        return w.gather(w.slice(x, axes=[0], starts=[0], stops=[0], steps=[-2]), indices, axis=1)

    x = np.ma.array(np.zeros([0, 8, 8, 4], np.float32), mask=False)
    indices = np.zeros([0, 67, 8, 4], np.int32)
    dy = np.ma.array(indices.astype(np.float32), mask=False)
    assert gradient_model(function, [x, indices])(x, indices, dy).shape == x.shape


def test_an_epilogue_whose_sizes_are_computed_apart_after_fusion():
    model = jit.load(
        differentiate("""
        !x = !weft.masked<1x?x?xf32>
        !y = !weft.masked<?x?x?xf32>
        !w = tensor<2x1x3xf32>
        !v = tensor<?x?x64xf32>
        func.func @f(%x: !x, %w: !w, %v: !v) -> (!y, !y) {
          %y = weft.conv %x, %w strides = [2] dilations = [3] : (!x, !w) -> !y
          %z = weft.conv %y, %v low = [3] high = [3] strides = [3] format = nhwc : (!y, !v) -> !y
          return %y, %z : !y, !y
        }""")
    )
    dice = Dice("epilogue")
    x, dy, dz = (dice.masked(dice.array(s), "most") for s in ([1, 1, 15], [1, 2, 5], [1, 3, 64]))
    jit.assert_verifies(model, [x, dice.array([2, 1, 3]), dice.array([2, 5, 64]), dy, dz])


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_mean_with_one_part_not_finite_has_nan_in_the_other(dtype):
    firsts = [complex(np.nan, 1), complex(1, np.nan), complex(-np.inf, 1), complex(1, np.inf), 4]
    x = np.array([[first, 2 + 2j] for first in firsts], dtype)
    with np.errstate(invalid="ignore"):
        expected = x.mean(axis=1)
        model = jit.load(trace(lambda w, x: w.mean(x, axes=[1]), [x]).graph)
    real = x.real.dtype
    np.testing.assert_array_equal(np.asarray(model(x)).view(real), expected.view(real))
    jit.assert_verifies(model, [x])
