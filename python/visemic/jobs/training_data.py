"""Data files with their labels, as the training tools see them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats
from visemic.errors import HtkError
from visemic.formats.script import DataFile
from visemic.hmm.model_set import ModelSet
from visemic.hmm.segments import Segments
from visemic.jobs.features import BATCH_BYTES, FeatureLoader
from visemic.jobs.labels import LabelSource
from visemic.signal.features import Features, take_columns
from visemic.signal.streams import stream_order


class TrainingData(NamedTuple):
    files: Sequence[DataFile]
    loader: FeatureLoader
    labels: LabelSource
    partner_loader: FeatureLoader | None = None
    stream_widths: Sequence[int] = ()

    def for_models(self, models: ModelSet, mismatch_number: int) -> TrainingData:
        """Check each file against the models as it is loaded."""
        if not self.files:
            remedy = "Name them after the other arguments, or in a script file given with `script`."
            raise HtkError(19, "there are no data files", remedy=remedy)
        loader = self.loader.for_models(
            models.kind, models.stream_widths, mismatch_number, models.input_transform
        )
        return self._replace(loader=loader, stream_widths=models.stream_widths.tolist())

    def only(self, files: Sequence[DataFile]) -> TrainingData:
        """Return a shard that is small enough to send to another process."""
        labels = self.labels.only([file.name for file in files])
        return self._replace(files=files, loader=self.loader.keeping(0), labels=labels)

    def partner_frames(self, file: DataFile, aligned: Features) -> Floats | None:
        """Return what single-pass retraining sums in place of a file's own frames."""
        if not (self.partner_loader and file.partner):
            return None
        frames, _, kind = self.partner_loader.load(file.partner)
        if frames.shape != aligned.frames.shape:
            shapes = ["{} frames of {} values".format(*f.shape) for f in (frames, aligned.frames)]
            cause = f"it has {shapes[0]}, but {file.path} has {shapes[1]}"
            raise HtkError(2350, cause, file=file.partner.path, remedy="Give files of one shape.")
        order = stream_order(kind, list(self.stream_widths))
        return np.ascontiguousarray(frames) if order is None else take_columns(frames, order)

    def segments(self, label: str | None) -> Iterator[Segments]:
        """Yield batches of the frames under each occurrence of a label, or else of whole files.

        A label covers the frames in which it starts and ends, so neighbours share a frame.
        """
        if label is None:
            for batch in self.loader.batches(self.files):
                yield Segments.of([features.frames for _, features in batch])
            return
        spans = self._spans(label)
        loaded = self.loader.each(self.files[index] for index in spans)
        parts, size = list[Floats](), 0
        for (_, (frames, period, _)), times in zip(loaded, spans.values(), strict=True):
            for start, end in times:
                # A copy lets the next file have this one's memory.
                parts.append(frames[int(start // period) : int(end // period) + 1].copy())
                size += parts[-1].nbytes
            if size >= BATCH_BYTES:
                yield Segments.of(parts)
                parts, size = [], 0
        if parts:
            yield Segments.of(parts)

    def _spans(self, label: str) -> dict[int, list[tuple[float, float]]]:
        """Return the label's times, by the index of each file that has it."""
        names = [file.name for file in self.files]
        table = self.labels.table_of(names)
        if label not in table.names:
            return {}
        rows = np.flatnonzero(table.ids[0] == table.names.index(label))
        files = np.searchsorted(table.alternative_rows, rows, "right") - 1
        ends = table.ends[rows] if len(table.ends) else np.full(len(rows), -1)
        if (ends < 0).any():
            file, position = table.place_of(rows[ends.argmin()])
            path, line = self.labels.place(names[file], position)
            cause, remedy = "the label has no times", "Use timed labels, or train with HERest."
            raise HtkError(6550, cause, file=path, line=line, token=label, remedy=remedy)
        spans: dict[int, list[tuple[float, float]]] = {}
        for file, start, end in zip(
            files.tolist(), table.starts[rows].tolist(), ends.tolist(), strict=True
        ):
            spans.setdefault(file, []).append((start, end))
        return spans
