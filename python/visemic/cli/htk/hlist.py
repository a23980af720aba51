"""HList."""

import sys
from typing import Annotated

from visemic.cli.htk.data_options import DataOptions
from visemic.cli.htk.grammar import Argument, Option
from visemic.errors import HtkError
from visemic.formats.script import DataFile
from visemic.jobs.listing import ListingSettings, list_files
from visemic.jobs.sources import require_present

MAX_ITEMS = 100_000


class HList(DataOptions):
    """Print data files, after converting them to TARGETKIND.

    Example: HList -h -o -s 100 -e 103 speech.mfc
    """

    error_base = 1100
    refused = {"-d": "vector quantisation", "-p": "playing audio"}  # noqa: RUF012

    files: Annotated[list[str], Argument(metavar="FILE")]
    last: Annotated[
        int | None, Option("-e", metavar="N", help="The last frame or sample to print.")
    ] = None
    source_header: Annotated[bool, Option("-h", help="Print the file's header.")] = False
    items: Annotated[int, Option("-i", metavar="N", help="Values on each line (10).")] = 10
    streams: Annotated[int, Option("-n", metavar="N", help="Split into N streams.")] = 1
    structure: Annotated[bool, Option("-o", help="Name each value of a frame.")] = False
    raw: Annotated[bool, Option("-r", help="Print bare numbers, a frame to a line.")] = False
    first: Annotated[
        int, Option("-s", metavar="N", help="The first frame or sample to print, from 0.")
    ] = 0
    target_header: Annotated[bool, Option("-t", help="Print the header after conversion.")] = False
    no_values: Annotated[bool, Option("-z", help="Print no values.")] = False

    def run(self) -> None:
        if self.first < 0 or (self.last is not None and self.last < self.first):
            raise HtkError(5022, "-s must be at least 0, and -e at least -s")
        if not 1 <= self.items <= MAX_ITEMS or self.streams < 1:
            raise HtkError(5022, f"-i must be from 1 to {MAX_ITEMS}, and -n at least 1")
        settings = ListingSettings(
            source_header=self.source_header,
            target_header=self.target_header,
            structure=self.structure,
            values=not self.no_values,
            raw=self.raw,
            first=self.first,
            last=self.last,
            items=self.items,
            streams=self.streams,
            announce=self.console.tracing,
        )
        files = [DataFile.parse(name) for name in self.files]
        require_present(files, 10)
        sys.stdout.flush()
        sys.stdout.buffer.writelines(list_files(files, self.feature_loader, settings))
