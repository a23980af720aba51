"""What the viewers preferred."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from scipy.special import bdtr

from visemic.errors import StrPath, VisemicError
from visemic.present.pages import render, write_report
from visemic.present.study.store import Answer, opened


class Preference(NamedTuple):
    """The answers for one pair of versions."""

    first: str
    second: str
    for_first: int
    answers: int
    changed: int
    """How often a viewer preferred the other version of a sentence when the sides were swapped."""
    swaps: int
    viewers_for_first: int
    viewers_for_second: int
    """Viewers who preferred it more often than not."""

    @property
    def share(self) -> float:
        return self.for_first / self.answers

    @property
    def p(self) -> float:
        """The paper's test, which takes every answer to be independent."""
        return two_tailed(self.for_first, self.answers)

    @property
    def p_by_viewer(self) -> float:
        """The same test with one vote for each viewer."""
        return two_tailed(self.viewers_for_first, self.viewers_for_first + self.viewers_for_second)

    @property
    def changed_share(self) -> float | None:
        return self.changed / self.swaps if self.swaps else None


class Results(NamedTuple):
    versions: list[str]
    trials: int
    answers: list[Answer]

    @property
    def preferences(self) -> list[Preference]:
        """Those of each pair that has an answer."""
        pairs = [_preference(*pair, self.answers) for pair in combinations(self.versions, 2)]
        return [pair for pair in pairs if pair.answers]

    def figures(self) -> dict[str, Any]:
        left = sum(answer.choice == "left" for answer in self.answers)
        derived = ("share", "p", "p_by_viewer", "changed_share")
        return {
            "format": 1,
            "viewers": len({answer.viewer for answer in self.answers}),
            "finished": sum(answer.position == self.trials for answer in self.answers),
            "trials": self.trials,
            "left": {"share": left / len(self.answers), "p": two_tailed(left, len(self.answers))},
            "pairs": [
                pair._asdict() | {name: getattr(pair, name) for name in derived}
                for pair in self.preferences
            ],
            "answers": [answer._asdict() for answer in self.answers],
        }


def two_tailed(successes: int, count: int) -> float:
    """Return the p-value of the exact binomial test against an even chance."""
    return min(1.0, 2 * float(bdtr(min(successes, count - successes), count, 0.5)))


def _preference(first: str, second: str, answers: Sequence[Answer]) -> Preference:
    by_viewer: dict[int, list[bool]] = {}
    by_sentence: dict[tuple[int, str], list[bool]] = {}
    for answer in answers:
        if {answer.left, answer.right} == {first, second}:
            vote = answer.preferred == first
            by_viewer.setdefault(answer.viewer, []).append(vote)
            by_sentence.setdefault((answer.viewer, answer.sentence), []).append(vote)
    swaps = [votes[0] != votes[1] for votes in by_sentence.values() if len(votes) == 2]
    leanings = [2 * sum(votes) - len(votes) for votes in by_viewer.values()]
    return Preference(
        first,
        second,
        for_first=sum(map(sum, by_viewer.values())),
        answers=sum(map(len, by_viewer.values())),
        changed=sum(swaps),
        swaps=len(swaps),
        viewers_for_first=sum(leaning > 0 for leaning in leanings),
        viewers_for_second=sum(leaning < 0 for leaning in leanings),
    )


def report(path: StrPath, output: StrPath | None = None) -> Results:
    """Count a study's answers so far, and write the report into `output` if it is given."""
    with opened(path) as store:
        results = Results(store.versions(), len(store.trials()), store.answers())
    if not results.answers:
        remedy = "Run visemic study serve, and send viewers to its address."
        raise VisemicError("nobody has answered yet", file=path, remedy=remedy)
    if output is not None:
        from visemic.present import plots  # matplotlib is slow to import

        shares = {(pair.first, pair.second): pair.share for pair in results.preferences}
        figures, plot = results.figures(), plots.preferences(shares, results.versions)
        page = render("preferences.html", name=Path(path).name, plot=plot, **figures)
        write_report(output, "study", page, figures)
    return results
