import shutil

import numpy as np
import pytest
import soundfile

import visemic
from notices import Notices
from visemic.formats.phones import read_phones
from visemic.formats.points import read_points
from visemic.formats.prompts import read_prompts
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.talker.voices import aligner

pytest.importorskip("pocketsphinx")


@pytest.fixture(scope="module")
def grid(shared):
    return shared / "data/grid-s1"


@pytest.fixture(scope="module")
def sentences(grid):
    prompts = read_prompts(grid / "prompts.txt")
    return {name: prompts[name] for name in (grid / "lists/valid.txt").read_text().split()[::6]}


@pytest.fixture
def recordings(grid, sentences, tmp_path):
    """A corpus with three sentences, each with its transcript beside it."""
    (tmp_path / "corpus/audio").mkdir(parents=True)
    for name, text in list(sentences.items())[:3]:
        shutil.copy(grid / f"audio/{name}.flac", tmp_path / "corpus/audio")
        (tmp_path / f"corpus/audio/{name}.txt").write_text(f"{text.capitalize()}.\r\n")
    shutil.copy(grid / "dict", tmp_path / "corpus")
    return sorted((tmp_path / "corpus/audio").glob("*.flac"))


def spoken(labels):
    return [label for label in labels if not label.silent]


def reference(grid, kind, name):
    return spoken(read_phones(grid / kind / f"{name}.lab")[name])


def test_a_corpus_gets_labels_and_keeps_them(cli, grid, recordings, tmp_path):
    assert "3 clips" in cli("align", "corpus").out
    for kind in ("phones", "words"):
        found, known = (
            [label for path in recordings for label in reference(corpus, kind, path.stem)]
            for corpus in (tmp_path / "corpus", grid)
        )
        assert [label.name for label in found] == [label.name for label in known]
        assert (
            np.mean([abs(a.end - b.end) < 0.025 for a, b in zip(found, known, strict=True)]) > 0.8
        )
    first, second, _ = sorted((tmp_path / "corpus/phones").iterdir())
    first.write_text("corrected")
    second.unlink()
    assert "1 clip in" in cli("align", "corpus").out
    assert (first.read_text(), second.exists()) == ("corrected", True)


def test_every_failure_is_named_and_the_rest_is_written(cli, recordings, tmp_path):
    recordings[0].with_suffix(".txt").write_text("far too many words " * 20)
    recordings[1].with_suffix(".txt").unlink()
    assert f"no transcript for {recordings[1].stem}" in cli("align", "corpus").err
    assert not (tmp_path / "corpus/phones").exists()
    result = cli("align", recordings[0], recordings[2], "-o", "out")
    assert (result.status, f"{recordings[0].stem} (its words need over" in result.err) == (1, True)
    assert [path.stem for path in (tmp_path / "out/phones").iterdir()] == [recordings[2].stem]
    assert "3 clips" in cli("align", "corpus", "--recognise").out


@pytest.mark.parametrize("windows", ["followed", "astray"])
def test_a_long_take_is_aligned_in_pieces(grid, sentences, tmp_path, monkeypatch, windows):
    monkeypatch.setattr(aligner, "_REACH", 300)  # too short to hold two sure words, at first
    monkeypatch.setattr(aligner, "_UNSURE", 200)
    early, passed = aligner.Aligner._early_spans, []

    def watched(*given):
        spans, start = early(*given)
        passed.append(len(spans))
        return (spans[:1] if windows == "astray" else spans), start

    monkeypatch.setattr(aligner.Aligner, "_early_spans", watched)
    sounds = [soundfile.read(grid / f"audio/{name}.flac")[0] for name in sentences]
    soundfile.write(tmp_path / "take.wav", np.concatenate(sounds), 16000)
    starts = np.cumsum([0, *map(len, sounds[:-1])]) / 16000
    text = " ".join(sentences.values())
    words = visemic.align(tmp_path / "take.wav", text=text, dictionary=grid / "dict")["take"].words
    ends = [
        start + word.end
        for name, start in zip(sentences, starts, strict=True)
        for word in reference(grid, "words", name)
    ]
    assert " ".join(word.name for word in spoken(words)) == text
    assert np.mean(np.abs([word.end for word in spoken(words)] - np.array(ends)) < 0.05) > 0.85
    assert passed[0] > 40
    heard = Notices()
    visemic.align(tmp_path / "take.wav", text=text[:3], reporter=heard)
    assert "is the transcript whole?" in heard.said[0]


@pytest.mark.parametrize(("with_text", "least"), [(True, 0.83), (False, 0.62)])
def test_the_shipped_talker_follows_the_tracked_lips(grid, sentences, with_text, least):
    talker, layout, pairs = visemic.load(), LipLayout(20, 20), []
    for name, text in sentences.items():
        made = talker.animate(grid / f"audio/{name}.flac", text=text if with_text else None).motion
        phones = reference(grid, "phones", name)
        times = np.arange(phones[0].start, phones[-1].end, 0.04)
        tracked = mouth_of(read_points(grid / f"points/{name}.csv"))
        pairs.append([layout.opening(motion.at(times).values) for motion in (made, tracked)])
    assert np.corrcoef(np.concatenate(pairs, axis=1))[0, 1] > least


def test_text_that_cannot_fit_gives_way_to_recognition(recordings):
    talker, heard = visemic.load(), Notices()
    animation = talker.animate(recordings[0], text="too many words " * 20, reporter=heard)
    assert animation.phones == talker.animate(recordings[0]).phones
    assert "the text is not used" in heard.said[0]


def test_an_interrupted_alignment_keeps_the_finished_clips(recordings, tmp_path):
    class Interrupting(Notices):
        def progress(self, step, done, total):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        visemic.align(tmp_path / "corpus", reporter=Interrupting())
    assert list(visemic.align(tmp_path / "corpus")) == [path.stem for path in recordings[1:]]
