"""HInit's k-means against a plain one, and joined segments against separate ones."""

import numpy as np
import pytest

from synthetic_models import random_models
from visemic._kernels import hmm as kernels
from visemic.arrays import indices
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.initialise import uniform_statistics
from visemic.hmm.segments import Segments
from visemic.hmm.trellis import NO_LIMIT, UNDEFINED, Trellis, TrellisOptions, Utterance


def split(centres, cluster, other):
    step = np.maximum(0.01 * np.abs(centres[cluster]), 1e-4)
    centres[[cluster, other]] = centres[cluster] + step, centres[cluster] - step


def plain_assignment(values, centres):
    for _ in range(10):
        table = np.linalg.norm(values[:, None] - centres, axis=2)
        sizes = np.bincount(table.argmin(axis=1), minlength=len(centres))
        if sizes.min() >= 3:
            return table.argmin(axis=1), table.min(axis=1)
        split(centres, sizes.argmax(), np.argmax(sizes < 3))
    raise AssertionError("HTK would fail here")


def plain_k_means(values, count):
    centres, spreads, clusters = values.mean(axis=0, keepdims=True), [1], np.zeros(len(values))
    while len(centres) < count:
        centres = np.vstack([centres, centres[0]])
        split(centres, np.argmax(spreads), -1)
        previous = np.inf
        for _ in range(11):
            clusters, distances = plain_assignment(values, centres)
            spreads = np.zeros(len(centres))
            for k in set(clusters):
                centres[k] = values[clusters == k].mean(axis=0)
                spreads[k] = distances[clusters == k].mean()
            if distances.sum() > 0.999 * previous:
                break
            previous = distances.sum()
    return clusters


@pytest.mark.parametrize(
    ("frames", "width", "count"), [(1, 1, 1), (30, 2, 4), (64, 1, 3), (333, 17, 6), (3000, 2, 12)]
)
def test_k_means_equals_a_plain_one(instruction_set, frames, width, count):
    rng = np.random.default_rng(frames)
    values = (rng.standard_t(3, size=(frames, width)) + np.arange(width)).astype(np.float32)
    expected = plain_k_means(values.astype(float), count)
    np.testing.assert_array_equal(kernels.k_means(values, count, 1), expected)


def test_an_outlier_is_not_left_in_a_cluster_of_its_own():
    values = np.float32([[*range(1, 41), 50, 52, 54, 110]]).T.copy()
    sizes = np.bincount(kernels.k_means(values, 4, 1))
    assert len(sizes) == 4 and sizes.min() >= 3
    np.testing.assert_array_equal(sizes, np.bincount(plain_k_means(values.astype(float), 4)))


def test_k_means_is_the_same_on_any_number_of_threads():
    values = np.random.default_rng(0).normal(size=(30_000, 40)).astype(np.float32)
    np.testing.assert_array_equal(kernels.k_means(values, 3, 1), kernels.k_means(values, 3, 4))


def test_k_means_leaves_a_cluster_empty_rather_than_part_equal_frames():
    assert len(set(kernels.k_means(np.ones((9, 2), np.float32), 3, 1))) == 1
    with pytest.raises(ValueError, match="needs a frame"):
        kernels.k_means(np.ones((2, 2), np.float32), 3, 1)


def test_each_segment_is_shared_evenly_among_the_states():
    model = random_models(np.random.default_rng(0), [("strict", 2)], (1, 1))
    frames = np.arange(16, dtype=np.float32).reshape(8, 2)
    batches = [Segments.of([frames[:3], frames[3:5]]), Segments.of([frames[5:]])]
    sums = uniform_statistics(model, batches, UNDEFINED)
    for gaussian, values in enumerate([*frames[[0, 1, 3, 5, 6]].T, *frames[[2, 4, 7]].T]):
        centred = values - model.means[gaussian].astype(float)
        expected = len(values), centred.sum(), centred @ centred
        np.testing.assert_allclose(sums.moments[gaussian], expected)


@pytest.mark.parametrize("kind", ["strict", "skip", "ergodic", "tee"])
@pytest.mark.parametrize("best_only", [False, True])
def test_joining_segments_changes_no_sum(kind, best_only):
    rng = np.random.default_rng(0)
    model = random_models(rng, [(kind, 3)], (5,), mixtures=2)
    parts = [rng.normal(size=(n, 5)).astype(np.float32) for n in [*rng.integers(1, 30, 60), 700]]
    joined = list(Segments.of(parts).utterances(model))
    assert (len(joined) == len(parts)) == (kind == "tee")
    options = TrellisOptions(posterior_limit=NO_LIMIT, best_only=best_only, count_durations=True)
    got, want = Accumulators(model), Accumulators(model)
    Trellis(model, options, got).run(joined)
    Trellis(model, options, want).run([Utterance(part, indices([0])) for part in parts])
    got.totals[0] = want.totals[0]
    for mine, theirs in zip(got.arrays(), want.arrays(), strict=True):
        np.testing.assert_allclose(mine, theirs, rtol=1e-4, atol=1e-4)
