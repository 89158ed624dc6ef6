"""Gradients that cannot be given."""

import numpy as np
import pytest

import weft
from gradients.graphs import gradient_model, try_to_differentiate, write

X, COUNTS = np.ones((2, 3), np.float32), np.ones((2, 3), np.int32)

REFUSED = {
    "an integer input": (
        lambda w, x, counts: w.sum(w.mul(x, counts)),
        "kind=grad inputs=input1",
        "'input1': a gradient needs a float or complex input, got 'tensor<2x3xi32>'",
    ),
    "an integer output": (
        lambda w, x, _: w.argmax(x),
        "kind=grad",
        "a gradient needs a float or complex output, got 'tensor<i64>'",
    ),
    "only integer outputs": (lambda w, x, _: w.argmax(x), "kind=vjp", "no float or complex output"),
    "several elements": (
        lambda w, x, _: w.sum(x, axes=[0]),
        "kind=value_and_grad",
        "needs a real output with one element, got 'tensor<3xf32>'",
    ),
    "a complex output": (
        lambda w, x, _: w.to(w.sum(x), dtype=np.complex64),
        "kind=grad",
        "needs a real output with one element, got 'tensor<complex<f32>>'",
    ),
    "an unknown name": (lambda w, x, _: w.sum(x), "inputs=nope", "'nope': no input has that name"),
    "an unknown kind": (lambda w, x, _: w.sum(x), "kind=jvp", "value_and_grad or vjp, got 'jvp'"),
}


@pytest.mark.parametrize("mistake", REFUSED)
def test_refused(mistake):
    function, options, message = REFUSED[mistake]
    result = try_to_differentiate(write(function, [X, COUNTS]), options)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert result.stderr.count("error:") == 1


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("op", ["neg", "tanh", "cumsum"])
def test_a_cotangent_of_the_wrong_shape(op, dynamic):
    """A size of 1 does not broadcast, and the check stays where the input is not read."""
    how = {"axis": 0} if op == "cumsum" else {}
    model = gradient_model(lambda w, x: w.op(op, x, **how), [X], dynamic=dynamic)
    assert model(X, X).shape == X.shape
    for shape in (2, 4), (1, 3), (2, 1), (0, 3):
        with pytest.raises(weft.Error, match=r"cotangent|output0\.grad"):
            model(X, np.ones(shape, np.float32))


def ones(*shape):
    return np.ones(shape, np.float32)


# An op, its attributes, operands that fit, and a second operand that does not.
MISFITS = {
    "add": ({}, [X, X], ones(2, 5)),
    "matmul": ({}, [X, ones(3, 4)], ones(5, 4)),
    "concat": ({"axis": 0}, [X, X], ones(2, 5)),
    "conv": ({}, [ones(1, 2, 5), ones(3, 2, 2)], ones(3, 2, 7)),
    "grid_sample": ({}, [ones(2, 1, 3, 3), ones(2, 1, 1, 2)], ones(1, 1, 1, 2)),
    "from_lengths": ({"axis": 1}, [X, np.int32([1, 2])], np.int32([1, 9])),
}


@pytest.mark.parametrize("op", MISFITS)
def test_inputs_that_the_forward_graph_refuses(op):
    """The gradient does not need the op's result, but must keep its checks."""
    how, inputs, misfit = MISFITS[op]
    options = "kind=grad inputs=input0"
    model = gradient_model(lambda w, *xs: w.sum(w.op(op, *xs, **how)), inputs, options, True)
    assert model(*inputs).shape == inputs[0].shape
    with pytest.raises(weft.Error):
        model(inputs[0], misfit)
