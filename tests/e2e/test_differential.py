"""Every case on this machine, against the oracle and against the reference interpreter."""

import pytest

import cases
from harness import jit


@pytest.mark.parametrize("name", cases.names())
def test_case(name):
    jit.check(cases.make(name), verify=True)
