"""Animating sound as it arrives."""

from __future__ import annotations

from functools import reduce

import numpy as np
import soxr
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Floats
from visemic.errors import VisemicError
from visemic.mdn.network import Network
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import ARTICULATION, Animation, Motion
from visemic.talker.pretrained.causal import LOOK_AHEAD, CausalRun
from visemic.talker.pretrained.face import Face
from visemic.talker.pretrained.outputs import Hold, Prediction, speaking
from visemic.talker.pretrained.spectrogram import (
    FULL_SCALE,
    HOP,
    RATE,
    SAMPLE_RATE,
    WINDOW,
    window_powers,
)

_RATES = range(4000, 384_001)
_SHORTEST_VOICE = 4
"""In steps. The start of any sound may pass for a voice, until the network has heard more."""


class Stream:
    """Takes one channel of sound in pieces, and gives 50 frames a second.

    No frame depends on sound more than 160 ms after it, or on how the sound was divided.
    """

    def __init__(
        self, network: Network, face: Face, columns: tuple[str, ...], press: float, rate: int
    ) -> None:
        if rate not in _RATES:
            cause = f"`rate` must be a whole number from {_RATES[0]} to {_RATES[-1]}"
            raise VisemicError(cause, token=str(rate))
        self._run, self._face, self._columns = CausalRun(network), face, columns
        self._layout, self._press = LipLayout.of(columns), press
        self._rate, self._received, self._finished = rate, 0, False
        # soxr's usual engine holds back 40 ms or more, and would give the frames in bursts.
        self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1, vr=rate != SAMPLE_RATE)
        self._hold, self._voices = Hold(), np.zeros(_SHORTEST_VOICE - 1)
        self._waiting: Floats = np.zeros(WINDOW // 2, np.float32)
        lips, heard = (
            Motion(c, np.empty(0), np.empty((0, len(c)))) for c in (columns, ARTICULATION)
        )
        self._nothing = Animation("stream", lips, articulation=heard)

    def feed(self, samples: ArrayLike) -> Animation:
        """Take floats from -1 to 1, or 16-bit integers, and return the frames that are now known.

        Their times count from the start of the stream. There may be none.
        """
        scaled = _scaled(np.asarray(samples))
        self._received += len(scaled)
        return self._animated(self._resampled(scaled, last=False))

    def finish(self) -> Animation:
        """Return the frames that remain, as if silence followed."""
        tail = self._resampled(np.empty(0, np.float32), last=True)
        steps = -(-self._received * RATE // self._rate) + LOOK_AHEAD - self._run.steps
        lacking = (2 * steps - 1) * HOP + WINDOW - len(self._waiting) - len(tail)
        return self._animated(np.pad(tail, (0, lacking)))

    def _resampled(self, samples: Floats, last: bool) -> Floats:
        if self._finished:
            raise VisemicError("the stream has finished", remedy="Start another.")
        self._finished = last
        return np.asarray(self._resampler.resample_chunk(samples, last))

    def _animated(self, samples: Floats) -> Animation:
        first = max(self._run.steps - LOOK_AHEAD, 0)
        rows = self._outputs(samples)
        if not len(rows):
            return self._nothing
        voice = speaking(rows)
        prediction = Prediction.gated(rows, voice, self._hold.after(self._lasting(voice)))
        articulation = prediction.articulation_from(first)
        mouth = self._face.mouth(prediction)
        if self._layout:
            mouth = self._layout.pressed(mouth, self._press)
        motion = Motion(self._columns, articulation.times, mouth)
        return Animation("stream", motion, articulation=articulation)

    def _outputs(self, samples: Floats) -> Floats:
        """Run the network on each step whose sound is now whole."""
        waiting, early = np.concatenate([self._waiting, samples]), LOOK_AHEAD - self._run.steps
        used = max(len(waiting) + HOP - WINDOW, 0) // (2 * HOP) * 2 * HOP
        self._waiting = waiting[used:].copy()
        return self._run.outputs(window_powers(waiting[: used + WINDOW - HOP]))[max(early, 0) :]

    def _lasting(self, voice: Doubles) -> Doubles:
        """Return for each step the least of its voice and that of the few steps before it."""
        voices = np.concatenate([self._voices, voice])
        self._voices = voices[len(voice) :]
        return reduce(np.minimum, (voices[n : n + len(voice)] for n in range(_SHORTEST_VOICE)))


def _scaled(samples: np.ndarray) -> Floats:
    is_float = samples.dtype.kind == "f"
    if samples.ndim != 1 or not (is_float or samples.dtype == np.int16):
        cause = f"the samples have shape {samples.shape} and type {samples.dtype}"
        raise VisemicError(cause, remedy="Give one channel of floats or of 16-bit integers.")
    if is_float and not (np.abs(samples) <= FULL_SCALE).all():
        raise VisemicError("the samples are not all numbers from about -1 to 1")
    return samples.astype(np.float32) * np.float32(FULL_SCALE if is_float else 1)
