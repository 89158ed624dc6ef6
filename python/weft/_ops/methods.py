"""Gives Tensor its methods and operators."""

import inspect
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from .. import _types
from .._methods import Methods
from .._size import Size
from .._tensor import Tensor, is_tensor_like
from . import (
    conversion,
    creation,
    elementwise,
    indexing,
    joins,
    masks,
    norms,
    pointwise,
    products,
    reductions,
    sampling,
    subscripts,
    views,
    windows,
)
from .aliasing import assign, in_place, refreshed
from .foreign import HOOKS

# Their ops are methods too, if the first parameter is `input`.
_WITH_METHODS = (
    conversion,
    elementwise,
    indexing,
    joins,
    masks,
    pointwise,
    products,
    reductions,
    views,
)
MODULES = *_WITH_METHODS, creation, norms, sampling, windows
_HELPERS = {"batched", "geometry", "resize_options"}
# PyTorch's Tensor lacks these.
_NO_METHOD = {"gelu", "i1", "leaky_relu", "linear", "matrix_norm", "pad", "silu"}
_NOT_IN_PLACE = {
    "angle", "fmax", "fmin", "gather", "index_select", "isfinite", "isinf", "isnan", "logaddexp",
    "logaddexp2", "maximum", "minimum", "positive", "signbit",
}  # fmt: skip

_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "add": elementwise.add,
    "sub": elementwise.sub,
    "mul": elementwise.mul,
    "truediv": pointwise.div,
    "floordiv": elementwise.floor_divide,
    "mod": elementwise.remainder,
    "pow": pointwise.pow,
    "and": elementwise.bitwise_and,
    "or": elementwise.bitwise_or,
    "xor": elementwise.bitwise_xor,
    "lshift": elementwise.bitwise_left_shift,
    "rshift": elementwise.bitwise_right_shift,
    "matmul": products.matmul,
}
_CASTS = {
    "bool": _types.bool_,
    "byte": _types.uint8,
    "char": _types.int8,
    "short": _types.int16,
    "int": _types.int32,
    "long": _types.int64,
    "half": _types.float16,
    "bfloat16": "bfloat16",
    "float": _types.float32,
    "double": _types.float64,
    "cpu": "cpu",
}


def ops_of(module: ModuleType) -> Iterator[tuple[str, Callable[..., Any]]]:
    """The public ops that the module defines."""
    for name, given in vars(module).items():
        is_own = inspect.isfunction(given) and (
            given.__module__ == module.__name__ or name in getattr(module, "__all__", ())
        )
        if is_own and not name.startswith("_") and name not in _HELPERS:
            yield name, given


def _operator(function: Callable[..., Tensor], reflected: bool = False) -> Callable[..., Any]:
    def call(self: Tensor, other: Any) -> Any:
        if not (isinstance(other, _types.Number | Size) or is_tensor_like(other)):
            return NotImplemented
        return function(other, self) if reflected else function(self, other)

    return call


def _cast(target: object) -> Callable[[Tensor], Tensor]:
    def call(self: Tensor) -> Tensor:
        return self.to(target)

    call.__doc__ = f"As `to({target})`."
    return call


def _where(self: Tensor, condition: Tensor, other: Any) -> Tensor:
    """This tensor where the condition holds, and `other` elsewhere."""
    return pointwise.where(condition, self, other)


def _polygamma(self: Tensor, n: int) -> Tensor:
    """The derivative of digamma of order `n`."""
    return pointwise.polygamma(n, self)


def _cuda(self: Tensor, device: object = 0, non_blocking: bool = False) -> Tensor:
    """As `to(device)`, by default to the first GPU."""
    return self.to(device, non_blocking=non_blocking)


def _copy(self: Tensor, src: Any) -> Tensor:
    """Takes the elements of `src`, which broadcasts and is converted, or one number."""
    self[...] = src
    return self


def _zero(self: Tensor) -> Tensor:
    """Sets every element to 0."""
    return _copy(self, 0)


def all_methods() -> dict[str, Any]:
    methods: dict[str, Any] = {"where": _where, "polygamma": _polygamma}
    changing: list[str] = ["polygamma", "cumsum"]
    for module in _WITH_METHODS:
        for name, function in ops_of(module):
            if (
                inspect.unwrap(function).__code__.co_varnames[0] == "input"
                and name not in _NO_METHOD
            ):
                methods[name] = function
                if module in (elementwise, pointwise, indexing):
                    changing.append(name)
    for name in changing:
        if name not in _NOT_IN_PLACE:
            methods[f"{name}_"] = in_place(methods[name], f"{name}_")
    methods |= {"copy_": _copy, "fill_": _copy, "zero_": _zero, "cuda": _cuda}
    methods |= {"_assign": assign, "_refreshed": refreshed}

    for name, function in _OPERATORS.items():
        methods[f"__{name}__"] = _operator(function)
        methods[f"__r{name}__"] = _operator(function, reflected=True)
        methods[f"__i{name}__"] = _operator(in_place(function, f"{function.__name__}_"))
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        methods[f"__{name}__"] = _operator(methods[name])
    for name, own in {
        "neg": "neg",
        "pos": "positive",
        "abs": "abs",
        "invert": "bitwise_not",
    }.items():
        methods[f"__{name}__"] = methods[own]
    methods |= {"__getitem__": subscripts.getitem, "__setitem__": subscripts.setitem}
    methods["T"] = property(
        lambda x: x.permute([*reversed(range(x.ndim))]), doc="Reverses the axes."
    )
    methods["mT"] = property(lambda x: x.transpose(-2, -1), doc="Swaps the last two axes.")
    return methods | {name: _cast(target) for name, target in _CASTS.items()}


def attach() -> None:
    for name, method in (all_methods() | HOOKS).items():
        setattr(Methods, name, method)
