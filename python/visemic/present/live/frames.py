"""From pieces of 16-bit sound to frames that every live output can use."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.articulation import Articulation, articulate_frames
from visemic.mouth.contours import LipLayout
from visemic.mouth.mapping import ShapeMapping
from visemic.mouth.motion import Animation, Motion
from visemic.talker.talker import Talker, check_strength

PERIOD = 0.02
"""The seconds between frames."""

_SMOOTHING = 0.5, 0.3, 0.2
"""How much a frame and the two before it count. This calms a rig, and delays it by 14 ms."""


class Frames:
    """One or more frames of a stream."""

    def __init__(self, motion: Motion, smoothed: Animation, rest: Motion) -> None:
        """`motion` is as the talker made it, and the weights of shapes follow `smoothed`."""
        self.motion, self._animation, self._rest = motion, smoothed, rest

    def weights(self, mapping: ShapeMapping) -> Motion:
        return mapping.weights_from(self._animation, self.motion.times, lambda: self._lips)

    @cached_property
    def _lips(self) -> Articulation:
        return articulate_frames(self._animation, self._rest)


Output = Callable[[Frames], None]


class Performer:
    """A talker at some strength, which can animate any number of streams."""

    def __init__(self, talker: Talker, strength: float = 1.0) -> None:
        check_strength(strength)
        self.talker, self._strength = talker, strength
        self._layout = LipLayout.of(talker.manifest.columns)
        stream = talker.stream(16_000)
        stream.feed(np.zeros(1))
        silence = stream.finish()
        self.resting = Frames(silence.motion, silence, silence.motion)
        """One frame of silence."""

    def scaled(self, animation: Animation) -> Animation:
        motion, rest = animation.motion, self.resting.motion.values
        values = motion.values + (self._strength - 1) * (motion.values - rest)
        if self._layout:
            values = self._layout.kept_apart(values)
        else:
            limits = [self.talker.manifest.limits.get(c, (-np.inf, np.inf)) for c in motion.columns]
            values = values.clip(*np.transpose(limits))
        return animation._replace(motion=motion._replace(values=values), strength=self._strength)


class Session:
    """One stream of little-endian 16-bit samples, whose frames go to some outputs."""

    def __init__(self, performer: Performer, rate: int, outputs: Sequence[Output]) -> None:
        self._performer, self._rate, self._outputs = performer, rate, outputs
        self._stream, self._odd_byte = performer.talker.stream(rate), b""
        self._recent: Doubles | None = None

    def feed(self, data: bytes) -> Frames | None:
        """Take any number of bytes, and return the frames that they completed, if any."""
        data = self._odd_byte + data
        self._odd_byte = data[len(data) // 2 * 2 :]
        return self._sent(self._stream.feed(np.frombuffer(data, "<i2", len(data) // 2)))

    def finish(self) -> None:
        self._sent(self._stream.finish())

    def come_to_rest(self) -> None:
        """Go on for a second of silence, in which the mouth closes."""
        self.feed(bytes(2 * self._rate))

    def _sent(self, animation: Animation) -> Frames | None:
        if not len(animation.motion.times):
            return None
        scaled = self._performer.scaled(animation)
        frames = Frames(scaled.motion, self._smoothed(scaled), self._performer.resting.motion)
        for output in self._outputs:
            output(frames)
        return frames

    def _smoothed(self, animation: Animation) -> Animation:
        lips, heard = animation.motion, animation.articulation
        assert heard
        new = np.hstack([lips.values, heard.values])
        rows = np.vstack([new[[0, 0]] if self._recent is None else self._recent, new])
        self._recent, (now, last, earlier) = rows[-2:], _SMOOTHING
        values, split = now * new + last * rows[1:-1] + earlier * rows[:-2], len(lips.columns)
        return animation._replace(
            motion=lips._replace(values=values[:, :split]),
            articulation=heard._replace(values=values[:, split:]),
        )
