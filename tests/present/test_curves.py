import csv

import numpy as np
import pytest

import visemic
from utterances import (
    MIDDLE,
    articulation,
    channel_utterance,
    heard_utterance,
    lazy_utterance,
    utterance,
)
from visemic.errors import VisemicError
from visemic.mouth.phones import Phone
from visemic.talker.demo.synthetic import CONSONANTS, LAYOUT, VOWELS, timed

VISEMES = [f"viseme_{name}" for name in "sil PP FF TH DD kk CH SS nn RR aa E I O U".split()]
P, AA, F, UW = (round(60 * time) for time in MIDDLE.values())


@pytest.fixture
def table(tmp_path):
    def saved(animation, format, **options):
        visemic.save(animation, tmp_path / "a.csv", format, **options)
        with open(tmp_path / "a.csv", newline="") as file:
            columns = zip(*csv.reader(file), strict=True)
            return {n: np.array(cells, str if n == "Timecode" else float) for n, *cells in columns}

    return saved


def test_oculus_visemes(table):
    found = table(utterance(), "oculus")
    assert list(found) == ["time", *VISEMES]
    np.testing.assert_allclose(found["time"], np.arange(85) / 60, atol=1e-5)
    weights = np.array([found[name] for name in VISEMES])
    strongest = [VISEMES[i][7:] for i in weights[:, [0, P, AA, F, UW, -1]].argmax(axis=0)]
    assert strongest == "sil PP aa FF U sil".split()


@pytest.mark.parametrize("fps", [12, 25, 60, 200])
@pytest.mark.parametrize("seed", range(3))
def test_weights_are_bounded_smooth_and_close(table, fps, seed):
    random = np.random.default_rng(seed)
    names = [*random.choice(VOWELS + CONSONANTS, 30), "b", "aa"]
    phones = [Phone(n, start * 0.6, end * 0.6) for n, start, end in timed(names, random)[:-1]]
    oculus, arkit = (table(utterance(phones), name, fps=fps) for name in ("oculus", "arkit"))
    weights = np.array([oculus[name] for name in VISEMES] + list(arkit.values())[2:])
    assert weights.min() == 0 and weights.max() == 1
    assert np.abs(np.diff(weights)).max() * fps < 25
    np.testing.assert_allclose(weights[:15].sum(axis=0), 1, atol=1e-4)
    closures = [round(fps * (p.start + p.end) / 2) for p in phones if p.name in ("p", "b", "m")]
    assert (oculus["viseme_PP"][closures] > 0.99).all() and oculus["viseme_sil"][-1] == 1
    assert (arkit["JawOpen"][closures] < 0.01).all() and not weights[1:, -1].any()


def test_the_weights_follow_the_motion(table):
    phones = [Phone("k", 0, 1.4)]
    animation = utterance()._replace(phones=phones)
    opening = LAYOUT.opening(animation.motion.at(np.arange(85) / 60).values)
    assert np.corrcoef(table(animation, "arkit")["JawOpen"], opening)[0, 1] > 0.95
    wide = table(animation, "oculus")["viseme_aa"]
    assert wide[AA] > 0.4 and wide[P] == 0


def test_the_phones_supply_what_a_tracker_misses(table):
    found = table(lazy_utterance(), "arkit")
    assert found["JawOpen"][P] == 0 < found["MouthPressLeft"][P] and found["JawOpen"][AA] > 0.4
    assert found["MouthRollLower"][F] > 0.5 and found["MouthPucker"][UW] > 0.5


def test_timecodes_count_sixtieths(table):
    found = table(utterance()._replace(phones=[Phone("aa", 0, 61)]), "arkit", fps=25)
    assert list(found["Timecode"][[0, 1, -1]]) == [
        "00:00:00:00.000",
        "00:00:00:02.400",
        "00:01:01:00.000",
    ]
    assert set(found["BlendShapeCount"]) == {61} and len(found) == 63


