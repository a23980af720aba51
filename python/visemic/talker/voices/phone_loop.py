"""How likely each phone is at each frame, under PocketSphinx's acoustic and phone models.

PocketSphinx's own phone search gives one path, and is slow if it uses context. Here a phone's first
two states know the phone before, and its last state the phone after. That leaves an array of
(states, phones, neighbours) for each frame, which forward-backward can sum over exactly.
"""

from __future__ import annotations

from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats
from visemic.formats.sphinx import (
    GAUSSIANS,
    LOG_STEP,
    STATES,
    STREAMS,
    SphinxModel,
    model_folder,
    read_model,
)
from visemic.parallel.blas import on_threads

BLOCK, _MARGIN = 500, 40
_CACHED = 64
"""Frames that are scored at once, whose densities then fit in the processor's cache."""
_RAREST = 1e-5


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

    def posteriors(self, features: Floats) -> Floats:
        """Return shape (frames, phones). Overlapping blocks keep the memory bounded."""
        block = partial(self._block, features)
        return np.concatenate(list(on_threads(block, range(0, features.shape[1], BLOCK))))

    def _block(self, features: Floats, start: int) -> Floats:
        lead = min(start, _MARGIN)
        scores = self.scores(features[:, start - lead : start + BLOCK + _MARGIN])
        return np.asarray(np.einsum("fspn->fp", self.occupancies(scores)[lead : lead + BLOCK]))

    def fit(self, centred: Floats) -> float:
        """Return the mean log density of some cepstra, each under its best Gaussian."""
        return float((_powers(centred) @ self.terms[0]).max(axis=1).mean())

    def start(self) -> Floats:
        """Return the forward probabilities before the first frame."""
        alpha = np.full((STATES, len(self.phones), len(self.phones)), 1e-4, np.float32)
        alpha[0, self.phones.index("SIL")] = 1
        return alpha

    def step(self, alpha: Floats, score: Floats) -> float:
        """Move `alpha` on by a frame, and return that frame's likelihood given those before."""
        moved = alpha * (1 - self.staying)
        alpha *= self.staying
        alpha[0] += moved[2].T
        alpha[1] += moved[0]
        alpha[2] += (moved[1][:, None] @ self.trigrams)[:, 0]
        alpha *= score
        alpha /= (likelihood := alpha.sum())
        alpha += 1e-18
        return float(likelihood)

    def occupancies(self, scores: Floats) -> Floats:
        """Run forward-backward over likelihoods of shape (frames, states, phones, neighbours)."""
        result, leaving, alpha = np.empty_like(scores), 1 - self.staying, self.start()
        for frame, score in enumerate(scores):
            self.step(alpha, score)
            result[frame] = alpha
        beta, moved = np.ones_like(alpha), np.empty_like(alpha)
        for frame in reversed(range(len(scores))):
            result[frame] *= beta
            beta *= scores[frame]
            moved[0], moved[2] = beta[1], beta[0].T
            moved[1] = (self.trigrams @ beta[2][..., None])[..., 0]
            beta = beta * self.staying + moved * leaving
            beta = beta / beta.sum() + 1e-12
        result /= result.sum(axis=(1, 2, 3), keepdims=True)
        return result

    def scores(self, features: Floats) -> Floats:
        """Return likelihoods of shape (frames, states, phones, neighbours); a frame's best is 1."""
        powers, count = _powers(features), len(self.phones)
        scores = np.empty((powers.shape[1], STATES, count, count), np.float32)
        for start in range(0, len(scores), _CACHED):
            part = slice(start, start + _CACHED)
            scores[part] = self._likelihoods(powers[:, part])
        # Frames overlap, so their evidence is discounted, by the fourth root.
        np.sqrt(np.sqrt(scores, out=scores), out=scores)
        scores /= scores.max(axis=(1, 2, 3), keepdims=True)
        return scores

    def _likelihoods(self, powers: Floats) -> Floats:
        count, logs = len(self.phones), powers @ self.terms
        logs -= logs.max(axis=-1, keepdims=True)
        np.exp(logs.clip(-20, 0, out=logs), out=logs)
        mixed = logs.reshape(STREAMS, -1, count, GAUSSIANS).transpose(2, 0, 1, 3) @ self.weights
        return np.asarray(
            mixed.prod(axis=1).reshape(count, -1, STATES, count).transpose(1, 2, 0, 3)
        )


@cache
def english_loop() -> PhoneLoop:
    model = read_model(model_folder() / "en-us")
    bigrams, trigrams = _phone_language(model.phones)
    precisions = 1 / model.variances
    constants = (model.means**2 * precisions - np.log(precisions)).sum(axis=-1, keepdims=True)
    terms = np.concatenate([model.means * precisions, -precisions / 2, -constants / 2], axis=-1)
    return PhoneLoop(
        model.phones,
        np.ascontiguousarray(terms.transpose(1, 3, 0, 2)).reshape(STREAMS, terms.shape[-1], -1),
        _pooled(model, _uses(model, bigrams)),
        model.staying.T[..., None],
        trigrams,
    )


def _powers(features: Floats) -> Floats:
    return np.concatenate([features, features**2, np.ones_like(features[..., :1])], axis=-1)


def _phone_language(phones: list[str]) -> tuple[Floats, Floats]:
    from pocketsphinx import NGramModel

    model = NGramModel.readfile(str(model_folder() / "en-us-phone.lm.bin"))

    def probabilities(order: int) -> Floats:
        """Return the n-grams' probabilities, with the last phone on the first axis."""
        logs = np.fromiter(map(model.prob, product(phones, repeat=order)), np.float32)
        return np.asarray(np.exp(LOG_STEP * logs).clip(_RAREST).reshape([len(phones)] * order))

    trigrams = np.ascontiguousarray(probabilities(3).transpose(1, 2, 0))
    trigrams[..., [name.startswith("+") for name in phones]] = 0
    return probabilities(2).T, trigrams / trigrams.sum(axis=-1, keepdims=True)


def _uses(model: SphinxModel, bigrams: Floats) -> Floats:
    """Return how often each tied state is used, by (tied state, state x neighbour)."""
    count = len(model.phones)
    triphones, tied = model.models[count:], model.states[count:].T.astype(int)
    base, left, right = (triphones[name].astype(int) for name in ("base", "left", "right"))
    frequencies = (bigrams[left, base] * bigrams[base, right]).clip(1e-4)
    uses = np.zeros((model.weights.shape[1], STATES, count), np.float32)
    for state, side in enumerate([left, left, right]):
        np.add.at(uses.reshape(-1), (tied[state] * STATES + state) * count + side, frequencies)
        # A pair that has no triphone keeps the phone's weights without context.
        uses[model.states[:count, state], state] += 1e-6
    return uses.reshape(len(uses), -1)


def _pooled(model: SphinxModel, uses: Floats) -> Floats:
    """Average the weights of each phone's triphones over the side that a state does not know."""
    owners = np.empty(len(uses), int)
    owners[model.states] = np.r_[: len(model.phones), model.models["base"][len(model.phones) :]][
        :, None
    ]
    weights = np.empty((len(model.phones), STREAMS, GAUSSIANS, uses.shape[1]), np.float32)
    for phone, own in enumerate(weights):
        tied = np.flatnonzero(owners == phone)
        np.matmul(model.weights[:, tied], uses[tied], out=own.reshape(-1, uses.shape[1]))
        own /= own.sum(axis=1, keepdims=True)
    return weights
