"""What the lips are doing at each moment, in terms that any rig can use.

The generated motion gives the opening and the width. Trackers see little of rounding and seldom
report a gap of exactly nothing, so the phones add rounding and make contacts complete. They also
limit the jaw, since the lips part for an s while the teeth stay together.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Offsets
from visemic.errors import VisemicError
from visemic.mouth.channels import channel_key
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import VISEMES, Animation, Motion
from visemic.mouth.phone_features import PRESSED, ROUNDING, TUCKED
from visemic.mouth.phones import SILENCE, Phone, plain_name, without_gaps
from visemic.mouth.timed_visemes import TYPICAL_PHONES, likeliest_phones, viseme_of

POSES = ("@ajar", "@half", "@wide", "@oval", "@pursed")
UNNAMED = "?"
"""Stands for speech of which only the motion is known."""
_USUAL_PHONES = (UNNAMED, *TYPICAL_PHONES)
"""Every `Shares` starts with these."""

_BLEND = 0.1
"""Seconds over which one phone gives way to the next."""
_LONGEST_CLOSURE, _SHORTEST_REST = 0.25, 0.15
_TOUCHING = 0.12
_CONTACT_FROM, _CONTACT_BY = 0.15, 0.55
"""The probabilities between which a contact becomes whole, in a frame that is taken alone."""
_PREDICTED_WEIGHT = 1 / 3
"""How much the predicted visemes count beside the phones, and the jaw beside the lips."""
_SHUTTING_RANGES = {"sil": (0.02, 0.25), "PP": (0.15, 0.5), "FF": (0.35, 0.7)}
"""Between these openings of lips that follow the audio, a viseme loses its power to shut them."""
_JAW_SPEED = 9
"""Its whole range a second. A faster jaw is seen to snap."""
_JAW_RANGES = {
    "sil": (0, 0),
    "PP": (0, 0),
    "FF": (0.03, 0.08),
    "SS": (0, 0.03),
    "CH": (0, 0.08),
    "TH": (0.08, 0.25),
    "DD": (0.02, 0.3),
    "nn": (0.03, 0.4),
    "RR": (0.05, 0.4),
    "kk": (0.05, 0.7),
    "I": (0.08, 0.3),
    "U": (0.08, 0.35),
    "E": (0.2, 0.8),
    "O": (0.2, 0.85),
    "aa": (0.25, 1),
}
"""The jaw's opening for each viseme, when it is said with the least and with the most effort."""
_LEAST_OPENINGS = {"aa": 0.55, "E": 0.45, "O": 0.45, "I": 0.2, "U": 0.2}
"""Motion that is generated from phones hardly opens for a short vowel between two closures."""


class Shares(NamedTuple):
    """How much of each moment belongs to each phone; together they make 1."""

    phones: tuple[str, ...]
    values: Doubles
    """Shape (phones, times)."""

    def of(self, phone: str) -> Doubles:
        return self.values[self.phones.index(phone), :]

    def impose(self, phone: str, near: slice, strength: Doubles) -> None:
        self.values[:, near] *= 1 - strength
        self.of(phone)[near] += strength


class Articulation(NamedTuple):
    """Every array has one value from 0 to 1 for each time."""

    open: Doubles
    jaw: Doubles
    round: Doubles
    spread: Doubles
    press: Doubles
    """The lips are together for p, b or m."""
    tuck: Doubles
    """The lower lip is on the teeth for f or v."""
    rounding: Doubles
    """The part of `round` that the phones or the sound call for, whatever the motion shows."""
    least_open: Doubles
    """The opening that the vowels call for."""
    shares: Shares
    poses: Doubles
    """How like each of `POSES` the moving lips are, in a row each; together they make 1."""

    @property
    def rest(self) -> Doubles:
        return self.shares.of(SILENCE)


