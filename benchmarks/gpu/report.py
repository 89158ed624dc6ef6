"""What the bundle found, as Markdown and as JSON."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.gpu.rows import ROWS
from benchmarks.gpu.timing import PEERS
from benchmarks.standings import DASH, WEFT, Standings, Timing, markdown_table


@dataclass
class Part:
    """The jobs of one title, by what became of them."""

    passed: list[str]
    failed: dict[str, str]
    not_run: list[str]

    @classmethod
    def of(cls, jobs: Sequence[str], outcomes: Mapping[str, Mapping[str, Any]]) -> "Part":
        done = [job for job in jobs if job in outcomes]
        failed = {job: outcomes[job]["error"] for job in done if "error" in outcomes[job]}
        passed = [job for job in done if job not in failed]
        return cls(passed, failed, [job for job in jobs if job not in outcomes])

    def lines(self, title: str) -> list[str]:
        late = f", {len(self.not_run)} not run for lack of time" if self.not_run else ""
        summary = f"- {title}: {len(self.passed)} passed, {len(self.failed)} failed{late}."
        return [summary, *(f"  - {job}: {why}" for job, why in self.failed.items())]


@dataclass
class Report:
    machine: dict[str, Any]
    emulated: bool
    small: bool
    peers: Sequence[str]
    parts: dict[str, Part] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rows: dict[str, Standings] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not any(part.failed or part.not_run for part in self.parts.values())

    def add_row(self, name: str, outcome: Mapping[str, Any]) -> None:
        timings = {engine: Timing(**timing) for engine, timing in outcome["timings"].items()}
        self.rows[name] = Standings(**{**outcome, "timings": timings})

    def _figures(self, name: str) -> dict[str, Any]:
        row, standings = ROWS[name], self.rows[name]
        seconds = standings.timings[WEFT].median
        share = standings.moved_bytes / seconds / self.machine["bytes_per_second"]
        judged = not (self.emulated or self.small)
        return {
            "sizes": row.sizes(self.small),
            "fastest_peer": standings.fastest_peer,
            "ratio": standings.ratio,
            "bandwidth_share": share,
            "flops_per_second": standings.flops / seconds,
            "target": row.target,
            "meets_target": row.meets_target(standings, share) if judged else None,
        }

    def _cells(self, name: str) -> list[str]:
        figures = self._figures(name)
        return [
            name,
            *self.rows[name].cells(self.peers),
            f"{figures['bandwidth_share']:.0%}",
            f"{figures['flops_per_second'] / 1e12:.1f}" if "conv" in name else DASH,
            figures["target"] or DASH,
            {True: "yes", False: "no", None: DASH}[figures["meets_target"]],
        ]

    def as_markdown(self) -> str:
        lines = [f"{self.machine['device']}, PyTorch {self.machine['torch']}."]
        if self.emulated:
            lines.append("This ran on the stand-in driver, so its times say nothing about a GPU.")
        lines.append("")
        for title, part in self.parts.items():
            lines += part.lines(title)
        lines += [f"- {note}" for note in self.notes]
        if self.rows:
            header = ["workload", "Weft", *(PEERS[name] for name in self.peers), "ratio"]
            header += ["bandwidth", "TFLOP/s", "target", "met"]
            copy = self.machine["bytes_per_second"] / 1e9
            lines += ["", f"Times are in ms. A copy moves {copy:.0f} GB/s.", ""]
            lines += [*markdown_table(header, [self._cells(name) for name in self.rows]), ""]
        for name, standings in self.rows.items():
            lines += [f"- {name}, {PEERS[peer]}: {why}" for peer, why in standings.absent.items()]
        return "\n".join(lines).rstrip() + "\n"

    def write(self, folder: Path) -> None:
        document = dataclasses.asdict(self)
        document["passed"] = self.passed
        for name, fields in document["rows"].items():
            fields |= self._figures(name)
        (folder / "report.json").write_text(json.dumps(document, indent=2) + "\n")
        (folder / "report.md").write_text(self.as_markdown(), encoding="utf-8")
