import shutil

import numpy as np
import pytest
import soundfile

import visemic
from visemic.errors import VisemicError
from visemic.formats.mmf import read_mmf
from visemic.formats.points import read_points, write_points
from visemic.formats.visemes import read_visemes
from visemic.mouth.contours import mouth_of
from visemic.mouth.motion import Motion
from visemic.mouth.visemes import ARB_TABLE
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import PhoneFiles
from visemic.talker.demo.synthetic import LAYOUT, make_corpus
from visemic.talker.hmm.layout import mixture_steps, stage_names
from visemic.talker.hmm.phones import model_name, phone_name
from visemic.talker.hmm.settings import HmmSettings
from visemic.talker.stand_ins import StandIns

QUICK = {"method": "hmm", "passes": 1, "components": 3}


class Record(Reporter):
    def __init__(self):
        self.notices, self.steps = [], set()

    def notice(self, text):
        self.notices.append(text)

    def progress(self, step, done, total):
        self.steps.add(step)


@pytest.fixture(scope="module")
def talker(synthetic_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hmm") / "talker"
    return visemic.train(synthetic_corpus, folder, keep_features=True, **QUICK)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """A sentence that no talker here was trained on."""
    folder = tmp_path_factory.mktemp("new")
    make_corpus(folder, count=1, seed=7, sound=True)
    return folder


def names(phones):
    return [phone.name for phone in phones]


def spoken(corpus):
    return PhoneFiles(corpus / "phones").read("s000")


def agreement(animation, corpus):
    tracked = mouth_of(read_points(corpus / "points/s000.csv"))
    made = animation.motion.at(tracked.times)
    return np.corrcoef(LAYOUT.opening(tracked.values), LAYOUT.opening(made.values))[0, 1]


def with_dictionary(talker, folder, text):
    shutil.copytree(talker.folder, folder, ignore=shutil.ignore_patterns("features"))
    (folder / "dict").write_text(text)
    return visemic.load(folder)


def test_audio_alone_is_recognised_and_animated(talker, new):
    animation = talker.animate(new / "audio/s000.wav")
    assert len(set(names(animation.phones)) & set(names(spoken(new)))) >= 12
    assert agreement(animation, new) > 0.8


def test_labels_are_aligned_with_the_audio_whatever_their_times(talker, new, tmp_path):
    even = [
        f"{i * 10**6} {(i + 1) * 10**6} {n.upper()}\n" for i, n in enumerate(names(spoken(new)))
    ]
    (tmp_path / "s000.lab").write_text("".join(even))
    assert agreement(talker.animate(new / "audio/s000.wav", labels=tmp_path), new) > 0.85


def test_labels_need_no_audio(talker, new):
    assert agreement(talker.animate(new / "phones/s000.lab"), new) > 0.85


def test_unseen_triphones_leave_the_listed_models_as_they_were(talker, new):
    before = talker.animate(new / "audio/s000.wav").motion.values
    talker.animate([("m", 0, 0.2), ("f", 0.2, 0.4), ("w", 0.4, 0.6), ("p", 0.6, 0.8)])
    again = visemic.load(talker.folder).animate(new / "audio/s000.wav").motion.values
    assert np.array_equal(before, talker.animate(new / "audio/s000.wav").motion.values)
    assert np.array_equal(before, again)


def test_a_transcript_is_aligned_choosing_among_pronunciations(talker, new, tmp_path):
    truth = spoken(new)
    first, second = " ".join(names(truth[1:6])), " ".join(names(truth[6:-1]))
    reader = with_dictionary(talker, tmp_path / "t", f"ONE m aa\nONE {first} sp\nTWO {second}\n")
    found = reader.animate(new / "audio/s000.wav", text="One, - two!").phones
    assert names(found) == names(truth)
    assert np.abs(np.array([a.end - b.end for a, b in zip(found, truth, strict=True)])).max() < 0.05
    with pytest.raises(VisemicError, match=r"no pronunciation for ones \(nearest: ONE\), three"):
        reader.animate(new / "audio/s000.wav", text="ones two three")
    alone = reader.animate(new / "audio/s000.wav").motion.values
    for wrong in ("two " * 20, "two one", "two"):
        made = reader.animate(new / "audio/s000.wav", text=wrong, reporter=(record := Record()))
        assert np.array_equal(made.motion.values, alone) and "do not fit" in record.notices[0]


def test_without_a_dictionary_a_transcript_goes_to_pocketsphinx(talker, new, no_extras):
    with pytest.raises(VisemicError, match=r"visemic\[pocketsphinx\]"):
        talker.animate(new / "audio/s000.wav", text="one")


@pytest.mark.parametrize("samples", [1, 200, 16000])
def test_digital_silence_of_any_length_is_animated(talker, tmp_path, samples):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(samples), 16000)
    assert np.isfinite(talker.animate(tmp_path / "quiet.wav").motion.values).all()


