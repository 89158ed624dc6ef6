"""The workloads that cuDNN can run.

PyTorch gives it a sampler only if that is bilinear and 2-D, with zeros and `align_corners`. So the
grid is first rescaled to name the same points, which is not timed.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F

from benchmarks.standings import Call
from benchmarks.workloads import WORKLOADS, Problem


def _scale(image: torch.Tensor) -> torch.Tensor:
    """From x and y without `align_corners`, to x and y with it."""
    return image.new_tensor([size / (size - 1) for size in reversed(image.shape[2:])])


def _warp(problem: Problem) -> Call:
    x, grid = problem.inputs
    aligned = grid * _scale(x)
    return lambda: F.grid_sample(x, aligned, align_corners=True)


def _spatial_transformer(problem: Problem) -> Call:
    x, theta = problem.inputs
    aligned = _scale(x)[:, None] * theta / F.pad(_scale(x), [0, 1], value=1)
    return lambda: F.grid_sample(x, F.affine_grid(aligned, list(x.shape), True), align_corners=True)


def _warp_backward(problem: Problem) -> Call:
    x, grid, dy = problem.inputs
    x, grid = x.detach().requires_grad_(), grid.detach().requires_grad_()
    with torch.enable_grad():
        y = F.grid_sample(x, grid * _scale(x), align_corners=True)
    return lambda: torch.autograd.grad(y, (x, grid), dy, retain_graph=True)


WITH_CUDNN: dict[str, Callable[[Problem], Call]] = {
    "warp_features": _warp,
    "spatial_transformer": _spatial_transformer,
    "warp_backward": _warp_backward,
    # Eager's convolutions are cuDNN's.
    **{name: Problem.eager for name in WORKLOADS if "conv" in name},
}
