"""What `weft compile` writes and refuses, and `weft run` and `weft bench` on its libraries."""

import os
import platform
import re
import resource
import shutil
import subprocess

import numpy as np
import pytest

from command_line import MASKED_SUM, PAD_CONV, SUM_AND_DIFFERENCE, CommandLine, sample
from harness.gpu import assemble
from harness.library import GAIN, IMAGE, assert_is_net, compile_library, needed, net

LOSS = """\
func.func @loss(%x: tensor<?xf32> {weft.name = "x"}) -> (tensor<f32> {weft.name = "y"}) {
  %square = weft.mul %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %y = weft.sum %square : (tensor<?xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
"""
A = sample(np.float32, (2, 3))


@pytest.fixture
def weft(weft_cli, tmp_path):
    weft = CommandLine(weft_cli, tmp_path)
    weft.write("pair.mlir", SUM_AND_DIFFERENCE)
    weft.write("a.npy", A)
    return weft


@pytest.fixture
def pair(weft):
    compile_library(weft, "pair.mlir", "-o", "libpair.so", "--target", "generic")
    return weft.folder / "libpair.so"


def run_net(weft, library):
    inputs = "-i", weft.write("image.npy", IMAGE), "-i", weft.write("gain.npy", GAIN)
    weft.succeeds("run", library, *inputs, "-o", "features.npy", "-o", "mean.npy")
    assert_is_net(np.append(weft.load("features.npy"), weft.load("mean.npy")))


@pytest.mark.parametrize(
    ("options", "start", "header"),
    [
        ("-o libp.so.1.2", b"\x7fELF", "libp.h"),
        ("-o libp.a", b"!<arch>", "libp.h"),
        ("-o p.bin --emit static --header q.hpp", b"!<arch>", "q.hpp"),
        ("-o p.ll", b"; ModuleID", None),
    ],
)
def test_the_kind_follows_from_the_name(weft, options, start, header):
    before = set(os.listdir(weft.folder))
    compile_library(weft, "pair.mlir", "--target", "generic", *options.split())
    name = options.split()[1]
    assert set(os.listdir(weft.folder)) - before == {name, header} - {None}
    assert (weft.folder / name).read_bytes().startswith(start)
    assert not header or "int p_run(" in (weft.folder / header).read_text()


def test_a_failure_writes_neither_file(weft, pair):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    weft.write("bad.mlir", SUM_AND_DIFFERENCE.replace("weft.sub", "weft.nothing"))
    weft.write("libmine.h", "int mine;\n")
    for arguments, message in [
        ("bad.mlir -o libpair.so", "weft.nothing"),
        ("pair.mlir -o libpair.so --target riscv64", "unknown target 'riscv64'"),
        ("pair.mlir -o libpair.so --header absent/pair.h", "absent/pair.h: cannot write"),
        ("pair.mlir -o libpair.so --header libpair.so", "got the same file"),
        ("pair.mlir -o libpair.so --header pair.mlir", "got the model itself"),
        ("pair.mlir -o libmine.so", "libmine.h: exists, and Weft did not write it"),
    ]:
        assert message in weft.fails("compile", *arguments.split())
    assert "too large" in weft.fails("compile", "pair.mlir", "-o", "libpair.so", preexec_fn=limit)


