"""Finding what is wrong with a corpus's clips, and mending them or leaving them out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from visemic.arrays import Doubles, Mask
from visemic.errors import VisemicError, listing
from visemic.mouth.channels import unrelated_to_speech
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.passes import each
from visemic.parallel.spill import Lazy, Spill
from visemic.report import SILENT, Reporter
from visemic.signal.silence import true_runs
from visemic.talker.corpus import Corpus, synchrony
from visemic.talker.corpus.clips import Clips, Places, put_clip, usable_pieces
from visemic.talker.corpus.covariance import covariance_of
from visemic.talker.corpus.inspection import (
    CUT,
    FILLED,
    LEFT_OUT,
    SHIFTED,
    Finding,
    Inspection,
    inspect_recordings,
    jerk_sizes,
)
from visemic.talker.corpus.synchrony import Fit, Opening
from visemic.talker.settings import Section
from visemic.talker.speech import Speech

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


class Cleaned(NamedTuple):
    clips: Clips
    findings: list[Finding]
    usual_fit: float | None
    """The median correlation of the lip opening with what the speech predicts."""


def clean(
    corpus: Corpus,
    names: Sequence[str],
    needs: Collection[str] = (),
    settings: Cleaning | None = None,
    reporter: Reporter = SILENT,
    scratch: Path | None = None,
) -> Cleaned:
    """Read and examine clips. `needs` names the parts, audio or phones, that each must have.

    Their motion is kept in the folder `scratch`, or else in the system's temporary one.
    """
    settings, spill = settings or Cleaning(), Spill(scratch)
    with one_blas_thread():
        inspections, findings = inspect_recordings(corpus, names, needs, spill, reporter)
        checks = _Checks(inspections, spill)
        findings += checks.columns()
        findings += checks.shared_offset(settings.smallest_shared_offset)
        checks.lost_frames(settings.longest_gap)
        checks.jumps(settings.jump_factor)
        usual_fit = checks.synchrony(settings)
        clips = checks.mended()
    findings += [finding for clip in inspections for finding in clip.findings]
    return Cleaned(clips, sorted(findings, key=lambda finding: finding.name), usual_fit)


class _Checks:
    """Each is a pass over the clips that those before it have left usable."""

    def __init__(self, inspections: list[Inspection], spill: Spill) -> None:
        self._inspections, self._spill = inspections, spill
        counts = Counter(frozenset(clip.columns) for clip in inspections)
        orders = dict.fromkeys(clip.columns for clip in inspections)
        self._columns = max(orders, key=lambda columns: counts[frozenset(columns)], default=())
        self._shared_offset = 0.0

    @property
    def _usable(self) -> list[Inspection]:
        return [clip for clip in self._inspections if clip.usable]

    def columns(self) -> list[Finding]:
        for clip in self._inspections:
            if clip.columns != self._columns and (odd := {*clip.columns} ^ {*self._columns}):
                clip.note("columns", f"unlike the other clips' in {min(odd)}", LEFT_OUT)
        names = unrelated_to_speech(self._columns) if self._usable else []
        return [Finding("(all)", "eyes and head", listing(names, 3), "held at 0")] if names else []

    def shared_offset(self, smallest: float) -> list[Finding]:
        seen = [clip for clip in self._usable if clip.is_seen]
        speeches = [clip.speech for clip in seen]
        offset = synchrony.shared_offset(speeches, self._openings(seen)) if seen else None
        if offset is None or abs(offset) < smallest:
            return []
        self._shared_offset = offset
        return [Finding("(all)", "out of step", _lateness(offset), SHIFTED)]

    def lost_frames(self, longest_gap: float) -> None:
        for clip in self._usable:
            points = self._points(clip)
            _check_lost_frames(clip, points, points.times - self._shared_offset, longest_gap)

    def jumps(self, factor: float) -> None:
        if inspections := self._usable:
            limits = factor * np.median([clip.hard_jerks for clip in inspections], axis=0) + 1e-3
            for number in np.flatnonzero(
                (limits < [t.worst_jerks for t in inspections]).any(axis=1)
            ):
                mouth, points = map(self._spill.get, inspections[number].places)
                is_jump = np.asarray((jerk_sizes(mouth, points) > limits).any(axis=1))
                _cut_jumps(inspections[number], points.times - self._shared_offset, is_jump)

    def synchrony(self, settings: Cleaning) -> float | None:
        if len(inspections := self._usable) < _FEWEST_CLIPS_TO_COMPARE:
            return None
        speeches = [clip.speech for clip in inspections]
        fits = synchrony.fits(speeches, self._openings(inspections), self._spill.folder)
        if not any(fits):
            return None
        usual = float(np.median([fit.at_best for fit in fits if fit]))
        for clip, fit in zip(inspections, fits, strict=True):
            if fit:
                _judge_fit(clip, fit, usual, settings)
        return usual

    def mended(self) -> Clips:
        faulty = [clip for clip in self._usable if self._needs_mending(clip)]
        pieces = dict(zip(map(id, faulty), each(self._pieces, faulty), strict=True))
        for clip in faulty:
            if not pieces[id(clip)]:
                clip.note("no speech", "no tracked stretch holds enough speech", LEFT_OUT)
        index = [
            (clip.speech.name, *piece)
            for clip in self._usable
            for piece in pieces.get(id(clip), [(clip.speech, clip.places)])
        ]
        names = Counter(speech.name for _, speech, _ in index)
        if taken := [name for name, count in names.items() if count > 1]:
            cause = f"the pieces of a clip that was cut need the names {listing(taken)}"
            raise VisemicError(cause, remedy="Rename the clips that have them.")
        return Clips(index, self._spill)

    def _needs_mending(self, clip: Inspection) -> bool:
        is_moved = clip.offset or self._shared_offset
        return bool(is_moved or clip.holes or not clip.is_whole or clip.columns != self._columns)

    def _pieces(self, clip: Inspection) -> list[tuple[Speech, Places]]:
        points = self._points(clip)
        points = points._replace(times=points.times - self._shared_offset - clip.offset)
        points = points.select([*self._columns, *points.columns[len(self._columns) :]])
        holes = [(start - clip.offset, end - clip.offset) for start, end in clip.holes]
        return [put_clip(part, self._spill) for part in usable_pieces(clip.speech, points, holes)]

    def _points(self, clip: Inspection) -> Motion:
        points: Motion = self._spill.get(clip.places[1])
        return points

    def _tracked_mouth(self, clip: Inspection) -> Motion:
        mouth: Motion = self._spill.get(clip.places[0])
        mouth = mouth if mouth.columns == self._columns else mouth.select(self._columns)
        tracked = mouth.tracked
        return Motion(mouth.columns, mouth.times[tracked], mouth.values[tracked])

    def _openings(self, inspections: list[Inspection]) -> Sequence[Opening]:
        """Measure the opening or, for channels that are not contours, the first component."""
        mouths, layout = Lazy(self._tracked_mouth, inspections), LipLayout.of(self._columns)
        measure = layout.opening if layout else _first_component(mouths)
        return Lazy(lambda m: Opening(m.times - self._shared_offset, measure(m.values)), mouths)


def _first_component(mouths: Sequence[Motion]) -> Callable[[Doubles], Doubles]:
    first = covariance_of(Lazy(lambda mouth: mouth.values, mouths)).principal(1)
    return lambda values: first.weights(values)[:, 0]


def _lateness(offset: float) -> str:
    return f"the lips are {abs(offset) * 1000:.0f} ms {'late' if offset > 0 else 'early'}"


def _check_lost_frames(
    clip: Inspection, points: Motion, every_time: Doubles, longest_gap: float
) -> None:
    """Note the frames that are lost: those that hold NaN, or whose row is missing."""
    period, times = points.period, every_time[points.tracked]
    if len(times) < 3:
        clip.note("lost frames", f"only {len(times)} frames are tracked", LEFT_OUT)
        return
    starts, ends = np.hstack([0, times + period]), np.hstack([times, clip.speech.duration])
    holes = [(starts[i], ends[i]) for i in np.flatnonzero(ends - starts > longest_gap + 1e-6)]
    clip.holes += holes
    edges = np.concatenate([[every_time[0] - period], times, [every_time[-1] + period]])
    lost = np.maximum(np.rint(np.diff(edges) / period) - 1, 0)
    if lost.any():
        detail = f"{lost.sum():.0f}, the first at {edges[np.argmax(lost > 0)] + period:.2f} s"
        clip.note("lost frames", detail, CUT if holes else FILLED)


def _cut_jumps(clip: Inspection, times: Doubles, is_jump: Mask) -> None:
    jumps = true_runs(is_jump)
    clip.holes += [(times[a] - _AROUND_A_JUMP, times[b] + _AROUND_A_JUMP) for a, b in jumps]
    often = len(jumps) > max(1, clip.speech.duration / 2)
    detail = f"{len(jumps)}, the first at {times[jumps[0][0] + 1]:.2f} s"
    clip.note("tracking jumps", detail, LEFT_OUT if often else CUT)


def _judge_fit(clip: Inspection, fit: Fit, usual: float, settings: Cleaning) -> None:
    offset, as_recorded, at_best = fit
    if at_best < settings.poorest_fit * usual:
        detail = f"the lips do not follow the speech (r {at_best:.2f}, usually {usual:.2f})"
        clip.note("mismatch", detail, LEFT_OUT)
    elif abs(offset) >= settings.smallest_offset and at_best - as_recorded >= _CONVINCING_GAIN:
        clip.offset = offset
        detail = f"{_lateness(offset)} (r {as_recorded:.2f}, then {at_best:.2f})"
        clip.note("out of step", detail, SHIFTED)
