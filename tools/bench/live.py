#!/usr/bin/env python3
"""Measure visemic live: its share of a core, and its memory and drift over a long stream.

    tools/bench/live.py SPEECH [--seconds 20] [--minutes 60]

SPEECH is any recording, which is repeated. The exit status is 1 if a target is missed. Linux only.
"""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
import typer

from visemic.formats.audio import read_audio

RATE, FPS, LOOP_SECONDS = 44_100, 50, 10
FRAME_BYTES = 2 * RATE // FPS
MOST_SHARE, MOST_GROWTH_MEGABYTES = 0.15, 5


class Usage(NamedTuple):
    seconds: float
    megabytes: float

    @staticmethod
    def of(process: subprocess.Popen) -> "Usage":
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return Usage(seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6)


def started(format: str, output: IO[bytes]) -> subprocess.Popen:
    words = ["visemic", "live", "-", "--rate", str(RATE), "--format", format]
    process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=output)
    while not os.fstat(output.fileno()).st_size and process.poll() is None:
        time.sleep(0.05)
    return process


def share_of_a_core(sound: bytes, format: str, seconds: int) -> float:
    """Send a frame's worth of sound every 20 ms, as a microphone does. Start-up is left out."""
    with TemporaryFile() as output, started(format, output) as process:
        before, start = Usage.of(process), time.monotonic()
        for frame in range(seconds * FPS):
            time.sleep(max(start + frame / FPS - time.monotonic(), 0))
            first = frame * FRAME_BYTES % len(sound)
            os.write(process.stdin.fileno(), sound[first : first + FRAME_BYTES])
        time.sleep(0.5)
        return (Usage.of(process).seconds - before.seconds) / seconds


def long_stream(sound: bytes, minutes: int) -> bool:
    """Send the sound as fast as it is taken, and compare its last repeat with an early one."""
    repeats, frames = minutes * 60 // LOOP_SECONDS, LOOP_SECONDS * FPS
    with TemporaryFile() as output:
        with started("arkit", output) as process:
            sizes = []
            for _ in range(repeats):
                process.stdin.write(sound)
                sizes.append(Usage.of(process).megabytes)
        output.seek(0)
        jaw = np.loadtxt(output, delimiter=",", skiprows=1, usecols=19)  # JawOpen
    early, late = jaw[2 * frames : 3 * frames], jaw[-frames:]
    drift = min(range(-5, 6), key=lambda lag: abs(np.roll(early, lag) - late).sum())
    print(f"{minutes} minutes: {len(jaw)} of {repeats * frames} frames, {drift} frames of drift,")
    print(f"  {sizes[2]:.1f} MB after half a minute and {sizes[-1]:.1f} MB at the end")
    is_steady = sizes[-1] - sizes[2] < MOST_GROWTH_MEGABYTES
    return is_steady and early.any() and not drift and len(jaw) == repeats * frames


def main(speech: Path, seconds: int = 20, minutes: int = 60) -> None:
    samples = np.resize(read_audio(speech, RATE), LOOP_SECONDS * RATE)
    sound, passed = samples.clip(-32768, 32767).astype("<i2").tobytes(), True
    for format in ("csv", "arkit", "oculus") if seconds else ():
        share = share_of_a_core(sound, format, seconds)
        print(f"{format}: {share:.1%} of one core (reach {MOST_SHARE:.0%})", flush=True)
        passed &= share <= MOST_SHARE
    raise typer.Exit(not (passed & (not minutes or long_stream(sound, minutes))))


if __name__ == "__main__":
    typer.run(main)
