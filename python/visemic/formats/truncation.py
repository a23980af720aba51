"""Telling that a recording is shorter than its container says. FFmpeg just stops at its end."""

import os
from typing import BinaryIO

from av.container import InputContainer

_SEGMENT = bytes.fromhex("18538067")
"""The Matroska element that follows the file's header and holds everything else."""
_UNKNOWN_RIFF_SIZE = 0xFFFFFFFF


def is_cut_short(file: BinaryIO, container: InputContainer) -> bool:
    """Say so for MP4, Matroska and AVI. A file that was written as a stream states no size."""
    formats, size = container.format.name.split(","), os.fstat(file.fileno()).st_size
    if "mp4" in formats:
        return _end_of_packets(container) > size
    if "matroska" in formats:
        return _end_of_segment(os.pread(file.fileno(), 256, 0)) > size
    return "avi" in formats and _end_of_chunks(file) > size


def _end_of_packets(container: InputContainer) -> int:
    indexes = (track.index_entries for track in container.streams.audio + container.streams.video)
    lasts = (index[len(index) - 1] for index in indexes if len(index))
    return max((entry.pos + entry.size for entry in lasts), default=0)


def _end_of_segment(head: bytes) -> int:
    """Read the segment's size. Its leading zeros give its width, and all ones mean unknown."""
    before, _, after = head.partition(_SEGMENT)
    if not after or not after[0]:
        return 0
    width = 9 - after[0].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(after[:width]) & unknown
    return 0 if size == unknown else len(before) + len(_SEGMENT) + width + size


def _end_of_chunks(file: BinaryIO) -> int:
    """Follow the RIFF chunks, of which a large AVI has one for each gigabyte."""
    end = 0
    while (head := os.pread(file.fileno(), 8, end)).startswith(b"RIFF"):
        if (size := int.from_bytes(head[4:], "little")) == _UNKNOWN_RIFF_SIZE:
            break
        end += 8 + size
    return end
