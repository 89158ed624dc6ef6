"""torch.compile(backend="weft") gives what eager gives."""

import copy
import gc
import logging
import subprocess
import sys
import warnings
import weakref

import pytest
import torch
import torch.nn.functional as F
from torch import nn, randn

import weft
from benchmarks.models import MODELS
from benchmarks.workloads import WORKLOADS


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


def compiled(function, dynamic=None, **options):
    options = {"strict": True} | options
    return torch.compile(function, backend="weft", dynamic=dynamic, options=options)


def assert_same(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance, check_stride=True)


def gradients(model, *inputs):
    y = model(*inputs)
    weights = torch.linspace(-1, 1, y.numel(), dtype=y.dtype).view(y.shape)
    return y, torch.autograd.grad((y * weights).sum(), list(model.parameters()))


def small_net():
    return nn.Sequential(
        nn.ReflectionPad2d(1), nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2),
        nn.Upsample(scale_factor=2.0), nn.Conv2d(8, 8, 3, 2, 1), nn.InstanceNorm2d(8, affine=True),
    )  # fmt: skip


@pytest.mark.parametrize("name", WORKLOADS)
def test_every_workload_runs_strict(name):
    problem = WORKLOADS[name].problem(**WORKLOADS[name].small_sizes)
    with torch.no_grad():
        assert_same(problem.weft()(), problem.eager()(), 1e-3)


@pytest.mark.parametrize("name", ["resnet18", "spatial_transformer_net"])
def test_whole_models_run_strict(name):
    model, x = MODELS[name].module(), randn(2, 3, 40, 48)
    with torch.no_grad():
        assert_same(compiled(model, freeze=True)(x), model(x), 1e-3)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_training(layout):
    eager = small_net().to(memory_format=layout)
    own, x = copy.deepcopy(eager), randn(2, 3, 10, 12).to(memory_format=layout)
    (y, found), (expected, wanted) = gradients(compiled(own), x), gradients(eager, x)
    assert_same(y, expected)
    torch.testing.assert_close(found, wanted, rtol=1e-3, atol=1e-3)
    torch.testing.assert_close(own.state_dict(), eager.state_dict())


def test_dynamic_shapes_share_one_graph():
    def function(x, w):
        y = F.interpolate(F.conv2d(x, w, stride=2, padding=1), scale_factor=2, mode="bilinear")
        rows = y.flatten(2)[:, :, 1:] / x.shape[3] * x.shape[2] ** -0.5
        return rows.softmax(-1) + torch.arange(rows.shape[-1])

    own, w = compiled(function, dynamic=True), nn.Parameter(randn(4, 3, 3, 3))
    with torch._dynamo.config.patch(error_on_recompile=True):
        for shape in (2, 3, 9, 12), (5, 3, 16, 7):
            x = randn(shape, requires_grad=True)
            y, expected = own(x, w), function(x, w)
            assert_same(y, expected)
            dy = randn(y.shape)
            found, wanted = (torch.autograd.grad(z, [x, w], dy) for z in (y, expected))
            torch.testing.assert_close(found, wanted, rtol=1e-4, atol=1e-5)


STRIDED = {
    "transposed": lambda x: x.transpose(1, 3),
    "channels last": lambda x: x.contiguous(memory_format=torch.channels_last),
    "sliced": lambda x: x[1:, :, ::2, 1:-1],
    "expanded": lambda x: x[:, :1].expand(-1, 5, -1, -1),
    "empty": lambda x: x[:0],
    "conjugated": lambda x: (x * (1 + 2j)).conj(),
}


@pytest.mark.parametrize("case", STRIDED)
def test_strides_are_eagers(case):
    def function(x):
        return x * 2, x.sum(1), (x + 1).permute(3, 1, 0, 2), x.contiguous() - 1

    x = STRIDED[case](randn(3, 4, 5, 6))
    assert_same(compiled(function)(x), function(x))


def test_in_place_ops_and_aliases():
    def function(x, y):
        x.add_(y)
        x[1:, ::2] *= 3
        y.t()[0].zero_()
        z = x.sin()
        return x[0], z, z.t()

    eager = randn(3, 5), randn(3, 5)
    own = tuple(x.clone() for x in eager)
    results = compiled(function)(*own)
    assert_same((results, own), (function(*eager), eager))
    assert results[0].data_ptr() == own[0].data_ptr()
    assert results[1].data_ptr() == results[2].data_ptr()


def test_autocast():
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.Flatten(), nn.Linear(32, 5), nn.LayerNorm(5))
    x = randn(2, 3, 4, 4)
    with torch.autocast("cpu", torch.bfloat16):
        actual, expected = gradients(compiled(model), x), gradients(model, x)
    assert actual[0].dtype == torch.bfloat16
    torch.testing.assert_close(actual, expected, rtol=0.05, atol=0.1)


def test_a_plain_where_keeps_eagers_nans():
    x = torch.tensor([0.0, 4.0], requires_grad=True)
    compiled(lambda x: torch.where(x > 0, x.log(), 3 * x).sum())(x).backward()
    torch.testing.assert_close(x.grad, torch.tensor([torch.nan, 0.25]), equal_nan=True)


def lacking(x):
    y = torch.cumprod(x.sin() + 2, 0).log()
    return torch.cumprod(y, 1) * 2 + x