def phones_of(animation: Animation) -> Sequence[Phone]:
    """Return the animation's phones, or failing those, the ones that its visemes suggest."""
    if animation.phones or animation.articulation is None:
        return animation.phones
    return likeliest_phones(animation.articulation, float(animation.motion.times[-1]))


def articulate(animation: Animation, times: Doubles) -> Articulation:
    """Describe the mouth at evenly spaced times, coming to rest at the last."""
    measures = _smoothed(_measures(animation.motion), times, 0.02)
    predicted = animation.articulation and animation.articulation.at(times)
    phones = phones_of(animation) or _closures(measures[:, 0], times)
    effort = _effort(measures, animation.strength)
    shares = _all_shares(phones, predicted, effort, times)
    lips = _articulation(measures, effort, shares, predicted, animation.strength)
    return lips._replace(
        jaw=_slowed(lips.jaw, times, _JAW_SPEED * animation.strength),
        # Smoothing keeps a quick movement from flashing each pose that it passes through.
        poses=_smoothed(Motion(POSES, times, lips.poses.T), times, 0.05).T,
    )


def articulate_frames(animation: Animation, rest: Motion) -> Articulation:
    """Describe each frame without looking at any other, given the talker's mouth at rest."""
    assert animation.articulation
    probabilities = animation.articulation.select(VISEMES).values.T
    squares = probabilities**2  # sharpened, in place of a search for the likeliest sequence
    shares = Shares(_USUAL_PHONES, np.zeros((len(_USUAL_PHONES), squares.shape[1])))
    shares.values[1:] = squares / squares.sum(axis=0)
    contacts = ease((probabilities - _CONTACT_FROM) / (_CONTACT_BY - _CONTACT_FROM))
    for number in map(VISEMES.index, ("FF", "PP")):
        shares.impose(TYPICAL_PHONES[number], slice(None), contacts[number])
    measures = _measures(animation.motion, rest).values
    effort = _effort(measures, animation.strength)
    _yield_to_motion(shares, effort)
    return _articulation(measures, effort, shares, animation.articulation, animation.strength)


def _articulation(
    measures: Doubles, effort: Doubles, shares: Shares, predicted: Motion | None, strength: float
) -> Articulation:
    opening, narrowing = measures.T
    press, tuck, rounding, least, least_jaw, most_jaw = _traits(shares.phones) @ shares.values
    free, least = np.maximum(1 - press - tuck - shares.of(SILENCE), 0), strength * least
    if predicted:
        heard_jaw, heard_rounding = predicted.select(("jaw", "rounding")).values.T
        effort = effort + _PREDICTED_WEIGHT * (heard_jaw - effort)
        rounding, least = (rounding + free * heard_rounding) / 2, 0 * least
    opening, rounding = np.maximum(opening, least), np.minimum(strength * rounding, free)
    rounded = rounding + (free - rounding) * np.maximum(narrowing, 0)
    opened = free * np.maximum(opening * (1 - 0.45 * rounding**2), 0.2 * rounding) + 0.1 * tuck
    jaw = strength * (least_jaw + (most_jaw - least_jaw) * effort)
    spread = (free - rounded) * np.maximum(-narrowing, 0)
    opened, jaw, rounded, spread = np.array([opened, jaw, rounded, spread]).clip(0, 1)
    poses = _poses(opening, np.maximum(rounding, narrowing))
    return Articulation(opened, jaw, rounded, spread, press, tuck, rounding, least, shares, poses)


@lru_cache
def _traits(phones: tuple[str, ...]) -> Doubles:
    """Return rows with the phones' pressing, tucking, rounding, least opening and range of jaw."""

    def column(name: str, viseme: str) -> list[float]:
        lips = name in PRESSED, name in TUCKED, ROUNDING.get(name, 0)
        return [*lips, _LEAST_OPENINGS.get(viseme, 0), *_JAW_RANGES.get(viseme, (0, 1))]

    return np.array([column(plain_name(p), viseme_of(p) or "") for p in phones], float).T


