import json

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


def read(tmp_path, content, name="a.json"):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    labels = read_phones(tmp_path / name)["a"]
    return [(label, round(start, 6), round(end, 6)) for label, start, end in labels]


def entries(keys, *rows):
    return [dict(zip(keys.split(), row, strict=True)) for row in rows]


TIMES = [("my", 0.25, 0.5), ("map", 0.5, 0.82)]
WORDS, PHRASES = entries("word start end", *TIMES), entries("text start end", *TIMES)
GOOGLE = entries("word startTime endTime", ("my", "0.250s", "0.500s"), ("map", "0.5s", "0.82s"))
DOCUMENTS = {
    "Whisper": {"segments": [{"text": "my map", "start": 0, "end": 1, "words": WORDS}]},
    "Whisper's segments": {"text": "my map", "segments": PHRASES},
    "WhisperX": {"segments": [{"words": WORDS}], "word_segments": WORDS},
    "OpenAI": {"duration": 2, "words": WORDS, "segments": [{"text": "x", "start": 0, "end": 1}]},
    "ElevenLabs' transcript": {
        "words": [*PHRASES, {"text": "(rain)", "type": "audio_event", "start": 1, "end": 2}]
    },
    "ElevenLabs' characters": {
        "audio_base64": "",
        "alignment": {
            "characters": list("my map"),
            "character_start_times_seconds": [0.25, 0.4, 0.5, 0.5, 0.6, 0.7],
            "character_end_times_seconds": [0.4, 0.5, 0.5, 0.6, 0.7, 0.82],
        },
        "normalized_alignment": None,
    },
    "ElevenLabs' WebSocket": {
        "normalizedAlignment": {
            "chars": list("my map"),
            "charStartTimesMs": [250, 400, 500, 500, 600, 700],
            "charDurationsMs": [150, 100, 0, 100, 100, 120],
        }
    },
    "Azure's batches": entries("Text AudioOffset Duration", ("my", 250, 250), ("map", 500, 320)),
    "Azure's events": entries(
        "text audio_offset duration boundary_type",
        ("my map", 2_500_000, "0:00:00.570000", "SpeechSynthesisBoundaryType.Sentence"),
        ("my", 2_500_000, "0:00:00.250000", "SpeechSynthesisBoundaryType.Word"),
        ("map", 5_000_000, "0:00:00.320000", "SpeechSynthesisBoundaryType.Word"),
    ),
    "Google": {"results": [{"alternatives": [{"words": GOOGLE}, {"words": GOOGLE}]}]},
    "Google's speakers": {
        "results": [
            {"alternatives": [{"words": words}]}
            for words in (GOOGLE, [word | {"speakerTag": 1} for word in GOOGLE])
        ]
    },
    "MFA": {"tiers": {"words": {"entries": [[0.25, 0.5, "my"], [0.5, 0.82, "map"]]}}},
}
TEXTS = {
    "a.srt": "2\n00:00:00,500 --> 00:00:00,820\nmap\n1\n00:00:00,250 --> 00:00:00,600\nmy\n",
    "a.vtt": "WEBVTT\n\nNOTE no\n\nid\n00:00.250 --> 00:00.500 line:0\nm<00:00.300><c>y</c>\n\n"
    "NOTE no\n\n00:00.500 --> 00:00.820\nmy\nmap\n",
    "a.ctm": ";; comment\nu 1 0.25 0.25 my 0.9\nu 1 0.5 0.32 map 1\n",
    "a.csv": "Begin,End,Label,Type,Speaker\n0,1,x,words,s\n.25,.5,my,phones,s\n.5,.82,map,phones",
    "a.tsv": "start\tend\ttext\n250\t500\tmy\n500\t820\tmap\n",
    "a.txt": "0.25\t0.25\tmy\n\\\t100.0\t200.0\n0.5\t0.5\tmap\n",
}


@pytest.mark.parametrize("maker", DOCUMENTS)
def test_each_makers_json(tmp_path, maker):
    assert read(tmp_path, DOCUMENTS[maker]) == TIMES


@pytest.mark.parametrize("name", TEXTS)
def test_each_kind_of_text_file(tmp_path, name):
    assert read(tmp_path, TEXTS[name], name) == TIMES


@pytest.mark.parametrize(
    "marks",
    [
        entries("privAudioOffset privVisemeId", (500_000, 21), (1_500_000, 16), (2_000_000, 0)),
        entries("audioOffset visemeId", (50, 21), (150, 16), (200, 0)),
        entries("time type value", (50, "word", "push"))
        + entries(
            "time type value", (50, "viseme", "p"), (150, "viseme", "S"), (200, "viseme", "sil")
        ),
    ],
)
def test_visemes_become_phones(tmp_path, marks):
    assert read(tmp_path, marks)[:2] == [("p", 0.05, 0.15), ("sh", 0.15, 0.2)]


def test_words_without_times_take_the_pause_where_they_belong(tmp_path):
    words = [{"word": "1"}, *entries("word start end", ("a", 2, 3)), {"word": "2"}, {"word": "3"}]
    found = read(tmp_path, {"words": [*words, {"word": "b", "start": 4, "end": 5}]})
    assert found == [("1", 1.84, 2), ("a", 2, 3), ("2 3", 3, 4), ("b", 4, 5)]


def test_a_direction_timed_word_by_word_is_one_label(tmp_path):
    words = entries("word start end", ("(soft", 0, 1), ("music)", 1, 2), ("hi", 2, 3))
    assert read(tmp_path, words) == [("(soft music)", 0, 2), ("hi", 2, 3)]


def test_a_ctm_may_hold_several_utterances(tmp_path):
    (tmp_path / "all.ctm").write_text("x 1 0 1 M_S\ny 1 0 2 P_S\n")
    assert read_phones(tmp_path / "all.ctm") == {"x": [("M_S", 0, 1)], "y": [("P_S", 0, 2)]}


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
        ("a.json", '[{"audioOffset": 0, "visemeId": 22}]', "no such viseme"),
        ("a.srt", "1\n00:00:01,000 --> soon\nhi", "line 2"),
        ("a.ctm", "u 1 0 0.1 17", "int2sym"),
        ("a.csv", "start,end,word\n0,1,my\n1,x,map", "line 3"),
    ],
    ids=range(13),
)
def test_bad_timings_name_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(VisemicError, match=cause):
        read_phones(tmp_path / name)
