"""The first and second derivatives of every elementwise op.

A graph holds many ops, each with operands of its own. Its `vjp` gives the first order, and the
`vjp` of that the second. PyTorch's autograd and finite differences check both.
"""

import functools
import itertools
import subprocess
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
from mpmath import mp

from benchmarks.graph_text import GraphText
from harness import jit
from harness.catalog import Dice
from oracle.dtypes import DTYPES, convert, from_torch, to_torch
from oracle.elementwise import BINARY, UNARY, in_torch, polygamma, result_dtype
from oracle.masks import get_data, get_mask, is_masked

ARITY = dict.fromkeys(UNARY, 1) | dict.fromkeys(BINARY, 2) | {"clamp": 3, "where": 3}
WITH_OPTIONS = [
    ("add", {"alpha": -2.5}),
    ("sub", {"alpha": 0.25}),
    ("logit", {"eps": 0.25}),
    ("nan_to_num", {"nan": 1.0, "posinf": 2.0}),
    ("round", {"decimals": 1}),
    ("polygamma", {"order": 2}),
    ("polygamma", {"order": 5}),
]
WITH_IDENTITY = [
    "add",
    "sub",
    "mul",
    "logaddexp",
    "logaddexp2",
    "maximum",
    "minimum",
    "fmax",
    "fmin",
]
# Where a real operand is drawn, if not from -3 to 3.
DOMAINS = {
    **dict.fromkeys(["acos", "asin", "atanh", "erfinv"], (-0.95, 0.95)),
    **dict.fromkeys(["log", "log2", "log10", "log1p", "pow", "rsqrt", "sqrt"], (0.1, 3)),
    "acosh": (1.1, 4),
    "logit": (0.05, 0.95),
}
EDGES = [0.0, -0.0, 0.25, 1, -1, 2, -2.5, np.inf, -np.inf, np.nan]
COUNT = len(EDGES) ** 3


def is_inexact(array):
    return array.dtype.kind not in "biu"


class Polygamma(torch.autograd.Function):
    """PyTorch's own has 9 digits at order 1, and misses the poles."""

    @staticmethod
    def forward(context, x, order):
        context.save_for_backward(x)
        context.order = order
        return torch.from_numpy(polygamma(x.detach().double().numpy(), order)).to(x.dtype)

    @staticmethod
    def backward(context, g):
        return g * Polygamma.apply(*context.saved_tensors, context.order + 1), None


