"""The two streams. Each has static values, deltas and accelerations, and frame i is at i / rate."""

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mouth.motion import frame_times
from visemic.signal.coding import CodingSettings, FrameSettings, code
from visemic.signal.dynamics import with_dynamics
from visemic.signal.features import TICKS_PER_SECOND, Features
from visemic.signal.filterbank import FilterbankSettings
from visemic.signal.kinds import Kind
from visemic.signal.mel_cepstrum import MelCepstrumSettings, mel_cepstra
from visemic.signal.qualifiers import differences
from visemic.signal.silence import BLOCK_RATE
from visemic.talker.hmm.settings import HmmSettings
from visemic.talker.speech import Speech

AUDIO, LIPS = 0, 1
CHANNELS = 26

_SOUND_RATE, _WINDOW = 16_000, 400
_ENOUGH_NEAR_SOUND = 0.75
"""In a recording with less than this share near its sound, the rest would swamp the mean."""


def audio_stream(speech: Speech, settings: HmmSettings) -> Floats:
    return with_deltas(static_cepstra(speech, settings), settings.delta_reach)


def static_cepstra(speech: Speech, settings: HmmSettings) -> Floats:
    shift = round(_SOUND_RATE / settings.rate)
    count = len(frame_times(speech.duration, settings.rate))
    samples = speech.samples(shift * settings.rate)[: count * shift]
    samples = np.pad(samples, (0, count * shift - len(samples)))
    if settings.cepstra != "mfcc":
        return mel_cepstra(samples, MelCepstrumSettings(length=_WINDOW, shift=shift, floor=0.1))
    frames, near = _mfccs(samples, shift), speech.levels().near_sound
    near |= near.mean() > _ENOUGH_NEAR_SOUND
    blocks = np.arange(len(frames)) * BLOCK_RATE // settings.rate
    return np.asarray(frames - frames[near.take(blocks, mode="clip")].mean(axis=0))


def with_deltas(statics: Floats, reach: int) -> Floats:
    deltas = differences(statics, reach)
    return np.hstack([statics, deltas, differences(deltas, reach)])


def lip_stream(weights: Doubles) -> Floats:
    return with_dynamics(weights).astype(np.float32)


def _mfccs(samples: Floats, shift: int) -> Floats:
    tick = TICKS_PER_SECOND // _SOUND_RATE
    centred = np.pad(samples, (_WINDOW // 2, _WINDOW // 2 - 1))[:, None]
    framing = FrameSettings(shift * tick, _WINDOW * tick, dither=1)
    analysis = CodingSettings(framing, FilterbankSettings(CHANNELS))
    waveform = Features(centred, tick, Kind.parse("WAVEFORM"))
    return code(waveform, Kind.parse("MFCC_0"), analysis).frames
