"""HCopy and HList on synthetic sound and features: very long files, tiny ones, and other kinds."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from bench_features import same_files, same_listing
from harness import Bench, Job, Result
from visemic.formats.files import write_file
from visemic.formats.parameters import encode_parameters
from visemic.signal.features import Features
from visemic.signal.kinds import Kind


class Sound(NamedTuple):
    files: int
    seconds: float
    rate: int

    def write(self, path: Path, rng: np.random.Generator) -> None:
        """Noise and a buzz, whose loudness and pitch wander."""
        times = np.arange(int(self.seconds * self.rate)) / self.rate
        knots = np.arange(0, self.seconds + 0.1, 0.1)
        pitch, buzz, noise = (np.interp(times, knots, rng.random(len(knots))) for _ in range(3))
        sawtooth = np.cumsum((90 + 150 * pitch) / self.rate) % 1 - 0.5
        samples = 9000 * buzz**2 * sawtooth + (20 + 900 * noise**4) * rng.normal(size=len(times))
        soundfile.write(path, samples.astype(np.int16), self.rate, format="WAV")


class Vectors(NamedTuple):
    files: int
    frames: int
    width: int

    def write(self, path: Path, rng: np.random.Generator) -> None:
        frames = 5 * rng.standard_normal((self.frames, self.width), np.float32)
        write_file(path, encode_parameters(Features(frames, 100_000, Kind("USER"))))


SOURCES: dict[str, Sound | Vectors] = {
    "hour": Sound(1, 3600, 16_000),
    "studio": Sound(1, 600, 48_000),
    "words": Sound(10_000, 0.3, 8000),
    "calls": Sound(20, 240, 11_025),
    "long": Vectors(1, 360_000, 60),
    "wide": Vectors(1, 60_000, 200),
}
_WAV = "SOURCEFORMAT=WAV TARGETRATE=100000 WINDOWSIZE=250000 TARGETKIND="
COPIES = [
    ("an hour to MFCC_E_D_A_Z", "hour", f"{_WAV}MFCC_E_D_A_Z NUMCHANS=26"),
    ("an hour to PLP_0_D_A, compressed", "hour", f"{_WAV}PLP_0_D_A USEPOWER=T SAVECOMPRESSED=T"),
    ("ten minutes at 48 kHz to 80 FBANK", "studio", f"{_WAV}FBANK NUMCHANS=80"),
    ("20 calls at 11 kHz to LPCEPSTRA_E", "calls", f"{_WAV}LPCEPSTRA_E LPCORDER=16"),
    ("10,000 words at 8 kHz to MFCC_0_D_A", "words", f"{_WAV}MFCC_0_D_A"),
    ("an hour of vectors, adding _D_A_Z", "long", "TARGETKIND=USER_D_A_Z"),
]
LISTS = [
    ("HList", "one file of 200 dimensions", "wide"),
    ("HList -F WAV", "ten minutes at 48 kHz", "studio"),
]


def made(work: Path, name: str) -> list[str]:
    """Return the files of a source, making them if need be."""
    source, rng = SOURCES[name], np.random.default_rng(0)
    paths = [f"signals/{name}/{number}" for number in range(source.files)]
    if not (script := work / f"signals/{name}.scp").exists():
        (work / "signals" / name).mkdir(parents=True, exist_ok=True)
        for path in paths:
            source.write(work / path, rng)
        script.write_text("\n".join(paths))
    return paths


def jobs(bench: Bench) -> Iterator[Job]:
    (bench.work / "out").mkdir(exist_ok=True)
    for what, source, settings in COPIES:
        if bench.only in (title := f"HCopy, synthetic, {what}"):
            for program in ("visemic", *bench.peers):
                pairs = [f"{p} out/{program}/{Path(p).name}\n" for p in made(bench.work, source)]
                (bench.work / f"out/{program}.scp").write_text("".join(pairs))
            (bench.work / "signals/cfg").write_text(settings.replace(" ", "\n") + "\n")
            yield Job(title, "HCopy -C signals/cfg -S {out}.scp", 3, 10, same_files)
    for tool, what, source in LISTS:
        if bench.only in (title := f"{tool}, synthetic, {what}"):
            made(bench.work, source)
            yield Job(title, f"{tool} -S signals/{source}.scp", 3, 10, same_listing)


def results(bench: Bench) -> Iterator[Result | None]:
    return map(bench.measure, jobs(bench))
