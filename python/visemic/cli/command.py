"""A `visemic` command: a class whose fields are typer options."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from inspect import getdoc
from typing import ClassVar, dataclass_transform

from typer import Typer
from typer.models import OptionInfo

from visemic.cli.console import Console
from visemic.cli.program import Program
from visemic.errors import VisemicError


@dataclass_transform(kw_only_default=True)
class Command(Program):
    parsing: ClassVar[dict[str, bool]] = {}
    """Settings for typer's context."""

    def __init_subclass__(cls, group: str = "visemic") -> None:
        cls.program = f"{group} {cls.__name__.lower()}"
        dataclass(cls, kw_only=True, eq=False, repr=False, match_args=False)

    @classmethod
    def add_to(cls, app: Typer) -> None:
        summary = re.split(r"(?<=\.)\s", str(getdoc(cls)))[0]
        app.command(
            cls.__name__.lower(), help=_help(cls), short_help=summary, context_settings=cls.parsing
        )(cls)

    @staticmethod
    def flag_of(annotation: object) -> str | None:
        return str(annotation.default) if isinstance(annotation, OptionInfo) else None

    @cached_property
    def console(self) -> Console:
        return Console(self.program, reworded=self.with_flags)

    @classmethod
    def fail(cls, error: VisemicError) -> int:
        Console(cls.program, reworded=cls.with_flags).notice(str(error))
        return 1

    def check(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, float) and not math.isfinite(value):
                raise VisemicError(f"`{name}` needs a number", token=str(value))


class Group:
    """A command with several steps, such as `visemic study`."""

    steps: ClassVar[tuple[type[Command], ...]]

    @classmethod
    def add_to(cls, app: Typer) -> None:
        examples = (line for step in cls.steps for line in _examples(step))
        group = Typer(help="\n".join([f"{getdoc(cls)}\n\n\b", *examples]), no_args_is_help=True)
        for step in cls.steps:
            step.add_to(group)
        app.add_typer(group, name=cls.__name__.lower())


def _examples(command: type[Command]) -> list[str]:
    return re.findall("^Example: .*", str(getdoc(command)), re.MULTILINE)


def _help(command: type[Command]) -> str:
    """Mark the examples, so that typer keeps each on a line of its own."""
    return str(getdoc(command)).replace("\n\nExample: ", "\n\n\b\nExample: ", 1)


def execute(commands: list[type[Command | Group]], arguments: list[str], summary: str) -> int:
    """Parse the arguments, run the command that they name, and return its exit status."""
    parsed: list[Command] = []
    app = Typer(
        help=summary,
        callback=lambda: None,  # or typer would take a lone command for the whole program
        result_callback=lambda command: parsed.append(command),
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for command in commands:
        command.add_to(app)
    try:
        app(arguments, prog_name="visemic")
    except SystemExit as stop:
        if not parsed:  # typer printed help, or a mistake in the arguments
            return int(stop.code or 0)
    # It runs outside typer, which would turn Ctrl-C and a closed pipe into ordinary exits.
    return parsed[0].reporting_errors(lambda: parsed[0])
