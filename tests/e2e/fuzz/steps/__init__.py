"""The ways in which a random graph grows, with a module for each family of ops."""

from fuzz.steps import elementwise, indexing, masks, products, sampling, slices, views, windows
from fuzz.steps.register import STEPS

__all__ = [
    "STEPS",
    "elementwise",
    "indexing",
    "masks",
    "products",
    "sampling",
    "slices",
    "views",
    "windows",
]
