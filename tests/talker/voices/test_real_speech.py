import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr

import visemic
from notices import Notices
from visemic.formats.phones import read_phones
from visemic.formats.points import read_points
from visemic.formats.prompts import read_prompts
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.talker.animation.inputs import read_inputs, speech_from
from visemic.talker.speech import sound_duration, speech_of
from visemic.talker.voices import text_search
from visemic.talker.voices.transcriber import Transcriber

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


def test_a_corrected_transcript_dictionary_or_recording_is_aligned_again(recordings, tmp_path):
    corpus, (first, second, third) = tmp_path / "corpus", recordings
    visemic.align(corpus)
    assert not visemic.align(corpus) and not visemic.align(corpus, recognise=True)
    right = first.with_suffix(".txt").read_text()
    (corpus / f"phones/{third.stem}.lab").write_text("corrected")
    for text in ("how strange", right):
        for path in (first, third):
            path.with_suffix(".txt").write_text(text)
        assert list(visemic.align(corpus)) == [first.stem]
    shutil.copy(first, second)
    assert list(visemic.align(corpus)) == [second.stem]
    (corpus / "dict").write_text(f"{right.split()[0]} m aa\n")
    assert first.stem in visemic.align(corpus)


def test_a_missing_transcript_is_named_before_anything_is_written(cli, recordings, tmp_path):
    recordings[1].with_suffix(".txt").unlink()
    assert f"no transcript for {recordings[1].stem}" in cli("align", "corpus").err
    assert not (tmp_path / "corpus/phones").exists()
    assert "3 clips" in cli("align", "corpus", "--recognise").out


def test_labels_are_replaced_unless_someone_changed_them(cli, recordings, tmp_path):
    cli("align", *recordings, "-o", "out")
    first, second, _ = sorted((tmp_path / "out/words").iterdir())
    for path in (first, tmp_path / "out/phones" / first.name):
        path.write_text("corrected")
    before = second.read_text()
    recordings[1].with_suffix(".txt").write_text("how strange")
    assert f"words/{first.name}" in cli("align", *recordings, "-o", "out").err
    assert (first.read_text(), second.read_text() != before) == ("corrected", True)


@pytest.fixture(scope="module")
def take(grid, sentences, tmp_path_factory):
    """Six sentences in a row, and when each starts."""
    sounds = [soundfile.read(grid / f"audio/{name}.flac")[0] for name in list(sentences)[:6]]
    path = tmp_path_factory.mktemp("take") / "take.wav"
    soundfile.write(path, np.concatenate(sounds), 16000)
    return path, np.cumsum([0, *map(len, sounds)]) / 16000


OTHER = "we should have gone home much earlier"


@pytest.mark.parametrize(
    ("script", "misfits"),
    [
        ([0, 1, 2, 3, 4, 5], []),
        ([0, 2, 3, 4, 5], [(1, "")]),
        ([1, 2, 3, 4], [(0, ""), (5, "")]),
        ([OTHER, 0, 1, 2, OTHER, 3, 4, 5, OTHER], [(None, OTHER)] * 3),
        ([0, 1, 2, OTHER, 4, 5], [(3, OTHER)]),
    ],
    ids=["right", "omitted", "ad libs", "extra", "replaced"],
)
def test_what_fits_is_timed_and_the_rest_named(grid, sentences, take, monkeypatch, script, misfits):
    monkeypatch.setattr(text_search, "_BEHIND", 20)  # so that the band has to move
    monkeypatch.setattr(text_search, "_AHEAD", 28)
    (path, starts), names, heard = take, list(sentences), Notices()
    text = ". ".join(sentences[names[i]] if isinstance(i, int) else i for i in script)
    found = visemic.align(path, text=text, dictionary=grid / "dict", reporter=heard)["take"]
    said = [i for i in script if isinstance(i, int)]
    known = [(w.name, starts[i] + w.end) for i in said for w in reference(grid, "words", names[i])]
    assert [word.name for word in spoken(found.words)] == [name for name, _ in known]
    errors = np.abs(np.subtract([w.end for w in spoken(found.words)], [end for _, end in known]))
    assert np.mean(errors < 0.05) > 0.8
    assert len(heard.said) == bool(misfits)
    for misfit, (sentence, missing) in zip(found.misfits, misfits, strict=True):
        assert (misfit.has_speech, " ".join(misfit.missing)) == (sentence is not None, missing)
        assert f"{misfit.start:.2f}" in heard.said[0]
        if misfit.has_speech:
            assert starts[sentence] - 0.5 < misfit.start < misfit.end < starts[sentence + 1] + 0.5
            assert sum(misfit.start <= p.start < misfit.end for p in spoken(found.phones)) > 8


