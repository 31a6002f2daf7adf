"""The `cinch` command of the Python package, which starts without importing it or NumPy."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(__file__.removesuffix("_command.py") + "/bin/cinch", sys.argv)
