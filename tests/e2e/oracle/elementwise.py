import functools

import numpy as np
import torch

from oracle.dtypes import DTYPES, convert, from_torch, to_torch

_NUMPY_NAMES = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "neg": "negative",
    "abs": "absolute",
    "maximum": "maximum",
    "minimum": "minimum",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_FROM_TORCH = {to_torch(np.zeros(1, dtype)).dtype: dtype for dtype in DTYPES.values()}


def _result_type(a, b, rank_of_b):
    try:
        found = torch.result_type(to_torch(np.zeros(1, a)), to_torch(np.zeros((1,) * rank_of_b, b)))
    except RuntimeError:  # PyTorch does not promote u16, u32 and u64.
        return np.promote_types(a, b) if a.kind in "biu" and b.kind in "biu" else _inexact(a, b)
    return _FROM_TORCH.get(found, DTYPES["c64"])  # Weft has no complex number of halves.


def _inexact(a, b):
    return b if a.kind in "biu" else a


def common_dtype(*arrays):
    promote = functools.partial(_result_type, rank_of_b=1)
    groups = [[x.dtype for x in arrays if (x.ndim == 0) == scalar] for scalar in (False, True)]
    found = [functools.reduce(promote, group) for group in groups if group]
    return found[0] if len(found) == 1 else _result_type(*found, rank_of_b=0)


def _promoted(*arrays):
    dtype = common_dtype(*arrays)
    return [convert(array, dtype) for array in arrays]


def _apply(name, *arrays):
    if name == "div" and common_dtype(*arrays).kind in "biu":
        arrays = [convert(array, DTYPES["f32"]) for array in arrays]
    arrays = _promoted(*arrays)
    if arrays[0].dtype.kind == "u" and arrays[0].itemsize > 1:
        with np.errstate(over="ignore"):
            return np.asarray(getattr(np, _NUMPY_NAMES[name])(*arrays))
    result = from_torch(getattr(torch, name)(*map(to_torch, arrays)))
    if name in ("maximum", "minimum"):  # PyTorch leaves the sign of maximum(0, -0) open.
        with np.errstate(invalid="ignore"):
            return np.where(arrays[0] == arrays[1], arrays[0], result)
    return result


def clamp(x, low, high):
    x, low, high = _promoted(x, low, high)
    return _apply("minimum", _apply("maximum", x, low), high)


def where(condition, x, y):
    return np.where(condition, *_promoted(x, y))


ELEMENTWISE = {name: functools.partial(_apply, name) for name in _NUMPY_NAMES}
ELEMENTWISE |= {"clamp": clamp, "where": where}
