"""Training a tmdn talker, and generating with it."""

from pathlib import Path

import numpy as np

from visemic.formats.files import write_file
from visemic.parallel.blas import one_blas_thread
from visemic.report import Reporter
from visemic.signal.silence import BLOCK_RATE
from visemic.talker.folder import Manifest
from visemic.talker.method import Generated, Method, TrainingCorpus
from visemic.talker.neural.voice import sounds_familiar
from visemic.talker.shapes.preparation import Preparation
from visemic.talker.speech import Speech
from visemic.talker.tmdn.inverter import Inverter, cepstra_of
from visemic.talker.tmdn.settings import PAPER, TmdnSettings

NETWORK, TRIALS = "network.npz", "trials.tsv"


class Tmdn(Method[TmdnSettings]):
    settings_type = TmdnSettings
    presets = {"paper": PAPER}  # noqa: RUF012
    trains_on = animates = frozenset(["audio"])

    @classmethod
    def train(
        cls, data: TrainingCorpus, settings: TmdnSettings, folder: Path, reporter: Reporter
    ) -> None:
        from visemic.talker.tmdn.frames import scaling_of, utterances_of
        from visemic.talker.tmdn.training import HEADER, Fitter

        preparation, utterances = utterances_of(data, settings, folder, reporter)
        preparation.save(folder)
        points = len(data.columns) // 2 if preparation.layout else len(data.columns)
        scale = preparation.scale / np.sqrt(points)
        fitter = Fitter(utterances, scaling_of(utterances.training), scale, data.seed)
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
        self._training_seconds = Manifest.read(folder).seconds

    def knows(self, speech: Speech) -> bool:
        centre, deviation, _ = self.inverter.scaling
        cepstra = cepstra_of(speech, self.settings.model_copy(update={"rate": BLOCK_RATE}))
        return sounds_familiar((cepstra - centre) / deviation, speech, self._training_seconds)

    def generate(self, speech: Speech, reporter: Reporter) -> Generated:
        with one_blas_thread():
            weights = self.inverter.trajectory(cepstra_of(speech, self.settings))
        return Generated(self.preparation.mouth(weights), self.settings.rate)
