"""From a corpus to a talker's folder."""

import json
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from visemic import __version__
from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import write_file
from visemic.formats.folders import publishing
from visemic.mouth.contours import LipLayout
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.scheduling import cluster_at
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import Corpus
from visemic.talker.corpus.cleaning import Cleaned, clean
from visemic.talker.corpus.clips import Clips
from visemic.talker.corpus.survey import format_findings
from visemic.talker.corpus.takes import KEPT, LEFT_OUT, Finding
from visemic.talker.first_release import unlisted_files
from visemic.talker.folder import FINDINGS, FORMAT, MANIFEST, SETTINGS, TALKER, Manifest
from visemic.talker.method import TrainingData, method_named
from visemic.talker.plan import Plan
from visemic.talker.settings import read_settings
from visemic.talker.talker import Talker, load
from visemic.talker.work import Work, versions, work_folder, working_in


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

    `settings` is a TOML file such as a talker holds. Further keywords override single settings.

    Finished stages stay in the folder `OUTPUT.work`, and are reused unless `fresh` is set.
    `scheduler` is the address of a Dask scheduler, whose workers share the work.

    >>> talker = visemic.train("corpus", "ben", method="triseme", preset="paper", threshold=20)
    >>> talker.manifest.frame_rate
    30.0
    """
    changes = {name: str(v) if isinstance(v, Path) else v for name, v in changes.items()}
    plan = Plan.of(read_settings(settings) if settings else {}, changes)
    is_talker = Path(output, MANIFEST).is_file()
    if is_talker and Path(corpus).resolve().is_relative_to(Path(output).resolve()):
        cause, remedy = "the corpus is in the folder to be replaced", "Choose another output."
        raise VisemicError(cause, file=output, remedy=remedy)
    method = method_named(plan.general.method)
    files = Corpus(corpus, reporter, listens="audio" in method.animates)
    reading = _Reading(files, list_file, valid, plan, work_folder(output))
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
        data = reading.data(work, reporter)
        method.train(data, plan.settings, work.folder, reporter)
        write_file(work.folder / SETTINGS, plan.toml())
        work.copy_to(draft)
    if work.reused:
        reporter.notice(f"unchanged since the last training: {listing(work.reused)}")
    return load(output)


class _Reading:
    """The first stage. Its files describe the clips, which are not themselves kept."""

    def __init__(
        self,
        corpus: Corpus,
        list_file: StrPath | None,
        valid: StrPath | None,
        plan: Plan,
        scratch: Path,
    ) -> None:
        self._corpus, self._plan, self._scratch = corpus, plan, scratch
        self._held_out = corpus.names(valid) if valid else []
        self._names = sorted(set(corpus.names(list_file)) - set(self._held_out))
        self._cleaned: Cleaned | None = None

    def data(self, work: Work, reporter: Reporter) -> TrainingData:
        corpus, (general, cleaning, _) = self._corpus, self._plan
        paths = (path for part in corpus.paths.values() for path in part.distinct())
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
        read = cache(partial(self._clips, reporter=reporter))
        return TrainingData(read, made.columns, made.frame_rate, general.seed, corpus.folder, work)

    def _describe(self, folder: Path, reporter: Reporter) -> None:
        cleaned = self._clean(reporter)
        announce(cleaned.findings, reporter)
        if not (clips := self._clips(False, reporter)):
            raise nothing_usable(self._corpus, cleaned)
        manifest = _manifest(clips, self._plan.general.method)
        write_file(folder / FINDINGS, format_findings(cleaned.findings))
        write_file(folder / MANIFEST, json.dumps(manifest.model_dump(), indent=1) + "\n")

    def _clean(self, reporter: Reporter) -> Cleaned:
        if self._cleaned is None:
            names, (general, cleaning, _) = self._names + self._held_out, self._plan
            needs = method_named(general.method).trains_on
            self._cleaned = clean(self._corpus, names, needs, cleaning, reporter, self._scratch)
        return self._cleaned

    def _clips(self, held_out: bool, reporter: Reporter) -> Clips:
        names, clips = set(self._held_out if held_out else self._names), self._clean(reporter).clips
        return clips.where(name in names for name in clips.recordings)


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
