"""Training as the runs of HCompV, HERest and HHEd that a shell script would make.

Each stage leaves its models in a numbered folder. The steps are run in this process, and written
down as `recipe.sh`, which repeats them from inside the talker's folder.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from visemic.formats.files import make_folder, read_text, write_file
from visemic.report import Reporter
from visemic.talker.htk.hed_scripts import lines
from visemic.talker.htk.steps import (
    CONFIG,
    FlatStart,
    Inputs,
    ModelEdit,
    Models,
    Reestimation,
    Step,
)
from visemic.talker.work import Work

QUESTIONS, RECIPE = "questions.hed", "recipe.sh"

_HEADER = """\
#!/usr/bin/env -S visemic run sh
# The steps that made these models. Run it in this folder.
set -e
if [ ! -d features ]; then  # borrow them from the folder in which this talker was trained
  work="$(pwd -P).work/talker"
  if ! cmp -s talker.json "$work/talker.json" || ! cmp -s proto "$work/proto"; then
    echo "This talker has no features. Train it again with keep_features = true." >&2
    exit 1
  fi
  trap 'rm features' EXIT
  trap 'exit 1' HUP INT TERM
  ln -sf "$work/features" .
fi"""


class _NoticeFilter(Reporter):
    """Passes on only what a user who never met HTK can act on, and says it once."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self._said = reporter, set[str]()

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._reporter.notice(text)


class Recipe:
    """Each stage starts from the last one's models. `units` names UNITS.mlf and UNITS.list.

    An earlier stage of `work` must have written those, and the features. A stage is skipped if it
    has been run with the same commands and scripts, so each setting must show in one of them.
    """

    def __init__(
        self,
        stages: Sequence[str],
        config: str,
        work: Work,
        reporter: Reporter,
        binary: bool = False,
    ) -> None:
        """`config` is the text of every tool's configuration file."""
        self._stages, self._done, self._work, self._binary = stages, 0, work, binary
        self._reporter, self._notices = reporter, _NoticeFilter(reporter)
        self._commands = [_HEADER, f"mkdir -p {' '.join(stages)}"]
        # Stream weights matter in alignment, but would only rescale the trees' thresholds.
        self._config = f"{config}APPLYVFLOOR = T\nIGNORESTRW = T\n"
        self.write(CONFIG, self._config)
        self._inputs = Inputs(work.folder, work.cluster)
        self.frame_size = self._inputs.frame_size
        """How many values a frame has once the configuration is applied."""

    def write(self, name: str, text: str) -> None:
        write_file(self._work.folder / name, text)

    def names(self, units: str) -> list[str]:
        return read_text(self._work.folder / f"{units}.list").split()

    def flat_start(self, units: str, prototype: str, floor: float) -> None:
        self._run([FlatStart(self._stages[self._done], units, prototype, floor)], prototype)

    def reestimate(
        self, units: str, passes: int, *, confined: bool, beam: float = 0, statistics: bool = False
    ) -> None:
        first = self._models(units)
        every = [first, *[first._replace(source=first.stage)] * (passes - 1)]
        beams = (beam, beam, 4 * beam)
        self._run([Reestimation(models, confined, beams, statistics) for models in every])

    def edit(
        self, name: str, units: str, script: Callable[[str], str], mdl_factor: float | None = None
    ) -> None:
        self._run([ModelEdit(self._models(units), name, script, mdl_factor)], script(""))

    def finish(self) -> None:
        self.write(RECIPE, lines(self._commands))
        path = Path(self._work.folder, RECIPE)
        path.chmod((mode := path.stat().st_mode) | (mode & 0o444) >> 2)  # readers may run it
        self._reporter.progress("Training", self._done, self._done)

    def _models(self, units: str) -> Models:
        return Models(self._stages[self._done - 1], self._stages[self._done], units, self._binary)

    def _run(self, steps: Sequence[Step], script: str = "") -> None:
        stage, commands = self._stages[self._done], [step.command() for step in steps]

        def make(reporter: Reporter) -> None:
            make_folder(self._work.folder / stage)
            for step in steps:
                step.run(self._inputs, reporter)

        self._reporter.progress("Training", self._done, len(self._stages))
        self._work.stage(stage, (commands, script, self._config), make, self._notices)
        self._commands += commands
        self._done += 1
