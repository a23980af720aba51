"""The one place where generated motion is corrected."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.channels import channel_key
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.mouth.retouching import shut, with_closures
from visemic.talker.animation.pauses import Pauses

Limits = Mapping[str, tuple[float, float]]
"""The range of each channel. A rig breaks on weights below 0 or above 1."""


class Corrections(NamedTuple):
    press: float
    """Lips that are nearer than this share of the mouth's width are closed."""
    pauses: Pauses
    closures: Sequence[Phone]
    """Phones whose p, b, m and pauses shut the lips; none if the motion is left as it is."""
    strength: float
    limits: Limits

    def applied(self, generated: Motion, times: Doubles) -> Motion:
        """Sample the motion of the shortened recording at `times` in the whole, and correct it."""
        columns, layout = generated.columns, LipLayout.of(generated.columns)
        if layout and self.press:
            generated = generated._replace(values=layout.pressed(generated.values, self.press))
        values = generated.at(self.pauses.short_times(times)).values
        moving = self.strength * (1 - self.pauses.rest(times))
        is_whole = (moving == 1).all()
        rest = values if is_whole else _resting_shape(values[moving == moving.min()], columns)
        motion = scaled(Motion(columns, times, values), rest, moving[:, None], self.limits)
        return with_closures(motion, self.closures) if self.closures else motion


def scaled(motion: Motion, rest: Doubles, gain: Doubles | float, limits: Limits) -> Motion:
    """Scale the movement from `rest`, and keep lips from crossing and channels within limits."""
    values = motion.values + (gain - 1) * (motion.values - rest)
    if layout := LipLayout.of(motion.columns):
        values = layout.kept_apart(values)
    if limits:
        lowest, highest = np.transpose([limits.get(c, (-np.inf, np.inf)) for c in motion.columns])
        values = values.clip(lowest, highest)
    return Motion(motion.columns, motion.times, values)


def _resting_shape(shapes: Doubles, columns: Sequence[str]) -> Doubles:
    usual = np.median(shapes, axis=0, keepdims=True)
    if layout := LipLayout.of(columns):
        return shut(usual, layout)
    return np.where([channel_key(name) in ("jawopen", "mouthclose") for name in columns], 0, usual)
