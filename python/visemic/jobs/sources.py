"""Reading a data file as it is stored, in whichever format the configuration names."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from visemic.errors import HtkError, UnsupportedError, listing
from visemic.formats import pcm
from visemic.formats.config import Config
from visemic.formats.filters import Sort, active_filters, filtered, may_exist
from visemic.formats.parameters import ByteOrder, frame_range, read_with_header
from visemic.formats.script import DataFile
from visemic.signal.features import TICKS_PER_SECOND, Features, Samples
from visemic.signal.kinds import WAVEFORM, Kind

_SELF_DESCRIBING = ("WAV", "WAVE", "NIST", "FLAC", "AIFF", "SUNAU8")
"""The name only says that the file is audio: its own header tells the rest."""
_HEADERLESS = ("NOHEAD", "ALIEN", "SCRIBE")
_FORMATS = ("HTK", *_SELF_DESCRIBING, *_HEADERLESS)
_UNSUPPORTED = ("TIMIT", "OGI", "SDES1", "ESIG", "ESPS", "HAUDIO")
_SCRIBE_PERIOD = 500.0


class Source(NamedTuple):
    features: Features
    stored_kind: Kind
    """With _C and _K."""
    frame_bytes: int
    more: Iterable[Samples] = ()
    """The rest of the sound, if it was not read whole."""


class SourceReader:
    def __init__(self, config: Config, source_format: str | None = None) -> None:
        self.format = _checked_format(source_format or config.text("SOURCEFORMAT", "HTK"))
        self._htk_order: ByteOrder = "<" if config.flag("NATURALREADORDER", False) else ">"
        is_little = config.text("BYTEORDER", "VAX").upper() == "VAX"
        self._sample_order: ByteOrder = "<" if is_little else ">"
        self._channel = _channel(config)
        is_sound = self.format != "HTK" or config.text("SOURCEKIND", "").upper() == "WAVEFORM"
        self._sort: Sort = "HWAVE" if is_sound else "HPARM"
        self._filters = active_filters()
        self._period = config.within("SOURCERATE", 0.0, 0, 2**31 - 1)
        self._header_bytes = 0
        if self.format == "SCRIBE":
            self._period = self._period or _SCRIBE_PERIOD
        if self.format == "ALIEN":
            if "HEADERSIZE" not in config:
                raise HtkError(6230, "ALIEN needs HEADERSIZE", remedy="Set it, in bytes.")
            self._header_bytes = config.within("HEADERSIZE", 0, 0, 2**31 - 1)
        if self.format in _HEADERLESS and not self._period:
            remedy = "Set it to the sample period in units of 100 ns: 625 for 16 kHz."
            raise HtkError(6230, f"{self.format} needs SOURCERATE", remedy=remedy)

    def read(self, file: DataFile, whole: bool = True) -> Source:
        """Read a file. SOURCERATE overrides the period of a waveform, but not of parameters."""
        if self._sort not in self._filters:
            return self._read(file, whole)
        number = 6210 if self._sort == "HWAVE" else 6310
        with filtered(file.path, self._sort, number, self._filters) as path:
            return self._read(file._replace(path=str(path)), whole=True)

    def _read(self, file: DataFile, whole: bool) -> Source:
        if self.format != "HTK":
            return self._read_audio(file, whole)
        header, features = read_with_header(file.path, file.frames, self._htk_order)
        if self._period and features.kind == WAVEFORM:
            features = features._replace(period=self._period)
        return Source(features, header.kind, header.frame_bytes)

    def _read_audio(self, file: DataFile, whole: bool) -> Source:
        if self.format in _HEADERLESS:
            blocks = iter([pcm.read_headerless(file.path, self._sample_order, self._header_bytes)])
            period = self._period
        else:
            stored, rate = pcm.read_blocks(file.path)
            blocks = (pcm.one_channel(block, self._channel) for block in stored)
            period = self._period or TICKS_PER_SECOND / rate
        if whole or file.frames:
            samples = np.concatenate(list(blocks), dtype=np.float32)
            wanted = frame_range(file.frames, len(samples))
            samples = samples[wanted.start : wanted.stop]
        else:
            samples = next(blocks).astype(np.float32)
        return Source(Features(samples, period, WAVEFORM), WAVEFORM, 2, blocks)


def require_present(files: Iterable[DataFile], error_number: int) -> None:
    """Name all the missing files in one error."""
    if missing := [file.path for file in files if not may_exist(file.path, "HWAVE", "HPARM")]:
        cause = f"cannot find {listing(list(dict.fromkeys(missing)))}"
        raise HtkError(error_number, cause, remedy="Check the paths.")


def _checked_format(name: str) -> str:
    remedy = f"Use one of {', '.join(_FORMATS)}."
    if name.upper() in _UNSUPPORTED:
        raise UnsupportedError(6270, f"the source format {name} is not supported", remedy=remedy)
    if name.upper() not in _FORMATS:
        raise HtkError(6270, "there is no such source format", token=name, remedy=remedy)
    return "WAV" if name.upper() == "WAVE" else name.upper()


def _channel(config: Config) -> pcm.Channel:
    match config.text("STEREOMODE", "BOTH").upper():
        case "LEFT":
            return "LEFT"
        case "RIGHT":
            return "RIGHT"
        case "BOTH":
            return "BOTH"
    raise config["STEREOMODE"].error("STEREOMODE names no channel", "Use LEFT or RIGHT.")
