"""A reporter that prints."""

import sys
import time
from collections.abc import Callable

from visemic.report import Reporter

REDRAW_SECONDS = 0.2


def table(rows: list[list[str]]) -> str:
    """Line cells up in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


class Console(Reporter):
    """Traces and warnings go to stdout, as in HTK; notices and progress go to stderr."""

    def __init__(
        self, program: str, tracing: bool = False, reworded: Callable[[str], str] = str
    ) -> None:
        self.program, self._reworded = program, reworded
        self.tracing = tracing
        self._next_redraw = time.monotonic() + REDRAW_SECONDS
        self._bar_is_shown = False

    def trace(self, text: str) -> None:
        if self.tracing:
            self.show(text)

    def set_tracing(self, tracing: bool) -> None:
        self.tracing = tracing

    def show(self, text: str) -> None:
        self.clear()
        print(text)

    def warn(self, number: int, text: str) -> None:
        self.clear()
        print(f" WARNING [-{number}]  {self._reworded(text)} in {self.program}")

    def notice(self, text: str) -> None:
        self.clear()
        print(f"{self.program}: {self._reworded(text)}", file=sys.stderr)

    def progress(self, step: str, done: int, total: int) -> None:
        if done >= total:
            self.clear()
        elif time.monotonic() >= self._next_redraw:
            self._next_redraw = time.monotonic() + REDRAW_SECONDS
            if sys.stderr.isatty():
                self._bar_is_shown = True
                line = f"{step} [{'#' * (30 * done // total):30}] {done}/{total}"
                print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        """Remove the progress bar."""
        if self._bar_is_shown:
            self._bar_is_shown = False
            print("\r\033[K", end="", file=sys.stderr, flush=True)
