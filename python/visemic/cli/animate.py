"""visemic animate"""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from typer import Argument, Option

from visemic.cli.word_options import WordOptions
from visemic.errors import VisemicError
from visemic.formats.files import write_file
from visemic.mouth.motion import Animation
from visemic.present.cues import HOLD
from visemic.present.destination import Destination
from visemic.present.exports import FORMATS
from visemic.present.options import Options
from visemic.talker.animation.batch import animate_each
from visemic.talker.animation.inputs import UNNAMED
from visemic.talker.animation.lines import Line, find_lines
from visemic.talker.talker import Talker, check_strength, load

_STANDARD = Path("-")
_TEXT_STARTS = {
    rb"[\[{]": ".json",
    rb"WEBVTT": ".vtt",
    rb"\d+\r?\n\d\d:": ".srt",
    rb"#!MLF!#": ".mlf",
    rb'File type = "ooText': ".TextGrid",
    rb"\d+ +\d{5,} ": ".lab",
    rb"[\d.,]+\s": ".tsv",
}


class Animate(WordOptions):
    """Generate lip motion for audio, English text, or the timings of phones or words.

    Example: visemic animate speech.wav --text "What is said in it" -o speech.html
    Example: visemic animate corpus/audio --format rhubarb-json -o cues
    Example: visemic animate corpus/phones/*.lab --talker anna --format arkit -o curves
    """

    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="INPUT", help="Audio, video, timings, a folder of them, or -."),
    ] = None
    output: Annotated[
        Path,
        Option("-o", "--output", metavar="OUT", help="A folder, or for one input a file or -."),
    ]
    talker: Annotated[
        Path | None,
        Option(
            "--talker", metavar="TALKER", help="Made by visemic train; by default the built-in one."
        ),
    ] = None
    voice: Annotated[
        str | None,
        Option(
            "--voice",
            metavar="own|any",
            help="Whether the audio is the filmed person's; by default the talker decides.",
        ),
    ] = None
    format: Annotated[
        str | None,
        Option(
            "--format",
            metavar="F",
            help=f"One of {', '.join(FORMATS)}. By default OUT's extension, or csv.",
        ),
    ] = None
    labels: Annotated[
        Path | None,
        Option("--labels", metavar="PATH", help="The audio's phones: a folder, MLF or label file."),
    ] = None
    fps: Annotated[
        float | None,
        Option(
            "--fps", metavar="N", help="Frames a second; by default the footage's or the format's."
        ),
    ] = None
    strength: Annotated[
        float,
        Option("--strength", metavar="X", help="Scales every movement: 0.5 mumbles, 1.5 shouts."),
    ] = 1.0
    mapping: Annotated[
        Path | None,
        Option("--mapping", metavar="FILE", help="Your own shapes; see visemic mapping."),
    ] = None
    hold: Annotated[
        float | None,
        Option("--hold", metavar="SECONDS", help=f"The shortest cue; by default {HOLD}."),
    ] = None
    plain: Annotated[
        bool, Option("--plain", help="Draw the lips exactly as generated, without retouching.")
    ] = False
    takes: Annotated[
        list[Path] | None,
        Option(
            "--on",
            metavar="VIDEO",
            help="Make the person in this take say the line. Repeat it to add more mouths.",
        ),
    ] = None

    def run(self) -> None:
        check_strength(self.strength)
        takes = self.takes or []
        stream = sys.stdout.buffer if self.output == _STANDARD else None
        # Warnings about labels go to standard output, as in HTK, and must not get into the result.
        with _standard_input(self.inputs or []) as paths, redirect_stdout(sys.stderr):
            lines = find_lines(
                paths,
                self.console,
                labels=self.labels,
                text=self.text,
                prompts=self.prompts,
                excluded=[self.output, self.talker, self.dictionary, self.mapping, *takes],
            )
            sources = [self.prompts, self.dictionary, self.mapping, *takes]
            destination = Destination(
                stream or self.output,
                self._dubbed_format() if takes else self.format,
                [line.name for line in lines],
                [*sources, *(file for line in lines for file in line.files)],
                Options(self.fps, self.mapping, self.hold, self.plain),
                as_tree=any(map(Path.is_dir, paths)),
            )
            self._animate(lines, destination)

    def _animate(self, lines: list[Line], destination: Destination) -> None:
        options = {"voice": self.voice, "dictionary": self.dictionary, "fps": self.fps}
        options["strength"] = self.strength
        talker = load(self.talker)
        if self.takes:
            self._dub(talker, lines, destination, options)
            return
        animate_each(talker, lines, destination.export, destination.store, self.console, **options)

    def _dubbed_format(self) -> str:
        if self.plain or (self.format or "mp4").lower().lstrip(".") != "mp4":
            cause = (
                f"`takes` makes an MP4, and has no use for `{'plain' if self.plain else 'format'}`"
            )
            raise VisemicError(cause, remedy="Leave one of them out.")
        return "mp4"

    def _dub(
        self, talker: Talker, lines: list[Line], destination: Destination, options: dict[str, Any]
    ) -> None:
        from visemic.footage.dubbing.dubber import Dubber  # OpenCV is slow to import
        from visemic.footage.dubbing.planning import lip_layout

        lip_layout(talker.manifest.columns)
        dubber = Dubber(self.takes or [], self.console)

        def store(name: str, animation: Animation) -> None:
            destination.store(name, dubber.mp4(animation, self.fps))

        options = options | {"fps": self.fps or dubber.rate}
        animate_each(talker, lines, lambda animation, _: animation, store, self.console, **options)


@contextmanager
def _standard_input(paths: list[Path]) -> Iterator[list[Path]]:
    """Replace `-` by a temporary copy of standard input, named after what it holds."""
    if _STANDARD not in paths:
        yield paths
        return
    if len(paths) > 1:
        raise VisemicError("- must be the only input", remedy="Give the others separately.")
    if sys.stdin is None or sys.stdin.isatty():
        raise VisemicError("nothing is piped to standard input", remedy="Name a file instead of -.")
    head = sys.stdin.buffer.read(64)
    start = head.removeprefix(BOM_UTF8).lstrip()
    extension = next((e for pattern, e in _TEXT_STARTS.items() if re.match(pattern, start)), "")
    with TemporaryDirectory() as folder:
        copy = Path(folder, UNNAMED + extension)
        write_file(copy, chain([head], iter(lambda: sys.stdin.buffer.read(1 << 20), b"")))
        try:
            yield [copy]
        except VisemicError as error:
            error.file = "standard input" if str(error.file) == str(copy) else error.file
            raise
