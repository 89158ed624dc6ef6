"""What each op should give: PyTorch's answer where it has the feature, NumPy's elsewhere.

Each function takes arrays, and the op's attributes as the dialect spells them. Sums are computed in
double and rounded once. A masked tensor is a NumPy masked array. Nothing here uses Weft.
"""

import functools

from oracle import masks, views
from oracle.conv import conv
from oracle.elementwise import ELEMENTWISE
from oracle.reductions import OVER_SLICES
from oracle.resize import resize
from oracle.sampling import affine_grid, grid_sample

_INTO_MASKS = (
    masks.masked_tensor,
    masks.from_nans,
    masks.from_lengths,
    masks.from_coo,
    masks.from_csr,
)
_OUT_OF_MASKS = masks.get_data, masks.get_mask, masks.to_tensor, masks.equal
_VIEWS = views.broadcast_to, views.concat, views.reshape, views.slice_, views.transpose

OPS = {
    **{name: functools.partial(masks.elementwise, name) for name in ELEMENTWISE},
    **{op.__name__: op for op in (affine_grid, conv, grid_sample, resize, views.iota)},
    **{op.__name__: op for op in (*_INTO_MASKS, *_OUT_OF_MASKS, masks.pad, masks.to)},
    **{op.__name__.strip("_"): masks.moved(op) for op in _VIEWS},
    **OVER_SLICES,
}
