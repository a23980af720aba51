"""What a process inherits from its parent: read from a launcher, and given to this process."""

from __future__ import annotations

import fcntl
import os
import resource
import socket
import sys
from array import array
from typing import NamedTuple

from visemic.cli.main import limit_blas

_MAX_FILES = 253
_READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_", "NPY_", "OPENBLAS_", "MALLOC_", "GLIBC_")
"""How the variables begin that Python, NumPy and the C library read only as they start."""
_PRIVILEGES = ("Uid", "Gid", "Groups", "CapEff", "NoNewPrivs", "Seccomp")
_LIMITS = {getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")}


def _read(pid: int, name: str) -> str:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return os.fsdecode(file.read())


def environment_of(pid: int) -> dict[str, str]:
    """Return the environment that a process was started with."""
    entries = (entry.partition("=") for entry in _read(pid, "environ").split("\0"))
    return {name: value for name, equals, value in entries if name and equals}


def _status(pid: int) -> dict[str, str]:
    return dict(line.partition(":")[::2] for line in _read(pid, "status").split("\n"))


class Context(NamedTuple):
    """What a forked process cannot change. A call that differs in it is started normally."""

    privileges: list[str | None]
    control_group: str
    views: list[tuple[int, int]]
    """The root folder, and the namespaces of mounts and pids."""
    start_up: dict[str, str]

    @staticmethod
    def of(pid: int) -> Context:
        return Caller(pid).context


class Caller:
    """A launcher's process."""

    def __init__(self, pid: int) -> None:
        self._pid, self._status, self._environment = pid, _status(pid), environment_of(pid)
        program, *rest = _read(pid, "cmdline").split("\0")[:-1]
        self.arguments = [os.path.basename(program), *rest]

    @property
    def context(self) -> Context:
        views = (os.stat(f"/proc/{self._pid}/{name}") for name in ("root", "ns/mnt", "ns/pid"))
        return Context(
            [self._status.get(name) for name in _PRIVILEGES],
            _read(self._pid, "cgroup"),
            [(view.st_dev, view.st_ino) for view in views],
            {k: value for k, value in self._environment.items() if k.startswith(_READ_AT_START)},
        )

    def impersonate(self, connection: socket.socket) -> int:
        """Take on the caller's state, and return the connection's new file descriptor.

        Raises OSError if that is not allowed, as when the caller has a higher priority.
        """
        pid = self._pid
        os.chdir(f"/proc/{pid}/cwd")
        os.umask(int(self._status["Umask"], 8))
        os.sched_setaffinity(0, os.sched_getaffinity(pid))
        os.setpriority(os.PRIO_PROCESS, 0, os.getpriority(os.PRIO_PROCESS, pid))
        _set_environment(self._environment)
        launcher = _take_files(connection)
        for limit in _LIMITS:
            resource.setrlimit(limit, resource.prlimit(pid, limit))
        _reopen_streams()
        return launcher


def _set_environment(environment: dict[str, str]) -> None:
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update({k: value for k, value in environment.items() if os.environ.get(k) != value})
    limit_blas()


def _take_files(connection: socket.socket) -> int:
    """Give the caller's files their own numbers here, and close every other but the connection."""
    message, received, _, _ = socket.recv_fds(connection, 4 * _MAX_FILES, _MAX_FILES)
    numbers = array("i", message)
    launcher, *copies = (
        fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, max(numbers) + 1)
        for file in (connection.fileno(), *received)
    )
    os.closerange(0, launcher)
    for copy, number in zip(copies, numbers, strict=True):
        os.dup2(copy, number)
    os.closerange(launcher + 1, os.sysconf("SC_OPEN_MAX"))
    return launcher


def _reopen_streams() -> None:
    """Open the standard streams again, since Python buffers each by its kind of file."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        by_line = old.line_buffering or old.write_through
        stream = open(  # noqa: SIM115 (it lasts as long as the process)
            number, old.mode, 1 if by_line else -1, old.encoding, old.errors, "\n", closefd=False
        )
        setattr(sys, name, stream)