def with_own_slope(function, slope):
    class Function(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return function(x)

        @staticmethod
        def backward(context, g):
            return g * slope(*context.saved_tensors)

    return Function.apply


DIGAMMA = with_own_slope(torch.digamma, lambda x: Polygamma.apply(x, 1))
STAND_INS = {
    "polygamma": lambda x, order=1: Polygamma.apply(x, order),
    "digamma": DIGAMMA,
    "lgamma": with_own_slope(torch.lgamma, DIGAMMA),
    # PyTorch has gradients only for these spellings.
    "where": lambda c, x, y: torch.where(c, *[v.to(torch.result_type(x, y)) for v in (x, y)]),
    "floor_divide": functools.partial(torch.div, rounding_mode="floor"),
}


@dataclass
class Use:
    """One op on arrays."""

    name: str
    arrays: list
    options: dict = field(default_factory=dict)
    masks: str | None = None

    def __str__(self):
        types = [f"{'masked ' * is_masked(x)}{x.dtype}{list(x.shape)}" for x in self.arrays]
        return f"{self.name}({', '.join(types)}) {self.options or ''} {self.masks or ''}".strip()

    def valid_operands(self):
        return np.broadcast_arrays(*map(get_mask, self.arrays))

    def valid(self):
        """The mask of the result."""
        masks = self.valid_operands()
        if self.name == "where":
            return masks[0] & np.where(get_data(self.arrays[0]), *masks[1:])
        return (np.any if self.masks == "union" else np.all)(masks, 0)

    def in_torch(self, *operands):
        z = (STAND_INS.get(self.name) or in_torch(self.name))(*operands, **self.options)
        if self.masks != "union":
            return z
        (x, y), (has_x, has_y) = operands, map(to_torch, self.valid_operands())
        scale = self.options.get("alpha", 1) * (-1 if self.name == "sub" else 1)
        return torch.where(has_x & has_y, z, torch.where(has_x, x, y * scale))

    def reached(self, number, cotangent):
        """Where some gradient arrives at an operand."""
        array, arrives = self.arrays[number], self.valid() & get_mask(cotangent)
        if self.name == "where":
            arrives = arrives & (get_data(self.arrays[0]) == (number == 1))
        return to_torch(np.asarray(arrives)).sum_to_size(array.shape).numpy() * get_mask(array) > 0


def leaf(array, fill):
    tensor = to_torch(np.where(get_mask(array), get_data(array), array.dtype.type(fill)))
    return tensor.requires_grad_(is_inexact(array))


def torch_vjp(outputs, leaves, cotangents):
    pairs = [pair for pair in zip(outputs, cotangents, strict=True) if pair[0].requires_grad]
    if not pairs:
        return [torch.zeros_like(x) for x in leaves]
    ys, gs = zip(*pairs, strict=True)
    return torch.autograd.grad(ys, leaves, gs, create_graph=True, materialize_grads=True)


def flat(groups):
    return list(itertools.chain.from_iterable(groups))


def grouped(items, like):
    items = iter(items)
    return [[next(items) for _ in group] for group in like]


def inexact(groups):
    return [[x for x in group if is_inexact(x)] for group in groups]


def vjp_of(weft_cli, graph):
    command = [weft_cli.with_name("weft-opt"), "--weft-differentiate=kind=vjp"]
    return subprocess.check_output(command, input=graph, text=True)


class Derivatives:
    """Weft's graph of some uses, and its derivatives. All data is in one group for each use."""

    def __init__(self, weft_cli, uses):
        self.uses, self.dice = uses, Dice("gradients")
        graph, results = GraphText(), []
        # The cotangents of the results, and those of the gradients.
        self.gs, self.vs = [], [list(map(self.like, group)) for group in inexact(self.operands())]
        for use in uses:
            z = from_torch(use.in_torch(*[leaf(x, 1) for x in use.arrays]).detach())
            operands = map(graph.argument, use.arrays)
            attributes = {**use.options, "masks": use.masks}
            results.append(
                graph.op(use.name, *operands, dtype=z.dtype, shape=z.shape, **attributes)
            )
            self.gs.append([self.like(np.ma.array(z) if results[-1].masked else z)])
        self.texts = [graph.text(*results)]
        for _ in range(2):
            self.texts.append(vjp_of(weft_cli, self.texts[-1]))
        self.model = functools.cache(lambda order: jit.load(self.texts[order]))

    def like(self, array):
        dtype = next(name for name, dtype in DTYPES.items() if dtype == array.dtype)
        return self.dice.masked(
            self.dice.array(array.shape, dtype), "most" * is_masked(array) or None
        )

    def operands(self, uses=None):
        return [use.arrays for use in uses or self.uses]

    def forward(self, xs):
        return [[z] for z in jit.outputs(self.model(0), flat(xs))]

    def first(self, xs, gs):
        return grouped(jit.outputs(self.model(1), flat(xs + gs)), self.vs)

    def second(self, xs):
        """For each use, the gradients for its operands and then for its cotangent."""
        results = jit.outputs(self.model(2), flat(xs + self.gs + self.vs))
        groups = grouped(results, self.vs + self.gs)
        return [own + g for own, g in zip(groups[: len(xs)], groups[len(xs) :], strict=True)]

    def in_torch(self, number, use):
        """The first and the second order, as above, with 0 where they are masked."""
        harmless = DOMAINS.get(use.name, (0.5,))[0]
        operands, (cotangent,) = [leaf(x, harmless) for x in use.arrays], self.gs[number]
        leaves, g = [x for x in operands if x.requires_grad], leaf(cotangent, 0)
        is_valid = to_torch(np.asarray(use.valid() & get_mask(cotangent)))
        first = torch_vjp([use.in_torch(*operands)], leaves, [torch.where(is_valid, g, 0)])
        second = torch_vjp(first, [*leaves, g], [leaf(v, 0) for v in self.vs[number]])
        return [[x.numpy(force=True) for x in xs] for xs in (first, second)]

    def differences(self, order, tolerance, uses=None):
        """Yields a use, and the places where one of its gradients is not PyTorch's, with both."""
        xs = self.operands(uses)
        results = self.first(xs, self.gs) if order == 1 else self.second(xs)
        for number, (use, own) in enumerate(zip(uses or self.uses, results, strict=True)):
            for got, want in zip(own, self.in_torch(number, use)[order - 1], strict=True):
                assert (got.dtype, got.shape) == (want.dtype, want.shape), str(use)
                got, want = get_data(got).astype(complex), want.astype(complex)
                yield use, ~np.isclose(got, want, tolerance, tolerance, equal_nan=True), got, want

    def assert_as_in_torch(self, order, tolerance=1e-10, uses=None, excused=lambda *_: False):
        faults = []
        for use, is_wrong, got, want in self.differences(order, tolerance, uses):
            if (wrong := is_wrong & np.logical_not(excused(use, want))).any():
                at = [x[wrong][:4] for x in use.arrays if x.shape == wrong.shape]
                faults.append(f"{use} at {at}: expected {want[wrong][:4]}, got {got[wrong][:4]}")
        assert not faults, "\n".join(faults)


def every_op(dtype):
    """The name and the options of each op that gives a float or a complex number."""
    return [
        (name, options)
        for name, options in [(name, {}) for name in ARITY] + WITH_OPTIONS
        if name == "where" or getattr(result_dtype(name, DTYPES[dtype]), "kind", "b") != "b"
    ]


def drawn(dice, name, shapes, dtypes):
    """Operands within the op's domain, and away from its poles."""

    def draw(shape, dtype):
        if dtype in ("c64", "c128"):
            return dice.array(shape, dtype)
        x = dice.uniform(shape, *DOMAINS.get(name, (-3, 3)), "f64")
        pole = np.pi / 2 * np.sign(x) if name == "tan" else np.rint(x) * ("gamma" in name)
        return convert(np.where(np.abs(x - pole) < 0.04, x + 0.1, x), DTYPES[dtype])

    arrays = [draw(*pair) for pair in zip(shapes, dtypes, strict=False)][: ARITY[name]]
    return [dice.array(shapes[0], "bool"), *arrays[1:]] if name == "where" else arrays


@pytest.fixture(scope="module")
def plain(weft_cli):
    @functools.cache
    def of(dtype):
        dice = Dice(dtype)
        uses = [
            Use(name, drawn(dice, name, [[COUNT]] * 3, [dtype] * 3), options)
            for name, options in every_op(dtype)
        ]
        return Derivatives(weft_cli, uses)

    return of


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("dtype", ["f64", "c128"])
def test_as_in_torch(plain, dtype, order):
    plain(dtype).assert_as_in_torch(order)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("dtype", ["f64", "c128"])
def test_finite_differences(plain, dtype, order):
    """Each element of each operand takes a step of its own. No op here mixes elements."""
    own, step = plain(dtype), 1e-7
    xs, count = own.operands(), len(own.uses)
    points = xs if order == 1 else xs + own.gs
    directions = [list(map(own.like, group)) for group in inexact(points)]

    def moved(distance):
        steps = iter(flat(directions))
        at = [[x + distance * next(steps) if is_inexact(x) else x for x in xs] for xs in points]
        return own.forward(at) if order == 1 else own.first(at[:count], at[count:])

    def products(these, those):
        return sum((a.conj() * b).real for a, b in zip(these, those, strict=True))

    weights = own.gs if order == 1 else own.vs
    gradients = own.first(xs, own.gs) if order == 1 else own.second(xs)
    for number, (use, after, before) in enumerate(
        zip(own.uses, moved(step), moved(-step), strict=True)
    ):
        slopes = [(a - b) / (2 * step) for a, b in zip(after, before, strict=True)]
        along = products(gradients[number], flat(directions[number::count]))
        np.testing.assert_allclose(
            along, products(weights[number], slopes), 1e-5, 1e-5, err_msg=str(use)
        )


@pytest.mark.parametrize("order", [1, 2])
def test_ties_and_edges_as_in_torch(plain, order):
    own, edges = (
        plain("f64"),
        list(np.array(list(itertools.product(EDGES, repeat=3))).T[::-1].copy()),
    )
    uses = [
        Use(
            use.name,
            [e if is_inexact(x) else x for x, e in zip(use.arrays, edges, strict=False)],
            use.options,
        )
        for use in own.uses
    ]

    def excused(use, want):
        """Outside a domain there is no slope. PyTorch's second order has NaNs of its own making."""
        x = use.arrays[0]
        is_outside = {"acosh": x < 1, "logit": ((x < 0) | (x > 1)) & (order == 2)}
        return is_outside.get(use.name, False) | np.isnan(want) & (order == 2)

    own.assert_as_in_torch(order, uses=uses, excused=excused)


def test_slopes_that_cancel_near_zero(weft_cli):
    x = np.array([0, 1e-200, -1e-9, 9e-5, 2e-4, -0.019, 0.021, 0.3])
    functions = {"sinc": mp.sincpi, "i1": functools.partial(mp.besseli, 1)}
    own = Derivatives(weft_cli, [Use(name, [x]) for name in functions])
    rows = zip(functions.values(), own.gs, own.vs, own.second(own.operands()), strict=True)
    for function, (g,), (v,), (curvature, slope) in rows:
        for order, got in (1, slope / v), (2, curvature / (g * v)):
            with mp.workdps(250):
                want = [float(mp.diff(function, at, order)) for at in x]
            np.testing.assert_allclose(got, want, 1e-11, 1e-11 * (order - 1) + 1e-250)


def test_acosh_on_both_sides_of_its_cut(weft_cli):
    x = np.array([complex(real, zero) for real in (-2, 0.5) for zero in (0.0, -0.0)])
    own = Derivatives(weft_cli, [Use("acosh", [x])])
    ((got,),) = own.first(own.operands(), [[np.ones_like(x)]])
    np.testing.assert_allclose(got.conj(), 1 / np.sinh(np.arccosh(x)), 1e-14)


def test_complex_zero_as_in_torch(plain):
    """PyTorch gives NaN for a power of 0, and which infinity a pole gives is open."""
    own = plain("c128")
    uses = [Use(u.name, [np.zeros_like(u.arrays[0]), *u.arrays[1:]], u.options) for u in own.uses]
    own.assert_as_in_torch(1, uses=uses, excused=lambda use, want: ~np.isfinite(want))


def test_constant_exponents(weft_cli):
    x, exponents = np.array([0, 0.3, 2, np.inf]), [0.0, 1.0, 2.0, 3.0, 0.5, -1.0, 2.7]
    graph = GraphText()
    powers = [
        graph.op("pow", graph.argument(x), graph.constant(np.array(y)), shape=x.shape)
        for y in exponents
    ]
    model = jit.load(vjp_of(weft_cli, graph.text(*powers)))
    gradients = model(*[x] * len(powers), *[np.ones_like(x)] * len(powers))
    for y, got in zip(exponents, gradients, strict=True):
        base = leaf(x, 0)
        (want,) = torch.autograd.grad((base**y).sum(), base)
        np.testing.assert_allclose(got, want.numpy(), 1e-14, err_msg=str(y))


def test_f32(plain):
    plain("f32").assert_as_in_torch(1, 2e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_broadcasting(weft_cli, order):
    dice = Dice("broadcasting")
    shapes = itertools.cycle(
        [
            ([3, 1], [19], []),
            ([], [2, 5], [5]),
            ([2, 1, 9], [4, 1], [2, 4, 9]),
            ([0, 3], [1, 3], [1]),
        ]
    )
    names = ["add", "sub", "mul", "div", "pow", "atan2", "fmod", "maximum", *["clamp", "where"] * 3]
    uses = [Use(name, drawn(dice, name, next(shapes), ["f64"] * 3)) for name in names]
    Derivatives(weft_cli, uses).assert_as_in_torch(order)


@pytest.mark.parametrize("order", [1, 2])
def test_each_gradient_has_its_operands_dtype(weft_cli, order):
    dice = Dice("dtypes")
    pairs = [("f32", "f64"), ("i32", "f32"), ("f64", "bool"), ("f32", "c128"), ("c64", "f64")]
    uses = [
        Use(name, drawn(dice, name, [[19]] * 3, [pair[0], *pair][-ARITY[name] :]))
        for name in ("add", "mul", "where")
        for pair in pairs
    ]
    # A tensor of rank 0 does not widen the other.
    uses.append(Use("div", drawn(dice, "div", [[19], []], ["f32", "f64"])))
    uses.append(Use("pow", drawn(dice, "pow", [[19], [19]], ["f32", "i8"])))
    Derivatives(weft_cli, uses).assert_as_in_torch(order, 1e-5)


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_a_narrow_float_is_rounded_once(weft_cli, dtype):
    """In f16, the square of 300 is infinite."""
    x = convert(np.array([300, -1000, 0.5, 3]), DTYPES[dtype])
    own = Derivatives(weft_cli, [Use(name, [x]) for name in ("atan", "asinh", "deg2rad")])
    wide = x.astype(np.float64)
    slopes = [1 / (1 + wide**2), (1 + wide**2) ** -0.5, np.pi / 180]
    for (got,), (g,), slope in zip(own.first(own.operands(), own.gs), own.gs, slopes, strict=True):
        np.testing.assert_array_equal(got, convert(g.astype(np.float64) * slope, x.dtype))


def masked_uses(kind):
    dice = Dice(kind)

    def use(name, options, shapes, patterns, masks=None, dtype="f64"):
        arrays = drawn(dice, name, shapes, [dtype] * 3)
        return Use(
            name,
            [dice.masked(*pair) for pair in zip(arrays, patterns, strict=False)],
            options,
            masks,
        )

    same, apart = [[3, 19]] * 3, [[3, 19], [19], [3, 1]]
    if kind == "same":
        return [use(*op, same, [dice.mask(same[0])] * 3) for op in every_op("f64")]
    if kind == "union":
        ops = [(name, {}) for name in WITH_IDENTITY] + WITH_OPTIONS[:2]
        uses = [use(*op, dice.pick([same, apart]), ["half"] * 2, "union") for op in ops]
        return [*uses, use("mul", {}, apart, ["half"] * 2, "union", "c128")]
    names = ["add", "div", "pow", "atan2", "fmax", "clamp"]
    uses = [use(name, {}, apart, ["half"] * 3, "intersection") for name in names]
    uses += [use(name, {}, apart, [None, "half", None]) for name in ("sub", "mul", "clamp")]
    patterns = [["most", "half", "half"], [None, "half", None], ["half", None, None]]
    return uses + [use("where", {}, apart, own) for own in patterns]


@pytest.mark.parametrize("kind", ["same", "union", "intersection"])
def test_masked_operands(weft_cli, kind):
    """NaN lies under every mask, and the cotangents have masks of their own."""
    own = Derivatives(weft_cli, masked_uses(kind))
    own.assert_as_in_torch(1)
    own.assert_as_in_torch(2)
    for use, (g,), gradients in zip(
        own.uses, own.gs, own.first(own.operands(), own.gs), strict=True
    ):
        numbers = [number for number, x in enumerate(use.arrays) if is_inexact(x)]
        for number, gradient in zip(numbers, gradients, strict=True):
            assert is_masked(gradient) == is_masked(use.arrays[number]), str(use)
            if is_masked(gradient):
                np.testing.assert_array_equal(get_mask(gradient), use.reached(number, g), str(use))
