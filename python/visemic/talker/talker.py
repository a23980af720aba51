"""A trained talker."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from visemic.errors import StrPath, VisemicError
from visemic.mouth.motion import Animation, Motion, frame_times
from visemic.mouth.phones import Phone
from visemic.mouth.timed_visemes import likeliest_phones, verified_phones
from visemic.report import SILENT, Reporter
from visemic.talker.animation.finishing import Corrections
from visemic.talker.animation.inputs import Source, speech_from
from visemic.talker.animation.pauses import Pauses
from visemic.talker.animation.routes import Route, check_inputs, choose_route, needs_transcribing
from visemic.talker.folder import Manifest, reading
from visemic.talker.method import Generated, Method, method_named
from visemic.talker.plan import Plan
from visemic.talker.shapes.preparation import Preparation
from visemic.talker.shapes.retargeting import retargeted
from visemic.talker.speech import Speech, sound_duration
from visemic.talker.stand_ins import played, read_stand_ins

if TYPE_CHECKING:
    from visemic.talker.pretrained.stream import Stream
    from visemic.talker.voices.transcriber import Transcriber

MAX_FPS, MAX_STRENGTH = 1000, 2
SHIPPED = Path(__file__).with_name("builtin")

_RETARGETING_FPS = 50
_LABEL_SLACK = 0.25


class _Utterance(NamedTuple):
    """Speech as it was given, with all that was resolved about it."""

    speech: Speech
    route: Route
    pauses: Pauses
    transcribed: Sequence[Phone]
    """The English phones that were made from its labels, text or audio, if any."""

    @property
    def duration(self) -> float:
        return self.transcribed[-1].end if self.transcribed else self.speech.duration

    def model_input(self) -> Speech:
        """Return what the models are given, without the middle of its long pauses."""
        speech = self.speech
        if self.transcribed:
            speech = speech._replace(duration=self.duration, phones=self.transcribed, text=None)
        speech = self.pauses.shortened(speech)
        return speech._replace(sound=None) if self.route is Route.PHONES else speech

    def phones(self, found: Sequence[Phone], articulation: Motion | None) -> Sequence[Phone]:
        """Return the labels, or else the text's phones, or else those that the models `found`."""
        phones = self.transcribed or self.speech.phones
        if _is_labelled(self.speech) or not self.speech.sound:
            return phones
        if articulation and phones:
            phones = verified_phones(phones, articulation)
        elif articulation:
            phones = likeliest_phones(articulation, self.duration)
        return self.pauses.silenced(phones or self.pauses.restored(found), self.duration)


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
        strength: float = 1.0,
        reporter: Reporter = SILENT,
    ) -> Animation:
        """Animate audio, a label or timing file, a list of (phone, start, end), or `text` alone.

        Audio is a path, a file's bytes, or an array of samples at `rate` Hz, whose shape is (time,)
        or (time, channels). `(samples, rate)` does too, as soundfile and SciPy return it.

        `labels` holds an audio file's phones and `text` its words, and `dictionary` has further
        pronunciations. A talker that knows one voice checks the audio, and leaves other voices to
        the built-in talker; `voice` is "own" or "any" to settle that yourself. The frame rate is
        that of the training footage unless `fps` is given, and `strength` scales every movement.

        The result's `motion.times` are (frames,), in seconds from 0 to the speech's end or just
        after, and `motion.values` are (frames, columns), in the units of the training corpus.

        >>> animation = visemic.load("anna").animate([("m", 0.2, 0.3), ("aa", 0.3, 0.6)], fps=50)
        >>> animation.motion.values.shape
        (31, 80)
        """
        check_fps(fps)
        check_strength(strength)
        speech = speech_from(source, rate, labels, reporter)
        speech = speech._replace(text=speech.text if text is None else text)
        check_inputs(speech, self.method.takes, voice)
        with reading(self.folder):
            utterance = self._resolve(speech, voice or self.manifest.voice, dictionary, reporter)
            generated = self._generate(utterance.model_input(), utterance.route, reporter)
        return self._finish(utterance, generated, fps or self.manifest.frame_rate, strength)

    def stream(self, rate: int) -> Stream:
        """Start to animate one channel of sound that comes in pieces, at `rate` Hz.

        >>> stream = visemic.load().stream(48000)
        >>> pieces = [stream.feed(np.zeros(4800)) for _ in range(10)] + [stream.finish()]
        >>> sum(len(piece.motion.times) for piece in pieces)
        50
        """
        return self.method.stream(rate)

    def _resolve(
        self, speech: Speech, voice: str | None, dictionary: StrPath | None, reporter: Reporter
    ) -> _Utterance:
        """Find the pauses, the route and any phones that the route needs."""
        speech, takes = _within_sound(speech, reporter), self.method.takes
        is_heard = speech.sound and ("audio" in takes or not speech.phones)
        labels = speech.phones if _is_labelled(speech) else ()
        pauses = Pauses.of(speech._replace(phones=labels)) if is_heard else Pauses.none()
        judged = speech if voice else pauses.shortened(speech)
        route = choose_route(judged, self.method, voice, reporter)
        phones: Sequence[Phone] = ()
        if route is Route.PHONES and speech.sound and not speech.phones:
            phones = _built_in().animate(speech, dictionary=dictionary, reporter=reporter).phones
        elif needs_transcribing(speech, route, takes, voice):
            recognise = route is not Route.ANY_VOICE  # the pretrained networks do that better
            phones = self._transcriber(dictionary).transcribe(speech, reporter, recognise)
        elif dictionary and voice != "any":
            cause = "`dictionary` is for English text or word timings, and none is being read"
            raise VisemicError(cause, remedy="Leave it out, or set `voice` to any.")
        return _Utterance(speech, route, pauses, phones)

    def _generate(self, speech: Speech, route: Route, reporter: Reporter) -> Generated:
        speech = speech._replace(phones=played(speech.phones, self._stand_ins))
        if route is not Route.ANY_VOICE:
            return self.method.generate(speech, reporter)
        if self.method.any_voice:
            return self.method.generate_for_any_voice(speech, reporter)
        audio = speech._replace(phones=(), text=None)
        source = _built_in().animate(audio, fps=_RETARGETING_FPS, reporter=reporter)
        motion = retargeted(source, self._preparation, self.manifest.columns)
        return Generated(motion.values, _RETARGETING_FPS, articulation=source.articulation)

    def _finish(
        self, utterance: _Utterance, generated: Generated, fps: float, strength: float
    ) -> Animation:
        speech, route, pauses, transcribed = utterance
        # The last frame falls on or after the end, so that the motion covers all the speech.
        times = frame_times(utterance.duration + 1 / fps, fps)
        heard = generated.articulation
        articulation = heard and pauses.restored_articulation(heard)
        phones = utterance.phones(generated.phones, articulation)
        closures = phones if transcribed and route is Route.PHONES else ()
        corrections = Corrections(
            self.method.press, pauses, closures, strength, self.manifest.limits
        )
        frames = np.arange(len(generated.values)) / generated.rate
        motion = corrections.applied(Motion(self.manifest.columns, frames, generated.values), times)
        sound = None if speech.start else speech.sound
        return Animation(speech.name, motion, phones, sound, articulation, speech.text, strength)

    @cached_property
    def _preparation(self) -> Preparation:
        return Preparation.load(self.folder, self.manifest.columns)

    def _transcriber(self, dictionary: StrPath | None) -> Transcriber:
        from visemic.talker.voices.transcriber import Transcriber

        if dictionary not in self._transcribers:
            self._transcribers[dictionary] = Transcriber(dictionary)
        return self._transcribers[dictionary]


