"""Each reduction as plain PyTorch gives it, in double, on a slice's valid elements alone."""

import functools
import math
import warnings

import numpy as np
import torch
import torch.nn.functional as F

from oracle.dtypes import DTYPES, convert
from oracle.masks import get_data, get_mask, is_masked, join


def _widened(array):
    if array.dtype.kind in "biu":
        array = convert(array, DTYPES["f32"])
    return torch.from_numpy(array.astype(np.complex128 if array.dtype.kind == "c" else np.float64))


def _float(dtype):
    return DTYPES["f32"] if dtype.kind in "biu" else dtype


def _real(dtype):
    return np.zeros(0, _float(dtype)).real.dtype


def _wide(dtype):
    return DTYPES["i64"] if dtype.kind in "biu" and dtype != np.uint64 else dtype


class _Rows:
    """A tensor with one slice in each row."""

    def __init__(self, x, axes):
        self.axes = sorted(axis % x.ndim for axis in axes)
        kept = [axis for axis in range(x.ndim) if axis not in self.axes]
        self.order = kept + self.axes
        self.kept_shape = [x.shape[axis] for axis in kept]
        shape = math.prod(self.kept_shape), math.prod(x.shape[axis] for axis in self.axes)
        self.data, self.valid = (
            part(x).transpose(self.order).reshape(shape) for part in (get_data, get_mask)
        )
        self.counts = self.valid.sum(1)

    def groups(self, least):
        """The rows that have equally many valid elements, their places, and their values."""
        for count in np.unique(self.counts[self.counts >= least]):
            rows = np.flatnonzero(self.counts == count)
            places = np.nonzero(self.valid[rows])[1].reshape(len(rows), count)
            yield rows, places, self.data[rows[:, None], places]


def _reduce(x, axes, keepdim, dtype, function, least=1):
    slices = _Rows(x, range(x.ndim) if axes is None else axes)
    result = np.zeros(len(slices.data), dtype)
    for rows, places, values in slices.groups(least * is_masked(x)):
        with warnings.catch_warnings(action="ignore"):  # PyTorch's, of too few elements.
            result[rows] = convert(np.asarray(function(values, places)), dtype)
    shape = slices.kept_shape
    if keepdim:
        shape = [1 if axis in slices.axes else size for axis, size in enumerate(x.shape)]
    result = result.reshape(shape)
    return join(result, slices.counts.reshape(shape) >= least) if is_masked(x) else result


