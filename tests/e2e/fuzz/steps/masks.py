import numpy as np

from cases import masks
from cases.elementwise import takes
from fuzz.steps.register import step
from oracle.dtypes import is_float


@step(least_rank=0, makes_masks=True)
def hide(g, x):
    return g.hide(x)


@step(least_rank=0, makes_masks=True)
def by_value(g, x):
    g.knows_masks &= g.exact(x)
    if g.dice.flip() or not takes("gt", x):
        return g.w.from_nans(x)
    return g.w.masked_tensor(x, g.w.get_data(g.w.gt(x, g.w.constant(-0.3))))


@step(least_rank=2, makes_masks=True)
def sparse(g, x):
    """Adds a few entries to x."""
    shape, count = g.shape(x), g.dice.pick([0, 1, 9, 9, 40])
    if 0 in shape[:2] or count * np.prod(shape[2:]) > 50_000:
        return None
    values = g.source(g.array([count, *shape[2:]], x.dtype))
    if g.dice.flip():
        op, places = "from_coo", [masks.coo(g.dice, shape[:2], count)]
    else:
        op, places = "from_csr", masks.csr(g.dice, *shape[:2], count)
    places = [g.argument(array, static=True) for array in places]
    return g.w.add(x, g.w.op(op, *places, values, sizes=shape), masks="union")


@step(least_rank=0, makes_masks=True)
def unmask(g, x):
    name = g.dice.pick(["get_data", "get_mask", "to_tensor"])
    return g.w.op(name, x, *[g.source(g.array([]))] * (name == "to_tensor"))


@step(least_rank=0)
def equal(g, x):
    g.knows_masks &= g.exact(x)
    return g.w.where(g.w.equal(x, g.w.get_data(x)), x, g.partner(x, x.dtype))


@step(2)
def masked_by_hand(g, x):
    """A `where` that fills with the identity of the op after it."""
    if not is_float(x.dtype) or 0 in g.shape(x):
        return None
    identities = {"sum": 0, "mean": 0, "prod": 1, "amin": np.inf, "amax": -np.inf}
    identities |= {"logsumexp": -np.inf, "softmax": -np.inf, "log_softmax": -np.inf}
    name, axis = g.dice.pick(identities), g.axis(x)
    condition = g.source(g.mask([g.dice.pick([n, n, 1]) for n in g.shape(x)]))
    filled = g.w.where(condition, *g.dice.sample([x, g.w.constant(identities[name], x.dtype)], 2))
    return g.w.op(name, filled, **({"axis": axis} if "softmax" in name else {"axes": [axis]}))
