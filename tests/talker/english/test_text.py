import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from notices import Notices
from visemic.errors import VisemicError
from visemic.talker.english.lexicon import Lexicon, _cmu_lines, _cmu_pronunciations
from visemic.talker.english.phones import SECONDS
from visemic.talker.english.spelling import guess
from visemic.talker.english.timing import spoken

pytest.importorskip("pocketsphinx")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("42", "forty two"),
        ("1,250,000", "one million two hundred fifty thousand"),
        ("-3.05 .5", "minus three point zero five point five"),
        (
            "1997, 1905 1900 2004",
            "nineteen ninety seven nineteen oh five nineteen hundred two thousand four",
        ),
        ("21st 12th 40th 1980s", "twenty first twelfth fortieth nineteen eighties"),
        ("$1 £2.50 7%", "one dollar two pounds fifty seven percent"),
        ("9:05 10:00 007", "nine oh five ten o'clock zero zero seven"),
        ("3-4 R2D2 5star", "three four r two d two five star"),
        ("“Don’t,” said Dr. Café & Co—twice [laughs]", "don't said doctor cafe and co twice"),  # noqa: RUF001
        ("(coughs) Hello *sigh* there (waves at him)", "hello there"),
        ("well (laughs softly) no, I *really* mean it", "well no i really mean it"),
        (
            "the cost (ten pounds) is low. (To Ben) Pay {red}now",
            "the cost ten pounds is low pay now",
        ),
        (
            '<speak>Big<break time="1s"/>boats &amp; <sub alias="ships">x</sub></speak>',
            "big boats and ships",
        ),
        ("ANNA (off): Hello", "hello"),
        ("Anna: Hello\nOld Ben: Yes", "hello yes"),
        ("Warning: fire", "warning fire"),
    ],
)
def test_text_is_read_aloud(text, words):
    assert [word.spelling for word in Lexicon().words(text)] == words.split()


def test_each_guess_is_announced_once():
    lexicon, heard = Lexicon(), Notices()
    words = lexicon.words("Blorp's XQ has 12", heard) + lexicon.words("12 more", heard)
    assert [" ".join(word.pronunciations[0]) for word in words[:2]] == [
        "b l ao r p s",
        "eh k s k y uw",
    ]
    (notice,) = heard.said
    assert "Blorp's as /b l ao r p s/" in notice
    assert '12 as "twelve"' in notice


def test_guesses_close_the_lips_as_often_as_the_dictionary_does():
    words = random.Random(0).sample(
        [w for line in _cmu_lines() if (w := line.split()[0]).isalpha()], 500
    )
    pairs = [
        (
            guess(
                word,
                lambda part, word=word: (
                    () if part == word else (_cmu_pronunciations(part) or [()])[0]
                ),
            ),
            _cmu_pronunciations(word),
        )
        for word in words
    ]
    same = [_lips(guessed) == _lips(pronunciations[0]) for guessed, pronunciations in pairs]
    assert sum(same) > 0.95 * len(words)
    assert sum(guessed in pronunciations for guessed, pronunciations in pairs) > 0.35 * len(words)


def _lips(phones):
    return [phone for phone in phones if phone in ("p", "b", "m", "f", "v")]


@given(st.text("aeghsy'xq019.,:$- ", max_size=30))
def test_any_spelling_gets_english_phones(text):
    for word in Lexicon().words(text):
        assert word.pronunciations[0]
        assert set(word.pronunciations[0]) <= SECONDS.keys()


def test_a_users_dictionary_wins(tmp_path):
    path = tmp_path / "dict"
    path.write_text("Z  Z EH1 D sp\nшип sh iy p\nSENT-END [] sil\n")
    pronunciations = [word.pronunciations for word in Lexicon(path).words("z, Шип")]
    assert pronunciations == [[("z", "eh", "d")], [("sh", "iy", "p")]]
    with pytest.raises(VisemicError, match="Latin letters"):
        Lexicon().words("шип")
    path.write_text("z z E d\n")
    with pytest.raises(VisemicError, match="not phones of the CMU dictionary: e"):
        Lexicon(path)


def test_an_edited_dictionary_is_read_again(tmp_path):
    (path := tmp_path / "dict").write_text("z z iy\n")
    lexicon = Lexicon(path)
    assert lexicon.words("z")[0].pronunciations == [("z", "iy")]
    path.write_text("z z eh\n")
    assert lexicon.words("z")[0].pronunciations == [("z", "eh")]


def test_text_alone_is_spoken_at_a_readers_pace_with_pauses():
    words = Lexicon().words("My brother bought a purple umbrella, and then he went to the meeting.")
    phones = spoken(words)
    assert [phone.silent for phone in phones].count(True) == 3
    assert 150 < 60 * len(words) / (phones[-2].end - phones[1].start) < 210
