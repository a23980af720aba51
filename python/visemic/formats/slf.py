"""Word networks and lattices in HTK's text format. Sub-networks are expanded on reading."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from visemic._kernels import texts as kernel
from visemic.arrays import Doubles, indices
from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.columns import Chosen, escaped, packed, printed
from visemic.formats.files import decode, read_text_bytes, write_file
from visemic.formats.slf_writer import Heading
from visemic.formats.strings import QUOTED, unescape, unquote
from visemic.hmm.lattice import Lattice, numbered_words
from visemic.hmm.network import MAX_NETWORK_SIZE, NULL_WORD, Network

Fields = dict[str, str]
_Arc = tuple[int, int, float]

# A quote that is never closed is part of the word, as in HTK's own W='em.
_FIELD = re.compile(rf"(\w+)=((?:{QUOTED})(?!\S)|(?:\\.|\S)+)|(\S+)", re.ASCII)
_UNUSUAL = {"S", "base", "tscale"}
_LARGEST = 3e38
_SHORT_NAMES = {"NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E"}
_SHORT_NAMES |= {
    "SUBLAT": "S",
    "language": "l",
    "var": "v",
    "time": "t",
    "acoustic": "a",
    "div": "d",
}
_SHORT_NAMES |= {"UTTERANCE": "U"}


def _bad(cause: str, token: str | None = None, number: int = 8250) -> VisemicError:
    return HtkError(number, cause, token=token, remedy="Correct or rebuild the network.")


def _fields(line: str) -> Fields:
    found = _FIELD.findall(line)
    if junk := next((junk for _, _, junk in found if junk), None):
        raise _bad("expected NAME=value (binary fields are not supported)", junk)
    return {_SHORT_NAMES.get(name, name): value for name, value, _ in found}


def _index(text: str | None, count: int, field: str) -> int:
    if text is None or not text.isdecimal() or len(text) > 12 or int(text) >= count:
        raise _bad(f"{field}= must be a whole number below {count}", text, 8251)
    return int(text)


def _number(text: str) -> float:
    try:
        if abs(value := float(text)) < _LARGEST:
            return value
    except ValueError:
        pass
    raise _bad("expected a number", text, 8251)


@lru_cache(1 << 16)
def _word(spelling: str) -> str | None:
    if spelling.isalnum():
        return spelling
    unclosed = spelling[0] in "'\"" and not re.fullmatch(QUOTED, spelling)
    word = unescape(spelling) if unclosed else unquote(spelling)
    return None if word == NULL_WORD else word


class _Reader:
    """Reads one network or sub-network."""

    def __init__(self, parts: dict[str, Network], most_lines: int) -> None:
        self.parts, self.most_lines = parts, most_lines
        self.header: Fields = {}
        self.words: list[str | None] = []
        self.variants: list[int] = []
        self.node_count = self.arc_count = 0
        self.nodes_seen: set[int] = set()
        self.arcs: dict[int, _Arc] = {}
        self.uses: dict[int, Network] = {}
        self.arc_words: dict[int, tuple[str, int]] = {}
        self.times: dict[int, float] = {}
        self.scores: dict[str, dict[int, float]] = {"a": {}, "r": {}}
        self.alignments: dict[int, str] = {}

    def read(self, line: str) -> None:
        fields = _fields(line)
        if "J" in fields:
            self._arc(fields)
        elif "I" in fields:
            self._node(fields)
        elif self.nodes_seen or self.arcs:
            raise _bad("expected a node (I=) or an arc (J=)", line)
        else:
            self.header |= fields
            self.arc_count = _index(self.header.get("L", "0"), self.most_lines, "L")
            self.node_count = _index(self.header.get("N", "0"), self.most_lines + 1, "N")
            self.words, self.variants = [None] * self.node_count, [0] * self.node_count

    def _node(self, fields: Fields) -> None:
        node = _index(fields["I"], self.node_count, "I")
        if node in self.nodes_seen:
            raise _bad("the node is defined twice", fields["I"], 8251)
        self.nodes_seen.add(node)
        self.words[node] = _word(fields.get("W", NULL_WORD))
        self.variants[node] = _index(fields.get("v", "0"), 1 << 16, "v")
        if "t" in fields:
            self.times[node] = _number(fields["t"]) * _number(self.header.get("tscale", "1"))
        if "L" in fields:
            if fields["L"] not in self.parts:
                raise _bad("no sub-network of this name comes earlier", fields["L"], 8253)
            self.uses[node] = self.parts[fields["L"]]

    def _arc(self, fields: Fields) -> None:
        arc = _index(fields["J"], self.arc_count, "J")
        if arc in self.arcs:
            raise _bad("the arc is defined twice", fields["J"], 8251)
        source, target = (_index(fields.get(end), self.node_count, end) for end in "SE")
        if word := _word(fields.get("W", NULL_WORD)):
            self.arc_words[arc] = word, _index(fields.get("v", "0"), 1 << 16, "v")
        for name in self.scores.keys() & fields.keys():
            self.scores[name][arc] = self._log_probability(fields[name])
        if "d" in fields:
            self.alignments[arc] = fields["d"]
        self.arcs[arc] = source, target, self._log_probability(fields["l"]) if "l" in fields else 0

    def _log_probability(self, text: str) -> float:
        value = _number(text)
        if "base" not in self.header:
            return value
        base = _number(self.header["base"])
        if base < 0 or base == 1 or (base == 0 and value <= 0):
            raise _bad(f"the score has no meaning with base={base:g}", text, 8251)
        return value * math.log(base) if base else math.log(value)

    def finish(self) -> Network:
        if not self.node_count:
            raise _bad("the size line, N=nodes L=arcs, is missing")
        if len(self.arcs) < self.arc_count or 0 < len(self.nodes_seen) < self.node_count:
            found = f"{len(self.nodes_seen)} nodes and {len(self.arcs)} arcs"
            raise _bad(f"N={self.node_count} L={self.arc_count}, but there are {found}")
        listed = self._with_words_on_nodes([self.arcs[arc] for arc in range(len(self.arcs))])
        network = Network.of(self.words, listed)._replace(variants=self.variants)
        _ = network.start, network.end
        return _expanded(network, self.uses) if self.uses else network

    def _with_words_on_nodes(self, arcs: list[_Arc]) -> list[_Arc]:
        """Move each arc's word to its target, or to a new node if other words arrive there."""
        arriving = {(arcs[arc][1], self.arc_words.get(arc)) for arc in range(len(arcs))}
        kinds = Counter(target for target, _ in arriving)
        taken = {node for node, word in enumerate(self.words) if word} | self.uses.keys()
        for arc, (word, variant) in self.arc_words.items():
            source, target, score = arcs[arc]
            if kinds[target] == 1 and target not in taken:
                self.words[target], self.variants[target] = word, variant
                continue
            self.times[len(self.words)] = self.times.get(target, 0)
            arcs[arc] = source, len(self.words), score
            arcs.append((len(self.words), target, 0.0))
            self.words.append(word)
            self.variants.append(variant)
        return arcs

    def lattice(self) -> Lattice:
        network = self.finish()
        nodes, arcs = range(len(network.words)), range(len(network.sources))
        return Lattice(
            *numbered_words(network.words),
            indices(network.variants or ()),
            _column(self.times, nodes),
            network.sources,
            network.targets,
            _column(self.scores["a"], arcs),
            network.log_probabilities,
            _column(self.scores["r"], arcs),
            packed([self.alignments.get(arc, "") for arc in arcs]) if self.alignments else None,
        )


