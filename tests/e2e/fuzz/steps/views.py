import math

from cases import pad as pads
from fuzz.steps.register import step


@step(3, least_rank=2)
def transpose(g, x):
    return g.w.transpose(x, permutation=g.axes(x, len(x.shape)))


@step(least_rank=3, is_layer=True)
def there_and_back(g, x):
    """As an importer leaves between layers of two formats."""
    rank, there = len(x.shape), g.axes(x, len(x.shape))
    back = [[axis % rank for axis in there].index(axis) for axis in range(rank)]
    return g.w.transpose(
        g.w.transpose(x, permutation=there),
        permutation=[axis - rank * g.dice.flip() for axis in back],
    )


@step(2, least_rank=0)
def reshape(g, x):
    left, sizes = math.prod(g.shape(x)), []
    for _ in range(g.dice.pick([0, 1, 2, 3, 3, 3, 4])):
        sizes.append(g.dice.pick([n for n in range(1, 10) if left % n == 0]))
        left //= sizes[-1]
    sizes = g.sizes(sizes)
    sizes.insert(g.dice.pick([len(sizes), g.dice.between(0, len(sizes))]), -1)
    return g.w.reshape(x, to=sizes)


@step(2)
def merge_or_split(g, x):
    """The reshapes that models have, which keep the other axes."""
    shape, axis = g.shape(x), g.axis(x) % len(x.shape)
    if g.dice.flip() or len(shape) > 6:
        shape[axis : axis + 2] = [math.prod(shape[axis : axis + 2])]
    else:
        part = g.dice.pick([n for n in range(1, 17) if shape[axis] % n == 0])
        shape[axis : axis + 1] = g.dice.sample([part, shape[axis] // part], 2)
    return g.w.reshape(x, to=shape)


@step(3)
def slice_(g, x):
    axes = g.axes(x, g.dice.pick([1, 1, 2]))
    starts, stops, steps = [], [], []
    for n in (g.shape(x)[axis] for axis in axes):
        ends = [g.dice.between(0, n // 3), g.dice.between(2 * n // 3 + 1, n + 1)]
        if g.theme.sizes == "empty":
            ends = [g.dice.between(0, n + 1) for _ in ends]
        steps.append(g.dice.pick([1, 1, 1, 2, 3, 5, -1, -2]))
        starts.append(ends[0] if steps[-1] > 0 else ends[1])
        stops.append(ends[1] if steps[-1] > 0 else ends[0] - n - 1)
    return g.w.slice(x, axes=axes, starts=g.sizes(starts), stops=g.sizes(stops), steps=steps)


@step(2)
def concat(g, x):
    axis, shape = g.axis(x), g.shape(x)
    shape[axis] = g.dice.between(0, 9)
    parts = [x, x, g.operand(g.array(shape, x.dtype))]
    parts += [y for y in g.tensors if g.shape(y) == g.shape(x) and y.dtype == x.dtype]
    return g.w.concat(x, *g.dice.sample(parts, g.dice.between(1, 3)), axis=axis)


@step(4, is_layer=True)
def pad(g, x):
    shape, mode = g.shape(x), g.dice.pick(pads.MODES + ["masked"] * g.theme.masked)
    if 0 in shape and mode not in ("constant", "masked"):
        return None
    kind = "narrow" if 0 in shape else g.dice.pick(["narrow"] * 3 + ["wide", "crop"])
    amounts = pads.amounts(g.dice, [n or 3 for n in shape], kind)
    axes = g.dice.sample(range(len(shape)), len(shape)) if g.dice.flip() else range(len(shape))
    low, high = ([n * (axis in axes[-2:]) for axis, n in enumerate(side)] for side in amounts)
    value = [g.operand(g.array([]))] if mode == "constant" and g.dice.flip() else []
    return g.w.pad(x, *value, low=g.sizes(low), high=high, mode=mode)


@step(least_rank=0)
def broadcast_to(g, x):
    sizes = [g.dice.pick([-1, g.length() if n == 1 else n]) for n in g.shape(x)]
    too_large = math.prod(n for n in sizes if n > 0) > 100_000
    return None if too_large else g.w.broadcast_to(x, sizes=[2] * (len(sizes) < 4) + sizes)
