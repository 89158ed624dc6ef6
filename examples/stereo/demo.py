"""Warps the right photo of a stereo pair onto the left one, with the graph in warp.mlir."""

import argparse
import os
import statistics
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image
from skimage.data import stereo_motorcycle

import weft

GRAPH = Path(os.path.relpath(Path(__file__).with_name("warp.mlir")))
TIMED_RUNS = 100
CREDIT = """\
The motorcycle pair and its measured disparity, from the Middlebury 2014 stereo data sets, as
scikit-image ships them: D. Scharstein, H. Hirschmueller, Y. Kitajima, G. Krathwohl, N. Nesic,
X. Wang and P. Westling, "High-resolution stereo datasets with subpixel-accurate ground truth",
GCPR 2014."""
MAGENTA = np.array([255, 0, 255], np.uint8)


def difference(
    a: npt.NDArray[np.uint8], b: npt.NDArray[np.uint8], valid: npt.NDArray[np.bool_]
) -> npt.NDArray[np.uint8]:
    """Black would say that a masked pixel matches, so those are magenta."""
    return np.where(valid[..., None], np.maximum(a, b) - np.minimum(a, b), MAGENTA)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the pictures")
    folder = parser.parse_args().folder

    left, right, disparity = inputs = stereo_motorcycle()
    print(CREDIT, end="\n\n")

    start = time.perf_counter()
    model = weft.load(GRAPH)
    compile_seconds = time.perf_counter() - start
    print(model.explain().rstrip(), end="\n\n")

    warped, edges, error_before, error_after = model(*inputs)
    seconds = timeit.repeat(lambda: model(*inputs), number=1, repeat=TIMED_RUNS)
    print(f"Compile time: {compile_seconds * 1e3:.0f} ms")
    print(f"Run time: {statistics.median(seconds) * 1e3:.2f} ms (median of {TIMED_RUNS})")

    comparisons = model.verify(*inputs)
    print("Error against the reference interpreter, in levels of 255:")
    for c in comparisons:
        verdict = "ok" if c.passed else f"FAILED at {c.mismatches} elements"
        print(f"  {c.name}: {c.max_error:g} at most (tolerance {c.tolerance:g}), {verdict}")

    valid, measured = ~warped.mask.any(axis=-1), np.isfinite(disparity)
    print(
        f"Masked: {(~measured).mean():.1%} of the pixels have no disparity, "
        f"and {(measured & ~valid).mean():.1%} leave the right photo."
    )
    print(
        f"Photometric error (mean difference from the left photo) on the valid {valid.mean():.1%}:"
    )
    print(f"  {float(error_before):.3f} before the warp, {float(error_after):.3f} after")

    folder.mkdir(parents=True, exist_ok=True)
    pictures = {
        "left.png": left,
        "right.png": right,
        "warped.png": warped.data,
        "valid.png": valid,
        "edges.png": edges.data,
        "difference_before.png": difference(left, right, valid),
        "difference_after.png": difference(left, warped.data, valid),
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / name)
    np.save(folder / "disparity.npy", disparity)
    print(f"\nWrote to {folder}: {', '.join(pictures)}, disparity.npy")
    print("Masked pixels are black, and magenta in the differences.")
    print("Doubled outlines mark background that the right camera cannot see.")
    return 0 if all(c.passed for c in comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
