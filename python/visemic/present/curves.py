"""Smooth blendshape weights: Oculus visemes, and ARKit curves as Live Link Face saves them."""

from collections.abc import Iterator, Sequence

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError, listing, with_near_matches
from visemic.formats.points import format_points
from visemic.mouth.channels import channel_key
from visemic.mouth.motion import Animation, Motion
from visemic.present.options import Options, times_of

FPS = 60
_TIMECODE_RATE = 60
"""Live Link Face counts sixtieths of a second, whatever the rate of the take."""


def _sided(names: str) -> list[str]:
    return [name + side for name in names.split() for side in ("Left", "Right")]


_EYE = _sided("EyeBlink EyeLookDown EyeLookIn EyeLookOut EyeLookUp EyeSquint EyeWide")
_BLENDSHAPES = [
    *_EYE[0::2],
    *_EYE[1::2],
    *"JawForward JawRight JawLeft JawOpen MouthClose MouthFunnel MouthPucker".split(),
    *["MouthRight", "MouthLeft", *_sided("MouthSmile MouthFrown MouthDimple MouthStretch")],
    *"MouthRollLower MouthRollUpper MouthShrugLower MouthShrugUpper".split(),
    *_sided("MouthPress MouthLowerDown MouthUpperUp BrowDown"),
    *["BrowInnerUp", *_sided("BrowOuterUp"), "CheekPuff", *_sided("CheekSquint NoseSneer")],
    "TongueOut",
]
_TURNS = [
    part + turn for part in ("Head", "LeftEye", "RightEye") for turn in ("Yaw", "Pitch", "Roll")
]
LIVE_LINK_NAMES = _BLENDSHAPES + _TURNS
LIVE_LINK_HEADER = ",".join(["Timecode", "BlendShapeCount", *LIVE_LINK_NAMES]) + "\n"


def oculus_csv(animation: Animation, options: Options) -> str:
    weights = _weights(animation, options, "oculus")
    return format_points(weights._replace(values=weights.values.clip(0, 1)))


def live_link_csv(animation: Animation, options: Options) -> Iterator[str]:
    weights = _weights(animation, options, "arkit", LIVE_LINK_NAMES)
    yield LIVE_LINK_HEADER
    yield from LiveLinkRows(weights.columns, options).lines(weights)


class LiveLinkRows:
    """Prints the weights of some shapes in their places, with 0 in the other columns."""

    def __init__(self, shapes: Sequence[str], options: Options) -> None:
        cells = ["0.000000"] * len(LIVE_LINK_NAMES)
        for number, place in enumerate(_places(shapes, LIVE_LINK_NAMES, options), 1):
            cells[place] = f"{{{number}:.6f}}"
        self._row = ",".join(["{0}", str(len(LIVE_LINK_NAMES)), *cells]) + "\n"
        self._is_turn = np.isin([*map(channel_key, shapes)], [*map(channel_key, _TURNS)])

    def lines(self, weights: Motion) -> Iterator[str]:
        values = np.where(self._is_turn, weights.values, weights.values.clip(0, 1)) + 0.0
        for time, frame in zip(weights.times.tolist(), values.tolist(), strict=True):
            yield self._row.format(_timecode(time), *frame)


def arranged(weights: Motion, names: Sequence[str], options: Options) -> Doubles:
    """Return a column for each of a format's fixed names, with 0 in those that have no weights."""
    values = np.zeros((len(weights.times), len(names)))
    values[:, _places(weights.columns, names, options)] = weights.values
    return values


def _places(shapes: Sequence[str], names: Sequence[str], options: Options) -> list[int]:
    places = {channel_key(name): place for place, name in enumerate(names)}
    if unknown := [name for name in shapes if channel_key(name) not in places]:
        cause = f"this format has no shape {listing(with_near_matches(unknown, list(names)))}"
        remedy = "For names of your own, use `format` oculus."
        raise VisemicError(cause, file=options.mapping, remedy=remedy)
    return [places[channel_key(name)] for name in shapes]


def _weights(
    animation: Animation, options: Options, built_in: str, names: Sequence[str] = ()
) -> Motion:
    motion, times = animation.motion, times_of(animation, options.fps or FPS)
    mapping = options.mapping_or(built_in)
    own = own_channels(motion.columns, names or list(mapping.shapes), built_in, options)
    return motion.select(own).at(times) if own else mapping.weights(animation, times)


def own_channels(
    columns: Sequence[str], names: Sequence[str], format: str, options: Options
) -> list[str]:
    """Return the columns that have a format's names. A talker that learnt any needs no mapping."""
    keys = set(map(channel_key, names))
    own = [] if options.mapping else [name for name in columns if channel_key(name) in keys]
    if own and (others := [name for name in columns if name not in own]):
        options.reporter.notice(f"{format} has no place for the channels {listing(others)}")
    return own


def _timecode(time: float) -> str:
    frames, thousandths = divmod(round(time * _TIMECODE_RATE * 1000), 1000)
    seconds, frame = divmod(frames, _TIMECODE_RATE)
    clock = f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"
    return f"{clock}:{frame:02d}.{thousandths:03d}"
