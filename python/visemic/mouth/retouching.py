"""Lips for showing: the generated contours, with contacts completed and rounding restored."""

from collections.abc import Iterator, Sequence

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.articulation import articulate, ease
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Animation, Motion, interpolate
from visemic.mouth.phone_features import PRESSED, phones_with
from visemic.mouth.phones import SILENCE, Phone, plain_name

_HISSED = phones_with("sibilant | dental")
"""The teeth are together for these, and are drawn so only if the lips are near."""
_TUCKED_GAP, _ROUNDED_GAP, _HISSED_GAP, _OPEN_GAP = 0.045, 0.12, 0.1, 0.25
_ROUNDED_OUTER, _ROUNDED_INNER = 0.74, 0.36
"""All in usual widths of the mouth."""
_TUCKED_LIP = 0.18
"""The part of the lower lip that f hides."""
_PARTING = 0.05
"""The seconds in which a closure gives way to the generated motion."""
_SETTLING = 0.2
"""The seconds on each side of speech in which the lips are left to prepare and relax."""


def retouched(animation: Animation) -> Animation:
    """Complete the lips' contacts and rounding. Channels that are not lips stay as they are."""
    layout = LipLayout.of(animation.motion.columns)
    if layout is None:
        return animation
    motion = mouth_of(animation.motion).at(animation.motion.times)
    said = articulate(animation._replace(motion=motion), motion.times)
    lips = layout.kept_apart(motion.values)
    usual, rounding = np.median(layout.width(lips)), said.rounding
    gap = layout.opening(lips)
    free = 1 - said.press - said.rest - said.tuck
    wanted = free * np.maximum(gap, said.least_open * _OPEN_GAP * usual)
    wanted += said.tuck * _TUCKED_GAP * usual
    wanted += rounding * (_ROUNDED_GAP * usual - gap).clip(0)
    hissing = [plain_name(name) in _HISSED for name in said.shares.phones] @ said.shares.values
    wanted -= hissing * (wanted - _HISSED_GAP * usual).clip(0)
    _set_gap(lips, layout, wanted)
    x, y = lips[:, 0::2], lips[:, 1::2]
    _narrow(x[:, : layout.outer], _ROUNDED_OUTER * usual, rounding)
    _narrow(x[:, layout.outer :][:, : layout.inner], _ROUNDED_INNER * usual, rounding)
    _, bottom, inner_top, inner_bottom = layout.arcs()
    y[:, bottom] *= 1 - _TUCKED_LIP * said.tuck[:, None]
    across = x[:, inner_top] - x[:, inner_top[:1]]
    oval = np.sqrt((1 - (2 * across / across[:, -1:].clip(1e-9) - 1) ** 2).clip(0))
    for arc, share in ((inner_top, -0.4), (inner_bottom, 0.6)):
        y[:, arc] += rounding[:, None] * (share * wanted[:, None] * oval - y[:, arc])
    return animation._replace(motion=motion._replace(values=lips))


def with_closures(motion: Motion, phones: Sequence[Phone]) -> Motion:
    """Shut evenly sampled, pose-free lips on p, b and m, and once they have settled in a pause."""
    layout = LipLayout.of(motion.columns)
    if layout is None:
        return motion
    lips, times = motion.values.copy(), motion.times
    gap, kept = layout.opening(lips), np.ones(len(times))
    for first, last in _closed_spans(phones, times, gap):
        near = slice(*np.searchsorted(times, [first - _PARTING, last + _PARTING]))
        kept[near] *= ease(np.maximum(first - times[near], times[near] - last) / _PARTING)
    _set_gap(lips, layout, gap * kept)
    return motion._replace(values=lips)


def shut(lips: Doubles, layout: LipLayout) -> Doubles:
    """Return pose-free lips that meet along their whole length."""
    lips = layout.kept_apart(lips)
    _set_gap(lips, layout, np.zeros(len(lips)))
    return lips


def _closed_spans(
    phones: Sequence[Phone], times: Doubles, gap: Doubles
) -> Iterator[tuple[float, float]]:
    """Yield when the lips are shut: in pauses, and where they come closest in a p, b or m."""
    for number, (name, start, end) in enumerate(phones):
        if plain_name(name) in PRESSED:
            first = min(int(np.searchsorted(times, start - _PARTING / 3)), len(times) - 1)
            last = max(int(np.searchsorted(times, end)), first + 1)
            closest = float(times[first + gap[first:last].argmin()])
            yield closest, closest
        elif plain_name(name) == SILENCE:
            start = start + _SETTLING if number else -np.inf
            end = end - _SETTLING if number < len(phones) - 1 else np.inf
            if start <= end:
                yield min(start, times[-1]), end


def _narrow(x: Doubles, width: float, strength: Doubles) -> None:
    x *= 1 - ((1 - width / np.ptp(x, axis=1).clip(width)) * strength)[:, None]


def _set_gap(lips: Doubles, layout: LipLayout, wanted: Doubles) -> None:
    """Move each lip as a whole. Closing scales the gap; opening adds an arch to it."""
    top, bottom, inner_top, inner_bottom = layout.arcs()
    y, gap = lips[:, 1::2], layout.opening(lips)[:, None]
    across = np.linspace(-1, 1, len(inner_top))
    closing = 1 - (wanted[:, None] / gap.clip(1e-9)).clip(0, 1)
    change = (wanted[:, None] - gap).clip(0) * np.sqrt(1 - across**2)
    change -= closing * (y[:, inner_bottom] - y[:, inner_top])
    outer_change = interpolate(np.linspace(-1, 1, len(top)), across, change.T).T
    for outer, inner, share in ((top, inner_top, -0.35), (bottom, inner_bottom, 0.65)):
        y[:, inner] += share * change
        y[:, outer] += share * outer_change
