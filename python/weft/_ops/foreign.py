"""Operators that have an array or a PyTorch tensor on the left, and a Tensor on the right."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _tree
from .._tensor import Tensor
from . import elementwise, pointwise, products

# The ufuncs behind an array's operators.
_UFUNCS: dict[np.ufunc, Callable[..., Tensor]] = {
    np.add: elementwise.add,
    np.subtract: elementwise.sub,
    np.multiply: elementwise.mul,
    np.divide: pointwise.div,
    np.floor_divide: elementwise.floor_divide,
    np.remainder: elementwise.remainder,
    np.power: pointwise.pow,
    np.bitwise_and: elementwise.bitwise_and,
    np.bitwise_or: elementwise.bitwise_or,
    np.bitwise_xor: elementwise.bitwise_xor,
    np.left_shift: elementwise.bitwise_left_shift,
    np.right_shift: elementwise.bitwise_right_shift,
    np.matmul: products.matmul,
    np.equal: elementwise.eq,
    np.not_equal: elementwise.ne,
    np.less: elementwise.lt,
    np.less_equal: elementwise.le,
    np.greater: elementwise.gt,
    np.greater_equal: elementwise.ge,
}


def _is_tensor(given: object) -> bool:
    return isinstance(given, Tensor)


def _array_ufunc(self: Tensor, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """`array + tensor` is Weft's, and keeps the mask. The rest is NumPy's, as `array += tensor`."""
    from_array = isinstance(inputs[0], np.ndarray | np.generic)
    if method == "__call__" and ufunc in _UFUNCS and from_array and not options:
        return _UFUNCS[ufunc](*inputs)
    # The tensor's base and views would not see what is written.
    if any(map(_is_tensor, inputs[:1] if method == "at" else options.get("out", ()))):
        return NotImplemented
    inputs, options = _tree.map_leaves(np.asarray, (inputs, options), _is_tensor)
    return getattr(ufunc, method)(*inputs, **options)


class _ArrayUfunc:
    """NumPy asks the class. numpy.ma asks the tensor, and yields its operators only to None."""

    def __get__(self, tensor: object, owner: type) -> Any:
        return _array_ufunc if tensor is None else None


def _torch_function(_: type, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """For `torch_tensor += tensor`, which Python would otherwise make a new Tensor."""
    from torch.utils.dlpack import from_dlpack

    name = function.__name__
    is_in_place = name.startswith("__i") if name.endswith("__") else name.endswith("_")
    if not is_in_place or not args or _is_tensor(args[0]):
        return NotImplemented
    args, kwargs = _tree.map_leaves(from_dlpack, (args, kwargs or {}), _is_tensor)
    return function(*args, **kwargs)


HOOKS = {"__array_ufunc__": _ArrayUfunc(), "__torch_function__": classmethod(_torch_function)}
