"""The elementwise ops that have arguments of their own, or are made of others."""

import math
from typing import Literal

from .._tensor import Tensor, TensorLike
from .._trace import mistake
from .._types import bool_, category
from .building import Fill, Operand, apply, op, operand, scalar, tensor_of, widened
from .signatures import Masks


@op
def div(
    input: Operand,
    other: Operand,
    *,
    rounding_mode: Literal["trunc", "floor"] | None = None,
    masks: Masks = "same",
) -> Tensor:
    """input / other. Without `rounding_mode`, integers give float32."""
    return apply("div", operand(input), operand(other), rounding_mode=rounding_mode, masks=masks)


@op
def pow(input: Operand, exponent: Operand, *, masks: Masks = "same") -> Tensor:
    """input ** exponent, with the special cases of C's pow."""
    return apply("pow", operand(input), operand(exponent), masks=masks)


@op
def round(input: TensorLike, *, decimals: int = 0) -> Tensor:
    """Rounds to nearest, ties to even."""
    return apply("round", input, decimals=decimals)


@op
def logit(input: TensorLike, eps: float | None = None) -> Tensor:
    """log(x / (1 - x)). With `eps`, x is first clamped to [eps, 1 - eps]."""
    return apply("logit", input, eps=eps)


@op
def nan_to_num(
    input: TensorLike,
    nan: float | None = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Tensor:
    """Numbers in place of NaN and the infinities: by default 0, and the largest finite ones."""
    return apply("nan_to_num", input, nan=nan, posinf=posinf, neginf=neginf)


@op
def polygamma(n: int, input: TensorLike) -> Tensor:
    """The derivative of digamma of order `n`, from 0 to 8."""
    return apply("polygamma", input, order=n) if n else apply("digamma", input)


@op
def clamp(
    input: TensorLike,
    min: Operand | None = None,
    max: Operand | None = None,
    *,
    masks: Masks = "same",
) -> Tensor:
    """minimum(maximum(input, min), max). Either bound may be left out."""
    return apply("clamp", input, operand(min), operand(max), masks=masks)


@op
def where(condition: TensorLike, input: Operand, other: Operand) -> Tensor:
    """`input` where the condition holds, and `other` elsewhere.

    The branch that is not taken gets no gradient, so it sends no NaN back.
    """
    return apply("where", condition, operand(input), operand(other))


@op
def masked_fill(input: TensorLike, mask: TensorLike, value: Fill) -> Tensor:
    """`value` where `mask` is true."""
    return apply("where", mask, scalar(value, tensor_of(input).dtype), input)


@op
def logical_not(input: TensorLike) -> Tensor:
    """Whether an element is 0."""
    return ~tensor_of(input).to(bool_)


@op
def logical_and(input: TensorLike, other: TensorLike) -> Tensor:
    """Whether neither is 0."""
    return tensor_of(input).to(bool_) & tensor_of(other).to(bool_)


@op
def logical_or(input: TensorLike, other: TensorLike) -> Tensor:
    """Whether either is not 0."""
    return tensor_of(input).to(bool_) | tensor_of(other).to(bool_)


@op
def logical_xor(input: TensorLike, other: TensorLike) -> Tensor:
    """Whether just one is 0."""
    return tensor_of(input).to(bool_) ^ tensor_of(other).to(bool_)


@op
def isinf(input: TensorLike) -> Tensor:
    """Whether an element is infinite."""
    x = tensor_of(input)
    if category(x.dtype) == 3:  # The magnitude of a finite number may overflow.
        return (abs(x) == math.inf) & ~isfinite(x)
    return abs(x) == math.inf if category(x.dtype) == 2 else x != x


@op
def isfinite(input: TensorLike) -> Tensor:
    """Whether an element is neither infinite nor NaN."""
    x = tensor_of(input)
    return x * 0 == 0 if category(x.dtype) >= 2 else x == x


@op
def relu(input: TensorLike) -> Tensor:
    """maximum(input, 0), whose gradient is 0 at 0."""
    return apply("where", tensor_of(input) <= 0, 0, input)


@op
def leaky_relu(input: TensorLike, negative_slope: float = 0.01) -> Tensor:
    """The input, times `negative_slope` where it is not positive."""
    x = tensor_of(input)
    return apply("where", x > 0, x, x * negative_slope)


def _floats(input: object) -> Tensor:
    x = tensor_of(input)
    if category(x.dtype) < 2:
        raise mistake(f"expected a float tensor, got {x.dtype}")
    return x


@op
def silu(input: TensorLike) -> Tensor:
    """x * sigmoid(x)."""
    x = widened(_floats(input))
    return (x * apply("sigmoid", x)).to(input)


@op
def gelu(input: TensorLike, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    """x times the normal distribution's function at x."""
    x = widened(_floats(input))
    if approximate == "none":
        step = apply("erf", x * math.sqrt(0.5))
    elif approximate == "tanh":
        step = apply("tanh", math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    else:
        raise mistake(f"gelu: approximate: expected 'none' or 'tanh', got {approximate!r}")
    return (0.5 * x * (1 + step)).to(input)


clip = clamp
divide = div
