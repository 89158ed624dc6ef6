"""The graphs that every target must get right. Importing a module registers its cases."""

from cases import (
    adjoints,
    conv,
    convert,
    elementwise,
    fused,
    literals,
    masked_images,
    masks,
    matmul,
    norms,
    pad,
    pools,
    reductions,
    resize,
    sampling,
    tiled,
    views,
)
from harness.catalog import make, names

__all__ = [
    "adjoints",
    "conv",
    "convert",
    "elementwise",
    "fused",
    "literals",
    "make",
    "masked_images",
    "masks",
    "matmul",
    "names",
    "norms",
    "pad",
    "pools",
    "reductions",
    "resize",
    "sampling",
    "tiled",
    "views",
]
