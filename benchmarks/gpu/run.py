"""Checks and times Weft's programs on a GPU. This is the top of the bundle: see its README.md."""

import sys
from pathlib import Path

if __name__ == "__main__":
    from benchmarks.gpu import cli

    sys.exit(cli.main(Path(__file__).resolve().parent))
