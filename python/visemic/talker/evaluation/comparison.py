"""Talkers side by side on the same sentences."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import StrPath, VisemicError, listing
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import Corpus
from visemic.talker.evaluation import measures, sizes
from visemic.talker.evaluation.intervals import Estimate, resamplings
from visemic.talker.evaluation.segments import Segment, spoken_segments
from visemic.talker.evaluation.sentences import (
    FEWEST_FRAMES,
    Sentence,
    System,
    read_sentences,
    systems_of,
    trained_on,
)
from visemic.talker.talker import Talker

STILL, STRAIGHT = "still mouth", "straight lines"
_MIXED = "the mouths in the clips differ in size, so they are scored as other people's faces"


class Version(NamedTuple):
    """One source's motion for each sentence, at the tracked frames."""

    label: str
    system: System | None
    """None for a baseline."""
    motions: list[Motion]


class Result(NamedTuple):
    version: Version
    draws: dict[str, Doubles]
    """Each measure on the whole list, then on each resampling of it."""
    by_feature: Doubles
    """The mean squared error of each feature."""
    by_sentence: Doubles
    """The mean squared error per feature in each sentence."""

    @property
    def scores(self) -> dict[str, Estimate]:
        return {name: Estimate.of(draws) for name, draws in self.draws.items()}


class Evaluation(NamedTuple):
    sentences: list[Sentence]
    segments: list[Segment]
    """The unseen trisemes that were filled, or else every spoken triseme."""
    results: list[Result]
    """The talkers' in the order given, then the baseline's."""
    filled: bool
    notes: list[str]
    other_faces: bool = False
    """Whether the motions are only openings and widths, in usual widths of each mouth."""

    @property
    def definitions(self) -> dict[str, measures.Measure]:
        known = sizes.OTHER_FACE_MEASURES if self.other_faces else measures.MEASURES
        return {name: known[name] for name in self.results[0].draws}

    @property
    def columns(self) -> tuple[str, ...]:
        return self.sentences[0].tracked.columns

    @property
    def scores(self) -> dict[str, dict[str, Estimate]]:
        """By talker, then by measure."""
        return {result.version.label: result.scores for result in self.results}

    @property
    def compared(self) -> list[Result]:
        """The results that are worth drawing and comparing: all but the still mouth's."""
        return self.results if self.filled else self.results[:-1]

    @property
    def differences(self) -> dict[tuple[str, str], dict[str, Estimate]]:
        """For each pair, the first one's measures less the second one's."""
        return {
            (first.version.label, second.version.label): {
                name: Estimate.of(draws - second.draws[name]) for name, draws in first.draws.items()
            }
            for first, second in combinations(self.compared, 2)
        }


class Conditions(NamedTuple):
    """What to evaluate on, and how. `visemic.evaluate` explains the fields."""

    corpus: StrPath
    list_file: StrPath | None = None
    inputs: Sequence[str] = ()
    fill_unseen: bool = False
    closed: float = measures.CLOSED_PX
    other_faces: bool = False

    def check(self) -> None:
        if self.fill_unseen and self.inputs:
            cause = "unseen trisemes are filled from phones and recorded frames, not a chosen input"
            raise VisemicError(cause, remedy="Leave out `inputs` or `fill_unseen`.")
        if self.other_faces and (self.fill_unseen or self.closed != measures.CLOSED_PX):
            cause = "other faces are compared by whole clips, in widths of the mouth"
            raise VisemicError(cause, remedy="Leave out `fill_unseen` and `closed`.")


