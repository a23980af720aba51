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


class Corrections(NamedTuple):
    press: float
    """Lips that are nearer than this share of the mouth's width are closed."""
    pauses: Pauses
    closures: Sequence[Phone]
    """Phones whose p, b, m and pauses shut the lips; none if the motion is left as it is."""
    strength: float
    limits: Mapping[str, tuple[float, float]]
    """The range of each channel. A rig breaks on weights below 0 or above 1."""

    def applied(self, generated: Motion, times: Doubles) -> Motion:
        """Sample the motion of the shortened recording at `times` in the whole, and correct it."""
        columns, layout = generated.columns, LipLayout.of(generated.columns)
        if layout and self.press:
            generated = generated._replace(values=layout.pressed(generated.values, self.press))
        values = generated.at(self.pauses.short_times(times)).values
        moving = self.strength * (1 - self.pauses.rest(times))
        if (moving != 1).any():
            rest = _resting_shape(values[moving == moving.min()], columns)
            values += (moving[:, None] - 1) * (values - rest)
        if layout:
            values = layout.kept_apart(values)
        for name, channel in zip(columns, values.T, strict=True):
            if name in self.limits:
                channel[:] = channel.clip(*self.limits[name])
        motion = Motion(columns, times, values)
        return with_closures(motion, self.closures) if self.closures else motion


def _resting_shape(shapes: Doubles, columns: Sequence[str]) -> Doubles:
    usual = np.median(shapes, axis=0, keepdims=True)
    if layout := LipLayout.of(columns):
        return shut(usual, layout)
    return np.where([channel_key(name) in ("jawopen", "mouthclose") for name in columns], 0, usual)
