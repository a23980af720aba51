"""Clips as the files that HTK's tools train on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats, Offsets, Ragged, starts_of
from visemic.errors import VisemicError, listing
from visemic.formats.files import Outputs, make_folder
from visemic.formats.mlf import MLF_HEADER, format_entries
from visemic.formats.parameters import encode_parameters
from visemic.labels.table import LabelTable
from visemic.parallel.passes import mapping
from visemic.report import Reporter
from visemic.signal.features import TICKS_PER_SECOND, Features
from visemic.signal.kinds import Kind
from visemic.talker.htk.hed_scripts import lines
from visemic.talker.speech import Speech

SCRIPT = "train.scp"


class ParameterFiles(NamedTuple):
    """The features and labels of some clips, which appear when `outputs` is published."""

    speeches: Sequence[Speech]
    rate: float
    folder: Path
    outputs: Outputs

    def write_features(
        self, features: Sequence[Doubles | Floats], step: str, reporter: Reporter
    ) -> None:
        """Write `features/NAME.htk` of kind USER, and a script file with relative paths.

        Lazy features are made on every core.
        """
        if odd := [repr(s.name) for s in self.speeches if {*s.name} & {*'"\r\n'}]:
            cause = f"a script file cannot hold a double quote or a line break: {listing(odd)}"
            raise VisemicError(cause, remedy="Rename these clips.")
        make_folder(self.folder / "features")
        paths, kind = [f"features/{stem}.htk" for stem in self._stems()], Kind.parse("USER")
        for path in paths:
            self.outputs.reserve(f"{self.folder}/{path}")

        def write(clip: int) -> None:
            content = Features(np.asarray(features[clip], np.float32), period_of(self.rate), kind)
            self.outputs.write(f"{self.folder}/{paths[clip]}", encode_parameters(content))

        with mapping(write, range(len(paths))) as written:
            for done, _ in enumerate(written, 1):
                reporter.progress(step, done, len(paths))
        self.outputs.write(self.folder / SCRIPT, lines(f'"{path}"' for path in paths))

    def write_labels(
        self, units: str, sentences: Iterable[Sequence[str]], ends: Sequence[Offsets]
    ) -> LabelTable:
        """Write `UNITS.mlf`, given each clip's names and the frame at which each of them ends."""
        known: dict[str, int] = {}
        numbers = (known.setdefault(name, len(known)) for names in sentences for name in names)
        rows = Ragged(np.fromiter(numbers, np.int32), starts_of(list(map(len, ends))))
        times = (np.concatenate(ends) * period_of(self.rate)).astype(np.float64)
        starts = np.roll(times, 1)
        starts[rows.starts[:-1]] = 0
        table = LabelTable.of_sequences(list(known), rows)._replace(starts=starts, ends=times)
        entries = format_entries([f"*/{stem}.lab" for stem in self._stems()], table)
        self.outputs.write(self.folder / f"{units}.mlf", chain([MLF_HEADER], entries))
        return table

    def write_units(
        self, units: str, sentences: Iterable[Sequence[str]], ends: Sequence[Offsets]
    ) -> LabelTable:
        """Write the labels, and `UNITS.list` of the distinct names."""
        table = self.write_labels(units, sentences, ends)
        self.outputs.write(self.folder / f"{units}.list", lines(sorted(table.names)))
        return table

    def _stems(self) -> list[str]:
        """Escape `=` in names, since a script file's `a=b` is the file b under the name a."""
        stems = [speech.name.replace("=", "%3D") for speech in self.speeches]
        if shared := [stem for stem, count in Counter(stems).items() if count > 1]:
            cause = f"= is written %3D in features/, so two clips need the name {listing(shared)}"
            raise VisemicError(cause, remedy="Rename one.")
        return stems


def period_of(rate: float) -> int:
    return round(TICKS_PER_SECOND / rate)