def compare(
    talkers: Sequence[StrPath | Talker], conditions: Conditions, reporter: Reporter = SILENT
) -> Evaluation:
    conditions.check()
    corpus = Corpus(conditions.corpus, reporter)
    systems = systems_of(talkers, conditions.inputs, corpus)
    names = corpus.names(conditions.list_file)
    read = read_sentences(corpus, names, systems, reporter, other_faces=conditions.other_faces)
    has_closures = LipLayout.of(read[0].tracked.columns) and not conditions.fill_unseen
    if conditions.closed != measures.CLOSED_PX and not has_closures:
        cause = "closures are measured only on lip contours, in whole sentences"
        raise VisemicError(cause, remedy="Leave out `closed`.")
    is_default = conditions == Conditions(*conditions[:3])
    is_mixed = is_default and sizes.has_several_faces([sentence.tracked for sentence in read])
    if by_size := conditions.other_faces or is_mixed:
        read = list(map(sizes.as_sizes, read))
    sentences = [sentence for sentence in read if sentence.scored.sum() >= FEWEST_FRAMES]
    if not sentences:
        cause, remedy = "no clip has tracked frames during its speech", "visemic check says why."
        raise VisemicError(cause, file=corpus.folder, remedy=remedy)
    notes = [_MIXED] * is_mixed + _lost_frames(read) + trained_on(systems, sentences)
    for note in notes:
        reporter.notice(note)
    if conditions.fill_unseen:
        return _of_gaps(systems, sentences, reporter)._replace(notes=notes)
    tally = sizes.tally if by_size else partial(measures.tally, closed=conditions.closed)
    versions = [_generated(system, sentences, reporter) for system in systems]
    results = [
        _result(version, list(map(tally, sentences, version.motions)), by_size)
        for version in [*versions, _still(sentences)]
    ]
    segments = [] if by_size else spoken_segments(sentences)
    return Evaluation(sentences, segments, results, False, notes, by_size)


def _lost_frames(sentences: Sequence[Sentence]) -> list[str]:
    empty = [s.name for s in sentences if s.scored.sum() < FEWEST_FRAMES]
    holed = [s.name for s in sentences if s.name not in empty and not s.tracked.tracked.all()]
    kinds = {
        "left out, having next to no tracked frames during the speech": empty,
        "scored without their lost frames": holed,
    }
    return [f"{kind}: {listing(names, 20)}" for kind, names in kinds.items() if names]


def _generated(system: System, sentences: Sequence[Sentence], reporter: Reporter) -> Version:
    motions = []
    for done, sentence in enumerate(sentences, 1):
        if sentence.by_size:
            made = sizes.size_of(system.generated(sentence, reporter))
            motions.append(made.at(sentence.tracked.times))
        else:
            motions.append(system.motion(sentence, reporter))
        reporter.progress(f"Animating with {system.label}", done, len(sentences))
    return Version(system.label, system, motions)


def _still(sentences: Sequence[Sentence]) -> Version:
    mean = np.concatenate([s.tracked.values[s.scored] for s in sentences]).mean(axis=0)
    held = [s.tracked._replace(values=np.tile(mean, (len(s.tracked.times), 1))) for s in sentences]
    return Version(STILL, None, held)


def _of_gaps(
    systems: Sequence[System], sentences: Sequence[Sentence], reporter: Reporter
) -> Evaluation:
    from visemic.talker.evaluation.unseen import filled_sentences

    filled = filled_sentences(systems, sentences, reporter)
    versions = [
        Version(system.label, system, [one.generated[i] for one in filled])
        for i, system in enumerate(systems)
    ]
    versions.append(Version(STRAIGHT, None, [one.straight for one in filled]))
    results = []
    for version in versions:
        pairs = zip(filled, version.motions, strict=True)
        tallies = [measures.feature_tally(f.sentence.tracked, made, f.hidden) for f, made in pairs]
        results.append(_result(version, tallies))
    segments = [gap._replace(sentence=i) for i, one in enumerate(filled) for gap in one.gaps]
    return Evaluation([one.sentence for one in filled], segments, results, True, [])


def _result(version: Version, tallies: Sequence[measures.Tally], by_size: bool = False) -> Result:
    total = measures.totals(tallies, resamplings(len(tallies)))
    return Result(
        version,
        sizes.measures(total) if by_size else measures.measures(total, version.motions[0].columns),
        total["feature_errors"][0] / total["frames"][0],
        np.array([(tally["feature_errors"] / tally["frames"]).mean() for tally in tallies]),
    )
