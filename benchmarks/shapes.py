"""The cases of `./dev bench shapes`: single ops at seeded random sizes."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F

from benchmarks import reductions
from benchmarks.graph_text import GraphText, Tensor
from benchmarks.workloads import Problem, smooth_grid

# Of a case's largest tensor, and of a conv's multiply-adds.
ELEMENTS = range(50_000, 6_000_000)
MOST_PRODUCTS = 2_000_000_000


@dataclass(frozen=True)
class Case:
    title: str
    problem: Problem


class Unsuitable(Exception):
    """The sizes that were drawn do not suit, and are drawn again."""


def _spread(dice: random.Random, low: int, high: int) -> int:
    """Each doubling is as likely as any other."""
    return min(int(math.exp(dice.uniform(math.log(low), math.log(high + 1)))), high)


def _channels(dice: random.Random) -> int:
    return dice.choice([_spread(dice, 1, 512), 2 ** dice.randint(3, 9)])


def _shape(dice: random.Random, channels: int) -> tuple[int, int, int, int]:
    height = _spread(dice, 7, 512)
    width = max(round(height * dice.uniform(0.6, 1.6)), 7)
    shape = dice.choice([1, _spread(dice, 1, 64)]), channels, height, width
    if math.prod(shape) not in ELEMENTS:
        raise Unsuitable
    return shape


def _image(dice: random.Random, shape: tuple[int, ...]) -> tuple[torch.Tensor, str]:
    is_last = dice.random() < 0.5
    layout = torch.channels_last if is_last else torch.contiguous_format
    title = "x".join(map(str, shape)) + " channels-last" * is_last
    return torch.randn(shape).contiguous(memory_format=layout), title


def _conv(dice: random.Random) -> Case:
    inputs, outputs = _channels(dice), _channels(dice)
    kernel = dice.choice([1, 1, 3, 3, 3, 3, 5, 7])
    stride = dice.choice([1, 1, 1, 2])
    dilation = dice.choice([1, 1, 1, 2, 4]) if kernel > 1 else 1
    groups = dice.choice([1, 1, 1, 1, 2, 4, 32, inputs if kernel > 1 else 1])
    inputs, outputs = (-(-size // groups) * groups for size in (inputs, outputs))
    outputs = inputs if groups == inputs > 1 else outputs
    shape = _shape(dice, inputs)
    results = math.prod(shape) // inputs * outputs // stride**2
    terms = inputs // groups * kernel**2
    if results >= ELEMENTS.stop or results * terms > MOST_PRODUCTS:
        raise Unsuitable
    x, title = _image(dice, shape)
    pad = kernel // 2 * dilation
    conv = torch.nn.Conv2d(inputs, outputs, kernel, stride, pad, dilation, groups)
    conv.eval().requires_grad_(False)
    if not x.is_contiguous():
        conv.weight.data = conv.weight.contiguous(memory_format=torch.channels_last)

    def build(graph: GraphText, x: Tensor) -> Tensor:
        constants = [graph.constant(own.numpy()) for own in conv.parameters()]
        sides = {"low": pad, "high": pad, "strides": stride, "dilations": dilation}
        attributes = {key: [value] * 2 for key, value in sides.items()}
        return graph.op("conv", x, *constants, **attributes, groups=groups)  # type: ignore[arg-type]

    options = {"stride": stride, "dilation": dilation, "groups": groups}
    title += f", {kernel}x{kernel} to {outputs}"
    title += "".join(f", {key} {value}" for key, value in options.items() if value > 1)
    return Case(f"conv {title}", Problem(conv, (x,), build, ("N.HW",), 2 * terms))


def _sampler(dice: random.Random) -> Case:
    n, c, h, w = _shape(dice, _channels(dice))
    x, title = _image(dice, (n, c, h, w))
    mode = dice.choice(["bilinear", "bilinear", "nearest", "bicubic"])
    padding = dice.choice(["zeros", "border", "reflection"])
    kind = dice.choice(["smooth", "smooth", "scattered"])
    grid = smooth_grid(n, h, w) if kind == "smooth" else 2 * torch.rand(n, h, w, 2) - 1
    if mode == "nearest":  # Halfway between two pixels, engines may round either way.
        pixels = torch.tensor([w, h])
        grid = (((grid + 1) * pixels / 2).floor() + 0.4) * 2 / pixels - 1
    problem = Problem(
        lambda x, grid: F.grid_sample(x, grid, mode, padding, align_corners=False),
        (x, grid),
        lambda graph, x, grid: graph.op("grid_sample", x, grid, mode=mode, padding=padding),
        ("N.HW", "Nhw."),
        0,
    )
    return Case(f"grid_sample {title}, {mode}, {padding}, {kind}", problem)


def _pool(dice: random.Random) -> Case:
    x, title = _image(dice, _shape(dice, _channels(dice)))
    name = dice.choice(["max_pool", "avg_pool"])
    window = dice.choice([2, 3, 3, 5, 7])
    stride, pad = dice.choice([1, 2, 2, window]), dice.choice([0, window // 2])
    windows, strides, pads = [window] * 2, [stride] * 2, [pad] * 2
    problem = Problem(
        lambda x: getattr(F, f"{name}2d")(x, windows, strides, pads),
        (x,),
        lambda graph, x: graph.op(name, x, window=windows, strides=strides, low=pads, high=pads),
        ("N.HW",),
        0,
    )
    return Case(f"{name} {title}, {window}x{window}, stride {stride}, pad {pad}", problem)


def _reduction(dice: random.Random) -> Case:
    x, title = _image(dice, _shape(dice, _channels(dice)))
    name = dice.choice(["sum", "mean", "amax", "argmax", "var", "softmax", "instance_norm"])
    axes = dice.choice([(1,), (2,), (3,), (2, 3), (0, 2, 3), (1, 2, 3)])
    slices = reductions.Slices("", tuple(x.shape), axes, channels_last=not x.is_contiguous())
    if not reductions.OPS[name].takes(slices) or math.prod(x.shape[axis] for axis in axes) == 1:
        raise Unsuitable
    problem = reductions.problem(name, slices, masked=False)
    return Case(f"{name} {title}, over {','.join(map(str, axes))}", problem)


FAMILIES: list[Callable[[random.Random], Case]] = [_conv, _sampler, _conv, _pool, _reduction]


def case(seed: int, number: int) -> Case:
    dice = random.Random(f"{seed} {number}")
    torch.manual_seed(number)
    while True:
        try:
            return FAMILIES[number % len(FAMILIES)](dice)
        except Unsuitable:
            continue
