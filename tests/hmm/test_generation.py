from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag, convolution_matrix
from scipy.special import softmax
from scipy.stats import norm

from dense_mlpg import STANDARD, dense_mlpg
from synthetic_models import component_scores, random_models, state_scores
from visemic.arrays import Ragged, indices
from visemic.errors import VisemicError
from visemic.hmm.generation import (
    GenerationOptions,
    Generator,
    Hidden,
    Output,
    Script,
    VarianceSearch,
    generate,
)
from visemic.hmm.mlpg import mlpg
from visemic.hmm.model_set import NONE
from visemic.hmm.timing import (
    UNTIMED,
    DurationPdfs,
    Visits,
    fitted_durations,
    free_durations,
    state_sequence,
)
from visemic.hmm.trellis import UNDEFINED, TrellisOptions, Utterance

SHAPES = [("strict", 2), ("strict", 1)]


def one(models, script, outputs=None, **options):
    outputs = outputs or [Output(STANDARD, range(models.streams))]
    return Generator(models, outputs, GenerationOptions(**options)).run([script])[0]


def features_of(trajectory):
    padded = np.pad(trajectory, [(1, 1), (0, 0)])
    return np.hstack([trajectory, (padded[2:] - padded[:-2]) / 2, np.diff(padded, 2, axis=0)])


def dense_step(models, posteriors, stream=0):
    """Solve with posteriors of shape (frames, states, components)."""
    means, covariances, size = [], [], models.stream_widths[stream] // 3
    for t, shares in enumerate(posteriors):
        used = slice(None if 0 < t < len(posteriors) - 1 else size)
        precision, weighted = np.zeros((3 * size, 3 * size)), np.zeros(3 * size)
        for (state, component), share in np.ndenumerate(shares):
            g = models.pdf_gaussians[models.state_pdfs[state, stream]][component]
            if models.full_covariance:
                own = models.inverses[models.gaussian_inverses[g]].reshape(precision.shape)
            else:
                own = np.diag(1 / models.variances[models.gaussian_variances[g]])
            precision[used, used] += share * own[used, used]
            weighted[used] += share * own[used, used] @ models.means[models.gaussian_means[g]][used]
        covariances.append(np.linalg.pinv(precision))
        means.append(covariances[-1] @ weighted)
    return dense_mlpg(means, covariances, STANDARD)


def component_shares(models, trajectory):
    scores = [
        component_scores(models, pdf, features_of(trajectory)) for pdf in models.state_pdfs[:, 0]
    ]
    return softmax(scores, axis=1).transpose(2, 0, 1)


@pytest.mark.parametrize(("size", "full"), [(1, False), (11, False), (2, True)])
def test_heaviest_components_then_a_step_of_em_over_mixtures(instruction_set, size, full):
    models = random_models(np.random.default_rng(0), SHAPES, (3 * size,), mixtures=3, full=full)
    script = Script(indices([0, 1, 2, 0]), indices([3, 1, 62 if size < 3 else 6, 2]))
    in_state = np.eye(3)[np.repeat(script.states, script.durations), :, None]
    heaviest = np.eye(3)[models.pdf_weights.matrix(models.state_pdfs[:, 0]).argmax(axis=1)]
    start = generate(models, script.states, script.durations, Output(STANDARD))
    assert_allclose(start, dense_step(models, in_state * heaviest), atol=1e-5)
    (stepped,) = one(models, script, hidden=Hidden.MIXTURES, iterations=1).trajectories
    expected = dense_step(models, in_state * component_shares(models, start))
    assert_allclose(stepped, expected, atol=1e-4)


def test_a_step_of_em_over_states_sums_over_every_path():
    models = random_models(np.random.default_rng(1), [("skip", 3)], (3,), mixtures=2)
    transcription = Utterance(np.empty((0, 0), np.float32), indices([0]))
    script = Script(indices([0, 1, 2]), indices([2, 1, 2]), transcription)
    (start,) = one(models, script).trajectories
    densities = np.exp([state_scores(models, state, features_of(start)) for state in range(3)])
    occupancy = np.zeros((5, 3))
    for path in map(np.array, product(range(3), repeat=5)):
        steps = models.transition_matrix(0)[np.r_[0, path + 1], np.r_[path + 1, 4]]
        occupancy[range(5), path] += steps.prod() * densities[path, range(5)].prod()
    total = occupancy[0].sum()
    trellis = TrellisOptions(posterior_limit=40)
    result = one(models, script, hidden=Hidden.STATES, iterations=1, trellis=trellis)
    expected = dense_step(models, occupancy[..., None] / total * component_shares(models, start))
    assert_allclose(result.trajectories[0], expected, atol=1e-4)
    assert result.log_likelihoods == pytest.approx([np.log(total) / 5], abs=1e-4)


