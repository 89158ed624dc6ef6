"""The instructions in the benchmarks' kernels, at the sizes that a GPU gets, and their spills."""

import functools
import re

import pytest

import cases
from benchmarks.gpu.rows import ROWS
from harness import gpu, jit
from harness.catalog import Dice
from harness.explanation import total
from harness.trace import trace

VECTOR = r"(v4\.[bf]32|v2\.b64)"
FLOAT_ATOMIC = r"\b(atom|red)\.\S*\b(b?f16(x2)?|f32|f64)\b"


@functools.cache
def row_ptx(name, dynamic=False):
    row = ROWS[name]
    return gpu.emit_ptx(row.problem("meta").graph(dynamic), "--target", "sm_80", *row.options)


def case_ptx(name, *options):
    return gpu.emit_ptx(cases.make(name).graph, "--target", "sm_80", *options)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", ROWS)
def test_benchmark_kernels_spill_nothing(name, dynamic):
    ptx = row_ptx(name, dynamic)
    assert not re.search(FLOAT_ATOMIC, ptx)
    spills = {architecture: gpu.assemble(ptx, architecture) for architecture in gpu.ARCHITECTURES}
    assert {size for kernels in spills.values() for size in kernels.values()} == {0}, spills


def test_a_spill_shows():
    """A conv's sums alone take more registers than it is allowed here."""
    unbounded = re.sub(
        r"\.(reqntid|maxntid|minnctapersm|maxnreg) .*", "", row_ptx("pad_conv_3x3-f16")
    )
    assert any(gpu.assemble(unbounded, "sm_80", "--maxrregcount", "32").values())


def test_ptxas_can_refuse():
    with pytest.raises(AssertionError, match="ptxas refuses"):
        gpu.assemble(row_ptx("to_image-f32").replace("st.global", "st.nowhere"), "sm_90")


@pytest.mark.parametrize("dtype", ["f32", "f16", "f64"])
@pytest.mark.parametrize("dynamic", [False, True])
def test_maps_load_and_store_whole_vectors(dtype, dynamic):
    x = Dice("vectors").array([300, 1024], dtype)
    case = trace(lambda w, x: w.maximum(w.neg(x), x), [x], dynamic=dynamic)
    ptx = gpu.emit_ptx(case.graph, "--target", "sm_80")
    assert re.search(rf"ld\.global\S*\.{VECTOR}", ptx)
    assert re.search(rf"st\.global\S*\.{VECTOR}", ptx)


@pytest.mark.parametrize("name", ["to_image-f32", "masked_softmax-f32"])
def test_benchmarks_store_whole_vectors(name):
    assert re.search(rf"st\.global\S*\.{VECTOR}", row_ptx(name))


@pytest.mark.parametrize("name", [name for name in ROWS if name.startswith("masked")])
def test_reductions_shuffle_and_load_whole_vectors(name):
    assert "shfl.sync" in row_ptx(name)
    assert re.search(rf"ld\.global\S*\.{VECTOR}", row_ptx(name))


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("name", ["tiled_conv-{}-deep-channels_last", "tiled_matmul-{}-aligned"])
def test_halves_run_on_tensor_cores(name, dtype):
    ptx = case_ptx(name.format(dtype))
    assert re.search(r"cp\.async\.c[ag]\.shared\.global", ptx)
    assert "ldmatrix.sync" in ptx
    assert f"mma.sync.aligned.m16n8k16.row.col.f32.{dtype}.{dtype}.f32" in ptx


@pytest.mark.parametrize("name", ["tiled_conv-f32-deep-planar", "tiled_matmul-f32-aligned"])
def test_tf32_only_by_option(name):
    assert not re.search(r"\.tf32|mma\.sync", case_ptx(name))
    assert "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32" in case_ptx(name, "--tf32")


@pytest.mark.parametrize("name", ["tiled_crowd_index_sum-0-False", "adjoint_resize-half_pixel"])
def test_scatters_use_no_float_atomics(name):
    assert re.search(FLOAT_ATOMIC, "atom.global.add.noftz.f16x2 %r1, [%rd1], %r2;")
    assert not re.search(FLOAT_ATOMIC, case_ptx(name))


@pytest.mark.parametrize("name", [name for name in ROWS if "pad_conv" in name and "tf" not in name])
def test_pad_and_resize_are_not_stored_before_a_conv(name):
    """By the explanation, and by what the kernels write."""
    problem = ROWS[name].problem("cpu", small=True)
    model = jit.load(problem.graph(), device="cuda-emulated")
    explanation = model.explain(*problem.inputs)
    assert (total(explanation, "kernels"), total(explanation, "stored intermediates")) == (1, 0)
    model(*problem.inputs)  # The filter is packed by now.
    before = gpu.count("bytes_stored")
    result = model(*problem.inputs)
    assert gpu.count("bytes_stored") - before == result.nbytes
