"""The first layers of Whisper's speech encoder (Radford and others, 2022)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats
from visemic.talker.pretrained.spectrogram import level

_HEAD_SIZE = 64
_USUAL_LEVEL, _FLOOR = 3.0, 1e-6
"""Band powers are scaled to this level, which is that of an ordinary recording, and floored."""


class Encoder(NamedTuple):
    weights: Mapping[str, Floats]
    """Under their names in the published model, less `model.encoder.`."""
    layers: int

    def features(self, powers: Floats) -> Floats:
        """Encode up to 30 s of band powers, giving every layer's output for every two frames."""
        logs = np.log10(powers * np.float32(_USUAL_LEVEL / level(powers)) + np.float32(_FLOOR))
        x = _gelu(self._convolved((logs + 4) / 4, "conv1", 1))
        x = _gelu(self._convolved(x, "conv2", 2))
        x += self.weights["embed_positions.weight"][: len(x)]
        outputs = []
        for layer in range(self.layers):
            name = f"layers.{layer}."
            x += self._attended(self._normalised(x, name + "self_attn_layer_norm"), name)
            hidden = self._linear(self._normalised(x, name + "final_layer_norm"), name + "fc1")
            x += self._linear(_gelu(hidden), name + "fc2")
            outputs.append(x.copy())
        return np.hstack(outputs)

    def _linear(self, x: Floats, name: str) -> Floats:
        matrix = self.weights[f"{name}.weight"]
        y: Floats = x @ matrix.reshape(len(matrix), -1).T
        y += self.weights.get(f"{name}.bias", 0)
        return y

    def _convolved(self, x: Floats, name: str, stride: int) -> Floats:
        taps = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)
        return self._linear(taps[::stride].reshape(-1, 3 * x.shape[1]), name)

    def _normalised(self, x: Floats, name: str) -> Floats:
        y: Floats = x - x.mean(axis=1, keepdims=True)
        y /= np.sqrt(np.einsum("tc,tc->t", y, y)[:, None] / x.shape[1] + 1e-5)
        y *= self.weights[f"{name}.weight"]
        y += self.weights[f"{name}.bias"]
        return y

    def _attended(self, x: Floats, layer: str) -> Floats:
        queries, keys, values = (self._linear(x, f"{layer}self_attn.{p}_proj") for p in "qkv")
        queries /= math.sqrt(_HEAD_SIZE)
        for first in range(0, x.shape[1], _HEAD_SIZE):  # one head's scores fit in the cache
            head = slice(first, first + _HEAD_SIZE)
            scores = queries[:, head] @ keys[:, head].T
            scores -= scores.max(axis=1, keepdims=True)
            np.exp(scores.clip(-30, 0, out=scores), out=scores)  # subnormal numbers are slow
            values[:, head] = scores @ values[:, head] / scores.sum(axis=1, keepdims=True)
        return self._linear(values, f"{layer}self_attn.out_proj")


def _gelu(x: Floats) -> Floats:
    """Apply the tanh form of GELU in place."""
    gate = x * x
    gate *= 0.0356774
    gate += 0.7978846
    gate *= x
    np.tanh(gate, out=gate)
    gate += 1
    x *= gate
    x *= 0.5
    return x
