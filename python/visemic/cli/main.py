"""The entry points. Start-up time counts, so a command's module is imported only to run it."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from visemic import __version__

HTK_TOOLS = (
    "HBuild",
    "HCompV",
    "HCopy",
    "HDMan",
    "HERest",
    "HHEd",
    "HInit",
    "HLEd",
    "HLStats",
    "HList",
    "HMGenS",
    "HParse",
    "HRest",
    "HResults",
    "HSMMAlign",
    "HVite",
)

COMMANDS = (
    "demo",
    "animate",
    "mapping",
    "train",
    "track",
    "import",
    "align",
    "check",
    "evaluate",
    "study",
    "questions",
    "tree",
    "pack",
    "unpack",
)
"""Each is the class `Name` in the module `visemic.cli.name`."""

_SUMMARY = f"""Learn how a face's lips move, and generate that motion for new speech.

Each command has --help, with an example. To begin, run: visemic demo

HTK's tools run as commands too, and under their own names: {" ".join(HTK_TOOLS)}"""


def run(arguments: list[str]) -> int:
    """Run `visemic ARGUMENTS` in this process and return its exit status."""
    name, *rest = arguments or ["--help"]
    if name in HTK_TOOLS:
        return int(getattr(import_module(f"visemic.cli.htk.{name.lower()}"), name).main(rest))
    if name == "help":
        return run([*rest, "--help"])
    if name == "--version":
        print(f"visemic {__version__}")
        return 0
    from visemic.cli.command import execute

    needed = [name] if name in COMMANDS else COMMANDS
    commands = [getattr(import_module(f"visemic.cli.{n}"), n.capitalize()) for n in needed]
    return execute(commands, [name, *rest], _SUMMARY)


def _stop(number: int, _: object) -> NoReturn:
    """Treat a scheduler's SIGTERM like Ctrl-C, so that drafts are removed."""
    raise KeyboardInterrupt(number)


def _die_of(number: int) -> NoReturn:
    """A shell ends its script only if the signal killed the command: status 130 is not enough."""
    signal.signal(number, signal.SIG_DFL)
    with suppress(OSError):
        sys.stdout.flush()
    signal.raise_signal(number)
    os._exit(128 + number)


def _run_and_exit(arguments: list[str]) -> NoReturn:
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    is_tool = bool(arguments) and arguments[0] in HTK_TOOLS
    # Commands share out their own work. BLAS's threads would only take time to start, then spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if is_tool:
        gc.disable()
    signal.signal(signal.SIGTERM, _stop)
    try:
        status = run(arguments)
    except BrokenPipeError:
        os._exit(141)
    except KeyboardInterrupt as stop:
        _die_of(stop.args[0] if stop.args else signal.SIGINT)
    sys.stderr.flush()
    if is_tool:
        os._exit(status)  # every output is closed, and tearing Python down is slow
    gc.freeze()  # or the collector goes through every module on the way out
    sys.exit(status)


def visemic() -> NoReturn:
    _run_and_exit(sys.argv[1:])


def htk_tool() -> NoReturn:
    """Run the tool that this script is named after."""
    _run_and_exit([os.path.basename(sys.argv[0]), *sys.argv[1:]])
