"""Whole models, for the benchmarks and the tests: each as a PyTorch module and as an ONNX file.

The files are kept in out/models. Pretrained weights come from Hugging Face, and all others are
seeded.
"""

import hashlib
import inspect
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import onnx
import torch
import torch.nn.functional as F
from torch import nn, randn

FOLDER = Path(__file__).parents[1] / "out/models"
OPSET = 20
AXIS_NAMES = {"N": "batch", "H": "height", "W": "width", "L": "length"}

Inputs = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Model:
    name: str
    build: Callable[[], nn.Module]
    # Takes the sizes by keyword, and has a default for each.
    example: Callable[..., Inputs]
    # For every input, a letter for each axis that a dynamic file leaves open, and "." elsewhere.
    axes: str
    # The repository that has the model as ONNX with dynamic sizes. If None, it is exported.
    published: str | None = None

    @property
    def sizes(self) -> dict[str, int]:
        parameters = inspect.signature(self.example).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

    def module(self) -> nn.Module:
        torch.manual_seed(0)
        return self.build().eval().requires_grad_(False)

    def inputs(self, **sizes: int) -> Inputs:
        torch.manual_seed(1)
        return self.example(**sizes)

    def onnx(self, dynamic: bool = False, fold: bool = True, **sizes: int) -> Path:
        """Unless `fold` is false, the exporter folds constants, and batch norms into convs."""
        sizes = self.sizes if dynamic else self.sizes | sizes
        words = [self.name, *(["dynamic"] if dynamic else [f"{k}{v}" for k, v in sizes.items()])]
        path = FOLDER / _recipe() / f"{'_'.join(words + ['unfolded'] * (not fold))}.onnx"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Tests run side by side, and none may see half a file.
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft, inputs = Path(folder) / path.name, self.inputs(**sizes)
                if self.published:
                    _download(self.published, draft, None if dynamic else inputs)
                else:
                    _export(self.module(), inputs, draft, self.axes * dynamic, fold)
                draft.replace(path)
        return path


def _recipe() -> str:
    """Changes with all that an exported file depends on."""
    versions = [metadata.version(name) for name in ("torch", "torchvision", "transformers")]
    return hashlib.sha256(f"{versions}{Path(__file__).read_text()}".encode()).hexdigest()[:12]


def _export(module: nn.Module, inputs: Inputs, path: Path, axes: str, fold: bool) -> None:
    names = {axis: AXIS_NAMES[letter] for axis, letter in enumerate(axes) if letter != "."}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter takes a tenth of the time of the default one.
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            path,
            dynamo=False,
            opset_version=OPSET,
            input_names=list(inputs),
            output_names=["output"],
            dynamic_axes=dict.fromkeys(inputs, names),
            do_constant_folding=fold,
        )


def _download(repository: str, path: Path, static_for: Inputs | None) -> None:
    from huggingface_hub import hf_hub_download

    model = onnx.load(hf_hub_download(repository, "onnx/model.onnx"))
    if static_for:
        for slot in model.graph.input:
            for axis, size in enumerate(static_for[slot.name].shape):
                slot.type.tensor_type.shape.dim[axis].dim_value = size
    onnx.save(model, path)


class Picked(nn.Module):
    """One tensor out of a module's results."""

    def __init__(self, inner: nn.Module, key: int | str) -> None:
        super().__init__()
        self.inner, self.key = inner, key

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.inner(*inputs)[self.key]


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x: torch.Tensor) -> Any:
        return x + self.layers(x)


