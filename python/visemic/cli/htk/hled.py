from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.label_options import LabelFileOptions
from visemic.cli.htk.tool import ScriptTool
from visemic.jobs.edit_labels import GRAMMAR, EditSettings, edit_label_files
from visemic.jobs.labels import LabelTarget, writing_labels
from visemic.parallel.threads import thread_count


class HLEd(LabelFileOptions, ScriptTool):
    """Edit label files and MLFs with a script.

    Example: HLEd -l '*' -d dict -i phones.mlf expand.led words.mlf
    """

    error_base: ClassVar[int] = 1200
    command_summary: ClassVar[str] = GRAMMAR.summary()

    edit_script: Annotated[str, Argument(metavar="SCRIPT")]
    files: Annotated[list[str] | None, Argument(metavar="LABELS...")] = None
    no_times: Annotated[bool, Option("-b", help="Leave out the times.")] = False
    dictionary: Annotated[
        str | None, Option("-d", metavar="FILE", help="The dictionary for EX.")
    ] = None
    minimum_gap: Annotated[
        float, Option("-g", metavar="TIME", help="FG fills longer gaps than this (50000).")
    ] = 50_000
    output_mlf: Annotated[str | None, Option("-i", metavar="MLF", help="Write one MLF.")] = None
    output_folder: Annotated[
        str | None, Option("-l", metavar="DIR", help="The output folder, or '*' in an MLF.")
    ] = None
    strip: Annotated[bool, Option("-m", help="Remove contexts on loading.")] = False
    name_list: Annotated[
        str | None, Option("-n", metavar="FILE", help="List the names in the result.")
    ] = None
    target_format: Annotated[
        str | None, Option("-P", metavar="FORMAT", help="The output format: only HTK.")
    ] = None

    def run(self) -> None:
        target = LabelTarget(
            self.output_mlf, self.output_folder, self.label_extension, self.target_format
        )
        settings = EditSettings(
            self.dictionary,
            self.minimum_gap,
            self.strip,
            not self.no_times,
            self.name_list,
            thread_count(),
        )
        with writing_labels(target, self.config) as writer:
            found = edit_label_files(
                self.edit_script,
                self.files or [],
                self.label_source,
                writer,
                settings,
                self.console,
            )
        if found:
            print("Find Totals:")
            for pattern, count in reversed(found.items()):
                print(f"{count:5}  {pattern}")
