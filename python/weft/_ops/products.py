"""Matrix products. They sum the terms that are valid on both sides."""

from typing import Any

from .._tensor import Tensor, TensorLike
from .._trace import mistake
from .building import apply, op, spread, tensor_of


@op
def matmul(input: TensorLike, other: TensorLike) -> Tensor:
    """The matrix product. The batch axes broadcast, and either operand may be a vector."""
    return apply("matmul", input, other)


def _of_rank(name: str, rank: int, *operands: object) -> Tensor:
    ranks = [tensor_of(x).ndim for x in operands]
    if ranks != [rank, rank]:
        raise mistake(f"{name}: expected two tensors of rank {rank}, got ranks {ranks}")
    return apply("matmul", *operands)


@op
def mm(input: TensorLike, mat2: TensorLike) -> Tensor:
    """The product of two matrices."""
    return _of_rank("mm", 2, input, mat2)


@op
def bmm(input: TensorLike, mat2: TensorLike) -> Tensor:
    """The products of two batches of matrices."""
    return _of_rank("bmm", 3, input, mat2)


@op
def dot(input: TensorLike, tensor: TensorLike) -> Tensor:
    """The sum of the products of two vectors. Neither is conjugated."""
    return apply("dot", input, tensor)


@op
def einsum(equation: str, *operands: Any) -> Tensor:
    """A sum of products, with an equation such as "bij,bjk->bik"."""
    return apply("einsum", equation, spread(operands))


@op
def linear(input: TensorLike, weight: TensorLike, bias: TensorLike | None = None) -> Tensor:
    """input @ weight.T + bias."""
    product = apply("matmul", input, apply("t", weight))
    return product if bias is None else product + bias


@op
def scaled_dot_product_attention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    attn_mask: TensorLike | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Tensor:
    """softmax(query @ key.mT * scale + attn_mask) @ value. A query that sees no key gives zeros."""
    if dropout_p:
        raise mistake("scaled_dot_product_attention: dropout_p must be 0: Weft has no random ops")
    options = {"attn_mask": attn_mask, "is_causal": is_causal, "scale": scale}
    return apply("scaled_dot_product_attention", query, key, value, **options)
