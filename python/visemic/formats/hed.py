"""The words of HHEd's language, which edit scripts, question sets and trees files share."""

import re

from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.files import read_text
from visemic.formats.strings import QUOTED, quote, unquote
from visemic.hmm.editing.items import KIND_NAMES, ItemList, ItemSet, Ranges
from visemic.hmm.trees import Question


def _token(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\s*({pattern})", re.ASCII | re.IGNORECASE)


_COMMENTS = re.compile(r"(?:\s*+(?://|#)[^\n]*+)*+\s*+", re.ASCII)
_END_OF_LINE = re.compile(r"[ \t]*(?:\n|//|#|$)")
_REST_OF_LINE = re.compile(".*")
_WORD = _token(rf"{QUOTED}|(?:\\.|[^\s{{\\])++")
_MODEL = _token(rf"{QUOTED}|(?:\\.|[^\s,.(){{}}\\])++")
_PATTERN = rf"""(?:{QUOTED}|(?!["'])(?:\\.|[^\s,(){{}}\\])++)"""
_PATTERNS = re.compile(_PATTERN, re.ASCII)
_QUESTION_BODY = _token(rf"\{{(?:[\s(]*+{_PATTERN}[\s)]*+,)*+(?:[\s(]*+{_PATTERN}[\s)]*+\}})?")
_NUMBER = _token(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?=[\s{]|$)")
_RANGE = _token(r"(\d{1,9})(?:\s*-\s*(\d{1,9}))?")
_KEYWORD = _token(r"[a-z]+")
_MARK = _token(r"\S")
_ANYTHING = _token(r"\S*")
_PLAIN_PATTERN = re.compile(r"""(?!["'])[^\s,.(){}\\]+""")
_TYPESET = re.compile(r"[\u201c-\u201e\xa0][^,}]*")
_ITEM_EXAMPLE = "An item list is like {(a,b*).state[2-4].stream[1].mix[1].mean}."


def format_pattern(pattern: str) -> str:
    """Write a name or pattern so that an item list or a question reads it back."""
    return pattern if _PLAIN_PATTERN.fullmatch(pattern) else quote(pattern, '"', octal=False)


class Scanner:
    """Reads a file word by word. `number` is HTK's error for bad syntax in it."""

    def __init__(self, path: StrPath, number: int = 2650, text: str | None = None) -> None:
        self.path = path
        self.text = read_text(path, 5010) if text is None else text
        self.at = 0
        self.saw_bare_stream = False
        """Whether an item list ended in .stream[...], which only HTS allows."""
        self._number = number
        self._counted = (0, 1)

    @property
    def line(self) -> int:
        at, line = self._counted if self._counted[0] <= self.at else (0, 1)
        self._counted = (self.at, line + self.text.count("\n", at, self.at))
        return self._counted[1]

    def error(self, expected: str, remedy: str | None = None, number: int = 0) -> VisemicError:
        found = _ANYTHING.match(self.text, self.at)
        token = found[1] if found else ""
        self.at = found.start(1) if found and token else self.at
        return HtkError(
            number or self._number,
            f"expected {expected}" + ("" if token else " before the end of the file"),
            file=self.path,
            line=self.line,
            token=token or None,
            remedy=remedy,
        )

    def more(self) -> bool:
        """Skip comments, and return whether anything follows."""
        self.take(_COMMENTS)
        return self.at < len(self.text)

    def more_on_line(self) -> bool:
        return not _END_OF_LINE.match(self.text, self.at)

    def skip_line(self) -> None:
        self.take(_REST_OF_LINE)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def skip(self, mark: str) -> bool:
        """Take one character if it comes next."""
        match = _MARK.match(self.text, self.at)
        return bool(match and match[1] == mark and self.take(_MARK))

    def word(self, meaning: str, pattern: re.Pattern[str] = _WORD, number: int = 0) -> str:
        if not (match := self.take(pattern)):
            raise self.error(meaning, number=number)
        try:
            return unquote(match[1])
        except VisemicError as error:
            raise error.located(self.path, self.line) from None

    def number(self, meaning: str, low: float, high: float, *, whole: bool = False) -> float:
        match = _NUMBER.match(self.text, self.at)
        value = float(match[1]) if match else 0.0
        if not match or (whole and not value.is_integer()):
            raise self.error(f"{meaning}, as a {'whole ' * whole}number")
        if not low <= value <= high:
            raise self.error(f"{meaning} from {low:g} to {high:g}", number=2651)
        self.at = match.end()
        return value

    def integer(self, meaning: str, low: int, high: int) -> int:
        return int(self.number(meaning, low, high, whole=True))

    def question(self) -> Question:
        """Read what follows QS."""
        name, line = self.word("the question's name"), self.line
        body = self.take(_QUESTION_BODY)
        if not body or not body[1].endswith("}"):
            expected = "a pattern followed by a comma or }" if body else "{"
            raise self.error(expected, 'Write it like QS "L_Lip" {p-*,b-*,m-*}.', 7230)
        if typeset := _TYPESET.search(body[1]):
            cause = "a pattern has a curly quote or a no-break space, and would match nothing"
            remedy = "Type plain quotes and spaces."
            raise HtkError(7230, cause, file=self.path, line=line, token=typeset[0], remedy=remedy)
        return Question(name, tuple(map(unquote, _PATTERNS.findall(body[1]))), line)

    def item_list(self) -> ItemList:
        self.require("{")
        start, sets = self.at, [self._item_set()]
        while self.skip(","):
            sets.append(self._item_set())
        self.require("}", "a comma or }")
        if len(kinds := {KIND_NAMES[item_set.kind] for item_set in sets}) > 1:
            self.at = start
            cause = f"items of one kind, not {' and '.join(sorted(kinds))}"
            raise self.error(cause, "Put several models in parentheses: {(a,b).state[2]}.", 7231)
        return sets

    def require(self, mark: str, expected: str = "") -> None:
        if not self.skip(mark):
            raise self.error(expected or mark, _ITEM_EXAMPLE, 7230)

    def model_patterns(self) -> tuple[str, ...]:
        grouped = self.skip("(")
        patterns = [self.word("a model's name", _MODEL, 7230)]
        while grouped and self.skip(","):
            patterns.append(self.word("a model's name", _MODEL, 7230))
        if grouped:
            self.require(")", "a comma or )")
        return tuple(patterns)

    def ranges(self) -> Ranges:
        self.require("[")
        ranges: list[tuple[int, int]] = []
        while not ranges or self.skip(","):
            if not (match := self.take(_RANGE)):
                raise self.error("a number or a range", _ITEM_EXAMPLE, 7230)
            ranges.append((int(match[2]), int(match[3] or match[2])))
        self.require("]", "a comma or ]")
        return tuple(ranges)

    def part(self, *choices: str) -> str | None:
        """Read a full stop and one of the choices, if a full stop comes next."""
        if not self.skip("."):
            return None
        match = _KEYWORD.match(self.text, self.at)
        for choice in choices:
            if match and match[1].lower() == choice.lower():
                self.at = match.end()
                return choice
        raise self.error(" or ".join(choices), _ITEM_EXAMPLE, 7230)

    def _item_set(self) -> ItemSet:
        items = ItemSet(self.model_patterns())
        if (part := self.part("transP", "state")) != "state":
            return items._replace(kind="t" if part else "h")
        items = items._replace(states=self.ranges())
        part = self.part("weights", "stream", "mix")
        if part in (None, "weights"):
            return items._replace(kind="w" if part else "s")
        items = items._replace(kind="p")
        if part == "stream":
            items = items._replace(streams=self.ranges())
            if not self.part("mix"):
                self.saw_bare_stream = True
                return items
        if not self.skip("["):
            return items
        self.at -= 1
        items = items._replace(components=self.ranges())
        return items._replace(kind={None: "m", "mean": "u", "cov": "v"}[self.part("mean", "cov")])
