"""Whether a recording sounds like those that a network learnt from, by its mean spectrum."""

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.talker.speech import Speech

_PAUSE_SHARES, _LIMITS = (0.1, 0.35), (0.53, 0.36)
"""The distance that one voice seldom passes. It is known better if the recording has pauses."""
_SHRINKAGE = 0.05
_RECORDING_DOUBT, _TRAINING_DOUBT = 0.5, 6.5
"""The mean of so few seconds of speech is itself uncertain by one unit of distance."""


def sounds_familiar(cepstra: Floats | Doubles, speech: Speech, training_seconds: float) -> bool:
    """Judge frames of cepstra, given less their mean in training and in units of their deviation.

    The distance is Mahalanobis's under the recording's own covariance, so that the directions in
    which words and pauses move the mean count little.
    """
    levels = speech.levels().at(len(cepstra), len(cepstra) / speech.duration)
    if levels.loud.sum() < 2:
        return True
    covariance = np.cov(cepstra.T) + _SHRINKAGE * np.eye(cepstra.shape[1])
    offset = cepstra[levels.loud].mean(axis=0)
    distance = np.sqrt((offset * np.linalg.solve(covariance, offset)).mean())
    limit = np.interp(levels.silent[~levels.blank].mean(), _PAUSE_SHARES, _LIMITS)
    doubts = _RECORDING_DOUBT / speech.duration, _TRAINING_DOUBT / max(training_seconds, 1)
    return bool(distance <= np.linalg.norm([limit, *doubts]))