def test_a_wrong_transcript_is_named_and_places_no_word(recordings):
    for path in recordings:
        (found,) = visemic.align(path, text="thank you very much").values()
        assert not spoken(found.words)
        assert [misfit.missing for misfit in found.misfits] == [("thank", "you", "very", "much")]


@pytest.mark.parametrize(("speed", "silence"), [(1.5, 0), (1, 8)])
def test_a_high_voice_and_a_long_silence_move_no_word(grid, sentences, tmp_path, speed, silence):
    name, text = next(iter(sentences.items()))
    sound = soxr.resample(soundfile.read(grid / f"audio/{name}.flac")[0], speed, 1)
    soundfile.write(tmp_path / "a.wav", np.pad(sound / 2, (16000 * silence, 0)), 16000)
    found = visemic.align(tmp_path / "a.wav", text=text)["a"]
    known = [silence + word.end / speed for word in reference(grid, "words", name)]
    assert not found.misfits
    np.testing.assert_allclose([word.end for word in spoken(found.words)], known, atol=0.08)


def test_subtitles_with_their_audio_are_aligned(recordings, tmp_path):
    text = recordings[0].with_suffix(".txt").read_text()
    (tmp_path / "a.srt").write_text(f"1\n00:00:00,000 --> 00:00:02,900\n{text}")
    speech = speech_from(recordings[0], None, tmp_path / "a.srt", Notices())
    found = Transcriber().transcribe(speech, Notices())
    assert found == visemic.align(recordings[0], text=text)[speech.name].phones


def test_threads_share_a_transcriber_and_need_no_temporary_folder(recordings, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    transcriber, speeches = Transcriber(), read_inputs(recordings)
    speeches += [s._replace(text=s.sound.with_suffix(".txt").read_text()) for s in speeches]
    alone = [transcriber.transcribe(speech, Notices()) for speech in speeches]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda s: transcriber.transcribe(s, Notices()), speeches)) == alone
    assert [len(found) > 3 for found in alone] == [False] * 3 + [True] * 3


@pytest.mark.parametrize(("with_text", "least"), [(True, 0.83), (False, 0.75)])
def test_the_shipped_talker_follows_the_tracked_lips(grid, sentences, with_text, least):
    talker, layout, pairs = visemic.load(), LipLayout(20, 20), []
    for name, text in sentences.items():
        made = talker.animate(grid / f"audio/{name}.flac", text=text if with_text else None).motion
        phones = reference(grid, "phones", name)
        times = np.arange(phones[0].start, phones[-1].end, 0.04)
        tracked = mouth_of(read_points(grid / f"points/{name}.csv"))
        pairs.append([layout.opening(motion.at(times).values) for motion in (made, tracked)])
    assert np.corrcoef(np.concatenate(pairs, axis=1))[0, 1] > least


def test_a_wrong_text_leaves_the_lips_to_the_sound(recordings):
    talker = visemic.load()
    for path in recordings:
        told, heard = (talker.animate(path, text=text).motion for text in (OTHER, None))
        np.testing.assert_array_equal(told.values, heard.values)


def test_labels_move_the_lips_only_if_they_fit_and_are_known(grid, recordings):
    talker, path = visemic.load(), recordings[0]
    right = read_phones(grid / f"phones/{path.stem}.lab")[path.stem]
    wrong = [phone if phone.silent else phone._replace(name="m") for phone in right]
    foreign = [right[0], right[1]._replace(name="!click"), *right[2:]]
    guided, *heard = (
        talker.animate(speech_of("a", phones, path, sound_duration(path))).motion.values
        for phones in (right, wrong, foreign)
    )
    np.testing.assert_array_equal(*heard)
    assert np.abs(guided - heard[0]).max() > 0.5


def test_text_that_cannot_fit_gives_way_to_recognition(recordings):
    talker, heard = visemic.load(), Notices()
    animation = talker.animate(recordings[0], text="too many words " * 20, reporter=heard)
    assert animation.phones == talker.animate(recordings[0]).phones
    assert "recognised instead" in heard.said[0]


def test_an_interrupted_alignment_keeps_the_finished_clips(recordings, tmp_path):
    class Interrupting(Notices):
        def progress(self, step, done, total):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        visemic.align(tmp_path / "corpus", reporter=Interrupting())
    assert list(visemic.align(tmp_path / "corpus")) == [path.stem for path in recordings[1:]]
