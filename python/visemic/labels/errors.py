"""Recognition errors: the cheapest edit of each reference sequence into what was recognised."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic._kernels import labels as kernel
from visemic.arrays import Indices, Offsets, Ragged, starts_of
from visemic.errors import HtkError
from visemic.parallel.threads import thread_count

MAX_CELLS = 2_000_000_000


class Tally(NamedTuple):
    hits: int
    deletions: int
    substitutions: int
    insertions: int
    sentences: int = 1
    right_sentences: int = 0

    @staticmethod
    def of(counts: Offsets) -> Tally:
        """Add up rows of hits, deletions, substitutions and insertions."""
        right = len(counts) - np.count_nonzero(counts[:, 1:].any(axis=1))
        return Tally._make([*counts.sum(axis=0).tolist(), len(counts), int(right)])

    @property
    def labels(self) -> int:
        return self.hits + self.deletions + self.substitutions

    def percent(self, count: int) -> float:
        return 100 * count / self.labels if self.labels else 0.0

    @property
    def correct(self) -> float:
        return self.percent(self.hits)

    @property
    def accuracy(self) -> float:
        return self.percent(self.hits - self.insertions)

    @property
    def sentences_correct(self) -> float:
        return 100 * self.right_sentences / (self.sentences or 1)


class Alignments(NamedTuple):
    counts: Offsets
    """For each pair of sequences: hits, deletions, substitutions and insertions."""
    steps: Indices
    """Rows of a reference name and a recognised name, with -1 for a gap, if they were asked for."""

    def step_starts(self) -> Offsets:
        return starts_of(self.counts.sum(axis=1))


def align_labels(
    references: Ragged[np.int32],
    recognised: Ragged[np.int32],
    nist: bool = False,
    keep_steps: bool = False,
) -> Alignments:
    """Align each pair. A substitution costs 10 and a gap 7; or 4 and 3 with `nist`."""
    if (references.lengths * recognised.lengths).max(initial=0) > MAX_CELLS:
        cause = f"a pair of transcriptions needs over {MAX_CELLS} comparisons"
        raise HtkError(3332, cause, remedy="Split it into shorter ones.")
    counts, steps = kernel.align(references, recognised, nist, keep_steps, thread_count())
    return Alignments(counts.reshape(-1, 4), steps.reshape(-1, 2))
