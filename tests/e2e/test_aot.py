"""Libraries from `weft compile`, as C programs use them."""

import os
import platform
import re
import signal
from pathlib import Path

import numpy as np
import pytest

from command_line import CommandLine, copy_graph
from harness.library import (
    GAIN,
    IMAGE,
    PROGRAMS,
    assert_is_net,
    build,
    compile_library,
    cpu_of_checked_run,
    needed,
    net,
    run,
    run_host,
    symbols,
)

FUNCTIONS = ["abi_version", "cpu", "last_error", "load", "plan", "program", "run", "unload"]
EXPORTS = {f"net_{function}" for function in FUNCTIONS}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86-64 code")


def in_folder(weft_cli, folder):
    folder.mkdir(exist_ok=True)
    weft = CommandLine(weft_cli, folder)
    weft.write("net.onnx", net())
    return weft


@pytest.fixture
def weft(weft_cli, tmp_path):
    return in_folder(weft_cli, tmp_path)


@pytest.fixture(scope="module")
def shared(weft_cli, tmp_path_factory):
    """The default library, written with no compiler, linker or folder for temporary files."""
    weft = in_folder(weft_cli, tmp_path_factory.mktemp("shared"))
    compile_library(weft, "net.onnx", "-o", "libnet.so", env={"PATH": "", "TMPDIR": "/absent"})
    return weft.folder / "libnet.so"


@pytest.fixture(scope="module")
def program(shared):
    return build(shared.with_name("host"), PROGRAMS / "host.c", shared)


def capped(cpu):
    return {"env": os.environ | {"WEFT_MAX_CPU": cpu}}


@on_x86
def test_the_best_code_that_the_cpu_runs_is_chosen(program):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx2 = "x86-64-v3" if {"avx2", "fma", "bmi2"} <= flags else "x86-64"
    avx512 = {f"avx512{part}" for part in ["f", "bw", "cd", "dq", "vl"]} <= flags
    assert cpu_of_checked_run(program) == ("x86-64-v4" if avx512 else avx2)
    assert cpu_of_checked_run(program, **capped("x86-64-v3")) == avx2
    assert cpu_of_checked_run(program, **capped("x86-64-v2")) == "x86-64"
    assert b"WEFT_MAX_CPU: expected x86-64, " in run_host(
        program, "values", status=1, **capped("avx")
    )
    # The last has AVX2, under a system that does not save its registers.
    for cpu, chosen in [
        ("qemu64", "x86-64"),
        ("Haswell", "x86-64-v3"),
        ("Haswell,-xsave", "x86-64"),
    ]:
        assert cpu_of_checked_run(program, "qemu-x86_64", "-cpu", cpu) == chosen


@on_x86
def test_a_named_cpu_is_required(weft):
    compile_library(weft, "net.onnx", "-o", "libnet.so", "--target", "haswell")
    program = build(weft.folder / "host", PROGRAMS / "host.c", weft.folder / "libnet.so")
    assert cpu_of_checked_run(program, "qemu-x86_64", "-cpu", "Haswell") == "haswell"
    message = run_host(program, "values", "qemu-x86_64", "-cpu", "Nehalem", status=1)
    assert b"the library was compiled for haswell, and this CPU lacks avx\n" in message


def test_mistakes_give_a_status_and_a_message(program):
    lines = run_host(program, "mistakes").decode().splitlines()
    expected = [
        "3 the header is for other inputs or outputs than the library's",
        "3 expected the signature from a header of ABI version 1, got version 2",
        "1 expected 0 or more threads, got -1",
        "1 expected a place for the handle, got a null pointer",
        "1 expected a handle, got a null pointer",
        "1 expected the inputs, got a null pointer",
        "1 expected the outputs, got a null pointer",
        r"1 input 'image': expected shape \[\?, 3, \?, 12\], got \[2, 4, 45, 12\]",
        r"1 input 'image': expected sizes of 0 or more .* got \[2, 3, -1, 12\]",
        r"1 input 'image': expected sizes of 0 or more and under 2\^63 bytes",
        "1 node '/stem/conv'",
        "1 .*batch.* 2.* 3",
        "1 input 'image': expected data for shape .* got a null pointer",
        "1 output 'features': expected room for 83968 bytes, got 83967",
        "1 output 'mean': expected memory of its own, but it overlaps input 'gain'",
        "0 ok",
        r"1 expected an arena of \d+ bytes or more, got 64",
    ]
    for line, pattern in zip(lines, expected, strict=True):
        assert re.match(pattern, line)


def test_a_call_in_its_arena_allocates_nothing(shared):
    sources = PROGRAMS / "host.c", PROGRAMS / "allocations.c"
    program = build(shared.with_name("counting"), *sources, shared)
    with_arena, without = map(int, run_host(program, "arena").split())
    assert with_arena == 0 < without


def test_threads_pools_and_forks(program):
    assert run_host(program, "threads") == b""


def test_it_can_be_closed_and_opened_again(shared):
    run(build(shared.with_name("reload"), PROGRAMS / "reload.c"), shared)


def test_it_needs_only_libc_and_exports_only_its_own_names(shared):
    assert {"libc.so.6"} <= needed(shared) <= {"libc.so.6", "libm.so.6", "libpthread.so.0"}
    assert symbols(shared, "--dynamic", "--defined-only") == EXPORTS
    assert not re.search(rb"undefined|not found", run("ldd", "-r", shared))
    segments = run("llvm-readelf-22", "--segments", shared).decode()
    assert re.search(r"GNU_STACK .* RW ", segments) and "RWE" not in segments