def test_an_op_that_weft_lacks_runs_alone_with_one_warning():
    x = randn(3, 4)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        own = compiled(lacking, strict=False)
        assert_same(own(x), lacking(x))
        with torch.profiler.profile() as profile:
            own(x)
    (warning,) = (w for w in caught if "Weft" in str(w.message))
    assert "aten.cumprod" in str(warning.message)
    assert (warning.filename, warning.lineno) == (__file__, lacking.__code__.co_firstlineno + 1)
    ran = {event.name for event in profile.events()}
    assert "aten::cumprod" in ran and not ran & {"aten::sin", "aten::log", "aten::mul", "aten::add"}


def test_strict_makes_it_an_error():
    with pytest.raises(RuntimeError, match=r"test_torch_backend.py:\d+: .*aten.cumprod.*strict"):
        compiled(lacking)(randn(3, 4))


@pytest.mark.filterwarnings("ignore:Weft cannot compile")
def test_random_ops_and_sizes_from_data_stay_pytorchs():
    def function(x):
        kept = x.sin()[x > 0]
        return (kept * 2).cumsum(0), F.dropout(x.cos(), 0.5) + torch.rand(x.shape)

    x, results = randn(50), []
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        for own in compiled(function, strict=False), function:
            torch.manual_seed(1)
            results.append(own(x))
    assert_same(*results)


@pytest.mark.parametrize("freeze", [False, True])
def test_weights_are_never_stale(freeze):
    first, second, x = nn.Linear(40, 30), nn.Linear(40, 30), randn(2, 40)
    own = compiled(first, freeze=freeze)
    with torch.no_grad():
        assert_same(own(x), first(x))
        assert_same(compiled(second, freeze=freeze)(x), second(x))
        first.weight.mul_(2)
        assert_same(own(x), first(x))
        if not freeze:
            first.weight.data.neg_()
            assert_same(own(x), first(x))


def test_weights_from_inference_mode_are_never_stale():
    first, x = nn.Linear(4, 3), randn(2, 4)
    with torch.inference_mode():
        first.weight = nn.Parameter(randn(3, 4))
        own = compiled(first, freeze=True)
        for _ in range(2):
            assert_same(own(x), first(x))
            first.weight.mul_(2)


def test_a_number_overflows_only_where_it_does_in_eager():
    def function(x):
        return torch.where(x > 0, x, -1e9), x.copysign(-1e9)

    x = randn(4).half()
    assert_same(compiled(function)(x), function(x))
    with pytest.raises(RuntimeError), warnings.catch_warnings(action="ignore"):
        compiled(lambda x: x.long().masked_fill(x > 0, -torch.inf), strict=False)(x)


def test_frozen_weights_are_packed_once_and_not_kept_alive(caplog):
    model, x = nn.Conv2d(8, 8, 3), randn(1, 8, 6, 6)
    with torch.no_grad(), caplog.at_level(logging.INFO, "weft"):
        for _ in range(2):
            compiled(model, freeze=True)(x)
    (explanation,) = (record.message for record in caplog.records if record.name == "weft")
    assert "set-up 1: pack the filter" in explanation and "kernels: 1\n" in explanation
    weight = weakref.ref(model.weight)
    del model
    gc.collect()
    assert weight() is None


def test_a_pool_saves_no_indices():
    saved, x = [], randn(1, 2, 6, 6, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(lambda y: saved.append(y) or y, lambda y: y):
        y = compiled(lambda x: F.max_pool2d(x, 3, 2))(x)
    assert [own.dtype for own in saved] == [torch.float32]
    assert_same(*(torch.autograd.grad(z.sum(), x) for z in (y, F.max_pool2d(x, 3, 2))))


def test_bad_input_raises_and_the_process_goes_on():
    def function(x, i):
        return x[i] @ x.t()

    own, x, i = compiled(function), randn(4, 3), torch.tensor([3, -1])
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(weft.Error, match=f"test_torch_backend.py:{line}: "):
        own(x, torch.tensor([4, 0]))
    for wrong in (x, i.float()), (x[..., None], i), (x.to("meta"), i.to("meta")):
        with pytest.raises((RuntimeError, IndexError)):
            own(*wrong)
    with pytest.raises(
        RuntimeError, match="expected the options strict, freeze, tf32, precise, got 'fast'"
    ):
        compiled(function, fast=True)(x, i)
    assert_same(own(x, i), function(x, i))


def test_it_runs_on_pytorchs_threads_and_in_a_data_loaders_workers():
    script = """
import os, torch
f = torch.compile(lambda x: x.sin() * 2, backend="weft", options={"strict": True})
x = torch.rand(1 << 20)
torch.set_num_threads(3)
expected = x.sin() * 2
torch.testing.assert_close(f(x), expected)
tasks = [open(f"/proc/self/task/{n}/comm").read() for n in os.listdir("/proc/self/task")]
assert not any("weft" in name for name in tasks), tasks

import weft
class Data(torch.utils.data.Dataset):
    def __len__(self): return 2
    def __getitem__(self, i): return f(x) + weft.jit(lambda x: x * i)(x).torch()
for i, y in enumerate(torch.utils.data.DataLoader(Data(), batch_size=None, num_workers=2)):
    torch.testing.assert_close(y, expected + x * i)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=250)
    assert done.returncode == 0, done.stderr.decode()
