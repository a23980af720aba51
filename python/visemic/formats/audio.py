"""Audio files. Samples are float32 at 16-bit scale, as in HTK and SPTK: full scale is 32768."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from itertools import chain, count
from typing import Any, BinaryIO, Literal

import numpy as np

from visemic.arrays import Floats
from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.files import read_bytes
from visemic.formats.parameters import ByteOrder, fill
from visemic.signal.features import Samples

FULL_SCALE = 32768
MIN_RATE, MAX_RATE = 1000, 768_000

Channel = Literal["LEFT", "RIGHT", "BOTH"]

# libsndfile reads what there is of a file that was cut short, and says so only in its log.
_SHORTFALL = re.compile(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_LOUDEST = 65536
"""Times full scale. Floating-point audio may overshoot, but its power must not overflow."""
_BLOCK_SAMPLES = 1 << 20
_PLAIN_WAV = struct.Struct("<4sI8sIHHIIHH4sI")
_NIST_COUNT = re.compile(rb"sample_count -i (\d{1,18})")
_UNKNOWN_LENGTH = 0x7FFF0000
"""A program that writes to a pipe cannot know the length, and gives at least this."""


def read_audio(path: StrPath, rate: int = 16000) -> Floats:
    """Read any file that libsndfile can (WAV, FLAC, Ogg, MP3, NIST...) as mono at `rate` Hz.

    >>> samples = read_audio("speech.flac", 8000)  # (samples,); full scale is 32768
    >>> samples.ndim, samples.dtype.name
    (1, 'float32')
    """
    blocks, own_rate = read_blocks(path)
    if own_rate == rate:
        return np.concatenate(list(map(_mixed, blocks)))
    import soxr

    if not MIN_RATE <= own_rate <= MAX_RATE:
        remedy = f"Use audio sampled at {MIN_RATE} to {MAX_RATE} Hz."
        raise HtkError(6251, f"the sample rate is {own_rate} Hz", file=path, remedy=remedy)
    resampled = soxr.ResampleStream(own_rate, rate, 1).resample_chunk
    parts = [resampled(_mixed(block)) for block in blocks]
    return np.concatenate([*parts, resampled(np.empty(0, np.float32), last=True)])


def read_channels(path: StrPath) -> tuple[Floats, int]:
    """Return samples of shape (time, channels), and their rate in Hz."""
    blocks, rate = read_blocks(path)
    return np.concatenate(list(blocks), dtype=np.float32), rate


def read_blocks(path: StrPath) -> tuple[Iterator[Samples], int]:
    """Like `read_channels`, but give one or more blocks, each read when it is asked for.

    So a header's claim about the length is never what is allocated.
    """
    blocks = _blocks_with_rates(path)
    first, rate = next(blocks)
    return chain([first], (block for block, _ in blocks)), rate


def _blocks_with_rates(path: StrPath) -> Iterator[tuple[Samples, int]]:
    try:
        with open(path, "rb", buffering=0) as file:
            yield from _plain_wav_blocks(file) or _decoded_blocks(file.fileno())
    except OSError as error:
        cause = f"cannot read the file: {error.strerror}"
        raise HtkError(6210, cause, file=path, remedy="Check the path.") from None
    except VisemicError as error:
        raise error.located(path) from None


def _plain_wav_blocks(file: BinaryIO) -> Iterator[tuple[Samples, int]] | None:
    """Read the commonest file of all, which libsndfile takes longer to open than we to code."""
    size = os.fstat(file.fileno()).st_size - _PLAIN_WAV.size
    if size <= 0 or size % 2:
        return None
    fields = _PLAIN_WAV.unpack(os.pread(file.fileno(), _PLAIN_WAV.size, 0).ljust(_PLAIN_WAV.size))
    rate = fields[6]
    mono = b"RIFF", size + 36, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", size
    if fields != mono or not rate:
        return None

    def block(first: int) -> Samples:
        samples = np.empty((min(_BLOCK_SAMPLES, size // 2 - first), 1), "<i2")
        fill(samples, file, _PLAIN_WAV.size + 2 * first)
        return samples

    return ((block(first), rate) for first in range(0, size // 2, _BLOCK_SAMPLES))


def _decoded_blocks(descriptor: int) -> Iterator[tuple[Samples, int]]:
    import soundfile

    try:
        # libsndfile closes a descriptor that it cannot make sense of, even if told not to.
        with soundfile.SoundFile(os.dup(descriptor)) as sound:
            if _is_cut_short(sound, descriptor):
                cause = f"the audio is cut short at sample {sound.frames}"
                raise HtkError(6253, cause, remedy="Copy or make the file again.")
            size = min(sound.frames + 1, _BLOCK_SAMPLES // sound.channels)
            for first in count(0, size):
                block = _next_block(sound, first, size)
                yield block, sound.samplerate
                if len(block) < size:
                    return
    except soundfile.LibsndfileError as error:
        cause = f"cannot decode the audio: {error.error_string.rstrip('.')}"
        remedy = "Check that it is a whole audio file, or convert it to WAV."
        raise HtkError(6251, cause, remedy=remedy) from None


def _is_cut_short(sound: Any, descriptor: int) -> bool:
    if sound.format == "NIST":
        claim = _NIST_COUNT.search(os.pread(descriptor, 1024, 0))
        return bool(claim and int(claim[1]) > sound.frames)
    sizes = _SHORTFALL.search(sound.extra_info)
    return bool(sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_LENGTH)


def _next_block(sound: Any, first: int, size: int) -> Samples:
    is_whole = sound.subtype == "PCM_16"  # faster, and already at the right scale
    samples: Samples = sound.read(size, "int16" if is_whole else "float32", always_2d=True)
    if is_whole:
        return samples
    if len(wild := np.argwhere(~(np.abs(samples) <= _LOUDEST))):
        cause = f"sample {first + wild[0, 0]} is {samples[tuple(wild[0])]:g}, where full scale is 1"
        raise HtkError(6254, cause, remedy="Repair the audio, or leave the file out.")
    return samples * np.float32(FULL_SCALE)


def _mixed(channels: Samples) -> Floats:
    """NumPy's `mean` along so short an axis is ten times as slow."""
    total = channels[:, 0].astype(np.float32)
    for channel in channels.T[1:]:
        total += channel
    return total / np.float32(channels.shape[1])


def one_channel(channels: Samples, channel: Channel) -> Samples:
    """Return shape (time, 1). Like HTK, a mix is rounded towards zero."""
    if channels.shape[1] == 1:
        return channels
    if channel == "BOTH":
        return np.trunc(_mixed(channels))[:, None]
    return channels[:, int(channel == "RIGHT"), None]


def read_headerless(path: StrPath, order: ByteOrder, skipped_bytes: int = 0) -> Samples:
    """Read 16-bit samples, into shape (time, 1)."""
    data = read_bytes(path, 6210)
    if len(data) < skipped_bytes or (len(data) - skipped_bytes) % 2:
        cause = f"{len(data)} bytes are not a header of {skipped_bytes} and whole 16-bit samples"
        raise HtkError(6253, cause, file=path, remedy="Check SOURCEFORMAT and HEADERSIZE.")
    return np.frombuffer(data, f"{order}i2", offset=skipped_bytes)[:, None]
