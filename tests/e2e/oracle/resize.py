import math

import numpy as np
import torch
import torch.nn.functional as F

from oracle.dtypes import as_double, convert, to_torch

_ROUNDINGS = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_TORCH_NEAREST = {
    ("asymmetric", "floor"): "nearest",
    ("half_pixel", "round_prefer_ceil"): "nearest-exact",
}


def _coordinates(real, n, m, r, mode, coordinates, a, b):
    i = np.arange(m, dtype=real)
    half_pixel = (i + 0.5) * real(r) - 0.5
    if coordinates == "half_pixel_symmetric":
        return half_pixel + real((n - m * r) / 2)
    if coordinates == "pytorch_half_pixel" and m == 1:
        return i
    if coordinates == "align_corners":
        gaps = max(m - 1, 1)
        return i * real(n - 1) / real(gaps) if mode == "nearest" else i * real((n - 1) / gaps)
    if coordinates == "asymmetric":
        return i * real(r)
    if coordinates == "tf_crop_and_resize":
        if m == 1:
            return i + real((a + b) * (n - 1) / 2)
        return real(a * (n - 1)) + i * real((b - a) * (n - 1)) / real(m - 1)
    return half_pixel


@np.errstate(all="ignore")
def _interpolate(x, axis, at, r, mode, cubic_a=-0.75, exclude_outside=False, antialias=False):
    n, reach, stretch = x.shape[axis], 1 + (mode == "bicubic"), max(r, 1) if antialias else 1
    at = np.clip(at, *((-1, n) if antialias or mode == "bicubic" else (0, n - 1)))[:, None]
    half = math.ceil(reach * stretch)
    pixels = np.floor(at).astype(int) + np.arange(1 - half, half + 1)
    d = np.abs(pixels - at) / stretch
    weights = 1 - d
    if mode == "bicubic":
        inner = np.polyval([cubic_a + 2, -cubic_a - 3, 0, 1], d)
        weights = np.where(d < 1, inner, cubic_a * np.polyval([1, -5, 8, -4], d))
    kept = (d < reach) & (weights != 0) if antialias else np.ones(d.shape, bool)
    if exclude_outside:
        kept &= (pixels >= 0) & (pixels < n)
    weights = weights / np.sum(weights, 1, where=kept, keepdims=True)
    terms = np.moveaxis(x, axis, -1)[..., pixels.clip(0, n - 1)] * weights
    return np.moveaxis(terms.sum(-1, where=kept), -1, axis)


def resize_by_formula(x, axes, sizes, scales, mode, coordinates, rounding, roi, fill, **kernel):
    """The op's description, one axis after another."""
    wide = x.dtype == np.float64 or (mode != "nearest" and x.dtype.kind in "iu" and x.itemsize > 2)
    real = np.float64 if wide or kernel.get("antialias") else np.float32
    y = x if mode == "nearest" else x.astype(np.float64)
    outside = False
    for k, axis in enumerate(axes):
        n, m = x.shape[axis], sizes[k]
        r = 1 / scales[k] if scales else n / max(m, 1)
        a, b = (roi[k], roi[len(axes) + k]) if roi else (0, 1)
        at = _coordinates(real, n, m, r, mode, coordinates, a, b)
        along = [m if other == axis % x.ndim else 1 for other in range(x.ndim)]
        if roi:
            outside = outside | ((at < 0) | (at > n - 1)).reshape(along)
        if mode == "nearest":
            y = y.take(_ROUNDINGS[rounding](at.clip(0, n - 1)).astype(int), axis)
        else:
            y = _interpolate(y, axis, at, r, mode, **kernel)
    if mode != "nearest":
        y = convert(np.rint(y) if x.dtype.kind in "iu" else y, x.dtype)
    return np.where(outside, convert(fill or 0.0, x.dtype), y)


def _by_torch(x, axes, sizes, scales, mode, coordinates, rounding):
    """A tensor that holds `x`, and its resized one. None where PyTorch has no such resize."""
    target = {"scale_factor": scales} if scales else {"size": sizes}
    # PyTorch takes a scale for 1 or 2 whenever the sizes are in that ratio.
    shortcut = scales and any(
        m in (x.shape[axis], 2 * x.shape[axis]) and m != x.shape[axis] * scale
        for axis, m, scale in zip(axes, sizes, scales, strict=True)
    )
    spatial = list(axes) == list(range(2, x.ndim)) and x.ndim <= 5
    if x.dtype == np.float32 and spatial and x.size and all(sizes) and not shortcut:
        if mode == "nearest" and (coordinates, rounding) in _TORCH_NEAREST:
            image = to_torch(x).requires_grad_()
            return image, F.interpolate(image, mode=_TORCH_NEAREST[coordinates, rounding], **target)
        if mode == "bilinear" and coordinates in ("half_pixel", "align_corners"):
            name = ("linear", "bilinear", "trilinear")[len(axes) - 1]
            image, aligned = as_double(x).requires_grad_(), coordinates == "align_corners"
            return image, F.interpolate(image, mode=name, align_corners=aligned, **target)
    return None


def _method(mode="nearest", coordinates="half_pixel", rounding="round_prefer_floor", **kernel):
    return (mode, coordinates, rounding), kernel


def resize(x, axes, sizes=None, scales=None, roi=None, fill=None, **rest):
    method, kernel = _method(**rest)
    is_torchs = not kernel and not (sizes and scales)
    sizes = sizes or [math.floor(x.shape[a] * s) for a, s in zip(axes, scales, strict=True)]
    how = axes, sizes, scales, *method
    if is_torchs and (tensors := _by_torch(x, *how)):
        return convert(tensors[1].detach().numpy(), x.dtype)
    return resize_by_formula(x, *how, roi, fill, **kernel)


def resize_grad(dy, axes, sizes=None, scales=None, roi=None, **rest):
    shape = np.array(dy.shape)
    shape[axes] = rest.pop("from")
    method, kernel = _method(**rest)
    is_torchs = not kernel and not (sizes and scales)
    sizes = [dy.shape[axis] for axis in axes]
    if is_torchs and (
        tensors := _by_torch(np.zeros(shape, dy.dtype), axes, sizes, scales, *method)
    ):
        x, y = tensors
        return convert(torch.autograd.grad(y, x, to_torch(dy).to(y.dtype))[0].numpy(), dy.dtype)
    # Along each axis a resize is a matrix, which is what it makes of the identity.
    dx = dy.astype(np.float64)
    for k, axis in enumerate(axes):
        identity = np.eye(shape[axis], dtype=np.float64 if dy.dtype == np.float64 else np.float32)
        target = [sizes[k]], scales and [scales[k]]
        matrix = resize_by_formula(
            identity, [0], *target, *method, roi and roi[k :: len(axes)], 0, **kernel
        )
        dx = np.moveaxis(np.moveaxis(dx, axis, -1) @ matrix, -1, axis)
    return convert(dx, dy.dtype)
