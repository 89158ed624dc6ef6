"""Whole models give what PyTorch or ONNX Runtime gives."""

import os

import numpy as np
import pytest

import weft
from benchmarks.models import MODELS
from benchmarks.race import as_arrays
from harness import onnx_runtime

slow = pytest.mark.skipif(os.environ.get("WEFT_TEST_ALL") != "1", reason="needs WEFT_TEST_ALL=1")


def assert_close(results, expected):
    for result, wanted in zip(as_arrays(results), as_arrays(expected), strict=True):
        tolerance = 2e-4 * np.abs(wanted).max()
        assert wanted.std() > 100 * tolerance, "a constant would pass"
        np.testing.assert_allclose(result, wanted, rtol=0, atol=tolerance, strict=True)


def load(path):
    model = weft.load(path)
    model.explain()  # With no arrays, this fails unless one graph serves every call.
    return model


def check(name, path, *calls):
    model, module = load(path), MODELS[name].module()
    for sizes in calls:
        inputs = MODELS[name].inputs(**sizes).values()
        assert_close(model(*[x.numpy() for x in inputs]), module(*inputs))


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("mobilenet_v2", {}),
        ("spatial_transformer_net", {}),
        ("style_transfer", {"h": 64, "w": 88}),
        ("resnet50", {}),
        pytest.param("resnet18", {}, marks=slow),
        pytest.param("style_transfer", {}, marks=slow),
        pytest.param("raft_small", {}, marks=slow),
        pytest.param("vit_base", {}, marks=slow),
    ],
    ids=str,
)
def test_static_sizes(name, sizes):
    check(name, MODELS[name].onnx(**sizes), sizes)


PHOTOS = [{}, {"n": 3, "side": 97}]


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("spatial_transformer_net", [{}, {"n": 1, "h": 37, "w": 29}]),
        pytest.param(
            "style_transfer", [{"h": 64, "w": 88}, {"n": 2, "h": 37, "w": 29}], marks=slow
        ),
        pytest.param("resnet50", PHOTOS, marks=slow),
        pytest.param("mobilenet_v2", PHOTOS, marks=slow),
        pytest.param("raft_small", [{}, {"n": 2, "h": 136, "w": 128}], marks=slow),
        pytest.param("vit_base", [{}, {"n": 2}], marks=slow),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_dynamic_sizes(name, calls):
    check(name, MODELS[name].onnx(dynamic=True), *calls)


def test_batch_norms_that_the_exporter_left():
    path = MODELS["resnet18"].onnx(dynamic=True, fold=False)
    assert b"BatchNormalization" in path.read_bytes()
    check("resnet18", path, *PHOTOS)


def test_minilm_at_any_batch_and_length():
    path = MODELS["minilm"].onnx(dynamic=True)
    model, oracle = load(path), onnx_runtime.load(path)
    for n, length in (1, 1), (1, 9), (3, 17), (5, 64), (2, 200):
        inputs = [x.numpy() for x in MODELS["minilm"].inputs(n=n, length=length).values()]
        assert n == 1 or not inputs[1].all(), "no sentence is padded"
        assert_close(model(*inputs), oracle(*inputs))


@slow
def test_minilm_with_static_sizes():
    sizes = {"n": 3, "length": 40}
    check("minilm", MODELS["minilm"].onnx(**sizes), sizes)
