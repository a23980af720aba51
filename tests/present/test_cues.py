import csv
import json
import re

import numpy as np
import pytest

import visemic
from utterances import MIDDLE, heard_utterance, utterance
from visemic.errors import VisemicError
from visemic.mouth.phones import Phone
from visemic.talker.demo.synthetic import timed

BLAIR = dict(zip("ABCDEFGHX", "MBP etc E AI O U FV L rest".split(), strict=True))
FAST = [
    Phone(name, start / 2, end / 2)
    for name, start, end in timed("s aa p iy t uw l ao m eh f ih".split(), np.random.default_rng(0))
]


@pytest.fixture
def tsv(tmp_path):
    def saved(animation, **options):
        visemic.save(animation, tmp_path / "a.tsv", **options)
        with open(tmp_path / "a.tsv", newline="") as file:
            rows = list(csv.reader(file, delimiter="\t"))
        assert all(re.fullmatch(r"\d+\.\d\d", time) for time, _ in rows)
        return [(int(time.replace(".", "")), shape) for time, shape in rows]

    return saved


def shape_at(cues, time):
    return [shape for tick, shape in cues if tick <= 100 * time][-1]


def test_rhubarb_shapes_follow_the_phones(tsv):
    cues = tsv(utterance())
    assert [shape_at(cues, time) for time in MIDDLE.values()] == list("ADGF")
    assert (cues[0], cues[-2][1], cues[-1]) == ((0, "X"), "X", (140, "X"))


def test_without_phones_the_motion_chooses(tsv):
    spoken = timed("aa p aa aa uw".split(), np.random.default_rng(0))
    cues = tsv(utterance(spoken)._replace(phones=()))
    assert "".join(shape_at(cues, (start + end) / 2) for _, start, end in spoken) == "XDADDFX"


@pytest.mark.parametrize("hold", [0, 0.05, None, 0.15, 1])
def test_the_minimum_hold(tsv, hold):
    cues = tsv(utterance(FAST), hold=hold)
    assert np.diff([tick for tick, _ in cues]).min() >= max(
        1, 100 * (0.08 if hold is None else hold)
    )
    if hold != 1:
        assert {shape_at(cues, (p.start + p.end) / 2) for p in FAST if p.name in "pm"} == {"A"}


def test_json_and_moho_hold_the_same_cues(tsv, tmp_path):
    animation = utterance(FAST, sound=tmp_path / 'say "é".wav')
    cues = tsv(animation)
    visemic.save(animation, tmp_path / "a.json")
    found = json.loads((tmp_path / "a.json").read_text())
    assert found["metadata"] == {"soundFile": animation.sound.name, "duration": cues[-1][0] / 100}
    assert [(round(100 * c["start"]), c["value"]) for c in found["mouthCues"]] == cues[:-1]
    assert [round(100 * c["end"]) for c in found["mouthCues"]] == [tick for tick, _ in cues[1:]]
    for fps in (None, 30):
        visemic.save(animation, tmp_path / "a.dat", fps=fps)
        lines = [f"{1 + (fps or 24) * tick // 100} {BLAIR[shape]}" for tick, shape in cues]
        assert (tmp_path / "a.dat").read_text().splitlines() == ["MohoSwitch1", *lines]


def test_speech_that_is_cut_off_still_ends_closed(tsv):
    assert tsv(utterance([Phone("aa", 0, 0.507)])) == [(0, "D"), (42, "X"), (50, "X")]


def test_a_short_last_vowel_is_shown_before_the_rest(tsv):
    phones = [Phone(n, 0.2 + i * 0.09, 0.29 + i * 0.09) for i, n in enumerate(["m", "aa"] * 4)]
    cues = tsv(utterance([Phone("m", 0, 0.92)])._replace(phones=phones))
    assert re.fullmatch("X(A[CD]){4}XX", "".join(shape for _, shape in cues))
    assert np.diff([tick for tick, _ in cues[:-1]]).min() >= 8 and cues[-2][0] < cues[-1][0] == 92


def test_own_shapes_and_phones(tsv, tmp_path):
    mapping = tmp_path / "mine.txt"
    mapping.write_text("shut sil P\nbig A:\nsmall y\n")
    phones = [Phone(name, i / 4, (i + 1) / 4) for i, name in enumerate("sil A: p Y1 sil".split())]
    cues = tsv(utterance()._replace(phones=phones), mapping=mapping)
    assert [shape for _, shape in cues] == "shut big shut small shut shut".split()
    with pytest.raises(VisemicError, match=r"mine\.txt: no shape has the phones aa, f, uw"):
        tsv(utterance(), mapping=mapping)
    with pytest.raises(VisemicError, match="this speech has none"):
        tsv(utterance()._replace(phones=()), mapping=mapping)
    mapping.write_text("big @open\n")
    with pytest.raises(VisemicError, match="no shape is for silence"):
        tsv(utterance(), mapping=mapping)


@pytest.mark.parametrize("vowel", ["aa", "AH0", "iy", "uw"])
@pytest.mark.parametrize("seconds", [0.075, 0.09])
def test_each_vowel_between_closures_opens_the_mouth(tsv, vowel, seconds):
    names = ["m", vowel, "p", vowel, "b", vowel, "m"]
    phones = [Phone(n, 0.3 + i * seconds, 0.3 + (i + 1) * seconds) for i, n in enumerate(names)]
    never_open = utterance([Phone("m", 0, 1.4)])._replace(phones=[*phones, Phone("sil", 1, 1.4)])
    assert re.fullmatch("XA([B-F]A){3}X+", "".join(shape for _, shape in tsv(never_open)))


def test_predicted_visemes_choose_the_shapes(tsv):
    cues = tsv(heard_utterance("sil PP aa FF SS U sil"))
    assert "".join(shape_at(cues, time) for time in np.arange(0.1, 1.4, 0.2)) == "XADGBFX"


def test_the_words_closures_get_a_cue_even_where_the_lips_were_heard_open(tsv):
    phones = [Phone("aa", 0, 0.4), Phone("b", 0.4, 0.5), Phone("aa", 0.5, 1)]
    heard = heard_utterance("aa aa aa aa aa")._replace(phones=phones)
    widest = heard.motion.values[heard.motion.select(["inner15_y"]).values.argmax()]
    heard.motion.values[:] = widest
    assert "A" not in dict(tsv(heard)).values()
    assert [tick // 10 for tick, shape in tsv(heard._replace(text="abba")) if shape == "A"] == [4]
