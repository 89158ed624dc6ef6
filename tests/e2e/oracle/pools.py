"""The pools and their gradients, by PyTorch where it can pad so, and else over a table of taps."""

import functools
import math

import numpy as np
import torch
import torch.nn.functional as F

from oracle.dtypes import as_double, convert, is_float
from oracle.masks import get_data, get_mask, is_masked, join

_PADDING, _BEYOND = -1, -2


class Pool:
    """Its methods take arrays as (N, C, spatial...), and give floats in double."""

    def __init__(
        self,
        x,
        window,
        strides=None,
        low=None,
        high=None,
        dilations=None,
        ceil_mode=False,
        exclude_padding=False,
    ):
        self.x, self.window, self.strides = x, window, strides or window
        self.low, self.high = low or [0] * len(window), high or [0] * len(window)
        self.dilations = dilations or [1] * len(window)
        self.ceil_mode, self.exclude_padding = ceil_mode, exclude_padding

    @functools.cached_property
    def places(self):
        """(windows..., taps): each tap's place in its plane, or what it reads instead."""
        sizes = self.x.shape[2:]
        starts = []
        for n, k, s, d, low, high in zip(
            sizes, self.window, self.strides, self.dilations, self.low, self.high, strict=True
        ):
            room = n + low + high - ((k - 1) * d + 1)
            own = np.arange((math.ceil if self.ceil_mode else math.floor)(room / s) + 1) * s
            starts.append(own[:-1] if self.ceil_mode and own[-1] >= n + low else own)
        places = np.arange(math.prod(sizes)).reshape(sizes)
        places = np.pad(places, [*zip(self.low, self.high, strict=True)], constant_values=_PADDING)
        places = np.pad(places, [(0, s) for s in self.strides], constant_values=_BEYOND)
        taps = np.array(list(np.ndindex(*self.window))) * self.dilations
        return np.stack([places[np.ix_(*map(np.add, starts, tap))] for tap in taps], -1)

    def _taps(self, array):
        planes = array.reshape(*array.shape[:2], math.prod(array.shape[2:]))
        return planes[:, :, np.maximum(self.places, 0)]

    def _valid(self):
        return self._taps(get_mask(self.x)) & (self.places >= 0)

    def _winners(self):
        """True at one tap of each window that has an element."""
        values, valid = self._taps(get_data(self.x)), self._valid()
        values = values.astype(np.float64) if is_float(values.dtype) else values
        largest = np.where(valid, values, self._lowest()).max(-1, keepdims=True)
        ties = valid & ((values == largest) | (values != values))
        return ties & (np.cumsum(ties, -1) == 1)

    def _lowest(self):
        return convert(-np.inf if self.x.dtype != np.bool_ else 0, self.x.dtype)

    def _at_winners(self, taps, otherwise):
        winners = self._winners()
        taps = np.broadcast_to(taps, winners.shape)
        taken = np.take_along_axis(taps, winners.argmax(-1)[..., None], -1)[..., 0]
        return np.where(winners.any(-1), taken, otherwise)

    def _pooled(self, data):
        return join(data, self._valid().any(-1)) if is_masked(self.x) else data

    def _divisors(self):
        return self._valid().sum(-1) + (self.places == _PADDING).sum(-1) * (
            not self.exclude_padding
        )

    def _scattered(self, values, chosen):
        sums = np.zeros((*self.x.shape[:2], math.prod(self.x.shape[2:])))
        n, c, *window, tap = np.nonzero(chosen)
        np.add.at(sums, (n, c, self.places[(*window, tap)]), values[(n, c, *window)])
        return sums.reshape(self.x.shape)

    def _gradient(self, dy, shares, chosen):
        data = self._scattered(shares, chosen & get_mask(dy)[..., None])
        if is_masked(dy):
            return join(data, self._scattered(get_mask(dy), self._valid()) > 0)
        return join(data, get_mask(self.x)) if is_masked(self.x) else data

    def max_pool(self):
        return self._pooled(self._at_winners(self._taps(get_data(self.x)), self._lowest()))

    def max_pool_indices(self):
        return self._pooled(self._at_winners(self.places, -1))

    def max_pool_take(self, values):
        data = self._at_winners(self._taps(get_data(values)), np.zeros((), values.dtype))
        if is_masked(self.x) or is_masked(values):
            return join(data, self._at_winners(self._taps(get_mask(values)), False))
        return data

    def maxpool_grad(self, dy):
        return self._gradient(dy, get_data(dy).astype(np.float64), self._winners())

    def avg_pool(self):
        terms = np.where(self._valid(), self._taps(get_data(self.x).astype(np.float64)), 0)
        return self._pooled(terms.sum(-1) / self._divisors())

    def avgpool_grad(self, dy):
        return self._gradient(dy, get_data(dy).astype(np.float64) / self._divisors(), self._valid())

    def by_torch(self, name, *others):
        """None where PyTorch lacks the feature, or lets the last of several NaNs win."""
        x, rank, is_average = self.x, len(self.window), name.startswith("avg")
        if (
            any(is_masked(array) or not is_float(array.dtype) for array in (x, *others))
            or name == "max_pool_take"
            or x.size == 0
            or np.isnan(x).any()
            or self.low != self.high
            or np.any(2 * np.array(self.low) > self.window)
            or np.any(np.less(x.shape[2:], self.window))
            or (is_average and max(self.dilations) > 1)
            or not (self.places >= 0).any(-1).all()
        ):
            return None
        image = as_double(x).requires_grad_()
        how = self.window, self.strides, self.low
        if is_average:
            y = getattr(F, f"avg_pool{rank}d")(
                image, *how, self.ceil_mode, not self.exclude_padding
            )
        else:
            pool = getattr(F, f"max_pool{rank}d_with_indices")
            y, indices = pool(image, *how, self.dilations, self.ceil_mode)
            y = indices if name == "max_pool_indices" else y
        if others:
            (y,) = torch.autograd.grad(y, image, as_double(others[0]))
        return y.detach().numpy()


@np.errstate(all="ignore")
def _apply(name, *operands, format="nchw", **how):
    axis = -1 if format == "nhwc" else 1
    x, *others = (np.moveaxis(operand, axis, 1) for operand in operands)
    pool = Pool(x, **how)
    y = pool.by_torch(name, *others)
    y = np.moveaxis(getattr(pool, name)(*others) if y is None else y, 1, axis)
    data = convert(get_data(y), np.dtype(np.int64) if "indices" in name else operands[-1].dtype)
    return join(data, get_mask(y)) if is_masked(y) else data


_NAMES = "max_pool max_pool_indices max_pool_take maxpool_grad avg_pool avgpool_grad"
POOLS = {name: functools.partial(_apply, name) for name in _NAMES.split()}
