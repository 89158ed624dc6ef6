import functools
import math

import numpy as np
import torch

from oracle.dtypes import DTYPES, convert, from_torch, is_float, to_torch

# Computed in f64 and rounded once.
_FUNCTIONS = {
    1: "acos acosh asin asinh atan atanh cos cosh digamma erf erfc erfinv exp exp2 expm1 i0 i1 "
    "lgamma log log10 log1p log2 logit polygamma sigmoid sin sinc sinh tan tanh",
    2: "atan2 logaddexp logaddexp2 pow",
}
_EXACT = {
    1: "abs angle bitwise_not ceil conj_physical deg2rad floor frac isnan nan_to_num neg positive "
    "rad2deg reciprocal round rsqrt sgn sign signbit sqrt square trunc",
    2: "add bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor div eq "
    "floor_divide fmax fmin fmod ge gt le lt maximum minimum mul ne nextafter remainder sub "
    "trunc_divide",
}
UNARY, BINARY = (sorted(f"{_FUNCTIONS[n]} {_EXACT[n]}".split()) for n in (1, 2))
_INEXACT = " ".join(_FUNCTIONS.values()).split()
_INEXACT_IF_COMPLEX = ["abs", "angle", "div", "mul", "reciprocal", "rsqrt", "sgn", "sqrt", "square"]
_DIVISIONS = ["floor_divide", "fmod", "remainder", "trunc_divide"]
_NUMPY_NAMES = {
    "sub": "subtract",
    "mul": "multiply",
    "neg": "negative",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "sgn": "sign",
    "conj_physical": "conj",
    "trunc_divide": "floor_divide",
}
_FROM_TORCH = {to_torch(np.zeros(1, dtype)).dtype: dtype for dtype in DTYPES.values()}


def in_torch(name):
    if name == "trunc_divide":
        return functools.partial(torch.div, rounding_mode="trunc")
    if name == "polygamma":
        return lambda x, order=1: torch.polygamma(order, x)
    if name == "i1":  # PyTorch loses the sign of a 0.
        return lambda x: torch.where(x == 0, x / 2, torch.special.i1(x))
    return getattr(torch, name)


def _result_type(a, b, rank_of_b):
    try:
        found = torch.result_type(to_torch(np.zeros(1, a)), to_torch(np.zeros((1,) * rank_of_b, b)))
    except RuntimeError:  # PyTorch does not promote u16, u32 and u64.
        return np.promote_types(a, b) if a.kind in "biu" and b.kind in "biu" else _inexact(a, b)
    return _FROM_TORCH.get(found, DTYPES["c64"])  # Weft has no complex number of halves.


def _inexact(a, b):
    return b if a.kind in "biu" else a


def common_dtype(*arrays):
    promote = functools.partial(_result_type, rank_of_b=1)
    groups = [[x.dtype for x in arrays if (x.ndim == 0) == scalar] for scalar in (False, True)]
    found = [functools.reduce(promote, group) for group in groups if group]
    return found[0] if len(found) == 1 else _result_type(*found, rank_of_b=0)


def _promoted(*arrays):
    dtype = common_dtype(*arrays)
    return [convert(array, dtype) for array in arrays]


def _is_wide_unsigned(dtype):
    return dtype.kind == "u" and dtype.itemsize > 1


@functools.cache
def result_dtype(name, dtype):
    """PyTorch's, or None where it refuses. What it lacks for u16 to u64 follows u8."""
    ones = to_torch(np.ones(2, DTYPES["u8"] if _is_wide_unsigned(dtype) else dtype))
    try:
        found = in_torch(name)(*[ones] * (1 if name in UNARY else 2 if name in BINARY else 3))
    except (RuntimeError, TypeError):
        return None
    return dtype if found.dtype == ones.dtype else _FROM_TORCH[found.dtype]


def is_exact(name, *dtypes):
    """Whether Weft must give the very bits that the function here gives."""
    if any(dtype.kind == "c" for dtype in dtypes):
        return name not in _INEXACT + _INEXACT_IF_COMPLEX
    return name not in _INEXACT or (name == "pow" and not any(map(is_float, dtypes)))


