"""The server's loop, and the process that it forks for each call.

That process is forked before the call comes, so that the caller does not wait for the fork.
A launcher sends its open files. It is answered with the pid of the tool's process, and later with
the exit status. If the connection closes before the first answer, the tool starts normally.
"""

import fcntl
import os
import select
import signal
import socket
import struct
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

from visemic.cli.main import HTK_TOOLS, die_of, run_as_process
from visemic.cli.server.caller import Caller, Context
from visemic.cli.server.warming import load_tools, rehearse


def serve(listening: int, lifetime: int) -> None:
    """Take calls until the command ends, and then wait for those that it left running."""
    context = Context.of(os.getpid())
    load_tools()
    os.chdir("/")
    worker = _Worker(context)
    listener, calls = socket.socket(fileno=listening), dict[int, socket.socket]()
    watched = select.poll()
    for file in (listening, lifetime):
        watched.register(file, select.POLLIN)
    while listener.fileno() >= 0 or calls:
        file, _ = watched.poll()[-1]
        if file == listening and listener.fileno() >= 0:
            if connection := _accept(listener):
                worker.give(connection)
                calls[worker.process] = connection
                watched.register(worker.process, select.POLLIN)
                worker = _Worker(context)
        elif file == lifetime:
            watched.unregister(lifetime)
            watched.unregister(listening)
            listener.close()
        else:
            watched.unregister(file)
            _reap(file, calls.pop(file))


class _Worker:
    """A process that waits for one call, and ends if the server does first."""

    def __init__(self, context: Context) -> None:
        self._channel, theirs = socket.socketpair()
        if not (child := os.fork()):
            _work(theirs, context)
        theirs.close()
        self.process = os.pidfd_open(child)

    def give(self, connection: socket.socket) -> None:
        with self._channel, suppress(OSError):  # if it was killed, the tool starts normally
            socket.send_fds(self._channel, [b"call"], [connection.fileno()])


def _accept(listener: socket.socket) -> socket.socket | None:
    """Return the next connection, if it comes from this user."""
    connection, _ = listener.accept()
    if _peer(connection)[1] == os.geteuid():
        return connection
    connection.close()
    return None


def _peer(connection: socket.socket) -> tuple[int, int]:
    """Return the process and the user at the other end."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack("iII", credentials)[:2]


def _reap(process: int, connection: socket.socket) -> None:
    """Report a death by a signal, which the tool's process could not do itself."""
    ended = os.waitid(os.P_PIDFD, process, os.WEXITED)
    os.close(process)
    with connection, suppress(OSError):
        if ended and ended.si_code != os.CLD_EXITED:
            _send(connection.fileno(), -ended.si_status)


def _send(connection: int, number: int) -> None:
    os.write(connection, struct.pack("i", number))


def _work(channel: socket.socket, context: Context) -> NoReturn:
    try:
        # The server's sockets must close when it closes them.
        os.closerange(3, channel.fileno())
        os.closerange(channel.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        rehearse()
        for file in socket.recv_fds(channel, 4, 1)[1]:
            _answer(socket.socket(fileno=file), context)
    except KeyboardInterrupt:  # it came before the tool had begun
        die_of(signal.SIGINT)
    finally:
        os._exit(0)


def _answer(connection: socket.socket, context: Context) -> None:
    """Become the process that the launcher stands for, and run its tool."""
    caller = Caller(_peer(connection)[0])
    if caller.context == context and caller.arguments[0] in HTK_TOOLS:
        launcher = caller.impersonate(connection)
        _die_with(launcher)
        _send(launcher, os.getpid())
        status = _status(caller.arguments)
        fcntl.fcntl(launcher, fcntl.F_SETFL, 0)
        os.closerange(0, launcher)  # a pipe's reader need not wait for the memory to be freed
        _send(launcher, status)


def _die_with(launcher: int) -> None:
    """Have the kernel kill this process and its children if the connection closes."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    for number in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    fcntl.fcntl(launcher, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(launcher, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(launcher, fcntl.F_SETFL, os.O_ASYNC)


def _status(arguments: list[str]) -> int:
    try:
        return run_as_process(arguments)
    except Exception:  # as the interpreter would end
        traceback.print_exc()
        sys.stderr.flush()
        return 1
