"""Some cases of each family on the other targets, and the instructions that each target uses."""

import platform
import re
from pathlib import Path

import pytest

import cases
from benchmarks.workloads import WORKLOADS
from harness import jit
from harness.assembly import Toolchain, emit_assembly

AARCH64 = "aarch64-linux-gnu"
HAS_AVX512 = "avx512bw" in Path("/proc/cpuinfo").read_text()


@pytest.fixture(scope="session")
def aarch64(weft_cli, tmp_path_factory):
    return Toolchain(weft_cli, AARCH64, tmp_path_factory.mktemp("aarch64"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86-64 code")
@pytest.mark.parametrize("name", cases.names(one_in=10, salt="portable"))
def test_portable_fallback(name):
    jit.check(cases.make(name), target="x86-64")


@pytest.mark.parametrize("name", cases.names(one_in=8, salt="avx512"))
def test_the_other_vector_width(name, monkeypatch):
    """AVX2 where there is AVX-512. Elsewhere, AVX-512's schedule in this machine's instructions."""
    if HAS_AVX512:
        jit.check(cases.make(name), target="x86-64-v3")
    else:
        monkeypatch.setenv("WEFT_SCHEDULE_FOR", "x86-64-v4")
        jit.check(cases.make(name))


@pytest.mark.parametrize("name", cases.names(one_in=16, salt="aarch64"))
def test_aarch64(name, aarch64):
    aarch64.check(cases.make(name))


@pytest.mark.parametrize("name", cases.names(one_in=16, salt="guards"))
def test_every_buffer_against_guard_pages(name, host):
    """Outputs, constants, the arena and the scratch too, which Python cannot place."""
    host.check(cases.make(name))


VECTOR_FMA = {
    "x86-64-v3": r"vfn?m(add|sub)\d+ps\s.*%ymm",
    "x86-64-v4": r"vfn?m(add|sub)\d+ps\s.*%zmm",
    AARCH64: r"fml[as]\s+v\d+\.4s",
}
TOO_NEW = {"x86-64": r"%[yz]mm|vfmadd", "x86-64-v3": r"%zmm"}
KERNELS = ["warp_1080p", "warp_bicubic", "pad_conv_3x3", "pad_conv_9x9_out"]


def listing(weft_cli, workload, target, folder):
    graph = WORKLOADS[workload].problem(h=64, w=96).graph()
    return emit_assembly(weft_cli, graph, target, folder).read_text()


@pytest.mark.parametrize("target", VECTOR_FMA)
@pytest.mark.parametrize("workload", KERNELS)
def test_kernels_use_full_vectors_and_fma(workload, target, weft_cli, tmp_path):
    assert re.search(VECTOR_FMA[target], listing(weft_cli, workload, target, tmp_path))


@pytest.mark.parametrize("target", TOO_NEW)
@pytest.mark.parametrize("workload", KERNELS)
def test_kernels_stay_within_their_target(workload, target, weft_cli, tmp_path):
    text = listing(weft_cli, workload, target, tmp_path)
    assert re.search(r"mulps|vfmadd\d+ps", text)
    assert not re.search(TOO_NEW[target], text)
    assert not re.search(r"call.*\b(fma|floor|roundeven|rint|nearbyint)f?\b", text)
