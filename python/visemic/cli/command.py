"""A command is a class whose fields are its typer options, so that groups of them can be shared."""

import sys
from dataclasses import dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, ClassVar, dataclass_transform, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperCommand

from visemic.cli.console import Console
from visemic.errors import VisemicError
from visemic.threads import check_environment

_LARGEST_FLOAT = 3e38
"""Models and scores are single precision."""
_TYPE_NAMES = {int: "a whole number", float: "a number"}


def _converted(annotation: Any, value: Any, label: str) -> Any:
    if get_origin(annotation) is UnionType:
        (annotation,) = set(get_args(annotation)) - {NoneType}
    if get_origin(annotation) is list:
        return [_converted(get_args(annotation)[0], item, label) for item in value]
    try:
        result = annotation(value)
        if annotation is float and not abs(result) <= _LARGEST_FLOAT:
            raise ValueError(value)
    except ValueError:
        expected = _TYPE_NAMES.get(annotation) or f"one of {', '.join(map(str, annotation))}"
        raise VisemicError(5021, f"{label} needs {expected}", token=value) from None
    return result


@dataclass_transform(kw_only_default=True)
class Command:
    """Fields may be bool, int, float, str, Path or StrEnum, lists of them, or optional."""

    program: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.program = f"visemic {cls.__name__.lower()}"
        cls.__doc__ = cls.__doc__ or " "  # else dataclass spends time inventing one
        dataclass(cls, kw_only=True, eq=False, repr=False, match_args=False)

    def run(self) -> None:
        raise NotImplementedError

    @cached_property
    def console(self) -> Console:
        return Console(self.program)

    @classmethod
    def main(cls, arguments: list[str]) -> int:
        """Run the command, print any error, and return the exit status."""
        try:
            check_environment()
            cls.parse_and_run(arguments)
            sys.stdout.flush()
        except VisemicError as error:
            return cls.fail(error)
        except typer.TyperException as error:
            remedy = f"See {cls.program} --help."
            return cls.fail(VisemicError(19, error.format_message().rstrip("."), remedy=remedy))
        except MemoryError:
            return cls.fail(VisemicError(5, "out of memory", remedy="Use smaller inputs."))
        except BrokenPipeError:
            raise
        except OSError as error:  # such as a full disk under standard output
            return cls.fail(VisemicError(11, error.strerror or str(error), file=error.filename))
        return 0

    @classmethod
    def fail(cls, error: VisemicError) -> int:
        print(f"{cls.program}: {error}", file=sys.stderr)
        return 1

    @classmethod
    def parse_and_run(cls, arguments: list[str]) -> None:
        if command := cls.parse(cls.declared(), arguments):
            try:
                command.run()
            finally:
                command.console.clear()

    @classmethod
    def declared(cls) -> TyperCommand:
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(cls.program)(cls)
        command = typer.main.get_command(app)
        assert isinstance(command, TyperCommand)
        return command

    @classmethod
    def parse(cls, declared: TyperCommand, arguments: list[str]) -> "Command | None":
        """Return the command to run, or None after showing its help.

        Values are converted here because typer would load pydantic, which doubles start-up time.
        """
        context = typer.Context(declared, info_name=cls.program)
        given, extra, _ = declared.make_parser(context).parse_args(list(arguments))
        if given.get("help"):
            print(declared.get_help(context))
            return None
        if extra:
            context.fail(f"'{extra[0]}' is one argument too many")
        types = get_type_hints(cls)
        values = {}
        for parameter in declared.params:
            name, label = str(parameter.name), parameter.opts[0]
            if given.get(name) not in (None, ()):
                values[name] = _converted(types[name], given[name], label)
            elif parameter.required:
                context.fail(
                    f"{label if label[0] == '-' else parameter.metavar or label} is missing"
                )
        return cls(**values)
