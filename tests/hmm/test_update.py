import copy

import numpy as np
import pytest

from synthetic_models import column, one_state_models, random_models, sample
from visemic.arrays import Ragged, indices
from visemic.errors import VisemicError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.model_set import Macro
from visemic.hmm.trellis import NO_LIMIT, UNDEFINED, Trellis, TrellisOptions, Utterance
from visemic.hmm.update import UpdateOptions, update

SHAPES = [("strict", 3), ("skip", 2), ("ergodic", 3), ("tee", 1)]


def accumulate(models, batch):
    sums = Accumulators(models)
    Trellis(models, TrellisOptions(posterior_limit=NO_LIMIT), sums).run(batch)
    return sums


def tie(models, level):
    """Make the first state of model 0 share one level with that of model 1."""
    first, second = (models.model_states[model][0] for model in (0, 1))
    pdfs = models.state_pdfs[[first, second], 0]
    mine, theirs = (models.pdf_gaussians[pdf][0] for pdf in pdfs)
    if level == "state":
        models.model_states[0][0] = second
    elif level == "pdf":
        models.state_pdfs[first, 0] = pdfs[1]
    elif level == "gaussian":
        models.pdf_gaussians[pdfs[0]][0] = theirs
    elif level == "mean":
        models.gaussian_means[mine] = models.gaussian_means[theirs]
    elif level == "covariance":
        models.gaussian_variances[mine] = models.gaussian_variances[theirs]
        models.gaussian_inverses[mine] = models.gaussian_inverses[theirs]
    elif level == "transitions":
        models.model_transitions[0] = models.model_transitions[2]


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    "level", [None, "state", "pdf", "gaussian", "mean", "covariance", "transitions"]
)
@pytest.mark.parametrize("parts", ["tmvw", "v", "mw"])
def test_likelihood_never_falls(level, full, parts):
    rng = np.random.default_rng(3)
    truth, models = (random_models(rng, SHAPES, (3, 2), 2, full, (1, 0.5)) for _ in range(2))
    orders = [indices([0, *rng.permutation(4), 1]) for _ in range(40)]
    batch = [Utterance(sample(truth, order, rng), order) for order in orders]
    tie(models, level)
    history = []
    for _ in range(8):
        sums = accumulate(models, batch)
        history.append(sums.log_likelihood / sums.frames)
        update(models, sums, UpdateOptions(parts))
    assert (np.diff(history) > -1e-6).all(), history
    assert history[-1] > history[0] + 0.05


@pytest.fixture
def lone_state():
    """A one-state model, to which every frame belongs, and frames with a large mean."""
    rng = np.random.default_rng(0)
    frames = (rng.normal(size=(200, 3)) @ rng.normal(size=(3, 3)) + 1000).astype(np.float32)

    def trained(options, full=False, prepare=lambda models: None, values=frames):
        models = random_models(np.random.default_rng(1), [("strict", 1)], (3,), full=full)
        prepare(models)
        before = copy.deepcopy(models)
        update(models, accumulate(models, [Utterance(values, indices([0]))]), options)
        return before, models

    return frames.astype(float), trained


