"""The pauses in a recording, which models are spared and in which the mouth rests.

Methods normalise by a recording's mean, so a long silence would change the speech next to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Mask
from visemic.mouth.articulation import ease
from visemic.mouth.motion import Motion
from visemic.mouth.phones import SILENCE, Phone, without_gaps
from visemic.signal.silence import BLOCK_RATE, true_runs
from visemic.talker.speech import Speech

_SOUND_RATE = 16_000
_SETTLING = 0.15
"""The seconds in which the lips come to rest."""


class _RestRule(NamedTuple):
    """In seconds. People seldom close their mouth in a short pause between words."""

    shortest: float
    shortest_at_an_end: float
    margin: float
    """The lips are left alone for so long on each side of speech."""


_IN_ROOM_TONE = _RestRule(1.0, 0.4, 0.15)
_IN_BLANKS = _RestRule(0.4, 0.1, 0.04)
"""Nobody is drawing breath in digital silence."""


class Pauses(NamedTuple):
    resting: Mask
    """For each block of the sound, whether the mouth rests or is coming to rest."""
    kept: Mask

    @staticmethod
    def of(speech: Speech) -> Pauses:
        """Find the pauses in the sound. There is none where `speech.phones` has speech."""
        levels = speech.levels()
        silent = levels.silent.copy()
        for phone in speech.phones:
            silent[int(phone.start * BLOCK_RATE) : int(phone.end * BLOCK_RATE) + 1] &= phone.silent
        resting = _resting(silent, _IN_ROOM_TONE) | _resting(silent & levels.blank, _IN_BLANKS)
        return Pauses(resting, levels._replace(silent=silent).near_sound)

    @staticmethod
    def none() -> Pauses:
        return Pauses(np.zeros(1, bool), np.ones(1, bool))

    def shortened(self, speech: Speech) -> Speech:
        """Cut the middle out of each long pause in the sound and the phones."""
        if self.kept.all():
            return speech
        samples = speech.samples(_SOUND_RATE)
        kept = self.kept.repeat(_SOUND_RATE // BLOCK_RATE)[: len(samples)]
        short = speech.with_samples(samples[kept], _SOUND_RATE)
        moved = [Phone(name, *self.short_times(np.array(span))) for name, *span in speech.phones]
        duration = float(self.short_times(np.array(speech.duration)))
        return short._replace(
            duration=duration, phones=without_gaps(moved, duration) if moved else ()
        )

    def short_times(self, times: Doubles) -> Doubles:
        """Turn times in the recording into times in the shortened one."""
        cut = np.r_[0, (~self.kept).cumsum()]
        return times - np.interp(times * BLOCK_RATE, np.arange(len(cut)), cut) / BLOCK_RATE

    def restored(self, phones: Sequence[Phone]) -> list[Phone]:
        """Move phones from the shortened recording to the whole one."""
        starts = np.flatnonzero(self.kept)
        spans = np.array([phone[1:] for phone in phones]).reshape(-1, 2)
        blocks = (spans * BLOCK_RATE + [1e-6, -1e-6]).astype(int).clip(0, len(starts) - 1)
        spans = spans + (starts[blocks] - blocks) / BLOCK_RATE
        return [Phone(p.name, *span) for p, span in zip(phones, spans.tolist(), strict=True)]

    def restored_articulation(self, articulation: Motion) -> Motion:
        """Move it from the shortened recording to the whole one, and let it rest in the pauses."""
        times = np.arange(len(self.kept) + 1) / BLOCK_RATE
        values = articulation.at(self.short_times(times)).values
        values += self.rest(times)[:, None] * (np.isin(articulation.columns, SILENCE) - values)
        return Motion(articulation.columns, times, values)

    def silenced(self, phones: Sequence[Phone], duration: float) -> list[Phone]:
        """Take out of some phones whatever was found where the mouth rests."""
        if not phones:
            return []
        rests, spoken = self._rests(), []
        for name, start, end in phones:
            for first, last in rests[(rests[:, 0] < end) & (start < rests[:, 1])].tolist():
                spoken.append(Phone(name, start, max(first, start)))
                start = min(last, end)
            spoken.append(Phone(name, start, end))
        return without_gaps(spoken, duration) or [Phone(SILENCE, 0, duration)]

    def rest(self, times: Doubles) -> Doubles:
        """Return how far the mouth has come to rest at each time, from 0 to 1."""
        weights = np.zeros(len(times))
        for first, last in self._rests():
            inside = slice(*times.searchsorted([first, last]))
            depth = np.minimum(times[inside] - first, last - times[inside])
            weights[inside] = ease(depth / _SETTLING)
        return weights

    def _rests(self) -> Doubles:
        runs = true_runs(self.resting)
        return np.where(runs == [0, len(self.resting)], [-np.inf, np.inf], runs / BLOCK_RATE)


def _resting(silent: Mask, rule: _RestRule) -> Mask:
    resting, margin = np.zeros_like(silent), round(rule.margin * BLOCK_RATE)
    for first, last in true_runs(silent).tolist():
        is_first, is_last = first == 0, last == len(silent)
        shortest = rule.shortest_at_an_end if is_first or is_last else rule.shortest
        if last - first >= shortest * BLOCK_RATE or (is_first and is_last):
            resting[first + margin * (not is_first) : last - margin * (not is_last)] = True
    return resting
