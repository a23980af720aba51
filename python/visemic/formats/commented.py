"""Files of our own that have an entry on each line, and comments after `#`."""

import re
from collections.abc import Callable

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text

_COMMENT = re.compile(r"(^|\s)#.*")


def read_entries(
    path: StrPath, add: Callable[[str], None], comment: re.Pattern[str] = _COMMENT
) -> None:
    """Give `add` each line that is not blank, and give its errors their place."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line := comment.sub("", line).strip():
                add(line)
        except VisemicError as error:
            raise error.located(path, number) from None
