"""Training as the runs of HCompV, HERest and HHEd that a shell script would make.

Each stage leaves its models in a numbered folder. The runs are made in-process, and written down
as `recipe.sh`, which repeats them from inside the talker's folder.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from visemic.formats.config import Config
from visemic.formats.files import make_folder, read_text, write_file
from visemic.formats.mmf_writer import Style
from visemic.formats.script import DataFile, read_script
from visemic.hmm.editing.tree_clustering import TreeRules
from visemic.hmm.trellis import TrellisOptions, widening_beams
from visemic.jobs import hcompv, herest
from visemic.jobs.edit_models import EditSettings, edit_models
from visemic.jobs.features import FeatureLoader
from visemic.jobs.labels import LabelFiles, LabelSource
from visemic.jobs.models import Destination, ModelFiles, load_model
from visemic.jobs.training_data import TrainingData
from visemic.report import Reporter
from visemic.talker.htk.hed_scripts import flat_models, lines
from visemic.talker.htk.parameter_files import SCRIPT
from visemic.talker.work import Work

MMF, TIED_LIST, QUESTIONS = "models.mmf", "tied.list", "questions.hed"
RECIPE, STATISTICS = "recipe.sh", "statistics"

_HEADER = ["#!/bin/sh", "# The steps that made these models. Run it in this folder.", "set -e"]
_KEPT_BYTES = 32 << 20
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
    """Each stage starts from the last one's models. `units` names UNITS.mlf and UNITS.list.

    An earlier stage of `work` must have written those, and the features. A stage is skipped if it
    has been run with the same commands and scripts, so each setting must show in one of them.
    """

    def __init__(
        self, folder: Path, stages: Sequence[str], work: Work, reporter: Reporter, hts: bool = False
    ) -> None:
        """With `hts`, models are saved in HTS's binary form, and a tree may serve many phones."""
        self._folder, self._stages, self._done, self._work = folder, stages, 0, work
        self._reporter, self._notices = reporter, _Notices(reporter)
        self._style = Style(binary=hts, hts=hts)
        self._labels: dict[str, LabelSource] = {}
        self._commands = [*_HEADER, f"mkdir -p {' '.join(stages)}"]

    def write(self, name: str, text: str) -> str:
        write_file(self._path(name), text)
        return self._path(name)

    def names(self, units: str) -> list[str]:
        return read_text(self._path(f"{units}.list")).split()

    def load_features(self, config: str = "") -> int:
        """Return how many values a frame has once `config` is applied."""
        self._config = f"{config}APPLYVFLOOR = T\n"
        config_file = self.write("config", self._config)
        self._loader = FeatureLoader(Config.read([config_file])).keeping(_KEPT_BYTES)
        paths = map(self._path, read_script(self._path(SCRIPT)))
        self._files = [DataFile(path, path) for path in paths]
        return int(self._loader.load(self._files[0]).frames.shape[1])

    def flat_start(self, units: str, prototype: str, floor: float) -> None:
        """Give each model the prototype's shape and the data's global mean and variance."""
        stage = self._stages[self._done]

        def run(_: Reporter) -> None:
            model = load_model(self.write("proto", prototype))
            settings = hcompv.Settings(True, _LEAST_VARIANCE, [floor])
            destination = Destination(self._path(stage))
            hcompv.compute_variances(model, self._data(units), destination, settings)
            self.write(f"{stage}/{MMF}", flat_models(self._folder / stage, self.names(units)))

        flags = f"-m -v {_decimal(_LEAST_VARIANCE)} -f {_decimal(floor)}"
        commands = [
            f"HCompV {flags} -C config -S {SCRIPT} -M {stage} proto",
            f"{{ sed '/^~h/,$d' {stage}/proto; cat {stage}/vFloors; while read -r name; do\n"
            f"""  echo "~h \\"$name\\""; sed '1,/^~h/d' {stage}/proto\n"""
            f"done < {units}.list; }} > {stage}/{MMF}",
        ]
        self._run_stage(run, commands, prototype)

    def reestimate(
        self, units: str, passes: int, *, confined: bool, beam: float = 0, statistics: bool = False
    ) -> None:
        """With `confined`, models keep within their labels' times."""
        stage = self._stages[self._done]
        sources = [self._last_mmf(), *[f"{stage}/{MMF}"] * (passes - 1)]
        settings = herest.Settings(
            TrellisOptions(widening_beams(beam, beam, 4 * beam)),
            min_examples=1,
            confined=confined,
            statistics_file=self._path(STATISTICS) if statistics else None,
        )

        def run(reporter: Reporter) -> None:
            for source in sources:
                training = herest.Pass(self._models(units, source), settings, reporter)
                training.accumulate(self._data(units), self._work.cluster)
                training.finish(self._destination(stage))

        flags = " -e" * confined + f" -t {beam} {beam} {4 * beam}" * bool(beam)
        flags += f" -s {STATISTICS}" * statistics + f" -m 1 -I {units}.mlf -S {SCRIPT}"
        commands = [
            f"HERest{flags} {self._model_flags(mmf, stage)} {units}.list" for mmf in sources
        ]
        self._run_stage(run, commands)

    def edit(
        self, name: str, units: str, script: Callable[[str], str], mdl_factor: float | None = None
    ) -> None:
        """`script` makes the text of the file `name`, given the folder of the files it mentions.

        With `mdl_factor`, trees stop growing by description length.
        """
        source, stage = self._last_mmf(), self._stages[self._done]
        rules = TreeRules(use_stream_weights=False, mdl_factor=mdl_factor)
        settings = EditSettings(rules, use_patterns=self._style.hts, hts_style=self._style.hts)

        def run(reporter: Reporter) -> None:
            path = self.write(name, script(str(self._folder)))
            models = self._models(units, source)
            edit_models(path, models, self._destination(stage), settings, reporter)
            self.write(name, script(""))  # the talker is a copy, so it needs relative paths

        flags = " -i" + " -p" * self._style.hts
        flags += "" if mdl_factor is None else f" -m -a {_decimal(mdl_factor)}"
        command = f"HHEd{flags} {self._model_flags(source, stage)} {name} {units}.list"
        self._run_stage(run, [command], script(""))

    def finish(self) -> None:
        self.write(RECIPE, lines(self._commands))
        self._reporter.progress("Training", self._done, self._done)

    def _path(self, *names: str) -> str:
        return str(self._folder.joinpath(*names))

    def _data(self, units: str) -> TrainingData:
        if units not in self._labels:
            self._labels[units] = LabelSource(LabelFiles([self._path(f"{units}.mlf")]))
        return TrainingData(self._files, self._loader, self._labels[units])

    def _last_mmf(self) -> str:
        return f"{self._stages[self._done - 1]}/{MMF}"

    def _models(self, units: str, mmf: str) -> ModelFiles:
        return ModelFiles(self._path(f"{units}.list"), [self._path(mmf)])

    def _destination(self, stage: str) -> Destination:
        return Destination(self._path(stage), style=self._style)

    def _model_flags(self, mmf: str, stage: str) -> str:
        return "-B " * self._style.binary + f"-C config -H {mmf} -M {stage}"

    def _run_stage(
        self, run: Callable[[Reporter], None], commands: list[str], script: str = ""
    ) -> None:
        stage = self._stages[self._done]

        def make(reporter: Reporter) -> None:
            make_folder(self._path(stage))
            run(reporter)

        self._reporter.progress("Training", self._done, len(self._stages))
        self._work.stage(stage, (commands, script, self._config), make, self._notices)
        self._commands += commands
        self._done += 1


def _decimal(value: float) -> str:
    """HTK takes an argument for a real number only if it has a point."""
    return np.format_float_positional(float(value), trim="0")
