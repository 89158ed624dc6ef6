"""The commands of `weft`, and their answers to bad usage and bad input."""

import re

import numpy as np
import pytest

from command_line import DTYPES, PAD_CONV, SUM_AND_DIFFERENCE, CommandLine, copy_graph, sample

A = np.array([[1, 2, 3], [4, 5, 6]], np.float32)
B = np.array([[0.5, 0.25, 0], [-1, 10, 100]], np.float32)
PAIR = ["pair.mlir", "-i", "a.npy", "-i", "b.npy"]
COMMANDS = [["run"], ["bench"], ["verify"], ["explain"], ["compile", "--emit", "asm"]]


@pytest.fixture
def weft(weft_cli, tmp_path):
    weft = CommandLine(weft_cli, tmp_path)
    weft.write("pair.mlir", SUM_AND_DIFFERENCE)
    weft.write("blur.mlir", PAD_CONV)
    weft.write("a.npy", A)
    weft.write("b.npy", B)
    return weft


def test_version_and_help(weft):
    assert re.fullmatch(r"weft \d+\.\d+\.\d+\n", weft.succeeds("--version"))
    for command, *_ in COMMANDS:
        assert command in weft.succeeds("--help")
        assert f"Usage: weft {command} [OPTIONS] MODEL" in weft.succeeds(command, "--help")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "expected a command"),
        ("walk", "walk"),
        ("run", "MODEL is required"),
        ("run pair.mlir --fast", "--fast"),
        ("run pair.mlir -i a.npy b.npy", "b.npy"),
        ("run pair.mlir -i", "--input"),
        ("run pair.mlir --threads -1", "expected a whole number from 0, got '-1'"),
        ("run pair.mlir --threads 99999999999", "got '99999999999'"),
        ("run pair.mlir --device tpu", "expected cpu|cuda[:N]|cuda-emulated[:N], got 'tpu'"),
        ("explain pair.mlir --device cuda:-1", "got 'cuda:-1'"),
        ("run pair.mlir --channels middle", "expected first|last, got 'middle'"),
        ("bench blur.mlir --runs 0", "expected a whole number from 1, got '0'"),
        ("compile blur.mlir", "expected --emit, or -o with a name that ends in .so, .a, .o, "),
        ("compile blur.mlir -o blur.txt", "expected --emit, or -o"),
        ("compile blur.mlir --emit shared", "a library requires -o"),
        ("compile blur.mlir --emit obj -o blur", "requires --header"),
        ("compile blur.mlir -o blur.s --name x", "--name and --header are for libraries"),
        ("run pair.mlir --size n", "expected NAME=N, got 'n'"),
        ("run pair.mlir --size n=1 --size n=2", "expected one for 'n', got two"),
        ("run pair.mlir --value a.npy", "expected NAME=FILE, got 'a.npy'"),
        (
            "compile blur.mlir --emit sass",
            "expected asm|llvm|mlir|obj|ptx|shared|static, got 'sass'",
        ),
    ],
)
def test_bad_usage_exits_with_2(weft, arguments, message):
    assert message in weft.fails(*arguments.split(), status=2)


@pytest.mark.parametrize(
    "arguments",
    [
        "pair.mlir -i a.npy -i b.npy -o s.npy -o d.npy",
        "-i b=b.npy -i a=a.npy -o difference=d.npy -o sum=s.npy pair.mlir",
        "pair.mlir -i b.npy -i a=a.npy -o d.npy -o sum=s.npy --no-fuse --threads 5 --device cpu",
    ],
)
def test_files_bind_in_order_or_by_name(weft, arguments):
    assert weft.succeeds("run", *arguments.split()) == ""
    np.testing.assert_array_equal(weft.load("s.npy"), A + B, strict=True)
    np.testing.assert_array_equal(weft.load("d.npy"), A - B, strict=True)


def test_named_outputs_may_be_a_subset(weft):
    weft.succeeds("run", *PAIR, "-o", "difference=d.npy")
    np.testing.assert_array_equal(weft.load("d.npy"), A - B)


