"""Views, copies, joins, pads and new tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ... import _ops as ops
from ..._ops.building import Length, apply, iota, operand
from ..._ops.subscripts import replace_slice
from ..._tensor import Tensor
from ..._types import category, float64
from .registry import Out, adjoint, filled, lowers


@lowers("alias clone detach lift_fresh lift_fresh_copy")
def _same(out: Out, x: Tensor, **_: Any) -> Tensor:
    return x


@lowers("_to_copy prims.convert_element_type")
def _to_copy(out: Out, x: Tensor, *_: Any, non_blocking: bool = False, **__: Any) -> Tensor:
    # PyTorch would not know that Weft is still reading or writing its pinned memory.
    return x.to(out.device, out.dtype)


@lowers("copy")
def _copy(out: Out, _: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return apply("broadcast_to", source.to(out.device, out.dtype), out.shape)


@lowers("view.default _unsafe_view squeeze unsqueeze")
def _reshape(out: Out, x: Tensor, *_: Any) -> Tensor:
    return apply("reshape", x, out.shape)


@lowers("expand")
def _expand(out: Out, x: Tensor, *_: Any, **__: Any) -> Tensor:
    return apply("broadcast_to", x, out.shape)


def _register(name: str) -> None:
    lowers(name)(lambda out, *args: getattr(ops, name)(*args))


for _name in ("permute", "t", "transpose", "select", "flip", "cat", "stack"):
    _register(_name)


def _span(start: Length | None, stop: Length | None, step: int) -> slice:
    return slice(start, None if isinstance(stop, int) and stop >= 2**62 else stop, step)


@lowers("slice")
def _slice(
    out: Out, x: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Tensor:
    return apply("slice", x, dim, start=start, stop=_span(start, end, step).stop, step=step)


@lowers("split split_with_sizes unsafe_split unsafe_split_with_sizes")
def _split(outs: list[Out], x: Tensor, _: Any, dim: int = 0) -> tuple[Tensor, ...]:
    return ops.split(x, [out.shape[dim] for out in outs], dim)


@lowers("unbind")
def _unbind(outs: list[Out], x: Tensor, dim: int = 0) -> list[Tensor]:
    return [apply("select", x, dim, i) for i in range(len(outs))]


@lowers("slice_scatter")
def _slice_scatter(
    out: Out,
    x: Tensor,
    new: Tensor,
    dim: int = 0,
    start: Any = None,
    end: Any = None,
    step: int = 1,
) -> Tensor:
    return replace_slice(x, dim, _span(start, end, step), new.to(x.dtype))


@lowers("select_scatter")
def _select_scatter(out: Out, x: Tensor, new: Tensor, dim: int, index: Length) -> Tensor:
    return replace_slice(x, dim, slice(index, None), new.to(x.dtype).unsqueeze(dim))


@lowers("repeat")
def _repeat(out: Out, x: Tensor, repeats: Sequence[Length]) -> Tensor:
    narrow: list[Length] = []
    wide: list[Length] = []
    for count, size in zip(repeats, [1] * (len(repeats) - x.ndim) + list(x.shape), strict=True):
        is_repeated = not isinstance(count, int) or count != 1
        narrow += [1, size] if is_repeated else [size]
        wide += [count, size] if is_repeated else [size]
    return apply("reshape", apply("broadcast_to", apply("reshape", x, narrow), wide), out.shape)


@lowers("constant_pad_nd")
def _constant_pad(out: Out, x: Tensor, pad: Sequence[Length], value: Any = 0) -> Tensor:
    return ops.pad(x, pad, value=value)


def _register_pad(kind: str, mode: str) -> None:
    for name in (f"{kind}_pad{count}d" for count in (1, 2, 3)):
        lowers(name)(lambda out, x, pad: ops.pad(x, pad, mode))
        lowers(f"{name}_backward")(
            lambda out, dy, _, pad: adjoint(lambda x: ops.pad(x, pad, mode), out.shape, dy)
        )


_register_pad("reflection", "reflect")
_register_pad("replication", "replicate")


@lowers(
    "empty empty_like empty_permuted empty_strided new_empty new_empty_strided new_zeros zero "
    "zeros zeros_like _efficientzerotensor",
    reads_tensors=False,
)
def _zeros(out: Out, *_: Any, **__: Any) -> Tensor:
    return filled(out.shape, 0, out.dtype)


@lowers("new_ones ones ones_like", reads_tensors=False)
def _ones(out: Out, *_: Any, **__: Any) -> Tensor:
    return filled(out.shape, 1, out.dtype)


@lowers("fill.Scalar full full_like new_full", reads_tensors=False)
def _full(out: Out, *args: Any, **_: Any) -> Tensor:
    return filled(out.shape, args[-1], out.dtype)


lowers("fill.Tensor")(_full)


@lowers("scalar_tensor")
def _scalar_tensor(out: Out, number: Any, **_: Any) -> Tensor:
    # Here PyTorch lets a narrow float overflow, as in where(mask, x, -1e9).
    is_narrow = category(out.dtype) == 2 and out.dtype.itemsize == 2
    if is_narrow and isinstance(number, int | float):
        with np.errstate(over="ignore"):
            number = float(np.array(float(number)).astype(out.dtype))
    return filled([], number, out.dtype)


@lowers("arange")
def _arange(out: Out, *args: Any, **_: Any) -> Tensor:
    start, step = args[0] if len(args) > 1 else 0, args[2] if len(args) > 2 else 1
    if category(out.dtype) < 2:
        start, step = (int(own) if isinstance(own, float) else own for own in (start, step))
    steps = iota(out.shape)
    if any(isinstance(own, float | Tensor) for own in (start, step)):
        steps = steps.to(float64)
    return steps if len(args) == 1 else steps * operand(step) + operand(start)


@lowers("prims.iota")
def _iota(out: Out, _: Length, *, start: Length, step: Length, **__: Any) -> Tensor:
    return _arange(out, start, None, step)
