"""The whole models as workloads. They are apart from the others, which the GPU bundle takes."""

import functools
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.models import MODELS, Model
from benchmarks.workloads import Problem, Workload


def _workload(model: Model, first: float | None = None, goal: float | None = None) -> Workload:
    @functools.wraps(model.example)
    def problem(**sizes: int) -> Problem:
        module, inputs = model.module(), tuple(model.inputs(**sizes).values())
        with FlopCounterMode(display=False) as counter:
            result = module(*inputs)
        return Problem(
            module,
            inputs,
            build=None,
            axes=(),
            flops_per_output=counter.get_total_flops() // result.numel(),
            onnx=lambda dynamic: model.onnx(dynamic, True, **sizes),
        )

    return Workload(problem, first, goal)


def style_transfer_training(n: int = 4, h: int = 256, w: int = 256) -> Problem:
    """Forward, backward and SGD. The rate is 0, so that all engines see the same weights."""
    module = MODELS["style_transfer"].module().train().requires_grad_()
    image, target = torch.rand(2, n, 3, h, w)
    optimizer = torch.optim.SGD(module.parameters(), lr=0, momentum=0.9)

    def step(network: Callable[..., torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        optimizer.zero_grad()
        with torch.enable_grad():
            loss = F.mse_loss(network(image), target)
        torch.autograd.backward(loss)
        optimizer.step()
        gradients = [x.grad.ravel() for x in module.parameters() if x.grad is not None]
        return loss.detach(), torch.cat(gradients)

    with FlopCounterMode(display=False) as counter:
        step(module)
    return Problem(module, (image,), None, (), counter.get_total_flops(), step=step)


MODEL_WORKLOADS = {
    "style_transfer": _workload(MODELS["style_transfer"], first=1.1, goal=2.5),
    "style_transfer_training": Workload(style_transfer_training, first=1.2, goal=None),
    "resnet18": _workload(MODELS["resnet18"], first=0.8, goal=1.5),
    "resnet50": _workload(MODELS["resnet50"], first=0.8, goal=1.25),
    "mobilenet_v2": _workload(MODELS["mobilenet_v2"], first=0.7, goal=1.2),
    "vit_base": _workload(MODELS["vit_base"]),
    "minilm": _workload(MODELS["minilm"]),
}
