import numpy as np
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
        y = y * (weights[..., 0] if channels_last else weights[0]).size / taps
    if bias is not None:
        y = y + bias.astype(np.float64).reshape(-1, *[1] * (0 if channels_last else x.ndim - 2))
    return join(convert(y, x.dtype), taps > 0)