def _column(values: dict[int, float], rows: range) -> Doubles:
    column = np.zeros(len(rows))
    column[list(values)] = list(values.values())
    return column


def _expanded(network: Network, uses: dict[int, Network]) -> Network:
    """Put a copy of a sub-network after each node that names one; that node stays, as a null."""
    if sum(len(part.words) + len(part.sources) for part in uses.values()) > MAX_NETWORK_SIZE:
        raise _bad(f"the sub-networks expand to over {MAX_NETWORK_SIZE} nodes and arcs", None, 8253)
    words, variants = list(network.words), list(network.variants or ())
    exits = np.arange(len(words))
    sources, targets, scores = [], [network.targets], [network.log_probabilities]
    for node, part in uses.items():
        offset = len(words)
        exits[node] = offset + part.end
        sources.append(np.hstack([part.sources + offset, node]))
        targets.append(np.hstack([part.targets, part.start]) + offset)
        scores.append(np.hstack([part.log_probabilities, 0.0]))
        words += part.words
        variants += part.variants or ()
    all_sources = indices(np.concatenate([exits[network.sources], *sources]))
    all_targets = indices(np.concatenate(targets))
    return Network(words, all_sources, all_targets, np.concatenate(scores), variants)


def _usual_columns(
    data: bytes, span: tuple[int, int], letters: str, count: int
) -> tuple[list[Doubles], list[str]] | None:
    if not (found := kernel.read_usual_lines(data, *span, letters, count)):
        return None
    columns = [column if len(column) else np.zeros(count) for column in found[0]]
    return (columns, found[1]) if max(abs(c).max(initial=0) for c in columns) < _LARGEST else None


