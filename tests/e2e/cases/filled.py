"""Masks that are written by hand, as a `where` before a reduction."""

import numpy as np

from cases.reductions import special_rows
from harness.catalog import cases
from harness.trace import trace

IDENTITIES = {
    **{"sum": 0, "mean": 0, "prod": 1, "amin": np.inf},
    **dict.fromkeys(["amax", "logsumexp", "softmax", "log_softmax"], -np.inf),
}
# The ways to put `fill` where `valid` is false.
SPELLINGS = {
    "where": lambda w, valid, x, fill: w.where(valid, x, fill),
    "masked_fill": lambda w, valid, x, fill: w.where(w.bitwise_not(valid), fill, x),
    "compared": lambda w, valid, x, fill: w.where(w.eq(valid, w.constant(0, np.int32)), fill, x),
    "widened": lambda w, valid, x, fill: w.to(w.where(valid, x, fill), dtype=np.float64),
}


def by_hand(w, name, spelling, x, valid, axis):
    filled = SPELLINGS[spelling](w, valid, x, w.constant(IDENTITIES[name]))
    return w.op(name, filled, **({"axis": axis} if "softmax" in name else {"axes": [axis]}))


@cases(choice=[("elements", 1), ("elements", 0), ("rows", 1)])
def mask_by_hand(dice, choice):
    """Some rows are all filled, and some hold valid NaNs or infinities."""
    extent, axis = choice
    x = np.concatenate([special_rows(dice, 37), dice.array([4, 37])])
    x[-3] = -np.inf
    valid = dice.mask([len(x), 37 if extent == "elements" else 1], "most")
    valid[-4], valid[-3:] = False, valid[-3:] | (extent == "rows")
    x = np.where(valid, x, dice.junk(x.shape, x.dtype))

    def function(w, x, valid):
        return [by_hand(w, name, dice.pick(SPELLINGS), x, valid, axis) for name in IDENTITIES]

    inputs = [np.moveaxis(array, 1, axis).copy() for array in (x, valid)]
    return trace(function, inputs, dynamic=axis == 0)


@cases()
def mask_by_hand_other_fills(dice):
    """None of these is the identity by the time it is reduced."""

    def function(w, x, small, rows):
        def fill(x, value, dtype=np.float32):
            return w.where(rows, x, w.constant(value, dtype))

        return [
            w.sum(fill(x, 1), axes=[1]),
            w.softmax(fill(x, -1e30), axis=1),
            w.amax(w.to(fill(small, -128, np.int8), dtype=np.int32), axes=[1]),
            w.amax(w.to(fill(x, -np.inf), dtype=np.bool_), axes=[1]),
        ]

    rows = np.arange(5)[:, None] % 2 == 0
    return trace(function, [dice.array([5, 37]), dice.array([5, 37], "i8"), rows])