@pytest.mark.parametrize("tool", ["strip", "llvm-strip-22"])
def test_it_can_be_stripped(shared, program, tmp_path, tool):
    run(tool, shared, "-o", tmp_path / "libnet.so")
    assert cpu_of_checked_run(program, env={"LD_PRELOAD": str(tmp_path / "libnet.so")})


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "sm_90"])
def test_the_runtime_adds_under_200_kb(weft, target):
    weft.write("copy.mlir", copy_graph("4xf32"))
    compile_library(weft, "copy.mlir", "-o", "libcopy.so", "--target", target)
    assert (weft.folder / "libcopy.so").stat().st_size < 200_000


@pytest.mark.parametrize(
    ("name", "compiler"),
    [("libnet.a", ["gcc"]), ("net.o", ["clang-22", "-fuse-ld=lld", "-static"])],
)
def test_static_libraries_and_objects(weft, name, compiler):
    compile_library(weft, "net.onnx", "-o", name, "--header", "libnet.h", "--target", "host")
    library = weft.folder / name
    assert symbols(library, "--extern-only", "--defined-only") == EXPORTS
    assert cpu_of_checked_run(
        build(weft.folder / "host", PROGRAMS / "host.c", library, "-lm", compiler=compiler)
    )


@pytest.mark.parametrize("name", ["libnet.so", "libnet.a"])
def test_aarch64(weft, name):
    compile_library(weft, "net.onnx", "-o", name, "--target", "aarch64-linux-gnu")
    compiler = ["clang-22", "--target=aarch64-linux-gnu", "-fuse-ld=lld"]
    inputs = PROGRAMS / "host.c", weft.folder / name, "-lm"
    program = build(weft.folder / "host", *inputs, compiler=compiler)
    qemu = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"
    assert cpu_of_checked_run(program, *qemu, "-cpu", "cortex-a53") == "generic"
    if name == "libnet.so":
        run(
            *qemu,
            build(weft.folder / "reload", PROGRAMS / "reload.c", compiler=compiler),
            inputs[1],
        )
        compile_library(weft, "net.onnx", "-o", name, "--target", "neoverse-n1")
        assert cpu_of_checked_run(program, *qemu, "-cpu", "neoverse-n1") == "neoverse-n1"
        message = run_host(program, "values", *qemu, "-cpu", "cortex-a53", status=1)
        assert b"compiled for neoverse-n1, and this CPU lacks fullfp16" in message


TWO_MODELS = r"""
#include "libnet.h"
#include "libNet.h"
#include "weft/runtime.h"
#include <stdio.h>
#include <string.h>

static float image[2 * 3 * 45 * 12], gain[2], results[2 * 32 * 41 * 8 + 1];

#define CALL(name, SIGNATURE, height) { \
    name##_handle *model; \
    name##_inputs in = {{image, {2, 3, height, 12}}, {gain, {2, 1, 1, 1}}}; \
    name##_outputs out = {{results, sizeof results - 4, {0}}, {results + 2 * 32 * 41 * 8, 4}}; \
    if (!name##_load(&model, SIGNATURE, NULL) && !name##_run(model, &in, &out, NULL)) \
      fwrite(results, sizeof results, 1, stdout); \
  }

int main(void) {
  if (!fread(image, sizeof image, 1, stdin) || !fread(gain, sizeof gain, 1, stdin))
    return 1;
  CALL(net, NET_SIGNATURE, 45)
  CALL(Net, Net_SIGNATURE, 45)
  CALL(Net, Net_SIGNATURE, -1)
  return strlen(net_last_error()) != 0 || strlen(Net_last_error()) == 0;
}
"""


@pytest.mark.parametrize("kind", ["so", "a"])
def test_two_libraries_in_one_program(weft, kind):
    weft.write("other.onnx", net(seed=2))
    for model, name in [("net.onnx", "net"), ("other.onnx", "Net")]:
        compile_library(weft, model, "-o", f"lib{name}.{kind}", "--target", "host")
    source = weft.folder / weft.write("two.c", TWO_MODELS)
    flags = (
        "-I",
        PROGRAMS.parents[2] / "runtime/include",
        "-L",
        weft.folder,
        "-lnet",
        "-lNet",
        "-lm",
    )
    program = build(weft.folder / "two", source, *flags)
    output = run(program, input=IMAGE.tobytes() + GAIN.tobytes())
    for seed, values in enumerate(np.frombuffer(output, np.float32).reshape(2, -1), 1):
        assert_is_net(values, seed)


def test_the_bytes_depend_on_no_folder_or_number_of_cores(shared, weft_cli, tmp_path):
    def disturb():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.close(0)

    weft = in_folder(weft_cli, tmp_path / "else where")
    compile_library(weft, weft.folder / "net.onnx", "-o", "../libnet.so", preexec_fn=disturb)
    for name in ["libnet.so", "libnet.h"]:
        assert (tmp_path / name).read_bytes() == shared.with_name(name).read_bytes()


@pytest.mark.parametrize("name", ["libwarp.a", "warp.o"])
def test_messages_in_the_code_name_no_folder(weft, name):
    graph = """func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
      %z = weft.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      return %z : tensor<?xf32>
    }"""
    original = weft.folder / weft.write("warp.mlir", graph)
    contents = []
    for model in [original, "warp.mlir"]:
        compile_library(weft, model, "-o", name, "--target", "generic")
        contents.append((weft.folder / name).read_bytes())
    assert contents[0] == contents[1] and b"warp.mlir:" in contents[0]
