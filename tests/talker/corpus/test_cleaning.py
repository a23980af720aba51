import shutil

import numpy as np
import pytest
import soundfile
import soxr

import visemic
from visemic.errors import VisemicError
from visemic.formats.points import read_points, write_points
from visemic.mouth.motion import Motion
from visemic.talker.corpus import Corpus
from visemic.talker.corpus.cleaning import Cleaning, clean
from visemic.talker.corpus.survey import check


def edit(corpus, name, change):
    path = corpus / "points" / f"{name}.csv"
    motion = read_points(path)
    write_points(path, change(motion) or motion)


def put(frames, value):
    return lambda motion: motion.values.__setitem__(frames, motion.values[frames] + value)


def cleaned(corpus, needs=("phones",)):
    files = Corpus(corpus)
    result = clean(files, files.names(), needs)
    faults = {(finding.name, finding.kind, finding.action) for finding in result.findings}
    return {clip.speech.name: clip for clip in result.clips}, faults


def test_a_clean_corpus_has_no_findings(synthetic_corpus):
    clips, faults = cleaned(synthetic_corpus)
    assert (len(clips), faults) == (24, set())


def test_each_planted_fault_is_found_and_dealt_with(corpus, synthetic_corpus):
    (corpus / "phones/s000.lab").unlink()
    (corpus / "audio/s001.wav").unlink()
    (corpus / "points/s002.csv").write_text("time,a\n0,x\n")
    edit(corpus, "s003", put(slice(20, 22), np.nan))
    edit(corpus, "s004", put(slice(35, 45), np.nan))
    edit(corpus, "s005", put(40, 25))
    edit(corpus, "s006", lambda motion: motion._replace(times=motion.times * 2))
    edit(corpus, "s007", lambda motion: motion.at(motion.times - 0.1)._replace(times=motion.times))
    edit(corpus, "s008", lambda motion: motion._replace(values=motion.values[::-1]))
    edit(corpus, "s009", lambda motion: Motion(("jaw",), motion.times, motion.values[:, :1]))
    edit(corpus, "s010", put(slice(None), np.nan))
    clips, faults = cleaned(corpus)
    assert faults == {
        ("s000", "unpaired", "left out"),
        ("s001", "unpaired", "kept"),
        ("s002", "unreadable", "left out"),
        ("s003", "lost frames", "filled in"),
        ("s004", "lost frames", "cut"),
        ("s005", "tracking jumps", "cut"),
        ("s006", "length", "left out"),
        ("s007", "out of step", "shifted"),
        ("s008", "mismatch", "left out"),
        ("s009", "columns", "left out"),
        ("s010", "lost frames", "left out"),
    }
    assert all(clip.mouth.tracked.all() for clip in clips.values())
    truth = cleaned(synthetic_corpus)[0]
    moved = truth["s007"].mouth.times[-1] - clips["s007"].mouth.times[-1]
    assert moved == pytest.approx(0.1, abs=0.011)  # offsets are found in steps of 10 ms

    before, after, whole = clips["s004~1"].speech, clips["s004~2"].speech, truth["s004"]
    assert before.duration <= 35 / 30 and after.start >= 45 / 30
    assert after.phones[0].start == 0 and after.phones[-1].end == after.duration
    expected = whole.mouth.at(clips["s004~2"].mouth.times + after.start).values
    np.testing.assert_allclose(clips["s004~2"].mouth.values[1:], expected[1:], atol=1e-3)
    first = round(after.start * 16000)
    np.testing.assert_array_equal(after.samples(16000), whole.speech.samples(16000)[first:])


def test_speech_after_labels_that_were_cut_short_is_not_taken_for_silence(corpus):
    for path in sorted((corpus / "points").iterdir())[5:]:  # too few are left to compare
        path.unlink()
    for name, kept in [("s003", 4), ("s004", -1)]:  # s004 only lacks its last pause
        path = corpus / f"phones/{name}.lab"
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:kept]))
    clips, faults = cleaned(corpus)
    assert {fault for fault in faults if fault[1] != "unpaired"} == {("s003", "length", "cut")}
    end = int((corpus / "phones/s003.lab").read_text().split()[-2]) / 1e7
    assert clips["s003"].speech.duration == pytest.approx(end)


def test_an_offset_that_every_clip_shares_is_removed(corpus, synthetic_corpus):
    for name in Corpus(corpus).names():
        edit(
            corpus, name, lambda motion: motion.at(motion.times - 0.2)._replace(times=motion.times)
        )
    clips, faults = cleaned(corpus)
    assert faults == {("(all)", "out of step", "shifted")}
    moved = cleaned(synthetic_corpus)[0]["s000"].mouth.times[-1] - clips["s000"].mouth.times[-1]
    assert moved == pytest.approx(0.2, abs=0.011)


def test_without_phones_the_audio_shows_an_offset(corpus):
    shutil.rmtree(corpus / "phones")
    edit(corpus, "s007", lambda motion: motion.at(motion.times + 0.1)._replace(times=motion.times))
    assert ("s007", "out of step", "shifted") in cleaned(corpus, needs=("audio",))[1]


