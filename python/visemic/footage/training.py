"""`visemic.train`: a talker from videos, or from a corpus."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from visemic.errors import StrPath, VisemicError
from visemic.footage.naming import as_paths
from visemic.formats.audio import VIDEO_EXTENSIONS
from visemic.report import SILENT, Reporter
from visemic.talker import training
from visemic.talker.talker import Talker
from visemic.talker.training import TrainingOptions


def train(
    corpus: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    list_file: StrPath | None = None,
    valid: StrPath | None = None,
    settings: StrPath | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    same_person: bool = False,
    reporter: Reporter = SILENT,
    **changes: Any,
) -> Talker:
    """Train on a corpus, on videos or on folders of videos, and write the talker `output`.

    Of a corpus it uses the clips of `list_file`, or all but those of `valid`. Videos first become
    the corpus `OUTPUT.corpus`, whose summary.txt says what was kept and how well the talker follows
    the part that was held out. `same_person` keeps videos in which the face looks different.

    `settings` is a TOML file such as a talker holds. Further keywords override single settings.
    Finished stages stay in the folder `OUTPUT.work`, and are reused unless `fresh` is set.
    `scheduler` is the address of a Dask scheduler, whose workers share the work.

    >>> talker = visemic.train("corpus", "ben", method="triseme", preset="paper", threshold=20)
    >>> talker.manifest.frame_rate
    30.0
    """
    options = TrainingOptions(list_file, valid, settings, scheduler, fresh, reporter, changes)
    talker, summary = train_with_summary(corpus, output, same_person, options)
    if summary:
        reporter.show(summary.rstrip())
    return talker


def train_with_summary(
    corpus: StrPath | Sequence[StrPath],
    output: StrPath,
    same_person: bool,
    options: TrainingOptions,
) -> tuple[Talker, str]:
    """Do what `train` does. The summary is empty for a corpus."""
    paths = as_paths(corpus)
    if len(paths) == 1 and _is_corpus(paths[0]):
        if same_person:
            raise VisemicError("`same_person` goes with videos", remedy="Leave it out.")
        return training.train(paths[0], output, options), ""
    from visemic.footage.takes.training import train_on_videos  # OpenCV loads slowly

    videos = [video for path in paths for video in _videos(path)]
    return train_on_videos(videos, Path(output), same_person, options)


def _is_corpus(path: Path) -> bool:
    """Tell a corpus from videos. A folder with none counts, so its error says what is needed."""
    if path.is_dir():
        return (path / "points").is_dir() or not _videos_in(path)
    return not path.exists() and path.suffix.lower() not in VIDEO_EXTENSIONS


def _videos(path: Path) -> list[Path]:
    if not (videos := _videos_in(path) if path.is_dir() else [path]):
        raise VisemicError("there are no videos", file=path, remedy="Give videos, or one corpus.")
    return videos


def _videos_in(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.glob("[!.]*")) if path.is_file())
    return [path for path in files if path.suffix.lower() in VIDEO_EXTENSIONS]
