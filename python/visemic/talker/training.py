"""From a corpus to a talker's folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from visemic import __version__
from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import write_file
from visemic.mouth.contours import LipLayout
from visemic.report import SILENT, Reporter
from visemic.talker.cleaning import KEPT, LEFT_OUT, Cleaned, Finding, clean
from visemic.talker.corpus import Corpus
from visemic.talker.folder import FINDINGS, FORMAT, MANIFEST, SETTINGS, Manifest, publishing
from visemic.talker.method import TrainingData, method_named
from visemic.talker.plan import Plan
from visemic.talker.settings import read_settings
from visemic.talker.survey import format_findings
from visemic.talker.talker import Talker, load


def train(
    corpus: StrPath,
    output: StrPath,
    *,
    list_file: StrPath | None = None,
    valid: StrPath | None = None,
    settings: StrPath | None = None,
    reporter: Reporter = SILENT,
    **changes: Any,
) -> Talker:
    """Train on the clips of `list_file`, or on all but those of `valid`, and write `output`.

    `settings` is a TOML file such as a talker holds. Further keywords override single settings:
    `train("corpus", "anna", method="triseme", preset="paper", seed=1, threshold=20)`.
    """
    changes = {name: str(v) if isinstance(v, Path) else v for name, v in changes.items()}
    plan = Plan.of(read_settings(settings) if settings else {}, changes)
    if Path(corpus).resolve().is_relative_to(Path(output).resolve()):
        cause, remedy = "the corpus is in the folder to be replaced", "Choose another output."
        raise VisemicError(0, cause, file=output, remedy=remedy)
    with publishing(Path(output)) as folder:
        data, findings = _data(Corpus(corpus, reporter), list_file, valid, plan, reporter)
        method_named(plan.general.method).train(data, plan.settings, folder, reporter)
        write_file(folder / SETTINGS, plan.toml())
        write_file(folder / FINDINGS, format_findings(findings))
        write_file(folder / MANIFEST, _manifest(data, plan).model_dump_json(indent=1) + "\n")
    return load(output)


def _data(
    corpus: Corpus, list_file: StrPath | None, valid: StrPath | None, plan: Plan, reporter: Reporter
) -> tuple[TrainingData, list[Finding]]:
    held_out = corpus.names(valid) if valid else []
    names = sorted(set(corpus.names(list_file)) - set(held_out))
    needs = method_named(plan.general.method).trains_on
    cleaned = clean(corpus, names + held_out, needs, plan.cleaning, reporter)
    announce(cleaned.findings, reporter)
    for_validation = set(held_out)
    clips = [clip for clip in cleaned.clips if clip.recording not in for_validation]
    if not clips:
        raise nothing_usable(corpus, cleaned)
    rate = round(1 / float(np.median([clip.mouth.period for clip in clips])), 2)
    checks = [clip for clip in cleaned.clips if clip.recording in for_validation]
    columns, seed = clips[0].mouth.columns, plan.general.seed
    return TrainingData(clips, checks, columns, rate, seed, corpus.folder), cleaned.findings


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


def _manifest(data: TrainingData, plan: Plan) -> Manifest:
    return Manifest(
        format=FORMAT,
        made_by=f"visemic {__version__}",
        method=plan.general.method,
        frame_rate=data.frame_rate,
        seconds=round(sum(clip.speech.duration for clip in data.clips), 2),
        columns=data.columns,
        clips=tuple(clip.speech.name for clip in data.clips),
        limits={} if LipLayout.of(data.columns) else _ranges(data),
    )


def _ranges(data: TrainingData) -> dict[str, tuple[float, float]]:
    channels = np.concatenate([clip.mouth.values for clip in data.clips]).T
    return {name: (v.min(), v.max()) for name, v in zip(data.columns, channels, strict=True)}
