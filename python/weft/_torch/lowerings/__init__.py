"""Each ATen op that Weft has, in Weft's ops."""

from . import indexing, layers, pointwise, reductions, shapes
from .registry import LOWERINGS, Out, Unsupported, lowering_of

__all__ = [
    "LOWERINGS",
    "Out",
    "Unsupported",
    "indexing",
    "layers",
    "lowering_of",
    "pointwise",
    "reductions",
    "shapes",
]
