import numpy as np
import pytest

from utterances import MIDDLE, lazy_utterance
from visemic.mouth.distances import control_layout, control_points
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.mouth.retouching import retouched
from visemic.talker.demo.synthetic import LAYOUT


@pytest.mark.parametrize("layout", [LAYOUT, control_layout(teeth=False)])
def test_contacts_and_rounding_are_restored_and_the_rest_is_kept(layout):
    lazy = lazy_utterance()
    if layout != LAYOUT:
        points = control_points(lazy.motion.values, LAYOUT)
        lazy = lazy._replace(motion=Motion(layout.columns, lazy.motion.times, points))
    motion = retouched(lazy).motion
    p, aa, f, uw, end = motion.at([*MIDDLE.values(), 9]).values[:, None]
    assert layout.opening(p) == pytest.approx(0) == layout.opening(end)
    assert 0.02 < layout.opening(f) / layout.width(f) < 0.06
    assert layout.width(uw) < 0.8 * layout.width(aa)
    np.testing.assert_allclose(aa, lazy.motion.values[:1], atol=1e-9)
    np.testing.assert_allclose(layout.kept_apart(motion.values), motion.values, atol=1e-9)


@pytest.mark.parametrize("name", ["s", "S", "TH"])
def test_the_teeth_meet_for_a_hiss_in_either_case(name):
    lazy = lazy_utterance()._replace(phones=[Phone(name, 0, 1.4)])
    lips = retouched(lazy).motion.at([0.7]).values
    assert LAYOUT.opening(lips) / LAYOUT.width(lips) == pytest.approx(0.1, abs=0.005)