def _along_rows(name, values):
    """Integers go through NumPy, since PyTorch lacks most ops for the unsigned ones."""
    if values.dtype.kind not in "biu":
        result = getattr(torch, name)(_widened(values), 1)
        return result.values if name == "median" else result
    if name == "median":
        return np.sort(values, 1)[:, (values.shape[1] - 1) // 2]
    return getattr(np, name)(values, 1)


def _exact_on_integers(name, result_dtype, x, axes=None, keepdim=False):
    def function(values, places):
        result = np.asarray(_along_rows(name, values))
        return places[np.arange(len(places)), result] if name.startswith("arg") else result

    return _reduce(x, axes, keepdim, result_dtype(x.dtype), function)


def _on_floats(function, result_dtype, x, axes=None, keepdim=False, least=1):
    return _reduce(
        x, axes, keepdim, result_dtype(x.dtype), lambda v, _: function(_widened(v), dim=1), least
    )


def _spread(function, x, correction=1, **where):
    least = max(math.floor(correction) + 1, 1)
    function = functools.partial(function, correction=correction)
    return _on_floats(function, _real, x, **where, least=least)


def _vector_norm(values, dim, ord):
    if values.shape[dim] == 0:
        return np.full(len(values), np.inf if ord < 0 else 0.0)
    return torch.linalg.vector_norm(values, ord, dim)


def norm(x, ord=2, **where):
    return _on_floats(functools.partial(_vector_norm, ord=ord), _real, x, **where)


def matrix_norm(x, axes=(-2, -1), keepdim=False, ord=None):
    if ord is None:
        return norm(x, axes=axes, keepdim=keepdim)
    sizes = _widened(get_data(x)).abs().numpy()
    sizes = join(sizes, get_mask(x)) if is_masked(x) else sizes
    sums = norm(sizes, 1, axes=[axes[math.isinf(ord)]], keepdim=True)
    extreme = norm(sums, math.copysign(math.inf, ord), axes=axes, keepdim=keepdim)
    result = convert(np.asarray(extreme), _real(x.dtype))
    return join(result, get_mask(extreme)) if is_masked(x) else result


def _map_slices(x, axes, dtype, function):
    """`function` takes the valid values, and where in the rows they lie."""
    slices = _Rows(x, axes)
    result = np.zeros(slices.data.shape, dtype)
    for rows, places, values in slices.groups(least=1):
        at = rows[:, None], places
        result[at] = convert(np.asarray(function(values, at)), dtype)
    result = result.reshape([x.shape[axis] for axis in slices.order])
    result = result.transpose(np.argsort(slices.order))
    return join(result, get_mask(x)) if is_masked(x) else result


def cumsum(x, axis):
    return _map_slices(x, [axis], _wide(x.dtype), lambda values, _: _along_rows("cumsum", values))


def _softmax(function, x, axis):
    return _map_slices(x, [axis], x.dtype, lambda values, _: function(_widened(values), 1))


@np.errstate(all="ignore")
def _normalize(norm, x, weight=1, bias=0, axis=-1, eps=1e-5):
    axes = range(axis % x.ndim, x.ndim)
    scale, shift = (
        _Rows(np.broadcast_to(np.asarray(p).astype(np.float64), x.shape), axes).data
        for p in (weight, bias)
    )

    def function(values, at):
        normal = norm(_widened(values), values.shape[1:], eps=eps)
        return normal.numpy() * scale[at] + shift[at]

    return _map_slices(x, axes, x.dtype, function)


def group_norm(x, groups, eps=1e-5, **parameters):
    split = groups, x.shape[1] // max(groups, 1)
    spread = {key: p.reshape(*split, *[1] * (x.ndim - 2)) for key, p in parameters.items()}
    grouped = x.reshape(len(x), *split, *x.shape[2:])
    return _normalize(F.layer_norm, grouped, **spread, axis=2, eps=eps).reshape(x.shape)


def instance_norm(x, **rest):
    return group_norm(x, x.shape[1], **rest)


def batch_norm(x, mean, variance, weight=None, bias=None, eps=1e-5):
    y = _widened(get_data(x))
    if x.size:
        vectors = [p if p is None else _widened(p) for p in (mean, variance, weight, bias)]
        y = F.batch_norm(y, *vectors, eps=eps)
    y = convert(y.numpy(), x.dtype)
    return join(y, get_mask(x)) if is_masked(x) else y


@np.errstate(all="ignore")
def matmul(x, y):
    """Term by term, so that a valid NaN that meets a masked element is left out."""
    wide = x.dtype if x.dtype.kind in "iu" else np.complex128 if x.dtype.kind == "c" else np.float64

    def terms(left, right, combine):
        left, right = np.atleast_2d(left), right if y.ndim > 1 else right[:, None]
        return combine(left[..., None], right[..., None, :, :])

    valid = terms(get_mask(x), get_mask(y), np.logical_and)
    products = terms(get_data(x).astype(wide), get_data(y).astype(wide), np.multiply)
    shape = np.matmul(get_mask(x), get_mask(y)).shape
    data = convert(np.where(valid, products, 0).sum(-2, wide), x.dtype).reshape(shape)
    return join(data, valid.any(-2).reshape(shape)) if is_masked(x) or is_masked(y) else data


def einsum(*operands, equation):
    """A masked element counts as 0, so no valid NaN or infinity may meet one."""
    dtype = operands[0].dtype

    def wide(x):
        return torch.from_numpy(x.astype(np.int64)) if x.dtype.kind in "biu" else _widened(x)

    data = convert(torch.einsum(equation, *[wide(get_data(x)) for x in operands]).numpy(), dtype)
    if not any(map(is_masked, operands)):
        return data
    return join(data, torch.einsum(equation, *[wide(get_mask(x)) for x in operands]).numpy() > 0)


@np.errstate(all="ignore")
def attention(query, key, value, mask=np.True_, causal=False, scale=None):
    q, k, v = (x.astype(np.float64) for x in (query, key, value))
    scores = q @ k.swapaxes(-1, -2) * (max(q.shape[-1], 1) ** -0.5 if scale is None else scale)
    added, seen = (
        (0, mask) if mask.dtype == np.bool_ else (mask.astype(np.float64), mask != -np.inf)
    )
    scores, seen = np.broadcast_arrays(scores + added, seen)
    seen = np.tril(seen) if causal else seen
    weights = _softmax(torch.softmax, join(scores.copy(), seen.copy()), -1)
    return convert(get_data(matmul(weights, v)), query.dtype)


_RESULT_DTYPES = {
    **dict.fromkeys(["sum", "prod"], _wide),
    **dict.fromkeys(["amin", "amax", "median"], np.dtype),
    **dict.fromkeys(["argmin", "argmax"], lambda _: DTYPES["i64"]),
    **dict.fromkeys(["all", "any"], lambda _: DTYPES["bool"]),
}
REDUCTIONS = {
    **{name: functools.partial(_exact_on_integers, name, f) for name, f in _RESULT_DTYPES.items()},
    "mean": functools.partial(_on_floats, torch.mean, _float),
    "logsumexp": functools.partial(_on_floats, torch.logsumexp, _float),
    "var": functools.partial(_spread, torch.var),
    "std": functools.partial(_spread, torch.std),
    "norm": norm,
}
OVER_SLICES = {
    **REDUCTIONS,
    **{op.__name__: op for op in (cumsum, matmul, matrix_norm, einsum, attention)},
    **{op.__name__: op for op in (batch_norm, group_norm, instance_norm)},
    "layer_norm": functools.partial(_normalize, F.layer_norm),
    "rms_norm": functools.partial(_normalize, F.rms_norm),
    "softmax": functools.partial(_softmax, torch.softmax),
    "log_softmax": functools.partial(_softmax, torch.log_softmax),
}
