"""The edit scripts of HLEd and HDMan: a command and its names on each line."""

from collections.abc import Mapping
from typing import NamedTuple

from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.files import decode, read_text_bytes
from visemic.formats.strings import split
from visemic.formats.table_marks import refuse_cells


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

    def read(self, path: StrPath) -> list[LineCommand]:
        """A line that starts with # is a comment. Elsewhere # is a name, as in TIMIT's `#h`."""
        commands, data = [], read_text_bytes(path, 10)
        refuse_cells(data, path, self.error)
        for number, line in enumerate(decode(data).split("\n"), 1):
            try:
                if not line.lstrip().startswith("#") and (fields := split(line)):
                    if "\xa0" in line:
                        cause = "a no-break space joins two fields"
                        remedy = r"Type a plain space, or \302\240 if it is part of a name."
                        raise HtkError(self.error, cause, token=line, remedy=remedy)
                    name = self.aliases.get(fields[0].upper(), fields[0].upper())
                    commands.append(self._checked(LineCommand(name, fields[1:], path, number)))
            except VisemicError as error:
                raise error.located(path, number) from None
        return commands

    def _checked(self, command: LineCommand) -> LineCommand:
        if command.name not in self.usages:
            remedy = f"Use one of {' '.join(self.usages)}."
            raise command.error(self.error, "there is no such command", remedy)
        usage = self.usages[command.name].split(":")[0]
        words, count = usage.split(), len(command.arguments)
        if count < sum(map(str.isalpha, words)) or (count > len(words) and "..." not in words):
            remedy = f"Write {f'{command.name} {usage}'.strip()}."
            raise command.error(self.error, f"the command cannot have {count} arguments", remedy)
        return command
