"""Bigram language models: counted from label sequences, and turned into word networks."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, Offsets, indices
from visemic.errors import HtkError
from visemic.hmm.network import NULL_WORD, Network
from visemic.labels.label import Label
from visemic.labels.table import LabelTable

ENDS = ("!ENTER", "!EXIT")
LOG10_ZERO = -99.999
LOG_ZERO = -1e10
_CELLS_AT_ONCE = 1 << 17


class BigramCounts(NamedTuple):
    words: list[str]
    """The start word, the others in sorted order, and the end word."""
    occurrences: Offsets
    followed: Offsets
    """How often each word is followed by anything, unknown words included."""
    firsts: Indices
    """The distinct pairs of known words, sorted."""
    seconds: Indices
    pair_counts: Offsets

    @staticmethod
    def of(sentences: Iterable[Sequence[str]], ends: tuple[str, str] = ENDS) -> BigramCounts:
        table = LabelTable.of([[[Label(word) for word in sentence]] for sentence in sentences])
        return count_bigrams(table, table.names, ends)


class Bigram(NamedTuple):
    """A back-off bigram in base-10 logarithms.

    An unlisted pair has the probability backoff(first) * unigram(second).
    """

    words: list[str]
    unigrams: Doubles
    backoffs: Doubles
    firsts: Indices
    seconds: Indices
    pairs: Doubles


def vocabulary(words: Iterable[str], ends: tuple[str, str]) -> list[str]:
    if ends[0] == ends[1]:
        remedy = "Give two different names to `ends`."
        raise HtkError(19, "the start and end label are the same", token=ends[0], remedy=remedy)
    return [ends[0], *sorted(set(words).difference(ends)), ends[1]]


def word_indices(table: LabelTable, words: list[str]) -> Indices:
    """Return each row's place in `words`, or `len(words)` if it has none."""
    known = {word: index for index, word in enumerate(words)}
    return indices([known.get(name, len(words)) for name in table.names])[table.ids[0]]


def count_occurrences(table: LabelTable, ids: Indices, size: int) -> Offsets:
    """Count each word. Every sequence that is not empty counts as having a start and an end."""
    rows = table.alternative_rows
    filled = np.diff(rows) > 0
    counts = np.bincount(ids, minlength=size + 1)[:size]
    counts[0] += np.count_nonzero(ids[rows[:-1][filled]] != 0)
    counts[-1] += np.count_nonzero(ids[rows[1:][filled] - 1] != size - 1)
    return counts


def count_bigrams(table: LabelTable, known: Iterable[str], ends: tuple[str, str]) -> BigramCounts:
    """Count pairs of words. As in HTK, they look past a start or end word in the middle."""
    words = vocabulary(known, ends)
    size, end = len(words), len(words) - 1
    ids, rows = word_indices(table, words), table.alternative_rows
    occurrences = count_occurrences(table, ids, size)
    skipped = np.flatnonzero((ids == 0) | (ids == end))
    closes = (rows - np.searchsorted(skipped, rows))[1:][np.diff(rows) > 0]
    seconds = np.insert(np.delete(ids, skipped), closes, end)
    firsts = np.roll(seconds, 1)
    firsts[firsts == end] = 0
    wide = np.int32 if size < 40_000 else np.int64
    keys, counts = np.unique(firsts * wide(size + 1) + seconds, return_counts=True)
    firsts, seconds = (indices(part) for part in np.divmod(keys, size + 1))
    followed = np.bincount(firsts, counts, size + 1)[:size].astype(np.int64)
    kept = (firsts < size) & (seconds < size)
    return BigramCounts(words, occurrences, followed, firsts[kept], seconds[kept], counts[kept])


def _log10(values: Doubles) -> Doubles:
    return np.log10(values, out=np.full(len(values), LOG10_ZERO), where=values > 0)