def test_labels_in_an_mlf_and_audio_of_any_shape(corpus, synthetic_corpus):
    entries = [f'"*/{path.name}"\n{path.read_text()}.\n' for path in (corpus / "phones").iterdir()]
    shutil.rmtree(corpus / "phones")
    (corpus / "phones.mlf").write_text("#!MLF!#\n" + "".join(entries))
    samples = soxr.resample(soundfile.read(corpus / "audio/s000.wav")[0], 16000, 44100)
    (corpus / "audio/s000.wav").unlink()
    soundfile.write(corpus / "audio/s000.FLAC", np.c_[samples, samples], 44100, format="FLAC")
    got, expected = (cleaned(folder)[0]["s000"].speech for folder in (corpus, synthetic_corpus))
    assert got.phones[:-1] == expected.phones[:-1]
    assert np.corrcoef(got.samples(8000), expected.samples(8000))[0, 1] > 0.999


def test_the_command_reports_faults_and_coverage(corpus, cli):
    edit(corpus, "s003", put(slice(20, 22), np.nan))
    (corpus / "few.txt").write_text("points/s003.csv\n")
    result = cli("check", corpus, "--list", corpus / "few.txt")
    assert result.status == 0
    for words in ("s003  lost frames", "2, the first at 0.67 s", "1 of 1", "stand-in", "Trisemes"):
        assert words in result.out
    (corpus / "few.txt").write_text("s03\n")
    assert "has no s03 (nearest: s0" in cli("check", corpus, "--list", corpus / "few.txt").err
    assert "no points files" in cli("check", corpus / "audio").err


def test_grids_known_faults_are_found_and_few_other_clips_are_lost(shared):
    grid = shared / "data/grid-s1"
    key = dict(line.split("\t")[:2] for line in (grid / "faults.tsv").read_text().splitlines())
    findings = check(grid).cleaned.findings
    harmful = {name for name in key if key[name] in ("no-face", "offset", "mismatch", "smeared")}
    missed = harmful - {finding.name for finding in findings}
    assert missed <= {"lgiz5a"}  # it fits poorly, but not poorly enough to be left out
    others = [finding for finding in findings if finding.name not in key]
    assert sum(finding.action == "left out" for finding in others) <= 3
    # The key lists offsets from 60 ms, and we from 50.
    assert sum("are 50 ms" not in finding.detail for finding in others) <= 8


def rename(corpus, name, new):
    for path in list(corpus.glob(f"*/{name}.*")):
        path.rename(path.with_stem(new))


def test_odd_names_of_clips_and_channels_train_or_are_explained(corpus, tmp_path):
    names = ["Zoé's \\take", "latin-1 \udce9"]
    for name in Corpus(corpus).names():
        edit(corpus, name, lambda m: Motion(("L\udce4cheln", "b"), m.times, m.values[:, [31, 11]]))
    for number, name in enumerate(names):
        rename(corpus, f"s00{number}", name)
    made = visemic.train(corpus, tmp_path / "t", method="triseme", passes=1, poorest_fit=0).manifest
    assert {*names} < {*made.clips} and made.columns[0] == "L\udce4cheln"
    rename(corpus, "s005", '5" tape')
    with pytest.raises(VisemicError, match=r'double quote.*5" tape'):
        visemic.train(corpus, tmp_path / "t", method="triseme", poorest_fit=0)


def test_a_piece_does_not_take_another_clips_name(corpus):
    edit(corpus, "s004", put(slice(35, 45), np.nan))
    rename(corpus, "s001", "s004~1")
    with pytest.raises(VisemicError, match="need the names s004~1"):
        cleaned(corpus)


def test_a_clip_with_no_frame_in_its_speech_is_left_out(corpus):
    edit(corpus, "s001", lambda m: Motion(m.columns, m.times[-4:] + 0.2, m.values[-4:]))
    files = Corpus(corpus)
    result = clean(files, files.names(), settings=Cleaning(longest_gap=100))
    assert ("s001", "no speech") in [finding[:2] for finding in result.findings]
    assert "s001" not in result.clips.recordings


def test_a_lone_frame_is_left_out(tmp_path):
    (tmp_path / "points").mkdir()
    (tmp_path / "points/a.csv").write_text("time,jaw\n0,1\n")
    assert cleaned(tmp_path, ()) == ({}, {("a", "lost frames", "left out")})


def test_channels_in_another_order_are_put_in_the_usual_one(corpus):
    for name in Corpus(corpus).names():
        edit(corpus, name, lambda m: Motion(("a", "b"), m.times, m.values[:, [31, 11]]))
    before = cleaned(corpus)
    edit(corpus, "s003", lambda motion: motion.select(["b", "a"]))
    after = cleaned(corpus)
    assert after[1] == before[1]
    np.testing.assert_equal(after[0]["s003"].mouth, before[0]["s003"].mouth)
