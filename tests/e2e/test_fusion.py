"""What fuses, and that neither fusion nor the number of threads changes a bit."""

import re
import subprocess

import pytest

import cases
from benchmarks.workloads import WORKLOADS
from harness import jit
from harness.explanation import total

MANY_TASKS = ("conv_many_tiles", "sample_smooth", "resize_images", "elementwise_many", "chain_of")


@pytest.mark.parametrize("name", cases.names(prefix="fused"))
def test_one_kernel_and_nothing_stored(name, weft_cli, tmp_path):
    path = tmp_path / "case.mlir"
    path.write_text(cases.make(name).graph)
    explanation = subprocess.check_output([weft_cli, "explain", path], text=True)
    assert total(explanation, "kernels") == 1, explanation
    assert total(explanation, "stored intermediates") == 0, explanation


def test_bytes_saved_are_the_bytes_stored_without_fusion():
    problem = WORKLOADS["resize_pad_conv"].problem(c=4, h=5, w=6)
    fused, unfused = (
        jit.load(problem.graph(dynamic=True), fuse=fuse).explain(*problem.inputs)
        for fuse in (True, False)
    )
    resized_and_padded = 4 * 4 * (10 * 12 + 12 * 14)
    assert total(fused, "saved by fusion") == resized_and_padded
    assert total(unfused, "kernels") == 3
    assert f"stored intermediates: 2 ({resized_and_padded:,} bytes)" in unfused
    assert total(unfused, "saved by fusion") == 0


def test_what_is_stored_is_listed_with_a_reason():
    case = cases.make("chain_of_convs-planar-0")
    explanation = jit.load(case.graph).explain(*case.calls[0].inputs)
    listed = re.findall(r"case\.mlir:\d+:\d+: .* bytes, stored intermediate: \w+", explanation)
    assert len(listed) == total(explanation, "stored intermediates") > 0


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", ["pad_conv_9x9_out", "resize_pad_conv", "spatial_transformer"])
def test_memory_is_bounded_by_the_tile(name, dynamic, host):
    """As the program itself asks for it: no arena, and no more scratch for a larger image."""
    needs = []
    for h, w in (300, 1000), (600, 2000):
        few = {"n": 1} if name == "spatial_transformer" else {"c": 4}
        problem = WORKLOADS[name].problem(h=h, w=w, **few)
        needs.append(host.memory(problem.graph(dynamic), [x.numpy() for x in problem.inputs]))
    (arena, scratch), (larger_arena, larger_scratch) = needs
    assert arena == larger_arena == 0
    assert larger_scratch <= 1.25 * scratch <= 1 << 20


@pytest.mark.parametrize("name", cases.names(3, "unfused", ("fused", "chain")))
def test_fusion_changes_no_bit(name):
    case = cases.make(name)
    jit.assert_same_bits(case, jit.load(case.graph, fuse=False), jit.load(case.graph))


@pytest.mark.parametrize("name", cases.names(5, "threads", MANY_TASKS))
def test_threads_change_no_bit(name):
    case = cases.make(name)
    jit.assert_same_bits(case, *[jit.load(case.graph, threads=count) for count in (1, 2, 7)])
