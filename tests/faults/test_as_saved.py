"""Every kind of text file, saved as people do, gives the clean result or a message naming it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from visemic.errors import VisemicError
from visemic.talker.htk.trained import load_tied_models
from visemic.talker.plan import Plan
from visemic.talker.settings import read_settings
from workshop import COMMANDS, TEXTS, results

HARMLESS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: f"\ufeff{text}",
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "no last newline": lambda text: text.rstrip("\n"),
    "tabs": lambda text: re.sub(r'("[^"]*")| ', lambda match: match[1] or "\t", text),
}
DOUBTFUL = {
    "decimal commas": lambda text: re.sub(r"(?<=\d)\.(?=\d)", ",", text),
    "semicolons": lambda text: re.sub(r"(?<=\w) (?=\w)", ";", text),
    "a title": lambda text: f"Exported by Anna, take 3\n{text}",
    "UTF-16": lambda text: text.encode("utf-16").decode("utf-8", "surrogateescape"),
}
ONE_MORE_CLASS = ("classes", "a title")
"""It cannot be told from a class of phones that never occur, and is as harmless."""
BINARY = re.compile(r".*\.(fea|wav|m4a|mp4|acc|npz|glb|vrm|png)|full|fea\.b")


def outcome(tool, command):
    shutil.rmtree("out")
    os.mkdir("out")
    result = tool(command)
    return result, (result.status, re.sub(r"Date: .*", "", result.out), results())


@pytest.mark.parametrize("command", [c for c in COMMANDS if not c.startswith("train")])
def test_each_text_file_of_each_tool(tool, command):
    _, clean = outcome(tool, command)
    wrong = []
    for path in (Path(name) for name in COMMANDS[command].split() if not BINARY.fullmatch(name)):
        text = path.read_text()
        for name, change in (HARMLESS | DOUBTFUL).items():
            path.write_bytes(change(text).encode("utf-8", "surrogateescape"))
            result, found = outcome(tool, command)
            is_named = re.search(f"{path.name}|Exported|MA;PEA", result.err + result.out)
            is_named = is_named or (path.name, name) == ONE_MORE_CLASS
            if found != clean and not (name in DOUBTFUL and is_named):
                wrong.append(f"{path}, {name}: {result.err}")
        path.write_text(text)
    assert not wrong, "\n".join(wrong)


def test_a_tied_list_that_is_cut_within_its_last_line_is_damaged(tool):
    path, models = Path("talker/tied.list"), Path("talker/7-complete/models.mmf")
    # A name that a cut turns into another model's, A.
    old = re.search(r'~h "(\w-A\+\w)"', models.read_text())[1]
    models.write_text(models.read_text().replace(f'~h "{old}"', '~h "A+1"'))
    rows = [line.split() for line in path.read_text().splitlines()]
    lines = ["A+1", *(f"{row[0]} {row[-1].replace(old, 'A+1')}" for row in rows if row != [old])]
    last = f"{old} A+1"
    before = "".join(f"{line}\n" for line in lines if line != last)
    for end in range(len(last)):
        path.write_text(before + last[:end])
        with pytest.raises(VisemicError, match="damaged"):
            load_tied_models(path.parent, "7-complete")
    path.write_text(f"{before}{last}\n")
    assert old in load_tied_models(path.parent, "7-complete").logical


def _without(folder, path, data):
    """A lattice's header records its network and dictionary, with _ for a space."""
    recorded = re.escape(f"{folder}/".replace(" ", "_").encode())
    return re.sub(rb"(?m)^(lmname=|vocab=)" + recorded, rb"\1", data) if ".lat" in path else data


def test_spaces_and_accents_in_paths(tool, tmp_path):
    folder = tmp_path / "prise d'été 2 [1]=ü"
    folder.symlink_to(".")
    for command, files in COMMANDS.items():
        _, clean = outcome(tool, command)
        paths = {*files.split(), "out", "corpus", "talker"} - {"0.fea", "packed.fea", "sound.wav"}
        name, *words = command.split()
        _, found = outcome(tool, [name, *(f"{folder}/{w}" if w in paths else w for w in words)])
        written = {path: _without(folder, path, data) for path, data in found[2].items()}
        assert (found[0], written) == (clean[0], clean[2]), command


def test_spaces_and_accents_in_the_names_of_clips(tool):
    assert tool("animate say.lab --talker talker -o out/before.csv").status == 0
    for path in Path("corpus").rglob("s00*"):
        path.rename(path.with_stem(f"{path.stem} prise d'été.2"))
    assert tool("train corpus --method triseme -o talker").status == 0
    assert tool("animate say.lab --talker talker -o out/after.csv").status == 0
    assert Path("out/after.csv").read_text() == Path("out/before.csv").read_text()


def test_spaces_and_accents_in_a_script_file(tool):
    command = "HERest -S train.scp -I phones.mlf -H hmm -M out list"
    _, clean = outcome(tool, command)
    Path("prise été").symlink_to(".")
    Path("train.scp").write_text("".join(f'"prise été/{n}.fea"\n' for n in range(4)))
    assert outcome(tool, command)[1] == clean


@pytest.mark.parametrize("command", [c for c in COMMANDS if " -e " in c or "say.lab" in c])
def test_label_times_in_seconds(tool, command):
    _, clean = outcome(tool, command)
    for path in (Path("phones.mlf"), Path("say.lab")):
        path.write_text(re.sub(r"\d{6,}", lambda m: str(int(m[0]) / 1e7), path.read_text()))
    result, found = outcome(tool, command)
    assert found == clean and "read as seconds" in result.err


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("mfcc.cfg", str.lower),
        ("proto", lambda text: re.sub("<.*?>", lambda match: match[0].lower(), text)),
        ("corpus/points/s000.csv", str.upper),
        ("say.lab", str.upper),
        ("say.csv", lambda text: text.replace("phones", "Phones")),
        ("fixes.csv", lambda text: text.upper().replace("FACE", "face")),
    ],
)
def test_other_letter_case(tool, name, change):
    command = next(command for command, files in COMMANDS.items() if name in files.split())
    _, clean = outcome(tool, command)
    Path(name).write_text(change(Path(name).read_text()))
    assert outcome(tool, command)[1] == clean


def test_settings(tool):
    path = Path("settings.toml")
    text, clean = path.read_text(), Plan.of(read_settings(path))
    for change in HARMLESS.values():
        path.write_bytes(change(text).encode())
        assert Plan.of(read_settings(path)) == clean
    for change in [DOUBTFUL["decimal commas"], DOUBTFUL["a title"], DOUBTFUL["UTF-16"], str.title]:
        path.write_bytes(change(text).encode("utf-8", "surrogateescape"))
        with pytest.raises(VisemicError):
            Plan.of(read_settings(path))


@pytest.mark.parametrize("time", ["timestamp", "Timecode"])
def test_a_title_above_a_trackers_export(tool, time):
    _, clean = outcome(tool, "import export.csv -o out")
    Path("export.csv").write_text("Take 3,,\n" + TEXTS["export.csv"].replace("time", time))
    assert outcome(tool, "import export.csv -o out")[1] == clean


def test_timings_that_lack_their_words(tool):
    Path("say.tsv").write_text("0.0\t0.25\n0.25\t0.5\n")
    assert "say.tsv: no row has a word" in tool("animate say.tsv --talker deep -o out").err


def test_a_transcript_in_a_windows_code_page(tool):
    pytest.importorskip("pocketsphinx")
    Path("say.txt").write_bytes("isn\u2019t".encode("cp1252"))
    assert "not UTF-8" in tool("align say.wav -o out").err
