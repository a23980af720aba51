"""Writing the corpus that takes give, with what is needed to review it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from visemic.footage.takes.clips import Excerpt
from visemic.footage.takes.people import Verdict
from visemic.footage.takes.selection import Take
from visemic.formats.files import encode, make_folder, read_bytes
from visemic.formats.ownership import OwnOutputs, Record
from visemic.formats.phones import format_phones
from visemic.formats.points import format_by_video, format_points
from visemic.formats.wav import wav_bytes
from visemic.report import Reporter
from visemic.talker.voices.aligner import Alignment

COMMAND = "train"
TAKES, LEFT_OUT = "takes.csv", "left-out.csv"
TRAINING_LIST, HELD_OUT_LIST = "lists/train.txt", "lists/held-out.txt"
_CLIP_FOLDERS = ("audio/", "points/", "phones/", "words/")

Files = Iterable[tuple[str, str | bytes]]


def write_own(folder: Path, files: Files, reporter: Reporter) -> list[str]:
    """Write files, but keep those that someone has changed. Return the names of all.

    A file that would not change is not touched, so that training finds its stages still valid.
    """
    names, kept = [], []
    with OwnOutputs(folder, COMMAND) as outputs:
        for name, content in files:
            names.append(name)
            path, data = folder / name, encode(content) if isinstance(content, str) else content
            if path.is_file() and read_bytes(path) == data:
                continue
            if outputs.protected([path]):
                kept.append(name)
            else:
                make_folder(path.parent)
                outputs.write(path, data)
    if kept:
        reporter.notice(str(Record(folder, COMMAND).refusal(kept)))
    return names


def write_corpus(
    folder: Path,
    takes: Sequence[Take],
    excerpts: Sequence[Excerpt],
    alignments: Mapping[str, Alignment],
    reporter: Reporter,
) -> None:
    """Write the corpus, and remove the unchanged clips of earlier runs that are not in it."""
    written = write_own(folder, _files(takes, excerpts, alignments), reporter)
    record = Record(folder, COMMAND)
    for name in record.names() - set(written):
        is_a_clip = name.startswith(_CLIP_FOLDERS) and name.count("/") == 1
        if is_a_clip and record.may_replace(name):
            with suppress(OSError):
                (folder / name).unlink()


def _files(
    takes: Sequence[Take], excerpts: Sequence[Excerpt], alignments: Mapping[str, Alignment]
) -> Files:
    for excerpt in excerpts:
        yield from _clip_files(excerpt, alignments.get(excerpt.take.name))
    for file, is_held_out in ((TRAINING_LIST, False), (HELD_OUT_LIST, True)):
        names = [excerpt.name for excerpt in excerpts if excerpt.is_held_out == is_held_out]
        yield file, "".join(f"{_listed(name)}\n" for name in names)
    yield (
        TAKES,
        format_by_video(["video", "seconds", "kept_seconds", "lips_late_ms"], map(_totals, takes)),
    )
    rows = (row for take in takes for row in _left_out(take))
    yield LEFT_OUT, format_by_video(["video", "start", "end", "reason"], rows)


def _clip_files(excerpt: Excerpt, alignment: Alignment | None) -> Files:
    samples, rate = excerpt.sound()
    yield f"audio/{excerpt.name}.wav", wav_bytes(samples, rate)
    yield f"points/{excerpt.name}.csv", format_points(excerpt.lips(len(samples) / rate))
    for kind in ("phones", "words") if alignment else ():
        if labels := excerpt.labels(getattr(alignment, kind)):
            yield f"{kind}/{excerpt.name}.lab", format_phones(labels)


def _listed(name: str) -> str:
    mark = "'" if '"' in name else '"'
    return name if re.fullmatch(r"[\w.-]+", name) else f"{mark}{name}{mark}"


def _totals(take: Take) -> list[str]:
    seconds = len(take.verdicts) * take.lips.period
    return [take.name, f"{seconds:.2f}", f"{take.seconds():.2f}", f"{take.lag * 1000:.0f}"]


def _left_out(take: Take) -> Iterator[list[str]]:
    """Give the times at which the video shows each stretch."""
    frames = zip(take.verdicts.tolist(), take.lips.times + take.lag, strict=True)
    for verdict, run in groupby(frames, lambda frame: frame[0]):
        if verdict != Verdict.KEPT:
            times = [time for _, time in run]
            start, end = times[0], times[-1] + take.lips.period
            yield [take.name, f"{start:z.2f}", f"{end:.2f}", Verdict(verdict).label]
