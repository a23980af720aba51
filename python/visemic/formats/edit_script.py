"""HHEd's edit scripts, parsed whole before any command runs."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from visemic.errors import HtkError, StrPath, UnsupportedError, VisemicError
from visemic.formats.hed import Scanner
from visemic.hmm.editing.items import KIND_NAMES, ItemList
from visemic.hmm.editing.mixtures import MAX_COMPONENTS
from visemic.hmm.editing.streams import MAX_WIDTH
from visemic.hmm.model_set import MACRO_TYPES
from visemic.signal.kinds import Kind

_LARGEST = 2**31 - 1
_ANY = sys.float_info.max

Reader = Callable[[Scanner], object]


class Edit(NamedTuple):
    command: str
    arguments: tuple[Any, ...]
    line: int


class EditScript(NamedTuple):
    path: StrPath
    edits: list[Edit]
    needs_hts: bool
    """Whether it uses commands or item lists that only HTS has."""


def _word(meaning: str) -> Reader:
    return lambda scanner: scanner.word(meaning)


def _integer(meaning: str, high: int = _LARGEST) -> Reader:
    return lambda scanner: scanner.integer(meaning, 1, high)


def _number(meaning: str, high: float = _ANY) -> Reader:
    return lambda scanner: scanner.number(meaning, 0, high)


def _optional(reader: Reader, default: object = None) -> Reader:
    return lambda scanner: reader(scanner) if scanner.more_on_line() else default


def _counted(reader: Reader, meaning: str) -> Reader:
    return lambda scanner: [reader(scanner) for _ in range(scanner.integer(meaning, 1, _LARGEST))]


def _items(kinds: str = "htswpmuv") -> Reader:
    def read(scanner: Scanner) -> ItemList:
        start, items = scanner.at, scanner.item_list()
        if items[0].kind not in kinds:
            scanner.at = start
            wanted = " or ".join(f"{KIND_NAMES[kind]} ({_ENDINGS[kind]})" for kind in kinds)
            raise scanner.error(f"{wanted}, not {KIND_NAMES[items[0].kind]}", number=7231)
        return items

    return read


def _letters(scanner: Scanner) -> str:
    start, letters = scanner.at, scanner.word("macro types").lstrip("~")
    if set(letters) - set(MACRO_TYPES):
        scanner.at = start
        raise scanner.error(f"macro types among {MACRO_TYPES}", number=2632)
    return letters


def _letter(scanner: Scanner) -> str:
    start, letters = scanner.at, _letters(scanner)
    if len(letters) != 1:
        scanner.at = start
        raise scanner.error("one macro type", number=2632)
    return letters


def _transform_file(scanner: Scanner) -> str:
    path = scanner.word("a file name")
    if scanner.more_on_line():
        cause = "AX with a state mapping is not supported"
        raise UnsupportedError(2640, cause, remedy="Give the transform's file alone.")
    return path


_ENDINGS = {
    "h": "a",
    "t": "a.transP",
    "s": "a.state[2]",
    "w": "a.state[2].weights",
    "p": "a.state[2].mix",
    "m": "a.state[2].mix[1]",
    "u": "a.state[2].mix[1].mean",
    "v": "a.state[2].mix[1].cov",
}
_FILE, _MACRO, _STATE = _word("a file name"), _word("a macro name"), _integer("a state")
_THRESHOLD, _SIZE = _number("a threshold"), _integer("a number of components", MAX_COMPONENTS)
_WIDTH = _integer("a width", MAX_WIDTH)

GRAMMAR: dict[str, tuple[str, *tuple[Reader, ...]]] = {
    "AT": (
        "I J P ITEMS: add a transition",
        _STATE,
        _STATE,
        _number("a probability", 1),
        _items("t"),
    ),
    "AU": ("LIST: build unseen models from the trees", _FILE),
    "AX": ("FILE: apply a speaker's transform", _transform_file),
    "CL": ("LIST: clone models", _FILE),
    "CM": ("DIR: write the trees' leaves for hts_engine", _FILE),
    "CO": ("LIST: merge identical models and write their list", _FILE),
    "CT": ("DIR: write the trees for hts_engine", _FILE),
    "DM": ("TYPE NAME: delete a macro", _letter, _MACRO),
    "DP": (
        "TYPES N SUFFIX...: duplicate the set",
        _letters,
        _counted(_word("a suffix"), "a count"),
    ),
    "DR": ("NAME: make a regression tree from the loaded trees", _word("a name")),
    "DV": (": make covariances diagonal",),
    "FA": ("SCALE: floor variances at a share of their average", _number("a scale")),
    "FC": (": make covariances full",),
    "FV": ("FILE: load and apply variance floors", _FILE),
    "IT": ("FILE: tie by the loaded trees, and write them pruned", _FILE),
    "IX": ("FILE: the same as XF", _FILE),
    "JM": ("FILE ITEMS: take states or streams from other models", _FILE, _items("sp")),
    "JO": ("SIZE FLOOR: make TI pool mixtures", _SIZE, _number("a weight floor")),
    "LS": ("FILE: load statistics", _FILE),
    "LT": ("FILE: load trees", _FILE),
    "MD": ("N ITEMS: merge components", _SIZE, _items("p")),
    "MM": ("PREFIX ITEMS: make each item a macro", _MACRO, _items("tswpmuv")),
    "MT": ("LIST [NEWLIST]: make triphones from biphones", _FILE, _optional(_FILE)),
    "MU": ("[+]N ITEMS: split components", lambda scanner: scanner.skip("+"), _SIZE, _items("p")),
    "NC": ("N PREFIX ITEMS: tie in N clusters", _integer("a count"), _MACRO, _items("s")),
    "PR": (": make an HLDA transform the input transform",),
    "PS": (
        "N POWER [STEPS]: share out components by occupancy",
        _number("an average number of components", MAX_COMPONENTS),
        _number("a power", 10),
        _optional(_integer("a number of steps"), 1),
    ),
    "PX": ("FILE: name the set's semi-tied transform", _FILE),
    "QS": ("NAME {PATTERNS}: define a question", Scanner.question),
    "RC": (
        "N NAME [ITEMS]: grow a regression tree",
        _integer("a number of classes"),
        _word("a name"),
        _optional(_items("pm")),
    ),
    "RN": ("NAME: name the set", _optional(_word("a name"), "Standard")),
    "RO": ("N [FILE]: set the least occupancy of a cluster", _THRESHOLD, _optional(_FILE)),
    "RT": ("I J ITEMS: remove a transition", _STATE, _STATE, _items("t")),
    "SH": (": show the models and their macros",),
    "SK": ("KIND: set the parameter kind", lambda scanner: Kind.parse(scanner.word("a kind"))),
    "SS": ("N: split into standard streams", _integer("a number of streams")),
    "ST": ("FILE: write the questions and trees", _FILE),
    "SU": ("N WIDTH...: split into streams", _counted(_WIDTH, "a number of streams")),
    "SW": ("STREAM WIDTH: change a stream's width", _integer("a stream"), _WIDTH),
    "TB": ("GAIN PREFIX ITEMS: tie by a decision tree", _THRESHOLD, _MACRO, _items("sph")),
    "TC": ("DISTANCE PREFIX ITEMS: tie close states", _THRESHOLD, _MACRO, _items("s")),
    "TI": ("NAME ITEMS: tie", _MACRO, _items()),
    "TR": ("N: set the trace level", lambda scanner: scanner.integer("a level", 0, _LARGEST)),
    "UT": ("ITEMS: untie", _items("tswpmuv")),
    "XF": ("FILE: set the input transform", _FILE),
}
"""Each command's summary, then a reader for each of its arguments."""

