"""A talker's folder: its manifest and its arrays."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from visemic.arrays import Doubles
from visemic.errors import VisemicError
from visemic.formats.files import read_text
from visemic.formats.folders import FolderKind, recover
from visemic.formats.points import from_text_cell

FORMAT = 2
"""In format 2, a deep talker holds pretrained networks."""
MANIFEST, SETTINGS, FINDINGS = "talker.json", "settings.toml", "cleaning.txt"
TALKER = FolderKind(
    "train",
    MANIFEST,
    f" To train with an edited {SETTINGS}, give it as the settings file; to use an edited"
    " questions.hed, visemes.txt or dict, give it as the setting questions, visemes or dictionary.",
)

_EDITABLE = (SETTINGS, "visemes.txt")
_REPAIR = "Copy the talker again, or delete it and train again."


class Manifest(BaseModel):
    format: int
    made_by: str
    method: str
    frame_rate: float = Field(gt=0, le=10_000)
    seconds: float
    columns: tuple[str, ...]
    clips: tuple[str, ...]
    limits: dict[str, tuple[float, float]] = {}
    """The range of each channel in training, unless they are lip contours."""
    voice: Literal["any"] | None = None
    """The default for `voice` in `Talker.animate`."""

    @staticmethod
    def read(folder: Path) -> Manifest:
        recover(folder)
        path = folder / MANIFEST
        if not path.is_file():
            cause = f"this is not a talker: it has no {MANIFEST}"
            remedy = "visemic train makes one."
            raise VisemicError(cause, file=folder, remedy=remedy)
        try:
            content = json.loads(read_text(path))
            if content["format"] not in range(1, FORMAT + 1):
                cause = f"the talker has format {content['format']}"
                cause += f", and this version reads 1 to {FORMAT}"
                raise VisemicError(cause, file=path, remedy="Upgrade visemic, or train again.")
            found = Manifest.model_validate(content)
        except (ValueError, ValidationError, LookupError, TypeError, RecursionError):
            raise damaged(path) from None
        # Release 0.2.0 stored a channel such as -X with the mark that it has in a points file.
        found.columns = tuple(map(from_text_cell, found.columns))
        found.limits = {from_text_cell(name): pair for name, pair in found.limits.items()}
        return found


def npz_bytes(*unnamed: Any, **named: Any) -> bytes:
    np.savez(file := io.BytesIO(), *unnamed, **named)
    return file.getvalue()


def read_arrays(path: Path, *names: str) -> list[Doubles]:
    """Read arrays that `np.savez` wrote. Pickles are refused."""
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = [archive[name] for name in names]
    except Exception:  # zipfile and NumPy raise a dozen kinds, and MemoryError for a false size
        raise damaged(path) from None
    if any(array.dtype.kind == "f" and not np.isfinite(array).all() for array in arrays):
        raise damaged(path)
    return arrays


def damaged(path: Path) -> VisemicError:
    return VisemicError("the file is missing or damaged", file=path, remedy=_REPAIR)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Call the talker damaged if the block finds fault with one of its files."""
    try:
        yield
    except VisemicError as error:
        name = os.path.relpath(error.file or "..", folder)
        is_own = name.endswith((".mmf", ".list", ".trees")) or name in (*_EDITABLE, "bigram")
        if is_own and "damaged" not in error.cause:
            is_editable = name in _EDITABLE and Path(folder, name).exists()
            error.cause += f", so the talker is damaged{' or was edited wrongly' * is_editable}"
            error.remedy = error.remedy if is_editable else _REPAIR
        raise
