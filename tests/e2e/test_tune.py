"""`weft tune`, and the schedules that it chooses from. No test depends on which one wins."""

import ctypes
import fcntl
import os
import struct
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import cases
from command_line import SUM_AND_DIFFERENCE, CommandLine, sample
from harness.compare import assert_call_matches

SIGNATURE = "f32:2x35x25x31*37x35x3x3:channels-last:constant"


@pytest.fixture
def cli(weft_cli, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WEFT_CACHE_DIR", str(tmp_path_factory.mktemp("tuned")))
    return CommandLine(weft_cli, tmp_path)


@pytest.fixture
def case(cli):
    case = cases.make("winograd_shapes-odd-channels_last")
    cli.write("conv.mlir", case.graph)
    cli.write("x.npy", case.calls[0].inputs[0])
    return case


def test_tune_reports_each_conv(cli, case):
    lines = cli.succeeds("tune", "conv.mlir").splitlines()
    assert [line.split(maxsplit=2)[2] for line in lines[1:]] == [SIGNATURE, "all of these"]
    before, after = map(float, lines[1].split()[:2])
    assert 0 < after <= before


def entry_of_choices():
    [path] = [
        p for p in Path(os.environ["WEFT_CACHE_DIR"]).glob("*.weft") if p.stat().st_size < 200
    ]
    return path


def store(number, signature=SIGNATURE):
    """Rewrites the entry that `tune` left, as CacheEntry.h lays it out."""
    path = entry_of_choices()
    choice = f"{signature}@{number}".encode()
    entry = path.read_bytes()[:48] + struct.pack("<4Q", 0, 0, 1, len(choice)) + choice + bytes(8)
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    path.write_bytes(entry + struct.pack("<Q", xxh3(entry, ctypes.c_size_t(len(entry)))))


def test_every_stored_schedule_is_used_and_right(cli, case):
    cli.succeeds("tune", "conv.mlir")
    usual, explanations = cli.succeeds("explain", "conv.mlir", "--no-cache"), set()
    for number in range(9):
        store(number)
        cli.succeeds("run", "conv.mlir", "-i", "x.npy", "-o", "y.npy")
        assert_call_matches([cli.load("y.npy")], case.calls[0], f"schedule {number}")
        explanations.add(cli.succeeds("explain", "conv.mlir"))
    assert len(explanations) == 3  # One for each algorithm.
    assert cli.succeeds("explain", "conv.mlir", "--no-cache") == usual


def has_open(process, path):
    with suppress(OSError):  # A descriptor may close meanwhile.
        return any(link.readlink() == path for link in Path(f"/proc/{process.pid}/fd").iterdir())
    return False


def test_a_choice_that_another_process_stores_meanwhile_is_kept(weft_cli, cli, case):
    cli.succeeds("tune", "conv.mlir")
    ledger = entry_of_choices().resolve().with_name("weft-cache.size")
    with ledger.open("rb") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        tuning = subprocess.Popen([weft_cli, "tune", "conv.mlir"], cwd=cli.folder)
        while tuning.poll() is None and not has_open(tuning, ledger):
            time.sleep(0.001)
        store(5, "another conv")
    assert tuning.wait() == 0
    assert b"another conv@5" in entry_of_choices().read_bytes()


def test_a_graph_with_no_conv_has_nothing_to_tune(cli):
    cli.write("pair.mlir", SUM_AND_DIFFERENCE)
    cli.write("a.npy", sample(np.float32, (2, 3)))
    assert cli.succeeds("tune", "pair.mlir", "-i", "a.npy", "-i", "a.npy").startswith("nothing")


def test_choices_that_cannot_be_kept_are_an_error(cli, case, monkeypatch):
    monkeypatch.setenv("WEFT_CACHE_DIR", "")
    assert "the cache has no folder" in cli.fails("tune", "conv.mlir")
    monkeypatch.setenv("WEFT_CACHE_DIR", str(cli.folder / "x.npy" / "cache"))
    assert "cannot store schedules in" in cli.fails("tune", "conv.mlir")


def test_a_gpu_is_refused(cli, case):
    assert "on the CPU alone" in cli.fails("tune", "conv.mlir", "--device", "cuda-emulated")
