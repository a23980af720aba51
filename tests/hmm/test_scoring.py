"""Scores and component posteriors, seen through a model of one state, against plain NumPy."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from synthetic_models import component_scores, random_models
from visemic.arrays import Ragged, indices
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.trellis import NO_LIMIT, UNDEFINED, Trellis, TrellisOptions, Utterance


def lone_state(width=2, mixtures=3, count=40, **choices):
    rng = np.random.default_rng(width)
    models = random_models(rng, [("strict", 1)], (width,), mixtures, **choices)
    models.transition_matrix(0)[1, 1:] = 1  # so that only outputs count
    return models, rng.normal(size=(count, width)).astype(np.float32)


def sums_of(models, frames, durations=None, **choices):
    sums, options = Accumulators(models), TrellisOptions(posterior_limit=NO_LIMIT)
    utterance = Utterance(frames, indices([0]), None, durations)
    Trellis(models, options._replace(**choices), sums).run([utterance])
    return sums


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("width", "count"), [(1, 130), (2, 5), (7, 9), (8, 17), (17, 33), (35, 49), (44, 65)]
)
def test_every_tail_of_the_frames_and_dimensions(instruction_set, width, count, full):
    models, frames = lone_state(width, 3, count, full=full)
    sums, scores = sums_of(models, frames), component_scores(models, 0, frames)
    assert sums.log_likelihood == pytest.approx(logsumexp(scores, axis=0).sum(), rel=1e-6)
    for gaussian, shares in enumerate(softmax(scores, axis=0)):
        x = frames.astype(float) - models.means[gaussian]
        squares = (x.T * shares) @ x if full else shares @ x**2
        expected = [shares.sum(), *shares @ x, *squares.ravel()]
        np.testing.assert_allclose(sums.moments[gaussian], expected, atol=2e-3, rtol=1e-4)


def test_viterbi_gives_a_frame_to_the_densest_component_whatever_its_weight(instruction_set):
    models, frames = lone_state()
    models.pdf_weights[0][:] = 0.01, 0.98, 0.01
    densities = component_scores(models, 0, frames) - np.log(models.pdf_weights[0])[:, None]
    expected = np.bincount(densities.argmax(axis=0), minlength=3)
    np.testing.assert_array_equal(sums_of(models, frames, best_only=True).components, expected)


def test_a_component_of_next_to_no_weight_is_dead():
    models, frames = lone_state()
    models.pdf_weights[0][:] = 1e-5, 2e-5, 1
    assert (sums_of(models, frames).components > 0).tolist() == [False, True, True]


def test_small_posteriors_are_dropped():
    models, frames = lone_state()
    shares = softmax(component_scores(models, 0, frames), axis=0)
    expected = (shares * (shares >= np.exp(-1.5))).sum(axis=1)
    np.testing.assert_allclose(
        sums_of(models, frames, posterior_limit=1.5).components, expected, rtol=1e-5
    )


@pytest.mark.parametrize("full", [False, True])
def test_annealing_scales_each_components_score(full):
    models, frames = lone_state(full=full)
    expected = logsumexp(0.3 * component_scores(models, 0, frames), axis=0).sum()
    assert sums_of(models, frames, temperature=0.3).log_likelihood == pytest.approx(expected, 1e-5)


def test_an_hsmm_raises_posteriors_to_the_streams_weight():
    models, frames = lone_state(weights=[0.3])
    models.transition_matrix(0)[1, 1] = 0
    sums = sums_of(models, frames, np.array([[1.0, 0, 0, 99]]))
    expected = softmax(0.3 * component_scores(models, 0, frames), axis=0).sum(axis=1)
    np.testing.assert_allclose(sums.components, expected, rtol=1e-5)


def test_a_multi_space_frame_belongs_to_the_components_of_its_dimension(instruction_set):
    models, frames = lone_state()
    models.multi_space[0], widths = 1, np.arange(len(frames)) % 3
    models.means = Ragged.from_rows([np.zeros(n) for n in range(3)], np.float32)
    models.variances = Ragged.from_rows([np.full(n, 0.5) for n in range(3)], np.float32)
    defined = np.arange(2) < widths[:, None]
    sums = sums_of(models, np.where(defined, frames, np.float32(UNDEFINED)))
    outputs = -(frames**2 + np.log(np.pi) / 2)[defined].sum()
    assert sums.log_likelihood == pytest.approx(
        outputs + np.log(models.pdf_weights[0][widths]).sum(), 1e-5
    )
    np.testing.assert_allclose(sums.components, np.bincount(widths), rtol=1e-6)


def test_the_constant_of_a_very_wide_gaussian():
    models, _ = lone_state(8000, 1, 0)
    models.variances.values[:] = 2
    assert models.gconsts([0])[0] == pytest.approx(8000 * np.log(4 * np.pi))
