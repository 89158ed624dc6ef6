"""Draws each workload's ratio beside its goal."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.report import Report

WIN, LOSS = "#2b7bba", "#c8452f"
TICKS = 0.5, 1, 2, 4, 8, 16, 32


def draw(report: Report, path: Path) -> None:
    rows = [(row, row.race.ratio) for row in report.rows if row.race.ratio]
    figure = Figure(figsize=(7, 1 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, (row, ratio) in enumerate(rows):
        axes.barh(place, ratio - 1, left=1, color=WIN if ratio >= 1 else LOSS)
        axes.text(1.06 * max(ratio, row.goal or 1, 1), place, f"{ratio:.2f}", va="center")
        if row.goal:
            axes.plot(row.goal, place, "k|", markersize=11)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, list(map(str, TICKS)))
    axes.minorticks_off()
    axes.set_yticks(range(len(rows)), [row.name for row, _ in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("The fastest peer's time over Weft's. A stroke marks the goal.")
    axes.spines[["top", "right"]].set_visible(False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "weft"}):
        figure.savefig(path, format="svg", metadata={"Date": None})
