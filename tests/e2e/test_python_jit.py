"""weft.jit, weft.grad and export."""

import collections
import dataclasses
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import weft
from command_line import CommandLine

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def counted(function, **options):
    traces = []
    return weft.jit(lambda *args: traces.append(args) or function(*args), **options), traces


def test_each_kind_of_call_is_traced_once():
    f, traces = counted(lambda x, k: x * k)
    calls = [(X, 2), (X, 2.0), (X, 0.0), (X, -0.0), (X, True), (X.T, 2), (X.astype(np.int8), 2)]
    for x, k in calls * 3:
        for given in x, np.asfortranarray(x), torch.tensor(x), weft.tensor(x):
            assert f(given, k).numpy().tobytes() == (x * k).tobytes()
    assert len(traces) == len(calls)
    for k in np.float32(3), np.float32(4):
        assert f(X, k).tolist() == (X * k).tolist()
    assert len(traces) == len(calls) + 1


def test_nested_arguments_and_results():
    Pair = collections.namedtuple("Pair", "first second")

    @weft.jit
    def inner(x):
        return x + X

    @weft.jit(fuse=False)
    def f(tree, *, scale):
        return {"pair": Pair(inner(tree["a"][0]) * scale, None), "more": [tree["b"], "text", X]}

    for _ in range(2):
        result = f({"a": (X,), "b": np.ma.masked_less(X, 1)}, scale=2)
        assert result["pair"].first.tolist() == (4 * X).tolist() and result["pair"].second is None
        assert (
            result["more"][0].tolist() == [[None, 1, 2], [3, 4, 5]] and result["more"][1] == "text"
        )
    assert weft.jit(lambda: 5)() == 5


@weft.jit
def double(x):
    """Twice x."""
    return x * 2


def test_it_is_a_function_like_any_other():
    class Layer:
        @weft.jit
        def forward(self, x):
            return x + 1

    assert Layer().forward(X).tolist() == (X + 1).tolist()
    assert (double.__name__, double.__doc__) == ("double", "Twice x.")
    assert pickle.loads(pickle.dumps(double)) is double
    assert "kernels: 1" in double.explain(X) and double.draw(X).count("<svg") == 1


