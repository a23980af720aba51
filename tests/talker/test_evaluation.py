import base64
import json
import re
import runpy
import shutil

import numpy as np
import pytest

import visemic
from visemic.errors import VisemicError
from visemic.formats.points import read_points, write_points
from visemic.mouth.contours import mouth_of
from visemic.mouth.distances import to_distances
from visemic.mouth.motion import Motion
from visemic.talker.corpus import Corpus
from visemic.talker.demo.synthetic import LAYOUT
from visemic.talker.evaluation.intervals import Estimate, resamplings
from visemic.talker.evaluation.verdict import verdict
from visemic.talker.method import Generated
from visemic.talker.talker import Talker
from visemic.talker.triseme.gaps import fill_unseen

HELD_OUT = [f"s{number:03d}" for number in range(18, 24)]


@pytest.fixture(scope="module")
def held_out(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "test.txt"
    path.write_text("\n".join(HELD_OUT))
    return path


@pytest.fixture(scope="module")
def talker(synthetic_corpus, held_out):
    return visemic.train(synthetic_corpus, held_out.parent / "a", method="triseme", valid=held_out)


def lose(corpus, name, frames):
    points = read_points(corpus / "points" / f"{name}.csv")
    points.values[frames] = np.nan
    write_points(corpus / "points" / f"{name}.csv", points)


def values(scores):
    return {name: estimate.value for name, estimate in scores.items()}


class Mimic:
    """A method that gives back the tracked motion, changed, and notes what it was given."""

    takes, any_voice, press = frozenset(["audio", "phones"]), True, 0

    def __init__(self, corpus, change):
        self.corpus, self.change, self.given = corpus, change, set()

    def knows(self, speech):
        return True

    def generate(self, speech, reporter):
        self.given.add((bool(speech.sound), bool(speech.phones)))
        tracked = mouth_of(Corpus(self.corpus).read(speech.name).points)
        return Generated(self.change(tracked.values), 30)


def mimic(talker, corpus, name, change=lambda lips: lips):
    return Talker(talker.folder.parent / name, talker.manifest, Mimic(corpus, change))


def assert_equal_to_the_scorer(shared, talker, corpus, list_file, folder):
    names = list_file.read_text().split()
    for name in names:
        visemic.save(talker.animate(corpus / "phones" / f"{name}.lab"), folder / f"{name}.csv")
    expected = runpy.run_path(shared / "tools/score_lips.py")["score"](corpus, names, folder)
    (found, _) = visemic.evaluate(talker, corpus, list_file=list_file).scores.values()
    assert len(expected) == 6
    assert {name: found[name].value for name in expected} == pytest.approx(expected, abs=5.1e-4)


def test_the_measures_equal_the_scorers_on_grid(shared, tmp_path):
    grid = shared / "data/grid-s1"
    small = grid / "lists/train-small.txt"
    talker = visemic.train(grid, tmp_path / "t", method="triseme", preset="paper", list_file=small)
    assert_equal_to_the_scorer(shared, talker, grid, grid / "lists/valid.txt", tmp_path)


def test_the_measures_equal_the_scorers_with_lost_frames(
    shared, talker, corpus, held_out, tmp_path
):
    lose(corpus, "s018", slice(20, 50))
    lose(corpus, "s019", slice(None, None, 3))
    assert_equal_to_the_scorer(shared, talker, corpus, held_out, tmp_path)


def test_other_faces_are_scored_as_by_the_scorer(shared, tmp_path):
    many, list_file = shared / "data/many-voices", tmp_path / "list"
    names = (many / "lists/valid.txt").read_text().split()[2:8]
    list_file.write_text("\n".join(names))
    for name in names:
        visemic.save(visemic.load().animate(many / f"audio/{name}.flac"), tmp_path / f"{name}.csv")
    expected = runpy.run_path(shared / "tools/score_voices.py")["score"](many, names, tmp_path)
    found = visemic.evaluate("built-in", many, list_file=list_file)
    assert values(found.scores["built-in"]) == pytest.approx(expected, abs=5.1e-4)
    assert "scored as other people's faces" in found.notes[0]


def test_the_size_of_a_face_does_not_count_against_it(
    talker, synthetic_corpus, corpus, held_out, tmp_path
):
    lose(corpus, "s018", slice(20, 50))
    changes = {"huge": lambda lips: 3 * lips, "flat": lambda lips: lips * np.tile([1, 0.5], 40)}
    talkers = [mimic(talker, synthetic_corpus, *change) for change in changes.items()]
    found = visemic.evaluate(talkers, corpus, tmp_path / "r", list_file=held_out, other_faces=True)
    ideal = {"open_r": 1, "width_r": 1, "range": 1, "closure": 1, "false_closure": 0}
    assert values(found.scores["huge"]) == pytest.approx(ideal, abs=0.02)
    assert found.scores["flat"]["range"].value == pytest.approx(0.5, abs=0.01)
    assert "usual widths of each mouth" in (tmp_path / "r/report.html").read_text()
    with pytest.raises(VisemicError, match="Leave out `fill_unseen` and `closed`"):
        visemic.evaluate(talker, corpus, other_faces=True, closed=2)
    with pytest.raises(VisemicError, match="Leave out `closed`"):
        visemic.evaluate(talker, corpus, list_file=held_out, fill_unseen=True, closed=2)


def test_known_distortions_give_known_measures(talker, synthetic_corpus, held_out):
    def flattened(lips):
        return lips * np.tile([1, 0.5], 40)

    def ajar(lips):
        return lips + 3 * (np.arange(80) == LAYOUT.columns.index("inner15_y"))

    talkers = [mimic(talker, synthetic_corpus, f.__name__, f) for f in (flattened, ajar)]
    scores = visemic.evaluate(talkers, synthetic_corpus, list_file=held_out).scores
    expected = {"open_r": 1, "width_r": 1, "range": 0.5, "roughness": 0.5, "closure": 1}
    found = values(scores["flattened"])
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.01)
    assert scores["ajar"]["rmse_px"].value == pytest.approx(3 / 40**0.5, abs=0.002)
    assert scores["ajar"]["closure"].value == 0
    assert scores["still mouth"]["open_r"] == Estimate(None)
    lenient = visemic.evaluate(talkers[1], synthetic_corpus, list_file=held_out, closed=4.5)
    assert lenient.scores["ajar"]["closure"].value > 0.5


