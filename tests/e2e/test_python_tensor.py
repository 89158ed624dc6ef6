"""weft.Tensor at the prompt: masks, conversions, and changes in place."""

import operator
import pickle
import sys
import threading
import weakref

import numpy as np
import pytest
import torch

import weft

pytestmark = pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")

DATA = np.arange(12, dtype=np.float32).reshape(3, 4)
VALID = np.array([[1, 0, 0, 1], [0, 1, 0, 0], [1, 1, 1, 1]], bool)


def test_masked_elements_print_as_dashes():
    x = weft.masked_tensor(DATA, VALID)
    assert str(x[1]) == "[--, 5.0000, --, --]"
    assert repr(x[:2].long()) == (
        "masked_tensor([[0, --, --, 3],\n               [--, 5, --, --]])"
    )
    assert repr(x[1].var()) == "masked_tensor(--)"
    assert repr(weft.tensor([1e-9, -2j], weft.complex128)) == (
        "tensor([1.0000e-09+0.0000j, -0.0000-2.0000j], dtype=complex128)"
    )
    assert "..." in str(weft.zeros(5000))


def test_masks_work_without_jit():
    x = weft.masked_tensor([1, np.nan, 3], [True, False, True])
    assert x.dot(weft.tensor([1.0, 10, 100])).item() == 301
    assert (np.float32([1, 1, 1]) + x).tolist() == [2, None, 4]
    assert x.get_data().tolist() == [1, 0, 3] and x.to_tensor(9).tolist() == [1, 9, 3]
    other = weft.from_nans([np.nan, 5, 5])
    with pytest.raises(weft.Error, match=r"test_python_tensor.py:\d+: .*add.*mask"):
        x + other
    assert weft.add(x, other, masks="union").tolist() == [1, 5, 8]
    assert weft.from_lengths(DATA[:2], [1, 0]).sum(1).tolist() == [0, None]
    assert weft.from_coo([[2, 0]], [5.0, 6.0], [3]).tolist() == [6, None, 5]
    assert weft.from_csr([0, 1], [1], [5.0], [1, 2]).tolist() == [[None, 5]]
    assert weft.equal(x, x) is True


def test_to_and_from_numpy_ma_and_torch_masked():
    expected = np.ma.MaskedArray(DATA, ~VALID)
    prototype = torch.masked.masked_tensor(torch.tensor(DATA), torch.tensor(VALID))
    for given in expected, prototype:
        for x in weft.masked_tensor(given), weft.as_tensor(given), weft.jit(lambda x: x)(given):
            assert x.numpy().tolist() == expected.tolist()
            assert (x.numpy().data == DATA * VALID).all()
    back = x.torch()
    assert torch.equal(back.get_mask(), prototype.get_mask())
    assert torch.equal(back.to_tensor(-1), prototype.to_tensor(-1))
    for loses_the_mask in np.asarray, np.from_dlpack, lambda x: float(x[0, 1]):
        with pytest.raises(weft.Error, match="mask"):
            loses_the_mask(x)
    assert pickle.loads(pickle.dumps(x)).tolist() == expected.tolist()


def test_dlpack_copies_nothing():
    array, tensor = DATA.copy()[:, ::2], torch.ones(3, 4, dtype=torch.bfloat16).t()
    assert weft.as_tensor(array).data_ptr() == array.ctypes.data != weft.tensor(array).data_ptr()
    shared = weft.from_dlpack(tensor)
    assert (shared.data_ptr(), shared.stride()) == (tensor.data_ptr(), tensor.stride())
    assert shared.torch().dtype == torch.bfloat16 and shared.tolist() == tensor.tolist()
    y = weft.sin(array)
    views = np.from_dlpack(y), np.asarray(y), y.numpy(), torch.from_dlpack(y).numpy()
    assert {view.ctypes.data for view in views} == {y.data_ptr()}
    del y
    np.testing.assert_allclose(views[3], np.sin(array), rtol=1e-6)
    assert weft.as_tensor(DATA[::-1]).torch().tolist() == DATA[::-1].tolist()


