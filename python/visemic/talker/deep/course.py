"""From a corpus's clips to the networks that are to learn from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Indices
from visemic.mouth.motion import frame_times
from visemic.report import Reporter
from visemic.talker.clips import Clip
from visemic.talker.deep.examples import Example, Sense, Task, frame_shares
from visemic.talker.deep.reading import Reading
from visemic.talker.deep.settings import DeepSettings
from visemic.talker.deep.training import Apprentice
from visemic.talker.deep.windows import RATE, THINNING
from visemic.talker.method import TrainingData
from visemic.talker.networks import divided, training_shares, with_dynamics
from visemic.talker.preparation import Preparation, Preparing, prepare

_STEPS_FOR_A_SECOND, _GROWTH = 10, 0.7
"""A corpus twelve times as long gets nearly six times the steps."""
_WIDE_DELTA = [-0.5, *[0] * (2 * THINNING - 1), 0.5]
"""The delta window of the motion's frames, among the input's."""


class Course(NamedTuple):
    """The training and validation clips, with their targets."""

    clips: list[Clip]
    targets: list[Floats]
    spread: Floats
    """The targets times this are the preparation's weights, and their deltas."""
    preparation: Preparation
    valid: frozenset[str]
    settings: DeepSettings

    @staticmethod
    def of(data: TrainingData, settings: DeepSettings, reporter: Reporter) -> Course:
        preparing = Preparing(components=settings.components, cutoff=0, rate=RATE)
        preparation, clips, weights = prepare(data.clips, preparing, reporter)
        features = [with_dynamics(part, [[1], _WIDE_DELTA]) for part in weights]
        spread = (np.concatenate(features).std(axis=0) + 1e-9).astype(np.float32)
        for part in preparation.targets(data.valid, preparing):
            features.append(with_dynamics(part, [[1], _WIDE_DELTA]))
        seconds = sum(clip.speech.duration for clip in clips)
        steps = settings.steps or round(_STEPS_FOR_A_SECOND * seconds**_GROWTH)
        return Course(
            [*clips, *data.valid],
            [(part / spread).astype(np.float32) for part in features],
            spread,
            preparation,
            frozenset(clip.recording for clip in data.valid),
            settings.model_copy(update={"steps": steps}),
        )

    @property
    def training_count(self) -> int:
        """How many of the clips, from the first, are not those of --valid."""
        return sum(clip.recording not in self.valid for clip in self.clips)

    def having(self, part: str) -> Course:
        """Keep the clips whose speech has "sound", or "phones": none if only --valid's have."""
        kept = [i for i, clip in enumerate(self.clips) if getattr(clip.speech, part)]
        kept = kept if kept and kept[0] < self.training_count else []
        return self._replace(
            clips=[self.clips[i] for i in kept], targets=[self.targets[i] for i in kept]
        )

    def apprentices(
        self,
        sense: Sense,
        frames: Sequence[Floats],
        randoms: Sequence[np.random.Generator],
        named: Reading | None = None,
    ) -> list[Apprentice]:
        """Make one for each generator. `named` has the phones of the second task."""
        examples = [
            Example(cues, targets, frame_shares(clip.speech), _phones(clip, named))
            for clip, cues, targets in zip(self.clips, frames, self.targets, strict=True)
        ]
        sizes = self.spread * np.tile(self.preparation.scale, 2).astype(np.float32)
        apprentices = []
        for random in randoms:
            shares = training_shares(self.clips, self.valid, self.settings.held_out, random)
            task = Task(*divided(examples, shares), sense, len(named.names) if named else 0)
            apprentices.append(Apprentice(task, sizes, self.settings, random))
        return apprentices


def _phones(clip: Clip, named: Reading | None) -> Indices:
    if named and clip.speech.phones:
        return named.numbers(clip.speech)
    return np.full(len(frame_times(clip.speech.duration, RATE)), -1, np.int32)
