"""HTK's parameter and waveform files.

A 12-byte header (frames, period, bytes a frame, kind) is followed by 32-bit floats, or by 16-bit
codes for a waveform or under _C, and under _K by a 16-bit checksum.
"""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from visemic._kernels import frames as kernels
from visemic.arrays import Floats
from visemic.errors import HtkError, StrPath, UnsupportedError, VisemicError
from visemic.signal.features import Features, all_finite, empty_frames
from visemic.signal.kinds import Kind

ByteOrder = Literal[">", "<"]

HEADER_BYTES = 12
MAX_FRAME_BYTES = 32767
_LARGEST_CODE = 32767
_VALUES_AT_ONCE = 1 << 17
_SCALING_ROWS = 4
"""A compressed file starts with two rows of floats, which its header counts as four frames."""
_AUDIO_SIGNATURES = {b"RIFF": "WAV", b"NIST": "NIST", b"fLaC": "FLAC", b"FORM": "AIFF"}


class Header(NamedTuple):
    rows: int
    period: int
    frame_bytes: int
    kind: Kind
    order: ByteOrder

    @property
    def holds_codes(self) -> bool:
        return self.kind.has("C") or self.kind.base in ("WAVEFORM", "IREFC", "DISCRETE")

    @property
    def width(self) -> int:
        return self.frame_bytes // (2 if self.holds_codes else 4)

    @property
    def frame_count(self) -> int:
        return self.rows - _SCALING_ROWS * self.kind.has("C")

    @property
    def file_bytes(self) -> int:
        return HEADER_BYTES + self.rows * self.frame_bytes + 2 * self.kind.has("K")

    def counting_values(self) -> Header:
        """Take the count as one of values, as Merlin writes it. HTK reads to the file's end."""
        rows, rest = divmod(self.rows, self.width)
        return self if rest or self.holds_codes else self._replace(rows=rows)


class Storage(NamedTuple):
    """How a file is written."""

    compressed: bool = False
    checksummed: bool = True
    order: ByteOrder = ">"


def read_parameters(
    path: StrPath, frames: tuple[int, int] | None = None, order: ByteOrder = ">"
) -> Features:
    """Read a file, or only its frames from first to last inclusive.

    `order` is tried first; the other is used if it alone makes the header fit the file.

    >>> frames, period, kind = read_parameters("lips.fea", (0, 4))  # (frames, values)
    >>> frames.shape, str(kind)
    ((5, 2), 'USER')
    """
    return read_with_header(path, frames, order)[1]


def read_with_header(
    path: StrPath, frames: tuple[int, int] | None = None, order: ByteOrder = ">"
) -> tuple[Header, Features]:
    try:
        with open(path, "rb", buffering=0) as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.readall())
            header = _parse_header(file.read(HEADER_BYTES), file.seek(0, os.SEEK_END), order)
            return header, _read_body(file, header, frame_range(frames, header.frame_count))
    except OSError as error:
        cause = f"cannot read the file: {error.strerror}"
        raise HtkError(6310, cause, file=path, remedy="Check the path.") from None
    except VisemicError as error:
        raise error.located(path) from None


def frame_range(frames: tuple[int, int] | None, count: int) -> range:
    """Check the `[first,last]` of an extended file name."""
    if frames is None:
        return range(count)
    if not frames[0] <= frames[1] < count:
        cause = f"frames {frames[0]} to {frames[1]} are not within the file's {count}"
        raise HtkError(6313, cause, remedy="Count from 0, and include the last frame.")
    return range(frames[0], frames[1] + 1)


@lru_cache(maxsize=1024)  # short files have few lengths
def _parse_header(start: bytes, size: int, order: ByteOrder) -> Header:
    if len(start) < HEADER_BYTES:
        raise HtkError(6313, "the file is too short to have a header", remedy="Make it again.")
    plausible = []
    for candidate in (order, "<" if order == ">" else ">"):
        if header := _plausible_header(start, candidate):
            for reading in (header, header.counting_values()):
                if reading.file_bytes == size:
                    return reading
            plausible.append(header)
    if name := _AUDIO_SIGNATURES.get(start[:4]):
        remedy = f"Set SOURCEFORMAT = {name}."
        raise HtkError(6313, f"this is {name} audio, not an HTK file", remedy=remedy)
    if not plausible:
        remedy = "Check that it is the right file, and SOURCEFORMAT."
        raise HtkError(6313, "the file does not start with an HTK header", remedy=remedy)
    raise _wrong_size(plausible[0], size)


def _plausible_header(start: bytes, order: ByteOrder) -> Header | None:
    rows, period, frame_bytes, code = struct.unpack(f"{order}iihH", start)
    kind = Kind.from_code(code)
    if kind is None or period <= 0 or frame_bytes <= 0:
        return None
    header = Header(rows, period, frame_bytes, kind, order)
    whole = frame_bytes % (2 if header.holds_codes else 4) == 0
    mono = kind.base != "WAVEFORM" or frame_bytes == 2
    return header if whole and mono and header.frame_count >= 0 else None


def _wrong_size(header: Header, size: int) -> VisemicError:
    promised = f"its header gives {header.frame_count} frames of {header.frame_bytes} bytes"
    if size > header.file_bytes:
        cause = f"the file has {size - header.file_bytes} bytes too many: {promised}"
    else:
        whole = (size - HEADER_BYTES) // header.frame_bytes - (header.rows - header.frame_count)
        cause = f"the file is cut short at frame {max(whole, 0)}: {promised}"
    return HtkError(6313, cause, remedy="Copy or make the file again.")


