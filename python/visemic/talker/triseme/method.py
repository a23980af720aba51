"""Training a triseme talker, and generating whole sentences with it."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from visemic.arrays import Doubles
from visemic.formats.visemes import read_visemes
from visemic.hmm.generation import Generator, Output, Script
from visemic.hmm.model_set import ModelSet
from visemic.hmm.timing import state_sequence
from visemic.mouth.motion import frame_times, without_ripple
from visemic.mouth.phones import Phone
from visemic.mouth.visemes import trisemes
from visemic.report import Reporter
from visemic.talker.folder import damaged
from visemic.talker.htk.trained import FULL_LIST, load_tied_models, read_names
from visemic.talker.htk.units import frame_ends, with_silence_edges
from visemic.talker.method import Generated, Method, TrainingCorpus
from visemic.talker.shapes.coding import CODING, Coding
from visemic.talker.speech import Speech
from visemic.talker.stand_ins import StandIns
from visemic.talker.triseme.scripts import every_triseme
from visemic.talker.triseme.settings import PAPER, SEEN, STAGES, TABLE, TrisemeSettings

_REPEATED = re.compile(r"(?<![^-+])([^-+]+)[-+]\1(?![^-+])")
"""A viseme beside itself, as in the parts of a divided pause."""


class Triseme(Method[TrisemeSettings]):
    settings_type = TrisemeSettings
    presets = {"paper": PAPER}  # noqa: RUF012
    drops_outliers = False
    trains_on = animates = frozenset(["phones"])

    @classmethod
    def train(
        cls, data: TrainingCorpus, settings: TrisemeSettings, folder: Path, reporter: Reporter
    ) -> None:
        from visemic.talker.triseme.stages import train

        train(data, settings, folder, reporter)

    def __init__(self, folder: Path, settings: TrisemeSettings, columns: tuple[str, ...]) -> None:
        super().__init__(folder, settings, columns)
        self.table = read_visemes(folder / TABLE)
        self.coding = Coding.read(folder / CODING)
        self.rate = self.coding.rate
        self.known = read_names(folder / "visemes.list")
        if not self.table.stand_ins.keys() >= set(self.known):
            is_whole = set(every_triseme(self.known)) == set(read_names(folder / FULL_LIST))
            raise damaged(folder / (TABLE if is_whole else "visemes.list"))
        self._stand_ins = StandIns(self.table)

    @cached_property
    def models(self) -> ModelSet:
        models = load_tied_models(self.folder, STAGES[-1])
        if models.logical.keys() != set(every_triseme(self.known)):
            raise damaged(self.folder / "visemes.list")
        return models

    @cached_property
    def seen(self) -> set[str]:
        """The trisemes of the training labels, before their pauses were divided."""
        seen = set(read_names(self.folder / SEEN))
        trained = read_names(self.folder / "trisemes.list")
        if not all(name in seen or _REPEATED.search(name) for name in trained):
            raise damaged(self.folder / SEEN)
        return seen

    @cached_property
    def _generator(self) -> Generator:
        return Generator(self.models, [Output(self.settings.windows)])

    def model_rows(self, phones: Sequence[Phone], reporter: Reporter) -> list[int]:
        """Return each phone's triseme model, with stand-ins for visemes that were never seen."""
        visemes = self.table.visemes(phone.name for phone in phones)
        names = trisemes(self._stand_ins.visemes(visemes, self.known, reporter))
        return [self.models.logical[name] for name in names]

    def trajectory(self, speech: Speech, reporter: Reporter) -> Doubles:
        """Return the likeliest features for the whole utterance, at the models' rate."""
        phones = with_silence_edges(speech.phones, self.settings.silence_edge)
        frames = len(frame_times(speech.duration, self.rate))
        ends = frame_ends(phones, self.rate, frames, self.settings.states)
        script = Script(*state_sequence(self.models, self.model_rows(phones, reporter), ends))
        features = self._generator.run([script])[0].trajectories[0].astype(float)
        return without_ripple(features) if self.settings.smooth else features

    def generate(self, speech: Speech, reporter: Reporter) -> Generated:
        return Generated(self.coding.mouth(self.trajectory(speech, reporter)), self.rate)
