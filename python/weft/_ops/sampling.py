"""Reading an image between its pixels."""

from collections.abc import Sequence
from typing import Any, Literal

from .._tensor import Tensor, TensorLike
from .._trace import mistake
from .building import Length, apply, op, per_axis, tensor_of


@op
def grid_sample(
    input: TensorLike,
    grid: TensorLike,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
    *,
    grid_kind: Literal["normalized", "pixels", "flow"] = "normalized",
    fill: float | None = None,
) -> Tensor:
    """Samples (N, C, H, W) at a grid (N, Ho, Wo, 2), or (N, C, D, H, W) at (N, Do, Ho, Wo, 3).

    Args:
        mode: bilinear, nearest or bicubic.
        padding_mode: zeros, border, reflection, wrap or masked.
        grid_kind: From -1 to 1; or in pixels; or in pixels that are added to the output's index.
        fill: What "zeros" pads with.
    """
    options = {"mode": mode, "padding_mode": padding_mode, "grid_kind": grid_kind, "fill": fill}
    return apply("grid_sample", input, grid, align_corners=bool(align_corners), **options)


@op
def affine_grid(
    theta: TensorLike, size: Sequence[Length], align_corners: bool | None = None
) -> Tensor:
    """The grid of an affine map, for an output of `size`: (N, C, H, W) or (N, C, D, H, W)."""
    grid = apply("affine_grid", theta, size[2:], align_corners=bool(align_corners))
    return apply("reshape", grid, [size[0], *grid.shape[1:]])


@op
def resize(
    input: TensorLike,
    dims: Sequence[int],
    *,
    sizes: Sequence[Length] = (),
    scales: Sequence[float] = (),
    mode: Literal["nearest", "bilinear", "bicubic"] = "nearest",
    coordinates: str = "half_pixel",
    rounding: str = "round_prefer_floor",
    roi: Sequence[float] = (),
    fill: float | None = None,
    cubic_a: float | None = None,
    exclude_outside: bool = False,
    antialias: bool = False,
) -> Tensor:
    """Scales some axes, with the modes of ONNX's Resize.

    Args:
        sizes, scales: One for each of `dims`. With both, the scales place the samples.
        coordinates: half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric
            or tf_crop_and_resize.
        rounding: For nearest: round_prefer_floor, round_prefer_ceil, floor or ceil.
        roi, fill: For tf_crop_and_resize: the axes' starts and then their ends, and what lies
            outside.
        cubic_a: For bicubic: the kernel's parameter, by default -0.75.
        exclude_outside: Drops the taps outside the input, and scales the others to sum to 1.
        antialias: Widens the kernel where an axis shrinks, so that every element counts.
    """
    places = {"sizes": sizes, "scales": scales, "coordinates": coordinates, "roi": roi}
    taps = {"cubic_a": cubic_a, "exclude_outside": exclude_outside, "antialias": antialias}
    return apply("resize", input, dims, mode=mode, rounding=rounding, fill=fill, **places, **taps)


def resize_options(mode: str, align_corners: bool | None, antialias: bool) -> dict[str, Any]:
    """For one of PyTorch's modes."""
    if mode in ("nearest", "nearest-exact"):
        if align_corners is not None or antialias:
            raise mistake(f"interpolate: {mode} takes neither align_corners nor antialias")
        if mode == "nearest":
            return {"coordinates": "asymmetric", "rounding": "floor"}
        return {"rounding": "round_prefer_ceil"}
    options: dict[str, Any] = {"mode": "bilinear" if mode in ("linear", "trilinear") else mode}
    if align_corners:
        options["coordinates"] = "align_corners"
    if antialias:
        options |= {"antialias": True, "exclude_outside": True}
        options |= {"cubic_a": -0.5} if mode == "bicubic" else {}
    return options


@op
def interpolate(
    input: TensorLike,
    size: Length | Sequence[Length] | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resizes (N, C, spatial...), in any of PyTorch's modes but "area"."""
    axes = list(range(2, tensor_of(input).ndim))
    if (size is None) == (scale_factor is None):
        raise mistake("interpolate: expected either size or scale_factor")
    options = resize_options(mode, align_corners, antialias)
    if size is None:
        scaled = apply("resize", input, axes, scales=per_axis(scale_factor, len(axes)), **options)
        if not (recompute_scale_factor or align_corners):
            return scaled
        size = scaled.shape[2:]
    return apply("resize", input, axes, sizes=per_axis(size, len(axes)), **options)
