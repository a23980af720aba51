"""The names of blendshape channels."""

import re
from collections.abc import Sequence
from functools import lru_cache

_NOT_SPEECH = re.compile(
    r"eye(blink|look|squint|wide).*|brow(down|inner|outer).*|(head|lefteye|righteye)(yaw|pitch|roll)"
    r"|au(0[1-7]|4[1-6])(r|c|left|right)?"  # `channel_key` takes the _r of AU45_r for a side
    r"|gaze([01]|angle)[xyz]|eyelmk[xyz]\d+|pose[tr][xyz]"
)


@lru_cache(4096)
def channel_key(name: str) -> str:
    """Make the spellings of a blendshape equal: `MouthSmileLeft`, `mouthSmile_L`."""
    key = name.lower()
    key = key[:-2] + {"_l": "left", "_r": "right"}.get(key[-2:], key[-2:])
    return key.replace("_", "").replace(" ", "")


def unrelated_to_speech(columns: Sequence[str]) -> list[str]:
    """Return ARKit's and OpenFace's channels for the eyes, brows and head, unless that is all."""
    found = [name for name in columns if _NOT_SPEECH.fullmatch(channel_key(name))]
    return found if len(found) < len(columns) else []
