"""Writing rows to a reader that may be too slow for them."""

import fcntl
import os
import select
import stat
import sys
import termios
import time
from collections.abc import Sequence
from typing import BinaryIO

from visemic.formats.files import encode
from visemic.present.live.frames import PERIOD

_UNREAD_ROWS = 12
"""A pipe would hold many seconds of rows, all of which would be stale when they were read."""
_PATIENCE = 0.5
"""The seconds by which a reader may fall behind before it loses frames."""
_PACE = 0.9 * PERIOD
"""The time that a reader has for each row. The rest of the period goes to making it."""
_BURST, _RECOVERY = 8, 50
_POLL = 0.002


class LossyPipe:
    """Gives every row to a reader that keeps pace, and only the newest to a slower one."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._is_pipe = file, stat.S_ISFIFO(os.fstat(file.fileno()).st_mode)
        self._delay = 0.0
        self._rows_to_recover = 0
        """While this is above 0, the reader counts as slow, and nothing waits for it."""
        self.lost = 0

    def write(self, rows: Sequence[str]) -> None:
        written = 0
        while written < len(rows) and not self._rows_to_recover and self._waited(rows[written]):
            write_flushed(self._file, rows[written : written + 1])
            written += 1
        if late := rows[written:]:
            newest = late[-_BURST:] if self._has_room(0) else []
            write_flushed(self._file, newest)
            self.lost += len(late) - len(newest)
            is_recovering = self._rows_to_recover and newest
            self._rows_to_recover = (
                max(self._rows_to_recover - len(newest), 0) if is_recovering else _RECOVERY
            )

    def _waited(self, row: str) -> bool:
        """Wait for room, unless the reader uses up its allowance of delay."""
        start = time.monotonic()
        while not self._has_room(_UNREAD_ROWS * len(row)):
            if self._delay + time.monotonic() - start > _PATIENCE:
                self._delay = 0
                return False
            time.sleep(_POLL)
        self._delay = max(self._delay + time.monotonic() - start - _PACE, 0)
        return True

    def _has_room(self, most_unread: int) -> bool:
        poll = select.poll()
        poll.register(self._file, select.POLLOUT)
        events = sum(event for _, event in poll.poll(0))
        if events != select.POLLOUT or not self._is_pipe:
            return bool(events)  # if the reader has gone, writing reports it
        unread = fcntl.ioctl(self._file, termios.FIONREAD, bytes(4))
        return int.from_bytes(unread, sys.byteorder) <= most_unread


def write_flushed(file: BinaryIO, rows: Sequence[str]) -> None:
    file.write(encode("".join(rows)))
    file.flush()
