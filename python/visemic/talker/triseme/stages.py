"""Training, as the runs of HCompV, HERest and HHEd that a recipe would make."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from visemic.arrays import Doubles, Offsets
from visemic.formats.config import Config
from visemic.formats.files import make_folder, read_text, write_file
from visemic.formats.mlf import write_mlf
from visemic.hmm.editing.tree_clustering import TreeRules
from visemic.jobs import hcompv, herest
from visemic.jobs.edit_models import EditSettings, edit_models
from visemic.jobs.features import FeatureLoader
from visemic.jobs.labels import LabelFiles, LabelSource
from visemic.jobs.models import Destination, ModelFiles, load_model
from visemic.jobs.training_data import TrainingData
from visemic.mouth.visemes import trisemes
from visemic.report import Reporter
from visemic.talker.parameter_files import frame_labels, write_features
from visemic.talker.triseme import scripts
from visemic.talker.triseme.settings import TrisemeSettings

STAGES = ("1-flat", "2-visemes", "3-cloned", "4-trisemes", "5-tied", "6-retrained", "7-complete")
MMF, TIED_LIST, QUESTIONS = "models.mmf", "tied.list", "questions.hed"

Transcript = tuple[Sequence[str], Offsets]
"""A clip's visemes, and the frame at which each ends."""


class _Notices(Reporter):
    """Passes on only what a user who never met HTK can act on, and says it once."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self._said = reporter, set[str]()

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._reporter.notice(text)


class Stages:
    def __init__(self, folder: Path, settings: TrisemeSettings, reporter: Reporter) -> None:
        self._folder, self._settings = folder, settings
        self._reporter, self._notices = reporter, _Notices(reporter)
        self._kind = "USER_D_A" if settings.accelerations else "USER_D"
        self._done = 0

    def run(
        self, features: Mapping[str, Doubles], transcripts: Mapping[str, Transcript], rate: float
    ) -> None:
        """Train on static features, with the questions that are already in the folder."""
        settings = self._settings
        self._files = write_features(features, rate, self._folder)
        config = f"TARGETKIND = {self._kind}\nDELTAWINDOW = 1\nACCWINDOW = 1\n"
        self._loader = FeatureLoader(Config.read([self._write("config", config)]))
        visemes = self._write_labels("visemes", transcripts, rate)
        in_context = {name: (trisemes(names), ends) for name, (names, ends) in transcripts.items()}
        self._write_labels("trisemes", in_context, rate)
        self._write("all.list", scripts.lines(scripts.every_triseme(visemes)))
        questions = read_text(self._folder / QUESTIONS, 0)
        rules = (settings.states, settings.threshold, settings.least_occupancy, questions)

        self._flat_start(visemes, next(iter(features.values())).shape[1])
        self._reestimate("visemes")
        self._edit("clone.hed", "visemes", lambda folder: scripts.cloning(visemes, folder))
        self._reestimate("trisemes", statistics=self._path("statistics"))
        self._edit("tie.hed", "trisemes", lambda folder: scripts.tying(visemes, *rules, folder))
        self._reestimate("trisemes")
        self._edit("complete.hed", "trisemes", scripts.completing)

    def _path(self, *names: str) -> str:
        return str(self._folder.joinpath(*names))

    def _write(self, name: str, text: str) -> str:
        write_file(self._path(name), text)
        return self._path(name)

    def _write_labels(
        self, units: str, transcripts: Mapping[str, Transcript], rate: float
    ) -> list[str]:
        labels = {f"*/{name}.lab": frame_labels(*both, rate) for name, both in transcripts.items()}
        write_mlf(self._path(f"{units}.mlf"), labels)
        names = sorted({name for names, _ in transcripts.values() for name in names})
        self._write(f"{units}.list", scripts.lines(names))
        return names

    def _data(self, units: str) -> TrainingData:
        labels = LabelSource(LabelFiles([self._path(f"{units}.mlf")]))
        return TrainingData(self._files, self._loader, labels)

    def _models(self, units: str) -> ModelFiles:
        """Return those that the last stage wrote."""
        return ModelFiles(self._path(f"{units}.list"), [self._path(STAGES[self._done - 1], MMF)])

    def _next_stage(self) -> Destination:
        self._reporter.progress("Training trisemes", self._done, len(STAGES))
        make_folder(folder := self._path(STAGES[self._done]))
        self._done += 1
        return Destination(folder)

    def _flat_start(self, visemes: list[str], dimensions: int) -> None:
        settings, destination = self._settings, self._next_stage()
        size = dimensions * len(settings.windows)
        text = scripts.prototype(self._kind, size, settings.states, settings.alignment_weight)
        start = hcompv.Settings(True, 1e-12, [settings.variance_floor])
        model = load_model(self._write("proto", text))
        hcompv.compute_variances(model, self._data("visemes"), destination, start)
        self._write(f"{STAGES[0]}/{MMF}", scripts.flat_models(self._folder / STAGES[0], visemes))

    def _reestimate(self, units: str, statistics: str | None = None) -> None:
        models, destination, data = self._models(units), self._next_stage(), self._data(units)
        confined = self._settings.follow_labels or units == "visemes"
        settings = herest.Settings(min_examples=1, confined=confined, statistics_file=statistics)
        for _ in range(self._settings.passes):
            herest.reestimate(models, data, destination, settings, self._notices)
            models = self._models(units)

    def _edit(self, name: str, units: str, script: Callable[[str], str]) -> None:
        models, destination = self._models(units), self._next_stage()
        settings = EditSettings(TreeRules(use_stream_weights=False))
        path = self._write(name, script(str(self._folder)))
        edit_models(path, models, destination, settings, self._notices)
        self._write(name, script(""))  # the folder will move, so the copy kept has relative paths
