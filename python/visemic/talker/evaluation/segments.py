"""Single trisemes within sentences: the rows of Arb's tables and figures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.formats.visemes import read_visemes
from visemic.mouth.visemes import trisemes
from visemic.talker.evaluation.measures import signals
from visemic.talker.evaluation.sentences import Sentence

EXAMPLES = 4
_CANDIDATES = 12


class Segment(NamedTuple):
    sentence: int
    triseme: str
    phone: str
    frames: list[int]
    """Those within the phone that were tracked; at least one."""


def spoken_segments(sentences: Sequence[Sentence]) -> list[Segment]:
    """Name trisemes by Arb's table. A phone that it lacks stands for itself."""
    table, segments = read_visemes(), []
    for number, sentence in enumerate(sentences):
        phones, times = sentence.recording.phones, sentence.tracked.times + 1e-6
        names = trisemes([table.viseme(phone.name) or phone.name for phone in phones])
        tracked = np.flatnonzero(sentence.tracked.tracked)
        spans = times[tracked].searchsorted([phone[1:] for phone in phones])
        for name, phone, (first, stop) in zip(names, phones, spans, strict=True):
            if first < stop and not phone.silent:
                segments.append(Segment(number, name, phone.name, tracked[first:stop].tolist()))
    return segments


def examples(segments: Sequence[Segment], sentences: Sequence[Sentence]) -> list[list[Segment]]:
    """Choose the most closed, a middling and the most open of the commonest trisemes.

    Only the tracked motion decides, so the choice cannot favour a talker.
    """
    groups: dict[str, list[Segment]] = {}
    for segment in segments:
        groups.setdefault(segment.triseme, []).append(segment)
    openings = [next(iter(signals(sentence.tracked).values())) for sentence in sentences]

    def opening(group: list[Segment]) -> float:
        return float(np.mean([openings[s.sentence][s.frames].mean() for s in group]))

    common = sorted(sorted(groups.values(), key=len, reverse=True)[:_CANDIDATES], key=opening)
    places = sorted({0, len(common) // 2, len(common) - 1}) if common else []
    return [common[place][:EXAMPLES] for place in places]
