"""visemic pack"""

from pathlib import Path
from typing import Annotated

from typer import Option

from visemic.cli.corpus_options import CorpusOptions
from visemic.talker.htk.packing import pack


class Pack(CorpusOptions):
    """Turn a corpus into files for HTK's tools, cleaning it as visemic train does.

    DIR gets features/NAME.htk (lip distances at 100 Hz), train.scp, phones.mlf, an HLEd script
    visemes.led, and coding.npz for visemic unpack. The number of features is printed.

    Example: visemic pack corpus --list corpus/lists/train.txt -o work
    """

    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where to write.")]

    def run(self) -> None:
        print(pack(self.corpus, self.output, self.list_file, self.visemes, self.console).size)
