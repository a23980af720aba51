"""Reading a corpus's recordings once, into a spill, and noting what cleaning needs to know."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Motion
from visemic.parallel.passes import mapping, reported
from visemic.parallel.spill import Spill
from visemic.report import Recorder, Reporter, replay
from visemic.talker.corpus import Corpus, Recording
from visemic.talker.corpus.clips import Clip, Places, is_whole, put_clip
from visemic.talker.speech import Speech, speech_of

LEFT_OUT, CUT, FILLED, SHIFTED, KEPT = "left out", "cut", "filled in", "shifted", "kept"

_LENGTH_SLACK = 0.1
_LENGTH_LIMIT = 0.2
_TIME_TO_SETTLE = 0.2
_VARIANCE_OF_SPEECH = 0.25
"""Lips whose variance is over this share of that in the labelled part are not at rest."""


class Finding(NamedTuple):
    name: str
    kind: str
    detail: str
    action: str
    """What training does about it."""


@dataclass(slots=True)
class Inspection:
    """What cleaning has found out about one recording, whose motion is in a spill."""

    speech: Speech
    places: Places
    columns: tuple[str, ...]
    """Those of the mouth."""
    is_seen: bool
    """Whether the mouth is tracked in any frame."""
    is_whole: bool
    """Whether it can be trained on as it is, if it has no holes and is in step."""
    hard_jerks: list[float]
    """The 99th percentiles: about the worst frame of a short clip, and fit for a long one too."""
    worst_jerks: list[float]
    findings: list[Finding]
    holes: list[tuple[float, float]] = field(default_factory=list)
    """Stretches to cut out, on the time axis of the lips."""
    offset: float = 0.0
    """How late its lips are, beyond any offset that all share."""

    @property
    def usable(self) -> bool:
        return all(finding.action != LEFT_OUT for finding in self.findings)

    def note(self, kind: str, detail: str, action: str) -> None:
        self.findings.append(Finding(self.speech.name, kind, detail, action))


def inspect_recordings(
    corpus: Corpus, names: Sequence[str], needs: Collection[str], spill: Spill, reporter: Reporter
) -> tuple[list[Inspection], list[Finding]]:
    """Return the recordings that can be read, and what is wrong with the pairing and the rest."""
    inspections, findings, columns = [], [], dict[tuple[str, ...], tuple[str, ...]]()
    with mapping(partial(_read, corpus, needs, spill), names) as results:
        for clip, found, messages in reported(results, "Reading clips", len(names), reporter):
            findings += found
            if clip:
                clip.columns = columns.setdefault(clip.columns, clip.columns)  # one copy for all
                inspections.append(clip)
            replay(messages, reporter)
    return inspections, findings


def _read(
    corpus: Corpus, needs: Collection[str], spill: Spill, name: str
) -> tuple[Inspection | None, list[Finding], list[tuple[str, str]]]:
    lacking = [part for part in corpus.lacking(name) if corpus.paths[part] or part in needs]
    usable, recorder, findings = not {"points", *needs} & set(lacking), Recorder(False), []
    if lacking:
        detail = f"no file in {' or '.join(f'{part}/' for part in lacking)}"
        findings.append(Finding(name, "unpaired", detail, KEPT if usable else LEFT_OUT))
    try:
        recording = corpus.read(name, recorder) if usable else None
    except VisemicError as error:
        recording = None
        findings.append(Finding(name, "unreadable", str(error), LEFT_OUT))
    return _inspect(recording, spill) if recording else None, findings, recorder.messages


def _inspect(recording: Recording, spill: Spill) -> Inspection:
    name, points, phones, sound, sound_duration = recording
    duration = sound_duration or (phones[-1].end if phones else points.duration)
    speech = speech_of(name, phones, sound, duration)
    mouth = mouth_of(points)
    points = _usable_points(points, mouth)
    jerks = jerk_sizes(mouth, points)
    hard, worst = np.quantile(jerks, [0.99, 1], axis=0) if len(jerks) else [jerks.sum(axis=0)] * 2
    inspection = Inspection(
        *put_clip(Clip(name, speech, mouth, points), spill),
        mouth.columns,
        bool(mouth.tracked.any()),
        is_whole(speech, points),
        hard.tolist(),
        worst.tolist(),
        _length_faults(speech, points.duration, duration),
    )
    if phones and _speaks_after(phones[-1].end, duration, mouth):
        detail = f"the phones end at {phones[-1].end:.2f} s, but the lips go on moving"
        inspection.note("length", detail, CUT)
        inspection.holes.append((phones[-1].end, duration))
    return inspection


def _speaks_after(end: float, duration: float, mouth: Motion) -> bool:
    """Tell labels that were cut short from those that only leave out the last pause."""
    is_later = (mouth.times > end + _TIME_TO_SETTLE) & (mouth.times < duration)
    labelled, later = (mouth.values[mouth.tracked & m] for m in (mouth.times <= end, is_later))
    if min(len(labelled), len(later)) * mouth.period < _TIME_TO_SETTLE:
        return False
    return bool(later.var(axis=0).sum() > _VARIANCE_OF_SPEECH * labelled.var(axis=0).sum())


def _usable_points(points: Motion, mouth: Motion) -> Motion:
    """Drop any other landmark that is never tracked, which would lose every frame."""
    seen = np.asarray(np.isfinite(points.values).any(axis=0))
    others = [name for name, ok in zip(points.columns, seen, strict=True) if ok]
    points = points.select(list(dict.fromkeys([*mouth.columns, *others])))
    points.values[~mouth.tracked] = np.nan
    return points


def jerk_sizes(mouth: Motion, points: Motion) -> Doubles:
    """Return the size of each second difference: in shape, and in the corners' place."""
    parts = [mouth.values]
    if layout := LipLayout.of(mouth.columns):
        left, right = points.values[:, :2], points.values[:, layout.outer :][:, :2]
        parts.append((left + right) / 2)
    sizes = [np.sqrt((np.diff(part, 2, axis=0) ** 2).mean(axis=1)) for part in parts]
    return np.asarray(np.fmax(np.column_stack(sizes), 0))  # a lost frame has none


def _length_faults(speech: Speech, of_points: float, of_sound: float) -> list[Finding]:
    faults = []
    if abs(of_points - of_sound) > _LENGTH_SLACK:
        wrong_clock = abs(of_points - of_sound) > _LENGTH_LIMIT * of_sound
        detail = f"the points last {of_points:.2f} s and the speech {of_sound:.2f} s"
        faults.append(Finding(speech.name, "length", detail, LEFT_OUT if wrong_clock else CUT))
    if speech.duration > of_sound + _LENGTH_SLACK:
        detail = f"the phones last {speech.duration:.2f} s and the audio {of_sound:.2f} s"
        faults.append(Finding(speech.name, "length", detail, LEFT_OUT))
    return faults
