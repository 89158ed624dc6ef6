"""Writes the folder that checks and times Weft on a machine with a GPU: `./dev gpu-bundle`."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from benchmarks.gpu.rows import ROWS
from harness.bundle_cases import bundle_cases
from harness.compare import tolerance
from oracle.dtypes import to_torch
from oracle.masks import get_data, get_mask, is_masked

ROOT = Path(__file__).parents[2]
MOST_BYTES = 60_000_000
OLDEST_GLIBC = (2, 31)
# Before glibc 2.34, each of these held symbols of its own.
SYSTEM_LIBRARIES = ["libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2"]
CLANG = ["clang-22", "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-s"]
SHARED_SOURCES = ["__init__.py", "standings.py", "workloads.py"]


class Refusal(Exception):
    pass


def _run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise Refusal(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


class Linker:
    """Links against empty libraries, so that no symbol is tied to this machine's glibc."""

    def __init__(self, folder):
        self._stand_ins = [folder / name for name in SYSTEM_LIBRARIES]
        self._old_symbols = {"__tls_get_addr"}  # The dynamic loader has this one.
        for path in self._stand_ins:
            _run(*CLANG, f"-Wl,-soname,{path.name}", "-x", "c", "-", "-o", path)
            real = _run("clang-22", f"-print-file-name={path.name}").strip()
            listing = _run("llvm-nm-22", "-D", "--defined-only", real)
            for name, *version in re.findall(r"(\w+)@+GLIBC_(\d+)\.(\d+)", listing):
                if tuple(map(int, version)) <= OLDEST_GLIBC:
                    self._old_symbols.add(name)

    def link(self, library, *arguments):
        _run(*CLANG, *arguments, "-Wl,--no-as-needed", *self._stand_ins, "-o", library)
        needed = _run("llvm-nm-22", "-D", "--undefined-only", "-j", library).split()
        if missing := sorted(set(needed) - self._old_symbols):
            glibc = ".".join(map(str, OLDEST_GLIBC))
            raise Refusal(f"{library.name} needs {', '.join(missing)}, which glibc {glibc} lacks")


def _compile(linker, scratch, graph, options, library):
    """The emulated device's PTX carries its IR in comments, so both drivers run it."""
    source, assembly = (scratch / f"{library.stem}{suffix}" for suffix in (".mlir", ".s"))
    source.write_text(graph)
    how = ["--device", "cuda-emulated", "--target", "sm_80", "--emit", "asm", *options]
    _run(ROOT / "build/bin/weft", "compile", source, *how, "-o", assembly)
    linker.link(library, assembly)


def _parameters(array, data):
    return [data, get_mask(array)] if is_masked(array) else [data]


def _stored(call):
    """The fields of a StoredCall."""
    inputs = [part for x in call.inputs for part in _parameters(x, np.asarray(x))]
    expected = [
        (part, slack)
        for y, slack in zip(call.expected, call.slack, strict=True)
        for part in _parameters(y, get_data(y))
    ]
    return {
        "inputs": [to_torch(x) for x in inputs],
        "expected": [to_torch(y) for y, _ in expected],
        "tolerances": [tolerance(*pair) for pair in expected],
    }


def _copy_sources(bundle):
    package = bundle / "benchmarks"
    runner = ROOT / "benchmarks/gpu"
    shutil.copytree(runner, package / "gpu", ignore=shutil.ignore_patterns("__pycache__"))
    for name in SHARED_SOURCES:
        shutil.copy(ROOT / "benchmarks" / name, package)
    for name in "run.py", "README.md":
        (package / "gpu" / name).rename(bundle / name)


def _fill(bundle, scratch, small):
    linker = Linker(scratch)
    runtime = ROOT / "runtime"
    sources = sorted(runtime.glob("*.c"))
    linker.link(bundle / "libweft_runtime.so", "-O2", "-I", runtime / "include", *sources)
    _copy_sources(bundle)
    contents = {"small": small, "cases": [], "workloads": []}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        compilations = []

        def add(kind, name, graph, options):
            contents[kind].append(name)
            library = bundle / kind / f"{name}.so"
            library.parent.mkdir(exist_ok=True)
            compilations.append(pool.submit(_compile, linker, scratch, graph, options, library))

        for name, case, options in bundle_cases(small):
            add("cases", name, case.graph, options)
            calls = [_stored(call.on_gpu("--tf32" in options)) for call in case.calls]
            torch.save(calls, bundle / "cases" / f"{name}.pt")
        for name, row in ROWS.items():
            add("workloads", name, row.problem("meta", small).graph(), row.options)
        for compilation in compilations:
            compilation.result()
    (bundle / "contents.json").write_text(json.dumps(contents, indent=2) + "\n")


def write(folder, small=False):
    """Gives the bundle's size. An earlier bundle there is replaced, once the new one is whole."""
    if folder.exists() and not (folder / "libweft_runtime.so").exists():
        raise Refusal(f"expected a new folder or an earlier bundle, got {folder}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        bundle = Path(scratch) / "bundle"
        bundle.mkdir()
        _fill(bundle, Path(scratch), small)
        size = sum(path.stat().st_size for path in bundle.rglob("*"))
        if size >= MOST_BYTES:
            raise Refusal(f"expected a bundle of under {MOST_BYTES:,} bytes, got {size:,}")
        if folder.exists():
            folder.rename(Path(scratch) / "earlier")
        bundle.rename(folder)
    return size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--small", action="store_true", help="few cases, and tiny workloads")
    options = parser.parse_args()
    try:
        size = write(options.folder, options.small)
    except (Refusal, OSError) as error:
        sys.exit(f"gpu-bundle: {error}")
    print(f"Wrote {options.folder} ({size / 1e6:.1f} MB). On a GPU's machine, run its run.py.")


if __name__ == "__main__":
    main()
