"""All the settings of one talker, from its preset, a settings file and single changes."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from visemic.errors import VisemicError, in_file
from visemic.talker.corpus.cleaning import Cleaning
from visemic.talker.folder import SETTINGS
from visemic.talker.method import DEFAULT_METHOD, METHODS, method_named
from visemic.talker.settings import General, Section, format_settings, is_cut_short, read_settings


class Plan(NamedTuple):
    general: General
    cleaning: Cleaning
    settings: Section
    """The method's own."""

    @staticmethod
    def of(document: Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Plan:
        """Combine a settings file's content with `changes`, whose bare names override it."""
        changes = changes or {}
        tables = {name: value for name, value in document.items() if isinstance(value, dict)}
        top = {name: value for name, value in document.items() if name not in tables}
        general = General.checked({"method": DEFAULT_METHOD} | top | _among(changes, General))
        if stray := tables.keys() - {"cleaning", general.method}:
            cause = f"[{min(stray)}] is not a table of the method {general.method}"
            raise VisemicError(cause, remedy=f"Use [cleaning] and [{general.method}].")
        cleaning = Cleaning.checked(tables.get("cleaning", {}) | _among(changes, Cleaning))
        shared = General.model_fields | Cleaning.model_fields
        own = {name: value for name, value in changes.items() if name not in shared}
        values = _preset(general) | tables.get(general.method, {}) | own
        settings_type = method_named(general.method).settings_type
        for name in sorted(own.keys() - settings_type.model_fields):
            if others := [m for m in METHODS if name in method_named(m).settings_type.model_fields]:
                raise _of_other_methods(f"the setting {name}", general.method, others)
        return Plan(general, cleaning, settings_type.checked(values))

    @staticmethod
    def of_talker(folder: Path, method: str) -> Plan:
        path = folder / SETTINGS
        with in_file(path):
            if is_cut_short(path) or method not in (document := read_settings(path)):
                remedy = "Copy the talker again, or restore the end of the file."
                raise VisemicError("the file is damaged: it ends too soon", remedy=remedy)
            return Plan.of(document, {"method": method})

    def toml(self) -> str:
        sections = {"cleaning": self.cleaning, self.general.method: self.settings.for_sharing()}
        return format_settings(self.general, sections)


def _among(changes: Mapping[str, Any], section: type[Section]) -> dict[str, Any]:
    return {name: value for name, value in changes.items() if name in section.model_fields}


def _preset(general: General) -> dict[str, Any]:
    presets = {"default": {}, **method_named(general.method).presets}
    if general.preset not in presets:
        if others := [name for name in METHODS if general.preset in method_named(name).presets]:
            raise _of_other_methods(f"the preset {general.preset}", general.method, others)
        cause, remedy = f"{general.method} has no such preset", f"Choose from {', '.join(presets)}."
        raise VisemicError(cause, token=general.preset, remedy=remedy)
    return dict(presets[general.preset])


def _of_other_methods(what: str, method: str, others: list[str]) -> VisemicError:
    remedy = f"Leave it out, or choose the method {' or '.join(others)}."
    return VisemicError(f"the method {method} does not have {what}", remedy=remedy)
