"""Audio as HTK's tools read it, channel by channel. As in HTK and SPTK, full scale is 32768."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Floats
from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.files import read_bytes
from visemic.formats.parameters import ByteOrder, fill
from visemic.signal.features import Samples

FULL_SCALE = 32768

Channel = Literal["LEFT", "RIGHT", "BOTH"]
Block = tuple[Samples, int]
"""Samples of shape (time, channels), and their rate in Hz."""

# libsndfile reads what there is of a file that was cut short, and says so only in its log.
_SHORTFALL = re.compile(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_LOUDEST = 65536
"""Times full scale. Floating-point audio may overshoot, but its power must not overflow."""
BLOCK_SAMPLES = 1 << 20
_LOSSLESS = b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"FORM", b"NIST", b".snd", b"dns."
_LOSSY = re.compile(rb"ID3|OggS|\xff[\xe0-\xff]")
_MOST_PADDING = 4096
_TAG = re.compile(rb"\0?(?:ID3|id3 |TAG|APET|LIST|cue |smpl|iXML|bext|JUNK|_PMX)")
_PLAIN_WAV = struct.Struct("<4sI8sIHHIIHH4sI")
_SHORT_BYTES = 1 << 16
_NIST_COUNT = re.compile(rb"sample_count -i (\d{1,18})")
_UNKNOWN_LENGTH = 0x7FFF0000
"""A program that writes to a pipe cannot know the length, and gives at least this."""


def read_blocks(path: StrPath) -> tuple[Iterator[Samples], int]:
    """Return one or more blocks of shape (time, channels), and their rate in Hz.

    Each is read when it is asked for, so a header's claim about the length is never allocated.
    """
    if short := _short_plain_wav(path):
        return iter(short[:1]), short[1]
    blocks = _blocks_of_path(path)
    first, rate = next(blocks)

    def at_that_rate(block: Block) -> Samples:
        if block[1] != rate:
            cause = f"the sample rate changes from {rate} to {block[1]} Hz"
            raise HtkError(6251, cause, file=path, remedy="Convert it to WAV.")
        return block[0]

    return chain([first], map(at_that_rate, blocks)), rate


def _blocks_of_path(path: StrPath) -> Iterator[Block]:
    with opened(path) as file:
        yield from _plain_wav_blocks(file) or _lossy_blocks(file) or _decoded_blocks(file.fileno())


def _lossy_blocks(file: BinaryIO) -> Iterator[Block] | None:
    """Give MP3 and Ogg to FFmpeg, since libsndfile may stop before their end without a word."""
    if not file.seekable() or not _LOSSY.match(os.pread(file.fileno(), 4, 0)):
        return None
    from visemic.formats.audio import channel_blocks

    return channel_blocks(file)


@contextmanager
def opened(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file, and name it in the errors of reading it."""
    try:
        with open(path, "rb", buffering=0) as file:
            yield file
    except OSError as error:
        cause = f"cannot read the file: {error.strerror}"
        raise HtkError(6210, cause, file=path, remedy="Check the path.") from None
    except VisemicError as error:
        raise error.located(path) from None


def lossless_blocks(file: BinaryIO) -> Iterator[Block] | None:
    """Read a file such as WAV or FLAC, or return None unless its header gives its length."""
    if plain := _plain_wav_blocks(file):
        return plain
    return _decoded_blocks(file.fileno()) if stated_seconds(file) else None


def stated_seconds(file: BinaryIO) -> float | None:
    """Return the length that a lossless file's header gives. Other formats' are only guesses."""
    if os.pread(file.fileno(), 4, 0) not in _LOSSLESS or _outgrew_header(file):
        return None
    import soundfile

    with suppress(soundfile.LibsndfileError), _sound_file(file.fileno()) as sound:
        if 0 < sound.frames < _UNKNOWN_LENGTH and not sound.subtype.startswith("MPEG"):
            return float(sound.frames / sound.samplerate)
    return None


def _outgrew_header(file: BinaryIO) -> bool:
    """Say whether a WAV's sound goes on after its stated end, as when a recorder crashed."""
    header = os.pread(file.fileno(), 8, 0)
    rest = os.pread(file.fileno(), _MOST_PADDING, 8 + int.from_bytes(header[4:], "little"))
    return header.startswith(b"RIFF") and len(rest) == _MOST_PADDING and not _TAG.match(rest)


