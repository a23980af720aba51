from itertools import combinations

import numpy as np
import pytest

from context_models import edit, named_models, write_statistics
from synthetic_models import state_scores
from visemic.arrays import indices
from visemic.hmm.editing.data_clustering import Linkage, group_states, state_distances


def brute_force(distances, occupancies, threshold, count, least):
    def apart(a, b):
        return distances[np.ix_(a, b)].max()

    groups = [[item] for item in range(len(distances))]
    while len(groups) > count:
        first, second = min(combinations(groups, 2), key=lambda pair: apart(*pair))
        if apart(first, second) >= threshold:
            break
        groups.remove(second)
        first += second
    while len(groups) > 1:
        sparsest = min(groups, key=lambda group: occupancies[group].sum())
        if occupancies[sparsest].sum() >= least:
            break
        nearest = min((g for g in groups if g is not sparsest), key=lambda g: apart(g, sparsest))
        groups.remove(nearest)
        sparsest += nearest
    return [sorted(group) for group in groups]


@pytest.mark.parametrize("rules", [Linkage(1.1), Linkage(groups=4), Linkage(0.8, 1, 60)])
@pytest.mark.parametrize("count", [1, 2, 25])
def test_groups_match_brute_force(rules, count):
    models = named_models([f"m{n}" for n in range(count)], widths=(3, 2))
    states, occupancies = (
        models.model_states.values[1:],
        np.random.default_rng(0).uniform(1, 30, count),
    )
    labels = group_states(models, states, occupancies, rules)
    groups = [np.flatnonzero(labels == label).tolist() for label in range(labels.max() + 1)]
    assert groups == brute_force(state_distances(models, states), occupancies, *rules)


def test_distance_between_single_gaussians():
    models = named_models("a", widths=(3,))
    (m1, m2), (v1, v2) = models.means.matrix([0, 1]), models.variances.matrix([0, 1])
    expected = np.sqrt(np.mean((m1 - m2) ** 2 / np.sqrt(v1 * v2)))
    distances = state_distances(models, indices([0, 1]))
    assert distances == pytest.approx(np.array([[0, expected], [expected, 0]]))


def test_distance_between_mixtures():
    models = named_models("a", mixtures=2)
    means = models.means.matrix([[0, 1], [2, 3]])
    expected = -(state_scores(models, 0, means[1]) + state_scores(models, 1, means[0])).mean()
    assert state_distances(models, indices([0, 1]))[0, 1] == pytest.approx(expected, rel=1e-5)


def test_commands_name_their_groups():
    models = named_models("abcdef", states=2)
    write_statistics(models)
    edit(models, "NC 2 n {*.state[2]} RO 1e6 stats\nTC 0 t {*.state[3]}")
    assert sorted(models.macros["s"]) == ["n1", "n2", "t1"]
