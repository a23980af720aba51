"""Folders, scripts, bad lines and the standard streams."""

import io
import json
import sys
from pathlib import Path

import pytest
import soundfile

from notices import Notices
from synthetic_media import beep, write_media
from visemic.formats import audio
from visemic.talker.animation.lines import find_lines

LABELS = "0 2000000 m\n2000000 4000000 aa\n"
TIMINGS = "0\t0.2\tm\n0.2\t0.4\taa\n"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*sounds, **texts):
    for name in (*sounds, *texts):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
    for name in sounds:
        soundfile.write(name, beep(8000)[3000:6200], 8000, format="WAV")
    for name, text in texts.items():
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def tree(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file())


def words_of(*paths, **options):
    lines = find_lines([*map(Path, paths)], Notices(), **options)
    return {line.name: line.text for line in lines}


def test_a_folder_gives_the_same_tree_and_a_bad_file_costs_only_itself(cli, monkeypatch):
    monkeypatch.setenv("VISEMIC_THREADS", "2")
    others = {"vo/a.wav": "?", "vo/ben/._1.wav": "?", "vo/notes.txt": "Retake 1", "vo/c.json": "{"}
    make("vo/anna/1.wav", "vo/ben/1.WAV", **others, **{"vo/ben/v1.2.lab": LABELS, "vo/x.png": ""})
    write_media("vo/memo.m4a", "aac", beep(8000)[3000:6200], 8000)
    Path("vo/anna/loop").symlink_to("..")
    Path("vo/out/memo.json").mkdir(parents=True)  # so that it cannot be written
    result = cli("animate", "vo", "-o", "vo/out", "--format", "rhubarb-json")
    assert tree("vo/out") == ["anna/1.json", "ben/1.json", "ben/v1.2.json"]
    assert json.loads(Path("vo/out/ben/1.json").read_text())["metadata"]["duration"] == 0.4
    notice, summary, *failures = result.err.splitlines()
    assert result.status == 1 and "notes.txt" in notice and "3 of 6" in summary
    assert [line.split(":")[0].strip() for line in failures] == ["a", "memo", "c"]


def test_named_files_keep_their_folders_only_if_their_names_repeat():
    make("vo/anna/1.wav", "vo/ben/1.wav", "vo/ben/2.wav")
    assert list(words_of("vo/anna/1.wav", "vo/ben/2.wav")) == ["1", "2"]
    assert list(words_of("vo/anna/1.wav", "vo/ben/1.wav")) == ["anna/1", "ben/1"]
    assert list(words_of("vo/anna", "vo/ben")) == ["anna/1", "ben/1", "ben/2"]
    assert list(words_of("vo/anna")) == ["1"]


def test_two_files_of_one_name_in_a_folder_cost_only_the_second(cli):
    make("vo/a.flac", "vo/a.wav")
    result = cli("animate", "vo", "-o", "out")
    assert (result.status, tree("out")) == (1, ["a.csv"]) and "a.wav: another" in result.err


def test_words_come_from_the_script_or_else_from_beside_the_file():
    script = "File,Text\nVO\\Anna\\1.wav,one\nben/1,two\nben/2,three\n4.m4a,four\n"
    beside = {"vo/anna/1.txt": "old", "vo/3.TXT": "\ufefffive", "vo/5.txt": "0.00\tX\n0.40\tX\n"}
    make(*(f"vo/{n}.wav" for n in "anna/1 anna/2 ben/1 3 4 5".split()), **beside, s=script)
    found = words_of("vo", prompts=Path("s"))
    expected = {"anna/1": "one", "anna/2": None, "ben/1": "two", "3": "five", "4": "four"}
    assert found == expected | {"5": None}
    assert words_of("vo/3.TXT", "vo/3.wav") == {"3": "five"}
    assert words_of("vo/3.wav", text="six") == {"3": "six"}
    make(**{"vo/3.txt": "3 is the name of this row"})
    assert words_of("vo/3.wav") == {"3": None}


