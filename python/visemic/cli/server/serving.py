"""The server's loop, and the process that it forks for each call.

A launcher sends its open files. It is answered with the pid of the tool's process, and later with
the exit status. If the connection closes before the first answer, the tool starts normally.
"""

import fcntl
import gc
import os
import pkgutil
import select
import signal
import socket
import struct
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from visemic.cli.main import HTK_TOOLS, die_of, limit_blas, run_as_process
from visemic.cli.server.caller import Caller, Context

_LOADED_ON_DEMAND = ("visemic.jobs", "visemic.hmm", "visemic.hmm.editing", "visemic.labels")


def serve(listening: int, lifetime: int) -> None:
    """Take calls until the command ends, and then wait for those that it left running."""
    context = Context.of(os.getpid())
    _load_tools()
    os.chdir("/")
    listener, calls = socket.socket(fileno=listening), dict[int, socket.socket]()
    watched = select.poll()
    for file in (listening, lifetime):
        watched.register(file, select.POLLIN)
    while listener.fileno() >= 0 or calls:
        file, _ = watched.poll()[-1]
        if file == listening and listener.fileno() >= 0:
            if call := _accept(listener, context):
                calls[call[0]] = call[1]
                watched.register(call[0], select.POLLIN)
        elif file == lifetime:
            watched.unregister(lifetime)
            watched.unregister(listening)
            listener.close()
        else:
            watched.unregister(file)
            _reap(file, calls.pop(file))


def _load_tools() -> None:
    limit_blas()
    gc.disable()
    for tool in HTK_TOOLS:
        getattr(import_module(f"visemic.cli.htk.{tool.lower()}"), tool).command_line()
    for package in _LOADED_ON_DEMAND:
        for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
            import_module(module.name)


def _accept(listener: socket.socket, context: Context) -> tuple[int, socket.socket] | None:
    """Fork a process for a call by this user, and return its pidfd and the connection."""
    connection, _ = listener.accept()
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    pid, user, _ = struct.unpack("iII", credentials)
    if user != os.geteuid():
        connection.close()
        return None
    if not (child := os.fork()):
        _answer(connection, pid, context)
    return os.pidfd_open(child), connection


def _reap(process: int, connection: socket.socket) -> None:
    """Report a death by a signal, which the tool's process could not do itself."""
    ended = os.waitid(os.P_PIDFD, process, os.WEXITED)
    os.close(process)
    with connection, suppress(OSError):
        if ended and ended.si_code != os.CLD_EXITED:
            _send(connection.fileno(), -ended.si_status)


def _send(connection: int, number: int) -> None:
    os.write(connection, struct.pack("i", number))


def _answer(connection: socket.socket, pid: int, context: Context) -> NoReturn:
    """Become the process that the launcher stands for, and run its tool."""
    try:
        caller = Caller(pid)
        if caller.context == context and caller.arguments[0] in HTK_TOOLS:
            launcher = caller.impersonate(connection)
            _die_with(launcher)
            _send(launcher, os.getpid())
            status = _status(caller.arguments)
            fcntl.fcntl(launcher, fcntl.F_SETFL, 0)
            os.closerange(0, launcher)  # a pipe's reader need not wait for the memory to be freed
            _send(launcher, status)
    except KeyboardInterrupt:  # it came before the tool had begun
        die_of(signal.SIGINT)
    finally:
        os._exit(0)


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
