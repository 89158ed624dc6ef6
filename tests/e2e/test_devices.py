"""Devices from Python and the command line, on the stand-in CUDA driver."""

import ctypes.util
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import weft
from command_line import MASKED_SUM, PAD_CONV, SUM_AND_DIFFERENCE, CommandLine, copy_graph, sample
from gradients.graphs import differentiate, write
from harness import gpu, jit
from harness.compare import assert_matches
from harness.memory import place

EMULATED = ["--device", "cuda-emulated"]
PAIR = ["pair.mlir", "-i", "a.npy", "-i", "b.npy"]
A, B = sample(np.float32, (2, 3)), np.full((2, 3), 0.5, np.float32)

THERE_AND_BACK = """\
!t = {type}
func.func @trip(%x: !t {{weft.name = "x", weft.device = "cpu"}}) -> (!t {{weft.name = "y"}}) {{
  %first = weft.to %x device = "cuda" non_blocking : (!t) -> !t
  %negated = weft.neg %first : (!t) -> !t
  %second = weft.to %negated device = "cuda:1" : (!t) -> !t
  %squared = weft.mul %second, %second : (!t, !t) -> !t
  %y = weft.to %squared device = "cpu" : (!t) -> !t
  return %y : !t
}}
"""


@pytest.fixture
def cli(weft_cli, tmp_path):
    cli = CommandLine(weft_cli, tmp_path)
    cli.write("pair.mlir", SUM_AND_DIFFERENCE)
    cli.write("blur.mlir", PAD_CONV)
    cli.write("trip.mlir", THERE_AND_BACK.format(type="tensor<2x?xf32>"))
    cli.write("a.npy", A)
    cli.write("b.npy", np.asfortranarray(B))
    return cli


def layouts(x):
    for layout in "row_major", "column_major", "cropped", "reversed", "misaligned":
        yield place(x, layout, at_end=True), x
    if not np.ma.isMaskedArray(x):
        yield (np.broadcast_to(x[:1], x.shape),) * 2
        yield (x[:, :0],) * 2


def test_arrays_reach_the_gpu_with_their_strides():
    model, x = jit.load(copy_graph("?x?xf32"), device="cuda-emulated"), sample(np.float32)
    for placed, values in layouts(x):
        assert_matches(model(placed), values)
    before = gpu.count("bytes_to_device")
    model(np.broadcast_to(x[:1], (100, 5)))
    assert gpu.count("bytes_to_device") - before == 5 * 4


@pytest.mark.parametrize("masked", [False, True])
def test_strided_and_masked_tensors_go_through_two_gpus(masked):
    x = sample(np.float32)
    spelling = "!weft.masked<?x?xf32>" if masked else "tensor<?x?xf32>"
    model = jit.load(THERE_AND_BACK.format(type=spelling), device="cuda-emulated")
    before = gpu.count("bytes_between_devices")
    for placed, values in layouts(np.ma.masked_where(x % 2 == 0, x) if masked else x):
        y = model(placed)
        assert_matches(np.ma.filled(y, -1), np.ma.filled(values * values, -1))
    assert gpu.count("bytes_between_devices") > before
    jit.assert_verifies(model, [(x, x[0] > 9) if masked else x])


def test_masks_that_differ_on_the_gpu_fail_that_call_alone():
    model = jit.load(MASKED_SUM, device="cuda-emulated")
    with pytest.raises(weft.Error, match="mask"):
        model((A, A > 9), np.float32(2), (B, A > 20))
    total, _ = model((A, A > 9), np.float32(2), (B, A > 9))
    assert_matches(total.filled(-1), np.where(A > 9, A + B, -1))


SCALED = """
!t = tensor<3xf32>
func.func @scaled(%x: !t, %s: tensor<f32> {weft.device = "cpu"}) -> tensor<f32> {
  %c = weft.constant dense<[1.0, 2.0, 3.0]> : !t
  %weights = weft.mul %c, %s : (!t, tensor<f32>) -> !t
  %terms = weft.mul %x, %weights : (!t, !t) -> !t
  %sum = weft.sum %terms : (!t) -> tensor<f32>
  %y = weft.mul %sum, %s : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
"""


