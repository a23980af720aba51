"""From a flat start to tied two-stream triphones with mixtures."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

from visemic.arrays import Floats
from visemic.formats.bigram import format_arpa
from visemic.hmm.bigram import BigramCounts, backoff_bigram
from visemic.hmm.names import Context
from visemic.mouth.visemes import trisemes as triphones
from visemic.report import Reporter
from visemic.talker import hed_scripts
from visemic.talker.hed_scripts import lines, located
from visemic.talker.hmm.layout import BIGRAM, TREES, mixture_steps, stage_names
from visemic.talker.hmm.settings import HmmSettings
from visemic.talker.hmm.streams import AUDIO, LIPS
from visemic.talker.recipe import QUESTIONS, STATISTICS, Recipe, Transcript

_BEAM = 1500


class Stages:
    def __init__(
        self, folder: Path, settings: HmmSettings, questions: str, reporter: Reporter
    ) -> None:
        self._settings, self._questions = settings, questions
        self._recipe = Recipe(folder, stage_names(settings), reporter, hts=True)

    def run(
        self,
        features: Mapping[str, Floats],
        lip_width: int,
        transcripts: Mapping[str, Transcript],
    ) -> None:
        recipe, settings = self._recipe, self._settings
        recipe.write(QUESTIONS, self._questions)
        recipe.write_features(features, settings.rate)
        phones = self._write_labels(transcripts)
        widths = [next(iter(features.values())).shape[1] - lip_width, lip_width]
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

    def _write_labels(self, transcripts: Mapping[str, Transcript]) -> list[str]:
        recipe, rate = self._recipe, self._settings.rate
        sentences = [names for names, _ in transcripts.values()]
        recipe.write(BIGRAM, format_arpa(backoff_bigram(BigramCounts.of(sentences))))
        recipe.write("all.list", lines(_likely_triphones(sentences)))
        in_context = {name: (triphones(names), ends) for name, (names, ends) in transcripts.items()}
        recipe.write_labels("triphones", in_context, rate)
        return recipe.write_labels("phones", transcripts, rate)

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


def _likely_triphones(sentences: Sequence[Sequence[str]]) -> list[str]:
    """List the phones, and each triphone whose two pairs both occur.

    The recogniser takes a bare phone where the bigram backs off, which keeps its network small.
    """
    lefts: dict[str, set[str]] = {}
    rights: dict[str, set[str]] = {}
    for first, second in {pair for names in sentences for pair in pairwise(["", *names, ""])}:
        rights.setdefault(first, set()).add(second)
        lefts.setdefault(second, set()).add(first)
    phones = lefts.keys() - {""}
    joined = {str(Context(a, b, c)) for b in phones for a in lefts[b] for c in rights[b]}
    return sorted(phones | joined)