def test_one_stream_alone_and_any_number_of_threads_give_the_same_trajectory(monkeypatch):
    models = random_models(np.random.default_rng(2), SHAPES, (6, 3), mixtures=2)
    scripts = [Script(indices([0, 1, 2]), indices([n, 70, 5])) for n in range(6)]
    both = [Output(STANDARD), Output(STANDARD, range(1, 2))]
    options = GenerationOptions(Hidden.MIXTURES, iterations=3, least_change=0)
    monkeypatch.setenv("VISEMIC_THREADS", "3")
    together = Generator(models, both, options).run(scripts)
    monkeypatch.setenv("VISEMIC_THREADS", "1")
    for first, second in zip(
        together, Generator(models, both[1:], options).run(scripts), strict=True
    ):
        assert_array_equal(first.trajectories[1], second.trajectories[0])


def multi_space_models():
    """State 1 has no value."""
    models = random_models(np.random.default_rng(3), SHAPES, (3,), mixtures=2)
    (empty,) = models.means.extend(Ragged.from_rows([[]], np.float32))
    (nowhere,) = models.add_gaussians(
        empty, models.variances.extend(Ragged.from_rows([[]], np.float32))
    )
    models.multi_space[:] = 1
    models.pdf_gaussians.values[1::2] = nowhere
    models.pdf_weights.values[:] = [0.9, 0.1, 0.3, 0.7, 0.6, 0.4]
    return models


def test_undefined_frames_part_a_multi_space_output_into_separate_stretches():
    models = multi_space_models()
    script = Script(indices([0, 2, 1, 2, 0]), indices([2, 2, 3, 1, 3]))
    result = one(models, script, keep_pdfs=True)
    (whole,), (pdfs,) = result.trajectories, result.pdfs
    assert (whole[4:7] == UNDEFINED).all() and (pdfs[4:7] == UNDEFINED).all()
    assert_allclose(whole[:4], generate(models, [0, 2], [2, 2], Output(STANDARD)))
    assert_allclose(whole[7:], generate(models, [2, 0], [1, 3], Output(STANDARD)))
    assert (pdfs[:, 4] > 0).tolist() == [0, 1, 1, 0, 0, 0, 0, 0, 1, 1, 0]
    assert (one(models, script, space_threshold=0.2).trajectories[0] > UNDEFINED).all()


def test_a_tap_of_zero_may_reach_an_undefined_frame_but_not_beyond_the_utterance():
    script = Script(indices([0, 1, 2]), indices([3, 1, 3]))
    outputs = [Output([[1], [-1, 1, 0], [0, -1, 1]])]
    (pdfs,) = one(multi_space_models(), script, outputs, keep_pdfs=True).pdfs
    assert (pdfs[:, 4:] > 0).T.tolist() == [[0, 1, 1, 0, 0, 1, 0], [0, 1, 0, 0, 1, 1, 0]]


def test_em_scores_a_frame_whose_windows_lack_values_in_the_empty_space():
    models, script = multi_space_models(), Script(indices([0, 1]), indices([3, 2]))
    features = features_of(generate(models, [0], [3], Output(STANDARD)))[[1]]
    mean, variance = models.means[0], models.variances[0]
    middle = np.log(0.9) + norm.logpdf(features, mean, np.sqrt(variance)).sum()
    (score,) = one(models, script, hidden=Hidden.MIXTURES, iterations=1).log_likelihoods
    assert score == pytest.approx((middle + 2 * np.log(0.1) + 2 * np.log(0.7)) / 5, abs=1e-5)


def test_em_weighs_the_streams_and_stops_when_the_likelihood_settles():
    models = random_models(np.random.default_rng(8), SHAPES, (3,), mixtures=3, weights=[0.4])
    script = Script(indices([1]), indices([9]))
    features = features_of(one(models, script).trajectories[0])
    result = one(models, script, hidden=Hidden.MIXTURES, iterations=99, least_change=1e-3)
    changes = abs(np.diff(result.log_likelihoods))
    assert result.log_likelihoods[0] == pytest.approx(state_scores(models, 1, features).mean())
    assert changes[-1] < 1e-3 <= changes[:-1].min()


def test_the_last_of_equal_components_is_the_heaviest():
    models = random_models(np.random.default_rng(9), SHAPES, (1,), mixtures=2)
    models.pdf_weights.values[:] = 0.5
    assert generate(models, [0], [1], Output([[1]])) == models.means[1]