def test_what_is_made_of_cpu_scalars_goes_with_gpu_tensors_and_their_gradients():
    x, s = np.float32([1, 10, 100]), np.array(2, np.float32)
    assert jit.load(SCALED, device="cuda-emulated")(x, s) == 4 * 321
    vjp = jit.load(differentiate(SCALED), device="cuda-emulated")
    dx, ds = vjp(x, s, np.array(1, np.float32))
    assert (dx.tolist(), ds) == ([4, 8, 12], 4 * 321)


def test_sizes_come_from_the_cpu():
    def padded(w, x, pads):
        return w.pad(x, low=w.items(pads), high=[0, 0])

    inputs = [A, np.array([1, 2], np.int64)]
    model = jit.load(write(padded, inputs), device="cuda-emulated")
    assert_matches(model(*inputs), np.pad(A, [(1, 0), (2, 0)]))
    assert "f32[3, 5]" in model.explain(*inputs)


def normal(*shapes):
    random = np.random.default_rng(0)
    return [random.standard_normal(shape, np.float32) for shape in shapes]


@pytest.mark.parametrize(
    ("op", "inputs", "cotangent"),
    [
        ("conv", normal((1, 16, 6, 6), (16, 16, 3, 3)), (1, 16, 4, 4)),
        ("matmul", normal((16, 24), (24, 32)), (16, 32)),
    ],
    ids=["conv", "matmul"],
)
def test_only_tf32_on_a_gpu_widens_the_tolerance(op, inputs, cotangent):
    forward = write(lambda w, *operands: w.op(op, *operands), inputs)
    for graph, arrays in (forward, inputs), (differentiate(forward), inputs + normal(cotangent)):
        exact = jit.load(graph, tf32=True).verify(*arrays)
        rounded = jit.load(graph, device="cuda-emulated", tf32=True).verify(*arrays)
        for tight, wide in zip(exact, rounded, strict=True):
            assert tight.passed and wide.passed
            assert tight.tolerance < 1e-3 < wide.tolerance < 0.2
        assert any(c.max_error > 1e-3 for c in rounded)
    (plain,) = jit.load(forward, device="cuda-emulated").verify(*inputs)
    assert plain.passed and plain.tolerance < 1e-3


@pytest.mark.parametrize(("error", "status"), [(0.9 * 2**-10, 0), (1.1 * 2**-10, 1)])
def test_the_tolerance_of_tf32_is_that_of_two_roundings(cli, error, status):
    ones = np.ones((4, 4), np.float32)
    cli.write("product.mlir", write(lambda w, x: w.matmul(x, x), [ones]))
    files = ["-i", cli.write("x.npy", ones), "--check", cli.write("y.npy", ones * 4 * (1 + error))]
    assert cli.call("verify", "product.mlir", *EMULATED, "--tf32", *files).returncode == status
    assert "verification failed" in cli.fails("verify", "product.mlir", *EMULATED, *files)


def test_a_gpu_may_add_repeated_entries_in_any_order():
    # In order, each small term is lost beside the 1.
    inputs = [np.float32([1, 2**-25, 2**-25, 2**-25, 5]), np.int32([0, 0, 0, 0, 1])]
    graph = write(lambda w, x, places: w.index_sum(x, places, axis=0, sizes=[2]), inputs)
    (on_cpu,), (on_gpu,) = (
        jit.load(graph, device=device).verify(*inputs) for device in ("cpu", "cuda-emulated")
    )
    assert on_cpu.passed and on_cpu.tolerance == 0
    assert on_gpu.passed and on_gpu.max_error == 2**-23 and on_gpu.tolerance < 2**-21


