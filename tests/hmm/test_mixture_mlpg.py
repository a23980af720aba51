import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import norm

from dense_mlpg import STANDARD, dense_mlpg
from visemic.hmm.mixture_mlpg import mixture_mlpg


def log_likelihood(trajectory, weights, means, variances):
    total, frames = 0.0, len(trajectory)
    for t in range(frames):
        features = trajectory[t]
        if 0 < t < frames - 1:
            dynamic = np.array(STANDARD[1:]) @ trajectory[t - 1 : t + 2]
            features = np.hstack([features, np.ravel(dynamic)])
        used = len(features)
        scores = norm.logpdf(features, means[t, :, :used], np.sqrt(variances[t, :, :used]))
        for group, weight in enumerate(weights[t].T):
            own = scores[:, group :: weights.shape[2]].sum(axis=1)
            total += logsumexp(own, b=weight)
    return total


@pytest.mark.parametrize("groups", [1, 2, 6])
def test_em_climbs_to_a_maximum_of_the_mixture_likelihood(groups):
    rng = np.random.default_rng(groups)
    weights = rng.dirichlet([1, 1, 1], (5, groups)).transpose(0, 2, 1)
    mixtures = weights, rng.normal(size=(5, 3, 6)), rng.uniform(0.5, 2, (5, 3, 6))
    trajectory, scores = mixture_mlpg(*mixtures, STANDARD, iterations=500, least_change=1e-14)
    assert np.diff(scores).min() > -1e-12 and scores[-1] > scores[0]
    best = log_likelihood(trajectory, *mixtures)
    assert scores[-1] == pytest.approx(best / 5)
    for step in 1e-3 * rng.normal(size=(4, 5, 2)):
        assert max(log_likelihood(trajectory + s, *mixtures) for s in (step, -step)) < best


def test_many_frames_are_shared_among_threads(monkeypatch):
    """With the static window alone, each frame is a problem of its own."""
    rng = np.random.default_rng(0)
    weights, means = rng.dirichlet([1, 1, 1], 7), rng.normal(size=(7, 3, 5))
    few = mixture_mlpg(weights, means, 2, [[1]], iterations=2)
    monkeypatch.setenv("VISEMIC_THREADS", "3")
    many = mixture_mlpg(np.tile(weights, (3000, 1)), np.tile(means, (3000, 1, 1)), 2, [[1]], 2)
    assert_allclose(many.trajectory, np.tile(few.trajectory, (3000, 1)))
    assert_allclose(many.log_likelihoods, few.log_likelihoods)


def test_a_component_of_no_weight_changes_nothing():
    means = np.random.default_rng(0).normal(size=(7, 2, 6)) + np.repeat([1e6, 0, 0], 2)
    fit = mixture_mlpg([[0, 1]] * 7, means, 0.5, STANDARD)
    assert_allclose(fit.trajectory, dense_mlpg(means[:, 1], np.ones((7, 6)), STANDARD), rtol=1e-12)


@pytest.mark.parametrize("weights", [np.ones((4, 3)), np.zeros((4, 2)), np.full((4, 2), np.nan)])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        mixture_mlpg(weights, np.zeros((4, 2, 3)), 1, STANDARD)
