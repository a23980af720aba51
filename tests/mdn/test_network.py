import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from visemic.mdn import layers
from visemic.mdn.density import MixtureDensity, cross_entropy
from visemic.mdn.network import Architecture, Network


def numerical_gradient(function, point, step=1e-6):
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(function(point + nudge) - function(point - nudge)) / (2 * step) for nudge in nudges]
    return np.reshape(slopes, point.shape)


@pytest.mark.parametrize(
    ("frames", "taps", "dilation"), [(7, 3, 2), (3, 3, 3), (1, 5, 4), (4, 1, 1)]
)
def test_convolution_is_the_sum_over_taps(frames, taps, dilation):
    random = np.random.default_rng(0)
    x = random.normal(size=(frames, 2, 3))
    weights = layers.Filter(random.normal(size=(taps, 3, 4)), random.normal(size=4))
    expected = np.tile(weights.bias, (frames, 2, 1))
    for t, tap in np.ndindex(frames, taps):
        if 0 <= (source := t + (tap - taps // 2) * dilation) < frames:
            expected[t] += x[source] @ weights.taps[tap]
    np.testing.assert_allclose(layers.convolve(x, weights, dilation), expected)


@pytest.mark.parametrize(
    ("dilations", "components", "dropout"),
    [((), 1, 0), ((), 3, 0), ((1, 0, -2, 8, -1), 1, 0), ((1, 0, 2), 2, 0.25)],
)
def test_gradient_matches_finite_differences(dilations, components, dropout):
    random = np.random.default_rng(1)
    density = MixtureDensity(components, 2, floor=0.1)
    shape = Architecture(3, 4, density.size, dilations)
    inputs, targets = random.normal(size=(5, 2, 3)), random.normal(size=(10, 2))
    shares, loss_weights = random.random(10), np.array([0.5, 2])

    def gradient(weights):
        return Network(shape, weights).gradient(
            inputs,
            lambda outputs: density.loss(outputs, targets, shares, loss_weights),
            dropout,
            np.random.default_rng(2),
        )

    weights = random.normal(0, 0.4, shape.size)
    expected = numerical_gradient(lambda point: gradient(point)[0], weights)
    np.testing.assert_allclose(gradient(weights)[1], expected, rtol=1e-5, atol=1e-7)


def test_loss_is_the_mixtures_negative_log_likelihood():
    random = np.random.default_rng(3)
    density = MixtureDensity(3, 2)
    outputs, targets = random.normal(size=(6, density.size)), random.normal(size=(6, 2))
    log_weights, means, variances = density.mixtures(outputs)
    np.testing.assert_allclose(np.exp(log_weights).sum(axis=1), 1)
    logs = norm.logpdf(targets[:, None], means, np.sqrt(variances)).sum(axis=2)
    expected = -logsumexp(logs + log_weights, axis=1).sum()
    assert density.loss(outputs, targets, np.ones(6))[0] == pytest.approx(expected)


def test_extreme_outputs_give_a_finite_loss_in_single_precision():
    outputs = np.float32([[500, 0, 500, -500, 1e3, -500]])
    loss, gradient = MixtureDensity(2, 1).loss(outputs, np.float32([[3]]), np.float32([1]))
    assert np.isfinite(loss)
    assert np.isfinite(gradient).all()


def test_cross_entropy():
    random = np.random.default_rng(4)
    logits, targets = random.normal(size=(3, 4)), np.eye(4)[:3] * [[1], [0.5], [0]]
    loss, gradient = cross_entropy(logits, targets)
    assert loss == pytest.approx(-(np.log(softmax(logits, axis=1)) * targets).sum())
    expected = numerical_gradient(lambda point: cross_entropy(point, targets)[0], logits)
    np.testing.assert_allclose(gradient, expected, atol=1e-8)


def test_dropout_drops_its_share_and_keeps_the_mean():
    y, _ = layers.rectifier(np.ones((100, 10, 50), np.float32), 0.25, np.random.default_rng(5))
    assert y.dtype == np.float32
    assert (y == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert y.mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("dilations", [(), (1, 0, -2)])
def test_outputs_are_those_that_training_sees(dilations):
    random, seen = np.random.default_rng(6), []
    network = Network.initial(Architecture(3, 8, 2, dilations), random)
    inputs = random.standard_normal((9, 2, 3), np.float32)
    network.gradient(inputs, lambda outputs: (seen.append(outputs.copy()), outputs))
    np.testing.assert_array_equal(network.outputs(inputs), seen[0])
