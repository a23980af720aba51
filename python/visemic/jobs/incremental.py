"""HVite -K and -j: estimating each speaker's transform from what has been recognised."""

from __future__ import annotations

from visemic.arrays import Floats, Indices
from visemic.formats.transform_writer import format_transform
from visemic.hmm.adaptation.estimating import Estimator
from visemic.hmm.adaptation.transforms import Transform
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trellis import Trellis, TrellisOptions, Utterance
from visemic.jobs.adapt import NewTransforms
from visemic.jobs.speakers import Speakers


class IncrementalAdaptation:
    """Adapts to the speaker of `file`."""

    def __init__(self, speakers: Speakers, new: NewTransforms, undefined: float, file: str) -> None:
        self._speakers, self._new = speakers, new
        self._options = TrellisOptions(undefined=undefined)
        self._name = new.naming.transform_for(file)
        self._parent, self._unadapted = speakers.trained(file)
        self._estimator = Estimator(new.tied(speakers), new.options)
        self._sums = self._estimator.accumulators(self._unadapted)
        self.models: ModelSet = speakers.aligning(file)
        """What the next utterance is recognised with."""

    def add(self, frames: Floats, recognised: Indices) -> None:
        """Learn from an utterance and the physical models that were recognised in it."""
        trellis = Trellis(self.models, self._options, self._sums, self._unadapted)
        trellis.run([Utterance(frames, recognised)])

    def renew(self) -> None:
        """Apply what has been learnt so far to `models`."""
        self.models = self._speakers.under(self._transform())[1]

    def saved(self) -> tuple[str, bytes]:
        """Return the path and content of the transform, estimated from all the utterances."""
        style = self._new.style.for_models(self._unadapted)
        return self._new.path(self._name), format_transform(self._transform(), style)

    def _transform(self) -> Transform:
        return self._estimator.estimate(self._unadapted, self._sums, self._name, self._parent)
