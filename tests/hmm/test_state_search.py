from itertools import combinations, pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dense_mlpg import STANDARD, dense_fit
from synthetic_models import random_models
from visemic.errors import UnsupportedError, VisemicError
from visemic.hmm.state_search import SearchLimitError, StateChain, best_sequence

DELTAS = STANDARD[:2]
WINDOW_SETS = [
    DELTAS,
    STANDARD,
    STANDARD[:1],
    [[1], [-0.2, -0.1, 0, 0.1, 0.2], [-1, 1]],
    [[1], [1, 0, 2, 0, -3, 0, 1]],
]


def in_order(states, frames):
    for cuts in combinations(range(1, frames), states - 1):
        yield np.repeat(np.arange(states), np.diff([0, *cuts, frames]))


def random_chain(rng, states, size, windows, spread=2.0):
    """With `spread` near 1 the variances are alike, and so are the sequences' likelihoods."""
    scale = np.repeat([1] + [rng.choice([0.1, 0.4])] * (len(windows) - 1), size)
    variances = scale**2 * spread ** rng.uniform(-1, 1, (states, len(scale)))
    return StateChain.in_order(scale * rng.normal(size=variances.shape), variances)


def fit(chain, states, windows, before=(), after=()):
    return dense_fit(chain.means[states], chain.variances[states], windows, before, after)


@pytest.mark.parametrize("windows", WINDOW_SETS)
def test_finds_what_enumeration_finds(instruction_set, windows):
    rng = np.random.default_rng(len(instruction_set))
    for states, frames, size in [
        (1, 1, 1),
        (2, 2, 9),
        (1, 4, 2),
        (3, 5, 11),
        (4, 8, 2),
        (3, 12, 1),
    ]:
        chain = random_chain(rng, states, size, windows, rng.choice([1, 1.1, 4]))
        before, after = (rng.normal(size=(count, size)) for count in rng.integers(0, 4, 2))
        best = best_sequence(chain, frames, windows, before=before, after=after)
        scores = [fit(chain, q, windows, before, after)[1] for q in in_order(states, frames)]
        trajectory, score = fit(chain, best.states, windows, before, after)
        assert_allclose([best.log_likelihood, score], max(scores), rtol=0, atol=1e-6)
        assert_allclose(best.trajectory, trajectory, atol=1e-9)


def enumerated_scores(chain, frames, before, after):
    """Equations 3 and 8 to 11 as corrected, for every sequence at once."""
    size = before.shape[1]
    sequences = np.array(list(in_order(len(chain.means), frames)))
    window = (np.eye(frames, k=1) - np.eye(frames, k=-1)) / 2
    total = -np.log(2 * np.pi * chain.variances).sum(axis=1)[sequences].sum(axis=1) / 2
    for d in range(size):
        b = np.zeros(frames)
        b[0], b[-1] = before[-1, d] / 2, -after[0, d] / 2
        m, dm = chain.means[sequences, d], chain.means[sequences, size + d] + b
        p, dp = 1 / chain.variances[sequences, d], 1 / chain.variances[sequences, size + d]
        matrix = p[:, None] * np.eye(frames) + (window.T * dp[:, None]) @ window
        c = np.linalg.solve(matrix, (p * m + (dp * dm) @ window)[..., None])[..., 0]
        total -= (p * (c - m) ** 2 + dp * (c @ window.T - dm) ** 2).sum(axis=1) / 2
    return total


@pytest.mark.parametrize("seed", range(12))
def test_pruning_loses_nothing_among_thousands_of_close_or_tied_sequences(seed):
    rng = np.random.default_rng(seed)
    chain = random_chain(rng, 6, 2, DELTAS, [1, 1.05, 2][seed % 3])
    if seed % 2:
        tied = rng.integers(0, 3, 6)
        chain = StateChain.in_order(chain.means[tied], chain.variances[tied])
    chain.means[:, :2] += 1000
    before, after = 1000 + rng.normal(size=(2, 1, 2))
    best = best_sequence(chain, 17, DELTAS, before=before, after=after)
    expected = enumerated_scores(chain, 17, before, after).max()
    assert best.log_likelihood == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", [11, 17, 300, 873, 874])
