"""What a configuration says about turning a source into the target kind."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from visemic.errors import HtkError, in_file
from visemic.formats.config import Config
from visemic.formats.parameters import not_finite
from visemic.signal.features import Features, Samples, all_finite
from visemic.signal.kinds import ANON, WAVEFORM, Kind
from visemic.signal.qualifiers import Differences, broken_rule, with_qualifiers

if TYPE_CHECKING:
    from visemic.hmm.adaptation.transforms import InputTransform

MAX_WINDOW = 1000

_REFUSED = {
    "V1COMPAT": "HTK 1.5's front end",
    "VQTABLE": "vector quantisation",
    "SAVEASVQ": "vector quantisation",
    "USESILDET": "the speech detector",
    "MATTRANFN": "an input transform outside the models",
}


class FrontEnd:
    def __init__(self, config: Config) -> None:
        for name, feature in _REFUSED.items():
            config.refuse(name, feature)
        self._config = config
        self.source_kind = _kind(config, "SOURCEKIND")
        self.target_kind = _kind(config, "TARGETKIND")
        self._differences = _differences(config)
        self._norms = None
        if any(setting.name.startswith(("CMEAN", "VARSCALE")) for setting in config.settings):
            from visemic.jobs.speaker_norms import SpeakerNorms

            self._norms = SpeakerNorms(config)

    @property
    def analyses_waveforms(self) -> bool:
        return self.target_kind.base not in ("ANON", "WAVEFORM")

    def convert(self, source: Features, name: str = "", more: Iterable[Samples] = ()) -> Features:
        """Convert to the target kind. The masks take the speaker from the file's `name`.

        `more` is the rest of a waveform that is to be analysed.
        """
        if self.source_kind.base != "ANON" and self.source_kind != source.kind:
            cause = f"the file is {source.kind}, but SOURCEKIND is {self.source_kind}"
            raise HtkError(6320, cause, remedy="Correct SOURCEKIND, or remove it.")
        target = source.kind if self.target_kind == ANON else self.target_kind
        if target.base == "ANON":
            target = target._replace(base=source.kind.base)
        if target == source.kind and (self._norms is None or target == WAVEFORM):
            return source
        with np.errstate(all="ignore"):  # an unstable filter or a huge value is reported below
            if target.base != source.kind.base or source.kind == WAVEFORM:
                source = self._recoder(source, target, more)
            features = self._qualified(source, target, name)
        if not all_finite(features.frames):
            raise not_finite(features.frames)
        return features

    def transformed(self, features: Features, transform: InputTransform) -> Features:
        """Apply a model set's input transform to frames of the target kind."""
        frames, period, kind = features
        if transform.before_qualifiers:
            frames, kind = frames[:, : kind.block_width(frames.shape[1])], kind.without("DAT")
        affine = transform.affine
        if (
            Kind.parse(transform.kind) not in (kind, features.kind)
            or frames.shape[1] != affine.width
        ):
            cause = (
                f"the data is {kind} with {frames.shape[1]} values, "
                f"but the models' input transform needs {transform.kind} with {affine.width}"
            )
            raise HtkError(6376, cause, remedy="Set TARGETKIND as it was in training.")
        with np.errstate(all="ignore"):  # an overflow is reported below
            frames = (frames @ affine.matrix.T + affine.offset).astype(np.float32)
            mapped = Features(frames, period, kind)
            if transform.before_qualifiers:
                mapped = with_qualifiers(mapped, features.kind, self._differences)
        if not all_finite(mapped.frames):
            error = not_finite(mapped.frames)
            error.cause += " after the models' input transform"
            raise error
        return mapped

    def _qualified(self, source: Features, target: Kind, name: str) -> Features:
        if self._norms is None:
            return with_qualifiers(source, target, self._differences)
        centring = self._norms.has_means and target.has("Z") and not source.kind.has("Z")
        features = with_qualifiers(source, target.without("Z" * centring), self._differences)
        if centring:
            features = self._norms.centred(features, name)
        return self._norms.scaled(features, name) if self._norms.has_variances else features

    @cached_property
    def _recoder(self) -> Callable[[Features, Kind, Iterable[Samples]], Features]:
        from visemic.jobs.coding import Recoder  # most runs never analyse a signal

        return Recoder(self._config)


def _kind(config: Config, name: str) -> Kind:
    if name not in config:
        return ANON
    setting = config[name]
    if setting.value.upper() == "HAUDIO":
        config.refuse(name, "live audio")
    with in_file(setting.file or name, setting.line):
        kind = Kind.parse(setting.value).without("CK")
    if kind.base == "DISCRETE" or kind.has("V"):
        config.refuse(name, "vector quantisation")
    if rule := broken_rule(kind):
        raise setting.error(f"in {name}, {rule}", "Add the one or remove the other.", 6322)
    return kind


def _differences(config: Config) -> Differences:
    delta, acceleration, third = (
        config.within(name, 2, 1, MAX_WINDOW)
        for name in ("DELTAWINDOW", "ACCWINDOW", "THIRDWINDOW")
    )
    simple = config.flag("SIMPLEDIFFS", False)
    return Differences((delta, acceleration, third), "simple" if simple else "regression")
