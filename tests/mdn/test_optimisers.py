from itertools import islice

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from visemic.mdn.adam import Adam, Trainer, orthogonalised
from visemic.mdn.density import MixtureDensity
from visemic.mdn.network import Architecture, Network
from visemic.mdn.scg import scaled_conjugate_gradients


def test_scg_solves_a_quadratic_far_sooner_than_steepest_descent_could():
    curvatures = np.logspace(0, 4, 6)

    def bowl(x):
        return curvatures @ (x - 1) ** 2 / 2, curvatures * (x - 1)

    *_, last = islice(scaled_conjugate_gradients(bowl, np.zeros(6)), 80)
    np.testing.assert_allclose(last, 1, atol=1e-5)


def test_scg_never_climbs_and_stops_at_the_bottom_of_rosenbrocks_valley():
    steps = scaled_conjugate_gradients(lambda x: (rosen(x), rosen_der(x)), np.array([-1.2, 1, 2]))
    path = list(islice(steps, 5000))
    assert len(path) < 5000
    assert (np.diff([rosen(x) for x in path]) <= 0).all()
    np.testing.assert_allclose(path[-1], 1, atol=1e-6)


def test_scg_finds_both_branches_of_an_inverse_mapping():
    random = np.random.default_rng(0)
    roots = random.uniform(0.5, 1.5, (400, 1)) * random.choice([-1, 1], (400, 1), p=[0.25, 0.75])
    inputs = (roots**2 + random.normal(0, 0.05, roots.shape))[None].astype("f")
    density = MixtureDensity(2, 1)
    shape = Architecture(1, 8, density.size)

    def loss(outputs):
        return density.loss(outputs, roots.astype("f"), np.full(400, 1 / 400, "f"))

    start = Network.initial(shape, random).weights
    path = scaled_conjugate_gradients(lambda w: Network(shape, w).gradient(inputs, loss), start)
    *_, weights = islice(path, 1000)  # until it converges, its place depends on rounding
    found = density.mixtures(Network(shape, weights).outputs(np.ones((1, 1, 1), "f")))
    order = found.means.ravel().argsort()
    np.testing.assert_allclose(found.means.ravel()[order], [-1, 1], atol=0.02)
    np.testing.assert_allclose(np.exp(found.log_weights[0, order]), [0.25, 0.75], atol=0.1)


def test_adams_steps_under_a_steady_gradient_are_the_rate():
    weights = np.zeros(3)
    adam = Adam(weights)
    for _ in range(4):
        adam.step(np.array([100, -0.01, 0]), 0.5)
    np.testing.assert_allclose(weights, [-2, 2, 0], rtol=1e-5)


@pytest.mark.parametrize("shape", [(12, 5), (5, 12), (1, 1)])
@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_orthogonalising_evens_out_the_singular_values(shape, scale):
    left, _, right = np.linalg.svd(np.random.default_rng(1).normal(size=shape), full_matrices=False)
    matrix = (left * np.logspace(0, -1.5, len(right)) @ right * scale).astype("f")
    inner = left.T @ orthogonalised(matrix) @ right.T
    np.testing.assert_allclose(np.diag(inner), 1, atol=0.35)
    np.testing.assert_allclose(inner - np.diag(np.diag(inner)), 0, atol=1e-3)
    assert not orthogonalised(0 * matrix).any()


@pytest.mark.parametrize("orthogonal", [False, True])
def test_a_deep_network_learns_a_delay(orthogonal):
    random = np.random.default_rng(2)
    network = Network.initial(Architecture(1, 16, 1, (1, 2)), random)
    trainer = Trainer(network, 0.01, orthogonal)
    for step in range(200):
        x = random.uniform(-1, 1, (20, 8, 1)).astype("f")
        wanted = np.concatenate([0 * x[:3], x[:-3]])
        loss, gradient = network.gradient(
            x, lambda y, wanted=wanted: (((y - wanted) ** 2).mean(), 2 * (y - wanted) / y.size)
        )
        trainer.step(gradient, 0.03 * (1 - step / 200))
    assert loss < 0.15 * wanted.var()
