import numpy as np
import pytest

from visemic.talker.pretrained.closures import opening_shift, prolonged, sharpened


def test_a_brief_contact_counts_for_more_than_a_lasting_doubt():
    brief = np.where(np.arange(40) == 20, 0.4, 0)
    assert sharpened(brief).max() > 0.4 > sharpened(np.full(40, 0.4)).max()


@pytest.mark.parametrize("step", [3, 4])
def test_a_closure_of_one_step_shows_at_half_the_rate(step):
    opening = np.where(np.arange(8) == step, 0.0, 2.0)
    assert prolonged(opening)[::2].tolist().count(0) == 1
    np.testing.assert_array_equal(prolonged(opening + 1), opening + 1)


def test_a_held_shout_or_hum_is_hardly_shifted():
    shout, hum, nothing = (opening_shift(np.array(x)) for x in ([4.0] * 9, [0.0] * 9, []))
    assert -0.2 < shout < nothing == 0 < hum < 0.2
