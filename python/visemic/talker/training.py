"""From a corpus to a talker's folder."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from visemic import __version__
from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import write_file
from visemic.formats.folders import publishing, recover
from visemic.mouth.contours import LipLayout
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.scheduling import cluster_at
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import PARTS, Corpus
from visemic.talker.corpus.cleaning import Cleaned, clean
from visemic.talker.corpus.clips import Clips
from visemic.talker.corpus.inspection import KEPT, LEFT_OUT, Finding
from visemic.talker.corpus.survey import format_findings
from visemic.talker.first_release import unlisted_files
from visemic.talker.folder import FINDINGS, FORMAT, MANIFEST, SETTINGS, TALKER, Manifest
from visemic.talker.method import TrainingCorpus, method_named
from visemic.talker.plan import Plan
from visemic.talker.settings import read_settings
from visemic.talker.shapes.preparation import Preparing, outliers
from visemic.talker.talker import Talker, load
from visemic.talker.work import Work, versions, work_folder, working_in


class TrainingOptions(NamedTuple):
    """The keywords of `visemic.train`, which explains them."""

    list_file: StrPath | None = None
    valid: StrPath | None = None
    settings: StrPath | None = None
    scheduler: str | None = None
    fresh: bool = False
    reporter: Reporter = SILENT
    changes: Mapping[str, Any] = {}

    def plan(self) -> Plan:
        """Return the settings of the file, with the changes made."""
        changes = {name: str(v) if isinstance(v, Path) else v for name, v in self.changes.items()}
        return Plan.of(read_settings(self.settings) if self.settings else {}, changes)


def train(corpus: StrPath, output: StrPath, options: TrainingOptions) -> Talker:
    """Train on a corpus and write `output`."""
    list_file, valid, settings, scheduler, fresh, reporter, _ = options
    recover(Path(output))  # the settings may be the talker's own
    plan = options.plan()
    is_talker = Path(output, MANIFEST).is_file()
    if is_talker and Path(corpus).resolve().is_relative_to(Path(output).resolve()):
        cause, remedy = "the corpus is in the folder to be replaced", "Choose another output."
        raise VisemicError(cause, file=output, remedy=remedy)
    method = method_named(plan.general.method)
    files = Corpus(corpus, reporter, listens="audio" in method.animates)
    reader = _CorpusReader(files, list_file, valid, plan, work_folder(output))
    inputs = [*plan.settings.files().values(), *([settings] if settings else [])]
    unlisted = unlisted_files(Path(output))
    with (
        publishing(
            Path(output), TALKER, inputs=inputs, unlisted=unlisted, reporter=reporter
        ) as draft,
        cluster_at(scheduler, reporter) as cluster,
        working_in(work_folder(output), cluster, fresh) as work,
        one_blas_thread(),
    ):
        manifest = reader.describe(work, reporter)
        read, seed = partial(reader.clips, reporter=reporter), plan.general.seed
        data = TrainingCorpus(read, manifest.columns, manifest.frame_rate, seed, files.folder, work)
        method.train(data, plan.settings, work.folder, reporter)
        write_file(work.folder / SETTINGS, plan.toml())
        write_file(work.folder / MANIFEST, json.dumps(manifest.model_dump(), indent=1) + "\n")
        work.copy_to(draft)
    if work.reused:
        reporter.notice(f"unchanged since the last training: {listing(work.reused)}")
    return load(output)


class _CorpusReader:
    """Reads and cleans the corpus once, and only if a stage that is not skipped asks for clips."""

    def __init__(
        self,
        corpus: Corpus,
        list_file: StrPath | None,
        valid: StrPath | None,
        plan: Plan,
        scratch: Path,
    ) -> None:
        self._corpus, self._plan, self._scratch = corpus, plan, scratch
        self._method = method_named(plan.general.method)
        self._valid = corpus.names(valid) if valid else []
        self._names = sorted(set(corpus.names(list_file)) - set(self._valid))
        self._preparing = plan.settings if isinstance(plan.settings, Preparing) else Preparing()
        self._cleaned: Cleaned | None = None

    def describe(self, work: Work, reporter: Reporter) -> Manifest:
        """Run the first stage, which lists the faults. The clips themselves are not kept."""
        general, cleaning, _ = self._plan
        paths = (path for part in self._corpus.paths.values() for path in part.distinct())
        outlier_test = self._preparing.head_movement, self._preparing.outlier_factor
        lists = self._names, self._valid
        inputs = versions(paths), lists, cleaning, outlier_test, general.method, general.seed
        found = work.stage("corpus", inputs, partial(self._describe, work.folder), reporter)
        return Manifest.model_validate(found)

    def clips(self, held_out: bool, reporter: Reporter) -> Clips:
        names, clips = set(self._valid if held_out else self._names), self._clean(reporter).clips
        return clips.where(name in names for name in clips.recordings)

    def _describe(self, folder: Path, reporter: Reporter) -> dict[str, Any]:
        cleaned = self._clean(reporter)
        announce(cleaned.findings, reporter)
        if not (clips := self.clips(False, reporter)):
            raise nothing_usable(self._corpus, cleaned)
        findings = format_findings(cleaned.findings)
        for part in PARTS:  # talkers are shared, and must not tell where the corpus was
            findings = findings.replace(str(self._corpus.folder / part), part)
        write_file(folder / FINDINGS, findings)
        return _manifest(clips, self._plan.general.method).model_dump()

    def _clean(self, reporter: Reporter) -> Cleaned:
        if self._cleaned is None:
            names, needs = self._names + self._valid, self._method.trains_on
            found = clean(self._corpus, names, needs, self._plan.cleaning, reporter, self._scratch)
            self._cleaned = self._without_outliers(found) if self._method.drops_outliers else found
        return self._cleaned

    def _without_outliers(self, cleaned: Cleaned) -> Cleaned:
        """Test only the training clips."""
        clips, names = cleaned.clips, set(self._names)
        training = clips.where(name in names for name in clips.recordings)
        dropped = {s.name for s in training.where(outliers(training, self._preparing)).speeches}
        detail = "gross tracking errors: the mean shape is far from the other clips'"
        added = [Finding(name, "outlier", detail, LEFT_OUT) for name in dropped]
        return cleaned._replace(
            clips=clips.where(speech.name not in dropped for speech in clips.speeches),
            findings=sorted(cleaned.findings + added, key=lambda finding: finding.name),
        )


def announce(findings: Sequence[Finding], reporter: Reporter) -> None:
    left_out = {finding.name for finding in findings if finding.action == LEFT_OUT}
    groups: dict[tuple[str, str], list[str]] = {}
    for name, kind, _, action in findings:
        if action != KEPT and (action == LEFT_OUT or name not in left_out):
            groups.setdefault((action, kind), []).append(name)
    for (action, kind), names in sorted(groups.items()):
        reporter.notice(f"{action} ({kind}): {listing(names, 20)}")
    if causes := [finding.detail for finding in findings if finding.kind == "unreadable"]:
        reporter.notice(causes[0] + " visemic check explains the others." * (len(causes) > 1))


def nothing_usable(corpus: Corpus, cleaned: Cleaned) -> VisemicError:
    reasons = [f"{f.name}: {f.detail}" for f in cleaned.findings if f.action == LEFT_OUT]
    cause = f"no clip is left to train on ({reasons[0] if reasons else 'all are held out'})"
    return VisemicError(cause, file=corpus.folder, remedy="visemic check lists every fault.")


def _manifest(clips: Clips, method: str) -> Manifest:
    columns = clips.mouths[0].columns
    return Manifest(
        format=FORMAT,
        made_by=f"visemic {__version__}",
        method=method,
        frame_rate=round(1 / float(np.median([mouth.period for mouth in clips.mouths])), 2),
        seconds=round(sum(speech.duration for speech in clips.speeches), 2),
        columns=columns,
        clips=tuple(speech.name for speech in clips.speeches),
        limits={} if LipLayout.of(columns) else dict(zip(columns, _ranges(clips), strict=True)),
    )


def _ranges(clips: Clips) -> list[tuple[float, float]]:
    least, most = np.array(np.inf), np.array(-np.inf)
    for _, _, values in clips.mouths:
        least, most = np.minimum(least, values.min(axis=0)), np.maximum(most, values.max(axis=0))
    return list(map(tuple, np.column_stack([least, most]).tolist()))