def test_a_diagonal_and_a_full_stream_make_one_block_diagonal_precision():
    models = random_models(np.random.default_rng(10), SHAPES, (1, 5), full=True)
    (variance,) = models.variances.extend(Ragged.from_rows([[4]], np.float32))
    models.gaussian_variances[0], models.gaussian_inverses[0] = variance, NONE
    (pdfs,) = one(models, Script(indices([0]), indices([3])), keep_pdfs=True).pdfs
    whole = block_diag(0.25, models.inverses[1].reshape(5, 5))
    for row, counted in zip(pdfs, [2, 6, 2], strict=True):
        precision = np.pad(whole[:counted, :counted], (0, 6 - counted))
        weighted = precision @ np.r_[models.means[0], models.means[1]]
        assert_allclose(row, np.r_[weighted, precision[np.triu_indices(6)]], atol=1e-6)


def climbed(pdfs, window, counted, wanted, search):
    """Follow the recipe for global variance with dense matrices, in one dimension."""
    frames = len(pdfs)
    design = np.vstack([np.eye(frames), convolution_matrix(window[::-1], frames, "same")])
    matrix, right = design.T * pdfs[:, 2:].T.ravel() @ design, pdfs[:, :2].T.ravel() @ design
    c = np.linalg.solve(matrix, right)
    c[counted] += (np.sqrt(wanted[0] / c[counted].var()) - 1) * (c[counted] - c[counted].mean())
    weight, step, accepted, move = 1 / (2 * frames), 1.0, None, 0
    for _ in range(search.iterations):
        x, variance = c - c[counted].mean(), c[counted].var()
        excess = (variance - wanted[0]) / wanted[1]
        objective = weight * c @ (right - matrix @ c / 2) - (variance - wanted[0]) * excess / 2
        if accepted is not None and objective < accepted:
            c, step = c - step / 2 * move, step / 2
            continue
        step, accepted = step * (1 if accepted is None else 1.2), objective
        move = weight * (right - matrix @ c) - counted * 2 / frames * excess * x
        if search.newton:
            curvature = 2 / frames**2 * ((frames - 1) * excess + 2 * x**2 / wanted[1])
            move /= weight * np.diag(matrix) + curvature
        c = c + step * move
    return c


