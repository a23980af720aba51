"""Training a deep talker, and generating with it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError, listing
from visemic.formats.files import read_text, write_file
from visemic.formats.visemes import read_visemes
from visemic.hmm.mlpg import mlpg
from visemic.mdn.network import Network
from visemic.mouth.visemes import ARB_TABLE
from visemic.parallel.blas import one_blas_thread
from visemic.report import Reporter
from visemic.signal.cepstra import CepstrumSettings, mfcc
from visemic.talker.deep.hearing import BANDS, Hearing
from visemic.talker.deep.reading import Reading
from visemic.talker.deep.settings import DeepSettings
from visemic.talker.deep.windows import DYNAMICS, MOTION_RATE, STRIDE, Head, Sense, gaussians
from visemic.talker.folder import Manifest, damaged, read_arrays
from visemic.talker.method import Generated, Method, TrainingData
from visemic.talker.neural.networks import load_network, save_network
from visemic.talker.neural.voice import sounds_familiar
from visemic.talker.shapes.preparation import Preparation
from visemic.talker.speech import Speech
from visemic.talker.work import settings_but

INDEX, TABLE = "deep.npz", "visemes.txt"
_PHONE_SAY = 0.15
"""The phone networks' weight beside the audio networks' 1, when there are both."""


class _Committee(NamedTuple):
    sense: Sense
    networks: list[Network]
    say: float


class Deep(Method[DeepSettings]):
    settings_type = DeepSettings
    trains_on = frozenset[str]()
    animates = frozenset(["audio", "phones"])

    @classmethod
    def train(
        cls, data: TrainingData, settings: DeepSettings, folder: Path, reporter: Reporter
    ) -> None:
        from visemic.talker.deep.course import Course
        from visemic.talker.deep.training import train_together

        table = read_visemes(settings.visemes or ARB_TABLE)
        write_file(folder / TABLE, read_text(settings.visemes or ARB_TABLE))
        reading = Reading.fitted(data.clips.speeches, table)
        course = Course(data, settings, reading, folder, reporter)
        course.preparation.save(folder)
        for_audio, for_phones = np.random.default_rng(data.seed).spawn(2)
        hearing, listeners = course.listeners(for_audio)
        readers = course.readers(for_phones)
        if not listeners and not readers:
            cause = "there is nothing to learn from"
            remedy = "audio_networks need clips in audio/, and phone_networks clips in phones/."
            raise VisemicError(cause, file=data.corpus, remedy=remedy)
        inputs = settings_but(settings)
        with one_blas_thread():
            networks = train_together(listeners + readers, inputs, data.work, reporter)
        paths = _paths(folder, "audio", len(listeners)) + _paths(folder, "phones", len(readers))
        for path, network in zip(paths, networks, strict=True):
            save_network(path, network)
        np.savez(
            folder / INDEX,
            counts=[len(listeners), len(readers)],
            spread=course.spread,
            centre=hearing.centre,
            phones=np.array(reading.names, str),
        )

    def __init__(self, folder: Path, settings: DeepSettings, columns: tuple[str, ...]) -> None:
        super().__init__(folder, settings, columns)
        self.preparation = Preparation.load(folder, columns)
        self.head = Head(len(DYNAMICS) * len(self.preparation.scale))
        index = read_arrays(folder / INDEX, "counts", "spread", "centre", "phones")
        counts, self.spread, centre, phones = index
        shapes = [(2,), (self.head.features,), (BANDS,), (phones.size,)]
        if [(a.shape, a.dtype.kind) for a in index] != list(zip(shapes, "iffU", strict=True)):
            raise damaged(folder / INDEX)
        self.reading = Reading(phones.tolist(), read_visemes(folder / TABLE))
        self.listeners = self._committee("audio", counts[0], Hearing(centre.astype("f")), 1)
        self.readers = self._committee("phones", counts[1], self.reading, _PHONE_SAY)
        self._announced = set[str]()

    @property
    def takes(self) -> frozenset[str]:
        committees = {"audio": self.listeners, "phones": self.readers}
        return frozenset(part for part, committee in committees.items() if committee.networks)

    @property
    def press(self) -> float:
        return self.settings.press

    def knows(self, speech: Speech) -> bool:
        sense = self.listeners.sense
        cepstra = mfcc(sense.inputs(sense.frames(speech)), CepstrumSettings(39, lifter=0), True)
        cepstra /= cepstra.std(axis=0) + 1e-6
        return sounds_familiar(cepstra, speech, Manifest.read(self.folder).seconds)

    def _committee(self, kind: str, count: int, sense: Sense, say: float) -> _Committee:
        networks = []
        for path in _paths(self.folder, kind, count):
            networks.append(load_network(path))
            inputs, _, outputs, _ = networks[-1].architecture
            if inputs != sense.width * STRIDE or outputs < self.head.size:
                raise damaged(path)
        return _Committee(sense, networks, say)

    def generate(self, speech: Speech, reporter: Reporter) -> Generated:
        offered = (self.listeners, speech.sound), (self.readers, speech.phones)
        committees = [committee for committee, given in offered if given and committee.networks]
        if not committees:
            learnt, remedy = (
                ("audio", "Give audio.") if speech.phones else ("phones", "Give labels.")
            )
            cause = f"this talker learnt only from {learnt}, which {speech.name} lacks"
            raise VisemicError(cause, remedy=remedy)
        with one_blas_thread():
            found = [self._gaussians(committee, speech) for committee in committees]
        if committees[-1] is self.readers:
            self._announce_new_phones(speech, reporter)
        means, variances = np.average(found, axis=0, weights=[c.say for c in committees])
        weights = mlpg(means * self.spread, variances * self.spread**2, DYNAMICS)
        return Generated(self.preparation.mouth(weights), MOTION_RATE)

    def _gaussians(self, committee: _Committee, speech: Speech) -> tuple[Doubles, Doubles]:
        inputs = committee.sense.inputs(committee.sense.frames(speech))
        return gaussians(committee.networks, self.head, inputs)

    def _announce_new_phones(self, speech: Speech, reporter: Reporter) -> None:
        spoken = {self.reading.spelling(phone.name) for phone in speech.phones}
        if new := sorted(spoken - {*self.reading.names} - self._announced):
            reporter.notice(f"never seen in training, so played by a like phone: {listing(new)}")
            self._announced.update(new)


def _paths(folder: Path, kind: str, count: int) -> list[Path]:
    return [folder / f"{kind}-{number}.npz" for number in range(1, min(count, 32) + 1)]
