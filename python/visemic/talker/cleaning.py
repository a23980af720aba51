"""Finding what is wrong with a corpus's clips, and mending them or leaving them out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from pydantic import Field

from visemic.arrays import Doubles
from visemic.errors import VisemicError, listing
from visemic.mouth.channels import unrelated_to_speech
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Motion
from visemic.mouth.phones import without_gaps
from visemic.mouth.shapes import ShapeModel
from visemic.report import SILENT, Reporter
from visemic.talker import synchrony
from visemic.talker.clips import Clip, runs, sound_pieces
from visemic.talker.corpus import Corpus, Recording
from visemic.talker.settings import Section
from visemic.talker.speech import Speech

LEFT_OUT, CUT, FILLED, SHIFTED, KEPT = "left out", "cut", "filled in", "shifted", "kept"

_LENGTH_SLACK = 0.1
_LENGTH_LIMIT = 0.2
_AROUND_A_JUMP = 0.2
_CONVINCING_GAIN = 0.15
_FEWEST_CLIPS_TO_COMPARE = 8


class Cleaning(Section):
    longest_gap: float = Field(default=0.12, ge=0)
    """Lost frames are interpolated for up to this many seconds; longer stretches are cut out."""
    jump_factor: float = Field(default=4.0, gt=1)
    """A frame is a tracking jump if it jerks this many times as hard as a usual clip's worst."""
    smallest_offset: float = Field(default=0.05, gt=0)
    """Lips at least this many seconds out of step with the speech are shifted back into step."""
    smallest_shared_offset: float = Field(default=0.1, gt=0)
    """The same for an offset that every clip has. Lips lead the sound a little by nature."""
    poorest_fit: float = Field(default=0.75, ge=0, le=1)
    """A clip is left out if its lips follow its speech less than this share as well as usual."""


class Finding(NamedTuple):
    name: str
    kind: str
    detail: str
    action: str
    """What training does about it."""


class Cleaned(NamedTuple):
    clips: list[Clip]
    findings: list[Finding]
    usual_fit: float | None
    """The median correlation of the lip opening with what the speech predicts."""


@dataclass
class _Case:
    """One recording under examination."""

    speech: Speech
    points: Motion
    mouth: Motion
    findings: list[Finding] = field(default_factory=list)
    holes: list[tuple[float, float]] = field(default_factory=list)
    offset: float = 0.0

    def note(self, kind: str, detail: str, action: str) -> None:
        self.findings.append(Finding(self.speech.name, kind, detail, action))

    @property
    def usable(self) -> bool:
        return all(finding.action != LEFT_OUT for finding in self.findings)


def clean(
    corpus: Corpus,
    names: Sequence[str],
    needs: Collection[str] = (),
    settings: Cleaning | None = None,
    reporter: Reporter = SILENT,
) -> Cleaned:
    """Read and examine clips. `needs` names the parts, audio or phones, that each must have."""
    settings = settings or Cleaning()
    cases, findings = _read(corpus, names, needs, reporter)
    _check_columns(cases)
    findings += _resting_channels(_usable(cases))
    findings += _remove_shared_offset(_usable(cases), settings.smallest_shared_offset)
    for case in _usable(cases):
        _check_lost_frames(case, settings.longest_gap)
    _check_jumps(_usable(cases), settings.jump_factor)
    usual_fit = _check_synchrony(_usable(cases), settings)
    clips = [clip for case in _usable(cases) for clip in _mended(case)]
    findings += [finding for case in cases for finding in case.findings]
    return Cleaned(clips, sorted(findings, key=lambda finding: finding.name), usual_fit)


def _usable(cases: list[_Case]) -> list[_Case]:
    return [case for case in cases if case.usable]


