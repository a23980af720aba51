"""visemic align"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.word_options import WordOptions
from visemic.errors import VisemicError
from visemic.talker.voices.labelling import align


class Align(WordOptions):
    """Make timed phone and word labels from English audio and plain transcripts.

    The words of audio/NAME.wav are in audio/NAME.txt, or in the corpus's prompts.txt. A corpus's
    clips that have phones already are left alone.

    Example: visemic align corpus
    Example: visemic align speech.wav --text "What is said in it" -o labels
    """

    inputs: Annotated[
        list[Path], Argument(metavar="CORPUS|AUDIO", help="A corpus, or audio files.")
    ]
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="Gets phones/ and words/; by default CORPUS."),
    ] = None
    recognise: Annotated[
        bool, Option("--recognise", help="Do without transcripts, and less accurately.")
    ] = False

    def run(self) -> None:
        if not self.output and not self.inputs[0].is_dir():
            cause, remedy = "this is not a corpus's folder", "For audio files, give -o DIR."
            raise VisemicError(cause, file=self.inputs[0], remedy=remedy)
        found = align(
            self.inputs,
            self.output,
            text=self.text,
            prompts=self.prompts,
            dictionary=self.dictionary,
            recognise=self.recognise,
            reporter=self.console,
        )
        clips = "1 clip" if len(found) == 1 else f"{len(found)} clips"
        print(f"Wrote the phones of {clips} in {(self.output or self.inputs[0]) / 'phones'}.")