def test_pruning_counts_transition_costs_and_the_room_that_a_rival_needs(seed):
    """These seeds are among the few on which a slightly wrong rule loses the best sequence."""
    rng = np.random.default_rng(seed)
    chain = random_chain(rng, 6, 1, DELTAS, rng.choice([1, 3, 30]))
    costs = chain.transition_costs + rng.uniform(-1, 1, (8, 8)) * (seed % 2)
    before, after = rng.normal(size=(2, 1, 1))
    chain = chain._replace(transition_costs=costs)
    paths = np.pad(np.array(list(in_order(6, 17))) + 1, [(0, 0), (1, 1)], constant_values=(0, 7))
    scores = enumerated_scores(chain, 17, before, after) - costs[paths[:, :-1], paths[:, 1:]].sum(1)
    best = best_sequence(chain, 17, DELTAS, before=before, after=after)
    assert best.log_likelihood == pytest.approx(scores.max(), abs=1e-6)


def path_probability(models, phones, places):
    """The probability of a sequence of (phone, state) pairs, by the models' own matrices."""
    matrices = [models.transition_matrix(phone).astype(float) for phone in phones]
    total = 1.0
    for (p, i), (q, j) in pairwise([(-1, 0), *places, (len(phones), 0)]):
        if q <= p:
            total *= matrices[p][i, j] if q == p else 0
            continue
        total *= np.prod([matrix[0, -1] for matrix in matrices[p + 1 : q]])
        total *= (matrices[p][i, -1] if p >= 0 else 1) * (matrices[q][0, j] if j else 1)
    return total


@pytest.mark.parametrize(("ends", "weight"), [(None, 0), (None, 3), ([2, 2, 5], 0), ([1, 3, 5], 1)])
def test_models_may_skip_loop_back_be_confined_and_weigh_their_transitions(ends, weight):
    shapes = [("skip", 2), ("tee", 1), ("ergodic", 2)]
    models = random_models(np.random.default_rng(5), shapes, widths=(1, 3), mixtures=2)
    chain = StateChain.of_models(models, [0, 1, 2], ends, weight)
    places = [(0, 1), (0, 2), (1, 1), (2, 1), (2, 2)]
    scores = {}
    for states in product(range(5), repeat=5):
        path = [places[state] for state in states]
        if ends and [p for p, _ in path] != np.searchsorted(ends, range(5), "right").tolist():
            continue
        if probability := path_probability(models, [0, 1, 2], path):
            scores[states] = fit(chain, list(states), DELTAS)[1] + weight * np.log(probability)
    best = best_sequence(chain, 5, DELTAS)
    assert tuple(best.states) == max(scores, key=scores.get)
    assert best.log_likelihood == pytest.approx(max(scores.values()))
    pdf = models.state_pdfs[0, 1]
    heaviest = models.pdf_gaussians[pdf][models.pdf_weights[pdf].argmax()]
    assert_allclose(chain.means[0, 1:], models.means[models.gaussian_means[heaviest]])


def test_a_gap_with_too_many_sequences_to_enumerate_is_proved_or_says_it_was_not():
    chain = random_chain(np.random.default_rng(0), 12, 28, DELTAS)
    best = best_sequence(chain, 60, DELTAS)
    with pytest.raises(SearchLimitError, match="reached its limit") as stopped:
        best_sequence(chain, 60, DELTAS, work_limit=40_000)
    found = stopped.value.best.log_likelihood
    assert found - 1e-6 <= best.log_likelihood <= found + stopped.value.shortfall
    with pytest.raises(SearchLimitError):
        best_sequence(chain, 10**12, DELTAS)


def test_impossible_requests_are_refused():
    chain = random_chain(np.random.default_rng(0), 3, 1, DELTAS)
    with pytest.raises(VisemicError, match="no sequence of these 3 states lasts 2 frames"):
        best_sequence(chain, 2, DELTAS)
    with pytest.raises(ValueError, match="static"):
        best_sequence(chain, 5, DELTAS[::-1])
    with pytest.raises(ValueError, match="finite"):
        best_sequence(chain, 5, DELTAS, before=[[np.nan]])
    with pytest.raises(UnsupportedError, match="diagonal"):
        StateChain.of_models(
            random_models(np.random.default_rng(0), [("strict", 1)], full=True), [0]
        )
