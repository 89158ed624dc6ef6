"""Fits the polynomials of this folder, and writes them to Coefficients.h.

    .venv/bin/python dialects/scalar/math/fit.py

Each polynomial is the shortest whose share of the function's relative error is under a tolerance.
"""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mpmath import mp

Real = Any  # mpmath has no types.
Function = Callable[[Real], Real]

NODES = 120


@dataclass
class Fit:
    name: str
    formula: str
    low: float
    high: float
    target: Function
    # What an error of 1 in the polynomial does to the relative error of the result.
    weight: Function
    # In units of 2^-digits.
    tolerance: float = 0.3


def rounded(value: Real, digits: int) -> Real:
    with mp.workprec(digits):
        return +value


class Samples:
    """A target at Chebyshev nodes, where Lawson's reweighting takes least squares to minimax."""

    def __init__(self, fit: Fit) -> None:
        shares = [(1 - mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
        self.nodes = [fit.low + (mp.mpf(fit.high) - fit.low) * share for share in shares]
        self.values = [fit.target(t) for t in self.nodes]
        self.weights = [abs(fit.weight(t)) for t in self.nodes]
        self.powers = [[t**k for t in self.nodes] for k in range(80)]

    def errors(self, coefficients: list[Real]) -> list[Real]:
        rows = zip(self.nodes, self.values, self.weights, strict=True)
        return [w * abs(mp.polyval(coefficients[::-1], t) - value) for t, value, w in rows]

    def solve(self, count: int, emphasis: list[Real], fixed: list[Real]) -> list[Real]:
        """The least-squares polynomial whose lowest coefficients are `fixed`."""
        squares = [e * w * w for e, w in zip(emphasis, self.weights, strict=True)]
        rows = zip(squares, self.nodes, self.values, strict=True)
        rest = [square * (value - mp.polyval(fixed[::-1], t)) for square, t, value in rows]
        moments = [mp.fdot(squares, power) for power in self.powers[: 2 * count]]
        free = range(len(fixed), count)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        return [*fixed, *mp.lu_solve(gram, [mp.fdot(rest, self.powers[i]) for i in free])]

    def shortest(self, tolerance: Real, digits: int) -> list[Real]:
        for count in range(2, 40):
            emphasis = [mp.one] * NODES
            errors = self.errors(self.solve(count, emphasis, []))
            if max(errors) > 4 * tolerance:
                continue
            for _ in range(10):
                emphasis = [e * error for e, error in zip(emphasis, errors, strict=True)]
                errors = self.errors(self.solve(count, emphasis, []))
            if max(errors) > tolerance:
                continue
            # Each later coefficient makes up for the rounding of those before it.
            fixed: list[Real] = []
            for i in range(count):
                fixed.append(rounded(self.solve(count, emphasis, fixed)[i], digits))
            return fixed
        raise ValueError("no polynomial is close enough")


def odd(name: str, function: Function, high: float) -> Fit:
    return Fit(
        name,
        f"{name}(x) = x + x^3 P(x^2)",
        0,
        high,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def log_ratio(z: Real) -> Real:
    return 2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z)


def scaled_erfc(t: Real) -> Real:
    x = 3 * (0.5 + t) / (0.5 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


def erfinv_ratio(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def scaled_bessel(order: int, t: Real) -> Real:
    x = 16 / (t + 1)
    return mp.besseli(order, x) * mp.exp(-x) * mp.sqrt(x)


def stirling(z: Real) -> Real:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def relative(name: str, formula: str, low: float, high: float, target: Function) -> Fit:
    return Fit(name, formula, low, high, target, lambda t: 1 / target(t))


def fits(single: bool) -> Iterator[Fit]:
    yield Fit(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        -0.347,
        0.347,
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
    )
    yield Fit(
        "log",
        "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2)",
        0,
        0.0295,
        lambda z: (log_ratio(z) - 2) / z,
        lambda z: z / 2,
    )
    yield Fit(
        "longLog",
        "log((1 + s) / (1 - s)) = 2 s + 2/3 s^3 + s^5 P(s^2)",
        0,
        0.0295,
        lambda z: (log_ratio(z) - 2 - 2 * z / 3) / z**2,
        lambda z: z**2 / 2,
        tolerance=1e-4,
    )
    yield odd("sin", mp.sin, 0.64)
    yield Fit(
        "cos",
        "cos(x) = 1 - x^2 / 2 + x^4 P(x^2)",
        0,
        0.64,
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
    )
    yield odd("asin", mp.asin, 0.25)
    yield odd("atan", mp.atan, 1)
    yield odd("sinh", mp.sinh, 1)
    yield Fit(
        "erf",
        "erf(x) = 1 - exp(-x - x P(x))",
        0,
        4 if single else 6,
        lambda x: -mp.log(mp.erfc(x)) / x - 1,
        # The second term keeps the tail close enough to round to 1.
        lambda x: x * mp.erfc(x) / mp.erf(x) + (2**-21 if single else 2**-50),
        tolerance=0.6,
    )
    yield Fit(
        "erfc",
        "erfc(x) = exp(-x^2) (1 + u P(u - 1/2)) / (1 + 2 x), where u = x / (x + 3)",
        -0.5,
        0.28 if single else 0.404,
        lambda t: (scaled_erfc(t) - 1) / (t + 0.5),
        lambda t: (t + 0.5) / scaled_erfc(t),
    )
    yield relative(
        "erfinv",
        "erfinv(x) = x P(w - 2), where w = -log(1 - x^2) is under 5",
        -2,
        3,
        lambda t: erfinv_ratio(t + 2),
    )
    yield relative(
        "erfinvTail",
        "erfinv(x) = x P(sqrt(w) - 3.5) for any other w",
        -1.27,
        0.5 if single else 2.51,
        lambda t: erfinv_ratio((t + 3.5) ** 2),
    )
    if single:
        return
    yield relative("lgamma", "lgamma(2 + t) = t P(t)", -0.5, 0.5, lambda t: mp.loggamma(2 + t) / t)
    yield Fit(
        "lgammaTail",
        "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x",
        0,
        7.5**-2,
        stirling,
        lambda z: mp.sqrt(z) / 7,
    )
    yield Fit(
        "digamma", "digamma(2 + t) = P(t)", -0.5, 0.5, lambda t: mp.psi(0, 2 + t), lambda t: 1
    )
    yield Fit(
        "digammaTail",
        "digamma(x) = log(x) - 1 / (2 x) + P(1 / x^2) / x^2",
        0,
        7.5**-2,
        lambda z: (mp.psi(0, 1 / mp.sqrt(z)) + mp.log(z) / 2 + mp.sqrt(z) / 2) / z,
        lambda z: z / 2,
    )
    yield Fit(
        "i0",
        "i0(x) = 1 + x^2 P(x^2)",
        0,
        64,
        lambda z: (mp.besseli(0, mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.besseli(0, mp.sqrt(z)),
    )
    yield Fit(
        "i1",
        "i1(x) = x (1/2 + x^2 P(x^2))",
        0,
        64,
        lambda z: (mp.besseli(1, mp.sqrt(z)) / mp.sqrt(z) - 0.5) / z,
        lambda z: z * mp.sqrt(z) / mp.besseli(1, mp.sqrt(z)),
    )
    for order in (0, 1):
        formula = f"i{order}(x) = exp(x) P(16 / x - 1) / sqrt(x)"
        yield relative(f"i{order}Tail", formula, -1, 1, partial(scaled_bessel, order))


def parts(value: Real, *widths: int) -> list[Real]:
    result: list[Real] = []
    for digits in widths:
        result.append(rounded(value - mp.fsum(result), digits))
    return result


def rows(single: bool) -> Iterator[tuple[str, str, list[Real]]]:
    digits, short = (24, 15) if single else (53, 41)
    exact = "as a sum. The first part times any exponent is exact"
    yield "ln2", f"log(2) {exact}", parts(mp.ln2, short, digits)
    yield "log10Of2", f"log10(2) {exact}", parts(mp.log10(2), short, digits)
    yield "halfPi", "pi / 2 as a sum", parts(mp.pi / 2, digits, digits, digits)
    yield "twoThirds", "2 / 3 as a sum", parts(mp.mpf(2) / 3, digits, digits)
    if not single:
        numbers = [mp.bernoulli(k) / mp.factorial(k) for k in range(2, 20, 2)]
        yield "bernoulli", "The Bernoulli numbers B(k) / k!, for k = 2, 4, 6 and so on", numbers
    for fit in fits(single):
        tolerance = mp.ldexp(fit.tolerance, -digits)
        yield fit.name, fit.formula, Samples(fit).shortest(tolerance, digits)


def braced(words: list[str]) -> str:
    indent = " " * 4
    text = "{" + ", ".join(words) + "}"
    return textwrap.fill(text, 98, initial_indent=indent, subsequent_indent=indent + " ")


def literals(values: list[Real]) -> str:
    halves = [float(value).hex().split("p") for value in values]
    return braced([f"{digits.rstrip('0')}p{exponent}" for digits, exponent in halves])


def header() -> str:
    mp.prec = 400
    singles = {name: values for name, _, values in rows(single=True)}
    text = "// Written by fit.py. A polynomial P starts with its constant term.\n#pragma once\n\n"
    text += '#include "dialects/scalar/math/Format.h"\n\n'
    text += "// clang-format off\nnamespace weft::ir::tables {\n\n"
    for name, formula, doubles in rows(single=False):
        both = f"{literals(singles.get(name, []))},\n{literals(doubles)}"
        text += f"/// {formula}.\ninline const Table {name} = {{\n{both}}};\n\n"
    mp.prec = 1400
    words = [f"{int(mp.ldexp(2 / mp.pi, 32 * i)) % 2**32:#010x}" for i in range(38)]
    text += "/// The bits of 2 / pi, of which the first 32 lie before the point.\n"
    text += f"inline constexpr uint32_t twoOverPi[] =\n{braced(words)};\n\n"
    return text + "} // namespace weft::ir::tables\n// clang-format on\n"


if __name__ == "__main__":
    Path(__file__).with_name("Coefficients.h").write_text(header())
