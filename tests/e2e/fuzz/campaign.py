"""Runs many trials, and saves each failure in its smallest form."""

import functools
from pathlib import Path

from fuzz.engines import write_files
from fuzz.isolation import isolated
from fuzz.shrink import shrink

SECONDS = 120


def _run(trial):
    trial.check(trial.case())


def failure_of(trial, case):
    return isolated(functools.partial(trial.check, case), SECONDS)[1]


def save(trial, case, failure, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("input*.npy"):
        old.unlink()
    # Differentiating may be what fails.
    derived = isolated(functools.partial(trial.graph_and_inputs, case), SECONDS)[0]
    _, arguments = write_files(folder, *derived or (case.text, case.inputs))
    if trial.gradient:
        (folder / "forward.mlir").write_text(case.text)
    again = f"./dev fuzz graphs --first {trial.seed} --count 1 --engine {trial.engine}"
    lines = [str(trial), failure, again, f"weft verify {' '.join(arguments)}"]
    (folder / "failure.txt").write_text("\n\n".join(lines) + "\n")


def _report(trial, failure, out):
    case, broken = isolated(trial.case, SECONDS)
    if broken:
        return f"{trial}: the generator failed: {broken}"
    if "no answer" not in failure:
        case, failure = shrink(case, failure, functools.partial(failure_of, trial))
    folder = Path(out) / f"{trial.seed}-{trial.engine}"
    save(trial, case, failure, folder)
    return f"{trial}: {failure[:400]}\n  {len(case.ops)} ops in {folder}/graph.mlir"


def run(trials, out):
    """Gives a report for each trial that fails. A child costs time, so they first share one."""

    def together():
        failures = []
        for trial in trials:
            try:
                _run(trial)
            except Exception as error:
                failures.append(f"{type(error).__name__}: {error}")
            else:
                failures.append(None)
        return failures

    failures, died = isolated(together, SECONDS + 2 * len(trials))
    if died:
        failures = [isolated(functools.partial(_run, trial), SECONDS)[1] for trial in trials]
    reports = [_report(*pair, out) for pair in zip(trials, failures, strict=True) if pair[1]]
    if died and not reports:
        return [f"seeds {trials[0].seed} to {trials[-1].seed} pass alone, but together: {died}"]
    return reports
