"""Synthetic training sound: English with phones, other languages, and music."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import mido
import numpy as np
import soxr
from scipy.signal import lfilter

from builtin_talker.clips import Clip, aligned, clip_of
from visemic.arrays import Floats
from visemic.formats.audio import read_audio
from visemic.talker.pretrained.spectrogram import SAMPLE_RATE

_LANGUAGES = "en-us en-gb de fr es it pt ru pl nl sv fi tr hu cs hi id sw".split()
_VARIANTS = "m1 m3 m7 f1 f2 f4 klatt klatt3 klatt4 whisper whisperf croak".split()
_SINGING_PROGRAMS = (52, 53, 54, 85, 91)
"""General MIDI's choirs and voices, which are not examples of sound without a voice."""
_PIECE_SECONDS = 6
_VOWELS = {
    "aa": ((760, 1200, 2650), 2.9, 0.1),
    "ae": ((700, 1750, 2550), 2.8, 0.8),
    "ah": ((640, 1250, 2550), 2.3, 0.1),
    "eh": ((550, 1850, 2550), 2.2, 0.7),
    "iy": ((300, 2300, 3000), 1.3, 0.9),
    "ao": ((570, 880, 2600), 2.1, -1.0),
    "ow": ((440, 800, 2500), 1.5, -1.4),
    "uw": ((320, 820, 2300), 0.9, -1.7),
}
"""Each one's usual formants in Hz, and the opening and width that it is given."""


def _written_by(*command: object) -> tuple[Floats, str]:
    """Run a command whose last option names a WAV file, and return its samples and its output."""
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        printed = subprocess.check_output([*map(str, command), file.name], text=True)
        return read_audio(file.name), printed


def flite(texts: Sequence[str]) -> Iterator[Clip]:
    """Flite prints when each phone ends."""
    for number, text in enumerate(texts):
        voice = ("slt", "rms", "awb", "kal16")[number % 4]
        samples, printed = _written_by("flite", "-voice", voice, "-psdur", "-t", text.lower(), "-o")
        names, times = zip(*(part.split(":") for part in printed.split()), strict=True)
        ends = [float(time) for time in times]
        yield clip_of(voice, samples, zip(names, [0, *ends], ends, strict=False))


def espeak(texts: Sequence[str], random: np.random.Generator) -> Iterator[Clip]:
    """Read English words and some numbers by the rules of many languages."""
    for text in texts:
        voice = f"{random.choice(_LANGUAGES)}+{random.choice(_VARIANTS)}"
        options = ["-v", voice, "-p", random.integers(20, 99), "-s", random.integers(130, 200)]
        spoken = f"{text.lower()}, {random.integers(1000)}"
        yield clip_of(voice, _written_by("espeak-ng", *options, spoken, "-w")[0])


def piper(model: Path, texts: Sequence[str]) -> Iterator[Clip]:

    import onnxruntime
    from piper import PiperConfig, PiperVoice

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_text()))
    voice = PiperVoice(session=onnxruntime.InferenceSession(model, options), config=config)

    def spoken(text: str) -> Floats:
        sound = np.hstack([part.audio_float_array for part in voice.synthesize(text.lower())])
        return np.pad(soxr.resample(sound, config.sample_rate, SAMPLE_RATE) * 16000, 1600)

    return aligned((model.stem, spoken(text), text) for text in texts)


def held_vowel(random: np.random.Generator) -> Clip:
    """Sing one note, by passing harmonics through formant filters."""
    name = str(random.choice([*_VOWELS, "aa"]))
    formants, opening, width = _VOWELS[name]
    times = np.arange(int(random.uniform(0.4, 3.5) * SAMPLE_RATE)) / SAMPLE_RATE
    bends = random.uniform(0.003, 0.04) * np.sin(2 * np.pi * random.uniform(4.5, 7) * times)
    bends += random.choice([0, 0.15]) * np.sin(random.uniform(1, 4) * times + random.uniform(0, 6))
    pitch = np.exp(random.uniform(*np.log([90, 650 if opening > 2 else 400])) + bends)
    phases, tilt = 2 * np.pi * np.cumsum(pitch, dtype="f") / SAMPLE_RATE, random.uniform(0, 1)
    harmonics = range(1, int(random.uniform(4000, 8000) / pitch.max()))
    sound = sum(np.sin(k * phases) / k**tilt for k in harmonics)
    sound += random.standard_normal(len(times)) * 10 ** random.uniform(-4, -1)
    tract = random.uniform(0.92, 1.15) * random.normal(1, 0.04, 5)
    for hertz in (tract * [*formants, 3500, 4500])[: random.integers(3, 6)]:
        radius = np.exp(-np.pi * random.uniform(0.6, 1.6) * (60 + hertz / 30) / SAMPLE_RATE)
        angle = 2 * np.pi * hertz / SAMPLE_RATE
        sound = lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], sound)
    sound *= (np.minimum(times, times[::-1]) / random.uniform(0.02, 0.15)).clip(0, 1)
    samples, end = np.pad(2000 * sound / sound.std(), SAMPLE_RATE), 1 + times[-1]
    clip = clip_of("vowels", samples, [("sil", 0, end + 1), (name, 1, end)])
    clip.lips[clip.phones > 0] = opening, width, opening - 1.3, opening - 1.3
    return clip


def music(sound_font: Path, pieces: int, random: np.random.Generator) -> list[Clip]:
    """Play random tunes, chords and drums on random instruments with FluidSynth."""
    events = [event for n in range(pieces) for event in _piece(n * _PIECE_SECONDS, random)]
    track, now = mido.MidiTrack(), 0
    for seconds, message in sorted(events, key=lambda event: event[0]):
        ticks = round(seconds * 960)  # at the default tempo
        track.append(message.copy(time=ticks - now))
        now = ticks
    with tempfile.NamedTemporaryFile(suffix=".mid") as file:
        mido.MidiFile(tracks=[track]).save(file.name)
        options = ["-niq", "-r", SAMPLE_RATE, "-o", "synth.polyphony=48"]
        samples = _written_by("fluidsynth", *options, sound_font, file.name, "-F")[0]
    size = _PIECE_SECONDS * SAMPLE_RATE
    return [clip_of("music", samples[n * size :][:size]) for n in range(pieces)]


def _piece(start: float, random: np.random.Generator) -> Iterator[tuple[float, mido.Message]]:
    beat, end = random.uniform(0.11, 0.25), start + _PIECE_SECONDS
    scale = [key for key in range(128) if (key + int(start)) % 12 in (0, 2, 4, 5, 7, 9, 11)]
    programs = [program for program in range(128) if program not in _SINGING_PROGRAMS]
    for channel in [*range(random.integers(1, 6)), *[9] * random.integers(0, 3)]:
        program = 0 if channel == 9 else int(random.choice(programs))
        yield start, mido.Message("program_change", channel=channel, program=program)
        now, degree, pace = start, random.integers(20, 50), random.choice([1, 1, 2, 4, 8])
        chord, force = random.choice([1, 1, 3]), int(random.integers(60, 120))
        while now < end:
            length = min(beat * pace * random.choice([1, 1, 2, 3]), end - now + 1e-3)
            degree = np.clip(degree + random.integers(-2, 3), 15, 56)
            keys = random.integers(35, 60, 1) if channel == 9 else scale[degree::2][:chord]
            for key in keys if random.random() < 0.9 else []:
                note = mido.Message("note_on", channel=channel, note=int(key), velocity=force)
                yield now, note
                yield now + length * random.uniform(0.6, 0.99), note.copy(velocity=0)
            now += length
