import numpy as np

from oracle.dtypes import is_float
from oracle.masks import get_data, get_mask, is_masked, join, moved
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
