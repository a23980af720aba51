"""Training and animating, around the smallest possible method."""

import json
import sys
import tomllib
from types import SimpleNamespace

import numpy as np
import pytest

from visemic import train
from visemic.errors import VisemicError
from visemic.formats.points import read_points
from visemic.mouth.motion import frame_times
from visemic.talker.demo.synthetic import LAYOUT
from visemic.talker.folder import read_arrays
from visemic.talker.method import METHODS, Generated, Method
from visemic.talker.settings import Section
from visemic.talker.talker import load


class StillSettings(Section):
    gain: float = 1
    """Multiplies the mean shape."""


class Still(Method[StillSettings]):
    settings_type = StillSettings
    presets = {"paper": {"gain": 2}}  # noqa: RUF012
    trains_on = animates = frozenset(["phones"])

    @classmethod
    def train(cls, data, settings, folder, reporter):
        mean = np.concatenate([clip.frames(50) for clip in data.clips]).mean(axis=0)
        np.savez(folder / "mean.npz", mean=mean)
        if settings.gain == 0:
            raise VisemicError("training failed")

    def generate(self, speech, reporter):
        (mean,) = read_arrays(self.folder / "mean.npz", "mean")
        return Generated(
            np.outer(frame_times(speech.duration, 50) >= 0, mean) * self.settings.gain, 50
        )


@pytest.fixture(autouse=True)
def still(monkeypatch):
    monkeypatch.setitem(sys.modules, "still", SimpleNamespace(Still=Still))
    monkeypatch.setitem(METHODS, "still", "still:Still")


@pytest.fixture
def talker(synthetic_corpus, tmp_path):
    return train(synthetic_corpus, tmp_path / "talker", method="still")


def test_settings_come_from_the_preset_then_the_file_then_the_flags(
    synthetic_corpus, cli, tmp_path
):
    def trained(*flags):
        assert cli("train", synthetic_corpus, "-o", "t", *flags).status == 0
        return tomllib.loads((tmp_path / "t/settings.toml").read_text())

    assert trained("--method", "still", "--preset", "paper")["still"] == {"gain": 2}
    assert "# Multiplies the mean shape." in (tmp_path / "t/settings.toml").read_text()
    saved = trained("--settings", "t/settings.toml", "--set", "jump_factor=9", "--seed", "3")
    assert (saved["still"]["gain"], saved["cleaning"]["jump_factor"], saved["seed"]) == (2, 9, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gian": 2}, r"no setting gian \(nearest: gain\)"),
        ({"gain": "much"}, "gain: input should be a valid number"),
        ({"preset": "best"}, "Choose from default, paper"),
        ({"method": "magic"}, "no such method"),
        ({"gain": 0}, "training failed"),
    ],
)
def test_a_failure_leaves_the_earlier_talker_whole(talker, synthetic_corpus, changes, message):
    with pytest.raises(VisemicError, match=message):
        train(synthetic_corpus, talker.folder, **{"method": "still"} | changes)
    assert load(talker.folder).method.settings.gain == 1
    assert sorted(path.name for path in talker.folder.parent.iterdir()) == ["talker", "talker.work"]


def test_a_folder_of_other_files_is_never_replaced(corpus):
    with pytest.raises(VisemicError, match="holds other files"):
        train(corpus, corpus, method="still")


def test_training_says_what_it_left_out_and_holds_out_the_valid_list(corpus, cli):
    (corpus / "phones/s001.lab").unlink()
    (corpus / "valid.txt").write_text("s002\ns003\n")
    result = cli("train", corpus, "-o", "t", "--method", "still", "--valid", corpus / "valid.txt")
    assert "left out (unpaired): s001" in result.err
    assert load("t").manifest.clips[:2] == ("s000", "s004")


def test_other_formats_and_pickles_are_refused(talker):
    np.savez(talker.folder / "mean.npz", mean=np.array([{}]))
    with pytest.raises(VisemicError, match="damaged"):
        talker.animate([("p", 0, 1)])
    (talker.folder / "talker.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(VisemicError, match="format 99"):
        load(talker.folder)


def test_motion_covers_the_speech_and_lips_never_cross(synthetic_corpus, tmp_path):
    upside_down = train(synthetic_corpus, tmp_path / "t", method="still", gain=-1)
    motion = upside_down.animate([("p", 0.5, 0.98)], fps=10).motion
    np.testing.assert_allclose(motion.times, np.arange(11) / 10)
    np.testing.assert_array_equal(LAYOUT.opening(motion.values), 0)


def test_the_command_writes_a_file_or_a_folder(talker, synthetic_corpus, cli, tmp_path):
    sounds = sorted((synthetic_corpus / "audio").iterdir())[:2]
    flags = ["--talker", talker.folder, "--labels", synthetic_corpus / "phones"]
    assert cli("animate", *sounds, "-o", "out", *flags).status == 0
    motion = read_points(tmp_path / "out/s001.csv")
    assert (motion.columns, round(1 / motion.period)) == (LAYOUT.columns, 30)
    assert cli("animate", sounds[0], "-o", "one.html", *flags).status == 0
    assert "data:audio/wav" in (tmp_path / "one.html").read_text()
    for arguments, message in [
        ([*sounds, "-o", "two.csv", *flags], "cannot go in one file"),
        ([sounds[0], "-o", "one.xyz", *flags], "no such format"),
        ([sounds[0], "-o", "x.csv", "--voice", "own", *flags], "learnt from audio"),
        ([sounds[0], "-o", "x.csv", "--text", "hi", *flags], "both labels and text"),
        ([sounds[0], sounds[0], "-o", "x", *flags], "several inputs are named s000"),
    ]:
        assert message in cli("animate", *arguments).err
