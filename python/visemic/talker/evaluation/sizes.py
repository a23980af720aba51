"""Measures that compare lips on different faces, by their opening and width alone.

Both are taken in units of each face's usual width, and each clip is correlated by itself.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout, mouth_of, mouth_size
from visemic.mouth.motion import Motion
from visemic.talker.evaluation.measures import MEASURES, Measure, Tally, feature_tally
from visemic.talker.evaluation.sentences import Sentence

_SIZE = ("opening", "width")
OTHER_FACE_MEASURES = {
    "open_r": Measure(1, "mean over the clips of the correlation of the inner lip opening"),
    "width_r": Measure(1, "mean over the clips of the correlation of the outer mouth width"),
    "range": MEASURES["range"],
    "closure": Measure(1, "share of the tracked brief closures that are generated too"),
    "false_closure": Measure(0, "share of the generated brief closures that were not tracked"),
}

_RATE = 50
_EYES = ("eye_left_x", "eye_left_y", "eye_right_x", "eye_right_y")
_NEAREST_FRAME = 0.05
_MOST_WEIGHT = 20 * _RATE
"""A clip counts by its length, but no speaker may outweigh the others."""
_CLOSED, _APART = 0.026, 0.08
_BRIEF_FRAMES, _SLACK_FRAMES = 15, 3
_ONE_FACE_RATIO = 1.4


def has_several_faces(points: Sequence[Motion]) -> bool:
    """Tell whether the clips' mouths differ so much in size that pixels cannot be compared."""
    lips = [each for each in points if LipLayout.of(each.columns) and mouth_of(each).tracked.any()]
    widths = [np.nanmedian(mouth_size(each)[:, 1]) for each in lips]
    return bool(widths and np.percentile(widths, 90) > _ONE_FACE_RATIO * np.percentile(widths, 10))


def size_of(points: Motion) -> Motion:
    """Return the opening and width of lip contours. Eye corners, if any, undo the head's zoom."""
    sizes = mouth_size(points)
    if set(_EYES) <= set(points.columns):
        left, right = np.hsplit(points.select(_EYES).values, 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            sizes /= np.linalg.norm(right - left, axis=1, keepdims=True)
    size = Motion(_SIZE, points.times, sizes)
    if size.tracked.any():
        sizes /= np.median(sizes[size.tracked, 1])
    return size


def as_sizes(sentence: Sentence) -> Sentence:
    """Replace the tracked lips by their sizes at an even rate, with NaN where they were lost."""
    size = size_of(sentence.recording.points)
    known = size.times[size.tracked]
    if len(known) > 1:
        size = size.at(np.arange(known[0], known[-1], 1 / _RATE))
        after = known.searchsorted(size.times).clip(1, len(known) - 1)
        distances = np.minimum(size.times - known[after - 1], known[after] - size.times)
        size.values[distances >= _NEAREST_FRAME] = np.nan
    return sentence._replace(tracked=size, by_size=True)


def tally(sentence: Sentence, made: Motion) -> Tally:
    """Sum up one clip. `made` holds sizes at the frames of a sentence from `as_sizes`."""
    real, generated = (motion.values[sentence.scored] for motion in (sentence.tracked, made))
    weight = min(len(real), _MOST_WEIGHT)
    correlations = [_correlation(*pair) for pair in zip(real.T, generated.T, strict=True)]
    followed = _least_near_closures(real[:, 0], generated[:, 0]) < _CLOSED
    invented = _least_near_closures(generated[:, 0], real[:, 0]) > _APART
    return {
        "weighted": weight * np.array([1, *correlations, real[:, 0].std(), generated[:, 0].std()]),
        "counts": np.array([len(followed), followed.sum(), len(invented), invented.sum()], float),
        **feature_tally(sentence.tracked, made, sentence.scored),
    }


def measures(total: Tally) -> dict[str, Doubles]:
    """Return each measure for each draw. One that is undefined, like 0 of 0 closures, is NaN."""
    weight, opening, width, real_deviation, generated_deviation = total["weighted"].T
    real, followed, generated, invented = total["counts"].T
    above = np.array([opening, width, generated_deviation, followed, invented])
    below = np.array([weight, weight, real_deviation, real, generated])
    ratios = above / np.where(below > 0, below, np.nan)
    return dict(zip(OTHER_FACE_MEASURES, ratios, strict=True))


def _correlation(first: Doubles, second: Doubles) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if min(first.std(), second.std()) > 1e-9 else 0


def _least_near_closures(opening: Doubles, other: Doubles) -> Doubles:
    """Return the least of `other` at each brief closure in `opening` between open lips."""
    least = []
    for before, after in pairwise(np.flatnonzero(opening > _APART).tolist()):
        if 1 < after - before <= _BRIEF_FRAMES:
            closed = before + np.flatnonzero(opening[before:after] < _CLOSED)
            if len(closed):
                first, last = max(closed[0] - _SLACK_FRAMES, 0), closed[-1] + _SLACK_FRAMES
                least.append(other[first : last + 1].min())
    return np.array(least)
