"""The steps of a recipe. Each is one record, from which it is both run and printed.

Whatever else a tool needs to know is in the file `config`, which both ways read. Paths are relative
to the talker's folder.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from visemic.formats.config import Config
from visemic.formats.files import read_text, write_file
from visemic.formats.mmf_writer import Style
from visemic.formats.script import DataFile, read_script
from visemic.hmm.trellis import TrellisOptions, widening_beams
from visemic.jobs import hcompv, herest
from visemic.jobs.edit_models import EditSettings, edit_files
from visemic.jobs.features import FeatureLoader
from visemic.jobs.labels import LabelFiles, LabelSource
from visemic.jobs.models import Destination, ModelFiles, load_model
from visemic.jobs.training_data import TrainingData
from visemic.report import Reporter
from visemic.talker.htk.hed_scripts import flat_models
from visemic.talker.htk.parameter_files import SCRIPT
from visemic.talker.htk.trained import MMF

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster

CONFIG, PROTOTYPE, STATISTICS = "config", "proto", "statistics"

_KEPT_BYTES = 32 << 20
_LEAST_VARIANCE = 1e-12


class Inputs:
    """The configuration, features and labels, which are read once for all the steps."""

    def __init__(self, folder: Path, cluster: Cluster | None) -> None:
        self.folder, self.cluster = folder, cluster
        self.config = Config.read([self.path(CONFIG)])
        self._loader = FeatureLoader(self.config).keeping(_KEPT_BYTES)
        paths = map(self.path, read_script(self.path(SCRIPT)))
        self._files = [DataFile(path, path) for path in paths]
        self._labels: dict[str, LabelSource] = {}

    @property
    def frame_size(self) -> int:
        return int(self._loader.load(self._files[0]).frames.shape[1])

    def path(self, name: str) -> str:
        return str(self.folder / name)

    def data(self, units: str) -> TrainingData:
        if units not in self._labels:
            self._labels[units] = LabelSource(LabelFiles([self.path(f"{units}.mlf")]))
        return TrainingData(self._files, self._loader, self._labels[units])


class Models(NamedTuple):
    """The stage that a step takes models from, and the one that it leaves them in."""

    source: str
    stage: str
    units: str
    """Names UNITS.list and UNITS.mlf."""
    binary: bool

    def flags(self) -> str:
        return "-B " * self.binary + f"-C {CONFIG} -H {self.source}/{MMF} -M {self.stage}"

    def files(self, inputs: Inputs) -> ModelFiles:
        return ModelFiles(inputs.path(f"{self.units}.list"), [inputs.path(f"{self.source}/{MMF}")])

    def destination(self, inputs: Inputs, hts: bool = False) -> Destination:
        style = Style(self.binary, hts)
        return Destination(inputs.path(self.stage), style=style).configured(inputs.config)


class FlatStart(NamedTuple):
    """Give each model the prototype's shape and the data's global mean and variance."""

    stage: str
    units: str
    prototype: str
    floor: float

    def command(self) -> str:
        flags = f"-m -v {_decimal(_LEAST_VARIANCE)} -f {_decimal(self.floor)}"
        started = f"{self.stage}/{PROTOTYPE}"
        return (
            f"HCompV {flags} -C {CONFIG} -S {SCRIPT} -M {self.stage} {PROTOTYPE}\n"
            f"{{ sed '/^~h/,$d' {started}; cat {self.stage}/vFloors; while read -r name; do\n"
            f"""  printf '~h "%s"\\n' "$name"; sed '1,/^~h/d' {started}\n"""
            f"done < {self.units}.list; }} > {self.stage}/{MMF}"
        )

    def run(self, inputs: Inputs, reporter: Reporter) -> None:
        write_file(inputs.path(PROTOTYPE), self.prototype)
        model, stage = load_model(inputs.path(PROTOTYPE)), inputs.folder / self.stage
        settings = hcompv.Settings(True, _LEAST_VARIANCE, [self.floor])
        hcompv.compute_variances(model, inputs.data(self.units), Destination(str(stage)), settings)
        names = read_text(inputs.path(f"{self.units}.list")).split()
        write_file(stage / MMF, flat_models(stage, names))


class Reestimation(NamedTuple):
    """One pass of HERest."""

    models: Models
    confined: bool
    """Whether models keep within their labels' times."""
    beams: tuple[float, float, float]
    """The first beam, its step and its limit; all 0 for no pruning."""
    statistics: bool
    least_examples: int = 1

    def command(self) -> str:
        flags = " -e" * self.confined + " -t {} {} {}".format(*self.beams) * any(self.beams)
        flags += f" -s {STATISTICS}" * self.statistics + f" -m {self.least_examples}"
        units = self.models.units
        return f"HERest{flags} -I {units}.mlf -S {SCRIPT} {self.models.flags()} {units}.list"

    def run(self, inputs: Inputs, reporter: Reporter) -> None:
        settings = herest.Settings(
            TrellisOptions(widening_beams(*self.beams)),
            min_examples=self.least_examples,
            confined=self.confined,
            statistics_file=inputs.path(STATISTICS) if self.statistics else None,
        )
        training = herest.Pass(self.models.files(inputs), settings, reporter)
        training.accumulate(inputs.data(self.models.units), inputs.cluster)
        training.finish(self.models.destination(inputs, hts=self.confined))


class ModelEdit(NamedTuple):
    """One run of HHEd."""

    models: Models
    name: str
    script: Callable[[str], str]
    """Makes the text of the file `name`, given the folder of the files that it mentions."""
    mdl_factor: float | None
    """If given, trees stop growing by minimum description length."""

    def command(self) -> str:
        flags = "" if self.mdl_factor is None else f" -m -a {_decimal(self.mdl_factor)}"
        return f"HHEd{flags} {self.models.flags()} {self.name} {self.models.units}.list"

    def run(self, inputs: Inputs, reporter: Reporter) -> None:
        settings, path = EditSettings.from_config(inputs.config), inputs.path(self.name)
        settings = settings._replace(trees=settings.trees._replace(mdl_factor=self.mdl_factor))
        write_file(path, self.script(str(inputs.folder)))
        files, destination = self.models.files(inputs), self.models.destination(inputs)
        edit_files(path, files, destination, settings, reporter)
        write_file(path, self.script(""))  # the talker is a copy, so it needs relative paths


Step = FlatStart | Reestimation | ModelEdit


def _decimal(value: float) -> str:
    """Print a number with a point, without which HTK does not take it for a real number."""
    return np.format_float_positional(float(value), trim="0")
