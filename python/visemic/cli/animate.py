"""visemic animate"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.word_options import WordOptions
from visemic.errors import VisemicError
from visemic.mouth.motion import Animation
from visemic.present.cues import HOLD
from visemic.present.destination import Destination
from visemic.present.exports import FORMATS
from visemic.present.options import Options
from visemic.talker.animating import animate_each
from visemic.talker.inputs import read_inputs, with_text
from visemic.talker.speech import Speech
from visemic.talker.talker import load


class Animate(WordOptions):
    """Generate lip motion for audio, English text, or the timings of phones or words.

    Example: visemic animate speech.wav --text "What is said in it" -o speech.html
    Example: visemic animate corpus/phones/*.lab --talker anna --format arkit -o curves
    """

    inputs: Annotated[
        list[Path] | None, Argument(metavar="INPUT", help="Audio, label or timing files.")
    ] = None
    output: Annotated[
        Path,
        Option("-o", "--output", metavar="OUT", help="A folder, or for one input a file."),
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
            help="Who listens: the talker, by default if it can, or PocketSphinx.",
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

    def run(self) -> None:
        options = Options(self.fps, self.mapping, self.hold, self.plain, self.console)
        speeches = self._speeches()
        names = [speech.name for speech in speeches]
        destination = Destination(self.output, self.format, options)
        destination.write(self._animations(speeches), names, self._sources(speeches))

    def _speeches(self) -> list[Speech]:
        speeches = read_inputs(self.inputs or [], self.labels, self.console)
        if speeches := with_text(speeches, self.text, self.prompts):
            return speeches
        raise VisemicError("there is nothing to animate", remedy="Give audio, timings or --text.")

    def _sources(self, speeches: list[Speech]) -> Iterator[Path | None]:
        yield from (*(self.inputs or ()), self.labels, self.prompts, self.dictionary, self.mapping)
        if self.labels and any(speech.from_timings for speech in speeches):
            yield from self.labels.glob("*")

    def _animations(self, speeches: list[Speech]) -> Iterator[Animation]:
        options = {"voice": self.voice, "dictionary": self.dictionary, "fps": self.fps}
        yield from animate_each(load(self.talker), speeches, self.console, **options)
