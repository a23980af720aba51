"""visemic run"""

import os
import socket
import subprocess
import sys
from typing import Annotated, ClassVar

from typer import Argument

from visemic.cli.command import Command
from visemic.cli.server import launchers
from visemic.cli.server.caller import environment_of
from visemic.errors import VisemicError


class Run(Command):
    """Run a script with the HTK tools already loaded, so that each call starts at once.

    COMMAND may be any program, such as a shell, Perl or make. Its results do not change.

    Example: visemic run sh -c 'HCopy -V; HERest -V'
    """

    parsing: ClassVar[dict[str, bool]] = {"allow_interspersed_args": False}

    command: Annotated[
        list[str], Argument(metavar="COMMAND", help="The program and its arguments.")
    ]

    def run(self) -> None:
        program, *arguments = self.command
        environment = _served_environment() if _can_serve() else os.environ
        try:
            launchers.execute(program, arguments, environment)
        except OSError as error:
            remedy = "Check its name, or give its interpreter first, as in: sh recipe.sh"
            cause = f"cannot run the command: {error.strerror}"
            raise VisemicError(cause, file=program, remedy=remedy) from None


def _can_serve() -> bool:
    """Tell whether this is Linux 5.3 or later. Elsewhere each tool starts normally."""
    try:
        os.close(os.pidfd_open(os.getpid()))
    except (AttributeError, OSError):
        return False
    return True


def _served_environment() -> dict[str, str]:
    """Start a server that lives as long as this process, and return an environment that uses it."""
    environment = environment_of(os.getpid())  # Python's start may have added a locale to its own
    address = f"visemic-{os.urandom(16).hex()}"
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
        open(os.pidfd_open(os.getpid()), "rb") as lifetime,
    ):
        listener.bind(f"\0{address}")
        listener.listen(socket.SOMAXCONN)
        files = listener.fileno(), lifetime.fileno()
        subprocess.run(
            [sys.executable, "-P", "-m", "visemic.cli.server", *map(str, files)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=environment,
            pass_fds=files,
            start_new_session=True,  # the terminal's Ctrl-C must reach a tool only once
        )
    path = os.pathsep.join([launchers.folder(), environment.get("PATH", os.defpath)])
    return environment | {"PATH": path, launchers.SERVER: address, launchers.PYTHON: sys.executable}
