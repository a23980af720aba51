"""What every HTK tool shares: its standard flags, its argument grammar and its error format."""

import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Annotated, ClassVar, TypeVar

from typer import Option
from typer.core import TyperCommand

from visemic import __version__
from visemic.cli.command import Command
from visemic.cli.console import Console
from visemic.errors import UnsupportedError, VisemicError
from visemic.formats.config import Config
from visemic.formats.config_names import FILTERS, FIXED, likely_meaning
from visemic.formats.script import read_script

N = TypeVar("N", int, float)

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Tool(Command):
    """An HTK tool.

    A flag that takes several values is a list with a word for each value in its metavar. Those in
    brackets, as in "f [i l]", are optional and are taken only if they are numbers.
    """

    error_base: ClassVar[int]
    """The hundreds of the tool's own error numbers, such as 2300."""
    refused: ClassVar[dict[str, str]] = {}
    """HTK's flags that are not implemented, with what each is for."""
    command_summary: ClassVar[str] = ""
    """What -Q prints, in a tool that runs edit scripts."""

    echo: Annotated[bool, Option("-A", help="Print the command line.")] = False
    configs: Annotated[
        list[str] | None, Option("-C", metavar="FILE", help="Read a configuration file.")
    ] = None
    show_config: Annotated[bool, Option("-D", help="Print the configuration.")] = False
    script: Annotated[
        str | None, Option("-S", metavar="FILE", help="Read more arguments from a file.")
    ] = None
    trace: Annotated[
        str | None, Option("-T", metavar="N", help="Report progress unless N is 0.")
    ] = None
    show_version: Annotated[bool, Option("-V", help="Print the version.")] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.program = cls.__name__

    @cached_property
    def config(self) -> Config:
        paths = filter(None, [os.environ.get("HCONFIG"), *(self.configs or [])])
        return Config.read(paths, self.program)

    @cached_property
    def trace_flags(self) -> int:
        text = self.config.text("TRACE", "0") if self.trace is None else self.trace
        try:
            return int(text, 8 if re.fullmatch("0[0-7]+", text) else 0)
        except ValueError:
            raise VisemicError(5021, "the trace level must be a number", token=text) from None

    @cached_property
    def console(self) -> Console:
        return Console(self.program, tracing=self.trace_flags != 0)

    @staticmethod
    def within(flag: str, value: N, least: float, most: float = math.inf) -> N:
        if not least <= value <= most:
            remedy = f"Use {least:g} " + (f"to {most:g}." if most < math.inf else "or more.")
            raise VisemicError(5022, f"{flag} is out of range", token=f"{value:g}", remedy=remedy)
        return value

    @classmethod
    def fail(cls, error: VisemicError) -> int:
        number = error.number if error.number >= 100 else cls.error_base + error.number
        with suppress(OSError):  # that may be the very fault
            sys.stdout.flush()
        print(f"  ERROR [+{number}]  {error}", file=sys.stderr)
        print(f" FATAL ERROR - Terminating program {cls.program}", file=sys.stderr)
        return number % 256 or 1

    @classmethod
    def parse_and_run(cls, arguments: list[str]) -> None:
        if cls.command_summary and "-Q" in arguments:
            print(cls.command_summary)
            return
        declared = cls.declared()
        options, operands = cls._separated(declared, arguments or ["--help"])
        flags = {option[0]: option[-1] for option in options}
        if "-A" in flags:
            print(cls.program, *arguments, "\n")
        if "-V" in flags:
            print(f"{cls.program} (visemic) {__version__}")
            if not operands and "-S" not in flags:
                return
        if "-S" in flags:
            operands += (listed := read_script(flags["-S"]))
            if not listed:
                Console(cls.program).notice(f"{flags['-S']} is empty")
        words = [word for option in options for word in option]
        if tool := cls.parse(declared, [*words, "--", *operands]):
            assert isinstance(tool, Tool)
            tool._check_config()
            try:
                tool.run()
            finally:
                tool.console.clear()

    @classmethod
    def _separated(
        cls, declared: TyperCommand, arguments: list[str]
    ) -> tuple[list[tuple[str, ...]], list[str]]:
        """Split arguments into flags with at most one value each, and the rest."""
        shapes = {p.opts[0]: (p.metavar or "").split() for p in declared.params}
        shapes["--help"] = []
        pending, options, operands = arguments[::-1], list[tuple[str, ...]](), []
        while pending:
            word = pending.pop()
            if word in cls.refused:
                cause = f"{word} ({cls.refused[word]}) is not supported"
                raise UnsupportedError(1, cause, remedy="Leave the flag out.")
            if not word.startswith("-") or _NUMBER.fullmatch(word):
                operands.append(word)
            elif word not in shapes:
                remedy = f"Run {cls.program} alone to list its flags."
                raise VisemicError(19, "there is no such flag", token=word, remedy=remedy)
            else:
                options += [(word, v) for v in _values(word, shapes[word], pending)] or [(word,)]
        return options, operands

    def _refuse_unimplemented(self) -> None:
        for name in FILTERS:
            self.config.refuse(name, "piping files through a command")
        for name, (value, feature, tool, changes_results) in FIXED.items():
            if tool not in ("", self.program):
                continue
            if changes_results:
                self.config.refuse(name, feature, value)
            elif self.config.differs(name, value):
                self.console.notice(f"{name} has no effect: {feature}.")

    def _check_config(self) -> None:
        self._refuse_unimplemented()
        if self.show_config:
            print(f"HTK Configuration Parameters[{len(self.config.settings)}]")
        for module, name, value, file, line in self.config.settings:
            if self.show_config:
                print(f"  {module:14}  {name:14}  {value:>16}")
            if meant := likely_meaning(name):
                self.console.notice(f"{file}, line {line}: {name} is ignored. Is it {meant}?")


def _values(flag: str, shape: list[str], pending: list[str]) -> Iterator[str]:
    """Take a flag's values from the end of `pending`."""
    optional = False
    for word in shape:
        optional = optional or word.startswith("[")
        if optional and not (pending and _NUMBER.fullmatch(pending[-1])):
            return
        if not pending:
            raise VisemicError(19, f"{flag} needs {' '.join(shape)} after it")
        yield pending.pop()
