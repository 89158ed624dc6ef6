import math

import numpy as np

from cases import reductions
from cases.elementwise import takes
from fuzz.steps.register import step
from oracle.dtypes import is_float
from oracle.reductions import REDUCTIONS


@step(9, least_rank=0, is_layer=True)
def reduce(g, x):
    name = g.dice.pick([*REDUCTIONS, "sum", "mean", "amax"])
    axes = g.axes(x, g.dice.pick([0, 1, 1, 1, 1, 2, 2, 5]))
    needs_an_element = name in reductions.ORDERED and not x.masked
    if not reductions.takes(name, x) or (needs_an_element and 0 in g.shape(x)):
        return None
    options = {"correction": g.dice.pick([None, 0])} if name in ("var", "std") else {}
    if name == "norm" and (x.masked or 0 not in g.shape(x)):
        options = {"ord": g.dice.pick([None, 0, 1, 3, -1, np.inf])}
    keepdim = g.dice.flip()
    y = g.w.op(name, x, axes=axes, keepdim=keepdim, **options)
    # Statistics often go back into the tensor that they came from.
    back = g.dice.pick(["mul", "sub"])
    if keepdim and g.dice.flip() and takes(back, x, y) and y.dtype == x.dtype:
        return g.w.op(back, x, y, masks=g.how_masks_combine(back, x, y))
    return y


@step(least_rank=2)
def matrix_norm(g, x):
    if 0 in g.shape(x):
        return None
    axes, order = g.axes(x, 2), [None, 1, -1, np.inf, -np.inf]
    return g.w.matrix_norm(x, axes=axes, keepdim=g.dice.flip(), ord=g.dice.pick(order))


@step(3)
def along_an_axis(g, x):
    name = g.dice.pick(["cumsum", *["softmax", "log_softmax"] * is_float(x.dtype)])
    return g.w.op(name, x, axis=g.axis(x))


@step(3, is_layer=True)
def normalize(g, x):
    if not is_float(x.dtype):
        return None
    shape, axis = g.shape(x), g.axis(x)
    by_channel = len(shape) > 1 and g.dice.flip()
    how = {
        key: g.source(g.array(shape[1:2] if by_channel else shape[axis:]))
        for key in ("weight", "bias")
        if g.dice.flip()
    }
    if not by_channel:
        return g.w.op(g.dice.pick(["layer_norm", "rms_norm"]), x, **how, axis=axis)
    kind = g.dice.between(0, 3 if len(shape) > 2 else 1)
    if kind == 0:
        mean, variance = (
            g.source(g.dice.uniform(shape[1:2], 0.5, 2, g.dtype(["f32"]))) for _ in "mv"
        )
        return g.w.batch_norm(x, mean=mean, variance=variance, **how)
    if kind == 1:
        return g.w.group_norm(x, groups=math.gcd(shape[1], 12), **how)
    return g.w.instance_norm(x, **how)


@step()
def sum_to(g, x):
    if not is_float(x.dtype):
        return None
    sizes = [g.dice.pick([n, 1]) for n in g.shape(x)][g.dice.between(0, 1) :]
    return g.w.sum_to(x, sizes=g.sizes(sizes))
