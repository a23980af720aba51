"""How well talkers follow the footage that was held out, in figures and on a page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from visemic.arrays import Doubles, Floats
from visemic.footage.faces.crops import Crop
from visemic.footage.faces.following import in_square_pixels
from visemic.footage.takes.clips import Excerpt
from visemic.formats.video import frames_at
from visemic.mouth.contours import mouth_size
from visemic.mouth.motion import Animation, Motion, interpolate
from visemic.mouth.pictures import Pixels
from visemic.present.player import player_page
from visemic.present.video import Film, encoded
from visemic.report import Reporter
from visemic.signal.silence import true_runs
from visemic.signal.waveform import Waveform
from visemic.talker.speech import Speech
from visemic.talker.talker import Talker

_FPS, _SOUND_RATE = 30, 24_000
_WIDTH, _HEIGHT = 420, 280
_RADII, _BELOW = 4.0, 0.6
"""The width of the page's view of the face, and how far its middle is under the eyes, in radii."""


class Score(NamedTuple):
    """Correlations with the filmed mouth."""

    opening: float
    width: float

    def __str__(self) -> str:
        return f"opening {self.opening:.2f}, width {self.width:.2f}"


class _Trial(NamedTuple):
    """A held-out clip, and what each talker made of its sound."""

    excerpt: Excerpt
    sound: Waveform
    filmed: Motion
    made: dict[str, Motion]

    @property
    def shown(self) -> Doubles:
        """The times of the page's frames, which pass over whatever was left out."""
        times = self.filmed.times
        frames = (times[true_runs(self.filmed.tracked) - (0, 1)] * _FPS).round().clip(0)
        return np.hstack([[], *(np.arange(first, stop) / _FPS for first, stop in frames)])


def judged(
    talkers: Mapping[str, Talker], excerpts: Sequence[Excerpt], title: str, reporter: Reporter
) -> tuple[dict[str, Score], str]:
    """Return each talker's score from the sound alone, and a page that plays them by the video."""
    trials = [_trial(talkers, excerpt) for excerpt in excerpts]
    scores = {label: _score(trials, label) for label in talkers}
    times = np.arange(sum(len(trial.shown) for trial in trials)) / _FPS
    animations = {}
    for label, talker in talkers.items():
        values = np.vstack([trial.made[label].at(trial.shown).values for trial in trials])
        animations[label] = Animation(label, Motion(talker.manifest.columns, times, values))
    sound = Waveform(map(_shown_sound, trials), _SOUND_RATE)
    pictures = chain.from_iterable(map(_pictures, trials))
    video = b"".join(encoded(Film(pictures, len(times), (_WIDTH, _HEIGHT), _FPS, sound), reporter))
    caption = (
        "This footage was held out of training. Each mouth was generated from its sound alone. "
        "The figures are correlations with the filmed mouth, where 1 would be a perfect match."
    )
    notes = {label: str(score) for label, score in scores.items()}
    return scores, player_page(title, animations, caption, notes, video=video)


def _trial(talkers: Mapping[str, Talker], excerpt: Excerpt) -> _Trial:
    samples, rate = excerpt.sound()
    sound = Waveform([samples], rate, excerpt.name)
    speech = Speech(excerpt.name, sound.duration, sound=sound)
    made = {label: t.animate(speech).motion for label, t in talkers.items()}
    return _Trial(excerpt, sound, excerpt.lips(sound.duration), made)


def _score(trials: Sequence[_Trial], label: str) -> Score:
    """Take out each clip's mean, since faces and sittings differ in that."""
    parts = []
    for trial in trials:
        filmed, tracked = trial.filmed, trial.filmed.tracked
        made = trial.made[label].at(filmed.times)
        sizes = np.array([mouth_size(filmed)[tracked], mouth_size(made)[tracked]])
        parts.append(sizes - sizes.mean(axis=1, keepdims=True))
    both = np.concatenate(parts, axis=1)
    norms = np.linalg.norm(both, axis=1).prod(axis=0)
    return Score(*(both.prod(axis=0).sum(axis=0) / (norms + 1e-12)).tolist())


def _shown_sound(trial: _Trial) -> Floats:
    places = np.rint(trial.shown * _SOUND_RATE)[:, None] + np.arange(_SOUND_RATE // _FPS)
    return trial.sound.samples(_SOUND_RATE).take(places.astype(int).ravel(), mode="clip")


def _pictures(trial: _Trial) -> Iterator[Pixels]:
    """Yield a steady view of the face, in step with the sound."""
    take, tracked = trial.excerpt.take, trial.excerpt.take.lips.tracked
    seen = take.lips.times[tracked]
    times = (trial.shown + trial.excerpt.start).clip(seen[0], seen[-1])
    places = gaussian_filter1d(interpolate(times, seen, take.place[tracked]), 3, axis=0)
    margin = (_WIDTH - _HEIGHT) // 2
    for frame, (x, y, radius) in zip(frames_at(take.video, times + take.lag), places, strict=True):
        view = Crop.square(complex(x, y + _BELOW * radius), _RADII * radius)
        square = view.pixels(in_square_pixels(frame), _WIDTH, cv2.BORDER_CONSTANT)
        yield square[margin:-margin]
