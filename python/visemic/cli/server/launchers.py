"""The compiled programs that pass a call to the server. Their source is in cpp/launcher/."""

import os
import signal
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import NoReturn

SERVER, PYTHON = "VISEMIC_SERVER", "VISEMIC_PYTHON"
"""The variables that give a launcher the server's address, and the Python to start without one."""


def folder() -> str:
    """Return their folder. It is beside the kernels, which an editable install keeps apart."""
    kernel = find_spec("visemic._kernels.hmm")
    assert kernel and kernel.origin
    return os.path.join(os.path.dirname(kernel.origin), "launchers")


def execute(program: str, arguments: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    """Replace this process by a program, which must not inherit the signals that Python ignores."""
    ignored = (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        for number in ignored:
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(program, [program, *arguments], environment)
    finally:
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
