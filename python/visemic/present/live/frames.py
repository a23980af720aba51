"""From pieces of 16-bit sound to frames that every live output can use."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from visemic.mouth.articulation import Articulation, articulate_frames
from visemic.mouth.mapping import ShapeMapping
from visemic.mouth.motion import Animation, Motion
from visemic.talker.animation.finishing import scaled
from visemic.talker.talker import Talker, check_strength

PERIOD = 0.02
"""The seconds between frames."""

_SMOOTHING = 0.5, 0.3, 0.2
"""How much a frame and the two before it count. This calms a rig, and delays it by 14 ms."""


class Frames:
    """One or more frames of a stream."""

    def __init__(self, animation: Animation, before: Sequence[Animation], rest: Motion) -> None:
        """`before` has the two pieces of the stream that came before, or as many as there were."""
        self.motion, self._pieces, self._rest = animation.motion, [*before, animation], rest

    def weights(self, mapping: ShapeMapping) -> Motion:
        return mapping.weights_from(self._animation, self.motion.times, lambda: self._lips)

    @cached_property
    def _lips(self) -> Articulation:
        return articulate_frames(self._animation, self._rest)

    @cached_property
    def _animation(self) -> Animation:
        """The smoothed frames, which the weights of shapes follow."""
        lips = _smoothed([piece.motion for piece in self._pieces])
        heard = _smoothed([piece.articulation for piece in self._pieces if piece.articulation])
        return self._pieces[-1]._replace(motion=lips, articulation=heard)


def _smoothed(pieces: Sequence[Motion]) -> Motion:
    """Smooth the last piece. The stream's first frame stands in for those before it."""
    columns, times, _ = pieces[-1]
    first, (now, last, earlier) = pieces[0].values[:1], _SMOOTHING
    rows = np.concatenate([first, first, *(piece.values for piece in pieces)])[-len(times) - 2 :]
    return Motion(columns, times, now * rows[2:] + last * rows[1:-1] + earlier * rows[:-2])


Output = Callable[[Frames], None]


class Performer:
    """A talker at some strength, which can animate any number of streams."""

    def __init__(self, talker: Talker, strength: float = 1.0) -> None:
        check_strength(strength)
        self.talker, self._strength = talker, strength
        stream = talker.stream(16_000)
        stream.feed(np.zeros(1))
        silence = stream.finish()
        self.resting = Frames(silence, [], silence.motion)
        """One frame of silence."""

    def scaled(self, animation: Animation) -> Animation:
        rest, limits = self.resting.motion.values, self.talker.manifest.limits
        motion = scaled(animation.motion, rest, self._strength, limits)
        return animation._replace(motion=motion, strength=self._strength)


class Session:
    """One stream of little-endian 16-bit samples, whose frames go to some outputs."""

    def __init__(self, performer: Performer, rate: int, outputs: Sequence[Output]) -> None:
        self._performer, self._rate, self._outputs = performer, rate, outputs
        self._stream, self._odd_byte = performer.talker.stream(rate), b""
        self._recent = deque[Animation](maxlen=2)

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
        animation = self._performer.scaled(animation)
        frames = Frames(animation, self._recent, self._performer.resting.motion)
        self._recent.append(animation)
        for output in self._outputs:
            output(frames)
        return frames
