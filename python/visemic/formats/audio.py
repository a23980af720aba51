"""Audio files. Samples are float32 at 16-bit scale, as in HTK and SPTK: full scale is 32768."""

from __future__ import annotations

import os
import re
from typing import Any, Literal

import numpy as np

from visemic.arrays import Floats
from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_bytes
from visemic.formats.parameters import ByteOrder

FULL_SCALE = 32768
MIN_RATE, MAX_RATE = 1000, 768_000

Channel = Literal["LEFT", "RIGHT", "BOTH"]

# libsndfile reads what there is of a file that was cut short, and says so only in its log.
_SHORTFALL = re.compile(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_LOUDEST = 65536
"""Times full scale. Floating-point audio may overshoot, but its power must not overflow."""
_BLOCK_SAMPLES = 1 << 22
_NIST_COUNT = re.compile(rb"sample_count -i (\d{1,18})")
_UNKNOWN_LENGTH = 0x7FFF0000
"""A program that writes to a pipe cannot know the length, and gives at least this."""


def read_audio(path: StrPath, rate: int = 16000) -> Floats:
    """Read any file that libsndfile can (WAV, FLAC, Ogg, MP3, NIST...) as mono at `rate` Hz."""
    channels, own_rate = read_channels(path)
    samples: Floats = channels.mean(axis=1) if channels.shape[1] > 1 else channels[:, 0]
    if own_rate != rate:
        import soxr

        if not MIN_RATE <= own_rate <= MAX_RATE:
            remedy = f"Use audio sampled at {MIN_RATE} to {MAX_RATE} Hz."
            raise VisemicError(6251, f"the sample rate is {own_rate} Hz", file=path, remedy=remedy)
        samples = soxr.resample(samples, own_rate, rate)
    return samples


def read_channels(path: StrPath) -> tuple[Floats, int]:
    """Return samples of shape (time, channels), and their rate in Hz."""
    try:
        with open(path, "rb", buffering=0) as file:
            return _decode(file.fileno())
    except OSError as error:
        cause = f"cannot read the file: {error.strerror}"
        raise VisemicError(6210, cause, file=path, remedy="Check the path.") from None
    except VisemicError as error:
        raise error.located(path) from None


def _decode(descriptor: int) -> tuple[Floats, int]:
    import soundfile

    try:
        # libsndfile closes a descriptor that it cannot make sense of, even if told not to.
        with soundfile.SoundFile(os.dup(descriptor)) as sound:
            if _is_cut_short(sound, descriptor):
                cause = f"the audio is cut short at sample {sound.frames}"
                raise VisemicError(6253, cause, remedy="Copy or make the file again.")
            return _samples(sound), sound.samplerate
    except soundfile.LibsndfileError as error:
        cause = f"cannot decode the audio: {error.error_string.rstrip('.')}"
        remedy = "Check that it is a whole audio file, or convert it to WAV."
        raise VisemicError(6251, cause, remedy=remedy) from None


def _is_cut_short(sound: Any, descriptor: int) -> bool:
    if sound.format == "NIST":
        count = _NIST_COUNT.search(os.pread(descriptor, 1024, 0))
        return bool(count and int(count[1]) > sound.frames)
    sizes = _SHORTFALL.search(sound.extra_info)
    return bool(sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_LENGTH)


def _samples(sound: Any) -> Floats:
    """Read in blocks, so that a header's claim about the length is never what is allocated."""
    whole = sound.subtype == "PCM_16"  # faster, and already at the right scale
    size = min(sound.frames + 1, _BLOCK_SAMPLES // sound.channels)
    blocks: list[Floats] = []
    while not blocks or len(blocks[-1]) == size:
        blocks.append(sound.read(size, "int16" if whole else "float32", always_2d=True))
    samples = np.concatenate(blocks, dtype=np.float32)
    if not whole:
        if len(wild := np.argwhere(~(np.abs(samples) <= _LOUDEST))):
            cause = f"sample {wild[0, 0]} is {samples[tuple(wild[0])]:g}, where full scale is 1"
            raise VisemicError(6254, cause, remedy="Repair the audio, or leave the file out.")
        samples *= FULL_SCALE
    return samples


def one_channel(channels: Floats, channel: Channel) -> Floats:
    """Return shape (time, 1). Like HTK, a mix is rounded towards zero."""
    if channels.shape[1] == 1:
        return channels
    if channel == "BOTH":
        return np.asarray(np.trunc(channels.mean(axis=1, keepdims=True)))
    return channels[:, [int(channel == "RIGHT")]]


def read_headerless(path: StrPath, order: ByteOrder, skipped_bytes: int = 0) -> Floats:
    """Read 16-bit samples, into shape (time, 1)."""
    data = read_bytes(path, 6210)
    if len(data) < skipped_bytes or (len(data) - skipped_bytes) % 2:
        cause = f"{len(data)} bytes are not a header of {skipped_bytes} and whole 16-bit samples"
        raise VisemicError(6253, cause, file=path, remedy="Check SOURCEFORMAT and HEADERSIZE.")
    return np.frombuffer(data, f"{order}i2", offset=skipped_bytes).astype(np.float32)[:, None]
