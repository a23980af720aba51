"""Arb's experiment: only the trisemes that training never saw are generated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Mask
from visemic.errors import VisemicError
from visemic.mouth.motion import Motion, interpolate
from visemic.parallel.passes import reported
from visemic.report import Reporter
from visemic.talker.evaluation.segments import Segment
from visemic.talker.evaluation.sentences import Sentence, System
from visemic.talker.triseme.gaps import fill_unseen


class FilledSentence(NamedTuple):
    sentence: Sentence
    gaps: list[Segment]
    hidden: Mask
    """The frames of the gaps."""
    generated: list[Motion]
    """One for each talker: the recording, with the gaps replaced."""
    straight: Motion


def filled_sentences(
    systems: Sequence[System], sentences: Sequence[Sentence], reporter: Reporter
) -> list[FilledSentence]:
    """Return the sentences that have a triseme which none of the talkers saw."""
    made = (_filled(systems, sentence, reporter) for sentence in sentences)
    filled = [
        f for f in reported(made, "Filling unseen trisemes", len(sentences), reporter) if f.gaps
    ]
    if not filled:
        cause = "every triseme of these sentences was seen in training, so there is nothing to fill"
        raise VisemicError(cause, remedy="List other sentences, or leave out `fill_unseen`.")
    return filled


def _filled(systems: Sequence[System], sentence: Sentence, reporter: Reporter) -> FilledSentence:
    fills = [
        fill_unseen(system.talker, sentence.recording, alone=True, reporter=reporter)
        for system in systems
    ]
    shared = set.intersection(*({gap.frames for gap in fill.gaps} for fill in fills))
    recorded, tracked = sentence.tracked, sentence.tracked.tracked
    gaps, hidden, straight = [], np.zeros(len(tracked), bool), recorded.values.copy()
    known = np.flatnonzero(tracked)
    for gap in fills[0].gaps:
        frames = [frame for frame in gap.frames if tracked[frame]]
        if frames and gap.frames in shared:
            gaps.append(Segment(0, gap.triseme, gap.phone.name, frames))
            hidden[frames] = True
            first, stop = known.searchsorted([frames[0], frames[-1] + 1])
            sides = [*known[:first][-1:], *known[stop:][:1]]
            times, values = recorded.times, recorded.values
            straight[frames] = interpolate(times[frames], times[sides], values[sides])
    made = [fill.motion.select(recorded.columns).values for fill in fills]
    motions = [
        recorded._replace(values=np.where(hidden[:, None], m, recorded.values)) for m in made
    ]
    return FilledSentence(sentence, gaps, hidden, motions, recorded._replace(values=straight))
