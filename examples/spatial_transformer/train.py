"""Trains a spatial transformer to read digits that are turned, scaled and moved at random."""

import argparse
import math
import sys
import time
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor, nn

SIDE, GLIMPSE, BATCH = 40, 16, 64


class Reader(nn.Module):
    """After Jaderberg et al. (2015): one network chooses a glimpse, and another reads it."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(1, 16, 5), nn.MaxPool2d(2), nn.ReLU(),
            nn.Conv2d(16, 16, 5), nn.MaxPool2d(2), nn.ReLU(),
            nn.Flatten(), nn.Linear(16 * 7 * 7, 48), nn.ReLU(),
        )  # fmt: skip
        self.theta = nn.Linear(48, 6)
        self.read = nn.Sequential(
            nn.Flatten(), nn.Linear(GLIMPSE**2, 64), nn.ReLU(), nn.Linear(64, 10)
        )
        # It starts by looking at most of the picture.
        nn.init.zeros_(self.theta.weight)
        self.theta.bias.data = 0.8 * torch.eye(2, 3).ravel()

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        theta = self.theta(self.features(pictures)).view(-1, 2, 3)
        grid = F.affine_grid(theta, [len(pictures), 1, GLIMPSE, GLIMPSE], align_corners=False)
        glimpses = F.grid_sample(pictures, grid, align_corners=False)
        return self.read(glimpses), glimpses


def upright_digits() -> Tensor:
    font, pictures = ImageFont.load_default(24), []
    for digit in "0123456789":
        picture = Image.new("L", (SIDE, SIDE))
        middle = SIDE / 2, SIDE / 2
        ImageDraw.Draw(picture).text(middle, digit, 255, font, anchor="mm", stroke_width=1)
        pictures.append(np.asarray(picture, np.float32)[None] / 255)
    return torch.tensor(np.array(pictures))


def batch(digits: Tensor) -> tuple[Tensor, Tensor]:
    labels = torch.randint(10, (BATCH,))
    turn, zoom, x, y = 2 * torch.rand(4, BATCH) - 1
    cos, sin = ((1 + 0.2 * zoom) * f(turn * math.pi / 4) for f in (torch.cos, torch.sin))
    theta = torch.stack([cos, -sin, 0.45 * x, sin, cos, 0.45 * y], 1).view(-1, 2, 3)
    grid = F.affine_grid(theta, [BATCH, 1, SIDE, SIDE], align_corners=False)
    return F.grid_sample(digits[labels], grid, align_corners=False), labels


def plot(losses: list[float], pictures: Tensor, glimpses: Tensor, path: Path) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    curve, *strips = figure.subplots(3, height_ratios=[4, 1, 1])
    curve.plot(losses, linewidth=0.8)
    curve.set(xlabel="step", ylabel="cross-entropy", ylim=0)
    for axes, title, images in zip(strips, ["input", "glimpse"], [pictures, glimpses], strict=True):
        axes.imshow(torch.cat(list(images[:10, 0].detach()), 1), cmap="gray_r")
        axes.set(ylabel=title, xticks=[], yticks=[])
    figure.savefig(path, dpi=110)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where loss.png goes")
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()

    torch.manual_seed(0)
    digits, reader = upright_digits(), Reader()
    model = torch.compile(reader, backend="weft", options={"strict": True})
    optimizer = torch.optim.Adam(reader.parameters(), lr=2e-3)
    losses, start = [], time.perf_counter()
    for step in range(max(options.steps, 1)):
        pictures, labels = batch(digits)
        scores, glimpses = model(pictures)
        loss = F.cross_entropy(scores, labels)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
        if step % 100 == 0:
            print(f"step {step:4}: loss {losses[-1]:.3f} after {time.perf_counter() - start:.1f} s")

    options.folder.mkdir(parents=True, exist_ok=True)
    plot(losses, pictures, glimpses, options.folder / "loss.png")
    last = float(np.mean(losses[-20:]))
    print(f"The loss fell from {losses[0]:.3f} to {last:.3f}: see {options.folder / 'loss.png'}")
    return 0 if last < losses[0] / 2 else 1


if __name__ == "__main__":
    sys.exit(main())
