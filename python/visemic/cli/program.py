"""What the HTK tools and the `visemic` commands share: running, and reporting errors."""

import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import ClassVar, get_args, get_type_hints

from visemic.cli.console import Console
from visemic.errors import HtkError, VisemicError
from visemic.parallel.threads import check_environment


class Program:
    """A class whose fields are its options, so that groups of them can be shared."""

    program: ClassVar[str]

    def check(self) -> None:
        """Refuse options and configuration that cannot be honoured."""
        raise NotImplementedError

    def running(self) -> AbstractContextManager[None]:
        """Return what must hold while it runs."""
        return nullcontext()

    def run(self) -> None:
        raise NotImplementedError

    @cached_property
    def console(self) -> Console:
        raise NotImplementedError

    @staticmethod
    def flag_of(annotation: object) -> str | None:
        """Return the flag that a field's annotation declares, if it is an option's."""
        raise NotImplementedError

    @classmethod
    def with_flags(cls, message: str) -> str:
        """Replace each `keyword` that the library names with this program's flag for it."""

        def flag(keyword: re.Match[str]) -> str:
            hint = get_type_hints(cls, include_extras=True).get(keyword[1])
            return next(filter(None, map(cls.flag_of, get_args(hint))), keyword[0])

        return re.sub(r"`(\w+)`", flag, message)

    @classmethod
    def fail(cls, error: VisemicError) -> int:
        """Print the error, and return the exit status."""
        raise NotImplementedError

    @classmethod
    def reporting_errors(cls, parse: "Callable[[], Program | None]") -> int:
        """Run what `parse` returns, if anything. Print any error, and return the exit status."""
        try:
            check_environment()
            if command := parse():
                command.check()
                try:
                    with command.running():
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
