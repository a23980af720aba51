"""Configuration files (-C): lines of `[MODULE:] NAME = value`."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from visemic.errors import HtkError, StrPath, UnsupportedError, VisemicError
from visemic.formats.config_names import TOOL_MODULES
from visemic.formats.files import read_text
from visemic.formats.strings import QUOTED, unquote

T = TypeVar("T")
N = TypeVar("N", int, float)

MAX_INCLUDE_DEPTH = 15

_SETTING = re.compile(rf"(?:(\w+)\s*:\s*)?(\w+)\s*=\s*({QUOTED}|[^\s#]+)\s*(?:#.*)?")
_INCLUDE = re.compile(rf"#\s*include\s+({QUOTED})")
_BOOLEANS = {"T": True, "TRUE": True, "F": False, "FALSE": False}


class Setting(NamedTuple):
    module: str
    name: str
    value: str
    file: StrPath | None = None
    line: int | None = None

    def error(self, cause: str, remedy: str, number: int = 5072) -> VisemicError:
        return HtkError(
            number, cause, file=self.file, line=self.line, token=self.value, remedy=remedy
        )


class Config:
    """Settings by upper-case name. The last one given wins.

    A setting with a module prefix counts if the prefix names `tool` or a library module, so that
    one file can hold `HEREST: TRACE = 1` beside `HVITE: TRACE = 0`.
    """

    def __init__(self, settings: Iterable[Setting] = (), tool: str = "") -> None:
        self.settings = list(settings)
        others = TOOL_MODULES - {tool.upper()}
        self._by_name = {
            setting.name: setting
            for setting in self.settings
            if setting.module not in others
            and (setting.name != "TRACE" or setting.module in ("", tool.upper()))
        }

    @staticmethod
    def read(paths: Iterable[StrPath], tool: str = "") -> Config:
        return Config([setting for path in paths for setting in _read_settings(path)], tool)

    @staticmethod
    def of(**values: object) -> Config:
        """Make a configuration in Python: `Config.of(TARGETKIND="USER_D", DELTAWINDOW=1)`."""
        return Config(Setting("", name.upper(), str(value)) for name, value in values.items())

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Setting:
        return self._by_name[name]

    def text(self, name: str, default: T) -> str | T:
        return self[name].value if name in self else default

    def flag(self, name: str, default: bool) -> bool:
        if name not in self:
            return default
        if self[name].value.upper() not in _BOOLEANS:
            raise self[name].error(f"{name} must be true or false", "Write T or F.")
        return _BOOLEANS[self[name].value.upper()]

    def number(self, name: str, default: T) -> float | T:
        if name not in self:
            return default
        try:
            value = float(self[name].value)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self[name].error(f"{name} must be a number", "Write it like 12 or 0.97.")
        return value

    def integer(self, name: str, default: T) -> int | T:
        value = self.number(name, None)
        if value is None:
            return default
        if not value.is_integer():
            raise self[name].error(f"{name} must be a whole number", "Remove the fraction.")
        return int(value)

    def within(self, name: str, default: N, low: float, high: float) -> N:
        """Return a number from `low` to `high`, which must be whole if `default` is an int."""
        if name not in self:
            return default
        value = self.integer(name, 0) if isinstance(default, int) else self.number(name, 0)
        if not low <= value <= high:
            raise self[name].error(f"{name} is out of range", f"Use {low:g} to {high:g}.")
        return type(default)(value)

    def differs(self, name: str, value: str) -> bool:
        """Return whether `name` is set to anything but `value`. An empty one is false."""
        text = self.text(name, value).upper()
        return _BOOLEANS.get(text or "F", text) != _BOOLEANS.get(value or "F", value)

    def refuse(self, name: str, feature: str, allowed: str = "F") -> None:
        """Stop if `name` is set to anything but `allowed`, since `feature` is not implemented."""
        if self.differs(name, allowed):
            setting = self[name]
            raise UnsupportedError(
                1,
                f"{name} ({feature}) is not supported",
                file=setting.file,
                line=setting.line,
                remedy="Remove the setting.",
            )


def _read_settings(path: StrPath, depth: int = 0) -> list[Setting]:
    if depth > MAX_INCLUDE_DEPTH:
        remedy = "Check that the file does not include itself."
        raise HtkError(5050, "#include is nested too deeply", file=path, remedy=remedy)
    settings = []
    for number, line in enumerate(map(str.strip, read_text(path, 5010).split("\n")), 1):
        try:
            if include := _INCLUDE.match(line):
                settings += _read_settings(_included(path, unquote(include[1])), depth + 1)
            elif match := _SETTING.fullmatch(line):
                module, name = (match[1] or "").upper(), match[2].upper()
                settings.append(Setting(module, name, unquote(match[3]), path, number))
            elif line and not line.startswith("#"):
                remedy = "Write NAME = value, with quotes around a value that has spaces."
                raise HtkError(5050, "this is not a setting", token=line, remedy=remedy)
        except VisemicError as error:
            raise error.located(path, number) from None
    return settings


def _included(parent: StrPath, name: str) -> str:
    return os.path.join(os.path.dirname(parent), name)
