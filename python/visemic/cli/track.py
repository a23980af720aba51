"""visemic track"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command


class Track(Command):
    """Track the lips in videos.

    MediaPipe's face mesh finds them. With --labels, a tracker learns the face from about 200
    labelled frames instead, and is saved as tracker.npz. CORPUS gets points/NAME.csv, doubtful.csv,
    and review.html, on which frames can be corrected.

    Example: visemic track takes/*.mp4 --labels labelled --audio -o corpus
    """

    videos: Annotated[list[Path], Argument(metavar="VIDEO", help="Footage of one face.")]
    output: Annotated[Path, Option("-o", "--output", metavar="CORPUS", help="The folder to fill.")]
    labels: Annotated[
        list[Path] | None,
        Option(
            "--labels", metavar="PATH", help="Points files named after videos, or their folder."
        ),
    ] = None
    method: Annotated[
        str | None,
        Option(
            "--method",
            metavar="NAME",
            help="With --labels: predictors, the default, or eigenpoints.",
        ),
    ] = None
    tracker: Annotated[
        Path | None, Option("--tracker", metavar="FILE", help="Use an earlier run's tracker.npz.")
    ] = None
    corrections: Annotated[
        list[Path] | None,
        Option("--corrections", metavar="FILE", help="Frames saved from review.html."),
    ] = None
    audio: Annotated[bool, Option("--audio", help="Also write audio/NAME.wav.")] = False

    def run(self) -> None:
        from visemic.footage.tracked_corpus import SHEET, track  # --help works without PyAV

        clips = track(
            self.videos,
            self.output,
            labels=self.labels or (),
            tracker=self.tracker,
            corrections=self.corrections or (),
            method=self.method,
            audio=self.audio,
            reporter=self.console,
        ).values()
        frames = sum(len(clip.doubt) for clip in clips)
        doubtful = sum(clip.doubtful.sum() for clip in clips)
        lost = sum((clip.doubtful & ~clip.lips.tracked).sum() for clip in clips)
        print(f"Tracked {frames} frames: {doubtful} doubtful, of which {lost} lost.")
        print(f"Review them in {self.output / SHEET}.")
