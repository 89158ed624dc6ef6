"""Does jobs on the GPU, in a process of its own, and keeps a journal of them."""

import dataclasses
import faulthandler
import json
import sys
import traceback
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu import checks, timing
from benchmarks.gpu.devices import Card, Device, StandIn
from benchmarks.gpu.rows import ROWS
from benchmarks.standings import reason

MACHINE = "machine"


def _do(job: str, device: Device, order: dict[str, Any]) -> dict[str, Any]:
    bundle = Path(order["bundle"])
    if job == MACHINE:
        return {
            "device": device.describe(),
            "torch": torch.__version__,
            "bytes_per_second": timing.bandwidth(device, order["small"]),
        }
    if job in ROWS:
        standings = timing.race(device, bundle, ROWS[job], order["small"], order["peers"])
        return dataclasses.asdict(standings)
    checks.check(device, bundle, job)
    return {}


def _note(journal: str, job: str, outcome: dict[str, Any] | None) -> None:
    """A line of JSON. With no outcome, it says that the job has begun."""
    with open(journal, "a") as file:
        print(json.dumps([job, outcome]), file=file)


def main() -> None:
    faulthandler.enable()
    _, text, journal, *jobs = sys.argv
    order = json.loads(text)
    bundle, device = Path(order["bundle"]), None
    # Several workers share the cores, and their own arithmetic is slight.
    torch.set_num_threads(1)
    for job in jobs:
        print(f"== {job}", flush=True)
        _note(journal, job, None)
        try:
            if device is None:
                device = StandIn(bundle, order["stand_in"]) if order["stand_in"] else Card(bundle)
            outcome = _do(job, device, order)
            device.wait()
        except Exception as error:
            traceback.print_exc()
            outcome = {"error": reason(error)}
        _note(journal, job, outcome)
        if device is not None:
            # After a fault the context is lost. Then this raises, and a new process takes over.
            device.wait()
            device.release()


if __name__ == "__main__":
    main()
