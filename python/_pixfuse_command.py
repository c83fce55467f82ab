"""Starts the `pixfuse` program of the wheel. It stands outside the package, to import no NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "pixfuse", "bin", "pixfuse")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would too
    os.execv(program, ["pixfuse", *sys.argv[1:]])
