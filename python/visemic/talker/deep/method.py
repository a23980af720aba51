"""Training a deep talker, and generating with it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.errors import VisemicError, listing
from visemic.formats.files import read_bytes, read_text, write_file
from visemic.formats.visemes import read_visemes
from visemic.hmm.mlpg import mlpg
from visemic.mdn.network import Network
from visemic.mouth.visemes import ARB_TABLE
from visemic.parallel.blas import one_blas_thread
from visemic.report import Reporter
from visemic.signal.cepstra import CepstrumSettings, mfcc
from visemic.talker.deep.audio_features import BANDS, AudioFeatures
from visemic.talker.deep.guidance import guided, trusted_steps
from visemic.talker.deep.phone_features import PhoneFeatures
from visemic.talker.deep.settings import DeepSettings
from visemic.talker.deep.windows import (
    DYNAMICS,
    MOTION_RATE,
    STRIDE,
    SUBSAMPLING,
    InputEncoder,
    OutputLayout,
    gaussians,
)
from visemic.talker.folder import Manifest, damaged, read_arrays
from visemic.talker.method import Generated, Method, TrainingCorpus
from visemic.talker.neural.networks import load_network, save_network
from visemic.talker.neural.voice import sounds_familiar
from visemic.talker.pretrained.face import Face
from visemic.talker.pretrained.outputs import Prediction
from visemic.talker.pretrained.predictor import BUILT_IN, CAUSAL, HEADS, Predictor
from visemic.talker.shapes.preparation import Preparation
from visemic.talker.speech import Speech
from visemic.talker.work import settings_but

if TYPE_CHECKING:
    from visemic.talker.pretrained.stream import Stream

INDEX, TABLE = "deep.npz", "visemes.txt"
_PHONE_WEIGHT = 0.15
"""The phone networks' weight beside the audio networks' 1, when there are both."""


class _Ensemble(NamedTuple):
    encoder: InputEncoder
    networks: list[Network]
    weight: float


class Deep(Method[DeepSettings]):
    """It trains networks for the filmed voice and for phones. Pretrained ones take any voice."""

    settings_type = DeepSettings
    trains_on = frozenset[str]()
    animates = frozenset(["audio", "phones"])

    @classmethod
    def train(
        cls, data: TrainingCorpus, settings: DeepSettings, folder: Path, reporter: Reporter
    ) -> None:
        from visemic.talker.deep.dataset import Dataset
        from visemic.talker.deep.training import train_together

        table = read_visemes(settings.visemes or ARB_TABLE)
        write_file(folder / TABLE, read_text(settings.visemes or ARB_TABLE))
        phones = PhoneFeatures.fitted(data.clips.speeches, table)
        dataset = Dataset(data, settings, phones, folder, reporter)
        dataset.preparation.save(folder)
        for_audio, for_phones = np.random.default_rng(data.seed).spawn(2)
        audio, face, on_audio = dataset.audio_trainers(Predictor(BUILT_IN).causal, for_audio)
        on_phones = dataset.phone_trainers(for_phones)
        if not face and not on_phones:
            cause = "there is nothing to learn from"
            remedy = "It needs clips in audio/, or else clips in phones/ and phone_networks."
            raise VisemicError(cause, file=data.corpus, remedy=remedy)
        inputs = settings_but(settings)
        with one_blas_thread():
            networks = train_together(on_audio + on_phones, inputs, data.work, reporter)
        paths = _paths(folder, "audio", len(on_audio)) + _paths(folder, "phones", len(on_phones))
        for path, network in zip(paths, networks, strict=True):
            save_network(path, network)
        if face:
            face.save(folder)
            for name in (CAUSAL, *HEADS):  # a later release's own may differ
                write_file(folder / name, read_bytes(BUILT_IN / name))
        np.savez(
            folder / INDEX,
            counts=[len(on_audio), len(on_phones), bool(face)],
            spread=dataset.deviations,
            centre=audio.centre,
            phones=np.array(phones.names, str),
        )

    def __init__(self, folder: Path, settings: DeepSettings, columns: tuple[str, ...]) -> None:
        super().__init__(folder, settings, columns)
        self.preparation = Preparation.load(folder, columns)
        self.layout = OutputLayout(len(DYNAMICS) * len(self.preparation.scale))
        index = read_arrays(folder / INDEX, "counts", "spread", "centre", "phones")
        counts, self.deviations, centre, names = index
        self._manifest = Manifest.read(folder)
        kinds = 2 if self._manifest.format == 1 else 3  # the third counts pretrained networks
        shapes = [(kinds,), (self.layout.features,), (BANDS,), (names.size,)]
        if [(a.shape, a.dtype.kind) for a in index] != list(zip(shapes, "iffU", strict=True)):
            raise damaged(folder / INDEX)
        self._predictor = Predictor(folder) if counts[2:].any() else None
        self._face = Face.load(folder, columns) if self._predictor else None
        self._phone_features = PhoneFeatures(names.tolist(), read_visemes(folder / TABLE))
        self._centre = centre.astype("f")
        audio = AudioFeatures(self._centre, self._predictor.causal if self._predictor else None)
        self.audio = self._ensemble("audio", counts[0], audio, 1)
        self.phones = self._ensemble("phones", counts[1], self._phone_features, _PHONE_WEIGHT)
        self._announced = set[str]()

    @property
    def takes(self) -> frozenset[str]:
        learnt = {"audio": self.audio.networks or self.any_voice, "phones": self.phones.networks}
        return frozenset(part for part, models in learnt.items() if models)

    @property
    def any_voice(self) -> bool:
        return self._predictor is not None

    @property
    def press(self) -> float:
        return self.settings.press

    def knows(self, speech: Speech) -> bool:
        if not self.audio.networks:
            return False
        bands = AudioFeatures(self._centre)
        cepstra = mfcc(bands.inputs(bands.frames(speech)), CepstrumSettings(39, lifter=0), True)
        cepstra /= cepstra.std(axis=0) + 1e-6
        return sounds_familiar(cepstra, speech, self._manifest.seconds)

    def _ensemble(self, kind: str, count: int, encoder: InputEncoder, weight: float) -> _Ensemble:
        networks = []
        for path in _paths(self.folder, kind, count):
            networks.append(load_network(path))
            inputs, _, outputs, _ = networks[-1].architecture
            if inputs != encoder.width * STRIDE or outputs < self.layout.size:
                raise damaged(path)
        return _Ensemble(encoder, networks, weight)

    def generate(self, speech: Speech, reporter: Reporter) -> Generated:
        if speech.sound and self.any_voice and not self.audio.networks:
            return self.generate_for_any_voice(speech, reporter)
        offered = (self.audio, speech.sound), (self.phones, speech.phones)
        ensembles = [ensemble for ensemble, given in offered if given and ensemble.networks]
        if not ensembles:
            learnt, remedy = (
                ("audio", "Give audio.") if speech.phones else ("phones", "Give labels.")
            )
            cause = f"this talker learnt only from {learnt}, which {speech.name} lacks"
            raise VisemicError(cause, remedy=remedy)
        with one_blas_thread():
            frames = [ensemble.encoder.frames(speech) for ensemble in ensembles]
            found = list(map(self._gaussians, ensembles, frames))
        if ensembles[-1] is self.phones:
            self._announce_new_phones(speech, reporter)
        means, variances = np.average(found, axis=0, weights=[e.weight for e in ensembles])
        mouth = self._mouth(means, variances)
        if not self._face or ensembles[0] is not self.audio:
            return Generated(mouth, MOTION_RATE)
        if not self._face.weight:
            heard = Prediction.of(frames[0][::SUBSAMPLING, BANDS:])
            return Generated(mouth, MOTION_RATE, (), heard.articulation_from(0))
        general = self.generate_for_any_voice(speech, reporter)
        return general._replace(values=mouth + self._face.weight * (general.values - mouth))

    def generate_for_any_voice(self, speech: Speech, reporter: Reporter) -> Generated:
        assert self._predictor and self._face
        heard = self._predictor.predict(speech, reporter)
        mouth, articulation = self._face.mouth(heard), heard.articulation_from(0)
        if self._can_guide(speech) and (trust := trusted_steps(speech.phones, articulation)).any():
            mouth = guided(mouth, self._mouths_from_phones(speech), trust)
        return Generated(mouth, MOTION_RATE, (), articulation)

    def _can_guide(self, speech: Speech) -> bool:
        """Tell whether phones may join the pretrained networks, in a talker that has no others.

        It takes two phone networks to show how sure they are.
        """
        has_networks = len(self.phones.networks) > 1 and not self.audio.networks
        names = {phone.name for phone in speech.phones}
        return has_networks and bool(names) and all(map(self._phone_features.knows, names))

    def _mouths_from_phones(self, speech: Speech) -> Doubles:
        """Return each phone network's own motion."""
        inputs = self._phone_features.frames(speech)
        with one_blas_thread():
            found = [gaussians([network], self.layout, inputs) for network in self.phones.networks]
        return np.array([self._mouth(*each) for each in found])

    def _mouth(self, means: Doubles, variances: Doubles) -> Doubles:
        weights = mlpg(means * self.deviations, variances * self.deviations**2, DYNAMICS)
        return self.preparation.mouth(weights)

    def stream(self, rate: int) -> Stream:
        from visemic.talker.pretrained.stream import Stream

        if not self._predictor or not self._face:
            return super().stream(rate)
        return Stream(self._predictor.causal, self._face, self.columns, self.press, rate)

    def _gaussians(self, ensemble: _Ensemble, frames: Floats) -> tuple[Doubles, Doubles]:
        return gaussians(ensemble.networks, self.layout, ensemble.encoder.inputs(frames))

    def _announce_new_phones(self, speech: Speech, reporter: Reporter) -> None:
        features = self._phone_features
        spoken = {features.spelling(phone.name) for phone in speech.phones}
        if new := sorted(spoken - {*features.names} - self._announced):
            reporter.notice(f"never seen in training, so played by a like phone: {listing(new)}")
            self._announced.update(new)


def _paths(folder: Path, kind: str, count: int) -> list[Path]:
    return [folder / f"{kind}-{number}.npz" for number in range(1, min(count, 32) + 1)]
