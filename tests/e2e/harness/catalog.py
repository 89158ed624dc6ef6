"""The register of cases, and the seeded data that they are made of."""

import functools
import itertools
import os
import random
import zlib

import numpy as np

from oracle.dtypes import DTYPES, convert
from oracle.masks import join

# 1, primes, and each vector's width with its neighbours.
AWKWARD = [1, 2, 3, 4, 5, 7, 8, 9, 13, 15, 16, 17, 31, 33, 67]

# How the valid elements lie. Runs leave whole vectors masked, and planes whole slices.
PATTERNS = ["half", "few", "most", "runs", "planes", "all", "none"]

# Each maps a name to a function that makes the case.
FAMILIES = {}
# A family is sampled on its own, but these have many outputs and take long to compile, so all
# that begin with one of these words are sampled together.
POOLED = ["adjoint", "holes", "index", "mask", "matmul", "norm", "pool", "reduce", "tiled"]
POOLED += ["joined", "winograd"]


class Dice:
    """Random choices as plain Python values, and random arrays."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._numpy = np.random.default_rng(zlib.crc32(seed.encode()))

    def pick(self, choices):
        return self._random.choice(list(choices))

    def sample(self, choices, count):
        return self._random.sample(list(choices), count)

    def flip(self):
        return self.pick([False, True])

    def between(self, low, high):
        """Both ends included."""
        return self._random.randint(low, high)

    def shape(self, rank, last=None):
        """Short outer axes, and an awkward innermost one."""
        outer = [self.pick([1, 2, 3, 5]) for _ in range(rank - 1)]
        return [*outer, self.pick(AWKWARD) if last is None else last][:rank]

    def uniform(self, shape, low, high, dtype="f32"):
        return convert(self._numpy.uniform(low, high, shape), DTYPES[dtype])

    def choices(self, shape, values):
        return np.asarray(self._numpy.choice(values, shape))

    def array(self, shape, dtype="f32"):
        """Normal floats, or integers over the dtype's whole range."""
        kind = DTYPES[dtype].kind
        if kind == "b":
            return self.choices(shape, [False, True])
        if kind in "iu":
            limits = np.iinfo(DTYPES[dtype])
            return self._numpy.integers(limits.min, limits.max, shape, limits.dtype, endpoint=True)
        values = self._numpy.standard_normal(shape)
        if kind == "c":
            values = values + 1j * self._numpy.standard_normal(shape)
        return convert(values, DTYPES[dtype])

    def mask(self, shape, pattern="half"):
        chances = self._numpy.random(shape)
        if pattern == "runs":
            flips = np.cumsum(np.ravel(chances) < 1 / 40) + self.flip()
            return (flips % 2 == 0).reshape(shape)
        if pattern == "planes":
            lines = np.meshgrid(*[self._numpy.random(n) < 0.7 for n in shape], indexing="ij")
            return np.asarray(np.all([chances < 0.9, *lines], 0))
        share = {"half": 0.5, "few": 0.04, "most": 0.96, "all": 1, "none": 0}[pattern]
        return np.asarray(chances < share)

    def junk(self, shape, dtype):
        """What must not show: NaN, infinities and huge numbers, or an integer dtype's ends."""
        values = [np.nan, np.inf, -np.inf, 3e38, -1e300]
        junk = convert(self.choices(shape, values), dtype)
        if dtype.kind == "c":
            junk.imag = convert(self.choices(shape, values), junk.real.dtype)
        return junk

    def masked(self, array, pattern="half"):
        """With junk under the mask, which is a pattern's name or an array. None leaves it plain."""
        if pattern is None:
            return array
        valid = self.mask(array.shape, pattern) if isinstance(pattern, str) else pattern
        data = array.copy("K")
        np.copyto(data, self.junk(array.shape, array.dtype), where=np.logical_not(valid))
        return join(data, valid)


def cases(**parameters):
    """Registers `function(dice, **choice)` for every choice of one value for each parameter."""

    def register(function):
        assert function.__name__ not in FAMILIES
        family = FAMILIES[function.__name__] = {}
        for values in itertools.product(*parameters.values()):
            words = ["x".join(map(str, v)) if isinstance(v, tuple) else str(v) for v in values]
            name = "-".join([function.__name__, *words])
            choice = dict(zip(parameters, values, strict=True))
            family[name] = functools.partial(_make, function, name, choice)
        return function

    return register


def _make(function, name, choice):
    return function(Dice(name), **choice)


def make(name):
    return FAMILIES[name.split("-")[0]][name]()


def names(one_in=1, salt="", prefix=""):
    """Some of each pool's cases, at least one. WEFT_TEST_ALL=1 keeps them all."""
    if os.environ.get("WEFT_TEST_ALL") == "1":
        one_in = 1
    pools = {}
    for title, family in FAMILIES.items():
        if title.startswith(prefix):
            kind = title.split("_")[0]
            pools.setdefault(kind if kind in POOLED else title, []).extend(family)
    return [
        name
        for title, pool in pools.items()
        for name in sorted(Dice(title + salt).sample(pool, -(-len(pool) // one_in)))
    ]
