"""visemic animate"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError
from visemic.formats.prompts import read_prompts
from visemic.mouth.motion import Animation
from visemic.present.cues import HOLD
from visemic.present.exports import FORMATS, format_for, save, save_all
from visemic.present.options import Options
from visemic.talker.inputs import read_inputs, with_prompts
from visemic.talker.speech import Speech
from visemic.talker.talker import load


class Animate(Command):
    """Generate lip motion for audio or label files.

    Example: visemic animate speech.wav --labels speech.lab --talker anna -o speech.html
    """

    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Audio or label files.")]
    output: Annotated[
        Path,
        Option("-o", "--output", metavar="OUT", help="A folder, or for one input a file."),
    ]
    talker: Annotated[Path, Option("--talker", metavar="TALKER", help="Made by visemic train.")]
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
        Option("--labels", metavar="DIR", help="The audio's phones: a folder, MLF or label file."),
    ] = None
    text: Annotated[
        str | None, Option("--text", metavar="TEXT", help="The words of the one input.")
    ] = None
    prompts: Annotated[
        Path | None, Option("--prompts", metavar="FILE", help="Lines of a name and its words.")
    ] = None
    fps: Annotated[
        float | None, Option("--fps", metavar="N", help="By default the footage's or the format's.")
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
        format_for(self.output, self.format or "csv")
        speeches = self._speeches()
        extensions = {found.extension for found in FORMATS.values()}
        is_file = self.output.suffix if len(speeches) == 1 else self.output.suffix in extensions
        if not is_file or self.output.is_dir():
            save_all(self._animations(speeches), self.output, self.format or "csv", options)
        elif len(speeches) == 1:
            format_for(self.output, self.format, options)
            save(next(self._animations(speeches)), self.output, self.format, **options._asdict())
        else:
            cause = f"{len(speeches)} utterances cannot go in one file"
            raise VisemicError(0, cause, file=self.output, remedy="Name a folder, and --format.")

    def _speeches(self) -> list[Speech]:
        speeches = read_inputs(self.inputs, self.labels, self.console)
        if self.text is None:
            return with_prompts(speeches, read_prompts(self.prompts)) if self.prompts else speeches
        if len(speeches) != 1 or self.prompts:
            raise VisemicError(0, "--text goes with one input", remedy="Use --prompts for more.")
        return [speeches[0]._replace(text=self.text)]

    def _animations(self, speeches: list[Speech]) -> Iterator[Animation]:
        talker = load(self.talker)
        for done, speech in enumerate(speeches, 1):
            yield talker.animate(speech, fps=self.fps, reporter=self.console)
            self.console.progress("Animating", done, len(speeches))
