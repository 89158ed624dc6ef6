"""What each op should give: PyTorch's answer where it has the feature, NumPy's elsewhere.

Each function takes arrays, and the op's attributes as the dialect spells them. Sums are computed in
double and rounded once. Nothing here uses Weft.
"""

from oracle.conv import conv
from oracle.elementwise import ELEMENTWISE
from oracle.resize import resize
from oracle.sampling import affine_grid, grid_sample
from oracle.views import concat, pad, reshape, slice_, to, transpose

OPS = {
    **ELEMENTWISE,
    **{op.__name__: op for op in (affine_grid, concat, conv, grid_sample, pad, reshape, resize)},
    "slice": slice_,
    "to": to,
    "transpose": transpose,
}
