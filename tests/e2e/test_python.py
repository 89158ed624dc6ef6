"""The Python module: what crosses it, its errors, and its life among threads and processes."""

import gc
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import weft
from command_line import DTYPES, PAD_CONV, SUM_AND_DIFFERENCE, copy_graph, sample

X = sample(np.float32, (2, 6))


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        path = tmp_path / "graph.mlir"
        path.write_text(text)
        return weft.load(path, **options)

    return load


def assert_same(actual, expected):
    assert type(actual) is np.ndarray
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("name", DTYPES)
def test_every_dtype_from_numpy_and_torch(load, name):
    model, x = load(copy_graph(f"3x5x{name}")), sample(DTYPES[name])
    assert_same(model(x), x)
    tensor = (
        torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
        if name == "bf16"
        else torch.from_numpy(x)
    )
    assert_same(model(tensor), x)


def test_several_outputs_are_a_tuple(load):
    results = load(SUM_AND_DIFFERENCE)(X, torch.ones(2, 6))
    assert type(results) is tuple
    assert_same(results[0], X + 1)
    assert_same(results[1], X - 1)


def records():
    packed = np.zeros((2, 6), "u1,f4")
    packed["f1"] = X
    return packed["f1"]


VIEWS = {
    "transposed": X.T,
    "reversed": X[::-1, ::-2],
    "broadcast": np.broadcast_to(X[0], (4, 6)),
    "read-only": np.frombuffer(X.tobytes(), np.float32).reshape(2, 6),
    "unaligned": np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(2, 6),
    "big-endian": X.astype(">f4"),
    "field of records": records(),
    "empty": X[:, :0],
    "subclass": X.view(np.recarray),
    "torch slice": torch.from_numpy(X)[1:, 1::2],
    "torch expanded": torch.from_numpy(X)[:1].expand(3, 6),
    "torch empty": torch.zeros(0, 3),
    "torch negated lazily": (1j * torch.from_numpy(X)).conj().imag,
}


@pytest.mark.parametrize("case", VIEWS)
def test_views(load, case):
    view = VIEWS[case]
    expected = np.array(view.tolist(), np.float32).reshape(view.shape)
    assert_same(load(copy_graph("?x?xf32"))(view), expected)


def test_scalars(load):
    model = load(copy_graph("f32"))
    for scalar in (np.float32(2.5), np.array(2.5, np.float32), torch.tensor(2.5)):
        assert_same(model(scalar), np.array(2.5, np.float32))


def test_both_spellings_of_a_64_bit_integer(load):
    assert_same(load(copy_graph("2xi64"))(np.array([1, -2], np.longlong)), np.int64([1, -2]))


def test_a_strided_input_is_not_copied(load):
    model, x = load(copy_graph("?x?xf32")), np.ones((1000, 1000), np.float32)[::2, ::-3]
    tracemalloc.start()  # It sees what NumPy allocates, and not Weft's result.
    model(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_a_result_is_writable_and_owns_its_memory(load):
    model = load(copy_graph("?x?xf32"))
    first, second = model(X), model(X)
    del model
    gc.collect()
    first += 1
    assert_same(first, X + 1)
    assert_same(second, X)


def test_calls_keep_no_reference_to_their_arguments(load):
    model, x, tensor = load(SUM_AND_DIFFERENCE), X.copy(), torch.ones(2, 6)
    before = sys.getrefcount(x), sys.getrefcount(tensor)
    model(x, tensor)
    with pytest.raises(weft.Error):
        model(x, None)
    assert (sys.getrefcount(x), sys.getrefcount(tensor)) == before


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        (X.astype(np.float64), "expected dtype f32, got f64"),
        (X[0], "expected rank 2"),
        (np.zeros((1,) * 13, np.float32), "expected rank.*got 13"),
        (X.T, r"expected shape \[2, \?\], got \[6, 2\]"),
        (X.tolist(), "expected a NumPy array or a tensor, got list"),
        (X.astype(object), "expected a dtype that Weft has, got object"),
        (X.astype(np.longdouble), "expected a dtype that Weft has, got float128"),
        (np.zeros((2, 6), "V2"), "expected a dtype that Weft has"),
        (np.ma.masked_less(X, 9), "expected a plain array, got a masked one"),
        (torch.ones(2, 6, requires_grad=True), "detach"),
        (torch.ones(2, 6, device="meta"), "expected a tensor that can be shared"),
        (torch.ones(2, 6).to(torch.float8_e5m2), "expected a dtype that Weft has"),
    ],
)
def test_a_wrong_argument_is_named(load, argument, message):
    model = load(SUM_AND_DIFFERENCE)
    for call in (model, model.verify, model.explain):
        with pytest.raises(weft.Error, match=f"input 'b'.*{message}"):
            call(X, argument)
    assert_same(model(X, X)[0], X + X)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_wrong_count(load, count):
    with pytest.raises(weft.Error, match=f"expected 2 inputs.*got {count}"):
        load(SUM_AND_DIFFERENCE)(*[X] * count)