def _read_body(file: BinaryIO, header: Header, wanted: range) -> Features:
    kind = header.kind.without("CK")
    if kind.base == "DISCRETE" or kind.has("V"):
        cause = f"{kind} (vector-quantised data) is not supported"
        raise UnsupportedError(1, cause, remedy="Use the data from before it was quantised.")
    frames = empty_frames(len(wanted), header.width)
    if header.holds_codes:
        checksum = _read_codes(file, header, wanted, frames)
        finite = all_finite(frames)
    else:
        fill(frames, file, HEADER_BYTES + wanted.start * header.frame_bytes)
        checksum, finite = kernels.decode_floats(frames, header.order == ">")
    is_whole = len(wanted) == header.frame_count
    if header.kind.has("K") and is_whole and file.read(2) != _word(checksum, header.order):
        remedy = "It is damaged: copy or make it again."
        raise HtkError(6350, "the file does not match its checksum", remedy=remedy)
    if not finite:
        raise not_finite(frames, wanted.start)
    if kind.base == "IREFC":
        frames /= _LARGEST_CODE
        kind = kind._replace(base="LPREFC")
    elif kind.base == "LPDELCEP":
        kind = kind._replace(base="LPCEPSTRA").plus("D")
    return Features(frames, header.period, kind)


def _read_codes(file: BinaryIO, header: Header, wanted: range, frames: Floats) -> int:
    """Decode into `frames`, and return the checksum of all that was read."""
    skipped = header.rows - header.frame_count
    stored = np.empty((skipped + len(wanted), header.width), f"{header.order}i2")
    fill(stored[:skipped], file, HEADER_BYTES)
    fill(stored[skipped:], file, HEADER_BYTES + (skipped + wanted.start) * header.frame_bytes)
    frames[:] = stored[skipped:]
    if skipped:
        scale, offset = stored[:skipped].reshape(2, -1).view(f"{header.order}f4").astype(np.float32)
        with np.errstate(all="ignore"):
            frames += offset
            frames /= scale
    return kernels.checksum(stored.view(np.uint8), header.order == ">", 0)


def fill(array: NDArray[Any], file: BinaryIO, position: int) -> None:
    """Read bytes straight into a contiguous array."""
    file.seek(position)
    rest = array.reshape(-1).view(np.uint8)
    while len(rest):  # one call reads at most 2 GB
        count = file.readinto(rest)  # type: ignore[attr-defined]
        if not count:
            raise HtkError(6313, "the file shrank while it was read", remedy="Try again.")
        rest = rest[count:]


def _word(value: int, order: ByteOrder) -> bytes:
    return struct.pack(f"{order}H", value)


def not_finite(frames: Floats, first_frame: int = 0) -> VisemicError:
    """Describe the first NaN or infinity."""
    frame, column = np.argwhere(~np.isfinite(frames))[0]
    cause = f"value {column + 1} of frame {first_frame + frame} is {frames[frame, column]}"
    return HtkError(6371, cause, remedy="Repair the data, or leave the file out.")


def encode_parameters(features: Features, storage: Storage = Storage()) -> Iterator[bytes]:  # noqa: B008
    """Check the features, and return the pieces of a file for `Outputs.write` or `write_file`."""
    frames, period, kind = features
    if not all_finite(frames):
        raise not_finite(frames)
    body: NDArray[Any] = frames
    if kind.base == "WAVEFORM":
        body = waveform_codes(frames, storage.order)
    else:
        kind = kind.plus("C" * storage.compressed + "K" * storage.checksummed)
        if storage.compressed:
            body = kernels.compress(frames, storage.order == ">")
    frame_bytes = body.shape[1] * (4 if body is frames else 2)
    if not (0 < frame_bytes <= MAX_FRAME_BYTES and 1 <= period < 2**31 and len(body) < 2**31):
        cause = f"{len(body)} frames of {frame_bytes} bytes, {period} apart, do not fit a header"
        raise HtkError(6371, cause, remedy=f"Keep a frame within {MAX_FRAME_BYTES} bytes.")
    header = struct.pack(f"{storage.order}iihH", len(body), int(period), frame_bytes, kind.code)
    return _pieces(header, body.ravel(), storage.order, kind.has("K"))


def _pieces(
    header: bytes, values: NDArray[Any], order: ByteOrder, is_checked: bool
) -> Iterator[bytes]:
    """Convert floats a little at a time, so that a long file is not held twice.

    16-bit codes are already in the file's order.
    """
    yield header
    checksum = 0
    for first in range(0, len(values), _VALUES_AT_ONCE):
        part = values[first : first + _VALUES_AT_ONCE]
        data = part.tobytes() if part.itemsize == 2 else kernels.encode_floats(part, order == ">")
        if is_checked:
            checksum = kernels.checksum(data, order == ">", checksum)
        yield data
    if is_checked:
        yield _word(checksum, order)


def waveform_codes(samples: Floats, order: ByteOrder) -> NDArray[np.int16]:
    return np.rint(samples).clip(-_LARGEST_CODE - 1, _LARGEST_CODE).astype(f"{order}i2")
