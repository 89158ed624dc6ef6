"""What an ONNX file may hold, and what is wrong with those that are refused."""

import os
import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import weft
from onnx_text import model_of, saved

X = np.float32([1, -2, 3])
SCALE = "g (float[3] x) => (float[3] y) <float[3] w = {2, 3, 4}> { y = Mul(x, w) }"


@pytest.fixture
def load(tmp_path):
    return lambda model, **options: weft.load(saved(model, tmp_path), **options)


def refusal(load, *arguments):
    with pytest.raises(weft.Error) as caught:
        load(*arguments)
    return str(caught.value)


def returning(tensor=None, sparse=None):
    output = helper.make_empty_tensor_value_info("w")
    graph = helper.make_graph([], "g", [], [output], [tensor] if tensor else [])
    graph.sparse_initializer.extend([sparse] if sparse else [])
    return helper.make_model(graph)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("number", [*range(1, 8), *range(9, 17)])
def test_every_dtype_in_its_field_and_raw(load, number, raw):
    values = np.array([[0, 1, 100], [7, -3, -128]]).astype(helper.tensor_dtype_to_np_dtype(number))
    tensor = helper.make_tensor("w", number, values.shape, values, raw=raw)
    np.testing.assert_array_equal(load(returning(tensor))(), values, strict=True)


def sparse(indices, shape=(2, 3)):
    values = numpy_helper.from_array(np.float32([5, 7]), "w")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), shape)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(load, indices):
    assert load(returning(sparse=sparse(indices)))().tolist() == [[0, 5, 0], [0, 0, 7]]


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        (sparse([1, 6]), "the index 6 is out of range for shape [2, 3]"),
        (sparse([[0, 1], [0, -1]]), "the index -1 is out of range"),
        (sparse([1]), "expected i64 indices for 2 values, got shape [1]"),
        (sparse([1, 2], (2**20, 2**20)), "2 GiB at most"),
    ],
)
def test_bad_sparse_initializers(load, tensor, cause):
    assert cause in refusal(load, returning(sparse=tensor))


@pytest.mark.parametrize(
    ("dims", "cause"),
    [
        ([4], "an array of f32 [4] takes 16 bytes, but the file gives 12"),
        ([2**40, 2**40], "more bytes than 63 bits can count"),
        ([-3], "no size may be negative"),
        ([1] * 99, "the rank must be 12 at most"),
    ],
)
def test_a_tensor_that_differs_from_its_shape(load, dims, cause):
    tensor = TensorProto(name="w", data_type=1, dims=dims, raw_data=X.tobytes())
    assert re.search(f"tensor 'w': .*{re.escape(cause)}", refusal(load, returning(tensor)))


def external(**entries):
    tensor = TensorProto(name="w", data_type=1, dims=[3], data_location=TensorProto.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return returning(tensor)


def test_external_data(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w..bin").write_bytes(b"odd" + X.tobytes() + b"more")
    (tmp_path / "link").symlink_to("data/w..bin")
    for entries in [{"location": "data/w..bin", "length": 12}, {"location": "./link"}]:
        path = saved(external(offset=3, **entries), tmp_path)
        np.testing.assert_array_equal(weft.load(path)(), X)
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(weft.load(path.name)(), X)


def test_a_model_and_its_data_may_both_be_links_into_one_folder(tmp_path):
    for folder in ["blobs", "snapshot"]:
        (tmp_path / folder).mkdir()
    (tmp_path / "blobs/1234").write_bytes(X.tobytes())
    (tmp_path / "snapshot/w").symlink_to("../blobs/1234")
    (tmp_path / "snapshot/m.onnx").symlink_to(saved(external(location="w"), tmp_path / "blobs"))
    np.testing.assert_array_equal(weft.load(tmp_path / "snapshot/m.onnx")(), X)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "../model-secret/w"}, "may not be absolute or hold '..'"),
        ({"location": "{root}/model/w"}, "may not be absolute or hold '..'"),
        ({"location": "out"}, "a link leads out of it"),
        ({"location": "folder/w"}, "a link leads out of it"),
        ({"location": "pipe"}, "is not a regular file"),
        ({"location": "w\0x"}, "is no file name"),
        ({"location": "missing"}, "No such file"),
        ({"location": "w", "offset": 1}, "it has 12 bytes, but 12 are needed at offset 1"),
        ({"location": "w", "offset": 2**64 - 4}, "is cut short"),
        ({"location": "w", "offset": -1}, "offset of its external data must be a whole number"),
        ({"location": "w", "length": 8}, "takes 12 bytes, but the file gives 8"),
        ({}, "has no location"),
    ],
)
def test_bad_external_data(tmp_path, entries, cause):
    for name in ["model", "model-secret"]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "w").write_bytes(X.tobytes())
    folder = tmp_path / "model"
    (folder / "out").symlink_to("../model-secret/w")
    (folder / "folder").symlink_to("../model-secret")
    os.mkfifo(folder / "pipe")
    entries = {key: str(value).format(root=tmp_path) for key, value in entries.items()}
    message = refusal(weft.load, saved(external(**entries), folder))
    assert message.startswith(f"{folder}/model.onnx: tensor 'w': ")
    assert cause in message


