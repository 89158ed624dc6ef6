"""The graphs that every target must get right. Importing a module registers its cases."""

from cases import conv, convert, elementwise, fused, literals, pad, resize, sampling, views
from harness.catalog import make, names

__all__ = [
    "conv",
    "convert",
    "elementwise",
    "fused",
    "literals",
    "make",
    "names",
    "pad",
    "resize",
    "sampling",
    "views",
]
