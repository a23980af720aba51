"""Comparing filmed lips with the lips that the built-in talker makes for their sound."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from visemic.arrays import Doubles, Mask
from visemic.footage.takes.people import widened
from visemic.mouth.contours import mouth_size
from visemic.mouth.motion import Motion

LAGS = np.arange(-100, 101) / 100
_LAG_COST = 0.1
"""Taken from the correlation for each second of lag, since syllables recur."""
_DRIFT_SECONDS = 0.25
_LEAST_CORRELATION = 0.25
_CHANCE = 0.65
"""Unrelated lips reach about this correlation at their best lag in one second, and less in more."""
_STILL_SECONDS, _UNRELATED_SECONDS, _MARGIN = 1.5, 4.0, 0.5
_BRIEF = 0.16
"""A mismatch must hold for these seconds on each side, since a breath can cause a short one."""
_STILL, _UNRELATED, _SPEAKING = 0.2, 0.3, 0.25
"""Shares of the take's usual movement, correlation and predicted movement."""


class Agreement(NamedTuple):
    lag: float
    """How many seconds late the lips are."""
    correlation: float
    off_screen: Mask
    """The frames in which there is speech that these lips do not follow."""
    speaking: Mask
    """The frames in which there is speech that they do follow."""


def fit(lips: Motion, usable: Mask, predicted: Motion) -> Agreement:
    """Find the lag at which the usable frames best match the prediction, and where they do not."""
    period, times = max(lips.period, 1e-3), lips.times
    tracked = _movement(mouth_size(lips)[:, 0], usable, period)
    opening = mouth_size(predicted)[:, 0]

    def heard(lag: float) -> Doubles:
        return _movement(np.interp(times - lag, predicted.times, opening), usable, period)

    scores = np.array([_cosine(tracked, heard(lag)) for lag in LAGS])
    best = int((scores - _LAG_COST * np.abs(LAGS)).argmax())
    lag, correlation = float(LAGS[best]), float(scores[best])
    chance = _CHANCE / np.sqrt(max(usable.sum() * period, period))
    if correlation < max(_LEAST_CORRELATION, chance):
        return Agreement(0.0, correlation, usable, np.zeros_like(usable))
    return Agreement(lag, correlation, *_stretches(tracked, heard(lag), usable, period))


def _cosine(first: Doubles, second: Doubles) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))


def _movement(values: Doubles, usable: Mask, period: float) -> Doubles:
    """Take out slow changes, such as a smile. Frames that are not usable give 0."""
    known, sigma = np.where(usable, values, 0), _DRIFT_SECONDS / period
    total, weight = gaussian_filter1d(np.array([known, usable], float), sigma)
    return np.where(usable, known - total / (weight + 1e-9), 0)


def _stretches(tracked: Doubles, heard: Doubles, usable: Mask, period: float) -> tuple[Mask, Mask]:
    """Lips that are still during speech show quickly, and lips that say something else slowly."""
    products = np.array([tracked * heard, heard**2, tracked**2])
    both, predicted, seen = products[:, usable].mean(axis=1)
    near, far = (
        uniform_filter1d(products, max(1, round(seconds / period)), mode="constant").clip(1e-15)
        for seconds in (_STILL_SECONDS, _UNRELATED_SECONDS)
    )
    has_speech = near[1] > _SPEAKING * predicted
    is_still = near[0] / near[1] < _STILL * both / predicted
    is_unrelated = far[0] / np.sqrt(far[1] * far[2]) < _UNRELATED * both / np.sqrt(predicted * seen)
    lasting = ~widened(~(has_speech & (is_still | is_unrelated)), _BRIEF, period)
    off_screen = widened(lasting, _BRIEF + _MARGIN, period) & usable
    return off_screen, has_speech & usable & ~off_screen
