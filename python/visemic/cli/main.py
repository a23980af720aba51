"""The entry points. Start-up time counts, so a command's module is imported only to run it."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from visemic import __version__
from visemic.cli.server import launchers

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
    "HLRescore",
    "HMGenS",
    "HParse",
    "HRest",
    "HResults",
    "HSGen",
    "HSMMAlign",
    "HVite",
)

COMMANDS = (
    "demo",
    "animate",
    "live",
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
    "run",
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


def die_of(number: int) -> NoReturn:
    """Die by the signal itself, since status 130 alone would not end a shell's script."""
    signal.signal(number, signal.SIG_DFL)
    with suppress(OSError):
        sys.stdout.flush()
    signal.raise_signal(number)
    os._exit(128 + number)


def _open_closed_streams() -> None:
    """Send a stream that the caller closed to nowhere, or the next file would get its number."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, stream := open(os.devnull, mode))  # noqa: SIM115 (never closed)
            os.set_inheritable(stream.fileno(), True)


def run_as_process(arguments: list[str]) -> int:
    """Run a command that has this process to itself, and return its exit status."""
    _open_closed_streams()
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, _stop)
    try:
        status = run(arguments)
    except BrokenPipeError:
        os._exit(141)
    except KeyboardInterrupt as stop:
        die_of(stop.args[0] if stop.args else signal.SIGINT)
    sys.stderr.flush()
    return status


def limit_blas() -> None:
    """Keep BLAS on one thread: commands share out their own work, and its threads would spin."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _tool(name: str, arguments: list[str]) -> NoReturn:
    if launchers.SERVER in os.environ:  # a script under `visemic run` gave the tool's full path
        with suppress(OSError):
            launchers.execute(os.path.join(launchers.folder(), name), arguments, os.environ)
    limit_blas()
    gc.disable()
    os._exit(run_as_process([name, *arguments]))  # tearing Python down is slow


def visemic() -> NoReturn:
    name, *rest = sys.argv[1:] or ["--help"]
    if name in HTK_TOOLS:
        _tool(name, rest)
    if name != "run":  # its script must get the environment unchanged
        limit_blas()
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every package
    gc.set_threshold(20_000)  # imports make many objects, and little garbage
    status = run_as_process([name, *rest])
    gc.freeze()  # or the collector goes through every module on the way out
    sys.exit(status)


def htk_tool() -> NoReturn:
    """Run the tool that this script is named after."""
    _tool(os.path.basename(sys.argv[0]), sys.argv[1:])