def test_dynamic_sizes():
    traces = []

    @weft.jit(dynamic={"x": ("n", None), "y": ("n",)})
    def f(x, y):
        traces.append(x.shape)
        n = x.shape[0]
        return (x.t() + y).reshape(3 * n)[: n // 2 + 1] / n, weft.arange(n % 3), n + 1

    for n in 2, 7:
        x, y = np.ones((n, 3), np.float32), np.arange(n, dtype=np.float32)
        part, steps, size = f(x, y)
        np.testing.assert_allclose(part, (y[: n // 2 + 1] + 1) / n)
        assert (steps.tolist(), size.item()) == (list(range(n % 3)), n + 1)
    assert [str(shape) for shape in traces] == ["(?, 3)"]
    with pytest.raises(weft.Error, match="'y'"):
        f(X, X[0])


def test_gradients():
    def loss(x):
        return weft.where(x > 0, weft.log(x), 3 * x).sum()

    assert weft.grad(loss)(np.float32([0, 4])).tolist() == [3, 0.25]
    assert weft.grad(weft.grad(lambda x: x**3))(2.0).item() == 12
    # The gradient is that of one use of x alone.
    assert weft.jit(lambda x: weft.grad(lambda y: x * y)(x))(np.float32(5)).item() == 5
    masked = weft.masked_tensor([1.0, np.nan], [True, False])
    assert weft.grad(lambda x: x.square_().sum())(masked).tolist() == [2, None]
    assert masked.tolist() == [1, None]

    def model(weights, x, k):
        y = weft.tanh(x @ weights["w"] + weights["b"][0]) * k
        return y.sum(), y.shape

    weights = {"w": X.T / 9, "b": [X[:, 0]]}
    (value, shape), (dw, dx) = weft.jit(weft.value_and_grad(model, (0, 1), True))(weights, X, 2)
    w, b, x = (torch.tensor(a, requires_grad=True) for a in (weights["w"], weights["b"][0], X))
    expected = (torch.tanh(x @ w + b) * 2).sum()
    actual = [y.torch() for y in (value, dw["w"], dw["b"][0], dx)]
    torch.testing.assert_close(actual, [expected, *torch.autograd.grad(expected, [w, b, x])])
    assert shape == (2, 2)


CAPTURED = weft.zeros(2, 3)
ESCAPED = []


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x @ x, "matmul"),
        (lambda x: x & 1, "bitwise_and"),
        (lambda x: x if x.sum() > 0 else -x, "use weft.where"),
        (lambda x: CAPTURED.add_(x), "only arguments"),
        (lambda x: weft.grad(weft.sin)(x), "grad"),
        (lambda x: weft.grad(weft.sum)(x.long()), "expected float or complex"),
        (lambda x: weft.grad(weft.mul, (0, 1))(x.sum(), 5), "expected float or complex.*got int"),
        (lambda x: weft.grad(lambda p: p[0])([x.sum(), True]), "expected float or complex"),
        (lambda x: weft.gather(x, 0, x.long()), "gather"),
        (lambda x: x if x.shape[0] > 1 else -x, "dynamic"),
        (lambda x: x.to("cuda-emulated:99"), None),
    ],
)
def test_errors_point_at_the_users_line(function, message):
    match = message and f"{__file__}:{function.__code__.co_firstlineno}: .*{message}"
    with pytest.raises(weft.Error, match=match):
        weft.jit(function, dynamic={"x": ("n", None)} if message == "dynamic" else None)(X)
    assert double(X).tolist() == (2 * X).tolist()


def test_wrong_arguments():
    weft.jit(ESCAPED.append)(X)
    for function in double, weft.sin, weft.jit(lambda x: x + ESCAPED[0]):
        with pytest.raises(weft.Error, match="traced by another call"):
            function(X if function.__name__ == "<lambda>" else ESCAPED[0])
    with pytest.raises(weft.Error, match="detach"):
        double(torch.ones(2, 3, requires_grad=True))
    with pytest.raises(weft.Error, match="rank"):
        double(np.ones((1,) * 13))
    with pytest.raises(TypeError, match="hashable"):
        double({1})
    with pytest.raises(weft.Error, match="names 'y', but the inputs are x"):
        weft.jit(lambda x: x, dynamic={"y": ["n"]})(X)
    for result in {1}, object():
        with pytest.raises(TypeError, match="must return"):
            weft.jit(lambda x, result=result: [x, result])(X)
    with pytest.raises(TypeError, match="cache"):
        weft.jit(cache=False)


def test_an_argument_that_changes_may_share_no_element_with_another():
    f = weft.jit(lambda p, q: p.add_(1).sum() + q.sum())
    for make in np.zeros, torch.zeros, weft.zeros:
        x = make(4)
        for p, q in (x, x), (x, x[1:]), (x[1:], x), (x[:2], x[1:3]):
            with pytest.raises(weft.Error, match="overlaps another"):
                f(p, q)
        assert f(x[::2], x[1::2]).item() == 2 and x.tolist() == [1, 0, 1, 0]
    with pytest.raises(weft.Error, match="overlaps another"):
        f(weft.as_tensor(a := X.copy())[0], a[::-1])


def test_no_size_is_broadcast_for_being_dynamic():
    def f(function, *args):
        return weft.jit(function, dynamic={"x": ("n", "m"), "y": ("k", "l")})(*args)

    for repeat in lambda x, y: y.expand(x.shape), lambda x, y: y[0, 0].expand(x.shape):
        with pytest.raises(weft.Error, match="expanded"):
            f(lambda x, y, repeat=repeat: repeat(x, y).add_(x), X, X[:1].copy())
    with pytest.raises(weft.Error, match="broadcast"):
        f(lambda x, y: x.index_add(0, np.int64([0]), y), X, X[:1, :1])


def test_what_may_be_one_tensor_outside_jit_cannot_change():
    def change(x, number):
        return [x, x.contiguous()][number].add_(1) if number < 2 else (x * 1).contiguous().add_(1)

    def change_the_input(x):
        y = x.contiguous()
        x += 1
        return y

    for function in change_the_input, lambda x: change(x, 1):
        with pytest.raises(weft.Error, match="use clone"):
            weft.jit(function)(X.copy())
    assert weft.jit(change)(X, 2).tolist() == (X + 1).tolist()


@dataclasses.dataclass(frozen=True, slots=True)
class Record:
    value: object
    name: str = "first"


def test_containers_keep_their_types_and_keys():
    f = weft.jit(lambda r: collections.OrderedDict(own=Record(r.value * 2, r.name), more=[]))
    for x in X, X + 1:
        result = f(Record(x))
        assert type(result) is collections.OrderedDict and result["more"] == []
        assert (result["own"].value.tolist(), result["own"].name) == ((2 * x).tolist(), "first")
        result["more"].append(1)
    keys, same = [1, True, 1.0, (0,), (False,)], weft.jit(lambda tree: tree)
    assert [repr(*same({key: X})) for key in keys] == list(map(repr, keys))


def test_an_array_in_a_closure_is_one_constant_until_it_changes(tmp_path):
    weight = X.copy()

    @weft.jit
    def f(x):
        x = x * weight + weight
        weight[...] += 1
        return x + weight

    assert f(X).tolist() == (X * X + 2 * X + 1).tolist()
    f.export(tmp_path / "f.mlir", X)
    assert (tmp_path / "f.mlir").read_text().count("weft.constant") == 2


def test_many_threads_trace_and_call():
    f, traces = counted(lambda x: x + 1)

    def call(i):
        x = np.full(1000 + i % 3, i, np.float32)
        assert (f(x).numpy() == i + 1).all()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, range(200)))
    assert len(traces) == 3


