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
    assert len(re.findall(r"\(tolerance .*\), ok", report)) == 8

    def picture(name):
        return np.asarray(Image.open(tmp_path / name))

    left, right, disparity = stereo_motorcycle()
    y, x, c = np.indices(right.shape)
    source = x.astype(np.float32) - disparity[..., None]
    valid = (source >= 0) & (source <= right.shape[1] - 1)
    holes, outside = np.isinf(disparity), np.isfinite(disparity) & ~valid[..., 0]
    assert holes.any() and outside.any()
    assert f"{holes.mean():.1%} of the pixels have no disparity, and {outside.mean():.1%}" in report
    np.testing.assert_array_equal(picture("valid.png"), valid[..., 0])

    points = [y, np.where(valid, source, 0), c]
    warped = valid * ndimage.map_coordinates(right.astype(float), points, order=1)
    np.testing.assert_allclose(picture("warped.png"), warped, atol=0.52)
    errors = [abs(photo - left.astype(float))[valid].mean() for photo in (right, warped)]
    reported = re.search(r"([\d.]+) before the warp, ([\d.]+) after", report).groups()
    np.testing.assert_allclose(np.float64(reported), errors, atol=1e-3)
    assert errors[1] < errors[0] / 4

    brightness = warped @ [0.299, 0.587, 0.114]
    slopes = sum(abs(ndimage.sobel(brightness, axis, mode="mirror")) for axis in (0, 1))
    whole = ndimage.minimum_filter(valid[..., 0], size=3, mode="mirror")
    np.testing.assert_allclose(picture("edges.png"), whole * np.minimum(slopes / 2, 255), atol=1.05)

    inputs = "-i left.png -i right.png -i disparity.npy"
    outputs = "-o warped=w.png -o warped.mask=v.png -o edges=e.png -o edges.mask=whole.png"
    weft = CommandLine(weft_cli, tmp_path)
    weft.succeeds("run", DEMO / "warp.mlir", *inputs.split(), *outputs.split())
    np.testing.assert_array_equal(picture("w.png"), picture("warped.png"))
    np.testing.assert_array_equal(picture("v.png"), 255 * valid)
    np.testing.assert_array_equal(picture("e.png"), picture("edges.png"))
    np.testing.assert_array_equal(picture("whole.png"), 255 * whole)
