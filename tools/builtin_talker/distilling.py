"""The teachers, which label speech that has no picture, and the networks that learn from it."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from builtin_talker.fitting import Example, Pool, fitted, sigmoid
from builtin_talker.scenes import Sampler, Scene
from visemic.arrays import Floats
from visemic.mdn.network import Architecture, Network
from visemic.talker.pretrained import causal
from visemic.talker.pretrained.hub import FEATURES, WIDTH
from visemic.talker.pretrained.outputs import LIPS, NAMES, OUTPUTS, SHUT
from visemic.talker.pretrained.predictor import head_inputs
from visemic.talker.pretrained.spectrogram import level
from visemic.talker.pretrained.whisper import Encoder

Kinds = Sequence[tuple[Sequence[Example], int]]
"""Sets of examples, each with the number that it gives to a batch."""

_WINDOW, _MARGIN = 400, 25
_FEATURE_GAIN = 4
"""This gives the encoder's features a deviation of about 1."""
_TEACHER_DILATIONS = (1, 2, 4), (1, 2, 4, 8), (1, 1, 2)
_HEAD_DILATIONS = (1, 2, 4, 8), (1, 2, 4, 1), (1, 3, 9, 2)
_CAUSAL = Architecture(causal.INPUTS, 128, OUTPUTS, (1,) * causal.LOOK_AHEAD + (-2, -4, -8, -16))


def encoded(encoder: Encoder, scene: Scene) -> Example:
    count = -(-len(scene.targets) // (_WINDOW - 2 * _MARGIN))
    parts = []
    for first, last in pairwise(np.linspace(0, len(scene.targets), count + 1).astype(int)):
        start = max(first - _MARGIN, 0)
        features = encoder.features(scene.powers[2 * start : 2 * (last + _MARGIN)])
        parts.append(features[first - start : last - start])
    return np.vstack(parts).astype(np.float16), scene.targets


def for_heads(encoder: Encoder, scene: Scene) -> Example:
    loudness = scene.powers[::2].sum(axis=1) / level(scene.powers)
    inputs = head_inputs(encoded(encoder, scene)[0].astype(np.float32), loudness)
    return inputs.astype(np.float16), scene.targets


def _centred(features: Floats) -> Floats:
    last = features[:, -WIDTH:]
    return _FEATURE_GAIN * (last - last.mean(axis=0, dtype=np.float32))


def _batches(kinds: Kinds, random: np.random.Generator) -> Callable[[], list[Example]]:
    pools = [(Pool(examples), count) for examples, count in kinds]
    return lambda: [pool.draw(100, 0.3, random) for pool, count in pools for _ in range(count)]


def teacher(kinds: Kinds, number: int) -> Network:
    """Train on the encoder's second layer, less each speaker's mean."""
    centred = [([(_centred(x).astype("f2"), y) for x, y in kind], n) for kind, n in kinds]
    shape = Architecture(WIDTH, 96, OUTPUTS, _TEACHER_DILATIONS[number])
    random = np.random.default_rng(number)
    return fitted(shape, _batches(centred, random), 400, random, decay=0.5, dropout=0.2)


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


def from_rig(guessed: Floats, rig: Floats) -> Floats:
    """Replace the guessed opening and width by the mixes of a rig's channels that match best."""
    rig = rig - rig.mean(axis=0)
    gram = rig.T @ rig + 1e-4 * len(rig) * np.eye(rig.shape[1])
    found = rig @ np.linalg.solve(gram, rig.T @ guessed[:, :2])
    found /= found.std(axis=0)
    found[:, 0] = (found[:, 0] - np.percentile(found[:, 0], 2)).clip(0)
    return np.hstack([found, guessed[:, 2:]], dtype=np.float32)


def head(kinds: Kinds, number: int) -> Network:
    shape = Architecture(FEATURES, 72, OUTPUTS, _HEAD_DILATIONS[number])
    random = np.random.default_rng(number)
    return fitted(shape, _batches(kinds, random), 700, random, decay=0.3, dropout=0.1)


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
