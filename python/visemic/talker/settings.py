"""A talker's settings, and the TOML file that holds them."""

from __future__ import annotations

import ast
import inspect
import json
import os
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from visemic.errors import StrPath, VisemicError, with_near_matches
from visemic.formats.files import read_text

COPIES = {"questions": "questions.hed", "visemes": "visemes.txt", "dictionary": "dict"}
"""The settings that name a file, and the talker's copy of each."""

_FIRST_LINE = "# A talker's settings. Keep the last line, which shows that the file is whole."
_LAST_LINE = "# End of the settings."


class Section(BaseModel):
    """One table of the file. Each field has a default, and a docstring that becomes its comment.

    Fields are numbers, booleans, strings or lists of those.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
        name = str(first["loc"][0]) if first["loc"] else "the settings"
        if first["type"] == "extra_forbidden":
            (described,) = with_near_matches([name], list(cls.model_fields))
            remedy = f"The settings are {', '.join(cls.model_fields)}."
            raise VisemicError(f"there is no setting {described}", remedy=remedy)
        cause = f"{name}: {first['msg'][0].lower()}{first['msg'][1:]}"
        raise VisemicError(cause, token=str(first["input"]))

    def files(self) -> dict[str, str]:
        """Return the paths that these settings name, by setting."""
        return {name: path for name in COPIES if (path := getattr(self, name, ""))}

    def for_sharing(self) -> Self:
        """Name the talker's copy of each file whose path would tell where its owner keeps it."""
        files = self.files().items()
        paths = {n: f"./{COPIES[n]}" if os.path.isabs(p) else os.path.normpath(p) for n, p in files}
        return self.model_copy(update=paths)

    def toml_lines(self) -> Iterator[str]:
        comments = _field_docstrings(type(self))
        for name in type(self).model_fields:
            yield from (f"# {line}" for line in textwrap.wrap(comments.get(name, ""), 98))
            # JSON spells these values as TOML does.
            yield f"{name} = {json.dumps(getattr(self, name), ensure_ascii=False)}"


def _field_docstrings(section: type[Section]) -> dict[str, str]:
    """Read them from the source. pydantic would do so at every import, which takes 25 ms."""
    found = {}
    for owner in reversed(section.__mro__[: section.__mro__.index(Section)]):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


class General(Section):
    method: str
    """The training method."""
    preset: str = "default"
    """The preset that supplies whatever this file leaves out."""
    seed: int = Field(default=0, ge=0)
    """The same seed, settings and corpus give the same talker."""


def format_settings(general: General, sections: Mapping[str, Section]) -> str:
    lines = [_FIRST_LINE, *general.toml_lines()]
    for name, section in sections.items():
        lines += ["", f"[{name}]", *section.toml_lines()]
    return "\n".join([*lines, _LAST_LINE, ""])


def is_cut_short(path: StrPath) -> bool:
    """Tell whether the file lost its end, whose settings would silently take their defaults."""
    text = read_text(path)
    return _FIRST_LINE in text and _LAST_LINE not in text


def read_settings(path: StrPath) -> dict[str, Any]:
    """Read a settings file. `./questions.hed` and the like mean the talker's copy beside it."""
    try:
        document = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise VisemicError(f"this is not TOML: {error}", file=path) from None
    for table in document.values():
        for name, copy in COPIES.items() if isinstance(table, dict) else ():
            beside = Path(path).with_name(copy)
            if table.get(name) == f"./{copy}" and beside.is_file():
                table[name] = str(beside)
    return document
