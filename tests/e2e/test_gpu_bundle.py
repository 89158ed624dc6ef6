"""A small GPU bundle, moved elsewhere and run on the stand-in driver with PyTorch alone."""

import ctypes
import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
import torch

import write_gpu_bundle
from benchmarks.gpu import checks, runtime, supervisor
from benchmarks.gpu.devices import StandIn
from benchmarks.gpu.rows import ROWS
from benchmarks.standings import Standings, Timing, WrongResult
from harness import gpu
from harness.bundle_cases import bundle_cases
from oracle import OPS

STAND_IN = gpu.BUILD / "lib/libweft_cuda_emulator.so"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory, worker_id):
    """Whichever of pytest's processes comes first writes it for all."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    with open(shared / "bundle.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "moved bundle").exists():
            write_gpu_bundle.write(own / "written/bundle", small=True)
            (own / "written/bundle").rename(shared / "moved bundle")
    return shared / "moved bundle"


@pytest.fixture
def run(bundle, tmp_path):
    """Gives the finished process and the report. Only tools in tmp_path/bin are found."""
    for package in "numpy", "ml_dtypes", "weft":
        (tmp_path / f"{package}.py").write_text(f"raise ModuleNotFoundError(name='{package}')")
    variables = {"PYTHONPATH": tmp_path, "PATH": tmp_path / "bin", "CUDA_HOME": tmp_path}
    variables |= {"TORCHINDUCTOR_CACHE_DIR": tmp_path / "cache"}

    def run(*arguments, bundle=bundle, driver=STAND_IN):
        command = [sys.executable, bundle / "run.py", "--stand-in", driver, "-o", "out", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        report = tmp_path / "out/report.json"
        return done, json.loads(report.read_text()) if report.exists() else None

    return run


def test_the_cases_hold_every_public_op():
    """Even those of the small bundle, which the full one begins with."""
    text = "".join(case.graph for _, case, _ in bundle_cases(small=True))
    assert set(re.findall(r"= weft\.(\w+)", text)) == {*OPS, "constant", "size", "item", "within"}


def test_the_one_command(run, bundle, tmp_path):
    done, report = run("--peers", "eager", "cudnn")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout == (tmp_path / "out/report.md").read_text()
    assert "compute-sanitizer was not found" in done.stdout
    assert "say nothing about a GPU" in done.stdout
    cases = json.loads((bundle / "contents.json").read_text())["cases"]
    assert report["parts"]["checks"]["passed"] == [*checks.BEHAVIOURS, *cases]
    assert list(report["rows"]) == list(ROWS)
    for name, row in report["rows"].items():
        assert (row["absent"], row["meets_target"]) == ({}, None), name
    timings = report["rows"]["warp_backward-f32"]["timings"]
    assert list(timings) == ["weft", "eager", "cudnn"]


def test_a_peer_that_fails_shows_a_dash(run):
    """torch.compile finds no compiler here."""
    done, report = run("--parts", "time", "--only", "to_image*", "--peers", "inductor")
    assert done.returncode == 0, done.stdout + done.stderr
    assert list(report["rows"]["to_image-f32"]["absent"]) == ["inductor"]
    assert re.search(r"^\| to_image-f32 \| [\d.]+ ±\d+% +\| - +\| - +\|", done.stdout, re.MULTILINE)


def test_wrong_results_fail_and_the_rest_goes_on(run, bundle, tmp_path):
    spoiled = shutil.copytree(bundle, tmp_path / "spoiled")
    calls = torch.load(spoiled / "cases/within.pt")
    calls[1]["expected"][0][36] = 0.5
    torch.save(calls, spoiled / "cases/within.pt")
    shutil.copy(*(spoiled / f"workloads/masked_{n}-f32.so" for n in ("softmax", "var")))
    done, report = run("--only", "within", "square", "masked_var*", bundle=spoiled)
    assert done.returncode == 1
    assert "has 1 wrong values. At [36]: expected 0.5" in done.stdout
    assert report["parts"]["checks"]["passed"] == ["square"]
    assert (list(report["parts"]["workloads"]["failed"]), report["rows"]) == (
        ["masked_var-f32"],
        {},
    )


SANITIZER = """#!/bin/sh
tool=$2
shift 8
"$@"
[ "$tool" != racecheck ] && [ "$PYTORCH_NO_CUDA_MEMORY_CACHING" = 1 ]
"""


def test_a_sanitizer_s_verdict_counts(run, tmp_path):
    mock = tmp_path / "bin/compute-sanitizer"
    mock.parent.mkdir()
    mock.write_text(SANITIZER)
    mock.chmod(0o755)
    done, report = run("--parts", "sanitize", "--only", "square")
    assert done.returncode == 1
    parts = {title.split()[-1]: part for title, part in report["parts"].items()}
    assert [part["passed"] for part in parts.values()] == [["square"]] * 3
    assert [tool for tool, part in parts.items() if part["failed"]] == ["racecheck"]


def test_a_missing_driver_is_named(run, tmp_path):
    done, report = run(driver=tmp_path / "absent.so")
    assert (done.returncode, report) == (1, None)
    assert re.search(r"cannot use the GPU: .*absent\.so", done.stderr)


def test_the_replay_check_replays(bundle):
    device, before = StandIn(bundle, STAND_IN), gpu.count("graph_launches")
    checks.check(device, bundle, "graph_replay")
    device.release()
    assert gpu.count("graph_launches") > before


def test_a_write_beside_an_output_shows(bundle):
    device = StandIn(bundle, STAND_IN)
    trial = checks.Trial(device, bundle, "square")
    with checks.Module(device, trial.program) as module:
        binding = trial.bind(module, trial.calls[0])
        binding.output_slots[0].data += 16
        with pytest.raises(WrongResult, match="beside it"):
            trial.confirm(binding.run(), trial.calls[0], "moved")
    device.release()


WORKER = """
import fcntl
import json, os, sys, time
for job in sys.argv[6:]:
    for outcome in None, {}:
        with open(sys.argv[5], "a") as journal:
            print(json.dumps([job, outcome]), file=journal)
        if job == "crash":
            os._exit(3)
        time.sleep(100 * (job == "hang"))
