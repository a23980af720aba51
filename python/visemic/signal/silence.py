"""Where a recording is silent, judged by its level alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats, Mask, Offsets

BLOCK_RATE = 50
"""Blocks a second."""

# Levels are in decibels; 90 is full scale.
_FAINT, _CLEAR = 8, 16
"""Over the room tone. Faint sound counts only near clear sound, since room tone wavers."""
_UNDER_THE_PEAK = 20
"""Anything nearer to the peak is clear, however loud the room is."""
_INAUDIBLE, _BLANK = 55, 65
_LOUDEST_ROOM_TONE = 45
_LOUD_RANGE = 25
_CLICK_BLOCKS, _REACH_BLOCKS = 2, 10
_CONTEXT_BLOCKS, _BLANK_CONTEXT_BLOCKS = BLOCK_RATE, 8


class Levels(NamedTuple):
    """Each mask has a value for each block."""

    loud: Mask
    """Near the level of the loudest speech."""
    silent: Mask
    """Room tone or less. In doubt a block is not silent, so that no quiet word is lost."""
    blank: Mask
    """Digital silence, such as an editor or a noise gate leaves."""

    @staticmethod
    def of(samples: Floats, rate: int) -> Levels:
        levels = _decibels(samples, rate)
        peak = np.sort(levels)[-min(len(levels), 2 * _CLICK_BLOCKS)]
        blank = levels < max(peak - _BLANK, -10)
        if blank.all():
            return Levels(~blank, blank, blank)
        noise = np.percentile(levels[~blank], 10)
        if peak < min(noise + _CLEAR, _LOUDEST_ROOM_TONE):
            return Levels(np.zeros_like(blank), np.ones_like(blank), blank)
        faint, clear = (
            ~blank & (levels > max(min(noise + margin, peak - _UNDER_THE_PEAK), peak - _INAUDIBLE))
            for margin in (_FAINT, _CLEAR)
        )
        sound = faint & (_count_near(clear, _REACH_BLOCKS) > min(_CLICK_BLOCKS, len(levels) - 1))
        usual_peak = np.percentile(levels[sound], 90) if sound.any() else np.inf
        return Levels(sound & (levels > usual_peak - _LOUD_RANGE), ~sound, blank)

    def at(self, frames: int, rate: float) -> Levels:
        """Give the masks a value for each frame of an analysis."""
        blocks = (np.arange(frames) * BLOCK_RATE / rate).astype(int)
        return Levels(*(mask.take(blocks, mode="clip") for mask in self))

    @property
    def near_sound(self) -> Mask:
        """The sound and the silence that can matter to it. With no sound, it is the start."""
        sound = ~self.silent if not self.silent.all() else np.arange(len(self.silent)) == 0
        near, nearer = (_count_near(sound, n) > 0 for n in (_CONTEXT_BLOCKS, _BLANK_CONTEXT_BLOCKS))
        return np.where(self.blank, nearer, near)


def true_runs(mask: Mask) -> Offsets:
    """Return a row with the start and the end of each run of true values."""
    return np.flatnonzero(np.diff(np.r_[False, mask, False])).reshape(-1, 2)


def _decibels(samples: Floats, rate: int) -> Doubles:
    """Return each block's level. Blocks are short, so their variance leaves out any rumble."""
    size = rate // BLOCK_RATE
    padded = np.pad(samples, (0, -len(samples) % size)) if len(samples) else np.zeros(size)
    variances = padded.reshape(-1, 4, size // 4).var(axis=2).mean(axis=1, dtype=float)
    return np.asarray(10 * np.log10(variances + 1e-6))


def _count_near(mask: Mask, reach: int) -> Offsets:
    totals, places = np.r_[0, mask.cumsum()], np.arange(len(mask))
    return np.asarray(
        totals[(places + reach + 1).clip(0, len(mask))] - totals[(places - reach).clip(0)]
    )
