"""The bundle's command line."""

import argparse
import fnmatch
import json
import os
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.gpu.checks import BEHAVIOURS
from benchmarks.gpu.report import Part, Report
from benchmarks.gpu.supervisor import Shift, work
from benchmarks.gpu.timing import PEERS
from benchmarks.gpu.worker import MACHINE

PARTS = ["check", "time", "sanitize"]
SANITIZERS = ["memcheck", "racecheck", "synccheck"]
# The driver compiles each program's PTX on one core.
MOST_WORKERS = 6


def _parse() -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    parser = argparse.ArgumentParser(description="Checks and times Weft's programs on a GPU.")
    add = parser.add_argument
    add("-o", "--output", type=Path, default=Path("gpu-results"), metavar="DIR", help="%(default)s")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="by default, all")
    add("--only", nargs="+", default=["*"], metavar="PATTERN", help="such as 'pad_conv*-f16'")
    add("--peers", nargs="*", choices=list(PEERS), default=list(PEERS), help="by default, all")
    add("--minutes", type=float, default=9.5, help="stop after this long (default: %(default)s)")
    add("--stand-in", type=Path, metavar="LIBRARY", help="use libweft_cuda_emulator.so, not a GPU")
    return parser, parser.parse_args()


def _find_sanitizer() -> str | None:
    toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda")
    found = shutil.which("compute-sanitizer") or shutil.which(toolkit / "bin/compute-sanitizer")
    return os.path.abspath(found) if found else None


class Session:
    def __init__(self, bundle: Path, small: bool, options: argparse.Namespace) -> None:
        self.deadline = time.monotonic() + 60 * options.minutes
        self.folder: Path = options.output
        self.order = {
            "bundle": str(bundle),
            "small": small,
            "peers": options.peers,
            "stand_in": options.stand_in and str(options.stand_in.resolve()),
        }

    def shift(self, title: str, jobs: Sequence[str]) -> Shift:
        return Shift(jobs, self.order, self.folder / f"{title}.log")

    def check(self, report: Report, jobs: Sequence[str]) -> None:
        count = min(max(len(os.sched_getaffinity(0)) // 2, 1), MOST_WORKERS)
        shifts = [self.shift(f"check-{i}", jobs[i::count]) for i in range(count)]
        report.parts["checks"] = Part.of(jobs, work(shifts, self.deadline))

    def time(self, report: Report, jobs: Sequence[str]) -> None:
        outcomes = work([self.shift("time", jobs)], self.deadline)
        report.parts["workloads"] = Part.of(jobs, outcomes)
        for name in report.parts["workloads"].passed:
            report.add_row(name, outcomes[name])

    def sanitize(self, report: Report, jobs: Sequence[str]) -> None:
        sanitizer = _find_sanitizer()
        if sanitizer is None:
            report.notes.append("compute-sanitizer was not found, so no check ran under it.")
            return
        shifts = {tool: self.shift(tool, jobs) for tool in SANITIZERS}
        for tool, shift in shifts.items():
            # Some checks make the driver fail on purpose.
            shift.prefix = [sanitizer, "--tool", tool, "--report-api-errors", "no"]
            # Importing PyTorch can take longer than the 10 s for which it waits by default.
            shift.prefix += ["--launch-timeout", "120", "--error-exitcode", "1"]
            # Or a read past a tensor would stay inside one of PyTorch's large blocks.
            shift.environment = {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}
        work(list(shifts.values()), self.deadline)
        for tool, shift in shifts.items():
            part = report.parts[f"checks under {tool}"] = Part.of(jobs, shift.outcomes)
            if any(shift.statuses):
                part.failed[tool] = f"it reports errors: see {shift.log.name}"
            elif not shift.statuses and not part.not_run:
                part.not_run.append(f"the verdict of {tool}")


def main(bundle: Path) -> int:
    parser, options = _parse()
    contents = json.loads((bundle / "contents.json").read_text())
    checks = [*BEHAVIOURS, *contents["cases"]]
    offered = {"check": checks, "time": contents["workloads"], "sanitize": checks}
    parts = [part for part in PARTS if part in options.parts]
    chosen: set[str] = set()
    for pattern in options.only:
        matches = [name for part in parts for name in fnmatch.filter(offered[part], pattern)]
        if not matches:
            parser.error(f"argument --only: no check or workload in contents.json is '{pattern}'")
        chosen.update(matches)
    if not options.minutes > 0:
        parser.error(f"argument --minutes: expected a positive number, got {options.minutes}")
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"argument -o/--output: {error}")

    session = Session(bundle, contents["small"], options)
    outcomes = work([session.shift(MACHINE, [MACHINE])], session.deadline)
    machine = outcomes.get(MACHINE, {"error": "the time ran out"})
    if "error" in machine:
        print(f"cannot use the GPU: {machine['error']}", file=sys.stderr)
        return 1
    report = Report(machine, bool(options.stand_in), contents["small"], options.peers)
    for part in parts:
        if jobs := [name for name in offered[part] if name in chosen]:
            print(f"{part}: {len(jobs)} jobs, with logs in {options.output}", file=sys.stderr)
            getattr(session, part)(report, jobs)
            report.write(options.output)
    print(report.as_markdown(), end="")
    return 0 if report.passed else 1
