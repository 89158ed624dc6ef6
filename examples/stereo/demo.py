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


def fill_holes(disparity: npt.NDArray[np.float32]) -> npt.NDArray[np.float32]:
    """Gives each unmeasured pixel, stored as +inf, the disparity of a neighbour in its row.

    Holes are mostly background beside an object's outline, so the farther neighbour is taken.
    """

    def from_the_left(rows: npt.NDArray[np.float32]) -> npt.NDArray[np.float32]:
        columns = np.where(np.isfinite(rows), np.arange(rows.shape[1]), 0)
        return np.take_along_axis(rows, np.maximum.accumulate(columns, axis=1), axis=1)

    return np.minimum(from_the_left(disparity), from_the_left(disparity[:, ::-1])[:, ::-1])


def difference(a: npt.NDArray[np.uint8], b: npt.NDArray[np.uint8]) -> npt.NDArray[np.uint8]:
    return np.maximum(a, b) - np.minimum(a, b)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the pictures")
    folder = parser.parse_args().folder

    left, right, measured = stereo_motorcycle()
    disparity = fill_holes(measured)
    print(CREDIT, end="\n\n")

    start = time.perf_counter()
    model = weft.load(GRAPH)
    compile_seconds = time.perf_counter() - start
    print(model.explain().rstrip(), end="\n\n")

    warped, edges = model(right, disparity)
    seconds = timeit.repeat(lambda: model(right, disparity), number=1, repeat=TIMED_RUNS)
    print(f"Compile time: {compile_seconds * 1e3:.0f} ms")
    print(f"Run time: {statistics.median(seconds) * 1e3:.2f} ms (median of {TIMED_RUNS})")

    comparisons = model.verify(right, disparity)
    print("Error against the reference interpreter, in levels of 255:")
    for c in comparisons:
        verdict = "ok" if c.passed else f"FAILED at {c.mismatches} elements"
        print(f"  {c.name}: {c.max_error:g} at most (tolerance {c.tolerance:g}), {verdict}")

    before, after = difference(left, right), difference(left, warped)
    known = np.isfinite(measured)
    print(f"Mean difference from the left photo, on the {known.mean():.0%} of pixels measured:")
    print(f"  {before[known].mean():.1f} before the warp, {after[known].mean():.1f} after")

    folder.mkdir(parents=True, exist_ok=True)
    pictures = {
        "left.png": left,
        "right.png": right,
        "warped.png": warped,
        "edges.png": edges,
        "difference_before.png": before,
        "difference_after.png": after,
    }
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / name)
    np.save(folder / "disparity.npy", disparity)
    print(f"\nWrote to {folder}: {', '.join(pictures)}, disparity.npy")
    print("Doubled outlines mark background that the right camera cannot see.")
    return 0 if all(c.passed for c in comparisons) else 1


if __name__ == "__main__":
    sys.exit(main())
