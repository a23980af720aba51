"""Silence, the channel and other voices, with each talker that knows only one voice."""

import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import visemic
from notices import Notices
from visemic.errors import VisemicError
from visemic.mouth.contours import LipLayout
from visemic.mouth.phones import Phone, speech_span
from visemic.talker.animation.routes import Route, choose_route
from visemic.talker.demo.synthetic import make_corpus
from visemic.talker.speech import Speech

RATE = 16000
QUICK = {"hmm": {"passes": 1}, "tmdn": {"hidden": 20, "iterations": 10, "warm_up": 5}}


@pytest.fixture(scope="module")
def talkers(synthetic_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("talkers")
    with tarfile.open(Path(__file__).parents[1] / "stored/0.2.0.tar.xz") as archive:
        archive.extractall(folder / "stored", filter="data")
    trained = {m: visemic.train(synthetic_corpus, folder / m, method=m, **QUICK[m]) for m in QUICK}
    return trained | {"deep": visemic.load(folder / "stored/deep")}


@pytest.fixture(params=["hmm", "tmdn", "deep"])
def talker(talkers, request):
    return talkers[request.param]


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    """A new synthetic sentence, with 0.3 s of room tone at each end."""
    make_corpus(folder := tmp_path_factory.mktemp("new"), count=1, seed=7, sound=True)
    return soundfile.read(folder / "audio/s000.wav", dtype="int16")[0].astype("f")


def speech(*parts, **fields):
    return Speech("a", 0, **fields).with_samples(np.concatenate(parts), RATE)


def opening(animation, times=None):
    motion = animation.motion if times is None else animation.motion.at(times)
    return LipLayout.of(motion.columns).opening(motion.values)


def room_tone(line, seconds):
    return np.resize(line[:4000], round(seconds * RATE))


def telephone(line):
    return soxr.resample(soxr.resample(line, RATE, 8000), 8000, RATE)


@pytest.mark.parametrize("kind", ["zeros", "room tone", "gated"])
def test_silence_leaves_the_line_as_it_was_and_the_mouth_shut(talker, line, kind):
    pause = room_tone(line, 20) * (kind == "room tone")
    said = np.pad(line[4800:-4800], 4800) if kind == "gated" else line
    times, notices = np.arange(0.3, len(line) / RATE - 0.3, 0.01), Notices()
    alone = talker.animate(speech(line))
    padded = talker.animate(speech(pause, said, pause[: 2 * RATE], said), reporter=notices)
    for start in (20, 22 + len(line) / RATE):
        assert np.corrcoef(opening(alone, times), opening(padded, start + times))[0, 1] > 0.95
    assert opening(padded, [*range(20), 21 + len(line) / RATE]).max() < 1e-6
    assert np.ptp(padded.motion.at(range(20)).values, axis=0).max() < 1e-6
    assert not notices.said
    if padded.phones:
        assert padded.phones[0].silent and padded.phones[0].end == pytest.approx(20.3, abs=0.16)


def test_the_mouth_rests_in_a_short_digital_silence(talker, line):
    made = talker.animate(speech(np.pad(line[4800:-4800], 4800)), fps=100)
    assert opening(made)[np.r_[:10, -10:0]].max() < 1e-6


def test_room_tone_alone_does_not_move_the_mouth(talker, line):
    made = talker.animate(speech(room_tone(line, 3)))
    assert opening(made).max() < 1e-6 and np.ptp(made.motion.values, axis=0).max() < 1e-6


def test_labels_keep_the_mouth_moving_where_the_audio_is_silent(talkers):
    phones = [Phone("sil", 0, 2), Phone("aa", 2, 3), Phone("sil", 3, 6)]
    animation = talkers["deep"].animate(speech(np.zeros(6 * RATE), phones=phones))
    assert animation.phones == phones and opening(animation, [2.5]) > 0


def test_a_strange_channel_is_left_to_the_built_in_talker(talker, line):
    call, notices = speech(telephone(line)), Notices()
    made, built_in = talker.animate(call, reporter=notices), visemic.load().animate(call, fps=50)
    assert "so the built-in talker listens" in notices.said[0]
    assert made.motion.columns == talker.manifest.columns
    assert np.corrcoef(opening(made), opening(built_in, made.motion.times))[0, 1] > 0.97
    assert np.array_equal(made.motion.values, talker.animate(call, voice="any").motion.values)
    own = talker.animate(call, voice="own", reporter=notices)
    assert len(notices.said) == 1 and not np.allclose(own.motion.values, made.motion.values)


def test_real_strangers_are_noticed_and_the_talkers_own_voice_is_not(shared, tmp_path):
    grid, many = shared / "data/grid-s1", shared / "data/many-voices"
    small = grid / "lists/train-small.txt"
    method = visemic.train(grid, tmp_path / "t", method="hmm", list_file=small).method
    for corpus, least, most in [(grid, 0.9, 1), (many, 0, 0.1)]:
        names = (corpus / "lists/valid.txt").read_text().split()[:20]
        sounds = [
            soundfile.read(corpus / f"audio/{n}.flac", 48000, dtype="int16")[0] for n in names
        ]
        assert least <= np.mean([method.knows(speech(sound)) for sound in sounds]) <= most


def test_channels_without_a_jaw_take_phones_or_refuse(talkers, line, monkeypatch):
    for talker in talkers.values():
        monkeypatch.setattr(talker.method, "columns", ("slider",))
    assert choose_route(speech(line), talkers["hmm"].method, "any", Notices()) is Route.PHONES
    with pytest.raises(VisemicError, match="does not sound like the voice"):
        choose_route(speech(telephone(line)), talkers["tmdn"].method, None, Notices())


def test_what_cannot_be_animated_is_refused(talkers, line):
    for arguments, message in [
        ({"text": "hello"}, "needs audio, and cannot use text"),
        ({"source": speech(line), "voice": "mine"}, "no such voice"),
        ({"source": speech(line), "strength": 0}, "more than 0"),
        ({"source": speech(line), "strength": np.nan}, "more than 0"),
    ]:
        with pytest.raises(VisemicError, match=message):
            talkers["tmdn"].animate(**arguments)


def test_labels_that_outlast_the_audio_are_cut(talker, line):
    phones, notices = [Phone("sil", 0, 0.3), Phone("aa", 0.3, 2), Phone("m", 2, 3)], Notices()
    short = speech(line[:RATE], phones=phones)._replace(duration=3)
    made = talker.animate(short, reporter=notices, fps=10)
    assert (made.motion.times[-1], made.phones[-1]) == (1, ("aa", 0.3, 1))
    assert "labels last 3.00 s and the audio 1.00 s" in notices.said[0]


def test_threads_share_a_talker(talker, line):
    speeches = [speech(line[start:]) for start in range(0, 24000, 4000)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(talker.animate, speeches * 2))
    for made, alone in zip(together, [*map(talker.animate, speeches)] * 2, strict=True):
        np.testing.assert_allclose(made.motion.values, alone.motion.values, atol=1e-4)


def test_a_copy_of_the_built_in_talker_moves_as_it_does(tmp_path):
    talker, words = visemic.load(), [("m", 0.2, 0.25), ("aa", 0.25, 0.5), ("sil", 0.5, 1)]
    copy = visemic.load(shutil.copytree(talker.folder, tmp_path / "copy"))
    assert np.array_equal(copy.animate(words).motion.values, talker.animate(words).motion.values)


@pytest.mark.parametrize("strength", [0.5, 1.5])
def test_strength_scales_the_opening_and_keeps_the_closures(strength):
    phones = [("aa", 0.2, 0.5), ("m", 0.5, 0.6), ("iy", 0.6, 0.8)]
    usual, scaled = (opening(visemic.load().animate(phones, strength=s)) for s in (1, strength))
    np.testing.assert_allclose(scaled, strength * usual, atol=1e-6)


def test_a_talker_of_phones_gets_them_from_the_built_in_one(shared, talkers, no_extras):
    sound = shared / "data/grid-s1/audio/bbaf2n.flac"
    made = visemic.load(talkers["deep"].folder.with_name("triseme")).animate(sound)
    assert made.phones == visemic.load().animate(sound).phones
    assert {"m", "f", "uw"} <= {phone.name for phone in made.phones}
    assert opening(made, [0, 2.9]).max() < 1e-6 < opening(made).max()


@pytest.mark.parametrize("text", ["bin blue at f two now", "what a lovely pear", "bin blue"])
def test_only_the_right_text_changes_the_lips_and_none_silences_them(shared, text):
    pytest.importorskip("pocketsphinx")
    sound, talker = shared / "data/grid-s1/audio/bbaf2n.flac", visemic.load()
    alone, told = talker.animate(sound), talker.animate(sound, text=text)
    is_right = text == "bin blue at f two now"
    assert np.array_equal(alone.motion.values, told.motion.values) != is_right and told.text == text
    assert speech_span(told.phones) == pytest.approx(speech_span(alone.phones), abs=0.15)
