"""Copies arrays into awkward places: other layouts, and hard against pages that fault."""

import ctypes
import mmap

import numpy as np

from benchmarks.graph_text import memory_order
from oracle.masks import get_mask, is_masked

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
_NO_ACCESS = 0
# Wider than a page, so that a read a few rows away faults too.
GUARD_BYTES = 64 * mmap.PAGESIZE


def forbid(pages):
    """Makes a dense array of whole pages fault."""
    if _libc.mprotect(pages.ctypes.data, pages.nbytes, _NO_ACCESS) != 0:
        raise OSError(ctypes.get_errno(), "mprotect failed")


def _guarded_bytes(count, at_end):
    """`count` bytes that start just after, or end just before, memory that faults.

    They are all 0xFF, which is NaN in every float dtype, so a read from a gap shows as well.
    """
    usable = -(-max(count, 1) // mmap.PAGESIZE) * mmap.PAGESIZE
    region = np.frombuffer(mmap.mmap(-1, usable + 2 * GUARD_BYTES), np.uint8)
    region[GUARD_BYTES:-GUARD_BYTES] = 0xFF
    forbid(region[:GUARD_BYTES])
    forbid(region[-GUARD_BYTES:])
    start = GUARD_BYTES + (usable - count if at_end else 0)
    return region[start : start + count]


def _place(array, at_end, order, step=1, gap=0, reverse=False, shift=0):
    """The axes lie in `order`, the innermost with stride `step`, and `gap` elements after each."""
    strides, stride = [0] * array.ndim, step
    for axis in reversed(order):
        strides[axis] = stride * array.itemsize
        stride = stride * max(array.shape[axis], 1) + gap
    last = sum(max(n - 1, 0) * stride for n, stride in zip(array.shape, strides, strict=True))
    memory = _guarded_bytes(last + array.itemsize + shift, at_end)
    offset = 0 if at_end else shift
    if reverse:
        offset, strides = offset + last, [-stride for stride in strides]
    placed = np.ndarray(array.shape, array.dtype, memory, offset, strides)
    placed[...] = array
    return placed


def _channels_last_order(rank):
    return [0, *range(2, rank), 1] if rank > 2 else list(range(rank))


def channels_last(array):
    """A dense copy with the same shape, whose axis 1 is innermost."""
    order = _channels_last_order(array.ndim)
    return array.transpose(order).copy().transpose(np.argsort(order))


# Each takes an array, and whether to guard its end and not its start.
LAYOUTS = {
    "declared": lambda x, at_end: _place(x, at_end, memory_order(x)),
    "row_major": lambda x, at_end: _place(x, at_end, range(x.ndim)),
    "column_major": lambda x, at_end: _place(x, at_end, range(x.ndim)[::-1]),
    "channels_last": lambda x, at_end: _place(x, at_end, _channels_last_order(x.ndim)),
    "cropped": lambda x, at_end: _place(x, at_end, memory_order(x), gap=3),
    "every_third": lambda x, at_end: _place(x, at_end, memory_order(x), step=3, gap=1),
    "reversed": lambda x, at_end: _place(x, at_end, memory_order(x), reverse=True),
    "misaligned": lambda x, at_end: _place(x, at_end, memory_order(x), shift=1),
}


def place(array, layout, at_end):
    """An argument for a model: an array, or a masked one's data and mask."""
    if is_masked(array):
        return tuple(LAYOUTS[layout](part, at_end) for part in (array.data, get_mask(array)))
    return LAYOUTS[layout](array, at_end)
