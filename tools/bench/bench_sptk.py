"""Mel-cepstral analysis and MLPG beside SPTK 3, as whole processes on synthetic data."""

import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from bench_signals import Sound
from harness import AVX2, ONE_THREAD, Bench, Result
from visemic.formats.parameters import read_parameters

TOLERANCE = 1e-3
EDGE_FRAMES = 100
"""SPTK's `mlpg` treats the ends of an utterance otherwise, so they are not compared."""


class Pair(NamedTuple):
    """Commands that write {out}/result, and how far apart the two files' values are."""

    theirs: str
    ours: str
    distance: Callable[[Path, Path], float]


def _mel_cepstra(work: Path, sound: Sound, order: int, alpha: float) -> Pair:
    sound.write(work / "sptk/sound.wav", np.random.default_rng(0))
    soundfile.read(work / "sptk/sound.wav", dtype="int16")[0].tofile(work / "sptk/sound.raw")
    (work / "sptk/cfg").write_text(
        "SOURCEFORMAT = WAV\nTARGETKIND = USER\nTARGETRATE = 50000\nWINDOWSIZE = 250000\n"
        f"MCEPORDER = {order}\nMCEPALPHA = {alpha}\n"
    )
    length = sound.rate // 40
    size = 1 << length.bit_length()
    return Pair(
        f"x2x +sf sptk/sound.raw | frame -l {length} -p {sound.rate // 200}"
        f" | window -l {length} -L {size} | mcep -l {size} -m {order} -a {alpha} -e 1e-8",
        "HCopy -C sptk/cfg sptk/sound.wav {out}/result",
        lambda a, b: abs(np.fromfile(a, np.float32) - read_parameters(b).frames.ravel()).max(),
    )


def _mlpg(work: Path, frames: int, dimensions: int) -> Pair:
    rng, spread = np.random.default_rng(0), np.repeat([1, 0.3, 0.3], dimensions)
    means = spread * rng.normal(size=(frames, len(spread)))
    variances = spread**2 * rng.uniform(0.5, 2, means.shape)
    np.hstack([means, variances], dtype=np.float32).tofile(work / "sptk/pdfs")
    script = (
        "import numpy, visemic; "
        f"pdfs = numpy.fromfile('sptk/pdfs', 'f').reshape({frames}, 2, -1); "
        "c = visemic.mlpg(pdfs[:, 0], pdfs[:, 1], [[1], [-0.5, 0, 0.5], [1, -2, 1]]); "
        "c.astype('f').tofile('{out}/result')"
    )
    inner = slice(EDGE_FRAMES * dimensions, -EDGE_FRAMES * dimensions)
    return Pair(
        f"mlpg -l {dimensions} -d -0.5 0 0.5 -d 1 -2 1 sptk/pdfs",
        shlex.join([sys.executable, "-c", script]),
        lambda a, b: abs(np.fromfile(a, np.float32) - np.fromfile(b, np.float32))[inner].max(),
    )


ROWS: dict[str, Callable[[Path], Pair]] = {
    "HCopy, synthetic, 30 s to 25 mel-cepstra": lambda work: _mel_cepstra(
        work, Sound(1, 30, 16_000), 24, 0.42
    ),
    "HCopy, synthetic, 4 s at 48 kHz to 50 mel-cepstra": lambda work: _mel_cepstra(
        work, Sound(1, 4, 48_000), 49, 0.55
    ),
    "visemic.mlpg in a script, synthetic, 60,000 x 25": lambda work: _mlpg(work, 60_000, 25),
}


def _compare(bench: Bench, title: str, pair: Pair) -> Result:
    theirs = bench.best_time(shlex.join(["sh", "-c", f"{pair.theirs} > {{out}}/result"]), "sptk")
    results = [bench.work / "out" / program / "result" for program in ("sptk", "visemic")]
    times, agrees = [], True
    for env in ({}, ONE_THREAD, AVX2):
        times.append(bench.best_time(pair.ours, "visemic", env=env))
        agrees &= bool(pair.distance(*results) < TOLERANCE)
    return Result(title, "SPTK", theirs, times[0], times[1], 3, 10, agrees, times[2])


def results(bench: Bench) -> Iterator[Result | None]:
    (bench.work / "sptk").mkdir(exist_ok=True)
    for title, make in ROWS.items():
        if "sptk" in bench.peers and bench.only in title:
            yield _compare(bench, title, make(bench.work))
