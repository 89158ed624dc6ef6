"""Ops that combine the elements of each slice along some axes.

They skip masked elements, and a slice with too few valid ones gives a masked result.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from .._tensor import Tensor, TensorLike
from .._trace import mistake
from .._types import optional_dtype
from .building import Dims, Length, along, apply, axis_of, build, op, per_axis, spread, tensor_of
from .signatures import named


class ValuesAndIndices(NamedTuple):
    values: Tensor
    indices: Tensor


def _reduce(name: str, input: object, dim: Dims, **options: Any) -> Tensor:
    if tensor_of(input).ndim == 0 and dim is not None:
        for own in per_axis(dim, 1):
            axis_of(own, 0)
        dim = None
    return apply(name, input, dim, **options)


class _Plain(Protocol):
    def __call__(self, input: TensorLike, dim: Dims = None, keepdim: bool = False) -> Tensor: ...


def _plain(name: str, doc: str) -> _Plain:
    def function(input: TensorLike, dim: Dims = None, keepdim: bool = False) -> Tensor:
        return _reduce(name, input, dim, keepdim=keepdim)

    return named(function, name, doc)


def _with_dtype(name: str, doc: str) -> Callable[..., Tensor]:
    def function(
        input: TensorLike, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
    ) -> Tensor:
        return _reduce(name, input, dim, keepdim=keepdim, dtype=optional_dtype(dtype))

    return named(function, name, doc)


def _spread(name: str, doc: str) -> Callable[..., Tensor]:
    def function(
        input: TensorLike,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Tensor:
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        if correction is None:
            correction = 1 if unbiased is None else int(unbiased)
        return _reduce(name, input, dim, correction=correction, keepdim=keepdim)

    return named(function, name, doc)


sum = _with_dtype(
    "sum", "The sum along `dim`, or of all elements. With `dtype`, the input is converted first."
)
prod = _with_dtype("prod", "The product along `dim`, or of all elements.")
mean = _with_dtype("mean", "The mean along `dim`, or of all elements.")
amin = _plain("amin", "The smallest element, or NaN if any is.")
amax = _plain("amax", "The largest element, or NaN if any is.")
argmin = _plain(
    "argmin", "Where the first smallest element is. Masked elements are counted, and never chosen."
)
argmax = _plain(
    "argmax", "Where the first largest element is. Masked elements are counted, and never chosen."
)
all = _plain("all", "Whether no element is 0.")
any = _plain("any", "Whether some element is not 0.")
logsumexp = _plain("logsumexp", "log(sum(exp(x))), without overflow.")
var = _spread(
    "var",
    "The variance. Its divisor is the number of valid elements less `correction`, by default 1.",
)
std = _spread("std", "The square root of `var`.")


def _extreme(name: str, input: TensorLike, dim: Any, keepdim: bool) -> Any:
    if isinstance(dim, Tensor):
        return apply(f"{name}imum", input, dim)
    values = _reduce(f"a{name}", input, dim, keepdim=keepdim)
    if dim is None:
        return values
    return ValuesAndIndices(values, _reduce(f"arg{name}", input, dim, keepdim=keepdim))


@op
def min(input: TensorLike, dim: int | TensorLike | None = None, keepdim: bool = False) -> Any:
    """The smallest element; or (values, indices) along `dim`; or with a tensor, `minimum`."""
    return _extreme("min", input, dim, keepdim)


@op
def max(input: TensorLike, dim: int | TensorLike | None = None, keepdim: bool = False) -> Any:
    """The largest element; or (values, indices) along `dim`; or with a tensor, `maximum`."""
    return _extreme("max", input, dim, keepdim)


@op
def median(input: TensorLike, dim: int | None = None, keepdim: bool = False) -> Any:
    """The middle element, or the lower of two; or (values, indices) along `dim`."""
    values = _reduce("median", input, dim, keepdim=keepdim)
    if dim is None:
        return values
    x, middle = tensor_of(input), _reduce("median", input, dim, keepdim=True).get_data()
    return ValuesAndIndices(values, argmax((x == middle) | (x != x), dim, keepdim))


def _order(name: str, order: float | str | None) -> float | None:
    if isinstance(order, str) and order != "fro":
        raise mistake(f"{name}: expected a number or 'fro' as the order, got {order!r}")
    return None if isinstance(order, str) else order


@op
def norm(
    input: TensorLike,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    """The vector norm of order `p`, by default 2."""
    order = _order("norm", p)
    return _reduce("norm", input, dim, ord=order, keepdim=keepdim, dtype=optional_dtype(dtype))


def vector_norm(
    x: TensorLike, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """As torch.linalg.vector_norm."""
    return norm(x, ord, dim, keepdim, dtype=dtype)


@op
def matrix_norm(
    input: TensorLike,
    ord: float | str = "fro",
    dim: Dims = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    """As torch.linalg.matrix_norm, for the orders "fro", 1, -1, inf and -inf."""
    order = _order("matrix_norm", ord)
    return apply("matrix_norm", input, dim, ord=order, keepdim=keepdim, dtype=optional_dtype(dtype))


@op
def sum_to_size(input: TensorLike, *sizes: Any, size: Sequence[Length] | None = None) -> Tensor:
    """Sums over the axes along which `size` broadcasts to the input."""
    return apply("sum_to_size", input, spread(sizes, size))


@op
def _equal(input: TensorLike, other: TensorLike) -> Tensor:
    return apply("equal", input, other)


def equal(input: TensorLike, other: TensorLike) -> Any:
    """Whether the shapes and the valid elements are equal. A bool, or under `jit` a tensor."""
    same = _equal(input, other)
    return same if same._trace else same.item()


@op
def cumsum(input: TensorLike, dim: int, *, dtype: Any = None) -> Tensor:
    """The running sum. It keeps the mask."""
    return along(input, dim, lambda x: apply("cumsum", x, dim, optional_dtype(dtype)))


@op
def softmax(input: TensorLike, dim: int, dtype: Any = None) -> Tensor:
    """exp(x) over the sum of exp(x), without overflow. It keeps the mask."""
    return along(input, dim, lambda x: apply("softmax", x, dim, optional_dtype(dtype)))


@op
def log_softmax(input: TensorLike, dim: int, dtype: Any = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""
    return along(input, dim, lambda x: apply("log_softmax", x, dim, optional_dtype(dtype)))


@op
def topk(
    input: TensorLike, k: Length, dim: int = -1, largest: bool = True, sorted: bool = True
) -> ValuesAndIndices:
    """The `k` largest or smallest elements, always in order. Masked ones come last."""
    x = tensor_of(input)
    if x.ndim == 0:
        if k not in (0, 1):
            raise mistake(f"topk: expected k of 0 or 1 for a tensor of rank 0, got {k}")
        return ValuesAndIndices(x.clone(), argmax(x, dim))
    return ValuesAndIndices(*build("topk", x, k, dim=dim, largest=largest))


@op
def sort(
    input: TensorLike, dim: int = -1, descending: bool = False, stable: bool = False
) -> ValuesAndIndices:
    """All elements in order. It is always stable."""
    x = tensor_of(input)
    return topk(x, (x.shape or (1,))[axis_of(dim, x.ndim)], dim, descending)


@op
def argsort(
    input: TensorLike, dim: int = -1, descending: bool = False, stable: bool = False
) -> Tensor:
    """The indices of `sort`."""
    return sort(input, dim, descending).indices