def test_to_has_three_forms_and_gives_self_if_nothing_changes():
    x = weft.tensor(DATA.reshape(1, 3, 2, 2))
    same = [
        x.to(weft.float32), x.to(torch.float32), x.to("cpu"), x.to("cpu", np.float32, True),
        x.to(x), x.to(torch.ones(1)), x.to(), x.float(), x.contiguous(),
        x.to(device=torch.device("cpu")),
    ]  # fmt: skip
    assert all(y is x for y in same)
    copied = x.to(weft.float32, copy=True)
    assert copied.data_ptr() != x.data_ptr() and copied.tolist() == x.tolist()
    for y in x.to(weft.int8), x.to("cpu", weft.int8), x.to(np.int8([1])), x.to(dtype=torch.int8):
        assert y.dtype == weft.int8 and y.tolist() == x.tolist()
    last = x.to(memory_format=torch.channels_last)
    assert last.stride()[1:] == (1, 6, 3) and last.to(memory_format=weft.channels_last) is last
    assert last.double().stride() == last.stride() and last.contiguous().stride() == x.stride()
    for wrong in ["tpu"], ["cpu", "float8"]:
        with pytest.raises(weft.Error, match=f"got '{wrong[-1]}'"):
            x.to(*wrong)


def test_tensors_on_an_emulated_gpu():
    x = weft.masked_tensor(DATA, VALID).to("cuda-emulated")
    assert x.device == "cuda-emulated:0" and x.to("cuda-emulated:0") is x
    x += 1
    total = weft.jit(lambda x: (x * weft.ones_like(x)).sum(1))(x)
    assert repr(total) == "masked_tensor([5.0000, 6.0000, 42.0000], device='cuda-emulated:0')"
    assert total.cpu().numpy().tolist() == [5, 6, 42]
    with pytest.raises(weft.Error, match="call cpu"):
        x.numpy()
    with pytest.raises(weft.Error, match=r"add.*(cpu.*cuda|cuda.*cpu)"):
        x + DATA


def change(x, W):
    row, flipped = x[1], x.t()
    x.mul_(2)
    row += 100
    flipped[3].neg_()
    x[0, 1:3] = 7
    x[::2, ::3] = W.tensor([[1.0], [2.0]])
    x[x > 110] = -1
    x[[2, 0], 2] = W.tensor([5.0, 6.0])
    x.reshape(2, 6)[1].clamp_(max=20)
    return row * 1, flipped * 1


@pytest.mark.parametrize("wrap", [lambda f: f, weft.jit], ids=["prompt", "jit"])
def test_changes_in_place_reach_views_bases_and_shared_arrays(wrap):
    array, tensor = DATA.copy(), torch.tensor(DATA)
    results = wrap(change)(weft.as_tensor(array), weft)
    assert [y.tolist() for y in results] == [y.tolist() for y in change(tensor, torch)]
    assert array.tolist() == tensor.tolist()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: weft.tensor([1]).add_(0.5), "add_: the result must fit the dtype int64"),
        (lambda: weft.zeros(4).add_(DATA), r"add_: the result must have the shape \(4,\)"),
        (lambda: weft.zeros(1).expand(3).add_(1), "expanded"),
        (lambda: weft.as_tensor(np.broadcast_to(DATA, (3, 4))).neg_(), "read-only"),
        (lambda: weft.zeros(9)[:1].expand(3)[1:].add_(1), "expanded"),
        (lambda: weft.as_tensor(torch.ones(1).expand(3)).add_(1), "expanded"),
        (lambda: weft.tensor(1.0).topk(2), "topk: expected k of 0 or 1"),
        (lambda: weft.index_add(DATA, 0, np.int64([0]), DATA[:1, :1]), "source of shape"),
        (lambda: weft.index_add(VALID, 0, np.int64([0]), DATA[:1]), "source of dtype"),
        (lambda: weft.flip(DATA, 0, -2), "distinct"),
        (lambda: weft.zeros(-1), "sizes of 0 or more"),
        (lambda: weft.arange(3)[np.uint64([2**64 - 1])], "each index"),
        (lambda: weft.tensor(DATA)[DATA > 3], "cannot depend on data"),
        (lambda: weft.tensor(DATA)[[0], [4]], "ind"),
        (lambda: weft.tensor("text"), "expected numbers or an array, got str"),
        (lambda: weft.tensor(DATA).item(), "expected one element"),
        (lambda: weft.sum(DATA, 2), "sum"),
        (lambda: weft.pad(DATA, (1, 1), "mirror"), "pad: mode: expected one of 'constant'"),
        (lambda: weft.sin(DATA.astype(object)), "expected a dtype that Weft has, got object"),
    ],
)
def test_mistakes_name_their_line(mistake, message):
    line = mistake.__code__.co_firstlineno
    with pytest.raises(weft.Error, match=f"^{__file__}:{line}: .*{message}"):
        mistake()