def test_a_phone_never_heard_gets_a_stand_in_once(talker):
    record, phones = Record(), [("ax-h", 0, 0.2), ("m", 0.2, 0.4)]
    fresh = visemic.load(talker.folder)
    made = [fresh.animate(phones, reporter=record).motion.values for _ in range(2)]
    assert record.notices == ["never seen in training, so played by a stand-in: ax-h by ah"]
    assert np.array_equal(made[1], fresh.animate([("ah", 0, 0.2), phones[1]]).motion.values)
    with pytest.raises(VisemicError, match="no model or stand-in for qq"):
        fresh.animate([("qq", 0, 1)])


def test_stand_ins_look_alike_and_then_sound_alike():
    stand_ins = StandIns(read_visemes(ARB_TABLE))
    assert stand_ins.phones(["d", "z", "dh"], ["m", "s", "t"], SILENT) == ["t", "s", "s"]


@pytest.mark.parametrize("phone", ["ax-h", "a+*", "9", "ʃ", "r_2d_", 'a"'])
def test_any_phone_has_a_plain_model_name(phone):
    assert model_name(phone).replace("_", "").isalnum() and model_name(phone).isascii()
    assert phone_name(model_name(phone)) == phone


@pytest.mark.parametrize(("most", "steps"), [(1, []), (2, [2]), (4, [2, 4]), (6, [2, 4, 6])])
def test_mixtures_double(most, steps):
    assert mixture_steps(HmmSettings(audio_mixtures=most)) == steps


def test_the_papers_system(synthetic_corpus, new, tmp_path):
    paper = visemic.train(synthetic_corpus, tmp_path / "t", method="hmm", preset="paper", passes=1)
    models = read_mmf(paper.folder / "12-complete/models.mmf")
    assert models.stream_widths.tolist() == [75, 12]
    assert set(models.model_states.lengths) == {5}
    assert set(models.pdf_weights.lengths[models.state_pdfs].ravel()) == {4}
    assert agreement(paper.animate(new / "audio/s000.wav", labels=new / "phones"), new) > 0.75


def test_training_is_repeatable_and_shows_progress(talker, synthetic_corpus, tmp_path):
    record = Record()
    again = visemic.train(synthetic_corpus, tmp_path / 'an "odd" é', reporter=record, **QUICK)
    for name in [f"{stage}/models.mmf" for stage in stage_names(again.method.settings)]:
        assert (again.folder / name).read_bytes() == (talker.folder / name).read_bytes()
    assert record.steps >= {"Analysing audio", "Training"}
    assert not (again.folder / "features").exists()


def test_named_channels_and_a_users_questions(corpus, new, tmp_path):
    for path in (corpus / "points").iterdir():
        _, times, lips = mouth_of(read_points(path))
        values = np.column_stack([LAYOUT.opening(lips), LAYOUT.width(lips), 0 * times])
        write_points(path, Motion(("jawOpen", "mouthStretch", "tongueOut"), times, values))
    (tmp_path / "q.hed").write_text('QS "Shut" {*-p+*,*-b+*,*-m+*}\nQS "Pause" {*-sil*,sil*}\n')
    blend = visemic.train(corpus, tmp_path / "t", questions=tmp_path / "q.hed", **QUICK)
    motion = blend.animate([("aa", 0, 0.3), ("m", 0.3, 0.6), ("aa", 0.6, 0.9)]).motion
    assert motion.columns == ("jawOpen", "mouthStretch", "tongueOut")
    assert motion.at([0.45]).values[0, 0] < motion.values[:, 0].max() / 2
    assert "L_" not in (blend.folder / "lips.trees").read_text()
