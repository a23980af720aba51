"""Input filters, such as HWAVEFILTER: commands of the user's through which files are read.

None runs outside `filtering`, which only the HTK tools enter, with what their caller configured.
A configuration that is merely read, such as a talker's, therefore cannot run anything.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, get_args

from visemic.errors import HtkError, StrPath, VisemicError

Sort = Literal["HWAVE", "HPARM", "HLANGMOD", "HMMLIST", "HMMDEF", "HLABEL", "HNET", "HDICT"]
SORTS: tuple[Sort, ...] = get_args(Sort)

_PIECE = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$""", re.DOTALL)

_commands: dict[Sort, str] = {}


@contextmanager
def filtering(commands: Mapping[Sort, str]) -> Iterator[None]:
    """Read each sort of file through a shell command, in which $ stands for the file's name."""
    global _commands
    before, _commands = _commands, dict(commands)
    try:
        yield
    finally:
        _commands = before


def active_filters() -> Mapping[Sort, str]:
    return _commands


def may_exist(path: StrPath, *sorts: Sort) -> bool:
    """Say whether a file is worth reading. A filter may add to its name, as `$.gz` does."""
    return os.path.exists(path) or any(sort in _commands for sort in sorts)


@contextmanager
def filtered(
    path: StrPath, sort: Sort, number: int, commands: Mapping[Sort, str] | None = None
) -> Iterator[StrPath]:
    """Give the path of what the filter for this sort makes of a file.

    `commands` are the `active_filters` of another process, which sent this one its work.
    """
    import subprocess
    from tempfile import NamedTemporaryFile

    commands = commands or _commands
    name = re.sub("^-", "./-", os.fspath(path))
    with NamedTemporaryFile(prefix="visemic-") as output:
        command = ["/bin/sh", "-c", _PIECE.sub(_with_argument, commands[sort]), sort, name]
        run = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output)
        if run.returncode:
            cause = f"{sort}FILTER ({commands[sort]}) ended with status {run.returncode}"
            raise HtkError(number, cause, file=path, remedy="Check the command and the path.")
        try:
            yield output.name
        except VisemicError as error:
            error.file = path if error.file == output.name else error.file
            raise


def _with_argument(piece: re.Match[str]) -> str:
    """Make each $ the shell's first argument, whose text the shell then never parses."""
    text = piece[0]
    if text[0] == "'":
        return text.replace("$", "'\"${1}\"'")
    if text[0] == '"':
        return re.sub(r"(\\.)|\$", lambda found: found[1] or "${1}", text)
    return '"${1}"' if text == "$" else text
