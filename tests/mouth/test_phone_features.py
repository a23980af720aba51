import unicodedata

import pytest

from visemic.formats.visemes import read_visemes
from visemic.mouth.phone_features import ARPABET, CMU_PHONES, PRESSED, SOUNDS, from_ipa, phones_with
from visemic.mouth.visemes import ARB_TABLE
from visemic.talker.english.phones import SECONDS

# ruff: noqa: RUF001


def test_the_tables_name_the_same_phones():
    assert SECONDS.keys() == CMU_PHONES
    assert read_visemes(ARB_TABLE).by_phone.keys() == {*ARPABET, "sil"}
    assert phones_with("nasal !alveolar | lateral") == {"m", "em", "ng", "eng", "l", "el"}


@pytest.mark.parametrize(
    ("sounds", "phones"),
    [
        ("aj ow c ɟ ç ʎ ɱ m̩ tʰ", "ay ow k g y l v m t"),
        ("ɔ̃ y ø ɥ ɯ ã", "ao uw ow w iy aa"),
        ("t͡ɕ dʑ ʈʂʰ ʦ pf", "ch jh ch s p f"),
        ("ˈiː a˧˥ u⁵⁵ ɓ ʔ", "iy aa uw b t"),
    ],
)
def test_ipa_becomes_the_nearest_english(sounds, phones):
    assert [phone for sound in sounds.split() for phone in from_ipa(sound)] == phones.split()


def test_no_sound_loses_what_shows_on_the_face():
    for sound in SOUNDS:
        for spelling in sound.spellings:
            (phone,) = from_ipa(unicodedata.normalize("NFD", spelling))
            assert (phone in PRESSED) == ("pressed" in sound.features)
            for feature in ("vowel", "rounded", "sibilant"):
                assert (phone in phones_with(feature)) == (feature in sound.features)


def test_every_letter_of_the_ipa_chart_is_known():
    chart = "pbtdʈɖcɟkɡqɢʔmɱnɳɲŋɴʙrʀⱱɾɽɸβfvθðszʃʒʂʐçʝxɣχʁħʕhɦɬɮʋɹɻjɰlɭʎʟʘǀǃǂǁɓɗʄɠʛʍwɥʜʢʡɕʑɺɧ"
    assert all(map(from_ipa, chart + "iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒ"))
    assert from_ipa("AA") is None
