"""What the ops are made of."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Annotated, Any, ParamSpec, TypeAlias, TypeVar

import numpy as np

from .. import _tree
from .._dispatch import Dispatcher, inputs_of
from .._native import Buffer, Error, SizeValue, Value
from .._size import Size
from .._tensor import Tensor, TensorLike, checked, is_tensor_like, share, traced, value_of
from .._trace import Trace, current, mistake, owner
from .._types import DType, Number, category, float32

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

Length: TypeAlias = int | Size
Operand: TypeAlias = TensorLike | Number | Size
# What is converted to another tensor's dtype. A number must fit in that.
Fill: TypeAlias = Annotated[Operand, "fill"]
Dims: TypeAlias = int | Sequence[int] | None
# One number for all spatial axes, or one for each.
Ints: TypeAlias = int | Sequence[int]

_OF_TENSORS = TensorLike, TensorLike | None, Sequence[TensorLike], Operand, Operand | None


def _adopt(given: Any) -> Any:
    return given.item() if isinstance(given, np.generic) else share(given)


def op(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Adds to the graph that is being traced, or else runs as a graph of its own.

    `function` gets tensors for arrays. A NumPy scalar is a tensor of rank 0 where the annotation
    asks for tensors, as it is when it comes through `jit`, and a number elsewhere.
    """
    # With no line in it, one graph serves every line that calls the op.
    dispatcher = Dispatcher(function, {}, {}, origin="")
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    of_tensors = {name for name, kind in function.__annotations__.items() if kind in _OF_TENSORS}

    def adopt(name: str, given: Any) -> Any:
        return _tree.map_leaves(share if name in of_tensors else _adopt, given, is_tensor_like)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        args = tuple(map(adopt, itertools.chain(names, itertools.repeat("")), args))
        kwargs = {name: adopt(name, given) for name, given in kwargs.items()}
        if current.get():
            return function(*args, **kwargs)
        form, inputs, given = inputs_of(args, kwargs)
        try:
            return dispatcher.find(form, inputs).call(inputs, given)
        except Error as error:
            raise mistake(str(error)) from None

    return call


def tracing() -> Trace:
    return owner(current.get())


def apply(name: str, *arguments: Any, **options: Any) -> Tensor:
    """`build`, for an op that gives one tensor."""
    result: Tensor = build(name, *arguments, **options)
    return result


def build(name: str, *arguments: Any, **options: Any) -> Any:
    """Calls the C++ builder. Its results are on the GPU of any argument that is on one."""
    trace, device = tracing(), "cpu"

    def lower(given: Any) -> Any:
        nonlocal device
        if isinstance(given, Tensor):
            device = given.device if device == "cpu" else device
            return value_of(given, trace)
        if isinstance(given, list | tuple):
            return [lower(x) for x in given]
        return given._value if isinstance(given, Size) else given

    def lift(made: Any) -> Any:
        if isinstance(made, Value):
            return traced(made, trace, device)
        if isinstance(made, list):
            return tuple(map(lift, made))
        return Size(made, trace) if isinstance(made, SizeValue) else made

    keywords = {key: lower(given) for key, given in options.items()}
    return lift(trace.build(name, *lower(arguments), **keywords))


def operand(given: Any) -> Any:
    """A dynamic size becomes a tensor of rank 0."""
    if not isinstance(given, Size):
        return given
    return traced(owner(given._trace).graph.from_size(given._value), given._trace, "cpu")


def tensor_of(given: object) -> Tensor:
    """For an op that looks at its argument before the builder does."""
    if not isinstance(given, Tensor):
        raise TypeError(f"expected a tensor, got {type(given).__name__}")
    return given


def scalar(number: Any, dtype: DType) -> Tensor:
    """A number, a size or a tensor, as a tensor of that dtype."""
    number = operand(number)
    if isinstance(number, Tensor):
        return apply("to", number, dtype)
    if not isinstance(number, Number):
        raise TypeError(f"expected a number, got {type(number).__name__}")
    return traced(tracing().constant(Buffer.borrow(checked(number, dtype))), tracing(), "cpu")


def fill(given: Any, x: object) -> Any:
    """For a builder that converts it to the dtype of `x`, whether or not it fits."""
    if isinstance(given, Number):
        checked(given, tensor_of(x).dtype)
    return operand(given)


def widened(x: Tensor) -> Tensor:
    """In the dtype that PyTorch computes it in."""
    return x.to(float32) if category(x.dtype) == 2 and x.dtype.itemsize == 2 else x


def iota(shape: Sequence[Length], dim: int = 0) -> Tensor:
    """Each element is its own index along `dim`."""
    sizes = [size._value if isinstance(size, Size) else size for size in shape]
    return traced(tracing().graph.iota(sizes, dim), tracing(), "cpu")


def axis_of(dim: int, rank: int) -> int:
    """From 0. As in PyTorch, a tensor of rank 0 takes 0 and -1."""
    limit = max(rank, 1)
    if not -limit <= dim < limit:
        raise mistake(f"expected a dim from {-limit} to {limit - 1}, got {dim}")
    return dim % limit


def along(x: object, dim: int, function: Callable[[Tensor], Tensor]) -> Tensor:
    """`function(x)`, to which a tensor of rank 0 is a vector."""
    own = tensor_of(x)
    if own.ndim:
        return function(own)
    axis_of(dim, 0)
    return apply("reshape", function(apply("reshape", own, [1])), [])


def spread(given: Sequence[Any], by_name: Sequence[Any] | None = None) -> Any:
    """For a function that takes f(2, 3), f((2, 3)) and perhaps f(name=(2, 3))."""
    if by_name is not None:
        if given:
            raise TypeError("expected the numbers by position or by name, got both")
        return by_name
    return given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given


def per_axis(given: Any, count: int) -> list[Any]:
    listed = list(given) if isinstance(given, list | tuple) else [given]
    return listed * count if len(listed) == 1 else listed
