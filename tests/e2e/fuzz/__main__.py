"""Checks random graphs against the reference interpreter, and shrinks those that fail."""

import argparse
import collections
import functools
import multiprocessing
import os
import secrets
import sys
import time

import torch

from fuzz import campaign
from fuzz.trials import Trial, shares

BATCH = 100


def _options():
    parser = argparse.ArgumentParser(prog="./dev fuzz graphs", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=100_000, help="the number of graphs (default: 100000)")
    add("--first", type=int, help="the first graph's seed (default: a random one)")
    add("--engine", choices=[*shares(), "all"], help="by default, each seed draws one")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="the number of processes")
    add("--out", default="out/fuzz/graphs", help="the folder for failures")
    return parser.parse_args()


def _run_batch(options, seeds):
    engines = shares() if options.engine == "all" else [options.engine]
    trials = [Trial.draw(seed, engine) for seed in seeds for engine in engines]
    return len(seeds), trials, campaign.run(trials, options.out)


def main():
    torch.set_num_threads(1)  # The oracle runs in children, which OpenMP's threads would hang.
    options = _options()
    first = secrets.randbelow(10**9) if options.first is None else options.first
    seeds = range(first, first + options.count)
    print(f"seeds {first} to {seeds.stop - 1}", flush=True)
    size = BATCH // 10 if options.engine == "all" else BATCH
    batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    start, done, failed, counts = time.monotonic(), 0, 0, collections.Counter()
    with multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        for graphs, trials, reports in pool.imap(functools.partial(_run_batch, options), batches):
            done, failed = done + graphs, failed + len(reports)
            counts.update(trial.engine for trial in trials)
            for report in reports:
                print(report, flush=True)
            if done % 1000 == 0 or done == len(seeds):
                print(
                    f"{done} graphs in {time.monotonic() - start:.0f} s, {failed} failed",
                    flush=True,
                )
    print(", ".join(f"{count} on {engine}" for engine, count in counts.most_common()))
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
