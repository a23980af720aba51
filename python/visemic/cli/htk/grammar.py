"""HTK's command lines: flags that take none, one or several values, and then operands.

No parser library has flags like `-t f [i l]`, and loading one would be a fifth of a tool's start.
"""

import re
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from visemic.cli.program import Program
from visemic.errors import HtkError, UnsupportedError

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_LARGEST_FLOAT = 3e38
"""Models and scores are single precision."""
_TYPE_NAMES = {int: "a whole number", float: "a number"}


def required_type(annotation: Any) -> Any:
    """Return X for `X | None`."""
    if get_origin(annotation) is UnionType:
        (annotation,) = set(get_args(annotation)) - {NoneType}
    return annotation


def converted(annotation: Any, value: Any, label: str) -> Any:
    """Make a bool, int, float, str, Path or StrEnum, or a list of them, from what was typed."""
    annotation = required_type(annotation)
    if get_origin(annotation) is list:
        (each,) = get_args(annotation)
        return list(value) if each is str else [converted(each, item, label) for item in value]
    try:
        result = annotation(value)
        if annotation is float and not abs(result) <= _LARGEST_FLOAT:
            raise ValueError(value)
    except ValueError:
        expected = _TYPE_NAMES.get(annotation) or f"one of {', '.join(map(str, annotation))}"
        raise HtkError(5021, f"{label} needs {expected}", token=value) from None
    return result


class Option(NamedTuple):
    flag: str
    help: str
    metavar: str = ""
    """A word for each value. Those in brackets, as in "f [i l]", are taken only if numbers."""
    takes_words: bool = False
    """Instead, a value in brackets is any word that is no flag, or else empty. After another
    value, it must be followed by a flag, or it could be an operand."""

    def values(self, pending: list[str]) -> Iterator[str]:
        """Take this flag's values from the end of `pending`."""
        optional = False
        for word in self.metavar.split():
            optional = optional or word.startswith("[")
            if optional and self.takes_words:
                last, following = [*pending[:-3:-1], "", ""][:2]
                is_value = self.metavar.startswith("[") or following.startswith("-")
                yield pending.pop() if last and is_value and not last.startswith("-") else ""
                continue
            if optional and not (pending and _NUMBER.fullmatch(pending[-1])):
                return
            if not pending:
                raise HtkError(19, f"{self.flag} needs {self.metavar} after it")
            yield pending.pop()


class Argument(NamedTuple):
    metavar: str


class Grammar:
    """The command line of a class whose fields are annotated with an Option or an Argument.

    A field that is a list gathers every use of its flag, or all the remaining operands.
    """

    def __init__(self, tool: type[Program]) -> None:
        self._tool = tool
        self._types: dict[str, Any] = {}
        self.options: dict[str, tuple[str, Option]] = {}
        self._arguments: dict[str, Argument] = {}
        for name, hint in get_type_hints(tool, include_extras=True).items():
            match get_args(hint):
                case (annotation, Option() as option):
                    self._types[name], self.options[option.flag] = annotation, (name, option)
                case (annotation, Argument() as argument):
                    self._types[name], self._arguments[name] = annotation, argument

    def split(
        self, words: list[str], refused: dict[str, str]
    ) -> tuple[dict[str, list[str]], list[str]]:
        """Return the values after each flag that is present, and the operands."""
        pending, flags, operands = words[::-1], dict[str, list[str]](), []
        while pending:
            word = pending.pop()
            if word in refused:
                cause = f"{word} ({refused[word]}) is not supported"
                raise UnsupportedError(1, cause, remedy="Leave the flag out.")
            if not word.startswith("-") or _NUMBER.fullmatch(word):
                operands.append(word)
            elif word in self.options:
                flags.setdefault(word, []).extend(self.options[word][1].values(pending))
            else:
                raise self._usage_error("there is no such flag", word)
        return flags, operands

    def fields(self, flags: dict[str, list[str]], operands: list[str]) -> dict[str, Any]:
        """Return the value of each field that was given one."""
        fields = {}
        for flag, values in flags.items():
            name, option = self.options[flag]
            value = values if self._is_list(name) else values[-1] if option.metavar else True
            fields[name] = converted(self._types[name], value, flag)
        for name, argument in self._arguments.items():
            if operands and self._is_list(name):
                fields[name], operands = operands, []
            elif operands:
                fields[name], *operands = operands
            elif not hasattr(self._tool, name):
                raise self._usage_error(f"{argument.metavar} is missing")
        if operands:
            raise self._usage_error(f"'{operands[0]}' is one argument too many")
        return fields

    def help(self) -> str:
        from inspect import getdoc
        from textwrap import fill

        operands = [
            f"[{argument.metavar}]" if hasattr(self._tool, name) else argument.metavar
            for name, argument in self._arguments.items()
        ]
        options = sorted((option for _, option in self.options.values()), key=_lower_case_first)
        rows = [(f"{flag} {values}".rstrip(), text) for flag, text, values, _ in options]
        margin = " " * (max(len(name) for name, _ in rows) + 4)
        lines = (
            fill(text, 100, initial_indent=f"  {name}".ljust(len(margin)), subsequent_indent=margin)
            for name, text in rows
        )
        usage = " ".join([self._tool.program, "[options]", *operands])
        return "\n".join([f"Usage: {usage}\n\n{getdoc(self._tool)}\n", *lines])

    def _usage_error(self, cause: str, token: str | None = None) -> HtkError:
        return HtkError(19, cause, token=token, remedy=f"See {self._tool.program} --help.")

    def _is_list(self, name: str) -> bool:
        return get_origin(required_type(self._types[name])) is list


def _lower_case_first(option: Option) -> tuple[int, str]:
    return len(option.flag), option.flag.swapcase()
