"""A small ONNX model, and C programs that use the libraries from `weft compile`."""

import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness import onnx_runtime

PROGRAMS = Path(__file__).parents[1] / "aot"
STRICT = ["-Wall", "-Wextra", "-Werror"]

_random = np.random.default_rng(0)
# Those of host.c.
IMAGE = _random.standard_normal((2, 3, 45, 12), np.float32)
GAIN = np.array([0.5, -2], np.float32).reshape(2, 1, 1, 1)


def onnx_model(nodes, inputs, outputs, weights=None):
    """`inputs` and `outputs` map names to a dtype and a shape. Gives the file's bytes."""

    def describe(tensors):
        return [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(d)), shape)
            for name, (d, shape) in tensors.items()
        ]

    constants = [numpy_helper.from_array(value, name) for name, value in (weights or {}).items()]
    graph = helper.make_graph(nodes, "test", describe(inputs), describe(outputs), constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    onnx.checker.check_model(model)
    return model.SerializeToString()


def net(seed=1):
    random = np.random.default_rng(seed)
    return onnx_model(
        [
            helper.make_node("Conv", ["image", "w1", "b1"], ["c1"], "/stem/conv"),
            helper.make_node("Relu", ["c1"], ["r1"]),
            helper.make_node("Conv", ["r1", "w2"], ["c2"], "/body/conv"),
            helper.make_node("Mul", ["c2", "gain"], ["features"]),
            helper.make_node("ReduceMean", ["features"], ["mean"], keepdims=0),
        ],
        {"image": ("f4", ["batch", 3, "height", 12]), "gain": ("f4", ["batch", 1, 1, 1])},
        {"features": ("f4", ["batch", 32, None, 8]), "mean": ("f4", [])},
        {
            "w1": random.standard_normal((17, 3, 3, 3), np.float32) / 5,
            "b1": random.standard_normal(17, np.float32),
            "w2": random.standard_normal((32, 17, 3, 3), np.float32) / 12,
        },
    )


def assert_is_net(values, seed=1):
    """`values` are both outputs for IMAGE and GAIN, one after the other."""
    expected = np.append(*onnx_runtime.load(net(seed))(IMAGE, GAIN))
    np.testing.assert_allclose(values, expected, rtol=1e-4, atol=1e-4)


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=120, **options)
    assert done.returncode == status, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout if status == 0 else done.stderr


def compile_library(weft, *arguments, **options):
    """On a busy machine, any compile may last long enough to show its progress."""
    done = weft.call("compile", *arguments, **options)
    assert (done.returncode, re.sub(rb"weft: compiling .*\n", b"", done.stderr)) == (0, b"")


def build(program, *inputs, compiler=("clang-22",)):
    """Headers and libraries are found in the program's folder."""
    folder = program.parent
    run(*compiler, *STRICT, "-I", folder, *inputs, f"-Wl,-rpath,{folder}", "-o", program)
    return program


def run_host(program, action, *launcher, **options):
    return run(*launcher, program, action, input=IMAGE.tobytes() + GAIN.tobytes(), **options)


def cpu_of_checked_run(program, *launcher, **options):
    cpu, values = run_host(program, "values", *launcher, **options).split(b"\n", 1)
    assert_is_net(np.frombuffer(values, np.float32))
    return cpu.decode()


def symbols(library, *flags):
    text = run("llvm-nm-22", "--format=just-symbols", *flags, library).decode()
    return {line for line in text.split() if not line.endswith(":")}


def needed(library):
    return set(re.findall(r"NEEDED.*\[(.*)\]", run("llvm-readelf-22", "-d", library).decode()))
