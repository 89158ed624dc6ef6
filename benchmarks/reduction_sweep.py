"""`./dev bench reductions`: short timings of many cases beside eager PyTorch, to find slow ones."""

import argparse
import functools
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import torch

import weft
from benchmarks import reductions
from benchmarks.cli import add_shared_options, write_graph
from benchmarks.race import PAUSE_SECONDS, check, turn
from benchmarks.standings import DASH, Call, WrongResult, markdown_table, milliseconds

TURN_SECONDS = 0.03
# More than one op's inputs, results and temporaries take.
HEAP_BYTES = 3 << 29
HEADER = ["op", "case", "shape", "Weft", "eager", "ratio", "masked", "by hand", "ratio"]


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    titles = [slices.title for slices in reductions.SLICES + reductions.PRODUCTS]
    parser = argparse.ArgumentParser(
        prog="./dev bench reductions",
        description="Times ops that reduce, plain and masked, beside eager PyTorch.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="OP", help=f"some of {', '.join(reductions.NAMES)}")
    add("--case", action="append", choices=titles, metavar="CASE", help=", ".join(titles))
    add_shared_options(parser)
    options = parser.parse_intermixed_args(arguments)
    for name in options.names:
        if name not in reductions.NAMES:
            parser.error(f"expected some of {', '.join(reductions.NAMES)}, got '{name}'")
    options.cases = {
        name: [s for s in reductions.slices_for(name) if s.title in (options.case or titles)]
        for name in options.names or reductions.NAMES
    }
    if not any(options.cases.values()):
        parser.error(f"argument --case: no such case for {', '.join(options.names)}")
    return options


def grow_heap() -> None:
    """The allocator keeps these pages. A short turn would not outlast the faults of new ones."""
    torch.ones(HEAP_BYTES, dtype=torch.uint8)


def _seconds(call: Call) -> float:
    return statistics.median(turn(call, TURN_SECONDS))


def _rows(name: str, options: argparse.Namespace, folder: Path) -> list[list[str]]:
    problems = {
        (slices, masked): reductions.problem(name, slices, masked)
        for slices in options.cases[name]
        for masked in (False, True)
    }
    # All of eager's calls come first, so that its spinning threads cost one pause.
    expected = {key: p.function(*p.inputs).numpy() for key, p in problems.items()}
    peer = {key: _seconds(functools.partial(p.function, *p.inputs)) for key, p in problems.items()}
    time.sleep(PAUSE_SECONDS)

    rows = {slices: [name, slices.title, str(slices)] for slices in options.cases[name]}
    for key, problem in problems.items():
        slices, masked = key
        title = f"{'masked_' * masked}{name}_{slices.title}"
        try:
            graph = write_graph(title, problem, options.dynamic, options.save_graphs or folder)
            model = weft.load(graph, threads=options.threads)
            call = functools.partial(model, *[x.numpy() for x in problem.inputs])
            check(call(), expected[key])
        except (weft.Error, WrongResult, OSError) as error:
            print(f"{title}: {error}", file=sys.stderr)
            rows[slices] += [DASH, milliseconds(peer[key]), DASH]
        else:
            own = _seconds(call)
            rows[slices] += [milliseconds(own), milliseconds(peer[key]), f"{peer[key] / own:.2f}"]
    return list(rows.values())


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    torch.set_num_threads(options.threads)
    grow_heap()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(options.cases.get, options.cases):
            print(name, file=sys.stderr)
            rows += _rows(name, options, Path(folder))
    print(
        f"Times are in ms. Threads: {options.threads}.", "", *markdown_table(HEADER, rows), sep="\n"
    )
    return 1 if any(DASH in row for row in rows) else 0