def test_export(weft_cli, tmp_path):
    @weft.jit(dynamic={"x": ("n", None)})
    def f(x, scale):
        return {"y": weft.linear(x, X).t() * scale}

    f.export(tmp_path / "libf.so", np.asfortranarray(X), 2)
    f.export(tmp_path / "f.mlir", X, 2)
    assert "f_run(" in (tmp_path / "libf.h").read_text()
    assert os.fsencode(os.path.dirname(__file__)) not in (tmp_path / "libf.so").read_bytes()
    x = np.ones((5, 3), np.float32)
    np.save(tmp_path / "x.npy", x)
    CommandLine(weft_cli, tmp_path).succeeds(
        "run", "libf.so", "-i", "x=x.npy", "-o", "output.y=y.npy"
    )
    for y in np.load(tmp_path / "y.npy"), weft.load(tmp_path / "f.mlir")(x):
        assert y.tolist() == (2 * X @ x.T).tolist()

    (tmp_path / "own.h").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, options in [("own.a", {}), ("libf.dll", {}), ("libf.so", {"target": "abacus"})]:
        with pytest.raises(weft.Error):
            f.export(tmp_path / name, X, 2, **options)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_export_takes_a_version_and_respects_a_files_mode(tmp_path, monkeypatch):
    library = tmp_path / "libf.so.1.2"
    library.touch(0o640)
    double.export(library, X)
    assert "f_run(" in (tmp_path / "libf.h").read_text()
    assert b"libf.so.1.2\0" in library.read_bytes() and library.stat().st_mode & 0o777 == 0o640
    library.chmod(0o440)
    if os.geteuid() == 0:  # Root may write anything.
        monkeypatch.setattr(os, "access", lambda path, _: os.stat(path).st_mode & 0o200)
    with pytest.raises(weft.Error, match="read-only"):
        double.export(library, X)
    assert len(list(tmp_path.iterdir())) == 2


def run_script(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=250)
    assert (done.returncode, done.stderr.decode()) == (0, "")


LONG = """
import os, signal, sys, threading, time, numpy, weft
traced, x = threading.Event(), numpy.ones(64, "f4")
def chain(x, count):
    for n in range(count):
        x = weft.erfinv(weft.erf(x * (1 + n / 1000))) + x.sum() * 0
    traced.set()
    return x
f = weft.jit(chain)
"""


def test_ctrl_c_stops_a_long_compile():
    run_script(f"""{LONG}
def interrupt():
    traced.wait()
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
before = set(os.listdir(os.environ["WEFT_CACHE_DIR"]))
try:
    f(x, 1000)
    sys.exit("not interrupted")
except KeyboardInterrupt:
    assert set(os.listdir(os.environ["WEFT_CACHE_DIR"])) == before
assert abs(f(x, 1).numpy() - 1).max() < 1e-5
assert "torch" not in sys.modules
""")


def test_a_fork_while_another_thread_compiles():
    run_script(f"""{LONG}
other = threading.Thread(target=f, args=(x, 20))
other.start()
traced.wait()
time.sleep(0.02)
if os.fork() == 0:
    os._exit(0 if abs(f(x, 1).numpy() - 1).max() < 1e-5 else 1)
assert os.wait()[1] == 0
other.join()
""")


def test_dynamic_must_name_the_sizes():
    with pytest.raises(weft.Error, match=r"expected `dynamic` such as .*, got True"):
        weft.jit(lambda x: x, dynamic=True)
