"""Question sets, and the files of phone classes that starter sets are made from."""

import re
from collections.abc import Iterable
from functools import partial

from visemic.errors import StrPath, VisemicError
from visemic.formats.commented import read_entries
from visemic.formats.hed import format_pattern
from visemic.formats.strings import quote, split
from visemic.hmm.trees import Question

_COMMENT = re.compile(r"(?:^|\s)(?:#|//|\|(?=\s|$)).*")
_AFTER_NAME = re.compile(r"^\s*([\w-]+)\s*[:=]")
_REMEDY = "Write a name and then its phones on each line, as in: Bilabial p b m"


def format_questions(questions: Iterable[Question]) -> str:
    """Return a QS command for each question.

    >>> from visemic.hmm.questions import starter_questions
    >>> format_questions(starter_questions({"Lip": ["p", "b"]})).splitlines()[0]
    'QS "L_Lip" {p-*,b-*}'
    """
    return "".join(
        "QS {} {{{}}}\n".format(
            quote(name, '"', octal=False), ",".join(map(format_pattern, patterns))
        )
        for name, patterns, _ in questions
    )


def read_classes(path: StrPath) -> dict[str, list[str]]:
    """Read lines of `NAME phone...`. A viseme table is such a file: what follows | is ignored."""
    classes: dict[str, list[str]] = {}
    read_entries(path, partial(_add_class, classes), _COMMENT)
    if not classes:
        raise VisemicError("there are no classes", file=path, remedy=_REMEDY)
    return classes


def _add_class(classes: dict[str, list[str]], line: str) -> None:
    if not (words := split(re.sub("[,;\xa0]", " ", _AFTER_NAME.sub(r"\1 ", line)))):
        return
    name, *members = words
    if not members or any(mark in phone for phone in members for mark in "*?{}"):
        raise VisemicError("this is not a class and its phones", token=line, remedy=_REMEDY)
    classes[name] = list(dict.fromkeys([*classes.get(name, []), *members]))
