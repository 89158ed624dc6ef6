"""Dynamic sizes, specialisation, and the edges of ops that the node cases leave out."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import torch

import weft
import weft.onnx_backend
from harness import onnx_runtime
from onnx_text import model_of, saved

EVERYTHING = os.environ.get("WEFT_TEST_ALL") == "1"


@pytest.fixture
def load(tmp_path):
    return lambda model, **options: weft.load(saved(model, tmp_path), **options)


def ramp(*shape, dtype="f"):
    return (
        np.random.default_rng(0).permutation(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    )


def i64(*values):
    return np.int64(values)


def assert_same(actual, expected):
    for a, b in zip(actual if isinstance(actual, tuple) else [actual], expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-5, atol=1e-5, strict=True)


def is_one_graph(model):
    """With no arguments, only a model that needs no binding can be explained."""
    try:
        return bool(model.explain())
    except weft.Error:
        return False


CONSTANTS = """<int64 s0 = {0}, int64 s1 = {1}, int64 s2 = {2}, int64 s5 = {5}, int64 last = {-1},
    int64[1] v0 = {0}, int64[1] v1 = {1}, int64[1] v2 = {2}, int64[1] v9 = {9},
    int64[1] rest = {-1}, int64[1] before = {-99}, int64[1] lowest = {-9223372036854775808},
    int64[1] highest = {9223372036854775807}, float half = {0.5}, float[2] off_on = {3, 4}>"""
SIZES = """s = Shape(x)  a = Gather(s, s0)  b = Gather(s, s1)  va = Unsqueeze(a, v0)
    vb = Slice(s, v1, v2)"""


def over_sizes(nodes):
    return model_of(f"g (float[a, b, 4] x) => (y) {CONSTANTS} {{ {SIZES} {nodes} }}")


@pytest.mark.parametrize(
    "nodes",
    [
        "n = Mul(va, vb) t = Concat<axis = 0>(n, rest, v2) y = Reshape(x, t)",
        "t = Concat<axis = 0>(v0, rest) y = Reshape(x, t)",
        "n = ReduceProd(s) h = Div(n, v2) t = Concat<axis = 0>(v2, h) y = Reshape(x, t)",
        "n = Cast<to = 6>(s) m = Add(n, n) t = Cast<to = 7>(m) y = ConstantOfShape(t)",
        """t = Concat<axis = 0>(vb, va, v2, rest, rest) e = Equal(t, rest) w = Where(e, v1, t)
           u = Unsqueeze(x, v1) y = Expand(u, w)""",
        "d = Sub(s2, b) q = Div(d, s2) r = Mod(d, s5) f = Mul(q, r) n = Abs(f) y = Range(q, n, s1)",
        "l = Less(a, b) m = Where(l, a, s5) k = Max(m, b) y = Range(k, s0, last)",
        "f = Cast<to = 1>(b) z = Sub(half, half) o = Add(half, half) y = Range(z, f, o)",
        "f = Cast<to = 1>(b) r = Sqrt(f) y = Div(x, r)",
        "n = Size(x) t = Concat<axis = 0>(s, va) y = Sub(t, n)",
        "n = Sub(b, s1) y = Gather<axis = 1>(x, n)",
        "n = Neg(va) y = Slice(x, n, highest, v1)",
        "y = Slice(x, before, lowest, v1, rest)",
        "t = Concat<axis = 0>(vb, v1, va) y = Tile(x, t)",
        "c = Concat<axis = 1>(x, x) p, y = Split<axis = 1, num_outputs = 2>(c)",
        "t = Concat<axis = 0>(v2, vb) y = CenterCropPad<axes = [1, 2]>(x, t)",
        'n = Sub(vb, v1) t = Concat<axis = 0>(n, v0) y = Pad<mode = "reflect">(x, t, , v1)',
        "y = OneHot(s, b, off_on)",
        "k = Min(vb, v2) y, i = TopK<axis = 1>(x, k)",
        "t = Transpose(x) y = Trilu(t, last)",
        "y = ArgMax<axis = 1, select_last_index = 1>(x)",
        "y = CumSum<exclusive = 1, reverse = 1>(x, s1)",
        """c = Greater(b, last)
           y = If(c) <then_branch = t () => (p) { p = Neg(x) },
                      else_branch = e () => (q) { q = Abs(x) }>""",
    ],
)
def test_arithmetic_on_sizes_stays_dynamic(load, nodes):
    proto = over_sizes(nodes)
    model, oracle = load(proto), onnx_runtime.load(proto.SerializeToString())
    assert is_one_graph(model)
    for x in [ramp(2, 3, 4), ramp(1, 1, 4), ramp(3, 7, 4)]:
        assert_same(model(x), oracle(x))


@pytest.mark.parametrize(
    ("nodes", "needs"),
    [
        (
            "f = Cast<to = 1>(vb) h = Mul(f, half) n = Cast<to = 7>(h) y = Slice(x, v0, n, v1)",
            "'b'",
        ),
        ("y = Squeeze(x)", "'a' and the size 'b'"),
        ("y = Loop(a, , x) <body = l (int64 i, bool c, z) => (c, o) { o = Add(z, x) }>", "'a'"),
        (
            """c = Equal(b, s1) y = If(c) <then_branch = t () => (p) { p = Squeeze(x, v1) },
               else_branch = e () => (q) { q = Identity(x) }>""",
            "'b'",
        ),
        ("t = SplitToSequence<axis = 1>(x) y = SequenceAt(t, last)", "'b'"),
    ],
)
def test_sizes_that_decide_the_graph(load, nodes, needs):
    proto = over_sizes(nodes)
    model = load(proto)
    with pytest.raises(weft.Error, match=f"depends on the size {needs}, "):
        model.explain()
    oracle = onnx_runtime.load(proto.SerializeToString())
    for x in [ramp(2, 5, 4), ramp(3, 1, 4), ramp(2, 5, 4)]:
        assert_same(model(x), oracle(x))
    assert is_one_graph(load(proto, sizes={"a": 2, "b": 5}))


def test_a_slice_of_a_table_takes_the_size_beside_it(load):
    table = ", ".join(map(str, range(9)))
    model = load(f"""g (float[n] x) => (y) <float[9] table = {{{table}}}, int64[1] v0 = {{0}}> {{
        n = Shape(x)  part = Slice(table, v0, n)  t = Add(x, part)  m = Shape(t)  c = Equal(m, n)
        y = If(c) <then_branch = a () => (t) {{}}, else_branch = b () => (x) {{}}> }}""")
    assert is_one_graph(model)
    assert model(np.ones(3, "f")).tolist() == [1, 2, 3]
    with pytest.raises(
        weft.Error, match=r"the Add that gives 't'.*\[10\] and \[9\] do not broadcast"
    ):
        model(np.ones(10, "f"))


def test_pads_and_ends_that_are_inputs_need_one_graph(load):
    model = load("""g (float[n] x, int64[2] pads, int64[1] start, int64[1] end) => (y) {
        p = Pad<mode = "reflect">(x, pads)  y = Slice(p, start, end) }""")
    assert is_one_graph(model)
    x = np.float32([1, 2, 3])
    assert model(x, i64(2, 1), i64(-(2**63)), i64(2**63 - 1)).tolist() == [3, 2, 1, 2, 3, 2]
    assert model(x, i64(-1, 2), i64(1), i64(9)).tolist() == [3, 2, 3]


REDUCE = """g (float[n, 3] x, int64[k] axes, int64[2] shape) => (y, z) {
    [sum] y = ReduceSum<keepdims = 0>(x, axes)  z = Reshape(x, shape) }"""


def test_values_that_decide_the_graph(load):
    model = load(REDUCE)
    expected = r"value of input 'axes' and the value of input 'shape', .*node 'sum' \(ReduceSum\)"
    with pytest.raises(weft.Error, match=expected):
        model.explain()

    def check(case):
        x, axes = ramp(2 + case, 3), [(0,), (1,), (1, 0)][case % 3]
        shape = [(-1, 1), (0, 3)][case % 2]
        assert_same(model(x, i64(*axes), i64(*shape)), [x.sum(axes), x.reshape(-1, shape[1])])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(24)))
    arguments = [ramp(2, 3), np.int64([1, 0, 0])[::2], i64(3, 2)]
    assert all(comparison.passed for comparison in model.verify(*arguments))
    assert "node 'sum' (ReduceSum)" in model.explain(*arguments)
    with pytest.raises(weft.Error, match=r"node 'sum' \(ReduceSum\): axis 2 is out of range"):
        model(ramp(2, 3), i64(2), i64(3, 2))
    with pytest.raises(weft.Error, match=r"input 'axes': expected i64 \[k\], got i32 \[1\]"):
        model(ramp(2, 3), np.int32([0]), i64(-1, 1))


def test_more_values_than_the_cache_holds(load):
    model = load(
        "g (int64 n) => (y) { y = Loop(n, , n) <body = l (i, c, t) => (c, o) { o = Add(t, i) }> }"
    )
    for n in [*range(18), 0, 17]:
        assert model(np.int64(n)) == n * (n + 1) // 2


def test_data_may_not_decide_the_graph(load):
    model = load("""g (float[n] x) => (y) { m = ReduceMax(x)  c = Cast<to = 9>(m)
        [branch] y = If(c) <then_branch = a () => (m) {}, else_branch = b () => (x) {}> }""")
    assert model(np.zeros(2, "f")).shape == (2,)
    with pytest.raises(weft.Error, match=r"node 'branch'.*1024 elements at most, but 'x' has 2000"):
        model(ramp(2000))


def test_fixed_sizes(load):
    text = "g (float[batch, ?, ?] x) => (float[1, ?, ?] y) { y = Neg(x) }"
    model = load(text, sizes={"batch": 2, "x.2": 4})
    assert model(ramp(2, 5, 4)).shape == (2, 5, 4)
    with pytest.raises(weft.Error, match="input 'x'"):
        model(ramp(3, 5, 4))
    with pytest.raises(weft.Error, match=r"no size named 'n', only batch, x\.1, x\.2"):
        load(text, sizes={"n": 2})
    with pytest.raises(weft.Error, match="'batch' must be 0 or more, got -1"):
        load(text, sizes={"batch": -1})


def test_an_input_of_any_rank(load):
    model = load("g (float[] x) => (y) { y = Transpose(x) }")
    for x in [ramp(2, 3), ramp(4, 1, 2), ramp(5, 2), ramp()]:
        assert_same(model(x), [x.T])


def test_loops_with_no_trip_or_no_end(load):
    text = """g (int64 n, bool go, float[2] x) => (y, all) {
        y, all = Loop(n, go, x) <body = l (i, c, t) => (c, o, o) { o = Add(t, x) }> }"""
    model, x = load(text), np.float32([1, 2])
    assert_same(model(np.int64(2), np.True_, x), [3 * x, np.stack([2 * x, 3 * x])])
    assert_same(model(np.int64(2), np.False_, x), [x, np.zeros((0, 2), "f")])
    with pytest.raises(weft.Error, match="4096 trips at most"):
        model(np.int64(2**62), np.True_, x)


def test_sequences_and_scans(load):
    proto = model_of(f"""g (float[3, 2] x) => (y, n, state, sums) {CONSTANTS} {{
        a = SplitToSequence<keepdims = 0>(x)  b = SequenceErase(a, s1)
        c = SequenceInsert(b, off_on, last)
        d = SequenceMap(c, half) <
            body = m (float[2] e, float h) => (float[2] o) {{ o = Mul(e, h) }}>
        y = ConcatFromSequence<axis = 1, new_axis = 1>(d)  n = SequenceLength(d)
        state, sums = Scan(off_on, y) <num_scan_inputs = 1, scan_input_axes = [-1],
            scan_input_directions = [1], scan_output_axes = [1], scan_output_directions = [1],
            body = s (float[2] t, float[2] u) => (float[2] v, float[2] w) {{
                v = Add(t, u) w = Neg(v) }}>
    }}""")
    x = ramp(3, 2)
    assert_same(load(proto)(x), onnx_runtime.load(proto.SerializeToString())(x))


def run_node(op, *inputs, **attributes):
    names = [f"x{i}" for i in range(len(inputs))]
    return weft.onnx_backend.run_node(
        onnx.helper.make_node(op, names, ["y"], **attributes), inputs
    )[0]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        ("Div", [np.int8([-7, 7]), np.int8([2, -2])], {}, np.int8([-3, -3])),
        ("Pow", [np.int32([2, 9]), np.float32([10, 0.5])], {}, np.int32([1024, 3])),
        ("Pow", [np.float16([-1]), i64(4097)], {}, np.float16([-1])),
        ("Sign", [np.float32([np.nan, -3])], {}, np.float32([np.nan, -1])),
        ("ReduceSum", [np.int32([2**31 - 1, 1])], {}, np.int32([-(2**31)])),
        ("ReduceMean", [np.int32([-3, -4])], {}, np.int32([-3])),
        ("ReduceMax", [np.zeros((1, 0), "i"), i64(1)], {}, np.int32([[-(2**31)]])),
        ("ReduceL1", [np.float32([-2, 3])], {"noop_with_empty_axes": 1}, np.float32([2, 3])),
        ("CumSum", [np.int32([1, 2]), np.int32(0)], {}, np.int32([1, 3])),
        ("Gather", [i64(5, 6, 7), np.int32([[-1], [-3]])], {}, i64([7], [5])),
        ("GatherND", [i64([1, 2], [3, 4]), i64([-1, 0], [0, -1])], {}, i64(3, 2)),
        ("ScatterND", [i64([1, 2], [3, 4]), i64([-1, 0]), i64(9)], {}, i64([1, 2], [9, 4])),
        (
            "ScatterElements",
            [i64(2**63 - 1, -3), i64(0, -1), i64(2**63 - 3, -4)],
            {"reduction": "mean"},
            i64(2**63 - 2, -4),
        ),
    ],
)
def test_onnx_keeps_dtypes_and_counts_from_the_end(op, inputs, attributes, expected):
    np.testing.assert_array_equal(run_node(op, *inputs, **attributes), expected, strict=True)


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ("Gather", [i64(2)]),
        ("Gather", [i64(0, -3)]),
        ("GatherElements", [i64([0, -3])]),
        ("GatherND", [i64([0, 2])]),
        ("GatherND", [i64([1, -3])]),
        ("ScatterElements", [i64([2]), ramp(1, 1)]),
        ("ScatterND", [i64([0, 2]), ramp(1)]),
        ("ReverseSequence", [i64(1, 3)]),
        ("ReverseSequence", [i64(1, -1)]),
        ("Expand", [i64(3, 2)]),
        ("Tile", [i64(1, -1)]),
        ("TopK", [i64(3)]),
    ],
)
def test_what_is_out_of_range_fails_the_call(op, inputs):
    with pytest.raises(weft.Error, match=f"the {op} that gives 'y'"):
        run_node(op, ramp(2, 2), *inputs)


class Block(torch.nn.Module):
    """Has the shape arithmetic of a transformer."""

    def __init__(self):
        super().__init__()
        self.words, self.places = torch.nn.Embedding(20, 8), torch.nn.Embedding(16, 8)
        self.project, self.first = torch.nn.Linear(8, 24), torch.nn.Parameter(torch.randn(1, 1, 8))

    def forward(self, tokens):
        batch, length = tokens.shape
        x = self.words(tokens) + self.places(torch.arange(length))
        x = torch.cat([self.first.expand(batch, -1, -1), x], 1)
        q, k, v = self.project(x).view(batch, -1, 6, 4).transpose(1, 2).chunk(3, 1)
        q, k, v = (t.reshape(batch * 2, -1, 4) for t in (q, k, v))
        future = torch.ones(length + 1, length + 1, dtype=torch.bool).triu(1)
        y = (q @ k.transpose(1, 2)).masked_fill(future, -torch.inf).softmax(-1) @ v
        return y.view(batch, 2, length + 1, -1).transpose(1, 2).flatten(2)[:, 1:]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True] if EVERYTHING else [False])
def test_an_export_from_pytorch_is_one_graph(load, dynamo):
    torch.manual_seed(0)
    module, example, axes = Block().eval(), (torch.randint(20, (3, 5)),), {0: "batch", 1: "length"}
    if dynamo:
        program = torch.onnx.export(module, example, dynamic_shapes=[axes], verbose=False)
        data = program.model_proto.SerializeToString()
    else:
        file = io.BytesIO()
        torch.onnx.export(
            module, example, file, dynamo=False, input_names=["t"], dynamic_axes={"t": axes}
        )
        data = file.getvalue()
    model = load(data)
    assert is_one_graph(model)
    for shape in [(1, 1), (4, 16)]:
        tokens = torch.randint(20, shape)
        assert_same(model(tokens), [module(tokens).detach().numpy()])
