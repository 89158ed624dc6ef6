import numpy as np

from cases.elementwise import takes
from fuzz.steps.register import step
from oracle.dtypes import DTYPES, FLOATS, is_float
from oracle.elementwise import BINARY, UNARY

_ARITHMETIC = ["add", "sub", "mul", "div", "maximum", "minimum"]
_BITWISE = [name for name in BINARY if name.startswith("bitwise")]
_INTEGERS = [name for name, dtype in DTYPES.items() if dtype.kind in "iu"]
_SMOOTH = ["add", "sub", "mul", "maximum", "minimum", "fmax", "fmin", "logaddexp", "logaddexp2"]


def _options(g, name, x):
    choices = {
        "logit": {"eps": [None, 0.125]},
        "nan_to_num": {"nan": [None, -1.0], "posinf": [None, 100.0], "neginf": [None, -7.0]},
        "polygamma": {"order": [None, 2, 3]},
        "round": {"decimals": [None, 1, -1]},
    }
    own = choices.get(name, {}) if is_float(x.dtype) else {}
    return {key: g.dice.pick(values) for key, values in own.items()}


@step(12, least_rank=0)
def unary(g, x):
    name = g.dice.pick(UNARY + ["neg", "abs", "tanh", "square"] * 4)
    return g.w.op(name, x, **_options(g, name, x)) if takes(name, x) else None


@step(10, least_rank=0)
def binary(g, x):
    name = g.dice.pick(BINARY + _ARITHMETIC * 5 + _BITWISE * 4 * (x.dtype.kind in "iub"))
    x, y = g.dice.sample([x, g.partner(x)], 2)
    no_common_dtype = "i" in (x.dtype.kind, y.dtype.kind) and np.uint64 in (x.dtype, y.dtype)
    if no_common_dtype or not takes(name, x, y) or not (g.exact(x, y) or name in _SMOOTH):
        return None
    has_alpha = name in ("add", "sub") and x.dtype != np.bool_ and g.one_in(4)
    how = {"alpha": 3 if has_alpha else None, "masks": g.how_masks_combine(name, x, y)}
    return g.w.op(name, x, y, **how)


@step(3, least_rank=0)
def on_integers(g, x):
    """Few graphs hold integers by themselves, and a count that is drawn freely shifts all out."""
    if not g.exact(x):
        return None
    x = g.w.to(x, dtype=DTYPES[g.dice.pick(_INTEGERS)])
    name = g.dice.pick([*_BITWISE, "floor_divide", "trunc_divide", "remainder", "fmod"])
    small = g.dice.choices(g.shape(x)[g.dice.between(0, 2) :], [-1, 0, 1, 2, 3, 7, 8, 31, 32, 64])
    y = g.operand(small.astype(x.dtype))
    return g.w.op(name, x, y, masks=g.how_masks_combine(name, x, y))


@step(least_rank=0)
def clamp(g, x):
    if not takes("clamp", x):
        return None
    ends = [g.partner(x, x.dtype) for _ in range(2)]
    return g.w.clamp(x, *ends, masks=g.how_masks_combine("clamp", x, *ends))


@step(2, least_rank=0)
def where(g, x):
    condition = g.partner(x, DTYPES["bool"])
    g.knows_masks &= g.exact(condition)
    return g.w.where(condition, *g.dice.sample([x, g.partner(x, x.dtype)], 2))


@step(4, least_rank=0)
def to(g, x):
    dtype = g.dtype() if g.exact(x) else g.dtype(FLOATS)
    formats = [None, None, "contiguous", *["channels_last"] * (3 <= len(x.shape) <= 5)]
    return g.w.to(x, dtype=DTYPES[dtype], memory_format=g.dice.pick(formats))
