"""A deep talker of format 2 still gives what it gave when that format was new.

The archive was written from synthetic data without the speech encoder, and is never made again.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

import visemic


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with tarfile.open(Path(__file__).with_name("talker-format-2.txz")) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("stored"), filter="data")
    return folder


def animated(folder, way):
    talker, sound = visemic.load(folder / "deep"), folder / "say.wav"
    if way == "live":
        samples, rate = soundfile.read(sound)
        return talker.stream(rate).feed(samples)
    return (
        talker.animate(folder / "say.lab") if way == "phones" else talker.animate(sound, voice=way)
    )


@pytest.mark.parametrize("way", ["own", "any", "phones", "live"])
def test_the_recorded_result(folder, way):
    made = animated(folder, way)
    with np.load(folder / "recorded.npz") as recorded:
        np.testing.assert_allclose(made.motion.values, recorded[way], atol=0.002)
        if way != "phones":
            found = made.articulation.at(made.motion.times).values
            np.testing.assert_allclose(found, recorded[f"{way}-articulation"], atol=0.002)
