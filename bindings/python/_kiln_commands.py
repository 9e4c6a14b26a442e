"""The commands that pip installs. Each becomes the program of its name in kiln_compute's folder.

This stands outside the package, whose import loads NumPy and would double a commit hook's time.
"""

import os
import signal
import sys
from typing import NoReturn


def _become(name: str) -> NoReturn:
    # Python ignores these signals, and a program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "kiln_compute", name)
    os.execv(program, [name, *sys.argv[1:]])


def info() -> NoReturn:
    _become("kiln-info")


def post() -> NoReturn:
    _become("kiln-post")


def scan() -> NoReturn:
    _become("kiln-scan")


def secrets() -> NoReturn:
    _become("kiln-secrets")
