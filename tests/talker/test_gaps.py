from itertools import combinations

import numpy as np
import pytest

import visemic
from visemic.mouth.contours import mouth_of
from visemic.report import SILENT
from visemic.talker.corpus import Corpus
from visemic.talker.demo.synthetic import LAYOUT
from visemic.talker.triseme.gaps import fill_unseen


@pytest.fixture(scope="module", params=["default", "paper"])
def talker(request, synthetic_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "valid").write_text("s022 s023")
    choices = {"method": "triseme", "preset": request.param, "valid": folder / "valid"}
    return visemic.train(synthetic_corpus, folder / "talker", **choices)


@pytest.fixture
def recording(synthetic_corpus):
    """A held-out sentence; nearly all its trisemes are unseen."""
    return Corpus(synthetic_corpus).read("s023")


def test_gaps_are_filled_better_than_by_straight_lines(talker, recording):
    filled = fill_unseen(talker, recording, alone=True)
    errors = [
        np.concatenate([getattr(gap, made) - gap.recorded for gap in filled.gaps]) ** 2
        for made in ("generated", "straight")
    ]
    assert len(filled.gaps) > 10 and errors[0].mean() < 0.7 * errors[1].mean()
    hidden = [frame for gap in filled.gaps for frame in gap.frames]
    changed = (filled.motion.values != mouth_of(recording.points).values).any(axis=1)
    assert np.flatnonzero(changed).tolist() == hidden
    assert LAYOUT.opening(filled.motion.values[hidden]).min() >= 0


@pytest.mark.parametrize("junk", [1e3, np.nan])
def test_nothing_inside_a_gap_reaches_the_result(talker, recording, junk):
    recording = recording._replace(phones=recording.phones[:6])
    before = fill_unseen(talker, recording)
    for gap in before.gaps:
        noise = np.random.default_rng(0).normal(size=(len(gap.frames), 80))
        recording.points.values[gap.frames] = junk * noise
    after = fill_unseen(talker, recording)
    assert len(before.gaps) > 2
    np.testing.assert_array_equal(after.motion.values, before.motion.values)


def test_a_training_sentence_has_no_gaps(talker, synthetic_corpus):
    assert fill_unseen(talker, Corpus(synthetic_corpus).read("s000")).gaps == []


@pytest.mark.parametrize("talker", ["paper"], indirect=True)
def test_the_paper_preset_gives_the_best_of_all_sequences_by_equation_3(talker, recording):
    recording.points.times[:] = np.arange(len(recording.points.times)) / 30  # the file rounds them
    filled, method = fill_unseen(talker, recording, alone=True), talker.method
    gap, models = filled.gaps[3], method.models
    row = method.model_rows(recording.phones, SILENT)[recording.phones.index(gap.phone)]
    gaussians = models.pdf_gaussians.matrix(models.state_pdfs[models.model_states[row], 0])[:, 0]
    means = models.means.matrix(models.gaussian_means[gaussians]).astype(float)
    variances = models.variances.matrix(models.gaussian_variances[gaussians]).astype(float)
    features = method.coding.features(mouth_of(recording.points).values)
    before, after = features[[gap.frames.start - 1]], features[[gap.frames.stop]]
    count, results = 3 * len(gap.frames) + 2, []
    for cuts in combinations(range(1, count), 2):
        states = np.searchsorted(cuts, np.arange(count), "right")
        mean, variance = means[states], variances[states]
        c = visemic.mlpg(mean, variance, method.settings.windows, before=before, after=after)
        whole = np.vstack([before, c, after])
        observed = np.hstack([c, (whole[2:] - whole[:-2]) / 2])
        results.append((((observed - mean) ** 2 / variance + np.log(variance)).sum(), c))
    best = min(results, key=lambda result: result[0])[1]
    np.testing.assert_allclose(gap.generated, best[2::3], atol=1e-6)
