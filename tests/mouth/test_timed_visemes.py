import pytest

from utterances import articulation
from visemic.mouth.phones import Phone
from visemic.mouth.timed_visemes import likeliest_phones, verified_phones

HEARD = articulation("sil PP aa FF SS U PP E sil")


def timed(names):
    return [Phone(name, i / 5, (i + 1) / 5) for i, name in enumerate(names.split())]


def names(phones):
    return " ".join(phone.name for phone in phones)


def test_each_viseme_is_named_by_a_phone_and_a_flicker_is_not():
    flickering = HEARD._replace(values=HEARD.values.copy())
    flickering.values[25] = flickering.values[45]
    found = likeliest_phones(flickering, 1.8)
    assert names(found) == "sil m aa f s uw m eh sil"
    assert [phone.end for phone in found] == pytest.approx([(i + 1) / 5 for i in range(9)])


@pytest.mark.parametrize(
    ("aligned", "kept"),
    [
        ("sil b ay v z w p ae sil", "sil b ay v z w p ae sil"),
        ("sil b ay th z w p ae sil", "sil b ay th z w p ae sil"),
        ("sil b ay v z sil sil sil sil", "sil b ay v z uw m eh sil"),
        ("sil iy t iy t iy t iy sil", "sil m aa f s uw m eh sil"),
    ],
    ids=["right", "misheard", "words left out", "wrong"],
)
def test_aligned_phones_stay_only_where_the_sound_bears_them_out(aligned, kept):
    assert names(verified_phones(timed(aligned), HEARD)) == kept