def style_transfer() -> nn.Module:
    """The image transformation network of Johnson et al. (2016): 16 reflect-padded convolutions."""

    def conv(c_in: int, c_out: int, k: int, stride: int = 1) -> list[nn.Module]:
        return [nn.ReflectionPad2d(k // 2), nn.Conv2d(c_in, c_out, k, stride)]

    def block(c_in: int, c_out: int, k: int, stride: int = 1) -> list[nn.Module]:
        return [*conv(c_in, c_out, k, stride), nn.InstanceNorm2d(c_out, affine=True), nn.ReLU()]

    model = nn.Sequential(
        *block(3, 32, 9), *block(32, 64, 3, 2), *block(64, 128, 3, 2),
        *[Residual(*block(128, 128, 3), *block(128, 128, 3)[:-1]) for _ in range(5)],
        nn.Upsample(scale_factor=2.0), *block(128, 64, 3),
        nn.Upsample(scale_factor=2.0), *block(64, 32, 3), *conv(32, 3, 9),
    )  # fmt: skip
    return _vary_norms(model)


class SpatialTransformer(nn.Module):
    """After Jaderberg et al. (2015): a small network chooses the view that a classifier gets."""

    def __init__(self) -> None:
        super().__init__()

        def tower(outputs: int) -> nn.Module:
            return nn.Sequential(
                nn.Conv2d(3, 8, 7), nn.MaxPool2d(2), nn.ReLU(),
                nn.Conv2d(8, 16, 5), nn.MaxPool2d(2), nn.ReLU(),
                nn.AdaptiveAvgPool2d(1), nn.Flatten(),
                nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, outputs),
            )  # fmt: skip

        self.locate, self.classify = tower(6), tower(10)

    def forward(self, x: torch.Tensor) -> Any:
        theta = self.locate(x).view(-1, 2, 3) + torch.eye(2, 3)
        grid = F.affine_grid(theta, list(x.shape), align_corners=False)
        view = F.grid_sample(x, grid, align_corners=False)
        return self.classify(view), view


def _vary_norms(model: nn.Module) -> nn.Module:
    """A fresh norm's weight is 1 and its bias 0, so a graph that lost them would still be right."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d | nn.InstanceNorm2d):
            nn.init.uniform_(layer.weight, 0.5, 1.5)
            nn.init.uniform_(layer.bias, -0.2, 0.5)
    return model


def _torchvision(name: str) -> Any:
    import torchvision

    return torchvision.models.get_model(name)


def classifier(name: str) -> nn.Module:
    """With a batch's real statistics. Under fresh ones, the activations vanish or blow up."""
    model = _vary_norms(_torchvision(name))
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        model.train()(randn(2, 3, 128, 128))
    return model


def _pretrained(kind: str, repository: str, result: str) -> nn.Module:
    import transformers

    return Picked(getattr(transformers, kind).from_pretrained(repository), result)


def photo(n: int = 1, side: int = 224) -> Inputs:
    return {"image": randn(n, 3, side, side)}


def picture(n: int = 1, h: int = 512, w: int = 512) -> Inputs:
    return {"image": randn(n, 3, h, w)}


def thumbnails(n: int = 4, h: int = 48, w: int = 64) -> Inputs:
    return picture(n, h, w)


def frames(n: int = 1, h: int = 128, w: int = 160) -> Inputs:
    """The second is the first, moved."""
    first = 2 * torch.rand(n, 3, h, w) - 1
    return {"first": first, "second": first.roll((2, -3), (2, 3))}


def sentences(n: int = 8, length: int = 128) -> Inputs:
    """The first fills the length, and the others are padded to it."""
    lengths = torch.randint(1, length + 1, (n, 1))
    lengths[0] = length
    mask = (torch.arange(length) < lengths).long()
    return {
        "input_ids": torch.randint(1000, 30000, (n, length)) * mask,
        "attention_mask": mask,
        "token_type_ids": (torch.arange(length) >= lengths // 2) * mask,
    }


def vit() -> nn.Module:
    return _pretrained("ViTForImageClassification", "google/vit-base-patch16-224", "logits")


def minilm() -> nn.Module:
    return _pretrained("BertModel", "sentence-transformers/all-MiniLM-L6-v2", "last_hidden_state")


MODELS = {
    model.name: model
    for model in [
        Model("style_transfer", style_transfer, picture, "N.HW"),
        Model("resnet18", lambda: classifier("resnet18"), photo, "N.HW"),
        Model("resnet50", lambda: classifier("resnet50"), photo, "N.HW"),
        Model("mobilenet_v2", lambda: classifier("mobilenet_v2"), photo, "N.HW"),
        Model("spatial_transformer_net", SpatialTransformer, thumbnails, "N.HW"),
        Model("raft_small", lambda: Picked(_torchvision("raft_small"), -1), frames, "N.HW"),
        Model("vit_base", vit, photo, "N..."),
        Model("minilm", minilm, sentences, "NL", published="Xenova/all-MiniLM-L6-v2"),
    ]
}
