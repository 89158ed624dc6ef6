"""Writes resnet18.onnx, with pretrained weights, and labels.txt into a folder."""

import argparse
import warnings
from pathlib import Path

import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

WEIGHTS = "timm/resnet18.a1_in1k"
SIDE = 224


class Classifier(torch.nn.Module):
    """From the bytes of an RGB picture to the probability of each of ImageNet's classes."""

    def __init__(self) -> None:
        super().__init__()
        self.network = torchvision.models.resnet18()
        self.network.load_state_dict(load_file(hf_hub_download(WEIGHTS, "model.safetensors")))
        self.mean = 255 * torch.tensor([0.485, 0.456, 0.406])
        self.deviation = 255 * torch.tensor([0.229, 0.224, 0.225])

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        image = (pixels.float() - self.mean) / self.deviation
        scores: torch.Tensor = self.network(image.permute(2, 0, 1).unsqueeze(0))
        return scores.softmax(1).squeeze(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    labels = torchvision.models.ResNet18_Weights.DEFAULT.meta["categories"]
    (folder / "labels.txt").write_text("".join(f"{label}\n" for label in labels))
    # The newer exporter would need onnxscript.
    warnings.simplefilter("ignore", DeprecationWarning)
    torch.onnx.export(
        Classifier().eval(),
        (torch.zeros(SIDE, SIDE, 3, dtype=torch.uint8),),
        folder / "resnet18.onnx",
        dynamo=False,
        input_names=["pixels"],
        output_names=["probabilities"],
    )


if __name__ == "__main__":
    main()
