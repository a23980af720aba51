from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.model_options import ModelOptions, SaveOptions
from visemic.cli.htk.tool import ScriptTool
from visemic.errors import HtkError
from visemic.formats.edit_script import command_summary
from visemic.jobs.edit_models import EditSettings, edit_files
from visemic.jobs.models import prefers_htk


class HHEd(ModelOptions, SaveOptions, ScriptTool):
    """Edit a model set: clone, tie, cluster and split. -Q lists a script's commands.

    Example: HHEd -H hmm9/hmmdefs -M hmm10 tree.hed triphones
    """

    error_base = 2600
    command_summary = command_summary()
    refused: ClassVar[dict[str, str]] = {"-q": "clustering under a reference tree"}

    edit_script: Annotated[str, Argument(metavar="SCRIPT")]
    model_list: Annotated[str, Argument(metavar="LIST")]
    mdl_factor: Annotated[
        float | None, Option("-a", metavar="F", help="Scale the threshold that -m gives.")
    ] = None
    ignore_weights: Annotated[bool, Option("-i", help="TB ignores stream weights.")] = False
    use_mdl: Annotated[bool, Option("-m", help="TB stops by minimum description length.")] = False
    extension: Annotated[
        str | None, Option("-o", metavar="EXT", help="The extension of models' own files.")
    ] = None
    use_patterns: Annotated[
        bool, Option("-p", help="A tree serves every name that its item list matches.")
    ] = False
    memory_level: Annotated[
        int | None,
        Option("-r", metavar="N", help="1: hold each answer to a question as one bit."),
    ] = None
    single_tree: Annotated[bool, Option("-s", help="Every tree serves every phone.")] = False
    least_variance: Annotated[
        float | None, Option("-v", metavar="F", help="TB's floor where there is no floor macro.")
    ] = None
    output_file: Annotated[
        str | None, Option("-w", metavar="FILE", help="Write everything to one file.")
    ] = None
    drop_aliases: Annotated[bool, Option("-z", help="Use physical names only.")] = False

    def run(self) -> None:
        destination = self.destination()._replace(file=self.output_file, extension=self.extension)
        if not destination.keep_distinct or self.output_file:
            self.note_idle(
                "unless KEEPDISTINCT gives models their own files", {"-o": self.extension}
            )
        if self.memory_level in (0, 2):
            self.note_idle("on memory: -r 1 is always used", {f"-r {self.memory_level}": True})
        files = self.model_files(self.model_list)
        edit_files(self.edit_script, files, destination, self._settings(), self.console)

    def _settings(self) -> EditSettings:
        numbers = {"-a": self.mdl_factor, "-r": self.memory_level, "-v": self.least_variance}
        for flag, value in numbers.items():
            if value is not None and (value < 0 or (flag == "-r" and value > 2)):
                raise HtkError(5020, f"{flag} is out of range", token=str(value))
        settings = EditSettings.from_config(self.config)
        rules = settings.trees
        if self.use_mdl or rules.mdl_factor is not None:
            factor = self.config.number("MDLFACTOR", 1.0)
            rules = rules._replace(
                mdl_factor=factor if self.mdl_factor is None else self.mdl_factor
            )
        else:
            self.note_idle("without -m", {"-a": self.mdl_factor is not None})
        if self.least_variance is not None:
            rules = rules._replace(least_variance=self.least_variance)
        switches = (self.ignore_weights, self.use_mdl, self.use_patterns, self.single_tree)
        uses_hts_flag = any(switches) or any(value is not None for value in numbers.values())
        return settings._replace(
            trees=rules._replace(
                use_stream_weights=rules.use_stream_weights and not self.ignore_weights
            ),
            use_patterns=settings.use_patterns or self.use_patterns,
            single_tree=settings.single_tree or self.single_tree,
            follows_hts=settings.follows_hts or (uses_hts_flag and not prefers_htk(self.config)),
            drop_aliases=self.drop_aliases,
        )
