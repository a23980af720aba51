"""Playing one face's animation on another face."""

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.articulation import articulate
from visemic.mouth.channels import channel_key
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Animation, Motion
from visemic.talker.shapes.preparation import DEVIATIONS, Preparation

_WIDEST_JAW, _FULLEST_PUCKER = 0.7, 0.75
_RIDGE = 0.003


def can_retarget(columns: tuple[str, ...]) -> bool:
    return bool(LipLayout.of(columns)) or "jawopen" in map(channel_key, columns)


def retargeted(source: Animation, preparation: Preparation, columns: tuple[str, ...]) -> Motion:
    """Return the face's likeliest shapes that open and narrow as the source's lips do."""
    size = len(preparation.scale)
    mean = preparation.mouth(np.zeros((1, size)))
    modes = preparation.mouth(np.eye(size) / DEVIATIONS) - mean
    if layout := preparation.layout:
        usual, effects = layout.size(mean), layout.size(modes)
        wanted = _relative_size(source.motion) * usual[0, 1]
    else:
        weights = _blendshapes(source)
        places = [i for i, name in enumerate(columns) if channel_key(name) in weights]
        usual, effects = mean[:, places], modes[:, places]
        wanted = np.column_stack([weights[channel_key(columns[i])] for i in places])
    covariance = effects.T @ effects
    covariance += np.diag(_RIDGE * covariance.diagonal() + 1e-12)
    shapes = mean + (wanted - usual) @ np.linalg.solve(covariance, effects.T @ modes)
    return Motion(columns, source.motion.times, shapes)


def _relative_size(motion: Motion) -> Doubles:
    """Return the opening and the width, in usual widths of the mouth."""
    layout = LipLayout.of(motion.columns)
    assert layout is not None
    size = layout.size(motion.values)
    return np.asarray(size / np.median(size[:, 1]))


def _blendshapes(source: Animation) -> dict[str, Doubles]:
    mouth = articulate(source, source.motion.times)
    return {"jawopen": _WIDEST_JAW * mouth.jaw, "mouthpucker": _FULLEST_PUCKER * mouth.round}
