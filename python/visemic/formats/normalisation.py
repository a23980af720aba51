"""Files that hold a speaker's mean or variance, or the variance to scale every speaker to."""

import re

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.files import read_text
from visemic.signal.kinds import Kind


def read_normaliser(path: StrPath, keyword: str) -> tuple[Floats, Kind | None]:
    """Return the vector after `<keyword> size`, and the kind after `<CEPSNORM>` if there is one."""
    text = read_text(path, 6376).upper()
    found = re.search(rf"<{keyword}>([^<]*)", text)
    size, *words = (found and found[1].split()) or [""]
    try:
        with np.errstate(over="ignore"):
            vector = np.array(words, np.float32)
        if int(size) != len(vector) or not np.isfinite(vector).all():
            raise ValueError(size)
        kind = re.search(r"<CEPSNORM>\s*<(\w+)>", text)
        return vector, Kind.parse(kind[1]) if kind else None
    except ValueError:
        cause = f"there is no <{keyword}> followed by a size and that many numbers"
        raise HtkError(6376, cause, file=path, remedy="Check the file.") from None
    except VisemicError as error:
        raise error.located(path) from None


def format_normaliser(
    kind: Kind, frames: int, mean: Doubles, variance: Doubles, letters: str
) -> str:
    """`letters` chooses among n, the number of frames, m, the mean, and v, the variance."""

    def vector(keyword: str, values: Doubles) -> str:
        return f"<{keyword}> {len(values)}\n{''.join(f' {value:e}' for value in values)}\n"

    parts = f"<NFRAMES> {frames}\n", vector("MEAN", mean), vector("VARIANCE", variance)
    chosen = (part for letter, part in zip("nmv", parts, strict=True) if letter in letters)
    return f"<CEPSNORM> <{kind}>\n{''.join(chosen)}"
