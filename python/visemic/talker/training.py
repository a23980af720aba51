"""From a corpus to a talker's folder."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from visemic import __version__
from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import write_file
from visemic.formats.folders import publishing
from visemic.jobs.scheduling import cluster_at
from visemic.mouth.contours import LipLayout
from visemic.report import SILENT, Reporter
from visemic.talker.cleaning import KEPT, LEFT_OUT, Cleaned, Finding, clean
from visemic.talker.clips import Clip
from visemic.talker.corpus import Corpus
from visemic.talker.folder import FINDINGS, FORMAT, MANIFEST, SETTINGS, Manifest
from visemic.talker.method import TrainingData, method_named
from visemic.talker.plan import Plan
from visemic.talker.settings import read_settings
from visemic.talker.survey import format_findings
from visemic.talker.talker import Talker, load
from visemic.talker.work import ResumableWork, versions, work_folder, working_in


def train(
    corpus: StrPath,
    output: StrPath,
    *,
    list_file: StrPath | None = None,
    valid: StrPath | None = None,
    settings: StrPath | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    reporter: Reporter = SILENT,
    **changes: Any,
) -> Talker:
    """Train on the clips of `list_file`, or on all but those of `valid`, and write `output`.

    `settings` is a TOML file such as a talker holds. Further keywords override single settings:
    `train("corpus", "anna", method="triseme", preset="paper", seed=1, threshold=20)`.

    Finished stages stay in the folder `OUTPUT.work`, and are reused unless `fresh` is set.
    `scheduler` is the address of a Dask scheduler, whose workers share the work.
    """
    changes = {name: str(v) if isinstance(v, Path) else v for name, v in changes.items()}
    plan = Plan.of(read_settings(settings) if settings else {}, changes)
    is_talker = Path(output, MANIFEST).is_file()
    if is_talker and Path(corpus).resolve().is_relative_to(Path(output).resolve()):
        cause, remedy = "the corpus is in the folder to be replaced", "Choose another output."
        raise VisemicError(0, cause, file=output, remedy=remedy)
    reading = _Reading(Corpus(corpus, reporter), list_file, valid, plan)
    with (
        publishing(Path(output), MANIFEST) as draft,
        cluster_at(scheduler, reporter) as cluster,
        working_in(work_folder(output), cluster, fresh) as work,
    ):
        data = reading.data(work, reporter)
        method_named(plan.general.method).train(data, plan.settings, work.folder, reporter)
        write_file(work.folder / SETTINGS, plan.toml())
        work.copy_to(draft)
    if work.reused:
        reporter.notice(f"unchanged since the last training: {listing(work.reused)}")
    return load(output)


class _Reading:
    """The first stage. Its files describe the clips, which are not themselves kept."""

    def __init__(
        self, corpus: Corpus, list_file: StrPath | None, valid: StrPath | None, plan: Plan
    ) -> None:
        self._corpus, self._plan = corpus, plan
        self._held_out = corpus.names(valid) if valid else []
        self._names = sorted(set(corpus.names(list_file)) - set(self._held_out))
        self._cleaned: Cleaned | None = None

    def data(self, work: ResumableWork, reporter: Reporter) -> TrainingData:
        corpus, (general, cleaning, _) = self._corpus, self._plan
        paths = dict.fromkeys(path for part in corpus.paths.values() for path in part.values())
        inputs = (
            versions(paths),
            self._names,
            self._held_out,
            cleaning,
            general.method,
            general.seed,
        )
        work.stage("corpus", inputs, partial(self._describe, work.folder), reporter)
        made = Manifest.read(work.folder)
        clips, checks = (_Deferred(partial(self._clips, held, reporter)) for held in (False, True))
        return TrainingData(
            clips, checks, made.columns, made.frame_rate, general.seed, corpus.folder, work
        )

    def _describe(self, folder: Path, reporter: Reporter) -> None:
        cleaned = self._clean(reporter)
        announce(cleaned.findings, reporter)
        if not (clips := self._clips(False, reporter)):
            raise nothing_usable(self._corpus, cleaned)
        manifest = _manifest(clips, self._plan.general.method)
        write_file(folder / FINDINGS, format_findings(cleaned.findings))
        write_file(folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")

    def _clean(self, reporter: Reporter) -> Cleaned:
        if self._cleaned is None:
            names, (general, cleaning, _) = self._names + self._held_out, self._plan
            needs = method_named(general.method).trains_on
            self._cleaned = clean(self._corpus, names, needs, cleaning, reporter)
        return self._cleaned

    def _clips(self, held_out: bool, reporter: Reporter) -> list[Clip]:
        names = set(self._held_out if held_out else self._names)
        return [clip for clip in self._clean(reporter).clips if clip.recording in names]


class _Deferred(Sequence[Clip]):
    def __init__(self, read: Callable[[], list[Clip]]) -> None:
        self._read = cache(read)

    def __len__(self) -> int:
        return len(self._read())

    def __getitem__(self, index: Any) -> Any:
        return self._read()[index]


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
    return VisemicError(0, cause, file=corpus.folder, remedy="visemic check lists every fault.")


def _manifest(clips: Sequence[Clip], method: str) -> Manifest:
    return Manifest(
        format=FORMAT,
        made_by=f"visemic {__version__}",
        method=method,
        frame_rate=round(1 / float(np.median([clip.mouth.period for clip in clips])), 2),
        seconds=round(sum(clip.speech.duration for clip in clips), 2),
        columns=clips[0].mouth.columns,
        clips=tuple(clip.speech.name for clip in clips),
        limits={} if LipLayout.of(clips[0].mouth.columns) else _ranges(clips),
    )


def _ranges(clips: Sequence[Clip]) -> dict[str, tuple[float, float]]:
    channels = np.concatenate([clip.mouth.values for clip in clips]).T
    columns = clips[0].mouth.columns
    return {name: (v.min(), v.max()) for name, v in zip(columns, channels, strict=True)}
