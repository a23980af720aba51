from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.tool import ScriptTool
from visemic.errors import HtkError
from visemic.jobs.edit_dictionary import GRAMMAR
from visemic.jobs.merge_dictionaries import MergeOutputs, MergeSettings, merge_dictionaries


class HDMan(ScriptTool):
    """Merge and edit pronouncing dictionaries. They need not be sorted.

    Example: HDMan -m -w words -n phones -g edit.ded dict main.dict extra.dict
    """

    error_base: ClassVar[int] = 1400
    command_summary: ClassVar[str] = GRAMMAR.summary()

    output: Annotated[str, Argument(metavar="NEW_DICTIONARY")]
    sources: Annotated[list[str], Argument(metavar="SOURCES...")]
    comment_marks: Annotated[
        str, Option("-a", metavar="CHARS", help="Characters that start a comment line (#).")
    ] = "#"
    boundary: Annotated[str, Option("-b", metavar="NAME", help="The word boundary (#).")] = "#"
    script_folder: Annotated[
        str | None, Option("-e", metavar="DIR", help="The folder of the edit scripts.")
    ] = None
    global_script: Annotated[
        str | None, Option("-g", metavar="FILE", help="The script for the result (global.ded).")
    ] = None
    headers: Annotated[
        list[int] | None, Option("-h", metavar="I J", help="Skip I lines of source number J.")
    ] = None
    symbols: Annotated[bool, Option("-i", help="Write output symbols.")] = False
    probabilities: Annotated[bool, Option("-j", help="Write probabilities.")] = False
    log: Annotated[str | None, Option("-l", metavar="FILE", help="Write statistics.")] = None
    all_sources: Annotated[bool, Option("-m", help="Keep every source's pronunciations.")] = False
    phone_list: Annotated[str | None, Option("-n", metavar="FILE", help="List the phones.")] = None
    no_output: Annotated[bool, Option("-o", help="Write no dictionary.")] = False
    expected_phones: Annotated[
        str | None, Option("-p", metavar="FILE", help="Check phones against this list in the log.")
    ] = None
    source_tags: Annotated[bool, Option("-t", help="Write each entry's source.")] = False
    word_list: Annotated[
        str | None, Option("-w", metavar="FILE", help="Keep only these words.")
    ] = None

    def run(self) -> None:
        pairs = self.headers or []
        header_lines = dict(zip(pairs[1::2], pairs[::2], strict=True))
        if not all(1 <= number <= len(self.sources) for number in header_lines):
            raise HtkError(19, f"-h needs a source's number, from 1 to {len(self.sources)}")
        if self.log is None:
            self.note_idle("without -l", {"-p": self.expected_phones})
        outputs = MergeOutputs(
            None if self.no_output else self.output,
            self.phone_list,
            self.log,
            self.expected_phones,
            self.symbols,
            self.probabilities,
            self.source_tags,
            octal=not self.config.flag("NONUMESCAPES", False),
        )
        settings = MergeSettings(
            self.all_sources,
            self.word_list,
            self.global_script,
            self.script_folder,
            self.boundary,
            self.comment_marks,
            header_lines,
        )
        merge_dictionaries(self.sources, outputs, settings, self.console)
