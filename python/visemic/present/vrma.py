"""VRM Animation: the weights of expressions, which any VRM avatar can play."""

from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles
from visemic.formats.gltf import Channel, Document, Json
from visemic.mouth.motion import Animation
from visemic.present.curves import FPS
from visemic.present.options import Options, times_of

_EXTENSION = "VRMC_vrm_animation"
_PRESETS = frozenset(
    "aa ih ou ee oh happy angry sad relaxed surprised neutral blink blinkLeft blinkRight".split()
)


def vrma(animation: Animation, options: Options) -> list[bytes]:
    times = times_of(animation, options.fps or FPS)
    weights = options.mapping_or("vrm").weights(animation, times)
    return expression_clip(animation.name, weights.columns, times, weights.values)


def expression_clip(
    name: str, expressions: Sequence[str], times: Doubles, weights: Doubles
) -> list[bytes]:
    """Return a file in which each expression is a node, whose x is its weight."""
    groups, channels = dict[str, Json](), []
    for node, expression in enumerate(expressions):
        kind = "preset" if expression in _PRESETS else "custom"
        groups.setdefault(kind, {})[expression] = {"node": node}
        channels.append(Channel(node, "translation", np.outer(weights[:, node], [1, 0, 0])))
    document = Document.new(
        extensionsUsed=[_EXTENSION],
        extensions={_EXTENSION: {"specVersion": "1.0", "expressions": groups}},
        nodes=[{"name": expression} for expression in expressions],
        scenes=[{"nodes": list(range(len(expressions)))}],
        scene=0,
    )
    document.add_animation(name, times, channels)
    return document.as_binary()
