"""A trained tracker: locate the mouth, refine its points, and judge the result.

Every frame is tracked on its own, so a lost frame or a cut costs nothing after it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.footage.trackers.cascade import Cascade
from visemic.footage.trackers.eigenpoints import EIGENPOINTS
from visemic.footage.trackers.locator import locate, template_of
from visemic.footage.trackers.predictors import PREDICTORS
from visemic.mouth.contours import LipLayout
from visemic.mouth.pictures import (
    MIDDLE,
    Pixels,
    Points,
    Windows,
    grid,
    pose_of,
    window_around,
)

KINDS = {"predictors": PREDICTORS, "eigenpoints": EIGENPOINTS}

_STARTS = MIDDLE + np.array([0, 4 + 2j, -4 + 2j, -4j])[:, None, None]
_PATCH = grid(26, 18, 2)
_LOOKS = 20
_POOREST_MATCH = 0.55
_NOT_A_MOUTH = 0.7
"""Strangeness at which half the variance of the pixels is unexplained."""
_MOST_RESIDUAL = 2.0
"""Times the usual residual."""
_WIDEST_SPREAD = 0.4
"""Pixels between the answers from different starts."""


class Example(NamedTuple):
    """A labelled frame, cut down to the window around its mouth."""

    window: Pixels
    points: Points

    @staticmethod
    def of(picture: Pixels, points: Points) -> Example:
        window, corner = window_around(picture, complex(points.mean()))
        return Example(window, points - corner)


class Appearance(NamedTuple):
    """The principal components of the labelled mouths' pixels."""

    mean: Floats
    basis: Floats

    @staticmethod
    def of(patches: Floats) -> Appearance:
        mean = patches.mean(axis=0)
        return Appearance(mean, np.linalg.svd(patches - mean, full_matrices=False)[2][:_LOOKS])

    def residual(self, patches: Floats) -> Doubles:
        """Return the root mean square of what the components leave unexplained."""
        centred = patches - self.mean
        return np.asarray((centred - centred @ self.basis.T @ self.basis).std(axis=1), float)


class Tracker(NamedTuple):
    layout: LipLayout
    height: int
    """Pictures are scaled to this many rows."""
    template: Floats
    cascade: Cascade
    appearance: Appearance
    usual_residual: float

    @staticmethod
    def learn(examples: Sequence[Example], layout: LipLayout, height: int, method: str) -> Tracker:
        pixels, labels = (np.array(part) for part in zip(*examples, strict=True))
        windows = Windows(pixels)
        cascade = Cascade.learn(KINDS[method], windows, labels)
        patches = _patches(windows, labels, cascade.usual)
        early, late = np.array_split(patches, 2)  # a model always finds its own frames familiar
        unseen = [Appearance.of(a).residual(b) for a, b in ((early, late), (late, early))]
        usual = float(np.median(np.concatenate(unseen))) + 0.01
        return Tracker(layout, height, template_of(pixels), cascade, Appearance.of(patches), usual)

    def track(self, pictures: Iterable[Pixels]) -> tuple[Points, Doubles]:
        """Return each picture's points and doubt, which is over 1 if they need a look.

        Where no mouth is seen, the points are NaN and the doubt is infinite.
        """
        sightings = []
        for picture in pictures:
            centre, match = locate(self.template, picture)
            sightings.append((*window_around(picture, centre), match))
        pixels, corners, matches = (np.array(part) for part in zip(*sightings, strict=True))
        windows = Windows(pixels)
        starts = (_STARTS + self.cascade.usual).repeat(len(pixels), axis=1)
        tries = self.cascade.refine(windows, starts)
        points = tries.mean(axis=0)
        residual = self.appearance.residual(_patches(windows, points, self.cascade.usual))
        doubt = np.maximum(
            residual / (_MOST_RESIDUAL * self.usual_residual),
            tries.std(axis=0).mean(axis=1) / _WIDEST_SPREAD,
        )
        lost = (matches < _POOREST_MATCH) | (residual > _NOT_A_MOUTH)
        points[lost], doubt[lost] = complex(np.nan, np.nan), np.inf
        return points + corners[:, None], doubt


def _patches(windows: Windows, shapes: Points, usual: Points) -> Floats:
    centre, turn = pose_of(shapes, usual)
    return np.asarray(windows.colours((centre + turn * _PATCH)[None], 1)[0])
