"""What is beyond a stated limit is refused within a cap on memory and time, and what is within the
limits makes work in proportion to its size."""

import resource
import subprocess

import numpy as np
import pytest

import weft
from command_line import CommandLine
from gradients.graphs import differentiate, write
from harness import jit
from harness.catalog import Dice
from harness.paths import WEFT_OPT
from harness.trace import trace

T = "tensor<2xf32>"


def graph(body="", parameters=f"%x: {T}", before=""):
    return f"{before}\nfunc.func @f({parameters}) -> {T} {{\n{body}\nreturn %x : {T}\n}}"


def with_input(other):
    return graph(parameters=f"%x: {T}, %y: {other}")


def lines(count, line):
    return "\n".join(line.format(n, n + 1) for n in range(count))


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


BEYOND = {
    "rank": (lambda: with_input(f"tensor<{'1x' * 13}f32>"), "must have rank 12 at most, got 13"),
    "size": (lambda: with_input(f"tensor<{2**40 + 1}xf32>"), "must have sizes up to 2^40"),
    "elements": (lambda: with_input(f"tensor<{2**30}x{2**30}xf32>"), "at most 2^48 elements"),
    "ops": (
        lambda: graph(lines(3_000_000, f"%{{}} = weft.neg %x : ({T}) -> {T}")),
        "250003:1: a graph must have 250000 ops at most",
    ),
    "inputs": (
        lambda: graph(parameters=lines(2**16, f"%{{}}: {T},") + f"%x: {T}"),
        "must have 65536 inputs at most, got 65537",
    ),
    "brackets": (lambda: "module attributes {a.b = " + "[" * 10**6, "nested 64 deep at most"),
    "brackets that seem to close": (lambda: "#a = " + "[>" * 10**6, "nested 64 deep at most"),
    "signs": (lambda: f"#a = affine_map<(i) -> ({'-' * 10**6}i)>", "cannot hold an affine_map"),
    "deep aliases": (
        lambda: graph(before="!t0 = f32\n" + lines(10**5, "!t{1} = tuple<!t{0}>")),
        "nested 64 deep at most",
    ),
    "wide aliases": (
        lambda: graph(before="!t0 = f32\n" + lines(42, "!t{1} = tuple<!t{0}, !t{0}>")),
        "an alias made of 1024 others at most",
    ),
    "bytecode": (lambda: b"ML\xefR" + bytes(99), "expected a graph as text, got MLIR bytecode"),
    "a step's rank": (
        lambda: write(
            lambda w, x: w.sum_to(x, sizes=w.items(w.argument(np.ones(12, int)))),
            [np.ones([1] * 12)],
            True,
        ),
        "'weft.sum_to' op cannot be computed, since its step 'weft.reshape' op result must have",
    ),
}


@pytest.mark.parametrize("name", BEYOND)
def test_beyond_a_limit(name, weft_cli, tmp_path):
    make, message = BEYOND[name]
    tool = CommandLine(weft_cli, tmp_path)
    refusal = tool.fails("explain", tool.write("big.mlir", make()), preexec_fn=cap)
    assert refusal.startswith("big.mlir") and message in refusal


def test_a_file_with_no_end(weft_cli, tmp_path):
    refusal = CommandLine(weft_cli, tmp_path).fails("explain", "/dev/zero", preexec_fn=cap)
    assert refusal.startswith("/dev/zero: cannot read the graph: ")


FAR = 2**20
X, W = "tensor<1x4x4x4x4xf32>", "tensor<4x4x2x2x2xf32>"
WIDE = f"low = {[FAR] * 3} dilations = {[FAR] * 3}"
POOL = f"window = [2, 2, 2] strides = [1, 1, 1] {WIDE}"
# Each reads the same few elements as a window of one, from far apart.
FAR_APART = {
    "conv": f"%x, %w {WIDE.replace('dil', 'high = [0, 0, 0] dil')} : ({X}, {W}) -> {X}",
    "conv_transpose": f"%x, %w sizes = [4, 4, 4] {WIDE} : ({X}, {W}) -> {X}",
    "conv_filter_grad": f"%x, %x sizes = [2, 2, 2] {WIDE} : ({X}, {X}) -> {W}",
    "max_pool": f"%x {POOL} : ({X}) -> {X}",
    "avg_pool": f"%x {POOL} : ({X}) -> {X}",
    "maxpool_grad": f"%x, %x {POOL} : ({X}, {X}) -> {X}",
    "avgpool_grad": f"%x, %x {POOL} : ({X}, {X}) -> {X}",
}