def _read(
    corpus: Corpus, names: Sequence[str], needs: Collection[str], reporter: Reporter
) -> tuple[list[_Case], list[Finding]]:
    cases, findings = [], []
    for done, name in enumerate(names, 1):
        lacking = [part for part in corpus.lacking(name) if corpus.paths[part] or part in needs]
        usable = not {"points", *needs} & set(lacking)
        if lacking:
            detail = f"no file in {' or '.join(f'{part}/' for part in lacking)}"
            findings.append(Finding(name, "unpaired", detail, KEPT if usable else LEFT_OUT))
        try:
            cases += [_case(corpus.read(name))] if usable else []
        except VisemicError as error:
            findings.append(Finding(name, "unreadable", str(error), LEFT_OUT))
        reporter.progress("Reading clips", done, len(names))
    return cases, findings


def _case(recording: Recording) -> _Case:
    name, points, phones, sound, sound_duration = recording
    duration = sound_duration or (phones[-1].end if phones else points.duration)
    phones = without_gaps(phones, duration) if phones else []
    speech = Speech(name, phones[-1].end if phones else duration, phones, sound)
    case = _Case(speech, points, mouth_of(points))
    if abs(points.duration - duration) > _LENGTH_SLACK:
        wrong_clock = abs(points.duration / duration - 1) > _LENGTH_LIMIT
        detail = f"the points last {points.duration:.2f} s and the speech {duration:.2f} s"
        case.note("length", detail, LEFT_OUT if wrong_clock else CUT)
    if speech.duration > duration + _LENGTH_SLACK:
        detail = f"the phones last {speech.duration:.2f} s and the audio {duration:.2f} s"
        case.note("length", detail, LEFT_OUT)
    return case


def _check_columns(cases: list[_Case]) -> None:
    counts = Counter(frozenset(case.mouth.columns) for case in cases)
    usual = max(cases, key=lambda case: counts[frozenset(case.mouth.columns)], default=None)
    for case in cases:
        assert usual is not None
        if odd := set(case.mouth.columns) ^ set(usual.mouth.columns):
            case.note("columns", f"unlike the other clips' in {min(odd)}", LEFT_OUT)
            continue
        case.mouth = case.mouth.select(usual.mouth.columns)
        # Other landmarks are a bonus: one that is never tracked must not lose every frame.
        seen = np.asarray(np.isfinite(case.points.values).any(axis=0))
        others = [name for name, ok in zip(case.points.columns, seen, strict=True) if ok]
        case.points = case.points.select(list(dict.fromkeys([*case.mouth.columns, *others])))
        case.points.values[~case.mouth.tracked] = np.nan


def _resting_channels(cases: list[_Case]) -> list[Finding]:
    names = unrelated_to_speech(cases[0].mouth.columns) if cases else []
    return [Finding("(all)", "eyes and head", listing(names, 3), "held at 0")] if names else []


def _remove_shared_offset(cases: list[_Case], smallest: float) -> list[Finding]:
    seen = [case for case in cases if case.mouth.tracked.any()]
    offset = synchrony.shared_offset(_openings(seen)) if seen else None
    if offset is None or abs(offset) < smallest:
        return []
    for case in cases:
        case.points = case.points._replace(times=case.points.times - offset)
        case.mouth = case.mouth._replace(times=case.points.times)
    return [Finding("(all)", "out of step", _lateness(offset), SHIFTED)]


def _lateness(offset: float) -> str:
    return f"the lips are {abs(offset) * 1000:.0f} ms {'late' if offset > 0 else 'early'}"


def _check_lost_frames(case: _Case, longest_gap: float) -> None:
    """A frame is lost if it holds NaN, or if its row is missing."""
    period, times = case.points.period, case.points.times[case.points.tracked]
    if len(times) < 3:
        case.note("lost frames", f"only {len(times)} frames are tracked", LEFT_OUT)
        return
    starts, ends = np.append(0, times + period), np.append(times, case.speech.duration)
    case.holes += [(a, b) for a, b in zip(starts, ends, strict=True) if b - a > longest_gap + 1e-6]
    edges = np.concatenate([[case.points.times[0] - period], times, [case.points.duration]])
    lost = np.maximum(np.rint(np.diff(edges) / period) - 1, 0)
    if lost.any():
        detail = f"{lost.sum():.0f}, the first at {edges[np.argmax(lost > 0)] + period:.2f} s"
        case.note("lost frames", detail, CUT if case.holes else FILLED)