def test_load_errors(load, tmp_path):
    with pytest.raises(weft.Error, match=r"graph\.mlir:6:.*weft\.conv"):
        load(PAD_CONV.replace("3x2x3x3", "3x5x3x3"))
    with pytest.raises(weft.Error, match="abacus"):
        load(PAD_CONV, target="abacus")
    with pytest.raises(weft.Error, match="-1"):
        load(PAD_CONV, threads=-1)
    with pytest.raises(weft.Error, match="null byte"):
        weft.load(f"{tmp_path}/graph.mlir\0.bak")
    with pytest.raises(weft.Error, match=r"absent\\xff") as caught:
        weft.load(os.fsencode(tmp_path) + b"/absent\xff")
    assert type(pickle.loads(pickle.dumps(caught.value))) is weft.Error


def test_verify_and_explain(load):
    model, x = load(PAD_CONV), sample(np.float32, (1, 2, 9, 11))
    (comparison,) = model.verify(x)
    assert (comparison.name, comparison.passed, comparison.mismatches) == ("y", True, 0)
    assert comparison.actual == model(x)[comparison.worst_index]
    assert comparison.max_error == abs(comparison.actual - comparison.expected)
    assert 0 < comparison.max_error <= comparison.tolerance
    assert repr(comparison).startswith("Comparison(name='y', passed=True")
    assert "conv" in model.explain(x)
    assert model.explain() != load(PAD_CONV, fuse=False).explain()


def test_many_threads_call_one_model(load):
    model = load(SUM_AND_DIFFERENCE, threads=3)

    def call(i):
        x = np.full((2, 20000 + i), i, np.float32, order="CF"[i % 2])
        assert_same(model(x, x)[0], x + x)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, range(100)))


@pytest.mark.parametrize("action", ["load", "call"])
def test_the_gil_is_released(load, tmp_path, action):
    model, x = load(copy_graph("?xf32")), np.ones(1 << 22, np.float32)
    act = {"load": lambda: weft.load(tmp_path / "graph.mlir"), "call": lambda: model(x)}[action]
    gate, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(gate.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So the other thread runs only if this one lets go.
    try:
        other.start()
        gate.set()
        assert any((act(), ran)[1] for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def run_script(script, graph):
    result = subprocess.run([sys.executable, "-c", script, graph], capture_output=True, timeout=200)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_forked_child_can_call_and_compile(load, tmp_path):
    load(copy_graph("?xf32"))
    script = """
import os, sys, numpy, weft
model, x = weft.load(sys.argv[1], threads=4), numpy.arange(1 << 22, dtype="f4")
model(x)
if os.fork() == 0:
    sys.exit(0 if (model(x) == x).all() and (weft.load(sys.argv[1])(x) == x).all() else 1)
assert os.wait()[1] == 0
"""
    run_script(script, tmp_path / "graph.mlir")


def test_python_can_exit_while_a_daemon_thread_is_calling(load, tmp_path):
    load(copy_graph("?xf32"))
    script = """
import sys, threading, numpy, weft
model, called = weft.load(sys.argv[1]), threading.Event()
def call_for_ever():
    while True:
        model(numpy.ones(1 << 18, "f4"))
        called.set()
threading.Thread(target=call_for_ever, daemon=True).start()
called.wait()
"""
    run_script(script, tmp_path / "graph.mlir")


@pytest.mark.parametrize("modules", ["weft, torch", "torch, weft"])
def test_it_loads_beside_torch_in_either_order(load, tmp_path, modules):
    load(copy_graph("?xf32"))
    script = f"import sys, {modules}; assert weft.load(sys.argv[1])(torch.ones(3)).sum() == 3"
    run_script(script, tmp_path / "graph.mlir")
