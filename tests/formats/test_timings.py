import pytest

from visemic.errors import VisemicError
from visemic.formats.phones import read_phones

FIRST, SECOND = (
    '{"word": " my", "start": 0.25, "end": 0.5}',
    '{"text": "map", "start": 0.5, "end": 0.82}',
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "start\tend\tword\r\n0.25\t0.5\tmy\r\n\r\n0,5\t0,82\tmap"),
        ("a.TXT", "\ufeff0.25 0.5 my\n0.5  0.82 map\n"),
        ("a.json", f"[{FIRST},\n{SECOND}]"),
        ("a.json", f'{{"text": "my map", "words": [{FIRST}, {SECOND}]}}'),
        ("a.jsonl", f"{FIRST}\n{SECOND}\n"),
        (
            "a.json",
            '{"time": 0, "type": "sentence", "start": 0, "end": 6, "value": "my map"}\n'
            '{"time": 250, "type": "word", "start": 0, "end": 2, "value": "my"}\n'
            '{"time": 500, "type": "word", "start": 3, "end": 6, "value": "map"}\n',
        ),
    ],
)
def test_every_layout_gives_the_same_labels(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_phones(tmp_path / name) == {
        "a": [("my", 0.25, 0.5), ("map", 0.5, pytest.approx(0.82))]
    }


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "Hello there", "use `text`"),
        ("a.tsv", "250\t500\tmy", "in seconds"),
        ("a.tsv", "0.5\t1\tmy\n0\t0.5\tmap", "out of order"),
        ("a.tsv", "0\tnan\tmy", "out of order"),
        ("a.tsv", "0\t0.5\tmy\t0.97", "line 1"),
        ("a.json", "[\n{", "line 2: this is not JSON"),
        ("a.json", '[{"word": "my", "start": null, "end": 1}]', "no word or phone timings"),
        ("a.json", "[" * 100_000, "no word or phone timings"),
        ("a.json", "[]", "no phones"),
    ],
    ids=range(9),
)
def test_bad_timings_name_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(VisemicError, match=cause):
        read_phones(tmp_path / name)
