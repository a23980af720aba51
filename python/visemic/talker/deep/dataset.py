"""From a corpus's clips to the networks that are to learn from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mdn.network import Network
from visemic.parallel.spill import Lazy
from visemic.report import Reporter
from visemic.signal.dynamics import with_dynamics
from visemic.talker.corpus.clips import Clips
from visemic.talker.corpus.covariance import covariance_of
from visemic.talker.deep.audio_features import BANDS, AudioFeatures
from visemic.talker.deep.batches import TrainingSet, frame_shares, frame_type
from visemic.talker.deep.phone_features import PhoneFeatures
from visemic.talker.deep.settings import DeepSettings
from visemic.talker.deep.training import NetworkTrainer
from visemic.talker.deep.windows import RATE, SUBSAMPLING
from visemic.talker.method import TrainingCorpus
from visemic.talker.neural.examples import FrameStore, divided, training_shares
from visemic.talker.neural.records import Records, Rows
from visemic.talker.pretrained.face import Face
from visemic.talker.pretrained.outputs import MEASURES, Prediction
from visemic.talker.shapes.preparation import Preparing, prepare

_STEPS_FOR_A_SECOND, _GROWTH = 10, 0.7
"""A corpus twelve times as long gets nearly six times the steps."""
_SHORT_FOOTAGE, _FOLLOWING = (30, 150), (0.55, 0.65)
"""In seconds; and the multiple correlation of the pretrained opening with the shape weights."""
_WIDE_DELTA = [-0.5, *[0] * (2 * SUBSAMPLING - 1), 0.5]
"""The delta window of the motion's frames, among the input's."""

_with_deltas = partial(with_dynamics, windows=[[1], _WIDE_DELTA])


class Dataset:
    """The training clips and then those of `valid`, with their targets."""

    def __init__(
        self,
        data: TrainingCorpus,
        settings: DeepSettings,
        phones: PhoneFeatures,
        folder: Path,
        reporter: Reporter,
    ) -> None:
        preparing = Preparing(components=settings.components, cutoff=0, rate=RATE)
        clips = data.clips
        self.preparation, weights = prepare(clips, preparing)
        deviations = covariance_of(Lazy(_with_deltas, weights)).deviations
        self.deviations = (deviations + 1e-9).astype(np.float32)
        """The targets times this are the preparation's weights, and their deltas."""
        seconds = sum(speech.duration for speech in clips.speeches)
        steps = settings.steps or round(_STEPS_FOR_A_SECOND * seconds**_GROWTH)
        self._settings, self._phones = settings.model_copy(update={"steps": steps}), phones
        self._clips, self._valid = clips + data.valid, frozenset(data.valid.recordings)
        self._weights = weights, self.preparation.targets(data.valid, preparing)
        self._store = FrameStore(folder, data.work, reporter, RATE, (preparing, phones))

    def audio_trainers(
        self, pretrained: Network, random: np.random.Generator
    ) -> tuple[AudioFeatures, Face | None, list[NetworkTrainer]]:
        """Analyse the sound, if there is any, and fit the pretrained network's measures to it."""
        settings, store = self._settings, self._store
        encoder = AudioFeatures(np.zeros(BANDS, np.float32), pretrained, settings.disturbed)
        if not (clips := self._having("sound")):
            return encoder, None, []
        step = "Analysing the sound"
        frames = store.work.analyse(encoder.frames, clips.speeches, step, store.reporter)
        examples = self._examples("sound", encoder.width, frames)
        training = examples[: sum(name not in self._valid for name in clips.recordings)]
        encoder = encoder.fitted(rows["inputs"] for rows in training)
        pairs, columns = map(self._measures_and_mouths, training), clips.mouths[0].columns
        # In short footage, the ways in which the other measures seem to move the width are chance.
        is_short = training.total / RATE <= _SHORT_FOOTAGE[0]
        face = Face.fitted(pairs, columns, ["width"] if is_short else MEASURES)
        face = face._replace(weight=self._pretrained_weight(training))
        classes = len(self._phones.names) if settings.phone_task else 0
        data = TrainingSet(examples, examples[:0], encoder, classes)
        randoms = random.spawn(settings.audio_networks)
        return encoder, face, self._trainers(data, clips, settings, randoms)

    def phone_trainers(self, random: np.random.Generator) -> list[NetworkTrainer]:
        settings, encoder = self._settings, self._phones
        if not settings.phone_networks or not (clips := self._having("phones")):
            return []
        examples = self._examples("phones", encoder.width, map(encoder.frames, clips.speeches))
        changes = {"steps": -(-settings.steps // 2), "weight_decay": settings.weight_decay / 4}
        data = TrainingSet(examples, examples[:0], encoder, 0)
        randoms = random.spawn(settings.phone_networks)
        return self._trainers(data, clips, settings.model_copy(update=changes), randoms)

    def _pretrained_weight(self, training: Records) -> float:
        """Lean on the pretrained networks if the footage is short, and they follow it well."""
        if not (need := float(np.interp(training.total / RATE, _SHORT_FOOTAGE, (1, 0)))):
            return 0
        rows = np.concatenate(training)
        opening = Prediction.of(rows["inputs"][:, BANDS:]).measures[:, 0]
        statics = rows["targets"][:, : len(self.preparation.scale)]
        weights = np.column_stack([statics, np.ones(len(rows))])
        explained = (weights @ np.linalg.lstsq(weights, opening)[0]).std() / (opening.std() + 1e-6)
        return need * float(np.interp(explained, _FOLLOWING, (0, 1)))

    def _measures_and_mouths(self, rows: Rows) -> tuple[Doubles, Doubles]:
        spoken = rows[rows["shares"] == rows["shares"].max()]
        weights = (spoken["targets"] * self.deviations)[:, : len(self.preparation.scale)]
        return Prediction.of(spoken["inputs"][:, BANDS:]).measures, self.preparation.mouth(weights)

    def _having(self, part: str) -> Clips | None:
        """Return the clips whose speech has "sound", or "phones", unless all are held out."""
        clips = self._clips.where(getattr(speech, part) for speech in self._clips.speeches)
        return None if self._valid.issuperset(clips.recordings) else clips

    def _examples(self, part: str, width: int, inputs: Iterable[Floats]) -> Records:
        """Store the clips that have `part`, for each of which `inputs` gives the input."""
        wanted = [getattr(speech, part) for speech in self._clips.speeches]
        clips = self._clips.where(wanted)

        def fields() -> Iterator[tuple[Any, ...]]:
            weights = compress(chain(*self._weights), wanted)
            for speech, frames, statics in zip(clips.speeches, inputs, weights, strict=True):
                phones = self._phones.numbers(speech) if speech.phones else -1
                yield frames, _with_deltas(statics) / self.deviations, frame_shares(speech), phones

        return self._store.kept(part, clips, frame_type(width, len(self.deviations)), fields())

    def _trainers(
        self,
        data: TrainingSet,
        clips: Clips,
        settings: DeepSettings,
        randoms: Sequence[np.random.Generator],
    ) -> list[NetworkTrainer]:
        """Make one for each generator, which also draws its validation clips from the examples."""
        sizes = self.deviations * np.tile(self.preparation.scale, 2).astype(np.float32)
        trainers = []
        for random in randoms:
            shares = training_shares(clips, self._valid, settings.held_out, random)
            own = TrainingSet(*divided(data.examples, shares), data.encoder, data.classes)
            trainers.append(NetworkTrainer(own, sizes, settings, random))
        return trainers
