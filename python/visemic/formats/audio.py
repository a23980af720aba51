"""The sound of anything that people record, whole and as one channel. Full scale is 32768."""

from __future__ import annotations

import io
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from visemic.arrays import Floats
from visemic.errors import HtkError, StrPath, VisemicError, in_file
from visemic.formats import pcm
from visemic.formats.pcm import FULL_SCALE as FULL_SCALE
from visemic.signal.features import Samples
from visemic.signal.waveform import Sound, Waveform, resampled

MIN_RATE, MAX_RATE = 1000, 768_000
_PREFERRED = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".sph", ".au")
VIDEO_EXTENSIONS = (
    *".mp4 .m4v .mov .3gp .mkv .webm .avi .mpg .mpeg".split(),
    *".ts .mts .m2ts .mxf .flv .ogv .wmv".split(),
)
AUDIO_EXTENSIONS = (
    *_PREFERRED,
    *".wave .bwf .w64 .rf64 .oga .spx .mp2 .aifc .caf .m4a .m4b .aac .ac3 .amr .awb .wma".split(),
    *".wv .mka .weba .3ga".split(),
    *VIDEO_EXTENSIONS,
)
"""What is taken for a recording in a folder. A file that is named is known by its content."""

_OPPOSED = -0.5
"""A channel whose correlation with the loudest is below this has the opposite polarity."""
_MOST_CHANNELS = 64
_SCANNED_BYTES, _HEADER_BYTES = 1 << 22, 128
_FILE_STARTS = {
    b"RIFF": rb"RIFF....WAVE(?:fmt |JUNK|bext|LIST)",
    b"fLaC": rb'fLaC[\0\x80]\0\0"',
    b"OggS": rb"OggS\x00\x02\x00{8}",
}
"""Formats whose decoders stop, or lose their place, where another file was joined on."""


def read_audio(path: StrPath, rate: int = 16000) -> Floats:
    """Read an audio file, or a video's sound, as one channel at `rate` Hz.

    >>> samples = read_audio("speech.flac", 8000)  # (samples,); full scale is 32768
    >>> samples.ndim, samples.dtype.name
    (1, 'float32')
    """
    return _read(path).samples(rate)


def recordings(files: Iterable[str]) -> list[str]:
    """Pick the recordings among file names. A video or M4A gives way to audio of the same name."""
    split = [(file, *os.path.splitext(file)) for file in files]
    preferred = {stem for _, stem, extension in split if extension.lower() in _PREFERRED}
    return [
        file
        for file, stem, extension in split
        if extension.lower() in (_PREFERRED if stem in preferred else AUDIO_EXTENSIONS)
    ]


def open_sound(path: StrPath) -> Sound:
    """Return the path of a file, or the sound of a pipe, which can be read only once."""
    return Path(path) if os.path.isfile(path) else _read(path)