def _sound_file(descriptor: int) -> Any:
    import soundfile

    with suppress(OSError):  # a pipe cannot be rewound
        os.lseek(descriptor, 0, os.SEEK_SET)
    # libsndfile closes a descriptor that it cannot make sense of, even if told not to.
    return soundfile.SoundFile(os.dup(descriptor))


def _plain_wav_rate(start: bytes, size: int) -> int:
    """Return the rate of a mono 16-bit WAV with `size` bytes of sound and no tags, or else 0."""
    if len(start) < _PLAIN_WAV.size or size % 2:
        return 0
    fields = _PLAIN_WAV.unpack_from(start)
    rate: int = fields[6]
    mono = b"RIFF", size + 36, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", size
    return rate if fields == mono else 0


def _short_plain_wav(path: StrPath) -> Block | None:
    """Read a short plain WAV in one call. Any other file, or failure, is left to the caller."""
    try:
        size = os.stat(path).st_size  # 0 for a pipe, which must not be opened twice
        if not _PLAIN_WAV.size < size <= min(_SHORT_BYTES, BLOCK_SAMPLES):
            return None
        descriptor = os.open(path, os.O_RDONLY)
        try:
            data = os.read(descriptor, size)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    if rate := _plain_wav_rate(data[: _PLAIN_WAV.size], len(data) - _PLAIN_WAV.size):
        return np.frombuffer(data, "<i2", -1, _PLAIN_WAV.size)[:, None], rate
    return None


def _plain_wav_blocks(file: BinaryIO) -> Iterator[Block] | None:
    """Read the commonest file of all, which libsndfile takes longer to open than we to code."""
    size = os.fstat(file.fileno()).st_size - _PLAIN_WAV.size
    rate = size > 0 and _plain_wav_rate(os.pread(file.fileno(), _PLAIN_WAV.size, 0), size)
    if not rate:
        return None

    def block(first: int) -> Samples:
        samples = np.empty((min(BLOCK_SAMPLES, size // 2 - first), 1), "<i2")
        fill(samples, file, _PLAIN_WAV.size + 2 * first)
        return samples

    return ((block(first), rate) for first in range(0, size // 2, BLOCK_SAMPLES))


def _decoded_blocks(descriptor: int) -> Iterator[Block]:
    import soundfile

    try:
        with _sound_file(descriptor) as sound:
            if _is_cut_short(sound, descriptor):
                cause = f"the audio is cut short at sample {sound.frames}"
                raise HtkError(6253, cause, remedy="Copy or make the file again.")
            size = min(sound.frames + 1, BLOCK_SAMPLES // sound.channels)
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
    return samples if is_whole else at_full_scale(samples, first)


def as_floats(samples: NDArray[Any]) -> Floats:
    """Convert samples of any type to floats whose full scale is 1."""
    floats = samples.astype(np.float32, copy=False)
    if samples.dtype.kind == "f":
        return floats
    return floats / np.float32(2 ** (8 * samples.itemsize - 1)) - int(samples.dtype.kind == "u")


def at_full_scale(samples: Samples, first: int = 0) -> Samples:
    """Check and convert samples whose full scale is 1. `first` is their place in the file."""
    if len(wild := np.argwhere(~(np.abs(samples) <= _LOUDEST))):
        cause = f"sample {first + wild[0, 0]} is {samples[tuple(wild[0])]:g}, where full scale is 1"
        raise HtkError(6254, cause, remedy="Repair the audio, or leave the file out.")
    return samples * np.float32(FULL_SCALE)


def mixed(channels: Samples) -> Floats:
    """Average the channels."""
    count = channels.shape[1]
    return np.asarray(channels @ np.ones(count, np.float32) / count, np.float32)


def one_channel(channels: Samples, channel: Channel) -> Samples:
    """Return shape (time, 1). Like HTK, a mix is rounded towards zero."""
    if channels.shape[1] == 1:
        return channels
    if channel == "BOTH":
        return np.trunc(mixed(channels))[:, None]
    return channels[:, int(channel == "RIGHT"), None]


def read_headerless(path: StrPath, order: ByteOrder, skipped_bytes: int = 0) -> Samples:
    """Read 16-bit samples, into shape (time, 1)."""
    data = read_bytes(path, 6210)
    if len(data) < skipped_bytes or (len(data) - skipped_bytes) % 2:
        cause = f"{len(data)} bytes are not a header of {skipped_bytes} and whole 16-bit samples"
        raise HtkError(6253, cause, file=path, remedy="Check SOURCEFORMAT and HEADERSIZE.")
    return np.frombuffer(data, f"{order}i2", offset=skipped_bytes)[:, None]
