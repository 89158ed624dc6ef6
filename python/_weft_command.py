"""The `weft` command of a wheel. It is outside the package so that it starts without NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "weft", "bin", "weft")
    os.execv(program, ["weft", *sys.argv[1:]])