def _slowed(curve: Doubles, times: Doubles, speed: float) -> Doubles:
    """Lower a curve until it nowhere changes faster than `speed`, so that its dips stay whole."""
    travel = speed * times
    rising = np.minimum.accumulate(curve - travel) + travel
    falling = np.minimum.accumulate((curve + travel)[::-1])[::-1] - travel
    return np.asarray(np.minimum(rising, falling).clip(0))


def _effort(measures: Doubles, strength: float) -> Doubles:
    """Return the opening as it was before `strength` scaled it."""
    return np.asarray(np.tanh(np.arctanh(np.minimum(measures[:, 0], 0.999)) / strength))


def ease(position: Doubles) -> Doubles:
    """Rise from 0 to 1 as `position` does, starting and ending gently."""
    position = np.minimum(np.maximum(position, 0), 1)
    return np.asarray(position * position * (3 - 2 * position))


def _measures(motion: Motion, rest: Motion | None = None) -> Motion:
    """Return the opening, 0 to 1, and the narrowing, -1 to 1. Both level off; neither clips.

    They are relative to the motion's own usual shape, unless it is pose-free and `rest` is given.
    """
    motion = motion if rest else mouth_of(motion).at(motion.times)
    if layout := LipLayout.of(motion.columns):
        widths = layout.width(motion.values)
        usual = layout.width(rest.values)[0] if rest else np.median(widths)
        opening = (layout.opening(motion.values) / usual - 0.02) / 0.2
        change = 1 - widths / usual
        # Some mouths narrow by a third for oo; some, as tracked, by a twentieth.
        full = 0.07 if rest else max(0.07, 0.6 * np.percentile(change, 98))
        narrowing = (change - change.clip(-0.01, 0.01)) / full
    else:
        opening, pursing = _blendshape_measures(motion)
        narrowing = pursing - np.percentile(_blendshape_measures(rest)[1] if rest else pursing, 25)
    values = np.tanh([np.maximum(opening, 0), narrowing]).T
    return Motion(("opening", "narrowing"), motion.times, values)


def _blendshape_measures(motion: Motion) -> tuple[Doubles, Doubles]:
    channels = dict(zip(map(channel_key, motion.columns), motion.values.T, strict=True))
    if "jawopen" not in channels:
        cause = "this format needs lip contours or a JawOpen channel, and the talker has neither"
        raise VisemicError(cause, remedy="Save its own channels as csv, npz or htk.")
    pucker, funnel, close = (
        channels.get(name, np.zeros(len(motion.times)))
        for name in ("mouthpucker", "mouthfunnel", "mouthclose")
    )
    return (channels["jawopen"] - close) / 0.35, (pucker + funnel) / 0.5


def _poses(opening: Doubles, rounding: Doubles) -> Doubles:
    ramps = (opening - 0.3) / 0.4, (opening - 0.6) / 0.3, (opening - 0.4) / 0.4
    half, wide, oval, rounded = ease(np.array([*ramps, (rounding - 0.1) / 0.5]))
    poses = np.array([1 - half, half * (1 - wide), half * wide, oval, 1 - oval])
    poses[:3] *= 1 - rounded
    poses[3:] *= rounded
    return poses


def _smoothed(motion: Motion, times: Doubles, reach: float) -> Doubles:
    """Resample through a triangular window, which also rounds off the corners between frames."""
    lags, weights = np.linspace(-reach, reach, 7), np.array([1, 2, 3, 4, 3, 2, 1]) / 16
    values = motion.at(np.add.outer(lags, times).ravel()).values
    return np.asarray(weights @ values.reshape(len(lags), -1)).reshape(len(times), -1)


