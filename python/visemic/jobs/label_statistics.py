"""HLStats: counts, durations and bigrams of the labels in some files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from visemic.errors import listing
from visemic.formats.bigram import format_arpa, format_matrix
from visemic.hmm import bigram
from visemic.jobs.labels import LabelSource
from visemic.report import SILENT, Reporter

UNITS_PER_MILLISECOND = 10_000


class BigramSettings(NamedTuple):
    back_off: bool = True
    threshold: int = 0
    unigram_floor: float = 1.0
    discount: float = 0.5
    matrix_floor: float = 0.0


class LabelStatistics:
    """`models` gives the physical name for each label that counts; the others are unknown."""

    def __init__(
        self,
        models: Mapping[str, str],
        files: Sequence[str],
        source: LabelSource,
        ends: tuple[str, str] = bigram.ENDS,
        reporter: Reporter = SILENT,
    ) -> None:
        texts = source.named(files)
        self.table = source.parse(texts).alternative(0)
        self.models, self.ends = models, ends
        self.words = bigram.vocabulary(models, ends)
        for file in np.flatnonzero(np.diff(self.table.alternative_rows) == 0).tolist():
            reporter.warn(1330, f"{texts[file].name} is empty")
        if unknown := set(self.table.names).difference(self.words):
            unknown.intersection_update(self.table.names_in_use())
        if unknown:
            reporter.notice(
                f"labels that are not in the list do not count: {listing(sorted(unknown))}"
            )

    @cached_property
    def counts(self) -> dict[str, int]:
        ids = bigram.word_indices(self.table, self.words)
        counts = bigram.count_occurrences(self.table, ids, len(self.words))
        return dict(zip(self.words, counts.tolist(), strict=True))

    @cached_property
    def physical_counts(self) -> Counter[str]:
        totals = Counter(dict.fromkeys(self.ends, 0))
        for name, physical in self.models.items():
            totals[physical] += self.counts[name]
        return totals

    def covering_list(self) -> list[str]:
        return [word for word in self.words if self.counts[word]]

    def logical_report(self, most: int) -> Iterator[str]:
        yield f"\nLogical Model Counts:\n{'Label':>12} {'LCount':>8} {'PCount':>8}"
        for name, count in _rarest(self.counts, most):
            yield f"{name:>12} {count:8} {self.physical_counts[self.models.get(name, name)]:8}"

    def physical_report(self, most: int) -> Iterator[str]:
        yield f"\nPhysical Model Counts:\n{'Label':>12} {'PCount':>8}"
        for name, count in _rarest(self.physical_counts, most):
            yield f"{name:>12} {count:8}"

    def duration_report(self) -> Iterator[str]:
        """Yield the table of durations in milliseconds, over the labels with both times."""
        table, size = self.table, len(self.words) + 1
        timed = np.flatnonzero((table.starts >= 0) & (table.ends >= 0))
        ids = bigram.word_indices(table, self.words)[timed]
        lengths = (table.ends - table.starts)[timed] / UNITS_PER_MILLISECOND
        means = np.bincount(ids, lengths, size) / np.bincount(ids, minlength=size).clip(1)
        least, most = np.full(size, np.inf), np.full(size, -np.inf)
        np.minimum.at(least, ids, lengths)
        np.maximum.at(most, ids, lengths)
        yield "\nDuration Statistics:\n       Label   Count  AveDur  MinDur  MaxDur"
        for i, word in enumerate(self.words):
            figures = f" {means[i]:7.1f} {least[i]:7.1f} {most[i]:7.1f}"
            is_timed = least[i] < np.inf and word not in self.ends
            yield f"{word:>12} {self.counts[word]:7}" + (figures if is_timed else "")

    def bigram_text(self, settings: BigramSettings) -> Iterator[bytes]:
        counts = bigram.count_bigrams(self.table, self.words, self.ends)
        if settings.back_off:
            smoothing = settings.threshold, settings.unigram_floor, settings.discount
            yield from format_arpa(bigram.backoff_bigram(counts, *smoothing))
        else:
            yield from format_matrix(self.words, bigram.matrix_rows(counts, settings.matrix_floor))


def _rarest(counts: Mapping[str, int], most: int) -> list[tuple[str, int]]:
    return sorted((item for item in counts.items() if item[1] <= most), key=lambda item: item[1])
