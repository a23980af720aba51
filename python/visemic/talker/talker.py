"""A trained talker."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from visemic.errors import StrPath, VisemicError
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Animation, Motion, frame_times
from visemic.mouth.phones import Phone
from visemic.report import SILENT, Reporter
from visemic.talker.folder import SETTINGS, Manifest
from visemic.talker.inputs import read_inputs, speech_of
from visemic.talker.method import Method, method_named
from visemic.talker.plan import Plan
from visemic.talker.settings import read_settings
from visemic.talker.speech import Speech

MAX_FPS = 1000

Source = StrPath | Speech | Sequence[tuple[str, float, float]]


class Talker(NamedTuple):
    folder: Path
    manifest: Manifest
    method: Method[Any]

    def animate(
        self,
        source: Source,
        *,
        labels: StrPath | None = None,
        text: str | None = None,
        fps: float | None = None,
        reporter: Reporter = SILENT,
    ) -> Animation:
        """Animate an audio file, a label file, or a list of (phone, start, end) in seconds.

        `labels` holds an audio file's phones, and `text` its words. The frame rate is that of the
        training footage unless `fps` is given.
        """
        check_fps(fps)
        speech = _speech(source, labels, reporter)
        speech = speech._replace(text=text or speech.text)
        self._check_usable(speech)
        values, rate, phones = self.method.generate(speech, reporter)
        made = Motion(self.manifest.columns, np.arange(len(values)) / rate, values)
        fps = fps or self.manifest.frame_rate
        # The last frame falls on or after the end, so that the motion covers all the speech.
        motion = made.at(frame_times(speech.duration + 1 / fps, fps))
        if layout := LipLayout.of(motion.columns):
            motion = motion._replace(values=layout.kept_apart(motion.values))
        for name, channel in zip(motion.columns, motion.values.T, strict=True):
            if name in self.manifest.limits:  # a rig breaks on weights below 0 or above 1
                channel[:] = channel.clip(*self.manifest.limits[name])
        sound = None if speech.start else speech.sound
        return Animation(speech.name, motion, speech.phones or phones, sound)

    def _check_usable(self, speech: Speech) -> None:
        parts = {"audio": speech.sound, "phones": speech.phones, "text": speech.text}
        usable, method = self.method.animates, self.manifest.method
        if speech.text and "text" not in usable:
            raise VisemicError(0, f"a {method} talker cannot use text", remedy="Leave it out.")
        if not any(parts[part] for part in usable):
            cause = f"a {method} talker needs {' or '.join(sorted(usable))} for {speech.name}"
            remedy = "Give a label file, or --labels." if "phones" in usable else "Give audio."
            raise VisemicError(0, cause, remedy=remedy)


def check_fps(fps: float | None) -> None:
    if fps is not None and not 1 <= fps <= MAX_FPS:
        raise VisemicError(0, f"the frame rate must be from 1 to {MAX_FPS}", token=f"{fps:g}")


def load(path: StrPath) -> Talker:
    """Open a talker's folder."""
    folder = Path(path)
    manifest = Manifest.read(folder)
    try:
        plan = Plan.of(read_settings(folder / SETTINGS), {"method": manifest.method})
    except VisemicError as error:
        raise error.located(folder / SETTINGS) from None
    method = method_named(manifest.method)(folder, plan.settings, manifest.columns)
    return Talker(folder, manifest, method)


def _speech(source: Source, labels: StrPath | None, reporter: Reporter) -> Speech:
    if isinstance(source, Speech):
        return source
    if not isinstance(source, str | PathLike):
        return speech_of("speech", [Phone(*phone) for phone in source])
    speeches = read_inputs([source], labels, reporter)
    if len(speeches) != 1:
        remedy = "Animate each of visemic.talker.inputs.read_inputs([path])."
        raise VisemicError(0, f"it holds {len(speeches)} utterances", file=source, remedy=remedy)
    return speeches[0]
