"""Runs jobs in worker processes, so that a fault or a hang costs one job and not the rest."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# For one job, with the start of its process.
HANG_SECONDS = 150
POLL_SECONDS = 0.1


@dataclass
class Shift:
    """Some jobs, done in order by one process after another."""

    jobs: Sequence[str]
    # What worker.py is told.
    order: Mapping[str, Any]
    log: Path
    # A command that the worker runs under, and more variables for it.
    prefix: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # A job that failed has "error". One that was never finished is missing.
    outcomes: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Of each process that ended by itself.
    statuses: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def _start(self, journal: Path) -> None:
        self._left = [job for job in self.jobs if job not in self.outcomes]
        self._lines, self._progress = 0, time.monotonic()
        journal.write_text("")
        worker = [sys.executable, "-m", "benchmarks.gpu.worker", json.dumps(self.order)]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [*self.prefix, *worker, str(journal), *self._left],
                cwd=self.order["bundle"],
                env={**os.environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def stop(self) -> None:
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def advance(self, journal: Path) -> bool:
        """Takes note of what the worker has done. False once there is no more to wait for."""
        if self._process is None:
            if len(self.outcomes) == len(self.jobs):
                return False
            self._start(journal)
            return True
        status = self._process.poll()
        *lines, _ = journal.read_text().split("\n")
        if len(lines) > self._lines:
            self._lines, self._progress = len(lines), time.monotonic()
        entries = dict(map(json.loads, lines)) or {self._left[0]: None}
        self.outcomes |= {job: outcome for job, outcome in entries.items() if outcome is not None}
        if status is not None:
            self.statuses.append(status)
            self._process, why = None, f"its process ended with status {status}"
        elif time.monotonic() - self._progress > HANG_SECONDS:
            self.stop()
            why = f"it was stopped after {HANG_SECONDS} s"
        else:
            return True
        for job in entries:
            self.outcomes.setdefault(job, {"error": f"{why}: see {self.log.name}"})
        return True


def work(shifts: Sequence[Shift], deadline: float) -> dict[str, dict[str, Any]]:
    """Runs the shifts side by side until time.monotonic() reaches the deadline."""
    for shift in shifts:
        shift.log.write_text("")
    with tempfile.TemporaryDirectory() as folder:
        try:
            while time.monotonic() < deadline:
                busy = [shift.advance(Path(folder, str(i))) for i, shift in enumerate(shifts)]
                if not any(busy):
                    break
                time.sleep(POLL_SECONDS)
        finally:
            for shift in shifts:
                shift.stop()
    return {job: outcome for shift in shifts for job, outcome in shift.outcomes.items()}
