"""Transforms against dense formulas, and their estimates against known answers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from synthetic_models import random_models
from visemic.arrays import indices
from visemic.errors import VisemicError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.adaptation.applying import adapted, in_model_space
from visemic.hmm.adaptation.classes import Classifier
from visemic.hmm.adaptation.estimating import EstimationOptions, Estimator
from visemic.hmm.adaptation.semi_tied import SemiTiedOptions, estimate_semi_tied, projected
from visemic.hmm.adaptation.solving import banded_inverses, maximise_rows
from visemic.hmm.adaptation.transforms import Affine, BaseClasses, RegressionTree, Transform
from visemic.hmm.adaptation.tying import Tying, TyingOptions
from visemic.hmm.editing.items import ItemSet
from visemic.hmm.trellis import NO_LIMIT, Trellis, TrellisOptions, Utterance
from visemic.hmm.update import UpdateOptions, update

OPTIONS = TrellisOptions(posterior_limit=NO_LIMIT)


def classes(*patterns):
    return BaseClasses("b", [[ItemSet(tuple(p), "m", ((2, 9),), (), ((1, 9),))] for p in patterns])


GLOBAL = classes("*")


def separate_models(rng, count, width):
    """One state each, so that a transcription of one model is the true alignment."""
    return random_models(rng, [("strict", 1)] * count, (width,))


def draw(models, rng, frames, change=lambda noise, mean: mean + noise):
    utterances = []
    for model, (mean, variance) in enumerate(zip(*moments_of(models), strict=True)):
        noise = rng.normal(0, np.sqrt(variance), (frames, len(mean)))
        utterances.append(Utterance(change(noise, mean).astype("f"), indices([model])))
    return utterances


def moments_of(models):
    means = models.means.matrix(models.gaussian_means)
    return means.astype(float), models.variances.matrix(models.gaussian_variances).astype(float)


def near_identity(rng, width):
    return np.eye(width) + rng.normal(0, 0.4 / width**0.5, (width, width))


def likelihood(models, utterances):
    return sum(outcome.log_likelihood for outcome in Trellis(models, OPTIONS).run(utterances))


def estimate(models, utterances, options, tying=None, source=GLOBAL, aligning=None):
    tied = Tying(source, Classifier(models), tying or TyingOptions([0]))
    estimator = Estimator(tied, options)
    sums = estimator.accumulators(models)
    Trellis(aligning or models, OPTIONS, sums, models).run(utterances)
    return estimator.estimate(models, sums, "new")


@pytest.mark.parametrize("sizes", [[1], [2, 3], [19], [8, 9, 1]])
def test_scores_and_sums_through_a_chain_of_transforms(instruction_set, sizes):
    rng, width = np.random.default_rng(0), sum(sizes)
    models, base, transform = separate_models(rng, 3, width), classes("a", "b", "c"), None
    for kind, choices in [("CMLLR", [0, 1, -1]), ("MLLRMEAN", [1, -1, 0]), ("MLLRCOV", [0, 0, 1])]:
        biases = rng.normal(size=(2, width)) * (kind != "MLLRCOV")
        affines = [Affine([near_identity(rng, size) for size in sizes], bias) for bias in biases]
        transform = Transform(kind, kind, base, affines, indices(choices), transform)
    own, utterances = adapted(models, transform, Classifier(models)), draw(models, rng, 70)
    sums = Accumulators(own)
    outcomes = Trellis(own, OPTIONS, sums).run(utterances)
    for model, (mean, variance) in enumerate(zip(*moments_of(models), strict=True)):
        frames, jacobian = utterances[model].frames.astype(float), 0
        for step in (step for step in transform.chain() if step.choices[model] >= 0):
            affine = step.affines[step.choices[model]]
            if step.kind != "CMLLR":
                mean = affine.matrix @ mean + affine.offset
            if step.kind != "MLLRMEAN":
                frames = frames @ affine.matrix.T + affine.offset
                jacobian += np.log(abs(np.linalg.det(affine.matrix)))
        stay, leave = models.transition_matrix(model)[1, 1:]
        scores = multivariate_normal(mean, variance).logpdf(frames) + jacobian
        expected = scores.sum() + 69 * np.log(stay) + np.log(leave)
        assert outcomes[model].log_likelihood == pytest.approx(expected, rel=1e-5)
        expected = np.hstack([70, (frames - mean).sum(0), ((frames - mean) ** 2).sum(0)])
        np.testing.assert_allclose(sums.moments[model], expected, rtol=1e-4, atol=1e-3)
    moved = likelihood(in_model_space(own, full=True), utterances)
    assert moved == pytest.approx(sums.log_likelihood, rel=1e-4)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 2), (3, 3), (9, 10)])
def test_the_row_search_reaches_a_maximum(instruction_set, rows, columns):
    rng = np.random.default_rng(1)
    roots, linear = rng.normal(size=(rows, 30, columns)), rng.normal(size=(rows, columns))
    quadratic = roots.transpose(0, 2, 1) @ roots

    def cost(values):
        w = values.reshape(rows, columns)
        fit = np.einsum("ij,ijk,ik", w, quadratic, w) / 2 - (w * linear).sum()
        return fit - 30 * np.linalg.slogdet(w[:, :rows])[1]

    found = [maximise_rows(banded_inverses(quadratic), linear, 30, n) for n in (0, 1, 2, 3000)]
    assert (np.diff([cost(each) for each in found]) < 1e-9).all()
    assert minimize(cost, found[-1].ravel()).fun > cost(found[-1]) - 1e-6


@pytest.mark.parametrize("kind", ["MLLRMEAN", "CMLLR", "MLLRCOV"])
def test_a_known_transform_is_recovered(kind):
    rng = np.random.default_rng(2)
    models, matrix, bias = separate_models(rng, 20, 3), near_identity(rng, 3), rng.normal(size=3)
    changes = {
        "MLLRMEAN": lambda noise, mean: matrix @ mean + bias + noise,
        "CMLLR": lambda noise, mean: (mean + noise - bias) @ np.linalg.inv(matrix).T,
        "MLLRCOV": lambda noise, mean: mean + noise @ np.linalg.inv(matrix).T,
    }
    options = EstimationOptions(kind, kind != "MLLRCOV", sweeps=500)
    (affine,) = estimate(models, draw(models, rng, 3000, changes[kind]), options).affines
    np.testing.assert_allclose(affine.matrix, matrix, atol=0.04)
    np.testing.assert_allclose(affine.offset, bias * options.has_bias, atol=0.04)


def test_known_variance_factors_are_recovered():
    rng, factors = np.random.default_rng(3), np.array([0.25, 4.0])
    models = separate_models(rng, 10, 2)
    utterances = draw(models, rng, 3000, lambda noise, mean: 2 * mean + noise * factors**0.5)
    found = estimate(models, utterances, EstimationOptions(scales_variances=True))
    np.testing.assert_allclose(found.affines[0].matrix, np.diag(factors), rtol=0.03)
    np.testing.assert_allclose(found.parent.affines[0].matrix, 2 * np.eye(2), atol=0.03)


def mixed_speech(rng):
    models = random_models(rng, [("skip", 3)] * 4, (4,), mixtures=2)
    frames = (rng.normal(0.5, 1, (8, 60, 4)) @ near_identity(rng, 4)).astype("f")
    return models, [Utterance(own, indices(rng.permutation(4))) for own in frames]


@pytest.mark.parametrize(
    "options",
    [
        EstimationOptions(),
        EstimationOptions(has_bias=False, scales_variances=True),
        EstimationOptions("CMLLR", sweeps=200),
        EstimationOptions("MLLRCOV", has_bias=False, sweeps=200),
    ],
)
@pytest.mark.parametrize("shape", [((), ()), ([[1, 3]], [[0, 1]])])
def test_no_estimate_lowers_the_likelihood(options, shape):
    models, utterances = mixed_speech(np.random.default_rng(4))
    current, scores = models, [likelihood(models, utterances)]
    for _ in range(3):
        tying = TyingOptions([0], *shape)
        found = estimate(models, utterances, options, tying, classes("ab", "cd"), current)
        current = adapted(models, found, Classifier(models))
        scores.append(likelihood(current, utterances))
    assert (np.diff(scores) > 0).all()
    if shape[0]:
        matrix = found.chain()[0].affines[0].matrix
        assert np.count_nonzero(matrix) == 1 + 7


@pytest.mark.parametrize("prior", [None, 5.0])
def test_adaptive_training_and_map_raise_the_likelihood(prior):
    models, utterances = mixed_speech(np.random.default_rng(5))
    transform, scores = estimate(models, utterances, EstimationOptions("CMLLR")), []
    for _ in range(3):
        sums = Accumulators(models)
        Trellis(adapted(models, transform, Classifier(models)), OPTIONS, sums).run(utterances)
        update(models, sums, UpdateOptions("mv", 1e-3, prior_frames=prior))
        scores.append(sums.log_likelihood)
    assert (np.diff(scores) > 0).all()


def test_a_map_mean_lies_between_the_old_one_and_the_data():
    rng = np.random.default_rng(6)
    models = separate_models(rng, 2, 3)
    (before, _), sums = moments_of(models), Accumulators(models)
    (spoken, _) = draw(models, rng, 30, lambda noise, mean: mean + noise + 2)
    Trellis(models, OPTIONS, sums).run([spoken])
    update(models, sums, UpdateOptions("m", prior_frames=10))
    expected = [(10 * before[0] + spoken.frames.sum(0)) / 40, before[1]]
    np.testing.assert_allclose(moments_of(models)[0], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("threshold", "choices"),
    [(5, [0, 1, 2, 3]), (25, [2, 2, 0, 1]), (35, [2, 2, 1, 0]), (90, [0] * 4), (150, [-1] * 4)],
)
def test_a_class_takes_the_deepest_node_with_enough_data(threshold, choices):
    models = separate_models(np.random.default_rng(7), 4, 1)
    leaves = {node: [node - 4] for node in range(4, 8)}
    tree = RegressionTree("r", classes(*"abcd"), {1: [2, 3], 2: [4, 5], 3: [6, 7]}, leaves)
    tying = Tying(tree, Classifier(models), TyingOptions([threshold]))
    assert tying.choices(tying.groups(np.array([10, 10, 30, 50.0]))).tolist() == choices


def test_too_few_gaussians_for_a_matrix_still_fit_their_data():
    rng = np.random.default_rng(8)
    models = separate_models(rng, 2, 6)
    utterances = draw(models, rng, 50, lambda noise, mean: noise - mean)
    found = adapted(models, estimate(models, utterances, EstimationOptions()), Classifier(models))
    means = [utterance.frames.mean(axis=0) for utterance in utterances]
    np.testing.assert_allclose(moments_of(found)[0], means, atol=1e-4)


@pytest.mark.parametrize("kind", ["CMLLR", "MLLRCOV"])
def test_too_few_frames_for_a_block_leave_it_alone(kind):
    rng = np.random.default_rng(8)
    models, options = separate_models(rng, 2, 7), EstimationOptions(kind, kind == "CMLLR")
    found = estimate(models, draw(models, rng, 2), options, TyingOptions([0], [[1, 6]]))
    small, large = found.affines[0].blocks
    assert small != 1 and (large == np.eye(6)).all()


def semi_tied(models, utterances, **options):
    tying = Tying(GLOBAL, Classifier(models), TyingOptions([0]))
    sums = Accumulators(models, tying.gaussian_blocks())
    Trellis(models, OPTIONS, sums).run(utterances)
    return estimate_semi_tied(models, sums, tying, SemiTiedOptions(**options), "st")


def test_a_semi_tied_transform_undoes_a_known_mixing():
    rng = np.random.default_rng(9)
    models, mixing = separate_models(rng, 13, 3), near_identity(rng, 3)
    utterances = draw(models, rng, 3000, lambda noise, mean: (mean + noise) @ mixing.T)[:-1]
    scores = [likelihood(models, utterances)]
    for iterations in (1, 2, 60):
        transform, new = semi_tied(models, utterances, iterations=iterations)
        scores.append(likelihood(own := adapted(new, transform, Classifier(new)), utterances))
    assert (np.diff(scores) > 0).all()
    product = np.abs(transform.affines[0].matrix @ mixing)
    assert (np.sort(product / product.max(axis=1, keepdims=True))[:, :-1] < 0.08).all()
    unseen = [moments_of(each)[0][-1] for each in (models, in_model_space(own, full=False))]
    np.testing.assert_allclose(*unseen, atol=1e-5)


def test_hlda_drops_the_direction_that_tells_nothing():
    rng = np.random.default_rng(10)
    models, mixing = separate_models(rng, 12, 3), near_identity(rng, 3)
    models.means.values[::3], models.variances.values[::3] = 0, 1
    utterances = draw(models, rng, 2000, lambda noise, mean: (mean + noise) @ mixing.T)
    transform, new = semi_tied(models, utterances, iterations=50, nuisance_size=1)
    small = projected(new, transform)
    kept = small.input_transform.affine.matrix @ mixing
    assert small.vector_size == 2
    assert np.abs(kept[:, 0]).max() < 0.05 * np.abs(kept).max()


def test_classes_and_transforms_must_fit_the_models():
    models = separate_models(np.random.default_rng(11), 3, 2)
    with pytest.raises(VisemicError, match="leave out 1 of the 3 Gaussians"):
        Classifier(models)(classes("a", "b"))
    with pytest.raises(VisemicError, match="streams of other widths"):
        Classifier(models)(replace(GLOBAL, stream_widths=[3]))
    with pytest.raises(VisemicError, match="3 dimensions"):
        wide = Transform("t", "CMLLR", GLOBAL, [Affine([np.eye(3)])], indices([0]))
        adapted(models, wide, Classifier(models))
    with pytest.raises(VisemicError, match=r"blocks \[1\] do not fit"):
        Tying(GLOBAL, Classifier(models), TyingOptions(block_sizes=[[1]]))


@pytest.mark.parametrize("slope", [-1e-7, 1e-7])
def test_a_slightly_better_sign_of_a_row_is_not_taken_for_a_tie(slope):
    # Q = log |a| - (a^2 + b^2) / 2 + slope a has a maximum near each of a = 1 and a = -1.
    row = maximise_rows(banded_inverses(np.eye(2)[None]), np.array([[slope, 0.0]]), 1.0, 1)
    assert row[0] == pytest.approx([np.sign(slope), 0], abs=1e-6)


@pytest.mark.parametrize("mean", [0.0, 5.0, -300.0, 1e4])
def test_one_gaussian_never_mirrors_the_features(mean):
    for seed in range(20):
        frames = np.random.default_rng(seed).normal(mean, 0.3, (200, 3))
        extended = np.column_stack([frames, np.ones(len(frames))])
        quadratic = np.tile(extended.T @ extended, (3, 1, 1))
        linear = np.tile((mean + 0.1) * extended.sum(axis=0), (3, 1))
        rows = maximise_rows(banded_inverses(quadratic), linear, len(frames), 10)
        assert (rows.diagonal() > 0).all()