def waveform_of(sound: Sound) -> Waveform:
    """Decode a file, unless it is the one that was decoded last."""
    if isinstance(sound, Waveform):
        return sound
    with pcm.opened(sound) as file:
        status = os.fstat(file.fileno())
    return _latest(sound, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(1)
def _latest(path: Path, version: object) -> Waveform:
    return _read(path)


def _read(path: StrPath) -> Waveform:
    with pcm.opened(path) as file:
        return decode(file, os.fspath(path))


def stated_duration(path: Path) -> float | None:
    """Return the seconds that a file's header gives, if its format makes that reliable."""
    with pcm.opened(path) as file:
        return None if len(_file_starts(file)) > 1 else pcm.stated_seconds(file)


def sound_delay(path: Path) -> float:
    """Return the seconds by which a video's sound starts after its first picture, or else 0."""
    if path.suffix.lower() not in VIDEO_EXTENSIONS:
        return 0
    from visemic.formats import media

    with pcm.opened(path) as file, media.opened(file, "video") as container:
        return media.sound_delay(container)


def decode(file: BinaryIO, name: str) -> Waveform:
    """Decode an open file, a pipe or bytes in memory. `name` is what messages call it."""
    with in_file(name), _on_disk(file) as stored:
        blocks = channel_blocks(stored)
        first = next(blocks)
        return Waveform(_at_one_rate(chain([first], blocks), first[1]), first[1], name)


def from_samples(samples: Any, rate: float) -> Waveform:
    """Take (time,) or (time, channels). Full scale is 1 for floats, else the type's."""
    try:
        array = np.asarray(samples)
    except (TypeError, ValueError):
        array = np.empty(0, object)
    is_pcm = array.dtype.kind == "f" or array.dtype.name in ("uint8", "int16", "int32")
    if not is_pcm or array.ndim not in (1, 2) or not array.size:
        cause = f"the samples are {array.dtype.name} of shape {array.shape}"
        remedy = "Give floats, int16 or int32, of shape (time,) or (time, channels)."
        raise VisemicError(cause, remedy=remedy)
    _check_rate(rate)
    if array.ndim == 2 and len(array) <= _MOST_CHANNELS < array.shape[1]:
        array = array.T  # as librosa and torchaudio have it
    channels = pcm.as_floats(array.reshape(len(array), -1))
    if np.abs(channels).max() > 100:
        remedy = "Floats have a full scale of 1: divide them by 32768, or give them as int16."
        raise VisemicError(f"the samples reach {np.abs(channels).max():g}", remedy=remedy)
    return Waveform([_mono(pcm.at_full_scale(channels))], round(rate))


@contextmanager
def _on_disk(file: BinaryIO) -> Iterator[BinaryIO]:
    """Give a file that can be rewound: an M4A's index may come after its sound."""
    if not isinstance(file, io.BytesIO):
        mode = os.fstat(file.fileno()).st_mode
        if stat.S_ISCHR(mode):
            raise VisemicError("this is a device", remedy="Give a file, or pipe one in.")
        if stat.S_ISREG(mode):
            yield file
            return
    try:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            yield copy
    except OSError as error:
        cause = f"cannot write a temporary file: {error.strerror}"
        raise VisemicError(cause, remedy="Make room, or set TMPDIR.") from None


def channel_blocks(file: BinaryIO) -> Iterator[pcm.Block]:
    """Decode a whole file into one or more blocks. Its rate and channels may change on the way."""
    blocks = _blocks_of_each(file)
    if (first := next(blocks, None)) is None:
        raise HtkError(6253, "the audio is empty", remedy="Export it again.")
    return chain([first], blocks)


def _blocks_of_each(file: BinaryIO) -> Iterator[pcm.Block]:
    """Decode each of the files that were joined to make this one."""
    starts = _file_starts(file)
    if len(starts) == 1:
        yield from _blocks_of_one(file)
        return
    for start, stop in pairwise([*starts, os.fstat(file.fileno()).st_size]):
        with _on_disk(io.BytesIO(os.pread(file.fileno(), stop - start, start))) as part:
            yield from _blocks_of_one(part)


def _file_starts(file: BinaryIO) -> list[int]:
    pattern = _FILE_STARTS.get(os.pread(file.fileno(), 4, 0))
    if not pattern or os.pread(file.fileno(), 4, 8) == b"AVI ":
        return [0]
    found = [
        offset + match.start()
        for offset in range(0, os.fstat(file.fileno()).st_size, _SCANNED_BYTES)
        for match in re.finditer(
            pattern, os.pread(file.fileno(), _SCANNED_BYTES + _HEADER_BYTES, offset), re.DOTALL
        )
    ]
    # Each track of one Ogg file has a first page, and those come close together.
    return [0, *(start for last, start in pairwise(found) if start - last > _HEADER_BYTES)]


def _blocks_of_one(file: BinaryIO) -> Iterator[pcm.Block]:
    # FFmpeg gives the same samples for these, but takes three times as long to load, and does not
    # say that a file was cut short.
    if blocks := pcm.lossless_blocks(file):
        return (block for block in blocks if len(block[0]))
    from visemic.formats.media import sound_blocks

    return sound_blocks(file)


def _at_one_rate(blocks: Iterator[pcm.Block], rate: int) -> Iterator[Floats]:
    for own_rate, run in groupby(blocks, lambda block: block[1]):
        _check_rate(own_rate)
        yield from resampled((_mono(channels) for channels, _ in run), own_rate, rate)


def _check_rate(rate: float) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        remedy = f"Use audio sampled at {MIN_RATE} to {MAX_RATE} Hz."
        raise HtkError(6251, f"the sample rate is {rate:g} Hz", remedy=remedy)


def _mono(channels: Samples) -> Floats:
    """Average the channels, after inverting any that would cancel the others.

    A balanced microphone in a stereo socket gives two channels of opposite polarity.
    """
    if channels.shape[1] == 1:
        return pcm.mixed(channels)
    centred = [channel - channel.mean(dtype=np.float32) for channel in channels.T]
    powers = np.array([np.einsum("t,t", channel, channel) for channel in centred], float)
    shared = np.array([np.einsum("t,t", channel, centred[powers.argmax()]) for channel in centred])
    is_opposed = shared < _OPPOSED * np.sqrt(powers * powers.max())
    return pcm.mixed(channels * np.where(is_opposed == is_opposed[0], 1, -1).astype(np.float32))
