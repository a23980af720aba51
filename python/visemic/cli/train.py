"""visemic train"""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError
from visemic.footage.training import train_with_summary
from visemic.talker.method import DEFAULT_METHOD, METHODS
from visemic.talker.training import TrainingOptions


class Train(Command):
    """Learn how one face's lips move, from videos or a corpus.

    From videos it finds the lips, puts them in step with the sound, leaves out what it cannot use,
    and keeps the result as the corpus TALKER.corpus. It holds out part of the footage, and says
    how well the talker follows that. Faulty clips are mended or left out, with a notice.

    Finished stages stay in the folder TALKER.work, so that a training that was stopped, or has new
    questions or settings, does only what remains. That folder may be deleted between trainings.
    TALKER/settings.toml lists and explains the settings.

    Example: visemic train corpus -o anna --method triseme --preset paper --set threshold=20
    """

    footage: Annotated[
        list[Path],
        Argument(
            metavar="FOOTAGE",
            help="Videos, folders of them, or one corpus with audio/, points/ and phones/.",
        ),
    ]
    output: Annotated[Path, Option("-o", "--output", metavar="TALKER", help="The folder to make.")]
    method: Annotated[
        str | None,
        Option(
            "--method", metavar="NAME", help=f"{', '.join(METHODS)}; by default {DEFAULT_METHOD}."
        ),
    ] = None
    list_file: Annotated[
        Path | None, Option("--list", metavar="FILE", help="Train only on the clips named here.")
    ] = None
    valid: Annotated[
        Path | None, Option("--valid", metavar="FILE", help="Hold these clips out to validate on.")
    ] = None
    questions: Annotated[
        Path | None,
        Option("--questions", metavar="FILE", help="With triseme or hmm: QS lines for the trees."),
    ] = None
    preset: Annotated[
        str | None,
        Option("--preset", metavar="NAME", help="default, or paper: as published (not for deep)."),
    ] = None
    settings: Annotated[
        Path | None,
        Option("--settings", metavar="FILE", help="An edited copy of a talker's settings.toml."),
    ] = None
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change one setting; may be repeated."),
    ] = None
    search: Annotated[
        bool, Option("--search", help="With tmdn: try the paper's 27 networks, and keep the best.")
    ] = False
    seed: Annotated[int | None, Option("--seed", metavar="N", help="By default 0.")] = None
    scheduler: Annotated[
        str | None,
        Option("--scheduler", metavar="ADDRESS", help="Share the work among Dask's workers."),
    ] = None
    same_person: Annotated[
        bool, Option("--same-person", help="Keep videos in which the face looks different.")
    ] = False
    fresh: Annotated[bool, Option("--fresh", help="Reuse no stage of an earlier training.")] = False

    def run(self) -> None:
        flags = {name: getattr(self, name) for name in ("method", "preset", "seed", "questions")}
        changes = dict(map(_change, self.changes or []))
        changes |= {name: value for name, value in flags.items() if value is not None}
        changes |= {"search": True} if self.search else {}
        files = self.list_file, self.valid, self.settings
        options = TrainingOptions(*files, self.scheduler, self.fresh, self.console, changes)
        talker, summary = train_with_summary(self.footage, self.output, self.same_person, options)
        made = talker.manifest
        footage = f"{len(made.clips)} clips, {made.seconds / 60:.2f} minutes"
        print(f"Wrote the {made.method} talker {self.output}, trained on {footage}.")
        print(summary, end="")


def _change(text: str) -> tuple[str, Any]:
    name, equals, value = map(str.strip, text.partition("="))
    if not equals:
        raise VisemicError("--set needs a setting's NAME=VALUE", token=text)
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value  # a string without its quotes
