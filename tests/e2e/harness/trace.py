"""Writes a graph and asks the oracle for its results, both from one Python function.

    trace(lambda w, x, y: w.add(w.neg(x), y), [x_array, y_array])

Ops take their attributes under the dialect's names, in the order of their syntax.
"""

import functools
import operator
from dataclasses import dataclass

import numpy as np

from benchmarks.graph_text import GraphText, Scalar, Tensor
from oracle import OPS
from oracle.dtypes import DTYPES
from oracle.elementwise import ELEMENTWISE, is_exact
from oracle.masks import is_masked
from oracle.reductions import OVER_SLICES

# Where the order of a sum is open: the error allowed, as a share of the largest result.
_SLACK = {"f16": 2e-3, "bf16": 1.6e-2, "f32": 5e-5, "c64": 1e-6, "f64": 1e-12, "c128": 1e-14}
SLACK = {DTYPES[name]: slack for name, slack in _SLACK.items()}

_PICK_ONE = ["amin", "amax", "median"]
# The CPU adds their terms in order, as the oracle does. A GPU does not.
_SCATTERS = ["index_sum", "from_coo", "from_csr"]

_ARITH = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
    "minsi": min,
    "maxsi": max,
}


@dataclass
class Call:
    inputs: list
    expected: list
    # For each result. 0 asks for the very same bits.
    slack: list
    # The numbers of the results that depend on one of _SCATTERS.
    scattered: tuple = ()

    def on_gpu(self, tf32):
        slack = list(self.slack)
        for number in self.scattered:
            slack[number] = max(slack[number], SLACK.get(self.expected[number].dtype, 0))
        # TF32's operands have as many bits as f16's.
        return Call(
            self.inputs, self.expected, [SLACK[DTYPES["f16"]] if tf32 else s for s in slack]
        )


@dataclass
class Case:
    graph: str
    calls: list


def _is_inexact(name, operands, attributes):
    if name == "grid_sample":
        return attributes.get("mode") != "nearest" or "derivative" in attributes
    if name == "resize":
        return attributes.get("mode", "nearest") != "nearest"
    if name == "scatter":
        return attributes.get("reduce") == "prod" and operands[0].dtype.kind == "c"
    if name in ELEMENTWISE:
        return not is_exact(name, *[operand.dtype for operand in operands])
    return name in ("conv", "conv_transpose", "affine_grid", "avg_pool") or name.endswith("_grad")


class Tracer:
    def __init__(self, static):
        self.graph = GraphText()
        self.values = {}
        self.slack = {}
        self.scattered = set()
        # While this holds, results are declared with the oracle's shape, for Weft to check.
        self._static = static

    def _record(self, handle, value, slack=0):
        self.values[handle], self.slack[handle] = value, slack
        return handle

    def _resolve(self, value):
        if isinstance(value, list):
            return [self._resolve(entry) for entry in value]
        return self.values[value] if isinstance(value, Scalar | Tensor) else value

    def argument(self, array, sizes=()):
        return self._record(self.graph.argument(array, sizes), array)

    def constant(self, value, dtype=None):
        array = np.asarray(value, dtype or getattr(value, "dtype", np.float32))
        return self._record(self.graph.constant(array), array)

    def size(self, tensor, axis):
        return self._record(self.graph.size(tensor, axis), self.values[tensor].shape[axis])

    def items(self, tensor):
        """The elements of a 1-D argument, as sizes or scales."""
        self._static = False
        entries = enumerate(self.values[tensor].tolist())
        return [self._record(self.graph.item(tensor, i), value) for i, value in entries]

    def arith(self, name, left, right):
        value = _ARITH[name](self._resolve(left), self._resolve(right))
        return self._record(self.graph.arith(name, left, right), value)

    def op(self, name, *operands, **attributes):
        attributes = {key: value for key, value in attributes.items() if value is not None}
        resolved = {key: self._resolve(value) for key, value in attributes.items()}
        value = np.asanyarray(OPS[name](*[self.values[x] for x in operands], **resolved))
        slack = max((self.slack[operand] for operand in operands), default=0)
        if slack or _is_inexact(name, operands, attributes):
            slack = max(slack, SLACK.get(value.dtype, min(SLACK.values())))
        if name in (*OVER_SLICES, "sum_to") and name not in _PICK_ONE:
            slack = max(slack, SLACK.get(np.asarray(value).real.dtype, 0))
        if "ord" in attributes:  # Here an infinity is spelled as a word.
            attributes["ord"] = str(attributes["ord"])
        attributes |= {"dtype": value.dtype, "masked": is_masked(value)}
        shape = value.shape if self._static else [None] * value.ndim
        result = self.graph.op(name, *operands, shape=shape, **attributes)
        adds = name in _SCATTERS or attributes.get("reduce") == "sum"
        if adds or self.scattered.intersection(operands):
            self.scattered.add(result)
        return self._record(result, value, slack)

    def __getattr__(self, name):
        if name not in OPS:
            raise AttributeError(name)
        return functools.partial(self.op, name)


def _open_sizes(arrays, dynamic):
    dynamic = dynamic and arrays[0].dtype not in (np.int64, np.float64)
    axes = zip(*[array.shape for array in arrays], strict=True)
    return ["?" if dynamic or len(set(axis)) > 1 else "" for axis in axes]


def trace(function, *calls, dynamic=False):
    """A case that calls one graph on each list of inputs in `calls`.

    A size is `?` if it differs between the calls, or if `dynamic`, which spares i64 and f64
    arguments because `items` needs a static shape. The first call gives the layouts.
    """
    sizes = [_open_sizes(arrays, dynamic) for arrays in zip(*calls, strict=True)]
    graphs, traced = [], []
    for inputs in calls:
        w = Tracer(static=not any(map(any, sizes)))
        results = function(w, *map(w.argument, inputs, sizes))
        results = results if isinstance(results, list | tuple) else [results]
        graphs.append(w.graph.text(*results))
        expected, slack = ([table[y] for y in results] for table in (w.values, w.slack))
        scattered = tuple(number for number, y in enumerate(results) if y in w.scattered)
        traced.append(Call(inputs, expected, slack, scattered))
    return Case(graphs[0], traced)
