"""Finding what is wrong with a corpus's clips, and mending them or leaving them out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from visemic.arrays import Doubles
from visemic.errors import VisemicError, listing
from visemic.mouth.channels import unrelated_to_speech
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.passes import each
from visemic.parallel.spill import Lazy, Spill
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import Corpus, synchrony
from visemic.talker.corpus.clips import Clips, Stored, runs, sound_pieces
from visemic.talker.corpus.covariance import spread_of
from visemic.talker.corpus.synchrony import Fit, Opening
from visemic.talker.corpus.takes import (
    CUT,
    FILLED,
    LEFT_OUT,
    SHIFTED,
    Finding,
    Outline,
    Take,
    read_takes,
)
from visemic.talker.settings import Section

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
        takes, findings = read_takes(corpus, names, needs, spill, reporter)
        checks = _Checks(takes, spill)
        findings += checks.columns()
        findings += checks.shared_offset(settings.smallest_shared_offset)
        checks.lost_frames(settings.longest_gap)
        checks.jumps(settings.jump_factor)
        usual_fit = checks.synchrony(settings)
        clips = checks.mended()
    findings += [finding for take in takes for finding in take.findings]
    return Cleaned(clips, sorted(findings, key=lambda finding: finding.name), usual_fit)


class _Checks:
    """Each is a pass over the takes that those before it have left usable."""

    def __init__(self, takes: list[Take], spill: Spill) -> None:
        self._takes, self._spill = takes, spill
        counts = Counter(frozenset(take.columns) for take in takes)
        orders = dict.fromkeys(take.columns for take in takes)
        self._columns = max(orders, key=lambda columns: counts[frozenset(columns)], default=())
        self._shared_offset = 0.0

    @property
    def _usable(self) -> list[Take]:
        return [take for take in self._takes if take.usable]

    def columns(self) -> list[Finding]:
        for take in self._takes:
            if take.columns != self._columns and (odd := {*take.columns} ^ {*self._columns}):
                take.note("columns", f"unlike the other clips' in {min(odd)}", LEFT_OUT)
        names = unrelated_to_speech(self._columns) if self._usable else []
        return [Finding("(all)", "eyes and head", listing(names, 3), "held at 0")] if names else []

    def shared_offset(self, smallest: float) -> list[Finding]:
        seen = [take for take in self._usable if take.is_seen]
        speeches = [take.speech for take in seen]
        offset = synchrony.shared_offset(speeches, self._openings(seen)) if seen else None
        if offset is None or abs(offset) < smallest:
            return []
        self._shared_offset = offset
        return [Finding("(all)", "out of step", _lateness(offset), SHIFTED)]

    def lost_frames(self, longest_gap: float) -> None:
        for take in self._usable:
            _check_lost_frames(take, self._outline(take), longest_gap)

    def jumps(self, factor: float) -> None:
        if takes := self._usable:
            limits = factor * np.median([take.hard_jerks for take in takes], axis=0) + 1e-3
            for number in np.flatnonzero((limits < [t.worst_jerks for t in takes]).any(axis=1)):
                _cut_jumps(takes[number], self._outline(takes[number]), limits)

    def synchrony(self, settings: Cleaning) -> float | None:
        if len(takes := self._usable) < _FEWEST_CLIPS_TO_COMPARE:
            return None
        speeches = [take.speech for take in takes]
        fits = synchrony.fits(speeches, self._openings(takes), self._spill.folder)
        if not any(fits):
            return None
        usual = float(np.median([fit.at_best for fit in fits if fit]))
        for take, fit in zip(takes, fits, strict=True):
            if fit:
                _judge_fit(take, fit, usual, settings)
        return usual

    def mended(self) -> Clips:
        faulty = [take for take in self._usable if self._needs_mending(take)]
        pieces = dict(zip(map(id, faulty), each(self._pieces, faulty), strict=True))
        for take in faulty:
            if not pieces[id(take)]:
                take.note("no speech", "no tracked stretch holds enough speech", LEFT_OUT)
        stored = [clip for take in self._usable for clip in pieces.get(id(take), [take.stored])]
        names = Counter(clip.speech.name for clip in stored)
        if taken := [name for name, count in names.items() if count > 1]:
            cause = f"the pieces of a clip that was cut need the names {listing(taken)}"
            raise VisemicError(cause, remedy="Rename the clips that have them.")
        return Clips(stored, self._spill)

    def _needs_mending(self, take: Take) -> bool:
        is_moved = take.offset or self._shared_offset
        return bool(is_moved or take.holes or not take.is_whole or take.columns != self._columns)

    def _pieces(self, take: Take) -> list[Stored]:
        points: Motion = self._spill.get(take.stored.points)
        points = points._replace(times=points.times - self._shared_offset - take.offset)
        points = points.select([*self._columns, *points.columns[len(self._columns) :]])
        holes = [(start - take.offset, end - take.offset) for start, end in take.holes]
        return [Stored.of(clip, self._spill) for clip in sound_pieces(take.speech, points, holes)]

    def _outline(self, take: Take) -> Outline:
        outline: Outline = self._spill.get(take.outline)
        return outline._replace(times=outline.times - self._shared_offset)

    def _openings(self, takes: list[Take]) -> Sequence[Opening]:
        """Channels that are not contours open the mouth mainly along their first component."""
        is_contours = LipLayout.of(self._columns)
        first = None if is_contours else spread_of(Lazy(self._channels, takes)).principal(1)

        def opening(take: Take) -> Opening:
            times, _, _, tracked, values, _ = self._outline(take)
            found = first.weights(self._channels(take))[:, 0] if first else values[tracked]
            return Opening(times[tracked], found)

        return Lazy(opening, takes)

    def _channels(self, take: Take) -> Doubles:
        mouth: Motion = self._spill.get(take.stored.mouth)
        return mouth.select(self._columns).values[mouth.tracked]


def _lateness(offset: float) -> str:
    return f"the lips are {abs(offset) * 1000:.0f} ms {'late' if offset > 0 else 'early'}"


def _check_lost_frames(take: Take, outline: Outline, longest_gap: float) -> None:
    """A frame is lost if it holds NaN, or if its row is missing."""
    period, times = outline.period, outline.times[outline.tracked]
    if len(times) < 3:
        take.note("lost frames", f"only {len(times)} frames are tracked", LEFT_OUT)
        return
    starts, ends = np.hstack([0, times + period]), np.hstack([times, take.speech.duration])
    take.holes += [(starts[i], ends[i]) for i in np.flatnonzero(ends - starts > longest_gap + 1e-6)]
    edges = np.concatenate([[outline.times[0] - period], times, [outline.times[-1] + period]])
    lost = np.maximum(np.rint(np.diff(edges) / period) - 1, 0)
    if lost.any():
        detail = f"{lost.sum():.0f}, the first at {edges[np.argmax(lost > 0)] + period:.2f} s"
        take.note("lost frames", detail, CUT if take.holes else FILLED)


def _cut_jumps(take: Take, outline: Outline, limits: Doubles) -> None:
    jumps, times = runs(np.asarray((outline.jerks > limits).any(axis=1))), outline.times
    take.holes += [(times[a] - _AROUND_A_JUMP, times[b] + _AROUND_A_JUMP) for a, b in jumps]
    often = len(jumps) > max(1, take.speech.duration / 2)
    detail = f"{len(jumps)}, the first at {times[jumps[0][0] + 1]:.2f} s"
    take.note("tracking jumps", detail, LEFT_OUT if often else CUT)


def _judge_fit(take: Take, fit: Fit, usual: float, settings: Cleaning) -> None:
    offset, as_recorded, at_best = fit
    if at_best < settings.poorest_fit * usual:
        detail = f"the lips do not follow the speech (r {at_best:.2f}, usually {usual:.2f})"
        take.note("mismatch", detail, LEFT_OUT)
    elif abs(offset) >= settings.smallest_offset and at_best - as_recorded >= _CONVINCING_GAIN:
        take.offset = offset
        detail = f"{_lateness(offset)} (r {as_recorded:.2f}, then {at_best:.2f})"
        take.note("out of step", detail, SHIFTED)