def test_mistakes_of_type_are_pythons_own():
    x = weft.tensor(DATA)
    for mistake in lambda: x + "1", lambda: x.sum("1"), lambda: weft.cat(x), lambda: x[0.5]:
        with pytest.raises(TypeError):
            mistake()
    with pytest.raises(TypeError, match=r"weft\.tensor"):
        weft.Tensor([1.0, 2.0])
    for key in 3, (0, 0, 0):
        with pytest.raises(IndexError):
            x[key]


def test_a_change_to_a_view_starts_from_what_numpy_wrote():
    for change in lambda v: v.add_(1), weft.jit(lambda v: v.add_(1)):
        array = np.zeros(3, np.float32)
        view = weft.as_tensor(array)[:2]
        array[:] = 5
        change(view)
        assert array.tolist() == [6, 6, 5]
    array[:] = 7
    view[0] = 1
    assert array.tolist() == [1, 7, 7]


def test_a_view_keeps_no_list_of_its_callers():
    x, dims = weft.tensor(DATA), [1, 0]
    view = x.permute(dims)
    dims.reverse()
    x += 1
    assert view.tolist() == (DATA.T + 1).tolist()


def test_a_long_chain_of_views_keeps_only_its_ends():
    def change(x, count):
        view = x.t().t()
        link = weakref.ref(view)
        for _ in range(count):
            view = view.t()
        assert link() is None
        view[1] += 100
        return view

    for function, count in (change, 1201), (weft.jit(change), 21):
        x, expected = weft.masked_tensor(DATA, VALID), np.ma.MaskedArray(DATA.copy(), ~VALID)
        expected[:, 1] += 100
        assert function(x, count).tolist() == expected.T.tolist()
        assert x.tolist() == expected.tolist()


def test_one_thread_takes_views_while_another_writes():
    x, done = weft.zeros(3, 4), threading.Event()
    kept = [x[1] for _ in range(20)]

    def take():
        while not done.is_set():
            kept[0] = x[1]

    reader, interval = threading.Thread(target=take), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    reader.start()
    try:
        for _ in range(50):
            x += 1
    finally:
        done.set()
        reader.join()
        sys.setswitchinterval(interval)
    assert kept[1].tolist() == [50] * 4


def test_memory_that_pytorch_frees_is_never_read():
    total = weft.jit(lambda x: x.sum())
    for move in lambda x: x.resize_(1000), lambda x: x.untyped_storage().resize_(0):
        shared = weft.as_tensor(x := torch.ones(4))
        assert total(shared).item() == 4
        move(x)
        for use in total, weft.sum, weft.Tensor.numpy, weft.Tensor.torch, np.from_dlpack:
            with pytest.raises(weft.Error, match="resized or moved"):
                use(shared)
    for export in weft.Tensor.numpy, np.asarray, np.from_dlpack:
        export(weft.as_tensor(x := torch.ones(4)))
        with pytest.raises(RuntimeError, match="not resizable"):
            x.resize_(1000)
    shared = weft.as_tensor(x := torch.ones(1 << 20))
    x.set_(torch.zeros(1))
    assert (shared.numpy() == 1).all()


