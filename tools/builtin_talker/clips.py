"""Recorded speech as training clips: with tracked lips, with aligned phones, or with neither."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats, Indices
from visemic.formats.audio import read_audio
from visemic.formats.phones import read_phones
from visemic.formats.points import read_points
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion, interpolate
from visemic.mouth.phones import plain_name
from visemic.talker.pretrained.outputs import MEASURES, PHONES
from visemic.talker.pretrained.spectrogram import RATE, SAMPLE_RATE, band_powers, level

_GLIDES = {"ay": "ih", "oy": "ih", "aw": "uh"}
"""The last third of these diphthongs looks like another vowel."""
_RIG_LAG = 0.04
_OTHER_NAMES = {"ax": "ah", "axr": "er"}


class Clip(NamedTuple):
    speaker: str
    powers: Floats
    """Two frames for each step, at a level of 1."""
    lips: Floats
    """Each step's opening, width, chin and height; NaN where they are unknown."""
    phones: Indices
    """Each step's place in PHONES, or -1."""


def clip_of(speaker: str, samples: Floats, phones: Iterable[tuple[str, float, float]] = ()) -> Clip:
    steps = len(samples) * RATE // SAMPLE_RATE
    powers, numbers = band_powers(samples, steps), np.full(steps, -1, np.int32)
    for label, start, end in phones:
        name = _OTHER_NAMES.get(plain_name(label), plain_name(label))
        for part, first in (name, start), (_GLIDES.get(name, name), (start + 2 * end) / 3):
            numbers[round(first * RATE) : round(end * RATE)] = PHONES.index(part)
    lips = np.full((steps, len(MEASURES)), np.nan, np.float32)
    return Clip(speaker, powers / np.float32(level(powers)), lips, numbers)


def scaled_lips(points: Motion) -> tuple[Doubles, Doubles]:
    """Return pose-free lips in usual widths of the mouth, and their four measures."""
    layout = LipLayout.of(points.columns)
    assert layout

    def distance(first: str, second: str) -> Doubles:
        ends = (points.select([f"{name}_x", f"{name}_y"]).values for name in (first, second))
        return np.linalg.norm(np.subtract(*ends), axis=1)

    lips = layout.without_pose(points.select(layout.columns).values)
    scale = distance("eye_left", "eye_right")  # heads come closer and go away
    scale *= np.nanmedian(layout.width(lips) / scale)
    lips /= scale[:, None]
    chin, height = distance("nose_mid", "chin") / scale, distance("outer05", "outer15") / scale
    return lips, np.column_stack([layout.opening(lips), layout.width(lips), chin, height])


def tracked(corpus: Path, names: Sequence[str], speaker: str | None = None) -> list[Clip]:
    """Read clips with lips. Without `speaker`, each clip is somebody else's."""
    clips = []
    for name in names:
        labels = corpus / "phones" / f"{name}.lab"
        phones = read_phones(labels)[name] if labels.exists() else []
        clip = clip_of(speaker or name, read_audio(corpus / "audio" / f"{name}.flac"), phones)
        points, times = read_points(corpus / "points" / f"{name}.csv"), _times(clip)
        if points.tracked.mean() > 0.5:
            known = points.times[points.tracked]
            measures = Motion(MEASURES, points.times, scaled_lips(points)[1]).at(times).values
            near = np.abs(times[:, None] - known).min(axis=1) < 0.05
            clip.lips[near] = measures[near]
            clips.append(clip)
    return _standardised(clips)


def _times(clip: Clip) -> Doubles:
    return np.arange(len(clip.lips)) / RATE


def _standardised(clips: list[Clip]) -> list[Clip]:
    """Give each speaker's measures a deviation of 1. Shut lips are 0, and so is any other mean."""
    speakers = defaultdict(list)
    for clip in clips:
        speakers[clip.speaker].append(clip.lips)
        clip.lips[:, 1:] -= np.nanmean(clip.lips[:, 1:], axis=0)
    for parts in speakers.values():
        whole = np.vstack(parts)
        shut, deviations = np.nanpercentile(whole[:, 0], 2), np.nanstd(whole, axis=0)
        for lips in parts:
            lips[:, 0] = (lips[:, 0] - shut).clip(0)
            lips /= deviations
    return clips


def aligned(speeches: Iterable[tuple[str, Floats, str]]) -> Iterator[Clip]:
    """Align each (speaker, samples, text) with PocketSphinx, leaving out those that fail."""
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, bestpath=False, topn=2, loglevel="FATAL")

    def decode(samples: Floats) -> None:
        decoder.start_utt()
        decoder.process_raw(samples.clip(-32768, 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()

    for speaker, samples, text in speeches:
        try:
            decoder.set_align_text(text.lower())
            decode(samples)
            decoder.set_alignment()
            decode(samples)
        except RuntimeError:
            continue
        phones = [
            ("sil" if p.name[0] == "+" else p.name, p.start / 100, (p.start + p.duration) / 100)
            for p in decoder.get_alignment().phones()
        ]
        # A frame's time is that of its middle, and PocketSphinx gives that of its start.
        yield clip_of(speaker, samples, [(n, a + 0.008, b + 0.008) for n, a, b in phones])


def facegood(folder: Path, names: Sequence[str]) -> tuple[Clip, Doubles]:
    """Join takes from Audio2Face's code/train, and give the rig's weights at each step."""
    sounds, rigs = [], []
    for name in names:
        samples = read_audio(folder / "wav" / f"1114_{name}.wav")
        steps = len(samples) * RATE // SAMPLE_RATE
        rig = np.load(folder / "bs_value" / f"bs_value_1114_{name}.npy")
        sounds.append(samples[: steps * SAMPLE_RATE // RATE])
        rigs.append(interpolate(np.arange(steps) / RATE + _RIG_LAG, np.arange(len(rig)) / 30, rig))
    return clip_of("facegood", np.hstack(sounds)), np.vstack(rigs)


def librispeech(folder: Path) -> list[Clip]:
    paths = sorted(folder.rglob("*.flac"))
    return [clip_of(path.stem.partition("-")[0], read_audio(path)) for path in paths]


def speechocean_table(folder: Path, name: str) -> dict[str, str]:
    lines = (line for part in ("train", "test") for line in (folder / part / name).open())
    return dict(line.strip().split(None, 1) for line in lines)


def speechocean(folder: Path) -> list[Clip]:
    """Align each speaker's most fluent sentences: eight of an adult's and three of a child's."""
    sounds, texts, speakers, ages = (
        speechocean_table(folder, name) for name in ("wav.scp", "text", "utt2spk", "spk2age")
    )
    by_speaker = defaultdict(list)
    for name in sorted(sounds, key=lambda n: (folder / sounds[n]).stat().st_size / len(texts[n])):
        by_speaker[speakers[name]].append(name)
    chosen = (n for s, names in by_speaker.items() for n in names[: 8 if int(ages[s]) > 15 else 3])
    return list(aligned((speakers[n], read_audio(folder / sounds[n]), texts[n]) for n in chosen))