def backoff_bigram(
    counts: BigramCounts, threshold: int = 0, unigram_floor: float = 1.0, discount: float = 0.5
) -> Bigram:
    """List each pair seen more than `threshold` times, as (count - discount) / count of first.

    >>> bigram = backoff_bigram(BigramCounts.of([["a", "b"], ["b"]]))
    """
    floored = np.maximum(counts.occurrences, unigram_floor, dtype=np.float64)
    floored[0] = 0
    unigrams = floored / (floored.sum() or 1)
    listed = counts.pair_counts > threshold
    firsts, seconds = counts.firsts[listed], counts.seconds[listed]
    pairs = (counts.pair_counts[listed] - discount) / counts.followed[firsts]
    spare = 1 - np.bincount(firsts, pairs, len(unigrams))
    unlisted = 1 - np.bincount(firsts, unigrams[seconds], len(unigrams))
    backoffs = np.divide(spare, unlisted, out=np.zeros(len(spare)), where=unlisted > 1e-12)
    return Bigram(counts.words, _log10(unigrams), _log10(backoffs), firsts, seconds, _log10(pairs))


def matrix_rows(counts: BigramCounts, floor: float = 0.0) -> Iterator[Doubles]:
    """Yield each word's probabilities of being followed by each word, some rows at a time."""
    size = len(counts.words)
    if floor * (size - 1) > 1:
        cause = f"{size - 1} words cannot each have a probability of {floor:g}"
        raise HtkError(19, cause, remedy="Lower the floor.")
    step = _CELLS_AT_ONCE // size + 1
    for first in range(0, size, step):
        rows = np.zeros((min(step, size - first), size))
        pairs = slice(*counts.firsts.searchsorted(indices([first, first + step])))
        rows[counts.firsts[pairs] - first, counts.seconds[pairs]] = counts.pair_counts[pairs]
        successors = rows[:, 1:]
        successors[~successors.any(axis=1)] = 1
        successors /= successors.sum(axis=1, keepdims=True)
        if (low := successors < floor).any():
            rest = successors.sum(axis=1, where=~low)
            successors *= ((1 - floor * low.sum(axis=1)) / rest)[:, None]
            successors[low] = floor
        yield rows


def bigram_network(
    bigram: Bigram, ends: tuple[str, str] = ENDS, dropped: Collection[str] = ()
) -> Network:
    """Join listed pairs directly, and every other pair through one null node.

    >>> network = bigram_network(backoff_bigram(BigramCounts.of([["a", "b"], ["b"]])))
    >>> sorted(filter(None, network.words))
    ['!ENTER', '!EXIT', 'a', 'b']
    """
    if missing := [word for word in ends if word not in bigram.words or word in dropped]:
        remedy = "Name its start and end words with `ends`."
        raise HtkError(3030, f"the bigram lacks {' and '.join(missing)}", remedy=remedy)
    start, end = (bigram.words.index(word) + 1 for word in ends)
    nodes = np.arange(1, len(bigram.words) + 1)
    sources = np.concatenate([nodes, 0 * nodes, bigram.firsts + 1])
    targets = np.concatenate([0 * nodes, nodes, bigram.seconds + 1])
    scores = np.concatenate([bigram.backoffs, bigram.unigrams, bigram.pairs]) * np.log(10)
    whole = Network([None, *bigram.words], indices(sources), indices(targets), scores)
    return _trimmed(whole, start, end, dropped)


def matrix_network(words: list[str], matrix: Doubles, dropped: Collection[str] = ()) -> Network:
    """Join every pair directly. The first word starts, the last ends, and some lie between."""
    nodes = np.arange(len(words), dtype=np.int32)
    sources, targets = np.delete(
        [nodes.repeat(len(words)), np.tile(nodes, len(words))], nodes[-1], 1
    )
    scores = np.log(matrix, out=np.full(matrix.shape, LOG_ZERO), where=matrix > 0)
    whole = Network(list(words), sources, targets, np.delete(scores, nodes[-1]))
    return _trimmed(whole, 0, len(words) - 1, dropped)


def _trimmed(network: Network, start: int, end: int, dropped: Collection[str]) -> Network:
    """Remove some words, and the arcs into the start and out of the end."""
    is_kept_node = np.array([word not in dropped for word in network.words])
    sources, targets = network.sources, network.targets
    kept = (sources != end) & (targets != start)
    if not is_kept_node.all():
        kept &= is_kept_node[sources] & is_kept_node[targets]
        renumbered = indices(is_kept_node.cumsum() - 1)
        sources, targets = renumbered[sources], renumbered[targets]
    words = [None if word == NULL_WORD else word for word in network.words if word not in dropped]
    return Network(words, sources[kept], targets[kept], network.log_probabilities[kept])
