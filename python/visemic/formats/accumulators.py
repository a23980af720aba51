"""Accumulator files, which `HERest -p N` writes and `HERest -p 0` adds up.

A 32-byte header holds the magic bytes, the format version, a fingerprint of the models, the number
of values and their CRC-32. The arrays of `Accumulators` follow, as little-endian float64.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from visemic.errors import HtkError, StrPath
from visemic.formats.files import Content, encode, read_bytes
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.model_set import ModelSet

MAGIC = b"visemic acc\n"
VERSION = 1
_HEADER = struct.Struct("<12sIIQI")
_AGAIN = "Run HERest -p N again for this shard, with the same models and parts to update."


def _crc(pieces: Iterable[bytes | memoryview]) -> int:
    value = 0
    for piece in pieces:
        value = zlib.crc32(piece, value)
    return value


def fingerprint(models: ModelSet, sums: Accumulators) -> int:
    """Identify the models' names, values and sharing, in the order in which they were loaded.

    The blocks of a semi-tied pass count too. Other sums have none.
    """
    numbers = [models.means, models.variances, models.inverses, models.stream_weights]
    numbers += [models.transitions, models.pdf_weights]
    links = [models.gaussian_means, models.gaussian_variances, models.pdf_gaussians.values]
    links += [
        models.state_pdfs,
        models.model_states.values,
        models.model_transitions,
        sums.blocks.values,
    ]
    arrays = [table.values.astype("<f4", copy=False) for table in numbers]
    arrays += [np.ascontiguousarray(link, "<i4") for link in links]
    by_row = sorted((macro.row, name) for name, macro in models.macros["h"].items())
    return _crc([encode("\n".join(name for _, name in by_row)), *(array.data for array in arrays)])


def format_accumulators(sums: Accumulators, models: ModelSet) -> list[Content]:
    arrays = [array.astype("<f8", copy=False).data for array in sums.arrays()]
    count = sum(map(len, arrays))
    return [_HEADER.pack(MAGIC, VERSION, fingerprint(models, sums), count, _crc(arrays)), *arrays]


def merge_accumulator_files(
    paths: Sequence[StrPath], model_sets: Sequence[ModelSet], sums: Sequence[Accumulators]
) -> list[Accumulators]:
    """Add each file to the sums of the set that it was made from."""
    totals = {fingerprint(models, own): own for models, own in zip(model_sets, sums, strict=True)}
    seen: dict[tuple[int, int], StrPath] = {}
    for path in paths:
        owner, checksum, values = _read(path)
        if owner not in totals or len(values) != totals[owner].size:
            raise HtkError(7150, "the sums are for other models", file=path, remedy=_AGAIN)
        if (owner, checksum) in seen:
            cause = f"the same sums were already read from {seen[owner, checksum]}"
            raise HtkError(7150, cause, file=path, remedy="Give each shard once.")
        seen[owner, checksum] = path
        totals[owner].merge(values)
    return list(totals.values())


def _read(path: StrPath) -> tuple[int, int, np.ndarray]:
    data = read_bytes(path, 7110)
    if len(data) < _HEADER.size or not data.startswith(MAGIC):
        cause = "this is not one of visemic's accumulator files"
        raise HtkError(7150, cause, file=path, remedy=_AGAIN)
    _, version, owner, count, checksum = _HEADER.unpack_from(data)
    if version != VERSION:
        cause = f"the file has format version {version}"
        raise HtkError(7150, cause, file=path, remedy="Upgrade visemic.")
    body = memoryview(data)[_HEADER.size :]
    if len(body) != 8 * count or _crc([body]) != checksum:
        raise HtkError(7150, "the file is cut short or damaged", file=path, remedy=_AGAIN)
    return owner, checksum, np.frombuffer(body, "<f8")