def _are_indices(values: Doubles, count: int) -> bool:
    return bool(((values >= 0) & (values < count) & (values == values.round())).all())


def _usual_lattice(data: bytes) -> tuple[Lattice, Fields] | None:
    """Read, all at once, a file that is laid out as HTK's tools write theirs."""
    first_node, first_arc = data.find(b"\nI=") + 1, data.find(b"\nJ=") + 1
    if not 0 < first_node < first_arc:
        return None
    reader = _read_lines(decode(data[:first_node]), len(data) // 4)
    if reader.parts or reader.nodes_seen or reader.arcs or reader.header.keys() & _UNUSUAL:
        return None
    count = reader.node_count
    nodes = _usual_columns(data, (first_node, first_arc), "ItWv", count)
    arcs = _usual_columns(data, (first_arc, len(data)), "JSEalrd", reader.arc_count)
    if not (nodes and arcs):
        return None
    (times, spelt, variants), (sources, targets, acoustic, language, spoken, aligned) = (
        nodes[0],
        arcs[0],
    )
    if not all(map(_are_indices, (sources, targets, variants), (count, count, 1 << 16))):
        return None
    names, words = numbered_words([None, *map(_word, nodes[1])])
    alignments = packed(["", *arcs[1]]).take(aligned) if arcs[1] else None
    on_nodes = words[indices(spelt)], indices(variants), times
    ends = indices(sources), indices(targets)
    lattice = Lattice(names, *on_nodes, *ends, acoustic, language, spoken, alignments)
    return lattice, reader.header


def _read_lines(text: str, most_lines: int) -> _Reader:
    """Return the reader of the main network, having read any sub-networks before it."""
    parts: dict[str, Network] = {}
    reader = _Reader(parts, most_lines)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if line == "." and "S" in reader.header:
                parts[reader.header["S"]] = reader.finish()
                reader = _Reader(parts, most_lines)
            elif line and line != "." and line[0] != "#":
                reader.read(line)
        except VisemicError as error:
            error.line = number
            raise
    return reader


def _read(path: StrPath) -> tuple[Lattice, Network, Fields]:
    data = read_text_bytes(path, 8210, "HNET")
    try:
        if not (found := _usual_lattice(data)):
            reader = _read_lines(decode(data), data.count(b"\n") + 1)
            found = reader.lattice(), reader.header
        network = found[0].network()
        _ = network.start, network.end
    except VisemicError as error:
        raise error.located(path) from None
    return found[0], network, found[1]


def read_network(path: StrPath) -> Network:
    return _read(path)[1]


def read_lattice(path: StrPath) -> tuple[Lattice, Heading]:
    """The heading has the file's names, but not its scales."""
    lattice, _, header = _read(path)
    heading = Heading(header.get("U", ""), header.get("lmname", ""), header.get("vocab", ""))
    try:
        return lattice.ordered(), heading
    except VisemicError as error:
        raise error.located(path) from None


def format_network(network: Network, scores: bool = True) -> Iterator[bytes]:
    nodes, arcs = (np.arange(len(n), dtype=np.int32) for n in (network.words, network.sources))
    yield b"VERSION=1.0\nN=%-4d L=%-5d\n" % (len(nodes), len(arcs))
    words = Chosen(escaped(packed([word or NULL_WORD for word in network.words])), nodes)
    used, ids = np.unique(network.variants or 0 * nodes, return_inverse=True)
    variants = Chosen(packed([f" v={v}" if v else "" for v in used.tolist()]), indices(ids))
    yield from printed("I=%-4d W=%-19s%s\n", nodes, words, variants)
    template, columns = "J=%-5d S=%-4d E=%-4d", (arcs, network.sources, network.targets)
    if scores:
        yield from printed(f"{template} l=%.2f\n", *columns, network.log_probabilities)
    else:
        yield from printed(f"{template}\n", *columns)


def write_network(path: StrPath, network: Network, scores: bool = True) -> None:
    """Log probabilities are written to two decimals, as HTK does, unless `scores` is false."""
    write_file(path, format_network(network, scores), 8211)
