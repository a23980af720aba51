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
from visemic.present.exporter import Exporter
from visemic.present.exports import FORMATS
from visemic.present.options import Options
from visemic.present.saving import exporter_for
from visemic.talker.animation.batch import animate_each
from visemic.talker.animation.inputs import UNNAMED
from visemic.talker.animation.lines import Line, find_lines
from visemic.talker.talker import Talker, check_strength, load

_STANDARD = Path("-")
_TEXT_STARTS = {
    rb"[\[{]": ".json",
    rb"WEBVTT": ".vtt",
    rb"\d+\r?\n\d+:": ".srt",
    rb"#!MLF!#": ".mlf",
    rb'File type = "ooText': ".TextGrid",
    rb"\d+ +\d{5,} ": ".lab",
    rb";;|\S+ +\w+ +[\d.]+ +[\d.]+ +\S": ".ctm",
    rb'(?!NIST_1A)["\w.][^\0-\x08\x0e-\x1f]*\Z': ".tsv",
}


class Animate(WordOptions):
    """Generate lip motion for audio, English text, or the timings of phones or words.

    Example: visemic animate speech.wav --text "What is said in it" -o speech.html
    Example: visemic animate speech.wav --character hero.glb -o talking.glb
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
    character: Annotated[
        Path | None,
        Option(
            "--character",
            metavar="PATH",
            help="Your .glb, .gltf or .vrm model; or a folder of drawn mouths, which gives mp4, "
            "mov, webm, png or html.",
        ),
    ] = None
    body: Annotated[
        Path | None, Option("--body", metavar="PICTURE", help="Goes behind the drawn mouths.")
    ] = None
    position: Annotated[
        str | None,
        Option("--position", metavar="X,Y", help="The body's pixel at the middle of the mouths."),
    ] = None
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
        own = [self.dictionary, self.mapping, self.character, self.body, *takes]
        stream = sys.stdout.buffer if self.output == _STANDARD else None
        # Warnings about labels go to standard output, as in HTK, and must not get into the result.
        with _standard_input(self.inputs or []) as paths, redirect_stdout(sys.stderr):
            lines = find_lines(
                paths,
                self.console,
                labels=self.labels,
                text=self.text,
                prompts=self.prompts,
                excluded=[self.output, self.talker, *own],
            )
            with exporter_for(self.character)(
                stream or self.output,
                self._dubbed_format() if takes else self.format,
                [line.name for line in lines],
                [self.prompts, *own, *(file for line in lines for file in line.files)],
                self._options(),
                as_tree=any(map(Path.is_dir, paths)),
            ) as exporter:
                self._animate(lines, exporter)

    def _options(self) -> Options:
        pixel = re.fullmatch(r"(\d{1,9}) *[, x] *(\d{1,9})", self.position or "")
        if self.position is not None and not pixel:
            remedy = "Write it like 320,410."
            raise VisemicError("`position` is not a pixel", token=self.position, remedy=remedy)
        placing = self.character, self.body, (int(pixel[1]), int(pixel[2])) if pixel else None
        return Options(self.fps, self.mapping, self.hold, self.plain, self.console, *placing)

    def _animate(self, lines: list[Line], exporter: Exporter) -> None:
        options = {"voice": self.voice, "dictionary": self.dictionary, "fps": self.fps}
        options["strength"] = self.strength
        talker = load(self.talker)
        if self.takes:
            self._dub(talker, lines, exporter, options)
            return
        animate_each(talker, lines, exporter.export, exporter.store, self.console, **options)

    def _dubbed_format(self) -> str:
        if self.character:
            raise VisemicError("`takes` and `character` are two faces", remedy="Give one of them.")
        if self.plain or (self.format or "mp4").lower().lstrip(".") != "mp4":
            cause = (
                f"`takes` makes an MP4, and has no use for `{'plain' if self.plain else 'format'}`"
            )
            raise VisemicError(cause, remedy="Leave one of them out.")
        return "mp4"

    def _dub(
        self, talker: Talker, lines: list[Line], exporter: Exporter, options: dict[str, Any]
    ) -> None:
        from visemic.footage.dubbing.dubber import Dubber  # OpenCV is slow to import
        from visemic.footage.dubbing.planning import lip_layout

        lip_layout(talker.manifest.columns)
        dubber = Dubber(self.takes or [], self.console)

        def store(name: str, animation: Animation) -> None:
            exporter.store(name, dubber.mp4(animation, self.fps))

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
    head = sys.stdin.buffer.read(256)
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
