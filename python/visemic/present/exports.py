"""The formats that an animation can be saved in."""

import io
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.errors import StrPath, VisemicError
from visemic.formats.audio import AUDIO_EXTENSIONS
from visemic.formats.files import Content
from visemic.formats.parameters import Storage, encode_parameters
from visemic.formats.points import format_points
from visemic.mouth.motion import Animation, Motion, frame_times
from visemic.mouth.retouching import retouched
from visemic.present import cues, curves
from visemic.present.gltf import glb, gltf
from visemic.present.options import Options, rate_of
from visemic.present.player import player_page
from visemic.present.video import mp4
from visemic.present.vrma import vrma
from visemic.signal.features import Features
from visemic.signal.kinds import Kind
from visemic.talker.folder import npz_bytes
from visemic.talker.talker import check_fps

MAX_HOLD = 1.0
_FOREIGN_EXTENSIONS = (".xml", ".xlsx", ".fbx", ".bvh", ".gif")
_CHARACTER_EXTENSIONS = (".vrm", ".mov", ".webm", ".png")

Writer = Callable[[Animation, Options], Content | Iterable[Content]]


class Format(NamedTuple):
    extension: str
    content: Writer
    options: tuple[str, ...] = ()
    """The options that it takes, besides `fps`."""


def _motion(animation: Animation, options: Options) -> Motion:
    motion, fps = animation.motion, options.fps
    if fps is None or np.allclose(motion.times, np.arange(len(motion.times)) / fps):
        return motion
    return motion.at(frame_times(motion.times[-1] + 1 / fps, fps))


def _steady(animation: Animation, options: Options) -> Options:
    """Fix the rate for formats without times: tracked motion may be uneven, or start late."""
    return options._replace(fps=options.fps or rate_of(animation.motion))


def _shown(animation: Animation, options: Options) -> Animation:
    animation = animation._replace(motion=_motion(animation, options))
    return animation if options.plain else retouched(animation)


def _csv(animation: Animation, options: Options) -> str:
    return format_points(_motion(animation, options))


def _npy(animation: Animation, options: Options) -> bytes:
    np.save(file := io.BytesIO(), _motion(animation, options).values)
    return file.getvalue()


def _npz(animation: Animation, options: Options) -> bytes:
    return npz_bytes(**_motion(animation, options)._asdict())


def _htk(animation: Animation, options: Options) -> list[Content]:
    from visemic.talker.htk.parameter_files import period_of  # it brings in the model editor

    motion = _motion(animation, _steady(animation, options))
    period = period_of(options.fps or rate_of(motion))
    features = Features(motion.values.astype(np.float32), period, Kind.parse("USER"))
    return list(encode_parameters(features, Storage(checksummed=False)))


def _html(animation: Animation, options: Options) -> str:
    return player_page(animation.name, {"": _shown(animation, options)})


def _mp4(animation: Animation, options: Options) -> Iterable[bytes]:
    return mp4(_shown(animation, _steady(animation, options)), options.reporter)


FORMATS = {
    "csv": Format(".csv", _csv),
    "npy": Format(".npy", _npy),
    "npz": Format(".npz", _npz),
    "htk": Format(".htk", _htk),
    "html": Format(".html", _html, ("plain",)),
    "mp4": Format(".mp4", _mp4, ("plain",)),
    "rhubarb-tsv": Format(".tsv", cues.rhubarb_tsv, ("mapping", "hold")),
    "rhubarb-json": Format(".json", cues.rhubarb_json, ("mapping", "hold")),
    "moho": Format(".dat", cues.moho_switch, ("mapping", "hold")),
    "oculus": Format(".csv", curves.oculus_csv, ("mapping",)),
    "arkit": Format(".csv", curves.live_link_csv, ("mapping",)),
    "gltf": Format(".gltf", gltf, ("mapping",)),
    "glb": Format(".glb", glb, ("mapping",)),
    "vrma": Format(".vrma", vrma, ("mapping",)),
}
"""Where several share an extension, the extension alone picks the first."""
EXTENSIONS = {name: found.extension for name, found in FORMATS.items()}
KNOWN_EXTENSIONS = (*EXTENSIONS.values(), *_CHARACTER_EXTENSIONS)


def format_for(path: StrPath, name: str | None = None, options: Options = Options()) -> Format:  # noqa: B008
    """Return the format of a name or extension, or else the path's, if it can take the options."""
    name = format_name(path, name, EXTENSIONS)
    check_options(name, options)
    return FORMATS[name]


def format_name(path: StrPath, name: str | None, extensions: Mapping[str, str]) -> str:
    """Choose among some formats by a name or extension, or else by the path's."""
    wanted = (name or Path(path).suffix).lower()
    for known, extension in extensions.items():
        if wanted.lstrip(".") in (known, extension[1:]):
            _check_extension(path, known, extension)
            return known
    cause = "there is no such format"
    if extensions is not EXTENSIONS:
        cause += " for this `character`"
    elif f".{wanted.lstrip('.')}" in _CHARACTER_EXTENSIONS:
        cause += " without a `character`"
    raise VisemicError(cause, token=wanted, remedy=f"Choose from {', '.join(extensions)}.")


def _check_extension(path: StrPath, name: str, own: str) -> None:
    """Refuse an extension that promises another format. One such as .txt promises none."""
    given = Path(path).suffix.lower()
    if given != own and given in (*KNOWN_EXTENSIONS, *AUDIO_EXTENSIONS, *_FOREIGN_EXTENSIONS):
        cause = f"the extension {given} contradicts the format {name}"
        raise VisemicError(cause, file=path, remedy=f"End the name with {own}, or change `format`.")


def check_options(name: str, options: Options, takes: tuple[str, ...] | None = None) -> None:
    """Refuse options that are out of range, or that are not in `takes` or the format's own list."""
    for option in ("mapping", "hold", "plain", "body", "position"):
        is_given = getattr(options, option) is not getattr(Options(), option)
        if is_given and option not in (takes or FORMATS[name].options):
            takers = ", ".join(other for other in FORMATS if option in FORMATS[other].options)
            other = f"choose a `format` from {takers}" if takers else "give drawings as `character`"
            user = "this `character`" if takes else f"the format {name}"
            remedy = "Leave it out." if takes else f"Leave it out, or {other}."
            raise VisemicError(f"{user} has no use for `{option}`", remedy=remedy)
    check_fps(options.fps)
    if not 0 <= (options.hold or 0) <= MAX_HOLD:
        cause = f"the hold must be from 0 to {MAX_HOLD:g} seconds"
        raise VisemicError(cause, token=f"{options.hold:g}")
