import ml_dtypes
import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import DTYPES, FLOATS, convert


def _edge_integers():
    """Each power of two, and where each float's rounding turns, with their neighbours."""
    centres = {0, 65504, 65520}
    for power in range(65):
        centres.add(2**power)
        for digits in (8, 11, 24, 53):
            if power >= digits:
                half = 2 ** (power - digits)
                centres |= {2**power + half, 2**power + 3 * half}
    return sorted({sign * (n + step) for n in centres for step in (-1, 0, 1) for sign in (1, -1)})


def _edge_floats():
    centres = [0.0, 0.5, 0.9, 1.5, 1.9, 2.5, 127.5, 255.5, 3e9, np.inf]
    centres += [
        2.0**power + step for power in (7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, 0, 1)
    ]
    for name in FLOATS:
        info = ml_dtypes.finfo(DTYPES[name])
        eps, least, most = float(info.eps), float(info.smallest_subnormal), float(info.max)
        centres += [1 + eps / 2, 1 + 1.5 * eps, least / 2, least, 1.5 * least, float(info.tiny)]
        centres += [most, most + eps * 2.0 ** (info.maxexp - 2)]
    return np.array(centres)


@np.errstate(all="ignore")
def edge_values(name):
    dtype = DTYPES[name]
    if dtype.kind == "b":
        return np.array([False, True] * 9)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.array([n for n in _edge_integers() if limits.min <= n <= limits.max], dtype)
    if dtype.kind == "c":
        real = edge_values("f32" if name == "c64" else "f64")
        pairs = [(real, np.roll(real, 7)), (real, 0 * np.ones_like(real)), (0 * real, real)]
        return np.concatenate([np.stack(pair, -1) for pair in pairs]).view(dtype)[:, 0]
    bits = convert(_edge_floats(), dtype).view(f"u{dtype.itemsize}")
    # Infinity's next bit pattern is a signalling NaN, and 0's previous one a NaN of all ones.
    values = np.concatenate([bits - 1, bits, bits + 1]).view(dtype)
    return np.concatenate([values, -values])


def to_every_dtype(w, x):
    return [w.to(x, dtype=dtype) for dtype in DTYPES.values()]


@cases(source=DTYPES)
def to_edge_values(dice, source):
    return trace(to_every_dtype, [edge_values(source)])


@cases(source=["f16", "bf16", "i16", "u16"])
def to_every_bit_pattern(dice, source):
    return trace(to_every_dtype, [np.arange(2**16, dtype=np.uint16).view(DTYPES[source])])


@cases(source=["bool", "i8", "u32", "i64", "f16", "f32", "f64", "c64"])
def to_of_constants(dice, source):
    values = edge_values(source)
    return trace(lambda w, x: [x, *to_every_dtype(w, w.constant(values))], [values])


@cases(source=DTYPES, last=["same", "f32", "other"])
def to_twice(dice, source, last):
    """Two casts fold into one only where no value can tell."""
    last = DTYPES[{"same": source, "other": dice.pick(DTYPES)}.get(last, last)]
    return trace(
        lambda w, x: [w.to(y, dtype=last) for y in to_every_dtype(w, x)], [edge_values(source)]
    )


@cases(source=DTYPES)
def to_dynamic(dice, source):
    target = DTYPES[dice.pick(DTYPES)]
    calls = [[dice.array(dice.shape(2, width), source)] for width in [0, *AWKWARD]]
    return trace(lambda w, x: w.to(x, dtype=target, copy=True, non_blocking=True), *calls)


@cases(
    memory_format=["contiguous", "channels_last"],
    source=["u8", "f16", "f32"],
    channels=[2, 3, 4, 17],
)
def to_other_memory_format(dice, memory_format, source, channels):
    arrange = channels_last if memory_format == "contiguous" else np.asarray
    target = DTYPES[dice.pick(["f32", "f32", "u8"])]
    outer = dice.shape(dice.between(1, 3))[:-1]
    widths = [67] if dice.flip() else [5, 0, *AWKWARD]
    return trace(
        lambda w, x: w.to(x, dtype=target, memory_format=memory_format, device='"cpu"'),
        *[[arrange(dice.array([2, channels, *outer, width], source))] for width in widths],
    )