def _closures(opening: Doubles, times: Doubles) -> list[Phone]:
    """Without phones, take a brief meeting of the lips for an m and any other for a pause."""
    shut = opening < _TOUCHING
    edges = [0, *(np.flatnonzero(np.diff(shut)) + 1)]
    phones = []
    for first, last in zip(edges, [*edges[1:], len(times) - 1], strict=True):
        brief = first > 0 and last < len(times) - 1
        brief = brief and times[last] - times[first] < _LONGEST_CLOSURE
        name = ("m" if brief else SILENCE) if shut[first] else UNNAMED
        phones.append(Phone(name, times[first], times[last]))
    return phones


def _all_shares(
    phones: Sequence[Phone], predicted: Motion | None, opening: Doubles, times: Doubles
) -> Shares:
    """Divide each moment among the phones, with whole contacts and a rest at the end."""
    phones = without_gaps(phones, times[-1])
    shares = _shares(phones, times)
    if predicted:
        _blend_in(shares, predicted)
    _complete_contacts(shares, phones, times)
    if predicted:
        _yield_to_motion(shares, opening)
    near, rise, _ = _ramps(times, times[-1] - _BLEND, np.inf)
    shares.impose(SILENCE, near, rise)
    return shares


def _shares(phones: Sequence[Phone], times: Doubles) -> Shares:
    names = tuple(dict.fromkeys([*_USUAL_PHONES, *sorted(phone.name for phone in phones)]))
    shares = Shares(names, np.zeros((len(names), len(times))))
    for number, (name, start, end) in enumerate(phones):
        first, last = number == 0, number == len(phones) - 1
        if name == SILENCE and end - start < _SHORTEST_REST and not (first or last):
            name = UNNAMED  # nobody closes their mouth in so short a pause
        start, end = -np.inf if first else start, np.inf if last else end
        near, rise, fall = _ramps(times, start - _BLEND / 2, end - _BLEND / 2)
        shares.of(name)[near] += rise - fall
    return shares


def _blend_in(shares: Shares, predicted: Motion) -> None:
    """Mix in the visemes' probabilities, so that the mouth hedges where the sound is unclear.

    A pause stays whole, since the mouth must be still there.
    """
    weight = _PREDICTED_WEIGHT * (1 - shares.of(SILENCE))
    shares.values[:] *= 1 - weight
    shares.values[1 : len(_USUAL_PHONES)] += weight * predicted.select(VISEMES).values.T


def _complete_contacts(shares: Shares, phones: Sequence[Phone], times: Doubles) -> None:
    """Make each contact whole on the frame nearest its middle."""
    half_frame = (times[1] - times[0]) / 2 if len(times) > 1 else 0
    for kind in (TUCKED, PRESSED):
        for name, start, end in (p for p in phones if plain_name(p.name) in kind):
            middle, lead = (start + end) / 2, max((end - start) / 5, half_frame)
            near, rise, fall = _ramps(times, middle - lead - _BLEND, middle + half_frame)
            shares.impose(name, near, rise - fall)


def _yield_to_motion(shares: Shares, opening: Doubles) -> None:
    """Let no pause or contact shut lips that were heard to be open."""
    rows, starts, widths = _shutting_ranges(shares.phones)
    refused = shares.values[rows] * ease((opening - starts) / widths)
    shares.values[rows] -= refused
    shares.of(UNNAMED)[:] += refused.sum(axis=0)


@lru_cache
def _shutting_ranges(phones: tuple[str, ...]) -> tuple[Offsets, Doubles, Doubles]:
    """Return the numbers of the phones that have a range, and columns of its start and width."""
    ranges = [_SHUTTING_RANGES.get(viseme_of(phone) or "") for phone in phones]
    starts, ends = np.array([*filter(None, ranges)]).T[..., None]
    return np.flatnonzero([*map(bool, ranges)]), starts, ends - starts


def _ramps(times: Doubles, first: float, second: float) -> tuple[slice, Doubles, Doubles]:
    """Return the frames on which two ramps, which start at the given times, can differ."""
    near = slice(*np.searchsorted(times, [first, second + _BLEND]))
    return near, ease((times[near] - first) / _BLEND), ease((times[near] - second) / _BLEND)
