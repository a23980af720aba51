"""Measures of generated against tracked motion.

Each sentence gives a tally of sums, and every measure is a function of the tallies' total. That
makes a resampling of the sentences one matrix product.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Mask
from visemic.mouth.contours import LipLayout
from visemic.mouth.distances import distance_names, to_distances
from visemic.mouth.motion import Motion
from visemic.mouth.phone_features import PRESSED
from visemic.mouth.phones import plain_name
from visemic.talker.evaluation.sentences import Sentence

CLOSED_PX = 1.0
CLOSURE_SLACK_SECONDS = 0.04

Tally = Mapping[str, Doubles]


class Measure(NamedTuple):
    ideal: float
    meaning: str


MEASURES = {
    "rmse_px": Measure(0, "root mean square distance between matching lip points"),
    "rmse": Measure(0, "root mean square difference of the channels, in their own units"),
    "open_r": Measure(1, "correlation of the inner lip opening"),
    "width_r": Measure(1, "correlation of the outer mouth width"),
    "channel_r": Measure(1, "correlation, averaged over the channels that move"),
    "range": Measure(1, "generated over tracked standard deviation; under 1 is mumbling"),
    "closure": Measure(1, "share of the tracked p, b and m closures that are closed too"),
    "roughness": Measure(1, "generated over tracked RMS acceleration; over 1 is jitter"),
    "feature_mse": Measure(0, "mean squared error per feature: Arb's distances, or the channels"),
}


def features(motion: Motion) -> Doubles:
    """Return Arb's distances for lip contours, or else the channels themselves."""
    layout = LipLayout.of(motion.columns)
    return to_distances(motion.values, layout) if layout else motion.values


def feature_names(columns: Sequence[str]) -> list[str]:
    layout = LipLayout.of(columns)
    return distance_names(layout.teeth) if layout else list(columns)


def signals(motion: Motion) -> dict[str, Doubles]:
    """Return what is correlated and plotted: opening and width, or else the channels."""
    if layout := LipLayout.of(motion.columns):
        return {"opening": layout.opening(motion.values), "width": layout.width(motion.values)}
    return dict(zip(motion.columns, motion.values.T, strict=True))


def feature_tally(tracked: Motion, made: Motion, frames: Mask) -> Tally:
    errors = (features(made) - features(tracked))[frames] ** 2
    return {"frames": np.array([float(len(errors))]), "feature_errors": errors.sum(axis=0)}


def tally(sentence: Sentence, made: Motion, closed: float = CLOSED_PX) -> Tally:
    """Sum over the sentence's frames. Pairs hold the tracked sums first, then those of `made`."""
    frames, motions = sentence.scored, (sentence.tracked, made)
    both = np.array([np.column_stack(list(signals(motion).values())) for motion in motions])
    scored = both[:, frames]
    sums: dict[str, ArrayLike] = {
        "error": [((made.values - sentence.tracked.values)[frames] ** 2).sum()],
        "sums": scored.sum(axis=1),
        "squares": (scored**2).sum(axis=1),
        "products": scored.prod(axis=0).sum(axis=0),
        "accelerations": (np.diff(scored, 2, axis=1) ** 2).sum(axis=1),
        "closures": _closures(sentence, both[:, :, 0] < closed),
    }
    arrays = {name: np.asarray(value, float) for name, value in sums.items()}
    return {**arrays, **feature_tally(sentence.tracked, made, frames)}


def _closures(sentence: Sentence, shut: Mask) -> list[int]:
    times, tracked = sentence.tracked.times, sentence.tracked.tracked
    followed = []
    for name, start, end in sentence.recording.phones:
        if plain_name(name) in PRESSED:
            first = times.searchsorted(start - CLOSURE_SLACK_SECONDS)
            near = slice(first, times.searchsorted(end + CLOSURE_SLACK_SECONDS, "right"))
            really, generated = ((row[near] & tracked[near]).any() for row in shut)
            followed += [bool(generated)] * bool(really)
    return [len(followed), sum(followed)]


def totals(tallies: Sequence[Tally], weights: Doubles) -> Tally:
    """Add up the sentences once for each row of `weights`, which has shape (draws, sentences)."""
    return {name: np.tensordot(weights, [t[name] for t in tallies], 1) for name in tallies[0]}


def measures(total: Tally, columns: Sequence[str]) -> dict[str, Doubles]:
    """Return each measure for each draw. One that is undefined, like 0 of 0 closures, is NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        found = _of_whole_sentences(total, columns) if "error" in total else {}
        found["feature_mse"] = (total["feature_errors"] / total["frames"]).mean(axis=1)
    return {name: np.where(np.isfinite(value), value, np.nan) for name, value in found.items()}


def _of_whole_sentences(total: Tally, columns: Sequence[str]) -> dict[str, Doubles]:
    frames, accelerations = total["frames"], total["accelerations"]
    means, squares = total["sums"] / frames[:, None], total["squares"] / frames[:, None]
    variances = squares - means**2
    variances[variances <= 1e-12 * squares] = 0  # a still signal leaves only rounding error
    deviations = np.sqrt(variances.prod(axis=1))
    r = np.where(
        deviations > 0, (total["products"] / frames - means.prod(axis=1)) / deviations, np.nan
    )
    error = (total["error"] / frames)[:, 0] / len(columns)
    if LipLayout.of(columns) is None:
        return {
            "rmse": np.sqrt(error),
            "channel_r": np.nansum(r, axis=1) / (variances[:, 0] > 0).sum(axis=1),
            "range": np.sqrt(_ratio(variances.sum(axis=2))),
            "roughness": np.sqrt(_ratio(accelerations.sum(axis=2))),
        }
    return {
        "rmse_px": np.sqrt(2 * error),
        "open_r": r[:, 0],
        "width_r": r[:, 1],
        "range": np.sqrt(_ratio(variances[:, :, 0])),
        "closure": _ratio(total["closures"]),
        "roughness": np.sqrt(_ratio(accelerations[:, :, 0])),
    }


def _ratio(pairs: Doubles) -> Doubles:
    return pairs[:, 1] / pairs[:, 0]