def test_timings_beside_a_file_or_in_a_tree_of_labels_are_its_phones():
    labels = {"l/anna/1.lab": LABELS, "l/ben/1.tsv": TIMINGS.replace("m", "f"), "l/ben/1.txt": "?"}
    make("vo/anna/1.wav", "vo/ben/1.wav", "2.wav", **labels, **{"2.txt": TIMINGS})
    lines = find_lines([Path("vo")], Notices(), labels=Path("l"))
    lines += find_lines([Path("2.wav")], Notices())
    assert [line.read(Notices()).phones[0].name for line in lines] == ["m", "f", "m"]


def test_a_line_without_usable_words_is_animated_from_its_sound(cli):
    pytest.importorskip("pocketsphinx")
    script = "id,text\na,\nb,[laughs]\nc,こんにちは\n"
    make(*(f"vo/{n}.wav" for n in "abcd"), s=script, **{"vo/d.txt": "Hello".encode("utf-16")})
    result = cli("animate", "vo", "--prompts", "s", "-o", "out")
    assert result.status == 0 and "no words for a, d" in result.err
    assert "b is animated from its sound" in result.err and "c is animated" in result.err
    assert len({Path("out", name).read_text() for name in tree("out")}) == 1 < len(tree("out"))


def test_a_file_is_decoded_once(cli, monkeypatch):
    calls, decode = [], audio.decode
    monkeypatch.setattr(audio, "decode", lambda *given: calls.append(given) or decode(*given))
    make("a.wav")
    assert cli("animate", "a.wav", "-o", "a.html").status == 0 and len(calls) == 1


@pytest.mark.parametrize("name", ["a.wav", "a.lab", "a.tsv", "a.json"])
def test_a_dash_is_standard_input_or_output(cli, monkeypatch, name):
    timings = '[{"phone": "m", "start": 0, "end": 0.2}]'
    make("a.wav", **{"a.lab": LABELS, "a.tsv": TIMINGS, "a.json": timings})
    cli("animate", name, "-o", "cues.tsv")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
    result = cli("animate", "-", "-o", "-", "--format", "rhubarb-tsv")
    assert (result.status, result.out) == (0, Path("cues.tsv").read_text())
    assert not Path("-").exists()


@pytest.mark.parametrize(
    "text", ["phone,start,end\nm,0,0.2\naa,0.2,0.6\n", "u 1 0 0.2 M_B\nu 1 0.2 0.4 AA1_E\n"]
)
def test_a_table_or_a_ctm_may_come_through_standard_input(cli, monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = cli("animate", "-", "-o", "-", "--format", "rhubarb-tsv")
    assert result.out.split()[1::2] == ["A", "D", "X", "X"]


def test_every_utterance_of_a_ctm_is_a_line(cli):
    Path("all.ctm").write_text("u1 1 0 0.3 M_S\n../u2 1 0 0.3 F_S\n")
    assert cli("animate", "all.ctm", "-o", "out", "--format", "rhubarb-tsv").status == 0
    first = {path.name: path.read_text().split()[1] for path in Path("out").iterdir()}
    assert first == {"u1.tsv": "A", ".._u2.tsv": "G"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.lab -o w.json --format oculus", ".json contradicts the format oculus"),
        ("a.lab -o w.XML --format rhubarb-json", ".xml contradicts"),
        ("a.lab b.wav -o -", "2 utterances cannot go in one file"),
        ("b.wav -o b.txt --format rhubarb-tsv", "would replace this input"),
        ("a.lab - -o out", "the only input"),
        ("empty -o out", "no audio or timings"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(cli, arguments, message):
    make("b.wav", **{"a.lab": LABELS, "b.txt": "Hello", "empty/x.png": ""})
    before = tree(".")
    result = cli("animate", *arguments.split())
    assert result.status == 1 and message in result.err and tree(".") == before


def test_a_terminal_gets_a_progress_bar(cli, monkeypatch):
    make(**{f"vo/{number}.lab": LABELS for number in range(3)})
    monkeypatch.setattr("visemic.cli.console.REDRAW_SECONDS", 0)
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True, raising=False)
    assert "Animating [##########                    ] 1/3" in cli("animate", "vo", "-o", "o").err
