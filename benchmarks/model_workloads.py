"""The whole models as workloads. They are apart from the others, which the GPU bundle takes."""

import functools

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


MODEL_WORKLOADS = {
    "style_transfer": _workload(MODELS["style_transfer"], first=1.1, goal=2.5),
    "resnet18": _workload(MODELS["resnet18"], first=0.8, goal=1.5),
    "resnet50": _workload(MODELS["resnet50"], first=0.8, goal=1.25),
    "mobilenet_v2": _workload(MODELS["mobilenet_v2"], first=0.7, goal=1.2),
    "vit_base": _workload(MODELS["vit_base"]),
    "minilm": _workload(MODELS["minilm"]),
}
