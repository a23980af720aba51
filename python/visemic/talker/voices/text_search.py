"""The Viterbi search of a transcript's phones, with gaps where the speech and the text differ.

A gap is scored by the phone loop, less a penalty for each frame. Words are therefore placed only
where they explain the sound nearly as well as any phones at all would.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic._kernels.voices import TextSearch
from visemic.arrays import Floats, starts_of
from visemic.formats.sphinx import STATES
from visemic.parallel.blas import one_blas_thread
from visemic.talker.english.lexicon import Word
from visemic.talker.voices.phone_loop import BLOCK, english_loop

_SKIP_COST, _PAUSE_COST, _MID_PHRASE_COST = 1, 1.3, 4
_TRANSITION_WEIGHT = 0.25
_BEHIND, _AHEAD = 200, 800
"""The words that are searched around the best path's. More than this cannot be passed over."""


class GapCost(NamedTuple):
    """What a gap costs beside the phone loop, in that loop's discounted log likelihoods."""

    edge: float
    """For its start, and again for its end."""
    frame: float


class PathStep(NamedTuple):
    """A phone, a pause or a gap on the best path, in frames."""

    start: int
    end: int
    phone: str | None
    """None in a gap."""
    word: int | None
    """The number of the word, unless this is a pause or a gap."""
    gain: float
    """A phone's log likelihood less a gap's."""


class _Unit(NamedTuple):
    """A phone with the neighbours that it may have: another word's phone, or a pause."""

    phone: str
    before: tuple[str, str]
    after: tuple[str, str]
    word: int | None


def best_path(streams: Floats, words: Sequence[Word], cost: GapCost) -> list[PathStep]:
    """Return steps that cover every frame. Words that are in no step were not found."""
    places = [list(_chains(words, place)) for place in range(len(words) + 1)]
    units = [unit for chains in places for chain in chains for unit in chain]
    inside = [False, *(not word.pause for word in words[:-1]), False]
    search = _search(places, units, [cost.edge + _MID_PHRASE_COST * is_in for is_in in inside])
    with one_blas_thread():
        for ratios in _log_ratios(streams, cost.frame):
            search.advance(ratios)
    steps = []
    for (start, state, before), (end, _, after) in pairwise(search.finish().reshape(-1, 3)):
        unit = units[int(state) // STATES]
        phone, word = (unit.phone, unit.word) if state >= 0 else (None, None)
        steps.append(PathStep(int(start), int(end), phone, word, after - before))
    return steps


def _chains(words: Sequence[Word], place: int) -> Iterator[list[_Unit]]:
    """Yield the pause before a word, and then each of the word's pronunciations."""
    yield [_Unit("sil", ("sil", "sil"), ("sil", "sil"), None)]
    before = words[place - 1].pronunciations[0][-1] if place else "sil"
    after = words[place + 1].pronunciations[0][0] if place + 1 < len(words) else "sil"
    for phones in words[place].pronunciations if place < len(words) else ():
        sides = [(before, "sil"), *((phone, phone) for phone in phones), (after, "sil")]
        yield [_Unit(phone, sides[i], sides[i + 2], place) for i, phone in enumerate(phones)]


def _search(places: list[list[list[_Unit]]], units: list[_Unit], edges: list[float]) -> TextSearch:
    loop = english_loop()
    number = {name.lower(): place for place, name in enumerate(loop.phones)}
    table = np.array([[number[name] for name in (u.phone, *u.before, *u.after)] for u in units])
    phones, neighbours = table[:, :1], table[:, [[1, 2], [1, 2], [3, 4]]]
    rows = np.arange(STATES) * len(number) + phones
    staying = loop.staying[np.arange(STATES), phones]
    transitions = _TRANSITION_WEIGHT * np.log(np.concatenate([staying, 1 - staying], axis=-1))
    transitions[phones[:, 0] == number["sil"]] = [[0, 0], [0, 0], [0, -_PAUSE_COST]]
    return TextSearch(
        rows[..., None] * len(number) + neighbours,
        transitions,
        starts_of([STATES * len(chain) for chains in places for chain in chains]).tolist(),
        starts_of([len(chains) for chains in places]).tolist(),
        edges,
        _SKIP_COST,
        _BEHIND,
        _AHEAD,
    )


def _log_ratios(streams: Floats, frame_cost: float) -> Iterator[Floats]:
    """Yield blocks of each state's log likelihood less a gap's; shape (frames, states)."""
    loop = english_loop()
    alpha, (silence, noise) = loop.start(), map(loop.phones.index, ("SIL", "+NSN+"))
    for start in range(0, streams.shape[1], BLOCK):
        scores = loop.scores(streams[:, start : start + BLOCK])
        anything = np.array([loop.step(alpha, score) for score in scores], np.float32)
        pause = scores[:, :, [silence, noise], silence].max(axis=(1, 2))
        scores[:, :, silence, silence] = pause[:, None]
        gap = np.maximum(anything * np.float32(np.exp(-frame_cost)), pause)
        ratios = scores.reshape(len(scores), -1) / gap[:, None]
        yield np.log(ratios, out=ratios)
