"""The command line of `./dev bench`."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import torch

import weft
from benchmarks import chart, workloads
from benchmarks.limits import measure_limits
from benchmarks.model_workloads import MODEL_WORKLOADS
from benchmarks.peers import PEERS, Entry
from benchmarks.race import race
from benchmarks.report import FORMATS, Report, Row
from benchmarks.standings import WrongResult
from benchmarks.workloads import Problem

WORKLOADS = workloads.WORKLOADS | MODEL_WORKLOADS


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, got '{text}'")
    return int(text)


def _size(text: str) -> tuple[str, int]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got '{text}'")
    return key, _positive(value)


def _peers(text: str) -> list[str]:
    names = [] if text == "none" else list(dict.fromkeys(text.split(",")))
    if not set(names) <= set(PEERS):
        raise argparse.ArgumentTypeError(
            f"expected none, or some of {','.join(PEERS)}, got '{text}'"
        )
    return names


def add_peers(parser: argparse.ArgumentParser, default: list[str]) -> None:
    choices = f"none, or some of {','.join(PEERS)} (default: {','.join(default)})"
    parser.add_argument("--peers", type=_peers, default=default, help=choices)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    cores = len(os.sched_getaffinity(0))
    add("--threads", type=_positive, default=cores, help="for every engine (default: one a core)")
    add("--dynamic", action="store_true", help="leave Weft's batch and spatial sizes open")
    add("--save-graphs", type=Path, metavar="DIR", help="keep Weft's graphs as DIR/NAME.*")


def write_graph(name: str, problem: Problem, dynamic: bool, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if problem.onnx:
        return shutil.copyfile(problem.onnx(dynamic), folder / f"{name}.onnx")
    graph = folder / f"{name}.mlir"
    graph.write_text(problem.graph(dynamic))
    return graph


def _parse() -> argparse.Namespace:
    width = max(map(len, WORKLOADS)) + 2
    listing = [
        f"  {name:{width}}{' '.join(f'{key}={size}' for key, size in workload.sizes.items())}"
        for name, workload in WORKLOADS.items()
    ]
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Races Weft against its peers. See also: ./dev bench shapes|reductions --help",
        epilog="\n".join(["workloads and their sizes:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the workloads to run (default: all)")
    add_peers(parser, list(PEERS))
    add(
        "--size",
        type=_size,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set a size in each workload that has it",
    )
    add_shared_options(parser)
    add("--dynamic-cost", action="store_true", help="time Weft with open sizes too, and compare")
    add("--format", choices=FORMATS, default="markdown")
    add("--chart", type=Path, metavar="FILE", help="draw the ratios too, as SVG")
    options = parser.parse_intermixed_args()

    if options.dynamic and options.dynamic_cost:
        parser.error("argument --dynamic-cost: not allowed with argument --dynamic")
    options.names = options.names or list(WORKLOADS)
    for name in options.names:
        if name not in WORKLOADS:
            parser.error(f"expected some of {', '.join(WORKLOADS)}, got '{name}'")
    known = sorted({key for name in options.names for key in WORKLOADS[name].sizes})
    for key, _ in options.size:
        if key not in known:
            parser.error(f"argument --size: expected one of {', '.join(known)}, got '{key}'")
    return options


def _run(name: str, options: argparse.Namespace, folder: Path) -> Row:
    workload = WORKLOADS[name]
    sizes = {key: dict(options.size).get(key, size) for key, size in workload.sizes.items()}
    problem = workload.problem(**sizes)
    graphs = options.save_graphs or folder
    graph = None if problem.step else write_graph(name, problem, options.dynamic, graphs)
    beside = None
    if graph and options.dynamic_cost:
        beside = write_graph(f"{name}_dynamic", problem, True, graphs)
    entry = Entry(problem, options.threads, folder)
    result = race(entry, graph, options.peers, beside, options.dynamic)
    return Row(name, sizes, workload.first, workload.goal, result)


def main() -> int:
    options = _parse()
    torch.set_num_threads(options.threads)
    os.environ["WEFT_CACHE_DIR"] = ""  # Or the compile times would be those of reading a file.
    rows = []
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        limits = measure_limits(options.threads, Path(folder))
        for number, name in enumerate(options.names, 1):
            print(f"[{number}/{len(options.names)}] {name}", file=sys.stderr)
            try:
                rows.append(_run(name, options, Path(folder)))
            # PyTorch refuses sizes, such as an image smaller than its pad, with a RuntimeError.
            except (weft.Error, WrongResult, RuntimeError, OSError) as error:
                print(f"{name}: {error}", file=sys.stderr)
    report = Report(options.threads, options.dynamic, options.peers, limits, rows)
    print(FORMATS[options.format](report))
    if options.chart:
        chart.draw(report, options.chart)
    return 0 if len(rows) == len(options.names) else 1
