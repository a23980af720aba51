"""HCopy's work: converting, cutting and joining data files, with their labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from os.path import normpath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from visemic.errors import HtkError, UnsupportedError, VisemicError
from visemic.formats.config import Config
from visemic.formats.files import Outputs
from visemic.formats.parameters import Storage, encode_parameters, waveform_codes
from visemic.formats.script import DataFile
from visemic.jobs.excerpts import Selection, cut_frames, cut_labels, delayed, duration_of
from visemic.jobs.features import FeatureLoader
from visemic.jobs.labels import LabelSource, LabelWriter
from visemic.jobs.sources import require_present
from visemic.labels.label import Label, Transcription
from visemic.parallel.bursts import BURST_BYTES, BURST_ITEMS
from visemic.parallel.forking import forked_map
from visemic.report import SILENT, Reporter
from visemic.signal.features import Features
from visemic.signal.kinds import WAVEFORM

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster


class Copy(NamedTuple):
    sources: list[DataFile]
    target: str

    def __str__(self) -> str:
        return f"{' + '.join(source.name for source in self.sources)} -> {self.target}"


def parse_copies(words: Sequence[str]) -> list[Copy]:
    """Read `source [+ source ...] target`, any number of times."""
    copies, sources = [], list[DataFile]()
    for word, before in zip(words, ["+", *words], strict=False):
        needs_source = before == "+" or not sources
        if word == "+":
            if needs_source:
                raise HtkError(19, "+ must follow a source", remedy="Write a + b target.")
        elif needs_source:
            sources.append(DataFile.parse(word))
        else:
            copies.append(Copy(sources, word))
            sources = []
    if sources:
        remedy = "Give files in pairs: a source, then its target."
        raise HtkError(19, f"{sources[-1].name} has no target", remedy=remedy)
    return copies


class TargetFormat(NamedTuple):
    storage: Storage = Storage()
    headerless: bool = False

    @staticmethod
    def configured(config: Config, name: str | None = None) -> TargetFormat:
        """Read the target's settings. `name` is HTK's -O, which overrides TARGETFORMAT."""
        name = (name or config.text("TARGETFORMAT", "HTK")).upper()
        if name not in ("HTK", "NOHEAD"):
            cause = f"writing the format {name} is not supported"
            raise UnsupportedError(6270, cause, remedy="Use HTK, or NOHEAD for a waveform.")
        storage = Storage(
            config.flag("SAVECOMPRESSED", False),
            config.flag("SAVEWITHCRC", True),
            "<" if config.flag("NATURALWRITEORDER", False) else ">",
        )
        return TargetFormat(storage, name == "NOHEAD")

    def encode(self, features: Features) -> bytes | Iterator[bytes]:
        """Return a short file whole, and a long one in pieces."""
        if features.kind.has("N"):
            remedy = "Store the energy, and put _N in the TARGETKIND of the tools that load it."
            raise HtkError(19, f"a file cannot hold {features.kind}", remedy=remedy)
        if not self.headerless:
            pieces = encode_parameters(features, self.storage)
            return b"".join(pieces) if features.frames.nbytes <= BURST_BYTES else pieces
        if features.kind != WAVEFORM:
            raise HtkError(
                6270, f"{features.kind} needs a header", remedy="Use `target_format` HTK."
            )
        return waveform_codes(features.frames, self.storage.order).tobytes()


class Labelling(NamedTuple):
    source: LabelSource
    writer: LabelWriter


class _Labels(NamedTuple):
    everything: Transcription
    guide: list[Label]
    """Those that the selection counts or searches."""


class _Piece(NamedTuple):
    features: Features
    labels: Transcription


class FileCopier(NamedTuple):
    loader: FeatureLoader
    target_format: TargetFormat = TargetFormat()
    selection: Selection | None = None
    labelling: Labelling | None = None

    def run(
        self,
        copies: Sequence[Copy],
        reporter: Reporter = SILENT,
        processes: int = 1,
        cluster: Cluster | None = None,
    ) -> None:
        """Make the copies, forking if `processes` is over 1. Targets appear only if all succeed.

        The exception is a source that is an earlier copy's target, which has to appear first.
        """
        for stage in (stages := list(_stages(copies))):
            sources = [source for copy in stage for source in copy.sources]
            require_present(sources, 11)
            labels = self._read_labels([source.name for source in sources])
            with Outputs(1014) as outputs:
                outputs.protect(source.path for source in sources)
                for copy in stage:
                    outputs.reserve(copy.target)
                task = partial(self._replace(labelling=None)._write_targets, labels, outputs)
                groups = _groups(stage, processes)
                with (
                    nullcontext(cluster.map_small(task, groups))
                    if cluster
                    else forked_map(task, groups, processes)
                ) as results:
                    made = chain.from_iterable(results)
                    for done, (copy, kept) in enumerate(zip(stage, made, strict=True), 1):
                        if reporter.tracing:
                            reporter.trace(f"{copy} ")
                        reporter.progress("Copying", done, len(stage))
                        self._save_labels(copy.target, kept, reporter)
                if self.labelling and stage is stages[-1]:
                    self.labelling.writer.flush()  # a failure must not leave data without labels

    def _read_labels(self, names: list[str]) -> dict[str, _Labels]:
        if self.labelling is None or not names:
            return dict.fromkeys(names, _Labels([], []))
        texts = self.labelling.source.find_all(names)
        self.labelling.writer.outputs.protect(text.file for text in texts)
        table = self.labelling.source.parse(texts)
        guides = everything = table.transcriptions()
        if self.selection and self.selection.level > 1:
            guides = table.level(self.selection.level - 1).transcriptions()
        files = zip(names, everything, guides, strict=True)
        return {name: _Labels(labels, guide[0]) for name, labels, guide in files}

    def _save_labels(self, target: str, labels: Transcription, reporter: Reporter) -> None:
        if self.labelling:
            if not any(labels):
                reporter.warn(1031, f"no label lies wholly within {target}")
            self.labelling.writer.add(target, *labels)

    def _write_targets(
        self, labels: dict[str, _Labels], outputs: Outputs, copies: Sequence[Copy]
    ) -> list[Transcription]:
        loaded = self.loader.converted([source for copy in copies for source in copy.sources])
        kept = []
        for sources, target in copies:
            pieces = [self._cut(next(loaded), file, labels[file.name]) for file in sources]
            whole = pieces[0] if len(pieces) == 1 else _joined(pieces, sources)
            try:
                content = self.target_format.encode(whole.features)
            except VisemicError as error:
                raise error.located(target) from None
            outputs.write(target, content)
            kept.append(whole.labels)
        return kept

    def _cut(self, features: Features, file: DataFile, labels: _Labels) -> _Piece:
        if self.selection is None:
            return _Piece(features, labels.everything)
        try:
            times = self.selection.times(duration_of(features), labels.guide)
            return _Piece(cut_frames(features, times), cut_labels(labels.everything, times))
        except VisemicError as error:
            raise error.located(file.name) from None


def _stages(copies: Sequence[Copy]) -> Iterator[Sequence[Copy]]:
    """Divide copies into runs within which the order does not matter."""
    first, written = 0, set[str]()
    for position, copy in enumerate(copies):
        target = normpath(copy.target)
        if target in written or written.intersection([normpath(s.path) for s in copy.sources]):
            yield copies[first:position]
            first, written = position, set()
        written.add(target)
    yield copies[first:]


def _groups(copies: Sequence[Copy], processes: int) -> list[Sequence[Copy]]:
    """Divide copies into tasks. Each process gets many, so that all finish at about one time."""
    size = max(1, min(len(copies) // (32 * processes), BURST_ITEMS))
    return [copies[first : first + size] for first in range(0, len(copies), size)]


def _joined(pieces: list[_Piece], files: list[DataFile]) -> _Piece:
    def description(piece: _Piece) -> str:
        frames, period, kind = piece.features
        return f"{kind} with {frames.shape[1]} values every {period:.10g}"

    labels, elapsed = [list[Label]() for _ in pieces[0].labels], 0.0
    for piece, file in zip(pieces, files, strict=True):
        if description(piece) != description(pieces[0]):
            cause = f"cannot join {description(piece)} to {description(pieces[0])}"
            raise HtkError(1032, cause, file=file.path, remedy="Convert them alike first.")
        if len(piece.labels) != len(labels):
            cause = f"cannot join {len(piece.labels)} alternative transcriptions to {len(labels)}"
            raise HtkError(1031, cause, file=file.name, remedy="Choose one with TRANSALT.")
        for sequence, more in zip(labels, delayed(piece.labels, elapsed), strict=True):
            sequence += more
        elapsed += duration_of(piece.features)
    frames = np.concatenate([piece.features.frames for piece in pieces])
    return _Piece(pieces[0].features._replace(frames=frames), labels)
