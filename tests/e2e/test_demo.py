"""The stereo demo, checked against SciPy and against the left photo."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.data import stereo_motorcycle

from command_line import CommandLine

DEMO = Path(__file__).parents[2] / "examples/stereo"


def test_demo(weft_cli, tmp_path):
    report = subprocess.check_output([sys.executable, DEMO / "demo.py", tmp_path], text=True)
    for part in ["Middlebury", "grid_sample", "conv", "Compile time", "Run time"]:
        assert part in report
    assert len(re.findall(r"\(tolerance .*\), ok", report)) == 2
    before, after = re.search(r"([\d.]+) before the warp, ([\d.]+) after", report).groups()
    assert float(after) < float(before) / 4

    def picture(name):
        return np.asarray(Image.open(tmp_path / name))

    _, right, measured = stereo_motorcycle()
    disparity, known = np.load(tmp_path / "disparity.npy"), np.isfinite(measured)
    np.testing.assert_array_equal(disparity[known], measured[known])
    assert np.isfinite(disparity).all()

    y, x, c = np.indices(right.shape)
    points = [y, x - disparity[..., None], c]
    warped = ndimage.map_coordinates(right.astype(float), points, order=1, mode="nearest")
    np.testing.assert_allclose(picture("warped.png"), warped, atol=0.52)
    brightness = warped @ [0.299, 0.587, 0.114]
    slopes = sum(abs(ndimage.sobel(brightness, axis, mode="mirror")) for axis in (0, 1))
    np.testing.assert_allclose(picture("edges.png"), np.minimum(slopes / 2, 255), atol=1.05)

    arguments = ["-i", "right.png", "-i", "disparity.npy", "-o", "w.png", "-o", "e.png"]
    CommandLine(weft_cli, tmp_path).succeeds("run", DEMO / "warp.mlir", *arguments)
    np.testing.assert_array_equal(picture("w.png"), picture("warped.png"))
    np.testing.assert_array_equal(picture("e.png"), picture("edges.png"))
