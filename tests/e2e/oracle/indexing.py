import numpy as np

from oracle.dtypes import is_float
from oracle.masks import get_data, get_mask, is_masked, join, moved, to_tensor
from oracle.reductions import REDUCTIONS


def sum_to(x, sizes):
    kept = [1] * (x.ndim - len(sizes)) + list(sizes)
    axes = [axis for axis, size in enumerate(kept) if size == 1]
    return REDUCTIONS["sum"](x, axes=axes).reshape(sizes)


def index_select(x, indices, axis):
    return moved(np.take)(x, indices=indices.astype(np.int64), axis=axis)


@np.errstate(all="ignore")
def index_sum(x, indices, axis, sizes):
    def added(slices):
        wide = np.float32 if is_float(slices.dtype) and slices.itemsize == 2 else slices.dtype
        slices = np.moveaxis(slices, axis, 0)
        sums = np.zeros((*sizes, *slices.shape[1:]), wide)
        np.add.at(sums, indices.astype(np.int64), slices.astype(wide))
        return np.moveaxis(sums, 0, axis).astype(slices.dtype)

    return join(added(get_data(x)), added(get_mask(x))) if is_masked(x) else added(x)


def _places(indices, axis):
    places = list(np.indices(indices.shape))
    places[axis] = indices.astype(np.int64)
    return tuple(places)


def gather(x, indices, axis):
    return moved(lambda own: own[_places(indices, axis)])(x)


_REDUCES = {
    "sum": (np.add, 0),
    "prod": (np.multiply, 1),
    "amax": (np.maximum, -np.inf),
    "amin": (np.minimum, np.inf),
}


@np.errstate(all="ignore")
def scatter(x, indices, values, axis, reduce=None):
    def sent(into, values, function):
        wide = np.float32 if is_float(into.dtype) and into.itemsize == 2 else into.dtype
        result, places = into.astype(wide), _places(indices, axis)
        if function:
            function.at(result, places, values.astype(wide))
        else:
            for at in np.ndindex(indices.shape):
                result[tuple(own[at] for own in places)] = values[at]
        return result.astype(into.dtype)

    function, identity = _REDUCES.get(reduce, (None, 0))
    identity = identity > 0 if x.dtype == np.bool_ else identity
    data = sent(to_tensor(x, identity), to_tensor(values, identity), function)
    if not (is_masked(x) or is_masked(values)):
        return data
    return join(data, sent(get_mask(x), get_mask(values), function and np.logical_or))


def topk_indices(x, axis, k, smallest=False):
    data = get_data(x)
    ranks = np.unique(data.astype(np.float64) if is_float(x.dtype) else data, return_inverse=True)[
        1
    ]
    keys = np.where(get_mask(x), ranks.reshape(x.shape) * (1 if smallest else -1), x.size)
    return np.take(np.argsort(keys, axis, kind="stable"), np.arange(*k), axis)


def from_size(size):
    return np.int64(size)


INDEXING = {
    op.__name__: op for op in (index_select, index_sum, gather, scatter, topk_indices, from_size)
}