def test_pairing_shows_a_difference_that_separate_intervals_hide(talker, corpus, held_out):
    def off_by(scale):
        return lambda lips: lips * (1 + scale * (len(lips) % 7))

    talkers = [
        mimic(talker, corpus, "a", off_by(0.0100)),
        mimic(talker, corpus, "b", off_by(0.0105)),
    ]
    evaluation = visemic.evaluate(talkers, corpus, list_file=held_out)
    first, second = (evaluation.scores[name]["rmse_px"] for name in "ab")
    difference = evaluation.differences["a", "b"]["rmse_px"]
    assert first.low < second.value < first.high
    assert difference.value == pytest.approx(first.value - second.value)
    assert difference.high < 0 and difference.excludes_zero


def test_the_verdict_says_who_is_better_and_how_surely(talker, corpus, held_out, tmp_path):
    def said(list_file=held_out, **changes):
        talkers = [mimic(talker, corpus, name, change) for name, change in changes.items()]
        return verdict(visemic.evaluate(talkers, corpus, list_file=list_file))

    def ajar(lips):
        return lips + 3 * (np.arange(80) == LAYOUT.columns.index("inner15_y"))

    def off_in(remainder):
        return lambda lips: lips * (1.05 if len(lips) % 2 == remainder else 1)

    first, second = said(wide=lambda lips: lips * np.tile([1.2, 1], 40), ajar=ajar)
    assert first.startswith("ajar (from audio) beats wide (from audio): rmse_px is 0.47")
    assert "is certain at the 95% level. However, wide does clearly better on closure" in first
    assert second.startswith("ajar (from audio) beats the baseline (still mouth)")
    assert said(huge=lambda lips: 3 * lips)[0].startswith("the baseline (still mouth) beats huge")
    assert "other sentences could reverse it" in said(a=off_in(0), b=off_in(1))[0]
    assert "cannot be told apart" in said(a=ajar, b=ajar)[0]
    (tmp_path / "two").write_text("s020 s021")
    assert "not certain: that takes at least 5" in said(tmp_path / "two", a=ajar)[0]


