"""visemic live"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError
from visemic.present.live.frames import Output, Performer, Session
from visemic.present.live.pipe import LossyPipe, write_flushed
from visemic.present.live.sources import Microphone, in_real_time, piped
from visemic.present.live.tables import FORMATS, Table
from visemic.present.options import Options
from visemic.talker.talker import load

_RATE, _PORT = 16_000, 8766


class Live(Command):
    """Animate a microphone or piped sound as it arrives.

    Example: visemic live --page
    Example: visemic live - --rate 16000 --format arkit
    """

    input: Annotated[
        str | None,
        Argument(metavar="INPUT", help="- for 16-bit mono PCM on stdin; by default a microphone."),
    ] = None
    rate: Annotated[
        int | None,
        Option("--rate", metavar="HZ", help=f"By default {_RATE}, or the microphone's own."),
    ] = None
    device: Annotated[
        str | None,
        Option("--device", metavar="NAME", help="The microphone's number, or part of its name."),
    ] = None
    format: Annotated[
        str | None,
        Option(
            "--format",
            metavar="F",
            help=f"Print each frame as {', '.join(FORMATS)}; csv if there is no other output.",
        ),
    ] = None
    vmc: Annotated[
        str | None,
        Option("--vmc", metavar="HOST:PORT", help="Send the VMC protocol to an avatar program."),
    ] = None
    page: Annotated[
        bool, Option("--page", help="Serve a page whose mouth follows the browser's microphone.")
    ] = False
    port: Annotated[
        int | None,
        Option("--port", metavar="N", help=f"The page's; by default {_PORT}, and 0 takes any."),
    ] = None
    talker: Annotated[
        Path | None,
        Option("--talker", metavar="TALKER", help="A deep talker; by default the built-in one."),
    ] = None
    strength: Annotated[
        float,
        Option("--strength", metavar="X", help="Scales every movement: 0.5 mumbles, 1.5 shouts."),
    ] = 1.0
    mapping: Annotated[
        Path | None,
        Option("--mapping", metavar="FILE", help="Your own shapes; see visemic mapping."),
    ] = None

    def check(self) -> None:
        super().check()
        if self.input not in (None, "-"):
            remedy = "Pipe bare samples to -, or use visemic animate for a file."
            raise VisemicError("the only input is -", token=self.input, remedy=remedy)
        conflicts = {
            "`page` takes its sound from the browser": self.page
            and (self.input or self.device or self.rate is not None),
            "`device` is a microphone, and - is standard input": self.input and self.device,
            "`port` goes with `page`": self.port is not None and not self.page,
            "`mapping` goes with `vmc`, arkit or oculus": self.mapping
            and not self.vmc
            and (self.format or "csv").lower() == "csv",
        }
        if cause := next(filter(conflicts.get, conflicts), None):
            raise VisemicError(cause, remedy="Leave one of them out.")
        if self.input and (sys.stdin is None or sys.stdin.isatty()):
            remedy = "Leave out - to use a microphone."
            raise VisemicError("nothing is piped to standard input", remedy=remedy)

    def run(self) -> None:
        performer = Performer(load(self.talker), self.strength)
        with ExitStack() as self._closing:
            if self.page:
                from visemic.present.live.server import serve  # Flask loads slowly

                port = _PORT if self.port is None else self.port
                serve(performer, self._outputs(performer), port, self.console)
                return
            rate, pieces = self._sound()
            outputs = list[Output]()
            session = Session(performer, rate, outputs)  # so that a bad rate prints no header
            outputs += self._outputs(performer)
            for piece in pieces:
                session.feed(piece)
            session.finish()

    @property
    def _is_recording(self) -> bool:
        """Whether the sound is in a file, where it can wait."""
        return bool(self.input) and stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)

    def _sound(self) -> tuple[int, Iterator[bytes]]:
        if not self.input:
            microphone = Microphone(self.device, self.rate)
            self.console.notice(f"listening to {microphone.name} (Ctrl-C stops)")
            return microphone.rate, microphone.pieces()
        if self.rate is None:
            self.console.notice(f"no `rate` is given, so the sound is taken to be at {_RATE} Hz")
        rate = _RATE if self.rate is None else self.rate
        pieces = piped(cast(BufferedReader, sys.stdin.buffer))
        return rate, in_real_time(pieces, rate) if self.vmc and self._is_recording else pieces

    def _outputs(self, performer: Performer) -> list[Output]:
        options, outputs = Options(mapping=self.mapping, reporter=self.console), list[Output]()
        if self.vmc is not None:
            from visemic.present.live.vmc import VmcSender

            sender = VmcSender(self.vmc, performer.resting, options)
            outputs.append(self._closing.enter_context(sender))
        if self.format or not (outputs or self.page):
            table = Table((self.format or "csv").lower(), performer.resting, options)
            outputs.append(self._printer(table))
        return outputs

    def _printer(self, table: Table) -> Output:
        write_flushed(sys.stdout.buffer, [table.header])
        if self._is_recording:
            return lambda frames: write_flushed(sys.stdout.buffer, table.rows(frames))
        pipe = LossyPipe(sys.stdout.buffer)

        @self._closing.callback
        def report_losses() -> None:
            if pipe.lost:
                self.console.notice(f"the reader was too slow, and missed {pipe.lost} frames")

        return lambda frames: pipe.write(table.rows(frames))
