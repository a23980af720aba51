"""What every talker is given, and how many utterances are shared out."""

import numpy as np
import pytest
import soundfile

import visemic
from notices import Notices
from visemic.errors import VisemicError
from visemic.formats import audio
from visemic.mouth.phones import Phone
from visemic.talker.animating import animate_each
from visemic.talker.inputs import speech_of
from visemic.talker.speech import Speech


def test_processes_change_neither_the_motion_nor_its_order_and_repeat_no_notice(monkeypatch):
    names = ["m", "p", "em", "em", "em", "f"]
    speeches = [
        speech_of(str(i), [Phone(name, 0, 0.2), Phone("aa", 0.2, 0.3 + i / 10)])
        for i, name in enumerate(names)
    ]
    monkeypatch.setenv("VISEMIC_THREADS", "3")
    talker, heard = visemic.load(), Notices()
    for speech, made in zip(speeches, animate_each(talker, speeches, heard, fps=30), strict=True):
        alone = talker.animate(speech, fps=30)
        assert (made.name, made.motion.values.tolist()) == (
            alone.name,
            alone.motion.values.tolist(),
        )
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
