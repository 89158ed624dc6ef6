"""Measures the error of Weft's functions in units in the last place."""

import functools
import math
import tempfile
from pathlib import Path

import numpy as np
import torch
from mpmath import mp

import weft
from oracle.elementwise import in_torch, polygamma

TYPES = {"f32": np.float32, "f64": np.float64}
# The orders of polygamma that are measured: the lowest odd and even ones, and the highest.
ORDERS = {"polygamma": 1} | {f"polygamma{order}": order for order in (2, 8)}


def promised(name, dtype):
    if dtype == "f64" and name in ORDERS:
        return 4 * (ORDERS[name] + 1)
    return 8 if dtype == "f64" and name in ("lgamma", "digamma", "i0", "i1") else 4


def _sinc(x):
    pi, nearest = 4 * np.arctan(x.dtype.type(1)), np.rint(x)
    sine = np.sin(pi * (x - nearest)) * (1 - 2 * np.abs(np.fmod(nearest, 2)))
    return np.where(x == 0, 1, sine / (pi * x))


def _special(name, precise):
    """PyTorch's f64 serves for f32. For f64 it gives only the values that are not finite, or 0."""

    def reference(x):
        if name in ORDERS:
            rough = polygamma(x.astype(np.float64), ORDERS[name])
        else:
            rough = in_torch(name)(torch.from_numpy(x.astype(np.float64))).numpy()
        if x.dtype == np.float64:
            return rough
        result = rough.astype(np.longdouble)
        is_ordinary = np.isfinite(rough) & (rough != 0)
        if name in ("i0", "i1"):  # PyTorch's overflow a little early.
            is_ordinary |= (np.abs(x) > 700) & (np.abs(x) < 800)
        with mp.workprec(90):
            for i in np.flatnonzero(is_ordinary & np.isfinite(x)):
                result[i] = np.longdouble(str(mp.re(precise(mp.mpf(float(x[i]))))))
        return result

    return reference


def _precise_polygamma(order, x):
    """mpmath would count up from a negative x in steps of 1."""
    psi, turn = functools.partial(mp.psi, order), mp.frac(x)
    if x >= -1:
        return psi(x)
    return psi(turn) - (-1) ** order * psi(1 - turn) + (-1) ** order * psi(1 - x)


# These take mpmath's time in f64, and so get fewer samples.
SPECIAL = {
    "erf": _special("erf", mp.erf),
    "erfc": _special("erfc", lambda x: mp.erfc(max(x, -30))),
    "erfinv": _special("erfinv", mp.erfinv),
    "lgamma": _special("lgamma", mp.loggamma),
    "digamma": _special("digamma", mp.digamma),
    "i0": _special("i0", lambda x: mp.besseli(0, x)),
    "i1": _special("i1", lambda x: mp.besseli(1, x)),
    **{
        name: _special(name, functools.partial(_precise_polygamma, n)) for name, n in ORDERS.items()
    },
}
_IN_NUMPY = "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"
_INVERSES = "asin acos atan asinh acosh atanh"
UNARY = {
    **{name: getattr(np, name) for name in f"{_IN_NUMPY} {_INVERSES}".split()},
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "logit": lambda x: np.where(x < 0.25, np.log(x / (1 - x)), 2 * np.atanh(2 * x - 1)),
    "sinc": _sinc,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    **SPECIAL,
}
BINARY = {name: getattr(np, name) for name in ["pow", "atan2", "logaddexp", "logaddexp2"]}
FUNCTIONS = UNARY | BINARY