def test_the_header_is_the_apps(table, shared):
    with open(shared / "data/trackers/livelinkface_rom.csv") as file:
        assert list(table(utterance(), "arkit")) == next(csv.reader(file))


def test_a_talkers_own_channels_pass_through(table):
    animation = channel_utterance(
        jawOpen=[0, 0.5, -0.1], mouthSmile_L=[0.2] * 3, HeadYaw=[-0.3] * 3
    )
    found = table(animation, "arkit")
    assert list(found["JawOpen"][[21, 42, -1]]) == [0.25, 0.5, 0]
    assert (set(found["MouthSmileLeft"]), set(found["HeadYaw"])) == ({0.2}, {-0.3})
    assert not found["MouthPucker"].any()
    assert table(animation, "oculus")["viseme_aa"][AA] > 0.7


def test_a_mapping_renames_channels(table, tmp_path):
    animation, mapping = channel_utterance(gape=[0, 0.4, 0]), tmp_path / "m.txt"
    mapping.write_text("jawOpen 2*@gape\n")
    assert table(animation, "arkit", mapping=mapping)["JawOpen"][42] == 0.8
    for text, cause in [("JawOpen @gap", "nearest: @gape"), ("JawOpn @gape", "nearest: JawOpen")]:
        mapping.write_text(text)
        with pytest.raises(VisemicError, match=cause):
            table(animation, "arkit", mapping=mapping)


def test_the_jaw_stays_shut_on_s_however_far_the_lips_part(table):
    names = "s iy s aa".split()
    phones = [Phone(name, 0.3 * i, 0.3 * (i + 1)) for i, name in enumerate(names)]
    found = table(lazy_utterance()._replace(phones=[*phones, Phone("sil", 1.2, 1.4)]), "arkit")
    s, iy, _, aa = found["JawOpen"][[9, 27, 45, 63]]
    assert s < 0.03 and 0.05 < iy < 0.25 and aa > 0.5
    assert found["MouthLowerDownLeft"][9] > 0.2
    assert np.abs(np.diff(found["JawOpen"])).max() < 0.11


def test_predicted_visemes_drive_the_curves_without_phones(table):
    heard = heard_utterance("sil PP aa FF SS U sil")
    oculus, arkit = table(heard, "oculus"), table(heard, "arkit")
    weights, middles = np.array([oculus[name] for name in VISEMES]), np.arange(6, 84, 12)
    assert [
        VISEMES[i][7:] for i in weights[:, middles].argmax(0)
    ] == "sil PP aa FF SS U sil".split()
    np.testing.assert_allclose(weights.sum(axis=0), 1, atol=1e-4)
    _, p, aa, f, s, uw, _ = ({name: arkit[name][i] for name in arkit} for i in middles)
    assert p["JawOpen"] < 0.01 and s["JawOpen"] < 0.06 and aa["JawOpen"] > 0.4
    assert f["MouthRollLower"] > 0.6 and uw["MouthPucker"] > 0.4


def test_a_misheard_pause_or_closure_does_not_shut_lips_that_were_heard_open(table):
    misheard = lazy_utterance()._replace(
        phones=(), articulation=articulation("aa sil sil aa PP aa aa")
    )
    assert table(misheard, "arkit")["JawOpen"][:72].min() > 0.25


def test_strength_scales_the_curves_but_not_the_contacts(table):
    phones = [(name, middle - 0.1, middle + 0.1) for name, middle in MIDDLE.items()]
    usual, mumbled = (visemic.load().animate(phones, strength=s) for s in (1, 0.5))
    for format, name, frame, ratio in [
        ("arkit", "JawOpen", AA, 0.5),
        ("arkit", "MouthPucker", UW, 0.5),
        ("oculus", "viseme_PP", P, 1),
    ]:
        found = table(mumbled, format)[name][frame] / table(usual, format)[name][frame]
        assert found == pytest.approx(ratio, abs=0.15)
    assert table(mumbled, "oculus")["viseme_aa"][AA] < 0.6 * table(usual, "oculus")["viseme_aa"][AA]
