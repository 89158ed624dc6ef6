"""The benchmarks race the right graphs, and report what they measured."""

import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import weft
from benchmarks import race, reductions
from benchmarks.peers import PEERS, Entry, Peer
from benchmarks.standings import WrongResult
from benchmarks.workloads import WORKLOADS
from harness import jit


def small(name):
    workload = WORKLOADS[name]
    return workload.problem(**workload.small_sizes)


def bench(*arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", WORKLOADS)
def test_the_graph_is_the_workload(name, dynamic):
    problem = small(name)
    results = race.as_arrays(jit.load(problem.graph(dynamic))(*problem.inputs))
    expected = race.as_arrays(problem.function(*problem.inputs))
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, atol=max(1e-4, 1e-5 * np.abs(wanted).max()))


@pytest.mark.parametrize("name", [name for name in WORKLOADS if name.startswith("masked")])
def test_torch_masked_runs_the_workload(name, tmp_path):
    problem = small(name)
    assert PEERS["masked"].applies_to(problem)
    result = PEERS["masked"].prepare(Entry(problem, 1, tmp_path))()
    np.testing.assert_allclose(result, problem.function(*problem.inputs), atol=1e-5)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", reductions.NAMES)
def test_the_graph_is_the_reduction(name, masked):
    *_, slices = reductions.slices_for(name)
    shape = tuple(min(size, 4 + axis) for axis, size in enumerate(slices.shape))
    problem = reductions.problem(name, dataclasses.replace(slices, shape=shape), masked)
    expected = problem.function(*problem.inputs).numpy()
    result = jit.load(problem.graph(dynamic=masked))(*problem.inputs)
    defined = ~np.isnan(expected)
    assert defined.mean() > 0.9
    np.testing.assert_allclose(result[defined], expected[defined], atol=1e-5)


def test_only_what_eager_leaves_undefined_goes_unchecked():
    expected = np.float32([np.nan, -np.inf, 1])
    race.check(np.float32([0, 0, 1]), expected)
    for wrong in 1.01, np.nan:
        with pytest.raises(WrongResult):
            race.check(np.float32([0, 0, wrong]), expected)
    with pytest.raises(WrongResult):
        race.check(np.int64([100_001]), np.int64([100_000]))


def test_every_result_is_checked():
    one = np.float32([1])
    race.check((one, one), [one, one])
    for wrong in one, (one, 2 * one):
        with pytest.raises(WrongResult):
            race.check(wrong, [one, one])


def test_a_wrong_result_is_not_timed(tmp_path):
    problem = small("warp_1080p")
    graph = tmp_path / "wrong.mlir"
    graph.write_text(problem.graph().replace("border", "zeros"))
    with pytest.raises(WrongResult):
        race.race(Entry(problem, 1, tmp_path), graph, [])


def test_a_peer_with_a_wrong_result_gets_a_reason(tmp_path, monkeypatch):
    problem = small("to_image")
    wrong = Peer("wrong", "torch", lambda entry: lambda: -problem.function(*problem.inputs))
    monkeypatch.setitem(PEERS, "wrong", wrong)
    graph = tmp_path / "graph.mlir"
    graph.write_text(problem.graph())
    result = race.race(Entry(problem, 1, tmp_path), graph, ["wrong"])
    assert "differs from eager" in result.absent["wrong"]
    assert list(result.timings) == ["weft"]
    assert result.ratio is None


def test_the_command(tmp_path):
    options = ["--peers=eager,masked", "--size=n=1", "--size=h=9", "--dynamic", "--format=json"]
    done = bench("to_image", *options, "--save-graphs", tmp_path, "--chart", tmp_path / "chart.svg")
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)["rows"]
    assert row["sizes"] == {"n": 1, "h": 9, "w": 224}
    assert (list(row["timings"]), row["absent"]) == (["weft", "eager"], {})
    assert row["moved_bytes"] == 9 * 224 * 3 * (1 + 4)
    assert row["ratio"] == row["timings"]["eager"]["median"] / row["timings"]["weft"]["median"]
    assert f">{row['ratio']:.2f}</text>" in (tmp_path / "chart.svg").read_text()
    saved = weft.load(tmp_path / "to_image.mlir")
    assert saved(np.zeros((2, 4, 5, 3), np.uint8)).shape == (2, 3, 4, 5)


@pytest.mark.skipif(os.environ.get("WEFT_TEST_ALL") != "1", reason="needs WEFT_TEST_ALL=1")
def test_a_whole_model_with_static_and_dynamic_sizes(tmp_path):
    options = ["--peers=onnxruntime", "--size=h=16", "--size=w=24", "--dynamic-cost"]
    done = bench("style_transfer", *options, "--format=json", "--save-graphs", tmp_path)
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)["rows"]
    assert (list(row["timings"]), row["absent"]) == (["weft", "onnxruntime"], {})
    assert row["dynamic_cost"] == row["dynamic"]["median"] / row["graph"]["median"] - 1
    saved = sorted(path.name for path in tmp_path.iterdir())
    assert saved == ["style_transfer.onnx", "style_transfer_dynamic.onnx"]


def test_the_sweep_of_reductions(tmp_path):
    done = bench("reductions", "amax", "instance_norm", "--case=outer", "--save-graphs", tmp_path)
    assert done.returncode == 0, done.stderr
    cells = [cell.strip() for cell in done.stdout.splitlines()[-1].split("|")[1:-1]]
    assert cells[:3] == ["amax", "outer", "2048x2048 over 0"]
    for own, peer, ratio in np.reshape(np.float64(cells[3:]), (2, 3)):
        assert ratio == pytest.approx(peer / own, rel=0.02, abs=0.01)
    saved = sorted(path.name for path in tmp_path.iterdir())
    assert saved == ["amax_outer.mlir", "masked_amax_outer.mlir"]


def test_the_sweep_of_shapes_checks_a_case_of_each_family():
    done = bench("shapes", "0", "1", "3", "4", "--peers=eager")
    assert done.returncode == 0, done.stderr
    rows = [line.split("|") for line in done.stdout.splitlines()[4:]]
    assert sorted(int(row[1]) for row in rows) == [0, 1, 3, 4]
    ratios = [float(row[-2]) for row in rows]
    assert ratios == sorted(ratios)


def test_a_size_that_no_workload_has_is_refused():
    done = bench("to_image", "--size", "c=3")
    assert done.returncode == 2
    assert "expected one of h, n, w, got 'c'" in done.stderr
