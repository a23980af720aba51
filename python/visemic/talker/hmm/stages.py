"""From a flat start to tied two-stream triphones with mixtures."""

from functools import partial

from visemic.report import Reporter
from visemic.talker.hmm.layout import TREES, mixture_steps, stage_names
from visemic.talker.hmm.phones import question_file
from visemic.talker.hmm.settings import HmmSettings
from visemic.talker.hmm.streams import AUDIO, LIPS
from visemic.talker.htk import hed_scripts
from visemic.talker.htk.hed_scripts import lines, located
from visemic.talker.htk.own_questions import announce_idle_questions, announce_unasked_centre
from visemic.talker.htk.recipe import QUESTIONS, Recipe
from visemic.talker.htk.steps import STATISTICS
from visemic.talker.work import Work

_BEAM = 1500
_CONFIG = "USEPATTERN = T\n"  # a tree serves every phone


class Stages:
    def __init__(
        self, settings: HmmSettings, questions: str, work: Work, reporter: Reporter
    ) -> None:
        """With no `questions`, the trees ask those about English phones."""
        self._settings = settings
        self._recipe = Recipe(stage_names(settings), _CONFIG, work, reporter, binary=True)
        self._questions = questions or question_file(self._recipe.names("phones"))
        if questions:
            announce_idle_questions(settings.questions, self._recipe.names("triphones"), reporter)
            announce_unasked_centre(settings.questions, self._recipe.names("phones"), reporter)

    def run(self, lip_width: int) -> None:
        recipe, settings = self._recipe, self._settings
        recipe.write(QUESTIONS, self._questions)
        phones = recipe.names("phones")
        widths = [recipe.frame_size - lip_width, lip_width]
        weights = [1, settings.lip_weight]
        prototype = hed_scripts.prototype("USER", widths, weights, settings.states)
        recipe.flat_start("phones", prototype, settings.variance_floor)
        recipe.reestimate("phones", settings.passes + 1, confined=True)
        recipe.edit("clone.hed", "phones", partial(hed_scripts.cloning, phones, "triphones.list"))
        self._reestimate(statistics=True)
        recipe.edit("audio.hed", "triphones", partial(self._tying, AUDIO), settings.audio_penalty)
        recipe.edit("lips.hed", "triphones", partial(self._tying, LIPS), settings.lip_penalty)
        self._reestimate()
        for count in mixture_steps(settings):
            recipe.edit(f"split-{count}.hed", "triphones", partial(self._splitting, count))
            self._reestimate()
        recipe.edit("complete.hed", "triphones", partial(hed_scripts.completing, TREES))
        recipe.finish()

    def _reestimate(self, statistics: bool = False) -> None:
        passes, confined = self._settings.passes, self._settings.follow_labels
        beam = 0 if confined else _BEAM
        self._recipe.reestimate(
            "triphones", passes, confined=confined, beam=beam, statistics=statistics
        )

    def _tying(self, stream: int, folder: str) -> str:
        """Grow one tree for each state, across all phones."""
        trees = [
            f'TB 0 "{("audio", "lips")[stream]}_{state}_" {{*.state[{state}].stream[{stream + 1}]}}'
            for state in range(2, self._settings.states + 2)
        ]
        occupancy = f"RO {self._settings.least_occupancy:g} {located(folder, STATISTICS)}"
        saving = f"ST {located(folder, TREES[stream])}"
        return lines([occupancy, self._questions.rstrip(), *trees, saving])

    def _splitting(self, count: int, _folder: str) -> str:
        states = f"*.state[2-{self._settings.states + 1}]"
        sizes = self._settings.audio_mixtures, self._settings.lip_mixtures
        return lines(
            f"MU {min(count, size)} {{{states}.stream[{stream}].mix}}"
            for stream, size in enumerate(sizes, 1)
            if size > 1
        )
