"""`./dev bench shapes`: races single ops at many random sizes, to find the slow ones."""

import argparse
import functools
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import torch

import weft
from benchmarks import shapes
from benchmarks.cli import add_peers, add_shared_options, write_graph
from benchmarks.peers import PEERS, Entry
from benchmarks.race import PAUSE_SECONDS, as_arrays, check, turn
from benchmarks.reduction_sweep import grow_heap
from benchmarks.standings import WEFT, Call, Standings, Timing, WrongResult, admit, markdown_table

# The cases that an engine runs between two pauses.
BATCH = 20
TURNS = 3
TURN_SECONDS = 0.015
LEAST_RATIO = 0.9


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench shapes",
        description="Races conv, sampling, pooling and reductions at seeded random sizes.",
    )
    add = parser.add_argument
    add("numbers", nargs="*", type=int, metavar="N", help="the cases to run (default: 0 to 199)")
    add("--seed", type=int, default=0)
    add_peers(parser, ["eager", "onnxruntime", "openvino"])
    add_shared_options(parser)
    options = parser.parse_intermixed_args(arguments)
    if not options.peers:
        parser.error("argument --peers: expected at least one")
    return options


def _prepare(number: int, case: shapes.Case, options: argparse.Namespace) -> dict[str, Call]:
    problem = case.problem
    expected = as_arrays(problem.eager()())
    with tempfile.TemporaryDirectory() as folder:
        graphs = options.save_graphs or Path(folder)
        graph = write_graph(f"case{number}", problem, options.dynamic, graphs)
        model = weft.load(graph, threads=options.threads, cache=False)
        own = functools.partial(model, *[x.numpy() for x in problem.inputs])
        check(own(), expected)
        entry = Entry(problem, options.threads, Path(folder))
        peers = {name: functools.partial(PEERS[name].prepare, entry) for name in options.peers}
        return {WEFT: own, **admit(peers, lambda result: check(result, expected))[0]}


def _race(calls: dict[int, dict[str, Call]], engines: Sequence[str]) -> dict[int, Standings]:
    times: dict[int, dict[str, list[float]]] = {number: {} for number in calls}
    for _, engine in itertools.product(range(TURNS), engines):
        time.sleep(PAUSE_SECONDS)
        for number, own in calls.items():
            if engine in own:
                times[number].setdefault(engine, []).extend(turn(own[engine], TURN_SECONDS))
    return {
        number: Standings({name: Timing.of(samples) for name, samples in own.items()}, {}, 0, 0)
        for number, own in times.items()
    }


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    torch.set_num_threads(options.threads)
    grow_heap()
    numbers = options.numbers or range(200)
    titles: dict[int, str] = {}
    results: dict[int, Standings] = {}
    for start in range(0, len(numbers), BATCH):
        print(f"[{start}/{len(numbers)}]", file=sys.stderr)
        calls = {}
        for number in numbers[start : start + BATCH]:
            case = shapes.case(options.seed, number)
            titles[number] = case.title
            try:
                calls[number] = _prepare(number, case, options)
            except (weft.Error, WrongResult, OSError) as error:
                print(f"{number}, {case.title}: {error}", file=sys.stderr)
        results |= _race(calls, [WEFT, *options.peers])

    ratios = {number: own.ratio for number, own in results.items() if own.ratio}
    header = ["", "case", "Weft", *(PEERS[name].title for name in options.peers), "ratio"]
    rows = [
        [str(number), titles[number], *results[number].cells(options.peers)]
        for number in sorted(ratios, key=ratios.__getitem__)
    ]
    if ratios:
        losses = sum(ratio < LEAST_RATIO for ratio in ratios.values())
        print(
            f"Times are in ms. Threads: {options.threads}. Of {len(ratios)} ratios, the median is "
            f"{statistics.median(ratios.values()):.2f}, and {losses} are below {LEAST_RATIO}.\n",
            *markdown_table(header, rows),
            sep="\n",
        )
    return 0 if len(results) == len(numbers) else 1