def test_the_extension_may_be_in_capitals(tmp_path):
    path = saved(SCALE, tmp_path).rename(tmp_path / "M.OnNx")
    assert weft.load(path)(X).tolist() == [2, -6, 12]


def test_nodes_may_be_in_any_order_and_unused_ones_unsupported(load):
    text = "g (float[3] x) => (float[3] y) { y = Add(b, a) b = Abs(a) z = NonZero(x) a = Neg(x) }"
    assert load(text)(X).tolist() == [0, 4, 0]


def test_a_subgraph_may_list_its_initializers_as_inputs(load):
    text = """g (float[3] x) => (y) <bool c = {1}> { y = If(c) <else_branch = e () => (x) {},
        then_branch = t (float w) => (r) <float w = {2}> { r = Mul(x, w) }> }"""
    assert load(text)(X).tolist() == [2, -4, 6]
    assert "the subgraph must have 0 inputs, got 1" in refusal(load, text.replace("w =", "v ="))


FUNCTIONS = """
    g (float[3] x) => (float[3] y) { t = my.Twice<by = 10.0>(x)  y = my.Scale(t) }
    <domain: "my", opset_import: ["": 18, "my": 1]>
    Twice <by> (x) => (y) { t = my.Scale<by: float = @by>(x)  y = my.Scale<by: float = @by>(t) }
    <domain: "my", opset_import: ["": 13]>
    Scale <by: float = 2.0> (x, shift) => (y) {
        k = Constant<value_float: float = @by>()  y = Mul(x, k) }
"""


def test_functions_are_inlined(load):
    assert load(FUNCTIONS)(X).tolist() == [200, -400, 600]


def graph(nodes, outputs="float[3] y"):
    return f"g (float[3] x) => ({outputs}) {{ {nodes} }}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (graph("y = Add(x, t) t = Neg(y)"), "the graph has a cycle: the Add that gives 'y'"),
        (graph("y = Neg(y)"), "the graph has a cycle"),
        (graph("[add] y = Add(x, t)"), "node 'add' (Add) reads 't', which nothing defines"),
        (graph("t = Neg(x)"), "an output of the graph reads 'y', which nothing defines"),
        (graph("[a] y = Neg(x) [b] y = Abs(x)"), "twice: by node 'a' (Neg) and by node 'b' (Abs)"),
        (graph("x = Neg(x) y = Abs(x)"), "'x' is defined twice: by an input"),
        (graph("y = Neg(x)", "int32[3] y"), "'y' is declared with the dtype i32, but it has f32"),
        (graph("y = Neg(x)", "float[4] y"), "with the shape [4], but it has [3]"),
        (graph("y = Neg(x)", "float[n, 3] y"), "with the shape [?, 3], but it has [3]"),
        (graph("y = Neg(x)", "seq(float) y"), "output 'y' must be a tensor, got the type sequence"),
        (graph("y = Neg<fast = 1>(x)"), "the attribute 'fast' is not supported"),
        (graph("y = Neg(x, x)"), "input 1 is not supported"),
        (graph("y, z = Neg(x)"), "output 1 is not supported"),
        (graph("y = Add(x)"), "input 1 must be a tensor, got nothing"),
        (graph("y = Concat(x)"), "the attribute 'axis' is missing"),
        (graph("y = Concat<axis = 0.0>(x)"), "the attribute 'axis' must be an integer"),
        (graph("y = Concat<axis = 0, axis = 0>(x)"), "the attribute 'axis' is given twice"),
        (graph("t = Shape(x) y = Add(x, t)"), "must have one dtype, got f32 and i64"),
        (graph("y = Cast<to = 17>(x)"), "the dtype FLOAT8E4M3FN, which Weft lacks"),
        ("g (float[1099511627777] x) => (y) { y = Neg(x) }", "sizes up to 2^40"),
        (FUNCTIONS.replace("Mul(x, k)", "my.Twice<by = 1.0>(k)"), "no function may call itself"),
        (FUNCTIONS.replace("by = 10", "to = 10"), "the function has no attribute 'to'"),
        (
            FUNCTIONS.replace("Mul(x, k)", "And(x, k)"),
            "the Twice that gives 't': the Scale that gives 't': the And that gives 'y': ",
        ),
    ],
)
def test_inconsistent_models(load, text, cause):
    assert cause in refusal(load, text)


def test_all_unsupported_ops_are_listed_at_once(load):
    text = graph("""
        [first] a = Frobnicate(x)  b = Frobnicate(a)  [nz] c = NonZero(b)
        y = If(c) <then_branch = t () => (r) { [deep] r = my.Op(x) }, else_branch = e () => (x) {}>
    """)
    assert refusal(load, text).partition(": ")[2].splitlines() == [
        "the model has 3 unsupported ops:",
        "  Frobnicate: 2 nodes, such as node 'first' (Frobnicate)",
        "  NonZero (the size of its result depends on the data): node 'nz' (NonZero)",
        "  my.Op: node 'deep' (Op)",
    ]


