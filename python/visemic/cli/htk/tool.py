"""What every HTK tool shares: its standard flags, its configuration and its error format."""

import math
import os
import sys
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property
from typing import Annotated, ClassVar, TypeVar

from visemic import __version__
from visemic.cli.console import Console
from visemic.cli.htk.grammar import Grammar, Option
from visemic.cli.program import Program
from visemic.errors import HtkError, VisemicError
from visemic.formats.config import Config, Setting
from visemic.formats.config_names import FIXED, INPUT_FILTERS, OUTPUT_FILTERS, likely_meaning
from visemic.formats.filters import filtering
from visemic.formats.script import read_script

N = TypeVar("N", int, float)


class Tool(Program):
    error_base: ClassVar[int]
    """The hundreds of the tool's own error numbers, such as 2300."""
    refused: ClassVar[dict[str, str]] = {}
    """HTK's flags that are not implemented, with what each is for."""
    command_summary: ClassVar[str]
    """What -Q prints, in a ScriptTool."""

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
    show_help: Annotated[bool, Option("--help", help="Print this.")] = False

    def __init_subclass__(cls) -> None:
        cls.program = cls.__name__

    @cached_property
    def config(self) -> Config:
        paths = filter(None, [os.environ.get("HCONFIG"), *(self.configs or [])])
        return Config.read(paths, self.program)

    @cached_property
    def _with_environment(self) -> Config:
        """Filters may also be set by variables of the environment."""
        names = filter(os.environ.get, [*INPUT_FILTERS, *OUTPUT_FILTERS])
        inherited = [Setting("", name, os.environ[name]) for name in names]
        return Config(inherited + self.config.settings, self.program)

    def running(self) -> AbstractContextManager[None]:
        config = self._with_environment
        return filtering(
            {s: c for name, s in INPUT_FILTERS.items() if (c := config.text(name, ""))}
        )

    @cached_property
    def trace_flags(self) -> int:
        text = self.config.text("TRACE", "0") if self.trace is None else self.trace
        try:
            return int(text, 8 if text[:1] == "0" and text.isdecimal() else 0)
        except ValueError:
            raise HtkError(5021, "the trace level must be a number", token=text) from None

    @cached_property
    def console(self) -> Console:
        return Console(self.program, self.trace_flags != 0, self.with_flags)

    def note_idle(self, reason: str, given: dict[str, object]) -> None:
        """Name the flags that were given, though HTK too would make no use of them here."""
        for flag in filter(given.get, given):
            self.console.notice(f"{flag} has no effect {reason}.")

    @staticmethod
    def within(flag: str, value: N, least: float, most: float = math.inf) -> N:
        if not least <= value <= most:
            remedy = f"Use {least:g} " + (f"to {most:g}." if most < math.inf else "or more.")
            raise HtkError(5022, f"{flag} is out of range", token=f"{value:g}", remedy=remedy)
        return value

    @staticmethod
    def flag_of(annotation: object) -> str | None:
        return annotation.flag if isinstance(annotation, Option) else None

    @classmethod
    def fail(cls, error: VisemicError) -> int:
        number = error.number if error.number >= 100 else cls.error_base + error.number
        with suppress(OSError):  # that may be the very fault
            sys.stdout.flush()
        print(f"  ERROR [+{number}]  {cls.with_flags(str(error))}", file=sys.stderr)
        print(f" FATAL ERROR - Terminating program {cls.program}", file=sys.stderr)
        return number % 256 or 1

    @classmethod
    @cache
    def command_line(cls) -> Grammar:
        return Grammar(cls)

    @classmethod
    def main(cls, arguments: list[str]) -> int:
        return cls.reporting_errors(lambda: cls.parse(arguments))

    @classmethod
    def parse(cls, arguments: list[str]) -> "Tool | None":
        grammar = cls.command_line()
        asks_for_help = arguments in ([], ["-h"])  # with operands, -h is one of HTK's flags
        flags, operands = grammar.split(["--help"] if asks_for_help else arguments, cls.refused)
        if "-A" in flags:
            print(cls.program, *arguments, "\n")
        if "-V" in flags:
            print(f"{cls.program} (visemic) {__version__}")
        if "--help" in flags or "-Q" in flags:
            print(cls.command_summary if "-Q" in flags else grammar.help())
            return None
        if "-S" in flags:
            operands += (listed := read_script(flags["-S"][-1]))
            if not listed:
                Console(cls.program).notice(f"{flags['-S'][-1]} is empty")
        elif "-V" in flags and not operands:
            return None
        tool = cls()
        vars(tool).update(grammar.fields(flags, operands))
        return tool

    def _refuse_unimplemented(self) -> None:
        for name in OUTPUT_FILTERS:
            self._with_environment.refuse(name, "writing files through a command")
        for name, (value, feature, tool, changes_results) in FIXED.items():
            if tool not in ("", self.program):
                continue
            if changes_results:
                self.config.refuse(name, feature, value)
            elif self.config.differs(name, value):
                self.console.notice(f"{name} has no effect: {feature}.")

    def check(self) -> None:
        self._refuse_unimplemented()
        if self.show_config:
            print(f"HTK Configuration Parameters[{len(self.config.settings)}]")
        for module, name, value, file, line in self.config.settings:
            if self.show_config:
                print(f"  {module:14}  {name:14}  {value:>16}")
            if meant := likely_meaning(name):
                self.console.notice(f"{file}, line {line}: {name} is ignored. Is it {meant}?")


class ScriptTool(Tool):
    """A tool that runs edit scripts."""

    show_commands: Annotated[bool, Option("-Q", help="List the script's commands.")] = False
