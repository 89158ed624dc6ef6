"""What a vjp must agree with. Each check takes a compiled graph, or its vjp, or both."""

import numpy as np

from harness import jit
from harness.compare import assert_matches
from harness.trace import SLACK
from oracle.dtypes import DTYPES, convert, is_float
from oracle.masks import get_data, get_mask, is_masked, join

STEP = 2.0**-21


def is_inexact(array):
    return is_float(array.dtype) or array.dtype.kind == "c"


def varied(inputs):
    """The positions of the inputs that have a gradient."""
    return [number for number, x in enumerate(inputs) if is_inexact(x)]


def replaced(inputs, number, data):
    """With other data in one input, under the same mask and in the same layout."""
    old = inputs[number]
    new = np.empty_like(np.asarray(old))
    new[...] = data
    new = join(new, get_mask(old)) if is_masked(old) else new
    return [*inputs[:number], new, *inputs[number + 1 :]]


def in_dtype(arrays, real):
    """Doubles as `real`, and complex doubles as complex floats."""
    for number in varied(arrays):
        old = arrays[number]
        dtype = DTYPES[real if old.dtype.kind != "c" else "c128" if real == "f64" else "c64"]
        data = np.empty_like(np.asarray(old), dtype)
        data[...] = convert(np.asarray(old), dtype)
        new = join(data, get_mask(old)) if is_masked(old) else data
        arrays = [*arrays[:number], new, *arrays[number + 1 :]]
    return arrays


def _noise(dice, like):
    return dice.array(like.shape, "c128" if like.dtype.kind == "c" else "f64")


def cotangents_for(dice, outputs, pattern="most"):
    """Junk lies under their own masks, and also, unmasked, under those of the outputs."""
    cotangents = []
    for y in filter(is_inexact, outputs):
        noise = convert(_noise(dice, y), y.dtype)
        if is_masked(y):
            noise = dice.masked(dice.masked(noise, get_mask(y)).data, pattern)
        cotangents.append(noise)
    return cotangents


def _products(a, b):
    valid = get_mask(a) & get_mask(b)
    return (np.asarray(a)[valid].conj() * np.asarray(b)[valid]).real


def assert_finite_differences(dice, model, vjp, inputs, cotangents, label):
    """Along a random direction in each input. Any wrong element shows in that sum."""
    gradients = jit.outputs(vjp, inputs + cotangents)
    for number, gradient in zip(varied(inputs), gradients, strict=True):
        x, where = inputs[number], f"{label}, input {number} of {[x.shape for x in inputs]}"
        assert (gradient.shape, gradient.dtype) == (x.shape, x.dtype), where
        assert is_masked(gradient) == is_masked(x), where
        assert not np.any(get_mask(gradient) & ~get_mask(x)), f"{where}: valid under the mask"
        assert np.isfinite(np.asarray(gradient)).all(), f"{where}: not finite"
        direction = _noise(dice, x)
        ahead, behind = (
            filter(is_inexact, jit.outputs(model, replaced(inputs, number, x_moved)))
            for x_moved in (np.asarray(x) + sign * STEP * direction for sign in (1, -1))
        )
        slope, size = 0, 1
        for cotangent, a, b in zip(cotangents, ahead, behind, strict=True):
            terms = _products(cotangent, join((get_data(a) - get_data(b)) / STEP / 2, get_mask(a)))
            slope, size = slope + terms.sum(), size + np.abs(terms).sum()
        claimed = _products(gradient, direction).sum()
        assert abs(claimed - slope) <= 2e-7 * size, f"{where}: {claimed} for a slope of {slope}"


def assert_masked_where_none_arrives(dice, model, vjp, inputs):
    for pattern in "half", "few", "none":
        cotangents = cotangents_for(dice, jit.outputs(model, inputs), pattern)
        for number, gradient in enumerate(jit.outputs(vjp, inputs + cotangents)):
            if is_masked(gradient):
                label = f"the mask of gradient {number}, for {pattern} valid"
                assert_matches(get_mask(gradient), get_data(gradient) != 0, label=label)


def assert_unused_junk_stays_out(dice, model, vjp, inputs):
    """Spoils an input here and there, and masks the cotangents of the results that this changes."""
    clean = [y for y in jit.outputs(model, inputs) if is_inexact(y)]
    if not all(map(is_masked, clean)):
        return
    for number in varied(inputs):
        data = np.asarray(inputs[number]).copy()
        places = dice.sample(range(data.size), min(data.size, 3))
        data.flat[places] = [np.nan, np.inf, -np.inf][: len(places)]
        spoiled = replaced(inputs, number, data)
        outputs = filter(is_inexact, jit.outputs(model, spoiled))
        cotangents = [
            dice.masked(_noise(dice, y), get_mask(z) & (get_data(y) == get_data(z)))
            for y, z in zip(clean, outputs, strict=True)
        ]
        results = (jit.outputs(vjp, given + cotangents) for given in (spoiled, inputs))
        for which, (actual, expected) in enumerate(zip(*results, strict=True)):
            label = f"gradient {which} with junk in input {number}"
            assert_matches(get_data(actual), get_data(expected), 1e-12, label)


def assert_close_to_double(narrow_vjp, vjp, arguments, real):
    narrow = in_dtype(arguments, real)
    expected = in_dtype(list(jit.outputs(vjp, in_dtype(narrow, "f64"))), real)
    for number, pair in enumerate(zip(jit.outputs(narrow_vjp, narrow), expected, strict=True)):
        assert_matches(*pair, 4 * SLACK[DTYPES[real]], f"gradient {number} in {real}")
