import numpy as np
import torch
import torch.nn.functional as F

from oracle.dtypes import convert

_TORCH_PAD_MODES = {"reflect": "reflect", "replicate": "replicate", "wrap": "circular"}


def to(x, dtype=None, **_changes_no_value):
    return x if dtype is None else convert(x, np.dtype(dtype))


def reshape(x, to):
    return x.reshape(to)


def transpose(x, permutation):
    return x.transpose(permutation)


def broadcast_to(x, sizes):
    own = [None] * (len(sizes) - x.ndim) + list(x.shape)
    return np.broadcast_to(x, [m if n == -1 else n for n, m in zip(sizes, own, strict=True)])


def iota(sizes, axis, dtype):
    return convert(np.indices(sizes)[axis], np.dtype(dtype))


def concat(*arrays, axis):
    return np.concatenate(arrays, axis)


def slice_(x, axes, starts, stops, steps=None):
    index = [slice(None)] * x.ndim
    for axis, *bounds in zip(axes, starts, stops, steps or [1] * len(axes), strict=True):
        index[axis] = slice(*bounds)
    return x[(*index, ...)]


def _padded_indices(n, low, high, mode):
    """Which element each one of the padded axis is. n stands for the constant."""
    front, back = max(-low, 0), max(-high, 0)
    if n + low + high == 0:
        return np.zeros(0, int)
    if mode != "symmetric" and max(low, high, 0) < n - front - back:
        line = torch.arange(n, dtype=torch.float64)[None, None]
        how = {"value": n} if mode == "constant" else {"mode": _TORCH_PAD_MODES[mode]}
        return F.pad(line, (low, high), **how)[0, 0].long().numpy()
    widths = max(low, 0), max(high, 0)
    if mode == "wrap":
        return np.pad(np.arange(front, n - back), widths, "wrap")
    how = {"constant_values": n} if mode == "constant" else {}
    line = np.pad(np.arange(n), widths, "edge" if mode == "replicate" else mode, **how)
    return line[front : len(line) - back]


def pad(x, value=0, *, low, high, mode="constant"):
    for axis, (before, after) in enumerate(zip(low, high, strict=True)):
        plane = np.full((*x.shape[:axis], 1, *x.shape[axis + 1 :]), convert(value, x.dtype))
        indices = _padded_indices(x.shape[axis], before, after, mode)
        x = np.concatenate([x, plane], axis).take(indices, axis)
    return x
