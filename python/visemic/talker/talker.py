"""A trained talker."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from visemic.errors import StrPath, VisemicError
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Animation, Motion, frame_times
from visemic.mouth.phones import Phone
from visemic.mouth.retouching import with_closures
from visemic.report import SILENT, Reporter
from visemic.talker.folder import SETTINGS, Manifest
from visemic.talker.inputs import Source, speech_from
from visemic.talker.method import Method, method_named
from visemic.talker.plan import Plan
from visemic.talker.routes import choose_route
from visemic.talker.settings import read_settings
from visemic.talker.speech import Speech
from visemic.talker.stand_ins import played, read_stand_ins

if TYPE_CHECKING:
    from visemic.talker.voices.transcriber import Transcriber

MAX_FPS = 1000
SHIPPED = Path(__file__).with_name("grid")


class Talker:
    """One face's models, from `visemic.train` or `visemic.load`."""

    def __init__(self, folder: Path, manifest: Manifest, method: Method[Any]) -> None:
        self.folder, self.manifest, self.method = folder, manifest, method
        self._stand_ins = read_stand_ins(folder)
        self._transcribers: dict[StrPath | None, Transcriber] = {}

    def animate(
        self,
        source: Source | None = None,
        *,
        rate: float | None = None,
        labels: StrPath | None = None,
        text: str | None = None,
        voice: str | None = None,
        dictionary: StrPath | None = None,
        fps: float | None = None,
        reporter: Reporter = SILENT,
    ) -> Animation:
        """Animate audio, a label or timing file, a list of (phone, start, end), or `text` alone.

        Audio is a path, a file's bytes, or an array of samples at `rate` Hz, whose shape is (time,)
        or (time, channels). `(samples, rate)` does too, as soundfile and SciPy return it.

        `labels` holds an audio file's phones, and `text` its words. With `voice="own"` the talker's
        own models listen to the audio; with "any" PocketSphinx does, using any pronunciations in
        `dictionary`. The frame rate is that of the training footage unless `fps` is given.

        The result's `motion.times` are (frames,), in seconds from 0 to the speech's end or just
        after, and `motion.values` are (frames, columns), in the units of the training corpus.

        >>> animation = visemic.load("anna").animate([("m", 0.2, 0.3), ("aa", 0.3, 0.6)], fps=50)
        >>> animation.motion.values.shape
        (31, 80)
        """
        check_fps(fps)
        speech = speech_from(source, rate, labels, reporter)
        speech = speech._replace(text=speech.text if text is None else text)
        text = speech.text
        route = choose_route(speech, self.method.takes, voice or self._usual_voice)
        readings = [speech.phones]
        if route.transcribes:
            readings = [*self._transcriber(dictionary).transcribe(speech, reporter).hypotheses]
            speech = speech._replace(duration=readings[0][-1].end, phones=readings[0], text=None)
        elif dictionary:
            raise VisemicError(
                "`dictionary` goes with `voice` any", remedy="Give both, or neither."
            )
        given = speech if route.listens else speech._replace(sound=None)
        made, phones, articulation = self._generated(given, readings, reporter)
        fps = fps or self.manifest.frame_rate
        # The last frame falls on or after the end, so that the motion covers all the speech.
        motion = made.at(frame_times(speech.duration + 1 / fps, fps))
        if layout := LipLayout.of(motion.columns):
            motion = motion._replace(values=layout.kept_apart(motion.values))
        for name, channel in zip(motion.columns, motion.values.T, strict=True):
            if name in self.manifest.limits:  # a rig breaks on weights below 0 or above 1
                channel[:] = channel.clip(*self.manifest.limits[name])
        if route.transcribes and not route.listens:
            motion = with_closures(motion, speech.phones)
        sound = None if speech.start else speech.sound
        return Animation(speech.name, motion, speech.phones or phones, sound, articulation, text)

    def _generated(
        self, speech: Speech, readings: Sequence[Sequence[Phone]], reporter: Reporter
    ) -> tuple[Motion, Sequence[Phone], Motion | None]:
        """Average the motions of the readings, so that the lips hedge where they differ."""
        versions = (speech._replace(phones=played(p, self._stand_ins)) for p in readings)
        results = (self.method.generate(version, reporter) for version in versions)
        first, rate, phones, articulation = next(results)
        values = sum((result.values for result in results), first) / len(readings)
        motion = Motion(self.manifest.columns, np.arange(len(values)) / rate, values)
        return motion, phones, articulation

    @property
    def _usual_voice(self) -> str | None:
        return "any" if self.folder == SHIPPED else None

    def _transcriber(self, dictionary: StrPath | None) -> Transcriber:
        from visemic.talker.voices.transcriber import Transcriber

        if dictionary not in self._transcribers:
            self._transcribers[dictionary] = Transcriber(dictionary)
        return self._transcribers[dictionary]


def check_fps(fps: float | None) -> None:
    if fps is not None and not 1 <= fps <= MAX_FPS:
        raise VisemicError(f"the frame rate must be from 1 to {MAX_FPS}", token=f"{fps:g}")


def load(path: StrPath | None = None) -> Talker:
    """Open a talker's folder, or the talker that comes with visemic.

    >>> visemic.load("anna").manifest.columns[:2]
    ('outer00_x', 'outer00_y')
    >>> visemic.load().manifest.method
    'deep'
    """
    folder = SHIPPED if path is None else Path(path)
    manifest = Manifest.read(folder)
    try:
        plan = Plan.of(read_settings(folder / SETTINGS), {"method": manifest.method})
    except VisemicError as error:
        raise error.located(folder / SETTINGS) from None
    method = method_named(manifest.method)(folder, plan.settings, manifest.columns)
    return Talker(folder, manifest, method)
