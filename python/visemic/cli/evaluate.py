"""visemic evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Option

from visemic.cli.console import table
from visemic.cli.talker_options import TalkerOptions
from visemic.present.evaluation import evaluate
from visemic.present.pages import number, report_files
from visemic.talker.evaluation.measures import CLOSED_PX
from visemic.talker.evaluation.verdict import verdict


class Evaluate(TalkerOptions):
    """Score talkers against tracked motion, and write report.html and figures.json.

    Example: visemic evaluate anna anna-hmm --corpus corpus --list corpus/lists/test.txt -o report
    Example: visemic evaluate built-in anna --corpus corpus --other-faces -o report
    """

    output: Annotated[
        Path, Option("-o", "--output", metavar="REPORT_DIR", help="The folder to make.")
    ]
    fill_unseen: Annotated[
        bool,
        Option("--fill-unseen", help="Generate only unseen trisemes, between recorded frames."),
    ] = False
    closed: Annotated[
        float,
        Option("--closed", metavar="GAP", help="Lips nearer than this are closed."),
    ] = CLOSED_PX
    other_faces: Annotated[
        bool,
        Option("--other-faces", help="The corpus shows other people: compare opening and width."),
    ] = False

    def run(self) -> None:
        evaluation = evaluate(
            self.talkers,
            self.corpus,
            self.output,
            list_file=self.list_file,
            inputs=self.inputs or (),
            fill_unseen=self.fill_unseen,
            closed=self.closed,
            other_faces=self.other_faces,
            reporter=self.console,
        )
        rows = [["talker", "input", *evaluation.results[0].draws]]
        for result in evaluation.results:
            label, system, _ = result.version
            values = [number(estimate.value) for estimate in result.scores.values()]
            rows.append([label, system.input if system else "", *values])
        print(*verdict(evaluation), "", table(rows), sep="\n")
        print(f"Wrote {report_files(self.output, 'evaluation').page}.")