def test_a_long_compile_shows_progress(weft):
    """The model comes through a pipe, and only after the first line."""
    command = [weft.binary, "compile", "/dev/stdin", "-o", weft.folder / "libslow.so"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as slow:
        assert slow.stderr.readline() == "weft: compiling /dev/stdin: 2 s\n"
        slow.communicate(SUM_AND_DIFFERENCE)
    assert slow.returncode == 0 and (weft.folder / "libslow.h").exists()


def test_run_and_bench_take_a_library_of_any_name(weft):
    compile_library(weft, weft.write("net.onnx", net()), "-o", "libnet.so", "--target", "host")
    (weft.folder / "libnet.so").rename(weft.folder / "renamed")
    run_net(weft, "renamed")
    compile_library(weft, weft.write("blur.mlir", PAD_CONV), "-o", "libblur.so", "--target", "host")
    report = weft.succeeds("bench", "libblur.so", "--runs", "3", "--threads", "2")
    assert re.fullmatch(r"load: \S+ ms\nrun: \S+ ms \(median of 3; .*\)\n", report)


def test_masked_tensors(weft):
    compile_library(weft, weft.write("masked.mlir", MASKED_SUM), "-o", "libmasked.so")
    weft.write("mask.npy", A > 10)
    weft.write("scale.npy", np.float32(3))
    inputs = [f"-i{name}.npy" for name in ["a", "mask", "scale", "a", "mask"]]
    printed = weft.succeeds("run", "libmasked.so", *inputs)
    assert (
        printed == weft.succeeds("run", "masked.mlir", *inputs) and "[--, --, 29.0000]" in printed
    )


@pytest.mark.parametrize(
    ("option", "more", "expected"),
    [
        ("--grad", [], "x.grad: f32[2]\n[2, -6]\n"),
        ("--value-and-grad", [], "y: f32[]\n10\nx.grad: f32[2]\n[2, -6]\n"),
        ("--vjp", ["-i", "y.grad=dy.npy"], "x.grad: f32[2]\n[1, -3]\n"),
    ],
)
def test_a_library_holds_gradients(weft, option, more, expected):
    compile_library(
        weft, weft.write("loss.mlir", LOSS), option, "-o", "libloss.so", "--target=host"
    )
    weft.write("x.npy", np.array([1, -3], np.float32))
    weft.write("dy.npy", np.float32(0.5))
    assert weft.succeeds("run", "libloss.so", "-i", "x.npy", *more) == expected
    assert "} x_grad;" in (weft.folder / "libloss.h").read_text()


def test_cuda(weft):
    gpu = weft.write("net.onnx", net()), "--target", "sm_80"
    compile_library(weft, *gpu, "--device", "cuda-emulated", "-o", "libemulated.so")
    run_net(weft, "libemulated.so")

    compile_library(weft, *gpu, "-o", "libreal.so")
    library = weft.folder / "libreal.so"
    assert needed(library) <= {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2"}
    assert "Its data is on cuda:0" in (weft.folder / "libreal.h").read_text()
    assert assemble(re.search(rb"\.version [^\0]*", library.read_bytes())[0].decode(), "sm_90")
    if not shutil.which("nvidia-smi"):
        assert "libreal.so: cannot load the CUDA driver" in weft.fails("run", "libreal.so")


def test_inputs_are_checked(weft, pair):
    for array, message in [
        (A.astype(np.int32), "b.npy: input 'b': expected f32[2, ?], got i32[2, 3]"),
        (A[0], "b.npy: input 'b': expected f32[2, ?], got f32[3]"),
        (A.T, "b.npy: input 'b': expected shape [2, ?], got [3, 2]"),
    ]:
        assert weft.fails("run", pair, "-i", "a.npy", "-i", weft.write("b.npy", array)) == message


def test_what_is_no_library_for_this_machine_is_refused(weft, pair):
    other = "aarch64" if platform.machine() == "x86_64" else "x86_64"
    for name, target in [("libforeign.so", other), ("libpair.a", "host"), ("pair.o", "host")]:
        compile_library(weft, "pair.mlir", "-o", name, "--target", target)
    whole = pair.read_bytes()
    note = b"TFEWWeft\0\0\0\0"
    weft.write("newer.so", whole.replace(note + b"\1", note + b"\7"))
    weft.write("half.so", whole[: len(whole) // 2])
    weft.write("start.so", whole[:40])
    weft.write("text.so", "func.func")
    for name, message in [
        ("libforeign.so", "expected a library for this machine, which is "),
        ("libpair.a", "got a static library"),
        ("pair.o", "got an object file"),
        ("newer.so", "expected a library of ABI version 1, got version 7"),
        ("half.so", "the library is cut short"),
        ("start.so", "the library is cut short"),
        ("text.so", "got a file that is not ELF"),
        ("absent.so", "cannot read: No such file"),
        (str(weft.binary), "got some other library or program"),
    ]:
        refusal = weft.fails("run", name)
        assert refusal.startswith(f"{name}: ") and message in refusal


def test_a_library_takes_no_options_of_the_compiler(weft, pair):
    assert "give --target to 'weft compile'" in weft.fails("run", pair, "--target", "host")
    assert "gradients" in weft.fails("bench", pair, "--grad")
    assert "only run and bench take a library" in weft.fails("explain", pair)
