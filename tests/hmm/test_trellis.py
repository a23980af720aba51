"""Forward-backward against the enumeration of every path."""

import itertools

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from synthetic_models import (
    column,
    component_scores,
    one_state_models,
    random_models,
    sample,
    state_scores,
    stream_slices,
)
from visemic.arrays import indices
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.model_set import NONE
from visemic.hmm.trellis import Beam, Trellis, TrellisOptions, Utterance, widening_beams

EXACT = TrellisOptions(posterior_limit=1e3, count_durations=True)
SHAPES = st.lists(
    st.tuples(st.sampled_from(["strict", "skip", "ergodic", "tee"]), st.integers(1, 2)),
    min_size=1,
    max_size=3,
)
any_instruction_set = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def all_paths(models, transcription, frames):
    """Yield (node of each frame, transitions used), walking the models state by state."""
    firsts = np.cumsum([0, *models.model_states.lengths[transcription]])

    def walk(q, state, nodes, used):
        if q == len(transcription):
            if len(nodes) == frames:
                yield nodes, used
            return
        matrix = models.transition_matrix(transcription[q])
        start = models.transitions.starts[models.model_transitions[transcription[q]]]
        for target in np.flatnonzero(matrix[state]):
            taken = [*used, start + state * len(matrix) + target]
            if target == len(matrix) - 1:
                yield from walk(q + 1, 0, nodes, taken)
            elif len(nodes) < frames:
                yield from walk(q, target, [*nodes, firsts[q] + target - 1], taken)

    return walk(0, 0, [], [])


def markov_paths(models, utterance):
    for nodes, used in all_paths(models, utterance.models, len(utterance.frames)):
        yield [(node, len(list(run))) for node, run in itertools.groupby(nodes)], used, 0.0


def semi_markov_paths(models, utterance):
    frames = len(utterance.frames)
    for visits in range(1, frames + 1):
        for nodes, used in all_paths(models, utterance.models, visits):
            mean, curvature, constant, longest = utterance.durations[nodes].T
            for cuts in itertools.combinations(range(1, frames), visits - 1):
                lengths = np.diff([0, *cuts, frames])
                if (lengths <= longest).all():
                    score = np.sum(constant - curvature * (lengths - mean) ** 2)
                    yield list(zip(nodes, lengths, strict=True)), used, score


def enumerated(models, utterance, best_only=False):
    """Return the accumulators and stays that summing over every path gives, or None."""
    states = np.concatenate([models.model_states[model] for model in utterance.models])
    outputs = np.array([state_scores(models, state, utterance.frames) for state in states])
    times = np.arange(len(utterance.frames))
    walk = markov_paths if utterance.durations is None else semi_markov_paths
    paths, scores = [], []
    for stays, used, score in walk(models, utterance):
        nodes = np.repeat(*np.transpose(stays))
        paths.append((stays, nodes, used))
        scores.append(score + outputs[nodes, times].sum())
        scores[-1] += np.log(models.transitions.values[used]).sum()
    if not paths:
        return None
    sums, moments = Accumulators(models), np.zeros((len(states), 3))
    occupancy = np.zeros(outputs.shape)
    posteriors = np.equal(scores, max(scores)) if best_only else softmax(scores)
    for (stays, nodes, used), posterior in zip(paths, posteriors, strict=True):
        occupancy[nodes, times] += posterior
        np.add.at(sums.transitions, used, posterior)
        for node, length in stays:
            moments[node] += posterior * np.array([1, length, length**2])
    for state, weights in zip(states, occupancy, strict=True):
        add_moments(models, sums, state, utterance.frames, weights)
    sums.count(utterance.models, len(times), max(scores) if best_only else logsumexp(scores))
    return sums, moments


