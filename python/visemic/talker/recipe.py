"""Training as the runs of HCompV, HERest and HHEd that a shell script would make.

Each stage leaves its models in a numbered folder. The runs are made in-process, and written down
as `recipe.sh`, which repeats them from inside the talker's folder.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles, Floats, Offsets
from visemic.formats.config import Config
from visemic.formats.files import make_folder, read_text, write_file
from visemic.formats.mlf import write_mlf
from visemic.formats.mmf_writer import Style
from visemic.hmm.editing.tree_clustering import TreeRules
from visemic.hmm.lattice import LatticeOptions, widening_beams
from visemic.jobs import hcompv, herest
from visemic.jobs.edit_models import EditSettings, edit_models
from visemic.jobs.features import FeatureLoader
from visemic.jobs.labels import LabelFiles, LabelSource
from visemic.jobs.models import Destination, ModelFiles, load_model
from visemic.jobs.training_data import TrainingData
from visemic.report import Reporter
from visemic.talker.hed_scripts import flat_models, lines
from visemic.talker.parameter_files import SCRIPT, frame_labels, write_features

MMF, TIED_LIST, QUESTIONS = "models.mmf", "tied.list", "questions.hed"
RECIPE, STATISTICS = "recipe.sh", "statistics"

Transcript = tuple[Sequence[str], Offsets]
"""A clip's model names, and the frame at which each ends."""

_HEADER = ["#!/bin/sh", "# The steps that made these models. Run it in this folder.", "set -e"]
_KEPT_BYTES = 256 << 20
_LEAST_VARIANCE = 1e-12


class _Notices(Reporter):
    """Passes on only what a user who never met HTK can act on, and says it once."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self._said = reporter, set[str]()

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._reporter.notice(text)


class Recipe:
    """Each stage starts from the last one's models. `units` names UNITS.mlf and UNITS.list."""

    def __init__(
        self, folder: Path, stages: Sequence[str], reporter: Reporter, hts: bool = False
    ) -> None:
        """With `hts`, models are saved in HTS's binary form, and a tree may serve many phones."""
        self._folder, self._stages, self._done = folder, stages, 0
        self._reporter, self._notices = reporter, _Notices(reporter)
        self._style = Style(binary=hts, hts=hts)
        self._labels: dict[str, LabelSource] = {}
        self._commands = [*_HEADER, f"mkdir -p {' '.join(stages)}"]

    def write(self, name: str, text: str) -> str:
        write_file(self._path(name), text)
        return self._path(name)

    def write_features(
        self, features: Mapping[str, Doubles | Floats], rate: float, config: str = ""
    ) -> None:
        self._files = write_features(features, rate, self._folder)
        path = self.write("config", f"{config}APPLYVFLOOR = T\n")
        self._loader = FeatureLoader(Config.read([path])).keeping(_KEPT_BYTES)

    def write_labels(
        self, units: str, transcripts: Mapping[str, Transcript], rate: float
    ) -> list[str]:
        """Return the distinct names."""
        labels = {f"*/{name}.lab": frame_labels(*both, rate) for name, both in transcripts.items()}
        write_mlf(self._path(f"{units}.mlf"), labels)
        self._labels[units] = LabelSource(LabelFiles([self._path(f"{units}.mlf")]))
        names = sorted({name for names, _ in transcripts.values() for name in names})
        self.write(f"{units}.list", lines(names))
        return names

    def flat_start(self, units: str, prototype: str, floor: float) -> None:
        """Give each model the prototype's shape and the data's global mean and variance."""
        stage = self._next_stage()
        model = load_model(self.write("proto", prototype))
        settings = hcompv.Settings(True, _LEAST_VARIANCE, [floor])
        hcompv.compute_variances(model, self._data(units), Destination(self._path(stage)), settings)
        flags = f"-m -v {_decimal(_LEAST_VARIANCE)} -f {_decimal(floor)}"
        self._note(f"HCompV {flags} -C config -S {SCRIPT} -M {stage} proto")
        names = read_text(self._path(f"{units}.list"), 0).split()
        self.write(f"{stage}/{MMF}", flat_models(self._folder / stage, names))
        self._note(
            f"{{ sed '/^~h/,$d' {stage}/proto; cat {stage}/vFloors; while read -r name; do\n"
            f"""  echo "~h \\"$name\\""; sed '1,/^~h/d' {stage}/proto\n"""
            f"done < {units}.list; }} > {stage}/{MMF}"
        )

    def reestimate(
        self, units: str, passes: int, *, confined: bool, beam: float = 0, statistics: bool = False
    ) -> None:
        """With `confined`, models keep within their labels' times."""
        source, stage, data = self._last_mmf(), self._next_stage(), self._data(units)
        settings = herest.Settings(
            LatticeOptions(widening_beams(beam, beam, 4 * beam)),
            min_examples=1,
            confined=confined,
            statistics_file=self._path(STATISTICS) if statistics else None,
        )
        flags = " -e" * confined + f" -t {beam} {beam} {4 * beam}" * bool(beam)
        flags += f" -s {STATISTICS}" * statistics + f" -m 1 -I {units}.mlf -S {SCRIPT}"
        for _ in range(passes):
            models = self._models(units, source)
            herest.reestimate(models, data, self._destination(stage), settings, self._notices)
            self._note(f"HERest{flags} {self._model_flags(source, stage)} {units}.list")
            source = self._last_mmf()

    def edit(
        self, name: str, units: str, script: Callable[[str], str], mdl_factor: float | None = None
    ) -> None:
        """`script` makes the text of the file `name`, given the folder of the files it mentions.

        With `mdl_factor`, trees stop growing by description length.
        """
        source, stage = self._last_mmf(), self._next_stage()
        rules = TreeRules(use_stream_weights=False, mdl_factor=mdl_factor)
        settings = EditSettings(rules, use_patterns=self._style.hts, hts_style=self._style.hts)
        path = self.write(name, script(str(self._folder)))
        models = self._models(units, source)
        edit_models(path, models, self._destination(stage), settings, self._notices)
        self.write(name, script(""))  # the folder will move, so the copy kept has relative paths
        flags = " -i" + " -p" * self._style.hts
        flags += "" if mdl_factor is None else f" -m -a {_decimal(mdl_factor)}"
        self._note(f"HHEd{flags} {self._model_flags(source, stage)} {name} {units}.list")

    def finish(self) -> None:
        self.write(RECIPE, lines(self._commands))
        self._reporter.progress("Training", self._done, self._done)

    def _path(self, *names: str) -> str:
        return str(self._folder.joinpath(*names))

    def _note(self, command: str) -> None:
        self._commands.append(command)

    def _data(self, units: str) -> TrainingData:
        return TrainingData(self._files, self._loader, self._labels[units])

    def _last_mmf(self) -> str:
        return f"{self._stages[self._done - 1]}/{MMF}"

    def _models(self, units: str, mmf: str) -> ModelFiles:
        return ModelFiles(self._path(f"{units}.list"), [self._path(mmf)])

    def _destination(self, stage: str) -> Destination:
        return Destination(self._path(stage), style=self._style)

    def _model_flags(self, mmf: str, stage: str) -> str:
        return "-B " * self._style.binary + f"-C config -H {mmf} -M {stage}"

    def _next_stage(self) -> str:
        self._reporter.progress("Training", self._done, len(self._stages))
        stage = self._stages[self._done]
        make_folder(self._path(stage))
        self._done += 1
        return stage


def _decimal(value: float) -> str:
    """HTK takes an argument for a real number only if it has a point."""
    return np.format_float_positional(float(value), trim="0")
