"""Cuts a failing case down to the few ops that it needs in order to fail."""

import re

import numpy as np

from oracle.masks import get_mask, is_masked, join


def _kind(failure):
    """A smaller case must fail in the same words, or it might only have become invalid."""
    return re.sub(r"\S*\d\S*", "", failure.splitlines()[0]).split()[:5]


def _row_major(array):
    data = np.array(array, order="C")
    return join(data, get_mask(array).copy("C")) if is_masked(array) else data


def _smaller(case):
    computed = [name for name in case.ops if name in case.values]
    for name in computed:
        if case.results != (name,):
            yield case.with_results(name)
    for name in reversed(computed):
        if name not in case.results:
            yield case.with_input(name, _row_major(case.values[name]))
    for name, text in case.parameters.items():
        if "weft.layout" in text:
            yield case.with_input(name, _row_major(case.values[name]))


def shrink(case, failure, failure_of):
    """`failure_of(case)` says what is wrong, or gives None. Gives a case and its failure."""
    while True:
        for candidate in _smaller(case):
            found = failure_of(candidate)
            if found and _kind(found) == _kind(failure):
                case, failure = candidate, found
                break
        else:
            return case, failure
