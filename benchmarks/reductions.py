"""The cases of `./dev bench reductions`: each op that reduces, over many kinds of slice."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks.graph_text import GraphText, Tensor
from benchmarks.workloads import Problem, on_masked, random_mask

Axes = tuple[int, ...]


@dataclass(frozen=True)
class Slices:
    """A tensor's shape, and the axes along which its slices run."""

    title: str
    shape: tuple[int, ...]
    axes: Axes
    channels_last: bool = False
    # Of the right-hand matrix, for matmul alone.
    columns: int = 0

    def __str__(self) -> str:
        shape = "x".join(map(str, self.shape))
        other = f"by {self.columns}" if self.columns else f"over {','.join(map(str, self.axes))}"
        return f"{shape} {other}"


# Each has about 4 million elements.
SLICES = [
    Slices("inner", (2048, 2048), (1,)),
    Slices("outer", (2048, 2048), (0,)),
    Slices("all", (2048, 2048), (0, 1)),
    Slices("odd_inner", (4093, 1021), (1,)),
    Slices("odd_outer", (4093, 1021), (0,)),
    Slices("rows_of_3", (1398101, 3), (1,)),
    Slices("rows_of_21", (199729, 21), (1,)),
    Slices("three_columns", (1398101, 3), (0,)),
    Slices("one_row", (1, 4194301), (1,)),
    Slices("channels", (8, 32, 127, 129), (1,)),
    Slices("all_but_channels", (8, 32, 127, 129), (0, 2, 3)),
    Slices("planes", (8, 32, 127, 129), (2, 3)),
    Slices("planes_channels_last", (8, 32, 127, 129), (2, 3), channels_last=True),
]
PRODUCTS = [
    Slices("square", (512, 512), (1,), columns=512),
    Slices("odd", (509, 521), (1,), columns=503),
    Slices("batched", (96, 128, 64), (2,), columns=128),
    Slices("by_column", (2048, 2048), (1,), columns=1),
    Slices("row_by", (1, 2048), (1,), columns=2048),
    Slices("tall", (1398101, 3), (1,), columns=3),
    Slices("deep", (3, 1398101), (1,), columns=3),
]


def _last(x: torch.Tensor, axes: Axes) -> torch.Tensor:
    """Joins the axes into one, the last, for the ops that take only one in PyTorch."""
    return x.movedim(axes, tuple(range(-len(axes), 0))).flatten(-len(axes))


