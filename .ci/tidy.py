"""Runs clang-tidy on the C++ files that are named, with the flags from build/.

Most of clang-tidy's time goes into the headers, so neighbouring files are checked as one. Where
such a batch has a finding, or does not compile, it is halved until single files give the report.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

MAX_FILES = 12
INCLUDE = re.compile(r'^#include [<"].*(?<!\.inc)(?<!\.def)[>"]$', re.MULTILINE)
# What a file declares at its top level without a qualifier, and another might declare too. A
# function counts with its first parameter, since overloads can meet.
DECLARATION = re.compile(
    r"^(?:struct|class|enum class|enum|using) (\w+) *[:{=](?!:)"
    r"|^(?!TEST|namespace|using|template)(?:\w[^(){};=\n]*[ *&])?(\w+(?:\([^,)]*|(?= *[={])))",
    re.MULTILINE,
)


@dataclass
class Batch:
    flags: tuple[str, ...]
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def flags_by_file() -> dict[Path, tuple[str, ...]]:
    flags = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])] = tuple(words[1 : words.index("-o")])
    return flags


def batches(files: list[Path]) -> list[Batch]:
    known = flags_by_file()
    by_flags: defaultdict[tuple[str, ...], list[Batch]] = defaultdict(list)
    for file in files:
        flags = known.get(file, ())
        names = {a or b for a, b in DECLARATION.findall(file.read_text())}
        for batch in by_flags[flags]:
            if flags and len(batch.files) < MAX_FILES and not batch.names & names:
                break
        else:
            batch = Batch(flags)
            by_flags[flags].append(batch)
        batch.files.append(file)
        batch.names |= names
    return sorted((b for own in by_flags.values() for b in own), key=lambda b: -len(b.files))


def joined(files: list[Path]) -> str:
    """The files end to end, less the headers that an earlier one has included."""
    text = ""
    for file in files:
        seen = set(INCLUDE.findall(text))
        lines = file.read_text().splitlines(keepends=True)
        text += "".join(line for line in lines if line.rstrip() not in seen)
    return text


def tidy(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def passes(files: list[Path], flags: tuple[str, ...]) -> bool:
    if len(files) == 1:
        result = tidy(files[0], "-p", "build")
        if result.returncode:
            print(result.stdout + result.stderr, end="", flush=True)
        return result.returncode == 0
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as batch:
        batch.write(joined(files))
        batch.flush()
        folders = sorted({f"-iquote{file.parent}" for file in files})
        if tidy(batch.name, "--", *flags, *folders).returncode == 0:
            return True
    middle = len(files) // 2
    return passes(files[:middle], flags) & passes(files[middle:], flags)


def main() -> int:
    files = sorted(Path(name).resolve() for name in sys.argv[1:])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda batch: passes(batch.files, batch.flags), batches(files)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
