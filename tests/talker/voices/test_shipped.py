import json

import numpy as np
import pytest
import soundfile

import visemic
from notices import Notices
from visemic.formats.points import read_points
from visemic.mouth.contours import LipLayout
from visemic.talker.english import lexicon
from visemic.talker.english.phones import SECONDS, share_time
from visemic.talker.stand_ins import played
from visemic.talker.talker import SHIPPED
from visemic.talker.voices.phone_loop import english_loop

pytest.importorskip("pocketsphinx")

LAYOUT = LipLayout(20, 20)
VOWELS = "aa ae ah ao aw ay eh er ey ih iy ow oy uh uw".split()


@pytest.fixture(scope="module")
def talker():
    return visemic.load()


def gaps(animation, start, end):
    times = animation.motion.times
    return LAYOUT.opening(animation.motion.values)[(start <= times) & (times <= end)]


def test_it_is_small_credited_and_holds_no_corpus():
    files = list(SHIPPED.rglob("*"))
    assert sum(path.stat().st_size for path in files) < 3e6
    assert {path.suffix for path in files} == {".npz", ".json", ".toml", ".txt"}
    assert "CC BY 4.0" in (SHIPPED / "CREDIT.txt").read_text()


def test_every_phone_has_a_fitting_opening_without_a_notice(talker):
    heard, gap = Notices(), {}
    for phone in SECONDS:
        beside = "d" if phone in VOWELS else "eh"
        phones = share_time([beside, phone, beside], 0.3, 0.7)
        animation = talker.animate([*phones, ("sil", 0.7, 1)], fps=100, reporter=heard)
        gap[phone] = gaps(animation, *phones[1][1:]).min()
    assert not heard.said
    assert {phone for phone in gap if gap[phone] < 1e-6} >= {"p", "b", "m"}
    assert {phone for phone in gap if gap[phone] < 0.5} <= {"p", "b", "m", "f", "v", "w"}
    assert min(gap[phone] for phone in "ae dh er hh ng sh zh th".split()) > 2
    assert min(gap["aa"], gap["ae"], gap["hh"]) > 1.3 * max(gap["uw"], gap["uh"])


@pytest.mark.parametrize("fps", [12, 25, 60])
def test_the_lips_close_on_bilabials_and_rest_closed(talker, fps):
    animation = talker.animate(text="Maybe a happy lamb. Who knew?", fps=fps)
    for name, start, end in animation.phones:
        if name in ("p", "b", "m"):
            assert gaps(animation, start - 0.02, end + 1 / fps).min() < 1e-6
    assert gaps(animation, 0, 0.1).max() < 1e-6
    assert gaps(animation, animation.phones[-1].start + 0.25, np.inf).max() < 1e-6
    assert gaps(animation, 0, np.inf).max() > 5


@pytest.mark.parametrize(
    "names",
    [
        ["My", "chip,"],
        ["M", "AY1", "CH", "IH1", "P"],
        ["^", "m", "\u02c8", "aɪ", "t\u0361ʃ", "ɪ", "pʰ", "$"],  # noqa: RUF001
        ["x^sil-m+ay=ch@1", "sil^m-ay+ch=ih@2", "ay-ch+ih", "ch-ih+p", "ih-p+sil"],
    ],
)
def test_words_and_phones_in_other_alphabets(talker, tmp_path, names):
    rows = [{"label": name, "start": i / 5, "end": (i + 1) / 5} for i, name in enumerate(names)]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    phones = talker.animate(tmp_path / "a.json").phones
    assert [p.name.lower().rstrip("1") for p in phones if not p.silent] == "m ay ch ih p".split()
    assert phones[-1].end == pytest.approx(len(names) / 5)


def test_a_word_is_not_stretched_over_the_pause_after_it(talker):
    phones = talker.animate([("hello", 0, 3), ("again", 3, 3.4)]).phones
    assert [(round(p.start, 1), p.end) for p in phones if p.silent] == [(0.8, 3)]


def test_stand_ins_share_their_phones_time():
    phones = played(share_time(["HH", "OY1"], 0, 1), {"hh": [">"], "oy": ["p", "k"]})
    assert phones == [("p", 0, 0.75), ("k", 0.75, 1)]


@pytest.mark.parametrize("samples", [1, 1700, 16000])
def test_silence_keeps_the_mouth_shut(talker, tmp_path, samples):
    soundfile.write(tmp_path / "a.wav", np.zeros(samples), 16000)
    assert gaps(talker.animate(tmp_path / "a.wav"), 0, np.inf).max() < 1e-6


def test_the_command_speaks_text_and_prompts(cli, tmp_path):
    result = cli("animate", "--text", "Blorp", "-o", "one.html")
    assert (result.status, "guessed: Blorp as" in result.err) == (0, True)
    (tmp_path / "lines").write_text("short Yes.\nlong No, I would rather not.\n")
    assert cli("animate", "--prompts", "lines", "-o", "out").status == 0
    assert read_points("out/long.csv").duration > read_points("out/short.csv").duration + 1
    assert "nothing to animate" in cli("animate", "-o", "x.csv").err
    assert "has no words" in cli("animate", "--text", " ? ", "-o", "x.csv").err


def test_audio_and_phones_work_without_the_extra(cli, tmp_path, no_extras):
    lexicon._cmu_lines.cache_clear()
    english_loop.cache_clear()
    soundfile.write(tmp_path / "a.wav", np.zeros(8000), 16000)
    for words in (
        ["animate", "--text", "hi"],
        ["align", "a.wav", "--text", "hi"],
    ):
        assert "pip install 'visemic[pocketsphinx]'" in cli(*words, "-o", "out").err
    assert not (tmp_path / "out").exists()
    (tmp_path / "a.tsv").write_text("0\t0.2\tm\n0.2\t0.4\taa\n")
    assert cli("animate", "a.wav", "-o", "a.csv").status == 0
    assert cli("animate", "a.tsv", "-o", "a.html").status == 0
