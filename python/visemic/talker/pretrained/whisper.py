"""The first layers of Whisper's speech encoder (Radford and others, 2022)."""

from typing import NamedTuple

import numpy as np

from visemic._kernels import neural
from visemic.arrays import Floats
from visemic.talker.pretrained.spectrogram import level

_USUAL_LEVEL, _FLOOR = 3.0, 1e-6
"""Band powers are scaled to this level, which is that of an ordinary recording, and floored."""


class Encoder(NamedTuple):
    weights: dict[str, Floats]
    """Under their names in the published model, less `model.encoder.`."""
    layers: int

    def features(self, powers: Floats) -> Floats:
        """Encode up to 30 s of band powers, giving every layer's output for every two frames."""
        logs = np.log10(powers * np.float32(_USUAL_LEVEL / level(powers)) + np.float32(_FLOOR))
        return neural.whisper_features(self.weights, self.layers, (logs + 4) / 4)
