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
SCALES = [0.3, 0.5, 0.75, 1.0, 1.1, 1.5, 2.0, 2.1, 3.0, 4.0]


def how(method, coordinates="half_pixel", axes=2):
    attributes = {"mode": "bilinear"} if method == "bilinear" else {"rounding": method}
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
