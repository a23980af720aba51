"""Unit selection: choosing stored mouths that are near the wanted lips and join smoothly."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats, Mask, Offsets
from visemic.footage.dubbing.vertices import LAYOUT

_BEAM = 40
_POINT_ERROR, _ROOT_OPENING_ERROR, _SPEED_ERROR, _FACING_ERROR = 0.014, 0.05, 1.5, 0.1
"""Each of these costs 1. The first three are in widths of the mouth, and the last in radians."""
_JUMP_COST, _CHANGE_COST = 0.3, 0.8
"""For leaving the filmed order, and for each usual frame's worth of change in the picture."""
_FADE_SECONDS = 0.035


def selection_features(lips: Doubles, facing: Doubles, rate: float) -> Floats:
    """Return vectors whose squared distance is the target cost. `lips` are in mouth widths.

    The root of the opening keeps a shut mouth apart from a slightly open one: no warp can make
    either from the other.
    """
    opening = LAYOUT.opening(lips).clip(0)
    padded = np.pad(opening, 1, mode="edge")
    parts = [
        lips / (_POINT_ERROR * np.sqrt(lips.shape[1] / 2)),
        np.sqrt(opening) / _ROOT_OPENING_ERROR,
        (padded[2:] - padded[:-2]) * rate / 2 / _SPEED_ERROR,
        facing / _FACING_ERROR,
    ]
    return np.column_stack(parts).astype(np.float32)


class Units(NamedTuple):
    """The stored mouths, in the order in which they were filmed."""

    features: Floats
    thumbnails: Floats
    continues: Mask
    """Whether each was filmed straight after the one before."""

    def following(self) -> Offsets:
        """Return the mouth that was filmed next, or the same one at the end of a run."""
        return np.arange(len(self.continues)) + np.roll(self.continues, -1)

    def preceding(self) -> Offsets:
        return np.arange(len(self.continues)) - self.continues

    def best_path(self, targets: Floats) -> Offsets:
        """Return a mouth for each target, by a Viterbi search within a beam."""
        following, looks = self.following(), self._scaled_thumbnails()
        norms = np.square(self.features).sum(axis=1)
        beams, origins, totals = list[Offsets](), list[Offsets](), np.zeros(1)
        for target in targets:
            costs = norms - 2 * self.features @ target + target @ target
            units, joins = _least(costs), np.zeros((1, 1))
            if beams:
                expected = following[beams[-1]]
                units = np.union1d(units, expected)
                joins = _CHANGE_COST * _squared_distances(looks[expected], looks[units])
                joins += _JUMP_COST * ((expected[:, None] != units) | ~self.continues[units])
            paths = totals[:, None] + joins + costs[units]
            kept = _least(paths.min(axis=0))
            totals = paths.min(axis=0)[kept]
            beams.append(units[kept])
            origins.append(paths.argmin(axis=0)[kept])
        path, place = [], totals.argmin()
        for beam, origin in zip(reversed(beams), reversed(origins), strict=True):
            path.append(beam[place])
            place = origin[place]
        return np.array(path[::-1])

    def mixtures(self, targets: Floats, rate: float) -> list[dict[int, float]]:
        """Return each frame's mouths and their shares, which cross-fade where the path jumps.

        On each side of a jump, the other side's footage is run on, as long as it stays near.
        """
        path, following, preceding = self.best_path(targets), self.following(), self.preceding()
        mixtures = [{int(unit): 1.0} for unit in path]
        for direction, steps in ((1, following), (-1, preceding)):
            units = path
            for distance in range(1, round(1.5 * _FADE_SECONDS * rate) + 1):
                units, weight = steps[units], np.exp(-0.5 * (distance / rate / _FADE_SECONDS) ** 2)
                for frame, unit in enumerate(units.tolist(), direction * distance):
                    if 0 <= frame < len(path):
                        costs = np.square(self.features[[unit, path[frame]]] - targets[frame])
                        excess = max(0, costs[0].sum() - costs[1].sum())
                        share = float(weight / (1 + (excess / 6) ** 2))
                        mixtures[frame][unit] = mixtures[frame].get(unit, 0) + share
        return [_normalised(mixture) for mixture in mixtures]

    def _scaled_thumbnails(self) -> Floats:
        """Scale so that the mean squared change between successive frames is 1."""
        changes = np.square(self.thumbnails - self.thumbnails[self.preceding()]).sum(axis=1)
        return np.asarray(self.thumbnails / np.sqrt(changes.mean() + 1e-9), np.float32)


def _least(costs: Doubles | Floats) -> Offsets:
    return np.argpartition(costs, min(_BEAM, len(costs)) - 1)[:_BEAM]


def _squared_distances(rows: Floats, columns: Floats) -> Doubles:
    norms = np.square(rows).sum(axis=1)[:, None] + np.square(columns).sum(axis=1)
    return np.asarray(norms - 2 * rows @ columns.T, float)


def _normalised(weights: dict[int, float]) -> dict[int, float]:
    """Scale to a sum of 1, without the mouths that would not be seen."""
    kept = {unit: weight for unit, weight in weights.items() if weight > 0.1}
    return {unit: weight / sum(kept.values()) for unit, weight in kept.items()}