def _call(name, *arrays, **options):
    if _is_wide_unsigned(arrays[0].dtype) and name != "nan_to_num":
        return np.asarray(getattr(np, _NUMPY_NAMES.get(name, name))(*arrays))
    if _is_wide_unsigned(arrays[0].dtype):
        return arrays[0]
    return from_torch(in_torch(name)(*map(to_torch, arrays), **options))


def _divide_integers(name, x, y):
    """PyTorch raises an error for 0, and can trap for -1."""
    result = _call(name, x, np.where((y == 0) | (y == -1), y.dtype.type(1), y))
    return np.where(y == 0, y, np.where(y == -1, -result, result))


def _remainder_of_floats(name, x, y):
    """PyTorch's vector code gives up on a quotient that overflows."""
    exact = np.fmod(x, y)
    beyond = exact if name == "fmod" else np.where(exact == 0, exact, np.remainder(x, y))
    return np.where(np.abs(x / y) < 1e30, _call(name, x, y), beyond)


@np.errstate(all="ignore")
def polygamma(x, order=1):
    """From PyTorch's zeta. Its own polygamma has 9 digits at order 1, and is slow far below 0."""
    sign = (-1) ** (order + 1)

    def direct(q):
        zeta = torch.special.zeta(order + 1, torch.from_numpy(q)).numpy()
        far = math.factorial(order - 1) / q ** (order // 2) / q ** (order - order // 2)
        return sign * np.where(q > 1e17, far, math.factorial(order) * zeta)

    result, is_reflected = np.empty_like(x), x < -0.25
    result[~is_reflected] = direct(x[~is_reflected])
    below = x[is_reflected]
    turn = below - np.floor(below)
    result[is_reflected] = direct(turn) + sign * direct(1 - turn) - sign * direct(1 - below)
    return result


def _scaled(y, alpha):
    if y.dtype.kind == "c":
        return (y[..., None].copy().view(y.real.dtype) * alpha).view(y.dtype)[..., 0]
    return y * (alpha if y.dtype.kind == "f" else np.int64(alpha).astype(y.dtype))


def _compute(name, *arrays, alpha=None, **options):
    x, y = arrays[0], arrays[-1]
    if name in ("add", "sub") and x.dtype.kind == "c":  # PyTorch multiplies y by 1 + 0i.
        return getattr(np, _NUMPY_NAMES.get(name, name))(
            x, _scaled(y, 1 if alpha is None else alpha)
        )
    if name == "sqrt" or (name == "neg" and x.dtype.kind == "c"):
        # PyTorch's root can be off in its last bit, and its -z is 0 - z.
        return getattr(np, _NUMPY_NAMES.get(name, name))(x)
    if alpha is not None:
        return _call(name, x, np.asarray(_scaled(y, alpha)))
    if name in _DIVISIONS and x.dtype.kind in "iu":
        return _divide_integers(name, x, y)
    if name in ("fmod", "remainder"):
        return _remainder_of_floats(name, x, y)
    if name in ("maximum", "minimum", "fmax", "fmin"):  # PyTorch leaves the sign of a 0 open.
        return np.where(x == y, x, _call(name, x, y))
    if name == "round":
        options = {"decimals": int(options["decimals"])} if options.get("decimals") else {}
    if not is_exact(name, x.dtype):
        arrays = [array.astype(np.result_type(array, np.float64)) for array in arrays]
    if name == "polygamma":
        return polygamma(*arrays, **options)
    return _call(name, *arrays, **options)


@np.errstate(all="ignore")
def _apply(name, *arrays, **options):
    common = common_dtype(*arrays)
    result = result_dtype(name, common)
    if common.kind in "biu" and result.kind != "b":
        common = result
    arrays = [convert(array, common) for array in arrays]
    if is_float(common) and common.itemsize == 2 and name not in ("nextafter", "nan_to_num"):
        arrays = [convert(array, DTYPES["f32"]) for array in arrays]
    return convert(_compute(name, *arrays, **options), result)


def clamp(x, low, high):
    x, low, high = _promoted(x, low, high)
    return _apply("minimum", _apply("maximum", x, low), high)


def where(condition, x, y):
    return np.where(condition, *_promoted(x, y))


ELEMENTWISE = {name: functools.partial(_apply, name) for name in UNARY + BINARY}
ELEMENTWISE |= {"clamp": clamp, "where": where}
