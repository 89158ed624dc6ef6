# `./dev generate` writes this file.
"""The elementwise ops. Their operands are x and y."""

from .signatures import binary, scaled, unary

abs = unary("abs", "The magnitude of x. The most negative integer gives itself.")
absolute = unary("absolute", "The magnitude of x. The most negative integer gives itself.")
acos = unary("acos", "The inverse cosine.")
acosh = unary("acosh", "The inverse hyperbolic cosine.")
add = scaled("add", "x + alpha * y. For bools, their `or`.")
angle = unary(
    "angle",
    "The argument of x. For a real x: pi if it is negative or -0.0, NaN for NaN, and otherwise 0.",
)
arccos = unary("arccos", "The inverse cosine.")
arccosh = unary("arccosh", "The inverse hyperbolic cosine.")
arcsin = unary("arcsin", "The inverse sine.")
arcsinh = unary("arcsinh", "The inverse hyperbolic sine.")
arctan = unary("arctan", "The inverse tangent.")
arctan2 = binary("arctan2", "The angle, from -pi to pi, of a rise x over a run y.")
arctanh = unary("arctanh", "The inverse hyperbolic tangent.")
asin = unary("asin", "The inverse sine.")
asinh = unary("asinh", "The inverse hyperbolic sine.")
atan = unary("atan", "The inverse tangent.")
atan2 = binary("atan2", "The angle, from -pi to pi, of a rise x over a run y.")
atanh = unary("atanh", "The inverse hyperbolic tangent.")
bitwise_and = binary("bitwise_and", "The bits that both have.")
bitwise_left_shift = binary(
    "bitwise_left_shift", "x * 2^y. 0 if y is negative, or the width or more."
)
bitwise_not = unary("bitwise_not", "The bits that x does not have.")
bitwise_or = binary("bitwise_or", "The bits that either has.")
bitwise_right_shift = binary(
    "bitwise_right_shift",
    "floor(x / 2^y). 0, or -1 for a negative x, if y is negative, or the width or more.",
)
bitwise_xor = binary("bitwise_xor", "The bits that only one has.")
ceil = unary("ceil", "x rounded up.")
conj_physical = unary("conj_physical", "The complex conjugate.")
cos = unary("cos", "The cosine.")
cosh = unary("cosh", "The hyperbolic cosine.")
deg2rad = unary("deg2rad", "x * (pi / 180).")
digamma = unary("digamma", "The derivative of lgamma. NaN at the negative integers.")
eq = binary("eq", "x == y. False if either is NaN.")
erf = unary("erf", "The error function.")
erfc = unary("erfc", "1 - erf(x).")
erfinv = unary("erfinv", "The inverse of erf.")
exp = unary("exp", "e^x.")
exp2 = unary("exp2", "2^x.")
expm1 = unary("expm1", "e^x - 1.")
fix = unary("fix", "x rounded toward 0.")
floor = unary("floor", "x rounded down.")
floor_divide = binary(
    "floor_divide",
    "Python's `x // y`. Integers over 0 and -1 as for `trunc_divide`. A float over 0 gives `x"
    " / y`.",
)
fmax = binary(
    "fmax", "The larger of x and y. The other if one is NaN, and x if they compare equal."
)
fmin = binary(
    "fmin", "The smaller of x and y. The other if one is NaN, and x if they compare equal."
)
fmod = binary(
    "fmod",
    "The exact remainder of `trunc_divide`, with the sign of x. An integer over 0 leaves 0, "
    "and a float NaN.",
)
frac = unary("frac", "x - trunc(x).")
ge = binary("ge", "x >= y. False if either is NaN.")
greater = binary("greater", "x > y. False if either is NaN.")
greater_equal = binary("greater_equal", "x >= y. False if either is NaN.")
gt = binary("gt", "x > y. False if either is NaN.")
i0 = unary("i0", "The modified Bessel function of order 0. NaN for an infinity.")
i1 = unary("i1", "The modified Bessel function of order 1. NaN for an infinity.")
isnan = unary("isnan", "Whether x, or a part of it, is NaN.")
le = binary("le", "x <= y. False if either is NaN.")
less = binary("less", "x < y. False if either is NaN.")
less_equal = binary("less_equal", "x <= y. False if either is NaN.")
lgamma = unary("lgamma", "log(abs(gamma(x))).")
log = unary("log", "The natural logarithm.")
log10 = unary("log10", "The logarithm to base 10.")
log1p = unary("log1p", "log(1 + x).")
log2 = unary("log2", "The logarithm to base 2.")
logaddexp = binary("logaddexp", "log(e^x + e^y).")
logaddexp2 = binary("logaddexp2", "log2(2^x + 2^y).")
lt = binary("lt", "x < y. False if either is NaN.")
maximum = binary("maximum", "The larger of x and y. NaN if either is, and x if they compare equal.")
minimum = binary(
    "minimum", "The smaller of x and y. NaN if either is, and x if they compare equal."
)
mul = binary("mul", "x * y. For bools, their `and`.")
multiply = binary("multiply", "x * y. For bools, their `and`.")
ne = binary("ne", "x != y. True if either is NaN.")
neg = unary("neg", "-x. The most negative integer gives itself.")
negative = unary("negative", "-x. The most negative integer gives itself.")
nextafter = binary("nextafter", "The float next to x on the side of y. y if they compare equal.")
not_equal = binary("not_equal", "x != y. True if either is NaN.")
positive = unary("positive", "x.")
rad2deg = unary("rad2deg", "x * (180 / pi).")
reciprocal = unary("reciprocal", "1 / x.")
remainder = binary("remainder", "`fmod(x, y)`, plus y if it is not 0 and their signs differ.")
rsqrt = unary("rsqrt", "1 / sqrt(x).")
sgn = unary("sgn", "`sign(x)`, or `x / abs(x)` for a complex x other than 0.")
sigmoid = unary("sigmoid", "1 / (1 + e^-x).")
sign = unary("sign", "-1, 0 or 1. 0 for NaN.")
signbit = unary("signbit", "Whether x is negative or -0.0.")
sin = unary("sin", "The sine.")
sinc = unary("sinc", "sin(pi x) / (pi x), and 1 at 0.")
sinh = unary("sinh", "The hyperbolic sine.")
sqrt = unary("sqrt", "The square root.")
square = unary("square", "x * x.")
sub = scaled("sub", "x - alpha * y. No operand may be bool.")
subtract = scaled("subtract", "x - alpha * y. No operand may be bool.")
tan = unary("tan", "The tangent.")
tanh = unary("tanh", "The hyperbolic tangent.")
true_divide = binary(
    "true_divide", "x / y, never truncated. Complex numbers are divided by Smith's method."
)
trunc = unary("trunc", "x rounded toward 0.")

__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "angle",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "ceil",
    "conj_physical",
    "cos",
    "cosh",
    "deg2rad",
    "digamma",
    "eq",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "exp2",
    "expm1",
    "fix",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "frac",
    "ge",
    "greater",
    "greater_equal",
    "gt",
    "i0",
    "i1",
    "isnan",
    "le",
    "less",
    "less_equal",
    "lgamma",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "lt",
    "maximum",
    "minimum",
    "mul",
    "multiply",
    "ne",
    "neg",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "rad2deg",
    "reciprocal",
    "remainder",
    "rsqrt",
    "sgn",
    "sigmoid",
    "sign",
    "signbit",
    "sin",
    "sinc",
    "sinh",
    "sqrt",
    "square",
    "sub",
    "subtract",
    "tan",
    "tanh",
    "true_divide",
    "trunc",
]
