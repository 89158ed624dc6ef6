"""A short run of each fuzzer, from fixed seeds. `./dev fuzz` runs them for long."""

import os
import re
from signal import SIGKILL

import pytest

from fuzz import campaign, engines, readers
from fuzz.graphs import random_case
from fuzz.shrink import shrink
from fuzz.trials import Trial, shares
from harness import jit
from oracle import OPS
from oracle.dtypes import DTYPES

SEEDS = range(int(os.environ.get("WEFT_TEST_SEEDS", 250)))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    trial = Trial.draw(seed)
    print(f"To shrink it: ./dev fuzz graphs --first {seed} --count 1")
    trial.check(trial.case())


@pytest.mark.parametrize("seed", range(3))
def test_one_graph_on_every_engine(seed):
    for engine in shares():
        trial = Trial(seed, engine, gradient=seed == 0)
        trial.check(trial.case())


def test_the_graphs_reach_every_op_and_dtype():
    """A new op changes what each seed draws, so this goes on for as long as any is missing."""
    ops, dtypes = {*OPS, "constant", "size", "item"}, set(DTYPES.values())
    for seed in range(5000):
        case = random_case(seed, sizes="small")
        ops -= set(re.findall(r"= weft\.(\w+)", case.text))
        dtypes -= {x.dtype for x in case.inputs}
        if not ops | dtypes:
            break
    assert not ops | dtypes


def _outputs_on_a_compiler_that(mistake, case):
    """As if the compiler read one word of the graph as another."""
    return jit.outputs(jit.load(case.text.replace(*mistake)), case.inputs)


@pytest.mark.parametrize(
    "mistake", [("mode = reflect", "mode = symmetric"), ("weft.amax", "weft.amin")], ids=str
)
def test_a_planted_fault_is_caught_and_shrunk_to_its_op(mistake, tmp_path):
    def failure_of(case):
        tool, arguments = engines.write_files(tmp_path, case.text, case.inputs)
        outputs = engines.parts_of(_outputs_on_a_compiler_that(mistake, case))
        files = [f"--check={tool.write(f'y{n}.npy', y)}" for n, y in enumerate(outputs)]
        return "differs" if b"FAIL" in tool.call("verify", *arguments, *files).stdout else None

    cases = (random_case(seed, sizes="small", dynamic=False) for seed in range(1000))
    case = next(c for c in cases if mistake[0] in c.text and len(c.ops) > 4 and failure_of(c))
    small, _ = shrink(case, "differs", failure_of)
    (op,) = (text for text in small.ops.values() if not text.startswith("weft.item"))
    assert mistake[0] in op


def test_a_crash_is_a_failure_with_a_file(tmp_path, monkeypatch):
    case = random_case(0)
    monkeypatch.setattr(Trial, "case", lambda _: case)
    monkeypatch.setattr(
        Trial, "check", lambda trial, _: trial.seed == 1 and os.kill(os.getpid(), SIGKILL)
    )
    trials = [Trial(seed, "fused", gradient=False) for seed in range(3)]
    (report,) = campaign.run(trials, tmp_path)
    assert report.startswith("seed 1 on fused: died of SIGKILL")
    assert jit.load((tmp_path / "1-fused/graph.mlir").read_text())


@pytest.mark.parametrize(
    ("reader", "runs"), {"npy": 20_000, "cache": 20_000, "mlir": 1500, "onnx": 2000}.items()
)
def test_reader(reader, runs, tmp_path):
    done = readers.fuzz(reader, tmp_path, "-seed=1", f"-runs={runs}", seeds=30, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-4000:]
    assert f"Done {runs} runs".encode() in done.stderr
