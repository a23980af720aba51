"""The examples from which HInit and HRest train one model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Offsets, indices, ranges, starts_of
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trellis import Utterance

JOINED_FRAMES = 512
"""Short segments are joined into utterances of about this length, which fill the vectors."""


class Segments(NamedTuple):
    frames: Floats
    """Those of every segment, end to end."""
    lengths: Offsets

    @staticmethod
    def of(parts: Sequence[Floats]) -> Segments:
        return Segments(np.concatenate(parts), np.array(list(map(len, parts))))

    def at_least(self, length: int) -> Segments:
        if (keep := self.lengths >= length).all():
            return self
        return Segments(self.frames[keep.repeat(self.lengths)], self.lengths[keep])

    def shares(self, count: int) -> Offsets:
        """Cut each segment into `count` even parts, and return each frame's part."""
        times = ranges(0, self.lengths)
        return times * count // self.lengths.repeat(self.lengths)

    def utterances(self, model: ModelSet) -> Iterator[Utterance]:
        """Yield utterances that repeat the model, each time confined to one segment.

        A segment that may be too short for the model would take frames from the next, and a tee
        model would have an arc from each repeat to all later ones, so those stay alone.
        """
        starts, is_tee = starts_of(self.lengths), model.transition_matrix(0)[0, -1] > 0
        alone = is_tee | (self.lengths < len(model.model_states[0]))
        begins = alone | np.roll(alone, 1) | (np.diff(starts[:-1] // JOINED_FRAMES, prepend=-1) > 0)
        for first, last in pairwise([*np.flatnonzero(begins).tolist(), len(self.lengths)]):
            ends = indices(starts[first + 1 : last + 1] - starts[first])
            yield Utterance(self.frames[starts[first] : starts[last]], np.zeros_like(ends), ends)


def taken_apart(joined: Utterance) -> list[Utterance]:
    assert joined.ends is not None
    return [
        Utterance(part, joined.models[:1]) for part in np.split(joined.frames, joined.ends[:-1])
    ]
