import numpy as np
import torch
import torch.nn.functional as F

from oracle.dtypes import as_double, convert
from oracle.masks import get_data, get_mask, is_masked, join


def _convolve(
    x,
    weights,
    bias=None,
    *,
    low=None,
    high=None,
    padding="valid",
    strides=None,
    dilations=None,
    groups=1,
    format="nchw",
):
    rank = x.ndim - 2
    strides, dilations = strides or [1] * rank, dilations or [1] * rank
    low, high = low or [0] * rank, high or [0] * rank
    if format == "nhwc":
        x, weights = np.moveaxis(x, -1, 1), np.moveaxis(weights, (-1, -2), (0, 1))
    spans = (np.array(weights.shape[2:]) - 1) * dilations + 1
    if padding == "same":
        sizes = np.array(x.shape[2:])
        total = np.maximum((-(-sizes // strides) - 1) * strides + spans - sizes, 0)
        low, high = total // 2, total - total // 2
    padded = np.pad(x.astype(np.float64), [(0, 0), (0, 0), *zip(low, high, strict=True)])
    if padded.size and weights.size:
        function = (F.conv1d, F.conv2d, F.conv3d)[rank - 1]
        y = function(as_double(padded), as_double(weights), None, strides, 0, dilations, groups)
        y = y.numpy()
    else:
        y = np.zeros((len(x), len(weights), *((padded.shape[2:] - spans) // strides + 1)))
    if bias is not None:
        y = y + bias.astype(np.float64).reshape(-1, *[1] * rank)
    return convert(np.moveaxis(y, 1, -1) if format == "nhwc" else y, x.dtype)


@np.errstate(all="ignore")
def conv(x, weights, bias=None, *, rescale=False, **how):
    if not is_masked(x):
        return _convolve(x, weights, bias, **how)
    taps = _convolve(get_mask(x).astype(np.float64), np.ones(weights.shape), **how)
    y = _convolve(get_data(x).astype(np.float64), weights, **how)
    channels_last = how.get("format") == "nhwc"
    if rescale:
        y = y * np.prod(weights.shape[:-1] if channels_last else weights.shape[1:]) / taps
    if bias is not None:
        y = y + bias.astype(np.float64).reshape(-1, *[1] * (0 if channels_last else x.ndim - 2))
    return join(convert(y, x.dtype), taps > 0)


def _window(x, starts, sizes):
    """The part of each plane that begins at `starts`, with zeros for what is outside."""
    margins = [abs(start) + size for start, size in zip(starts, sizes, strict=True)]
    padded = np.pad(x, [(0, 0), (0, 0), *zip(margins, margins, strict=True)])
    ranges = zip(np.add(margins, starts), sizes, strict=True)
    return padded[(..., *[slice(first, first + size) for first, size in ranges])]


def conv_transpose(x, weights, sizes, low, strides=1, dilations=1, groups=1, format="nchw"):
    if format == "nhwc":
        x, weights = np.moveaxis(x, -1, 1), np.moveaxis(weights, (-1, -2), (0, 1))
    y = np.zeros((len(x), weights.shape[1] * groups, *sizes))
    if x.size and weights.size:
        function = getattr(F, f"conv_transpose{len(sizes)}d")
        whole = function(as_double(x), as_double(weights), None, strides, 0, 0, groups, dilations)
        y = _window(whole.numpy(), low, sizes)
    return convert(np.moveaxis(y, 1, -1) if format == "nhwc" else y, x.dtype)


def conv_filter_grad(x, dy, sizes, low, strides=1, dilations=1, groups=1, format="nchw"):
    if format == "nhwc":
        x, dy = np.moveaxis(x, -1, 1), np.moveaxis(dy, -1, 1)
    dw = np.zeros((dy.shape[1], x.shape[1] // groups, *sizes))
    if dy.size and dw.size:
        covered = np.subtract(dy.shape[2:], 1) * strides + np.subtract(sizes, 1) * dilations + 1
        read = as_double(_window(x.astype(np.float64), np.negative(low), covered))
        function = getattr(torch.nn.grad, f"conv{len(sizes)}d_weight")
        dw = function(read, dw.shape, as_double(dy), strides, 0, dilations, groups).numpy()
    return convert(np.moveaxis(dw, (0, 1), (-1, -2)) if format == "nhwc" else dw, x.dtype)
