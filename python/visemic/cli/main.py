"""The entry points. Start-up time counts, so a command's module is imported only to run it."""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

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

COMMANDS = {
    "demo": "Train on a synthetic corpus and write a page on which the mouth moves.",
    "track": "Track the lips in videos, from a few labelled frames.",
    "import": "Turn OpenFace, .pts, Live Link Face or other exports into points files.",
    "align": "Make timed phone labels from English audio and plain transcripts.",
    "check": "Report a corpus's faults and its viseme coverage.",
    "train": "Learn how one face's lips move.",
    "animate": "Generate lip motion for audio, text or timings.",
    "evaluate": "Score talkers against tracked motion, side by side.",
    "study": "Run a perceptual test with your own viewers.",
    "mapping": "Copy the mapping from speech to a format's shapes, for editing.",
    "questions": "Check a question set against a model list, or write a starter set.",
    "tree": "Draw decision trees, and show the path that a context takes.",
    "pack": "Turn a corpus into HTK parameter and label files.",
    "unpack": "Turn HMGenS's trajectories into points files or pages.",
}
"""Each is the class `Name` in the module `visemic.cli.name`."""


def run(arguments: list[str]) -> int:
    """Run `visemic ARGUMENTS` in this process and return its exit status."""
    from visemic import __version__

    name, *rest = arguments or ["--help"]
    if name in HTK_TOOLS:
        command = getattr(import_module(f"visemic.cli.htk.{name.lower()}"), name)
    elif name in COMMANDS:
        command = getattr(import_module(f"visemic.cli.{name}"), name.capitalize())
    elif name == "help":
        return run([*rest, "--help"])
    elif name in ("--help", "-h", "--version"):
        print(f"visemic {__version__}" if name == "--version" else _overview())
        return 0
    else:
        print(f"visemic: there is no command '{name}'\n\n{_overview()}", file=sys.stderr)
        return 2
    return int(command.main(rest))


def _overview() -> str:
    commands = "\n".join(f"  {name:10} {summary}" for name, summary in COMMANDS.items())
    return (
        f"Usage: visemic COMMAND [ARGUMENTS]\n\n{commands}\n\n"
        f"HTK's tools, which also run under their own names:\n  {' '.join(HTK_TOOLS)}\n\n"
        "Each command has --help, with an example. To begin: visemic demo"
    )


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


# CPython maps its frames 16 KB at a time, and unmaps a block as soon as it is empty. When a loop in
# NumPy's import happens to call across such an edge, that costs 35 ms. One large frame at the
# bottom of the stack gets a block with room for all the others.
_run_and_exit.__code__ = _run_and_exit.__code__.replace(co_stacksize=1 << 14)


def visemic() -> NoReturn:
    _run_and_exit(sys.argv[1:])


def htk_tool() -> NoReturn:
    """Run the tool that this script is named after."""
    _run_and_exit([os.path.basename(sys.argv[0]), *sys.argv[1:]])