def test_names_and_paths_may_hold_any_text(weft):
    weft.write("odd.mlir", SUM_AND_DIFFERENCE.replace('"b"', '"a=b/%s {0} é"'))
    weft.write("x=[1, 2].npy", A)
    inputs = ["-i", "a=b/%s {0} é=b.npy", "-i", "./x=[1, 2].npy"]
    weft.succeeds("run", "odd.mlir", *inputs, "-o", "difference=d=1.npy")
    np.testing.assert_array_equal(weft.load("d=1.npy"), A - B)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "expected 2 input files ('a', 'b'), got 0"),
        ("-i a.npy -i a.npy -i a.npy", "expected 2 input files ('a', 'b'), got 3"),
        ("-i a=a.npy -i a=b.npy", "expected one file for input 'a', got a.npy and b.npy"),
        ("-i a.npy -i c=b.npy", "expected the name of an input ('a', 'b'), got 'c'"),
        ("-i a.npy -i b=", "expected a file for an input, got 'b='"),
        ("-i a.npy -i b.npy -o s.npy", "expected 2 output files ('sum', 'difference'), got 1"),
    ],
)
def test_files_that_do_not_bind(weft, arguments, message):
    assert weft.fails("run", "pair.mlir", *arguments.split()).startswith("pair.mlir: " + message)


def test_run_prints_results_without_output_files(weft):
    assert weft.succeeds("run", *PAIR) == (
        "sum: f32[2, 3]\n[[1.5, 2.25, 3],\n [3, 15, 106]]\n"
        "difference: f32[2, 3]\n[[0.5, 1.75, 3],\n [5, -5, -94]]\n"
    )


@pytest.mark.parametrize(
    ("tensor", "array", "text"),
    [
        ("f64", np.array(0.1), "f64[]\n0.1"),
        ("2xi1", np.array([True, False]), "bool[2]\n[true, false]"),
        ("1xi8", np.int8([-128]), "i8[1]\n[-128]"),
        ("1xui64", np.uint64([2**64 - 1]), "u64[1]\n[18446744073709551615]"),
        ("3xf16", np.float16([-0.0, np.inf, 1.5]), "f16[3]\n[-0, inf, 1.5]"),
        ("2xcomplex<f32>", np.complex64([1 + 2j, 3 - 4j]), "complex64[2]\n[1+2j, 3-4j]"),
        ("2x?xf32", np.zeros((2, 0), np.float32), "f32[2, 0]\n[]"),
        ("?xi32", np.arange(1001, dtype=np.int32), "i32[1001]\n[0, 1, 2, ..., 998, 999, 1000]"),
    ],
)
def test_printing(weft, tensor, array, text):
    graph = weft.write("copy.mlir", copy_graph(tensor))
    assert weft.succeeds("run", graph, "-i", weft.write("x.npy", array)) == f"y: {text}\n"


@pytest.mark.parametrize("command", ["run", "bench", "verify", "explain"])
@pytest.mark.parametrize(
    ("array", "message"),
    [
        (B.astype(np.float64), "expected dtype f32, got f64"),
        (B[0], "expected rank 2 (shape [2, ?]), got rank 1 (shape [3])"),
        (B.T, "expected shape [2, ?], got [3, 2]"),
    ],
)
def test_a_wrong_input_names_its_file(weft, command, array, message):
    weft.write("b.npy", array)
    assert weft.fails(command, *PAIR) == f"b.npy: input 'b': {message}"


def test_sizes_that_disagree_name_the_file(weft):
    weft.write("b.npy", np.zeros((2, 7), np.float32))
    message = weft.fails("run", *PAIR)
    assert all(part in message for part in ["b.npy", "3", "7"]), message


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_bad_model_names_its_file_and_place(weft, command):
    assert "absent.mlir" in weft.fails(*command, "absent.mlir")
    assert "cut.mlir:3:" in weft.fails(*command, weft.write("cut.mlir", PAD_CONV[:150]))
    wrong = weft.write("wrong.mlir", PAD_CONV.replace("3x2x3x3", "3x5x3x3"))
    assert re.match(r"wrong\.mlir:6:\d+: .*weft\.conv", weft.fails(*command, wrong))
    assert "a.npy" in weft.fails(*command, "a.npy")
    assert "abacus" in weft.fails(*command, "blur.mlir", "--target", "abacus")