"""


@pytest.mark.parametrize("patient", [False, True])
def test_a_crash_or_a_hang_costs_one_job(patient, tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "HANG_SECONDS", 100 if patient else 2)
    jobs = ["first", "crash", "second", "hang", "third"]
    prefix = [sys.executable, "-c", WORKER]
    shift = supervisor.Shift(jobs, {"bundle": str(tmp_path)}, tmp_path / "log", prefix)
    outcomes = supervisor.work([shift], time.monotonic() + (3 if patient else 100))
    assert "status 3" in outcomes.pop("crash")["error"]
    if not patient:
        assert "stopped" in outcomes.pop("hang")["error"]
        assert outcomes.pop("third") == {}
    assert outcomes == {"first": {}, "second": {}}


@pytest.mark.parametrize(
    ("name", "share", "peers", "met"),
    [
        ("warp_1080p-f32", 0.7, {}, True),
        ("warp_1080p-f32", 0.6, {"eager": 5, "inductor": 2}, True),
        ("warp_1080p-f32", 0.6, {"eager": 5, "inductor": 1.9}, False),
        ("warp_1080p-f32", 0.6, {"eager": 5}, None),
        ("pad_conv_3x3-f16", 0.1, {"inductor": 0.5, "cudnn": 1}, True),
        ("pad_conv_3x3-f16", 0.9, {"cudnn": 0.9}, False),
        ("pad_conv_3x3-f32", 0.9, {"cudnn": 2}, None),
    ],
)
def test_targets(name, share, peers, met):
    timings = {engine: Timing(t, t, t, 1) for engine, t in {"weft": 1, **peers}.items()}
    assert ROWS[name].meets_target(Standings(timings, {}, 0, 0), share) is met


@pytest.mark.parametrize(
    ("got", "wanted", "tolerance"),
    [
        ([0.0], [-0.0], 0),
        ([torch.nan], [1.0], 0.1),
        ([torch.inf], [-torch.inf], 0.1),
        ([1.2], [1.0], 0.1),
        ([1 + 1j], [1 - 1j], 0.1),
        ([2**60 + 1], [2**60], 0),
        ([1], [1.0], 0.1),
    ],
)
def test_what_a_comparison_tells_apart(got, wanted, tolerance):
    checks.compare(torch.tensor(got), torch.tensor(got), tolerance, "")
    with pytest.raises(WrongResult):
        checks.compare(torch.tensor(got), torch.tensor(wanted), tolerance, "")


def test_the_structures_are_those_of_the_headers():
    mirrors = {"tensor": runtime.Tensor, "parameter": runtime.Parameter}
    mirrors |= {"program": runtime.Program, "run_options": runtime.RunOptions}
    lines = ['#include "weft/runtime.h"']
    for name, mirror in mirrors.items():
        lines.append(f'static_assert(sizeof(weft_{name}) == {ctypes.sizeof(mirror)}, "");')
        for field, _ in mirror._fields_:
            offset = getattr(mirror, field).offset
            lines.append(f'static_assert(offsetof(weft_{name}, {field}) == {offset}, "");')
    command = ["clang-22", "-fsyntax-only", "-I", write_gpu_bundle.ROOT / "runtime/include"]
    subprocess.run([*command, "-x", "c", "-"], input="\n".join(lines), text=True, check=True)


def test_a_symbol_of_a_newer_glibc_is_refused(tmp_path):
    source = tmp_path / "new.c"
    source.write_text(
        "int close_range(int, int, int); int f(void) { return close_range(9, 9, 0); }"
    )
    with pytest.raises(write_gpu_bundle.Refusal, match=r"close_range, which glibc 2\.31 lacks"):
        write_gpu_bundle.Linker(tmp_path).link(tmp_path / "new.so", source)


def test_a_refused_bundle_loses_no_file(tmp_path, monkeypatch):
    folder = tmp_path / "bundle"
    folder.mkdir()
    with pytest.raises(write_gpu_bundle.Refusal, match="an earlier bundle"):
        write_gpu_bundle.write(folder)
    (folder / "libweft_runtime.so").touch()

    def overfill(bundle, *_):
        (bundle / "large").touch()
        os.truncate(bundle / "large", 60_000_000)

    monkeypatch.setattr(write_gpu_bundle, "_fill", overfill)
    with pytest.raises(write_gpu_bundle.Refusal, match="under 60,000,000 bytes"):
        write_gpu_bundle.write(folder)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bundle", "libweft_runtime.so"]
