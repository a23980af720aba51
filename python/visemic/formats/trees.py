"""Trees files (HHEd's ST and LT): questions, then trees whose rows are node, question, no, yes."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from visemic.arrays import indices
from visemic.errors import HtkError, StrPath
from visemic.formats.hed import Scanner, format_pattern
from visemic.formats.strings import QUOTED, quote
from visemic.hmm.trees import Forest, Question, Tree

MAX_STREAMS = 32767

_QUESTION = re.compile(r"QS(?=\s)")
_PHONE = re.compile(rf"({QUOTED}|(?:\\.|[^\s\\])+?(?=\[\d+\](?:\.|\s)|\s|$))", re.ASCII)
_STATE = re.compile(r"\[(\d{1,9})\]")
_NODE = re.compile(r"\s*(0|-\d{1,9})(?=[\s}])")
_REMEDY = "Write the file again with HHEd's ST."


def read_trees(path: StrPath) -> Forest:
    scanner, forest = Scanner(path, 2660), Forest({}, [])
    while scanner.more():
        if scanner.take(_QUESTION):
            question = scanner.question()
            if forest.questions.setdefault(question.name, question) is not question:
                cause = "the question is defined twice"
                raise HtkError(2661, cause, file=path, line=question.line, token=question.name)
        else:
            forest.trees.append(_tree(scanner, forest))
    return forest


def _tree(scanner: Scanner, forest: Forest) -> Tree:
    base: str | tuple[str, ...]
    if scanner.skip("{"):
        base = scanner.model_patterns()
        scanner.require("}")
    else:
        base = scanner.word("a tree's heading", _PHONE)
    state = scanner.take(_STATE)
    ranges = scanner.ranges() if state and scanner.part("stream") else ()
    if (state and int(state[1]) < 2) or any(not 1 <= a <= b <= MAX_STREAMS for a, b in ranges):
        raise scanner.error("a heading whose state counts from 2, and streams from 1", _REMEDY)
    streams = tuple(sorted({stream for a, b in ranges for stream in range(a, b + 1)}))
    heading = (base, int(state[1]) if state else None, streams)
    if not scanner.skip("{"):
        return Tree(*heading, [], np.empty((0, 2), np.int32), [scanner.word("{ or a leaf's name")])
    leaves: dict[str, int] = {}
    rows = _rows(scanner, forest, leaves)
    numbers = {node: -number for number, node in enumerate(sorted(rows, reverse=True))}
    branches = [[numbers.get(branch, branch) for branch in rows[node][1]] for node in numbers]
    return Tree(*heading, [rows[node][0] for node in numbers], indices(branches), list(leaves))


def _rows(
    scanner: Scanner, forest: Forest, leaves: dict[str, int]
) -> dict[int, tuple[str, list[int]]]:
    """Read a tree's body, numbering leaves as they appear."""

    def branch() -> int:
        if node := scanner.take(_NODE):
            return int(node[1])
        return leaves.setdefault(scanner.word("a node or a leaf's name"), len(leaves) + 1)

    rows: dict[int, tuple[str, list[int]]] = {}
    while not scanner.skip("}"):
        if not (node := scanner.take(_NODE)) or int(node[1]) in rows:
            raise scanner.error("a new node's number (0, -1, ...) or }", _REMEDY)
        start, question = scanner.at, scanner.word("a question's name")
        if question not in forest.questions:
            scanner.at = start
            raise scanner.error("a question that is defined above", _REMEDY, 2661)
        rows[int(node[1])] = (question, [branch(), branch()])
    if not _is_tree(rows):
        scanner.at -= 1
        raise scanner.error("each node of this tree to be reached once from node 0", _REMEDY)
    return rows


def _is_tree(rows: dict[int, tuple[str, list[int]]]) -> bool:
    unreached, pending = dict(rows), [0]
    for node in pending:
        if node not in unreached:
            return False
        pending += [branch for branch in unreached.pop(node)[1] if branch <= 0]
    return not unreached


def format_trees(forest: Forest, *, hts: bool, only: Iterable[Tree] | None = None) -> str:
    """Print trees. HTK lists every question; HTS those in use, last first, with bare names.

    With `only`, those trees are written in place of the forest's, under the same questions.
    """
    questions = forest.used_questions()[::-1] if hts else list(forest.questions.values())
    lines = [_question_line(question, hts) for question in questions] + [""]
    for tree in forest.trees if only is None else only:
        lines += [heading(tree), *_body(tree, hts), ""]
    return "\n".join(lines) + "\n"


def _question_name(name: str, hts: bool) -> str:
    return quote(name, "" if hts and "{" not in name else "'")


def _question_line(question: Question, hts: bool) -> str:
    patterns = ",".join(quote(pattern, '"') for pattern in reversed(question.patterns))
    return f"QS {_question_name(question.name, hts)} {{ {patterns} }}"


def heading(tree: Tree) -> str:
    if isinstance(tree.base, str):
        is_ambiguous = tree.base == "QS" or tree.base.startswith(("{", "#", "//"))
        base = quote(tree.base, '"' * is_ambiguous)
    else:
        patterns = ",".join(map(format_pattern, tree.base))
        base = f"{{({patterns})}}" if len(tree.base) > 1 else f"{{{patterns}}}"
    state = "" if tree.state is None else f"[{tree.state}]"
    return base + state + (f".stream[{','.join(map(str, tree.streams))}]" if tree.streams else "")


def _body(tree: Tree, hts: bool) -> Iterator[str]:
    leaves = [quote(leaf, '"') for leaf in tree.leaves]
    if not tree.questions:
        yield f"   {leaves[0]:<{45 if hts else 1}}"
        return

    def branch(place: int) -> str:
        return f" {leaves[place - 1]:>{15 if hts else 9}} " if place > 0 else f"  {place:5}    "

    yield "{"
    for node, (no, yes) in enumerate(tree.branches.tolist()):
        name = _question_name(tree.questions[node], hts)
        yield f" {-node:3} {name:{'<45' if hts else '>24'}} {branch(no)}{branch(yes)}"
    yield "}"
