"""What a person must know about a corpus before training on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from visemic.errors import StrPath, listing
from visemic.formats.visemes import read_visemes
from visemic.mouth.visemes import ARB_TABLE, VisemeTable, trisemes
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import Corpus
from visemic.talker.corpus.cleaning import Cleaned, clean
from visemic.talker.corpus.clips import Clips
from visemic.talker.corpus.inspection import LEFT_OUT, Finding
from visemic.talker.stand_ins import nearest_visemes

RARE = 10
POOR_FIT = 0.5


class Coverage(NamedTuple):
    table: VisemeTable
    visemes: Counter[str]
    trisemes: Counter[str]
    unknown_phones: list[str]

    @staticmethod
    def of(clips: Clips, table: VisemeTable) -> Coverage:
        coverage, unknown = Coverage(table, Counter(), Counter(), []), set[str]()
        for speech in clips.speeches:
            names = [phone.name for phone in speech.phones]
            unknown.update(name for name in names if table.viseme(name) is None)
            visemes = [viseme for viseme in map(table.viseme, names) if viseme]
            coverage.visemes.update(visemes)
            coverage.trisemes.update(trisemes(visemes))
        return coverage._replace(unknown_phones=sorted(unknown))

    def lines(self) -> Iterator[str]:
        seen, every = self.visemes, self.table.stand_ins
        yield f"Visemes: {len(seen)} of {len(every)} occur."
        nearest = nearest_visemes(self.table, seen)
        if pairs := [f"{self.table.described(v)} by {nearest[v]}" for v in every if v not in seen]:
            yield f"  Never seen, so played by a stand-in: {', '.join(pairs)}"
        if rare := [f"{self.table.described(v)} {seen[v]}" for v in every if 0 < seen[v] < RARE]:
            yield f"  Seen fewer than {RARE} times: {', '.join(rare)}"
        if self.unknown_phones:
            yield f"  Phones that the viseme table lacks: {listing(self.unknown_phones)}"
        once = sum(count == 1 for count in self.trisemes.values())
        # Good and Turing: the share seen once estimates the share never seen.
        yield (
            f"Trisemes: {len(self.trisemes)} occur, {once} of them once. In more speech of this "
            f"kind, about {once / self.trisemes.total():.1%} will be new."
        )


class Survey(NamedTuple):
    names: list[str]
    cleaned: Cleaned
    coverage: Coverage

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        clips, findings, usual_fit = self.cleaned
        left_out = {finding.name for finding in findings if finding.action == LEFT_OUT}
        minutes = sum(speech.duration for speech in clips.speeches) / 60
        if findings:
            yield format_findings(findings)
        usable = len(self.names) - len(left_out)
        yield f"Clips: {usable} of {len(self.names)} are usable, {minutes:.2f} minutes in all."
        if usual_fit is None:
            yield "Timing: there are too few clips to compare with each other."
        else:
            yield f"Timing: the lip opening usually follows the speech with r = {usual_fit:.2f}."
            if usual_fit < POOR_FIT:
                yield "  That is poor. Check that the files belong together and start together."
        if self.coverage.visemes:
            yield from self.coverage.lines()
        elif clips:
            yield "Visemes: none, since no clip has phones that the viseme table knows."


def check(
    corpus: StrPath,
    *,
    list_file: StrPath | None = None,
    visemes: StrPath | None = None,
    reporter: Reporter = SILENT,
) -> Survey:
    """Examine a corpus as training does. Printing the result gives the report.

    `list_file` names the clips to take, and `visemes` is another viseme table. Each of the result's
    `cleaned.findings` has a clip's `name`, the fault's `kind` and `detail`, and the `action`
    that training takes.

    >>> survey = visemic.check("corpus")
    >>> [(fault.name, fault.kind) for fault in survey.cleaned.findings]
    []
    """
    table, files = read_visemes(visemes or ARB_TABLE), Corpus(corpus, reporter)
    names = files.names(list_file)
    cleaned = clean(files, names, reporter=reporter)
    return Survey(names, cleaned, Coverage.of(cleaned.clips, table))


def format_findings(findings: Sequence[Finding]) -> str:
    rows = [Finding("clip", "fault", "detail", "training"), *findings]
    width = max(len(row.name) for row in rows)
    return "".join(f"{r.name:{width}}  {r.kind:14}  {r.action:9}  {r.detail}\n" for r in rows)
