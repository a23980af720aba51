"""How likely each phone is at each frame, under PocketSphinx's acoustic and phone models.

PocketSphinx's own phone search gives one path, and is slow if it uses context. Here a phone's first
two states know the phone before, and its last state the phone after. That leaves an array of
(states, phones, neighbours) for each frame, which forward-backward can sum over exactly.
"""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Offsets
from visemic.formats.sphinx import (
    GAUSSIANS,
    LOG_STEP,
    STATES,
    STREAMS,
    SphinxModel,
    model_folder,
    read_model,
)

_ACOUSTIC_SCALE = 0.25
"""Frames overlap, so their evidence is discounted."""
_DELTA_SCALE = 0.85
"""Damped deltas suit clipped and synthetic speech better."""
_BLOCK, _MARGIN = 500, 40
_RAREST = 1e-5
_SIDES = ("left", "left", "right")


class PhoneLoop(NamedTuple):
    phones: list[str]
    terms: Floats
    """Turns (x, x squared, 1) into log densities: (streams, 2 x cepstra + 1, all Gaussians)."""
    weights: Floats
    """Shape (phones, streams, Gaussians, states x neighbours)."""
    staying: Floats
    """Shape (states, phones, 1)."""
    trigrams: Floats
    """The probability of the next phone, by (phone, phone before, next phone)."""

    def posteriors(self, cepstra: Floats) -> Floats:
        """Return shape (frames, phones). Overlapping blocks keep the memory bounded."""
        features, blocks = _features(cepstra), []
        for start in range(0, len(cepstra), _BLOCK):
            lead = min(start, _MARGIN)
            scores = self._scores(features[:, start - lead : start + _BLOCK + _MARGIN])
            blocks.append(self.occupancies(scores)[lead : lead + _BLOCK].sum(axis=(1, 3)))
        return np.concatenate(blocks)

    def fit(self, cepstra: Floats, frames: Offsets) -> float:
        """Return the mean log density of some frames, each under its best Gaussian."""
        static = _features(cepstra)[0, frames]
        return float((_powers(static) @ self.terms[0]).max(axis=1).mean())

    def occupancies(self, scores: Floats) -> Floats:
        """Run forward-backward over likelihoods of shape (frames, states, phones, neighbours)."""
        result, leaving = np.empty_like(scores), 1 - self.staying
        alpha = np.full_like(scores[0], 1e-4)
        alpha[0, self.phones.index("SIL")] = 1
        for frame, score in enumerate(scores):
            moved, alpha = alpha * leaving, alpha * self.staying
            alpha[0] += moved[2].T
            alpha[1] += moved[0]
            alpha[2] += (moved[1][:, None] @ self.trigrams)[:, 0]
            alpha *= score
            result[frame] = alpha = alpha / alpha.sum() + 1e-18
        beta, moved = np.ones_like(alpha), np.empty_like(alpha)
        for frame in reversed(range(len(scores))):
            result[frame] *= beta
            beta *= scores[frame]
            moved[0], moved[2] = beta[1], beta[0].T
            moved[1] = (self.trigrams @ beta[2][..., None])[..., 0]
            beta = beta * self.staying + moved * leaving
            beta = beta / beta.sum() + 1e-12
        return np.asarray(result / result.sum(axis=(1, 2, 3), keepdims=True))

    def _scores(self, features: Floats) -> Floats:
        count, logs = len(self.phones), _powers(features) @ self.terms
        logs -= logs.max(axis=-1, keepdims=True)
        densities = np.exp(logs.clip(-20, out=logs), out=logs)
        mixed = (
            densities.reshape(STREAMS, -1, count, GAUSSIANS).transpose(2, 0, 1, 3) @ self.weights
        )
        scores = mixed.prod(axis=1).reshape(count, -1, STATES, count).transpose(1, 2, 0, 3)
        scores = np.ascontiguousarray(scores) ** np.float32(_ACOUSTIC_SCALE)
        return np.asarray(scores / scores.max(axis=(1, 2, 3), keepdims=True))


@cache
def english_loop() -> PhoneLoop:
    model = read_model(model_folder() / "en-us")
    bigrams, trigrams = _phone_language(model.phones)
    weights = np.concatenate([_pooled(model, state, bigrams) for state in range(STATES)], axis=1)
    precisions = 1 / model.variances
    constants = (model.means**2 * precisions - np.log(precisions)).sum(axis=-1, keepdims=True)
    terms = np.concatenate([model.means * precisions, -precisions / 2, -constants / 2], axis=-1)
    return PhoneLoop(
        model.phones,
        np.ascontiguousarray(terms.transpose(1, 3, 0, 2)).reshape(STREAMS, terms.shape[-1], -1),
        np.ascontiguousarray(weights.transpose(0, 2, 3, 1)),
        model.staying.T[..., None],
        trigrams,
    )


def _features(cepstra: Floats) -> Floats:
    """Return the three streams that the model was trained on."""
    centred = cepstra - cepstra.mean(axis=0)
    padded = np.pad(centred, ((3, 3), (0, 0)), "edge")
    deltas = _DELTA_SCALE * (padded[4:] - padded[:-4])
    return np.stack([centred, deltas[1:-1], deltas[2:] - deltas[:-2]])


def _powers(features: Floats) -> Floats:
    return np.concatenate([features, features**2, np.ones_like(features[..., :1])], axis=-1)


def _phone_language(phones: list[str]) -> tuple[Floats, Floats]:
    from pocketsphinx import NGramModel

    model = NGramModel.readfile(str(model_folder() / "en-us-phone.lm.bin"))
    pairs = [model.prob([after, phone]) for phone, after in product(phones, repeat=2)]
    triples = [model.prob([c, b, a]) for b, a, c in product(phones, repeat=3)]
    bigrams, trigrams = (
        np.exp(LOG_STEP * np.array(logs, np.float32)).clip(_RAREST) for logs in (pairs, triples)
    )
    trigrams = trigrams.reshape([len(phones)] * 3)
    trigrams[..., [name.startswith("+") for name in phones]] = 0
    return bigrams.reshape(len(phones), -1), trigrams / trigrams.sum(axis=-1, keepdims=True)


def _pooled(model: SphinxModel, state: int, bigrams: Floats) -> Floats:
    """Average the triphones' weights over one side: (phones, neighbours, streams, Gaussians)."""
    count = len(model.phones)
    triphones, tied = model.models[count:], model.states[count:, state]
    base, left, right = triphones["base"], triphones["left"], triphones["right"]
    frequencies = (bigrams[left, base] * bigrams[base, right]).clip(1e-4)
    # A pair that has no triphone keeps the phone's weights without context.
    weights = 1e-6 * model.weights[model.states[:count, state], None].repeat(count, axis=1)
    for phone in range(count):
        own = base == phone
        used, columns = np.unique(tied[own], return_inverse=True)
        shares = np.zeros((count, len(used)), np.float32)
        np.add.at(shares, (triphones[_SIDES[state]][own], columns), frequencies[own])
        weights[phone] += shares @ model.weights[used]
    weights = weights.reshape(count, count, STREAMS, GAUSSIANS)
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
