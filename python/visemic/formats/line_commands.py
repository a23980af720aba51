"""The edit scripts of HLEd and HDMan: a command and its names on each line."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.commented import parse_lines
from visemic.formats.files import decode, read_text_bytes
from visemic.formats.hints import COMMAND_SIGNS, note_signs
from visemic.formats.strings import split
from visemic.report import SILENT, Reporter

_COMMENT = re.compile(r"^\s*#.*")
"""Only a whole line. Elsewhere # is a name, as in TIMIT's `#h`."""


class LineCommand(NamedTuple):
    name: str
    arguments: list[str]
    file: StrPath | None = None
    line: int | None = None

    def error(self, number: int, cause: str, remedy: str) -> VisemicError:
        return HtkError(
            number, cause, file=self.file, line=self.line, token=self.name, remedy=remedy
        )


class Grammar(NamedTuple):
    usages: Mapping[str, str]
    """Each command's arguments, such as `X A ...` or `[X] [Y]`, a colon, and what it does."""
    error: int
    aliases: Mapping[str, str] = {}

    def summary(self) -> str:
        rows = [(name, *usage.split(": ", 1)) for name, usage in self.usages.items()]
        return "\n".join(f"{name} {arguments:12} {meaning}" for name, arguments, meaning in rows)

    def read(self, path: StrPath, reporter: Reporter = SILENT) -> list[LineCommand]:
        data = read_text_bytes(path, 10)
        note_signs(data, path, COMMAND_SIGNS, reporter)
        commands = parse_lines(decode(data), path, self._parse, _COMMENT)
        return [command._replace(file=path, line=line) for line, command in commands.items()]

    def _parse(self, line: str) -> LineCommand:
        name, *arguments = split(line)
        command = LineCommand(self.aliases.get(name.upper(), name.upper()), arguments)
        if command.name not in self.usages:
            remedy = f"Use one of {' '.join(self.usages)}."
            raise command.error(self.error, "there is no such command", remedy)
        usage = self.usages[command.name].split(":")[0]
        words, count = usage.split(), len(command.arguments)
        if count < sum(map(str.isalpha, words)) or (count > len(words) and "..." not in words):
            remedy = f"Write {f'{command.name} {usage}'.strip()}."
            raise command.error(self.error, f"the command cannot have {count} arguments", remedy)
        return command
