"""HERest -u a: estimating a transform for each speaker."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from visemic.errors import HtkError, listing
from visemic.formats.files import Outputs, renamed
from visemic.formats.mmf_writer import MmfWriter, Style
from visemic.formats.script import DataFile
from visemic.formats.transform_writer import format_transform
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.adaptation.applying import for_saving
from visemic.hmm.adaptation.estimating import EstimationOptions, Estimator
from visemic.hmm.adaptation.tying import Tying, TyingOptions
from visemic.hmm.model_set import NONE, ModelSet
from visemic.jobs.embedded import report_failures
from visemic.jobs.herest import Pass, Settings
from visemic.jobs.models import Destination, ModelFiles, require_distinct
from visemic.jobs.speakers import Naming, Speakers, check_identifier
from visemic.jobs.training_data import TrainingData
from visemic.report import SILENT, Recorder, Reporter, replay

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster


class NewTransforms(NamedTuple):
    """What is estimated for one model set, and where it goes."""

    options: EstimationOptions = EstimationOptions()
    tying: TyingOptions = TyingOptions()
    classes: str = "global"
    """BASECLASS or REGTREE: a macro's name or a file."""
    from_tree: bool = False
    naming: Naming = Naming()
    """-h and -K"""
    style: Style = Style()
    one_file: str | None = None
    """-z: the file for all the speakers' transforms, if they are not kept distinct."""
    adapted_models: Destination | None = None
    """SAVESPKRMODELS: how to save each speaker's adapted models, beside the transform."""
    full_covariance: bool = False
    """SAVEFULLC: whether models that take in a transform of the features may become full."""

    def tied(self, speakers: Speakers) -> Tying:
        source = speakers.library.find("r" if self.from_tree else "b", self.classes)
        tying = Tying(source, speakers.classify, self.tying)
        check_identifier(speakers.models, tying.base.mask, tying.base.name)
        return tying

    def path(self, name: str) -> str:
        return os.path.join(self.naming.folder or "", name)


class _Speaker(NamedTuple):
    """What came of one speaker's data."""

    files: list[tuple[str, bytes]]
    failures: list[str]
    unadapted: list[str]
    frames: int
    log_likelihood: float
    messages: Sequence[tuple[str, str]] = ()


def _model_files(
    models: ModelSet, destination: Destination, folder: str, extension: str
) -> list[tuple[str, bytes]]:
    """Format a speaker's own copy of each MMF."""
    writer = MmfWriter(models, destination.style, models.sources)
    paths = [renamed(path, folder, extension) for path in models.sources or [destination.orphans]]
    require_distinct(paths)
    return [(path, writer.whole(number)) for number, path in enumerate(paths)]


class TransformPass(Pass):
    """`wanted` is for the HMMs and then any duration models. None leaves a set alone."""

    def __init__(
        self,
        files: ModelFiles,
        settings: Settings,
        wanted: Sequence[NewTransforms | None],
        reporter: Reporter = SILENT,
    ) -> None:
        super().__init__(files, settings, reporter)
        self._wanted = {number: new for number, new in enumerate(wanted) if new}
        self._estimators = {
            number: Estimator(new.tied(self.speakers[number]), new.options)
            for number, new in self._wanted.items()
        }

    def new_sums(self) -> list[Accumulators]:
        return [
            self._estimators[n].accumulators(models) if n in self._wanted else Accumulators(models)
            for n, models in enumerate(self.sets)
        ]

    def _trained(self, speakers: Speakers, file: str) -> ModelSet:
        return speakers.trained(file)[1]

    def run(
        self, data: TrainingData, most_files: int | None = None, cluster: Cluster | None = None
    ) -> float:
        """Save the transforms. Returns the average log probability under the input transforms."""
        self._transcripts(data)  # so that every fault in the labels is named, and at once
        parts = [files[:most_files] for files in self._by_speaker(data.files)]
        if cluster:
            results = cluster.map(self._remote()._estimate_remotely, map(data.only, parts))
        else:
            results = (self._estimate(data._replace(files=files)) for files in parts)
        joined = {
            new.path(new.one_file): list[bytes]() for new in self._wanted.values() if new.one_file
        }
        failures, unadapted, frames, total = [], [], 0, 0.0
        with Outputs(7011) as outputs:
            for result in results:
                replay(list(result.messages), self._reporter)
                for path, content in result.files:
                    joined[path].append(content) if path in joined else outputs.write(path, content)
                failures += result.failures
                unadapted += result.unadapted
                frames, total = frames + result.frames, total + result.log_likelihood
            report_failures(failures, sum(map(len, parts)), self._reporter)
            for path, contents in joined.items():
                outputs.write(path, contents)
        if unadapted:
            self._reporter.notice(
                f"with no more frames than SPLITTHRESH, these change nothing: {listing(unadapted)}"
            )
        self._reporter.trace(
            f"Reestimation complete - average log prob per frame = {total / frames:e}"
            f" ({frames} frames)"
        )
        return total / frames

    def _by_speaker(self, files: Sequence[DataFile]) -> list[list[DataFile]]:
        """Group the files by speaker, even if a speaker's files are not next to each other."""
        paths = [
            new.path(new.one_file or new.naming.transform_for(files[0].name))
            for new in self._wanted.values()
        ]
        if len(set(map(os.path.abspath, paths))) < len(paths):
            cause = f"the HMMs' and the durations' transforms would both be saved as {paths[0]}"
            remedy = "Make `transform_place` and `duration_transform_place` differ."
            raise HtkError(7011, cause, remedy=remedy)
        naming, found = next(iter(self._wanted.values())).naming, dict[str, list[DataFile]]()
        for file in files:
            found.setdefault(naming.transform_for(file.name), []).append(file)
        for name, own in found.items():
            if len({tuple(each.key(file.name)[1] for each in self.speakers) for file in own}) > 1:
                remedy = "Make PAXFORMMASK no more specific than `masks`."
                raise HtkError(7420, f"the files of {name} have several parents", remedy=remedy)
        return list(found.values())

    def _estimate(self, data: TrainingData) -> _Speaker:
        failures, sample = self._add_up(data), data.files[0].name
        files, unadapted = list[tuple[str, bytes]](), []
        for number, new in self._wanted.items():
            speakers, name = self.speakers[number], new.naming.transform_for(sample)
            parent, models = speakers.trained(sample)
            self._reporter.trace(f"Generating transform {name}")
            transform = self._estimators[number].estimate(models, self.sums[number], name, parent)
            content = format_transform(transform, new.style.for_models(models))
            files.append((new.path(new.one_file or name), content))
            if (transform.choices == NONE).all():
                unadapted.append(new.path(name))
            if new.adapted_models:
                own = for_saving(speakers.under(transform)[1], full=new.full_covariance)
                files += _model_files(own, new.adapted_models, new.naming.folder or "", name)
        sums, self.sums = self.sums[0], []
        return _Speaker(files, failures, unadapted, sums.frames, sums.log_likelihood)

    def _estimate_remotely(self, data: TrainingData) -> _Speaker:
        self._reporter = recorder = Recorder(self._reporter.tracing)
        return self._estimate(data)._replace(messages=recorder.messages)
