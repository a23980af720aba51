"""What the HTK tools and the `visemic` commands share: converting values and reporting errors."""

import sys
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, ClassVar, get_args, get_origin

from visemic.cli.console import Console
from visemic.errors import HtkError, VisemicError
from visemic.parallel.threads import check_environment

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


class Program:
    """A class whose fields are its options, so that groups of them can be shared."""

    program: ClassVar[str]

    @classmethod
    def parse(cls, arguments: list[str]) -> "Program | None":
        """Return what to run, or None if the arguments only asked for help or the like."""
        raise NotImplementedError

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
            if command := cls.parse(arguments):
                try:
                    command.run()
                finally:
                    command.console.clear()
            sys.stdout.flush()
        except VisemicError as error:
            return cls.fail(error)
        except MemoryError:
            return cls.fail(HtkError(5, "out of memory", remedy="Use smaller inputs."))
        except BrokenPipeError:
            raise
        except OSError as error:  # such as a full disk under standard output
            return cls.fail(HtkError(11, error.strerror or str(error), file=error.filename))
        return 0

    @classmethod
    def fail(cls, error: VisemicError) -> int:
        print(f"{cls.program}: {error}", file=sys.stderr)
        return 1

    @classmethod
    def help(cls, usage: list[str], rows: list[tuple[str, str]]) -> str:
        """The docstring keeps its own lines, so that an example can be pasted."""
        from inspect import getdoc
        from textwrap import fill

        margin = " " * (max(len(name) for name, _ in rows) + 4)
        lines = (
            fill(text, 100, initial_indent=f"  {name}".ljust(len(margin)), subsequent_indent=margin)
            for name, text in rows
        )
        heading = f"Usage: {cls.program} {' '.join(usage)}\n\n{getdoc(cls)}\n"
        return "\n".join([heading, *lines])

    @classmethod
    def usage_error(cls, cause: str, token: str | None = None) -> VisemicError:
        return HtkError(19, cause, token=token, remedy=f"See {cls.program} --help.")
