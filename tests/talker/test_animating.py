"""What every talker is given, and how many utterances are shared out."""

import numpy as np
import pytest
import soundfile

import visemic
from notices import Notices
from synthetic_media import beep, beeps_in, write_media
from visemic.errors import VisemicError
from visemic.formats import audio
from visemic.mouth.phones import Phone
from visemic.talker.animation.batch import animate_each
from visemic.talker.animation.inputs import speech_from
from visemic.talker.animation.lines import Line
from visemic.talker.speech import Speech, speech_of


def test_processes_change_neither_the_motion_nor_its_order_and_repeat_no_notice(monkeypatch):
    names = ["m", "p", "em", "em", "em", "f"]
    speeches = [
        speech_of(str(i), [Phone(name, 0, 0.2), Phone("aa", 0.2, 0.3 + i / 10)])
        for i, name in enumerate(names)
    ]
    lines = [Line(speech.name, lambda _, speech=speech: speech) for speech in speeches]
    monkeypatch.setenv("VISEMIC_THREADS", "3")
    talker, heard, made = visemic.load(), Notices(), {}
    animate_each(talker, lines, lambda a, _: a.motion.values, made.__setitem__, heard, fps=30)
    assert list(made) == [speech.name for speech in speeches]
    for speech in speeches:
        assert made[speech.name].tolist() == talker.animate(speech, fps=30).motion.values.tolist()
    assert [text.split(": ")[1] for text in heard.said] == ["em"]


def test_threads_do_not_change_a_long_utterance(monkeypatch):
    phones, motions = [("m" if i % 2 else "aa", i / 4, (i + 1) / 4) for i in range(200)], []
    for threads in "13":
        monkeypatch.setenv("VISEMIC_THREADS", threads)
        motions.append(visemic.load().animate(phones).motion.values)
    np.testing.assert_array_equal(*motions)


@pytest.mark.parametrize(
    "phones", [[("aa", 1, 2), ("m", 0, 1)], [("m", 1, 0.5)], [("m", 0, np.nan)], [("m", 0, 2e7)]]
)
def test_a_list_of_phones_is_checked_like_a_file(phones):
    with pytest.raises(VisemicError, match="out of order, or ends after a day"):
        visemic.load().animate(phones)


def test_labels_are_not_ignored():
    with pytest.raises(VisemicError, match="labels go with an audio file"):
        visemic.load().animate(labels="a.lab", text="hello")


def test_a_take_is_decoded_once_for_all_its_later_clips(tmp_path, monkeypatch):
    path, reads, read = tmp_path / "take.wav", [], audio.decode
    monkeypatch.setattr(audio, "decode", lambda *a: reads.append(a) or read(*a))
    clips = [Speech("a", 1, sound=path, start=start) for start in (1, 2, 3)]
    for gain in (1, 2):
        soundfile.write(tmp_path / "new.wav", np.arange(8000, dtype=np.int16) * gain, 2000)
        (tmp_path / "new.wav").replace(path)
        assert [clip.samples(2000)[0] / gain for clip in clips] == [2000, 4000, 6000]
    assert len(reads) == 2


def test_samples_in_memory_give_what_their_file_gives(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", beep(8000)[3000:], 8000)
    (floats, rate), talker = soundfile.read(path), visemic.load()
    expected = talker.animate(path).motion.values
    whole = soundfile.read(path, dtype="int16")[0]
    for source in [(floats, rate), (rate, whole), path.read_bytes()]:
        assert speech_from(source, None, None, Notices()).samples(rate).tolist() == whole.tolist()
    animation = talker.animate(floats, rate=rate)
    np.testing.assert_array_equal(animation.motion.values, expected)
    visemic.save(animation, tmp_path / "a.html")
    assert "data:audio/wav;base64,UklGR" in (tmp_path / "a.html").read_text()
    with pytest.raises(VisemicError, match="give their `rate`"):
        talker.animate(floats)


def test_a_video_whose_sound_starts_late_is_timed_from_its_first_picture(tmp_path):
    video, labels = tmp_path / "a.mkv", tmp_path / "a.lab"
    write_media(video, "pcm_s16le", beep(16000), 16000, video="libx264", delay=0.3)
    labels.write_text("5000000 7000000 aa\n")
    speech = speech_from(video, None, labels, Notices())
    assert beeps_in(speech.samples(16000)) == pytest.approx([0.8], abs=0.002)
    assert speech.phones[1][1:] == pytest.approx((0.8, 1.0))
