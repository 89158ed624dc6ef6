"""The workloads: each as a PyTorch user would write it, and as the same graph in Weft's dialect.

All are seeded. Sizes are keyword arguments, because a kernel that is fast only at the default
sizes is not fast. The GPU bundle takes this file along, so all but `Problem.graph` must work with
PyTorch alone.
"""

from __future__ import annotations

import inspect
import math
import random
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from torch import nn, randn

from benchmarks.standings import Call

if TYPE_CHECKING:
    from benchmarks.graph_text import GraphText, Tensor

WEFT_OPT = Path(__file__).parents[1] / "build/bin/weft-opt"

# For the tests: a value for each size that any workload has.
SMALL = {"n": 2, "c": 6, "d": 5, "h": 13, "w": 37}
SMALL |= {"rows": 5, "cols": 203, "side": 21, "heads": 2, "queries": 19}


def _vjp(graph: str) -> str:
    command = [str(WEFT_OPT), "--weft-differentiate=kind=vjp"]
    done = subprocess.run(command, input=graph, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


@dataclass(frozen=True)
class Problem:
    """A workload at one size."""

    # Gives a tensor, or a tuple of them.
    function: Callable[..., Any]
    inputs: tuple[torch.Tensor, ...]
    # Takes a GraphText and one Tensor for each input. None where there is `onnx` or `step`.
    build: Callable[..., Tensor] | None
    # For each input, a letter for each axis that a dynamic graph leaves open, and "." elsewhere.
    axes: tuple[str, ...]
    # Twice the multiply-adds of the direct algorithm, for one element of the first result.
    flops_per_output: int
    # The bytes of the inputs that no result depends on.
    unread_bytes: torch.Tensor | int = 0
    # For torch.masked: takes the other inputs as MaskedTensors under the last, which is the mask.
    on_masked_tensors: Callable[..., Any] | None = None
    # If set, `build` gives the forward graph, and the last input is the gradient of its result.
    backward: bool = False
    # For a whole model: gives the file that every engine loads, with dynamic sizes or static ones.
    onnx: Callable[[bool], Path] | None = None
    # For training: takes `function`, or a compiled form of it, through one step.
    step: Callable[[Callable[..., Any]], Any] | None = None

    def graph(self, dynamic: bool = False) -> str:
        from benchmarks.graph_text import GraphText

        assert self.build
        graph = GraphText()
        inputs = self.inputs[:-1] if self.backward else self.inputs
        arguments = []
        for x, axes in zip(inputs, self.axes, strict=True):
            sizes = [axis.strip(".") for axis in axes] if dynamic else []
            arguments.append(graph.argument(torch.empty_like(x, device="cpu").numpy(), sizes))
        text = graph.text(self.build(graph, *arguments))
        return _vjp(text) if self.backward else text

    def work(self, results: Sequence[Any]) -> tuple[int, int]:
        """The bytes that a call must move, and the direct algorithm's operations."""
        moved = sum(x.nbytes for x in [*self.inputs, *results]) - int(self.unread_bytes)
        return moved, self.flops_per_output * math.prod(results[0].shape)

    def _call(self, function: Callable[..., Any]) -> Call:
        step = self.step
        return (lambda: step(function)) if step else lambda: function(*self.inputs)

    def eager(self) -> Call:
        return self._call(self.function)

    def inductor(self) -> Call:
        from torch._inductor import config

        call = self._call(torch.compile(self.function, dynamic=False, fullgraph=True))
        # Compiler processes would share the cores with the race.
        with config.patch(compile_threads=1, freezing=not self.step):
            call()
        return call

    def weft(self, dynamic: bool = False) -> Call:
        options: dict[str, Any] = {"strict": True, "freeze": not self.step}
        return self._call(
            torch.compile(
                self.function, backend="weft", options=options, dynamic=dynamic, fullgraph=True
            )
        )


Factory = Callable[..., Problem]


@dataclass(frozen=True)
class Workload:
    """`first` and `goal` are targets for the fastest peer's time over Weft's."""

    factory: Factory
    first: float | None
    goal: float | None

    @property
    def sizes(self) -> dict[str, int]:
        parameters = inspect.signature(self.factory).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

    @property
    def small_sizes(self) -> dict[str, int]:
        return {name: SMALL[name] for name in self.sizes}

    def problem(self, **sizes: int) -> Problem:
        torch.manual_seed(0)
        return self.factory(**sizes)


WORKLOADS: dict[str, Workload] = {}


def workload(first: float, goal: float) -> Callable[[Factory], Factory]:
    def register(factory: Factory) -> Factory:
        WORKLOADS[factory.__name__] = Workload(factory, first, goal)
        return factory

    return register


# Sampling


def smooth_grid(n: int, *size: int) -> torch.Tensor:
    """The identity grid plus a smooth random flow, as optical flow or registration gives."""
    rank = len(size)
    identity = F.affine_grid(torch.eye(rank, rank + 1).repeat(n, 1, 1), [n, 1, *size], False)
    mode = "bilinear" if rank == 2 else "trilinear"
    flow: torch.Tensor = F.interpolate(0.05 * randn(n, rank, *[8] * rank), size, mode=mode)
    return (identity + flow.movedim(1, -1)).contiguous()


def warp(n: int, c: int, *size: int, mode: str = "bilinear", padding: str = "zeros") -> Problem:
    spatial = "DHW"[-len(size) :]
    return Problem(
        lambda x, grid: F.grid_sample(x, grid, mode, padding, align_corners=False),
        (randn(n, c, *size), smooth_grid(n, *size)),
        lambda graph, x, grid: graph.op("grid_sample", x, grid, mode=mode, padding=padding),
        (f"N.{spatial}", f"N{spatial.lower()}."),
        2 * math.prod(4 if mode == "bicubic" else 2 for _ in size),
    )


@workload(first=1.5, goal=4)
def warp_1080p(n: int = 1, c: int = 3, h: int = 1080, w: int = 1920) -> Problem:
    return warp(n, c, h, w, padding="border")


@workload(first=2, goal=5)
def warp_features(n: int = 8, c: int = 64, h: int = 128, w: int = 128) -> Problem:
    return warp(n, c, h, w)


@workload(first=2, goal=5)
def warp_bicubic(n: int = 2, h: int = 1024, w: int = 1024) -> Problem:
    return warp(n, 3, h, w, mode="bicubic", padding="reflection")


@workload(first=4, goal=10)
def warp_volume(n: int = 1, d: int = 160, h: int = 192, w: int = 224) -> Problem:
    return warp(n, 1, d, h, w)


@workload(first=2, goal=5)
def spatial_transformer(n: int = 32, h: int = 224, w: int = 224) -> Problem:
    def transform(x: torch.Tensor, theta: torch.Tensor) -> torch.Tensor:
        grid = F.affine_grid(theta, [n, 3, h, w], align_corners=False)
        return F.grid_sample(x, grid, align_corners=False)

    def build(graph: GraphText, x: Tensor, theta: Tensor) -> Tensor:
        sizes = [x.shape[axis] or graph.size(x, axis) for axis in (2, 3)]
        grid = graph.op("affine_grid", theta, sizes=sizes, shape=[None, None, None, 2])
        return graph.op("grid_sample", x, grid)

    inputs = randn(n, 3, h, w), torch.eye(2, 3) + 0.1 * randn(n, 2, 3)
    return Problem(transform, inputs, build, ("N.HW", "N.."), 8)


@workload(first=3, goal=8)
def deformable_attention(
    heads: int = 8, c: int = 32, side: int = 80, queries: int = 8400
) -> Problem:
    """Each query sums four weighted samples from each of three levels of a feature pyramid."""

    def attend(*inputs: torch.Tensor) -> torch.Tensor:
        *levels, points, weights = inputs
        taps = [
            F.grid_sample(v, points[:, :, i], align_corners=False) for i, v in enumerate(levels)
        ]
        return (torch.stack(taps, -2).flatten(-2) * weights).sum(-1)

    def build(graph: GraphText, *inputs: Tensor) -> Tensor:
        *levels, points, weights = inputs
        n, q = (points.shape[axis] or graph.size(points, axis) for axis in (0, 1))

        def reshape(x: Tensor, *sizes: object) -> Tensor:
            return graph.op("reshape", x, to=sizes, shape=[None] * len(sizes))

        taps = []
        for i, level in enumerate(levels):
            grid = graph.op("slice", points, axes=[2], starts=[i], stops=[i + 1])
            samples = graph.op("grid_sample", level, reshape(grid, n, q, 4, 2))
            taps.append(reshape(samples, n, c, q, 1, 4))
        stacked = reshape(graph.op("concat", *taps, axis=-2), n, c, q, 12)
        return graph.op("sum", graph.op("mul", stacked, weights), axes=[-1], shape=[None] * 3)

    levels = [randn(heads, c, *[max(side >> i, 1)] * 2) for i in range(3)]
    points = 2 * torch.rand(heads, queries, 3, 4, 2) - 1
    inputs = *levels, points, randn(heads, 1, queries, 12)
    return Problem(attend, inputs, build, ("N.Aa", "N.Bb", "N.Cc", "NQ...", "N.Q."), 12 * (8 + 2))


# Gradients


@workload(first=2, goal=4)
def warp_backward(n: int = 8, c: int = 32, h: int = 128, w: int = 128) -> Problem:
    """Both gradients of a sampler, as Weft derives them."""

    def backward(x: torch.Tensor, grid: torch.Tensor, dy: torch.Tensor) -> Any:
        return torch.ops.aten.grid_sampler_2d_backward(dy, x, grid, 0, 0, False, [True, True])

    def build(graph: GraphText, x: Tensor, grid: Tensor) -> Tensor:
        return graph.op("grid_sample", x, grid, shape=x.shape)

    dy, x, grid = randn(n, c, h, w), randn(n, c, h, w), smooth_grid(n, h, w)
    # The grid's gradient jumps at a whole pixel, so there two engines' roundings could disagree.
    pixels_per_unit = torch.tensor([w, h]) / 2
    pixels = (grid + 1) * pixels_per_unit - 0.5
    grid += ((pixels - pixels.round()).abs() < 0.002) * 0.004 / pixels_per_unit
    return Problem(backward, (x, grid, dy), build, ("N.HW", "NHW."), 2 * 8, backward=True)


def pool_grad(
    window: int, pad: int, n: int, c: int, side: int, layout: torch.memory_format
) -> Problem:
    """From the input and the output's gradient alone: every engine must find the maxima."""
    windows, strides, pads = geometry = [window] * 2, [2] * 2, [pad] * 2

    def backward(x: torch.Tensor, dy: torch.Tensor) -> Any:
        _, indices = F.max_pool2d(x, *geometry, return_indices=True)
        return torch.ops.aten.max_pool2d_with_indices_backward(
            dy, x, *geometry, [1, 1], False, indices
        )

    def build(graph: GraphText, x: Tensor, dy: Tensor) -> Tensor:
        return graph.op("maxpool_grad", x, dy, window=windows, strides=strides, low=pads, high=pads)

    sides = side, (side + 2 * pad - window) // 2 + 1
    inputs = tuple(randn(n, c, size, size).contiguous(memory_format=layout) for size in sides)
    return Problem(backward, inputs, build, ("N.HW", "N.hw"), 0)


@workload(first=4, goal=8)
def pool_grad_2x2(n: int = 16, c: int = 64, side: int = 112) -> Problem:
    return pool_grad(2, 0, n, c, side, torch.contiguous_format)


@workload(first=3, goal=7)
def pool_grad_3x3(n: int = 16, c: int = 64, side: int = 112) -> Problem:
    return pool_grad(3, 1, n, c, side, torch.contiguous_format)


@workload(first=1.2, goal=2)
def pool_grad_3x3_nhwc(n: int = 16, c: int = 64, side: int = 112) -> Problem:
    return pool_grad(3, 1, n, c, side, torch.channels_last)


def conv_operands(n: int, c: int, h: int, w: int) -> list[torch.Tensor]:
    """The input, the 3x3 filter and the output's gradient, all channels-last."""
    operands = randn(n, c, h, w), randn(c, c, 3, 3) / math.sqrt(9 * c), randn(n, c, h, w)
    return [x.contiguous(memory_format=torch.channels_last) for x in operands]


def conv_backward(x: torch.Tensor, weight: torch.Tensor, dy: torch.Tensor, wanted: int) -> Any:
    """The gradient of the input (0) or of the filter (1) alone, with a zero pad of 1."""
    ones, mask = [1, 1], [i == wanted for i in range(3)]
    return torch.ops.aten.convolution_backward(
        dy, x, weight, None, ones, ones, ones, False, [0, 0], 1, mask
    )[wanted]


@workload(first=0.9, goal=1.5)
def conv_input_grad(n: int = 1, c: int = 128, h: int = 128, w: int = 128) -> Problem:
    """The filter is an input, since training changes it: each call packs it again."""
    x, weight, dy = conv_operands(n, c, h, w)

    def build(graph: GraphText, weight: Tensor, dy: Tensor) -> Tensor:
        sizes = [dy.shape[axis] or graph.size(dy, axis) for axis in (2, 3)]
        return graph.op("conv_transpose", dy, weight, sizes=sizes, low=[1, 1])

    return Problem(
        lambda weight, dy: conv_backward(x, weight, dy, 0),
        (weight, dy),
        build,
        ("....", "N.HW"),
        2 * c * 9,
    )


@workload(first=0.9, goal=1.5)
def conv_filter_grad(n: int = 1, c: int = 128, h: int = 128, w: int = 128) -> Problem:
    x, weight, dy = conv_operands(n, c, h, w)
    return Problem(
        lambda x, dy: conv_backward(x, weight, dy, 1),
        (x, dy),
        lambda graph, x, dy: graph.op("conv_filter_grad", x, dy, sizes=[3, 3], low=[1, 1]),
        ("N.HW",) * 2,
        2 * n * h * w,
    )


# Padding fused into convolution. The weights are constants, and the image is channels-last.


def pad_conv(
    n: int, c_in: int, c_out: int, k: int, h: int, w: int, upsample: bool = False
) -> Problem:
    conv = nn.Conv2d(c_in, c_out, k, bias=False)
    layers = [nn.Upsample(scale_factor=2.0, mode="bilinear")] if upsample else []
    model = nn.Sequential(*layers, nn.ReflectionPad2d(k // 2), conv).eval().requires_grad_(False)
    # PyTorch's generator may differ between the release that compiles these and the one that races.
    uniform, bound = random.Random(0).uniform, (c_in * k * k) ** -0.5
    numbers = [uniform(-bound, bound) for _ in range(conv.weight.numel())]
    weights = torch.tensor(numbers, device="cpu").view(conv.weight.shape)
    conv.weight.data = weights.to(conv.weight.device).contiguous(memory_format=torch.channels_last)

    def build(graph: GraphText, x: Tensor) -> Tensor:
        if upsample:
            x = graph.op("resize", x, axes=[2, 3], scales=[2.0, 2.0], mode="bilinear")
        pads = [0, 0, k // 2, k // 2]
        x = graph.op("pad", x, low=pads, high=pads, mode="reflect")
        return graph.op("conv", x, graph.constant(weights.numpy()))

    image = randn(n, c_in, h, w).contiguous(memory_format=torch.channels_last)
    return Problem(model, (image,), build, ("N.HW",), 2 * c_in * k * k)


@workload(first=0.9, goal=2.2)
def pad_conv_3x3(n: int = 1, c: int = 128, h: int = 128, w: int = 128) -> Problem:
    return pad_conv(n, c, c, 3, h, w)


@workload(first=0.9, goal=1.5)
def pad_conv_9x9_in(n: int = 1, c: int = 32, h: int = 512, w: int = 512) -> Problem:
    return pad_conv(n, 3, c, 9, h, w)


@workload(first=2, goal=3.5)
def pad_conv_9x9_out(n: int = 1, c: int = 32, h: int = 512, w: int = 512) -> Problem:
    return pad_conv(n, c, 3, 9, h, w)


@workload(first=1.1, goal=2.5)
def resize_pad_conv(n: int = 1, c: int = 64, h: int = 256, w: int = 256) -> Problem:
    return pad_conv(n, c, max(c // 2, 1), 3, h, w, upsample=True)


# Masks. The peers run them as written by hand with `where`, since none can trace torch.masked.


def random_mask(*shape: int) -> torch.Tensor:
    return torch.rand(shape) < 0.7


def on_masked(build: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Puts the other inputs under the last, and gives the peers' plain result: 0 where masked."""

    def wrapped(graph: GraphText, *inputs: Tensor) -> Tensor:
        *data, mask = inputs
        result = build(graph, *[graph.op("masked_tensor", x, mask, masked=True) for x in data])
        return graph.op("to_tensor", result, graph.number(0, result.dtype), masked=False)

    return wrapped


@workload(first=4, goal=8)
def masked_var(rows: int = 4096, cols: int = 4096) -> Problem:
    def variance(x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        count = mask.sum(1, keepdim=True)
        mean = torch.where(mask, x, 0).sum(1, keepdim=True) / count
        return torch.where(mask, (x - mean) ** 2, 0).sum(1) / (count[:, 0] - 1)

    return Problem(
        variance,
        (randn(rows, cols), random_mask(rows, cols)),
        on_masked(lambda graph, x: graph.op("var", x, axes=[1], shape=[None])),
        ("RC",) * 2,
        4 * cols,
        on_masked_tensors=lambda x: x.var(1),
    )


def mean_of_chain(mask: torch.Tensor, unread_bytes: torch.Tensor | int = 0) -> Problem:
    def mean(x: torch.Tensor, y: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return torch.where(mask, torch.tanh(x * y + x).exp(), 0).sum(1) / mask.sum(1)

    def build(graph: GraphText, x: Tensor, y: Tensor) -> Tensor:
        chain = graph.op("exp", graph.op("tanh", graph.op("add", graph.op("mul", x, y), x)))
        return graph.op("mean", chain, axes=[1], shape=[None])

    return Problem(
        mean,
        (randn(mask.shape), randn(mask.shape), mask),
        on_masked(build),
        ("RC",) * 3,
        5 * mask.shape[1],
        unread_bytes,
        lambda x, y: torch.tanh(x * y + x).exp().mean(1),
    )


@workload(first=3, goal=6)
def masked_chain(rows: int = 4096, cols: int = 4096) -> Problem:
    return mean_of_chain(random_mask(rows, cols))


@workload(first=8, goal=20)
def masked_ragged(rows: int = 4096, cols: int = 4096) -> Problem:
    """Padded sequences, which fill a tenth of the width on average."""
    mask = torch.arange(cols) < torch.randint(1, max(cols // 5, 2), (rows, 1))
    return mean_of_chain(mask, unread_bytes=2 * 4 * (~mask).sum())


@workload(first=1.5, goal=3)
def masked_softmax(n: int = 96, side: int = 256) -> Problem:
    return Problem(
        lambda x, mask: torch.softmax(x.masked_fill(~mask, -torch.inf), -1),
        (randn(n, side, side), random_mask(n, side, side)),
        on_masked(lambda graph, x: graph.op("softmax", x, axis=-1)),
        ("NRC",) * 2,
        5,
        on_masked_tensors=lambda x: torch.softmax(x, -1),
    )


# Conversion


@workload(first=1, goal=1.8)
def to_image(n: int = 32, h: int = 224, w: int = 224) -> Problem:
    def normalize(x: torch.Tensor) -> torch.Tensor:
        planar = x.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
        return (planar / 255 - 0.45) / 0.225

    def build(graph: GraphText, x: Tensor) -> Tensor:
        x = graph.op("transpose", x, permutation=[0, 3, 1, 2])
        x = graph.op("to", x, dtype="float32", memory_format="contiguous")
        for name, number in ("div", 255), ("sub", 0.45), ("div", 0.225):
            x = graph.op(name, x, graph.number(number, "float32"))
        return x

    image = torch.randint(0, 256, (n, h, w, 3), dtype=torch.uint8)
    return Problem(normalize, (image,), build, ("NHW.",), 3)
