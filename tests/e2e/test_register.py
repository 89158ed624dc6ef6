"""The example that registers two photos, on a real pair and on one whose motion is known."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy import ndimage


@pytest.fixture
def register(weft_cli, tmp_path):
    def run(fixed, moving):
        paths = []
        for name, photo in ("fixed.png", fixed), ("moving.png", moving):
            if isinstance(photo, np.ndarray):
                Image.fromarray(photo).save(tmp_path / name)
            paths.append(name if isinstance(photo, np.ndarray) else photo)
        command = [weft_cli.with_name("register_photos"), *paths, "out"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_it_registers_the_stereo_pair(register, tmp_path):
    photos = Path(skimage.data.data_dir)
    done = register(photos / "motorcycle_left.png", photos / "motorcycle_right.png")
    assert done.returncode == 0, done.stderr
    left, right, _ = skimage.data.stereo_motorcycle()
    before, after, moved = (
        np.asarray(Image.open(tmp_path / f"out/{name}.png"), float)
        for name in ("before", "after", "moved")
    )
    errors = [abs(right - left.astype(float)).mean(), abs(moved - left)[moved.any(-1)].mean()]
    assert errors[1] < errors[0] / 3
    reported = re.search(r"([\d.]+) before, .* ([\d.]+) after", done.stdout).groups()
    np.testing.assert_allclose(np.float64(reported), errors, atol=0.1)

    for overlay, green in (before, right), (after, moved):
        greys = np.stack([left.mean(-1), green.mean(-1), left.mean(-1)], -1)
        inner = np.s_[1:-1, 1:-1]  # Rounding may put the outermost pixels outside the photo.
        np.testing.assert_allclose(overlay[inner], greys[inner], atol=1.01)


def test_it_finds_a_known_motion(register):
    moving = skimage.data.camera()[::3, ::3]
    theta = np.array([[0.9, 0.12, 0.1], [-0.1, 0.95, -0.07]])
    side = len(moving)
    y, x = (2 * np.indices(moving.shape) + 1) / side - 1
    points = np.tensordot(theta, [x, y, np.ones_like(x)], 1)[::-1]
    fixed = ndimage.map_coordinates(moving, ((points + 1) * side - 1) / 2, order=1)
    done = register(fixed, moving)
    assert done.returncode == 0, done.stderr
    found = np.float64(re.search(r"Theta: (.*)", done.stdout)[1].split())
    tenth_of_a_pixel = 0.2 / side
    np.testing.assert_allclose(found, theta.ravel(), atol=tenth_of_a_pixel)


def test_it_says_when_it_has_failed(register):
    done = register(skimage.data.camera()[::16, ::16], skimage.data.brick()[::12, ::16])
    assert done.returncode == 1
    assert "expected the difference to halve" in done.stderr


@pytest.mark.parametrize(
    ("moving", "message"),
    [
        ("missing.png", "missing.png: cannot read a PNG"),
        (np.zeros((5, 40), np.uint8), "moving.png: expected at least 24 pixels a side, got 40 x 5"),
    ],
)
def test_a_bad_photo_is_refused(register, tmp_path, moving, message):
    done = register(np.zeros((40, 40), np.uint8), moving)
    assert done.returncode == 1
    assert message in done.stderr
    assert not (tmp_path / "out").exists()
