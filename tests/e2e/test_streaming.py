"""Results that are too large for the caches are written round them, at any alignment."""

import numpy as np
import pytest

from harness import jit
from harness.assembly import emit_assembly
from harness.catalog import Dice
from harness.compare import assert_matches
from harness.trace import trace


def graph_for(x, dynamic=False):
    """Traced on a few rows, so that the oracle has little to do."""

    def function(w, x, row):
        return w.add(x, row)

    graph = trace(function, [x[:7], x[0]], dynamic=dynamic).graph
    return graph.replace("<7x", f"<{len(x)}x")


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("width", [1024, 1021])
def test_large_results(width, dynamic):
    x = Dice("stream").array([5000, width])
    assert_matches(jit.load(graph_for(x, dynamic))(x, x[0]), x + x[0])


@pytest.mark.parametrize(("rows", "streams"), [(500, False), (5000, True)])
def test_only_large_results_are_streamed(rows, streams, weft_cli, tmp_path):
    graph = graph_for(np.zeros([rows, 1024], np.float32))
    text = emit_assembly(weft_cli, graph, "x86-64-v3", tmp_path).read_text()
    assert ("vmovntps" in text, "sfence" in text) == (streams, streams)
