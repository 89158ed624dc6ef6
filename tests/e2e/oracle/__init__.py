"""What each op should give: PyTorch's answer where it has the feature, NumPy's elsewhere.

Each function takes arrays, and the op's attributes as the dialect spells them. Sums are computed in
double and rounded once. A masked tensor is a NumPy masked array. Nothing here uses Weft.
"""

import functools

from oracle import masks, views
from oracle.conv import conv, conv_filter_grad, conv_transpose
from oracle.elementwise import ELEMENTWISE
from oracle.indexing import INDEXING, sum_to
from oracle.pools import POOLS
from oracle.reductions import OVER_SLICES
from oracle.resize import resize, resize_grad
from oracle.sampling import affine_grid, grid_sample, grid_sample_grad

_INTO_MASKS = (
    masks.masked_tensor,
    masks.from_nans,
    masks.from_lengths,
    masks.from_coo,
    masks.from_csr,
)
_OUT_OF_MASKS = masks.get_data, masks.get_mask, masks.to_tensor, masks.equal
_VIEWS = views.broadcast_to, views.concat, views.reshape, views.slice_, views.transpose
_ADJOINTS = conv_filter_grad, conv_transpose, grid_sample_grad, resize_grad, sum_to

OPS = {
    **{name: functools.partial(masks.elementwise, name) for name in ELEMENTWISE},
    **{op.__name__: op for op in (affine_grid, conv, grid_sample, resize, views.iota)},
    **{op.__name__: op for op in (*_INTO_MASKS, *_OUT_OF_MASKS, masks.pad, masks.to)},
    **{op.__name__.strip("_"): masks.moved(op) for op in _VIEWS},
    **{op.__name__: op for op in _ADJOINTS},
    **INDEXING,
    **OVER_SLICES,
    **POOLS,
}