def add_moments(models, sums, state, frames, weights):
    sums.states[state] += weights.sum()
    for pdf, values in zip(models.state_pdfs[state], stream_slices(models, frames), strict=True):
        shares = softmax(component_scores(models, pdf, values), axis=0) * weights
        sums.components[models.pdf_gaussians.positions([pdf])] += shares.sum(axis=1)
        for gaussian, share in zip(models.pdf_gaussians[pdf], shares, strict=True):
            x = values - models.means[models.gaussian_means[gaussian]]
            full = models.gaussian_variances[gaussian] == NONE
            squares = (x.T * share) @ x if full else share @ x**2
            sums.moments[gaussian][:] += [share.sum(), *share @ x, *squares.ravel()]


def accumulated(models, batch, options=EXACT):
    sums = Accumulators(models)
    return sums, Trellis(models, options, sums).run(batch)


def assert_matches_enumeration(models, utterance, best_only=False):
    sums, (outcome,) = accumulated(models, [utterance], EXACT._replace(best_only=best_only))
    expected = enumerated(models, utterance, best_only)
    assert outcome.is_aligned == (expected is not None)
    if expected:
        assert outcome.log_likelihood == pytest.approx(expected[0].log_likelihood, rel=1e-5)
        np.testing.assert_allclose(outcome.duration_moments, expected[1], atol=2e-4)
        for got, want in zip(sums.arrays()[:5], expected[0].arrays(), strict=False):
            np.testing.assert_allclose(got, want, atol=2e-4, rtol=1e-4)


def random_utterance(models, frames, rng):
    values = rng.normal(size=(frames, models.vector_size)).astype(np.float32)
    return Utterance(values, indices(rng.integers(len(models.logical), size=rng.integers(1, 4))))


def with_durations(models, utterance, rng, longest=(2, 6)):
    """Make the models an HSMM, and give the utterance random duration scores."""
    for model in range(len(models.logical)):
        np.fill_diagonal(models.transition_matrix(model), 0)
    count = models.model_states.lengths[utterance.models].sum()
    columns = [(1, 3), (0.05, 1), (-2, 0), longest]
    durations = np.stack([rng.uniform(*limits, count) for limits in columns], axis=1)
    return utterance._replace(durations=durations)


@any_instruction_set
@given(SHAPES, st.integers(1, 5), st.integers(1, 3), st.booleans(), st.integers(0, 999))
def test_hmm_equals_the_sum_over_paths(instruction_set, shapes, frames, mixtures, full, seed):
    rng = np.random.default_rng(seed)
    models = random_models(rng, shapes, (int(rng.choice([1, 9, 35])), 2), mixtures, full, (0.3, 1))
    assert_matches_enumeration(models, random_utterance(models, frames, rng))


@any_instruction_set
@given(SHAPES, st.integers(1, 5), st.booleans(), st.integers(0, 999))
def test_hsmm_equals_the_sum_over_paths(instruction_set, shapes, frames, best_only, seed):
    rng = np.random.default_rng(seed)
    models = random_models(rng, shapes)
    utterance = with_durations(models, random_utterance(models, frames, rng), rng)
    assert_matches_enumeration(models, utterance, best_only)


@pytest.mark.parametrize("best_only", [False, True])
def test_hsmm_with_stays_longer_than_a_block(instruction_set, best_only):
    rng = np.random.default_rng(1)
    models = random_models(rng, [("strict", 1), ("strict", 1)])
    frames = rng.normal(size=(200, 2)).astype(np.float32)
    utterance = with_durations(models, Utterance(frames, indices([0, 1])), rng, (500, 501))
    utterance.durations[:, :2] = 80, 0.05
    cuts = np.arange(1, len(frames))
    scores = [
        np.sum(-0.05 * (np.array([cut, len(frames) - cut]) - 80) ** 2)
        + state_scores(models, 0, frames[:cut]).sum()
        + state_scores(models, 1, frames[cut:]).sum()
        for cut in cuts
    ]
    _, (outcome,) = accumulated(models, [utterance], EXACT._replace(best_only=best_only))
    expected = cuts[np.argmax(scores)] if best_only else softmax(scores) @ cuts
    assert outcome.duration_moments[0, 1] == pytest.approx(expected, abs=1e-3)


