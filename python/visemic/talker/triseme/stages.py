"""From a flat start to tied trisemes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from visemic.arrays import Doubles
from visemic.formats.files import read_text
from visemic.mouth.visemes import trisemes
from visemic.report import Reporter
from visemic.talker.hed_scripts import cloning, completing, lines, prototype
from visemic.talker.recipe import QUESTIONS, Recipe, Transcript
from visemic.talker.triseme.scripts import every_triseme, tying
from visemic.talker.triseme.settings import TrisemeSettings

STAGES = ("1-flat", "2-visemes", "3-cloned", "4-trisemes", "5-tied", "6-retrained", "7-complete")


class Stages:
    def __init__(self, folder: Path, settings: TrisemeSettings, reporter: Reporter) -> None:
        self._folder, self._settings = folder, settings
        self._recipe = Recipe(folder, STAGES, reporter)

    def run(
        self, features: Mapping[str, Doubles], transcripts: Mapping[str, Transcript], rate: float
    ) -> None:
        """Train on static features, with the questions that are already in the folder."""
        recipe, settings = self._recipe, self._settings
        kind = "USER_D_A" if settings.accelerations else "USER_D"
        config = f"TARGETKIND = {kind}\nDELTAWINDOW = 1\nACCWINDOW = 1\n"
        recipe.write_features(features, rate, config)
        visemes = recipe.write_labels("visemes", transcripts, rate)
        in_context = {name: (trisemes(names), ends) for name, (names, ends) in transcripts.items()}
        recipe.write_labels("trisemes", in_context, rate)
        recipe.write("all.list", lines(every_triseme(visemes)))
        questions = read_text(self._folder / QUESTIONS, 0)
        rules = (settings.states, settings.threshold, settings.least_occupancy, questions)
        size = next(iter(features.values())).shape[1] * len(settings.windows)

        shape = prototype(kind, [size], [settings.alignment_weight], settings.states)
        recipe.flat_start("visemes", shape, settings.variance_floor)
        recipe.reestimate("visemes", settings.passes, confined=True)
        recipe.edit("clone.hed", "visemes", partial(cloning, visemes, "trisemes.list"))
        recipe.reestimate(
            "trisemes", settings.passes, confined=settings.follow_labels, statistics=True
        )
        recipe.edit("tie.hed", "trisemes", partial(tying, visemes, *rules))
        recipe.reestimate("trisemes", settings.passes, confined=settings.follow_labels)
        recipe.edit("complete.hed", "trisemes", partial(completing, ["trees"]))
        recipe.finish()
