"""Compiling a graph from a file."""

import os
from collections.abc import Mapping

from . import _native
from ._native import Error, Model


def load(
    path: str | bytes | os.PathLike[str] | os.PathLike[bytes],
    *,
    sizes: Mapping[str, int] | None = None,
    threads: int = 0,
    target: str = "host",
    fuse: bool = True,
    device: str | None = None,
    tf32: bool = False,
    precise: bool = False,
    cache: bool = True,
) -> Model:
    """Compiles the graph in a .mlir or .onnx file, or raises Error.

    An ONNX model whose axes, ranks or branches depend on its inputs is compiled when it is called,
    once for each choice of them.

    Args:
        path: The file.
        sizes: Fixes an ONNX model's dynamic sizes by name, as in {"batch": 1}.
        threads: The most that one call uses, the caller's included. 0 means one for each core.
        target: "host", the LLVM name of a CPU whose code this machine can run, or a GPU's
            architecture such as "sm_90".
        fuse: When false, every op gets a kernel of its own.
        device: Where the graph runs: "cpu", "cuda", "cuda:N" or "cuda-emulated[:N]". By default
            "cpu", or "cuda" for a GPU's target. Arrays are copied to and from a GPU on each call.
        tf32: Lets a GPU round the operands of an f32 conv or matrix product to 11 significant bits.
        precise: Uses no algorithm that trades accuracy for speed, such as Winograd's or tf32.
        cache: Whether to look for the code in the cache, and leave it there.
    """
    name = os.fsencode(path)
    if b"\0" in name:
        raise Error(f"expected a path with no null byte, got {path!r}")
    options = _native.Options(
        threads=threads,
        target=target,
        fuse=fuse,
        device=device or "",
        tf32=tf32,
        precise=precise,
        cache=cache,
    )
    return _native.load(name, None, dict(sizes or {}), options)