REFUSED = {
    "CQS": "continuous questions, which are for neural networks",
    "HK": "tied-mixture and discrete storage",
    "RM": "subtracting a model's mean",
    "SM": "state mapping",
}
_HTS_ONLY = {"CM", "CT", "DM", "DR", "DV", "IT", "JM"}


def read_edit_script(path: StrPath, *, skip_continuous: bool = False) -> EditScript:
    """Read HHEd's commands. With `skip_continuous`, a CQS line is an edit with no arguments."""
    scanner, edits = Scanner(path), []
    while scanner.more():
        line = scanner.line
        try:
            command = scanner.word("a command").upper()
            if command == "CQS" and skip_continuous:
                scanner.skip_line()
                edits.append(Edit(command, (), line))
            else:
                edits.append(
                    Edit(command, tuple(read(scanner) for read in _readers(command)), line)
                )
        except VisemicError as error:
            raise error.located(path, line) from None
    hts = scanner.saw_bare_stream or any(edit.command in _HTS_ONLY for edit in edits)
    return EditScript(path, edits, hts)


def _readers(command: str) -> tuple[Reader, ...]:
    if command in REFUSED:
        cause = f"{command} ({REFUSED[command]}) is not supported"
        raise UnsupportedError(2640, cause, remedy="Remove the command.")
    if command not in GRAMMAR:
        remedy = "HHEd -Q lists the commands and their arguments."
        raise HtkError(2650, "this is not a command", token=command, remedy=remedy)
    return GRAMMAR[command][1:]


def command_summary() -> str:
    lines = []
    for command, (summary, *_) in GRAMMAR.items():
        arguments, purpose = summary.split(": ")
        lines.append(f"{command} {arguments:24} {purpose}")
    return "\n".join([*lines, f"Not supported: {' '.join(REFUSED)}"])