@pytest.mark.parametrize("newton", [False, True])
@pytest.mark.parametrize("window", [[-1, 0, 1], [-2, -1, 0, 1, 2], [1, 0, -2, 0, 3, 0, -2]])
def test_each_step_of_global_variance_follows_the_recipe(instruction_set, window, newton):
    models = random_models(np.random.default_rng(11), SHAPES, (2,))
    models.variances.values[:] = [1, 0.5, 2, 1, 0.5, 4]  # so that the pdfs are not rounded
    wanted, in_variance = np.array([[3.0], [0.5]]), np.array([True, False, True, True])
    script = Script(indices([0, 1, 2, 1]), indices([7, 3, 6, 5]), None, [wanted], in_variance)
    search = VarianceSearch(8, newton, least_change=0, least_direction=0)
    result = one(models, script, [Output([[1], window])], keep_pdfs=True, variance_search=search)
    counted = in_variance.repeat(script.durations)
    expected = climbed(result.pdfs[0], window, counted, wanted[:, 0], search)
    assert_allclose(result.trajectories[0][:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("full", [False, True])
def test_global_variance_starts_at_the_model_and_climbs_to_a_stationary_point(
    instruction_set, full
):
    models = random_models(np.random.default_rng(4), SHAPES, (6,), full=full)
    wanted = np.array([[2.0, 3.0], [0.5, 0.4]])
    script = Script(indices([0, 1, 2]), indices([4, 3, 5]), variances=[wanted])
    plain = one(models, script._replace(variances=()))
    quiet = script._replace(in_variance=np.array([False, True, True]))
    (scaled,) = one(models, quiet, variance_search=VarianceSearch(iterations=0)).trajectories
    assert_allclose(scaled[4:].var(axis=0), wanted[0], rtol=1e-5)
    assert_array_equal(scaled[:4], plain.trajectories[0][:4])

    def objective(c):
        features, total = features_of(c), 0
        for t, state in enumerate(np.repeat(script.states, script.durations)):
            if t in (0, 11):
                features[t, 2:] = models.means[state][2:]
            total += state_scores(models, state, features[[t]])[0]
        return total / 36 - ((c.var(axis=0) - wanted[0]) ** 2 / wanted[1]).sum() / 2

    search = VarianceSearch(iterations=5000, least_change=0, least_direction=1e-7)
    best = one(models, script, variance_search=search).trajectories[0].astype(float)
    for step in 1e-3 * np.random.default_rng(0).normal(size=(5, 12, 2)):
        assert max(objective(best + step), objective(best - step)) < objective(best)


@pytest.mark.parametrize("threshold", ["least_change", "least_direction"])
def test_coupled_dimensions_stop_at_a_threshold_for_each(threshold):
    """Four equal dimensions have 4 times one's objective, and twice its direction's length."""
    results = []
    for size, scale in (1, 1), (4, 1 if threshold == "least_change" else 0.5):
        models = random_models(np.random.default_rng(0), SHAPES, (3 * size,), full=True)
        models.means.values[:] = np.repeat([1, 0, 0, -2, 1, 0, 0.5, 0, 1], size)
        models.inverses.values[:] = np.tile(np.eye(3 * size).ravel(), 3)
        script = Script(indices([0, 1, 2]), indices([4, 3, 5]), variances=[np.full((2, size), 3.0)])
        limits = {"least_change": 0, "least_direction": 0, threshold: 0.01 * scale}
        results += one(models, script, variance_search=VarianceSearch(**limits)).trajectories
    assert_allclose(results[1], np.tile(results[0], 4), atol=1e-6)


def test_long_utterances_in_shared_states_equal_the_solve_frame_by_frame(instruction_set):
    rng = np.random.default_rng(7)
    models = random_models(rng, SHAPES, (6,))
    generator = Generator(models, [Output(STANDARD)])
    for count in 2000, 7:
        states, durations = rng.integers(3, size=count), rng.integers(0, 9, count)
        (result,) = generator.run([Script(indices(states), indices(durations))])
        rows = states.repeat(durations)
        expected = mlpg(models.means.matrix(rows), models.variances.matrix(rows), STANDARD)
        assert_allclose(result.trajectories[0], expected, atol=1e-6)


def test_a_flat_trajectory_stays_flat_under_global_variance():
    models = random_models(np.random.default_rng(5), SHAPES, (3,))
    models.means[0][:] = [1000.1, 0, 0]
    script = Script(indices([0]), indices([9]), variances=[np.ones((2, 1))])
    assert_allclose(one(models, script).trajectories[0], 1000.1, rtol=1e-6)


def visits_of(count):
    return Visits(Ragged.from_rows([[0]], np.int32), Ragged.from_rows([range(count)], np.int32))


@pytest.mark.parametrize("frames", [3, 4, 9, 20])
def test_fitted_durations_are_the_best_whole_numbers(frames):
    rng = np.random.default_rng(frames)
    stays = DurationPdfs(rng.uniform(1, 6, 3), rng.uniform(0.1, 9, 3))
    splits = np.array([d for d in product(range(1, frames), repeat=3) if sum(d) == frames])
    best = splits[((splits - stays.means) ** 2 / stays.variances).sum(axis=1).argmin()]
    assert_array_equal(fitted_durations(visits_of(3), stays, [UNTIMED, UNTIMED, frames]), best)


def test_later_states_make_up_for_an_excess_and_an_untimed_tail_takes_its_means():
    stays = DurationPdfs(np.array([3, 3, 3, 2.5]), np.ones(4))
    assert fitted_durations(visits_of(4), stays, [UNTIMED, 1, 6, UNTIMED]).tolist() == [1, 1, 4, 3]


def test_the_rate_falls_on_the_states_that_vary():
    stays = DurationPdfs(np.array([4.0, 6.0]), np.array([1.0, 9.0]))
    durations = [free_durations(visits_of(2), stays, rate).tolist() for rate in (1, 2, 0)]
    assert durations == [[4, 6], [5, 15], [3, 1]]


def test_transitions_alone_give_the_path_and_its_durations():
    models = random_models(np.random.default_rng(6), [("skip", 3), ("tee", 1)])
    models.transition_matrix(0)[:4] = [
        [0, 1, 0, 0, 0],
        [0, 0.8, 0.05, 0.15, 0],
        [0, 0, 0.5, 0.5, 0],
        [0, 0, 0, 0.5, 0.5],
    ]
    models.transition_matrix(1)[:2] = [[0, 0.3, 0.7], [0, 0.5, 0.5]]
    assert np.array(state_sequence(models, [0, 1])).tolist() == [[0, 2], [5, 2]]
    assert np.array(state_sequence(models, [0, 1], [18, 21])).tolist() == [[0, 2, 3], [14, 4, 3]]
    models.transition_matrix(0)[3] = [0, 1, 0, 0, 0]
    with pytest.raises(VisemicError, match="never lead out of a"):
        state_sequence(models, [0])
