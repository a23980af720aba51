"""Training a tmdn talker, and generating with it."""

from functools import partial
from pathlib import Path

import numpy as np

from visemic.formats.files import write_file
from visemic.report import Reporter
from visemic.talker.blas import one_blas_thread
from visemic.talker.method import Generated, Method, TrainingData
from visemic.talker.networks import analysed, divided, training_shares
from visemic.talker.preparation import Preparation, prepare
from visemic.talker.speech import Speech
from visemic.talker.tmdn.inverter import Inverter, cepstra_of
from visemic.talker.tmdn.settings import AFTER_FEATURES, PAPER, TmdnSettings
from visemic.talker.tmdn.training import HEADER, Fitter, Utterance
from visemic.talker.work import settings_but

NETWORK, TRIALS = "network.npz", "trials.tsv"


class Tmdn(Method[TmdnSettings]):
    settings_type = TmdnSettings
    presets = {"paper": PAPER}  # noqa: RUF012
    trains_on = animates = frozenset(["audio"])

    @classmethod
    def train(
        cls, data: TrainingData, settings: TmdnSettings, folder: Path, reporter: Reporter
    ) -> None:
        preparation, training, validation = _utterances(data, settings, reporter)
        preparation.save(folder)
        points = len(data.columns) // 2 if preparation.layout else len(data.columns)
        scale = preparation.scale / np.sqrt(points)
        fitter = Fitter(training, validation or training, scale, data.seed)
        with one_blas_thread():
            trials = fitter.trials(settings, data.work, reporter)
        trials.sort(key=lambda trial: trial.error)
        trials[0].inverter.save(folder / NETWORK)
        table = "\n".join([HEADER, *(trial.row() for trial in trials)])
        write_file(folder / TRIALS, table + "\n")
        if settings.search:
            reporter.show(table.expandtabs(12) + "\nThe talker keeps the first.")

    def __init__(self, folder: Path, settings: TmdnSettings, columns: tuple[str, ...]) -> None:
        super().__init__(folder, settings, columns)
        self.preparation = Preparation.load(folder, columns)
        components = len(self.preparation.scale)
        self.inverter = Inverter.load(folder / NETWORK, settings, components)

    def generate(self, speech: Speech, reporter: Reporter) -> Generated:
        with one_blas_thread():
            weights = self.inverter.trajectory(cepstra_of(speech, self.settings))
        return Generated(self.preparation.mouth(weights), self.settings.rate)


def _utterances(
    data: TrainingData, settings: TmdnSettings, reporter: Reporter
) -> tuple[Preparation, list[Utterance], list[Utterance]]:
    preparation, clips, targets = prepare(data.clips, settings, reporter)
    clips, targets = clips + data.valid, [*targets, *preparation.targets(data.valid, settings)]
    task, inputs = partial(cepstra_of, settings=settings), settings_but(settings, AFTER_FEATURES)
    utterances = list(map(Utterance, analysed(task, clips, inputs, data.work, reporter), targets))
    valid = {clip.recording for clip in data.valid}
    shares = training_shares(clips, valid, settings.held_out, np.random.default_rng(data.seed))
    return preparation, *divided(utterances, shares)