def test_opsets(load):
    assert load(model_of(SCALE, opset=7))(X).tolist() == [2, -6, 12]
    newest = onnx.defs.onnx_opset_version()
    for opset in [6, newest + 1]:
        expected = f"Mul of opset {opset} (Weft knows opsets 7 to {newest} of it)"
        assert expected in refusal(load, model_of(SCALE, opset=opset))


def field(number, payload):
    size, length = len(payload), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def test_deep_nesting(load):
    nested = b""
    for _ in range(5000):
        nested = field(1, field(5, field(6, nested)))
    assert "nested 32 deep at most" in refusal(load, field(7, nested) + field(8, b"\x10\x12"))


def test_a_long_chain_in_reverse(load):
    nodes = " ".join(f"t{i + 1} = Identity(t{i})" for i in reversed(range(30000)))
    assert load(f"g (float[3] t0) => (t30000) {{ {nodes} }}")(X).tolist() == X.tolist()


RICH = FUNCTIONS.replace(
    "g (float[3] x) => (float[3] y) {",
    """g (float[n, 4] v, int64[2] pads) => (y)
    <int64[1] one = {1}, int64 trips = {2}, float[4, 2] w = {1, 2, 3, 4, 5, 6, 7, 8}> {
        s = Shape(v)  n = Gather(s, one)  p = Pad<mode = "edge">(v, pads, , one)
        q = Slice(p, one, n, one)  m = MatMul(v, w)  a, b = Split<axis = 1, num_outputs = 2>(m)
        r = Expand(a, s)  u = ReduceMax(r, one)  c = Concat<axis = -1>(q, b)  e = Expand(c, one)
        x = Loop(trips, , e) <body = l (i, go, z) => (go, o) { o = Mul(z, u) }>
    """,
)


def test_a_file_that_is_cut_anywhere(load):
    whole = model_of(RICH).SerializeToString()
    assert load(whole)(np.ones((3, 4), "f"), np.int64([1, 1])).shape == (3, 4)
    for length in range(len(whole)):
        assert re.search("cut short|unsupported op", refusal(load, whole[:length]))


def test_changed_bytes_never_crash(load):
    whole, random = model_of(RICH).SerializeToString(), np.random.default_rng(0)
    imported = 0
    for _ in range(20000 if os.environ.get("WEFT_TEST_ALL") == "1" else 1000):
        data = np.frombuffer(whole, np.uint8).copy()
        places = random.integers(len(data), size=random.integers(1, 3))
        data[places] ^= np.uint8(1) << random.integers(8, size=len(places), dtype=np.uint8)
        try:
            load(data.tobytes(), target="none")  # To fail after the import saves compiling.
        except weft.Error as error:
            imported += "unknown target" in str(error)
            assert "unknown target" in str(error) or "model.onnx: " in str(error)
    assert imported > 10


def test_names_may_hold_any_bytes(load):
    text = """g (float[dddd] aaaa, float[dddd] bbbbbbbb) => (yyyy, yyyy) {
        [nnnn] yyyy = Add(aaaa, bbbbbbbb) }"""
    data = model_of(text).SerializeToString()
    names = {b"aaaa": b"\0\xff{}", b"bbbbbbbb": b"\\00\\FF{}", b"dddd": b"{0}\n", b"yyyy": b" \t*/"}
    for old, new in (names | {b"nnnn": "né\x7f".encode()}).items():
        data = data.replace(old, new)
    model = load(data)
    assert [y.tolist() for y in model(X, X)] == [[2, -4, 6]] * 2
    assert "node 'né\\7F' (Add)" in model.explain()
    expected = "size '{0}\\0A' is 3 in input '\\00\\FF{}', but 2 at axis 0 of input '\\00\\FF{}_'"
    assert expected in refusal(model, X, X[:2])


def test_errors_and_explain_name_the_nodes(load):
    text = """g (float[n, k] x, int64[m] i) => (y) <float[2, 2] w = {1, 2, 3, 4}> {
        ["/fc/MatMul"] t = MatMul(x, w)  u = Tanh(t)  [pick] y = Gather(u, i) }"""
    model, x = load(text), np.ones((3, 2), "f")
    for name in [
        "node '/fc/MatMul' (MatMul): ",
        "the Tanh that gives 'u': ",
        "node 'pick' (Gather)",
    ]:
        assert name in model.explain()
    assert ".cpp" not in model.explain()
    assert refusal(model, x.T, np.int64([0])).startswith("node '/fc/MatMul' (MatMul): ")
    assert refusal(model, x, np.int64([3])).startswith("node 'pick' (Gather): ")
    assert "model.onnx: node '/fc/MatMul' (MatMul): " in refusal(load, text.replace("n, k", "n, 5"))
