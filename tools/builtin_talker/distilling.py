"""The teachers, which label speech that has no picture, and the two networks that learn from it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from builtin_talker.fitting import Example, Pool, fitted, sigmoid
from builtin_talker.scenes import Sampler, Scene
from visemic.arrays import Floats
from visemic.mdn.network import Architecture, Network
from visemic.talker.pretrained import causal
from visemic.talker.pretrained.hub import WIDTH
from visemic.talker.pretrained.outputs import LIPS, NAMES, OUTPUTS, SHUT
from visemic.talker.pretrained.whisper import Encoder

_WINDOW, _MARGIN = 400, 25
_FEATURE_GAIN = 4
"""This gives the encoder's features a deviation of about 1."""
_CAUSAL = Architecture(causal.INPUTS, 128, OUTPUTS, (1,) * causal.LOOK_AHEAD + (-2, -4, -8, -16))


def encoded(encoder: Encoder, scene: Scene) -> Example:
    count = -(-len(scene.targets) // (_WINDOW - 2 * _MARGIN))
    parts = []
    for first, last in pairwise(np.linspace(0, len(scene.targets), count + 1).astype(int)):
        start = max(first - _MARGIN, 0)
        features = encoder.features(scene.powers[2 * start : 2 * (last + _MARGIN)])
        parts.append(features[first - start : last - start])
    return np.vstack(parts).astype(np.float16), scene.targets


def encoded_scenes(encoder: Encoder, sampler: Sampler, count: int) -> list[Example]:
    scenes = (sampler.scene(_WINDOW) for _ in range(count))
    return [(encoder.features(powers).astype(np.float16), targets) for powers, targets in scenes]


def _centred(features: Floats) -> Floats:
    return _FEATURE_GAIN * (features - features.mean(axis=0, dtype=np.float32))


def teacher(
    kinds: Sequence[tuple[Sequence[Example], int]], dilations: tuple[int, ...], seed: int
) -> Network:
    """Train on features less their speaker's mean. Each kind gives so many examples to a batch."""
    random = np.random.default_rng(seed)
    pools = [(Pool([(_centred(x).astype("f2"), y) for x, y in kind]), n) for kind, n in kinds]

    def batch() -> list[Example]:
        return [pool.draw(100, 0.3, random) for pool, count in pools for _ in range(count)]

    shape = Architecture(WIDTH, 96, OUTPUTS, dilations)
    return fitted(shape, batch, 400, random, decay=0.5, dropout=0.2)


def labelled(teachers: Sequence[Network], example: Example) -> Floats:
    """Return the targets, completed by the teachers. Aligned phones are averaged with theirs."""
    features, targets = example
    inputs, guesses = _centred(features)[:, None], targets.copy()
    outputs = np.mean([network.outputs(inputs)[:, 0] for network in teachers], axis=0)
    guesses[:, LIPS], guesses[:, SHUT] = outputs[:, LIPS], sigmoid(outputs[:, SHUT])
    guesses[:, NAMES] = softmax(outputs[:, NAMES], axis=1)
    completed = np.where(np.isnan(targets), guesses, targets)
    completed[:, NAMES] = (completed[:, NAMES] + guesses[:, NAMES]) / 2
    return completed


def causal_network(sampler: Sampler, steps: int) -> Network:
    random = np.random.default_rng(0)

    def example() -> Example:
        scene, normaliser = sampler.scene(175), causal.Normaliser()
        if random.random() < 0.6:  # most sound is not at the start of its recording
            normaliser.inputs(scene.powers[::-1][:300:3])
        return normaliser.inputs(scene.powers), scene.targets

    return fitted(
        _CAUSAL, lambda: [example() for _ in range(10)], steps, random, decay=0.1, dropout=0.04
    )
