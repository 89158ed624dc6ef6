"""The workloads: each as a PyTorch user would write it, and as the same graph in Weft's dialect.

All are seeded. Sizes are keyword arguments, because a kernel that is fast only at the default
sizes is not fast.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn, randn

from benchmarks.graph_text import GraphText, Tensor


@dataclass(frozen=True)
class Problem:
    """A workload at one size."""

    function: Callable[..., torch.Tensor]
    inputs: tuple[torch.Tensor, ...]
    # Takes a GraphText and one Tensor for each input.
    build: Callable[..., Tensor]
    # For each input, a letter for each axis that a dynamic graph leaves open, and "." elsewhere.
    axes: tuple[str, ...]
    # Twice the multiply-adds of the direct algorithm, for one element of the result.
    flops_per_output: int

    def graph(self, dynamic: bool = False) -> str:
        graph = GraphText()
        arguments = [
            graph.argument(x.numpy(), [axis.strip(".") for axis in axes] if dynamic else ())
            for x, axes in zip(self.inputs, self.axes, strict=True)
        ]
        return graph.text(self.build(graph, *arguments))


Factory = Callable[..., Problem]


@dataclass(frozen=True)
class Workload:
    """`first` and `goal` are targets for the fastest peer's time over Weft's."""

    factory: Factory
    first: float
    goal: float

    @property
    def sizes(self) -> dict[str, int]:
        parameters = inspect.signature(self.factory).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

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
def warp_1080p(c: int = 3, h: int = 1080, w: int = 1920) -> Problem:
    return warp(1, c, h, w, padding="border")


@workload(first=2, goal=5)
def warp_features(n: int = 8, c: int = 64, h: int = 128, w: int = 128) -> Problem:
    return warp(n, c, h, w)


@workload(first=2, goal=5)
def warp_bicubic(n: int = 2, h: int = 1024, w: int = 1024) -> Problem:
    return warp(n, 3, h, w, mode="bicubic", padding="reflection")


@workload(first=4, goal=10)
def warp_volume(d: int = 160, h: int = 192, w: int = 224) -> Problem:
    return warp(1, 1, d, h, w)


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


# Padding fused into convolution. The weights are constants, and the image is channels-last.


def pad_conv(c_in: int, c_out: int, k: int, h: int, w: int, upsample: bool = False) -> Problem:
    conv = nn.Conv2d(c_in, c_out, k, bias=False)
    layers = [nn.Upsample(scale_factor=2.0, mode="bilinear")] if upsample else []
    model = nn.Sequential(*layers, nn.ReflectionPad2d(k // 2), conv).eval().requires_grad_(False)
    conv.weight.data = conv.weight.data.contiguous(memory_format=torch.channels_last)

    def build(graph: GraphText, x: Tensor) -> Tensor:
        if upsample:
            x = graph.op("resize", x, axes=[2, 3], scales=[2.0, 2.0], mode="bilinear")
        pads = [0, 0, k // 2, k // 2]
        x = graph.op("pad", x, low=pads, high=pads, mode="reflect")
        return graph.op("conv", x, graph.constant(conv.weight.numpy()))

    image = randn(1, c_in, h, w).contiguous(memory_format=torch.channels_last)
    return Problem(model, (image,), build, ("N.HW",), 2 * c_in * k * k)


@workload(first=0.9, goal=2.2)
def pad_conv_3x3(c: int = 128, h: int = 128, w: int = 128) -> Problem:
    return pad_conv(c, c, 3, h, w)


@workload(first=0.9, goal=1.5)
def pad_conv_9x9_in(c: int = 32, h: int = 512, w: int = 512) -> Problem:
    return pad_conv(3, c, 9, h, w)


@workload(first=2, goal=3.5)
def pad_conv_9x9_out(c: int = 32, h: int = 512, w: int = 512) -> Problem:
    return pad_conv(c, 3, 9, h, w)


@workload(first=1.1, goal=2.5)
def resize_pad_conv(c: int = 64, h: int = 256, w: int = 256) -> Problem:
    return pad_conv(c, max(c // 2, 1), 3, h, w, upsample=True)


# Conversion


@workload(first=1, goal=1.8)
def to_image(n: int = 32, h: int = 224, w: int = 224) -> Problem:
    def normalize(x: torch.Tensor) -> torch.Tensor:
        planar = x.permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
        return (planar / 255 - 0.45) / 0.225

    def build(graph: GraphText, x: Tensor) -> Tensor:
        x = graph.op("transpose", x, permutation=[0, 3, 1, 2])
        x = graph.op("to", x, dtype=np.float32, memory_format="contiguous")
        for name, number in ("div", 255), ("sub", 0.45), ("div", 0.225):
            x = graph.op(name, x, graph.constant(np.array(number, np.float32)))
        return x

    image = torch.randint(0, 256, (n, h, w, 3), dtype=torch.uint8)
    return Problem(normalize, (image,), build, ("NHW.",), 3)
