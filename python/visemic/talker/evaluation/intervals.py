"""Confidence intervals by the percentile bootstrap, with sentences as the unit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles

DRAWS = 2000
CONFIDENCE = 0.95
FEWEST_SENTENCES = 5


class Estimate(NamedTuple):
    """A value and its confidence interval. Each is None where the data cannot give it."""

    value: float | None
    low: float | None = None
    high: float | None = None

    @staticmethod
    def of(draws: Doubles) -> Estimate:
        """Find the value and its interval, given an entry for each row of `resamplings`."""
        if np.isnan(draws[0]):
            return Estimate(None)
        resampled = draws[1:][~np.isnan(draws[1:])]
        if len(resampled) < DRAWS / 2:
            return Estimate(float(draws[0]))
        low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
        return Estimate(float(draws[0]), float(low), float(high))

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and self.low * self.high > 0


def resamplings(sentences: int) -> Doubles:
    """Return how often each draw holds each sentence. The first draw is the list itself.

    All talkers are measured on the same draws, which is what makes their differences paired.
    """
    draws = DRAWS if sentences >= FEWEST_SENTENCES else 0
    counts = np.random.default_rng(0).multinomial(sentences, [1 / sentences] * sentences, draws)
    return np.vstack([np.ones(sentences), counts])
