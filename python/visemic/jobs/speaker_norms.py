"""Mean and variance normalisation by speaker: CMEANDIR, VARSCALEDIR and their masks."""

from __future__ import annotations

import os
from functools import lru_cache

import numpy as np

from visemic.arrays import Floats
from visemic.errors import HtkError
from visemic.formats.config import Config
from visemic.formats.normalisation import read_normaliser
from visemic.formats.patterns import masked
from visemic.signal.features import Features
from visemic.signal.kinds import Kind


class SpeakerNorms:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._read = lru_cache(maxsize=1024)(read_normaliser)
        self.has_means = self._all_or_none("CMEANDIR", "CMEANMASK")
        self.has_variances = self._all_or_none("VARSCALEDIR", "VARSCALEMASK", "VARSCALEFN")

    def centred(self, features: Features, name: str) -> Features:
        """Add _Z by subtracting the speaker's mean from the statics."""
        frames, period, kind = features
        size = kind.block_width(frames.shape[1])
        mean = self._vector(self._path("CMEAN", name), "MEAN", kind, size, leading=True)
        frames = frames.copy()
        frames[:, : size - kind.has("N")] -= mean[: size - kind.has("N")]
        return Features(frames, period, kind.plus("Z"))

    def scaled(self, features: Features, name: str) -> Features:
        frames, _, kind = features
        size = frames.shape[1] + kind.has("N")
        own = self._vector(self._path("VARSCALE", name), "VARIANCE", kind, size)
        wanted = self._vector(self._config["VARSCALEFN"].value, "VARSCALE", kind, size)
        factors = np.sqrt(wanted / own)
        if kind.has("N"):
            factors = np.delete(factors, size // kind.orders - 1)
        return features._replace(frames=frames * factors)

    def _all_or_none(self, *names: str) -> bool:
        missing = [name for name in names if name not in self._config]
        if 0 < len(missing) < len(names):
            cause = f"{', '.join(names)} are needed together"
            raise HtkError(6376, cause, remedy=f"Set {' and '.join(missing)}.")
        return not missing

    def _path(self, prefix: str, name: str) -> str:
        parts = [self._config[f"{prefix}DIR"].value]
        for variable in filter(self._config.__contains__, (f"{prefix}PATHMASK", f"{prefix}MASK")):
            mask = self._config[variable]
            part = masked(mask.value, name)
            if not part:
                remedy = "Put a % under each character that names the speaker."
                raise mask.error(f"{variable} finds no speaker in {name}", remedy, 6376)
            parts.append(part.lstrip("/"))
        return os.path.join(*parts)

    def _vector(
        self, path: str, keyword: str, kind: Kind, size: int, leading: bool = False
    ) -> Floats:
        """Read and check a vector. With `leading`, it may go on to cover differences."""
        vector, stated = self._read(path, keyword)
        ignored = "DATNZ" if leading else "N"
        fits = len(vector) >= size if leading else len(vector) == size
        if not fits or (stated and stated.without(ignored) != kind.without(ignored)):
            cause = f"it has {len(vector)} values of {stated or kind}, not {size} of {kind}"
            raise HtkError(6376, cause, file=path, remedy="Estimate it from data of this kind.")
        if keyword != "MEAN" and not (vector > 0).all():
            raise HtkError(6376, "a variance is not positive", file=path, remedy="Floor it.")
        return vector