@pytest.mark.parametrize("far", [2**15, 2**20])
@pytest.mark.parametrize("name", FAR_APART)
def test_the_gaps_in_a_window_take_no_memory(name, far, weft_cli, tmp_path):
    op = FAR_APART[name].replace(str(FAR), str(far))
    result = op.split("-> ")[1]
    body = f"%y = weft.{name} {op}\nreturn %y : {result}"
    text = f"func.func @f(%x: {X}, %w: {W}) -> {result} {{\n{body}\n}}"
    tool = CommandLine(weft_cli, tmp_path)
    done = tool.call("verify", tool.write("far.mlir", text), preexec_fn=cap, text=True)
    # At the larger distance, the padded input is beyond the limit on a tensor's elements.
    is_refused = far == FAR and f"'weft.{name}' op" in done.stderr and "2^48" in done.stderr
    assert is_refused or done.stdout.startswith("output0: ok"), done.stderr


def _chain(w, x, count):
    for _ in range(count):
        x = w.add(w.square(x), x)
    return x


def _layers(w, x, count):
    for _ in range(count // 4):
        x = w.layer_norm(w.matmul(x, w.transpose(x, permutation=[1, 0])))
    return x


def _joined(w, x, count):
    return w.concat(*[w.mul(x, w.constant(n)) for n in range(count)], axis=0)


def _lowered_lines(text):
    command = [WEFT_OPT, "--weft-fusion-stage", "--weft-schedule-stage"]
    return subprocess.check_output(command, input=text, text=True, preexec_fn=cap).count("\n")


@pytest.mark.parametrize(("function", "count"), [(_chain, 100), (_layers, 40), (_joined, 300)])
def test_ten_times_the_ops_make_about_ten_times_the_code(function, count):
    """The smaller graph takes several kernels too, since fusion does better within one."""
    x = Dice("square").array([8, 8])
    small, large = (
        differentiate(write(lambda w, x, n=n: function(w, x, n), [x])) for n in (count, 10 * count)
    )
    assert _lowered_lines(large) < 15 * _lowered_lines(small)


def test_the_gradient_of_a_pad_along_every_axis():
    def padded(w, x):
        return w.pad(x, low=[1] * len(x.shape), high=[1] * len(x.shape), mode="replicate")

    graphs = [differentiate(write(padded, [np.ones([1] * rank)])) for rank in (3, 10)]
    assert graphs[1].count("\n") < 15 * graphs[0].count("\n")
    assert jit.load(graphs[0])(np.ones([1] * 3), np.ones([3] * 3)).item() == 27


def test_bounds_tests_that_meet_again_and_again():
    """There are 2^45 paths from the last to the first."""

    def function(w, x):
        masks = [w.pad(w.constant([True] * 56, bool), low=[n], high=[8 - n]) for n in range(1, 5)]
        for _ in range(96):
            masks.append(w.bitwise_and(masks[-2], masks[-3]))
        return w.where(masks[-1], x, w.constant(0))

    jit.check(trace(function, [np.ones(64, np.float32)]))


def test_thousands_of_inputs_and_outputs():
    arrays = [np.float32([n]) for n in range(2000)]
    results = weft.jit(lambda xs: [-x for x in xs])(arrays)
    assert [y.item() for y in results] == [-n for n in range(2000)]


@pytest.mark.parametrize(
    ("flag", "each"),
    [
        ("--weft-assign-layouts", T),
        ("--weft-assign-devices=device=cuda", T),
        ("--weft-differentiate=kind=vjp", T),
        ("--weft-split-masked-parameters", "!weft.masked<2xf32>"),
    ],
)
def test_a_pass_over_every_input_and_output_stays_within_the_cap(flag, each):
    """A new list of their attributes for each of them would take over 6 GiB."""
    count = 30_000
    names = [f"%x{n}" for n in range(count)]
    parameters, types = ", ".join(f"{x}: {each}" for x in names), ", ".join([each] * count)
    text = f"func.func @f({parameters}) -> ({types}) {{ return {', '.join(names)} : {types} }}"
    command = [WEFT_OPT, "--mlir-disable-threading", flag]
    result = subprocess.check_output(command, input=text, text=True, preexec_fn=cap)
    assert result.count(" {weft.") >= count