def _centred(
    x: torch.Tensor, mask: torch.Tensor, axes: Axes, correction: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The distances from the mean, and the variance."""
    count = mask.sum(axes, keepdim=True)
    distance = torch.where(mask, x - torch.where(mask, x, 0).sum(axes, keepdim=True) / count, 0)
    return distance, distance.square().sum(axes, keepdim=True) / (count - correction)


def _normalized(x: torch.Tensor, mask: torch.Tensor, axes: Axes) -> torch.Tensor:
    distance, variance = _centred(x, mask, axes, 0)
    return distance * (variance + 1e-5).rsqrt()


def _lowest(x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    return torch.where(mask, x, -torch.inf)


@dataclass(frozen=True)
class Op:
    """In eager PyTorch: on (x, axes), and written by hand on (x, mask, axes)."""

    plain: Callable[[torch.Tensor, Axes], torch.Tensor]
    masked: Callable[[torch.Tensor, torch.Tensor, Axes], torch.Tensor]
    # What the dialect's op needs, for GraphText.op.
    attributes: Callable[[Slices], dict[str, object]]
    takes: Callable[[Slices], bool] = lambda slices: True


def _reduces(slices: Slices) -> dict[str, object]:
    return {"axes": slices.axes, "shape": [None] * (len(slices.shape) - len(slices.axes))}


def _along(slices: Slices) -> dict[str, object]:
    return {"axis": slices.axes[0]}


OPS = {
    "sum": Op(torch.sum, lambda x, m, a: torch.where(m, x, 0).sum(a), _reduces),
    "mean": Op(torch.mean, lambda x, m, a: torch.where(m, x, 0).sum(a) / m.sum(a), _reduces),
    "amax": Op(torch.amax, lambda x, m, a: _lowest(x, m).amax(a), _reduces),
    "argmax": Op(
        lambda x, a: _last(x, a).argmax(-1),
        lambda x, m, a: _last(_lowest(x, m), a).argmax(-1),
        lambda slices: {**_reduces(slices), "dtype": np.int64},
    ),
    "var": Op(torch.var, lambda x, m, a: _centred(x, m, a, 1)[1].squeeze(a), _reduces),
    "median": Op(
        lambda x, a: _last(x, a).median(-1).values,
        lambda x, m, a: _last(torch.where(m, x, torch.nan), a).nanmedian(-1).values,
        _reduces,
    ),
    "softmax": Op(
        lambda x, a: x.softmax(a[0]),
        lambda x, m, a: _lowest(x, m).softmax(a[0]),
        _along,
        lambda slices: len(slices.axes) == 1,
    ),
    "cumsum": Op(
        lambda x, a: x.cumsum(a[0]),
        lambda x, m, a: torch.where(m, torch.where(m, x, 0).cumsum(a[0]), 0),
        _along,
        lambda slices: len(slices.axes) == 1,
    ),
    "layer_norm": Op(
        lambda x, a: F.layer_norm(x, x.shape[a[0] :]),
        _normalized,
        _along,
        lambda slices: slices.axes == tuple(range(slices.axes[0], len(slices.shape))),
    ),
    "instance_norm": Op(
        lambda x, a: F.instance_norm(x),
        _normalized,
        lambda slices: {},
        lambda slices: slices.axes == (2, 3),
    ),
}
NAMES = [*OPS, "matmul"]


@functools.lru_cache(32)
def _inputs(shape: tuple[int, ...], channels_last: bool) -> tuple[torch.Tensor, torch.Tensor]:
    torch.manual_seed(0)
    layout = torch.channels_last if channels_last else torch.contiguous_format
    x, mask = torch.randn(shape), random_mask(*shape)
    return x.contiguous(memory_format=layout), mask.contiguous(memory_format=layout)


def _reduction(name: str, slices: Slices, masked: bool) -> Problem:
    op, (x, mask) = OPS[name], _inputs(slices.shape, slices.channels_last)
    letters = "ABCD"[: x.ndim]

    def build(graph: GraphText, x: Tensor) -> Tensor:
        return graph.op(name, x, **op.attributes(slices))  # type: ignore[arg-type]

    if not masked:
        return Problem(lambda x: op.plain(x, slices.axes), (x,), build, (letters,), 0)
    return Problem(
        lambda x, mask: op.masked(x, mask, slices.axes),
        (x, mask),
        on_masked(build),
        (letters, letters),
        0,
    )


def _product(slices: Slices, masked: bool) -> Problem:
    """Only the left-hand side is masked."""
    x, mask = _inputs(slices.shape, False)
    *batch, _, depth = slices.shape
    y = _inputs((*batch, depth, slices.columns), False)[0] / math.sqrt(depth)
    left, right = "BMK"[-x.ndim :], "BKN"[-x.ndim :]
    if not masked:
        return Problem(
            torch.matmul, (x, y), lambda graph, x, y: graph.op("matmul", x, y), (left, right), 0
        )

    def build(graph: GraphText, y: Tensor, x: Tensor, mask: Tensor) -> Tensor:
        return on_masked(lambda graph, x: graph.op("matmul", x, y))(graph, x, mask)

    return Problem(
        lambda y, x, mask: torch.where(mask, x, 0) @ y, (y, x, mask), build, (right, left, left), 0
    )


def slices_for(name: str) -> Iterator[Slices]:
    return iter(PRODUCTS) if name == "matmul" else filter(OPS[name].takes, SLICES)


def problem(name: str, slices: Slices, masked: bool) -> Problem:
    return _product(slices, masked) if name == "matmul" else _reduction(name, slices, masked)
