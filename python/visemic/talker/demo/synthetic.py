"""A synthetic talker, for the demo and the tests. No person was recorded.

Each phone pulls the lips towards a pose, with a force that fades with time on either side, and the
lips take the weighted mean (Cohen and Massaro's dominance model). The sound is a buzz and a hiss
whose spectra depend on the phone: enough to recognise, but not speech.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.formats.files import make_folder
from visemic.formats.labels import write_labels
from visemic.formats.phones import to_labels
from visemic.formats.points import write_points
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion, frame_times
from visemic.mouth.phones import SILENCE, Phone

FRAME_RATE, SOUND_RATE = 30, 16_000
LAYOUT = LipLayout(outer=20, inner=20)


class LipTarget(NamedTuple):
    opening: float
    width: float
    tuck: float
    """How far the lower lip is drawn under the upper teeth."""
    force: float


_VOWELS = {
    "aa ay aw": LipTarget(15, 40, 0, 1.5),
    "ah eh ae ey": LipTarget(10, 42, 0, 1),
    "iy ih": LipTarget(5.5, 45, 0, 1),
    "ao ow oy": LipTarget(10, 31, 0, 1.5),
    "uw uh er": LipTarget(5, 27, 0, 3),
}
_CONSONANTS = {
    "p b m": LipTarget(-2, 39, 0.3, 6),
    "f v": LipTarget(1.2, 42, 1, 6),
    "w r": LipTarget(3, 28, 0, 2),
    "ch jh sh zh": LipTarget(6, 35, 0, 1.5),
    "t d s z th dh": LipTarget(3.5, 42, 0, 0.6),
    "k g n l ng hh y": LipTarget(6.5, 41, 0, 0.3),
}
_ALL = _VOWELS | _CONSONANTS | {SILENCE: LipTarget(-0.5, 40, 0, 1)}
POSES = {phone: pose for phones, pose in _ALL.items() for phone in phones.split()}
VOWELS, CONSONANTS = " ".join(_VOWELS).split(), " ".join(_CONSONANTS).split()


def make_corpus(folder: Path, count: int = 60, seed: int = 0, sound: bool = False) -> None:
    """Write `count` sentences of nonsense syllables, named s000, s001 and so on."""
    random = np.random.default_rng(seed)
    for part in ["points", "phones"] + ["audio"] * sound:
        make_folder(folder / part)
    for name in (f"s{number:03d}" for number in range(count)):
        syllables = [
            [str(random.choice(part)) for part in (CONSONANTS, VOWELS, CONSONANTS)][:size]
            for size in random.integers(2, 4, 7)
        ]
        phones = timed([phone for syllable in syllables for phone in syllable], random)
        write_labels(folder / "phones" / f"{name}.lab", to_labels(phones))
        write_points(folder / "points" / f"{name}.csv", _filmed(speak(phones), random))
        if sound:
            import soundfile

            soundfile.write(folder / "audio" / f"{name}.wav", _sound(phones, random), SOUND_RATE)


def timed(names: Sequence[str], random: np.random.Generator) -> list[Phone]:
    """Give phones plausible durations, with a silence at each end."""
    spoken = [(0.16 if name in VOWELS else 0.1) * random.uniform(0.8, 1.25) for name in names]
    edges = np.cumsum([0, 0.3, *spoken, 0.3]).round(2).tolist()
    return list(map(Phone, [SILENCE, *names, SILENCE], edges, edges[1:]))


def speak(phones: Sequence[Phone]) -> Motion:
    """Return the synthetic talker's true lip motion, without head pose or noise."""
    times = frame_times(phones[-1].end, FRAME_RATE)[:, None]
    starts, ends = np.array([phone[1:] for phone in phones]).T
    poses = np.array([POSES[phone.name] for phone in phones])
    away = np.maximum(np.abs(times - (starts + ends) / 2) - (ends - starts) / 4, 0)
    pull = poses[:, 3] * np.exp(-((away / 0.045) ** 1.5))
    opening, width, tuck = (pull @ poses[:, :3] / pull.sum(axis=1, keepdims=True)).T[:, :, None]
    return Motion(LAYOUT.columns, times[:, 0], _contours(np.maximum(opening, 0), width, tuck))


def _contours(opening: Doubles, width: Doubles, tuck: Doubles) -> Doubles:
    across = np.sin(np.linspace(-1, 1, 11) * 1.1) / np.sin(1.1)
    pucker = np.clip((40 - width) / 13, 0, 1)
    arch = (1 - across**2) ** (0.85 - 0.25 * pucker)
    bow = arch - 0.17 * np.exp(-((across / 0.15) ** 2))
    inner_top, inner_bottom = -0.35 * opening * arch, 0.65 * opening * arch
    heights = [
        inner_top - (5.6 + 0.6 * pucker) * bow,
        inner_bottom + (7.6 - 2.6 * tuck) * arch,
        inner_top,
        inner_bottom,
    ]
    inner_width = width * (0.9 - 0.42 * pucker)
    lips = np.empty((len(width), len(LAYOUT.columns)))
    for number, (arc, y) in enumerate(zip(LAYOUT.arcs(), heights, strict=True)):
        lips[:, 0::2][:, arc] = across * (width if number < 2 else inner_width) / 2
        lips[:, 1::2][:, arc] = y
    return lips


def _filmed(motion: Motion, random: np.random.Generator) -> Motion:
    """Add a swaying head and a tracker's noise."""
    sway = np.sin(motion.times[:, None] * 2 + random.uniform(0, 7))
    points = motion.values[:, 0::2] + 1j * motion.values[:, 1::2]
    points = points * np.exp(0.04j * sway) + 160 + 200j + 3 * sway
    values = np.stack([points.real, points.imag], axis=-1).reshape(motion.values.shape)
    return motion._replace(values=(values + random.normal(0, 0.08, values.shape)).round(2))


def _sound(phones: Sequence[Phone], random: np.random.Generator) -> Doubles:
    pieces = []
    for name, start, end in phones:
        count = round(end * SOUND_RATE) - round(start * SOUND_RATE)
        source = random.normal(0, 0.002 if name == SILENCE else 0.05, count)
        source[::130] += 2 * (name in VOWELS)
        peaks = np.random.default_rng(zlib.crc32(name.encode())).uniform(200, 4000, (3, 1))
        response = (1 / (1 + ((np.fft.rfftfreq(count, 1 / SOUND_RATE) - peaks) / 150) ** 2)).sum(0)
        pieces.append(np.fft.irfft(np.fft.rfft(source) * response, count))
    return np.concatenate(pieces)
