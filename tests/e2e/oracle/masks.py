"""Masked tensors as NumPy's masked arrays: into them, out of them, and around the plain ops."""

import functools

import numpy as np

from oracle import views
from oracle.dtypes import convert, is_float
from oracle.elementwise import ELEMENTWISE


def is_masked(x):
    return isinstance(x, np.ma.MaskedArray)


def join(data, valid):
    """The mask gets the data's shape and layout. What it covers stays in the data."""
    data = np.asarray(data)
    hidden = np.empty_like(data, np.bool_)
    hidden[...] = np.logical_not(valid)
    return np.ma.MaskedArray(data, hidden, shrink=False)


def get_mask(x):
    return np.asarray(~np.ma.getmaskarray(x))


def to_tensor(x, fill):
    return np.where(get_mask(x), np.asarray(x), convert(fill, x.dtype))


def get_data(x):
    return to_tensor(x, 0)


def masked_tensor(x, mask):
    return join(x, get_mask(x) & mask)


def from_nans(x):
    return masked_tensor(x, ~np.isnan(np.asarray(x)))


def from_lengths(x, lengths, axis):
    ends = lengths.reshape(lengths.shape + (1,) * (x.ndim - lengths.ndim))
    return masked_tensor(x, np.moveaxis(np.arange(x.shape[axis]) < ends, -1, axis))


@np.errstate(all="ignore")
def from_coo(indices, values, sizes):
    wide = np.float32 if is_float(values.dtype) and values.itemsize == 2 else values.dtype
    data, valid = np.zeros(sizes, wide), np.zeros(sizes, np.bool_)
    np.add.at(data, tuple(indices), values.astype(wide))
    valid[tuple(indices)] = True
    return join(data.astype(values.dtype), valid)


def from_csr(row_starts, columns, values, sizes):
    rows = np.repeat(np.arange(sizes[0]), np.diff(row_starts.astype(np.int64)))
    return from_coo(np.stack([rows, columns.astype(np.int64)]), values, sizes)


def _union(name, x, y, both, options):
    y_alone = convert(get_data(y), both.dtype)
    if name in ("add", "sub"):
        zeros = np.full(x.shape, convert(-0j if both.dtype.kind == "c" else -0.0, both.dtype))
        y_alone = ELEMENTWISE[name](zeros, get_data(y), **options)
    with_x = np.where(get_mask(y), both, convert(get_data(x), both.dtype))
    return join(np.where(get_mask(x), with_x, y_alone), get_mask(x) | get_mask(y))


def elementwise(name, *operands, masks="same", **options):
    given = [get_mask(x) for x in operands if is_masked(x)]
    if not given:
        return ELEMENTWISE[name](*operands, **options)
    data = np.asarray(ELEMENTWISE[name](*map(get_data, operands), **options))
    if name == "where":
        condition, x, y = operands
        chosen = np.where(get_data(condition), get_mask(x), get_mask(y))
        return join(data, get_mask(condition) & chosen)
    if masks == "union" and len(given) == 2:
        return _union(name, *operands, data, options)
    valid = functools.reduce(np.logical_and, given)
    assert masks != "same" or all(np.all(mask == valid) for mask in given), "the masks differ"
    return join(data, valid)


def equal(x, y):
    return x.shape == y.shape and bool(to_tensor(np.asanyarray(elementwise("eq", x, y)), 1).all())


def moved(view):
    """A view that moves data and mask alike."""

    def move(*operands, **attributes):
        if not any(map(is_masked, operands)):
            return view(*operands, **attributes)
        data, valid = (view(*map(part, operands), **attributes) for part in (get_data, get_mask))
        return join(data, valid)

    return move


def to(x, **attributes):
    data = views.to(np.asarray(x), **attributes)
    return join(data, get_mask(x)) if is_masked(x) else data


def pad(x, value=None, *, mode="constant", **amounts):
    value = np.zeros((), x.dtype) if value is None else value
    if mode == "masked":
        value, mode = join(value, False), "constant"
    return moved(views.pad)(x, value, mode=mode, **amounts)
