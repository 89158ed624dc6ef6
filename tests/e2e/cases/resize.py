import numpy as np

from harness.catalog import AWKWARD, cases
from harness.memory import channels_last
from harness.trace import trace
from oracle.dtypes import DTYPES, REALS

COORDINATES = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
]
METHODS = ["bilinear", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
KERNELS = {
    "cubic": {"mode": "bicubic"},
    "cubic_inside": {"mode": "bicubic", "cubic_a": -0.5, "exclude_outside": True},
    "linear_inside": {"mode": "bilinear", "exclude_outside": True},
    "smooth_linear": {"mode": "bilinear", "antialias": True},
    "smooth_cubic": {
        "mode": "bicubic",
        "cubic_a": -0.5,
        "exclude_outside": True,
        "antialias": True,
    },
}
SCALES = [0.3, 0.5, 0.75, 1.0, 1.1, 1.5, 2.0, 2.1, 3.0, 4.0]


def how(method, coordinates="half_pixel", axes=2):
    attributes = {"mode": "bilinear"} if method == "bilinear" else {"rounding": method}
    attributes = dict(KERNELS.get(method, attributes))
    if coordinates == "tf_crop_and_resize":
        # The first axis is mirrored, and the last reaches past both edges.
        attributes |= {"roi": [0.875, -0.25][-axes:] + [0.125, 1.25][-axes:], "fill": 7.0}
    return attributes | {"coordinates": coordinates}


@cases(method=METHODS, coordinates=COORDINATES)
def resize_static(dice, method, coordinates):
    attributes = how(method, coordinates)
    sizes = [dice.between(1, 9), dice.pick(AWKWARD)]
    scales = dice.sample(SCALES, 2)
    return trace(
        lambda w, x: [
            w.resize(x, axes=[2, 3], sizes=sizes, **attributes),
            w.resize(x, axes=[2, 3], scales=scales, **attributes),
        ],
        [dice.array([2, 2, dice.between(4, 9), dice.pick(AWKWARD)])],
    )


@cases(method=METHODS, coordinates=COORDINATES, given=["sizes", "scales"])
def resize_operands(dice, method, coordinates, given):
    def target(width):
        if given == "sizes":
            return np.array([dice.between(1, 7), width], np.int32)
        return np.array([dice.pick(SCALES), dice.pick(SCALES)])

    calls = [[dice.array([1, 2, *dice.shape(2)]), target(width)] for width in [0, *AWKWARD * 2]]
    attributes = how(method, coordinates)
    return trace(
        lambda w, x, to: w.resize(x, axes=[2, 3], **{given: w.items(to)}, **attributes), *calls
    )


@cases(method=["bilinear", "floor"], scale=[0.5, 2.0, 3.0], channels=[1, 3, 8, 19])
def resize_images(dice, method, scale, channels):
    x = dice.array([1, channels, dice.between(15, 30), dice.between(40, 90)])
    attributes = how(method, "half_pixel" if method == "bilinear" else "asymmetric")
    return trace(
        lambda w, x: w.resize(x, axes=[2, 3], scales=[scale] * 2, **attributes),
        [dice.pick([np.asarray, channels_last])(x)],
    )


@cases(
    method=["bilinear", "round_prefer_ceil"],
    axes=[(0,), (-1,), (1, 2), (4, 1), (2, 3, 4), (0, 1, 2, 3, 4)],
)
def resize_axes(dice, method, axes):
    sizes = [dice.between(1, 9) for _ in axes]
    return trace(
        lambda w, x: w.resize(x, axes=list(axes), sizes=sizes, **how(method)),
        [dice.array(dice.shape(5))],
    )


@cases(dtype=DTYPES)
def resize_nearest_dtypes(dice, dtype):
    attributes = how("floor", dice.pick(COORDINATES))
    return trace(
        lambda w, x: w.resize(x, axes=[1, 2], sizes=[5, 37], **attributes),
        [dice.array([2, 3, 17], dtype)],
    )


@cases(dtype=[name for name in REALS if name != "bool"])
def resize_bilinear_dtypes(dice, dtype):
    x = dice.array([2, 3, 17], dtype)
    if x.dtype.kind in "iu" and x.itemsize == 8:
        x >>= 24  # Beyond what f32 holds, and well within f64.
    return trace(lambda w, x: w.resize(x, axes=[1, 2], sizes=[5, 37], mode="bilinear"), [x])


@cases(mode=["nearest", "bilinear"], shape=[(0, 3, 4), (2, 0, 4), (2, 3, 0)])
def resize_empty(dice, mode, shape):
    return trace(
        lambda w, x: w.resize(x, axes=[1, 2], scales=[2.0, 1.5], mode=mode),
        [dice.array(shape)],
        dynamic=mode == "bilinear",
    )


@cases(kernel=KERNELS)
def resize_kernels(dice, kernel):
    """With the gradient of each."""
    hows = [
        {"sizes": [dice.between(1, 9), dice.pick(AWKWARD)], **how(kernel, dice.pick(COORDINATES))},
        {"scales": [0.3, 1.5], **how(kernel, "tf_crop_and_resize")},
        {"sizes": [7, 5], "scales": [0.6, 0.07], **how(kernel, dice.pick(COORDINATES[:3]))},
    ]

    def function(w, x):
        ys = [w.resize(x, axes=[2, 3], **own) for own in hows]
        back = {"from": [11, 67], "axes": [2, 3], **dice.pick(hows[1:])} | {"fill": None}
        return [*ys, w.resize_grad(ys[1 + ("sizes" in back)], **back)]

    return trace(function, [dice.pick([np.asarray, channels_last])(dice.array([2, 3, 11, 67]))])


@cases(choice=[("cubic_inside", "sizes"), ("smooth_linear", "sizes"), ("smooth_cubic", "scales")])
def resize_kernel_operands(dice, choice):
    kernel, given = choice
    calls = []
    for n, m in [(0, 0), (9, 0), (1, 5), (200, 1), *zip(AWKWARD, AWKWARD[::-1], strict=True)]:
        to = np.int32([2, m]) if given == "sizes" else np.array([0.5, (m + 0.25) / max(n, 1)])
        calls.append([dice.array([dice.between(1, 3), dice.between(2, 9), n]), to])

    def function(w, x, to):
        own = {"axes": [1, 2], given: w.items(to), **how(kernel)}
        y = w.resize(x, **own)
        return [y, w.resize_grad(y, **{"from": [w.size(x, 1), w.size(x, 2)]}, **own)]

    return trace(function, *calls)


@cases(choice=[("cubic_inside", 3), ("bilinear", 6)])
def resize_many_axes(dice, choice):
    kernel, count = choice
    x, axes = dice.array([2, 3, 1, 2, 4, 9]), dice.sample(range(6), count)
    own = {"axes": axes, "sizes": [dice.between(2, 5) for _ in axes], **how(kernel)}

    def function(w, x):
        y = w.resize(x, **own)
        return [y, w.resize_grad(y, **{"from": [x.shape[axis] for axis in axes]}, **own)]

    return trace(function, [x])


@cases(kernel=["cubic", "smooth_cubic"])
def resize_kernel_values(dice, kernel):
    """Integers overshoot and saturate, and a NaN or an infinity reaches only its own taps."""
    tensors = [dice.array([4, 35], dtype) for dtype in ("u8", "i32", "f16", "f64", "f32")]
    tensors[-1][[0, 3], [4, 30]] = np.nan, np.inf
    own = {"axes": [0, 1], "sizes": [13, 11], **how(kernel)}
    return trace(lambda w, *xs: [w.resize(x, **own) for x in xs], tensors)
