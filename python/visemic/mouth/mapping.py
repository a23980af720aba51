"""From phones and motion to the weights of a rig's own shapes."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import StrPath, VisemicError, listing, with_near_matches
from visemic.mouth.articulation import (
    POSES,
    Articulation,
    articulate,
    phones_of,
)
from visemic.mouth.channels import channel_key
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Animation, Motion
from visemic.mouth.phone_features import PRESSED, TUCKED
from visemic.mouth.phones import SILENCE, Phone, plain_name
from visemic.mouth.timed_visemes import VOWEL_VISEMES, viseme_of

MEASURES = ("@open", "@jaw", "@round", "@spread", "@press", "@tuck")

_CONTACTS = frozenset([*PRESSED, *TUCKED, SILENCE])
_UNMARKED = frozenset("k g ng hh n t d y ah ax".split())
"""These phones leave the lips free."""


class ShapeMapping(NamedTuple):
    """Each shape's weight is a weighted sum of phones' shares and of sources that start with @."""

    shapes: dict[str, dict[str, float]]
    file: StrPath

    @property
    def sources(self) -> set[str]:
        return {source for terms in self.shapes.values() for source in terms}

    def shape_for(self, phone: str) -> str | None:
        """Return the shape that a phone raises most."""
        phone = self._spellings([phone])[phone]
        best = max(self.shapes, key=lambda shape: self.shapes[shape].get(phone, 0))
        return best if self.shapes[best].get(phone, 0) > 0 else None

    def weights(self, animation: Animation, times: Doubles) -> Motion:
        """Return a column from 0 to 1 for each shape."""
        animation = animation._replace(phones=phones_of(animation))
        if not any(source[0] == "@" for source in self.sources):
            self._check_listed(animation.phones)
        return self.weights_from(animation, times, lambda: articulate(animation, times))

    def weights_from(
        self, animation: Animation, times: Doubles, lips: Callable[[], Articulation]
    ) -> Motion:
        """Return the weights. `lips` is called only if a source is not one of the channels."""
        curves = self._channels(animation.motion, times)
        if self.sources - curves.keys():
            curves |= self._speech(lips(), animation)
        values = np.zeros((len(times), len(self.shapes)))
        for column, terms in zip(values.T, self.shapes.values(), strict=True):
            for source in filter(curves.__contains__, terms):
                column += terms[source] * curves[source]
        return Motion(tuple(self.shapes), times, values.clip(0, 1))

    def _spellings(self, phones: Iterable[str]) -> dict[str, str]:
        """Spell phones as the mapping does: exactly, or else but for case and a stress digit."""
        sources = self.sources
        loose = {plain_name(s): s for s in sorted(sources, key=lambda s: (s == plain_name(s), s))}
        return {p: p if p in sources else loose.get(plain_name(p), p) for p in phones}

    def _channels(self, motion: Motion, times: Doubles) -> dict[str, Doubles]:
        own = () if LipLayout.of(motion.columns) else motion.columns
        columns = {channel_key(f"@{name}"): name for name in own}
        wanted = sorted(s for s in self.sources if s[0] == "@" and s not in MEASURES + POSES)
        if missing := [source for source in wanted if channel_key(source) not in columns]:
            known = [*MEASURES, *POSES, *(f"@{name}" for name in own)]
            cause = f"there is no such source: {listing(with_near_matches(missing, known))}"
            raise VisemicError(cause, file=self.file, remedy=f"Choose from {listing(known)}.")
        if not wanted:
            return {}
        values = motion.select([columns[channel_key(s)] for s in wanted]).at(times).values
        return dict(zip(wanted, values.T, strict=True))

    def _speech(self, lips: Articulation, animation: Animation) -> dict[str, Doubles]:
        """Return the value of each source that is a measure, a phone or a pose."""
        sources, spellings = self.sources, self._spellings(lips.shares)
        curves = {measure: getattr(lips, measure[1:]) for measure in MEASURES}
        has_poses, unclaimed = not sources.isdisjoint(POSES), np.zeros_like(lips.open)
        for phone, share in lips.shares.items():
            name = spellings[phone]
            weight = has_poses * _pose_weight(phone, animation) if name in sources else 1
            share = share if plain_name(phone) in _CONTACTS else animation.strength * share
            curves[name] = curves.get(name, 0) + (1 - weight) * share
            unclaimed += weight * share
        return curves | {name: unclaimed * pose for name, pose in lips.poses.items()}

    def _check_listed(self, phones: Sequence[Phone]) -> None:
        """Refuse shapes that ignore the motion and do not account for every phone."""
        spoken = self._spellings({phone.name for phone in phones if not phone.silent}).values()
        if missing := sorted(set(spoken) - self.sources):
            cause = f"no shape has the phones {listing(missing)}"
        elif not phones:
            cause = "the shapes follow only phones, and this speech has none"
        else:
            return
        remedy = f"List every phone, or let the motion choose with {', '.join(POSES)}."
        raise VisemicError(cause, file=self.file, remedy=remedy)


def _pose_weight(phone: str, animation: Animation) -> float:
    """Return how much of a phone's share goes to the poses, which follow the motion."""
    name, is_vowel = plain_name(phone), viseme_of(phone) in VOWEL_VISEMES
    weight = 0 if name in _CONTACTS else 0.55 if name in _UNMARKED else 0.25
    if animation.articulation and (is_vowel or name in _UNMARKED):
        weight = 0.7  # lips that follow the audio know their opening better than a phone does
    if is_vowel:  # a mumbled or shouted vowel loses its usual shape
        weight += (1 - weight) * min(1, abs(math.log2(animation.strength)))
    return weight