def test_one_state_takes_the_sample_moments(lone_state):
    frames, trained = lone_state
    _, diagonal = trained(UpdateOptions())
    _, full = trained(UpdateOptions(), full=True)
    np.testing.assert_allclose(diagonal.means[0], frames.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(diagonal.variances[0], frames.var(axis=0), rtol=1e-5)
    covariance = np.linalg.inv(full.inverses[0].reshape(3, 3).astype(float))
    np.testing.assert_allclose(covariance, np.cov(frames.T, bias=True), rtol=1e-3)
    np.testing.assert_allclose(diagonal.transition_matrix(0)[1], [0, 0.995, 0.005], atol=1e-6)


def test_variance_alone_is_about_the_old_mean(lone_state):
    frames, trained = lone_state
    before, after = trained(UpdateOptions("v"))
    np.testing.assert_array_equal(after.means[0], before.means[0])
    expected = ((frames - before.means[0]) ** 2).mean(axis=0)
    np.testing.assert_allclose(after.variances[0], expected, rtol=1e-5)


def test_the_floor_macro_replaces_the_minimum_variance(lone_state):
    frames, trained = lone_state

    def add_floor(models):
        (row,) = models.variances.extend(Ragged.from_rows([[50, 0, 0]], np.float32))
        models.macros["v"]["varFloor1"] = Macro(row)

    options, variance = UpdateOptions(min_variance=99), frames.var(axis=0)
    np.testing.assert_array_equal(trained(options)[1].variances[0], 99)
    floored = trained(options, prepare=add_floor)[1].variances[0]
    np.testing.assert_allclose(floored, [50, *variance[1:]], rtol=1e-5)
    free = trained(options._replace(apply_floor=False), prepare=add_floor)[1].variances[0]
    np.testing.assert_allclose(free, variance, rtol=1e-5)


@pytest.mark.parametrize("full", [False, True])
def test_a_constant_dimension_keeps_its_old_covariance(lone_state, full):
    frames, trained = lone_state
    frames[:, 1] = 0.1
    before, after = trained(UpdateOptions(), full, values=frames.astype(np.float32))
    if full:
        np.testing.assert_array_equal(after.inverses[0], before.inverses[0])
    else:
        assert after.variances[0][1] == before.variances[0][1]


def test_starved_components_die_or_take_the_weight_floor():
    rng = np.random.default_rng(0)
    models = random_models(rng, [("strict", 1)], mixtures=3)
    models.means[2][:] = 500
    sums = accumulate(models, [Utterance(rng.normal(size=(50, 2)).astype("f"), indices([0]))])
    floored = copy.deepcopy(models)
    update(models, sums, UpdateOptions())
    update(floored, sums, UpdateOptions(weight_floor=1000))
    assert models.pdf_weights[0][2] == 0
    np.testing.assert_allclose(floored.pdf_weights[0], [*0.99 * models.pdf_weights[0][:2], 0.01])


def test_a_weight_floor_that_cannot_hold_is_refused():
    rng = np.random.default_rng(0)
    models = random_models(rng, [("strict", 1)], mixtures=40)
    sums = accumulate(models, [Utterance(rng.normal(size=(50, 2)).astype("f"), indices([0]))])
    with pytest.raises(VisemicError, match="too high"):
        update(models, sums, UpdateOptions(weight_floor=10000))


def test_a_shared_variance_is_about_the_old_means():
    models = one_state_models(0, 10)
    models.gaussian_variances[1] = 0
    sums = accumulate(
        models, [Utterance(column(1, 3), indices([0])), Utterance(column(12), indices([1]))]
    )
    update(models, sums, UpdateOptions())
    assert [*models.means.values, *models.variances[0]] == pytest.approx([2, 12, 14 / 3])


def test_a_full_covariance_has_its_diagonal_floored(lone_state):
    frames, trained = lone_state
    expected = np.cov(frames.T, bias=True)
    np.fill_diagonal(expected, 99)
    _, after = trained(UpdateOptions(min_variance=99), full=True)
    np.testing.assert_allclose(after.inverses[0], np.linalg.inv(expected).ravel(), rtol=1e-4)


def test_a_covariance_that_a_text_file_would_make_singular_is_not_taken(lone_state):
    frames, trained = lone_state
    frames -= 1000
    frames[:, 1] = frames[:, 0] + 1e-4 * frames[:, 1]
    before, after = trained(UpdateOptions(), True, values=frames.astype(np.float32))
    np.testing.assert_array_equal(after.inverses[0], before.inverses[0])


@pytest.mark.parametrize("best_only", [False, True])
def test_an_unweighted_stream_learns_nothing_from_frames_of_a_dead_space(
    instruction_set, best_only
):
    models = random_models(np.random.default_rng(0), [("strict", 1)], (1, 1), 2, False, (1, 0))
    models.multi_space[1], pdf = 1, models.state_pdfs[0, 1]
    models.pdf_weights[pdf][:] = 1, 0
    frames = np.hstack([column(0, 1, 0, 1), column(4, UNDEFINED, 6, UNDEFINED)])
    sums = Accumulators(models)
    Trellis(models, TrellisOptions(best_only=best_only), sums).run(
        [Utterance(frames, indices([0]))]
    )
    update(models, sums, UpdateOptions())
    voiced = models.pdf_gaussians[pdf][0]
    assert models.means[models.gaussian_means[voiced]] == pytest.approx([5])
    assert models.variances[models.gaussian_variances[voiced]] == pytest.approx([1], 1e-5)
