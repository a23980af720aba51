"""HResults: comparing recognised labels with reference labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import ranges, runs_of
from visemic.errors import HtkError
from visemic.formats.labels import LabelText
from visemic.hmm.names import base_phone
from visemic.jobs.labels import LabelSource
from visemic.labels import edits
from visemic.labels.errors import Alignments, align_labels
from visemic.labels.table import LabelTable


class ScoreSettings(NamedTuple):
    equivalences: Sequence[tuple[str, str]] = ()
    """Pairs of a name and another that counts as it."""
    null_name: str = "???"
    strip_contexts: bool = False
    ignore_case: bool = False
    nist: bool = False
    alternatives: int = 1
    """How many of a recognised file's alternatives to try."""
    most_files: int | None = None
    recognised_format: str | None = None
    levels: tuple[int, int] = (0, 0)
    """Of the reference and of the recognised labels, from 0."""
    keep_steps: bool = False

    def canonical(self, name: str) -> str:
        name = base_phone(name) if self.strip_contexts else name
        for kept, other in reversed(self.equivalences):
            name = kept if name == other else name
        return name.upper() if self.ignore_case and name != self.null_name else name


class Scores(NamedTuple):
    files: list[LabelText]
    """The recognised transcriptions."""
    names: list[str]
    """What the alignments' steps refer to."""
    alignments: Alignments
    is_cut_short: bool


def score_label_files(files: Sequence[str], source: LabelSource, settings: ScoreSettings) -> Scores:
    every = source.named(files)
    texts = every[: settings.most_files]
    if not texts:
        cause, remedy = "there is nothing to score", "Check that recognition succeeded."
        raise HtkError(3330, cause, file=files[0], remedy=remedy)
    said = source.parse(source.find_all([text.name for text in texts])).alternative(0)
    said = _normalised(said.level(settings.levels[0]), settings)
    heard = source.parse(texts, settings.recognised_format)
    heard = _normalised(heard.level(settings.levels[1]), settings)
    said, shared = edits.with_names(said, heard.names)
    heard = edits.with_ids(heard, shared[heard.ids[0]])
    recognised = heard.sequences()
    if len(recognised) > len(texts):
        recognised = recognised.take(_best_alternatives(said, heard, settings))
    alignments = align_labels(said.sequences(), recognised, settings.nist, settings.keep_steps)
    return Scores(texts, said.names, alignments, len(texts) < len(every))


def _normalised(table: LabelTable, settings: ScoreSettings) -> LabelTable:
    table = table._replace(starts=np.empty(0), ends=np.empty(0))
    table = table.renamed([settings.canonical(name) for name in table.names])
    if settings.null_name not in table.names:
        return table
    return table.where(edits.rows_where(table, settings.null_name.__ne__))


def _best_alternatives(said: LabelTable, heard: LabelTable, settings: ScoreSettings) -> np.ndarray:
    """Of each file's first few alternatives, choose the first with the fewest errors."""
    firsts, counts = heard.file_alternatives[:-1], np.diff(heard.file_alternatives)
    files = runs_of(counts)
    tried = np.flatnonzero(ranges(0, counts) < settings.alternatives)
    files = files[tried]
    found = align_labels(said.sequences().take(files), heard.sequences().take(tried), settings.nist)
    order = np.lexsort((found.counts[:, 1:].sum(axis=1), files))
    return tried[order[np.searchsorted(files, np.arange(len(firsts)))]]
