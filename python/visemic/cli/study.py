"""visemic study"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command, Group
from visemic.cli.console import table
from visemic.cli.talker_options import TalkerOptions
from visemic.present.pages import report_files
from visemic.present.study import LOOPBACK, PORT
from visemic.present.study.design import Design, create

StudyFile = Annotated[Path, Argument(metavar="STUDY", help="Made by visemic study create.")]


class Create(TalkerOptions, group="visemic study"):
    """Pair the talkers with each other and with the tracked original, in both orders.

    Example: visemic study create anna --corpus corpus --list corpus/lists/test.txt -o lips.study
    """

    output: Annotated[Path, Option("-o", "--output", metavar="STUDY", help="The file to make.")]
    sentences: Annotated[
        int,
        Option("--sentences", metavar="N", help="How many to draw from the list."),
    ] = 4
    seed: Annotated[int, Option("--seed", metavar="N", help="Decides which are drawn.")] = 0

    def run(self) -> None:
        design = Design(self.corpus, self.list_file, self.inputs or (), self.sentences, self.seed)
        stimuli = create(self.talkers, design, self.output, self.console)
        names, versions = ", ".join(one.name for one in stimuli), list(stimuli[0].mouths)
        trials = len(stimuli) * len(versions) * (len(versions) - 1)
        print(f"Wrote {self.output}: {trials} trials of {', '.join(versions)}, saying {names}.")


class Serve(Command, group="visemic study"):
    """Show the study to viewers in their browsers, and keep their answers in it.

    Example: visemic study serve lips.study
    """

    study: StudyFile
    host: Annotated[
        str,
        Option("--host", metavar="ADDRESS", help="0.0.0.0 admits anyone."),
    ] = LOOPBACK
    port: Annotated[int, Option("--port", metavar="N", help="0 takes any free one.")] = PORT

    def run(self) -> None:
        from visemic.present.study.server import serve  # Flask loads slowly

        serve(self.study, self.host, self.port, self.console)


class Report(Command, group="visemic study"):
    """Give the preference scores, binomial tests and rate of changed minds.

    Example: visemic study report lips.study -o report
    """

    study: StudyFile
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="REPORT_DIR", help="Also write a page with a plot here."),
    ] = None

    def run(self) -> None:
        from visemic.present.study.results import report  # SciPy loads slowly

        rows = [["first", "second", "first preferred", "p", "p by viewer", "changed minds"]]
        for pair in report(self.study, self.output).preferences:
            preferred = f"{pair.for_first} of {pair.answers} ({pair.share:.0%})"
            changed = f"{pair.changed} of {pair.swaps}"
            changed += f" ({pair.changed_share:.0%})" if pair.swaps else ""
            tests = f"{pair.p:.3g}", f"{pair.p_by_viewer:.3g}"
            rows.append([pair.first, pair.second, preferred, *tests, changed])
        print(table(rows))
        if self.output:
            print(f"Wrote {report_files(self.output, 'study').page}.")


class Study(Group):
    """Run a perceptual test with your own viewers."""

    steps = Create, Serve, Report
