"""visemic tree"""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError
from visemic.formats.files import refuse_overwriting
from visemic.formats.ownership import animation_outputs
from visemic.hmm.trees import TreeView
from visemic.jobs.questions import view_trees
from visemic.present.tree_drawing import MOST_UNFOLDED, draw_trees
from visemic.talker.htk.own_trees import check_against_talker, tree_files


class Tree(Command):
    """Draw decision trees as SVG, and show the path that a context takes.

    Example: visemic tree anna/trees --stats anna/statistics --context D-O+G -o bar.svg
    """

    trees: Annotated[
        Path, Argument(metavar="TREES", help="A talker, or a file written by HHEd's ST.")
    ]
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
    unfold: Annotated[
        bool, Option("--unfold", help=f"Draw trees of over {MOST_UNFOLDED} leaves in full too.")
    ] = False

    def run(self) -> None:
        output = self.output or Path(f"{Path(os.path.abspath(self.trees)).name}.svg")
        if output.suffix.lower() not in ("", ".svg"):
            remedy = f"Name the output {output.with_suffix('.svg')}; any browser opens it."
            raise VisemicError("trees are drawn only as SVG", file=output, remedy=remedy)
        files = tree_files(self.trees)
        check_against_talker(files[0], self.context, self.stats)
        views = view_trees(
            files,
            select=self.select or (),
            context=self.context,
            statistics=self.stats,
            reporter=self.console,
        )
        refuse_overwriting([*files, self.stats], [output])
        with animation_outputs(output.parent, "tree") as outputs:
            outputs.write(output, draw_trees(views, self.context, self.unfold))
        for view in views if self.context else []:
            print(_described(view))
        print(f"Wrote {output} (trees: {len(views)})")


def _described(view: TreeView) -> str:
    steps, place = [], 1
    for node, says_yes in view.path or []:
        steps.append(f"{view.tree.questions[node]}? {'yes' if says_yes else 'no'}")
        place = int(view.tree.branches[node, int(says_yes)])
    return f"{view.title}: {' -> '.join([*steps, view.tree.leaves[place - 1]])}"
