import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import visemic
from notices import Notices
from visemic.errors import VisemicError
from visemic.formats.labels import write_labels
from visemic.formats.points import read_points, write_points
from visemic.formats.windows import write_window
from visemic.labels.label import Label
from visemic.mouth.contours import mouth_of
from visemic.mouth.motion import Motion, without_ripple
from visemic.mouth.phones import Phone
from visemic.mouth.visemes import trisemes
from visemic.report import SILENT
from visemic.talker.demo.synthetic import CONSONANTS, LAYOUT, VOWELS, speak, timed
from visemic.talker.htk.parameter_files import period_of
from visemic.talker.htk.units import frame_ends, with_silence_edges
from visemic.talker.speech import speech_of
from visemic.talker.triseme.settings import STAGES

PHONES = timed("m ay f aa dh er m uw v d p iy".split(), np.random.default_rng(1))


def trained(corpus, folder, **changes):
    return visemic.train(corpus, folder / "talker", method="triseme", **changes)


@pytest.fixture(scope="module")
def talker(synthetic_corpus, tmp_path_factory):
    return trained(synthetic_corpus, tmp_path_factory.mktemp("default"))


def follows_the_truth(talker):
    truth = speak(PHONES)
    made = talker.animate(PHONES).motion.at(truth.times).values
    measures = (LAYOUT.opening, LAYOUT.width)
    return min(np.corrcoef(f(made), f(truth.values))[0, 1] for f in measures)


def test_a_sentence_of_unseen_trisemes_follows_the_truth(talker):
    names = trisemes(talker.method.table.visemes(phone.name for phone in PHONES))
    assert len(set(names) - set((talker.folder / "seen.list").read_text().split())) > 6
    assert follows_the_truth(talker) > 0.88


@pytest.mark.parametrize(
    "changes", [{"preset": "paper"}, {"components": 4, "accelerations": True, "states": 5}]
)
def test_other_settings_work_too(synthetic_corpus, tmp_path, changes):
    assert follows_the_truth(trained(synthetic_corpus, tmp_path, **changes)) > 0.8


def test_training_is_repeatable_wherever_the_folder_is(talker, synthetic_corpus, tmp_path):
    again = trained(synthetic_corpus, tmp_path / 'odd "name" \\ é')
    for name in [f"{stage}/models.mmf" for stage in STAGES] + ["trees", "tie.hed"]:
        assert (again.folder / name).read_bytes() == (talker.folder / name).read_bytes()


def test_hmgens_generates_what_the_talker_does(talker, cli, tmp_path):
    shutil.copytree(talker.folder, tmp_path, dirs_exist_ok=True)
    method, phones = talker.method, with_silence_edges(PHONES, 0.2)
    expected = method.trajectory(speech_of("a", PHONES), SILENT)
    names = trisemes(method.table.visemes(phone.name for phone in phones))
    ends = frame_ends(phones, method.rate, len(expected), 3)
    edges = [0, *(ends * period_of(method.rate)).tolist()]
    write_labels("a.lab", list(map(Label, names, edges, edges[1:])))
    write_window("static", [1])
    write_window("delta", [-0.5, 0, 0.5])
    (tmp_path / "gen.cfg").write_text('WINFN = "StrVec 2 static delta"')
    flags = f"-C gen.cfg -m -f {period_of(method.rate)} -H 7-complete/models.mmf tied.list a.lab"
    assert cli("HMGenS", *flags.split()).status == 0
    np.testing.assert_allclose(without_ripple(np.loadtxt("a.gen")), expected, atol=1e-4)


def test_a_viseme_that_never_occurred_gets_a_stand_in_and_a_notice(corpus, tmp_path):
    for path in (corpus / "phones").iterdir():
        path.write_text(path.read_text().replace(" oy\n", " ao\n"))
    training, animating = Notices(), Notices()
    talker = trained(corpus, tmp_path, reporter=training)
    boy, baw = (
        talker.animate([("B", 0.1, 0.2), (vowel, 0.2, 0.5)], reporter=animating).motion.values
        for vowel in ("OY1", "ao")
    )
    np.testing.assert_array_equal(boy, baw)
    assert "U (oy) by P (ao)" in training.said[-1]
    assert len(animating.said) == 1 and animating.said[0].endswith("U (oy) by P (ao)")


def test_own_table_and_questions(synthetic_corpus, tmp_path):
    table, questions = tmp_path / "table", tmp_path / "questions"
    table.write_text(f"open {' '.join(VOWELS)}\nshut {' '.join(CONSONANTS)}\nrest sil\n")
    questions.write_text('QS "AfterRest" {rest-*}')
    talker = trained(synthetic_corpus, tmp_path, visemes=table, questions=questions, threshold=0)
    table.unlink()
    assert talker.method.known == ["open", "rest", "shut"]
    assert (talker.folder / "trees").read_text().count("AfterRest") > 1
    assert visemic.load(talker.folder).animate(PHONES).motion.tracked.all()
    questions.write_text('QS "AfterRest" {rest-*}\nST elsewhere')
    with pytest.raises(VisemicError, match=r"line 2.*only QS"):
        trained(synthetic_corpus, tmp_path, questions=questions)


def test_channels_train_like_contours(corpus, tmp_path):
    for path in (corpus / "points").iterdir():
        _, times, lips = mouth_of(read_points(path))
        values = np.c_[LAYOUT.opening(lips) / 15, 0 * times, LAYOUT.width(lips) / 45]
        write_points(path, Motion(("jawOpen", "tongueOut", "wide"), times, values))
    truth = speak(PHONES)
    made = trained(corpus, tmp_path).animate(PHONES).motion.at(truth.times)
    assert made.columns == ("jawOpen", "tongueOut", "wide")
    assert np.corrcoef(made.values[:, 0], LAYOUT.opening(truth.values))[0, 1] > 0.85
    np.testing.assert_allclose(made.values[:, 1], 0, atol=1e-9)


@pytest.mark.parametrize(
    "phones", [[("p", 0, 0.004)], [("sil", 0, 60)], [("p", 0, 0.01), ("aa", 0.01, 0.02)]]
)
def test_very_short_and_silent_utterances(talker, phones):
    motion = talker.animate(phones).motion
    assert motion.times[-1] >= phones[-1][2] and motion.tracked.all()
    assert LAYOUT.opening(motion.values).min() >= 0


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=12), st.integers(1, 5))
def test_every_phone_gets_its_least_frames_if_there_are_enough(durations, least):
    edges = np.cumsum([0, *durations])
    frames = int(edges[-1] * 100) + 1
    ends = frame_ends(list(map(Phone, "a" * 12, edges, edges[1:])), 100, frames, least)
    assert ends[-1] == frames
    assert np.diff(ends, prepend=0).min() >= min(least, frames // len(durations))
    if min(durations) * 100 >= least + 1:
        np.testing.assert_allclose(ends[:-1], edges[1:-1] * 100, atol=0.5001)


def test_long_pauses_get_edges_next_to_speech():
    phones = [Phone("sil", 0, 2), Phone("a", 2, 5), Phone("sil", 5, 6), Phone("b", 6, 7)]
    edges = [phone.end for phone in with_silence_edges([*phones, Phone("sil", 7, 7.3)], 0.25)]
    assert edges == [1.75, 2, 5, 5.25, 5.75, 6, 7, 7.3]