FAILS_AND_GOES_ON = """
import numpy as np, weft
a = np.ones((2, 1 << 16), np.float32)
try:
    weft.load("pair.mlir", device="cuda-emulated")(a, a)
except weft.Error as error:
    print(error)
assert weft.load("pair.mlir")(a, a)[0][0, 0] == 2
"""


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("DRIVER_VERSION", "10020", r"driver.*10\.2"),
        ("CAPABILITY", "75", r"7\.5|sm_75"),
        ("DEVICES", "0", "CUDA_ERROR_NO_DEVICE"),
        ("MEMORY", "800000", r"input 'b': .*memory"),
    ],
)
def test_an_unfit_gpu_is_an_error_and_the_process_goes_on(cli, variable, value, cause):
    done = subprocess.run(
        [sys.executable, "-c", FAILS_AND_GOES_ON],
        env=os.environ | {f"WEFT_EMULATOR_{variable}": value},
        cwd=cli.folder,
        capture_output=True,
        text=True,
        check=True,
    )
    assert re.search(cause, done.stdout), done.stdout


@pytest.mark.parametrize(("device", "cause"), [("cuda-emulated:7", "7"), ("tpu", "'tpu'")])
def test_load_refuses_a_device_that_is_not_there(device, cause):
    with pytest.raises(weft.Error, match=cause):
        jit.load(SUM_AND_DIFFERENCE, device=device)


def test_cuda_says_what_is_missing(cli):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    message = cli.fails("run", *PAIR, "-o", "sum=s.npy", "--device", "cuda", env=hidden)
    assert ("CUDA" if ctypes.util.find_library("cuda") else "libcuda.so.1") in message


def test_the_stand_in_is_sought_beside_the_library(cli):
    (library,) = (gpu.BUILD / "lib").glob("libweft.so.*.*.*")
    moved = os.environ | {"LD_PRELOAD": shutil.copy(library, cli.folder)}
    result = cli.call("run", *PAIR, *EMULATED, env=moved)
    assert result.returncode == 1
    assert f"{cli.folder}/libweft_cuda_emulator.so, which is missing" in result.stderr.decode()


def test_run_copies_files_to_the_device_and_back(cli):
    cli.succeeds("run", *PAIR, "--device", "cuda-emulated:1", "-o", "s.npy", "-o", "d.npy")
    assert_matches(cli.load("s.npy"), A + B)
    assert_matches(cli.load("d.npy"), A - B)
    assert cli.succeeds("run", *PAIR, *EMULATED) == cli.succeeds("run", *PAIR)
    cli.write("b.npy", B.T)
    assert cli.fails("run", *PAIR, *EMULATED).startswith("b.npy: input 'b': expected shape")


def test_verify_and_bench_take_a_device(cli):
    assert cli.succeeds("verify", "blur.mlir", *EMULATED).startswith("y: ok")
    report = cli.succeeds("bench", "trip.mlir", "-i", "a.npy", "--runs", "2", *EMULATED)
    assert "median of 2" in report and "say nothing about a real one" in report


def test_explain_gives_devices_and_copies_without_a_driver(cli):
    text = cli.succeeds("explain", "trip.mlir", "-i", "a.npy")
    assert re.findall(r"^\w+ \d: .*", text, re.MULTILINE) == [
        "copy 1: cpu to cuda:0, non-blocking",
        "kernel 1: neg (on cuda:0)",
        "copy 2: cuda:0 to cuda:1",
        "kernel 2: mul (on cuda:1)",
        "copy 3: cuda:1 to cpu",
    ]
    assert "kernels: 2\ncopies between devices: 3 (72 bytes)\n" in text
    blur = cli.succeeds("explain", "blur.mlir", "--device", "cuda:3")
    assert "set-up 1: pack the filter of conv (on cpu)\n" in blur
    assert "set-up 2: cpu to cuda:3\n" in blur and "kernel 1: pad, conv (on cuda:3)\n" in blur
    assert "(on " not in cli.succeeds("explain", "blur.mlir")


@pytest.mark.parametrize(
    ("options", "target"), [("--device cuda", "sm_80"), ("--target sm_90", "sm_90")]
)
def test_compile_writes_ptx_without_a_driver(cli, options, target):
    ptx = cli.succeeds("compile", "pair.mlir", "--emit", "ptx", *options.split())
    assert f".target {target}" in ptx and ".entry" in ptx
