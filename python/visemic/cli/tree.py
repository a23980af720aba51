"""visemic tree"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.formats.files import refuse_overwriting, write_file
from visemic.hmm.trees import TreeView
from visemic.jobs.questions import view_trees
from visemic.present.tree_drawing import draw_trees


class Tree(Command):
    """Draw decision trees as SVG, and show the path that a context takes.

    Example: visemic tree anna/trees --stats anna/statistics --context D-O+G -o bar.svg
    """

    trees: Annotated[Path, Argument(metavar="TREES", help="A file written by HHEd's ST.")]
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="FILE", help="By default TREES.svg, in this folder."),
    ] = None
    select: Annotated[
        list[str] | None,
        Option("--select", metavar="HEADING", help="Draw only trees like 'aa[2]' or 'aa*'."),
    ] = None
    stats: Annotated[
        Path | None,
        Option("--stats", metavar="FILE", help="Show frames, from the untied models' statistics."),
    ] = None
    context: Annotated[
        str | None,
        Option("--context", metavar="NAME", help="Draw the trees for this model, and its path."),
    ] = None

    def run(self) -> None:
        views = view_trees(
            self.trees,
            select=self.select or (),
            context=self.context,
            statistics=self.stats,
            reporter=self.console,
        )
        notes = [f"Orange: the path of {self.context}."] if self.context else []
        notes += ["Numbers: frames / models."] if self.stats else []
        output = self.output or Path(f"{self.trees.name}.svg")
        refuse_overwriting([self.trees, self.stats], [output])
        write_file(output, draw_trees(views, " ".join(notes)))
        for view in views if self.context else []:
            print(_described(view))
        print(f"Wrote {output} (trees: {len(views)})")


def _described(view: TreeView) -> str:
    steps, place = [], 1
    for node, says_yes in view.path or []:
        steps.append(f"{view.tree.questions[node]}? {'yes' if says_yes else 'no'}")
        place = int(view.tree.branches[node, int(says_yes)])
    return f"{view.title}: {' -> '.join([*steps, view.tree.leaves[place - 1]])}"
