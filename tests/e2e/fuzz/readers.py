"""Runs libFuzzer on the readers of .npy files, ONNX models, .mlir text and cache entries."""

import argparse
import io
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import onnx_layers
from command_line import DTYPES, PAD_CONV, SUM_AND_DIFFERENCE, CommandLine, sample
from fuzz.graphs import random_case
from harness import library
from harness.paths import BUILD, ROOT, WEFT
from onnx_text import model_of

MAX_BYTES = 8192

_CONTROL_FLOW = """
g (float[n, 4] x, bool flag) => (float[n, 4] y, int64[2] s) <int64 three = {3}> {
  s = Shape(x)
  a = If(flag) <then_branch = t () => (float[n, 4] o) { o = my.Twice(x) },
                else_branch = e () => (float[n, 4] o) { o = Reshape(x, s) }>
  y = Loop(three, , a) <body = b (int64 i, bool c, float[n, 4] v) => (bool d, float[n, 4] w) {
    d = Identity(c)
    w = Mul(v, x)
  }>
}
<domain: "my", opset_import: ["": 18]> Twice (p) => (q) { q = Add(p, p) }
"""


def npy_seeds(_):
    for number, dtype in enumerate(DTYPES.values()):
        array = sample(dtype, [(), (0, 2), (3,), (2, 3, 2)][number % 4])
        array = np.asarray(array, order="CF"[number % 2])
        if number % 3 == 0 and array.dtype.kind != "V":
            array = array.astype(array.dtype.newbyteorder())
        file = io.BytesIO()
        np.lib.format.write_array(file, array, (1 + number % 3, 0))
        yield file.getvalue()


def mlir_seeds(count):
    yield from (text.encode() for text in (PAD_CONV, SUM_AND_DIFFERENCE))
    for seed in range(count):
        # Data would waste the search, so one value fills each constant.
        text = random_case(seed, sizes="small").text
        text = re.sub(r'dense<"0x\w*">(?=.*complex)', "dense<(1.0, 2.0)>", text)
        text = re.sub(r'dense<"0x\w*">(?=.*f\d\d>)', "dense<0.5>", text)
        yield re.sub(r'dense<("0x\w*"|\[.*\])>', "dense<0>", text).encode()


def onnx_seeds(count):
    yield model_of(_CONTROL_FLOW).SerializeToString()
    yield library.net()
    names = list(onnx_layers.FAMILIES)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(count):
            nodes = onnx_layers.draw(names[seed % len(names)], seed)
            yield onnx_layers.save(Path(folder) / "seed.onnx", *nodes).read_bytes()


def cache_seeds(_):
    with tempfile.TemporaryDirectory() as folder:
        tool = CommandLine(WEFT, Path(folder))
        settings = os.environ | {"WEFT_CACHE_DIR": f"{folder}/cache"}
        for model in tool.write("a.mlir", PAD_CONV), tool.write("b.onnx", library.net()):
            sizes = ["--size=batch=1", "--size=height=9"] * model.endswith(".onnx")
            tool.succeeds("bench", model, "--runs=1", *sizes, env=settings)
        for entry in sorted(Path(folder).glob("cache/*.weft")):
            whole = entry.read_bytes()
            yield whole
            # One short file and one symbol, so that most changes fall on a number.
            numbers = [0, 1, 1, 8, 0, 1, 8, 0, 2, 0]
            yield whole[:48] + np.array(numbers, "<u8").tobytes()


SEEDS = {"npy": npy_seeds, "mlir": mlir_seeds, "onnx": onnx_seeds, "cache": cache_seeds}


def _dictionary():
    """The dialect's words, and the numbers at which arithmetic on sizes goes wrong."""
    reference = (ROOT / "docs/ops.md").read_text()
    words = {*re.findall(r"weft\.\w+", reference), *re.findall(r"`([a-z_]{4,})`", reference)}
    numbers = [-1, 0, 2**20, 2**31, 2**32, 2**40, 2**63 - 1, -(2**63)]
    return "".join(f'"{word}"\n' for word in [*sorted(words), *numbers, "?x", "0x"])


def fuzz(reader, folder, *flags, seeds=200, **options):
    """The corpus, and any input that fails, stay in the folder."""
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[reader](seeds)):
        (corpus / f"seed{number}").write_bytes(seed)
    limits = [f"-max_len={MAX_BYTES}", "-timeout=60", "-rss_limit_mb=4096", "-print_funcs=0"]
    # Where the code gives no coverage, all seeds but one would seem to add nothing.
    limits.append("-keep_seed=1")
    if reader == "mlir":
        (folder / "words").write_text(_dictionary())
        limits.append(f"-dict={folder}/words")
    command = [BUILD / f"tests/readers/fuzz_{reader}", f"-artifact_prefix={folder}/", *limits]
    return subprocess.run([*command, *flags, corpus], check=False, **options)


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz readers", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(SEEDS), help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="for each (default: 600)")
    parser.add_argument("--out", type=Path, default="out/fuzz", help="for corpora and failures")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SEEDS):
        parser.error(f"expected some of {', '.join(SEEDS)}, got '{unknown.pop()}'")
    flags = f"-max_total_time={options.seconds}", "-print_final_stats=1", "-verbosity=0"
    names = options.names or SEEDS
    failed = [name for name in names if fuzz(name, options.out / name, *flags).returncode]
    return f"failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
