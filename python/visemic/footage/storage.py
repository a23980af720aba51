"""A tracker's file: plain arrays in an `.npz` archive, with a format number."""

from pathlib import Path
from typing import Any

import numpy as np

from visemic.errors import VisemicError
from visemic.footage.trackers.cascade import Cascade, Step, Support
from visemic.footage.trackers.tracker import Appearance, Tracker
from visemic.mouth.contours import LipLayout
from visemic.mouth.pictures import WINDOW
from visemic.talker.folder import npz_bytes, read_arrays

FORMAT = 1
TALLEST = 4320

_WHOLE = "layout height template usual rigid steps mean basis usual_strangeness".split()
_STEP = "anchors offsets level weights bias".split()


def tracker_bytes(tracker: Tracker) -> bytes:
    layout, height, template, (usual, rigid, steps), appearance, residual = tracker
    whole = [layout, height, template, usual, rigid, len(steps), *appearance, residual]
    arrays: dict[str, Any] = {"format": FORMAT, **dict(zip(_WHOLE, whole, strict=True))}
    for number, (support, weights, bias) in enumerate(steps):
        arrays |= zip(_step_names(number), [*support, weights, bias], strict=True)
    return npz_bytes(**arrays)


def read_tracker(path: Path) -> Tracker:
    try:
        if (version := _arrays(path, ["format"])[0]) != FORMAT:
            cause = f"the tracker has format {version}, and this version reads {FORMAT}"
            raise VisemicError(cause, file=path, remedy="Upgrade visemic, or train again.")
        tracker = _tracker(path)
        points = tracker.track([np.zeros((WINDOW, WINDOW, 3), np.uint8)])[0]  # do the arrays fit?
        count = tracker.layout.outer + tracker.layout.inner + 2 * tracker.layout.teeth
        if points.shape != (1, count) or not 0 < tracker.height <= TALLEST:
            raise ValueError
    except (ValueError, TypeError, IndexError):
        remedy = "Give the tracker.npz that visemic track wrote."
        raise VisemicError("the tracker is missing or damaged", file=path, remedy=remedy) from None
    return tracker


def _tracker(path: Path) -> Tracker:
    layout, height, template, usual, rigid, count, mean, basis, residual = _arrays(path, _WHOLE)
    steps = []
    for number in range(count):
        anchors, offsets, level, weights, bias = _arrays(path, _step_names(number))
        steps.append(Step(Support(anchors, offsets, int(level)), weights, bias))
    return Tracker(
        LipLayout(int(layout[0]), int(layout[1]), bool(layout[2])),
        int(height),
        template,
        Cascade(usual, bool(rigid), steps),
        Appearance(mean, basis),
        float(residual),
    )


def _step_names(number: int) -> list[str]:
    return [f"step{number}_{name}" for name in _STEP]


def _arrays(path: Path, names: list[str]) -> list[Any]:
    try:
        return read_arrays(path, *names)
    except VisemicError:
        raise ValueError from None  # its remedy speaks of talkers
