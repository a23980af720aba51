import pytest

from notices import Notices
from visemic.formats.phones import read_phones
from visemic.mouth.phones import Phone
from visemic.talker.english.lexicon import Lexicon
from visemic.talker.english.timing import english_phones

pytest.importorskip("pocketsphinx")


def said(labels):
    phones = english_phones(labels, Lexicon(), Notices())
    return " ".join(phone.name.lower().rstrip("012") for phone in phones if not phone.silent)


@pytest.mark.parametrize(
    ("labels", "phones"),
    [
        ("SIL_B M_B AA1_I NSN_S <eps> Y_E", "m aa y"),
        ("m y t s ə", "m uw t s ah"),  # in the IPA, y is a vowel
        ("k a s a", "k aa s aa"),
        ("m aj spn n", "m ay n"),
        ("a café [noise]", "ah k ah f ey"),
        ('m ay "map" m', "m ay m ae p m"),
    ],
)
def test_the_kind_of_label_is_told_from_the_majority(labels, phones):
    assert said([Phone(name, i, i + 1) for i, name in enumerate(labels.split())]) == phones


def test_a_subtitle_pauses_at_its_punctuation():
    phones = english_phones([Phone("ANNA: <i>My.\nMap</i> (sighs)", 0, 1)], Lexicon(), Notices())
    assert [phone.name for phone in phones] == "m ay sil m ae p".split()


@pytest.mark.parametrize(
    ("name", "phones"),
    [
        ("audacity_ext.txt", "hh ah l ow b ih g"),
        ("audacity_points.txt", "hh ah l ow b ih g m aa m ah"),
        ("eleven_stt.json", "hh ay"),
        ("gentle.json", "hh ah l ow b ih g w er l d"),
        ("kaldi.tsv", "m aa m ah"),
        ("mfa_invoking.TextGrid", "ih v v ow k ih ng"),
        ("mfa_iphone.TextGrid", "ay f ow n ih z m"),
        ("polly_marks.txt", "b ih g b ow t s m uw v"),
    ],
)
def test_files_from_other_programs(shared, name, phones):
    (labels,) = read_phones(shared / "cases/inputs" / name).values()
    assert said(labels) == phones