def test_the_interval_of_a_mean_is_the_textbook_one():
    sample = np.random.default_rng(1).normal(size=400)
    value, low, high = Estimate.of(resamplings(400) @ sample / 400)
    assert value == pytest.approx(sample.mean())
    assert [value - low, high - value] == pytest.approx([1.96 * sample.std() / 20] * 2, rel=0.08)
    assert Estimate.of(resamplings(4) @ sample[:4]).low is None


@pytest.mark.parametrize(
    ("inputs", "labels", "given"),
    [
        ((), ["m"], {(True, False)}),
        ("phones", ["m"], {(False, True)}),
        (["audio", "both"], ["m (audio)", "m (both)"], {(True, False), (True, True)}),
    ],
)
def test_a_talker_gets_only_the_chosen_input(
    talker, synthetic_corpus, held_out, inputs, labels, given
):
    both = mimic(talker, synthetic_corpus, "m")
    found = visemic.evaluate([both, talker], synthetic_corpus, list_file=held_out, inputs=inputs)
    assert list(found.scores) == [*labels, "a", "still mouth"]
    assert both.method.given == given


def test_phones_drive_it_where_the_corpus_has_no_audio(talker, corpus, held_out):
    shutil.rmtree(corpus / "audio")
    both = mimic(talker, corpus, "m")
    visemic.evaluate(both, corpus, list_file=held_out)
    assert both.method.given == {(False, True)}
    with pytest.raises(VisemicError, match="there is no audio/s018, audio/s019"):
        visemic.evaluate(both, corpus, list_file=held_out, inputs="audio")


def test_a_corpus_without_phones_is_scored_on_every_frame(talker, corpus, held_out, tmp_path):
    shutil.rmtree(corpus / "phones")
    found = visemic.evaluate(mimic(talker, corpus, "m"), corpus, tmp_path / "r", list_file=held_out)
    assert all(sentence.scored.all() for sentence in found.sentences)
    assert found.scores["m"]["closure"].value is None and found.scores["m"]["open_r"].value > 0.99


def test_the_report(cli, talker, corpus, held_out, tmp_path):
    name = "_<img src=x> $a^$ 口"
    shutil.copytree(talker.folder, name)
    lose(corpus, "s018", slice(None))
    lose(corpus, "s019", slice(30, 40))
    (tmp_path / "list").write_text("s000\n" + held_out.read_text())
    result = cli("evaluate", talker.folder, name, "--corpus", corpus, "--list", "list", "-o", "r")
    assert result.status == 0
    assert "frames during the speech: s018" in result.err and "lost frames: s019" in result.err
    assert "was trained on 1 of the 6 sentences" in result.err

    page = (tmp_path / "r/report.html").read_text()
    sources = re.findall(r'<img src="([^"]*)"', page)
    assert len(sources) == page.count("<img") == 1 + 3 + 3 * 2
    assert "http" not in page and "<script" not in page
    drawn = base64.b64decode(sources[1].removeprefix("data:image/svg+xml;base64,")).decode()
    assert "_&lt;img src=x&gt; $a^$ 口" in drawn

    figures = json.loads((tmp_path / "r/figures.json").read_text())
    first, _, still = figures["results"]
    assert result.out.splitlines()[:2] == figures["verdict"]
    assert (figures["closed"], first["input"]) == (1, "phones")
    assert str(tmp_path.parent) not in page + json.dumps(figures)
    error = first["measures"]["rmse_px"]
    assert error["low"] < error["value"] < error["high"] < still["measures"]["rmse_px"]["low"]
    assert f"{error['value']:.3f}" in page and f"{error['value']:.3f}" in result.out
    assert figures["differences"][0]["measures"]["rmse_px"] == {"value": 0, "low": 0, "high": 0}
    assert len(first["mse_by_feature"]) == len(figures["features"]) == 26

    row = figures["segments"][3]
    made = talker.animate(corpus / "phones/s000.lab").motion.at(row["times"])
    tracked = mouth_of(read_points(corpus / "points/s000.csv")).at(row["times"])
    errors = to_distances(mouth_of(made).values, LAYOUT) - to_distances(tracked.values, LAYOUT)
    np.testing.assert_allclose(row["mse"]["a"], (errors**2).mean(axis=1), rtol=1e-3)