def test_bench_reports_the_runs_asked_for(weft):
    number = r"[\d.e+-]+"
    for arguments in (["blur.mlir"], PAIR):
        assert re.fullmatch(
            rf"compile: {number} ms\n"
            rf"run: {number} ms \(median of 7; fastest {number}, slowest {number}\)\n",
            weft.succeeds("bench", *arguments, "--runs", "7"),
        )


@pytest.mark.parametrize("command", ["bench", "verify"])
def test_random_inputs_need_static_shapes(weft, command):
    assert weft.fails(command, "pair.mlir") == (
        "pair.mlir: input 'a': expected a static shape to fill with random values, "
        "got f32[2, ?]; give the inputs with -i"
    )


def test_verify_is_repeatable_on_random_inputs(weft):
    report = weft.succeeds("verify", "blur.mlir")
    error, tolerance = re.fullmatch(r"y: ok, error (\S+), tolerance (\S+)\n", report).groups()
    assert 0 < float(error) <= float(tolerance) < 1e-4
    assert weft.succeeds("verify", "blur.mlir", "--threads", "3") == report


@pytest.mark.parametrize("dtype", DTYPES)
def test_verify_makes_inputs_of_every_dtype(weft, dtype):
    graph = weft.write("copy.mlir", copy_graph(f"3x5x{dtype}"))
    assert weft.succeeds("verify", graph) == "y: ok, error 0, tolerance 0\n"


@pytest.mark.parametrize("planted", [0.01, np.nan])
def test_verify_finds_one_planted_error(weft, planted):
    blur = ["blur.mlir", "-i", weft.write("x.npy", sample(np.float32, (1, 2, 9, 11)) / 1000)]
    weft.succeeds("run", *blur, "-o", "y.npy")
    assert weft.succeeds("verify", *blur, "--check", "y.npy").startswith("y: ok")

    y = weft.load("y.npy")
    y[0, 2, 8, 3] += planted
    result = weft.call("verify", *blur, "--check", weft.write("y.npy", y))
    assert result.returncode == 1
    assert result.stdout.startswith(b"y: FAILED")
    assert b"1 element differs; at [0, 2, 8, 3] expected" in result.stdout
    assert result.stderr == b"weft: blur.mlir: verification failed for 1 of 1 output\n"


def test_verify_refuses_a_saved_output_of_the_wrong_shape(weft):
    message = weft.fails("verify", *PAIR, "--check", "a.npy", "--check", weft.write("t.npy", A.T))
    assert all(part in message for part in ["t.npy", "difference", "[2, 3]", "[3, 2]"]), message


def test_explain_follows_its_options(weft):
    fused = weft.succeeds("explain", "blur.mlir")
    assert "pad" in fused and "conv" in fused
    assert weft.succeeds("explain", "blur.mlir", "--no-fuse") != fused
    assert weft.succeeds("explain", *PAIR) != weft.succeeds("explain", "pair.mlir")


@pytest.mark.parametrize(
    ("options", "mark"),
    [
        ("--emit mlir", "scf.for"),
        ("--emit llvm", "define "),
        ("--emit asm --target x86-64-v3", "ymm"),
        ("--emit asm --target aarch64-linux-gnu", "fmla"),
    ],
)
def test_compile_writes_to_standard_output_or_a_file(weft, options, mark):
    text = weft.succeeds("compile", "blur.mlir", *options.split())
    assert mark in text
    assert weft.succeeds("compile", "blur.mlir", *options.split(), "-o", "listing") == ""
    assert (weft.folder / "listing").read_text() == text
