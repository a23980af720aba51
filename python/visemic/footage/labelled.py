"""Labelled frames, and the tracker that they train."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Mask
from visemic.errors import VisemicError, listing, with_near_matches
from visemic.footage.storage import TALLEST
from visemic.footage.trackers.tracker import Example, Tracker
from visemic.formats.points import as_text_cell, read_corrections, read_points
from visemic.formats.video import frames_at, read_frames
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import MOUTH_WIDTH, as_points
from visemic.report import Reporter

FEWEST_FRAMES, MOST_FRAMES = 10, 1000
_NARROWEST_MOUTH = 12


class LipLabels(NamedTuple):
    """The lips in some frames of one video, in its own pixels."""

    name: str
    lips: Motion
    source: Path

    @staticmethod
    def of(name: str, points: Motion, source: Path) -> LipLabels:
        if not (layout := LipLayout.of(points.columns)):
            remedy = "Labels need the columns outer00_x, outer00_y, ... and inner00_x, ..."
            raise VisemicError("there are no lip contours", file=source, remedy=remedy)
        return LipLabels(name, points.select(layout.columns), source)

    def rows(self, chosen: Mask) -> LipLabels:
        columns, times, values = self.lips
        return self._replace(lips=Motion(columns, times[chosen], values[chosen]))

    def check(self, layout: LipLayout) -> None:
        if self.lips.columns != layout.columns:
            cause = (
                f"it has {len(self.lips.columns) // 2} lip points, not {len(layout.columns) // 2}"
            )
            remedy = "Use the same rings in all labels, corrections and the tracker."
            raise VisemicError(cause, file=self.source, remedy=remedy)


def read_labels(places: Sequence[Path], videos: Mapping[str, Path]) -> list[LipLabels]:
    """Read each place: `NAME.csv`, or a folder in which only the videos' names are looked for."""
    found = []
    for place in places:
        files = sorted(place.glob("*.[cC][sS][vV]")) if place.is_dir() else [place]
        if not (named := [path for path in files if path.stem in videos]):
            remedy = f"Name labels after their video, like {min(videos)}.csv, and give that video."
            raise VisemicError("no labels match a video", file=place, remedy=remedy)
        found += [LipLabels.of(path.stem, read_points(path), path) for path in named]
    return found


def read_corrected(paths: Sequence[Path], videos: Mapping[str, Path]) -> list[LipLabels]:
    names = {as_text_cell(name): name for name in videos} | {name: name for name in videos}
    found = []
    for path in paths:
        corrections = read_corrections(path)
        if unknown := [name for name in corrections if name not in names]:
            cause = f"no video is called {listing(with_near_matches(unknown, list(videos)))}"
            raise VisemicError(cause, file=path, remedy="Give those videos too.")
        found += [LipLabels.of(names[name], points, path) for name, points in corrections.items()]
    return found


def training_frames(
    labels: Sequence[LipLabels], corrections: Sequence[LipLabels]
) -> list[LipLabels]:
    """Return the whole corrections, and an even sample of the other labelled frames."""
    parts = [*labels, *corrections]
    for place, part in enumerate(parts):
        later = [p.lips.times for p in parts[max(place + 1, len(labels)) :] if p.name == part.name]
        again = np.isin(part.lips.times.round(3), np.concatenate([[], *later]).round(3))
        parts[place] = part.rows(part.lips.tracked & ~again)
    kept = subsampled(parts[: len(labels)], MOST_FRAMES) + parts[len(labels) :]
    return [part for part in kept if len(part.lips.times)]


def subsampled(labels: Sequence[LipLabels], count: int) -> list[LipLabels]:
    """Keep at most `count` frames, evenly spread."""
    ends = np.cumsum([len(part.lips.times) for part in labels], dtype=int)
    kept = evenly_chosen(np.ones(ends.max(initial=0), bool), count)
    return [part.rows(own) for part, own in zip(labels, np.split(kept, ends), strict=False)]


def evenly_chosen(among: Mask, count: int) -> Mask:
    """Choose at most `count` of some frames, evenly."""
    places, chosen = np.flatnonzero(among), np.zeros_like(among)
    steps = np.linspace(0, len(places) - 1, min(count, len(places)))
    chosen[places[steps.round().astype(int)]] = True
    return chosen


def learn_tracker(
    videos: Mapping[str, Path], labels: Sequence[LipLabels], method: str, reporter: Reporter
) -> Tracker:
    if (count := sum(len(part.lips.times) for part in labels)) < FEWEST_FRAMES:
        remedy = f"Label at least {FEWEST_FRAMES}, and about 200 for the best results."
        raise VisemicError(f"only {count} frames are fully labelled", remedy=remedy)
    layout = LipLayout.of(labels[0].lips.columns)
    assert layout is not None
    for part in labels:
        part.check(layout)
    height = _working_height(videos, labels, layout)
    examples = []
    for done, (name, lips, _) in enumerate(labels, 1):
        frames = frames_at(videos[name], lips.times)
        for frame, points in zip(frames, as_points(lips.values), strict=True):
            examples.append(Example.of(frame.picture(height), points * height / frame.size[1]))
        reporter.progress("Reading labelled frames", done, len(labels))
    return Tracker.learn(examples, layout, height, method)


def _working_height(
    videos: Mapping[str, Path], labels: Sequence[LipLabels], layout: LipLayout
) -> int:
    """Return the height at which the mouth is usually `MOUTH_WIDTH` wide."""
    heights = []
    for name, lips, source in labels:
        width, height = next(read_frames(videos[name])).size
        points = as_points(lips.values)
        mouths, middles = np.abs(points[:, layout.outer // 2] - points[:, 0]), points.mean(axis=1)
        inside = (abs(middles.real / width - 0.5) < 0.5) & (abs(middles.imag / height - 0.5) < 0.5)
        good = inside & (mouths >= _NARROWEST_MOUTH) & (mouths < width)
        if not good.all():
            cause = f"the mouth at {lips.times[good.argmin()]:.2f} s is not"
            cause += f" inside the {width} x {height} picture and {_NARROWEST_MOUTH} pixels wide"
            raise VisemicError(cause, file=source, remedy="Give points in the video's pixels.")
        heights += list(height * MOUTH_WIDTH / mouths)
    return min(round(float(np.median(heights))), TALLEST)