def test_filling_scores_only_the_gaps_beside_straight_lines(talker, corpus, held_out, tmp_path):
    lose(corpus, "s019", slice(30, 40))
    found = visemic.evaluate(talker, corpus, tmp_path / "r", list_file=held_out, fill_unseen=True)
    recordings = map(Corpus(corpus).read, HELD_OUT)
    gaps = [gap for one in recordings for gap in fill_unseen(talker, one, alone=True).gaps]
    for label, part in (("a", "generated"), ("straight lines", "straight")):
        errors = np.concatenate([getattr(gap, part) - gap.recorded for gap in gaps]) ** 2
        assert values(found.scores[label]) == pytest.approx(
            {"feature_mse": np.nanmean(errors)}, rel=0.03
        )
    assert found.differences["a", "straight lines"]["feature_mse"].high < 0
    assert f"{len(found.segments)} trisemes that" in (tmp_path / "r/report.html").read_text()


def test_named_channels(corpus, held_out, tmp_path):
    for path in (corpus / "points").iterdir():
        _, times, lips = mouth_of(read_points(path))
        channels = [LAYOUT.opening(lips) / 20, LAYOUT.width(lips) / 50, np.full(len(lips), 0.3)]
        write_points(path, Motion(("jaw", "smile", "brow"), times, np.column_stack(channels)))
    lose(corpus, "s019", slice(30, 40))
    talker = visemic.train(corpus, tmp_path / "t", method="triseme", valid=held_out)
    found = visemic.evaluate(talker, corpus, tmp_path / "r", list_file=held_out)
    pairs = list(zip(found.sentences, found.results[0].version.motions, strict=True))
    tracked = np.concatenate([sentence.tracked.values[sentence.scored] for sentence, _ in pairs])
    made = np.concatenate([motion.values[sentence.scored] for sentence, motion in pairs])
    scores = values(found.scores["t"])
    assert list(scores) == ["rmse", "channel_r", "range", "roughness", "feature_mse"]
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean((made - tracked) ** 2)))
    r = [np.corrcoef(made[:, i], tracked[:, i])[0, 1] for i in (0, 1)]
    assert scores["channel_r"] == pytest.approx(np.mean(r))
    page = (tmp_path / "r/report.html").read_text()
    assert "<td>smile" in page and "pixels" not in page
    drawn = base64.b64decode(re.findall(r'base64,([^"]*)', page)[1])
    assert b">smile<" in drawn and b">brow<" not in drawn
    filled = visemic.evaluate(talker, corpus, list_file=held_out, fill_unseen=True)
    assert filled.differences["t", "straight lines"]["feature_mse"].value < 0


@pytest.mark.parametrize(
    ("names", "extra", "message"),
    [
        ("s020", ["--input", "video"], "Choose from audio, phones, both"),
        ("s020", ["--input", "audio", "--fill-unseen"], "Leave out --input or --fill-unseen"),
        ("s000", ["--fill-unseen"], "there is nothing to fill"),
        ("s020", ["nowhere"], "this is not a talker"),
        ("s020", ["-o", "list"], "cannot make the folder"),
        ("s021", [], "no clip has tracked frames"),
        ("s022", [], "differ in the columns"),
        ("s023", [], "there is no phones/s023"),
    ],
)
def test_bad_input_writes_nothing(cli, talker, corpus, tmp_path, names, extra, message):
    lose(corpus, "s021", slice(None))
    (corpus / "points/s022.csv").write_text("time,jaw\n0,1\n")
    (corpus / "phones/s023.lab").unlink()
    (tmp_path / "list").write_text(names)
    result = cli("evaluate", talker.folder, "--corpus", corpus, "--list", "list", "-o", "r", *extra)
    assert result.status == 1 and message in result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus", "list"]
