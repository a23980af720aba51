"""HLRescore's work: prune lattices, rescore them, and label their best paths."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import HtkError, VisemicError
from visemic.formats.bigram import read_ngram
from visemic.formats.dictionary import Dictionary, Pronunciation
from visemic.formats.slf import read_lattice
from visemic.formats.slf_writer import Heading
from visemic.hmm.lattice import NULL, Lattice, Scales
from visemic.hmm.names import base_phone
from visemic.labels.label import Label
from visemic.report import SILENT, Reporter
from visemic.signal.features import TICKS_PER_SECOND


class Pruning(NamedTuple):
    beam: float
    arcs_a_second: float = 0
    """0 for no limit."""


class SentenceEnds(NamedTuple):
    """The first and last word of a sentence in the lattices, and in the language model."""

    start: str = "!SENT_START"
    end: str = "!SENT_END"
    model_start: str = "<s>"
    model_end: str = "</s>"


class Settings(NamedTuple):
    scales: Scales = Scales()
    acoustic_scale: float = 1.0
    from_dictionary: bool = False
    """Whether pronunciations' probabilities come from there, not from the lattices."""
    first_pruning: Pruning | None = None
    ngram: str | None = None
    last_pruning: Pruning | None = None
    ends: SentenceEnds = SentenceEnds()
    supply_end: bool = False
    """FIXBADLATS: if the end word is missing, put it on the last node."""


class Rescorer:
    def __init__(
        self, dictionary: Dictionary, settings: Settings, reporter: Reporter = SILENT
    ) -> None:
        self._dictionary, self._settings = dictionary, settings
        if settings.ngram:
            reporter.trace(f"Reading LM from {settings.ngram}")
        self._ngram = read_ngram(settings.ngram) if settings.ngram else None

    def read(self, path: str) -> tuple[Lattice, Heading]:
        """Read a lattice, and prune and rescore it as the settings ask."""
        settings, (lattice, heading) = self._settings, read_lattice(path)
        try:
            lattice = self._rescored(self._pruned(self._checked(lattice), settings.first_pruning))
        except VisemicError as error:
            raise error.located(path) from None
        return self._pruned(lattice, settings.last_pruning), heading._replace(
            language_model=settings.ngram or heading.language_model,
            scales=settings.scales,
            acoustic_scale=settings.acoustic_scale,
        )

    def best_labels(self, lattice: Lattice, letters: str = "") -> list[Label]:
        """`letters` may leave out S scores, T times and X contexts."""
        scores, labels = self._scores(lattice), []
        arcs = np.array(lattice.best_paths(scores)[0], int)
        sources, targets = lattice.sources[arcs], lattice.targets[arcs]
        ticks = np.rint(lattice.times * TICKS_PER_SECOND).astype(np.int64)
        columns = lattice.words[targets], lattice.variants[targets], ticks[sources], ticks[targets]
        rows = zip(*(column.tolist() for column in (*columns, scores[arcs])), strict=True)
        for word, variant, start, end, score in rows:
            if word == NULL:
                continue
            output = self._spoken(lattice.names[word], variant).output
            if name := lattice.names[word] if output is None else output:
                name = base_phone(name) if "X" in letters else name
                start, end = (None, None) if "T" in letters else (start, end)
                labels.append(Label(name, start, end, 0.0 if "S" in letters else score))
        return labels

    def _checked(self, lattice: Lattice) -> Lattice:
        end = self._settings.ends.end
        if self._settings.supply_end and lattice.words[-1] == NULL and end not in lattice.names:
            lattice.words[-1] = len(lattice.names)
            lattice.names.append(end)
        self._dictionary.require(lattice.names)
        from_dictionary = self._settings.from_dictionary
        # Every word has a first pronunciation, so only the later ones can be missing.
        nodes = np.flatnonzero((lattice.words != NULL) & (from_dictionary | (lattice.variants > 1)))
        words = map(lattice.names.__getitem__, lattice.words[nodes].tolist())
        spoken = list(map(self._spoken, words, lattice.variants[nodes].tolist()))
        if not from_dictionary:
            return lattice
        scores = np.zeros(len(lattice.words))
        scores[nodes] = np.log([each.probability for each in spoken])
        return lattice._replace(pronunciation=scores[lattice.targets])

    def _spoken(self, word: str, variant: int) -> Pronunciation:
        if variant > len(pronunciations := self._dictionary[word]):
            cause = f"the lattice has pronunciation {variant} of {word}"
            raise HtkError(8220, cause, remedy="Use the dictionary that it was made with.")
        return pronunciations[max(variant, 1) - 1]

    def _scores(self, lattice: Lattice) -> Doubles:
        return lattice.scores(self._settings.scales, self._settings.acoustic_scale)

    def _pruned(self, lattice: Lattice, pruning: Pruning | None) -> Lattice:
        return lattice.pruned(self._scores(lattice), *pruning) if pruning else lattice

    def _rescored(self, lattice: Lattice) -> Lattice:
        if self._ngram is None:
            return lattice
        start, end, model_start, model_end = self._settings.ends
        return self._ngram.rescored(lattice, model_start, {start: model_start, end: model_end})
