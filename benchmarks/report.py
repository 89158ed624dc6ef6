"""Formats the results as Markdown or JSON."""

import dataclasses
import json
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from benchmarks.limits import Limits
from benchmarks.peers import PEERS
from benchmarks.race import Race
from benchmarks.standings import DASH, WEFT, markdown_table, milliseconds


@dataclass(frozen=True)
class Row:
    name: str
    sizes: dict[str, int]
    first: float | None
    goal: float | None
    race: Race


@dataclass(frozen=True)
class Report:
    threads: int
    dynamic: bool
    peers: Sequence[str]
    limits: Limits
    rows: Sequence[Row]

    def limit_seconds(self, row: Row) -> float:
        return self.limits.seconds(row.race.moved_bytes, row.race.flops)


def _processor() -> str:
    """The name alone says little in a virtual machine, so add the widest vectors."""
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    extensions = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    widest = [f" ({title})" for flag, title in extensions.items() if flag in info.split()]
    return (name[1] if name else platform.machine()) + "".join(widest[:1])


def _versions(peers: Sequence[str]) -> dict[str, str]:
    packages = {PEERS[name].package for name in peers}
    found = (next(iter(metadata.distributions(name=name)), None) for name in sorted(packages))
    return {package.name: package.version for package in found if package}


def _has_dynamic(report: Report) -> bool:
    return any(row.race.dynamic for row in report.rows)


def _cells(report: Report, row: Row) -> list[str]:
    race = row.race
    cost = DASH if race.dynamic_cost is None else f"{race.dynamic_cost:+.0%}"
    return [
        row.name,
        *race.cells(report.peers),
        *(DASH if target is None else f"{target:g}" for target in (row.first, row.goal)),
        milliseconds(report.limit_seconds(row)),
        f"{report.limit_seconds(row) / race.timings[WEFT].median:.0%}",
        milliseconds(race.graph.median) if race.graph else DASH,
        DASH if race.compile_seconds is None else milliseconds(race.compile_seconds),
        milliseconds(race.first_call_seconds),
        DASH if race.peak_bytes is None else f"{race.peak_bytes / 1e6:.1f}",
        *([cost] if _has_dynamic(report) else []),
    ]


def as_markdown(report: Report) -> str:
    header = ["workload", "Weft", *(PEERS[name].title for name in report.peers)]
    header += ["ratio", "first", "goal", "limit", "share"]
    header += ["graph", "compile", "first call", "peak MB"]
    header += ["dynamic"] * _has_dynamic(report)
    versions = ", ".join(map(" ".join, _versions(report.peers).items()))
    lines = [
        f"{_processor()}, threads: {report.threads}. "
        f"Limits: {report.limits.bytes_per_second / 1e9:.1f} GB/s and "
        f"{report.limits.flops_per_second / 1e9:.0f} GFLOP/s.",
        f"Times are in ms. Weft's graphs have {'dynamic' if report.dynamic else 'static'} sizes.",
        *([f"Peers: {versions}."] if versions else []),
        "",
        *markdown_table(header, [_cells(report, row) for row in report.rows]),
    ]
    notes = [
        f"- {row.name}, {PEERS[name].title}: {reason}"
        for row in report.rows
        for name, reason in row.race.absent.items()
    ]
    return "\n".join(lines + (["", *notes] if notes else []))


def as_json(report: Report) -> str:
    document = dataclasses.asdict(report)
    document |= {"processor": _processor(), "versions": _versions(report.peers)}
    for fields, row in zip(document["rows"], report.rows, strict=True):
        fields |= fields.pop("race")
        fields |= {
            "fastest_peer": row.race.fastest_peer,
            "ratio": row.race.ratio,
            "dynamic_cost": row.race.dynamic_cost,
            "limit_seconds": report.limit_seconds(row),
        }
    return json.dumps(document, indent=2)


FORMATS = {"markdown": as_markdown, "json": as_json}
