"""Training a triseme talker, and generating whole sentences with it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from visemic.arrays import Doubles
from visemic.errors import VisemicError
from visemic.formats.files import read_text
from visemic.formats.visemes import read_visemes
from visemic.hmm.generation import Generator, Output, Script
from visemic.hmm.model_set import ModelSet
from visemic.hmm.timing import state_sequence
from visemic.jobs.models import ModelFiles, load_models
from visemic.mouth.motion import frame_times, without_ripple
from visemic.mouth.phones import Phone
from visemic.mouth.visemes import trisemes
from visemic.report import Reporter
from visemic.talker.folder import damaged
from visemic.talker.htk.units import announce_stand_ins, frame_ends, with_silence_edges
from visemic.talker.method import Generated, Method, TrainingData
from visemic.talker.shapes.coding import CODING, Coding
from visemic.talker.speech import Speech
from visemic.talker.triseme.settings import PAPER, TABLE, TrisemeSettings


class Triseme(Method[TrisemeSettings]):
    settings_type = TrisemeSettings
    presets = {"paper": PAPER}  # noqa: RUF012
    trains_on = animates = frozenset(["phones"])

    @classmethod
    def train(
        cls, data: TrainingData, settings: TrisemeSettings, folder: Path, reporter: Reporter
    ) -> None:
        from visemic.talker.triseme.stages import train

        train(data, settings, folder, reporter)

    def __init__(self, folder: Path, settings: TrisemeSettings, columns: tuple[str, ...]) -> None:
        super().__init__(folder, settings, columns)
        self.table = read_visemes(folder / TABLE)
        self.coding = Coding.read(folder / CODING)
        self.rate = self.coding.rate
        self.known = read_text(folder / "visemes.list").split()
        if not self.known:
            raise damaged(folder / "visemes.list")
        self._announced = set[str]()

    @cached_property
    def models(self) -> ModelSet:
        from visemic.talker.htk.recipe import MMF, TIED_LIST
        from visemic.talker.triseme.stages import STAGES

        mmf = self.folder / STAGES[-1] / MMF
        return load_models(ModelFiles(str(self.folder / TIED_LIST), [str(mmf)]))

    @cached_property
    def _generator(self) -> Generator:
        return Generator(self.models, [Output(self.settings.windows)])

    def model_rows(self, phones: Sequence[Phone], reporter: Reporter) -> list[int]:
        """Return each phone's triseme model, with stand-ins for visemes that were never seen."""
        visemes = self.table.visemes(phone.name for phone in phones)
        announce_stand_ins(self.table, set(visemes) - self._announced, self.known, reporter)
        self._announced.update(visemes)
        names = trisemes([self.table.stand_in(viseme, self.known) for viseme in visemes])
        if missing := [name for name in names if name not in self.models.logical]:
            cause = f"its lists of models and visemes disagree about {missing[0]}"
            raise VisemicError(cause, file=self.folder, remedy="Copy or train the talker again.")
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
