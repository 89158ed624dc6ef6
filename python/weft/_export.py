"""Writing a graph to files."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ._native import Graph, Options
from ._trace import mistake


def _sync(file: BinaryIO) -> None:
    """A full disk may show only here."""
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def _replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """The file stays as it was unless all goes well."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise mistake(f"{path}: exists, and is not a file")
    old = path.stat() if path.exists() else None
    # A rename would replace it all the same.
    if old and not os.access(path, os.W_OK):
        raise mistake(f"{path}: exists, and is read-only")
    temporary = path.with_name(f".weft-{secrets.token_hex(8)}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                with suppress(OSError):  # Only root may give a file away.
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                with suppress(OSError):  # Some file systems have no modes.
                    os.fchmod(file.fileno(), old.st_mode & 0o777)
            yield file
            _sync(file)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _is_foreign(header: Path) -> bool:
    if not header.is_file():
        return False
    with header.open("rb") as file:
        return not file.read(64).startswith(b"/* Written by Weft.")


def write(
    graph: Graph,
    options: Options,
    where: str | os.PathLike[str],
    name: str | None,
    header: str | os.PathLike[str] | None,
) -> None:
    path = Path(where)
    if path.suffix == ".mlir":
        with _replacing(path) as file:
            file.write(graph.text().encode())
        return
    plain = Path(re.sub(r"\.so(\.\d+)+$", ".so", str(path)))
    if plain.suffix not in (".so", ".a", ".o"):
        raise mistake(f"{path}: expected a name that ends in .so, .a, .o or .mlir")
    if header is None:
        header = plain.with_suffix(".h")
        if _is_foreign(header):
            raise mistake(f"{header}: exists, and Weft did not write it; name it with header=")
    if Path(header).resolve() == path.resolve():
        raise mistake(f"{path}: is named both as the library and as its header")
    if name is None:
        name = plain.stem if plain.suffix == ".o" else plain.stem.removeprefix("lib")
    soname = path.name if plain.suffix == ".so" else ""
    with _replacing(Path(header)) as text, _replacing(path, 0o777 if soname else 0o666) as binary:
        text.write(graph.library(name, plain.suffix, soname, options, binary.write))
        _sync(text)  # Before the library is renamed.
