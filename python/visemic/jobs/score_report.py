"""HResults' report, in the layouts that scripts parse."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic.arrays import Ragged, indices, starts_of
from visemic.errors import HtkError, listing
from visemic.formats.columns import Chosen, packed, printed
from visemic.formats.files import decode
from visemic.formats.patterns import masked
from visemic.jobs.score_labels import Scores
from visemic.labels.errors import Tally

MAX_CONFUSED_LABELS = 2000
_FILES_IN_HEADING = 5
_RULE, _DOUBLE_RULE = f"    |{'-' * 61}|", f"    |{'=' * 61}|"
_NIST_COLUMNS = "  Corr    Sub    Del    Ins    Err "


class ReportSettings(NamedTuple):
    references: Sequence[str] = ()
    """What the heading names as the source of the references."""
    each_file: bool = False
    alignments: bool = False
    confusions: Sequence[str] | None = None
    """The labels of the confusion matrix, in order, if one is wanted."""
    speaker_mask: str | None = None
    nist_layout: bool = False
    titles: tuple[str, str] = ("SENT", "WORD")


class ScoreReport:
    def __init__(
        self, scores: Scores, settings: ReportSettings, reference_name: Callable[[str], str]
    ) -> None:
        self.scores, self.settings, self.reference_name = scores, settings, reference_name
        self.counts = scores.alignments.counts
        self.total = Tally.of(self.counts)
        self.width = 67 if settings.speaker_mask is None or settings.nist_layout else 78

    def lines(self) -> Iterator[str]:
        settings, speakers = self.settings, self._speakers()
        if settings.each_file:
            yield from self._file_heading()
        if settings.each_file or settings.alignments:
            yield from self._files()
        if self.scores.is_cut_short:
            yield f"\n** HResults terminated after {len(self.counts)} files **\n"
        if not settings.each_file:
            yield from self._heading()
        yield from self._nist_summary(speakers) if settings.nist_layout else self._summary(speakers)
        if settings.confusions is not None:
            yield self._title("Confusion Matrix")
            yield from _confusion_matrix(self.scores, settings.confusions)
        if not settings.nist_layout:
            yield "=" * self.width
        failures = len(self.counts) - sum(tally.sentences for tally in speakers.values())
        if settings.speaker_mask is not None and failures:
            yield f"\n** Speaker Pattern '{settings.speaker_mask}' Failed {failures} Times **\n"

    def _title(self, text: str, fill: str = "-", width: int = 0) -> str:
        width = width or self.width
        return f"{fill * ((width - len(text) - 3) // 2)} {text} ".ljust(width, fill)

    def _heading(self) -> Iterator[str]:
        recognised = list(dict.fromkeys(str(text.file) for text in self.scores.files))
        room = 54 if self.settings.nist_layout else 70
        rows = [
            (title if place == 0 else "   ", name if len(name) <= room else f">{name[1 - room :]}")
            for title, names in (("Ref", self.settings.references or [""]), ("Rec", recognised))
            for place, name in enumerate(names[:_FILES_IN_HEADING])
        ]
        if self.settings.nist_layout:
            yield f"    ,{'-' * 61}."
            texts = [f"HTK Results Analysis at {time.ctime()}", *(f"{a}: {b}" for a, b in rows)]
            yield from (f"    | {text:60}|" for text in texts)
        else:
            yield self._title("HTK Results Analysis", "=")
            yield f"  Date: {time.ctime()}"
            yield from (f"  {title} : {name}" for title, name in rows)

    def _file_heading(self) -> list[str]:
        if self.settings.nist_layout:
            return [*self._heading(), _RULE, f"    |      FILE       |{_NIST_COLUMNS}        |"]
        first = self._title("Sentence Scores", width=67)
        return [first, *self._heading(), self._title("File Results")]

    def _files(self) -> Iterator[str]:
        aligned = _aligned_names(self.scores) if self.settings.alignments else []
        for file, (text, counts) in enumerate(
            zip(self.scores.files, self.counts.tolist(), strict=True)
        ):
            tally, name = Tally(*counts), os.path.basename(text.name)
            if self.settings.each_file and self.settings.nist_layout:
                yield f"{_RULE}\n    | {name:>15} |{_nist_figures(tally)}        |"
            elif self.settings.each_file:
                yield f"{name}:  {_figures(tally)}, N={tally.labels:3}]"
            if self.settings.alignments and any(counts[1:]):
                yield f"Aligned transcription: {self.reference_name(text.name)} vs {text.name}"
                yield aligned[file]

    def _speakers(self) -> dict[str, Tally]:
        files: dict[str, list[int]] = {}
        if (mask := self.settings.speaker_mask) is not None:
            for file, text in enumerate(self.scores.files):
                if speaker := masked(mask, text.name):
                    files.setdefault(speaker, []).append(file)
        return {speaker: Tally.of(self.counts[files[speaker]]) for speaker in sorted(files)}

    def _summary(self, speakers: dict[str, Tally]) -> Iterator[str]:
        if self.settings.speaker_mask is not None:
            yield self._title("Speaker Results")
            yield "spkr: %Corr( %Acc )  [ Hits, Dels, Subs, Ins, #Words] %S.Corr [ #Sent ]"
            yield "-" * self.width
        for speaker, tally in speakers.items():
            sentences = f"{tally.sentences_correct:6.2f} [N={tally.sentences:3}]"
            yield f"{speaker}: {_figures(tally)}, N={tally.labels:4}] {sentences}"
        total, (sentence, word) = self.total, self.settings.titles
        yield self._title("Overall Results")
        yield (
            f"{sentence}: %Correct={total.sentences_correct:.2f} [H={total.right_sentences}, "
            f"S={total.sentences - total.right_sentences}, N={total.sentences}]"
        )
        yield (
            f"{word}: %Corr={total.correct:.2f}, Acc={total.accuracy:.2f} [H={total.hits}, "
            f"D={total.deletions}, S={total.substitutions}, I={total.insertions}, N={total.labels}]"
        )

    def _nist_summary(self, speakers: dict[str, Tally]) -> Iterator[str]:
        def row(name: str, tally: Tally) -> str:
            wrong = 100 - tally.sentences_correct
            return f"    | {name:>7} | {tally.sentences:4}  |{_nist_figures(tally)} {wrong:6.2f} |"

        if self.settings.speaker_mask is None:
            yield f"{_DOUBLE_RULE}\n    |           # Snt |{_NIST_COLUMNS} S. Err |\n{_RULE}"
        else:
            yield f"{_RULE}\n    |    SPKR | # Snt |{_NIST_COLUMNS} S. Err |"
            yield from (f"{_RULE}\n{row(speaker, tally)}" for speaker, tally in speakers.items())
            yield _DOUBLE_RULE
        yield f"{row('Sum/Avg', self.total)}\n    `{'-' * 61}'"


def _aligned_names(scores: Scores) -> list[str]:
    """Return each file's LAB and REC lines, in which a pair's two names are equally wide."""
    names, steps = ["", *scores.names], scores.alignments.steps + 1
    keys = steps[:, 0].astype(np.int64) * len(names) + steps[:, 1]
    distinct = np.unique(keys)
    pairs = [(names[key // len(names)], names[key % len(names)]) for key in distinct.tolist()]
    rows = Ragged(indices(distinct.searchsorted(keys)), scores.alignments.step_starts())
    said = Chosen(packed([f"{a.ljust(len(b))} " for a, b in pairs]), rows)
    heard = Chosen(packed([f"{b.ljust(len(a))} " for a, b in pairs]), rows)
    template = " LAB: %s\n REC: %s"
    text = decode(b"".join(printed(template, said, heard)))
    # No separator would do, since a name may hold any byte.
    widths = indices([2 * max(len(a), len(b)) + 2 for a, b in pairs])[rows.values]
    bounds = starts_of(widths)[rows.starts] + len(template % ("", "")) * np.arange(len(rows) + 1)
    return [text[first:end] for first, end in pairwise(bounds.tolist())]


def _figures(tally: Tally) -> str:
    return (
        f"{tally.correct:6.2f}({tally.accuracy:6.2f})  [H={tally.hits:4}, "
        f"D={tally.deletions:3}, S={tally.substitutions:3}, I={tally.insertions:3}"
    )


def _nist_figures(tally: Tally) -> str:
    errors = [tally.substitutions, tally.deletions, tally.insertions]
    return "".join(f" {tally.percent(count):6.2f}" for count in [tally.hits, *errors, sum(errors)])


def _confusion_counts(scores: Scores, labels: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return the labels that occur, and their counts; the last row and column are for gaps."""
    steps = scores.alignments.steps
    used = {scores.names[i]: i for i in np.flatnonzero(np.bincount(steps.ravel() + 1)[1:]).tolist()}
    if missing := sorted(set(used).difference(labels)):
        remedy = "Add these labels to it, or merge them with `equivalences`."
        raise HtkError(3331, f"the label list lacks {listing(missing)}", remedy=remedy)
    if len(used) > MAX_CONFUSED_LABELS:
        cause = f"a confusion matrix holds at most {MAX_CONFUSED_LABELS} labels"
        remedy = "Leave out `confusions`, or merge labels with `strip` or `equivalences`."
        raise HtkError(3332, cause, remedy=remedy)
    shown, size = [label for label in labels if label in used], len(used) + 1
    places = np.full(len(scores.names) + 1, len(used))
    places[[used[label] for label in shown]] = np.arange(len(used))
    cells = np.bincount(places[steps[:, 0]] * size + places[steps[:, 1]], minlength=size * size)
    return shown, cells.reshape(size, size)


def _confusion_matrix(scores: Scores, labels: Sequence[str]) -> Iterator[str]:
    shown, cells = _confusion_counts(scores, labels)
    columns = np.flatnonzero(cells[:, :-1].any(axis=0))
    height = min(5, max(map(len, labels), default=1))
    for place in range(height):
        letters = "".join(f"  {shown[column][place : place + 1]:1} " for column in columns)
        yield f"     {letters}" + (" Del [ %c / %e]" if place == height - 1 else "")
    total = cells[:-1].sum()
    for index in np.flatnonzero(cells[:-1].any(axis=1)):
        row = cells[index]
        counts = "".join(f" {n:2} " if n < 100 else f" {n}" for n in row[columns].tolist())
        line = f"{shown[index][:4]:>4} {counts} {row[-1]:3}"
        if wrong := row[:-1].sum() - row[index]:
            line += f" [{100 * row[index] / row[:-1].sum():4.1f}/{100 * wrong / total:3.1f}]"
        yield line
    yield "Ins " + "".join(f" {count:3}" for count in cells[-1, columns])
