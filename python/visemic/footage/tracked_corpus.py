"""From videos to the start of a corpus, with what is needed to review it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from visemic.errors import StrPath, VisemicError, check_choice, listing
from visemic.footage import labelled
from visemic.footage.contact_sheet import contact_sheet
from visemic.footage.faces.mesh import LAYOUT
from visemic.footage.faces.networks import one_opencv_thread
from visemic.footage.mesh_tracking import track_with_mesh
from visemic.footage.naming import as_paths, by_name
from visemic.footage.storage import read_tracker, tracker_bytes
from visemic.footage.takes.observing import observing
from visemic.footage.trackers.tracker import KINDS, Tracker
from visemic.footage.tracking import Tracked, track_video
from visemic.formats.files import Outputs, make_folder, refuse_overwriting
from visemic.formats.ownership import OwnOutputs
from visemic.formats.points import format_by_video, format_points
from visemic.formats.video import sound_as_wav
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.passes import mapping, reported
from visemic.report import SILENT, Reporter

TRACKER, SHEET, DOUBTFUL = "tracker.npz", "review.html", "doubtful.csv"

Paths = StrPath | Sequence[StrPath]


def track(
    videos: Paths,
    output: StrPath,
    *,
    labels: Paths = (),
    tracker: StrPath | None = None,
    corrections: Paths = (),
    method: str | None = None,
    audio: bool = False,
    reporter: Reporter = SILENT,
) -> dict[str, Tracked]:
    """Track the lips in videos, write `output/points/NAME.csv`, and return each by name.

    MediaPipe's face mesh finds them, unless there are `labels` for a tracker to learn from, or an
    earlier run's `tracker`. `corrections` replace the frames that they name, and count as labels.
    The keywords are the options of `visemic track`. A clip's `lips.values` are (frames, columns) in
    the video's pixels, with NaN where no mouth was seen; `doubt` and `doubtful` are (frames,).

    >>> clip = visemic.track("takes/take1.mp4", "tracked", labels="labelled")["take1"]
    >>> clip.lips.columns[:2]
    ('outer00_x', 'outer00_y')
    """
    _check_options(bool(labels), bool(corrections), bool(tracker), method)
    paths, folder = by_name(videos), Path(output)
    given = labelled.read_labels(as_paths(labels), paths)
    fixes = labelled.read_corrected(as_paths(corrections), paths)
    written = [folder / DOUBTFUL, *(folder / "points" / f"{name}.csv" for name in paths)]
    refuse_overwriting((part.source for part in given + fixes), written)
    learns = bool(labels or method)
    with one_blas_thread(), one_opencv_thread():
        model = read_tracker(Path(tracker)) if tracker else None
        if learns:
            frames = labelled.training_frames(given, fixes)
            model = labelled.learn_tracker(paths, frames, method or "predictors", reporter)
        layout = model.layout if model else LAYOUT
        for part in fixes:
            part.check(layout)
        clips = dict(zip(paths, _tracked(list(paths.values()), model, reporter), strict=True))
    _correct(clips, fixes, reporter)
    sheet = contact_sheet(layout, clips)
    with OwnOutputs(folder, "track", reporter) as outputs:
        make_folder(folder / "points")
        for name, clip in clips.items():
            outputs.write(folder / "points" / f"{name}.csv", format_points(clip.points()))
        outputs.write(folder / SHEET, sheet)
        outputs.write(folder / DOUBTFUL, _doubtful_table(clips))
        if model and learns:
            outputs.write(folder / TRACKER, tracker_bytes(model))
        if audio:
            _write_audio(paths, folder / "audio", outputs, reporter)
    return clips


def _check_options(labels: bool, corrections: bool, tracker: bool, method: str | None) -> None:
    if tracker and (labels or method):
        remedy = "Leave out `labels` and `method`, or `tracker`."
        raise VisemicError("a tracker that is given is not trained again", remedy=remedy)
    if method and not (labels or corrections):
        remedy = "Give `labels`, or leave out `method` to use the face mesh."
        raise VisemicError("there is nothing to learn the face from", remedy=remedy)
    if method:
        check_choice("tracker", method, KINDS)


def _tracked(videos: list[Path], tracker: Tracker | None, reporter: Reporter) -> list[Tracked]:
    if tracker is None:
        with observing(track_with_mesh, videos, reporter) as results:
            return list(results)
    with mapping(partial(track_video, tracker), videos) as results:
        return list(reported(results, "Tracking", len(videos), reporter))


def _correct(
    clips: dict[str, Tracked], fixes: list[labelled.LipLabels], reporter: Reporter
) -> None:
    for part in fixes:
        clips[part.name].correct(part)
    if unseen := [name for name, clip in clips.items() if not clip.lips.tracked.any()]:
        remedy = "Label some frames there, and give them as `labels`."
        if len(unseen) == len(clips):
            raise VisemicError(f"no mouth was found in {listing(unseen, 20)}", remedy=remedy)
        reporter.notice(f"no mouth was found in {listing(unseen, 20)}. {remedy}")


def _doubtful_table(clips: Mapping[str, Tracked]) -> str:
    rows = (
        [name, f"{time:.5f}", f"{doubt:.2f}"]
        for name, clip in clips.items()
        for time, doubt in zip(clip.lips.times, clip.doubt, strict=True)
        if doubt > 1
    )
    return format_by_video(["video", "time", "doubt"], rows)


def _write_audio(
    videos: Mapping[str, Path], folder: Path, outputs: Outputs, reporter: Reporter
) -> None:
    silent = []
    for name, video in videos.items():
        if wave := sound_as_wav(video):
            make_folder(folder)
            outputs.write(folder / f"{name}.wav", wave)
        else:
            silent.append(name)
    if silent:
        reporter.notice(f"there is no sound in {listing(silent, 20)}")
