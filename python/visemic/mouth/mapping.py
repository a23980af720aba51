"""From phones and motion to the weights of a rig's own shapes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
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
from visemic.mouth.phone_features import PRESSED, TUCKED, phones_with
from visemic.mouth.phones import SILENCE, Phone, plain_name
from visemic.mouth.timed_visemes import VOWEL_VISEMES, viseme_of

MEASURES = ("@open", "@jaw", "@round", "@spread", "@press", "@tuck")

_CONTACTS = frozenset([*PRESSED, *TUCKED, SILENCE])
_UNMARKED = phones_with("velar | glottal | palatal | alveolar stop | alveolar nasal | central lax")
"""These phones leave the lips free."""


class _Gains(NamedTuple):
    """What each source adds to each shape, in arrays of shape (shapes, sources)."""

    measures: Doubles
    phones: Doubles
    poses: Doubles
    unclaimed: Doubles
    """The part of each phone's share that goes to the poses."""


@dataclass(frozen=True, eq=False)
class ShapeMapping:
    """Each shape's weight is a weighted sum of phones' shares and of sources that start with @."""

    shapes: dict[str, dict[str, float]]
    file: StrPath

    @cached_property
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
        values = np.zeros((len(self.shapes), len(times)))
        if self._channel_sources:
            values += self._gains(self._channel_sources) @ self._channels(animation.motion, times)
        if len(self._channel_sources) < len(self.sources):
            values += self._from_speech(lips(), animation)
        return Motion(tuple(self.shapes), times, values.T.clip(0, 1))

    def _gains(self, sources: Sequence[str]) -> Doubles:
        return np.array([[terms.get(s, 0.0) for s in sources] for terms in self.shapes.values()])

    @cached_property
    def _channel_sources(self) -> list[str]:
        return sorted(s for s in self.sources if s[0] == "@" and s not in MEASURES + POSES)

    def _spellings(self, phones: Iterable[str]) -> dict[str, str]:
        """Spell phones as the mapping does: exactly, or else but for case and a stress digit."""
        loose = self._by_plain_name
        return {p: p if p in self.sources else loose.get(plain_name(p), p) for p in phones}

    @cached_property
    def _by_plain_name(self) -> dict[str, str]:
        plain_last = sorted(self.sources, key=lambda source: (source == plain_name(source), source))
        return {plain_name(source): source for source in plain_last}

    def _channels(self, motion: Motion, times: Doubles) -> Doubles:
        """Return a row for each source that is one of the talker's channels."""
        own = () if LipLayout.of(motion.columns) else motion.columns
        columns = {channel_key(f"@{name}"): name for name in own}
        wanted = self._channel_sources
        if missing := [source for source in wanted if channel_key(source) not in columns]:
            known = [*MEASURES, *POSES, *(f"@{name}" for name in own)]
            cause = f"there is no such source: {listing(with_near_matches(missing, known))}"
            raise VisemicError(cause, file=self.file, remedy=f"Choose from {listing(known)}.")
        return motion.select([columns[channel_key(s)] for s in wanted]).at(times).values.T

    def _from_speech(self, lips: Articulation, animation: Animation) -> Doubles:
        """Return what the measures, the phones and the poses add to each shape."""
        phones, shares = lips.shares
        gains = _speech_gains(self, phones, animation.strength, bool(animation.articulation))
        measures = np.array([getattr(lips, measure[1:]) for measure in MEASURES])
        poses = gains.unclaimed @ shares * lips.poses
        return np.asarray(gains.measures @ measures + gains.phones @ shares + gains.poses @ poses)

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


@lru_cache(8)  # a live stream asks for the same ones at every frame
def _speech_gains(
    mapping: ShapeMapping, phones: tuple[str, ...], strength: float, is_heard: bool
) -> _Gains:
    sources, names = mapping.sources, list(mapping._spellings(phones).values())
    has_poses = not sources.isdisjoint(POSES)
    to_poses = np.array([has_poses * _pose_weight(phone, strength, is_heard) for phone in phones])
    to_poses = np.where([name in sources for name in names], to_poses, 1)
    scales = np.array([1 if plain_name(phone) in _CONTACTS else strength for phone in phones])
    own = mapping._gains(names) * (1 - to_poses) * scales
    return _Gains(mapping._gains(MEASURES), own, mapping._gains(POSES), to_poses * scales)


def _pose_weight(phone: str, strength: float, is_heard: bool) -> float:
    """Return how much of a phone's share goes to the poses, which follow the motion."""
    name, is_vowel = plain_name(phone), viseme_of(phone) in VOWEL_VISEMES
    weight = 0 if name in _CONTACTS else 0.55 if name in _UNMARKED else 0.25
    if is_heard and (is_vowel or name in _UNMARKED):
        weight = 0.7  # lips that follow the audio know their opening better than a phone does
    if is_vowel:  # a mumbled or shouted vowel loses its usual shape
        weight += (1 - weight) * min(1, abs(math.log2(strength)))
    return weight
