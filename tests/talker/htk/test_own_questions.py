import pytest

import visemic
from notices import Notices

ABOUT_PHONES = 'QS "L_Lip" {p-*,b-*,m-*}\n'


@pytest.mark.parametrize(
    ("method", "questions", "expected"),
    [
        ("triseme", ABOUT_PHONES, ["1 of 1 questions match no model (L_Lip)"]),
        ("triseme", 'QS "L_Lip" {D-*}', []),
        ("hmm", ABOUT_PHONES, ["no question asks about the centre"]),
        ("hmm", "// none yet", ["no question asks about the centre"]),
        ("hmm", ABOUT_PHONES + 'QS "C_Lip" {*-p+*,*-b+*,*-m+*}', []),
    ],
)
def test_a_set_that_cannot_serve_gets_a_notice(
    synthetic_corpus, tmp_path, method, questions, expected
):
    (path := tmp_path / "mine.hed").write_text(questions)
    heard = Notices()
    visemic.train(
        synthetic_corpus, tmp_path / "t", method=method, questions=path, passes=1, reporter=heard
    )
    said = [text for text in heard.said if "mine.hed" in text]
    assert len(said) == len(expected)
    assert all(part in text for part, text in zip(expected, said, strict=True))
