"""From a corpus's clips to the networks that are to learn from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

from visemic.arrays import Floats
from visemic.parallel.spill import Lazy
from visemic.report import Reporter
from visemic.talker.corpus.clips import Clips
from visemic.talker.corpus.covariance import covariance_of
from visemic.talker.deep.batches import Task, frame_shares, frame_type
from visemic.talker.deep.hearing import BANDS, Hearing
from visemic.talker.deep.reading import Reading
from visemic.talker.deep.settings import DeepSettings
from visemic.talker.deep.training import Apprentice
from visemic.talker.deep.windows import RATE, THINNING
from visemic.talker.method import TrainingData
from visemic.talker.neural.examples import Store, divided, training_shares, with_dynamics
from visemic.talker.neural.records import Records
from visemic.talker.shapes.preparation import Preparing, prepare

_STEPS_FOR_A_SECOND, _GROWTH = 10, 0.7
"""A corpus twelve times as long gets nearly six times the steps."""
_WIDE_DELTA = [-0.5, *[0] * (2 * THINNING - 1), 0.5]
"""The delta window of the motion's frames, among the input's."""

_with_deltas = partial(with_dynamics, windows=[[1], _WIDE_DELTA])


class Course:
    """The training clips and then those of --valid, with their targets."""

    def __init__(
        self,
        data: TrainingData,
        settings: DeepSettings,
        reading: Reading,
        folder: Path,
        reporter: Reporter,
    ) -> None:
        preparing = Preparing(components=settings.components, cutoff=0, rate=RATE)
        clips = data.clips
        self.preparation, weights = prepare(clips, preparing)
        deviations = covariance_of(Lazy(_with_deltas, weights)).deviations
        self.spread = (deviations + 1e-9).astype(np.float32)
        """The targets times this are the preparation's weights, and their deltas."""
        seconds = sum(speech.duration for speech in clips.speeches)
        steps = settings.steps or round(_STEPS_FOR_A_SECOND * seconds**_GROWTH)
        self._settings, self._reading = settings.model_copy(update={"steps": steps}), reading
        self._clips, self._valid = clips + data.valid, frozenset(data.valid.recordings)
        self._weights = weights, self.preparation.targets(data.valid, preparing)
        self._store = Store(folder, data.work, reporter, RATE, (preparing, reading))

    def listeners(self, random: np.random.Generator) -> tuple[Hearing, list[Apprentice]]:
        settings, store = self._settings, self._store
        if not settings.audio_networks or not (clips := self._having("sound")):
            return Hearing(np.zeros(BANDS, np.float32)), []
        step = "Analysing the sound"
        powers = store.work.analyse(Hearing.frames, clips.speeches, step, store.reporter)
        examples = self._examples("sound", BANDS, powers)
        training = examples[: sum(name not in self._valid for name in clips.recordings)]
        hearing = Hearing.fitted((rows["cues"] for rows in training), settings.disturbed)
        classes = len(self._reading.names) if settings.phone_task else 0
        task = Task(examples, examples[:0], hearing, classes)
        randoms = random.spawn(settings.audio_networks)
        return hearing, self._apprentices(task, clips, settings, randoms)

    def readers(self, random: np.random.Generator) -> list[Apprentice]:
        settings, reading = self._settings, self._reading
        if not settings.phone_networks or not (clips := self._having("phones")):
            return []
        examples = self._examples("phones", reading.width, map(reading.frames, clips.speeches))
        changes = {"steps": -(-settings.steps // 2), "weight_decay": settings.weight_decay / 4}
        task, randoms = (
            Task(examples, examples[:0], reading, 0),
            random.spawn(settings.phone_networks),
        )
        return self._apprentices(task, clips, settings.model_copy(update=changes), randoms)

    def _having(self, part: str) -> Clips | None:
        """Return the clips whose speech has "sound", or "phones", unless all are --valid's."""
        clips = self._clips.where(getattr(speech, part) for speech in self._clips.speeches)
        return None if self._valid.issuperset(clips.recordings) else clips

    def _examples(self, part: str, width: int, cues: Iterable[Floats]) -> Records:
        """Store the clips that have `part`, for each of which `cues` gives the input."""
        wanted = [getattr(speech, part) for speech in self._clips.speeches]
        clips = self._clips.where(wanted)

        def fields() -> Iterator[tuple[Any, ...]]:
            weights = compress(chain(*self._weights), wanted)
            for speech, frames, statics in zip(clips.speeches, cues, weights, strict=True):
                phones = self._reading.numbers(speech) if speech.phones else -1
                yield frames, _with_deltas(statics) / self.spread, frame_shares(speech), phones

        return self._store.kept(part, clips, frame_type(width, len(self.spread)), fields())

    def _apprentices(
        self,
        task: Task,
        clips: Clips,
        settings: DeepSettings,
        randoms: Sequence[np.random.Generator],
    ) -> list[Apprentice]:
        """Make one for each generator, which also draws its validation clips from the examples."""
        sizes = self.spread * np.tile(self.preparation.scale, 2).astype(np.float32)
        apprentices = []
        for random in randoms:
            shares = training_shares(clips, self._valid, settings.held_out, random)
            own = Task(*divided(task.examples, shares), task.sense, task.classes)
            apprentices.append(Apprentice(own, sizes, settings, random))
        return apprentices
