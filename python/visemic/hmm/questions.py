"""Starter question sets, and what is wrong with sets that were edited by hand."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visemic.errors import listing
from visemic.hmm.matching import NameIndex, unpacked
from visemic.hmm.trees import Question

_SETTINGS = 200
"""How many different surroundings each phone is tried in."""

_QUINPHONE = re.compile(
    r"(?P<LL>[^^]+)\^(?P<L>[^-]+)-(?P<C>[^+]+)\+(?P<R>[^=]+)=(?P<RR>.[^@/]*).*", re.DOTALL
)
_TRIPHONE = re.compile(r"(?:(?P<L>[^-]+)-)?(?P<C>[^+]+)(?:\+(?P<R>.[^@/]*).*)?", re.DOTALL)
_POSITIONS = {
    "LL": "two to the left",
    "L": "on the left",
    "C": "in the centre",
    "R": "on the right",
    "RR": "two to the right",
}


def starter_questions(
    classes: Mapping[str, Sequence[str]], *, centre: bool = False
) -> list[Question]:
    """Ask whether each neighbour is in each class, and then whether it is each single phone.

    Trees that are shared across phones need `centre`, which asks the same of the phone itself.

    >>> starter_questions({"Lip": ["p", "m"]})[0][:2]
    ('L_Lip', ('p-*', 'm-*'))
    """
    singles = [(phone, [phone]) for members in classes.values() for phone in members]
    named: dict[str, Sequence[str]] = {}
    seen: set[frozenset[str]] = {frozenset()}
    for name, members in [*classes.items(), *singles]:
        if frozenset(members) not in seen:
            seen.add(frozenset(members))
            while name in named:
                name = f"Is_{name}"
            named[name] = members
    sides = {"L": ["{}-*"], "R": ["*+{}"]}
    if centre:
        sides["C"] = ["*-{}+*", "{}+*", "*-{}", "{}"]
    return [
        Question(f"{side}_{name}", tuple(form.format(p) for p in members for form in forms))
        for side, forms in sides.items()
        for name, members in named.items()
    ]


class Problem(NamedTuple):
    line: int | None
    """None for what concerns the set as a whole."""
    text: str


def review(questions: Sequence[Question], names: Sequence[str]) -> list[Problem]:
    """Try a question set on a list of context-dependent models."""
    index = NameIndex(names)
    useful, findings = [], []
    for question, fault in zip(questions, _faults(questions, index), strict=True):
        if fault:
            findings.append(Problem(question.line, f"{question.name} {fault}"))
        else:
            useful.append(question)
    return [*findings, *_idle_patterns(useful, index), *_unseparated(questions, names)]


def _faults(questions: Sequence[Question], index: NameIndex) -> Iterator[str]:
    """Yield what is wrong with each question, or an empty string."""
    by_name: dict[str, Question] = {}
    by_split: dict[bytes, tuple[Question, bool]] = {}
    answers = index.answers([question.patterns for question in questions])
    for question, bits in zip(questions, answers, strict=True):
        says_yes = unpacked(bits, len(index.names))
        namesake = by_name.setdefault(question.name, question)
        split = np.packbits(says_yes ^ says_yes[0]).tobytes()
        twin, first_answer = by_split.setdefault(split, (question, bool(says_yes[0])))
        if namesake is not question:
            is_same = set(namesake.patterns) == set(question.patterns)
            clash = "" if is_same else " with other patterns, so HHEd will stop"
            yield f"is already defined on line {namesake.line}{clash}"
        elif not says_yes.any():
            yield "matches no model" + _hint(question, index)
        elif says_yes.all():
            yield "matches every model"
        elif twin is question:
            yield ""
        elif set(twin.patterns) == set(question.patterns):
            yield f"has the same patterns as {twin.name} (line {twin.line})"
        else:
            relation = "same models as" if first_answer == says_yes[0] else "models left by"
            yield f"matches just the {relation} {twin.name} (line {twin.line})"


def _hint(question: Question, index: NameIndex) -> str:
    bare = [pattern for pattern in question.patterns if "*" not in pattern]
    if any(not p.isalnum() for p in bare) and index.bits(f"*{p}*" for p in bare).any():
        return ": a pattern must match the whole name, so add * at its ends"
    return ""


def _idle_patterns(questions: Sequence[Question], index: NameIndex) -> Iterator[Problem]:
    """Find the patterns that match nothing. They are harmless, but often misspell a phone."""
    lines: dict[str, int | None] = {}
    for question in questions:
        lines |= {pattern: question.line for pattern in question.patterns if pattern not in lines}
    pairs = zip(lines.items(), index.bits(lines), strict=True)
    if idle := [f"{pattern} (line {line})" for (pattern, line), bits in pairs if not bits.any()]:
        yield Problem(None, f"patterns that match no model: {listing(idle, 30)}")


def _unseparated(questions: Sequence[Question], names: Sequence[str]) -> Iterator[Problem]:
    parsed = [m for name in names if (m := _QUINPHONE.fullmatch(name) or _TRIPHONE.fullmatch(name))]
    for position, where in _POSITIONS.items():
        found = [m for m in parsed if position in m.re.groupindex and m[position]]
        groups = _alike(questions, found, position)
        if len(groups) > 1:
            for group in groups:
                if len(group) > 1:
                    yield Problem(None, f"no question separates {listing(group)} {where}")
        # A tree for each phone has no need to ask about the centre.
        elif groups and len(groups[0]) > 1 and position != "C":
            yield Problem(None, f"no question asks about the phone {where}")


def _alike(
    questions: Sequence[Question], names: list[re.Match[str]], position: str
) -> list[list[str]]:
    """Group the phones of one position that change no answer by standing in for one another."""
    phones = sorted({name[position] for name in names})
    settings = sorted({(n.string[: n.start(position)], n.string[n.end(position) :]) for n in names})
    settings = settings[:: len(settings) // _SETTINGS + 1]
    index = NameIndex(before + phone + after for phone in phones for before, after in settings)
    answers = index.answers_by_name([question.patterns for question in questions])
    groups: dict[bytes, list[str]] = {}
    for number, phone in enumerate(phones):
        rows = answers[number * len(settings) : (number + 1) * len(settings)]
        groups.setdefault(rows.tobytes(), []).append(phone)
    return list(groups.values())