def load(names, dtype, target):
    """A model that takes x and y, and gives each of the functions."""
    tensor = f"tensor<?x{dtype}>"
    body = ""
    for name in names:
        operands = ["%x", "%y"][: 1 + (name in BINARY)]
        types = ", ".join([tensor] * len(operands))
        op = (
            f"polygamma %x order = {ORDERS[name]}"
            if name in ORDERS
            else f"{name} {', '.join(operands)}"
        )
        body += f"%{name} = weft.{op} : ({types}) -> {tensor}\n"
    argument = f'{tensor} {{weft.sizes = ["n"]}}'
    results = ", ".join([tensor] * len(names))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "functions.mlir"
        path.write_text(
            f"func.func @main(%x: {argument}, %y: {argument}) -> ({results}) {{\n"
            f"{body}return {', '.join('%' + name for name in names)} : {results}\n}}"
        )
        return weft.load(path, target=target, threads=1)


def edges(dtype):
    info = np.finfo(TYPES[dtype])
    # The last of each lies nearest to a multiple of pi / 2.
    hardest = 16367173 * 2.0**72 if dtype == "f32" else 6381956970095103 * 2.0**797
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1 - info.epsneg, 1, 1 + info.eps, 2, 3]
    sizes += [np.pi / 2, np.pi, np.log(info.max), 1 / info.eps + 1, info.max, np.inf, hardest]
    return np.array([*sizes, *np.negative(sizes), np.nan], TYPES[dtype])


@np.errstate(all="ignore")
def samples(dtype, count, seed):
    """x and y: any bits, every scale, and the places where the functions change most."""
    rng, real, n = np.random.default_rng(seed), TYPES[dtype], count // 8
    info = np.finfo(real)
    limit = float(np.log(info.max)) * 1.2

    def draw():
        sign = rng.choice([-1, 1], n)
        parts = [
            np.frombuffer(rng.bytes(n * info.bits // 8), real),
            sign * 2 ** rng.uniform(-12, 36, n),
            sign * (1 + rng.uniform(-1, 1, n) * 2 ** rng.uniform(-info.nmant, 0, n)),
            np.rint(rng.uniform(-40, 40, n)) + sign * 2 ** rng.uniform(-info.nmant - 9, 0, n),
            *[rng.uniform(-size, size, n) for size in (1.5, 12, limit)],
            np.rint(2 ** rng.uniform(0, 34, n)) * (np.pi / 2),
        ]
        return np.concatenate(parts, dtype=real)

    x, y = draw(), rng.permutation(draw())
    # Half of the powers spread over the whole range of the results.
    y[::2] = rng.uniform(-limit, limit, len(y[::2])) / np.log(np.abs(x[::2]))
    return x, y


def _least_unit(name, dtype, x):
    """The error is counted in the last place of this, if the result is smaller."""
    if name.startswith("logaddexp"):
        return 1
    if name in ORDERS and ORDERS[name] % 2 == 0 and dtype == "f64":
        return np.where(x < 0, math.factorial(ORDERS[name]), 0)
    return np.where(x < 0, 16, 1) if name in ("lgamma", "digamma") and dtype == "f64" else 0


@np.errstate(all="ignore")
def errors(name, dtype, got, x, y):
    """Infinite for a wrong NaN, or a 0 of the wrong sign."""
    info = np.finfo(TYPES[dtype])
    wide = np.float64 if dtype == "f32" else np.longdouble
    want = FUNCTIONS[name](*[v.astype(wide) for v in (x, y)[: 1 + (name in BINARY)]])
    # An infinity counts as the power of two after the largest float.
    beyond = np.ldexp(wide(1), info.maxexp)
    got, want = np.clip(got.astype(wide), -beyond, beyond), np.clip(want, -beyond, beyond)
    size = np.clip(np.maximum(np.abs(want), _least_unit(name, dtype, x)), info.tiny, info.max)
    error = np.ldexp(np.abs(got - want), info.nmant + 1 - np.frexp(size)[1])
    if name != "sinc":
        error[(got == 0) & (want == 0) & (np.signbit(got) != np.signbit(want))] = np.inf
    error[np.isnan(error)] = np.inf
    error[np.isnan(got) & np.isnan(want)] = 0
    return error.astype(np.float64)
