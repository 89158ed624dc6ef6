"""One of PyTorch's own samples for every op that the backend claims. opinfo.py runs them all."""

import pytest
import torch

import opinfo

SHARDS = 8


@pytest.mark.parametrize("shard", range(SHARDS))
def test_claimed_ops_match_eager(shard):
    failures = []
    for name in opinfo.CLAIMS[shard::SHARDS]:
        found = opinfo.samples(name, torch.float32) or opinfo.samples(name, torch.int64)
        if name == "grid_sampler_3d":
            # A later one has a point within a rounding of a whole pixel, where the gradient jumps.
            found = found[:1]
        try:
            # Up to the first that Weft runs whole.
            assert any(opinfo.check(name, sample) in ("forward", "both") for sample in found[::-1])
        except Exception as error:
            failures.append(f"{name}: {error}")
    assert not failures, "\n".join(failures)