@given(st.integers(1, 5), st.sampled_from(["strict", "skip"]), st.integers(0, 999))
def test_best_only_follows_the_best_path(frames, kind, seed):
    rng = np.random.default_rng(seed)
    models = random_models(rng, [(kind, 3)])
    utterance = random_utterance(models, frames, rng)._replace(models=indices([0]))
    assert_matches_enumeration(models, utterance, best_only=True)


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    shapes = [("strict", 3), ("skip", 3), ("ergodic", 2), ("strict", 5), ("tee", 1)]
    models = random_models(rng, shapes, (19, 3), mixtures=2)
    orders = [indices([0, *rng.permutation(5), *rng.integers(4, size=n)]) for n in range(1, 30)]
    return models, [Utterance(sample(models, order, rng), order) for order in orders]


def assert_same_sums(got, want, tolerance):
    for mine, theirs in zip(got.arrays(), want.arrays(), strict=True):
        np.testing.assert_allclose(mine, theirs, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("threads", [2, 7])
def test_threads_and_batches_change_no_bit(corpus, monkeypatch, threads):
    models, batch = corpus
    monkeypatch.setenv("VISEMIC_THREADS", "1")
    expected, _ = accumulated(models, batch)
    monkeypatch.setenv("VISEMIC_THREADS", str(threads))
    sums = Accumulators(models)
    trellis = Trellis(models, EXACT, sums)
    trellis.run(batch[:threads])
    trellis.run(batch[threads:])
    assert_same_sums(sums, expected, 0)


def test_instruction_sets_agree(corpus, instruction_set, monkeypatch):
    sums, _ = accumulated(*corpus)
    monkeypatch.delenv("VISEMIC_SIMD")
    assert_same_sums(sums, accumulated(*corpus)[0], 1e-4)


@pytest.mark.parametrize("beam", [0, 60])
def test_a_small_memory_budget_changes_no_bit(corpus, instruction_set, beam):
    options = TrellisOptions(widening_beams(beam))
    expected, _ = accumulated(*corpus, options)
    assert max(len(utterance.frames) for utterance in corpus[1]) > 3 * 64
    assert_same_sums(accumulated(*corpus, options._replace(choice_budget=1))[0], expected, 0)


def test_a_wide_beam_changes_little(corpus):
    sums, _ = accumulated(*corpus, EXACT._replace(beams=[Beam(500)]))
    assert sums.log_likelihood == pytest.approx(accumulated(*corpus)[0].log_likelihood, rel=1e-3)


def test_a_beam_that_loses_every_path_is_widened(corpus):
    models, batch = corpus
    reversed_batch = [u._replace(frames=u.frames[::-1].copy()) for u in batch]
    _, narrow = accumulated(models, reversed_batch, TrellisOptions([Beam(0.01)]))
    _, widened = accumulated(models, reversed_batch, TrellisOptions(widening_beams(0.01)))
    assert not all(outcome.is_aligned for outcome in narrow)
    assert all(outcome.is_aligned for outcome in widened)


def test_too_few_frames_count_for_nothing(corpus):
    models, batch = corpus
    sums, (outcome,) = accumulated(models, [Utterance(batch[0].frames[:7], indices([0, 4, 3]))])
    assert (outcome.is_aligned, outcome.frames_needed) == (False, 8)
    assert not any(array.any() for array in sums.arrays())


def test_ends_confine_each_model(corpus):
    models, batch = corpus
    utterance = Utterance(batch[9].frames[:40], indices([0, 4, 3, 1]), indices([12, 12, 13, 40]))
    _, (outcome,) = accumulated(models, [utterance])
    frames = np.add.reduceat(outcome.duration_moments[:, 1], [0, 3, 4, 9])
    np.testing.assert_allclose(frames, [12, 0, 5, 23], atol=1e-4)


@pytest.mark.parametrize(("end", "tolerance", "allowed"), [(15, 2, (13, 18)), (-1, 0, (1, 40))])
def test_a_tolerance_sums_over_the_ends_that_it_allows(corpus, end, tolerance, allowed):
    models, batch = corpus

    def likelihood(frame, **options):
        utterance = Utterance(batch[9].frames[:40], indices([0, 1]), indices([frame, 40]))
        (outcome,) = Trellis(models, TrellisOptions(**options)).run([utterance])
        return outcome.log_likelihood if outcome.is_aligned else -np.inf

    each = {likelihood(frame) for frame in range(*allowed)}  # an impossible end is moved
    expected = np.logaddexp.reduce(list(each))
    assert likelihood(end, end_tolerance=tolerance) == pytest.approx(expected, abs=1e-2)


def test_kernel_refuses_inconsistent_arguments(corpus):
    models, batch = corpus
    with pytest.raises(ValueError, match="no such model"):
        accumulated(models, [batch[0]._replace(models=indices([5]))])
    with pytest.raises(ValueError, match="lack a stream"):
        accumulated(models, [batch[0]._replace(frames=batch[0].frames[:, :19].copy())])


@pytest.mark.parametrize("kind", ["strict", "skip", "ergodic"])
def test_a_chain_longer_than_a_vector_equals_the_textbook_recursions(instruction_set, kind):
    rng = np.random.default_rng(0)
    models = random_models(rng, [(kind, 37)])
    frames, matrix = sample(models, [0], rng), models.transition_matrix(0).astype(float)
    outputs = np.exp([state_scores(models, state, frames) + 3 for state in range(37)]).T
    alphas, betas = [matrix[0, 1:-1] * outputs[0]], [matrix[1:-1, -1]]
    for early, late in zip(outputs[1:], outputs[:0:-1], strict=True):
        alphas.append(alphas[-1] @ matrix[1:-1, 1:-1] * early)
        betas.append(matrix[1:-1, 1:-1] @ (betas[-1] * late))
    total = alphas[0] @ betas[-1]
    sums, _ = accumulated(models, [Utterance(frames, indices([0]))])
    assert sums.log_likelihood == pytest.approx(np.log(total) - 3 * len(frames), rel=1e-6)
    np.testing.assert_allclose(sums.states, (np.array(alphas) * betas[::-1]).sum(0) / total, 1e-4)


@pytest.mark.parametrize(
    ("beam", "frames_in_a"),
    [(Beam(210), 1), (Beam(190), 8), (Beam(nodes=2), 1), (Beam(nodes=1), 8)],
)
def test_a_beam_drops_what_falls_that_far_behind(beam, frames_in_a):
    """Seen from the end, the best path lies 200 behind another before it overtakes."""
    utterance = Utterance(column(0, 10, 10, 10, 10, 10, 0, 0, 10), indices([0, 1]))
    sums, _ = accumulated(one_state_models(0, 10), [utterance], EXACT._replace(beams=[beam]))
    assert sums.states[0] == pytest.approx(frames_in_a)


def test_the_jump_over_a_tee_model_goes_when_the_model_before_it_is_dropped():
    """The first model has a seventh of the posterior when it falls under the limit."""
    models, options = one_state_models(0, 100, 0, tee=[1]), TrellisOptions(posterior_limit=1.5)
    models.transition_matrix(0)[1, 1:] = 0.25, 0.75
    for transcription, last_frame in [([0, 2], 1), ([0, 1, 2], 6 / 7)]:
        utterance = Utterance(column(0, 0, 0, 0), indices(transcription))
        sums, _ = accumulated(models, [utterance], options)
        assert sums.states[2] == pytest.approx(4 / 7 + 6 / 7 + last_frame)


def test_a_hopeless_frame_does_not_swamp_an_hsmms_running_sums():
    models, rng = one_state_models(0, 2.0**40), np.random.default_rng(0)
    utterance = Utterance(column(1, 0.5, 2.0**40, 2.0**40, 0.3, 0), indices([0, 1, 0]))
    assert_matches_enumeration(models, with_durations(models, utterance, rng))