def check_fps(fps: float | None) -> None:
    if fps is not None and not 1 <= fps <= MAX_FPS:
        raise VisemicError(f"the frame rate must be from 1 to {MAX_FPS}", token=f"{fps:g}")


def check_strength(strength: float) -> None:
    if not 0 < strength <= MAX_STRENGTH:
        cause = f"`strength` must be more than 0 and at most {MAX_STRENGTH}"
        raise VisemicError(cause, token=f"{strength:g}")


def load(path: StrPath | None = None) -> Talker:
    """Open a talker's folder, or the talker that comes with visemic.

    >>> visemic.load("anna").manifest.columns[:2]
    ('outer00_x', 'outer00_y')
    >>> visemic.load().manifest.method
    'deep'
    """
    folder = SHIPPED if path is None else Path(path)
    manifest = Manifest.read(folder)
    with reading(folder):
        plan = Plan.of_talker(folder, manifest.method)
        method = method_named(manifest.method)(folder, plan.settings, manifest.columns)
    return Talker(folder, manifest, method)


_built_in = cache(load)


def _is_labelled(speech: Speech) -> bool:
    """Tell whether it has labels that are to be believed. Timings of words may be rough."""
    return bool(speech.phones) and not speech.from_timings


def _within_sound(speech: Speech, reporter: Reporter) -> Speech:
    """Cut labels that go on after their audio has ended."""
    if not speech.sound or not speech.phones:
        return speech
    end = sound_duration(speech.sound) - speech.start
    if speech.duration <= end + _LABEL_SLACK:
        return speech
    lengths = f"the labels last {speech.duration:.2f} s and the audio {end:.2f} s"
    reporter.notice(f"{speech.name}: {lengths}, so the labels are cut. Do they belong together?")
    phones = [p._replace(end=min(p.end, end)) for p in speech.phones if p.start < end]
    return speech._replace(duration=end, phones=phones)
