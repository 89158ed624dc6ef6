"""The dtypes by their short names, and exact conversion between them."""

import ml_dtypes
import numpy as np
import torch

DTYPES = {
    "bool": np.dtype(np.bool_),
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "c64": np.dtype(np.complex64),
    "c128": np.dtype(np.complex128),
}
FLOATS = ["f16", "bf16", "f32", "f64"]
REALS = [name for name, dtype in DTYPES.items() if dtype.kind != "c"]
BF16 = DTYPES["bf16"]


def is_float(dtype):
    return dtype.kind == "f" or dtype == BF16


def to_torch(array):
    if array.dtype == BF16:
        return torch.from_numpy(array.copy().view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array.copy())


def from_torch(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(BF16)
    return tensor.numpy()


def as_double(array):
    return torch.from_numpy(array.astype(np.float64, order="C"))


def _round_to_odd(exact):
    """To f32, such that a second rounding to a narrower float is as good as the only one."""
    near = exact.astype(np.float32)
    toward_zero = np.where(np.abs(near) > np.abs(exact), np.nextafter(near, np.float32(0)), near)
    return (toward_zero.view(np.uint32) | (toward_zero != exact)).view(np.float32)


@np.errstate(all="ignore")
def convert(array, dtype):
    array = np.asarray(array)
    if array.ndim == 0:
        return convert(array[None], dtype).reshape(())
    if array.dtype == BF16:
        array = array.astype(np.float32)
    if dtype.kind in "bc" or (array.dtype.kind in "biu" and dtype.kind in "iu"):
        return array.astype(dtype)
    exact = array.real.astype(np.longdouble)  # It holds every 64-bit integer.
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        low, high = np.array([limits.min, limits.max], dtype).astype(np.longdouble)
        return np.clip(np.trunc(np.where(np.isnan(exact), 0, exact)), low, high).astype(dtype)
    return (_round_to_odd(exact) if dtype.itemsize == 2 else exact).astype(dtype)