def _check_jumps(cases: list[_Case], factor: float) -> None:
    jerks = [_jerks(case) for case in cases]
    if not jerks:
        return
    # The 99th percentile is about the worst frame of a short clip, and suits a long one too.
    usual = np.median([np.quantile(jerk, 0.99, axis=0) for jerk in jerks], axis=0)
    for case, jerk in zip(cases, jerks, strict=True):
        jumps = runs(np.asarray((jerk > factor * usual + 1e-3).any(axis=1)))
        times = [float(case.points.times[start + 1]) for start, _ in jumps]
        case.holes += [
            (case.points.times[start] - _AROUND_A_JUMP, case.points.times[stop] + _AROUND_A_JUMP)
            for start, stop in jumps
        ]
        if times:
            often = len(times) > max(1, case.speech.duration / 2)
            detail = f"{len(times)}, the first at {times[0]:.2f} s"
            case.note("tracking jumps", detail, LEFT_OUT if often else CUT)


def _jerks(case: _Case) -> Doubles:
    """Return the size of each frame's second difference: in shape, and in the corners' place."""
    parts = [case.mouth.values]
    if layout := LipLayout.of(case.mouth.columns):
        left, right = case.points.values[:, :2], case.points.values[:, layout.outer :][:, :2]
        parts.append((left + right) / 2)
    sizes = [np.sqrt((np.diff(part, 2, axis=0) ** 2).mean(axis=1)) for part in parts]
    return np.asarray(np.nan_to_num(np.column_stack(sizes)))


def _check_synchrony(cases: list[_Case], settings: Cleaning) -> float | None:
    if len(cases) < _FEWEST_CLIPS_TO_COMPARE:
        return None
    judged = [
        (c, fit) for c, fit in zip(cases, synchrony.fits(_openings(cases)), strict=True) if fit
    ]
    if not judged:
        return None
    usual = float(np.median([fit.at_best for _, fit in judged]))
    for case, (offset, as_recorded, at_best) in judged:
        if at_best < settings.poorest_fit * usual:
            detail = f"the lips do not follow the speech (r {at_best:.2f}, usually {usual:.2f})"
            case.note("mismatch", detail, LEFT_OUT)
        elif abs(offset) >= settings.smallest_offset and at_best - as_recorded >= _CONVINCING_GAIN:
            case.offset = offset
            detail = f"{_lateness(offset)} (r {as_recorded:.2f}, then {at_best:.2f})"
            case.note("out of step", detail, SHIFTED)
    return usual


def _openings(cases: list[_Case]) -> list[synchrony.Opening]:
    """Channels that are not contours open the mouth mainly along their first component."""
    frames = [case.mouth.values[case.mouth.tracked] for case in cases]
    if layout := LipLayout.of(cases[0].mouth.columns):
        values = [layout.opening(part) for part in frames]
    else:
        shapes = ShapeModel.principal(np.concatenate(frames), 1)
        values = [shapes.weights(part)[:, 0] for part in frames]
    return [
        synchrony.Opening(case.speech, case.mouth.times[case.mouth.tracked], opening)
        for case, opening in zip(cases, values, strict=True)
    ]


def _mended(case: _Case) -> list[Clip]:
    points = case.points._replace(times=case.points.times - case.offset)
    holes = [(start - case.offset, end - case.offset) for start, end in case.holes]
    clips = sound_pieces(case.speech, points, holes)
    if not clips:
        case.note("no speech", "no tracked stretch holds enough speech", LEFT_OUT)
    return clips