def test_autograd_notices_a_change():
    own, add = weft.ones(2), weft.jit(lambda x: x.add_(1))
    for x, change in [
        (torch.ones(2), lambda x: weft.as_tensor(x).add_(1)),
        (torch.ones(2), lambda x: weft.as_tensor(x)[:1].add_(1)),
        (torch.ones(2), add),
        (own.torch(), lambda _: own.add_(1)),
    ]:
        y = (torch.ones(2, requires_grad=True) * x).sum()
        change(x)
        with pytest.raises(RuntimeError, match="modified by an inplace"):
            y.backward()


def test_an_array_on_the_left():
    x = weft.tensor([1.0, 2.0])
    for left in np.float32([3, 4]), torch.tensor([3.0, 4.0]):
        assert isinstance(left - x, weft.Tensor) and (left - x).tolist() == [2, 2]
        assert operator.isub(left, x) is left and left.tolist() == [2, 2]
        with pytest.raises(weft.Error, match="mask would be lost"):
            left += weft.masked_tensor(x)
    masked = np.ma.MaskedArray(np.float32([3, 4]), [False, True])
    assert (masked - x).tolist() == [2, None] and np.square(x).tolist() == [1, 4]
    assert (np.ma.MaskedArray([1.0, 3.0]) == x).tolist() == [True, False]


def test_lists_keep_their_arrays_masks_and_dtypes():
    row, x = np.ma.MaskedArray([0.1, 2.0], [False, True]), weft.zeros(2, 2, dtype=weft.float64)
    x[:] = [row, row]
    assert weft.tensor([row, row]).tolist() == x.tolist() == [[0.1, None]] * 2
    assert weft.tensor([[1, np.ma.masked]]).tolist() == [[1, None]]
    assert weft.tensor([2**64 - 1, 1], weft.uint64).tolist() == [2**64 - 1, 1]


FILLS = [
    lambda x, n: weft.tensor([n], x.dtype),
    lambda x, n: weft.full([1], n, dtype=x.dtype),
    lambda x, n: x.masked_fill(np.array([True]), n),
    lambda x, n: x.scatter(0, np.array([0]), n),
    lambda x, n: x.clone().fill_(n),
    lambda x, n: x.clone().copy_([n]),
    lambda x, n: weft.pad(x, (1, -1), value=n),
    lambda x, n: weft.masked_tensor(x, False).to_tensor(n),
]


@pytest.mark.parametrize("wrap", [lambda f: f, weft.jit], ids=["prompt", "jit"])
def test_a_number_must_fit_the_dtype(wrap):
    for dtype, numbers in [
        (np.uint8, [256, -1, 1j]),
        (np.int64, [-np.inf, np.nan, 2**63, 2.0**63, 2**70]),
        (np.float16, [-1e9, 1j]),
    ]:
        x = weft.as_tensor(np.zeros(1, dtype))
        for fill in FILLS:
            for number in numbers:
                with pytest.raises(weft.Error, match="does not fit"):
                    wrap(fill)(x, number)
    for dtype, number, expected in [(np.uint8, 255.5, 255), (np.float16, -np.inf, -np.inf)]:
        filled = wrap(lambda x, n: [fill(x, n) for fill in FILLS])
        results = filled(weft.as_tensor(np.zeros(1, dtype)), number)
        assert [y.tolist() for y in results] == [[expected]] * len(FILLS)


@pytest.mark.parametrize("wrap", [lambda f: f, weft.jit], ids=["prompt", "jit"])
def test_a_numpy_scalar_is_a_tensor_of_rank_0_as_an_operand(wrap):
    def f(x, one):
        return x * one, one * x, weft.exp(one), x.sum(np.int64(0))

    results = wrap(f)(weft.tensor([2**24 + 1]), np.float64(1))
    assert [y.item() for y in results] == pytest.approx([2**24 + 1] * 2 + [np.e, 2**24 + 1], 1e-14)


def test_a_complex_number_is_infinite_if_a_part_is():
    z = np.complex64([3e38 + 3e38j, complex(np.inf, np.nan), complex(1, -np.inf), np.nan])
    assert weft.isinf(z).tolist() == [False, True, True, False]
