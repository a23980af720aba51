import numpy as np
import pytest

from visemic.signal.smoothing import butterworth, running_mean


@pytest.mark.parametrize(("frequency", "gain"), [(1, 1), (12.5, 0.5**0.5), (25, 17**-0.5)])
def test_butterworth_has_second_order_gain_and_no_delay(frequency, gain):
    wave = np.sin(2 * np.pi * frequency * np.arange(801) / 200)[:, None]
    filtered = butterworth(wave + 100, 12.5, 200)
    np.testing.assert_allclose(filtered[100:-100], 100 + gain * wave[100:-100], atol=1e-3)


def test_running_mean_uses_only_rows_that_exist():
    assert running_mean(np.array([[0.0], [3], [6], [15]]), 1).ravel().tolist() == [1.5, 3, 8, 10.5]
